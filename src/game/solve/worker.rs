//! One thread's search for whether the first role can get a threshold: alpha-beta with a null window, depth first.
//!
//! Invariant: all bounds are true whatever an ill-formed state, or one that comes back, is worth. So they hold on any
//! path and for any thread, but may fail to decide the threshold. Where a state comes back, whether they decide it can
//! depend on the order of the search.
//!
//! All threads start at the root, as in Weill's ABDADA. They follow each other while one move will probably be good
//! enough. Where all must be searched, each puts off those that another is busy with.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::BEST_SCORE;
use super::frame::Frame;
use super::history::History;
use super::table::{Bounds, Table};
use crate::base::control::{Control, Cutoff};
use crate::base::processor::at_best;
use crate::game::machine::{CompiledGame, Stepper, Successors};

const GATES_BETWEEN_POLLS: usize = 200_000;
/// Threads keep out of each other's way at the depths where a state has lately taken this many positions.
const WORK_TO_SHARE: u64 = 64;
/// How far down its path a thread looks for a state that another has settled.
const MAX_WATCHED_DEPTH: usize = 256;
const PATH_CHAINS: usize = 1 << 12;

/// What the threads share from one pause to the next.
pub struct Round<'a> {
    pub table: &'a Table,
    /// The hashes of some states that are being searched. It is only a hint, and empty for a thread that is alone.
    pub busy: &'a [AtomicU64],
    pub positions: &'a AtomicU64,
    pub entries: &'a AtomicU64,
    /// No play of more steps from the root gives the best score.
    pub longest_win: usize,
    /// The round ends when there are so many positions.
    pub pause_at: u64,
    pub is_over: AtomicBool,
    pub control: &'a Control,
}

impl Round<'_> {
    fn sign(&self, hash: u64) -> &AtomicU64 {
        &self.busy[(hash >> 16) as usize & (self.busy.len() - 1)]
    }

    fn is_busy(&self, hash: u64) -> bool {
        self.sign(hash).load(Relaxed) == hash
    }
}

pub enum End {
    Found(Bounds),
    /// The path has outgrown its memory, or a puzzle has a fault or a cycle.
    GaveUp,
    Cut(Cutoff),
    /// The search can go on in another round.
    Paused,
}

pub struct Worker {
    stepper: Stepper,
    history: History,
    /// A puzzle's moves are tried in their own order, which finds its line first.
    is_puzzle: bool,
    threshold: u8,
    /// Those below `depth` are kept for their memory.
    frames: Vec<Frame>,
    depth: usize,
    bytes_left: usize,
    /// For some bits of a hash, the deepest state on the path that has them, or 0.
    chains: Vec<usize>,
    positions: u64,
    /// What has not yet been added to the round's counts.
    positions_told: u64,
    new_entries: u64,
    poll_interval: u64,
}

