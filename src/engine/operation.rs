//! The workers that check an operation's inputs: native code, with the evaluator to explain what it finds.
//!
//! Each check compiles all that it calls. Many small checks of one large library would compile that again and again, so
//! such a check starts on the evaluator, and compiles only once it has worked for about as long as that takes.

use std::ops::Range;
use std::sync::OnceLock;

use super::choice::{Preference, Usage};
use super::environment::Environment;
use super::native::{Operation, OperationWorker};
use super::tree::{Inputs, TreeWorker};
use super::worker::{RangeResult, Worker};
use crate::analysis::called_from;
use crate::base::stack::with_deep_stack;
use crate::eval::{Choices, Outcome};
use crate::model::{Model, OperationId};

/// A check that calls at most so many operations, of at most so many nodes, is compiled at once.
const FEW_CALLEES: usize = 32;
const FEW_NODES: usize = 1 << 12;
/// The evaluator's steps that take as long as compiling an empty function, and one node of it.
const STEPS_FOR_A_FUNCTION: usize = 1280;
const STEPS_FOR_A_NODE: usize = 32;

/// The error has the reason to tell the user, if there is one.
type Compiled<'m> = Result<Operation<'m>, Option<String>>;

/// Gives `work` a way to make a worker for each thread.
pub fn with_workers<T>(
    preference: Preference,
    environment: Environment,
    inputs: Inputs,
    work: impl for<'w> FnOnce(&'w (dyn Fn() -> Box<dyn Worker + 'w> + Sync)) -> T,
) -> (T, Usage) {
    let code = Code { preference, environment, inputs, compiled: OnceLock::new() };
    let may_wait = preference.tier.is_none() && inputs.sample.is_none();
    let steps = may_wait.then(|| steps_before_compiling(environment.model, inputs.operation)).flatten();
    let head_start = steps.map(|steps| environment.control.with_budget(steps));
    if head_start.is_none() {
        code.get();
    }
    let result = work(&|| {
        let first = head_start.as_ref().map(|control| TreeWorker::new(Environment { control, ..environment }, inputs));
        Box::new(AnyWorker { code: &code, first, native: None, tree: TreeWorker::new(environment, inputs) })
    });
    let usage = match code.compiled.get() {
        Some(Ok(native)) => Usage::native(native.tier()),
        Some(Err(why)) => Usage::tree(why.clone()),
        None => Usage::tree(None),
    };
    (result, usage)
}

fn steps_before_compiling(model: &Model, id: OperationId) -> Option<u64> {
    let callees = called_from(model, model.operation(id).nodes());
    let nodes: usize =
        callees.iter().filter(|&&callee| callee != id).map(|&it| model.operation(it).nodes().count()).sum();
    let steps = STEPS_FOR_A_FUNCTION * callees.len() + STEPS_FOR_A_NODE * nodes;
    (callees.len() > FEW_CALLEES || nodes > FEW_NODES).then_some(steps as u64)
}

struct Code<'m> {
    preference: Preference,
    environment: Environment<'m>,
    inputs: Inputs,
    compiled: OnceLock<Compiled<'m>>,
}

impl<'m> Code<'m> {
    fn get(&self) -> Option<&Operation<'m>> {
        let Inputs { operation, choices, sample } = self.inputs;
        let native = |job| with_deep_stack(|| Operation::compile(job, operation, choices == Choices::Every));
        let compile = || match sample {
            Some(_) => Err(Some("random inputs are drawn and checked by the evaluator".into())),
            None => self.preference.compile(self.environment, native),
        };
        self.compiled.get_or_init(compile).as_ref().ok()
    }
}

struct AnyWorker<'p, 'm> {
    code: &'p Code<'m>,
    /// The evaluator, until its head start is used up.
    first: Option<TreeWorker<'p>>,
    native: Option<OperationWorker<'p, 'm>>,
    tree: TreeWorker<'m>,
}

impl Worker for AnyWorker<'_, '_> {
    fn check_range(&mut self, inputs: Range<u64>) -> RangeResult {
        if let Some(first) = &mut self.first {
            let result = first.check_range(inputs.clone());
            if result.cut_at.is_none() || self.code.environment.control.cutoff().is_some() {
                return result;
            }
            self.first = None;
        }
        match self.code.get() {
            Some(operation) => self.native.get_or_insert_with(|| operation.worker()).run(inputs),
            None => self.tree.check_range(inputs),
        }
    }

    fn explain(&mut self, input: u64) -> (Outcome<bool>, Vec<String>) {
        self.tree.explain(input)
    }
}
