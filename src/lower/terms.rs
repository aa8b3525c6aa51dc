//! Constructors and patterns. `m is ask` and `m.term` become a `match`.

use super::Lowering;
use super::lowerer::{Global, Lowerer, Slot};
use crate::model::build::literal;
use crate::model::subtyping::without_heights;
use crate::model::{Arm, Constructor, Expr, ExprKind, Local, TermType, Type, TypeKind, Value};
use crate::source::Span;
use crate::syntax::ast::{self, NodeId};
use crate::typing::DefinitionKind;

impl<'a> Lowerer<'a> {
    pub fn is_constructor(&self, name: &ast::Name) -> bool {
        self.typing.definition(self.meaning(name.id)).kind == DefinitionKind::Constructor
    }

    /// With the type that declares it.
    fn constructor(&self, name: &ast::Name) -> Lowering<(&'a Constructor, &'a Type)> {
        let Global::Constructor(ty, position) = self.global(name)? else {
            unreachable!("`{}` is a constructor", name.text)
        };
        Ok((&self.model.constructors(term_of(ty))[*position], ty))
    }

    pub fn construct(&mut self, name: &ast::Name, written: &'a [ast::Expr], span: Span) -> Lowering<Expr> {
        let (Constructor { tag, arguments }, declared) = self.constructor(name)?;
        let term = term_of(declared);
        let is_enumeration = self.model.constructors(term).iter().all(|constructor| constructor.arguments.is_empty());
        let ty = if is_enumeration { declared.clone() } else { without_heights(declared, term.family) };
        if arguments.is_empty() {
            return Ok(literal(Value::term(tag.clone(), std::iter::empty().collect()), ty, span));
        }
        let arguments = written.iter().zip(arguments);
        let arguments = arguments.map(|(argument, ty)| self.stored(argument, &without_heights(ty, term.family), span));
        Ok(Expr { kind: ExprKind::Construct(tag.clone(), arguments.collect::<Lowering<_>>()?), ty, span })
    }

    pub fn arms<Written, Body>(
        &mut self,
        subject: &Type,
        written: &'a [ast::Arm<Written>],
        lower: impl Fn(&mut Self, &'a Written) -> Lowering<Body>,
    ) -> Lowering<Vec<Arm<Body>>> {
        let arm = |ast::Arm { pattern, body }: &'a ast::Arm<Written>| {
            let Some(name) = &pattern.constructor else {
                return Ok(Arm { constructor: None, variables: Vec::new(), body: lower(self, body)? });
            };
            let (constructor, mut variables) = (self.constructor(name)?.0, Vec::new());
            for (position, (variable, ty)) in pattern.variables.iter().zip(&constructor.arguments).enumerate() {
                if let Some(written) = &variable.ty {
                    let stated = self.ty(written)?;
                    self.same_keys(&stated, ty, written.span)?;
                }
                variables.push(match &variable.name {
                    Some(name) => self.declare(name, argument_type(subject, ty)),
                    None => self.unnamed_variable(name.id, subject, constructor, position, variable.span),
                });
            }
            Ok(Arm { constructor: Some(constructor.tag.index), variables, body: lower(self, body)? })
        };
        written.iter().map(arm).collect()
    }

    /// A variable for an argument that the text at `node` gives no name.
    fn unnamed_variable(
        &mut self,
        node: NodeId,
        subject: &Type,
        of: &Constructor,
        position: usize,
        span: Span,
    ) -> Local {
        let ty = argument_type(subject, &of.arguments[position]);
        self.local(Slot::Argument(node, of.tag.index, position), "_", ty, span)
    }

    fn unnamed_variables(&mut self, name: &ast::Name, subject: &Type, of: &Constructor) -> Vec<Local> {
        (0..of.arguments.len())
            .map(|position| self.unnamed_variable(name.id, subject, of, position, name.span))
            .collect()
    }

    /// `m is ask`
    pub fn constructor_test(&mut self, subject: &'a ast::Expr, name: &ast::Name, span: Span) -> Lowering<Expr> {
        let (subject, constructor) = (self.expr(subject)?, self.constructor(name)?.0);
        let answer = |answer| literal(Value::Bool(answer), Type::bool(), span);
        let variables = self.unnamed_variables(name, &subject.ty, constructor);
        let yes = Arm { constructor: Some(constructor.tag.index), variables, body: answer(true) };
        let no = Arm { constructor: None, variables: Vec::new(), body: answer(false) };
        Ok(Expr { kind: ExprKind::Match(Box::new(subject), vec![yes, no]), ty: Type::bool(), span })
    }

    /// `m.term`, with an arm for each constructor that has the argument.
    pub fn argument(&mut self, subject: Expr, name: &ast::Name, span: Span) -> Lowering<Expr> {
        let mut arms = Vec::new();
        for constructor in self.model.constructors(term_of(&subject.ty)) {
            if let Some(position) = constructor.tag.arguments.iter().position(|it| it.as_ref() == Some(&name.text)) {
                let variables = self.unnamed_variables(name, &subject.ty, constructor);
                let body = self.read(variables[position], span);
                arms.push(Arm { constructor: Some(constructor.tag.index), variables, body });
            }
        }
        let ty = self.common(arms.iter_mut().map(|arm| &mut arm.body))?;
        Ok(Expr { kind: ExprKind::Match(Box::new(subject), arms), ty, span })
    }
}

/// In a term whose height nothing has tested, those of the terms inside it are not known either.
fn argument_type(subject: &Type, declared: &Type) -> Type {
    let term = term_of(subject);
    if term.height.is_some() { declared.clone() } else { without_heights(declared, term.family) }
}

pub fn term_of(ty: &Type) -> TermType {
    let TypeKind::Term(term) = ty.base().kind() else { unreachable!("`{ty}` has no constructors") };
    *term
}
