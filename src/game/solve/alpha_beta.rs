//! The value of a puzzle, or of a game of two whose scores add up to a constant, by tests of the first role's score
//! against thresholds. The tests share a table of bounds, and each runs on all threads.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::deadline::longest_win;
use super::table::{Bounds, Table, hash};
use super::worker::{End, Round, Worker};
use super::{BEST_SCORE, Limits, Play, Task};
use crate::base::control::{Control, Cutoff, Progress};
use crate::base::parallel::on_threads;
use crate::game::machine::{CompiledGame, Scores, Standing, State};
use crate::game::stop::Stop;
use crate::game::syntax::Dialect;

/// A test gets more threads only after so many positions, as starting them costs more than most tests.
const POSITIONS_ALONE: u64 = 2_000;
const POSITIONS_BETWEEN_REPORTS: u64 = 1 << 21;
const BUSY_SIGNS: usize = 1 << 14;
/// A thread's path may take this much, however small the limit on memory is.
const LEAST_PATH_BYTES: usize = 1 << 20;

pub struct AlphaBeta {
    game: Arc<CompiledGame>,
    /// Of the two scores. A puzzle has none.
    sum: Option<u8>,
    /// All that the first role may score, in order.
    scores: Vec<u8>,
    /// In a puzzle, for the states that are being tested.
    longest_win: Option<usize>,
    table: Table,
    /// Each is made when it is first needed.
    workers: Vec<Mutex<Worker>>,
    threads: usize,
    path_bytes: usize,
    busy: Vec<AtomicU64>,
    positions: AtomicU64,
    entries: AtomicU64,
    max_positions: u64,
}

/// Why there is no answer.
pub enum Halt {
    /// It depends on an ill-formed state or on one that comes back, or a play is too long for the memory.
    Undecided,
    Stopped(Stop),
}

impl<Reason: Into<Stop>> From<Reason> for Halt {
    fn from(reason: Reason) -> Self {
        Self::Stopped(reason.into())
    }
}

impl AlphaBeta {
    pub fn new(game: &Arc<CompiledGame>, sum: Option<u8>, limits: &Limits) -> Result<Self, Cutoff> {
        let memory = limits.memory.and_then(|bytes| usize::try_from(bytes).ok()).unwrap_or(usize::MAX);
        let is_named = |score| game.grounded.goals[0].iter().any(|it| game.grounded.terms.score(it.0) == Some(score));
        let may_lack_goal = game.grounded.terms.dialect() == Dialect::Epilog;
        Ok(Self {
            game: Arc::clone(game),
            sum,
            scores: (0..=BEST_SCORE).filter(|&score| is_named(score) || score == 0 && may_lack_goal).collect(),
            table: Table::new(game.empty_state().len(), memory / 8 * 7).ok_or(Cutoff::Memory)?,
            longest_win: None,
            workers: Vec::new(),
            threads: limits.threads.max(1),
            path_bytes: (memory / 8 / limits.threads.max(1)).max(LEAST_PATH_BYTES),
            busy: (0..if limits.threads > 1 { BUSY_SIGNS } else { 0 }).map(|_| AtomicU64::new(0)).collect(),
            positions: AtomicU64::new(0),
            entries: AtomicU64::new(0),
            max_positions: limits.max_states.unwrap_or(u64::MAX),
        })
    }

    pub fn positions(&self) -> u64 {
        self.positions.load(Relaxed)
    }

    pub fn value(&mut self, state: &State, control: &Control) -> Result<Scores, Halt> {
        let mut bounds = Bounds::UNKNOWN;
        self.longest_win = if self.sum.is_none() { longest_win(&self.game.grounded, state) } else { None };
        loop {
            let possible = |score: &&u8| (bounds.low..=bounds.high).contains(*score);
            let possible: Vec<u8> = self.scores.iter().filter(possible).copied().collect();
            let threshold = match (&possible[..], self.sum) {
                // A search of a puzzle that fails finds its value, unless it has left out the plays that are too long.
                (_, None) if bounds.low < bounds.high => bounds.high,
                (&[score], sum) => {
                    return Ok([score].into_iter().chain(sum.map(|sum| sum.saturating_sub(score))).collect());
                }
                ([], _) => return Err(Cutoff::Bug("the bounds of a value contradict each other".to_owned()).into()),
                _ => possible[possible.len() / 2],
            };
            bounds = bounds.meet(self.test(state, threshold, control)?);
        }
    }

    /// The line of the solver's tie rule.
    pub fn best_play(&mut self, task: &mut Task, root: &State) -> Result<Play, Halt> {
        let mut play = Play { value: self.value(root, task.control)?, steps: Vec::new() };
        let (mut state, mut seen) = (root.clone(), FxHashSet::default());
        loop {
            self.longest_win = self.longest_win.map(|steps| steps.saturating_sub(1));
            let Some((step, next)) = self.best_step(task, &state, &play.value, true)? else { return Ok(play) };
            if !seen.insert(std::mem::replace(&mut state, next)) {
                return Err(Halt::Undecided);
            }
            play.steps.push(step);
        }
    }

