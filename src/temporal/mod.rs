//! Decides an LTL formula on a labelled state graph, under fairness.
//!
//! The negated formula becomes a generalised Büchi automaton. A run that breaks the formula is a path, in the product
//! of graph and automaton, to a cycle that has every acceptance mark and is fair. Fairness is read off the edges'
//! labels and never enters the formula, so the number of conditions hardly matters.
//!
//! Invariants:
//! - The lasso depends only on the order of the graph's initial states and edges, never on a state's words or number.
//! - Nothing recurses on the length of a path.
//!
//! A fair run always exists: a deadlock is fair, and so is a tour of every edge of a component with no way out.

mod automaton;
mod components;
mod cycles;
mod formula;
mod lasso;
mod letters;
mod paths;
mod product;
mod screen;
mod state_set;
mod waits;
mod word;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub use lasso::Lasso;
pub use state_set::StateSet;
pub use word::Word;

use self::cycles::CycleSearch;
use self::formula::Formulas;
use crate::base::control::{Control, Cutoff};
use crate::model::Ltl;
use crate::search::{Graph, InitialStates};

/// Which runs count. A condition is enabled in the states that have an edge of it, and taken by such an edge.
#[derive(Debug)]
pub struct Conditions {
    /// For each of the graph's labels, the condition that it belongs to.
    pub of_label: Vec<Option<u32>>,
    /// For each condition, whether it is strong or weak.
    pub strong: Vec<bool>,
}

impl Conditions {
    /// The conditions enabled in `state`, perhaps with repeats.
    fn enabled<'a>(&'a self, graph: &'a Graph, state: u32) -> impl Iterator<Item = usize> + 'a {
        graph.edges(state).filter_map(|edge| self.taken_by(Some(edge.label)))
    }

    #[inline]
    fn taken_by(&self, label: Option<u32>) -> Option<usize> {
        self.of_label[label? as usize].map(|condition| condition as usize)
    }
}

#[derive(Clone, Copy)]
pub struct Budget<'a> {
    /// The most bytes that may be held, and how many of them are.
    pub memory: Option<u64>,
    pub held: u64,
    /// Is set to the total that was asked for, when that is too much.
    pub refused: &'a AtomicU64,
    pub control: &'a Control,
}

impl Budget<'_> {
    /// Whether the work may go on, with so many bytes more.
    pub fn allows(self, bytes: u64) -> Result<(), Cutoff> {
        if self.memory.is_some_and(|most| self.held + bytes > most) {
            self.refused.store(self.held + bytes, Relaxed);
            return Err(Cutoff::Memory);
        }
        self.goes_on()
    }

    fn spare(self) -> u64 {
        self.memory.map_or(u64::MAX, |most| most.saturating_sub(self.held))
    }

    fn holding(self, bytes: u64) -> Self {
        Self { held: self.held + bytes, ..self }
    }

    fn goes_on(self) -> Result<(), Cutoff> {
        self.control.cutoff().map_or(Ok(()), Err)
    }
}

/// What the search of a small automaton's product takes for each state of the graph, at most.
pub const BYTES_FOR_A_STATE: u64 = 32;

/// How many nodes are handled between two looks at the budget.
const STRIDE: usize = 1024;

/// What the searches for all conjuncts of a formula share.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub graph: &'a Graph,
    pub conditions: &'a Conditions,
    pub budget: Budget<'a>,
    pub threads: usize,
}

impl Question<'_> {
    /// A fair run of the graph on which `formula` is false. `atoms` has the states in which each atom is true. Of
    /// equally good runs, that one is taken whose first state comes first in `initial`.
    pub fn counterexample(
        self,
        formula: &Ltl,
        atoms: Vec<StateSet>,
        initial: &dyn InitialStates,
    ) -> Result<Option<Lasso>, Cutoff> {
        let mut formulas = Formulas::new(self.graph.len());
        let with_atoms = self.budget.holding(atoms.iter().map(StateSet::bytes).sum());
        let negation = formulas.translate(formula, &atoms, &|bytes| with_atoms.allows(bytes))?.negative;
        drop(atoms);
        // Each conjunct of the formula has a product of its own, so no automaton grows with the values of a `∀`.
        for parts in formulas.disjuncts(negation).chunks(waits::LANES) {
            let question = Question { budget: self.budget.holding(formulas.bytes()), ..self };
            for part in screen::open_parts(question, &mut formulas, parts)? {
                let (product, fair) = CycleSearch::new(question, &formulas, part)?.finish()?;
                if !fair.is_empty() {
                    let initial = self.graph.initial_in_order(initial)?;
                    return lasso::through(product, (&initial, &fair), self.conditions, question.budget).map(Some);
                }
            }
        }
        Ok(None)
    }
}
