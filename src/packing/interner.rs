//! Numbers for values that are too large to be flat. A number depends on timing, so it is only ever compared.

use std::hash::BuildHasher;
use std::sync::{PoisonError, RwLock};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::model::Value;

pub const HANDLE_BITS: usize = 32;
const SHARDS: usize = 64;

/// Equal values get equal handles, on every thread.
#[derive(Debug)]
pub struct Interner(Vec<RwLock<Shard>>);

#[derive(Debug, Default)]
struct Shard {
    values: Vec<Value>,
    /// Hashes, with positions in `values`.
    positions: HashTable<(u64, usize)>,
}

impl Shard {
    fn position(&self, hash: u64, value: &Value) -> Option<usize> {
        let found = self.positions.find(hash, |&(other, position)| other == hash && self.values[position] == *value);
        found.map(|&(_, position)| position)
    }

    fn insert(&mut self, hash: u64, value: &Value) -> usize {
        self.position(hash, value).unwrap_or_else(|| {
            self.positions.insert_unique(hash, (hash, self.values.len()), |&(hash, _)| hash);
            self.values.push(value.clone());
            self.values.len() - 1
        })
    }
}

impl Interner {
    pub fn new() -> Self {
        Self((0..SHARDS).map(|_| RwLock::default()).collect())
    }

    pub fn handle(&self, value: &Value) -> u64 {
        let hash = FxBuildHasher.hash_one(value);
        let number = (hash >> 32) as usize % SHARDS;
        let shard = &self.0[number];
        let known = shard.read().unwrap_or_else(PoisonError::into_inner).position(hash, value);
        let position =
            known.unwrap_or_else(|| shard.write().unwrap_or_else(PoisonError::into_inner).insert(hash, value));
        u64::from(u32::try_from(position * SHARDS + number).expect("memory ends long before 2^32 large values"))
    }

    pub fn value(&self, handle: u64) -> Value {
        let shard = self.0[handle as usize % SHARDS].read().unwrap_or_else(PoisonError::into_inner);
        shard.values[handle as usize / SHARDS].clone()
    }
}
