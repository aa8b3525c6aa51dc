//! A generalised Büchi automaton with acceptance marks on its transitions, built by tableau expansion and only as far as
//! the graph leads it (Couvreur, "On-the-fly verification of linear temporal logic", 1999).
//!
//! A state is a set of *obligations*: formulas that must hold of the rest of the run. Expanding them gives what must be
//! true now, and the next state. Each `φ U ψ` has an *acceptance mark*, which a transition lacks if it postpones that
//! formula. A run is accepted if it has each mark infinitely often. Few marks are lacking, so those are what is stored.
//! The state `{p U q}` has these transitions:
//!
//! ```text
//! where        to         missing marks
//! q            {}         none
//! p and not q  {p U q}    p U q            staying here for ever is not accepted
//! ```
//!
//! Transitions are made for one *letter* at a time: a class of graph states that the formula cannot tell apart. They
//! need no guards then, and one with more obligations and fewer marks than another is subsumed, and dropped. No run is
//! lost by that: some transition has only true obligations and postpones only where `ψ` is false now, and so does any
//! that subsumes it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Budget;
use super::formula::{Connective, Formula, Formulas, Id};
use super::letters::Letters;
use crate::base::control::Cutoff;

const MAX_STATES: usize = 100_000;
/// For one state and letter.
const MAX_TRANSITIONS: usize = 4096;
/// Tests of subsumption, in all. It bounds the time that an automaton can take.
const MAX_COMPARISONS: u64 = 1 << 30;

/// Sorted.
pub(super) type FormulaSet = SmallVec<[Id; 4]>;

/// One way to satisfy some formulas in the present state.
#[derive(Clone, Debug, Default)]
struct Expansion {
    /// What must then hold from the next state on.
    obligations: FormulaSet,
    /// The `U` formulas that it postpones.
    missing_marks: FormulaSet,
}

#[derive(Debug)]
pub(super) struct Transition {
    pub target: u32,
    /// It has every acceptance mark but these.
    pub missing_marks: FormulaSet,
}

/// The transitions of one state on one letter.
#[derive(Debug)]
pub(super) struct Row {
    pub source: u32,
    pub transitions: Vec<Transition>,
}

pub(super) struct Automaton<'a> {
    formulas: &'a Formulas,
    budget: Budget<'a>,
    letters: Letters<'a>,
    /// The initial state is the first.
    states: Vec<FormulaSet>,
    state_numbers: FxHashMap<FormulaSet, u32>,
    rows: Vec<Row>,
    row_numbers: FxHashMap<(u32, u32), u32>,
    /// The expansions of each formula in the row under construction.
    expansions: FxHashMap<Id, Rc<[Expansion]>>,
    transitions: usize,
    comparisons: u64,
}

impl<'a> Automaton<'a> {
    pub fn new(formulas: &'a Formulas, root: Id, budget: Budget<'a>) -> Self {
        let initial: FormulaSet = formulas.conjuncts(root).into();
        Self {
            formulas,
            budget,
            letters: Letters::new(formulas, root),
            states: vec![initial.clone()],
            state_numbers: [(initial, 0)].into_iter().collect(),
            rows: Vec::new(),
            row_numbers: FxHashMap::default(),
            expansions: FxHashMap::default(),
            transitions: 0,
            comparisons: 0,
        }
    }

