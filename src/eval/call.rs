//! Calls, with their contracts, and the checking of an operation on one input.

use rustc_hash::FxHashMap;

use super::{Choices, Evaluator, Outcome, Scope, Stop};
use crate::base::control::Cutoff;
use crate::model::{FailureKind, Local, MAX_CALL_DEPTH, Operation, OperationId, OperationKind, Value};
use crate::source::Span;
use crate::verdict::{Call, Fault, Named};

const MAX_REMEMBERED: usize = 1 << 20;
/// A fault's stack keeps this many of the innermost calls, and as many of the outermost.
const STACK_END: usize = 5;

#[derive(Default)]
pub(super) struct Calls {
    depth: usize,
    /// The greatest depth since the innermost running call began.
    deepest: usize,
    /// The measures of each operation's nearest running call.
    measures: FxHashMap<OperationId, Vec<Vec<i64>>>,
    remembered: FxHashMap<OperationId, FxHashMap<Box<[Value]>, Remembered>>,
    remembered_count: usize,
}

struct Remembered {
    result: Value,
    /// How much deeper than the call itself its work went, so that a hit cannot hide a `recursion` failure.
    height: usize,
}

impl<'m> Evaluator<'m> {
    /// As if so many calls were under way.
    pub fn within_calls(mut self, depth: usize) -> Self {
        (self.calls.depth, self.calls.deepest) = (depth, depth);
        self
    }

    /// Checks one input on every branch that is followed. False means that `requires` passes it over.
    pub fn check_input(&mut self, id: OperationId, arguments: &[Value]) -> Outcome<bool> {
        self.check_input_from(id, arguments, self.callee(id)?.span)
    }

    fn check_input_from(&mut self, id: OperationId, arguments: &[Value], site: Span) -> Outcome<bool> {
        let operation = self.callee(id)?;
        self.enter(operation, arguments, site, |this, at| {
            let is_admitted = this.admits(operation, at)?;
            if is_admitted {
                this.each_branch(|this| this.perform(id, operation, arguments, at).map(drop))?;
            }
            Ok(is_admitted)
        })
    }

    /// Whether `requires` admits the input, and yet no branch comes to a result.
    pub fn lacks_result(&mut self, id: OperationId, arguments: &[Value]) -> Outcome<bool> {
        let operation = self.callee(id)?;
        self.enter(operation, arguments, operation.span, |this, at| {
            Ok(this.admits(operation, at)? && !this.some_branch(|this| this.perform(id, operation, arguments, at))?)
        })
    }

