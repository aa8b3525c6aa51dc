//! Expands the frontier, the deepest level so far, to get the next one. In a cluster, it does this process's part.
//!
//! The threads work in rounds. Between two rounds the store grows or spills, candidates are looked for on disk, and
//! states go to the processes that own them. Invariant: the queue gets each reachable state once, in order of depth.

mod feed;
mod record;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::graph::{Recorded, Recorder};
use super::inserter::InsertMode;
use super::observer::FATAL;
use super::options::Quotas;
use super::peers::{self, StateBatch, Topic};
use super::pool::{Pool, lock};
use super::queue::LevelQueue;
use super::share::{Shares, TimePerState};
use super::spill::{Block, Spiller};
use super::store::Store;
use super::worker::{Round, Task, Worker};
use super::{MarkedState, Marks, Options, Peers, TransitionSystem};
use crate::base::control::{Control, Cutoff, Progress};
use crate::host::clock::Instant;

/// How often progress is reported.
const TICK: Duration = Duration::from_millis(100);

type ReadStates<'a> = dyn Fn(&LevelQueue, &Range<u64>) -> Result<Vec<u64>, Cutoff> + 'a;

/// What the expanded states add up to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counts {
    pub transitions: Vec<u64>,
    pub deadlocks: u64,
    pub traces: u64,
}

impl Counts {
    pub fn zero(actions: usize) -> Self {
        Self { transitions: vec![0; actions], deadlocks: 0, traces: 0 }
    }

    pub fn add(&mut self, transitions: &[u64], deadlocks: u64, traces: u64) {
        self.transitions.iter_mut().zip(transitions).for_each(|(sum, count)| *sum = sum.saturating_add(*count));
        self.deadlocks += deadlocks;
        self.traces += traces;
    }
}

/// A level to expand.
pub struct Level {
    pub positions: Range<u64>,
    pub depth: u64,
    /// The states of all processes, this level's included.
    pub states: u64,
    pub wanted: Marks,
}

/// How far a process is with its share of a level, from best to worst. It goes with the states that it sends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Status {
    Done,
    Busy,
    Cut,
}

pub struct Frontier<'a> {
    system: &'a dyn TransitionSystem,
    control: &'a Control,
    options: &'a Options,
    peers: Option<&'a dyn Peers>,
    quotas: Quotas,
    store: Store<'a>,
    /// While there is one, it has the states, and the store is empty.
    recorder: Option<Recorder>,
    /// What has become of the graph, once there is no recorder.
    recorded: Recorded,
    spiller: Spiller<'a>,
    pub queue: LevelQueue,
    /// The counts up to the checkpoint that this search resumed from.
    pub earlier: Counts,
    pub peak_bytes: usize,
    workers: Vec<Mutex<Worker>>,
    tasks: Vec<Task>,
    /// The states that the workers have given up, for [`Self::expand_prolific`].
    prolific: Vec<u64>,
    /// An exchange outside [`Self::advance`] has told that another process is cut short, so this level has no more.
    is_cut_elsewhere: bool,
    insert_mode: InsertMode,
    cost: TimePerState,
    /// The time at the end of the last round.
    pub now: Instant,
    next_tick: Instant,
}

fn each(workers: &mut [Mutex<Worker>]) -> impl Iterator<Item = &mut Worker> {
    workers.iter_mut().filter_map(|worker| worker.get_mut().ok())
}

impl<'a> Frontier<'a> {
    pub fn new(system: &'a dyn TransitionSystem, options: &'a Options, control: &'a Control) -> Result<Self, Cutoff> {
        let (quotas, disk, now) = (options.quotas(), options.disk.as_deref(), Instant::now());
        let store = Store::new(system, quotas.store, disk)?;
        Ok(Self {
            system,
            control,
            options,
            peers: options.peers.as_deref(),
            quotas,
            peak_bytes: store.bytes(),
            store,
            recorder: Recorder::new(system, options)?,
            recorded: Recorded::Nothing,
            spiller: Spiller::new(quotas.queue, disk),
            queue: LevelQueue::new(system.words()),
            earlier: Counts::zero(system.actions()),
            workers: Vec::new(),
            tasks: Vec::new(),
            prolific: Vec::new(),
            is_cut_elsewhere: false,
            insert_mode: InsertMode::Queue,
            cost: TimePerState::default(),
            now,
            next_tick: now + TICK,
        })
    }

    pub fn counts(&self) -> Counts {
        let mut counts = self.earlier.clone();
        for worker in self.workers.iter().map(lock) {
            counts.add(&worker.sizer.batch.transitions, worker.sizer.batch.deadlocks, worker.traces);
        }
        counts
    }

    /// Leaves the last level's transitions uncounted. How many a failing state has depends on the expander.
    pub fn retract_level(&mut self) {
        each(&mut self.workers).for_each(|one| one.sizer.batch.transitions.copy_from_slice(&one.earlier_transitions));
    }

