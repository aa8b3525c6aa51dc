//! `<k->v, …, _->v>`: a map or an array that is written as it is printed. It becomes a literal.
//!
//! Its keys are those of the type that its place expects. So, before an expression is lowered, that type is handed down
//! to the maps in it: in `f({<_->0>})`, the map gets the element type of the parameter. Where nothing expects a type,
//! the keys are the written ones, and there can be no `_`.

use std::sync::Arc;

use super::constants::rejection;
use super::lowerer::{Global, Lowerer};
use super::types::map_of;
use super::{Lowering, Rejection};
use crate::base::stack::deeper;
use crate::eval::brief;
use crate::model::build::{element_type, literal, read, relation, sequence_of, set_of, with_own_type};
use crate::model::subtyping::{parts, with_parts};
use crate::model::{BinaryOp, Expr, Formula, Local, Set, Type, TypeKind, Value, Variable};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, ExprKind as Written};

impl<'a> Lowerer<'a> {
    /// Tells the maps that are written out in an expression that it is to have the keys of `ty`.
    pub fn expect_keys(&mut self, written: &ast::Expr, ty: &Type) {
        let written = written.bare();
        let mut each = |exprs: &mut dyn Iterator<Item = &ast::Expr>, types: &[Type]| {
            exprs.zip(types.iter().cycle()).for_each(|(expr, ty)| deeper(|| self.expect_keys(expr, ty)));
        };
        let own = std::slice::from_ref(ty);
        match &written.kind {
            Written::Map { .. } => _ = self.expected_maps.insert(written.id, ty.base().clone()),
            Written::Set(items) | Written::Sequence(items) | Written::Tuple(items) => {
                each(&mut items.iter(), parts(ty))
            }
            Written::Record(fields) => each(&mut fields.iter().map(|field| &field.value), parts(ty)),
            Written::If { then, otherwise, .. } => each(&mut [&**then, &**otherwise].into_iter(), own),
            _ => {}
        }
    }

    /// Both operands, of which one may give its keys to the maps in the other. With `is_member`, the right one is a set
    /// of what the left one is.
    pub fn operands(&mut self, left: &'a ast::Expr, right: &'a ast::Expr, is_member: bool) -> Lowering<[Expr; 2]> {
        if has_map(left) && !has_map(right) {
            let right = self.expr(right)?;
            self.expect_keys(left, if is_member { element_type(&right.ty) } else { &right.ty });
            return Ok([self.expr(left)?, right]);
        }
        let left = self.expr(left)?;
        if has_map(right) {
            self.expect_keys(right, &if is_member { set_of(left.ty.clone()) } else { left.ty.clone() });
        }
        Ok([left, self.expr(right)?])
    }

    /// `values` has one more than `keys` where the last key is `_`.
    pub fn map(&mut self, written: &ast::Expr, keys: &'a [ast::Expr], values: &'a [ast::Expr]) -> Lowering<Expr> {
        let (span, expected) = (written.span, self.expected_maps.get(&written.id).cloned());
        let expected_key = expected.as_ref().and_then(key_type);
        let (found, found_key) = self.constants(keys, expected_key.as_ref(), span)?;
        let (elements, element) = self.constants(values, expected.as_ref().and_then(|ty| parts(ty).first()), span)?;
        let rest = elements.get(keys.len());
        let ty = match (expected, expected_key) {
            (Some(expected), Some(key)) => {
                keys.first().map_or(Ok(()), |first| self.same_keys(&found_key, &key, first.span))?;
                with_parts(&expected, vec![element])
            }
            _ if rest.is_some() => {
                let help = "pass it, store it or compare it with an array or a map; of a sequence, list every element";
                return Err(wrong_keys("nothing tells which keys `_` stands for".into(), span, help));
            }
            _ => map_of(self.type_of_exactly(&found_key, &found, span)?, element),
        };
        self.limit_size(&ty, span)?;
        let filler = rest.unwrap_or(&elements[0]).clone();
        let mut map = self.evaluator().fill(&ty, filler).map_err(|stop| rejection(stop, span))?;
        let mut is_given = vec![false; map.parts().len()];
        for ((key, element), written) in found.iter().zip(&elements).zip(keys) {
            let refuse = |what: &str, help| wrong_keys(format!("{} {what}", brief(key)), written.span, help);
            let position = map.position_of(key).ok_or_else(|| refuse("is not one of the keys", "leave it out"))?;
            if std::mem::replace(&mut is_given[position], true) {
                return Err(refuse("is a key twice", "keep one of them"));
            }
            map.parts_mut()[position] = element.clone();
        }
        if let (Some(position), None) = (is_given.iter().position(|is_given| !is_given), rest) {
            let help = "add it, or end with `_->e`, which gives `e` to all other keys";
            return Err(wrong_keys(format!("this lacks the key {}", brief(&map.key_at(position))), span, help));
        }
        Ok(literal(map, ty, span))
    }

