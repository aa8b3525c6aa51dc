//! Follows the paths through some code and collects their goals.
//!
//! This is forward symbolic execution in single-assignment form, as in C. Flanagan and J. B. Saxe, "Avoiding
//! exponential explosion: generating compact verification conditions" (POPL 2001). Loops are cut at their invariants,
//! as in R. W. Floyd, "Assigning meanings to programs" (1967).
//!
//! A [`Path`] is a list of steps, and a [`Goal`] is a path with a claim at its end. For
//!
//! ```text
//! proc half(n:ℕ[9]):ℕ[9] requires n > 1; ensures result < n;
//! { var x:ℕ[9] ≔ n; x ≔ x/2; return x; }
//! ```
//!
//! | the code | adds the goal | and the step |
//! | --- | --- | --- |
//! | `requires n > 1` | `n > 1` is true for some `n` | go on if `n > 1` |
//! | `var x ≔ n` | none, as it cannot fail | `let x₁ = n` |
//! | `x ≔ x/2` | `x₁/2` is in `ℕ[9]` | `let x₂ = x₁/2` |
//! | `return x` | | `let result = x₂` |
//! | `ensures result < n` | `result < n` | |
//!
//! The last goal, with its steps, is the formula `n > 1 ⇒ let x₁ = n, x₂ = x₁/2, result = x₂ in result < n`. An `if`
//! splits a path, and its branches are joined again by one conditional `let` unless they pass a loop or a contract.
//!
//! Invariant: on a path each variable is bound once, so an assignment makes a new one. Whatever can fail is the claim
//! of a goal before it becomes a step.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::goal::{Fork, Range, Scene, Step};
use super::{Goal, Obligation, Plan, Purpose};
use crate::analysis::Failures;
use crate::model::build::{is_true, let_in, not, quantified, read, truth};
use crate::model::rename::Renamer;
use crate::model::{
    Binding, Clause, Domain, Expr, ExprKind, FoldOp, Frame, Local, LogicOp, Model, Node, OperationId, ProbeId, Type,
    UnaryOp, Variable,
};
use crate::source::Span;

const MAX_PATHS: usize = 256;
const MAX_GOALS: usize = 5000;

/// For each variable of the code, the one of the goals that has its present value.
pub type Names = BTreeMap<Local, Local>;

/// Why no plan could be made, in words for the user.
pub type Planned<T> = Result<T, String>;

#[derive(Clone, Default)]
pub struct Path {
    pub steps: Vec<Arc<Step>>,
    pub names: Names,
    pub scene: Scene,
}

impl Path {
    pub fn push(&mut self, step: Step) {
        self.steps.push(step.into());
    }

    pub fn taking(&self, fork: &Arc<Fork>, branch: usize) -> Self {
        let mut path = self.clone();
        path.push(Step::Branch(fork.clone(), branch));
        path
    }
}

pub struct Planner<'p> {
    /// The specification, to which the loops of a system's actions are added as procedures.
    pub model: &'p mut Model,
    /// The variables of the code.
    pub source: &'p Frame,
    pub plan: Plan,
    /// The operation at hand, where its callees are known by their contracts.
    pub caller: Option<Caller>,
    pub has_unmeasured_loop: bool,
    pub failures: Failures<'static>,
    numbers: FxHashMap<Obligation, usize>,
    listings: Vec<Listing>,
}

/// A place where a check lists the values of parameters, which runs the conditions of their subtypes.
struct Listing {
    path: Path,
    sites: Vec<Obligation>,
    /// How many goals come before it.
    position: usize,
}

pub struct Caller {
    pub id: OperationId,
    /// The values of its measures when it was called.
    pub measures: Vec<Vec<Local>>,
    /// Its calls of itself whose measures have been compared with those.
    pub measured_calls: Vec<Span>,
}

impl<'p> Planner<'p> {
    /// The first `arity` variables of `source` are the inputs; the path starts with them.
    pub fn new(model: &'p mut Model, source: &'p Frame, arity: usize, is_system: bool) -> (Self, Path) {
        let frame = source[..arity].to_vec();
        let (obligations, goals, witnesses, leans_on, calls_by_contract) = Default::default();
        let plan = Plan { frame, arity, obligations, goals, witnesses, leans_on, calls_by_contract, is_system };
        let (failures, (numbers, listings)) = (Failures::new(!is_system), Default::default());
        let names = (0..arity as u32).map(|input| (Local(input), Local(input))).collect();
        let planner =
            Self { model, source, plan, caller: None, has_unmeasured_loop: false, failures, numbers, listings };
        (planner, Path { names, ..Path::default() })
    }

    /// The parameters, which the path has just come to, take all values of their types.
    pub fn lists(&mut self, path: &Path, parameters: &[Local]) {
        let source = self.source;
        let sites: Vec<_> = parameters.iter().flat_map(|local| self.sites_of_type(&source[local.index()].ty)).collect();
        if !sites.is_empty() {
            self.listings.push(Listing { path: path.clone(), sites, position: self.plan.goals.len() });
        }
    }

