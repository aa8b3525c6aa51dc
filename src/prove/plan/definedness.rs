//! Writes the sites of an expression as formulas for a reader: `a[i]/n` gives `i ∈ 0..2` and `n ≠ 0`.

use super::Obligation;
use crate::analysis::{Bounds, Precision};
use crate::base::stack::deeper;
use crate::model::build::{all, binary, integer, let_in, logic, not, relation, set_of, truth};
use crate::model::rename::operands;
use crate::model::{BinaryOp, Expr, ExprKind, FailureKind, Local, LogicOp, Model, Selector, Type, TypeKind, UnaryOp};

/// That `value`, which must not choose, does not fail. If a site has no formula, it is also evaluated into `spare`.
pub fn definedness(model: &Model, mut value: Expr, sites: Vec<&Obligation>, spare: Local) -> Expr {
    let mut writer = Definedness { model, open: sites.clone(), sites, is_partial: false };
    let (formulas, span) = (writer.of(&mut value), value.span);
    let is_whole = writer.open.is_empty() && !writer.is_partial && !formulas.is_empty();
    all(formulas.into_iter().chain((!is_whole).then(|| let_in(spare, value, truth(true), span))))
}

struct Definedness<'p> {
    model: &'p Model,
    sites: Vec<&'p Obligation>,
    /// Those that no formula so far states or evaluates.
    open: Vec<&'p Obligation>,
    /// A site has no formula. Another at the same place may have closed it.
    is_partial: bool,
}

impl Definedness<'_> {
    /// In the order of evaluation. The range tests that they state are taken out of `expr`.
    fn of(&mut self, expr: &mut Expr) -> Vec<Expr> {
        let under = |condition: Expr, formulas: Vec<Expr>| {
            (!formulas.is_empty()).then(|| logic(LogicOp::Implies, condition, all(formulas)))
        };
        let mut formulas;
        match &mut expr.kind {
            ExprKind::Logic(op, left, right) => {
                formulas = self.deeper(left);
                let goes_on = if *op == LogicOp::Or { not((**left).clone()) } else { (**left).clone() };
                formulas.extend(under(goes_on, self.deeper(right)));
            }
            ExprKind::If(condition, yes, no) => {
                formulas = self.deeper(condition);
                formulas.extend(under((**condition).clone(), self.deeper(yes)));
                formulas.extend(under(not((**condition).clone()), self.deeper(no)));
            }
            _ => {
                formulas = operands(expr).into_iter().flat_map(|operand| self.deeper(operand)).collect();
                formulas.extend(self.own(expr));
            }
        }
        formulas
    }

    fn deeper(&mut self, expr: &mut Expr) -> Vec<Expr> {
        deeper(|| self.of(expr))
    }

    fn own(&mut self, expr: &mut Expr) -> Option<Expr> {
        let span = expr.span;
        let number = |value| integer(value, span);
        let (kind, stated) = match (&expr.kind, expr.ty.kind()) {
            (ExprKind::Checked(value), TypeKind::Int { min, max }) => {
                (FailureKind::Range, Some((value, within(value, number(*min), number(*max)))))
            }
            (ExprKind::Checked(_), _) => (FailureKind::Range, None),
            (
                ExprKind::Select(whole, Selector::Index(index)) | ExprKind::Update(whole, Selector::Index(index), _),
                _,
            ) => (FailureKind::Index, last_index(whole).map(|last| (index, within(index, number(0), last)))),
            (ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, dividend, divisor), _) => {
                let mut bounds = Bounds::new(self.model, Precision::Types);
                let may_overflow = bounds.of(dividend).0 <= i64::MIN.into() && bounds.of(divisor).0 < 0;
                let is_not_zero = relation(BinaryOp::NotEqual, (**divisor).clone(), number(0));
                (FailureKind::Arithmetic, (!may_overflow).then_some((divisor, is_not_zero)))
            }
            _ => return None,
        };
        let is_own = |site: &&Obligation| site.kind == Some(kind) && site.span == span;
        if !self.sites.iter().any(is_own) {
            return None;
        }
        let Some((evaluated, formula)) = stated else {
            self.is_partial = true;
            return None;
        };
        self.open.retain(|site| !is_own(site) && !evaluated.span.contains(site.at.unwrap_or(site.span)));
        if let ExprKind::Checked(value) = &expr.kind {
            *expr = (**value).clone();
        }
        Some(formula)
    }
}

fn within(value: &Expr, first: Expr, last: Expr) -> Expr {
    relation(BinaryOp::Member, value.clone(), binary(BinaryOp::Range, first, last, set_of(Type::any_int())))
}

fn last_index(whole: &Expr) -> Option<Expr> {
    match whole.ty.base().kind() {
        TypeKind::Array { length, .. } => Some(integer(*length as i64 - 1, whole.span)),
        TypeKind::Sequence { .. } => {
            let length = Expr {
                kind: ExprKind::Unary(UnaryOp::Length, whole.clone().into()),
                ty: Type::any_int(),
                span: whole.span,
            };
            Some(binary(BinaryOp::Subtract, length, integer(1, whole.span), Type::any_int()))
        }
        _ => None,
    }
}
