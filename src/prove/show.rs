//! Writes a goal as a RISCAL theorem, which can be added to the file and checked.

use rustc_hash::FxHashMap;

use super::plan::{Goal, Plan, Purpose, Sequent};
use crate::base::stack::deeper;
use crate::model::build::{element_type, is_true};
use crate::model::literal::{call, empty_set, literal};
use crate::model::{
    Arm, BinaryOp, Binding, Domain, Expr, ExprKind, FoldOp, Frame, Local, LogicOp, Model, Selector, Type, TypeKind,
    UnaryOp,
};
use crate::source::Source;

pub fn theorem(source: &Source, model: &Model, plan: &Plan, goal: &Goal, name: &str) -> String {
    let taken = model.constants.iter().map(|constant| constant.name.clone()).collect();
    let mut writer = Writer { source, model, frame: &plan.frame, names: FxHashMap::default(), taken };
    let Sequent { parameters, formula } = plan.sequent(model, goal);
    let inputs: Vec<String> = parameters.into_iter().map(|local| writer.typed(local)).collect();
    let lines = writer.lines(&formula).join("\n  ");
    let remark = if goal.purpose == Purpose::Reachable { "// This one must be false.\n" } else { "" };
    format!("{remark}theorem {name}({}) ⇔\n  {lines};", inputs.join(", "))
}

struct Writer<'w> {
    source: &'w Source,
    model: &'w Model,
    frame: &'w Frame,
    names: FxHashMap<Local, String>,
    /// The names in scope.
    taken: Vec<String>,
}

