//! How a search tells its caller of the states that deserve a look.

use super::{Marks, TransitionSystem};

/// Of a level's states that reached a `printtrace`, an observer hears of this many.
pub const TRACES_KEPT: usize = 100;

/// Marks that end a search, whatever the observer answers.
pub(super) const FATAL: Marks = Marks(Marks::FAILS.0 | Marks::DEADLOCK.0);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MarkedState {
    pub state: Box<[u64]>,
    pub marks: Marks,
    /// How many `printtrace`s the state reached.
    pub traces: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Go on, and tell only of these marks from now on.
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
}

impl<F: FnMut(u64, Vec<MarkedState>) -> Next> Observer for F {
    fn level(&mut self, depth: u64, marked: Vec<MarkedState>) -> Next {
        self(depth, marked)
    }
}

/// Sorts `marked` and keeps the states that [`Observer::level`] promises.
pub(super) fn shortlist(system: &dyn TransitionSystem, marked: &mut Vec<MarkedState>) {
    marked.sort_by(|left, right| system.compare(&left.state, &right.state));
    let mut room =
        [(Marks::FAILS, 1), (Marks::DEADLOCK, 1), (Marks::FOUND, 1), (Marks::TRACES, TRACES_KEPT), (Marks::PRINTS, !0)];
    marked.retain(|entry| {
        let places = room.iter_mut().filter(|(mark, left)| entry.marks.has(*mark) && *left > 0);
        places.map(|(_, left)| *left -= 1).count() > 0
    });
}
