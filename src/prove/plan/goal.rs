//! A goal: the steps of one path through the code, and what is claimed at its end.

use std::sync::Arc;

use crate::eval::Choices;
use crate::model::build::{
    asserted, block, combined, is_true, let_in, logic, not, quantified, read, relation, set_of, truth,
};
use crate::model::{
    Arm, BinaryOp, Binding, Domain, Expr, ExprKind, FailureKind, FoldOp, Frame, Local, LogicOp, Model, Node, Operation,
    OperationId, OperationKind, ProbeId, Type, Variable,
};
use crate::source::Span;
use crate::verdict::Fault;

/// All that has to be shown of one operation or system.
pub struct Plan {
    /// The variables of all goals. The first `arity` are the parameters, or the variables of a state.
    pub frame: Frame,
    pub arity: usize,
    /// An obligation is met if every goal that names it is.
    pub obligations: Vec<Obligation>,
    pub goals: Vec<Goal>,
    /// Of a theorem: goals that must fail for it to say anything. One fails if an input meets the `requires`, and each
    /// of the others if its probe can be reached.
    pub witnesses: Vec<(Option<ProbeId>, Goal)>,
    /// The operations that the goals know by their contracts only.
    pub leans_on: Vec<OperationId>,
    /// The calls that a contract stands for. Any other call means its definition.
    pub calls_by_contract: Vec<Span>,
    pub is_system: bool,
}

/// One verification condition, as users see it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Obligation {
    /// `None` stands for any failure inside the call at `span`.
    pub kind: Option<FailureKind>,
    pub name: String,
    pub span: Span,
    /// The call or action that it is about, where `span` is a clause elsewhere.
    pub at: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It must not fail.
    Valid,
    /// It must fail: the end of its path can be reached.
    Reachable,
    /// It runs the operation itself, which shows that it ends. Worth trying only if all before it hold.
    Termination,
    /// It follows if all before it hold.
    Implied,
}

#[derive(Clone)]
pub struct Goal {
    pub purpose: Purpose,
    pub(super) steps: Vec<Arc<Step>>,
    /// How many steps come before those that were split off the claim.
    pub(super) context: usize,
    pub(super) claim: Expr,
    /// The obligation that a false claim breaks, and what to say then.
    pub claimed: Option<(usize, String)>,
    /// The obligations that evaluating the claim can break.
    pub sites: Vec<usize>,
    pub scene: Scene,
}

/// Where a path has come to, for the explanation of a counterexample.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// The action under way, with its parameters.
    pub action: Option<(String, Vec<Local>)>,
    /// The call whose contract is at hand, with its parameters.
    pub call: Option<(String, Vec<Local>, Span)>,
    /// A system's variables after a whole action or `init`.
    pub next_state: Option<Vec<Local>>,
    /// Whether that state has met the constraints and the clauses on steps, so that a failure is no longer the action's.
    pub is_in_next_state: bool,
    /// Whether the path starts from any state that meets the system's invariants.
    pub from_any_state: bool,
    /// The variables that loops have changed, and the results of calls, which only clauses describe.
    pub unknowns: Vec<Local>,
    pub passes_loop: bool,
    pub passes_contract: bool,
}

pub(super) enum Step {
    Let(Local, Expr),
    /// The variable has any value of the range.
    Any(Local, Range),
    /// The path takes this branch of the fork.
    Branch(Arc<Fork>, usize),
    /// What an earlier goal claims. Leaving it out is sound.
    Known(Expr),
}

pub enum Range {
    Type,
    Element(Expr),
    Subset(Expr),
}

pub(super) enum Fork {
    If(Expr),
    Match(Expr, Vec<Arm<()>>, Span),
    Choose { binding: Binding, has_else: bool, span: Span },
}

impl Fork {
    pub fn branches(&self) -> usize {
        match self {
            Self::If(_) => 2,
            Self::Match(_, arms, _) => arms.len(),
            Self::Choose { has_else, .. } => 1 + usize::from(*has_else),
        }
    }

