//! A system as events, each with its accesses.
//!
//! An *event* is an action with its arguments. If it branches on a cell with few values, as `if pc[i] = 0 then …` does,
//! each of those is an event of its own. A *test* is an event that changes nothing and is never taken. It stands for a
//! way in which a formula may fail, an invariant be false or the goal be true, so that no step hides that.

use std::ops::Range;

use super::Question;
use super::access::{Access, Content, Shift};
use super::cells::Cells;
use super::ranks::Ranks;
use super::walker::{Abstract, Accesses, Conjunct, Progress, Walker};
use crate::model::{Action, Local, StepClause, System};
use crate::search::Label;

/// The most tuples of arguments that are told apart, and the most events that they are split into.
const MAX_INSTANCES: usize = 1 << 13;
const MAX_EVENTS: usize = 1 << 14;
/// The walker's steps for splitting all instances.
const SPLITTING_STEPS: u64 = 1 << 21;
/// An instance is split by at most so many cells in turn. Each is the best of at most the second number.
const MAX_KEYS: usize = 2;
const MAX_TRIED_KEYS: usize = 4;
/// A cell with more values is not split into single ones, unless it gets its next value from its own.
const MAX_CASES: usize = 16;

pub struct Event {
    /// In the order of the cells.
    pub accesses: Vec<(usize, Access)>,
    /// The cells that its guard narrows, with the ranks that it allows.
    pub guard: Vec<(usize, Ranks)>,
    /// By how much it lets all queues together grow.
    pub growth: Shift,
}

pub struct Events {
    /// Those of the actions, and then the tests.
    pub all: Vec<Event>,
    pub first_test: usize,
    /// The tests of the formulas whose every change matters.
    pub observed: Vec<Event>,
    actions: Vec<Instances>,
}

/// The events of one action.
struct Instances {
    /// For each parameter whose values are told apart: what it counts for in a label's number, and how many it has.
    digits: Vec<(u64, u64)>,
    /// For each tuple of those.
    events: Vec<Range<usize>>,
}

type Footprint = (Accesses, Shift);

impl Event {
    fn new((accesses, growth): Footprint) -> Self {
        let guard = accesses.iter().map(|(&cell, access)| (cell, access.allowed));
        let guard = guard.filter(|&(_, allowed)| allowed != Ranks::ALL).collect();
        Self { accesses: accesses.into_iter().collect(), guard, growth }
    }

    fn bytes(&self) -> u64 {
        let of_lists = |(_, access): &(usize, Access)| size_of_val(&access.moves[..]) + size_of_val(&access.tests[..]);
        (size_of_val(&self.accesses[..]) + self.accesses.iter().map(of_lists).sum::<usize>()) as u64
    }

    pub fn access(&self, cell: usize) -> Option<&Access> {
        self.accesses.binary_search_by_key(&cell, |(cell, _)| *cell).ok().map(|position| &self.accesses[position].1)
    }

    pub fn writes(&self) -> impl Iterator<Item = (usize, &Access)> {
        self.accesses.iter().filter(|(_, access)| access.writes()).map(|(cell, access)| (*cell, access))
    }
}

