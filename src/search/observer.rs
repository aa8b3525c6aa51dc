//! How a search tells its caller of the states that deserve a look.

use serde::{Deserialize, Serialize};

use super::{Marks, TransitionSystem};

/// Of a level's states that reached a `printtrace`, an observer hears of this many.
pub const TRACES_KEPT: usize = 100;

/// Marks that end a search, whatever the observer answers.
pub(super) const FATAL: Marks = Marks(Marks::FAILS.0 | Marks::DEADLOCK.0);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MarkedState {
    pub state: Box<[u64]>,
    pub marks: Marks,
    /// How many `printtrace`s the state reached.
    pub traces: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Go on, and report only these marks from now on.
    Continue {
        wanted: Marks,
    },
    Stop,
}

pub trait Observer {
    /// Called on the thread that started the search, after each level that has a wanted mark. `marked` is in the
    /// system's order. It has every state that prints, the least [`TRACES_KEPT`] that trace, and the least with
    /// each other mark. A state that fails or is a deadlock ends the search, whatever the answer. Of a level that was
    /// cut short, the observer hears only if it has such a state.
    fn level(&mut self, depth: u64, marked: Vec<MarkedState>) -> Next;

    /// Called on the same thread whenever the search goes on to a further level.
    fn between_levels(&self) {}

    /// The numbers of the flags that expanding has set on the side, such as for a branch taken. A checkpoint keeps
    /// them, and the processes of a cluster pool them.
    fn probes(&self) -> Vec<u32> {
        Vec::new()
    }

    /// Hears of the flags that a resumed checkpoint or another process has set.
    fn add_probes(&mut self, _probes: &[u32]) {}
}

impl<F: FnMut(u64, Vec<MarkedState>) -> Next> Observer for F {
    fn level(&mut self, depth: u64, marked: Vec<MarkedState>) -> Next {
        self(depth, marked)
    }
}

/// How many of a level's states are kept for each mark.
const KEPT_BY_MARK: [(Marks, usize); 5] = [
    (Marks::FAILS, 1),
    (Marks::DEADLOCK, 1),
    (Marks::FOUND, 1),
    (Marks::TRACES, TRACES_KEPT),
    (Marks::PRINTS, usize::MAX),
];

/// Selects the least marked states of a level, as many for each mark as [`KEPT_BY_MARK`] says. Comparing states is
/// slow, so a state that cannot be among them is turned away after one comparison with the greatest that is kept.
#[derive(Default)]
pub(super) struct MarkedStates {
    entries: Vec<MarkedState>,
    /// How many entries the last pruning left, in order.
    sorted: usize,
    /// For each mark that had its full number of states at the last pruning, the index of the greatest.
    bounds: [Option<usize>; KEPT_BY_MARK.len()],
    marks: Marks,
}

impl MarkedStates {
    /// Every mark that was offered.
    pub fn marks(&self) -> Marks {
        self.marks
    }

    pub fn bytes(&self) -> usize {
        self.entries.first().map_or(0, |entry| self.entries.len() * (size_of_val(entry) + size_of_val(&*entry.state)))
    }

    pub fn offer(&mut self, system: &dyn TransitionSystem, state: &[u64], marks: Marks, traces: u32) {
        self.marks |= marks;
        let beats = |bound: usize| system.compare(state, &self.entries[bound].state).is_lt();
        if KEPT_BY_MARK.iter().zip(self.bounds).any(|(&(mark, _), bound)| marks.has(mark) && bound.is_none_or(beats)) {
            self.entries.push(MarkedState { state: state.into(), marks, traces });
            if self.entries.len() > 2 * self.sorted + 8 {
                self.prune(system);
            }
        }
    }

    /// Empties the list, and gives what is still to go through [`MarkedStates::select`].
    pub fn take(&mut self) -> Vec<MarkedState> {
        std::mem::take(self).entries
    }

    /// The states of `entries` that an observer hears of, in order.
    pub fn select(system: &dyn TransitionSystem, entries: Vec<MarkedState>) -> Vec<MarkedState> {
        let mut list = Self { entries, ..Self::default() };
        list.prune(system);
        list.entries
    }

    fn prune(&mut self, system: &dyn TransitionSystem) {
        self.entries.sort_by(|left, right| system.compare(&left.state, &right.state));
        let mut places = KEPT_BY_MARK;
        self.sorted = 0;
        self.entries.retain(|entry| {
            let mut is_kept = false;
            for ((mark, left), bound) in places.iter_mut().zip(&mut self.bounds) {
                if entry.marks.has(*mark) && *left > 0 {
                    *left -= 1;
                    *bound = (*left == 0).then_some(self.sorted);
                    is_kept = true;
                }
            }
            self.sorted += usize::from(is_kept);
            is_kept
        });
    }
}