impl Worker {
    pub fn new(game: &Arc<CompiledGame>, is_puzzle: bool, max_bytes: usize) -> Self {
        let stepper = Stepper::new(Arc::clone(game));
        Self {
            history: History::new(stepper.state_words()),
            stepper,
            is_puzzle,
            threshold: 0,
            frames: vec![Frame::default()],
            depth: 0,
            bytes_left: max_bytes,
            chains: vec![0; PATH_CHAINS],
            positions: 0,
            positions_told: 0,
            new_entries: 0,
            poll_interval: (GATES_BETWEEN_POLLS / game.gate_count().max(1)).clamp(1, 256) as u64,
        }
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Drops the search under way, and begins another. `threshold` is from 1 to the best score.
    pub fn start(&mut self, root: &[u64], threshold: u8, round: &Round) {
        self.unwind(0, round);
        self.threshold = threshold;
        let mut successors = Successors::default();
        self.stepper.start(root, &mut successors);
        let frame = &mut self.frames[0];
        frame.begin(false, threshold, &successors.overview(0..1, false));
        frame.list_children(&self.stepper, (&successors, 0..1), |_| 0, round.table, threshold);
    }

    pub fn run(&mut self, round: &Round) -> End {
        let end = loop {
            if let Some(end) = self.poll(round) {
                break end;
            }
            let left = round.pause_at.saturating_sub(round.positions.load(Relaxed));
            let until = self.positions + self.poll_interval.min(left);
            if let Some(end) = at_best(
                #[inline(always)]
                || self.search(until, round),
            ) {
                break end;
            }
        };
        self.tell(round);
        round.is_over.store(true, Relaxed);
        end
    }

    fn tell(&mut self, round: &Round) {
        round.positions.fetch_add(self.positions - self.positions_told, Relaxed);
        round.entries.fetch_add(std::mem::take(&mut self.new_entries), Relaxed);
        self.positions_told = self.positions;
    }

    fn poll(&mut self, round: &Round) -> Option<End> {
        self.tell(round);
        let is_settled = |frame: &Frame| {
            let state = frame.state(frame.next, self.stepper.state_words());
            round.table.settled(frame.children[frame.next].hash, state, self.threshold).is_some()
        };
        let watched = if round.busy.is_empty() { 0 } else { self.depth.min(MAX_WATCHED_DEPTH) };
        if let Some(depth) = self.frames[..watched].iter().position(is_settled) {
            self.unwind(depth, round);
        }
        let must_pause = round.is_over.load(Relaxed)
            || round.positions.load(Relaxed) >= round.pause_at
            || round.entries.load(Relaxed) >= round.table.crowded_at();
        round.control.cutoff().map(End::Cut).or(must_pause.then_some(End::Paused))
    }

    /// Goes on until it has ended, or has so many positions.
    #[inline(always)]
    fn search(&mut self, until: u64, round: &Round) -> Option<End> {
        loop {
            let frame = &self.frames[self.depth];
            let found = if frame.low >= frame.need || frame.next == frame.children.len() {
                if self.depth == 0 {
                    return Some(End::Found(frame.bounds()));
                }
                self.leave(round)
            } else if self.positions >= until {
                return None;
            } else if self.depth + 1 == self.frames.len() && !self.add_frame() {
                return Some(End::GaveUp);
            } else {
                let Some(found) = self.enter(round) else { continue };
                found
            };
            if self.is_puzzle && !found.decide(self.threshold) {
                return Some(End::GaveUp);
            }
            let frame = &mut self.frames[self.depth];
            frame.accept(found);
            frame.next += 1;
        }
    }

    #[cold]
    fn add_frame(&mut self) -> bool {
        let left = self.bytes_left.checked_sub(self.frames[self.depth.saturating_sub(1)].bytes());
        self.frames.extend(left.map(|_| Frame::default()));
        self.bytes_left = left.unwrap_or(0);
        left.is_some()
    }

    /// The bounds of the next child, if they take no search. Otherwise it goes on the path.
    #[inline(always)]
    fn enter(&mut self, round: &Round) -> Option<Bounds> {
        let (words, threshold) = (self.stepper.state_words(), self.threshold);
        if self.depth >= round.longest_win {
            return Some(Bounds { low: 0, high: BEST_SCORE - 1 });
        }
        let (path, below) = self.frames.split_at_mut(self.depth + 1);
        let (frame, above) = path.split_last_mut()?;
        let is_shared = !round.busy.is_empty() && below[0].usual_work >= WORK_TO_SHARE;
        if is_shared {
            take_turns(frame, round);
        }
        let hash = frame.children[frame.next].hash;
        if let Some(bounds) = round.table.settled(hash, frame.state(frame.next, words), threshold) {
            frame.failures += 1;
            return Some(bounds);
        }
        if frame.children[frame.next].lanes.is_empty() {
            frame.make_grandchildren(&mut self.stepper);
        }
        self.positions += 1;
        let (child, state, entered) = (&frame.children[frame.next], frame.state(frame.next, words), &mut below[0]);
        let overview = frame.grandchildren.overview(child.lanes.clone(), child.is_second);
        entered.begin(child.is_second, threshold, &overview);
        if !overview.has_turns || entered.low >= entered.need {
            let high = if overview.has_turns { BEST_SCORE } else { entered.high };
            return Some(Bounds { low: entered.low, high }.flipped_if(child.is_second));
        }
        let mut depth = self.chains[hash as usize % PATH_CHAINS];
        while depth > 0 {
            let parent = &above[depth - 1];
            if parent.children[parent.next].hash == hash && parent.state(parent.next, words) == state {
                return Some(Bounds::UNKNOWN);
            }
            depth = above.get(depth).unwrap_or(frame).chained;
        }
        let promise = |after: &[u64]| match self.is_puzzle {
            true => 0,
            false => self.history.promise((state, after, child.is_second)),
        };
        let steps = (&frame.grandchildren, child.lanes.clone());
        entered.list_children(&self.stepper, steps, promise, round.table, threshold);
        entered.is_promising = frame.expects_cutoff() == (frame.is_second == child.is_second);
        self.depth += 1;
        entered.chained = std::mem::replace(&mut self.chains[hash as usize % PATH_CHAINS], self.depth);
        (entered.positions_before, entered.is_signed) = (self.positions, is_shared);
        if is_shared {
            round.sign(hash).store(hash, Relaxed);
        }
        None
    }

    /// Takes the last state, which is finished, off the path.
    #[inline(always)]
    fn leave(&mut self, round: &Round) -> Bounds {
        let words = self.stepper.state_words();
        let [parent, frame] = &mut self.frames[self.depth - 1..=self.depth] else { unreachable!("they are two") };
        let (bounds, work) = (frame.bounds(), self.positions - frame.positions_before);
        let (hash, state) = (parent.children[parent.next].hash, parent.state(parent.next, words));
        self.new_entries += u64::from(round.table.note(hash, state, (bounds, self.threshold), work));
        if frame.low >= frame.need && frame.next > 1 {
            let change = |child| (state, frame.state(child, words), frame.is_second);
            for failed in (0..frame.next - 1).filter(|&child| frame.children[child].was_searched) {
                self.history.reward(change(failed), -1);
                self.history.reward(change(frame.next - 1), 1);
            }
        }
        frame.usual_work = (3 * frame.usual_work + work) / 4;
        parent.failures += 1;
        parent.children[parent.next].was_searched = true;
        self.unwind(self.depth - 1, round);
        bounds
    }

    #[inline(always)]
    fn unwind(&mut self, depth: usize, round: &Round) {
        while self.depth > depth {
            let (parent, frame) = (&self.frames[self.depth - 1], &self.frames[self.depth]);
            let hash = parent.children[parent.next].hash;
            self.chains[hash as usize % PATH_CHAINS] = frame.chained;
            if frame.is_signed && !round.busy.is_empty() && round.is_busy(hash) {
                round.sign(hash).store(0, Relaxed);
            }
            self.depth -= 1;
        }
    }
}

/// Brings forward a child that another thread is busy with while one move may do, and otherwise one that none is.
fn take_turns(frame: &mut Frame, round: &Round) {
    let must_part = frame.failures > 0 && !frame.expects_cutoff();
    let rest = &mut frame.children[frame.next..];
    if let Some(place) = rest.iter().position(|child| round.is_busy(child.hash) != must_part) {
        rest[..=place].rotate_right(1);
    }
}
