//! The parts of the store that a search of few states does not reach.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::bucket::{Scalar, Slot};
use super::compression::{Scratch, TreeCompressor};
use super::hash::InvertibleHash;
use super::insertion::Probes;
use super::keys::hash_range;
use super::table::Table;

/// Distinct keys of `bits` bits, the least and the greatest among them.
fn keys(bits: usize, count: u64) -> BTreeSet<u64> {
    let mask = u64::MAX >> (64 - bits);
    (0..count).map(|index| index.wrapping_mul(0x2545_F491_4F6C_DD1D) & mask).chain([mask]).collect()
}

#[test]
fn a_hash_gives_its_key_back() {
    for bits in 1..=64 {
        let hasher = InvertibleHash::new(bits);
        assert!(keys(bits, 200).into_iter().all(|key| hasher.key(hasher.hash(key)) == key));
    }
}

/// Overfills a table, so that windows and the stash are used, with the widest keys that its slots allow.
fn assert_exact_when_overfull<S: Slot>(homes: usize, is_alone: bool) {
    let bits = (1..=64).rfind(|&bits| Table::<S>::fits(homes, InvertibleHash::new(bits))).unwrap();
    let hasher = InvertibleHash::new(bits);
    let table = Table::<S>::new(homes, hasher).unwrap();
    let extremes = [0, u64::MAX << hasher.unused_bits()].map(|hash| hasher.key(hash));
    let keys = Vec::from_iter(&keys(bits, 2 * table.slots() as u64) | &extremes.into());
    let (mut probes, mut fresh) = (Probes::default(), Vec::new());
    probes.is_alone = is_alone;
    probes.insert_with(Scalar, &table, &keys[..keys.len() / 2], &mut fresh);
    probes.insert(&table, &keys.repeat(2), &mut fresh);
    probes.insert_with(Scalar, &table, &keys, &mut fresh);
    fresh.iter_mut().for_each(|position| *position %= keys.len() as u32);
    fresh.sort_unstable();
    assert_eq!(fresh, Vec::from_iter(0..keys.len() as u32));
    let mut stored = Vec::new();
    (0..8).for_each(|part| table.for_each(hash_range(part, 8), |hash| stored.push(hasher.key(hash))));
    stored.sort_unstable();
    assert_eq!(stored, keys);
}

#[test]
fn a_table_loses_nothing() {
    for homes in [128, 129, 255, 1000] {
        for is_alone in [false, true] {
            assert_exact_when_overfull::<AtomicU32>(homes, is_alone);
            assert_exact_when_overfull::<AtomicU64>(homes, is_alone);
        }
    }
}

#[test]
fn large_numbers_still_give_distinct_keys() {
    let compressor = TreeCompressor::new(192, |near| near.start().midpoint(*near.end())).unwrap().with_small_bits(2);
    let states: Vec<u64> = (0..12 * 12 * 12).flat_map(|index| [index % 12, index / 12 % 12, index / 144]).collect();
    let (mut first, mut second) = (Vec::new(), Vec::new());
    compressor.compress(&states, &mut Scratch::default(), &mut first).unwrap();
    compressor.compress(&states, &mut Scratch::default(), &mut second).unwrap();
    assert_eq!(first, second);
    assert_eq!(decompressed(&compressor, &first, 3), states);
    assert_eq!(BTreeSet::from_iter(first).len(), 12 * 12 * 12);
}

fn decompressed(compressor: &TreeCompressor, keys: &[u64], words: usize) -> Vec<u64> {
    let mut states = vec![0; keys.len() * words];
    keys.iter().zip(states.chunks_exact_mut(words)).for_each(|(&key, state)| compressor.decompress(key, state));
    states
}

#[test]
fn every_bit_of_a_state_reaches_its_key() {
    let ends: [fn(RangeInclusive<usize>) -> usize; 2] = [|near| *near.start(), |near| *near.end()];
    for (bits, split_point) in
        (65..140).chain([192, 250, 400, 500]).flat_map(|bits| ends.map(|split_point| (bits, split_point)))
    {
        let words = usize::div_ceil(bits, 64);
        let mut states = vec![0; (bits + 1) * words];
        (0..bits).for_each(|bit| states[bit * words + bit / 64] = 1 << (bit % 64));
        let (compressor, mut keys) = (TreeCompressor::new(bits, split_point).unwrap(), Vec::new());
        compressor.compress(&states, &mut Scratch::default(), &mut keys).unwrap();
        assert_eq!(decompressed(&compressor, &keys, words), states, "{bits} bits");
        assert_eq!(BTreeSet::from_iter(keys).len(), bits + 1, "{bits} bits");
    }
}
