//! Finds the reachable states by saturation, and their depths by a breadth-first search on diagrams.
//!
//! Only the second gives shortest traces, but its diagrams can be far larger. So it first gets a little time, in which it
//! finds shallow failures, and goes on after saturation only if the states are few enough. Its budgets count steps, so
//! the answer does not depend on the machine.

mod paths;
mod starts;

use std::ops::ControlFlow::{self, Break, Continue};

use num_bigint::BigUint;

use super::Question;
use super::cells::Cells;
use super::terms::{TRUE, Term, Terms, not};
use super::translation::{Event, Translation, admit, translate};
use crate::base::control::Cutoff;
use crate::diagram::{Census, Diagrams, Fallible, Label, Node, order};
use crate::eval::ActionStop;
use crate::model::{ProbeId, Value};
use crate::verdict::{Count, SearchCounts};

/// With at most so many states, the depth is found, and traces are shortest.
pub const SHORTEST_UP_TO: u64 = 10_000_000_000;
/// For the breadth-first search before saturation, and at least for that towards a state among too many.
const FIRST_BUDGET: u64 = 1 << 19;
const TRACE_BUDGET: u64 = 1 << 22;

#[derive(PartialEq, Eq)]
pub struct Path {
    /// From an initial one on.
    pub states: Vec<Vec<Value>>,
    /// The first arguments with which `init` gives the first state, if its outcomes are too many to list.
    pub arguments: Option<Vec<Value>>,
}

#[derive(Default)]
pub struct Answer {
    pub end: End,
    pub counts: SearchCounts,
    /// To the first state that meets the goal, unless one before it fails.
    pub found: Option<Path>,
    /// What `init` has printed.
    pub output: Vec<String>,
    pub probes: Vec<ProbeId>,
    /// By action: whether it has an outcome, be that cut or not.
    pub is_enabled: Vec<bool>,
    pub peak_bytes: usize,
}

#[derive(Default)]
pub enum End {
    /// No reachable state fails. There is none if `init` has no outcome.
    #[default]
    Finished,
    /// With the reason why the last state may not really fail, if there is one.
    Fails(Path, Option<&'static str>),
    InitFails(ActionStop),
    Cut(Cutoff),
}

pub fn search(question: Question) -> Answer {
    let mut answer = Answer::default();
    answer.counts.actions = question.system.actions.iter().map(|it| (it.name.clone(), Count::default())).collect();
    answer.is_enabled = vec![false; question.system.actions.len()];
    let result = Search::new(question).and_then(|mut search| {
        let result = search.run(&mut answer);
        answer.peak_bytes = search.diagrams.peak_bytes();
        if result.is_err() {
            answer.counts.states = BigUint::from(search.diagrams.states_found()).into();
        }
        result
    });
    if let Err(cutoff) = result {
        answer.end = End::Cut(*cutoff);
    }
    answer
}

struct Search<'m> {
    question: Question<'m>,
    cells: Cells,
    translation: Translation,
    /// Its roots are the reachable states, and then for each depth so far the states at that depth or less.
    diagrams: Diagrams<Terms<'m>>,
    /// Conjuncts that all hold just where nothing fails, where no action is enabled, and where the goal is met.
    sound: Vec<Term>,
    stuck: Vec<Term>,
    wanted: Vec<Term>,
    /// Whether a state further on may fail, or may be the first to meet the goal.
    may_fail: bool,
    may_find: bool,
    /// The first state that meets the goal, with its depth.
    found: Option<(usize, Vec<Label>)>,
}

/// How the breadth-first search has ended.
enum Levels {
    Finished,
    /// In this state, at the last depth.
    Fails(Vec<Label>),
}

impl<'m> Search<'m> {
    fn new(question: Question<'m>) -> Fallible<Self> {
        admit(question)?;
        let mut cells = Cells::new(question.model, question.system, question.control)?;
        let groups = translate(question, &cells)?.1.groups;
        cells.arrange(&order::arrange(&groups, &cells.rows));
        let (terms, translation) = translate(question, &cells)?;
        let sound = terms.conjuncts(not(translation.fails)).collect();
        let wanted = terms.conjuncts(translation.goal).collect();
        let stuck = translation.events.iter().flat_map(|event| terms.conjuncts(not(event.enabled))).collect();
        let relations: Vec<Term> = translation.events.iter().map(|event| event.relation).collect();
        let memory = question.memory.map(|bytes| bytes.saturating_sub(translation.bytes()));
        let diagrams = Diagrams::new(terms, cells.levels.len(), &relations, memory, question.control);
        let may_find = question.goal.is_some();
        Ok(Self { question, cells, translation, diagrams, sound, stuck, wanted, may_fail: true, may_find, found: None })
    }