    /// The expression that has these branches, which are of one type.
    pub fn join(&self, mut bodies: Vec<Expr>) -> Expr {
        let ty = bodies[0].ty.clone();
        let (kind, span) = match self {
            Self::If(condition) => (
                ExprKind::If(condition.clone().into(), bodies.remove(0).into(), bodies.remove(0).into()),
                condition.span,
            ),
            Self::Match(subject, arms, span) => {
                let arm = |(arm, body): (&Arm<()>, Expr)| Arm {
                    constructor: arm.constructor,
                    variables: arm.variables.clone(),
                    body,
                };
                (ExprKind::Match(subject.clone().into(), arms.iter().zip(bodies).map(arm).collect()), *span)
            }
            Self::Choose { binding, span, .. } => {
                let (binding, body) = (binding.clone().into(), bodies.remove(0).into());
                (ExprKind::Choose { binding, body, otherwise: bodies.pop().map(Box::new) }, *span)
            }
        };
        Expr { kind, ty, span }
    }

    /// `body` in one branch, and `otherwise` in the rest.
    fn only(&self, taken: usize, body: Expr, otherwise: &Expr) -> Expr {
        if let Self::If(condition) = self
            && is_true(otherwise)
        {
            return logic(LogicOp::Implies, if taken == 0 { condition.clone() } else { not(condition.clone()) }, body);
        }
        let mut bodies = vec![otherwise.clone(); self.branches()];
        bodies[taken] = body;
        self.join(bodies)
    }
}

impl Step {
    pub fn assuming(formula: Expr) -> Self {
        Self::Branch(Fork::If(formula).into(), 0)
    }

    /// `body` after this step, or `otherwise` where the path is not taken. An unknown has its value already.
    pub fn around(&self, frame: &Frame, body: Expr, otherwise: &Expr) -> Expr {
        let given = |condition: Expr, body: Expr| Fork::If(condition).only(0, body, otherwise);
        match self {
            Self::Let(local, value) => {
                let span = body.span;
                let_in(*local, value.clone(), body, span)
            }
            Self::Branch(fork, taken) => fork.only(*taken, body, otherwise),
            Self::Known(formula) => given(formula.clone(), body),
            Self::Any(_, Range::Type) => body,
            Self::Any(local, Range::Element(set)) => {
                given(relation(BinaryOp::Member, read(frame, *local, set.span), set.clone()), body)
            }
            Self::Any(local, Range::Subset(set)) => {
                given(relation(BinaryOp::Subset, read(frame, *local, set.span), set.clone()), body)
            }
        }
    }
}

impl Range {
    pub fn remaining(all: Expr, done: Expr) -> Self {
        Self::Element(combined(BinaryOp::Difference, all, done))
    }

    pub fn domain(&self, variable: &Variable) -> Domain {
        match self {
            Self::Type => Domain::Type(variable.ty.clone()),
            Self::Element(set) => Domain::Set(set.clone()),
            Self::Subset(set) => {
                let kind = ExprKind::Subsets(set.clone().into(), Vec::new());
                Domain::Set(Expr { kind, ty: set_of(set.ty.clone()), span: set.span })
            }
        }
    }
}

impl Goal {
    /// The variables that stand for any value, in order, with the positions of their steps.
    pub fn unknowns(&self) -> impl Iterator<Item = (usize, Local, &Range)> {
        self.steps.iter().enumerate().filter_map(|(position, step)| match &**step {
            Step::Any(local, range) => Some((position, *local, range)),
            _ => None,
        })
    }

    /// The goal that only evaluates the claim, whatever its truth.
    pub fn without_claim(&self) -> Self {
        Self { claim: logic(LogicOp::Or, self.claim.clone(), truth(true)), claimed: None, ..self.clone() }
    }

    /// The obligations that this goal serves.
    pub fn obligations(&self) -> impl Iterator<Item = usize> {
        self.sites.iter().copied().chain(self.claimed.as_ref().map(|(obligation, _)| *obligation))
    }
}

