//! What each thread does with its share of a level: expand, note the marks, insert.
//!
//! Invariant: a thread that pauses leaves all that it took and did not finish in [`Worker::leftovers`],
//! [`Worker::prolific`] or its inserter. So every state is counted once, and every successor reaches the store.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::graph::{Recorder, RecorderScratch};
use super::inserter::{InsertMode, Inserter};
use super::observer::MarkedStates;
use super::queue::LevelQueue;
use super::share::{BatchSizer, Shares};
use super::spill::Spiller;
use super::store::Store;
use super::{Batch, Expander, Mark, Marks, Peers, TransitionSystem, Transitions};
use crate::base::control::{Control, Cutoff};
use crate::host::clock::Instant;

/// A thread's marked states may take this many bytes, however small the memory limit is.
const LEAST_MARKED_QUOTA: usize = 1 << 20;

/// Past the limit of states, a level is still expanded for its failures, but no state beyond this many successors.
pub const MAX_DROPPED: usize = 1 << 22;

pub enum Task {
    /// States that this process owns.
    Insert(Vec<u64>),
    /// States that any process may own.
    AddSuccessors(Vec<u64>),
    Expand(Range<u64>),
    /// The transitions of the states from this position on, which have been counted.
    Record(u64, Box<Transitions>),
}

/// What the threads share from one pause to the next.
pub struct Round<'a> {
    pub system: &'a dyn TransitionSystem,
    pub words: usize,
    pub control: &'a Control,
    pub peers: Option<&'a dyn Peers>,
    pub store: &'a Store<'a>,
    /// While there is one, it stands in for the store.
    pub recorder: Option<&'a Recorder>,
    pub queue: &'a LevelQueue,
    pub spiller: &'a Spiller<'a>,
    pub insert_mode: InsertMode,
    pub wanted: Marks,
    pub max_states: u64,
    /// The most bytes for one thread's candidates, or for its marked states.
    pub list_quota: usize,
    /// Work left from the last round or sent by other processes. It is done before `shares`.
    pub tasks: &'a [Task],
    pub tasks_taken: AtomicUsize,
    pub shares: Shares,
    pub pause_at: Instant,
    pub paused: AtomicBool,
}

impl Round<'_> {
    pub fn pause(&self) {
        self.paused.store(true, Relaxed);
    }

    fn is_paused(&self) -> bool {
        self.paused.load(Relaxed)
    }

    fn take_task(&self) -> Option<&Task> {
        let any_left = self.tasks_taken.load(Relaxed) < self.tasks.len();
        any_left.then(|| self.tasks.get(self.tasks_taken.fetch_add(1, Relaxed)))?
    }
}

/// Aligned so that no two threads' fields share a cache line.
#[repr(align(128))]
pub struct Worker {
    words: usize,
    pub sizer: BatchSizer,
    /// The transitions that it had counted when the level began.
    pub earlier_transitions: Vec<u64>,
    pub traces: u64,
    pub expanded: u64,
    pub marked: MarkedStates,
    pub inserter: Inserter,
    edges: Transitions,
    scratch: RecorderScratch,
    pub leftovers: Vec<Task>,
    /// States whose expansion it gave up, because their successors could not wait for the next pause.
    pub prolific: Vec<u64>,
    pub cutoff: Option<Cutoff>,
}

impl Worker {
    pub fn new(system: &dyn TransitionSystem) -> Self {
        Self {
            words: system.words(),
            sizer: BatchSizer::new(system.words(), system.actions()),
            earlier_transitions: vec![0; system.actions()],
            traces: 0,
            expanded: 0,
            marked: MarkedStates::default(),
            inserter: Inserter::default(),
            edges: Transitions::default(),
            scratch: RecorderScratch::default(),
            leftovers: Vec::new(),
            prolific: Vec::new(),
            cutoff: None,
        }
    }

