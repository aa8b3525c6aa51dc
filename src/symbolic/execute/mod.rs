//! Runs expressions and commands on all states at once: the values are terms, and so is the condition for a failure.
//!
//! It goes the evaluator's way. Quantifiers and loops are unrolled, calls inlined, and the two sides of a condition
//! merged. Each choice is followed in a *branch* of its own, by running again. What has no structure worth keeping
//! becomes a leaf, for the evaluator.

mod binding;
mod command;
mod expression;
mod operators;
mod pieces;
mod symbol;

use rustc_hash::FxHashMap;

pub use symbol::Symbol;

use super::terms::{FALSE, TRUE, Term, Terms, UNDEFINED, not};
use super::unsupported;
use crate::base::control::{Control, Cutoff, Progress};
use crate::diagram::{Fallible, Functions};
use crate::model::{ConstantId, Expr, Frame, Model, ProbeId};

/// The most branches of one action with one tuple of arguments, or of one formula.
const MAX_BRANCHES: usize = 1 << 16;
const WORK_BETWEEN_POLLS: usize = 1 << 10;

pub struct Executor<'m> {
    pub terms: Terms<'m>,
    /// The variables of the innermost frame.
    pub slots: Vec<Symbol>,
    /// Indices and elements that were not known. An action is narrower if it is run for each of their values.
    pub keys: Vec<Term>,
    model: &'m Model,
    frame: &'m Frame,
    /// How many calls are under way.
    depth: usize,
    /// Those of the innermost scope, in order.
    events: Vec<Event>,
    /// No state gets as far as this.
    is_over: bool,
    trail: Trail,
    pieces: pieces::Known,
    constants: FxHashMap<ConstantId, Symbol>,
    control: Control,
    memory: Option<u64>,
    /// What its caller holds of that memory.
    pub other_bytes: u64,
    work: usize,
}

/// What happens in the states where the term holds, if they get that far.
enum Event {
    Fails(Term),
    /// The branch has no outcome.
    Ends(Term),
    /// The rest of the scope is left out.
    Skips(Term),
    /// A choice was made that is not the first. The states that do not get here follow the first alone.
    Picks(Term),
    Reaches(ProbeId, Term),
    /// A loop whose orders all end alike has this many rounds.
    Rounds(Term),
}

/// The events of a scope, taken together.
struct Summary {
    fails: Term,
    ends: Term,
    picks: Option<Term>,
    probes: Vec<(ProbeId, Term)>,
    rounds: Vec<Term>,
}

pub struct Branch<T> {
    pub value: T,
    /// Where it comes to its end, unless it fails.
    pub lives: Term,
    pub fails: Term,
    /// It stands for as many outcomes as the product of their factorials.
    pub rounds: Vec<Term>,
}

/// The choices of the last run, each as the one taken and how many there are.
#[derive(Default)]
struct Trail {
    points: Vec<(usize, usize)>,
    next: usize,
}

impl<'m> Executor<'m> {
    pub fn new(model: &'m Model, frame: &'m Frame, terms: Terms<'m>, memory: Option<u64>, control: &Control) -> Self {
        Self {
            terms,
            slots: Vec::new(),
            keys: Vec::new(),
            model,
            frame,
            depth: 0,
            events: Vec::new(),
            is_over: false,
            trail: Trail::default(),
            pieces: pieces::Known::default(),
            constants: FxHashMap::default(),
            control: control.clone(),
            memory,
            other_bytes: 0,
            work: 0,
        }
    }

    /// Runs `work` in a new frame, whose first variables are `inputs`.
    pub fn in_frame<T>(&mut self, frame: &'m Frame, inputs: &[Symbol], work: impl FnOnce(&mut Self) -> T) -> T {
        let mut slots = inputs.to_vec();
        slots.resize(frame.len(), Symbol::UNDEFINED);
        let outer = (std::mem::replace(&mut self.frame, frame), std::mem::replace(&mut self.slots, slots));
        let result = work(self);
        (self.frame, self.slots) = outer;
        result
    }

    pub fn spend(&mut self, work: usize) -> Fallible<()> {
        self.work += work;
        if self.work < WORK_BETWEEN_POLLS {
            return Ok(());
        }
        self.work = 0;
        let memory_bytes = self.terms.bytes() as u64 + self.other_bytes;
        self.control.report(Progress::Diagrams { states: 0, cleared: 0, nodes: 0, memory_bytes });
        let is_full = self.memory.is_some_and(|most| memory_bytes > most.max(1 << 20));
        self.control.cutoff().or(is_full.then_some(Cutoff::Memory)).map_or(Ok(()), |cutoff| Err(cutoff.into()))
    }

    fn note(&mut self, event: fn(Term) -> Event, condition: Term) {
        if condition != FALSE && condition != UNDEFINED {
            self.events.push(event(condition));
            self.is_over |= condition == TRUE;
        }
    }

    fn fail_if(&mut self, condition: Term) {
        self.note(Event::Fails, condition);
    }

    /// False if no state gets past this.
    pub fn end_if(&mut self, condition: Term) -> bool {
        self.note(Event::Ends, condition);
        !self.is_over
    }

    /// Counts it as a failure to get here. If a state does, the evaluator does not confirm that.
    fn give_up(&mut self, why: &'static str) {
        self.terms.gave_up = Some(why);
        self.fail_if(TRUE);
    }

