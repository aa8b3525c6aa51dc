//! Takes the calls that are known by their contracts out of expressions.
//!
//! That is done where the code itself makes the call. In a clause, a binding or the body of a binder, and for an
//! operation with no `ensures`, a call stays what it is and means its definition.

use super::Obligation;
use super::goal::{Fork, Range, Step};
use super::planner::{Names, Path, Planned, Planner};
use crate::model::build::{self, select};
use crate::model::rename::operands;
use crate::model::{
    Arm, Expr, ExprKind, FailureKind, Local, LogicOp, Node, OperationId, OperationKind, Selector, Variable,
};
use crate::source::Span;

/// A path, and what is left to evaluate at its end.
pub type Rest = (Path, Expr);

impl Planner<'_> {
    /// An expression of the code.
    pub(super) fn value(&mut self, path: Path, expr: &Expr) -> Planned<Vec<Rest>> {
        let expr = self.copy(&path, expr);
        self.lift(path, expr)
    }

    pub(super) fn lift(&mut self, mut path: Path, mut expr: Expr) -> Planned<Vec<Rest>> {
        if !self.calls_by_contract(&expr) {
            return Ok(vec![(path, expr)]);
        }
        let span = expr.span;
        match expr.kind {
            ExprKind::Logic(op, left, right) => {
                let branches = match op {
                    LogicOp::And => vec![*right, build::truth(false)],
                    LogicOp::Or => vec![build::truth(true), *right],
                    LogicOp::Implies => vec![*right, build::truth(true)],
                };
                self.lift_fork(path, *left, &Fork::If, &branches)
            }
            ExprKind::If(condition, yes, no) => self.lift_fork(path, *condition, &Fork::If, &[*yes, *no]),
            ExprKind::Match(subject, arms) => {
                let split = |Arm { constructor, variables, body }| (Arm { constructor, variables, body: () }, body);
                let (patterns, bodies): (Vec<_>, Vec<_>) = arms.into_iter().map(split).unzip();
                self.lift_fork(path, *subject, &|subject| Fork::Match(subject, patterns.clone(), span), &bodies)
            }
            ExprKind::Choose { binding, body, otherwise } => {
                let fork = Fork::Choose { binding: *binding, has_else: otherwise.is_some(), span };
                self.lift_branches(&path, fork, &[*body].into_iter().chain(otherwise.map(|no| *no)).collect::<Vec<_>>())
            }
            ExprKind::Let(local, value, body) => {
                let values = self.lift(path, *value)?;
                self.each(values, |this, (mut path, value)| {
                    this.bind(&mut path, local, value);
                    this.lift(path, (*body).clone())
                })
            }
            ExprKind::Assert(condition, body) => {
                self.assertion(&mut path, *condition, span);
                self.lift(path, *body)
            }
            ExprKind::Literal(_) | ExprKind::Constant(_) | ExprKind::Local(_) | ExprKind::Fold(..) => {
                unreachable!("it makes no call by contract")
            }
            // These evaluate all their operands, in order. A form that may skip one needs an arm above.
            ExprKind::Call(..)
            | ExprKind::Checked(_)
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Compound(_)
            | ExprKind::Fill(_)
            | ExprKind::Select(..)
            | ExprKind::Update(..)
            | ExprKind::Construct(..)
            | ExprKind::SetOf(_)
            | ExprKind::SequenceOf(_)
            | ExprKind::Slice(..)
            | ExprKind::Product(_)
            | ExprKind::Subsets(..)
            | ExprKind::Print(..)
            | ExprKind::PrintTrace(_)
            | ExprKind::Check(..)
            | ExprKind::Probe(..) => {
                let count = operands(&mut expr).len();
                let ready = (0..count).try_fold(vec![(path, expr)], |rests, position| {
                    self.each(rests, |this, rest| this.lift_operand(rest, position))
                })?;
                Ok(ready.into_iter().map(|rest| self.apply_contract(rest)).collect())
            }
        }
    }

    fn lift_fork(
        &mut self,
        path: Path,
        subject: Expr,
        fork: &dyn Fn(Expr) -> Fork,
        bodies: &[Expr],
    ) -> Planned<Vec<Rest>> {
        let subjects = self.lift(path, subject)?;
        self.each(subjects, |this, (path, subject)| this.lift_branches(&path, fork(subject), bodies))
    }

    fn lift_branches(&mut self, path: &Path, fork: Fork, bodies: &[Expr]) -> Planned<Vec<Rest>> {
        let fork = self.fork(path, fork);
        let branches = bodies.iter().enumerate().collect();
        self.each(branches, |this, (branch, body)| this.lift(path.taking(&fork, branch), body.clone()))
    }

    /// Operands are bound one by one, which keeps the order in which they are evaluated.
    fn lift_operand(&mut self, (path, mut expr): Rest, position: usize) -> Planned<Vec<Rest>> {
        if let (ExprKind::Update(whole, selector @ Selector::Index(_), _), 2) = (&expr.kind, position) {
            // The index is tested before the new part is evaluated.
            self.defined(&path, &select((**whole).clone(), selector.clone(), expr.span));
        }
        let lifted = self.lift(path, operands(&mut expr)[position].clone())?;
        let replaced = |(mut path, operand): Rest| {
            let mut expr = expr.clone();
            *operands(&mut expr)[position] = self.settled(&mut path, operand);
            (path, expr)
        };
        Ok(lifted.into_iter().map(replaced).collect())
    }

    /// An expression that can be evaluated again and again in place of this one.
    pub(super) fn settled(&mut self, path: &mut Path, expr: Expr) -> Expr {
        if matches!(expr.kind, ExprKind::Local(_) | ExprKind::Literal(_) | ExprKind::Constant(_)) {
            return expr;
        }
        let (local, span) = (self.temporary("", &expr.ty), expr.span);
        self.bind(path, local, expr);
        self.read(local, span)
    }

    pub(super) fn assertion(&mut self, path: &mut Path, condition: Expr, span: Span) {
        let obligation = Obligation::new(FailureKind::Assertion, "the assertion holds", span);
        self.claim(path, condition, obligation, "an assertion is false");
    }

    fn is_known_by_contract(&self, id: OperationId) -> bool {
        let callee = self.model.operation(id);
        self.caller.is_some() && callee.kind != OperationKind::Theorem && !callee.ensures.is_empty()
    }

    fn calls_by_contract(&self, expr: &Expr) -> bool {
        let within = |expr: &Expr| self.calls_by_contract(expr);
        match &expr.kind {
            ExprKind::Call(id, _) if self.is_known_by_contract(*id) => true,
            ExprKind::Fold(..) => false,
            ExprKind::Assert(_, body) => within(body),
            ExprKind::Choose { body, otherwise, .. } => within(body) || otherwise.as_deref().is_some_and(within),
            _ => {
                Node::Expr(expr).children().into_iter().any(|child| matches!(child, Node::Expr(child) if within(child)))
            }
        }
    }

    /// Replaces a call, whose arguments are settled, by any result that meets the callee's postcondition.
    fn apply_contract(&mut self, (mut path, call): Rest) -> Rest {
        let (id, arguments) = match &call.kind {
            ExprKind::Call(id, arguments) if self.is_known_by_contract(*id) => (*id, arguments),
            _ => return (path, call),
        };
        self.plan.calls_by_contract.push(call.span);
        let callee = self.model.operation(id).clone();
        let mut names = Names::new();
        for ((position, parameter), argument) in (0..).zip(callee.parameters()).zip(arguments) {
            let local = self.fresh(parameter.clone());
            path.push(Step::Let(local, argument.clone()));
            names.insert(Local(position), local);
        }
        path.scene.call = Some((callee.name.clone(), names.values().copied().collect(), call.span));
        for clause in &callee.requires {
            let formula = self.copy_from(&callee.frame, &names, &clause.formula);
            let message = format!("`{}` is called against its precondition", callee.name);
            self.claim(&mut path, formula, Obligation::precondition(&callee.name, clause.span, call.span), message);
        }
        match self.caller.as_mut().filter(|caller| caller.id == id) {
            Some(caller) if !callee.measures.is_empty() => {
                caller.measured_calls.push(call.span);
                let before = caller.measures.clone();
                let now = self.measures(&mut path, &callee.measures, &names, "next_measure");
                self.falling(&mut path, &callee.measures, &now, &before, Some(call.span));
            }
            None if !self.plan.leans_on.contains(&id) => self.plan.leans_on.push(id),
            _ => {}
        }
        let name = format!("{}_result", callee.name);
        let result = self.fresh(Variable { name, ..callee.frame[callee.result.index()].clone() });
        names.insert(callee.result, result);
        path.push(Step::Any(result, Range::Type));
        path.scene.unknowns.push(result);
        path.scene.passes_contract = true;
        self.assume_all(&mut path, &callee.frame, &names, &callee.ensures);
        path.scene.call = None;
        (path, self.read(result, call.span))
    }
}
