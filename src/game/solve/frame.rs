//! A state on the path of a depth-first search: its children, and what they have given so far.

use std::ops::Range;

use super::BEST_SCORE;
use super::table::{Bounds, Table, hash};
use crate::game::machine::{Overview, Stepper, Successors};

const FAILURES_FORGIVEN: usize = 2;

/// A successor at which the game goes on.
pub struct Child {
    /// Where it starts among its parent's rows.
    row: usize,
    pub hash: u64,
    pub is_second: bool,
    promise: i64,
    /// Of its own steps, among its parent's `grandchildren`. Empty until they are made.
    pub lanes: Range<usize>,
    pub was_searched: bool,
}

/// A state on the path. The first frame stands for a state whose only step leads to the root.
#[derive(Default)]
pub struct Frame {
    pub is_second: bool,
    /// The bounds of the best move so far, and what would be good enough. Both are scores of the mover.
    pub low: u8,
    pub high: u8,
    pub need: u8,
    rows: Vec<u64>,
    /// In the order in which they are tried. Those that the table had settled are left out.
    pub children: Vec<Child>,
    /// The child under way.
    pub next: usize,
    pub grandchildren: Successors,
    /// If the moves above are well ordered, one of this state's will be good enough.
    pub is_promising: bool,
    /// How many moves that took a search have not been.
    pub failures: usize,
    pub is_signed: bool,
    pub positions_before: u64,
    /// The next depth above in the same chain of states with like hashes.
    pub chained: usize,
    /// A running mean of the positions that the states at this depth have taken.
    pub usual_work: u64,
}

impl Frame {
    pub fn state(&self, child: usize, words: usize) -> &[u64] {
        &self.rows[self.children[child].row..][..words]
    }

    pub fn accept(&mut self, bounds: Bounds) {
        let own = bounds.flipped_if(self.is_second);
        (self.low, self.high) = (self.low.max(own.low), self.high.max(own.high));
    }

    pub fn bounds(&self) -> Bounds {
        let high = if self.low >= self.need && self.next < self.children.len() { BEST_SCORE } else { self.high };
        Bounds { low: self.low, high }.flipped_if(self.is_second)
    }

    /// Whether one of the moves that are left will probably be good enough.
    pub fn expects_cutoff(&self) -> bool {
        self.is_promising && self.failures <= FAILURES_FORGIVEN
    }

    pub fn bytes(&self) -> usize {
        let lists = self.rows.capacity() * size_of::<u64>() + self.children.capacity() * size_of::<Child>();
        2 * size_of::<Self>() + lists + self.grandchildren.bytes()
    }

    /// Becomes the frame of a state of which only the steps that end the game are known.
    #[inline(always)]
    pub fn begin(&mut self, is_second: bool, threshold: u8, overview: &Overview) {
        let need = if is_second { BEST_SCORE + 1 - threshold } else { threshold };
        let low = overview.best_end.map_or(0, |score| if is_second { BEST_SCORE - score } else { score });
        (self.is_second, self.need, self.next, self.failures) = (is_second, need, 0, 0);
        (self.low, self.high) = (low, if overview.has_faults { BEST_SCORE } else { low });
    }

    /// Lists the children that are left to search, best first. The table may show at once that one is good enough.
    #[inline(always)]
    pub fn list_children(
        &mut self,
        stepper: &Stepper,
        (successors, lanes): (&Successors, Range<usize>),
        promise: impl Fn(&[u64]) -> i64,
        table: &Table,
        threshold: u8,
    ) {
        let words = stepper.state_words();
        self.rows.clear();
        self.children.clear();
        stepper.gather(successors, lanes, &mut self.rows, |row, state, is_second| {
            let hash = hash(&state[..words]);
            table.prefetch(hash);
            let promise = promise(&state[..words]);
            self.children.push(Child { row, hash, is_second, promise, lanes: 0..0, was_searched: false });
        });
        let mut kept = 0;
        for child in 0..self.children.len() {
            if let Some(bounds) = table.settled(self.children[child].hash, self.state(child, words), threshold) {
                self.accept(bounds);
                self.failures += 1;
                continue;
            }
            self.children.swap(kept, child);
            let mut place = kept;
            while place > 0 && self.children[place - 1].promise < self.children[place].promise {
                self.children.swap(place - 1, place);
                place -= 1;
            }
            kept += 1;
        }
        self.children.truncate(kept);
    }

    /// Makes the steps from the next child, and from as many after it as fit in the same pass.
    #[inline(always)]
    pub fn make_grandchildren(&mut self, stepper: &mut Stepper) {
        self.grandchildren.clear();
        let mut has_room = true;
        for child in &mut self.children[self.next..] {
            let row = &self.rows[child.row..][..stepper.row_words()];
            let lanes = if has_room { stepper.load(row, child.is_second, &mut self.grandchildren) } else { None };
            (has_room, child.lanes) = (lanes.is_some(), lanes.unwrap_or_default());
        }
        stepper.run(&mut self.grandchildren);
    }
}