    /// One of `0..count`, each in a branch of its own.
    fn pick(&mut self, count: usize) -> usize {
        if self.is_over || count == 1 {
            return 0;
        }
        if self.trail.next == self.trail.points.len() {
            self.trail.points.push((0, count));
        }
        let (taken, _) = self.trail.points[self.trail.next];
        self.trail.next += 1;
        self.events.extend((taken > 0).then_some(Event::Picks(TRUE)));
        taken
    }

    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<(T, Summary)> {
        let (outer, was_over) = (std::mem::take(&mut self.events), self.is_over);
        let result = work(self);
        let events = std::mem::replace(&mut self.events, outer);
        self.is_over = was_over;
        Ok((result?, self.summarise(events)?))
    }

    /// It goes backwards, so that the terms grow with the number of the events, and not with its square.
    fn summarise(&mut self, events: Vec<Event>) -> Fallible<Summary> {
        let (mut fails, mut ends, mut picks) = (Vec::new(), Vec::new(), Vec::new());
        let (mut probes, mut rounds) = (Vec::<(ProbeId, Term)>::new(), Vec::new());
        let unless = |terms: &mut Terms, condition, later: &mut Vec<Term>| {
            if !later.is_empty() {
                let any = terms.any(later);
                *later = vec![terms.and(not(condition), any)];
            }
        };
        let mut bytes = self.terms.bytes();
        for event in events.into_iter().rev() {
            // Against the order of the levels, each event builds a long conjunction again.
            let before = std::mem::replace(&mut bytes, self.terms.bytes());
            self.spend(bytes.saturating_sub(before) / 64)?;
            let terms = &mut self.terms;
            match event {
                Event::Fails(condition) => fails.push(condition),
                Event::Picks(condition) => picks.push(condition),
                Event::Reaches(probe, condition) => probes.push((probe, condition)),
                Event::Rounds(count) => rounds.push(count),
                Event::Ends(condition) => {
                    unless(terms, condition, &mut fails);
                    probes.iter_mut().for_each(|(_, later)| *later = terms.and(not(condition), *later));
                    ends.push(condition);
                }
                // Probes lie only under a clause's outer `∀`s, which skip nothing if the clause holds.
                Event::Skips(condition) => {
                    unless(terms, condition, &mut fails);
                    unless(terms, condition, &mut ends);
                    picks.iter_mut().for_each(|later| *later = terms.and(not(condition), *later));
                    for later in &mut rounds {
                        let none = terms.integer(0);
                        *later = terms.if_else(condition, none, *later);
                    }
                }
            }
        }
        let terms = &mut self.terms;
        let picks = (!picks.is_empty()).then(|| terms.all(&picks));
        Ok(Summary { fails: terms.any(&fails), ends: terms.any(&ends), picks, probes, rounds })
    }

    /// Makes the events of a scope those of this one, in the states that have entered it.
    fn adopt(&mut self, condition: Term, Summary { fails, ends, picks, probes, rounds }: Summary) {
        let terms = &mut self.terms;
        self.events.extend(picks.map(|picks| Event::Picks(terms.and(condition, picks))));
        self.events.extend(probes.into_iter().map(|(probe, own)| Event::Reaches(probe, terms.and(condition, own))));
        for count in rounds {
            let none = terms.integer(0);
            self.events.push(Event::Rounds(terms.if_else(condition, count, none)));
        }
        let (fails, ends) = (terms.and(condition, fails), terms.and(condition, ends));
        self.fail_if(fails);
        self.end_if(ends);
    }

    /// Runs `work` for the states where the condition holds; `None` if there are none.
    pub fn under<T>(&mut self, condition: Term, work: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<Option<T>> {
        match condition {
            FALSE | UNDEFINED => Ok(None),
            TRUE => work(self).map(Some),
            _ => {
                let (value, summary) = self.scoped(work)?;
                self.adopt(condition, summary);
                Ok(Some(value))
            }
        }
    }

    /// Runs `work`, and keeps its failures and probes from the scope around it.
    pub fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<(T, Findings)> {
        let (value, Summary { fails, probes, .. }) = self.scoped(work)?;
        Ok((value, Findings { fails, probes }))
    }

    /// Runs `work` to the end of every branch.
    pub fn branches<T>(&mut self, mut work: impl FnMut(&mut Self) -> Fallible<T>) -> Fallible<Vec<Branch<T>>> {
        let outer = std::mem::take(&mut self.trail);
        let mut branches = Vec::new();
        let result = loop {
            let (value, Summary { fails, ends, picks, probes, rounds }) = match self.scoped(&mut work) {
                Ok(_) if branches.len() == MAX_BRANCHES => {
                    break Err(unsupported(format!("one step has more than {MAX_BRANCHES} ways to choose")));
                }
                Ok(ran) => ran,
                Err(cutoff) => break Err(cutoff),
            };
            self.events.extend(probes.into_iter().map(|(probe, condition)| Event::Reaches(probe, condition)));
            branches.push(Branch { value, lives: self.terms.and(not(ends), picks.unwrap_or(TRUE)), fails, rounds });
            while self.trail.points.pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
            let Some((taken, _)) = self.trail.points.last_mut() else { break Ok(()) };
            *taken += 1;
            self.trail.next = 0;
        };
        self.trail = outer;
        result?;
        branches.iter().for_each(|branch| self.fail_if(branch.fails));
        Ok(branches)
    }

    /// Where some outcome of a Boolean expression is `truth`.
    pub fn may_be(&mut self, truth: bool, formula: &'m Expr) -> Fallible<Term> {
        let branches = self.branches(|this| this.test(formula))?;
        let outcome = |it: &Branch<Term>| self.terms.and(it.lives, if truth { it.value } else { not(it.value) });
        let outcomes: Vec<Term> = branches.iter().map(outcome).collect();
        Ok(self.terms.any(&outcomes))
    }
}

pub struct Findings {
    pub fails: Term,
    pub probes: Vec<(ProbeId, Term)>,
}
