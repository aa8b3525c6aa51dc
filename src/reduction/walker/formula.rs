//! Formulas, split into conditions on single cells.
//!
//! A *literal* is a part of a conjunction. If it reads one cell and cannot fail, it is tried for each rank, and narrows
//! those that are allowed. Any other is *opaque*: only its reads are known, and it may fail. So
//! `∀i:ℕ[1]. pc[i] = 2 ⇒ x < y` is false or fails only under the test "`pc[0]` is 2, and something of `x` and `y`", or
//! under the like one for `pc[1]`.

use super::{Abstract, Accesses, Walker};
use crate::base::stack::deeper;
use crate::model::{Action, Binding, Expr, ExprKind, FoldOp, LogicOp, OperationKind, UnaryOp};
use crate::reduction::ranks::Ranks;

/// Tells whether it holds, if that is known.
type Literal<'l, 'a> = &'l dyn Fn(&mut Walker<'a>) -> Option<bool>;

/// Is given a formula, and the truth that is asked about.
type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Walker<'a>, &'a Expr, bool);

/// A conjunct of a formula.
pub struct Conjunct {
    pub cells: Vec<usize>,
    /// It is true in every state.
    pub is_valid: bool,
}

impl<'a> Walker<'a> {
    /// Goes on with the states in which the action's guard may hold. Its parameters are bound.
    pub fn assume_guard(&mut self, action: &'a Action) {
        if let Some(buffer) = self.source(action) {
            self.narrow(buffer, !Ranks::only(0));
            self.access(buffer).peeks = true;
        }
        action.guard.iter().for_each(|guard| self.assume(guard, true));
        self.note_test();
    }

    /// Goes on with the states in which the cell has one of these ranks.
    pub fn narrow(&mut self, cell: usize, ranks: Ranks) {
        self.note_test();
        let allowed = self.allowed(cell) & ranks;
        self.now.allowed.insert(cell, allowed);
        self.now.point.is_dead |= allowed.is_empty();
    }

    /// What is assumed later does not keep an earlier literal from failing, so that gets a test of its own.
    fn note_test(&mut self) {
        if std::mem::take(&mut self.may_have_failed) {
            let (test, _) = self.footprint();
            self.tests.push(test);
        }
    }

    fn assume(&mut self, formula: &'a Expr, truth: bool) {
        self.each_literal(formula, truth, &mut Self::assume_literal);
    }

    fn assume_literal(&mut self, literal: Literal<'_, 'a>) {
        match self.trial(literal) {
            (Some(Some(true)), _) => {}
            (Some(Some(false)), _) => {
                self.note_test();
                self.now.point.is_dead = true;
            }
            (_, accesses) if let Some((cell, ranks)) = self.table(literal, &accesses) => self.narrow(cell, ranks),
            _ => {
                self.perhaps(literal);
                (self.may_have_failed, self.opaque) = (true, self.opaque + 1);
            }
        }
    }

    /// The one cell that a literal with these accesses depends on, and the ranks for which it holds.
    fn table(&mut self, literal: Literal<'_, 'a>, accesses: &Accesses) -> Option<(usize, Ranks)> {
        let (&cell, _) = accesses.first_key_value().filter(|_| accesses.len() == 1 && self.is_patient())?;
        let (allowed, outer) = (self.allowed(cell), self.now.allowed.get(&cell).copied());
        if self.cells.all[cell].size == 0 {
            return None;
        }
        let holding = allowed.iter().try_fold(Ranks::NONE, |holding, rank| {
            self.now.allowed.insert(cell, Ranks::only(rank));
            Some(if self.trial(literal).0?? { holding | Ranks::only(rank) } else { holding })
        });
        match outer {
            Some(ranks) => self.now.allowed.insert(cell, ranks),
            None => self.now.allowed.remove(&cell),
        };
        Some((cell, holding?))
    }

    /// Adds tests, of which one passes in each state where the formula fails or may have this truth.
    pub fn add_tests(&mut self, formula: &'a Expr, truth: bool) {
        if self.chooses(formula) { self.add_test(formula, truth) } else { self.add_test_for_each_case(formula, truth) }
    }

    fn add_test_for_each_case(&mut self, formula: &'a Expr, truth: bool) {
        self.unwrap(formula, truth, &mut |this, formula, truth| match &formula.kind {
            ExprKind::Logic(op, left, right) if is_conjunction(*op, truth) => this.in_case(|this| {
                this.assume(left, truth_of_left(*op, truth));
                this.add_test_for_each_case(right, truth);
            }),
            ExprKind::Logic(op, left, right) => {
                this.add_test_for_each_case(left, truth_of_left(*op, truth));
                this.add_test_for_each_case(right, truth);
            }
            ExprKind::Fold(op, binding, body)
                if is_universal(*op, !truth)
                    && let Some(Some(tuples)) = this.trial(|this| this.tuples(binding)).0 =>
            {
                for tuple in tuples {
                    this.in_case(|this| {
                        this.bind_tuple(binding, &tuple);
                        tuple.members.iter().for_each(|&cell| this.narrow(cell, Ranks::only(1)));
                        binding.filter.iter().for_each(|filter| this.assume(filter, true));
                        this.add_test_for_each_case(body, truth);
                    });
                }
            }
            _ => this.add_test(formula, truth),
        });
    }

