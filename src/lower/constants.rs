//! The values that `-D` gives, and the evaluation of constant expressions.

use super::lowerer::{Lowerer, Scope};
use super::{Lowering, Rejection};
use crate::eval::{Choices, Evaluator, Stop};
use crate::model::build::{integer, literal, with_own_type};
use crate::model::subtyping::checked;
use crate::model::{Expr, ExprKind, Formula, Type, Value};
use crate::source::{Code, Diagnostic, Span, nearest};
use crate::syntax::ast::{self, DeclarationKind};
use crate::typing::DefinitionId;

/// A local `val` or `let` name, which is evaluated if a bound turns out to use it.
#[derive(Clone)]
pub enum LocalConstant<'a> {
    Written { ty: Option<&'a ast::Type>, value: &'a ast::Expr },
    Known(Value, Type),
}

/// The name of a `val N:ℕ;`, or of a `val` whose value is an integer literal.
pub fn settable(declaration: &ast::Declaration) -> Option<&ast::Name> {
    let is_number = |expr: &ast::Expr| matches!(expr.bare().kind, ast::ExprKind::Number(_));
    match &declaration.kind {
        DeclarationKind::Constant { name } => Some(name),
        DeclarationKind::Value { name, value, .. } => match &value.bare().kind {
            ast::ExprKind::Unary { operator: ast::UnaryOperator::Negate, operand } => is_number(operand),
            _ => is_number(value),
        }
        .then_some(name),
        _ => None,
    }
}

/// As with most flags, the last `-D` of a name counts.
pub fn given(constants: &[(String, i64)], name: &str) -> Option<i64> {
    constants.iter().rfind(|(given, _)| given == name).map(|&(_, value)| value)
}

/// Tests that the `-D` flags name constants that can be set, and leave none without a value.
pub fn validate(declarations: &[&ast::Declaration], constants: &[(String, i64)]) -> Lowering<()> {
    let settable: Vec<&str> =
        declarations.iter().filter_map(|it| settable(it)).map(|name| name.text.as_str()).collect();
    let unknown = constants.iter().filter(|(name, _)| !settable.contains(&name.as_str()));
    let mut errors: Vec<Diagnostic> = unknown.map(|(name, _)| not_settable(declarations, name, &settable)).collect();
    for declaration in declarations {
        let DeclarationKind::Constant { name: ast::Name { text, span, .. } } = &declaration.kind else { continue };
        match given(constants, text) {
            None => errors.push(
                Diagnostic::error(Code::MissingConstant, format!("`{text}` has no value"))
                    .label(*span, "declared here without one")
                    .help(format!("pass `-D {text}=3`, or try a range with `-D {text}=1..5`")),
            ),
            Some(value @ ..0) => errors.push(
                Diagnostic::error(Code::ConstantFails, format!("`{text}` cannot be {value}"))
                    .label(*span, "declared as a natural number")
                    .help(format!("pass a value of 0 or more, such as `-D {text}=3`")),
            ),
            Some(_) => {}
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(Rejection::Error(errors)) }
}

fn not_settable(declarations: &[&ast::Declaration], name: &str, settable: &[&str]) -> Diagnostic {
    let computed = declarations.iter().find_map(|declaration| match &declaration.kind {
        DeclarationKind::Value { name: declared, value, .. } if declared.text == name => Some(value.span),
        _ => None,
    });
    if let Some(span) = computed {
        return Diagnostic::error(Code::UnknownConstant, format!("`-D` cannot set `{name}`"))
            .label(span, "its value is not an integer literal")
            .help(format!("declare it as `val {name}:ℕ;`, or set the constants that it is made from"));
    }
    let help = match (nearest(name, settable.iter().copied()), settable) {
        (Some(near), _) => format!("did you mean `{near}`?"),
        (None, []) => "this file has no constant that `-D` can set: leave the flag out".into(),
        (None, _) => format!("`-D` can set `{}`", settable[..settable.len().min(12)].join("`, `")),
    };
    Diagnostic::error(Code::UnknownConstant, format!("there is no constant `{name}`")).help(help)
}

impl<'a> Lowerer<'a> {
    pub fn evaluator(&self) -> Evaluator<'a> {
        Evaluator::new(self.model, Choices::First, self.control).recording(self.reached)
    }

    /// The value of the constant expression that `lower` gives, and what else it gives.
    pub fn constant<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowering<(Expr, T)>) -> Lowering<(Value, T)> {
        let (frame, (body, more)) = self.apart(Scope::default(), lower)?;
        let (span, formula) = (body.span, Formula { frame, body });
        let value = match &formula.body.kind {
            ExprKind::Literal(value) => value.clone(),
            ExprKind::Constant(id) => self.model.constants[id.index()].value.clone(),
            _ => self.evaluator().value(&formula, &[]).map_err(|stop| rejection(stop, span))?,
        };
        Ok((value, more))
    }

    pub fn constant_integer(&mut self, expr: &'a ast::Expr) -> Lowering<i64> {
        Ok(self.constant(|lowerer| lowerer.expr(expr).map(with_own_type))?.0.as_int())
    }

    /// As [`Self::initialiser`], for the value that `-D` gives in place of the written one.
    pub fn overridden(&mut self, ty: Option<&'a ast::Type>, value: i64, span: Span) -> Lowering<(Expr, Type)> {
        let ty = ty.map_or_else(|| Ok(Type::any_int()), |ty| self.ty(ty))?;
        Ok((checked(integer(value, span), &ty, span), ty))
    }

    /// A constant from 0 to `most`, which counts the things that `noun` names.
    pub fn constant_count(&mut self, expr: &'a ast::Expr, noun: &str, most: usize) -> Lowering<usize> {
        let count = self.constant_integer(expr)?;
        let (code, message) = match usize::try_from(count) {
            Ok(count) if count <= most => return Ok(count),
            _ if count < 0 => (Code::EmptyType, format!("{noun} cannot be negative")),
            _ => (Code::TooLarge, format!("{noun} can be at most {most}")),
        };
        Err(Diagnostic::error(code, message).label(expr.span, format!("this is {count}")).into())
    }

    pub fn local_constant(&mut self, id: DefinitionId, span: Span) -> Lowering<Expr> {
        let (value, ty) = match self.local_constants[&id].clone() {
            LocalConstant::Known(value, ty) => (value, ty),
            LocalConstant::Written { ty, value } => {
                self.constant(|lowerer| lowerer.initialiser(ty, value, value.span))?
            }
        };
        self.local_constants.insert(id, LocalConstant::Known(value.clone(), ty.clone()));
        Ok(literal(value, ty, span))
    }
}

/// What to report when the evaluator stops in something that the text at `span` needs before any check.
pub fn rejection(stop: Stop, span: Span) -> Rejection {
    let fails = |why: &str| Diagnostic::error(Code::ConstantFails, format!("a constant cannot be evaluated: {why}"));
    match stop {
        Stop::Fault(fault) => {
            let diagnostic = fails(&fault.message).help("change its definition, or the `-D` values that it depends on");
            let failure = format!("{} failure", fault.kind.name());
            if span.contains(fault.span) {
                diagnostic.label(fault.span, failure).into()
            } else {
                diagnostic.label(span, "while this is evaluated").label(fault.span, failure).into()
            }
        }
        Stop::Cut(cutoff) => match cutoff.reason() {
            Some(why) => fails(why).label(span, "while this is evaluated").into(),
            None => Rejection::Cut(*cutoff),
        },
        Stop::NoOutcome => unreachable!("a first choice with no candidate is a failure"),
    }
}