    fn admits(&mut self, operation: &Operation, at: Scope) -> Outcome<bool> {
        for clause in &operation.requires {
            if !self.truths(&clause.formula, at)?.all {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `check f`, on all inputs or on a set of them.
    pub(super) fn check_operation(&mut self, id: OperationId, inputs: Option<Value>, site: Span) -> Outcome<()> {
        let types = self.callee(id)?.parameters().iter().map(|parameter| &parameter.ty);
        let Some(inputs) = inputs else {
            for index in 0..u64::try_from(self.size_of_all(types.clone())?).unwrap_or(u64::MAX) {
                let arguments = self.nth_of_all(types.clone(), index)?;
                self.check_input_from(id, &arguments, site)?;
            }
            return Ok(());
        };
        for input in inputs.as_set() {
            let arguments =
                if types.len() == 1 { vec![input.clone()] } else { input.parts().iter().cloned().collect() };
            types.clone().zip(&arguments).try_for_each(|(ty, argument)| self.check_range(ty, argument, site))?;
            self.check_input_from(id, &arguments, site)?;
        }
        Ok(())
    }

    pub(super) fn call(&mut self, id: OperationId, arguments: &[Value], site: Span) -> Outcome<Value> {
        let operation = self.callee(id)?;
        self.enter(operation, arguments, site, |this, at| {
            for clause in &operation.requires {
                this.require(&clause.formula, at, || {
                    let message = format!("`{}` is called against its precondition", operation.name);
                    Fault::new(FailureKind::Precondition, clause.span, message)
                })?;
            }
            this.perform(id, operation, arguments, at)
        })
    }

    fn callee(&self, id: OperationId) -> Outcome<&'m Operation> {
        let undefined =
            || Cutoff::Unsupported("it calls an operation that is declared but not yet defined".into()).into();
        self.model.defined(id).ok_or_else(undefined)
    }

    /// Runs `work` in a new frame of the operation, one call deeper.
    pub(super) fn enter<T>(
        &mut self,
        operation: &Operation,
        arguments: &[Value],
        site: Span,
        work: impl FnOnce(&mut Self, Scope) -> Outcome<T>,
    ) -> Outcome<T> {
        self.tick()?;
        if self.calls.depth == MAX_CALL_DEPTH {
            let message = format!("calls of `{}` nest more than {MAX_CALL_DEPTH} deep", operation.name);
            return Err(Fault::new(FailureKind::Recursion, site, message).into());
        }
        self.calls.depth += 1;
        let deepest = std::mem::replace(&mut self.calls.deepest, self.calls.depth);
        let result = self.in_frame(&operation.frame, arguments, |this, at| {
            if this.is_recording() {
                this.begin_call(operation, site, at);
            }
            let mut result = work(this, at);
            if this.is_recording() {
                this.end_level(result.as_ref().err(), at);
            }
            if let Err(Stop::Fault(fault)) = &mut result {
                if fault.stack.len() == 2 * STACK_END {
                    fault.stack.remove(STACK_END);
                    fault.calls_left_out += 1;
                }
                let arguments = this.written_arguments(operation, at);
                fault.stack.push(Call { name: operation.name.clone(), arguments, span: site });
            }
            result
        });
        self.calls.deepest = self.calls.deepest.max(deepest);
        self.calls.depth -= 1;
        result
    }

    pub(super) fn written_arguments(&self, operation: &Operation, at: Scope) -> Named {
        self.named((0..operation.member_arity.unwrap_or(operation.arity) as u32).map(Local), at)
    }

    /// All of a call that comes after `requires`.
    fn perform(&mut self, id: OperationId, operation: &Operation, arguments: &[Value], at: Scope) -> Outcome<Value> {
        if operation.measures.is_empty() {
            return self.recall_or_compute(id, operation, arguments, at);
        }
        let outer = self.calls.measures.get(&id).cloned();
        let measures = self.measure(&operation.measures, outer.as_deref(), at)?;
        self.calls.measures.insert(id, measures);
        let result = self.recall_or_compute(id, operation, arguments, at);
        match outer {
            Some(outer) => self.calls.measures.insert(id, outer),
            None => self.calls.measures.remove(&id),
        };
        result
    }

    fn recall_or_compute(
        &mut self,
        id: OperationId,
        operation: &Operation,
        arguments: &[Value],
        at: Scope,
    ) -> Outcome<Value> {
        let effects = self.model.effects(id);
        if !effects.memoisable(self.choices == Choices::Every) {
            return self.compute(operation, at);
        }
        arguments.iter().try_for_each(|argument| self.weigh(argument))?;
        let calls = &mut self.calls;
        if let Some(known) = calls.remembered.get(&id).and_then(|table| table.get(arguments))
            && calls.depth + known.height <= MAX_CALL_DEPTH
        {
            calls.deepest = calls.deepest.max(calls.depth + known.height);
            let result = known.result.clone();
            if self.is_recording() {
                self.note_remembered(&result);
            }
            return Ok(result);
        }
        let result = self.compute(operation, at)?;
        let calls = &mut self.calls;
        if calls.remembered_count == MAX_REMEMBERED {
            calls.remembered.clear();
            calls.remembered_count = 0;
        }
        let known = Remembered { result: result.clone(), height: calls.deepest - calls.depth };
        calls.remembered.entry(id).or_default().insert(arguments.into(), known);
        calls.remembered_count += 1;
        Ok(result)
    }

    fn compute(&mut self, operation: &Operation, at: Scope) -> Outcome<Value> {
        match operation.kind {
            // As no command of its own, the body leaves its variables in scope for the `return`.
            OperationKind::Procedure if self.is_recording() => self.run_kind(&operation.body, at)?,
            OperationKind::Procedure => self.run(&operation.body, at)?,
            _ => {}
        }
        let result = self.eval(&operation.value, at)?;
        self.set(operation.result, result.clone(), at);
        if self.is_recording() {
            self.note_result(operation, &result, at);
        }
        for clause in &operation.ensures {
            self.require(&clause.formula, at, || {
                let message = format!("the result of `{}` breaks its postcondition", operation.name);
                Fault { result: Some(result.clone()), ..Fault::new(FailureKind::Postcondition, clause.span, message) }
            })?;
        }
        if operation.kind == OperationKind::Theorem && !result.as_bool() {
            let fault =
                Fault::new(FailureKind::Theorem, operation.span, format!("the theorem `{}` is false", operation.name));
            return Err(Fault { because: self.explain_false(&operation.value, at), ..fault }.into());
        }
        Ok(result)
    }
}