    /// The values of constant expressions, and the type that they share.
    fn constants(&mut self, written: &'a [ast::Expr], like: Option<&Type>, span: Span) -> Lowering<(Vec<Value>, Type)> {
        like.inspect(|like| written.iter().for_each(|expr| self.expect_keys(expr, like)));
        let (list, ty) = self.constant(|lowerer| {
            let mut list = lowerer.sequence(written, span)?;
            like.inspect(|&like| lowerer.settle(&mut list, &sequence_of(written.len(), like.clone())));
            Ok(with_own_type(list))
        })?;
        Ok((list.parts().iter().cloned().collect(), element_type(&ty).clone()))
    }

    /// A type like `ty` whose values are just these.
    fn type_of_exactly(&self, ty: &Type, values: &[Value], span: Span) -> Lowering<Type> {
        let (base, members) = (self.hull(ty, values), values.iter().cloned().collect::<Set>());
        if self.evaluator().size(&base).map_err(|stop| rejection(stop, span))? == members.len() as u128 {
            return Ok(base);
        }
        let frame = vec![Variable { name: "value".into(), ty: base.clone(), span }];
        let listed = literal(Value::Set(members.clone()), set_of(base.clone()), span);
        let body = relation(BinaryOp::Member, read(&frame, Local(0), span), listed);
        let subtype = Type::new(TypeKind::Subtype { base, condition: Arc::new(Formula { frame, body }) });
        subtype.members().get_or_init(|| members.into_iter().collect());
        Ok(subtype)
    }

    /// A finite type like `ty` that has all these values.
    fn hull(&self, ty: &Type, values: &[Value]) -> Type {
        let ty = ty.base();
        let inside = |value: &Value| -> Vec<Value> {
            if let Value::Set(set) = value {
                set.iter().cloned().collect()
            } else {
                value.parts().iter().cloned().collect()
            }
        };
        let elements = || self.hull(element_type(ty), &values.iter().flat_map(inside).collect::<Vec<_>>());
        match ty.kind() {
            TypeKind::Int { .. } => {
                let [least, most] = [values.iter().min(), values.iter().max()].map(|end| end.map_or(0, Value::as_int));
                Type::int(least, most)
            }
            TypeKind::Term(term) => {
                let declared = self.globals.values().find_map(|global| match global {
                    Global::Constructor(declared, _) if let TypeKind::Term(own) = declared.kind() => {
                        ((own.family, own.member) == (term.family, term.member)).then_some(declared)
                    }
                    _ => None,
                });
                declared.unwrap_or(ty).clone()
            }
            TypeKind::Tuple(types) | TypeKind::Record { fields: types, .. } => {
                let column = |at: usize| values.iter().map(|value| value.parts()[at].clone()).collect::<Vec<_>>();
                with_parts(ty, types.iter().enumerate().map(|(at, part)| self.hull(part, &column(at))).collect())
            }
            TypeKind::Sequence { .. } => {
                sequence_of(values.iter().map(|value| value.parts().len()).max().unwrap_or(0), elements())
            }
            TypeKind::Array { .. } | TypeKind::Map { .. } | TypeKind::Set(_) => with_parts(ty, vec![elements()]),
            TypeKind::Bool | TypeKind::Subtype { .. } => ty.clone(),
        }
    }
}

fn has_map(written: &ast::Expr) -> bool {
    deeper(|| match &written.bare().kind {
        Written::Map { .. } => true,
        Written::Set(items) | Written::Sequence(items) | Written::Tuple(items) => items.iter().any(has_map),
        Written::Record(fields) => fields.iter().any(|field| has_map(&field.value)),
        _ => false,
    })
}

fn key_type(ty: &Type) -> Option<Type> {
    match ty.kind() {
        TypeKind::Array { .. } => Some(Type::any_int()),
        TypeKind::Map { key, .. } => Some(key.clone()),
        _ => None,
    }
}

fn wrong_keys(message: String, span: Span, help: &str) -> Rejection {
    Diagnostic::error(Code::DifferentKeys, message).label(span, "").help(help).into()
}
