//! The breadth-first search, one level at a time.
//!
//! Invariant: a level is whole before the next begins, and all that is reported of it depends on its set of states,
//! never on their order. So traces are shortest, and the same for any threads, memory limit and processes.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use super::checkpoint::{Checkpoint, SearchLog};
use super::exploration::History;
use super::frontier::{Counts, Frontier, Level};
use super::graph::{Recorded, Recording};
use super::initial;
use super::observer::{FATAL, MarkedStates};
use super::peers::{Topic, gather};
use super::pool::Pool;
use super::queue::LevelQueue;
use super::sample::Sample;
use super::{End, Exploration, InitialStates, MarkedState, Marks, Next, Observer, Options, TransitionSystem};
use crate::base::control::{Control, Cutoff, Progress};
use crate::host::clock::Instant;

/// The first levels are kept for traces, up to this many bytes. Later ones are found again if a trace needs them.
const KEPT_BYTES: usize = 4 << 20;

/// Searches all that is reachable from `initial`.
pub fn explore<'a>(
    system: &'a dyn TransitionSystem,
    initial: &dyn InitialStates,
    options: &Options,
    control: &Control,
    observer: &mut dyn Observer,
) -> Exploration<'a> {
    let start = Instant::now();
    let mut exploration = Exploration::empty(system, options);
    let shared_time = Pool::scoped(system, options.threads, |pool| {
        match Search::new(system, options, control) {
            Ok(mut search) => {
                let end = search.start(initial, observer, pool).and_then(|()| search.run(observer, usize::MAX, pool));
                search.conclude(end.err().unwrap_or(End::Finished), observer, &mut exploration);
            }
            Err(cutoff) => exploration.end = End::Cut(cutoff),
        }
        pool.shared_time()
    });
    exploration.serial_seconds = start.elapsed().saturating_sub(shared_time).as_secs_f64();
    exploration
}

/// Searches again from the first level of `history`, and keeps all of the first `levels` levels.
pub(super) fn recover(
    system: &dyn TransitionSystem,
    options: &Options,
    history: &History,
    levels: usize,
    pool: &mut Pool,
) -> Result<History, Cutoff> {
    let (options, control) =
        (Options { checkpoint: None, recording: Recording::Off, ..options.clone() }, Control::default());
    let mut search = Search::new(system, &options, &control)?;
    search.kept_states = u64::MAX;
    search.level.wanted = Marks::default();
    search.failure = search.frontier.seed(history, &search.level, pool);
    match search.run(&mut |_, _| Next::Stop, levels, pool) {
        Err(End::Cut(cutoff)) => Err(cutoff),
        _ if search.log.level_ends.len() < levels => Err(Cutoff::Bug("a second search found fewer states".into())),
        _ => Ok(History { queue: search.frontier.queue, level_ends: search.log.level_ends }),
    }
}

/// Searches a system that has been searched before, for its graph alone.
pub fn record(
    system: &dyn TransitionSystem,
    initial: &dyn InitialStates,
    options: &Options,
    control: &Control,
) -> Result<Recorded, Cutoff> {
    let &Options { threads, max_states, memory, .. } = options;
    let (disk, recording) = (options.disk.clone(), Recording::Required);
    let options = Options { threads, max_states, memory, disk, recording, ..Options::default() };
    Pool::scoped(system, threads, |pool| {
        let mut search = Search::new(system, &options, control)?;
        (search.kept_states, search.level.wanted) = (0, Marks::default());
        search.failure = search.frontier.seed(initial, &search.level, pool);
        match (search.run(&mut |_, _| Next::Stop, usize::MAX, pool), search.take_graph()) {
            (Ok(()), recorded) | (_, recorded @ Recorded::TooLarge(_)) => Ok(recorded),
            (Err(End::Cut(cutoff)), _) => Err(cutoff),
            (Err(_), _) => Err(Cutoff::Bug("a second search stopped early".into())),
        }
    })
}

/// How a level went, for one process or for all.
#[derive(Default, Serialize, Deserialize)]
struct Summary {
    marked: Vec<MarkedState>,
    found: u64,
    cutoff: Option<Cutoff>,
    checkpoint_is_due: bool,
}

impl Summary {
    fn merge(mut self, mut other: Self) -> Self {
        self.marked.append(&mut other.marked);
        Self {
            marked: self.marked,
            found: self.found + other.found,
            cutoff: self.cutoff.or(other.cutoff),
            checkpoint_is_due: self.checkpoint_is_due || other.checkpoint_is_due,
        }
    }
}

struct Search<'a> {
    system: &'a dyn TransitionSystem,
    options: &'a Options,
    control: &'a Control,
    frontier: Frontier<'a>,
    log: SearchLog,
    /// The next to expand. Before the initial states are in, it is empty.
    level: Level,
    /// How many of the first states stay in the queue for traces.
    kept_states: u64,
    sample: Sample,
    checkpoint: Option<Checkpoint>,
    /// An error between two levels, such as a failed save. It is raised in the next level, so that all processes of a
    /// cluster learn of it in the same exchange.
    failure: Result<(), Cutoff>,
}

