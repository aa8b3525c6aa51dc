//! The constraints, and the `transition` and `refines` clauses, that each outcome of an action meets.
//!
//! The state that an action starts from is within the constraints, and its image within its types. So what reads no
//! variable that the action assigns is not tested again.

use super::transition::{Firing, Purpose};
use super::value::Val;
use super::{Translator, Unit};
use crate::analysis::{assigned, is_plain};
use crate::engine::native::ir::Num;
use crate::model::{Action, Expr, Local, Node, Refinement, StepClause, System};

/// The weight of testing a step against a `refines` clause.
const CALL: usize = 24;

/// Those that have to be tested after one action.
#[derive(Default)]
pub struct Clauses<'m> {
    constraints: Vec<&'m Expr>,
    transitions: Vec<&'m Expr>,
    /// Each `old_x` of those, with its `x`.
    pub olds: Vec<(Local, Local)>,
    refinements: Vec<&'m Refinement>,
}

impl<'m> Unit<'m> {
    pub(super) fn clauses(&self, system: &'m System, action: &Action, purpose: &Purpose) -> Clauses<'m> {
        if system.constraints.is_empty() && system.steps.is_empty() || matches!(purpose, Purpose::Compare(_)) {
            return Clauses::default();
        }
        let targets = assigned([&action.body]);
        let may_change = |expr| Node::Expr(expr).reads(&targets);
        let mut clauses = Clauses::default();
        clauses.constraints.extend(system.constraints.iter().map(|clause| &clause.formula).filter(|&formula| {
            matches!(purpose, Purpose::Start) || may_change(formula) || !is_plain(self.job.model, formula)
        }));
        // Only the search looks for failures.
        for step in system.steps.iter().filter(|_| matches!(purpose, Purpose::Search | Purpose::Record(_))) {
            match step {
                StepClause::Transition { clause, olds } => {
                    clauses.transitions.push(&clause.formula);
                    clauses.olds.extend(olds);
                }
                StepClause::Refinement(refinement) => {
                    clauses.refinements.extend(refinement.image.iter().any(may_change).then_some(refinement));
                }
            }
        }
        clauses
    }

    pub(super) fn weight_of_clauses(&mut self, clauses: &Clauses<'m>) -> usize {
        let formulas = clauses.constraints.iter().chain(&clauses.transitions).map(|formula| Node::Expr(formula));
        self.weight_of_all(formulas) + CALL * clauses.refinements.len()
    }
}

impl<'m> Translator<'_, 'm> {
    /// Tests the outcome that the variables hold. Gives its words, and whether it is within the constraints.
    pub(super) fn admit_outcome(&mut self, firing: &Firing<'m>) -> (Val, Num) {
        let Clauses { constraints, transitions, refinements, .. } = &firing.clauses;
        let is_within = constraints.iter().fold(self.f.bool(true), |all, formula| {
            self.and_then(all, |this| {
                let is_refuted = this.can_be(formula, false);
                this.f.not(is_refuted)
            })
        });
        let after = self.store_handles(&firing.targets.outer);
        if !transitions.is_empty() || !refinements.is_empty() {
            self.when(is_within, |this| {
                transitions.iter().for_each(|formula| this.assert(formula));
                refinements.iter().for_each(|refinement| this.require_refined(refinement, [&firing.before, &after]));
            });
        }
        (after, is_within)
    }
}
