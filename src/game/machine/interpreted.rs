//! The machine that asks the interpreter. A state is the numbers of its facts, in order.

use std::sync::Arc;

use super::{Joint, Machine, Position, State};
use crate::base::control::Control;
use crate::game::interpreter::Interpreter;
use crate::game::rules::{Call, Update};
use crate::game::rulesheet::Rulesheet;
use crate::game::stop::Stop;
use crate::game::syntax::Dialect;
use crate::game::term::{Sorter, Term, Terms};

pub struct RuleMachine {
    sheet: Arc<Rulesheet>,
    interpreter: Interpreter,
    sorter: Sorter,
}

fn unpack(state: &[u64]) -> impl Iterator<Item = Term> + Clone {
    state.iter().map(|&word| Term(word as u32))
}

fn pack(mut facts: Vec<Term>) -> State {
    facts.sort_unstable();
    facts.dedup();
    facts.into_iter().map(|fact| u64::from(fact.0)).collect()
}

impl RuleMachine {
    pub fn new(sheet: Arc<Rulesheet>, control: &Control) -> Self {
        Self { interpreter: sheet.interpreter(control).with_tuning(), sheet, sorter: Sorter::default() }
    }

    /// It is cut off after this much work in all.
    pub fn with_max_steps(mut self, steps: u64) -> Self {
        self.interpreter.max_steps = steps;
        self
    }

    /// The state that holds `facts`, which `terms` made.
    pub fn import(&mut self, terms: &Terms, facts: &[Term]) -> Result<State, Stop> {
        Ok(pack(facts.iter().map(|&fact| self.interpreter.terms.import(terms, fact)).collect::<Result<_, _>>()?))
    }

    fn inspect_one(&mut self, state: &[u64], position: &mut Position) -> Result<(), Stop> {
        let Self { sheet, interpreter, sorter } = self;
        let calls = &sheet.rules.calls;
        interpreter.tick()?;
        interpreter.set_state(unpack(state))?;
        position.reset(!interpreter.ask_atoms(calls.terminal)?.is_empty(), sheet.seats());
        position.is_sought =
            sheet.sought.map_or(Ok(false), |call| interpreter.ask_atoms(call).map(|found| !found.is_empty()))?;
        if position.is_terminal {
            for (&call, role) in sheet.goal_calls.iter().zip(0..) {
                let mut values = interpreter.ask_values(call)?;
                interpreter.terms.sort(&mut values);
                position.goals.extend(values.into_iter().map(|value| (role, value)));
            }
            return Ok(());
        }
        if sheet.dialect() == Dialect::Epilog {
            position.control.extend(interpreter.ask_values(calls.control)?);
            interpreter.terms.sort(&mut position.control);
        }
        for (moves, &role) in position.choices.iter_mut().zip(&sheet.roles) {
            let terms = &mut interpreter.terms;
            let atom = match sheet.dialect() {
                Dialect::Epilog => calls.legal.atom,
                Dialect::Kif => terms.compound(terms.functor(calls.legal.atom), &[role, Term::HOLE])?,
            };
            *moves = interpreter.ask_values(Call { atom, ..calls.legal })?;
            sorter.sort(&interpreter.terms, moves);
        }
        Ok(())
    }

    fn advance_one(&mut self, state: &[u64], joint: &[Term]) -> Result<State, Stop> {
        let Self { sheet, interpreter, .. } = self;
        let moves = joint.iter().enumerate().map(|(seat, &made)| sheet.move_atom(&mut interpreter.terms, seat, made));
        let moves: Joint = moves.collect::<Result<_, _>>()?;
        interpreter.tick()?;
        interpreter.set_state(unpack(state))?;
        interpreter.set_moves(&moves);
        let (additions, deletions) = match sheet.rules.calls.update {
            Update::Replace { next, .. } => return interpreter.ask_values(next).map(pack),
            Update::Change { additions, deletions } => (additions, deletions),
        };
        let mut successor = State::from_slice(state);
        for fact in interpreter.ask_atoms(deletions)? {
            if let Ok(at) = successor.binary_search(&fact.0.into()) {
                successor.remove(at);
            }
        }
        for fact in interpreter.ask_atoms(additions)? {
            if let Err(at) = successor.binary_search(&fact.0.into()) {
                successor.insert(at, fact.0.into());
            }
        }
        Ok(successor)
    }
}

impl Machine for RuleMachine {
    fn terms(&self) -> &Terms {
        &self.interpreter.terms
    }

    fn lanes(&self) -> usize {
        1
    }

    fn set_control(&mut self, control: &Control) {
        self.interpreter.control = control.clone();
    }

    fn initial(&mut self) -> Result<State, Stop> {
        self.interpreter.set_state(std::iter::empty())?;
        self.interpreter.ask_values(self.sheet.rules.calls.init).map(pack)
    }

    fn facts(&self, state: &[u64]) -> Vec<Term> {
        unpack(state).collect()
    }

    fn inspect(&mut self, states: &[&[u64]], positions: &mut [Position]) -> Result<(), Stop> {
        states.iter().zip(positions).try_for_each(|(state, position)| self.inspect_one(state, position))
    }

    fn advance(&mut self, steps: &[(&[u64], Joint)], successors: &mut Vec<State>) -> Result<(), Stop> {
        for (state, joint) in steps {
            successors.push(self.advance_one(state, joint)?);
        }
        Ok(())
    }
}