impl<'a> Search<'a> {
    fn new(system: &'a dyn TransitionSystem, options: &'a Options, control: &'a Control) -> Result<Self, Cutoff> {
        let wanted = if options.stop_at_deadlock { Marks::ALL } else { Marks::ALL.without(Marks::DEADLOCK) };
        Ok(Self {
            system,
            options,
            control,
            frontier: Frontier::new(system, options, control)?,
            log: SearchLog::default(),
            level: Level { positions: 0..0, depth: 0, states: 0, wanted },
            kept_states: (KEPT_BYTES.min(options.quotas().queue / 4) / 8 / system.words()) as u64,
            sample: Sample::new(options.sample, system.words()),
            checkpoint: None,
            failure: Ok(()),
        })
    }

    /// Starts from a checkpoint, or else from `initial`.
    fn start(&mut self, initial: &dyn InitialStates, observer: &mut dyn Observer, pool: &mut Pool) -> Result<(), End> {
        let peers = self.options.peers.as_deref();
        if !self.system.is_portable() && (peers.is_some() || self.options.checkpoint.is_some()) {
            let reason = "a state holds a value too large to pack, so it cannot go to a checkpoint or another process";
            return Err(End::Refused(reason.into()));
        }
        if let Some(plan) = &self.options.checkpoint {
            let initial_checksum = initial::checksum(initial, self.system.words(), self.options.quotas().store);
            let (checkpoint, saved) = Checkpoint::open(plan, self.system, initial_checksum, peers)?;
            self.checkpoint = Some(checkpoint);
            match saved {
                Some((log, counts)) => return self.resume(log, counts, observer, pool),
                None if plan.resume => self.notice("there is no checkpoint yet, so the search starts afresh".into()),
                None => {}
            }
        }
        self.failure = self.frontier.seed(initial, &self.level, pool);
        Ok(())
    }

    fn resume(
        &mut self,
        log: SearchLog,
        counts: Counts,
        observer: &mut dyn Observer,
        pool: &mut Pool,
    ) -> Result<(), End> {
        observer.add_probes(&log.probes);
        self.log = log;
        self.frontier.record_nothing();
        self.frontier.earlier = counts;
        self.frontier.queue = self.checkpoint.as_ref().map_or(LevelQueue::new(self.system.words()), Checkpoint::queue);
        self.level.states = self.log.states_by_depth.iter().sum();
        self.enter_last_level();
        for (depth, marked) in self.log.calls.clone() {
            self.report_marked(observer, depth, marked)?;
        }
        if !self.is_finished() {
            self.notice(format!("resuming at depth {}, with {} states", self.level.depth, self.level.states));
            self.failure = self.frontier.restore(&self.level, pool);
        }
        Ok(())
    }

    fn notice(&self, text: String) {
        self.control.report(Progress::Notice(text));
    }

    fn is_finished(&self) -> bool {
        self.log.states_by_depth.last() == Some(&0)
    }

    fn enter_last_level(&mut self) {
        let ends = &self.log.level_ends;
        let depth = ends.len() - 1;
        self.level.positions = depth.checked_sub(1).map_or(0, |above| ends[above])..ends[depth];
        self.level.depth = depth as u64;
    }

    /// Goes on until the search is finished, or `levels` levels are known.
    fn run(&mut self, observer: &mut dyn Observer, levels: usize, pool: &mut Pool) -> Result<(), End> {
        while !self.is_finished() && self.log.level_ends.len() < levels {
            if self.options.max_depth.is_some_and(|most| self.level.depth > most) {
                return Err(End::Cut(Cutoff::Depth));
            }
            let mut summary = self.expand_level(pool).map_err(End::Cut)?;
            let is_fatal = summary.marked.iter().any(|entry| entry.marks.has(FATAL));
            if let Some(cutoff) = summary.cutoff.take().filter(|_| !is_fatal) {
                self.level.states =
                    (self.level.states + summary.found).min(self.options.max_states.unwrap_or(u64::MAX));
                return Err(End::Cut(cutoff));
            }
            if !summary.marked.is_empty() {
                let marked = MarkedStates::select(self.system, std::mem::take(&mut summary.marked));
                if self.checkpoint.is_some() {
                    self.log.calls.push((self.level.depth, marked.clone()));
                }
                self.report_marked(observer, self.level.depth, marked)?;
            }
            if self.options.max_states.is_some_and(|most| self.level.states + summary.found > most) {
                return Err(End::Cut(Cutoff::MaxStates));
            }
            self.descend(&summary, observer);
            observer.between_levels();
        }
        Ok(())
    }

