//! Types as written → types with their bounds, and the tests on them that need those bounds.

use super::constants::rejection;
use super::lowerer::{Global, Lowerer};
use super::{Lowering, Rejection};
use crate::base::control::Cutoff;
use crate::base::stack::deeper;
use crate::eval::Stop;
use crate::model::build::{array_of, literal, sequence_of, set_of, with_own_type};
use crate::model::subtyping::{checked, parts, within};
use crate::model::{ANY_LENGTH, Expr, ExprKind, MAX_ELEMENTS, Type, TypeKind};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast;

/// Of an array. Only a target of 32 bits has integers past it.
const MAX_LENGTH: usize = ANY_LENGTH - 1;

/// A subtype of a type with more values than this is searched for a first value only for so many steps.
const SURELY_SEARCHED: u128 = MAX_ELEMENTS as u128;
const SHORT_SEARCH: u64 = 1 << 24;

impl<'a> Lowerer<'a> {
    pub fn ty(&mut self, written: &'a ast::Type) -> Lowering<Type> {
        deeper(|| {
            Ok(match &written.kind {
                ast::TypeKind::Unit => Type::unit(),
                ast::TypeKind::Bool => Type::bool(),
                ast::TypeKind::Int(min, max) => {
                    let bounds = (self.constant_integer(min)?, self.constant_integer(max)?);
                    self.interval(bounds, written.span)?
                }
                ast::TypeKind::Nat(max) => {
                    let max = self.constant_integer(max)?;
                    self.interval((0, max), written.span)?
                }
                ast::TypeKind::Tuple(parts) => Type::new(TypeKind::Tuple(self.types(parts)?)),
                ast::TypeKind::Record(fields) => {
                    let names = fields.iter().map(|field| field.name.text.clone()).collect();
                    Type::new(TypeKind::Record { names, fields: self.parameter_types(fields)? })
                }
                ast::TypeKind::Map(key, value) => map_of(self.ty(key)?, self.ty(value)?),
                ast::TypeKind::Array(length, element) => {
                    array_of(self.constant_count(length, "the length of an array", MAX_LENGTH)?, self.ty(element)?)
                }
                ast::TypeKind::Sequence(capacity, element) => {
                    let capacity = self.constant_count(capacity, "the capacity of a sequence", MAX_ELEMENTS)?;
                    sequence_of(capacity, self.ty(element)?)
                }
                ast::TypeKind::Set(element) => set_of(self.ty(element)?),
                ast::TypeKind::Named(name) => self.named_type(name)?,
                ast::TypeKind::Error => unreachable!("text with an error is not lowered"),
            })
        })
    }

    fn interval(&self, (min, max): (i64, i64), span: Span) -> Lowering<Type> {
        if min <= max {
            return Ok(Type::int(min, max));
        }
        let diagnostic =
            Diagnostic::error(Code::EmptyType, format!("the type `{}` has no values", self.source.text(span)))
                .label(span, format!("it runs from {min} up to {max}"))
                .help("change the bounds or the `-D` values; an `axiom` before it can rule such values out");
        Err(diagnostic.into())
    }

    pub fn types(&mut self, written: impl IntoIterator<Item = &'a ast::Type>) -> Lowering<Vec<Type>> {
        written.into_iter().map(|ty| self.ty(ty)).collect()
    }

    pub fn parameter_types(&mut self, parameters: &'a [ast::Parameter]) -> Lowering<Vec<Type>> {
        self.types(parameters.iter().map(|parameter| &parameter.ty))
    }

    pub fn named_type(&self, name: &ast::Name) -> Lowering<Type> {
        if let Some(ty) = self.family.get(&self.meaning(name.id)) {
            return Ok(ty.clone());
        }
        let Global::Type(ty) = self.global(name)? else { unreachable!("`{}` is a type", name.text) };
        Ok(ty.clone())
    }

    /// Tests that the arrays and maps in `found`, the type of what stands at `span`, have the keys of those in `wanted`.
    pub fn same_keys(&self, found: &Type, wanted: &Type, span: Span) -> Lowering<()> {
        let Some((found, wanted)) = self.other_keys(found, wanted).map_err(|stop| rejection(stop, span))? else {
            return Ok(());
        };
        let message = format!("expected {}, but this has {}", keys(wanted), keys(found));
        let diagnostic =
            Diagnostic::error(Code::DifferentKeys, message).label(span, format!("this has {}", keys(found)));
        Err(diagnostic.help("arrays agree only if they are equally long, and maps if they have the same keys").into())
    }

