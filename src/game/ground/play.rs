//! Asks the grounder what play asks, and feeds the legal moves and the next facts back to it.

use rustc_hash::FxHashMap;

use super::Bounds;
use super::graph::{Graph, Kind, NodeId};
use super::instantiate::{Grounder, MAX_NEW_NUMBERS};
use super::tables::{Answer, Waiter};
use crate::base::control::Control;
use crate::game::rules::{Origin, Update};
use crate::game::rulesheet::Rulesheet;
use crate::game::stop::Stop;
use crate::game::syntax::Dialect;
use crate::game::term::{Arguments, Term, Terms};

/// A counter with a small bound reaches its fixpoint in these steps of play, for less than finding a horizon costs.
const CHEAP_STEPS: u64 = 32;

/// The graph, and what its nodes mean for play.
#[derive(Default)]
pub struct Found {
    pub graph: Graph,
    pub facts: Vec<Answer>,
    pub initial_facts: usize,
    /// For each seat: a move, when it is legal, and when it is made.
    pub moves: Vec<Vec<(Term, NodeId, NodeId)>>,
    /// By fact.
    pub additions: FxHashMap<Term, NodeId>,
    pub deletions: FxHashMap<Term, NodeId>,
    pub terminal: Option<NodeId>,
    pub goals: Vec<Vec<Answer>>,
    pub control: Vec<Answer>,
    pub sought: Option<NodeId>,
    /// The additions that are beyond the horizon, and so not among the facts.
    pub beyond: Vec<Answer>,
    pub horizon: Option<u64>,
}

#[derive(Clone, Copy)]
pub enum Question {
    Legal,
    Next,
    Addition,
    Deletion,
    Terminal,
    Goal(u32),
    Control,
}

pub fn instantiate(sheet: &Rulesheet, bounds: Bounds, control: &Control) -> Result<(Found, Terms), Stop> {
    let mut grounder = Grounder::new(sheet, bounds, control)?;
    grounder.ask_for_play()?;
    grounder.do_tasks()?;
    if let Some(horizon) = bounds.horizon {
        grounder.follow_numbers(horizon)?;
    }
    Ok((grounder.found, grounder.interpreter.terms))
}

impl Grounder<'_> {
    fn ask_for_play(&mut self) -> Result<(), Stop> {
        let calls = &self.sheet.rules.calls;
        self.found.moves = vec![Vec::new(); self.sheet.seats()];
        self.found.goals = vec![Vec::new(); self.sheet.roles.len()];
        for fact in self.interpreter.ask_values(calls.init)? {
            self.add_fact(fact);
        }
        self.found.initial_facts = self.found.facts.len();
        let mut questions = vec![(calls.legal, Question::Legal), (calls.terminal, Question::Terminal)];
        questions.extend(self.sheet.goal_calls.iter().zip(0..).map(|(&call, role)| (call, Question::Goal(role))));
        match calls.update {
            Update::Replace { next, .. } => questions.push((next, Question::Next)),
            Update::Change { additions, deletions } => questions.extend([
                (additions, Question::Addition),
                (deletions, Question::Deletion),
                (calls.control, Question::Control),
            ]),
        }
        if let Some(call) = self.sheet.sought {
            let sought = *self.found.sought.insert(self.found.graph.node(Kind::Derived));
            self.ask(call, Waiter::Any(sought))?;
        }
        questions.into_iter().try_for_each(|(call, question)| self.ask(call, Waiter::Play(question)))
    }

    /// Adds the facts with computed numbers, a step of play at a time.
    fn follow_numbers(&mut self, horizon: &dyn Fn() -> u64) -> Result<(), Stop> {
        let (cheap_size, mut steps) = (2 * self.found.graph.bytes(), 0);
        while steps < CHEAP_STEPS && self.found.graph.bytes() < cheap_size && self.step_beyond()? {
            steps += 1;
        }
        if !self.found.beyond.is_empty() {
            let horizon = horizon().max(steps);
            while steps < horizon && self.step_beyond()? {
                steps += 1;
            }
            self.found.horizon = (!self.found.beyond.is_empty()).then_some(horizon);
        }
        Ok(())
    }

    /// Moves the horizon on by a step, and says whether it did.
    fn step_beyond(&mut self) -> Result<bool, Stop> {
        // The other half is left for what the rules compute from the last facts.
        if self.found.beyond.is_empty() || self.new_numbers() > MAX_NEW_NUMBERS / 2 {
            return Ok(false);
        }
        std::mem::take(&mut self.found.beyond).into_iter().for_each(|(fact, _)| self.add_fact(fact));
        self.do_tasks().map(|()| true)
    }

    pub(super) fn answer(&mut self, question: Question, (atom, node): Answer) -> Result<(), Stop> {
        let last = self.interpreter.terms.arguments(atom).last().copied().unwrap_or(atom);
        match question {
            Question::Legal => self.add_move(atom, node)?,
            Question::Next => self.add_addition(last, node),
            Question::Addition => self.add_addition(atom, node),
            Question::Deletion => drop(self.found.deletions.insert(atom, node)),
            Question::Terminal => self.found.terminal = Some(node),
            Question::Goal(role) => self.found.goals[role as usize].push((last, node)),
            Question::Control => self.found.control.push((last, node)),
        }
        Ok(())
    }

    fn add_addition(&mut self, fact: Term, node: NodeId) {
        let is_beyond = self.bounds.horizon.is_some()
            && !self.is_given(Origin::State, fact)
            && self.interpreter.terms.is_beyond(fact, &self.sheet.terms);
        if is_beyond {
            self.found.beyond.push((fact, node));
        } else {
            self.add_fact(fact);
        }
        self.found.additions.insert(fact, node);
    }

    fn add_fact(&mut self, fact: Term) {
        if let Some(node) = self.give(Origin::State, fact) {
            self.found.facts.push((fact, node));
        }
    }

    fn add_move(&mut self, legal: Term, node: NodeId) -> Result<(), Stop> {
        let terms = &mut self.interpreter.terms;
        let arguments = Arguments::from_slice(terms.arguments(legal));
        let seat = match terms.dialect() {
            Dialect::Epilog => Some(0),
            Dialect::Kif => self.sheet.roles.iter().position(|&role| role == arguments[0]),
        };
        let (Some(seat), Some(&made)) = (seat, arguments.last()) else { return Ok(()) };
        let atom = self.sheet.move_atom(terms, seat, made)?;
        if let Some(input) = self.give(Origin::Move, atom) {
            self.found.moves[seat].push((made, node, input));
        }
        Ok(())
    }
}
