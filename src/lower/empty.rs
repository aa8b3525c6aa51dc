//! `[]` and `∅` without a type. They start with an *open* element type, which the first operand, branch or place that
//! they meet replaces. Typing has made sure that one does before anything looks inside.

use std::sync::LazyLock;

use super::lowerer::Lowerer;
use crate::base::stack::deeper;
use crate::model::build::{element_type, set_of};
use crate::model::subtyping::{parts, with_parts};
use crate::model::{Expr, ExprKind, Type};

/// Known by its identity alone.
static OPEN: LazyLock<Type> = LazyLock::new(Type::unit);

impl Lowerer<'_> {
    pub fn open_element(&mut self) -> Type {
        self.has_open_types = true;
        OPEN.clone()
    }

    /// Lets expressions of one shape fill each other's open types.
    pub fn unite(&self, exprs: &mut [&mut Expr]) {
        if self.has_open_types {
            let known = exprs.iter().fold(OPEN.clone(), |known, expr| filled(&known, &expr.ty));
            exprs.iter_mut().for_each(|expr| settle(expr, &known));
        }
    }

    pub fn unite_with_elements(&self, element: &mut Expr, set: &mut Expr) {
        self.settle(element, element_type(&set.ty));
        self.settle(set, &set_of(element.ty.clone()));
    }

    /// Fills the open types of an expression from `known`, which has its shape.
    pub fn settle(&self, expr: &mut Expr, known: &Type) {
        if self.has_open_types {
            settle(expr, known);
        }
    }
}

fn is_open(ty: &Type) -> bool {
    ty.identity() == OPEN.identity() || parts(ty).iter().any(is_open)
}

fn filled(ty: &Type, known: &Type) -> Type {
    if ty.identity() == OPEN.identity() {
        known.clone()
    } else if known.identity() == OPEN.identity() || !is_open(ty) {
        ty.clone()
    } else {
        with_parts(ty, parts(ty).iter().zip(parts(known)).map(|(part, known)| filled(part, known)).collect())
    }
}

fn settle(expr: &mut Expr, known: &Type) {
    let ty = filled(&expr.ty, known);
    if ty.identity() == expr.ty.identity() {
        return;
    }
    let all = |exprs: &mut dyn Iterator<Item = &mut Expr>, known: &Type| exprs.for_each(|expr| settle(expr, known));
    deeper(|| match &mut expr.kind {
        ExprKind::Compound(values) => values.iter_mut().zip(parts(&ty)).for_each(|(value, known)| settle(value, known)),
        ExprKind::SetOf(elements) | ExprKind::SequenceOf(elements) => all(&mut elements.iter_mut(), element_type(&ty)),
        ExprKind::Fold(_, _, element) => settle(element, element_type(&ty)),
        ExprKind::Binary(_, one, other) | ExprKind::If(_, one, other) => all(&mut [&mut **one, other].into_iter(), &ty),
        ExprKind::Match(_, arms) => all(&mut arms.iter_mut().map(|arm| &mut arm.body), &ty),
        ExprKind::Choose { body, otherwise, .. } => {
            all(&mut otherwise.iter_mut().chain([body]).map(|it| &mut **it), &ty)
        }
        ExprKind::Let(_, _, body)
        | ExprKind::Assert(_, body)
        | ExprKind::Print(_, body)
        | ExprKind::PrintTrace(body)
        | ExprKind::Probe(_, body) => settle(body, &ty),
        ExprKind::Literal(_) => {}
        _ => unreachable!("typing closes the operands of all other nodes"),
    });
    expr.ty = ty;
}
