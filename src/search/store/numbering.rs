//! Dense numbers for states, given out by all threads. A wide state is kept as the key of its tree compression.
//!
//! Invariant: the numbers count from 0 with no gap. Which state gets which depends on timing.

use std::ops::Range;

use super::compression::{self, TreeCompressor};
use super::dictionary::{Dictionary, MAX_CAPACITY};
use crate::search::TransitionSystem;
use crate::search::pool::Pool;

pub struct Numbering {
    words: usize,
    compressor: Option<TreeCompressor>,
    keys: Dictionary,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Numbers {
    compressor: compression::Scratch,
    keys: Vec<u64>,
    homes: Vec<(u32, u32)>,
    numbers: Vec<u32>,
}

impl Numbering {
    pub const MAX_STATES: usize = MAX_CAPACITY - 1;

    /// `None` if the system has no memory to give.
    pub fn new(system: &dyn TransitionSystem) -> Option<Self> {
        let compressor = match system.state_bits() {
            ..=64 => None,
            bits => Some(TreeCompressor::new(bits, |near| system.split_point(near))?),
        };
        Some(Self { words: system.words(), compressor, keys: Dictionary::new(1)? })
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn bytes(&self) -> usize {
        self.keys.bytes() + self.bytes_of_parts()
    }

    /// What the dictionaries of wide states take.
    pub fn bytes_of_parts(&self) -> usize {
        self.compressor.as_ref().map_or(0, TreeCompressor::bytes)
    }

    /// The most that the keys of so many states take, which is while their dictionary last grows.
    pub fn peak_bytes_of_keys(states: u64) -> u64 {
        let capacity = (states as usize + 1).next_power_of_two();
        (Dictionary::bytes_for(1, capacity) + Dictionary::bytes_for(1, capacity / 2)) as u64
    }

    /// The number of each of `states`. `None` if it needs [room](Self::make_room) first.
    pub fn number_all<'s>(&self, states: &[u64], scratch: &'s mut Numbers) -> Option<&'s [u32]> {
        let Numbers { compressor, keys, homes, numbers } = scratch;
        let keys = match &self.compressor {
            Some(tree) => tree.compress(states, compressor, keys).map(|()| &keys[..])?,
            None => states,
        };
        self.keys.number_densely(keys, numbers, homes).then_some(numbers)
    }

    /// Grows what is full. `None` if it would then hold more than `quota` bytes, or cannot grow.
    pub fn make_room(&mut self, quota: usize, pool: &mut Pool) -> Option<()> {
        loop {
            let spare = quota.checked_sub(self.bytes())?;
            match self.compressor.as_mut().and_then(TreeCompressor::full_dictionary) {
                Some(full) => (full.grown_bytes() <= spare).then(|| full.grow(pool))??,
                None if !self.keys.is_full() => return Some(()),
                None => (self.keys.grown_bytes() <= spare).then(|| self.keys.grow_up_to(MAX_CAPACITY, pool))??,
            }
        }
    }

    /// Frees what is needed only to number states.
    pub fn close(&mut self) {
        self.keys.drop_index();
    }

    /// The states that have these numbers, end to end.
    pub fn states(&self, numbers: Range<usize>) -> Vec<u64> {
        let keys = self.keys.words_of(numbers.clone());
        let Some(compressor) = &self.compressor else { return keys.collect() };
        let mut states = vec![0; numbers.len() * self.words];
        keys.zip(states.chunks_exact_mut(self.words)).for_each(|(key, state)| compressor.decompress(key, state));
        states
    }
}
