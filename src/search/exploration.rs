//! What a search found, and the ways back to its states.

use std::cell::RefCell;
use std::ops::Range;

use super::explore::recover;
use super::paths::trace_back;
use super::peers::{Topic, gather};
use super::pool::Pool;
use super::queue::LevelQueue;
use super::{InitialStates, Options, Recorded, TransitionSystem, Visit};
use crate::base::control::Cutoff;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// Every reachable state was expanded, and none fails.
    Finished,
    /// A state fails or is a deadlock that was looked for, or the observer said so.
    Stopped,
    Cut(Cutoff),
    /// The search did not start, because of its checkpoint or its cluster. In words for the user.
    Refused(String),
}

pub struct Exploration<'a> {
    pub end: End,
    pub states: u64,
    /// By action.
    pub transitions: Vec<u64>,
    pub deadlocks: u64,
    pub depth: u64,
    /// The `printtrace`s reached.
    pub traces: u64,
    /// The levels that are whole.
    pub states_by_depth: Vec<u64>,
    /// Some states of the levels that were expanded whole, end to end.
    pub sample: Vec<u64>,
    pub peak_bytes: u64,
    /// The time in which only one thread could work.
    pub serial_seconds: f64,
    pub graph: Recorded,
    system: &'a dyn TransitionSystem,
    options: Options,
    pub(super) history: RefCell<History>,
}

/// The levels of this process, as far as the queue remembers them.
pub(super) struct History {
    pub queue: LevelQueue,
    pub level_ends: Vec<u64>,
}

impl History {
    pub fn level(&self, depth: usize) -> Range<u64> {
        depth.checked_sub(1).map_or(0, |above| self.level_ends[above])..self.level_ends[depth]
    }

    fn remembers(&self, levels: usize) -> bool {
        levels == 0 || self.level_ends.get(levels - 1).is_some_and(|&end| self.queue.remembers(end))
    }
}

impl InitialStates for History {
    fn list(&self, visit: &mut Visit) -> Result<(), Cutoff> {
        self.queue.for_each(self.level(0), visit)
    }
}

impl<'a> Exploration<'a> {
    pub(super) fn empty(system: &'a dyn TransitionSystem, options: &Options) -> Self {
        Self {
            end: End::Stopped,
            states: 0,
            transitions: vec![0; system.actions()],
            deadlocks: 0,
            depth: 0,
            traces: 0,
            states_by_depth: Vec::new(),
            sample: Vec::new(),
            peak_bytes: 0,
            serial_seconds: 0.0,
            graph: Recorded::Nothing,
            system,
            options: options.clone(),
            history: RefCell::new(History { queue: LevelQueue::new(system.words()), level_ends: Vec::new() }),
        }
    }

    /// A search for a trace gets the memory that the graph leaves.
    pub(super) fn keep(&mut self, recorded: Recorded) {
        if let (Recorded::Whole(graph), Some(memory)) = (&recorded, &mut self.options.memory) {
            *memory = memory.saturating_sub(graph.bytes()).max(*memory / 4);
        }
        self.graph = recorded;
    }

    /// For each state at its depth, a shortest path from an initial state to it, both included. Each predecessor is
    /// the least state one level up that leads there. It fails if the disk does, or if an expander is cut short.
    /// One call for all targets costs no more than a call for the deepest.
    pub fn paths(&self, targets: &[(u64, Box<[u64]>)]) -> Result<Vec<Vec<Box<[u64]>>>, Cutoff> {
        let Some(deepest) = targets.iter().map(|(depth, _)| *depth as usize).max() else { return Ok(Vec::new()) };
        Pool::scoped(self.system, self.options.threads, |pool| {
            self.recall(deepest, pool)?;
            trace_back(self.system, self.options.peers.as_deref(), &self.history.borrow(), targets, pool)
        })
    }

    /// Makes sure that the history has the first `levels` levels.
    fn recall(&self, levels: usize, pool: &mut Pool) -> Result<(), Cutoff> {
        let mut history = self.history.borrow_mut();
        if gather(self.options.peers.as_deref(), Topic::History, history.remembers(levels))?.contains(&false) {
            *history = recover(self.system, &self.options, &history, levels, pool)?;
        }
        Ok(())
    }
}