    pub fn take_marked(&mut self) -> Vec<MarkedState> {
        let lists = each(&mut self.workers).map(|worker| &mut worker.marked);
        lists.filter(|list| list.marks() != Marks::default()).flat_map(|list| list.take()).collect()
    }

    /// Puts the states that a checkpoint brought to the queue back into the store.
    pub fn restore(&mut self, level: &Level, pool: &mut Pool) -> Result<(), Cutoff> {
        self.refill(level, pool, &|queue, rest| Ok(queue.read(rest, &mut Vec::new())?.to_vec()))
    }

    /// Stores each state that the queue has had. `read` gives the first of a range of positions.
    fn refill(&mut self, level: &Level, pool: &mut Pool, read: &ReadStates) -> Result<(), Cutoff> {
        self.insert_mode = InsertMode::Restore;
        let mut rest = 0..self.queue.len();
        while !rest.is_empty() || !self.tasks.is_empty() {
            while !rest.is_empty() && self.tasks.len() < 8 * pool.threads() {
                let states = read(&self.queue, &rest)?;
                rest.start += (states.len() / self.system.words()) as u64;
                self.tasks.push(Task::Insert(states));
            }
            self.step(level, &mut (0..0), pool)?;
            self.control.cutoff().map_or(Ok(()), Err)?;
        }
        self.insert_mode = InsertMode::Queue;
        Ok(())
    }

    /// Expands `level`, and puts the next one on the queue. `outcome` is how this process has fared since the last
    /// exchange. If another process is cut short, the level is not whole although this one says `Ok`.
    pub fn advance(&mut self, level: &Level, mut outcome: Result<(), Cutoff>, pool: &mut Pool) -> Result<(), Cutoff> {
        each(&mut self.workers).for_each(|one| one.earlier_transitions.copy_from_slice(&one.sizer.batch.transitions));
        let mut rest = level.positions.clone();
        let mut sending = self.peers;
        loop {
            outcome = outcome.and_then(|()| self.step(level, &mut rest, pool));
            if !self.prolific.is_empty() {
                outcome = outcome.and_then(|()| self.expand_prolific(level, pool));
            }
            if self.is_cut_elsewhere {
                return Ok(());
            }
            let status = match outcome {
                Err(_) => Status::Cut,
                Ok(()) if rest.is_empty() && self.tasks.is_empty() => Status::Done,
                Ok(()) => Status::Busy,
            };
            match sending {
                Some(_) if status == Status::Busy && self.is_behind() => {}
                Some(peers) => match self.exchange_states(peers, status)? {
                    Status::Cut => return outcome,
                    Status::Done => sending = None,
                    Status::Busy => {}
                },
                None if status == Status::Busy => {}
                None => return outcome.and_then(|()| self.enqueue_new_states(pool)),
            }
        }
    }

    /// Whether states wait to be inserted. Then an exchange, which brings more, must wait too.
    fn is_behind(&self) -> bool {
        self.tasks.iter().any(|task| matches!(task, Task::Insert(_)))
    }

    /// With those of this process's next level so far.
    fn states(&self, level: &Level) -> u64 {
        level.states + (self.queue.len() - level.positions.end)
    }

    fn is_past_max_states(&self, level: &Level) -> bool {
        self.options.max_states.is_some_and(|most| self.states(level) > most)
    }

    /// Runs one round, and then does what needs all threads paused.
    fn step(&mut self, level: &Level, rest: &mut Range<u64>, pool: &mut Pool) -> Result<(), Cutoff> {
        self.round(level, rest, pool);
        let (mut needs_room, mut marks, mut most_candidates) = (false, Marks::default(), 0);
        for worker in each(&mut self.workers) {
            worker.cutoff.take().map_or(Ok(()), Err)?;
            self.tasks.append(&mut worker.leftovers);
            self.prolific.append(&mut worker.prolific);
            if !worker.inserter.refused.is_empty() {
                self.tasks.push(Task::Insert(std::mem::take(&mut worker.inserter.refused)));
                needs_room = true;
            }
            marks |= worker.marked.marks();
            most_candidates = most_candidates.max(worker.inserter.candidates.bytes());
        }
        if needs_room || !self.store.has_spilled() || most_candidates > self.list_quota() {
            self.enqueue_new_states(pool)?;
        }
        if marks.has(FATAL) || self.is_past_max_states(level) {
            (self.insert_mode, self.recorder) = (InsertMode::Drop, None);
        } else if needs_room {
            self.make_room(pool)?;
        } else if self.recorder.as_mut().is_some_and(|recorder| !recorder.make_room(pool)) {
            self.leave_graph(level, pool)?;
        }
        let bytes = self.store.bytes() + self.spiller.bytes() + self.recorder.as_ref().map_or(0, Recorder::bytes);
        self.peak_bytes = self.peak_bytes.max(bytes);
        if self.now >= self.next_tick {
            self.next_tick = self.now + TICK;
            let transitions = self.counts().transitions.iter().copied().fold(0, u64::saturating_add);
            self.control.report(Progress::Search {
                states: self.states(level),
                transitions,
                depth: level.depth,
                memory_bytes: bytes as u64,
            });
        }
        Ok(())
    }