    /// The first pair of arrays or maps in these types whose keys differ.
    fn other_keys<'t>(&self, left: &'t Type, right: &'t Type) -> Result<Option<(&'t Type, &'t Type)>, Stop> {
        let (left, right) = (left.base(), right.base());
        if left.identity() == right.identity() {
            return Ok(None);
        }
        let same = match (left.kind(), right.kind()) {
            (TypeKind::Array { length, .. }, TypeKind::Array { length: other, .. }) => length == other,
            (TypeKind::Map { key, .. }, TypeKind::Map { key: other, .. }) => self.same_values(key, other)?,
            _ if left.lengths().is_some() && right.lengths().is_some() => true,
            (TypeKind::Array { .. } | TypeKind::Sequence { .. } | TypeKind::Map { .. }, _) => false,
            _ => true,
        };
        if !same {
            return Ok(Some((left, right)));
        }
        parts(left)
            .iter()
            .zip(parts(right))
            .find_map(|(left, right)| self.other_keys(left, right).transpose())
            .transpose()
    }

    fn same_values(&self, left: &Type, right: &Type) -> Result<bool, Stop> {
        if self.other_keys(left, right)?.is_some() {
            return Ok(false);
        }
        let mut evaluator = self.evaluator();
        Ok(within(left, right) && within(right, left)
            || evaluator.size(left)? == evaluator.size(right)?
                && evaluator.members(left)? == evaluator.members(right)?)
    }

    /// An expression whose value is stored as a `target`: it must have the same keys, and fails at `span` if it is
    /// out of range.
    pub fn stored(&mut self, written: &'a ast::Expr, target: &Type, span: Span) -> Lowering<Expr> {
        self.expect_keys(written, target);
        let mut expr = self.expr(written)?;
        self.settle(&mut expr, target);
        self.same_keys(&expr.ty, target, written.span)?;
        Ok(checked(expr, target, span))
    }

    /// The value of a `val`, and its type: the written one, if there is one.
    pub fn initialiser(
        &mut self,
        ty: Option<&'a ast::Type>,
        value: &'a ast::Expr,
        span: Span,
    ) -> Lowering<(Expr, Type)> {
        let Some(ty) = ty else { return self.expr(value).map(with_own_type) };
        let ty = self.ty(ty)?;
        Ok((self.stored(value, &ty, span)?, ty))
    }

    /// The first value of `ty`.
    pub fn default(&self, ty: &Type, span: Span) -> Lowering<Expr> {
        self.limit_size(ty, span)?;
        self.default_of(ty, span)
    }

    fn default_of(&self, ty: &Type, span: Span) -> Lowering<Expr> {
        let kind = match ty.kind() {
            TypeKind::Array { element, .. } | TypeKind::Map { value: element, .. } => {
                ExprKind::Fill(Box::new(self.default_of(element, span)?))
            }
            TypeKind::Tuple(parts) | TypeKind::Record { fields: parts, .. } => {
                ExprKind::Compound(parts.iter().map(|part| self.default_of(part, span)).collect::<Lowering<_>>()?)
            }
            _ => {
                let first = self.evaluator().first_value(ty).map_err(|stop| rejection(stop, span))?;
                return Ok(literal(first.ok_or_else(|| no_values(ty, span))?, ty.clone(), span));
            }
        };
        Ok(Expr { kind, ty: ty.clone(), span })
    }

    /// Refuses a type that is needed at `span`, if one value of it would be too large.
    pub fn limit_size(&self, ty: &Type, span: Span) -> Lowering<()> {
        if self.evaluator().elements(ty).map_err(|stop| rejection(stop, span))? <= MAX_ELEMENTS as u128 {
            return Ok(());
        }
        let diagnostic = Diagnostic::error(Code::TooLarge, format!("a value of type `{ty}` is too large to build"))
            .label(span, format!("it would have more than {MAX_ELEMENTS} elements"));
        Err(diagnostic.help("use smaller constants, or a set that holds only the entries in use").into())
    }

    /// Refuses a subtype or a recursive type, declared at `span`, that has no value.
    ///
    /// A type may be far too large to enumerate. Unless a short search settles it, the answer is then false: not known.
    pub fn require_a_value(&self, ty: &Type, span: Span) -> Lowering<bool> {
        let searched = match ty.kind() {
            TypeKind::Subtype { .. } => self.evaluator().size(ty.base()).is_ok_and(|size| size <= SURELY_SEARCHED),
            _ => true,
        };
        if !searched && self.limit_size(ty, span).is_err() {
            return Ok(false);
        }
        let mut evaluator = if searched { self.evaluator() } else { self.evaluator().with_budget(SHORT_SEARCH) };
        match evaluator.first_value(ty) {
            Ok(Some(_)) => Ok(true),
            Ok(None) => Err(no_values(ty, span)),
            Err(Stop::Cut(cutoff)) if !searched && (*cutoff == Cutoff::Timeout || cutoff.reason().is_some()) => {
                // The caller's time may have run out, and not the steps.
                self.control.cutoff().map_or(Ok(false), |cutoff| Err(Rejection::Cut(cutoff)))
            }
            Err(stop) => Err(rejection(stop, span)),
        }
    }
}

pub fn map_of(key: Type, value: Type) -> Type {
    Type::new(match *key.kind() {
        TypeKind::Int { min: 0, max } if let Ok(last @ ..MAX_LENGTH) = usize::try_from(max) => {
            TypeKind::Array { length: last + 1, index: Some(key), element: value }
        }
        _ => TypeKind::Map { key, value },
    })
}

fn no_values(ty: &Type, span: Span) -> Rejection {
    let why = match ty.kind() {
        TypeKind::Subtype { base, .. } => format!("no value of `{base}` meets its condition"),
        _ => "no term can be built within its height".into(),
    };
    let diagnostic = Diagnostic::error(Code::EmptyType, format!("the type `{ty}` has no values")).label(span, why);
    diagnostic.help("every type needs a value: change its declaration, or the `-D` values").into()
}

fn keys(ty: &Type) -> String {
    match ty.kind() {
        TypeKind::Array { length, .. } => format!("an array of length {length}"),
        TypeKind::Map { key, .. } => format!("a map with the keys `{}`", key.definition()),
        TypeKind::Sequence { .. } => "a sequence".into(),
        _ => format!("`{ty}`"),
    }
}