impl Writer<'_> {
    /// A line for each premise and definition, and one for the conclusion. Premises in a row are joined by `∧`.
    fn lines(&mut self, mut formula: &Expr) -> Vec<String> {
        let mut lines = Vec::new();
        loop {
            formula = match &formula.kind {
                ExprKind::Let(local, value, body) if !is_true(body) => {
                    lines.push(self.definition(*local, value));
                    body
                }
                ExprKind::Logic(LogicOp::Implies, premise, body) => {
                    let is_last = !matches!(body.kind, ExprKind::Logic(LogicOp::Implies, ..));
                    lines.push(format!(
                        "{} {}",
                        self.operand(premise, CONJUNCTION - 1),
                        if is_last { "⇒" } else { "∧" }
                    ));
                    body
                }
                _ => break,
            };
        }
        lines.push(self.operand(formula, if tightness(formula) == OPEN { OPEN } else { IMPLICATION }));
        lines
    }

    /// In parentheses unless it binds more tightly than `level`.
    fn operand(&mut self, expr: &Expr, level: u8) -> String {
        let in_scope = self.taken.len();
        let text = deeper(|| self.expr(expr));
        self.taken.truncate(in_scope);
        if tightness(expr) > level || level == OPEN { text } else { format!("({text})") }
    }

    fn list(&mut self, exprs: &[Expr]) -> String {
        exprs.iter().map(|expr| self.operand(expr, EQUIVALENCE)).collect::<Vec<_>>().join(", ")
    }

    fn arguments(&mut self, exprs: &[Expr]) -> String {
        exprs.iter().map(|expr| self.operand(as_written(expr), OPEN)).collect::<Vec<_>>().join(", ")
    }

    fn expr(&mut self, expr: &Expr) -> String {
        match &expr.kind {
            // Where it stands, nothing may say what `[]` is a sequence of.
            _ if is_empty_sequence(expr) => format!("[e | e∈{}]", empty_set(element_type(&expr.ty))),
            ExprKind::Literal(value) => literal(self.model, &expr.ty, value),
            ExprKind::Constant(id) => self.model.constants[id.index()].name.clone(),
            ExprKind::Local(local) => self.names[local].clone(),
            ExprKind::Call(id, arguments) => call(self.source, self.model.operation(*id), &self.arguments(arguments)),
            ExprKind::Checked(value) => self.checked(&expr.ty, value),
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(op, left, right) => {
                let level = tightness(expr);
                let is_sum =
                    |expr: &Expr| matches!(expr.kind, ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, ..));
                let left_level = level - u8::from(is_sum(expr) && is_sum(left));
                format!("{}{}{}", self.operand(left, left_level), symbol(*op), self.operand(right, level))
            }
            ExprKind::Logic(op, left, right) => {
                let (level, symbol) = (tightness(expr), ["∧", "∨", "⇒"][*op as usize]);
                let left_level = if *op == LogicOp::Implies { level } else { level - 1 };
                format!("{} {symbol} {}", self.operand(left, left_level), self.operand(right, level))
            }
            ExprKind::If(condition, yes, no) => {
                let [condition, yes] = [condition, yes].map(|part| self.operand(part, EQUIVALENCE));
                format!("if {condition} then {yes} else {}", self.operand(no, OPEN))
            }
            ExprKind::Let(local, value, body) => {
                format!("{} {}", self.definition(*local, value), self.operand(body, OPEN))
            }
            ExprKind::Compound(parts) => self.compound(&expr.ty, parts),
            ExprKind::Fill(element) => format!("{}({})", expr.ty.base().definition(), self.operand(element, OPEN)),
            ExprKind::Select(whole, selector) => self.operand(whole, PREFIX) + &self.selector(&whole.ty, selector),
            ExprKind::Update(whole, selector, part) => {
                let (place, whole) = (self.selector(&whole.ty, selector), self.operand(whole, RELATION));
                format!("{whole} with {place} = {}", self.operand(as_written(part), RELATION))
            }
            ExprKind::Construct(tag, arguments) if arguments.is_empty() => format!("{}!{}", tag.type_name, tag.name),
            ExprKind::Construct(tag, arguments) => {
                format!("{}!{}({})", tag.type_name, tag.name, self.arguments(arguments))
            }
            ExprKind::Match(subject, arms) if let Some(name) = self.model.argument_read(subject, arms) => {
                format!("{}.{name}", self.operand(subject, PREFIX))
            }
            ExprKind::Match(subject, arms) => {
                let written: Vec<String> = arms.iter().map(|arm| self.arm(&subject.ty, arm)).collect();
                format!("match {} with {{ {} }}", self.operand(subject, RELATION), written.join(" "))
            }
            ExprKind::SetOf(elements) => match expr.ty.base().kind() {
                TypeKind::Set(element) if elements.is_empty() => empty_set(element),
                _ => format!("{{{}}}", self.list(elements)),
            },
            ExprKind::SequenceOf(elements) => format!("[{}]", self.list(elements)),
            ExprKind::Slice(whole, ends) => {
                let last = ends.get(1).map(|last| self.operand(last, RELATION + 1)).unwrap_or_default();
                format!("{}[{}..{last}]", self.operand(whole, PREFIX), self.operand(&ends[0], RELATION + 1))
            }
            ExprKind::Product(factors) => {
                factors.iter().map(|factor| self.operand(factor, PREFIX)).collect::<Vec<_>>().join(" × ")
            }
            ExprKind::Subsets(set, sizes) => {
                format!("Set({})", self.list(&[std::slice::from_ref(&**set), sizes].concat()))
            }
            ExprKind::Fold(op, binding, body) => self.fold(*op, binding, body),
            ExprKind::Choose { binding, body, otherwise } => {
                let otherwise = otherwise.as_ref().map(|no| format!(" else {}", self.operand(no, OPEN)));
                format!(
                    "choose {} in {}{}",
                    self.binding(binding),
                    self.operand(body, EQUIVALENCE),
                    otherwise.unwrap_or_default()
                )
            }
            ExprKind::Assert(condition, body) => {
                format!("assert {} in {}", self.operand(condition, EQUIVALENCE), self.operand(body, OPEN))
            }
            ExprKind::Print(print, body) if !print.values.is_empty() => {
                format!("print {} in {}", self.list(&print.values), self.operand(body, OPEN))
            }
            ExprKind::Print(_, body) | ExprKind::PrintTrace(body) | ExprKind::Probe(_, body) => self.expr(body),
            ExprKind::Check(id, inputs) => {
                let inputs = inputs.as_ref().map(|inputs| format!(" with {}", self.operand(inputs, OPEN)));
                format!("check {}{}", self.model.operation(*id).name, inputs.unwrap_or_default())
            }
        }
    }

    /// The language has no operator for a range test, so it is spelt out as an assertion.
    fn checked(&mut self, ty: &Type, value: &Expr) -> String {
        let (value, name) = (self.operand(value, EQUIVALENCE), self.unused_name("v"));
        let test = match ty.kind() {
            TypeKind::Int { min, max } => format!("{name} ∈ {min}..{max}"),
            _ => {
                let member = self.unused_name("w");
                format!("(∃{member}:{ty}. {member} = {name})")
            }
        };
        format!("let {name} = {value} in assert {test} in {name}")
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr) -> String {
        if let (UnaryOp::Not, ExprKind::Binary(relation, left, right)) = (op, &operand.kind)
            && let Some(symbol) = opposite(*relation)
        {
            return format!("{}{symbol}{}", self.operand(left, RELATION), self.operand(right, RELATION));
        }
        let operand = self.operand(operand, PREFIX);
        match op {
            UnaryOp::Not => format!("¬{operand}"),
            UnaryOp::Negate => format!("-{operand}"),
            UnaryOp::Factorial => format!("({operand})!"),
            UnaryOp::Cardinality | UnaryOp::Length => format!("|{operand}|"),
            UnaryOp::UnionOfAll => format!("⋃{operand}"),
            UnaryOp::IntersectionOfAll => format!("⋂{operand}"),
        }
    }

    fn compound(&mut self, ty: &Type, parts: &[Expr]) -> String {
        match ty.base().kind() {
            _ if parts.is_empty() => "()".into(),
            TypeKind::Record { names, .. } => {
                let fields =
                    names.iter().zip(parts).map(|(name, part)| format!("{name}:{}", self.operand(part, EQUIVALENCE)));
                format!("⟨{}⟩", fields.collect::<Vec<_>>().join(", "))
            }
            _ => format!("⟨{}⟩", self.list(parts)),
        }
    }

    fn selector(&mut self, whole: &Type, selector: &Selector) -> String {
        match (selector, whole.base().kind()) {
            (Selector::Index(index), _) => format!("[{}]", self.operand(index, OPEN)),
            (Selector::Field(field), TypeKind::Record { names, .. }) => format!(".{}", names[*field]),
            (Selector::Field(component), _) => format!(".{}", component + 1),
        }
    }

    fn arm(&mut self, subject: &Type, arm: &Arm<Expr>) -> String {
        let mut pattern = match (arm.constructor, subject.base().kind()) {
            (Some(index), TypeKind::Term(term)) => self.model.constructors(*term)[index as usize].tag.name.clone(),
            _ => "_".into(),
        };
        if !arm.variables.is_empty() {
            pattern +=
                &format!("({})", arm.variables.iter().map(|local| self.typed(*local)).collect::<Vec<_>>().join(", "));
        }
        format!("{pattern} -> {};", self.operand(&arm.body, OPEN))
    }

    fn fold(&mut self, op: FoldOp, binding: &Binding, body: &Expr) -> String {
        let binding = self.binding(binding);
        let (binder, level) = match op {
            FoldOp::Collect => return format!("{{{} | {binding}}}", self.operand(body, RELATION)),
            FoldOp::List => return format!("[{} | {binding}]", self.operand(body, RELATION)),
            FoldOp::Tabulate => return format!("[{binding} ↦ {}]", self.operand(body, OPEN)),
            FoldOp::Forall => ("∀", OPEN),
            FoldOp::Exists => ("∃", OPEN),
            FoldOp::Sum => ("∑", RELATION),
            FoldOp::Product => ("∏", RELATION),
            FoldOp::Min => ("min ", RELATION),
            FoldOp::Max => ("max ", RELATION),
        };
        format!("{binder}{binding}. {}", self.operand(body, level))
    }

    fn binding(&mut self, binding: &Binding) -> String {
        let variable = |(local, domain): &(Local, Domain)| match domain {
            Domain::Type(ty) => format!("{}:{ty}", self.declare(*local)),
            Domain::Set(set) => {
                let set = self.operand(set, RELATION);
                format!("{}∈{set}", self.declare(*local))
            }
        };
        let variables = binding.variables.iter().map(variable).collect::<Vec<_>>().join(", ");
        match binding.filter.as_ref().map(|filter| self.operand(filter, EQUIVALENCE)) {
            // `with [` would start an update.
            Some(filter) if filter.starts_with('[') => format!("{variables} with ({filter})"),
            Some(filter) => format!("{variables} with {filter}"),
            None => variables,
        }
    }

    fn definition(&mut self, local: Local, value: &Expr) -> String {
        let value = self.operand(value, if matches!(value.kind, ExprKind::If(..)) { OPEN } else { EQUIVALENCE });
        format!("let {} = {value} in", self.declare(local))
    }

    fn typed(&mut self, local: Local) -> String {
        format!("{}:{}", self.declare(local), self.frame[local.index()].ty)
    }

    fn declare(&mut self, local: Local) -> String {
        let words =
            self.frame[local.index()].name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name = words.collect::<Vec<_>>().join("_");
        let name = self.unused_name(if name.is_empty() { "t" } else { &name });
        self.names.insert(local, name.clone());
        name
    }

    fn unused_name(&mut self, stem: &str) -> String {
        let mut names = std::iter::once(stem.to_owned()).chain((1..).map(|version| format!("{stem}_{version}")));
        let name = names.find(|name| !self.taken.contains(name)).expect("there are more versions than names");
        self.taken.push(name.clone());
        name
    }
}

