//! How threads share out a level, and how many states each expands at once.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::pool::{Padded, Pool};
use super::store::slice_words;
use super::{Batch, Drain, Expander, Transitions};
use crate::base::control::{Control, Cutoff};

/// The time that one thread takes for a state, as last measured.
#[derive(Clone, Copy)]
pub struct TimePerState {
    nanoseconds: f64,
}

impl Default for TimePerState {
    fn default() -> Self {
        Self { nanoseconds: 200.0 }
    }
}

impl TimePerState {
    pub fn measure(&mut self, states: u64, threads: usize, time: Duration) {
        if states > 0 {
            self.nanoseconds = (time.as_secs_f64() * 1e9 * threads as f64 / states as f64).max(1.0);
        }
    }

    fn states_in(self, nanoseconds: f64) -> u64 {
        ((nanoseconds / self.nanoseconds) as u64).max(1)
    }
}

/// Hands out a range of positions in pieces, which shrink towards its end so that the threads finish together.
pub struct Shares {
    next: Padded<AtomicU64>,
    end: u64,
    pub threads: usize,
    least: u64,
    /// Few enough states to let a thread notice a cutoff soon.
    pub batch_limit: usize,
}

impl Shares {
    /// `extra` is the job's other work, as a number of states to expand. It counts towards how many threads join.
    pub fn new(range: &Range<u64>, extra: u64, cost: TimePerState, pool: &Pool) -> Self {
        Self {
            next: Padded(AtomicU64::new(range.start)),
            end: range.end,
            threads: pool.width_for((range.end - range.start + extra) as f64 * cost.nanoseconds),
            least: cost.states_in(3e3),
            batch_limit: cost.states_in(1e6).min(512) as usize,
        }
    }

    pub fn take(&self) -> Option<Range<u64>> {
        let left = self.end.checked_sub(self.next.0.load(Relaxed)).filter(|&left| left > 0)?;
        let share = if self.threads == 1 { left } else { (left / (2 * self.threads as u64)).max(self.least) };
        let size = share.min(16 * self.batch_limit as u64);
        let start = self.next.0.fetch_add(size, Relaxed);
        (start < self.end).then(|| start..self.end.min(start + size))
    }

    /// What nobody took.
    pub fn rest(&self) -> Range<u64> {
        self.next.0.load(Relaxed).min(self.end)..self.end
    }
}

/// Adapts the number of states in a batch, so that their successors about fill one slice of the store.
pub struct BatchSizer {
    /// Its counts add up over all calls.
    pub batch: Batch,
    /// Its transitions before the last call.
    earlier_transitions: Vec<u64>,
    /// Its deadlocks then, and whether it was cut short.
    earlier_flags: (u64, bool),
    words: usize,
    slice_words: usize,
    states: usize,
}

impl BatchSizer {
    pub fn new(words: usize, actions: usize) -> Self {
        let batch = Batch { transitions: vec![0; actions], ..Batch::default() };
        Self {
            batch,
            earlier_transitions: vec![0; actions],
            earlier_flags: (0, false),
            words,
            slice_words: slice_words(words),
            states: 1,
        }
    }

    /// Expands the first of `states`, at most `limit` of them, and gives those. If `drain` breaks, it gives them as the
    /// error, and nothing of them is counted.
    pub fn expand<'s>(
        &mut self,
        expander: &mut dyn Expander,
        states: &'s [u64],
        limit: usize,
        drain: &mut Drain,
    ) -> Result<&'s [u64], &'s [u64]> {
        let (run, mut last_part) = (self.begin(states, limit), None);
        expander.expand_in_parts(run, &mut self.batch, &mut |part| match last_part {
            Some(ControlFlow::Break(())) => ControlFlow::Break(()),
            _ => *last_part.insert(drain(part)),
        });
        match last_part {
            Some(_) => self.states = (run.len() / self.words / 2).max(1),
            None => self.adapt(run, self.batch.successors.len(), limit),
        }
        if last_part == Some(ControlFlow::Break(())) {
            self.retract();
            return Err(run);
        }
        Ok(run)
    }

    /// The same, with the successors in `edges`. `None` if the expander declines.
    pub fn expand_labelled<'s>(
        &mut self,
        expander: &mut dyn Expander,
        states: &'s [u64],
        limit: usize,
        edges: &mut Transitions,
    ) -> Option<&'s [u64]> {
        let run = self.begin(states, limit);
        edges.clear();
        if !expander.expand_labelled(run, &mut self.batch, edges) {
            self.retract();
            // Perhaps the batch was only too large.
            self.states = 1;
            return (run.len() > self.words).then(|| self.expand_labelled(expander, states, limit, edges))?;
        }
        self.adapt(run, edges.successors.len(), limit);
        Some(run)
    }

    /// Sets `edges` to the transitions of the first of `states`, and gives those. Nothing is counted or marked.
    pub fn label<'s>(
        &mut self,
        expander: &mut dyn Expander,
        states: &'s [u64],
        limit: usize,
        edges: &mut Transitions,
    ) -> &'s [u64] {
        let run = self.begin(states, limit);
        edges.clear();
        for state in run.chunks_exact(self.words) {
            expander.labelled(state, &mut edges.successors, &mut edges.labels);
            edges.ends.push(edges.labels.len());
            if edges.successors.len() > 2 * self.slice_words {
                break;
            }
        }
        self.adapt(run, edges.successors.len(), limit);
        &run[..edges.ends.len() * self.words]
    }

    /// The states of the next batch.
    fn begin<'s>(&mut self, states: &'s [u64], limit: usize) -> &'s [u64] {
        self.batch.successors.clear();
        self.batch.marks.clear();
        self.earlier_transitions.copy_from_slice(&self.batch.transitions);
        self.earlier_flags = (self.batch.deadlocks, self.batch.cut_short);
        &states[..states.len().min(self.states.min(limit) * self.words)]
    }

    fn adapt(&mut self, run: &[u64], successor_words: usize, limit: usize) {
        if successor_words > self.slice_words {
            self.states = (run.len() / self.words * 3 / 4).max(1);
        } else if run.len() == self.states.min(limit) * self.words && successor_words < self.slice_words / 2 {
            self.states = limit.min(2 * self.states);
        }
    }

    /// Takes the counts of the last batch back.
    fn retract(&mut self) {
        self.batch.transitions.copy_from_slice(&self.earlier_transitions);
        (self.batch.deadlocks, self.batch.cut_short) = self.earlier_flags;
    }

    /// [`Self::expand`] for a caller that looks at every successor, and never breaks off.
    pub fn visit<'s>(
        &mut self,
        expander: &mut dyn Expander,
        states: &'s [u64],
        limit: usize,
        visit: &mut dyn FnMut(&[u64]),
    ) -> &'s [u64] {
        let (Ok(run) | Err(run)) = self.expand(expander, states, limit, &mut |part| {
            visit(part);
            ControlFlow::Continue(())
        });
        visit(&self.batch.successors);
        run
    }

    /// Fails if an expander has left something out.
    pub fn check_whole(&self, control: &Control) -> Result<(), Cutoff> {
        let unexplained = || Cutoff::Limit("expanding one state needs more memory or stack than there is".into());
        if self.batch.cut_short { Err(control.cutoff().unwrap_or_else(unexplained)) } else { Ok(()) }
    }
}
