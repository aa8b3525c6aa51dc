//! All that a search knows of a system or a game.

use std::cmp::Ordering;
use std::ops::{ControlFlow, RangeInclusive};

use serde::{Deserialize, Serialize};

/// A state is `words()` words, of which the lowest `state_bits()` bits are used (word 0 lowest) and the rest are
/// zero. Equal states have equal words. All-zero is a state like any other.
pub trait TransitionSystem: Sync {
    fn state_bits(&self) -> usize;

    fn words(&self) -> usize {
        self.state_bits().div_ceil(64).max(1)
    }

    /// The bit among `near` at which tree compression should split a state: best a boundary between variables, so that
    /// each side takes few values. Only speed and memory depend on it.
    fn split_point(&self, near: RangeInclusive<usize>) -> usize {
        near.start().midpoint(*near.end())
    }

    /// The length of [`Batch::transitions`].
    fn actions(&self) -> usize;

    /// One for each thread; it owns that thread's scratch memory.
    fn expander(&self) -> Box<dyn Expander + '_>;

    /// The order that breaks ties in reports. It depends on what the states mean, never on timing.
    fn compare(&self, left: &[u64], right: &[u64]) -> Ordering;

    /// False if a state's words mean nothing to another process, as when they hold interned handles.
    fn is_portable(&self) -> bool;
}

/// A transition system that has the states and actions of another, and only other successors.
pub trait Derived: Sync {
    fn full(&self) -> &dyn TransitionSystem;

    fn own_expander(&self) -> Box<dyn Expander + '_>;
}

impl<System: Derived> TransitionSystem for System {
    fn state_bits(&self) -> usize {
        self.full().state_bits()
    }

    fn split_point(&self, near: RangeInclusive<usize>) -> usize {
        self.full().split_point(near)
    }

    fn actions(&self) -> usize {
        self.full().actions()
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        self.own_expander()
    }

    fn compare(&self, left: &[u64], right: &[u64]) -> Ordering {
        self.full().compare(left, right)
    }

    fn is_portable(&self) -> bool {
        self.full().is_portable()
    }
}

pub trait Expander {
    /// Inspects each of `states` (laid end to end) and adds what it finds to `out`.
    fn expand(&mut self, states: &[u64], out: &mut Batch);

    /// The same, but whenever it holds more than [`PART_WORDS`] of successors, it hands them to `drain`, also in the
    /// middle of a state. If `drain` breaks, it stops as soon as it can, and `out` is to be ignored. An expander whose
    /// states have few successors need not define this.
    fn expand_in_parts(&mut self, states: &[u64], out: &mut Batch, _drain: &mut Drain) {
        self.expand(states, out);
    }

    /// Appends every transition of one state, those back to itself too, in the language's order.
    fn labelled(&mut self, state: &[u64], successors: &mut Vec<u64>, labels: &mut Vec<Label>);

    /// Does the work of [`Self::expand`] and of [`Self::labelled`] at once. The successors go to `edges`, which is empty,
    /// and not to `out`. It may decline, as it should past [`PART_WORDS`] of them, and then both are to be ignored.
    /// The graph is built later then, from [`Self::labelled`] alone.
    fn expand_labelled(&mut self, _states: &[u64], _out: &mut Batch, _edges: &mut Transitions) -> bool {
        false
    }
}

/// See [`Expander::expand_in_parts`].
pub const PART_WORDS: usize = 128 << 10;

/// Takes successors, laid end to end, and may leave anything in their place.
pub type Drain<'a> = dyn FnMut(&mut Vec<u64>) -> ControlFlow<()> + 'a;

/// What took a transition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label {
    pub action: u32,
    /// The position of the action's arguments among all its tuples, first parameter fastest. Where those are too many
    /// to number, it only tells one tuple from another.
    pub instance: u64,
}

/// Every transition of a run of states, one state after the other.
#[derive(Clone, Debug, Default)]
pub struct Transitions {
    pub successors: Vec<u64>,
    pub labels: Vec<Label>,
    /// Where each state's labels end.
    pub ends: Vec<usize>,
    /// Only a stable sort by label brings those of one state into the language's order.
    pub needs_sorting: bool,
}

impl Transitions {
    pub fn clear(&mut self) {
        self.successors.clear();
        self.labels.clear();
        self.ends.clear();
        self.needs_sorting = false;
    }
}

/// What a run of states gave.
#[derive(Debug, Default)]
pub struct Batch {
    /// End to end, in any order, repeats allowed. One that equals its source may be left out.
    pub successors: Vec<u64>,
    /// Transitions by action, whether or not their successors were left out. A system may keep further counts after
    /// those, which the search adds up, stores and exchanges in the same way.
    pub transitions: Vec<u64>,
    /// States with no transition.
    pub deadlocks: u64,
    /// The states that someone should look at.
    pub marks: Vec<Mark>,
    /// The expander met a cutoff inside a state, so this batch is not whole.
    pub cut_short: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// The state's position in the slice given to [`Expander::expand`].
    pub index: u32,
    pub marks: Marks,
    /// How many `printtrace`s the state reached.
    pub traces: u32,
}

/// Why a state deserves a look. An expander explains nothing: whoever started the search re-runs the state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marks(pub u32);

impl Marks {
    /// Something fails in the state or in a transition from it. Its successors and counts may be partial.
    pub const FAILS: Self = Self(1);
    pub const PRINTS: Self = Self(2);
    pub const TRACES: Self = Self(4);
    /// The state is one that the search was asked to find.
    pub const FOUND: Self = Self(8);
    /// The state has no transition. The search sets this, never an expander.
    pub const DEADLOCK: Self = Self(16);
    pub const ALL: Self = Self(31);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl std::ops::BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl std::ops::BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Marks {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
