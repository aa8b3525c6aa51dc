//! A game's rules as a state machine, with one face for the interpreter and for the circuit.
//!
//! Invariant: both machines give the same positions, with moves in the same order. States and terms belong to the
//! machine that made them, except that all machines of one compiled game share theirs.

mod compiled;
mod game;
mod grounding;
mod interpreted;
mod position;
mod stepper;

pub use compiled::{CompiledGame, first_lanes};
pub use game::Game;
pub use interpreted::RuleMachine;
pub use position::{Position, SCORE_BITS, Scores, Standing};
pub use stepper::{Overview, Stepper, Successors, for_each_one};

use smallvec::SmallVec;

use super::stop::Stop;
use super::syntax::Dialect;
use super::term::{Term, Terms};
use crate::base::control::Control;

/// Equal states have equal words.
pub type State = SmallVec<[u64; 4]>;
/// A move for each seat.
pub type Joint = SmallVec<[Term; 4]>;

pub trait Machine: Send {
    fn terms(&self) -> &Terms;

    /// How many states or steps one call takes at most. A full call costs little more than a call for one.
    fn lanes(&self) -> usize;

    /// What ends long work inside a call.
    fn set_control(&mut self, control: &Control);

    fn initial(&mut self) -> Result<State, Stop>;

    /// In any order.
    fn facts(&self, state: &[u64]) -> Vec<Term>;

    /// Fills a position for each state.
    fn inspect(&mut self, states: &[&[u64]], positions: &mut [Position]) -> Result<(), Stop>;

    /// Appends the state after each step. Each move must be one that some position has offered its seat.
    fn advance(&mut self, steps: &[(&[u64], Joint)], successors: &mut Vec<State>) -> Result<(), Stop>;
}

/// The conveniences that need no knowledge of the machine.
impl dyn Machine + '_ {
    pub fn position(&mut self, state: &[u64]) -> Result<Position, Stop> {
        let mut position = Position::default();
        self.inspect(&[state], std::slice::from_mut(&mut position))?;
        Ok(position)
    }

    pub fn positions(&mut self, states: &[State]) -> Result<Vec<Position>, Stop> {
        let mut positions = vec![Position::default(); states.len()];
        let states: Vec<&[u64]> = states.iter().map(State::as_slice).collect();
        let lanes = self.lanes();
        states
            .chunks(lanes)
            .zip(positions.chunks_mut(lanes))
            .try_for_each(|(states, out)| self.inspect(states, out))?;
        Ok(positions)
    }

    pub fn successor(&mut self, state: &[u64], joint: Joint) -> Result<State, Stop> {
        let mut successors = Vec::with_capacity(1);
        self.advance(&[(state, joint)], &mut successors)?;
        Ok(successors.swap_remove(0))
    }

    /// The state after each step, in order.
    pub fn successors(&mut self, state: &[u64], position: &Position) -> Result<Vec<State>, Stop> {
        let mut successors = Vec::new();
        self.expand([(0, state, position)], |_, successor| {
            successors.push(successor);
            Ok(())
        })?;
        Ok(successors)
    }

    /// Gives `visit` the number of a state and a successor, for each step from each of `states` in order.
    pub fn expand<'a>(
        &mut self,
        states: impl IntoIterator<Item = (usize, &'a [u64], &'a Position)>,
        mut visit: impl FnMut(usize, State) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let mut all_steps = states.into_iter().flat_map(|(number, state, position)| {
            (0..position.step_count()).map(move |step| (number, (state, position.joint(step))))
        });
        let (mut batch, mut successors): ((Vec<_>, Vec<_>), _) = Default::default();
        loop {
            batch.extend(all_steps.by_ref().take(self.lanes()));
            if batch.0.is_empty() {
                return Ok(());
            }
            self.advance(&batch.1, &mut successors)?;
            batch.1.clear();
            batch.0.drain(..).zip(successors.drain(..)).try_for_each(|(number, successor)| visit(number, successor))?;
        }
    }

    /// In the order of [`Terms::compare`].
    pub fn sorted_facts(&self, state: &[u64]) -> Vec<Term> {
        let mut facts = self.facts(state);
        self.terms().sort(&mut facts);
        facts
    }

    pub fn show_all(&self, terms: &[Term]) -> Vec<String> {
        terms.iter().map(|&term| self.terms().show(term)).collect()
    }

    /// A step as a match manager would write it.
    pub fn show_joint(&self, joint: &[Term]) -> String {
        let moves = self.show_all(joint).join(" ");
        if self.terms().dialect() == Dialect::Kif { format!("({moves})") } else { moves }
    }
}

/// The positions of the set bits of `words`.
pub fn ones(words: &[u64]) -> impl Iterator<Item = usize> {
    words.iter().enumerate().flat_map(|(at, &word)| {
        let rests = std::iter::successors(Some(word), |&rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| 64 * at + rest.trailing_zeros() as usize)
    })
}
