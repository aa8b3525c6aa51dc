//! One goal under one way of choosing, and the two means to decide it: enumeration and a solver.

use super::plan::{Counterexample, Goal, Inspector, Plan};
use super::smt::{Query, Solver, Spelling};
use super::solve::{Unsettled, complete_query, solve};
use crate::base::control::{Control, Cutoff};
use crate::check::{Context, Request, operation};
use crate::eval::{Choices, Evaluator, Stop};
use crate::model::OperationId;
use crate::verdict::Verdict;

pub const ENUMERATION: &str = "enumeration";

/// From this many cases on, a solver is likely to be quicker.
const LONG_ENUMERATION: u128 = 200_000_000;
const TOO_MANY_CASES: &str = "it has too many cases to enumerate; use smaller types, or a solver";

/// A counterexample if there is one, or why that is not known.
pub type Decision<Found = Counterexample> = Result<Option<Found>, Cutoff>;

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub context: Context<'a>,
    pub plan: &'a Plan,
    pub goal: &'a Goal,
    pub choices: Choices,
}

impl<'a> Question<'a> {
    pub fn under(self, control: &'a Control) -> Self {
        Self { context: Context { control, ..self.context }, ..self }
    }

    pub fn is_long(&self) -> bool {
        let mut evaluator = Evaluator::new(self.context.model, Choices::First, self.context.control);
        let types = self.plan.enumerated(self.goal).map(|local| self.plan.frame[local.index()].ty.base());
        evaluator.size_of_all(types).map_or(true, |cases| cases >= LONG_ENUMERATION)
    }

    /// `theorem` is the goal, added to the model.
    pub fn enumerate(&self, theorem: OperationId, threads: Option<usize>) -> Decision {
        let Self { context, choices, .. } = *self;
        let request =
            &Request { nondet: choices == Choices::Every, threads, recorded: None, ..context.request.clone() };
        let failure = match operation::decide(Context { request, ..context }, theorem).verdict {
            Verdict::Holds => return Ok(None),
            Verdict::Fails(failure) => failure,
            Verdict::Incomplete(Cutoff::Inconclusive(_)) => return Err(Cutoff::Limit(TOO_MANY_CASES.into())),
            Verdict::Incomplete(cutoff) => return Err(cutoff),
            Verdict::Skipped => unreachable!("the check has run"),
        };
        let unexplained = Counterexample { fault: failure.fault, choices, values: Vec::new() };
        // With no input to show, it is a parameter's type that fails.
        let Some(inputs) = failure.inputs else { return Ok(Some(unexplained)) };
        match self.inspector().complete(inputs.into_iter().map(|(_, value)| value).collect()) {
            Ok(Some(found)) => Ok(Some(found)),
            Err(Stop::Cut(cutoff)) => Err(*cutoff),
            Ok(None) | Err(_) => Ok(Some(unexplained)),
        }
    }

    /// The scripts that it is given are added to `queries`.
    pub fn ask(&self, solver: &Solver, queries: Option<&mut Vec<String>>) -> Result<Option<Counterexample>, Unsettled> {
        let solver = solver.within(self.context.request.memory);
        let confirm = |values| self.inspector().confirm(values);
        solve(&solver, self.context.control, queries, |unrolling, spelling| self.encode(unrolling, spelling), confirm)
    }

    /// What a solver would be given.
    pub fn script(&self) -> Option<String> {
        complete_query(|unrolling, spelling| self.encode(unrolling, spelling)).map(|query| query.script)
    }

    fn encode(&self, unrolling: usize, spelling: &Spelling) -> Result<Query, Cutoff> {
        let Context { model, control, .. } = self.context;
        Query::of_goal(model, self.plan, self.goal, self.choices, unrolling, spelling, control)
    }

    fn inspector(&self) -> Inspector<'a> {
        Inspector::new(self.context.model, self.plan, self.goal, self.choices, self.context.control)
    }
}