    fn list_quota(&self) -> usize {
        self.quotas.lists / self.workers.len()
    }

    fn round(&mut self, level: &Level, rest: &mut Range<u64>, pool: &mut Pool) {
        // Inserting a state takes a fraction of the time of expanding one.
        let weight = |task: &Task| match task {
            Task::Insert(states) | Task::AddSuccessors(states) => (states.len() / self.system.words() / 8) as u64,
            Task::Expand(range) => range.end - range.start,
            Task::Record(_, edges) => edges.ends.len() as u64,
        };
        let shares = Shares::new(rest, self.tasks.iter().map(weight).sum(), self.cost, pool);
        let threads = shares.threads;
        self.workers.resize_with(pool.start_threads(threads), || Mutex::new(Worker::new(self.system)));
        let start = Instant::now();
        let round = Round {
            system: self.system,
            words: self.system.words(),
            control: self.control,
            peers: self.peers,
            store: &self.store,
            recorder: self.recorder.as_ref(),
            queue: &self.queue,
            spiller: &self.spiller,
            insert_mode: self.insert_mode,
            wanted: level.wanted,
            max_states: self.options.max_states.unwrap_or(u64::MAX),
            list_quota: self.list_quota(),
            tasks: &self.tasks,
            tasks_taken: AtomicUsize::new(0),
            shares,
            pause_at: start + TICK,
            paused: AtomicBool::new(false),
        };
        pool.run(threads, &|thread, expander| lock(&self.workers[thread]).work(&round, expander));
        *rest = round.shares.rest();
        let taken = round.tasks_taken.into_inner().min(self.tasks.len());
        self.tasks.drain(..taken);
        self.now = Instant::now();
        let expanded = each(&mut self.workers).map(|worker| std::mem::take(&mut worker.expanded)).sum();
        self.cost.measure(expanded, threads, self.now - start);
    }

    fn make_room(&mut self, pool: &mut Pool) -> Result<(), Cutoff> {
        let had_spilled = self.store.has_spilled();
        self.store.make_room(pool)?;
        if let Some(disk) = self.options.disk.as_ref().filter(|_| self.store.has_spilled() && !had_spilled) {
            let notice = format!("the memory limit is reached; the search goes on from disk, in {}", disk.display());
            self.control.report(Progress::Notice(notice));
        }
        Ok(())
    }

    /// Moves the threads' new states to the queue.
    fn enqueue_new_states(&mut self, pool: &mut Pool) -> Result<(), Cutoff> {
        self.enqueue_recorded(pool)?;
        if self.store.has_spilled() {
            self.drop_spilled(pool)?;
        }
        for worker in each(&mut self.workers) {
            worker.inserter.blocks.drain(..).try_for_each(|block| self.queue.push(block, &self.spiller))?;
            if !worker.inserter.fresh.is_empty() {
                self.queue.extend(&worker.inserter.fresh, &self.spiller)?;
                worker.inserter.fresh.clear();
            }
        }
        Ok(())
    }

    /// Takes the candidates that are on disk out of the threads' new states.
    fn drop_spilled(&mut self, pool: &mut Pool) -> Result<(), Cutoff> {
        let candidates: Vec<_> =
            each(&mut self.workers).map(|worker| std::mem::take(&mut worker.inserter.candidates)).collect();
        if candidates.iter().all(|list| list.bytes() == 0) {
            return Ok(());
        }
        let Some(repeats) = self.store.find_spilled(&candidates, pool)? else { return Ok(()) };
        drop(candidates);
        for worker in each(&mut self.workers) {
            worker.inserter.fresh = self.store.without_repeats(&worker.inserter.fresh, &repeats)?;
        }
        let blocks: Vec<Block> = each(&mut self.workers).flat_map(|worker| worker.inserter.blocks.drain(..)).collect();
        let filtered = pool.map(blocks.len(), &|index| {
            let mut buffer = Vec::new();
            let states = blocks[index].read(0..blocks[index].len(), &mut buffer)?;
            self.spiller.seal(&self.store.without_repeats(states, &repeats)?)
        });
        filtered.into_iter().try_for_each(|block| self.queue.push(block?, &self.spiller))
    }

    /// Sends the outboxes and takes in what the others send. Gives the worst status of any process.
    fn exchange_states(&mut self, peers: &dyn Peers, status: Status) -> Result<Status, Cutoff> {
        let words = self.system.words();
        let outboxes = each(&mut self.workers)
            .map(|worker| StateBatch { words, states: std::mem::take(&mut worker.inserter.outbox) });
        let (statuses, received) = peers::exchange(peers, Topic::States, &status, outboxes.collect())?;
        self.tasks.splice(..0, received.into_iter().map(|batch| Task::Insert(batch.states)));
        Ok(statuses.into_iter().fold(status, Status::max))
    }
}
