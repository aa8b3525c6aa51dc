//! The visited set: exactly the states seen so far. `docs/internals/state-store.md` explains the design.
//!
//! Threads insert through a shared reference until the store refuses. Then all pause, and one calls
//! [`Store::make_room`], which grows the table or spills it to disk.
//!
//! After a spill, duplicate detection is delayed (Stern and Dill, "Using magnetic disk instead of main memory in the
//! Murφ verifier", 1998). A state that the table lacks is only a *candidate*, and is new if [`Store::find_spilled`],
//! which looks for many at once, does not find it on disk.

mod bucket;
mod compression;
mod dictionary;
mod hash;
mod insertion;
mod keys;
mod numbering;
mod recent;
mod region;
mod runs;
mod state_runs;
mod table;
#[cfg(test)]
mod tests;
mod uncompressed;

use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashSet;

use self::compression::TreeCompressor;
use self::hash::InvertibleHash;
pub use self::hash::{digest, scale};
use self::insertion::Probes;
use self::keys::{Keys, LEAST_BYTES};
pub use self::numbering::{Numbering, Numbers};
pub use self::recent::RecentCache;
pub use self::region::Region;
use self::runs::{Run, SHARDS};
use self::uncompressed::Uncompressed;
use super::TransitionSystem;
use super::pool::{Padded, Pool};
use super::spill::disk_failure;
use crate::base::control::Cutoff;
use crate::base::processor::at_width;

/// The most to insert at once, in whole states of `words` words. It bounds how far a thread can overfill the table.
pub fn slice_words(words: usize) -> usize {
    if words <= 32 { 2048 * words } else { (64_usize << 10).next_multiple_of(words) }
}

/// How far what cannot spill may pass a small quota: the first dictionaries, and the indexes of the runs.
const SLACK: usize = 8 << 20;

pub struct Store<'a> {
    words: usize,
    compressor: Option<TreeCompressor>,
    /// The states that have no key. It exists once a dictionary is frozen.
    uncompressed: Option<Uncompressed>,
    hasher: InvertibleHash,
    keys: Keys,
    /// How many keys are in memory.
    len: Padded<AtomicUsize>,
    /// By shard. Empty until the store spills.
    runs: Vec<Run>,
    quota: usize,
    disk: Option<&'a Path>,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Scratch {
    compressor: compression::Scratch,
    keys: Vec<u64>,
    /// The states that have a key and those that have none, if there are any of those.
    keyed: Vec<u64>,
    keyless: Vec<u64>,
    probes: Probes,
    fresh: Vec<u32>,
}

impl Scratch {
    /// Says whether this thread is the only one that inserts, until it is told otherwise.
    pub fn set_alone(&mut self, is_alone: bool) {
        self.probes.is_alone = is_alone;
    }
}

/// One thread's candidates.
#[derive(Default)]
pub struct Candidates {
    /// The hashes of keys, by shard.
    shards: Vec<Vec<u64>>,
    len: usize,
    /// The numbers of uncompressed states.
    numbers: Vec<u32>,
}

impl Candidates {
    pub fn bytes(&self) -> usize {
        // Looking for an uncompressed state takes a hash and a number.
        8 * self.len + 16 * self.numbers.len()
    }
}

/// The candidates that turned out to be old.
pub struct Repeats {
    shards: Vec<FxHashSet<u64>>,
    numbers: FxHashSet<u32>,
}

impl<'a> Store<'a> {
    /// A store that holds at most `quota` bytes in memory, and the rest in the directory `disk`.
    pub fn new(system: &dyn TransitionSystem, quota: usize, disk: Option<&'a Path>) -> Result<Self, Cutoff> {
        let state_bits = system.state_bits();
        let compressor = || TreeCompressor::new(state_bits, |near| system.split_point(near)).ok_or(Cutoff::Memory);
        let hasher = InvertibleHash::new(state_bits);
        Ok(Self {
            words: system.words(),
            compressor: (state_bits > 64).then(compressor).transpose()?,
            uncompressed: None,
            hasher,
            keys: Keys::new(LEAST_BYTES, hasher).ok_or(Cutoff::Memory)?,
            len: Padded::default(),
            runs: Vec::new(),
            quota,
            disk,
        })
    }

    pub fn bytes(&self) -> usize {
        self.keys.bytes() + self.bytes_beside_keys()
    }

    fn bytes_beside_keys(&self) -> usize {
        self.compressor.as_ref().map_or(0, TreeCompressor::bytes)
            + self.uncompressed.as_ref().map_or(0, Uncompressed::bytes)
            + self.runs.iter().map(Run::memory_bytes).sum::<usize>()
    }

    /// Whether a look-up costs so much that [`RecentCache`] pays.
    pub fn is_large(&self) -> bool {
        self.len.0.load(Relaxed) > 1 << 14 || !self.runs.is_empty() || self.uncompressed.is_some()
    }

