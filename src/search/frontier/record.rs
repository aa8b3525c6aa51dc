//! The frontier of a search that records its graph.
//!
//! Invariant: while there is a recorder, a state's position in the queue is its number in the graph.

use super::{Frontier, Level};
use crate::base::control::Cutoff;
use crate::search::graph::{Recorded, Recorder};
use crate::search::pool::Pool;
use crate::search::spill::BLOCK_WORDS;

impl Frontier<'_> {
    /// For a search that has no state yet.
    pub fn record_nothing(&mut self) {
        self.recorder = None;
    }

    /// Ends the recording. There are so many initial states.
    pub fn take_graph(&mut self, initial: u64) -> Recorded {
        let graph = self.recorder.take().and_then(|recorder| recorder.finish(initial as u32));
        graph.map_or_else(|| std::mem::take(&mut self.recorded), |graph| Recorded::Whole(graph.into()))
    }

    /// Puts the states that have been numbered since the last call on the queue.
    pub(super) fn enqueue_recorded(&mut self, pool: &mut Pool) -> Result<(), Cutoff> {
        let Some(numbering) = self.recorder.as_ref().map(Recorder::numbering) else { return Ok(()) };
        let (first, block) = (self.queue.len() as usize, BLOCK_WORDS.div_ceil(self.system.words()));
        let start = |index: usize| first + index * block;
        let count = (numbering.len() - first) / block;
        if count > 0 {
            let blocks = pool.map(count, &|index| self.spiller.seal(&numbering.states(start(index)..start(index + 1))));
            blocks.into_iter().try_for_each(|block| self.queue.push(block?, &self.spiller))?;
        }
        self.queue.extend(&numbering.states(start(count)..numbering.len()), &self.spiller)
    }

    /// Goes on without the graph, in the middle of a level: its states move to the store, which can spill.
    pub(super) fn leave_graph(&mut self, level: &Level, pool: &mut Pool) -> Result<(), Cutoff> {
        let Some(recorder) = self.recorder.take() else { return Ok(()) };
        let is_required = recorder.is_required();
        let (numbering, recorded) = recorder.abandon();
        self.recorded = recorded;
        if is_required {
            return Err(Cutoff::Memory);
        }
        let (waiting, block) = (std::mem::take(&mut self.tasks), BLOCK_WORDS.div_ceil(self.system.words()) as u64);
        self.refill(level, pool, &|_, rest| {
            Ok(numbering.states(rest.start as usize..rest.end.min(rest.start + block) as usize))
        })?;
        self.tasks = waiting;
        Ok(())
    }
}
