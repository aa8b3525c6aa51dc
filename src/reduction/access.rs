//! What an event does with one cell, and when two such accesses get in each other's way.

use super::cells::{Cell, Kind};
use super::ranks::Ranks;

/// An event that tests a cell in more ways than this counts as reading it.
const MAX_TESTS: usize = 8;

/// The least and the greatest amount that is added to a number, or to the length of a queue.
pub type Shift = (i64, i64);

/// What has become of a cell since an event began.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Shifted(Shift),
    /// It has been given one of these ranks, or with `or_kept` perhaps none.
    Put {
        ranks: Ranks,
        or_kept: bool,
    },
}

impl Content {
    pub const KEPT: Self = Self::Shifted((0, 0));

    /// Covers both.
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Shifted(one), Self::Shifted(other)) => Self::Shifted((one.0.min(other.0), one.1.max(other.1))),
            (Self::Put { ranks, or_kept }, Self::Put { ranks: others, or_kept: is_other_kept }) => {
                Self::Put { ranks: ranks | others, or_kept: or_kept || is_other_kept }
            }
            (Self::Put { ranks, .. }, Self::Shifted(shift)) | (Self::Shifted(shift), Self::Put { ranks, .. }) => {
                Self::Put { ranks: if shift == (0, 0) { ranks } else { Ranks::ALL }, or_kept: true }
            }
        }
    }
}

/// All that an event may do with a cell, on any way through its guard and its body.
#[derive(Clone)]
pub struct Access {
    /// Its guard is false, without a failure, unless the cell has one of these.
    pub allowed: Ranks,
    pub reads: bool,
    /// It asks only whether the rank is in each of these.
    pub tests: Vec<Ranks>,
    /// It reads the first element of a queue that its guard shows to have one.
    pub peeks: bool,
    /// It adds to a number or appends to a queue, or it subtracts or takes the first element, without reading the rest.
    pub raises: bool,
    pub lowers: bool,
    /// What it may assign.
    pub puts: Ranks,
    /// When it ends.
    pub content: Content,
    /// Each change leads from the first ranks of one of these pairs to the second.
    pub moves: Vec<(Ranks, Ranks)>,
    pub may_overflow: bool,
    pub may_underflow: bool,
}

impl Default for Access {
    fn default() -> Self {
        let [reads, peeks, raises, lowers, may_overflow, may_underflow] = [false; 6];
        let (allowed, puts, content, tests, moves) = (Ranks::ALL, Ranks::NONE, Content::KEPT, Vec::new(), Vec::new());
        Self { allowed, reads, tests, peeks, raises, lowers, puts, content, moves, may_overflow, may_underflow }
    }
}

impl Access {
    pub fn writes(&self) -> bool {
        self.raises || self.lowers || !self.puts.is_empty()
    }

    pub fn add_test(&mut self, ranks: Ranks) {
        if !self.tests.contains(&ranks) {
            self.tests.push(ranks);
            self.reads |= self.tests.len() > MAX_TESTS;
        }
    }

    /// The event may have no outcome after this. Then no later state shows how near it came to the end of the type.
    pub fn may_be_undone(&mut self, cell: &Cell) {
        self.reads |= self.raises || self.lowers && !cell.is_queue();
    }

    /// Works out the moves, and whether they may leave the cell's type. With no content, the event has no outcome.
    pub fn finish(&mut self, cell: &Cell, content: Option<Content>) {
        let (from, last) = (self.allowed & cell.ranks(), cell.size as i64 - 1);
        self.content = content.unwrap_or(Content::Put { ranks: Ranks::NONE, or_kept: false });
        // Whether the first of the two fails then depends on the value.
        self.reads |= self.raises && self.lowers && !cell.is_queue();
        (self.may_overflow, self.may_underflow) = (self.raises, self.lowers && !cell.is_queue());
        match self.content {
            _ if !self.writes() => self.content = Content::KEPT,
            Content::Put { ranks, .. } => self.moves.push((from, ranks & cell.ranks())),
            Content::Shifted(_) if cell.size == 0 => self.moves.push((from, from)),
            Content::Shifted((least, most)) => {
                let is_long = matches!(cell.kind, Kind::Queue { capacity, .. } if capacity >= cell.size);
                for rank in from.iter().map(|rank| rank as i64) {
                    let (least, most) = match is_long {
                        true if rank == last => (rank + least.min(0), last),
                        true => (last.min(rank + least), rank + most),
                        false => (rank + least, rank + most),
                    };
                    self.moves.push((Ranks::only(rank as usize), Ranks::between(least, last.min(most))));
                }
                self.may_overflow &= from.meets(Ranks::between(last + 1 - most.max(1), last));
                self.may_underflow &= from.meets(Ranks::between(0, (-least).max(1) - 1));
            }
        }
    }

    /// Whether it may lead from one of these ranks to another rank.
    pub fn leaves(&self, ranks: Ranks) -> bool {
        self.moves.iter().any(|(from, to)| from.meets(ranks) && to.meets(!ranks))
    }

    fn crosses(&self, ranks: Ranks) -> bool {
        self.leaves(ranks) || self.leaves(!ranks)
    }

    /// Whether it may change something that `reader` looks at, other than by its `allowed`.
    fn disturbs(&self, reader: &Self) -> bool {
        reader.reads && self.writes()
            || reader.tests.iter().any(|&ranks| self.crosses(ranks))
            || reader.peeks && (self.lowers || !self.puts.is_empty())
    }

    /// Whether it may change the value of a formula, in either direction.
    pub fn is_seen_by(&self, formula: &Self) -> bool {
        self.disturbs(formula) || self.crosses(formula.allowed)
    }

    /// Whether going first may disable `other`, or change what that does.
    pub fn interferes_with(&self, other: &Self) -> bool {
        self.disturbs(other) || self.leaves(other.allowed)
    }

    /// Whether the cell ends alike in either order.
    pub fn commutes_with(&self, other: &Self, cell: &Cell) -> bool {
        let (puts, raises, lowers) = (self.puts | other.puts, [self.raises, other.raises], [self.lowers, other.lowers]);
        match cell.kind {
            _ if !self.writes() || !other.writes() => true,
            _ if !puts.is_empty() => puts.len() == 1 && !cell.is_queue() && [raises, lowers] == [[false; 2]; 2],
            Kind::Queue { has_contents: true, .. } => raises != [true; 2] && lowers != [true; 2],
            _ => true,
        }
    }

    /// Whether it may keep `other` from failing by going first, as a receive makes room for a send.
    pub fn averts_failure_of(&self, other: &Self) -> bool {
        self.lowers && other.may_overflow || self.raises && other.may_underflow
    }
}