    /// Works until nothing is left or the round pauses.
    pub fn work(&mut self, round: &Round, expander: &mut dyn Expander) {
        let mut buffer = Vec::new();
        while !round.is_paused() {
            let outcome = match round.take_task() {
                Some(Task::Insert(states)) if let Some(recorder) = round.recorder => {
                    if !recorder.add_states(states, &mut self.scratch) {
                        self.leftovers.push(Task::Insert(states.clone()));
                        round.pause();
                    }
                    Ok(())
                }
                Some(Task::Record(first, edges)) => {
                    self.edges.clone_from(edges);
                    self.record(round, *first)
                }
                Some(Task::Insert(states)) => self.inserter.insert(round, states),
                Some(Task::AddSuccessors(states)) => self.inserter.add_successors(round, &mut states.clone()),
                Some(Task::Expand(range)) => self.expand(round, range.clone(), expander, &mut buffer),
                None => match round.shares.take() {
                    Some(range) => self.expand(round, range, expander, &mut buffer),
                    None => return,
                },
            };
            if let Err(cutoff) = outcome {
                self.cutoff = Some(cutoff);
                round.pause();
            }
        }
    }

    fn expand(
        &mut self,
        round: &Round,
        mut range: Range<u64>,
        expander: &mut dyn Expander,
        buffer: &mut Vec<u64>,
    ) -> Result<(), Cutoff> {
        while !range.is_empty() {
            let mut states = round.queue.read(&range, buffer)?;
            while !states.is_empty() {
                if round.is_paused() {
                    self.leftovers.push(Task::Expand(range));
                    return Ok(());
                }
                let done = match round.recorder {
                    Some(recorder) => self.record_batch(round, recorder, (range.start, states), expander)?,
                    None => self.expand_batch(round, states, expander)?,
                };
                states = &states[done..];
                range.start += (done / self.words) as u64;
                // Skipping the clock at a level's end matters where levels have only a state or two.
                if !(range.is_empty() && round.shares.rest().is_empty()) && Instant::now() >= round.pause_at {
                    round.pause();
                }
            }
        }
        Ok(())
    }

