//! Small numbers for values of a fixed number of words, given out by any thread without a lock.
//!
//! Invariant: a value keeps its number for ever. Numbers depend on timing, so they never leave the process.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use super::mixer::{digest, scale};
use super::region::Region;
use crate::search::pool::{Padded, Pool};

pub const NUMBER_BITS: u32 = 30;

const LEAST_CAPACITY: usize = 256;

/// Past this many bytes a dictionary is out of the caches' reach, and is kept tight.
const LARGE: usize = 1 << 20;

pub struct Dictionary {
    words: usize,
    capacity: usize,
    /// Open addressing: a value's number plus one, or 0.
    index: Region<AtomicU32>,
    values: Region<AtomicU64>,
    next: Padded<AtomicUsize>,
}

impl Dictionary {
    pub fn new(words: usize) -> Option<Self> {
        Self::with_capacity(words, LEAST_CAPACITY)
    }

    fn with_capacity(words: usize, capacity: usize) -> Option<Self> {
        let index = Region::zeroed(Self::index_len(capacity))?;
        Some(Self { words, capacity, index, values: Region::zeroed(capacity * words)?, next: Padded::default() })
    }

    fn index_len(capacity: usize) -> usize {
        (2 * capacity).max((4 * capacity).min(LARGE / 4))
    }

    pub fn bytes(&self) -> usize {
        self.index.bytes() + self.values.bytes()
    }

    pub fn is_full(&self) -> bool {
        self.next.0.load(Relaxed) >= self.capacity
    }

    /// Appends the number of each of `values` (laid end to end). `None` if the dictionary must grow first.
    pub fn number_all(&self, values: &[u64], numbers: &mut Vec<u32>) -> Option<()> {
        match self.words {
            1 => self.number_each(1, values, numbers),
            words => self.number_each(words, values, numbers),
        }
    }

    #[inline(always)]
    fn number_each(&self, words: usize, values: &[u64], numbers: &mut Vec<u32>) -> Option<()> {
        if self.bytes() > LARGE / 2 {
            values.chunks_exact(words).for_each(|value| self.index.prefetch(self.home(value)));
        }
        let (index, stored) = (&self.index[..], &self.values[..]);
        let (start, mut away) = (numbers.len(), vec![0_u32; values.len() / words]);
        numbers.resize(start + values.len() / words, 0);
        // Most values are at home. Listing the others without a branch lets the loads of many values overlap.
        let mut count = 0;
        for ((value, number), position) in values.chunks_exact(words).zip(&mut numbers[start..]).zip(0..) {
            let entry = index[scale(digest(value), index.len())].load(Acquire);
            *number = entry.saturating_sub(1);
            let stored = stored[*number as usize * words..][..words].iter().zip(value);
            let difference = stored.fold(0, |bits, (stored, word)| bits | stored.load(Relaxed) ^ word);
            away[count] = position;
            count += usize::from((difference != 0) | (entry == 0));
        }
        for position in away[..count].iter().map(|&position| position as usize) {
            numbers[start + position] = self.number(&values[position * words..][..words])?;
        }
        Some(())
    }

    #[inline(always)]
    fn home(&self, value: &[u64]) -> usize {
        scale(digest(value), self.index.len())
    }

    #[inline(always)]
    fn number(&self, value: &[u64]) -> Option<u32> {
        let mut at = self.home(value);
        loop {
            let entry = match self.index[at].load(Acquire) {
                0 => self.add(value, at)?,
                entry => entry,
            };
            let stored = &self.values[(entry as usize - 1) * value.len()..][..value.len()];
            if stored.iter().zip(value).all(|(stored, &word)| stored.load(Relaxed) == word) {
                return Some(entry - 1);
            }
            at = if at + 1 == self.index.len() { 0 } else { at + 1 };
        }
    }

    /// Gives the entry that ends up at `at`. If another thread gets there first, a number goes unused.
    #[cold]
    fn add(&self, value: &[u64], at: usize) -> Option<u32> {
        let number = self.next.0.fetch_add(1, Relaxed);
        let place = self.values.get(number * self.words..(number + 1) * self.words)?;
        place.iter().zip(value).for_each(|(place, &word)| place.store(word, Relaxed));
        let entry = number as u32 + 1;
        Some(self.index[at].compare_exchange(0, entry, AcqRel, Acquire).err().unwrap_or(entry))
    }

    fn grown_capacity(&self) -> usize {
        self.capacity * if self.bytes() < LARGE / 8 { 4 } else { 2 }
    }

    /// The size after [`Self::grow`].
    pub fn grown_bytes(&self) -> usize {
        4 * Self::index_len(self.grown_capacity()) + 8 * self.words * self.grown_capacity()
    }

    /// `None` if there is no memory, or no more numbers.
    pub fn grow(&mut self, pool: &mut Pool) -> Option<()> {
        const PIECE: usize = 1 << 16;
        let capacity = Some(self.grown_capacity()).filter(|&capacity| capacity <= 1 << NUMBER_BITS)?;
        let grown = Self::with_capacity(self.words, capacity)?;
        grown.next.0.store(self.capacity, Relaxed);
        pool.for_each(self.index.len().div_ceil(PIECE), &|piece| {
            let mut value = vec![0; self.words];
            let entries = self.index[piece * PIECE..].iter().take(PIECE).map(|entry| entry.load(Relaxed));
            for entry in entries.filter(|&entry| entry != 0) {
                for (word, at) in value.iter_mut().zip((entry as usize - 1) * self.words..) {
                    *word = self.values[at].load(Relaxed);
                    grown.values[at].store(*word, Relaxed);
                }
                let mut at = grown.home(&value);
                while grown.index[at].compare_exchange(0, entry, Relaxed, Relaxed).is_err() {
                    at = (at + 1) % grown.index.len();
                }
            }
        });
        *self = grown;
        Some(())
    }
}
