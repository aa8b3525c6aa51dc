//! The classes of a graph's states that a formula cannot tell apart.

use rustc_hash::FxHashSet;

use super::StateSet;
use super::formula::{Formula, Formulas, Id};

/// Reading a bit of each of so many sets is quicker than one look-up in a table that is 32 times as large.
const MAX_BITS: usize = 6;

pub(super) enum Letters<'a> {
    /// A letter has a bit for each of the formula's sets of states.
    Bits(Vec<&'a StateSet>),
    /// By state.
    Table(Vec<u32>),
}

impl<'a> Letters<'a> {
    pub fn new(formulas: &'a Formulas, root: Id) -> Self {
        let (mut open, mut seen, mut sets) = (vec![root], FxHashSet::default(), Vec::new());
        while let Some(id) = open.pop() {
            match formulas.get(id) {
                _ if !seen.insert(id) || id.is_constant() => {}
                Formula::Junction(_, operands) => open.extend(operands.iter()),
                Formula::Next(operand) => open.push(*operand),
                Formula::Until(left, right) | Formula::Release(left, right) => open.extend([left, right]),
                Formula::Now(states) => sets.push(&**states),
            }
        }
        if sets.len() <= MAX_BITS { Self::Bits(sets) } else { Self::Table(classes(&sets, formulas.states())) }
    }

    #[inline]
    pub fn of(&self, state: u32) -> u32 {
        match self {
            Self::Bits(sets) => sets.iter().fold(0, |letter, set| letter << 1 | u32::from(set.contains(state))),
            Self::Table(letters) => letters[state as usize],
        }
    }

    pub fn bytes(&self) -> usize {
        if let Self::Table(letters) = self { size_of_val(&letters[..]) } else { 0 }
    }
}

/// Numbers so many states, so that those with one number agree on each of `sets`.
fn classes(sets: &[&StateSet], states: usize) -> Vec<u32> {
    let (mut letters, mut count) = (vec![0; states], 1);
    for set in sets {
        let mut halves = vec![[None; 2]; std::mem::take(&mut count) as usize];
        for (letter, state) in letters.iter_mut().zip(0..) {
            *letter = *halves[*letter as usize][usize::from(set.contains(state))].get_or_insert_with(|| {
                count += 1;
                count - 1
            });
        }
    }
    letters
}
