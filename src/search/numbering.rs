//! Dense numbers for states, in the order in which they are first seen.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

pub(super) struct Numbering {
    words: usize,
    states: Vec<u64>,
    numbers: HashTable<u32>,
}

impl Numbering {
    pub fn new(words: usize) -> Self {
        Self { words, states: Vec::new(), numbers: HashTable::new() }
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn state(&self, number: usize) -> &[u64] {
        &self.states[number * self.words..][..self.words]
    }

    /// The state's number, which is the next free one if the state is new.
    pub fn number(&mut self, state: &[u64]) -> u32 {
        let Self { words, states, numbers } = self;
        let next = numbers.len() as u32;
        let stored = |&number: &u32| &states[number as usize * *words..][..*words];
        let hash = |state: &[u64]| FxBuildHasher.hash_one(state);
        match numbers.entry(hash(state), |number| stored(number) == state, |number| hash(stored(number))) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                entry.insert(next);
                states.extend_from_slice(state);
                next
            }
        }
    }

    /// Counts the table as it would be while it grows.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.states[..]) + 3 * self.numbers.allocation_size()
    }

    pub fn into_states(self) -> Vec<u64> {
        self.states
    }
}
