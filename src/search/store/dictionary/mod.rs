//! Small numbers for values of a fixed number of words, given out by any thread without a lock.
//!
//! Invariant: a value keeps its number until the dictionary is cleared. Numbers depend on timing, so they never leave the process.

mod dense;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use super::hash::{quick_digest, scale};
use super::region::Region;
use crate::base::processor::{at_best, at_width, prefetch};
use crate::host::mapping::HUGE_PAGE;
use crate::search::pool::{Padded, Pool, lock};

pub const NUMBER_BITS: u32 = 30;

/// The index of a dictionary of this capacity still has positions of 32 bits.
pub const MAX_CAPACITY: usize = 1 << 31;

/// Stands for a value that has no number, because the dictionary was full.
pub const MISSING: u32 = u32::MAX;

/// A new dictionary has room for this many values, or for fewer if they are wide.
const FIRST_CAPACITY: usize = 256;

/// How many values are looked up together.
const GROUP: usize = 256;

/// Past this many bytes a dictionary is out of the caches' reach, and is kept tight.
const LARGE: usize = 2 << 20;

/// Where the search for a value starts or goes on in the index, and the value's tag.
type Home = (u32, u32);

pub struct Dictionary {
    words: usize,
    capacity: usize,
    /// The bits of an entry that hold a value's number plus one. The others are its *tag*: some bits of its hash.
    number_mask: u32,
    /// Open addressing: a value's entry, or 0.
    index: Region<AtomicU32>,
    values: Region<AtomicU64>,
    next: Padded<AtomicUsize>,
    /// The numbers that were taken, but that no entry of the index has.
    unused: Mutex<Vec<u32>>,
    /// See [`Self::number_densely`].
    turn: Padded<Mutex<()>>,
}

impl Dictionary {
    pub fn new(words: usize) -> Option<Self> {
        Self::with_capacity(words, (8 * FIRST_CAPACITY / words).clamp(1, FIRST_CAPACITY))
    }

    pub fn with_capacity(words: usize, capacity: usize) -> Option<Self> {
        let index = Region::zeroed(Self::index_len(capacity))?;
        let (values, number_mask) = (Region::zeroed(capacity * words)?, u32::MAX >> (capacity as u32).leading_zeros());
        let (next, unused, turn) = Default::default();
        Some(Self { words, capacity, number_mask, index, values, next, unused, turn })
    }

    fn index_len(capacity: usize) -> usize {
        (2 * capacity).max((8 * capacity).min(LARGE / 4))
    }

    pub fn bytes(&self) -> usize {
        self.index.bytes() + self.values.bytes()
    }

