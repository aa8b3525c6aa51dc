//! What alpha-beta has found out about states, shared by its threads.
//!
//! Invariant: an entry has its whole state, so what is read under a state is true of it. Entries may be lost: a full
//! bucket drops the one that took the least work, and a bucket that another thread is writing counts as empty.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize, fence};

use super::BEST_SCORE;
use crate::base::control::Control;
use crate::base::parallel::on_threads;
use crate::base::processor::prefetch;
use crate::search::{Region, scale};

/// With states of two words, a bucket is one cache line.
const WAYS: usize = 3;
/// A 32-bit version, which is odd during a write, and then 32 bits for each entry. The states follow.
const HEADER_WORDS: usize = 2;
/// A thread moves so many to a larger table, and then frees them.
const BUCKETS_AT_ONCE: usize = 1 << 17;
const FIRST_BYTES: usize = 1 << 20;
/// From here on the table doubles. A smaller one grows fourfold, which moves fewer entries.
const LARGE_BYTES: usize = 64 << 20;

/// The least and the most that a score can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub low: u8,
    pub high: u8,
}

impl Bounds {
    pub const UNKNOWN: Self = Self { low: 0, high: BEST_SCORE };

    /// Whether they tell if the score is at least `threshold`.
    pub fn decide(self, threshold: u8) -> bool {
        self.low >= threshold || self.high < threshold
    }

