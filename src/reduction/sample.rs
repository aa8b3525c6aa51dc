//! Runs of a system on the evaluator, which show whether reducing is worth its cost.
//!
//! Invariant: the runs depend on the system alone. Their seed is fixed, and their budget is one of steps.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rustc_hash::FxHashSet;

use super::stubborn::Chooser;
use super::{Plan, Question};
use crate::eval::{ActionStop, Choices, Evaluator, Stop};
use crate::model::{System, Value};
use crate::search::Label;

const MAX_STARTS: usize = 64;
const MAX_STATES: usize = 500;
const LONGEST_RUN: usize = 200;
/// The evaluator's steps. It counts each part of each successor as one, so the budget also allows for so many of those.
const BUDGET: (u64, u64) = (1 << 19, 1 << 11);
/// Fewer states than this say nothing.
const LEAST_STATES: usize = 16;
/// With at most so many states, it does not matter what choosing costs.
const SMALL: usize = 500;

type State = Vec<Value>;

/// Which transitions random runs take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    Chosen,
    All,
}

#[derive(Clone, Copy, Default)]
pub struct Sample {
    /// Of the states with transitions of several instances, the share in which some are left out. `None` if too few
    /// states were seen.
    pub share: Option<f64>,
    /// A state was seen in which the assumption on a pool is false.
    pub is_overfull: bool,
}

pub struct Sampler<'a> {
    plan: &'a Plan,
    system: &'a System,
    evaluator: Evaluator<'a>,
    chooser: Chooser<'a>,
    starts: Vec<State>,
}

/// Where the transitions of one state lead.
#[derive(Default)]
struct Expansion {
    chosen: Vec<State>,
    others: Vec<State>,
    has_choice: bool,
}

impl<'a> Sampler<'a> {
    pub fn new(plan: &'a Plan, Question { model, system, control, .. }: Question<'a>) -> Self {
        let evaluator = |budget| Evaluator::new(model, Choices::Every, control).terse().with_budget(budget);
        let mut starts: Vec<State> = Vec::new();
        let _ = evaluator(BUDGET.0).initial_states(system, &mut |start| {
            starts.extend((starts.len() < MAX_STARTS).then_some(start.state));
        });
        let parts: usize = starts.first().into_iter().flatten().map(Value::bulk).sum();
        let evaluator = evaluator(BUDGET.0 + BUDGET.1 * parts as u64);
        Self { plan, system, evaluator, chooser: Chooser::new(plan), starts }
    }

    pub fn runs(mut self, follow: Follow) -> Sample {
        let (mut dice, mut next, mut is_overfull) = (SplitMix64::seed_from_u64(0), Vec::new(), false);
        let (mut visited, mut length, mut with_choice, mut reduced) = (0, 0, 0_u32, 0_u32);
        while visited < MAX_STATES && !is_overfull && !self.starts.is_empty() {
            if next.is_empty() || length == LONGEST_RUN {
                (next, length) = (self.starts.clone(), 0);
            }
            let state = next.swap_remove((dice.next_u64() % next.len() as u64) as usize);
            let Some(Expansion { chosen, others, has_choice }) = self.expand(&state) else { break };
            with_choice += u32::from(has_choice);
            reduced += u32::from(!others.is_empty());
            next = chosen;
            next.extend(others.into_iter().filter(|_| follow == Follow::All));
            (visited, length, is_overfull) = (visited + 1, length + 1, self.plan.is_overfull(&state));
        }
        let share = (visited >= LEAST_STATES).then(|| f64::from(reduced) / f64::from(with_choice.max(1)));
        Sample { share, is_overfull }
    }

    /// Whether the whole reduced graph is small.
    pub fn ends_soon(mut self) -> bool {
        let mut pending = std::mem::take(&mut self.starts);
        let (has_all_starts, mut seen) = (pending.len() < MAX_STARTS, FxHashSet::default());
        while let Some(state) = pending.pop() {
            if seen.insert(state.clone()) {
                let Some(expansion) = self.expand(&state).filter(|_| seen.len() <= SMALL) else { return false };
                pending.extend(expansion.chosen);
            }
        }
        has_all_starts
    }

    /// A state that fails leads nowhere. `None` once the budget is spent.
    fn expand(&mut self, state: &[Value]) -> Option<Expansion> {
        let (plan, mut labels, mut successors) = (self.plan, Vec::new(), Vec::<State>::new());
        let expanded = self.evaluator.transitions(self.system, state, &mut |transition| {
            labels.push(Label { action: transition.action as u32, instance: transition.instance.unwrap_or(0) });
            successors.push(transition.state);
        });
        match expanded {
            Ok(_) => {}
            Err(ActionStop { stop: Stop::Cut(_), .. }) => return None,
            Err(_) => return Some(Expansion::default()),
        }
        let read_after = |position: usize, cell| plan.read(cell, &successors[position]);
        let choices = Vec::from_iter(self.chooser.choose(&labels, |cell| plan.read(cell, state), read_after));
        let mut expansion = Expansion { has_choice: labels.first() != labels.last(), ..Expansion::default() };
        for (next, is_taken) in successors.into_iter().zip(choices) {
            let list = if is_taken { &mut expansion.chosen } else { &mut expansion.others };
            list.push(next);
        }
        Some(expansion)
    }
}