    /// A step that keeps `value`, which is the state's, and where it leads. Unless it must be the one of the tie rule,
    /// it is one that takes no more search, if there is any.
    pub fn best_step(
        &mut self,
        task: &mut Task,
        state: &State,
        value: &Scores,
        keeps_tie_rule: bool,
    ) -> Result<Option<(u64, State)>, Halt> {
        let position = task.machine.position(state)?;
        let role = match position.standing(&task.game.sheet, task.machine.terms()) {
            Ok(Standing::Over(_)) => return Ok(None),
            Ok(Standing::Turn { role }) => role,
            Ok(Standing::Simultaneous(..)) | Err(_) => return Err(Halt::Undecided),
        };
        let mut successors = task.machine.successors(state, &position)?;
        let positions = task.machine.positions(&successors)?;
        let wins = positions.iter().position(|next| {
            let standing = next.standing(&task.game.sheet, task.machine.terms());
            matches!(standing, Ok(Standing::Over(scores)) if scores[role] == BEST_SCORE)
        });
        // No move is better than the value, so it is enough to ask which are no worse. At the worst score, all are.
        let rank = self.scores.partition_point(|&score| score < value[0]) + role;
        let (Some(&threshold), 1.., None) = (self.scores.get(rank), rank, wins) else {
            return Ok(Some((wins.unwrap_or(0) as u64, successors.swap_remove(wins.unwrap_or(0)))));
        };
        let keeps = |bounds: Bounds| if role == 0 { bounds.low >= threshold } else { bounds.high < threshold };
        let is_proved = |next: &State| self.table.settled(hash(next), next, threshold).is_some_and(keeps);
        let mut step = successors.iter().position(is_proved).filter(|_| !keeps_tie_rule).unwrap_or(0);
        while step + 1 < successors.len() && !keeps(self.test(&successors[step], threshold, task.control)?) {
            step += 1;
        }
        Ok(Some((step as u64, successors.swap_remove(step))))
    }

    /// Bounds that tell whether the first role gets at least `threshold`.
    fn test(&mut self, state: &State, threshold: u8, control: &Control) -> Result<Bounds, Halt> {
        let (alone_until, mut started) = (self.positions() + POSITIONS_ALONE, 0);
        loop {
            if self.entries.load(Relaxed) >= self.table.crowded_at() {
                self.table.grow(self.threads, control);
            }
            let is_young = self.positions() < alone_until;
            let threads = if is_young { 1 } else { self.threads };
            while self.workers.len() < threads {
                self.workers.push(Mutex::new(Worker::new(&self.game, self.sum.is_none(), self.path_bytes)));
            }
            let pause_at = if is_young { alone_until } else { self.positions() + POSITIONS_BETWEEN_REPORTS };
            let round = Round {
                table: &self.table,
                busy: if threads > 1 { &self.busy } else { &[] },
                positions: &self.positions,
                entries: &self.entries,
                longest_win: self.longest_win.filter(|_| threshold == BEST_SCORE).unwrap_or(usize::MAX),
                pause_at: pause_at.min(self.max_positions.saturating_add(1)),
                is_over: AtomicBool::new(false),
                control,
            };
            if started == 1 && threads > 1 {
                // An earlier test has left its signs.
                self.busy.iter().for_each(|sign| sign.store(0, Relaxed));
            }
            let work = |number: usize| {
                let mut worker = self.workers[number].lock().unwrap_or_else(PoisonError::into_inner);
                // The first starts again too, so that it leaves signs for the others. The table has its work.
                if started < threads {
                    worker.start(state, threshold, &round);
                }
                (worker.run(&round), worker.depth())
            };
            let ends = if threads == 1 { vec![work(0)] } else { on_threads(threads, work) };
            let (depth, mut halt) = (ends[0].1 as u64, None);
            for (end, _) in ends {
                match end {
                    End::Found(bounds) if bounds.decide(threshold) => return Ok(bounds),
                    End::Found(_) | End::GaveUp => halt = halt.or(Some(Halt::Undecided)),
                    End::Cut(cutoff) => halt = Some(cutoff.into()),
                    End::Paused => {}
                }
            }
            halt.or((self.positions() > self.max_positions).then(|| Cutoff::MaxStates.into())).map_or(Ok(()), Err)?;
            let (states, memory_bytes) = (self.positions(), self.table.bytes() as u64);
            control.report(Progress::Search { states, transitions: states, depth, memory_bytes });
            started = threads;
        }
    }
}