    pub fn meet(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    /// The same for the opponent, as if the scores added up to the best one.
    pub fn flipped_if(self, flip: bool) -> Self {
        if flip { Self { low: BEST_SCORE - self.high, high: BEST_SCORE - self.low } } else { self }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    /// Of the first role's score.
    bounds: Bounds,
    /// The threshold of the last search. If the bounds do not decide it, a fault or a cycle stands in the way.
    threshold: u8,
    /// The bits in the count of positions that it took. It is 0 only where there is no entry.
    work: u8,
}

impl Entry {
    fn unpack(bits: u32) -> Self {
        let [low, high, threshold, work] = bits.to_le_bytes();
        Self { bounds: Bounds { low, high }, threshold, work }
    }

    fn pack(self) -> u32 {
        u32::from_le_bytes([self.bounds.low, self.bounds.high, self.threshold, self.work])
    }
}

pub struct Table {
    words: Region<AtomicU64>,
    buckets: usize,
    state_words: usize,
    max_bytes: usize,
}

impl Table {
    /// `None` if the system has no memory to give.
    pub fn new(state_words: usize, max_bytes: usize) -> Option<Self> {
        // A table that could not grow much takes all that it may at once.
        Self::of_size(state_words, if max_bytes < 8 * FIRST_BYTES { max_bytes } else { FIRST_BYTES }, max_bytes)
    }

    fn of_size(state_words: usize, bytes: usize, max_bytes: usize) -> Option<Self> {
        let bucket_words = HEADER_WORDS + WAYS * state_words;
        let buckets = (bytes / 8 / bucket_words).max(1);
        Some(Self { words: Region::zeroed(buckets * bucket_words)?, buckets, state_words, max_bytes })
    }

    pub fn bytes(&self) -> usize {
        self.words.bytes()
    }

    /// While it grows, the old table and the new one must fit together.
    fn next_bytes(&self) -> Option<usize> {
        let wanted = self.bytes().saturating_mul(if self.bytes() < LARGE_BYTES { 4 } else { 2 });
        Some(wanted.min(self.max_bytes.saturating_sub(self.bytes()))).filter(|&next| next / 5 * 4 > self.bytes())
    }

    /// With so many entries it should grow, as many buckets overflow.
    pub fn crowded_at(&self) -> u64 {
        self.next_bytes().map_or(u64::MAX, |_| (self.buckets * WAYS / 4 * 3) as u64)
    }

    /// If the system has no memory for that, it keeps its size for good. If time runs out, it loses entries.
    pub fn grow(&mut self, threads: usize, control: &Control) {
        let Some(larger) = self.next_bytes().and_then(|bytes| Self::of_size(self.state_words, bytes, self.max_bytes))
        else {
            self.max_bytes = 0;
            return;
        };
        let old = std::mem::replace(self, larger);
        let bucket_words = HEADER_WORDS + WAYS * self.state_words;
        let (part_words, taken) = (BUCKETS_AT_ONCE * bucket_words, AtomicUsize::new(0));
        on_threads(threads.min(old.buckets.div_ceil(BUCKETS_AT_ONCE)), |_| {
            let mut state = vec![0; self.state_words];
            while control.cutoff().is_none()
                && let part = taken.fetch_add(1, Relaxed)
                && let Some(words) = old.words.chunks(part_words).nth(part)
            {
                words.chunks_exact(bucket_words).for_each(|bucket| self.adopt(bucket, &mut state));
                old.words.release(part * part_words..(part + 1) * part_words);
            }
        });
    }

    /// Copies the entries of another table's bucket. `state` is scratch.
    fn adopt(&self, bucket: &[AtomicU64], state: &mut [u64]) {
        let states = bucket[HEADER_WORDS..].chunks_exact(state.len());
        for (stored, bits) in states.zip(entries(bucket[0].load(Relaxed), bucket)).filter(|(_, bits)| *bits != 0) {
            state.iter_mut().zip(stored).for_each(|(word, stored)| *word = stored.load(Relaxed));
            self.write(hash(state), state, Entry::unpack(bits));
        }
    }

    #[inline(always)]
    fn start(&self, hash: u64) -> usize {
        scale(hash, self.buckets) * (HEADER_WORDS + WAYS * self.state_words)
    }

    #[inline(always)]
    fn bucket(&self, hash: u64) -> &[AtomicU64] {
        &self.words[self.start(hash)..][..HEADER_WORDS + WAYS * self.state_words]
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        let start = self.start(hash);
        prefetch(&self.words, start);
        prefetch(&self.words, start + HEADER_WORDS + WAYS * self.state_words - 1);
    }

    /// The bounds of a state, if a search with this threshold would add nothing to them.
    #[inline(always)]
    pub fn settled(&self, hash: u64, state: &[u64], threshold: u8) -> Option<Bounds> {
        let bucket = self.bucket(hash);
        let header = bucket[0].load(Acquire);
        let entry = Entry::unpack(entries(header, bucket)[find(bucket, state)?]);
        fence(Acquire);
        let is_whole = header & 1 == 0 && bucket[0].load(Relaxed) == header && entry.work > 0;
        (is_whole && (entry.bounds.decide(threshold) || entry.threshold == threshold)).then_some(entry.bounds)
    }

    /// Notes what a search of so many positions has found. It says whether there is now one entry more.
    #[inline(always)]
    pub fn note(&self, hash: u64, state: &[u64], (bounds, threshold): (Bounds, u8), positions: u64) -> bool {
        self.write(hash, state, Entry { bounds, threshold, work: (positions | 1).ilog2() as u8 + 1 })
    }

    #[inline(always)]
    fn write(&self, hash: u64, state: &[u64], mut entry: Entry) -> bool {
        let bucket = self.bucket(hash);
        let header = bucket[0].load(Relaxed) & !1;
        if bucket[0].compare_exchange(header, header | 1, Acquire, Relaxed).is_err() {
            return false;
        }
        fence(Release);
        let mut all = entries(header, bucket);
        let known = find(bucket, state).filter(|&way| all[way] != 0);
        let way = known.or_else(|| (0..WAYS).min_by_key(|&way| Entry::unpack(all[way]).work)).unwrap_or(0);
        let old = Entry::unpack(all[way]);
        if known.is_some() {
            (entry.bounds, entry.work) = (entry.bounds.meet(old.bounds), entry.work.max(old.work));
        }
        let stored = &bucket[HEADER_WORDS + way * self.state_words..];
        stored.iter().zip(state).for_each(|(stored, &word)| stored.store(word, Relaxed));
        all[way] = entry.pack();
        bucket[1].store(u64::from(all[1]) | u64::from(all[2]) << 32, Relaxed);
        bucket[0].store(u64::from((header as u32).wrapping_add(2)) | u64::from(all[0]) << 32, Release);
        old.work == 0
    }
}

/// Its high bits choose the bucket. All of its bits depend on all of the state's.
#[inline(always)]
pub fn hash(state: &[u64]) -> u64 {
    state.iter().fold(0x243f_6a88_85a3_08d3, |hash, word| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xbf58_476d_1ce4_e5b9)
    })
}

#[inline(always)]
fn entries(header: u64, bucket: &[AtomicU64]) -> [u32; WAYS] {
    let second = bucket[1].load(Relaxed);
    [(header >> 32) as u32, second as u32, (second >> 32) as u32]
}

/// Ways fill in order, so an empty one, whose words are zeros, never hides an entry.
#[inline(always)]
fn find(bucket: &[AtomicU64], state: &[u64]) -> Option<usize> {
    (0..WAYS).find(|way| {
        let stored = &bucket[HEADER_WORDS + way * state.len()..];
        stored.iter().zip(state).all(|(stored, &word)| stored.load(Relaxed) == word)
    })
}