    fn run(&mut self, answer: &mut Answer) -> Fallible<()> {
        if !self.start(answer)? {
            return Ok(());
        }
        answer.counts.depth = None;
        let mut levels = match self.inspect_last_level()? {
            Break(levels) => Some(levels),
            Continue(()) => self.descend(Some(FIRST_BUDGET), true)?,
        };
        if !matches!(levels, Some(Levels::Fails(_))) {
            let reachable = self.diagrams.reachable(self.within(0))?;
            self.diagrams.roots[0] = reachable;
            self.may_fail = self.failing(reachable)? != Node::EMPTY;
            if !self.may_fail {
                self.diagrams.cleared = reachable;
            }
            self.may_find = self.may_find && self.diagrams.satisfying(reachable, &self.wanted)? != Node::EMPTY;
            let are_few = self.size(reachable)? <= SHORTEST_UP_TO.into();
            let budget = (!are_few).then(|| self.diagrams.work().max(TRACE_BUDGET));
            if levels.is_none() {
                levels = self.descend(budget, are_few)?;
            }
            if matches!(levels, Some(Levels::Finished)) && self.within(self.depth()) != reachable {
                return Err(Cutoff::Bug("saturation and the breadth-first search find other states".into()).into());
            }
        }
        answer.counts.depth = levels.is_some().then_some(self.depth() as u64);
        if let Some((depth, state)) = self.found.clone() {
            answer.found = Some(self.shortest_path(depth, state)?);
        }
        let reachable = self.diagrams.roots[0];
        let failing_path = match levels {
            Some(Levels::Fails(state)) => {
                // As in the explicit search, the states of the last depth count, but not their transitions.
                let expanded = self.depth().checked_sub(1).map_or(Node::EMPTY, |depth| self.within(depth));
                self.count(expanded, answer)?;
                let stuck =
                    self.diagrams.satisfying(self.within(self.depth()), &[&self.sound[..], &self.stuck].concat())?;
                answer.counts.deadlocks = self.size(stuck)?.into();
                answer.counts.states = self.size(self.within(self.depth()))?.into();
                self.shortest_path(self.depth(), state)?
            }
            _ if self.may_fail => {
                let sound = self.diagrams.satisfying(reachable, &self.sound)?;
                self.diagrams.roots.push(sound);
                self.count(sound, answer)?;
                answer.counts.states = self.size(reachable)?.into();
                let failing = self.failing(reachable)?;
                self.some_path(failing, answer)?
            }
            _ => {
                if self.may_find {
                    let wanted = self.diagrams.satisfying(reachable, &self.wanted)?;
                    answer.found = Some(self.some_path(wanted, answer)?);
                }
                return self.count(reachable, answer);
            }
        };
        answer.end = End::Fails(failing_path, self.diagrams.functions.gave_up);
        Ok(())
    }

    /// The states at this depth or less.
    fn within(&self, depth: usize) -> Node {
        self.diagrams.roots[depth + 1]
    }

    fn depth(&self) -> usize {
        self.diagrams.roots.len() - 2
    }

    /// Goes deeper until the budget is spent, or without `to_the_end` until there is nothing more to look for.
    fn descend(&mut self, budget: Option<u64>, to_the_end: bool) -> Fallible<Option<Levels>> {
        let end = budget.map_or(u64::MAX, |budget| self.diagrams.work() + budget);
        while self.diagrams.work() < end && (to_the_end || self.may_fail || self.may_find) {
            let (last, depth) = (self.within(self.depth()), self.depth());
            let next = self.diagrams.successors(last).and_then(|next| self.diagrams.union(last, next))?;
            if next == last {
                return Ok(Some(Levels::Finished));
            }
            if !self.may_fail && !self.may_find && self.found.as_ref().is_none_or(|found| found.0 < depth) && depth > 0
            {
                // No trace will pass here.
                self.diagrams.roots[depth + 1] = Node::EMPTY;
            }
            self.diagrams.roots.push(next);
            if let Break(levels) = self.inspect_last_level()? {
                return Ok(Some(levels));
            }
        }
        Ok(None)
    }

