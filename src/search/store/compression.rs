//! Tree compression: a state of several words becomes a key of one (Laarman, van de Pol and Weber, "Parallel recursive
//! state compression for free", 2011). Our tree has one level, with three leaves.
//!
//! A state is split into three parts, each of which takes far fewer values than the whole. A dictionary numbers each
//! part's values, and the three numbers make the key:
//!
//! ```text
//! state        key
//! A | B | C    0, 0, 0
//! A | D | C    0, 1, 0    only D is stored anew
//! E | D | C    1, 1, 0
//! ```
//!
//! A dictionary that has no room to grow is *frozen*, and a state with a part that it lacks gets no key.
//!
//! Invariants: two states have the same key only if they are equal, and whether a state has a key never changes.

use std::ops::{Range, RangeInclusive};

use super::dictionary::{Dictionary, MISSING, NUMBER_BITS};
use crate::base::processor::{at_best, at_width};

/// The bits of a key that each part gets while all three numbers are small.
const SMALL_BITS: u32 = 21;

/// A part of at most this many bits is its own number.
const PLAIN_BITS: usize = SMALL_BITS as usize;

/// A state of up to this many bits is split so that two parts need no dictionary, and the third has at most 32 bits.
const BARELY_WIDE: usize = 2 * PLAIN_BITS + 32;

pub struct TreeCompressor {
    words: usize,
    parts: [Range<usize>; 3],
    /// One for each part, and lastly one for pairs of numbers.
    dictionaries: [Dictionary; 4],
    /// Set only between rounds, since a dictionary that has just become full may still be taking a value.
    frozen: [bool; 4],
    small_bits: u32,
}

#[derive(Default)]
pub struct Scratch {
    values: Vec<u64>,
    numbers: [Vec<u32>; 3],
    /// The positions of the states that got no key in the last call, in order.
    pub keyless: Vec<usize>,
}

impl TreeCompressor {
    /// `split_point` picks the best place for a cut from a range of bits.
    pub fn new(state_bits: usize, split_point: impl Fn(RangeInclusive<usize>) -> usize) -> Option<Self> {
        let [low, high] = [1, 2].map(|cut| match state_bits {
            ..=BARELY_WIDE => cut * PLAIN_BITS,
            _ => split_point((4 * cut - 1) * state_bits / 12..=(4 * cut + 1) * state_bits / 12),
        });
        let parts = [0..low, low..high, high..state_bits];
        let [first, second, third] = parts.each_ref().map(|part| Dictionary::new(part.len().div_ceil(64)));
        let dictionaries = [first?, second?, third?, Dictionary::new(1)?];
        Some(Self { words: state_bits.div_ceil(64), parts, dictionaries, frozen: [false; 4], small_bits: SMALL_BITS })
    }

    /// Lets a test reach the keys of large numbers with few states.
    #[cfg(test)]
    pub fn with_small_bits(self, small_bits: u32) -> Self {
        Self { small_bits, ..self }
    }

    pub fn bytes(&self) -> usize {
        self.dictionaries.iter().map(Dictionary::bytes).sum()
    }

    fn full_index(&self) -> Option<usize> {
        (0..self.dictionaries.len()).find(|&index| self.dictionaries[index].is_full() && !self.frozen[index])
    }

    /// One that must grow or be frozen.
    pub fn full_dictionary(&mut self) -> Option<&mut Dictionary> {
        self.full_index().map(|index| &mut self.dictionaries[index])
    }

    pub fn freeze_full_dictionary(&mut self) {
        self.full_index().into_iter().for_each(|index| self.frozen[index] = true);
    }

    #[inline(always)]
    fn number_all(&self, dictionary: usize, values: &[u64], numbers: &mut Vec<u32>) -> Option<()> {
        (self.dictionaries[dictionary].number_all(values, numbers) || self.frozen[dictionary]).then_some(())
    }

    /// Sets `keys` to those of `states`. `None` if a dictionary must grow first.
    pub fn compress(&self, states: &[u64], scratch: &mut Scratch, keys: &mut Vec<u64>) -> Option<()> {
        at_best(
            #[inline(always)]
            || self.compress_inline(states, scratch, keys),
        )
    }

