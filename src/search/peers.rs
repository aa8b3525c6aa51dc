//! The other processes of a cluster, as a search sees them.
//!
//! Invariant: all processes make the same exchanges in the same order, and decide only on what they have exchanged.
//! So each ends with the same result.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::store::{digest, scale};
use crate::control::Cutoff;

pub trait Peers: Send + Sync {
    /// This process's number.
    fn index(&self) -> usize;

    fn count(&self) -> usize;

    /// Sends one message to each process, this one too, and waits for one from each. It fails if one is lost.
    fn exchange(&self, messages: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Cutoff>;
}

/// What an exchange is about. Processes that disagree on it have fallen out of step.
#[derive(Clone, Copy)]
pub enum Topic {
    Checkpoints,
    States,
    Level,
    Totals,
    History,
    Predecessors,
}

impl dyn Peers + '_ {
    pub fn exchange_on(&self, topic: Topic, mut messages: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Cutoff> {
        messages.iter_mut().for_each(|message| message.push(topic as u8));
        let mut replies = self.exchange(messages)?;
        if replies.iter_mut().all(|reply| reply.pop() == Some(topic as u8)) { Ok(replies) } else { Err(out_of_step()) }
    }
}

/// Every process's `value`, in the order of the processes.
pub fn gather<T: Serialize + DeserializeOwned>(
    peers: Option<&dyn Peers>,
    topic: Topic,
    value: T,
) -> Result<Vec<T>, Cutoff> {
    let Some(peers) = peers else { return Ok(vec![value]) };
    let message = serde_json::to_vec(&value).map_err(|error| Cutoff::Other(error.to_string()))?;
    let replies = peers.exchange_on(topic, vec![message; peers.count()])?;
    replies.iter().map(|reply| serde_json::from_slice(reply).map_err(|_| out_of_step())).collect()
}

/// The process that stores a state. Checkpoints rely on this never changing.
pub(super) fn owner(state: &[u64], processes: usize) -> usize {
    scale(digest(&[digest(state)]), processes)
}

fn out_of_step() -> Cutoff {
    Cutoff::Other("the processes of the cluster fell out of step, as when only one of them is stopped".into())
}
