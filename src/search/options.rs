//! What a caller can ask of a search.

use std::path::PathBuf;
use std::sync::Arc;

use super::{CheckpointPlan, Peers, Recording};

/// A smaller memory limit counts as this one.
const LEAST_MEMORY: u64 = 256 << 10;

#[derive(Clone)]
pub struct Options {
    pub threads: usize,
    /// The search is cut short if there are more states than this.
    pub max_states: Option<u64>,
    /// The search is cut short once it has expanded the states at this depth.
    pub max_depth: Option<u64>,
    /// The most bytes that the search may hold in memory.
    pub memory: Option<u64>,
    /// Marks states without a transition as [`Marks::DEADLOCK`](super::Marks::DEADLOCK), which ends the search.
    pub stop_at_deadlock: bool,
    /// The directory for what does not fit in `memory`. With none, the search is cut short there.
    pub disk: Option<PathBuf>,
    /// The most states to keep as a sample of those that were expanded.
    pub sample: usize,
    pub recording: Recording,
    pub checkpoint: Option<CheckpointPlan>,
    /// The processes that run this same search, each on its share of the states.
    pub peers: Option<Arc<dyn Peers>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threads: 1,
            max_states: None,
            max_depth: None,
            memory: None,
            stop_at_deadlock: false,
            disk: None,
            sample: 0,
            recording: Recording::Off,
            checkpoint: None,
            peers: None,
        }
    }
}

/// How the memory limit is shared out, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Quotas {
    pub store: usize,
    /// For the levels at hand, and those kept for traces.
    pub queue: usize,
    /// For the threads' lists: candidates, states for other processes, and marked states.
    pub lists: usize,
    /// For the sizes of the levels. Only a search of millions of narrow levels gets near it, and its store is small.
    pub levels: usize,
}

impl Options {
    pub(super) fn quotas(&self) -> Quotas {
        let memory = self.memory.unwrap_or(u64::MAX).max(LEAST_MEMORY);
        let sixteenth = usize::try_from(memory).unwrap_or(usize::MAX) / 16;
        // A list may have reserved twice what it holds, so the last sixteenth is left for that.
        Quotas { store: 12 * sixteenth, queue: 2 * sixteenth, lists: sixteenth, levels: (4 * sixteenth).max(64 << 20) }
    }
}
