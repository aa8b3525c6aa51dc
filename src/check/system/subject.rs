//! A system under check, with all that each method needs of it.

use std::sync::OnceLock;

use super::ends;
use crate::base::control::Cutoff;
use crate::check::context::Context;
use crate::check::selection::Target;
use crate::engine::tree::{Inspection, TreeSystem};
use crate::model::{Formula, System};
use crate::packing::Packing;
use crate::reduction::{Obstacle, Plan};
use crate::symmetry::Group;
use crate::verdict::{Check, Count, Counts, SearchCounts, Trace, Verdict};

/// What is asked of a system, besides its own clauses.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// The formula of `--find`.
    pub goal: Option<&'a Formula>,
    pub symmetry: Option<&'a Group>,
    pub reduction: Option<&'a Reduction>,
    /// Its place among the systems of the command, which names its checkpoint.
    pub number: usize,
    /// An earlier attempt has left its checkpoint to this one.
    pub is_migrated: bool,
}

/// One attempt at a reduced search.
pub struct Reduction {
    pub plan: Plan,
    pub refutation: OnceLock<Refutation>,
}

/// Why a reduced search must start again.
pub enum Refutation {
    /// It has reached a state in which the plan's assumption is false.
    Overfull,
    /// It knows no fairness, and has found a run that the evaluator does not count.
    UnfairRun(Obstacle),
}

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub context: Context<'a>,
    pub system: &'a System,
    pub packing: &'a Packing,
    pub extras: Extras<'a>,
}

impl<'a> Subject<'a> {
    pub fn tree(&self) -> TreeSystem<'a> {
        let Self { context, system, packing, extras } = *self;
        TreeSystem { environment: context.environment(), system, packing, goal: extras.goal }
    }

    /// Fails if something has overflowed its layout. All further work is then in vain, as the check will start again.
    pub fn check_room(&self) -> Result<(), Cutoff> {
        if !self.packing.has_lost_a_value() && self.packing.demands().is_empty() { Ok(()) } else { Err(Cutoff::Memory) }
    }

    /// Its check, with a verdict and no state counted.
    pub fn check(&self, verdict: Verdict) -> Check {
        unsearched(self.context, self.system, verdict)
    }

    /// The verdict on a state that fails, and the way there. `None` if the evaluator has seen nothing wrong in it.
    pub fn failure(&self, seen: Inspection, trace: Option<Trace>, hint: Option<String>) -> Option<Verdict> {
        ends::failed_state(self.context, seen, trace, hint)
    }
}

pub fn unsearched(context: Context, system: &System, verdict: Verdict) -> Check {
    let counts = SearchCounts { actions: by_action(system, std::iter::repeat(0)), ..Default::default() };
    let check = Target::System(system).check(context.model, verdict);
    Check { counts: Counts::Search(counts), engine: context.request.engine, ..check }
}

pub fn by_action(system: &System, counts: impl Iterator<Item = u64>) -> Vec<(String, Count)> {
    system.actions.iter().map(|action| action.name.clone()).zip(counts.map(Count::from)).collect()
}
