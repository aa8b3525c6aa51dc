//! What every check of one run works with.

use super::request::Request;
use crate::base::control::{Control, Cutoff};
use crate::engine::Environment;
use crate::eval::{Choices, Evaluator, Reached, Stop};
use crate::model::{Model, OperationId, Value};
use crate::source::{Source, Span};
use crate::verdict::{Execution, Failure, Fault, Verdict};

/// The steps of the evaluator for which a failing input is run again.
const RECORDING_BUDGET: u64 = 1 << 22;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub source: &'a Source,
    pub model: &'a Model,
    /// The values that `-D` gave in this run.
    pub constants: &'a [(String, i64)],
    pub request: &'a Request,
    pub control: &'a Control,
    pub reached: &'a Reached,
}

impl<'a> Context<'a> {
    pub fn environment(&self) -> Environment<'a> {
        Environment { model: self.model, control: self.control, reached: self.reached }
    }

    pub fn evaluator(&self, choices: Choices) -> Evaluator<'a> {
        self.environment().evaluator(choices)
    }

    /// The run of an input on which an operation has failed, if the request asks for it.
    pub fn execution(&self, id: OperationId, arguments: &[Value], choices: Choices) -> Option<Execution> {
        // The check may have used up its time, and still have a failure.
        let (extent, control) = (self.request.recorded?, self.control.renewed(self.request.timeout));
        let mut evaluator = Evaluator::new(self.model, choices, &control).terse().with_budget(RECORDING_BUDGET);
        Some(evaluator.recorded_call(id, arguments, extent))
    }

    /// The verdict of a check that the evaluator stopped; `detail` completes a failure.
    pub fn verdict(&self, stop: Stop, detail: impl FnOnce(&mut Failure)) -> Verdict {
        match stop {
            Stop::Fault(fault) => {
                let mut failure = Failure::from(Fault { span: past_keyword(self.source, fault.span), ..*fault });
                detail(&mut failure);
                Verdict::Fails(Box::new(failure))
            }
            Stop::Cut(cutoff) => Verdict::Incomplete(*cutoff),
            Stop::NoOutcome => unreachable!("the evaluator ends such a branch itself"),
        }
    }
}

/// A clause is shown from its formula on, unless that would change its line.
fn past_keyword(source: &Source, span: Span) -> Span {
    let text = source.text(span);
    let word = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    let rest = text[word..].trim_start_matches([' ', '\t']);
    let is_clause = matches!(&text[..word], "invariant" | "transition" | "requires" | "ensures" | "decreases");
    if !is_clause || rest.is_empty() || rest.starts_with(['\n', '\r', '/']) {
        return span;
    }
    Span { start: span.end - rest.len() as u32, ..span }
}

/// Native code pointed at something that the evaluator does not confirm, so nothing it said can be trusted.
pub fn disagreement(name: &str) -> Verdict {
    Verdict::Incomplete(Cutoff::Bug(format!("native code and the evaluator disagree about `{name}`")))
}