    #[inline(always)]
    fn compress_inline(&self, states: &[u64], scratch: &mut Scratch, keys: &mut Vec<u64>) -> Option<()> {
        scratch.keyless.clear();
        for (index, (part, numbers)) in self.parts.iter().zip(&mut scratch.numbers).enumerate() {
            // A known width lets the loop use vectors.
            at_width(
                self.words,
                #[inline(always)]
                |words| extract(states, words, part, &mut scratch.values),
            );
            if part.len() <= PLAIN_BITS {
                numbers.clear();
                numbers.extend(scratch.values.iter().map(|&value| value as u32));
            } else {
                self.number_all(index, &scratch.values, numbers)?;
            }
        }
        let [first, second, third] = &scratch.numbers;
        let triples = || first.iter().zip(second).zip(third).map(|((&a, &b), &c)| [a, b, c].map(u64::from));
        keys.clear();
        keys.extend(triples().map(|[a, b, c]| a << (2 * SMALL_BITS) | b << SMALL_BITS | c));
        let is_large = |[a, b, c]: [u64; 3]| (a | b | c) >> self.small_bits != 0;
        if !triples().fold(false, |any, triple| any | is_large(triple)) {
            return Some(());
        }
        // The two smallest numbers are numbered again as a pair, which leaves room for the largest.
        let (mut paired, mut pairs) = (Vec::new(), Vec::new());
        scratch.values.clear();
        for (position, triple) in triples().enumerate().filter(|(_, triple)| is_large(*triple)) {
            let largest = (0..3).max_by_key(|&part| triple[part]).unwrap_or(0);
            if triple[largest] == u64::from(MISSING) {
                scratch.keyless.push(position);
                continue;
            }
            paired.push(position);
            scratch.values.push(triple[(largest + 1) % 3] << 32 | triple[(largest + 2) % 3]);
            keys[position] = 1 << 63 | (largest as u64) << (2 * NUMBER_BITS) | triple[largest] << NUMBER_BITS;
        }
        self.number_all(3, &scratch.values, &mut pairs)?;
        for (position, pair) in paired.into_iter().zip(pairs) {
            match pair {
                MISSING => scratch.keyless.push(position),
                pair => keys[position] |= u64::from(pair),
            }
        }
        scratch.keyless.sort_unstable();
        Some(())
    }

    /// Writes the state that has `key` to `state`, which is zero.
    pub fn decompress(&self, key: u64, state: &mut [u64]) {
        let field = |start: u32, bits: u32| (key >> start) as u32 & ((1 << bits) - 1);
        let mut numbers = [2, 1, 0].map(|place| field(place * SMALL_BITS, SMALL_BITS));
        if key >> 63 == 1 {
            let pair = self.dictionaries[3].value(field(0, NUMBER_BITS)).sum::<u64>();
            numbers = [field(NUMBER_BITS, NUMBER_BITS), (pair >> 32) as u32, pair as u32];
            numbers.rotate_right(field(2 * NUMBER_BITS, 2) as usize);
        }
        for ((part, dictionary), number) in self.parts.iter().zip(&self.dictionaries).zip(numbers) {
            let deposit = |(start, bits): (usize, u64)| {
                state[start / 64] |= bits << (start % 64);
                state.get_mut(start / 64 + 1).into_iter().for_each(|word| *word |= bits >> 1 >> (63 - start % 64));
            };
            let starts = part.clone().step_by(64);
            if part.len() <= PLAIN_BITS {
                starts.zip([number.into()]).for_each(deposit);
            } else {
                starts.zip(dictionary.value(number)).for_each(deposit);
            }
        }
    }
}

/// Sets `values` to the bits `part` of each state.
#[inline(always)]
fn extract(states: &[u64], words: usize, part: &Range<usize>, values: &mut Vec<u64>) {
    let width = part.len().div_ceil(64);
    values.resize(states.len() / words * width, 0);
    for (column, start) in part.clone().step_by(64).enumerate() {
        let bits = (part.end - start).min(64);
        let [low, high] = [start, start + bits - 1].map(|bit| (bit / 64).min(words - 1));
        let (shift, mask) = (start % 64, u64::MAX >> (64 - bits));
        let read = |state: &[u64]| (state[low] >> shift | state[high] << 1 << (63 - shift)) & mask;
        if width == 1 {
            values.iter_mut().zip(states.chunks_exact(words)).for_each(|(value, state)| *value = read(state));
        } else {
            let values = values.chunks_exact_mut(width).zip(states.chunks_exact(words));
            values.for_each(|(value, state)| value[column] = read(state));
        }
    }
}
