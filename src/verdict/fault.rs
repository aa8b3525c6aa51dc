//! A false property or a run-time error, with all that helps to understand it.

use std::borrow::Cow;

use super::{Execution, Status, Step, Trace, ValueNames};
use crate::model::{FailureKind, Value};
use crate::source::Span;

/// Values by name, in the order in which to show them.
pub type Named = Vec<(String, Value)>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub fault: Fault,
    /// An operation's first failing input.
    pub inputs: Option<Named>,
    /// The arguments of an `eval` command that fails in the same way, to follow `eval FILE`; not quoted for a shell.
    pub reproduce: Option<Vec<String>>,
    /// The run of that input, where the request asks for one.
    pub execution: Option<Execution>,
    /// The action that failed, with its arguments. The trace ends in the state that it started from.
    pub action: Option<(String, Named)>,
    pub trace: Option<Trace>,
    /// Where a proof fails from values that may never occur: those values, or none if the trace starts with them.
    pub assumed: Option<Named>,
    /// Of a proof: how the operation does when it is run on `inputs`.
    pub input_status: Option<Status>,
    /// Advice, a sentence each.
    pub hints: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FailureKind,
    pub message: String,
    /// The failed clause or expression.
    pub span: Span,
    /// For a false formula its smallest false part; for a run-time error, the expression at fault.
    pub because: Option<Because>,
    /// The result that broke a postcondition.
    pub result: Option<Value>,
    /// The calls under way, innermost first. A deep recursion keeps only both ends.
    pub stack: Vec<Call>,
    pub calls_left_out: usize,
    /// The round of the innermost loop under way.
    pub round: Option<Round>,
    /// The name of the system's clause that is false or fails.
    pub name: Option<String>,
    /// Where an outcome of an action fails a constraint, a `transition` or a `refines`: the state that it led to, as a
    /// step whose action is left to [`Failure::action`](super::Failure::action).
    pub after: Option<Box<Step>>,
    /// Of a `refines`: the old image, unless it is `init` that fails, and the new one. None if there is no new one.
    pub images: Vec<Named>,
    /// In a system: the names of the integers in its variables and operands, each of which goes by its text.
    pub value_names: ValueNames,
}

#[derive(Clone, Debug)]
pub struct Because {
    pub span: Span,
    /// The quantifiers' variables that lead to it, outermost first.
    pub witnesses: Named,
    /// The other names in it.
    pub values: Named,
    /// Its compound operands, such as `pc[i]`, with their values.
    pub operands: Vec<(Span, Value)>,
    /// Where the part is a call of a predicate: why that predicate's own formula is false.
    pub within: Option<Box<Because>>,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub name: String,
    pub arguments: Named,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Round {
    pub span: Span,
    /// From 1; 0 is the loop's entry.
    pub number: u64,
    /// The variables that the loop changes, before that round (empty on entry) and at the failure.
    pub before: Named,
    pub after: Named,
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        let (inputs, reproduce, execution, action, trace, assumed, input_status, hints) = Default::default();
        Self { fault, inputs, reproduce, execution, action, trace, assumed, input_status, hints }
    }
}

impl Failure {
    /// Its trace as a reader wants it: with the step that fails too, if that has led to a state.
    pub fn whole_run(&self) -> Option<Cow<'_, Trace>> {
        let mut run = Cow::Borrowed(self.trace.as_ref()?);
        if let (Some(after), Some((action, arguments))) = (&self.fault.after, self.action.clone()) {
            run.to_mut().steps.push(Step { action, arguments, ..Step::clone(after) });
        }
        Some(run).filter(|run| !run.steps.is_empty())
    }
}

impl Fault {
    pub fn new(kind: FailureKind, span: Span, message: impl Into<String>) -> Self {
        let (because, result, stack, round, name, after, images, value_names) = Default::default();
        let message = message.into();
        Self { kind, message, span, because, result, stack, calls_left_out: 0, round, name, after, images, value_names }
    }

    /// The parts of the source whose values it shows.
    pub fn places(&self) -> Vec<Span> {
        let parts = self.because.iter().flat_map(Because::nested).map(|part| part.span);
        parts.chain(self.round.as_ref().map(|round| round.span)).collect()
    }
}

impl Because {
    /// The false part, and then the false part within each predicate that it calls.
    pub fn nested(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |part| part.within.as_deref())
    }

    /// The fault of a formula that stands in no clause, so that only its false part is marked.
    pub fn into_fault(self) -> Fault {
        let fault = Fault::new(FailureKind::Assertion, self.span, "");
        Fault { because: Some(self), ..fault }
    }
}