impl Events {
    /// `None` if that takes too much work or memory.
    pub fn new(Question { model, system, goal, control, memory }: Question, cells: &Cells) -> Option<Self> {
        let walker = &mut Walker::new(model, cells, control);
        let clauses = clauses_on_outcomes(walker, system);
        let with_parameters = system.actions.iter().filter(|action| !own_parameters(action).is_empty()).count();
        let most = MAX_INSTANCES / with_parameters.max(1);
        let told_apart = Vec::from_iter(system.actions.iter().map(|action| parameters(walker, system, action, most)));
        let count = |parameters: &[(Local, (u64, u64))]| parameters.iter().map(|(_, (_, size))| size).product::<u64>();
        let total = told_apart.iter().map(|parameters| count(parameters)).sum::<u64>().max(1);
        let (mut all, mut actions, mut bytes) = (Vec::new(), Vec::new(), 0);
        for (action, parameters) in system.actions.iter().zip(told_apart) {
            let mut events = Vec::new();
            for instance in 0..count(&parameters) {
                walker.now = Progress::default();
                let types = parameters.iter().map(|(local, _)| &system.frame[local.index()].ty);
                for ((local, _), value) in parameters.iter().zip(walker.evaluator.nth_of_all(types, instance).ok()?) {
                    walker.bind(*local, Abstract::Known(value));
                }
                walker.assume_guard(action);
                let splitter = Splitter { action, deadline: walker.steps + SPLITTING_STEPS / total };
                let (first, room) = (all.len(), MAX_EVENTS / total as usize);
                for (mut accesses, growth) in splitter.cases(walker, MAX_KEYS, room) {
                    walker.steps += add_reads(&mut accesses, &clauses, cells);
                    all.push(Event::new((accesses, growth)));
                }
                events.push(first..all.len());
                bytes += all[first..].iter().map(Event::bytes).sum::<u64>();
                (bytes <= memory && control.cutoff().is_none()).then_some(())?;
            }
            actions.push(Instances { digits: parameters.into_iter().map(|(_, digit)| digit).collect(), events });
        }
        let take_tests = |walker: &mut Walker| {
            walker.now = Progress::default();
            Vec::from_iter(walker.tests.drain(..).map(|accesses| Event::new((accesses, (0, 0)))))
        };
        let (first_test, mut observed) = (all.len(), Vec::new());
        all.extend(take_tests(walker));
        system.invariants.iter().for_each(|clause| walker.add_tests(&clause.formula, false));
        all.extend(take_tests(walker));
        if let Some(goal) = goal {
            let opaque = walker.opaque;
            walker.add_tests(&goal.body, true);
            // A part that is true hides the failure of a later one, which no test says.
            if walker.opaque == opaque { &mut all } else { &mut observed }.extend(take_tests(walker));
        }
        for atom in system.temporal.iter().flat_map(|clause| &clause.atoms) {
            walker.add_tests(&atom.body, false);
            observed.extend(take_tests(walker));
        }
        (!walker.has_given_up()).then_some(Self { all, first_test, observed, actions })
    }

    /// The events of which one takes a transition with this label.
    pub fn of(&self, label: Label) -> Range<usize> {
        let Instances { digits, events } = &self.actions[label.action as usize];
        let number = match digits[..] {
            [(1, size)] if label.instance < size => label.instance,
            _ => digits.iter().rev().fold(0, |number, (unit, size)| number * size + label.instance / unit % size),
        };
        events[number as usize].clone()
    }
}

/// Those that no message gives.
fn own_parameters(action: &Action) -> &[Local] {
    if action.message.is_some() { &[] } else { &action.parameters }
}

/// The parameters that have at most so many tuples together, each with its digit. The others stay unknown.
fn parameters(walker: &mut Walker, system: &System, action: &Action, most: usize) -> Vec<(Local, (u64, u64))> {
    let (mut chosen, mut unit, mut room) = (Vec::new(), 1_u64, most as u64);
    let is_numbered =
        |walker: &mut Walker| walker.evaluator.instances(&system.frame, action).is_ok_and(|it| it.count.is_some());
    if !own_parameters(action).is_empty() && is_numbered(walker) {
        for &local in &action.parameters {
            let Ok(size @ 1..) = walker.evaluator.size(&system.frame[local.index()].ty).map(|size| size as u64) else {
                break;
            };
            if size <= room {
                chosen.push((local, (unit, size)));
                room /= size;
            }
            unit = unit.saturating_mul(size);
        }
    }
    chosen
}

/// What the constraints and the clauses on steps read. `is_valid` says that a step which writes none of it passes.
fn clauses_on_outcomes<'a>(walker: &mut Walker<'a>, system: &'a System) -> Vec<Conjunct> {
    let mut clauses = Vec::new();
    // The state that a step starts from has passed these.
    let passed = |conjunct| Conjunct { is_valid: true, ..conjunct };
    for constraint in &system.constraints {
        clauses.extend(walker.conjuncts(&constraint.formula).into_iter().map(passed));
    }
    for step in &system.steps {
        match step {
            StepClause::Transition { clause, olds } => {
                olds.iter().for_each(|&(old, variable)| walker.bind(old, walker.local(variable)));
                clauses.extend(walker.conjuncts(&clause.formula));
            }
            StepClause::Refinement(refinement) => {
                refinement.image.iter().for_each(|part| drop(walker.value(part)));
                clauses.push(Conjunct { cells: walker.footprint().0.into_keys().collect(), is_valid: true });
            }
        }
        walker.now = Progress::default();
    }
    clauses
}

