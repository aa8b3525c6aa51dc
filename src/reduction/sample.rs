//! Random runs of the reduced system on the evaluator, which show whether reducing is worth its cost.
//!
//! Invariant: the runs depend on the system alone. Their seed is fixed, and their budget is one of steps.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rustc_hash::FxHashSet;

use super::stubborn::Chooser;
use super::{Plan, Question};
use crate::eval::{ActionStop, Choices, Evaluator, Stop};
use crate::model::Value;
use crate::search::Label;

const MAX_STARTS: usize = 64;
const MAX_STATES: usize = 600;
const LONGEST_RUN: usize = 200;
/// The evaluator's steps. It counts each part of each successor as one, so the budget also allows for so many of those.
const BUDGET: (u64, u64) = (1 << 19, 1 << 11);
/// Fewer states than this say nothing.
const LEAST_STATES: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct Sample {
    visited: usize,
    distinct: usize,
    /// The states with transitions of several instances, and those of them in which some are left out.
    branching: usize,
    reduced: usize,
    /// A state was seen in which the assumption on a pool is false.
    pub is_overfull: bool,
}

impl Sample {
    pub fn of(plan: &Plan, Question { model, system, control, .. }: Question) -> Self {
        let evaluator = |budget| Evaluator::new(model, Choices::Every, control).terse().with_budget(budget);
        let (mut sample, mut starts, mut seen) = (Self::default(), Vec::new(), FxHashSet::default());
        let _ = evaluator(BUDGET.0).initial_states(system, &mut |start| {
            starts.extend((starts.len() < MAX_STARTS).then_some(start.state));
        });
        let Some(first) = starts.first() else { return sample };
        let mut evaluator = evaluator(BUDGET.0 + BUDGET.1 * first.iter().map(Value::bulk).sum::<usize>() as u64);
        let (mut chooser, mut next, mut length) = (Chooser::new(plan), Vec::new(), 0);
        let mut dice = SplitMix64::seed_from_u64(0);
        while sample.visited < MAX_STATES && !sample.is_overfull {
            if next.is_empty() || length == LONGEST_RUN {
                (next, length) = (starts.clone(), 0);
            }
            let state = next.swap_remove((dice.next_u64() % next.len() as u64) as usize);
            let (mut labels, mut successors) = (Vec::new(), Vec::<Vec<Value>>::new());
            let expanded = evaluator.transitions(system, &state, &mut |transition| {
                labels.push(Label { action: transition.action as u32, instance: transition.instance.unwrap_or(0) });
                successors.push(transition.state);
            });
            match expanded {
                Ok(_) => {}
                Err(ActionStop { stop: Stop::Cut(_), .. }) => break,
                Err(_) => labels.clear(),
            }
            let read_after = |position: usize, cell| plan.read(cell, &successors[position]);
            let chosen = Vec::from_iter(chooser.choose(&labels, |cell| plan.read(cell, &state), read_after));
            next =
                successors.into_iter().zip(chosen).filter_map(|(state, is_taken)| is_taken.then_some(state)).collect();
            sample.branching += usize::from(labels.first() != labels.last());
            sample.reduced += usize::from(next.len() < labels.len());
            sample.is_overfull = plan.is_overfull(&state);
            sample.distinct += usize::from(seen.insert(state));
            (sample.visited, length) = (sample.visited + 1, length + 1);
        }
        sample
    }

    /// Of the states with a choice, the share in which transitions are left out. `None` if too few were seen.
    pub fn share(self) -> Option<f64> {
        (self.visited >= LEAST_STATES).then(|| self.reduced as f64 / self.branching.max(1) as f64)
    }

    /// The runs keep coming back to the same states.
    pub fn looks_small(self) -> bool {
        self.visited == MAX_STATES && self.distinct < MAX_STATES / 3
    }
}