impl Plan {
    /// The goal as a formula over the inputs.
    pub fn formula(&self, model: &Model, goal: &Goal) -> Expr {
        self.closed_from(model, goal, 0, goal.claim.clone())
    }

    /// As [`Self::formula`], but a false claim fails on the spot, where its variables can explain it.
    /// The unknowns before step `first` are inputs too.
    pub fn asserting(&self, model: &Model, goal: &Goal, first: usize) -> Expr {
        let claim = match &goal.claimed {
            Some((obligation, _)) => asserted(goal.claim.clone(), self.obligations[*obligation].span),
            None => goal.claim.clone(),
        };
        self.closed_from(model, goal, first, claim)
    }

    fn closed_from(&self, model: &Model, goal: &Goal, first: usize, claim: Expr) -> Expr {
        goal.steps.iter().enumerate().rfold(claim, |body, (position, step)| match &**step {
            Step::Any(local, range) if position >= first => self.for_all(model, *local, range, body),
            step => step.around(&self.frame, body, &truth(true)),
        })
    }

    pub(super) fn for_all(&self, model: &Model, local: Local, range: &Range, body: Expr) -> Expr {
        // Otherwise the choices for one value would multiply with, or cut off, those for the next.
        let chooses = model.effects_of(Node::Expr(&body)).chooses;
        let body = if chooses { asserted(body, Span::default()) } else { body };
        quantified(FoldOp::Forall, local, range.domain(&self.frame[local.index()]), None, body)
    }

    /// The inputs, and the unknowns that range over their types.
    pub fn enumerated(&self, goal: &Goal) -> impl Iterator<Item = Local> {
        let unknowns = goal.unknowns().filter(|(.., range)| matches!(range, Range::Type));
        (0..self.arity as u32).map(Local).chain(unknowns.map(|(_, local, _)| local))
    }

    /// The goal as a theorem that can be checked like any other.
    pub fn theorem(&self, model: &Model, goal: &Goal, name: &str, span: Span) -> Operation {
        let mut frame = self.frame.clone();
        frame.push(Variable { name: String::new(), ty: Type::bool(), span });
        Operation {
            name: name.to_owned(),
            span,
            kind: OperationKind::Theorem,
            result: Local(self.frame.len() as u32),
            frame,
            arity: self.arity,
            member_arity: None,
            requires: Vec::new(),
            ensures: Vec::new(),
            measures: Vec::new(),
            body: block(Vec::new(), span),
            value: self.asserting(model, goal, 0),
        }
    }

    /// The ways of choosing under which the goal must be decided.
    pub fn choices(&self, model: &Model, goal: &Goal) -> &'static [Choices] {
        let chooses = || model.effects_of(Node::Expr(&self.formula(model, goal))).chooses;
        match goal.purpose {
            Purpose::Reachable | Purpose::Implied if !self.is_system => &[Choices::First],
            _ if !chooses() => &[Choices::First],
            _ if self.is_system => &[Choices::Every],
            _ => &[Choices::First, Choices::Every],
        }
    }

    /// Whether the fault is the goal's false claim.
    pub fn is_false_claim(&self, goal: &Goal, fault: &Fault) -> bool {
        let is_claim = |(obligation, _): &(usize, String)| self.obligations[*obligation].span == fault.span;
        fault.kind == FailureKind::Assertion && fault.stack.is_empty() && goal.claimed.as_ref().is_some_and(is_claim)
    }

    /// The goal's obligation that a run-time error breaks. With none, the error is on the way to the claim.
    pub fn broken_site(&self, goal: &Goal, fault: &Fault) -> Option<usize> {
        let call = fault.stack.last().map(|call| call.span);
        let exact = |site: &Obligation| {
            site.kind == Some(fault.kind) && site.span == fault.span && (call.is_none() || site.at == call)
        };
        let inside = |site: &Obligation| site.kind.is_none() && site.span == call.unwrap_or(fault.span);
        let find =
            |fits: &dyn Fn(&Obligation) -> bool| goal.sites.iter().copied().find(|&site| fits(&self.obligations[site]));
        find(&exact).or_else(|| find(&inside))
    }
}