    pub fn has_spilled(&self) -> bool {
        !self.runs.is_empty() || self.uncompressed.as_ref().is_some_and(Uncompressed::has_spilled)
    }

    fn is_full(&self) -> bool {
        self.len.0.load(Relaxed) >= self.keys.capacity()
    }

    /// Adds at most [`slice_words`] of states. It appends the new ones to `fresh`, and those for which it needs room
    /// to `refused`.
    pub fn insert(
        &self,
        states: &[u64],
        scratch: &mut Scratch,
        fresh: &mut Vec<u64>,
        refused: &mut Vec<u64>,
        mut candidates: Option<&mut Candidates>,
    ) {
        let is_full = self.is_full() || self.uncompressed.as_ref().is_some_and(Uncompressed::is_full);
        if is_full || self.compress(states, scratch).is_none() {
            return refused.extend_from_slice(states);
        }
        if let Some(uncompressed) = &self.uncompressed {
            let mut candidates = candidates.as_deref_mut().filter(|_| uncompressed.has_spilled());
            uncompressed.insert(&scratch.keyless, refused, |state, number| {
                fresh.extend_from_slice(state);
                candidates.iter_mut().for_each(|list| list.numbers.push(number));
            });
        }
        let states = if scratch.keyless.is_empty() { states } else { &scratch.keyed };
        let keys = if self.compressor.is_some() { &scratch.keys } else { states };
        scratch.fresh.clear();
        self.keys.insert(keys, &mut scratch.probes, &mut scratch.fresh);
        self.len.0.fetch_add(scratch.fresh.len(), Relaxed);
        let positions = scratch.fresh.iter().map(|&position| position as usize);
        if let Some(candidates) = candidates.filter(|_| !self.runs.is_empty()) {
            candidates.shards.resize_with(SHARDS, Vec::new);
            candidates.len += positions.len();
            for hash in positions.clone().map(|position| self.hasher.hash(keys[position])) {
                candidates.shards[scale(hash, SHARDS)].push(hash);
            }
        }
        let start = fresh.len();
        fresh.resize(start + positions.len() * self.words, 0);
        at_width(
            self.words,
            #[inline(always)]
            |words| {
                for (copy, position) in fresh[start..].chunks_exact_mut(words).zip(positions) {
                    copy.copy_from_slice(&states[position * words..][..words]);
                }
            },
        );
    }

    /// For wide states, sets the `keys`, `keyless` and `keyed` of `scratch`. `None` if a dictionary is full.
    fn compress(&self, states: &[u64], scratch: &mut Scratch) -> Option<()> {
        let Some(compressor) = &self.compressor else { return Some(()) };
        compressor.compress(states, &mut scratch.compressor, &mut scratch.keys)?;
        scratch.keyless.clear();
        scratch.keyed.clear();
        let mut keyless = scratch.compressor.keyless.iter().peekable();
        if keyless.peek().is_some() {
            let mut states = states.chunks_exact(self.words).enumerate();
            scratch.keys.retain(|_| {
                let (position, state) = states.next().unwrap_or_default();
                let has_key = keyless.next_if_eq(&&position).is_none();
                if has_key { &mut scratch.keyed } else { &mut scratch.keyless }.extend_from_slice(state);
                has_key
            });
        }
        Some(())
    }

    /// Grows what is full, or else spills. There must be no candidate that has not been looked for on disk.
    pub fn make_room(&mut self, pool: &mut Pool) -> Result<(), Cutoff> {
        while let Some(full) = self.compressor.as_mut().and_then(TreeCompressor::full_dictionary) {
            let sizes = (full.bytes(), full.grown_bytes());
            if !self.grow_dictionary(sizes, pool)? {
                self.freeze_dictionary(pool)?;
            }
        }
        if let Some(uncompressed) = self.uncompressed.as_mut().filter(|uncompressed| uncompressed.is_full()) {
            uncompressed.spill(self.disk.ok_or(Cutoff::Memory)?)?;
        }
        if !self.is_full() {
            return Ok(());
        }
        let bytes = self.next_size().min(self.quota.saturating_sub(self.bytes_beside_keys()));
        let worthwhile = bytes > self.keys.bytes() + self.keys.bytes() / 16;
        match worthwhile.then(|| Keys::new(bytes, self.hasher)).flatten() {
            Some(larger) => {
                self.keys.move_to(&larger, self.hasher, pool);
                self.keys = larger;
                Ok(())
            }
            None => self.spill(0, pool),
        }
    }

    /// Grows the full dictionary from `old` to `new` bytes, if that leaves enough for the states themselves.
    fn grow_dictionary(&mut self, (old, new): (usize, usize), pool: &mut Pool) -> Result<bool, Cutoff> {
        let while_growing = self.bytes_beside_keys() + new;
        if while_growing > self.quota / 8 * 7 || while_growing - old > self.quota / 4 * 3 {
            return Ok(false);
        }
        self.leave_free(new, pool)?;
        let dictionary = self.compressor.as_mut().and_then(TreeCompressor::full_dictionary);
        Ok(dictionary.and_then(|dictionary| dictionary.grow(pool)).is_some())
    }

