//! Finds what a piece of a system may read and write, by abstract interpretation.
//!
//! It goes the evaluator's way with the arguments known and the state unknown. A part of the state is handed on unread
//! until an operator needs its value, so `pc[i] = 2` with `i` = 1 only tests the cell `pc[1]`. An index that is unknown
//! stands for all elements. Unlike a symbolic execution it builds no terms and refuses nothing: it only gets coarser.
//!
//! Invariant: in the states that [`Walker::allowed`] admits, a known value is the only one that the expression can have,
//! and all else that a run does depends only on the accesses that are recorded.

mod binding;
mod call;
mod command;
mod expression;
mod formula;
mod store;

use std::collections::BTreeMap;

pub use formula::Conjunct;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::access::{Access, Content, Shift};
use super::cells::{Cells, Part, Shape};
use super::ranks::Ranks;
use crate::base::control::Control;
use crate::eval::{Choices, Evaluator};
use crate::model::{Local, Model, OperationId, Value};

/// After so many steps nothing is unrolled or inlined any more. After the second number nothing is looked at.
const PATIENCE: u64 = 1 << 23;
const MAX_STEPS: u64 = 1 << 24;
/// The evaluator's budget for all calls with known arguments.
const CALL_BUDGET: u64 = 1 << 24;

/// The accesses of an event, by cell.
pub type Accesses = BTreeMap<usize, Access>;

#[derive(Clone)]
pub enum Abstract<'a> {
    Known(Value),
    Unknown,
    /// A tuple, a record, or a term with this constructor. Each part is known, unknown, or again of this kind.
    Partly(Option<u32>, Vec<Abstract<'a>>),
    /// One of these parts of the state, not read yet.
    Place(Place<'a>),
    /// What a cell's rank stands for, not read yet: a membership, or a length.
    Rank(usize),
}

type Place<'a> = SmallVec<[&'a Part; 1]>;

impl PartialEq for Abstract<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Known(one), Self::Known(other)) => one == other,
            (Self::Place(one), Self::Place(other)) => {
                one.iter().map(|&part| std::ptr::from_ref(part)).eq(other.iter().map(|&part| std::ptr::from_ref(part)))
            }
            (Self::Rank(one), Self::Rank(other)) => one == other,
            _ => false,
        }
    }
}

/// What holds at one point on the ways through an event.
#[derive(Clone, Default)]
struct Point<'a> {
    /// Those that are missing are unknown.
    locals: FxHashMap<Local, Abstract<'a>>,
    contents: BTreeMap<usize, Content>,
    /// By how much all queues together have grown.
    growth: Shift,
    /// No run gets here: it has failed, or has no outcome.
    is_dead: bool,
}

/// What an event has come to so far.
#[derive(Clone, Default)]
pub struct Progress<'a> {
    point: Point<'a>,
    /// The ranks that its guard leaves to some cells.
    allowed: BTreeMap<usize, Ranks>,
    accesses: Accesses,
}

pub struct Walker<'a> {
    model: &'a Model,
    pub cells: &'a Cells,
    pub evaluator: Evaluator<'a>,
    /// `None` where a call fails.
    results: FxHashMap<(OperationId, Vec<Value>), Option<Value>>,
    pub now: Progress<'a>,
    /// How many calls are under way. In none, the first variables are those of the state.
    depth: usize,
    /// Goes up whenever something is unknown or may fail. If it has not, a result is exact.
    doubts: u64,
    /// A clause on steps is asked about one that changes nothing, so `x = old_x` is true.
    is_standing_still: bool,
    /// A part of a formula may have failed since the last of `tests`.
    may_have_failed: bool,
    /// Each is a condition on the state under which a formula may fail, or may have the value that was asked about.
    pub tests: Vec<Accesses>,
    /// How many parts of formulas are more than a condition on one cell.
    pub opaque: u64,
    pub steps: u64,
}

impl<'a> Walker<'a> {
    pub fn new(model: &'a Model, cells: &'a Cells, control: &Control) -> Self {
        let evaluator = Evaluator::new(model, Choices::First, control).terse().with_budget(CALL_BUDGET);
        Self {
            model,
            cells,
            evaluator,
            results: FxHashMap::default(),
            now: Progress::default(),
            depth: 0,
            doubts: 0,
            is_standing_still: false,
            may_have_failed: false,
            tests: Vec::new(),
            opaque: 0,
            steps: 0,
        }
    }

    /// Whether it has stopped looking, so that what it has found is void.
    pub fn has_given_up(&self) -> bool {
        self.steps > MAX_STEPS
    }

    fn is_patient(&self) -> bool {
        self.steps < PATIENCE
    }

    pub fn is_dead(&self) -> bool {
        self.now.point.is_dead
    }

    pub fn bind(&mut self, local: Local, value: Abstract<'a>) {
        self.now.point.locals.insert(local, value);
    }

