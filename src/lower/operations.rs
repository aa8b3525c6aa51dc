//! Operations: their headers, contracts and bodies.

use super::Lowering;
use super::commands::Clauses;
use super::lowerer::{Lowerer, Signature, Slot};
use crate::model::build::{all, block, literal};
use crate::model::subtyping::{checked, within};
use crate::model::{Binding, Domain, Expr, ExprKind, Local, Operation, OperationKind, Stmt, Type, Value};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, Body};

impl<'a> Lowerer<'a> {
    /// The types of an operation's parameters and of its result.
    pub fn header(&mut self, written: &'a ast::Operation) -> Lowering<(Vec<Type>, Type)> {
        let parameters = self.parameter_types(&written.parameters)?;
        Ok((parameters, written.result.as_ref().map_or_else(|| Ok(Type::bool()), |ty| self.ty(ty))?))
    }

    /// The calls that were lowered before a definition have been given the types of `forward`.
    pub fn same_header(
        &self,
        forward: Signature,
        parameters: &[Type],
        result: &Type,
        span: Span,
    ) -> Lowering<Signature> {
        for (defined, declared) in parameters.iter().zip(&forward.parameters).chain([(result, &forward.result)]) {
            self.same_keys(defined, declared, span)?;
            if !(within(defined, declared) && within(declared, defined)) {
                let message = format!("this definition has `{defined}` where its forward declaration has `{declared}`");
                let diagnostic = Diagnostic::error(Code::ForwardDeclaration, message).label(span, "");
                return Err(diagnostic
                    .help("use the same bounds, or declare the types before the forward declaration")
                    .into());
            }
        }
        Ok(forward)
    }

    pub fn operation(&mut self, written: &'a ast::Operation, signature: &Signature) -> Lowering<Operation> {
        self.begin_operation(written, signature);
        let result = self.temporary(written.name.id, "result", signature.result.clone(), written.name.span);
        let clauses = self.contract(&written.clauses, result)?;
        let (body, value) = match written.body {
            Body::Missing => {
                let span = written.name.span;
                (block(Vec::new(), span), self.submitted_expr(self.any_result(&clauses, result, span)))
            }
            _ => self.body(written, &signature.result)?,
        };
        Ok(self.finish_operation(&written.name, written.kind, signature, (clauses, body, value)))
    }

    /// What stands in for a missing body: `choose result:T with …`, with the postcondition.
    fn any_result(&self, clauses: &Clauses, result: Local, span: Span) -> Expr {
        let ty = self.type_of(result).clone();
        let filter = Some(all(clauses.ensures.iter().map(|clause| clause.formula.clone())));
        let binding = Box::new(Binding { variables: vec![(result, Domain::Type(ty.clone()))], filter, span });
        Expr { kind: ExprKind::Choose { binding, body: Box::new(self.read(result, span)), otherwise: None }, ty, span }
    }

    pub fn begin_operation(&mut self, written: &ast::Operation, signature: &Signature) {
        self.scope.owner = Some(written.name.span);
        for (parameter, ty) in written.parameters.iter().zip(&signature.parameters) {
            self.declare(&parameter.name, ty.clone());
        }
    }

    /// Clauses in which `result` is that local.
    pub fn contract(
        &mut self,
        written: impl IntoIterator<Item = &'a ast::Clause> + Clone,
        result: Local,
    ) -> Lowering<Clauses> {
        for clause in written.clone() {
            if let ast::ClauseKind::Ensures(formula) = &clause.kind {
                self.scope.locals.insert(Slot::Named(self.meaning(formula.id)), result);
            }
        }
        self.clauses(written)
    }

    /// The commands, and the value with its range test.
    pub fn body(&mut self, written: &'a ast::Operation, result: &Type) -> Lowering<(Stmt, Expr)> {
        let (body, value) = match &written.body {
            Body::Forward | Body::Missing => unreachable!("there is no body to lower"),
            Body::Expr(value) => (block(Vec::new(), value.span), Some(value)),
            Body::Procedure { span, commands, result } => (block(self.commands(commands)?, *span), result.as_ref()),
        };
        let value = match value {
            Some(value) => self.stored(value, result, value.span)?,
            None => checked(literal(Value::unit(), Type::unit(), body.span), result, body.span),
        };
        Ok((body, value))
    }

    pub fn finish_operation(
        &mut self,
        name: &ast::Name,
        kind: ast::OperationKind,
        signature: &Signature,
        (Clauses { requires, ensures, measures, .. }, body, mut value): (Clauses, Stmt, Expr),
    ) -> Operation {
        let kind = match kind {
            ast::OperationKind::Function => OperationKind::Function,
            ast::OperationKind::Predicate => OperationKind::Predicate,
            ast::OperationKind::Theorem => OperationKind::Theorem,
            ast::OperationKind::Procedure => OperationKind::Procedure,
        };
        if kind == OperationKind::Theorem {
            self.watch_vacuity(&mut value);
        }
        let result = self.temporary(name.id, "result", signature.result.clone(), name.span);
        Operation {
            name: name.text.clone(),
            span: name.span,
            kind,
            frame: std::mem::take(&mut self.scope.frame),
            arity: signature.parameters.len(),
            member_arity: None,
            result,
            requires,
            ensures,
            measures,
            body,
            value,
        }
    }
}
