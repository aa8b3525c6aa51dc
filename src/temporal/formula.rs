//! Formulas in negation normal form, simplified, and each stored once.
//!
//! Invariant: a part without a temporal operator is the set of states where it is true. So no Boolean structure reaches
//! the automaton, and atoms that agree on this graph are one.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::StateSet;
use super::waits::Wait;
use crate::base::control::Cutoff;
use crate::model::Ltl;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id(u32);

const FALSE: Id = Id(0);
const TRUE: Id = Id(1);

impl Id {
    pub fn is_false(self) -> bool {
        self == FALSE
    }

    pub fn is_constant(self) -> bool {
        self == TRUE || self == FALSE
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Formula {
    Now(Arc<StateSet>),
    /// Two or more operands, sorted, none of them of the same connective.
    Junction(Connective, Arc<[Id]>),
    Next(Id),
    Until(Id, Id),
    Release(Id, Id),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Connective {
    And,
    Or,
}

/// A formula and its negation. Making both at once keeps nested `⇔` linear.
#[derive(Clone, Copy)]
pub(super) struct WithNegation {
    pub positive: Id,
    pub negative: Id,
}

impl WithNegation {
    fn not(self) -> Self {
        Self { positive: self.negative, negative: self.positive }
    }
}

pub(super) struct Formulas {
    states: usize,
    formulas: Vec<Formula>,
    /// By formula: whether each way to satisfy it asks something of the next state.
    leaves_obligation: Vec<bool>,
    ids: FxHashMap<Formula, Id>,
    bytes: u64,
}

impl Formulas {
    /// For a graph with so many states, at least one.
    pub fn new(states: usize) -> Self {
        let mut formulas =
            Self { states, formulas: Vec::new(), leaves_obligation: Vec::new(), ids: FxHashMap::default(), bytes: 0 };
        formulas.now(StateSet::empty(states));
        formulas.now(StateSet::full(states));
        formulas
    }

    pub fn states(&self) -> usize {
        self.states
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn get(&self, id: Id) -> &Formula {
        &self.formulas[id.0 as usize]
    }

    pub fn disjuncts(&self, id: Id) -> Vec<Id> {
        self.operands(Connective::Or, id)
    }

    pub fn conjuncts(&self, id: Id) -> Vec<Id> {
        self.operands(Connective::And, id)
    }

    fn operands(&self, connective: Connective, id: Id) -> Vec<Id> {
        match self.get(id) {
            Formula::Junction(own, operands) if *own == connective => operands.to_vec(),
            _ if id == connective.neutral() => Vec::new(),
            _ => vec![id],
        }
    }

    /// `allows` hears how many bytes are held, and may end the work.
    pub fn translate(
        &mut self,
        formula: &Ltl,
        atoms: &[StateSet],
        allows: &dyn Fn(u64) -> Result<(), Cutoff>,
    ) -> Result<WithNegation, Cutoff> {
        const TRUTH: WithNegation = WithNegation { positive: TRUE, negative: FALSE };
        allows(self.bytes)?;
        let mut of = |formula: &Ltl| self.translate(formula, atoms, allows);
        Ok(match formula {
            Ltl::Atom(atom) => {
                let mut complement = StateSet::full(self.states);
                complement.combine(&atoms[*atom], |all, own| all & !own);
                WithNegation { positive: self.now(atoms[*atom].clone()), negative: self.now(complement) }
            }
            Ltl::Not(operand) => of(operand)?.not(),
            Ltl::And(operands) => {
                let operands = operands.iter().map(of).collect::<Result<Vec<_>, _>>()?;
                self.all(&operands)
            }
            Ltl::Or(operands) => {
                let negated = operands.iter().map(|operand| of(operand).map(WithNegation::not));
                let negated = negated.collect::<Result<Vec<_>, _>>()?;
                self.all(&negated).not()
            }
            Ltl::Equivalent(left, right) => {
                let (left, right) = (of(left)?, of(right)?);
                WithNegation { positive: self.agree(left, right), negative: self.agree(left, right.not()) }
            }
            Ltl::Next(operand) => {
                let operand = of(operand)?;
                WithNegation { positive: self.next(operand.positive), negative: self.next(operand.negative) }
            }
            Ltl::Eventually(operand) => {
                let operand = of(operand)?;
                self.until_pair(TRUTH, operand)
            }
            Ltl::Always(operand) => {
                let operand = of(operand)?;
                self.until_pair(TRUTH, operand.not()).not()
            }
            Ltl::Until(left, right) => {
                let (left, right) = (of(left)?, of(right)?);
                self.until_pair(left, right)
            }
            Ltl::Release(left, right) => {
                let (left, right) = (of(left)?, of(right)?);
                self.until_pair(left.not(), right.not()).not()
            }
            Ltl::WeakUntil(left, right) => {
                let (left, right) = (of(left)?, of(right)?);
                let neither = self.all(&[left.not(), right.not()]);
                self.until_pair(right.not(), neither).not()
            }
        })
    }

    fn all(&mut self, operands: &[WithNegation]) -> WithNegation {
        WithNegation {
            positive: self.junction(Connective::And, operands.iter().map(|pair| pair.positive).collect()),
            negative: self.junction(Connective::Or, operands.iter().map(|pair| pair.negative).collect()),
        }
    }

    fn agree(&mut self, left: WithNegation, right: WithNegation) -> Id {
        let both = self.junction(Connective::And, vec![left.positive, right.positive]);
        let neither = self.junction(Connective::And, vec![left.negative, right.negative]);
        self.junction(Connective::Or, vec![both, neither])
    }

    fn until_pair(&mut self, left: WithNegation, right: WithNegation) -> WithNegation {
        WithNegation {
            positive: self.until(left.positive, right.positive),
            negative: self.release(left.negative, right.negative),
        }
    }

    fn intern(&mut self, formula: Formula) -> Id {
        let leaves_obligation = self.always_leaves_an_obligation(&formula);
        *self.ids.entry(formula).or_insert_with_key(|formula| {
            if let Formula::Now(states) = formula {
                self.bytes += states.bytes();
            }
            self.formulas.push(formula.clone());
            self.leaves_obligation.push(leaves_obligation);
            Id(self.formulas.len() as u32 - 1)
        })
    }

    fn now(&mut self, states: StateSet) -> Id {
        self.intern(Formula::Now(Arc::new(states)))
    }

    fn next(&mut self, operand: Id) -> Id {
        if self.ignores_prefixes(operand) { operand } else { self.intern(Formula::Next(operand)) }
    }

    fn until(&mut self, left: Id, right: Id) -> Id {
        let absorbed = matches!(*self.get(right), Formula::Until(inner, _) if inner == left || inner == TRUE);
        if left == FALSE || left == right || absorbed || self.ignores_prefixes(right) {
            return right;
        }
        self.intern(Formula::Until(left, right))
    }

    fn release(&mut self, left: Id, right: Id) -> Id {
        let absorbed = matches!(*self.get(right), Formula::Release(inner, _) if inner == left || inner == FALSE);
        if left == TRUE || left == right || absorbed || self.ignores_prefixes(right) {
            return right;
        }
        self.intern(Formula::Release(left, right))
    }

    /// Whether the formula has the same value at every position of a run.
    fn ignores_prefixes(&self, id: Id) -> bool {
        id.is_constant() || [Connective::And, Connective::Or].iter().any(|&by| self.limit(by, id).is_some())
    }

    /// The `φ` of `□φ`.
    pub fn always(&self, id: Id) -> Option<Id> {
        if let Formula::Release(FALSE, operand) = *self.get(id) { Some(operand) } else { None }
    }

    fn eventually(&self, id: Id) -> Option<Id> {
        if let Formula::Until(TRUE, operand) = *self.get(id) { Some(operand) } else { None }
    }

    /// The sets of `◇(p ∧ □q)` or `◇□q`.
    pub fn wait(&self, id: Id) -> Option<Wait<'_>> {
        let set = |id| if let Formula::Now(states) = self.get(id) { Some(&**states) } else { None };
        let wait = |begins, stays| Some(Wait { begins: set(begins)?, stays: set(self.always(stays)?)? });
        match self.conjuncts(self.eventually(id)?)[..] {
            [only] => wait(TRUE, only),
            [first, second] => wait(first, second).or_else(|| wait(second, first)),
            _ => None,
        }
    }

    /// `◇□` of a set of states.
    pub fn ends_within(&mut self, states: StateSet) -> Id {
        let operand = self.now(states);
        self.limit_of(Connective::And, operand)
    }

    /// Whether it is a `◇φ` that no finite run settles. Its automaton can then wait in its first state, at any state of
    /// the graph.
    pub fn may_begin_anywhere(&self, id: Id) -> bool {
        self.eventually(id).is_some_and(|operand| self.leaves_obligation[operand.0 as usize])
    }

    fn always_leaves_an_obligation(&self, formula: &Formula) -> bool {
        let leaves = |id: &Id| self.leaves_obligation[id.0 as usize];
        match formula {
            Formula::Now(_) => false,
            Formula::Next(_) | Formula::Release(FALSE, _) => true,
            Formula::Junction(Connective::And, operands) => operands.iter().any(leaves),
            Formula::Junction(Connective::Or, operands) => operands.iter().all(leaves),
            Formula::Until(_, right) | Formula::Release(_, right) => leaves(right),
        }
    }

    /// The `φ` of the form that distributes over a connective: `◇□φ` for `∧`, and `□◇φ` for `∨`.
    fn limit(&self, connective: Connective, id: Id) -> Option<Id> {
        match connective {
            Connective::And => self.always(self.eventually(id)?),
            Connective::Or => self.eventually(self.always(id)?),
        }
    }

    fn limit_of(&mut self, connective: Connective, operand: Id) -> Id {
        match connective {
            Connective::And => {
                let always = self.release(FALSE, operand);
                self.until(TRUE, always)
            }
            Connective::Or => {
                let eventually = self.until(TRUE, operand);
                self.release(FALSE, eventually)
            }
        }
    }

    /// Joins all sets of states into one, and all limits into one.
    fn junction(&mut self, connective: Connective, operands: Vec<Id>) -> Id {
        let (mut kept, mut limits, mut now) = (Vec::new(), Vec::new(), None::<StateSet>);
        for operand in operands.into_iter().flat_map(|operand| self.operands(connective, operand)) {
            match (self.get(operand), self.limit(connective, operand), &mut now) {
                (Formula::Now(states), _, Some(now)) => {
                    now.combine(states, |left, right| connective.apply(left, right))
                }
                (Formula::Now(states), _, None) => now = Some(StateSet::clone(states)),
                (_, Some(inner), _) => limits.push(inner),
                (_, None, _) => kept.push(operand),
            }
        }
        kept.extend(now.map(|states| self.now(states)));
        if !limits.is_empty() {
            let inner = self.junction(connective, limits);
            kept.push(self.limit_of(connective, inner));
        }
        kept.retain(|&operand| operand != connective.neutral());
        kept.sort_unstable();
        kept.dedup();
        match kept[..] {
            [] => connective.neutral(),
            [only] | [only @ (TRUE | FALSE), ..] => only,
            _ => self.intern(Formula::Junction(connective, kept.into())),
        }
    }
}

impl Connective {
    fn neutral(self) -> Id {
        match self {
            Self::And => TRUE,
            Self::Or => FALSE,
        }
    }

    fn apply(self, left: u64, right: u64) -> u64 {
        match self {
            Self::And => left & right,
            Self::Or => left | right,
        }
    }
}