    /// Deciding any goal that must not fail lists the parameters on its path. Those on no such path get a goal here.
    pub fn finish(mut self) -> Plan {
        while let Some(Listing { path, sites, position }) = self.listings.pop() {
            let is_on_path = |goal: &Goal| {
                goal.context >= path.steps.len() && path.steps.iter().zip(&goal.steps).all(|(a, b)| Arc::ptr_eq(a, b))
            };
            if !self.plan.goals.iter().any(|goal| goal.purpose == Purpose::Valid && is_on_path(goal)) {
                self.evaluates(&path, truth(true), sites, Purpose::Valid);
                self.plan.goals[position..].rotate_right(1);
            }
        }
        self.plan
    }

    pub fn fresh(&mut self, variable: Variable) -> Local {
        self.plan.frame.push(variable);
        Local(self.plan.frame.len() as u32 - 1)
    }

    /// A variable that the code does not have.
    pub fn temporary(&mut self, name: &str, ty: &Type) -> Local {
        self.fresh(Variable { name: name.to_owned(), ty: ty.clone(), span: Span::default() })
    }

    /// A new version of a variable of the code, which the path reads from here on.
    pub fn renew(&mut self, path: &mut Path, local: Local) -> Local {
        let version = self.fresh(self.source[local.index()].clone());
        path.names.insert(local, version);
        version
    }

    pub fn read(&self, local: Local, span: Span) -> Expr {
        read(&self.plan.frame, local, span)
    }

    /// An expression of the code, over the present values.
    pub fn copy(&mut self, path: &Path, expr: &Expr) -> Expr {
        self.copy_from(self.source, &path.names, expr)
    }

    /// An expression over `frame`. The variables that it binds itself are new in each copy.
    pub fn copy_from(&mut self, frame: &Frame, names: &Names, expr: &Expr) -> Expr {
        let mut copy = expr.clone();
        self.renaming(frame, names, |renamer| renamer.expr(&mut copy));
        copy
    }

    /// A binding of the code. The path reads its variables from here on.
    pub fn copy_binding(&mut self, path: &mut Path, binding: &Binding) -> Binding {
        for (local, _) in &binding.variables {
            self.renew(path, *local);
        }
        let mut copy = binding.clone();
        self.renaming(self.source, &path.names, |renamer| renamer.binding(&mut copy));
        copy
    }

    fn renaming(&mut self, frame: &Frame, names: &Names, work: impl FnOnce(&mut Renamer)) {
        let mut bound = Names::new();
        work(&mut Renamer(&mut |local| match names.get(&local) {
            Some(name) => *name,
            None => *bound.entry(local).or_insert_with(|| self.fresh(frame[local.index()].clone())),
        }));
    }

    /// Whether some outcome of the formula is true, as a formula with one outcome.
    pub fn sometimes(&mut self, formula: Expr) -> Expr {
        if !self.chooses(&formula) {
            return formula;
        }
        let unused = self.temporary("", &Type::unit());
        quantified(FoldOp::Exists, unused, Domain::Type(Type::unit()), Some(formula), truth(true))
    }

    /// Whether no outcome of the formula is false, as a formula with one outcome.
    pub fn always(&mut self, formula: Expr) -> Expr {
        if self.chooses(&formula) { not(self.sometimes(not(formula))) } else { formula }
    }

    fn chooses(&self, expr: &Expr) -> bool {
        self.model.effects_of(Node::Expr(expr)).chooses
    }

    /// Goes on where a clause holds, which must not fail to be evaluated.
    pub fn assume(&mut self, path: &mut Path, formula: Expr) {
        self.defined(path, &formula);
        path.push(Step::assuming(self.always(formula)));
    }

    /// Goes on where clauses hold that are known to hold together. Those that cannot fail come first, to guard the rest.
    pub fn assume_all(&mut self, path: &mut Path, frame: &Frame, names: &Names, clauses: &[Clause]) {
        let mut formulas: Vec<Expr> =
            clauses.iter().map(|clause| self.copy_from(frame, names, &clause.formula)).collect();
        formulas.sort_by_cached_key(|formula| self.may_fail(formula));
        formulas.into_iter().for_each(|formula| self.assume(path, formula));
    }

    /// Each clause holds. One that can fail to be evaluated may rely on those before it.
    pub fn claim_all(
        &mut self,
        path: &Path,
        clauses: &[Clause],
        obligation: impl Fn(Span) -> Obligation,
        message: &str,
    ) {
        let mut knowing = path.clone();
        for clause in clauses {
            let formula = self.copy(path, &clause.formula);
            let from = if self.may_fail(&formula) { &knowing } else { path };
            self.goal(from, formula.clone(), obligation(clause.span), message.to_owned(), Purpose::Valid);
            knowing.push(Step::Known(self.always(formula)));
        }
    }

    /// The expression does not fail.
    pub fn defined(&mut self, path: &Path, expr: &Expr) {
        let sites = self.sites(expr);
        if !sites.is_empty() {
            self.evaluates(path, expr.clone(), sites, Purpose::Valid);
        }
    }

