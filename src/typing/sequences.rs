//! Sequences. They have the shape of arrays, so lengths are left to lowering.

use super::DefinitionKind;
use super::checker::{Checker, Context};
use super::shapes::{Kind, Ty};
use crate::source::Span;
use crate::syntax::ast::{Expr, Parameter, Selector};

const SEQUENCE: &str = "a sequence or an array";

impl Checker<'_> {
    pub fn is_sequence(&self, ty: Ty) -> bool {
        matches!(*self.kind(ty), Kind::Map(key, _) if self.typing.types.agree(key, Ty::INT))
    }

    /// The type of the sequence that is written out at `span`.
    pub fn sequence_of(&mut self, element: Ty, span: Span) -> Ty {
        self.addition(span, "a sequence");
        let (ty, label) = (self.make(Kind::Map(Ty::INT, element), span), self.typing.types.text(element));
        self.typing.types.label(ty, &format!("Seq[…,{label}]"))
    }

    /// `[x:T ↦ e]`
    pub fn tabulation(&mut self, key: &Parameter, value: &Expr, span: Span) -> Ty {
        self.addition(span, "`[x:T ↦ e]`");
        let key_type = self.ty(&key.ty);
        let value = self.scoped(|checker| {
            checker.declare_local(&key.name, DefinitionKind::Bound, key_type);
            checker.open_expr(value)
        });
        self.make(Kind::Map(key_type, value), span)
    }

    /// `<k->v, …>`
    pub fn written_map(&mut self, keys: &[Expr], values: &[Expr], span: Span) -> Ty {
        self.addition(span, "`<k->v, …>`");
        let context = Context { constant: Some(self.next_definition()), in_written_map: true, ..self.context };
        let (key, value) = self.within(context, |checker| {
            (if keys.is_empty() { Ty::OPEN } else { checker.alike(keys) }, checker.alike(values))
        });
        self.make(Kind::Map(key, value), span)
    }

    pub fn concatenation(&mut self, operator: Span, left: &Expr, right: &Expr) -> Ty {
        self.addition(operator, "`++`");
        let [first, second] = [left, right].map(|operand| match self.open_expr(operand) {
            ty if self.is_sequence(ty) => ty,
            Ty::UNKNOWN => Ty::UNKNOWN,
            ty => self.report(self.mismatch_error(operand.span, SEQUENCE, ty).help("`s ++ [e]` appends one element")),
        });
        self.meet(first, left.span, second, right.span)
    }

    /// The type of a slice of `whole`, which stands at `span`, if the selector is one.
    pub fn slice(&mut self, whole: Ty, span: Span, selector: &Selector) -> Option<Ty> {
        let (first, last) = selector.as_slice()?;
        if let Selector::Index(range) = selector {
            // On a map whose keys are sets, `a..b` is a key.
            self.is_sequence(whole).then(|| self.typing.reread.insert(range.id))?;
        }
        self.addition(first.span.to(last.unwrap_or(first).span), "a slice");
        [first].into_iter().chain(last).for_each(|bound| self.expect(bound, Ty::INT));
        Some(if self.is_sequence(whole) { whole } else { self.mismatch(span, SEQUENCE, whole) })
    }
}
