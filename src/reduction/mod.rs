//! Partial-order reduction: of steps that do not affect each other, one order is searched.
//!
//! [`cells`] cuts the state into parts, and the [`walker`] finds each event's [`access`] to them. In each state the
//! search then takes only the enabled events of a [`stubborn`] set (Valmari, *Stubborn Sets for Reduced State Space
//! Generation*, 1989): no run of the other events enables one in the set, or fails to commute with one that is enabled.
//!
//! Invariant: a run that is left out has a twin that is not, with the same steps in another order and perhaps more. The
//! twin ends in the same deadlock, fails if the run does, and shows observed formulas the same values but for repeats.
//! It need not be as fair. What keeps that so:
//! - A guard's false conditions, and the conflicts of the others, are followed up in [`relations`].
//! - Invariants and the goal are events too, the tests of [`events`]. Constraints and clauses on steps count as reads.
//! - A step that may avert a failure waits for the step that would fail, or else see [`pools`].
//! - No cycle puts a step off for ever, and no observed change is reordered: see [`sticky`].

mod access;
mod cells;
mod events;
mod pools;
mod ranks;
mod reader;
mod relations;
mod sample;
mod sticky;
mod stubborn;
mod system;
mod walker;

pub use system::Stubborn;

use crate::base::control::Control;
use crate::eval::{Choices, Evaluator};
use crate::model::{Formula, Ltl, Model, Node, System, Value};
use crate::source::Span;
use cells::Cells;
use events::Events;
use relations::Relations;
use sample::{Follow, Sample, Sampler};

/// The evaluator's steps for listing the keys and elements of the state's types.
const LISTING_BUDGET: u64 = 1 << 22;
/// If transitions are left out in this share of the states that have a choice, the gain is clear.
const CLEAR_SHARE: f64 = 0.8;
/// Choosing costs more than it saves, unless the full graph seems to have at least this many times the states.
const LEAST_GAIN: f64 = 2.0;

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub model: &'a Model,
    pub system: &'a System,
    /// The formula of `--find`.
    pub goal: Option<&'a Formula>,
    pub control: &'a Control,
    /// The most bytes that the events of the actions may take.
    pub memory: u64,
}

/// Why a system is searched in full.
pub struct Obstacle {
    pub why: &'static str,
    pub span: Span,
}

/// All that is known of a system before its reduced search. It does not depend on the layouts or the engine.
pub struct Plan {
    relations: Relations,
    sticky: Vec<bool>,
    actions: usize,
    /// A sample has shown that many states are left out.
    pub is_promising: bool,
}

impl Plan {
    /// With `may_assume`, it may [assume](Self::assumes_room) what the search then has to confirm.
    pub fn new(
        question @ Question { model, system, control, .. }: Question,
        may_assume: bool,
    ) -> Result<Self, Obstacle> {
        obstacle(question).map_or(Ok(()), Err)?;
        let because = |why| Obstacle { why, span: system.span };
        let evaluator = &mut Evaluator::new(model, Choices::First, control).terse().with_budget(LISTING_BUDGET);
        let cells = Cells::new(model, system, evaluator);
        let events =
            Events::new(question, &cells).ok_or(because("it is too large to find out what each action touches"))?;
        let relations = Relations::new(cells, events);
        let sticky = sticky::sticky_events(&relations);
        let mut plan = Self { relations, sticky, actions: system.actions.len(), is_promising: false };
        let mut sample = plan.try_out(may_assume, question);
        if plan.assumes_room() && (sample.is_overfull || sample.share.is_some_and(|share| share < CLEAR_SHARE)) {
            let assuming = std::mem::replace(&mut sample, plan.try_out(false, question));
            if !assuming.is_overfull && assuming.share > sample.share {
                sample = plan.try_out(true, question);
            }
        }
        let Some(share) = sample.share else { return Ok(plan) };
        // Both graphs have about the same states without a reduction. The smaller a graph, the greater their share in it.
        let gains = |of_all: f64| 1.0 - share >= LEAST_GAIN * (1.0 - of_all);
        let sampler = || Sampler::new(&plan, question);
        let is_promising = share >= CLEAR_SHARE || share > 0.0 && sampler().runs(Follow::All).share.is_some_and(gains);
        if is_promising || share > 0.0 && sampler().ends_soon() {
            Ok(Self { is_promising, ..plan })
        } else {
            Err(because("a sample of its states shows too few independent steps to gain from"))
        }
    }

    /// Makes the assumption on all pools or on none, and takes a sample.
    fn try_out(&mut self, assumes: bool, question: Question) -> Sample {
        let Relations { cells, events, .. } = &self.relations;
        let pools = if assumes { pools::pools(cells, events) } else { Vec::new() };
        self.relations.assume(pools);
        Sampler::new(self, question).runs(Follow::Chosen)
    }

    /// Whether it takes for granted that some queues never hold too many messages together. The search marks a state in
    /// which they [do](Self::is_overfull) as failing, and is then void.
    pub fn assumes_room(&self) -> bool {
        !self.relations.pools.is_empty()
    }

    pub fn is_overfull(&self, state: &[Value]) -> bool {
        self.relations.pools.iter().any(|pool| pool.is_overfull(|queue| self.read(queue, state)))
    }

    fn read(&self, cell: usize, state: &[Value]) -> usize {
        let cell = &self.relations.cells.all[cell];
        cell.read(&state[cell.variable])
    }
}

/// What the system asks for that a reduced search cannot give.
fn obstacle(Question { model, system, .. }: Question) -> Option<Obstacle> {
    let counting = system.temporal.iter().find(|clause| has_next(&clause.formula));
    let of_clause =
        counting.map(|it| Obstacle { why: "`○` counts the steps that a reduction reorders", span: it.span });
    let formulas = system.invariants.iter().chain(&system.constraints).map(|clause| &clause.formula);
    let formulas = formulas.chain(system.steps.iter().flat_map(|step| step.exprs()));
    let formulas = formulas.chain(system.actions.iter().flat_map(|action| &action.guard)).map(Node::Expr);
    let mut roots = formulas.chain(system.actions.iter().map(|action| Node::Stmt(&action.body)));
    let printing = roots.find(|&root| matches!(model.effects_of(root), effects if effects.prints || effects.traces));
    let why = "a `print` or a `printtrace` speaks of every state that reaches it";
    of_clause.or(printing.map(|root| Obstacle { why, span: root.span() }))
}

fn has_next(formula: &Ltl) -> bool {
    match formula {
        Ltl::Atom(_) => false,
        Ltl::Next(_) => true,
        Ltl::Not(operand) | Ltl::Always(operand) | Ltl::Eventually(operand) => has_next(operand),
        Ltl::And(operands) | Ltl::Or(operands) => operands.iter().any(has_next),
        Ltl::Equivalent(left, right)
        | Ltl::Until(left, right)
        | Ltl::WeakUntil(left, right)
        | Ltl::Release(left, right) => has_next(left) || has_next(right),
    }
}
