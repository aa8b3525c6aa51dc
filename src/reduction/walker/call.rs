//! Calls: the evaluator takes those whose arguments are known, and the others are followed into the callee.

use super::{Abstract, Walker};
use crate::eval::Stop;
use crate::model::build::literal;
use crate::model::{Expr, ExprKind, Formula, Local, Operation, OperationId, OperationKind, Value};

/// The most calls that are followed into one another.
const MAX_DEPTH: usize = 32;

impl<'a> Walker<'a> {
    pub(super) fn call(&mut self, call: &'a Expr, id: OperationId, arguments: &'a [Expr]) -> Abstract<'a> {
        let (operation, arguments) = (self.model.operation(id), self.arguments(arguments));
        let known =
            |argument: &Abstract| if let Abstract::Known(value) = argument { Some(value.clone()) } else { None };
        if let Some(values) = arguments.iter().map(known).collect::<Option<Vec<_>>>()
            && !self.model.effects(id).chooses
        {
            return self.evaluate_call(call, id, values);
        }
        if !self.can_enter(id) {
            if self.model.effects(id).chooses {
                self.may_block();
            }
            arguments.into_iter().for_each(|argument| drop(self.read(argument)));
            return self.unknown();
        }
        self.enter(arguments, |this| this.perform(operation))
    }

    /// Those whose values are settled are known, so that the evaluator can take the call.
    pub(super) fn arguments(&mut self, arguments: &'a [Expr]) -> Vec<Abstract<'a>> {
        let argument = |expr| {
            let value = self.eval(expr);
            self.ranked_cell(&value).and_then(|cell| self.settled(cell)).map_or(value, Abstract::Known)
        };
        arguments.iter().map(argument).collect()
    }

    fn evaluate_call(&mut self, call: &Expr, id: OperationId, arguments: Vec<Value>) -> Abstract<'a> {
        let key = (id, arguments);
        if !self.results.contains_key(&key) {
            let parameters = key.1.iter().zip(self.model.operation(id).parameters());
            let literals = parameters.map(|(value, it)| literal(value.clone(), it.ty.clone(), it.span)).collect();
            let body = Expr { kind: ExprKind::Call(id, literals), ty: call.ty.clone(), span: call.span };
            match self.evaluator.value(&Formula { frame: Vec::new(), body }, &[]) {
                Err(Stop::Cut(_)) => return self.unknown(),
                result => self.results.insert(key.clone(), result.ok()),
            };
        }
        self.results[&key].clone().map_or_else(|| self.end(), Abstract::Known)
    }

    pub(super) fn can_enter(&self, id: OperationId) -> bool {
        self.is_patient() && self.depth < MAX_DEPTH && !self.model.effects(id).recursive
    }

    /// Runs `work` in a callee's frame.
    pub(super) fn enter<T>(&mut self, arguments: Vec<Abstract<'a>>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.now.point.locals, (0..).map(Local).zip(arguments).collect());
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        self.now.point.locals = outer;
        result
    }

    fn perform(&mut self, operation: &'a Operation) -> Abstract<'a> {
        operation.requires.iter().for_each(|clause| self.require(&clause.formula));
        if !operation.measures.is_empty() {
            self.any_of(operation.measures.iter().flat_map(|measure| &measure.terms));
        }
        self.run(&operation.body);
        let result = self.eval(&operation.value);
        self.bind(operation.result, result.clone());
        operation.ensures.iter().for_each(|clause| self.require(&clause.formula));
        match operation.kind {
            OperationKind::Theorem => {
                self.read(result);
                self.unknown()
            }
            OperationKind::Function | OperationKind::Predicate | OperationKind::Procedure => result,
        }
    }
}
