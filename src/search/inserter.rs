//! What each thread does with successors: drop the recent ones, set aside those of other processes, store the rest.

use super::Peers;
use super::peers::owner;
use super::spill::{BLOCK_WORDS, Block};
use super::store::{Candidates, RecentCache, Scratch, slice_words};
use super::worker::Round;
use crate::base::control::Cutoff;

/// A thread pauses for an exchange when it has this many bytes for other processes.
const OUTBOX_BYTES: usize = 1 << 20;

/// What becomes of the states that a thread is given to insert.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InsertMode {
    /// The new ones make the next level.
    Queue,
    /// They come from a checkpoint or a graph, so they are distinct and already in the queue. They are only stored.
    Restore,
    /// The search ends with this level, which is expanded only for its marks.
    Drop,
}

#[derive(Default)]
pub struct Inserter {
    /// States for the next level: the full blocks, and the rest.
    pub blocks: Vec<Block>,
    pub fresh: Vec<u64>,
    pub candidates: Candidates,
    /// States that other processes own.
    pub outbox: Vec<u64>,
    /// States that wait until the store has made room.
    pub refused: Vec<u64>,
    recent: RecentCache,
    scratch: Scratch,
}

impl Inserter {
    /// Whether it holds so much that the round must pause.
    pub fn is_full(&self, round: &Round) -> bool {
        !self.refused.is_empty()
            || size_of_val(&self.outbox[..]) > OUTBOX_BYTES
            || self.candidates.bytes() > round.list_quota
    }

    /// How many states it has for the next level, or a few less.
    pub fn found(&self, words: usize) -> u64 {
        (self.blocks.len() * BLOCK_WORDS / words) as u64
    }

    /// Takes states that any process may own.
    pub fn add_successors(&mut self, round: &Round, successors: &mut Vec<u64>) -> Result<(), Cutoff> {
        if round.insert_mode == InsertMode::Drop {
            return Ok(());
        }
        if round.store.is_large() {
            self.recent.drop_repeats(successors, round.words);
        }
        match (round.peers, round.words) {
            (None, _) => {}
            (Some(peers), 1) => split_by_owner(1, peers, successors, &mut self.outbox),
            (Some(peers), 2) => split_by_owner(2, peers, successors, &mut self.outbox),
            (Some(peers), words) => split_by_owner(words, peers, successors, &mut self.outbox),
        }
        self.insert(round, successors)
    }

    /// Takes states that this process owns.
    pub fn insert(&mut self, round: &Round, states: &[u64]) -> Result<(), Cutoff> {
        if round.insert_mode == InsertMode::Drop {
            return Ok(());
        }
        self.scratch.set_alone(round.shares.threads == 1);
        for slice in states.chunks(slice_words(round.words)) {
            let candidates = (round.insert_mode == InsertMode::Queue).then_some(&mut self.candidates);
            round.store.insert(slice, &mut self.scratch, &mut self.fresh, &mut self.refused, candidates);
            if round.insert_mode == InsertMode::Restore {
                self.fresh.clear();
            } else if self.fresh.len() >= BLOCK_WORDS {
                self.blocks.push(round.spiller.seal(&self.fresh)?);
                self.fresh.clear();
            }
        }
        if self.is_full(round) {
            round.pause();
        }
        Ok(())
    }
}

/// Whose a state is cannot be predicted, so each is copied to both lists, and only one of the two ends moves on.
#[inline(always)]
fn split_by_owner(words: usize, peers: &dyn Peers, ours: &mut Vec<u64>, theirs: &mut Vec<u64>) {
    let (index, processes) = (peers.index(), peers.count());
    let (mut kept, mut sent) = (0, theirs.len());
    theirs.resize(sent + ours.len(), 0);
    for start in (0..ours.len()).step_by(words) {
        let copy = &mut theirs[sent..sent + words];
        copy.copy_from_slice(&ours[start..start + words]);
        ours[kept..kept + words].copy_from_slice(copy);
        let step = words * usize::from(owner(copy, processes) == index);
        (kept, sent) = (kept + step, sent + words - step);
    }
    ours.truncate(kept);
    theirs.truncate(sent);
}
