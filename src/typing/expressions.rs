//! The types of expressions and bindings.

use super::checker::Checker;
use super::shapes::{Kind, Ty};
use super::{DefinitionId, DefinitionKind, FormatPart, format_parts};
use crate::base::stack::deeper;
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{
    BinaryOperator, Binding, Definition, Domain, Expr, ExprKind, Message, Name, Quantifier, Type,
};

/// The type that several branches or elements share, and the first of them.
type Common = Option<(Ty, Span)>;

impl Checker<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Ty {
        let ty = self.open_expr(expr);
        self.closed(ty, expr.span)
    }

    /// For a place that may yet give `[]` or `∅` an element type.
    pub fn open_expr(&mut self, expr: &Expr) -> Ty {
        deeper(|| self.infer(expr))
    }

    fn infer(&mut self, expr: &Expr) -> Ty {
        use ExprKind::{Assert, Check, Print, PrintTrace};
        self.activity.acts |= matches!(expr.kind, Assert { .. } | Check { .. } | Print { .. } | PrintTrace(_));
        // In a system, a `choose` with no candidate ends the branch.
        self.activity.acts |= matches!(expr.kind, ExprKind::Choose { otherwise: None, .. });
        let span = expr.span;
        match &expr.kind {
            ExprKind::Error => Ty::UNKNOWN,
            ExprKind::Unit => Ty::UNIT,
            ExprKind::Bool(_) => Ty::BOOL,
            ExprKind::Number(_) => Ty::INT,
            ExprKind::Name(name) if let Some(ty) = self.bare_constructor(name, &[]) => ty,
            ExprKind::Name(name) => self.resolve_value(name).map_or(Ty::UNKNOWN, |id| self.read(id, name.span)),
            ExprKind::Parenthesized(inner) | ExprKind::PrintTrace(inner) => self.open_expr(inner),
            ExprKind::Call { arguments, .. } if self.typing.is_await(expr) => self.open_expr(&arguments[0]),
            ExprKind::Call { name, arguments } => self.call(name, arguments, false),
            ExprKind::Unary { operator, operand } => self.unary(*operator, operand),
            ExprKind::Binary { operator, operator_span, left, right } => {
                self.binary(*operator, *operator_span, left, right)
            }
            ExprKind::Product(factors) => self.product(factors, span),
            ExprKind::EmptySet(element) => {
                if element.is_none() {
                    self.addition(span, "an empty set without its type");
                }
                let element = element.as_ref().map_or(Ty::OPEN, |element| self.ty(element));
                self.make(Kind::Set(element), span)
            }
            ExprKind::Set(elements) => {
                let element = self.alike(elements);
                self.make(Kind::Set(element), span)
            }
            ExprKind::Comprehension { element, binding } => {
                let element = self.bound(binding, |checker, _| checker.open_expr(element));
                self.make(Kind::Set(element), span)
            }
            ExprKind::Sequence(elements) => {
                let element = if elements.is_empty() { Ty::OPEN } else { self.alike(elements) };
                self.sequence_of(element, span)
            }
            ExprKind::SequenceComprehension { element, binding } => {
                let element = self.bound(binding, |checker, _| checker.open_expr(element));
                self.sequence_of(element, span)
            }
            ExprKind::Tabulation { key, value } => self.tabulation(key, value, span),
            ExprKind::Map { keys, values } => self.written_map(keys, values, span),
            ExprKind::Labelled { label, .. } => self.misplaced_label(label),
            ExprKind::Is { subject, constructor } => self.constructor_test(subject, constructor),
            ExprKind::Subsets { set, sizes } => {
                let subset = self.set(set);
                sizes.iter().for_each(|size| self.expect(size, Ty::INT));
                self.make(Kind::Set(subset), span)
            }
            ExprKind::Tuple(parts) => {
                let parts = self.open_exprs(parts);
                self.make(Kind::Tuple(parts), span)
            }
            ExprKind::Record(fields) => {
                self.distinct(fields.iter().map(|field| &field.name));
                let typed = fields.iter().map(|field| (field.name.text.as_str().into(), self.open_expr(&field.value)));
                let kind = Kind::Record(typed.collect());
                let record = self.make(kind, span);
                self.mention_fields(record, fields.iter().map(|field| &field.name))
            }
            ExprKind::Builder { ty, element } => self.builder(ty, element),
            ExprKind::Select { base, selector } => self.component_variable(base, selector).unwrap_or_else(|| {
                let whole = self.expr(base);
                self.derived_part(whole, base.span, selector).unwrap_or_else(|| self.select(whole, base.span, selector))
            }),
            ExprKind::Update { base, selector, value } => {
                let whole = self.expr(base);
                let part = self.place(whole, base.span, selector);
                self.expect(value, part);
                whole
            }
            ExprKind::Construct { ty, constructor, arguments } => self.construct(ty, constructor, arguments),
            ExprKind::If { condition, then, otherwise } => {
                self.expect(condition, Ty::BOOL);
                self.alike([&**then, otherwise])
            }
            ExprKind::Match { subject, arms } => {
                let mut common = None;
                self.arms(subject, arms, |checker, body| checker.branch(&mut common, body));
                common.map_or(Ty::UNKNOWN, |(ty, _)| ty)
            }
            ExprKind::Let { parallel, definitions, body } => self.let_in(*parallel, definitions, body),
            ExprKind::Quantified { quantifier, binding, body } => {
                let ty = if matches!(quantifier, Quantifier::Forall | Quantifier::Exists) { Ty::BOOL } else { Ty::INT };
                self.quantified(binding, body, ty);
                ty
            }
            ExprKind::Count(binding) => self.bound(binding, |_, _| Ty::INT),
            ExprKind::Choose { binding, body, otherwise } => {
                let ty =
                    self.bound(binding, |checker, candidate| body.as_ref().map_or(candidate, |e| checker.open_expr(e)));
                let mut common = Some((ty, body.as_ref().map_or(binding.span, |body| body.span)));
                otherwise.iter().for_each(|otherwise| self.branch(&mut common, otherwise));
                common.map_or(Ty::UNKNOWN, |(ty, _)| ty)
            }
            ExprKind::Assert { condition, body } => {
                self.expect(condition, Ty::BOOL);
                self.open_expr(body)
            }
            ExprKind::Print { message, body } => {
                let values = self.message(message);
                body.as_ref().map_or(values.first().copied().unwrap_or(Ty::UNKNOWN), |body| self.open_expr(body))
            }
            ExprKind::Check { name, inputs } => {
                self.check(name, inputs.as_deref());
                Ty::BOOL
            }
        }
    }

    pub fn open_exprs(&mut self, exprs: &[Expr]) -> Vec<Ty> {
        exprs.iter().map(|expr| self.open_expr(expr)).collect()
    }

    pub fn alike<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Ty {
        let mut common = None;
        exprs.into_iter().for_each(|expr| self.branch(&mut common, expr));
        common.map_or(Ty::UNKNOWN, |(ty, _)| ty)
    }

    fn branch(&mut self, common: &mut Common, expr: &Expr) {
        let found = self.open_expr(expr);
        *common = Some(match *common {
            None => (found, expr.span),
            Some((ty, first)) => (self.meet(ty, first, found, expr.span), first),
        });
    }

    fn builder(&mut self, written: &Type, element: &Expr) -> Ty {
        let ty = self.ty(written);
        let wanted = if let Kind::Map(_, value) = *self.kind(ty) { value } else { Ty::UNKNOWN };
        self.expect_for(element, wanted, Some(written.span));
        ty
    }

    pub fn tuple_or_only(&mut self, parts: Vec<Ty>, span: Span) -> Ty {
        if let [only] = parts[..] { only } else { self.make(Kind::Tuple(parts), span) }
    }

    fn let_in(&mut self, parallel: bool, definitions: &[Definition], body: &Expr) -> Ty {
        self.scoped(|checker| {
            let mut waiting = Vec::new();
            for Definition { name, value } in definitions {
                let id = checker.local_value(name, None, value);
                if parallel { waiting.push(id) } else { checker.enter(id) }
            }
            if parallel {
                checker.distinct(definitions.iter().map(|definition| &definition.name));
                waiting.into_iter().for_each(|id| checker.enter(id));
            }
            checker.open_expr(body)
        })
    }

    /// Defines a name of a `let` or a `val` command. It is a constant if its value reads no variable from outside.
    pub fn local_value(&mut self, name: &Name, written: Option<&Type>, value: &Expr) -> DefinitionId {
        let (inside, before) = (self.next_definition(), self.earliest_variable.take());
        let ty = self.initialiser(written, value);
        let id = self.define(name, DefinitionKind::Value, ty);
        self.definition_mut(id).constant = self.earliest_variable.is_none_or(|earliest| earliest >= inside);
        self.earliest_variable = self.earliest_variable.into_iter().chain(before).min();
        id
    }

    /// Runs `walk` with the binding's variables in scope, and gives it the type of a candidate.
    pub fn bound<T>(&mut self, binding: &Binding, walk: impl FnOnce(&mut Self, Ty) -> T) -> T {
        self.scoped(|checker| {
            let candidate = checker.binding(binding);
            walk(checker, candidate)
        })
    }

    /// Declares the variables in the current scope, and gives the type of a candidate.
    pub fn binding(&mut self, binding: &Binding) -> Ty {
        let mut types = Vec::new();
        for variable in &binding.variables {
            let ty = match &variable.domain {
                Domain::Type(ty) => self.ty(ty),
                Domain::Set(Expr {
                    kind: ExprKind::Binary { operator: BinaryOperator::And, operator_span, .. },
                    span,
                    ..
                }) => {
                    let error =
                        self.mismatch_error(*span, "a set", Ty::BOOL).label(*operator_span, "the set ends here");
                    self.report(error.help("a binding's condition follows `with`, as in `x∈S with x > 0`"))
                }
                Domain::Set(set) => self.element_of(set),
            };
            self.declare_local(&variable.name, DefinitionKind::Bound, ty);
            types.push(ty);
        }
        binding.condition.iter().for_each(|condition| self.expect(condition, Ty::BOOL));
        self.tuple_or_only(types, binding.span)
    }

    pub fn message(&mut self, message: &Message) -> Vec<Ty> {
        let count = message.values.len();
        if let Some(format) = &message.format {
            let lacks_value = |part: &FormatPart| matches!(*part, FormatPart::Value(at) if at == 0 || at > count);
            if let Some(FormatPart::Value(number)) = format_parts(&format.text).into_iter().find(lacks_value) {
                let diagnostic = Diagnostic::error(Code::WrongArguments, format!("`{{{number}}}` stands for no value"))
                    .label(format.span, "")
                    .help(format!("the values are numbered from 1, and this `print` has {count}"));
                self.report(diagnostic);
            }
        }
        message.values.iter().map(|value| self.expr(value)).collect()
    }
}