/// An argument or a new element, whose range test comes back when the text is read.
fn as_written(expr: &Expr) -> &Expr {
    if let ExprKind::Checked(value) = &expr.kind { value } else { expr }
}

/// The relation that says the opposite of this one.
fn opposite(op: BinaryOp) -> Option<&'static str> {
    use BinaryOp::*;
    let pairs = [(Equal, NotEqual), (Less, GreaterOrEqual), (Greater, LessOrEqual)];
    let other = pairs.into_iter().find_map(|(a, b)| [(a, b), (b, a)].into_iter().find(|it| it.0 == op));
    other.map(|(_, other)| symbol(other)).or((op == Member).then_some(" ∉ "))
}

fn is_empty_sequence(expr: &Expr) -> bool {
    match (&expr.kind, expr.ty.base().kind()) {
        (ExprKind::SequenceOf(elements), _) => elements.is_empty(),
        (ExprKind::Literal(value), TypeKind::Sequence { .. }) => value.parts().is_empty(),
        _ => false,
    }
}

// Coarser than the language's levels: within one, operands get parentheses.
const OPEN: u8 = 0;
const EQUIVALENCE: u8 = 1;
const IMPLICATION: u8 = 2;
const CONJUNCTION: u8 = 4;
const RELATION: u8 = 6;
const PREFIX: u8 = 9;