    /// Expands the first of `states`, and gives their length in words.
    fn expand_batch(&mut self, round: &Round, states: &[u64], expander: &mut dyn Expander) -> Result<usize, Cutoff> {
        let (deadlocks, inserter) = (self.sizer.batch.deadlocks, &mut self.inserter);
        let (mut outcome, mut successors) = (Ok(()), 0);
        let expanded = self.sizer.expand(expander, states, round.shares.batch_limit, &mut |part| {
            successors += part.len() / round.words;
            outcome = inserter.add_successors(round, part);
            let is_past_limit = match round.insert_mode {
                InsertMode::Drop => successors > MAX_DROPPED,
                _ => inserter.found(round.words) > round.max_states,
            };
            let must_stop = outcome.is_err() || inserter.is_full(round) || is_past_limit;
            if must_stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        outcome?;
        let states = match expanded {
            Ok(states) => states,
            Err(states) => {
                self.prolific.extend_from_slice(states);
                round.pause();
                return Ok(states.len());
            }
        };
        self.note_batch(round, states, deadlocks, expander)?;
        self.inserter.add_successors(round, &mut self.sizer.batch.successors)?;
        round.control.cutoff().map_or(Ok(states.len()), Err)
    }

    /// The same for the graph. `states` start at position `first`. If the expander declines, none of them is done.
    fn record_batch(
        &mut self,
        round: &Round,
        recorder: &Recorder,
        (first, states): (u64, &[u64]),
        expander: &mut dyn Expander,
    ) -> Result<usize, Cutoff> {
        let (deadlocks, limit) = (self.sizer.batch.deadlocks, round.shares.batch_limit);
        let states = match self.sizer.expand_labelled(expander, states, limit, &mut self.edges) {
            Some(states) => states,
            None if recorder.is_required() => self.sizer.label(expander, states, limit, &mut self.edges),
            None => {
                recorder.give_up();
                round.pause();
                &[]
            }
        };
        if !states.is_empty() {
            self.note_batch(round, states, deadlocks, expander)?;
            self.record(round, first)?;
        }
        // An expander that has met a cutoff may have left transitions out.
        round.control.cutoff().map_or(Ok(states.len()), Err)
    }

    /// Stores `self.edges`, the transitions of the states from position `first` on, or leaves them to the next round.
    fn record(&mut self, round: &Round, first: u64) -> Result<(), Cutoff> {
        let Some(recorder) = round.recorder else {
            return self.inserter.add_successors(round, &mut self.edges.successors);
        };
        if !recorder.add_transitions(first, &self.edges, &mut self.scratch)? {
            self.leftovers.push(Task::Record(first, std::mem::take(&mut self.edges).into()));
            round.pause();
        } else if recorder.is_too_large() {
            round.pause();
        }
        Ok(())
    }

    /// Keeps the marks of the batch of `states`, before which there had been so many deadlocks.
    fn note_batch(
        &mut self,
        round: &Round,
        states: &[u64],
        deadlocks: u64,
        expander: &mut dyn Expander,
    ) -> Result<(), Cutoff> {
        self.expanded += (states.len() / self.words) as u64;
        if round.wanted.has(Marks::DEADLOCK) && self.sizer.batch.deadlocks > deadlocks {
            self.mark_deadlocks(round, states, expander);
        }
        if !self.sizer.batch.marks.is_empty() {
            self.note_marks(round.system, round.wanted, states);
            if self.marked.bytes() > round.list_quota.max(LEAST_MARKED_QUOTA) {
                return Err(Cutoff::Memory);
            }
        }
        self.sizer.check_whole(round.control)
    }

    /// Takes over the counts and marks of one state that was expanded between the rounds.
    pub fn adopt(&mut self, system: &dyn TransitionSystem, wanted: Marks, state: &[u64], batch: Batch) {
        let own = &mut self.sizer.batch;
        own.transitions.iter_mut().zip(&batch.transitions).for_each(|(sum, count)| *sum = sum.saturating_add(*count));
        own.deadlocks += batch.deadlocks;
        own.marks = batch.marks;
        own.marks.extend((batch.deadlocks > 0).then_some(Mark { index: 0, marks: Marks::DEADLOCK, traces: 0 }));
        self.note_marks(system, wanted, state);
    }

    /// A batch only counts its deadlocks, so its states are expanded again one by one.
    fn mark_deadlocks(&mut self, round: &Round, states: &[u64], expander: &mut dyn Expander) {
        let mut single = BatchSizer::new(self.words, round.system.actions());
        for (state, index) in states.chunks_exact(self.words).zip(0..) {
            single.batch.deadlocks = 0;
            // A state with a successor is no deadlock, so the rest of them need not be listed.
            let _ = single.expand(expander, state, 1, &mut |_| ControlFlow::Break(()));
            self.sizer.batch.cut_short |= single.batch.cut_short;
            if single.batch.deadlocks > 0 && !single.batch.cut_short {
                self.sizer.batch.marks.push(Mark { index, marks: Marks::DEADLOCK, traces: 0 });
            }
        }
    }

    fn note_marks(&mut self, system: &dyn TransitionSystem, wanted: Marks, states: &[u64]) {
        let all = &mut self.sizer.batch.marks;
        all.sort_by_key(|mark| mark.index);
        for of_one_state in all.chunk_by(|left, right| left.index == right.index) {
            let marks = of_one_state.iter().fold(Marks::default(), |marks, mark| marks | mark.marks);
            let traces = of_one_state.iter().fold(0_u32, |sum, mark| sum.saturating_add(mark.traces));
            self.traces += u64::from(traces);
            if marks.has(wanted) {
                let state = &states[of_one_state[0].index as usize * self.words..][..self.words];
                self.marked.offer(system, state, marks & wanted, traces);
            }
        }
    }
}
