//! Turns rules into a circuit over the facts that a state can hold.
//!
//! The facts and moves are found by a fixpoint that takes every negation of the state as possibly true, so they
//! include all that play can reach; `base`, `action` and `input` are not read. The circuit gives the interpreter's
//! answers in every state made of those facts, for every step made of those moves.
//!
//! That fixpoint does not know when a game ends, so a counter gives it no end. It is then stopped at a horizon, and
//! [`Grounded::leaves`] tells of each step that would add a fact from beyond it.

mod graph;
mod instantiate;
mod plan;
mod play;
mod read;
mod sums;
mod synthesise;
mod tables;

use super::circuit::{Circuit, Wire};
use super::rulesheet::Rulesheet;
use super::stop::Stop;
use super::term::{Term, Terms};
use crate::base::control::{Control, Cutoff};

pub struct Grounded {
    /// It extends the rulesheet's table.
    pub terms: Terms,
    pub circuit: Circuit,
    /// In the order found, so the initial state's come first.
    pub facts: Vec<Fact>,
    pub initial_facts: usize,
    /// For each seat, in the order of [`Terms::compare`]. The circuit relies on each seat making exactly one.
    pub moves: Vec<Vec<Move>>,
    pub terminal: Wire,
    /// For each role, the values that its goal can have, and when.
    pub goals: Vec<Vec<(Term, Wire)>>,
    /// In Epilog, whom `control` can name, and when.
    pub control: Vec<(Term, Wire)>,
    /// When the query of `--find` has an answer.
    pub sought: Wire,
    /// When the next state has a fact that is not among `facts`. The circuit does not give that state.
    pub leaves: Wire,
    /// The steps of play for which it was grounded, if that stopped it short of the fixpoint.
    pub horizon: Option<u64>,
}

/// How far grounding may go.
#[derive(Clone, Copy)]
pub struct Bounds<'a> {
    /// Facts with computed numbers are followed for this many steps of play; with `None`, to the fixpoint.
    /// It is asked only if a few cheap steps do not reach the fixpoint.
    pub horizon: Option<&'a dyn Fn() -> u64>,
    pub memory: Option<u64>,
}

impl Bounds<'_> {
    /// `bytes` is an estimate of what grounding holds.
    fn check_memory(self, bytes: usize) -> Result<(), Cutoff> {
        // The process itself takes more than this.
        const ALWAYS_ALLOWED: u64 = 8 << 20;
        match self.memory {
            Some(most) if bytes as u64 > most.max(ALWAYS_ALLOWED) => Err(Cutoff::Memory),
            _ => Ok(()),
        }
    }
}

pub struct Fact {
    pub term: Term,
    /// An input.
    pub holds: Wire,
    pub next: Wire,
}

pub struct Move {
    pub term: Term,
    pub legal: Wire,
    /// An input.
    pub made: Wire,
}

/// Fails, within a fixed budget of work, where the game is too large.
pub fn ground(sheet: &Rulesheet, bounds: Bounds, control: &Control) -> Result<Grounded, Stop> {
    synthesise::synthesise(sheet, play::instantiate(sheet, bounds, control)?, bounds, control)
}

impl Grounded {
    pub fn state_inputs(&self) -> Vec<Wire> {
        self.facts.iter().map(|fact| fact.holds).collect()
    }

    pub fn all_moves(&self) -> impl Iterator<Item = &Move> {
        self.moves.iter().flatten()
    }
}