    /// Whatever is looked for and found now lies at the last depth, as it was not found before.
    fn inspect_last_level(&mut self) -> Fallible<ControlFlow<Levels>> {
        let states = self.within(self.depth());
        let failing = if self.may_fail { self.failing(states)? } else { Node::EMPTY };
        if self.may_fail && failing == Node::EMPTY {
            self.diagrams.cleared = states;
        }
        let failing = self.first(failing)?;
        if self.may_find {
            let wanted = self.diagrams.satisfying(states, &self.wanted)?;
            let is_in_time = |wanted: &Vec<Label>, this: &Self| {
                let state = |labels: &[Label]| this.cells.state(labels, &this.diagrams.functions);
                failing.as_ref().is_none_or(|failing| state(wanted).iter().rev().le(state(failing).iter().rev()))
            };
            self.found = self.first(wanted)?.filter(|it| is_in_time(it, self)).map(|wanted| (self.depth(), wanted));
            self.may_find = self.found.is_none();
        }
        Ok(failing.map_or(Continue(()), |state| Break(Levels::Fails(state))))
    }

    /// Those of the states, which must be a root.
    fn failing(&mut self, states: Node) -> Fallible<Node> {
        let sound = self.diagrams.satisfying(states, &self.sound)?;
        let failing = self.diagrams.difference(states, sound)?;
        if !self.question.deadlock_fails {
            return Ok(failing);
        }
        self.diagrams.roots.push(failing);
        let stuck = self.diagrams.satisfying(states, &self.stuck)?;
        self.diagrams.roots.pop();
        self.diagrams.union(failing, stuck)
    }

    /// In the language's order.
    fn first(&mut self, states: Node) -> Fallible<Option<Vec<Label>>> {
        if states == Node::EMPTY {
            return Ok(None);
        }
        self.diagrams
            .least(states, &self.cells.order(), |terms, left, right| terms.value(left).cmp(&terms.value(right)))
    }

    fn size(&mut self, states: Node) -> Fallible<BigUint> {
        self.diagrams.census(states).and_then(|mut census| self.diagrams.count(&mut census, TRUE))
    }

    /// Counts what states do in which nothing fails. They must be a root.
    fn count(&mut self, states: Node, answer: &mut Answer) -> Fallible<()> {
        let stuck = if states == Node::EMPTY { states } else { self.diagrams.satisfying(states, &self.stuck)? };
        let (counts, diagrams) = (&mut answer.counts, &mut self.diagrams);
        counts.deadlocks = diagrams.census(stuck).and_then(|mut census| diagrams.count(&mut census, TRUE))?.into();
        let census: &mut Census = &mut diagrams.census(states)?;
        counts.states = diagrams.count(census, TRUE)?.into();
        for event in &self.translation.events {
            let taken = outcomes(diagrams, census, event, event.within)?;
            let cut = outcomes(diagrams, census, event, not(event.within))?;
            answer.is_enabled[event.action] |= taken != BigUint::ZERO || cut != BigUint::ZERO;
            counts.cut += &cut;
            counts.transitions += &taken;
            counts.actions[event.action].1 += &taken;
        }
        for &(probe, reaches) in &self.translation.probes {
            if !answer.probes.contains(&probe) && diagrams.count(census, reaches)? != BigUint::ZERO {
                answer.probes.push(probe);
            }
        }
        Ok(())
    }
}

/// How many outcomes the event has in those of the states where the condition holds.
fn outcomes(diagrams: &mut Diagrams<Terms>, census: &mut Census, event: &Event, condition: Term) -> Fallible<BigUint> {
    event.weights.iter().try_fold(BigUint::ZERO, |sum, (applies, weight)| {
        let predicate = diagrams.functions.all(&[event.enabled, *applies, condition]);
        Ok(sum + diagrams.count(census, predicate)? * weight)
    })
}