/// Lets an event read the clauses that it may not pass. Gives the work that this took.
fn add_reads(accesses: &mut Accesses, clauses: &[Conjunct], all: &Cells) -> u64 {
    let mut may_not_pass = false;
    for Conjunct { cells, is_valid } in clauses {
        if !is_valid || cells.iter().any(|cell| accesses.get(cell).is_some_and(Access::writes)) {
            cells.iter().for_each(|&cell| accesses.entry(cell).or_default().reads = true);
            may_not_pass = true;
        }
    }
    accesses.iter_mut().filter(|_| may_not_pass).for_each(|(&cell, access)| access.may_be_undone(&all.all[cell]));
    clauses.iter().map(|clause| clause.cells.len() as u64).sum::<u64>() / 4
}

/// Splits one instance, whose guard the walker has assumed.
struct Splitter<'a> {
    action: &'a Action,
    /// It tries no further key after so many steps of the walker.
    deadline: u64,
}

impl<'a> Splitter<'a> {
    /// At most `room` of them, if that is not 0.
    fn cases(&self, walker: &mut Walker<'a>, keys: usize, room: usize) -> Vec<Footprint> {
        if walker.is_dead() {
            return Vec::new();
        }
        let (start, whole) = (walker.now.clone(), self.footprint(walker));
        let best = (keys > 0).then(|| self.best_key(walker, &whole.0, room)).flatten();
        let Some((key, classes)) = best else { return vec![whole] };
        let mut cases = Vec::new();
        for &ranks in &classes {
            walker.now = start.clone();
            walker.narrow(key, ranks);
            cases.extend(self.cases(walker, keys - 1, room / classes.len()));
        }
        cases
    }

    /// Leaves the walker where it was.
    fn footprint(&self, walker: &mut Walker<'a>) -> Footprint {
        let start = walker.now.clone();
        walker.run_body(self.action);
        let footprint = walker.footprint();
        walker.now = start;
        footprint
    }

    /// The cell whose cases touch the fewest others, with those. It must spare some, or be one that the event changes.
    fn best_key(&self, walker: &mut Walker<'a>, whole: &Accesses, room: usize) -> Option<(usize, Vec<Ranks>)> {
        let mut keys = Vec::new();
        for is_changed in [true, false] {
            let cells = whole.iter().filter(|(_, access)| access.writes() == is_changed);
            let split = cells.map(|(&cell, access)| (is_changed, cell, classes(walker, cell, access)));
            keys.extend(split.filter(|(.., classes)| (2..=room).contains(&classes.len())).take(MAX_TRIED_KEYS));
        }
        let (start, mut best) = (walker.now.clone(), None);
        for (is_changed, key, classes) in keys.into_iter().take(MAX_TRIED_KEYS) {
            let mut touched = 0;
            for &ranks in &classes {
                walker.narrow(key, ranks);
                touched += if walker.steps < self.deadline { self.footprint(walker).0.len() } else { whole.len() };
                walker.now = start.clone();
            }
            let mean = touched as f64 / classes.len() as f64;
            let is_useful = is_changed || mean < whole.len() as f64;
            if is_useful && walker.steps < self.deadline && best.as_ref().is_none_or(|&(least, _)| mean < least) {
                best = Some((mean, (key, classes)));
            }
        }
        best.map(|(_, key)| key)
    }
}

/// The sets of a cell's ranks that an event tells apart, if they may be cases.
fn classes(walker: &Walker, cell: usize, access: &Access) -> Vec<Ranks> {
    let (allowed, cell) = (walker.allowed(cell), &walker.cells.all[cell]);
    let steps_through = access.content == Content::Put { ranks: Ranks::ALL, or_kept: false };
    if !access.reads {
        let split = |classes: Vec<Ranks>, &test: &Ranks| {
            classes.into_iter().flat_map(|class| [class & test, class & !test]).filter(|it| !it.is_empty()).collect()
        };
        access.tests.iter().fold(vec![allowed], split)
    } else if cell.size > 0 && !cell.is_queue() && (allowed.len() <= MAX_CASES || steps_through) {
        allowed.iter().map(Ranks::only).collect()
    } else {
        Vec::new()
    }
}