    /// From then on, the keys and the uncompressed states share what the dictionaries have left.
    fn freeze_dictionary(&mut self, pool: &mut Pool) -> Result<(), Cutoff> {
        if self.uncompressed.is_none() {
            let share = (self.quota.saturating_sub(self.bytes_beside_keys()) / 2).max(self.quota / 8);
            self.leave_free(share, pool)?;
            self.uncompressed = Some(Uncompressed::new(self.words, share).ok_or(Cutoff::Memory)?);
        }
        self.compressor.iter_mut().for_each(TreeCompressor::freeze_full_dictionary);
        Ok(())
    }

    fn leave_free(&mut self, bytes: usize, pool: &mut Pool) -> Result<(), Cutoff> {
        if self.bytes() + bytes > self.quota { self.spill(bytes, pool) } else { Ok(()) }
    }

    /// A small table grows in leaps. A large one stays within a budget of bytes for each state.
    fn next_size(&self) -> usize {
        let len = self.len.0.load(Relaxed);
        let bytes_each = if Keys::has_short_slots(11 * len, self.hasher) {
            11
        } else if self.compressor.is_some() {
            16
        } else {
            14
        };
        (bytes_each * len).max((40 * len).min(16 << 20))
    }

    /// Moves the keys to disk, and starts an empty table that leaves `spare` bytes of the quota free.
    fn spill(&mut self, spare: usize, pool: &mut Pool) -> Result<(), Cutoff> {
        let taken = self.bytes_beside_keys() + spare;
        let directory = self.disk.filter(|_| taken <= self.quota.saturating_add(SLACK)).ok_or(Cutoff::Memory)?;
        let room = self.quota.saturating_sub(taken).max(self.quota / 32);
        let merged =
            pool.map(SHARDS, &|shard| Run::merge(self.runs.get(shard), &self.keys, shard, self.hasher, directory));
        self.runs = merged.into_iter().collect::<Result<_, _>>().map_err(|error| disk_failure(directory, &error))?;
        let bytes = room.min(self.keys.bytes());
        // The full table goes before the empty one comes.
        self.keys = Keys::new(LEAST_BYTES, self.hasher).ok_or(Cutoff::Memory)?;
        self.keys = Keys::new(bytes, self.hasher).ok_or(Cutoff::Memory)?;
        self.len.0.store(0, Relaxed);
        Ok(())
    }

    /// Looks for all threads' candidates on disk. `None` if all are new.
    pub fn find_spilled(&self, candidates: &[Candidates], pool: &mut Pool) -> Result<Option<Repeats>, Cutoff> {
        let Some(directory) = self.disk else { return Ok(None) };
        let shards = if candidates.iter().any(|list| list.len > 0) { self.runs.len() } else { 0 };
        let found = pool.map(shards, &|shard| {
            let lists: Vec<_> =
                candidates.iter().filter_map(|list| list.shards.get(shard).map(Vec::as_slice)).collect();
            let mut hashes = lists.concat();
            hashes.sort_unstable();
            self.runs[shard].intersect(&hashes).map(FxHashSet::from_iter)
        });
        let shards: Vec<_> =
            found.into_iter().collect::<Result<_, _>>().map_err(|error| disk_failure(directory, &error))?;
        let numbers = candidates.iter().flat_map(|list| list.numbers.iter().copied());
        let numbers = self.uncompressed.as_ref().map(|states| states.find_spilled(numbers, pool)).transpose()?;
        let repeats = Repeats { shards, numbers: numbers.unwrap_or_default() };
        Ok((!repeats.numbers.is_empty() || repeats.shards.iter().any(|shard| !shard.is_empty())).then_some(repeats))
    }

    /// Those of `states`, all of which were inserted before, that are not among `repeats`.
    pub fn without_repeats(&self, states: &[u64], repeats: &Repeats) -> Result<Vec<u64>, Cutoff> {
        let (mut scratch, mut new) = (Scratch::default(), Vec::new());
        self.compress(states, &mut scratch).ok_or_else(|| Cutoff::Bug("a stored state has lost its key".into()))?;
        let states = if scratch.keyless.is_empty() { states } else { &scratch.keyed };
        let keys = if self.compressor.is_some() { &scratch.keys } else { states };
        for (state, hash) in states.chunks_exact(self.words).zip(keys.iter().map(|&key| self.hasher.hash(key))) {
            if !repeats.shards.get(scale(hash, SHARDS)).is_some_and(|shard| shard.contains(&hash)) {
                new.extend(state.iter().copied());
            }
        }
        let numbers = self.uncompressed.iter().flat_map(|uncompressed| uncompressed.numbers(&scratch.keyless));
        for (state, number) in scratch.keyless.chunks_exact(self.words).zip(numbers) {
            if !repeats.numbers.contains(&number) {
                new.extend_from_slice(state);
            }
        }
        Ok(new)
    }
}