    pub fn evaluates(&mut self, path: &Path, expr: Expr, sites: Vec<Obligation>, purpose: Purpose) {
        let claim = let_in(self.temporary("", &expr.ty), expr, truth(true), Span::default());
        let sites = sites.into_iter().map(|site| self.number(site)).collect();
        let (steps, scene) = (path.steps.clone(), path.scene.clone());
        self.plan.goals.push(Goal { purpose, context: steps.len(), steps, claim, claimed: None, sites, scene });
    }

    /// Gives `local` the value of an expression that must not fail.
    pub fn bind(&mut self, path: &mut Path, local: Local, value: Expr) {
        self.defined(path, &value);
        path.push(Step::Let(local, value));
    }

    /// The formula holds, and the path goes on knowing that.
    pub fn claim(&mut self, path: &mut Path, formula: Expr, obligation: Obligation, message: impl Into<String>) {
        self.goal(path, formula.clone(), obligation, message.into(), Purpose::Valid);
        path.push(Step::Known(self.always(formula)));
    }

    pub fn goal(&mut self, path: &Path, claim: Expr, obligation: Obligation, message: String, purpose: Purpose) {
        let sites = if purpose == Purpose::Valid { self.sites(&claim) } else { Vec::new() };
        let sites = sites.into_iter().map(|site| self.number(site)).collect();
        let claimed = Some((self.number(obligation), message));
        let mut steps = path.steps.clone();
        let claim = if self.chooses(&claim) { claim } else { split_off(claim, &mut steps) };
        let (context, scene) = (path.steps.len(), path.scene.clone());
        self.plan.goals.push(Goal { purpose, steps, context, claim, claimed, sites, scene });
    }

    /// `formula` fails just where the theorem at hand comes to say something.
    pub fn witness(&mut self, path: &Path, probe: Option<ProbeId>, formula: &Expr) {
        let (mut steps, formula) = (path.steps.clone(), self.copy(path, formula));
        let claim = if self.chooses(&formula) { formula } else { split_off(formula, &mut steps) };
        let (purpose, context, scene) = (Purpose::Reachable, path.steps.len(), Scene::default());
        let goal = Goal { purpose, steps, context, claim, claimed: None, sites: Vec::new(), scene };
        self.plan.witnesses.push((probe, goal));
    }

    fn number(&mut self, obligation: Obligation) -> usize {
        *self.numbers.entry(obligation).or_insert_with_key(|obligation| {
            self.plan.obligations.push(obligation.clone());
            self.plan.obligations.len() - 1
        })
    }

    /// A fork that does not itself fail.
    pub fn fork(&mut self, path: &Path, fork: Fork) -> Arc<Fork> {
        self.defined(path, &fork.join(vec![truth(true); fork.branches()]));
        fork.into()
    }

    /// Continues each of several paths.
    pub fn each<T, U>(
        &mut self,
        starts: Vec<T>,
        mut go_on: impl FnMut(&mut Self, T) -> Planned<Vec<U>>,
    ) -> Planned<Vec<U>> {
        let mut ends = Vec::new();
        for start in starts {
            ends.extend(go_on(self, start)?);
            if ends.len() > MAX_PATHS {
                return Err(format!(
                    "more than {MAX_PATHS} paths lead through its loops and calls, which is the limit"
                ));
            }
            if self.plan.goals.len() > MAX_GOALS {
                return Err(format!("it needs more than {MAX_GOALS} formulas, which is the limit"));
            }
        }
        Ok(ends)
    }
}

/// Turns the claim's outer `∀`s and `¬∃`s into steps, so that a solver need not go through their values.
fn split_off(claim: Expr, steps: &mut Vec<Arc<Step>>) -> Expr {
    let over_types = |binding: &Binding| binding.variables.iter().all(|(_, domain)| matches!(domain, Domain::Type(_)));
    let body = match claim.kind {
        ExprKind::Let(local, value, body) if !is_true(&body) => {
            steps.push(Step::Let(local, *value).into());
            body
        }
        ExprKind::Logic(LogicOp::Implies, condition, body) => {
            steps.push(Step::assuming(*condition).into());
            body
        }
        ExprKind::Fold(FoldOp::Forall, binding, body) if over_types(&binding) => {
            steps.extend(binding.variables.iter().map(|(local, _)| Step::Any(*local, Range::Type).into()));
            steps.extend(binding.filter.map(|filter| Step::assuming(filter).into()));
            body
        }
        ExprKind::Unary(UnaryOp::Not, ref negated) => match &negated.kind {
            ExprKind::Fold(FoldOp::Exists, binding, body) if over_types(binding) => {
                let kind = ExprKind::Fold(FoldOp::Forall, binding.clone(), not((**body).clone()).into());
                Box::new(Expr { kind, ..claim })
            }
            _ => return claim,
        },
        _ => return claim,
    };
    split_off(*body, steps)
}