    fn expand_level(&mut self, pool: &mut Pool) -> Result<Summary, Cutoff> {
        let mut failure = std::mem::replace(&mut self.failure, Ok(()));
        if 2 * size_of_val(&self.log.level_ends[..]) > self.options.quotas().levels {
            failure = failure.and(Err(Cutoff::Memory));
        }
        let cutoff = self.frontier.advance(&self.level, failure, pool).err();
        let summary = Summary {
            marked: self.frontier.take_marked(),
            found: self.frontier.queue.len() - self.level.positions.end,
            cutoff,
            checkpoint_is_due: self.checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.is_due(self.frontier.now)),
        };
        let Some(peers) = self.options.peers.as_deref() else { return Ok(summary) };
        Ok(gather(Some(peers), Topic::Level, summary)?.into_iter().fold(Summary::default(), Summary::merge))
    }

    fn report_marked(&mut self, observer: &mut dyn Observer, depth: u64, marked: Vec<MarkedState>) -> Result<(), End> {
        let is_fatal = marked.iter().any(|entry| entry.marks.has(FATAL));
        match observer.level(depth, marked) {
            Next::Continue { wanted } if !is_fatal => {
                self.level.wanted = wanted.without(FATAL) | (self.level.wanted & FATAL);
                Ok(())
            }
            _ => {
                self.frontier.retract_level();
                Err(End::Stopped)
            }
        }
    }

    /// Makes the states just found the level to expand.
    fn descend(&mut self, summary: &Summary, observer: &dyn Observer) {
        self.sample.add(&self.frontier.queue, self.level.positions.clone());
        self.log.level_ends.push(self.frontier.queue.len());
        self.log.states_by_depth.push(summary.found);
        self.level.states += summary.found;
        self.enter_last_level();
        self.frontier.queue.forget(self.kept_states.max(self.log.level_ends[0])..self.level.positions.start);
        if let Some(checkpoint) = &mut self.checkpoint {
            self.failure = checkpoint.append(&self.frontier.queue, &self.log, self.frontier.counts());
            if summary.checkpoint_is_due && self.failure.is_ok() {
                self.log.probes = observer.probes();
                self.failure = checkpoint.save(&self.log);
            }
        }
    }

    fn conclude(mut self, mut end: End, observer: &mut dyn Observer, exploration: &mut Exploration) {
        if !matches!(end, End::Refused(_)) {
            self.log.probes = observer.probes();
            self.save_last(&end);
            let total = self.totals(observer).unwrap_or_else(|cutoff| {
                if end == End::Finished {
                    end = End::Cut(cutoff);
                }
                self.frontier.counts()
            });
            exploration.transitions = total.transitions;
            exploration.deadlocks = total.deadlocks;
            exploration.traces = total.traces;
        }
        self.log.states_by_depth.pop_if(|states| *states == 0);
        if end == End::Finished {
            exploration.keep(self.take_graph());
        }
        exploration.end = end;
        exploration.states = self.level.states;
        exploration.depth = self.log.states_by_depth.len().saturating_sub(1) as u64;
        exploration.states_by_depth = self.log.states_by_depth;
        exploration.sample = self.sample.states;
        exploration.peak_bytes = self.frontier.peak_bytes as u64;
        // A checkpoint has every level, so that a trace needs no second search.
        let saved = self.checkpoint.as_ref().map(Checkpoint::queue);
        let queue = saved.filter(|queue| queue.remembers(self.level.positions.start)).unwrap_or(self.frontier.queue);
        exploration.history = RefCell::new(History { queue, level_ends: self.log.level_ends });
    }

    fn take_graph(&mut self) -> Recorded {
        self.frontier.take_graph(self.log.level_ends.first().copied().unwrap_or(0))
    }

    fn totals(&self, observer: &mut dyn Observer) -> Result<Counts, Cutoff> {
        let ours = (self.frontier.counts(), self.log.probes.clone());
        let mut total = Counts::zero(self.system.actions());
        for (counts, probes) in gather(self.options.peers.as_deref(), Topic::Totals, ours)? {
            total.add(&counts.transitions, counts.deadlocks, counts.traces);
            observer.add_probes(&probes);
        }
        Ok(total)
    }

    /// After a failure of a disk or of a process, the last checkpoint that all processes have must stay.
    fn save_last(&mut self, end: &End) {
        let Some(checkpoint) =
            self.checkpoint.as_mut().filter(|_| !matches!(end, End::Cut(Cutoff::Io(_) | Cutoff::Bug(_))))
        else {
            return;
        };
        match (self.failure.clone().and_then(|()| checkpoint.save(&self.log)), end) {
            (Err(Cutoff::Io(reason)), _) => self.notice(format!("the last checkpoint was not saved: {reason}")),
            (Ok(()), End::Cut(_)) => self.notice("a checkpoint is saved; add `--resume` to go on from it".into()),
            _ => {}
        }
    }
}