    fn add_test(&mut self, formula: &'a Expr, truth: bool) {
        self.in_case(|this| {
            this.assume(formula, truth);
            this.may_have_failed |= !this.is_dead();
        });
    }

    /// Forgets afterwards what `work` has assumed.
    fn in_case(&mut self, work: impl FnOnce(&mut Self)) {
        self.note_test();
        let outer = self.now.clone();
        self.steps += 4 + outer.accesses.len() as u64;
        work(self);
        self.note_test();
        self.now = outer;
    }

    /// The parts of a formula that must all be true, as they are in one state.
    pub fn conjuncts(&mut self, formula: &'a Expr) -> Vec<Conjunct> {
        if self.chooses(formula) {
            let (_, accesses) = self.trial(|this| this.test(formula));
            return vec![Conjunct { cells: accesses.into_keys().collect(), is_valid: false }];
        }
        let mut conjuncts = Vec::new();
        self.each_literal(formula, true, &mut |this, literal| {
            let (_, accesses) = this.trial(literal);
            this.is_standing_still = true;
            let is_valid = this.trial(literal).0 == Some(Some(true))
                || this.table(literal, &accesses).is_some_and(|(cell, ranks)| ranks == this.allowed(cell));
            this.is_standing_still = false;
            conjuncts.push(Conjunct { cells: accesses.into_keys().collect(), is_valid });
        });
        conjuncts
    }

    /// Visits, in the order of evaluation, literals that all hold just if the formula has this truth.
    fn each_literal(&mut self, formula: &'a Expr, truth: bool, visit: &mut dyn FnMut(&mut Self, Literal<'_, 'a>)) {
        self.unwrap(formula, truth, &mut |this, formula, truth| match &formula.kind {
            ExprKind::Logic(op, left, right) if is_conjunction(*op, truth) => {
                this.each_literal(left, truth_of_left(*op, truth), visit);
                this.each_literal(right, truth, visit);
            }
            ExprKind::Logic(op, left, right) if this.exact(left) == Some(*op != LogicOp::Or) => {
                this.each_literal(right, truth, visit);
            }
            ExprKind::Fold(op, binding, body)
                if is_universal(*op, truth)
                    && let Some(Some(tuples)) = this.trial(|this| this.tuples(binding)).0 =>
            {
                for tuple in tuples {
                    this.bind_tuple(binding, &tuple);
                    if tuple.members.is_empty() && this.passes_filter(binding) {
                        this.each_literal(body, truth, visit);
                    } else if !this.is_dead() {
                        visit(this, &|this| {
                            let value = |this: &mut Self| Some(this.test(body)).filter(|&it| it != Some(truth));
                            match this.consider(binding, &tuple, value) {
                                None | Some((_, None)) => Some(true),
                                Some((is_sure, Some(value))) => value.filter(|_| is_sure).map(|_| false),
                            }
                        });
                    }
                }
            }
            _ => visit(this, &|this| this.test(formula).map(|value| value == truth)),
        });
    }

    fn passes_filter(&mut self, binding: &'a Binding) -> bool {
        binding.filter.as_ref().is_none_or(|filter| self.exact(filter) == Some(true))
    }

    /// The formula's truth, if it is the same in all allowed states, and it never fails in them.
    fn exact(&mut self, formula: &'a Expr) -> Option<bool> {
        self.trial(|this| this.test(formula)).0?
    }

    /// Goes through negations, and through the definitions and calls that neither read nor fail.
    fn unwrap(&mut self, formula: &'a Expr, truth: bool, visit: Visit<'_, 'a>) {
        if self.is_dead() || self.has_given_up() {
            return;
        }
        deeper(|| match &formula.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => self.unwrap(operand, !truth, visit),
            ExprKind::Probe(_, body) => self.unwrap(body, truth, visit),
            ExprKind::If(condition, yes, no) if let Some(holds) = self.exact(condition) => {
                self.unwrap(if holds { yes } else { no }, truth, visit);
            }
            ExprKind::Let(local, value, body) if let Some(value) = self.trial(|this| this.eval(value)).0 => {
                self.bind(*local, value);
                self.unwrap(body, truth, visit);
            }
            ExprKind::Call(id, arguments)
                if let operation = self.model.operation(*id)
                    && matches!(operation.kind, OperationKind::Function | OperationKind::Predicate)
                    && operation.requires.len() + operation.ensures.len() + operation.measures.len() == 0
                    && self.can_enter(*id)
                    && let Some(arguments) = self.trial(|this| this.arguments(arguments)).0
                    && arguments.iter().any(|argument| !matches!(argument, Abstract::Known(_))) =>
            {
                self.enter(arguments, |this| this.unwrap(&operation.value, truth, visit));
            }
            _ => visit(self, formula, truth),
        });
    }
}

/// Whether both operands must have a certain truth for the whole to have this one.
fn is_conjunction(op: LogicOp, truth: bool) -> bool {
    (op == LogicOp::And) == truth
}

fn truth_of_left(op: LogicOp, truth: bool) -> bool {
    truth != (op == LogicOp::Implies)
}

/// Whether the body must have this truth for every candidate, for the whole to have it.
fn is_universal(op: FoldOp, truth: bool) -> bool {
    op == if truth { FoldOp::Forall } else { FoldOp::Exists }
}