fn tightness(expr: &Expr) -> u8 {
    use BinaryOp::*;
    match &expr.kind {
        ExprKind::Print(print, body) if print.values.is_empty() => tightness(body),
        ExprKind::PrintTrace(body) | ExprKind::Probe(_, body) => tightness(body),
        ExprKind::Fold(FoldOp::Collect | FoldOp::List | FoldOp::Tabulate, ..) => PREFIX + 1,
        ExprKind::Unary(UnaryOp::Cardinality | UnaryOp::Length, _) => PREFIX + 1,
        ExprKind::If(..) | ExprKind::Let(..) | ExprKind::Fold(..) | ExprKind::Choose { .. } => OPEN,
        ExprKind::Checked(_) | ExprKind::Assert(..) | ExprKind::Print(..) | ExprKind::Check(..) => OPEN,
        ExprKind::Logic(LogicOp::Implies, ..) => IMPLICATION,
        ExprKind::Logic(LogicOp::Or, ..) => IMPLICATION + 1,
        ExprKind::Logic(LogicOp::And, ..) => CONJUNCTION,
        ExprKind::Unary(UnaryOp::Not, _) => RELATION - 1,
        ExprKind::Binary(Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Member | Subset, ..) => {
            RELATION
        }
        ExprKind::Update(..) => RELATION,
        ExprKind::Binary(Multiply | Divide | Remainder | Power, ..) => RELATION + 2,
        ExprKind::Binary(..) | ExprKind::Product(_) => RELATION + 1,
        ExprKind::Unary(..) | ExprKind::Literal(crate::model::Value::Int(..0)) => PREFIX,
        ExprKind::Literal(crate::model::Value::Array(_) | crate::model::Value::Map(_)) => RELATION,
        _ => PREFIX + 1,
    }
}

fn symbol(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Equal => " = ",
        BinaryOp::NotEqual => " ≠ ",
        BinaryOp::Less => " < ",
        BinaryOp::LessOrEqual => " ≤ ",
        BinaryOp::Greater => " > ",
        BinaryOp::GreaterOrEqual => " ≥ ",
        BinaryOp::Add => "+",
        BinaryOp::Subtract => "-",
        BinaryOp::Multiply => "⋅",
        BinaryOp::Divide => "/",
        BinaryOp::Remainder => "%",
        BinaryOp::Power => "^",
        BinaryOp::SumOfRange => "+..+",
        BinaryOp::ProductOfRange => "⋅..⋅",
        BinaryOp::Range => "..",
        BinaryOp::Member => " ∈ ",
        BinaryOp::Subset => " ⊆ ",
        BinaryOp::Concatenate => " ++ ",
        BinaryOp::Union => " ∪ ",
        BinaryOp::Intersection => " ∩ ",
        BinaryOp::Difference => " \\ ",
    }
}