    pub fn is_full(&self) -> bool {
        self.next.0.load(Relaxed) >= self.capacity
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// How many numbers have been given out.
    pub fn len(&self) -> usize {
        self.next.0.load(Relaxed).min(self.capacity)
    }

    /// From then on, values can only be read.
    pub fn drop_index(&mut self) {
        Region::zeroed(0).into_iter().for_each(|nothing| self.index = nothing);
    }

    /// The words of the value that has `number`.
    pub fn value(&self, number: u32) -> impl Iterator<Item = u64> {
        self.words_of(number as usize..number as usize + 1)
    }

    pub fn words_of(&self, numbers: Range<usize>) -> impl Iterator<Item = u64> {
        self.values[numbers.start * self.words..numbers.end * self.words].iter().map(|word| word.load(Relaxed))
    }

    pub fn clear(&mut self) {
        self.index.iter().for_each(|entry| entry.store(0, Relaxed));
        (self.next, self.unused) = Default::default();
    }

    /// Sets `numbers` to those of `values` (laid end to end), and tells whether none of them is [`MISSING`].
    pub fn number_all(&self, values: &[u64], numbers: &mut Vec<u32>) -> bool {
        numbers.resize(values.len() / self.words, 0);
        let mut groups = values.chunks(GROUP * self.words).zip(numbers.chunks_mut(GROUP));
        at_best(
            #[inline(always)]
            || {
                let mut is_whole = true;
                for (values, numbers) in &mut groups {
                    is_whole &= at_width(
                        self.words,
                        #[inline(always)]
                        |words| self.number_group(words, values, numbers),
                    );
                }
                is_whole
            },
        )
    }

    #[inline(always)]
    fn home(&self, value: &[u64]) -> Home {
        let hash = quick_digest(value);
        (scale(hash, self.index.len()) as u32, (hash >> 8) as u32 & !self.number_mask)
    }

    /// The first entry from `at` on that is free or has `tag`.
    #[inline(always)]
    fn candidate(&self, at: &mut u32, tag: u32) -> u32 {
        loop {
            let entry = self.index[*at as usize].load(Acquire);
            if entry.min((entry ^ tag) & !self.number_mask) == 0 {
                return entry;
            }
            *at = self.after(*at);
        }
    }

    #[inline(always)]
    fn after(&self, at: u32) -> u32 {
        if at as usize + 1 == self.index.len() { 0 } else { at + 1 }
    }

    /// A look-up misses the cache twice: in the index, then in the values. Each pass prefetches one of the two for the
    /// whole group, so that the waits overlap.
    #[inline(always)]
    fn number_group(&self, words: usize, values: &[u64], numbers: &mut [u32]) -> bool {
        let (index, stored) = (&self.index[..], &self.values[..]);
        let mut homes = [(0, 0); GROUP];
        for (value, home) in values.chunks_exact(words).zip(&mut homes) {
            *home = self.home(value);
            prefetch(index, home.0 as usize);
        }
        for (number, (at, tag)) in numbers.iter_mut().zip(&mut homes) {
            *number = self.candidate(at, *tag) & self.number_mask;
            let end = *number as usize * words;
            prefetch(stored, end.saturating_sub(1));
            if words > 2 {
                prefetch(stored, end.saturating_sub(words));
            }
        }
        // Which values are new cannot be predicted, so they are listed without a branch.
        let (mut away, mut count) = ([0_u32; GROUP], 0);
        for ((value, number), position) in values.chunks_exact(words).zip(&mut *numbers).zip(0..) {
            let entry = *number;
            *number = entry.saturating_sub(1);
            let stored = stored[*number as usize * words..][..words].iter().zip(value);
            let difference = stored.fold(0, |bits, (stored, word)| bits | stored.load(Relaxed) ^ word);
            away[count % GROUP] = position;
            count += usize::from((difference != 0) | (entry == 0));
        }
        let mut is_whole = true;
        for position in away[..count].iter().map(|&position| position as usize) {
            let number = self.number(&values[position * words..][..words], homes[position]);
            numbers[position] = number.unwrap_or(MISSING);
            is_whole &= number.is_some();
        }
        is_whole
    }

    #[inline(always)]
    fn number(&self, value: &[u64], (mut at, tag): Home) -> Option<u32> {
        loop {
            let entry = match self.candidate(&mut at, tag) {
                0 => self.add(value, at, tag)?,
                entry => entry,
            };
            let number = (entry & self.number_mask) - 1;
            let stored = &self.values[number as usize * value.len()..][..value.len()];
            if stored.iter().zip(value).all(|(stored, &word)| stored.load(Relaxed) == word) {
                return Some(number);
            }
            at = self.after(at);
        }
    }

    /// Gives the entry that ends up at `at`. If another thread gets there first, a number goes unused.
    #[inline(always)]
    fn add(&self, value: &[u64], at: u32, tag: u32) -> Option<u32> {
        if self.is_full() {
            return None;
        }
        let (number, words) = (self.next.0.fetch_add(1, Relaxed), value.len());
        let place = self.values.get(number * words..(number + 1) * words)?;
        // The swap below waits for these stores, so those of a later value should not have to wait for memory.
        prefetch(&self.values, (number + 16) * words);
        place.iter().zip(value).for_each(|(place, &word)| place.store(word, Relaxed));
        let entry = tag | (number as u32 + 1);
        let rival = self.index[at as usize].compare_exchange(0, entry, AcqRel, Acquire).err();
        Some(rival.inspect(|_| lock(&self.unused).push(number as u32)).unwrap_or(entry))
    }

    fn grown_capacity(&self) -> usize {
        self.capacity * if self.bytes() < LARGE / 16 { 4 } else { 2 }
    }

    /// The size after [`Self::grow`].
    pub fn grown_bytes(&self) -> usize {
        Self::bytes_for(self.words, self.grown_capacity())
    }

    pub fn bytes_for(words: usize, capacity: usize) -> usize {
        4 * Self::index_len(capacity) + 8 * words * capacity
    }

    /// `None` if there is no memory, or no more numbers of [`NUMBER_BITS`] bits.
    pub fn grow(&mut self, pool: &mut Pool) -> Option<()> {
        self.grow_up_to(1 << NUMBER_BITS, pool)
    }

    pub fn grow_up_to(&mut self, most: usize, pool: &mut Pool) -> Option<()> {
        // Whole huge pages, so that each can be given back as soon as it is copied.
        let piece = (HUGE_PAGE / 8) >> self.words.trailing_zeros();
        let capacity = Some(self.grown_capacity()).filter(|&capacity| capacity <= most)?;
        let grown = Self::with_capacity(self.words, capacity)?;
        grown.next.0.store(self.capacity, Relaxed);
        let mut unused = lock(&self.unused).clone();
        unused.sort_unstable();
        pool.for_each(self.capacity.div_ceil(piece), &|index| {
            let numbers = index * piece..self.capacity.min((index + 1) * piece);
            let starts = numbers.clone().step_by(GROUP);
            starts.for_each(|start| self.copy_to(&grown, start..numbers.end.min(start + GROUP), &unused));
            self.values.release(numbers.start * self.words..numbers.end * self.words);
        });
        *lock(&grown.unused) = unused;
        *self = grown;
        Some(())
    }

    /// Gives a group of values the same numbers in `grown`, but for those that are `unused`, which is sorted.
    fn copy_to(&self, grown: &Self, numbers: Range<usize>, unused: &[u32]) {
        let place = numbers.start * self.words..numbers.end * self.words;
        let values: Vec<u64> = self.words_of(numbers.clone()).collect();
        grown.values[place].iter().zip(&values).for_each(|(place, &word)| place.store(word, Relaxed));
        let homes = values.chunks_exact(self.words).map(|value| grown.home(value));
        let homes: Vec<_> = homes.inspect(|home| prefetch(&grown.index, home.0 as usize)).collect();
        for (number, (mut at, tag)) in numbers.map(|number| number as u32).zip(homes) {
            if unused.binary_search(&number).is_err() {
                while grown.index[at as usize].compare_exchange(0, tag | (number + 1), Relaxed, Relaxed).is_err() {
                    at = grown.after(at);
                }
            }
        }
    }
}
