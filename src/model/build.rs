//! Expressions whose type follows from their parts.

use super::{Expr, ExprKind, Local, Selector, Type, TypeKind};
use crate::source::Span;

pub fn let_in(local: Local, value: Expr, body: Expr, span: Span) -> Expr {
    Expr { ty: body.ty.clone(), kind: ExprKind::Let(local, Box::new(value), Box::new(body)), span }
}

pub fn tuple(parts: Vec<Expr>, span: Span) -> Expr {
    let ty = Type::new(TypeKind::Tuple(parts.iter().map(|part| part.ty.clone()).collect()));
    Expr { kind: ExprKind::Compound(parts), ty, span }
}

pub fn select(whole: Expr, selector: Selector, span: Span) -> Expr {
    Expr { ty: part_type(&whole.ty, &selector).clone(), kind: ExprKind::Select(Box::new(whole), selector), span }
}

pub fn part_type<'t>(whole: &'t Type, selector: &Selector) -> &'t Type {
    match (whole.base().kind(), selector) {
        (TypeKind::Tuple(parts) | TypeKind::Record { fields: parts, .. }, Selector::Field(position)) => {
            &parts[*position]
        }
        (TypeKind::Array { element, .. } | TypeKind::Map { value: element, .. }, _) => element,
        _ => unreachable!("`{whole}` has no such part"),
    }
}

/// The type of what a set, an array or a map holds.
pub fn element_type(ty: &Type) -> &Type {
    match ty.base().kind() {
        TypeKind::Set(element) | TypeKind::Array { element, .. } | TypeKind::Map { value: element, .. } => element,
        _ => unreachable!("`{ty}` has no elements"),
    }
}

pub fn set_of(element: Type) -> Type {
    Type::new(TypeKind::Set(element))
}