    pub fn local(&self, local: Local) -> Abstract<'a> {
        match self.cells.variables.get(local.index()).filter(|_| self.depth == 0) {
            Some(variable) => Abstract::Place(smallvec![variable]),
            None => self.now.point.locals.get(&local).cloned().unwrap_or(Abstract::Unknown),
        }
    }

    /// The ranks that a cell may have had when the event began.
    pub fn allowed(&self, cell: usize) -> Ranks {
        self.now.allowed.get(&cell).copied().unwrap_or_else(|| self.cells.all[cell].ranks())
    }

    /// The accesses so far, and by how much the queues have grown.
    pub fn footprint(&mut self) -> (Accesses, Shift) {
        let (Progress { point, allowed, accesses }, cells) = (&self.now, self.cells);
        let mut accesses = accesses.clone();
        allowed.iter().for_each(|(&cell, &ranks)| accesses.entry(cell).or_default().allowed = ranks);
        for (cell, access) in &mut accesses {
            let content = point.contents.get(cell).copied().unwrap_or(Content::KEPT);
            access.finish(&cells.all[*cell], Some(content).filter(|_| !point.is_dead));
            self.steps += 4 + access.moves.len() as u64 / 4;
        }
        (accesses, point.growth)
    }

    fn access(&mut self, cell: usize) -> &mut Access {
        self.steps += 1;
        self.now.accesses.entry(cell).or_default()
    }

    fn content(&self, cell: usize) -> Content {
        self.now.point.contents.get(&cell).copied().unwrap_or(Content::KEPT)
    }

    fn unknown(&mut self) -> Abstract<'a> {
        self.doubts += 1;
        Abstract::Unknown
    }

    /// Every run that gets here ends here.
    fn end(&mut self) -> Abstract<'a> {
        self.now.point.is_dead = true;
        self.unknown()
    }

    /// A run that gets here may have no outcome.
    fn may_block(&mut self) {
        self.steps += self.now.accesses.len() as u64 / 4;
        self.now.accesses.iter_mut().for_each(|(&cell, access)| access.may_be_undone(&self.cells.all[cell]));
    }

    /// The cell whose rank tells all of a value.
    fn ranked_cell(&self, value: &Abstract) -> Option<usize> {
        let cell = match value {
            &Abstract::Rank(cell) => return Some(cell),
            Abstract::Place(place) => only_cell(place)?,
            _ => return None,
        };
        (self.cells.all[cell].size > 0 && !self.cells.all[cell].is_queue()).then_some(cell)
    }

    /// What a cell's rank stands for, if the guard or the event's own commands have settled it.
    fn settled(&self, cell: usize) -> Option<Value> {
        let rank = match self.content(cell) {
            Content::Shifted((least, most)) if least == most => {
                self.allowed(cell).single()?.checked_add_signed(least as isize)?
            }
            Content::Put { ranks, or_kept: false } => ranks.single()?,
            _ => return None,
        };
        (rank < self.cells.all[cell].size).then(|| self.cells.all[cell].value(rank))
    }

    /// Reads what is not read yet.
    fn read(&mut self, value: Abstract<'a>) -> Abstract<'a> {
        if let Some(known) = self.ranked_cell(&value).and_then(|cell| self.settled(cell)) {
            return Abstract::Known(known);
        }
        match value {
            Abstract::Known(_) => return value,
            Abstract::Partly(..) => {
                self.doubts += 1;
                return value;
            }
            Abstract::Unknown => {}
            Abstract::Rank(cell) => self.access(cell).reads = true,
            Abstract::Place(place) => {
                place.iter().flat_map(|part| part.cells.clone()).for_each(|cell| self.access(cell).reads = true);
            }
        }
        self.unknown()
    }

    fn known(&mut self, value: Abstract<'a>) -> Option<Value> {
        if let Abstract::Known(value) = self.read(value) { Some(value) } else { None }
    }

    /// For an expression that some runs do not get to.
    fn perhaps<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_dead = self.is_dead();
        let result = work(self);
        self.now.point.is_dead = was_dead;
        result
    }

    /// Runs `work` without a trace. Gives its accesses, and its result if that is exact.
    fn trial<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (Option<T>, Accesses) {
        let (outer, doubts) = (std::mem::take(&mut self.now.accesses), self.doubts);
        let result = self.perhaps(work);
        let is_exact = std::mem::replace(&mut self.doubts, doubts) == doubts;
        (is_exact.then_some(result), std::mem::replace(&mut self.now.accesses, outer))
    }
}

fn only_cell(place: &[&Part]) -> Option<usize> {
    if let [Part { cells, shape: Shape::Cell }] = place { Some(cells.start) } else { None }
}

fn has_parts(place: &[&Part]) -> bool {
    place.iter().all(|part| matches!(part.shape, Shape::Parts(..)))
}
