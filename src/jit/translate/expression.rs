//! Expressions.

use std::sync::Arc;

use super::Translator;
use super::value::{Val, element_type, field_of, part_types};
use crate::eval::{Fault, Outcome};
use crate::jit::form::Form;
use crate::jit::ir::{Num, Op};
use crate::model::{
    Arm, BinaryOp, Expr, ExprKind, FailureKind, FoldOp, LogicOp, Node, Print, ProbeId, Selector, Type, TypeKind,
    UnaryOp, Value,
};
use crate::packing::{Keys, Layout, Shape, tag_bits};
use crate::search::Marks;
use crate::source::Span;

impl<'m> Translator<'_, 'm> {
    pub(super) fn expr(&mut self, expr: &'m Expr) -> Val {
        match crate::jit::with_stack(|| self.expr_kind(expr)) {
            number @ Val::Int(_) => self.narrow(number, &expr.ty),
            other => other,
        }
    }

    /// A truth value or an integer.
    pub(super) fn test(&mut self, expr: &'m Expr) -> Num {
        self.expr(expr).num()
    }

    pub(super) fn exprs(&mut self, exprs: &'m [Expr]) -> Vec<Val> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn integers(&mut self, exprs: &'m [Expr]) -> Vec<Num> {
        exprs.iter().map(|expr| self.test(expr)).collect()
    }

    fn expr_kind(&mut self, expr: &'m Expr) -> Val {
        match &expr.kind {
            ExprKind::Literal(value) => self.constant(value, &expr.ty),
            ExprKind::Constant(id) => {
                let constant = &self.unit.job.model.constants[id.index()];
                self.constant(&constant.value, &constant.ty)
            }
            ExprKind::Local(local) => self.local(*local),
            ExprKind::Call(id, arguments) => {
                let arguments = self.exprs(arguments);
                self.call(*id, arguments)
            }
            ExprKind::Checked(operand) => {
                let value = self.expr(operand);
                self.checked(value, &expr.ty)
            }
            ExprKind::Unary(op, operand) => self.unary(*op, operand, expr),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right, expr),
            ExprKind::Logic(op, left, right) => {
                let left = self.test(left);
                self.branch(left, |this, holds| match (op, holds) {
                    (LogicOp::And, false) => this.truth(false),
                    (LogicOp::Or, true) | (LogicOp::Implies, false) => this.truth(true),
                    _ => this.expr(right),
                })
            }
            ExprKind::If(condition, yes, no) => {
                let condition = self.test(condition);
                self.branch(condition, |this, holds| this.expr(if holds { yes } else { no }))
            }
            ExprKind::Let(local, value, body) => {
                let value = self.expr(value);
                self.bind(*local, value);
                self.expr(body)
            }
            ExprKind::Compound(parts) => Val::Parts(part_types(&expr.ty).0, self.exprs(parts)),
            ExprKind::Fill(element) => self.fill(element, &expr.ty),
            ExprKind::Select(whole, selector) => {
                let whole = self.expr(whole);
                self.select(whole, selector, &expr.ty, expr.span)
            }
            ExprKind::Update(whole, selector, part) => self.update(whole, selector, part, expr),
            ExprKind::Construct(tag, arguments) => {
                let arguments = self.exprs(arguments);
                self.construct(tag, arguments, &expr.ty)
            }
            ExprKind::Match(subject, arms) => {
                self.by_arm(subject, arms, &mut |this, body| this.expr(body), &mut |this| this.placeholder(&expr.ty))
            }
            ExprKind::SetOf(members) => {
                let members = self.exprs(members);
                self.set_of(members, expr)
            }
            ExprKind::Product(factors) => {
                let factors = self.exprs(factors);
                self.product(&factors, expr)
            }
            ExprKind::Subsets(set, sizes) => {
                let (set, sizes) = (self.expr(set), self.integers(sizes));
                self.subsets(set, &sizes, expr)
            }
            ExprKind::Fold(op, binding, body) => self.fold(*op, binding, body, expr),
            ExprKind::Choose { binding, body, otherwise } => {
                let choice = self.choose(binding);
                let Some(otherwise) = otherwise else {
                    self.insist(binding, &choice);
                    return self.expr(body);
                };
                self.branch(choice.found, |this, found| {
                    if found {
                        this.bind_choice(binding, &choice);
                    }
                    this.expr(if found { body } else { otherwise })
                })
            }
            ExprKind::Assert(condition, body) => {
                self.assert(condition);
                self.expr(body)
            }
            ExprKind::Print(print, body) => {
                self.print(print);
                self.expr(body)
            }
            ExprKind::PrintTrace(body) => {
                if !self.mode.muted {
                    self.tell(|machine| machine.trace());
                }
                self.expr(body)
            }
            ExprKind::Check(id, inputs) => Val::Bool(self.passes_check(*id, inputs.as_deref())),
            ExprKind::Probe(probe, body) => {
                self.reach(*probe);
                self.expr(body)
            }
        }
    }

    /// A value of the type for code that never runs.
    pub(super) fn placeholder(&mut self, ty: &Type) -> Val {
        match self.form_of(ty) {
            Form::Flat(layout) => Val::Flat(layout.clone(), self.zeros(layout.bits())),
            Form::Int((min, max)) => Val::Int(self.f.int(0.clamp(min, max))),
            Form::Bool => self.truth(false),
            _ => Val::Boxed(self.f.int(0)),
        }
    }

    pub(super) fn checked(&mut self, value: Val, ty: &'m Type) -> Val {
        let inside = self.contains(&value, ty);
        self.require(inside);
        self.narrow(value, ty)
    }

    /// Fails if any outcome is false.
    pub(super) fn assert(&mut self, formula: &'m Expr) {
        let chooses = self.branches(Node::Expr(formula));
        self.each_branch(chooses, |this| this.require_parts(formula));
    }

    fn require_parts(&mut self, formula: &'m Expr) {
        for conjunct in conjuncts(formula) {
            let truth = self.test(conjunct);
            self.require(truth);
        }
    }

    /// Whether any outcome is `truth`.
    pub(super) fn can_be(&mut self, formula: &'m Expr, truth: bool) -> Num {
        let outcome = |this: &mut Self| {
            let value = this.test(formula);
            if truth { value } else { this.f.not(value) }
        };
        if !self.branches(Node::Expr(formula)) {
            return outcome(self);
        }
        let no = self.truth(false);
        let seen = self.cell_of(no);
        self.each_branch(true, |this| {
            let (now, before) = (outcome(this), this.take(&seen).num());
            let either = this.f.or(before, now);
            this.keep(&seen, Val::Bool(either));
        });
        self.take(&seen).num()
    }

    pub(super) fn print(&mut self, print: &'m Print) {
        self.exprs(&print.values);
        if !self.mode.muted {
            self.mark(Marks::PRINTS);
        }
    }

    pub(super) fn reach(&mut self, probe: ProbeId) {
        if !self.unit.job.reached.get(probe) {
            let (register, one) = (self.unit.resources.probe_register(probe), self.f.int(1));
            self.f.store(self.registers, register, one);
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: &'m Expr, expr: &'m Expr) -> Val {
        if let (ExprKind::Fold(FoldOp::Collect, binding, body), UnaryOp::UnionOfAll | UnaryOp::IntersectionOfAll) =
            (&operand.kind, op)
            && let Some(layout) = self.layout_of(&body.ty)
        {
            return self.combine_sets(op, &layout, expr, &mut |this, walk, first, step| {
                this.values(binding, body, walk, first, step)
            });
        }
        let value = self.expr(operand);
        match op {
            UnaryOp::Not => Val::Bool(self.f.not(value.num())),
            UnaryOp::Negate => {
                let zero = self.f.int(0);
                Val::Int(self.arithmetic(BinaryOp::Subtract, zero, value.num(), expr.span))
            }
            UnaryOp::Factorial => Val::Int(self.factorial(value.num(), expr.span)),
            _ => self.set_unary(op, value, expr),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &'m Expr, right: &'m Expr, expr: &'m Expr) -> Val {
        use BinaryOp::*;
        let left = self.expr(left);
        match (op, &right.kind) {
            (Member, ExprKind::Binary(Range, low, high)) => {
                let (low, high) = (self.test(low), self.test(high));
                return Val::Bool(self.in_range(left.num(), low, high));
            }
            (Member, ExprKind::SetOf(members)) => {
                let same: Vec<_> =
                    self.exprs(members).into_iter().map(|member| self.equal(left.clone(), member)).collect();
                return Val::Bool(same.into_iter().fold(self.f.bool(false), |any, same| self.f.or(any, same)));
            }
            (Union | Difference, ExprKind::SetOf(members)) => {
                let members = self.exprs(members);
                return self.with_members(left, members, op == Union, expr.span);
            }
            _ => {}
        }
        let right = self.expr(right);
        Val::Bool(match op {
            Equal => self.equal(left, right),
            NotEqual => {
                let same = self.equal(left, right);
                self.f.not(same)
            }
            Less => self.f.binary(Op::Less, left.num(), right.num()),
            LessOrEqual => self.f.binary(Op::AtMost, left.num(), right.num()),
            Greater => self.f.binary(Op::Less, right.num(), left.num()),
            GreaterOrEqual => self.f.binary(Op::AtMost, right.num(), left.num()),
            Member => self.has_member(right, left),
            Range => return self.range(left.num(), right.num(), expr),
            Subset | Union | Intersection | Difference => return self.set_operation(op, left, right, expr),
            _ => return Val::Int(self.arithmetic(op, left.num(), right.num(), expr.span)),
        })
    }

    fn fill(&mut self, element: &'m Expr, ty: &'m Type) -> Val {
        let value = self.expr(element);
        let Some(layout) = self.layout_of(ty) else {
            return self.compute(&[value], Form::Boxed, |evaluator, values| evaluator.fill(ty, values[0].clone()));
        };
        let element = self.layout_of(element_type(ty)).expect("a flat table has flat elements");
        let bits = self.encode(value, &element);
        if element.bits() <= 64 && self.read(&bits, element.bits()).constant() == Some(0) {
            return Val::Flat(layout.clone(), self.zeros(layout.bits()));
        }
        self.tabulate(&layout, &mut |this, _| this.field_at(&bits, 0, &element))
    }

    /// The offset and the layout of the selected part of a flat value.
    pub(super) fn place<'l>(&mut self, whole: &'l Layout, selector: &'m Selector) -> (Num, &'l Layout) {
        let (key, keys, length, element) = match (selector, whole.shape()) {
            (Selector::Field(position), _) => {
                let (offset, part) = field_of(whole, *position).expect("typing found the field");
                return (self.f.size(offset), part);
            }
            (Selector::Index(key), Shape::Table { keys, length, element }) => (self.expr(key), keys, *length, element),
            _ => unreachable!("only tables have indices"),
        };
        let position = keys.as_ref().map_or_else(|| key.num(), |keys| self.key_position(key.clone(), keys));
        let inside = self.f.between(position, (0, length as i64 - 1));
        self.require(inside);
        let position = self.f.within(position, (0, length.max(1) as i64 - 1));
        (self.f.with(Op::Multiply, position, element.bits() as i64), element)
    }

    /// Where a map has this key; -1 for a value of the keys' layout that is not one of them.
    fn key_position(&mut self, key: Val, keys: &Keys) -> Num {
        let fits = self.fits(&key, &keys.layout);
        self.require(fits);
        let rank = self.rank(key, &keys.layout);
        if keys.layout.radix() == keys.values.len() as u64 {
            return rank;
        }
        let mut positions = vec![Value::Int(-1); keys.layout.radix() as usize];
        (0..)
            .zip(keys.values.iter())
            .for_each(|(position, key)| positions[keys.layout.rank(key) as usize] = Value::Int(position));
        let layout = Layout::int(-1, keys.values.len() as i64);
        // One before the keys, since their own address is also that of the first key.
        let table = self.table(Arc::as_ptr(&keys.values).addr() - 1, &positions, &layout);
        self.element_at(&table, rank, &layout).num()
    }

    /// The selector's key or position, for a boxed value.
    pub(super) fn key(&mut self, selector: &'m Selector) -> Val {
        match selector {
            Selector::Field(position) => Val::Int(self.f.size(*position)),
            Selector::Index(key) => self.expr(key),
        }
    }

    fn select(&mut self, whole: Val, selector: &'m Selector, ty: &Type, span: Span) -> Val {
        match (whole, selector) {
            (Val::Parts(_, mut parts), Selector::Field(position)) => parts.swap_remove(*position),
            (Val::Flat(layout, bits), _) => {
                let (offset, part) = self.place(&layout, selector);
                self.part_at(&bits, offset, part)
            }
            (whole, _) => {
                let (key, form) = (self.key(selector), self.form_of(ty));
                self.compute(&[whole, key], form, move |_, values| {
                    Ok(values[0].parts()[position_in(&values[0], &values[1], span)?].clone())
                })
            }
        }
    }

    fn update(&mut self, whole: &'m Expr, selector: &'m Selector, part: &'m Expr, expr: &Expr) -> Val {
        let value = self.expr(whole);
        if let (Selector::Field(position), Val::Parts(..) | Val::Flat(..)) = (selector, &value) {
            let mut parts = self.parts_of(&value);
            parts[*position] = self.expr(part);
            return Val::Parts(part_types(&whole.ty).0, parts);
        }
        // The new part may lie outside a layout that is narrower than the type's.
        let (value, form) = (self.own(value), self.form_of(&expr.ty));
        let value = self.convert(value, &form);
        match value {
            Val::Flat(layout, mut bits) => {
                let ((offset, element), part) = (self.place(&layout, selector), self.expr(part));
                self.put(&mut bits, offset, element, part);
                Val::Flat(layout, bits)
            }
            boxed => {
                self.assign_boxed(boxed.num(), std::slice::from_ref(selector), part, expr.span);
                boxed
            }
        }
    }

    /// Changes a part of the value in a box that is owned.
    pub(super) fn assign_boxed(&mut self, target: Num, path: &'m [Selector], part: &'m Expr, span: Span) {
        let mut arguments: Vec<_> = path.iter().map(|selector| self.key(selector)).collect();
        // A wrong index fails even if the new part then has no outcome.
        if self.branches(Node::Expr(part)) {
            self.mutate(target, &arguments, Form::Bool, move |whole, keys| {
                part_mut(whole, keys, span).map(|_| Value::Bool(true))
            });
        }
        arguments.push(self.expr(part));
        self.mutate(target, &arguments, Form::Bool, move |whole, values| {
            let (part, keys) = values.split_last().expect("the new part comes last");
            *part_mut(whole, keys, span)? = part.clone();
            Ok(Value::Bool(true))
        });
    }

    /// The result of `case` for the first arm that fits, with its variables bound, or after failing, of `unmatched`.
    pub(super) fn by_arm<B>(
        &mut self,
        subject: &'m Expr,
        arms: &'m [Arm<B>],
        case: &mut dyn FnMut(&mut Self, &'m B) -> Val,
        unmatched: &mut dyn FnMut(&mut Self) -> Val,
    ) -> Val {
        let TypeKind::Term(term) = subject.ty.base().kind() else { unreachable!("only terms are matched") };
        let (constructors, subject) = (self.unit.job.model.constructors(*term), self.expr(subject));
        let (tag, variants) = match &subject {
            Val::Flat(layout, bits) if let Shape::Term(variants) = layout.shape() => {
                (self.tag_of(bits, variants), Some(variants))
            }
            _ => {
                let tag = |_: &mut _, values: &[Value]| Ok(Value::Int(values[0].as_term().tag.index.into()));
                (
                    self.compute(std::slice::from_ref(&subject), Form::Int((0, constructors.len() as i64 - 1)), tag)
                        .num(),
                    None,
                )
            }
        };
        let possible = |index: u32| variants.is_none_or(|variants| variants[index as usize].arguments.is_some());
        let arms: Vec<_> = arms.iter().filter(|arm| arm.constructor.is_none_or(possible)).collect();
        let fits = |this: &mut Self, arm: &Arm<B>| match arm.constructor {
            Some(index) => this.f.with(Op::Equal, tag, index.into()),
            None => this.f.bool(true),
        };
        let tests: Vec<_> = arms.iter().map(|arm| fits(self, arm)).collect();
        let has_arm = |index: u32| arms.iter().any(|arm| arm.constructor.is_none_or(|own| own == index));
        if !(0..constructors.len() as u32).filter(|&index| possible(index)).all(has_arm) {
            let any = tests.iter().fold(self.f.bool(false), |any, &test| self.f.or(any, test));
            self.require(any);
        }
        if arms.is_empty() {
            return unmatched(self);
        }
        self.first_of(&tests, 0, &mut |this, position| {
            let arm = arms[position];
            if let Some(index) = arm.constructor.filter(|_| !arm.variables.is_empty()) {
                let arguments = match variants
                    .and_then(|variants| Some((variants, variants[index as usize].arguments.as_ref()?)))
                {
                    Some((variants, payload)) => this.field_at(subject.bits(), tag_bits(variants), payload),
                    None => this.boxed_arguments(&subject, &constructors[index as usize].arguments),
                };
                for (&local, argument) in arm.variables.iter().zip(this.parts_of(&arguments)) {
                    let argument = this.own(argument);
                    this.bind(local, argument);
                }
            }
            case(this, &arm.body)
        })
    }

    fn boxed_arguments(&mut self, term: &Val, types: &[Type]) -> Val {
        let form = Form::Parts(None, types.iter().map(|ty| self.form_of(ty)).collect());
        self.compute(std::slice::from_ref(term), form, |_, values| {
            Ok(Value::Tuple(values[0].as_term().arguments.clone()))
        })
    }
}

/// The parts of `a ∧ b ∧ …`, in order.
pub fn conjuncts(formula: &Expr) -> Vec<&Expr> {
    let (mut found, mut pending) = (Vec::new(), vec![formula]);
    while let Some(formula) = pending.pop() {
        match &formula.kind {
            ExprKind::Logic(LogicOp::And, left, right) => pending.extend([&**right, left]),
            _ => found.push(formula),
        }
    }
    found
}

fn position_in(whole: &Value, key: &Value, span: Span) -> Outcome<usize> {
    whole.position_of(key).ok_or_else(|| Fault::new(FailureKind::Index, span, "").into())
}

fn part_mut<'v>(whole: &'v mut Value, keys: &[Value], span: Span) -> Outcome<&'v mut Value> {
    keys.iter().try_fold(whole, |whole, key| {
        let position = position_in(whole, key, span)?;
        Ok(&mut whole.parts_mut()[position])
    })
}
