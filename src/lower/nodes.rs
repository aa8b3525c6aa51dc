//! Short ways to build the model's nodes.

use crate::model::{BinaryOp, Expr, ExprKind, Local, Selector, Stmt, StmtKind, Type, TypeKind, Value};
use crate::source::Span;

pub fn literal(value: Value, ty: Type, span: Span) -> Expr {
    Expr { kind: ExprKind::Literal(value), ty, span }
}

pub fn integer(value: i64, span: Span) -> Expr {
    literal(Value::Int(value), Type::any_int(), span)
}

pub fn with_own_type(expr: Expr) -> (Expr, Type) {
    let ty = expr.ty.clone();
    (expr, ty)
}

pub fn binary(op: BinaryOp, left: Expr, right: Expr, ty: Type) -> Expr {
    let span = left.span;
    Expr { kind: ExprKind::Binary(op, Box::new(left), Box::new(right)), ty, span }
}

pub fn index(position: Expr) -> Selector {
    Selector::Index(Box::new(position))
}

pub fn block(stmts: Vec<Stmt>, span: Span) -> Stmt {
    Stmt { kind: StmtKind::Block(stmts), span }
}

/// An assignment through no subtype.
pub fn assign(target: Local, path: Vec<Selector>, value: Expr, span: Span) -> Stmt {
    Stmt { kind: StmtKind::Assign { target, path, value, retest: false }, span }
}

pub fn array_of(length: usize, element: Type) -> Type {
    Type::new(TypeKind::Array { length, index: None, element })
}

/// The type of a candidate of a binding, or of an input of an operation.
pub fn tuple_or_only(mut parts: Vec<Type>) -> Type {
    if parts.len() == 1 { parts.remove(0) } else { Type::new(TypeKind::Tuple(parts)) }
}