    pub fn states(&self) -> usize {
        self.states.len()
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn bytes(&self) -> u64 {
        (self.letters.bytes() + 2 * size_of_val(&self.rows[..]) + self.transitions * size_of::<Transition>()) as u64
    }

    /// The row that `source` follows in a graph state.
    #[inline(always)]
    pub fn row(&mut self, source: u32, graph_state: u32) -> Result<&Row, Cutoff> {
        let key = (source, self.letters.of(graph_state));
        let number = match self.row_numbers.get(&key) {
            Some(&number) => number,
            None => self.add_row(key, graph_state)?,
        };
        Ok(&self.rows[number as usize])
    }

    /// The same, for a row that has been asked for before.
    #[inline]
    pub fn known_row(&self, source: u32, graph_state: u32) -> &Row {
        &self.rows[self.row_numbers[&(source, self.letters.of(graph_state))] as usize]
    }

    #[cold]
    fn add_row(&mut self, key @ (source, _): (u32, u32), graph_state: u32) -> Result<u32, Cutoff> {
        self.expansions.clear();
        let obligations = self.states[source as usize].clone();
        let mut kept = Vec::new();
        for expansion in self.expand_all(&obligations, graph_state)? {
            let expansion = Expansion { obligations: self.without_implied(expansion.obligations), ..expansion };
            self.offer(&mut kept, expansion)?;
        }
        let transitions = kept.into_iter().map(|expansion| {
            Ok(Transition { target: self.state(expansion.obligations)?, missing_marks: expansion.missing_marks })
        });
        let transitions = transitions.collect::<Result<Vec<_>, Cutoff>>()?;
        self.transitions += transitions.len();
        self.rows.push(Row { source, transitions });
        self.row_numbers.insert(key, self.rows.len() as u32 - 1);
        Ok(self.rows.len() as u32 - 1)
    }

    fn state(&mut self, obligations: FormulaSet) -> Result<u32, Cutoff> {
        let number = *self.state_numbers.entry(obligations).or_insert_with_key(|obligations| {
            self.states.push(obligations.clone());
            self.states.len() as u32 - 1
        });
        if self.states.len() > MAX_STATES { Err(too_large()) } else { Ok(number) }
    }

    /// `φ R ψ` implies `ψ`, so the two together are the same state as the first alone.
    fn without_implied(&self, mut obligations: FormulaSet) -> FormulaSet {
        let implied_by = |&id: &Id| match *self.formulas.get(id) {
            Formula::Release(_, right) => self.formulas.conjuncts(right),
            _ => Vec::new(),
        };
        let implied: FxHashSet<Id> = obligations.iter().flat_map(implied_by).collect();
        obligations.retain(|id| !implied.contains(id));
        obligations
    }

    /// The ways to satisfy `formula` in the graph state `at`, less those that another subsumes.
    fn expand(&mut self, formula: Id, at: u32) -> Result<Rc<[Expansion]>, Cutoff> {
        if let Some(expansions) = self.expansions.get(&formula) {
            return Ok(expansions.clone());
        }
        let formulas = self.formulas;
        let again = |missing_marks: &[Id]| {
            [Expansion {
                obligations: FormulaSet::from_slice(&[formula]),
                missing_marks: FormulaSet::from_slice(missing_marks),
            }]
        };
        let expansions = match formulas.get(formula) {
            Formula::Now(states) => states.contains(at).then(Expansion::default).into_iter().collect(),
            Formula::Next(operand) => {
                vec![Expansion { obligations: formulas.conjuncts(*operand).into(), missing_marks: FormulaSet::new() }]
            }
            Formula::Junction(Connective::And, operands) => self.expand_all(operands, at)?,
            Formula::Junction(Connective::Or, operands) => {
                operands.iter().try_fold(Vec::new(), |expansions, &operand| self.or_expand(expansions, operand, at))?
            }
            Formula::Until(left, right) => {
                let waiting = self.and_expand(&again(&[formula]), *left, at)?;
                self.or_expand(waiting, *right, at)?
            }
            Formula::Release(left, right) => {
                let ending = self.or_expand(again(&[]).into(), *left, at)?;
                self.and_expand(&ending, *right, at)?
            }
        };
        Ok(self.expansions.entry(formula).or_insert(expansions.into()).clone())
    }

    fn expand_all(&mut self, formulas: &[Id], at: u32) -> Result<Vec<Expansion>, Cutoff> {
        // Formulas with one expansion are gathered first, so that a long conjunction costs no more than sorting.
        let (mut certain, mut open) = (Expansion::default(), Vec::new());
        for &formula in formulas {
            match &self.expand(formula, at)?[..] {
                [] => return Ok(Vec::new()),
                [only] => certain.add(only),
                _ => open.push(formula),
            }
        }
        open.into_iter()
            .try_fold(vec![certain.sorted()], |expansions, formula| self.and_expand(&expansions, formula, at))
    }

    fn or_expand(&mut self, mut expansions: Vec<Expansion>, formula: Id, at: u32) -> Result<Vec<Expansion>, Cutoff> {
        for expansion in self.expand(formula, at)?.iter() {
            self.offer(&mut expansions, expansion.clone())?;
        }
        Ok(expansions)
    }

    fn and_expand(&mut self, earlier: &[Expansion], formula: Id, at: u32) -> Result<Vec<Expansion>, Cutoff> {
        let mut expansions = Vec::new();
        for expansion in self.expand(formula, at)?.iter() {
            for mut both in earlier.iter().cloned() {
                both.add(expansion);
                self.offer(&mut expansions, both.sorted())?;
            }
        }
        Ok(expansions)
    }

    /// Adds `expansion` unless one of `expansions` subsumes it, and drops those that it subsumes.
    fn offer(&mut self, expansions: &mut Vec<Expansion>, expansion: Expansion) -> Result<(), Cutoff> {
        let before = self.comparisons;
        self.comparisons += expansions.len() as u64;
        if before >> 16 != self.comparisons >> 16 {
            self.budget.goes_on()?;
        }
        if !expansions.iter().any(|known| known.subsumes(&expansion)) {
            expansions.retain(|known| !expansion.subsumes(known));
            expansions.push(expansion);
        }
        if expansions.len() > MAX_TRANSITIONS || self.comparisons > MAX_COMPARISONS { Err(too_large()) } else { Ok(()) }
    }
}

impl Expansion {
    fn add(&mut self, other: &Self) {
        self.obligations.extend_from_slice(&other.obligations);
        self.missing_marks.extend_from_slice(&other.missing_marks);
    }

    fn sorted(mut self) -> Self {
        for set in [&mut self.obligations, &mut self.missing_marks] {
            set.sort_unstable();
            set.dedup();
        }
        self
    }

    fn subsumes(&self, other: &Self) -> bool {
        is_subset(&self.obligations, &other.obligations) && is_subset(&self.missing_marks, &other.missing_marks)
    }
}

pub(super) fn is_subset(small: &[Id], large: &[Id]) -> bool {
    let mut rest = large.iter();
    small.len() <= large.len() && small.iter().all(|id| rest.find(|other| *other >= id) == Some(id))
}

/// The acceptance condition, over the transitions of a cycle: it keeps the marks that none of them has.
#[derive(Clone, Debug, Default)]
pub(super) struct Acceptance(Option<FormulaSet>);

impl Acceptance {
    pub fn add_transition(&mut self, missing_marks: &FormulaSet) {
        match &mut self.0 {
            Some(missing) => missing.retain(|id| missing_marks.binary_search(id).is_ok()),
            None => self.0 = Some(missing_marks.clone()),
        }
    }

    /// Whether a cycle of all the transitions added, at least one, is accepted.
    pub fn is_accepted(&self) -> bool {
        self.0.as_ref().is_some_and(FormulaSet::is_empty)
    }
}

fn too_large() -> Cutoff {
    Cutoff::Limit(
        "the automaton of an `ltl` clause is past the limit of size; split the clause, and state fairness with \
         `fairness` clauses, not in the formula"
            .into(),
    )
}
