//! A goal as a reader wants to see it: premises over the unknowns, and one conclusion.
//!
//! Whatever can fail in a step is the claim of an earlier goal, so here a step needs no range test, and one that nothing
//! reads is left out. The goal that `x ≔ x+1` stays in `ℕ[9]`, in a loop that `var x:ℕ[9] ≔ n` comes before, is
//!
//! | as it is decided | as it is shown |
//! | --- | --- |
//! | `let x₁ = (n as ℕ[9]) in ∀x₂:ℕ[9]. x₂ < n ⇒ let t = (x₂+1 as ℕ[9]) in ⊤` | over `x`: `x < n ⇒ x+1 ∈ 0..9` |
//!
//! Invariant: no verdict rests on this. All of a plan's sequents hold just if all of its goals do.

use super::definedness::definedness;
use super::goal::{Range, Step};
use super::{Goal, Plan};
use crate::analysis::{Failures, Precision};
use crate::base::stack::deeper;
use crate::model::build::{let_in, part_type, select, truth};
use crate::model::rename::parts;
use crate::model::{Expr, ExprKind, Local, Model, Node, Selector, Value};
use crate::source::Span;

pub struct Sequent {
    /// The inputs, and then the unknowns that range over their types.
    pub parameters: Vec<Local>,
    pub formula: Expr,
}

impl Plan {
    pub fn sequent(&self, model: &Model, goal: &Goal) -> Sequent {
        let simplifier = Simplifier { plan: self, model };
        let (path, split_off) = goal.steps.split_at(goal.context);
        let claim = split_off.iter().rfold(simplifier.claim(goal), |body, step| match &**step {
            Step::Any(local, range) => self.for_all(model, *local, range, body),
            step => step.around(&self.frame, body, &truth(true)),
        });
        let mut unknowns = Vec::new();
        let formula = path.iter().rfold(claim, |body, step| match &**step {
            Step::Any(local, Range::Type) => {
                let may_fail = |ty| !Failures::new(true).of_type(model, Precision::Types, ty).is_empty();
                let matters = Node::Expr(&body).reads(&[*local]) || may_fail(&self.frame[local.index()].ty);
                unknowns.extend(matters.then_some(*local));
                body
            }
            Step::Any(local, range) => self.for_all(model, *local, range, body),
            Step::Let(local, value) => simplifier.bind(*local, simplifier.untested(value.clone()), body),
            step => step.around(&self.frame, body, &truth(true)),
        });
        Sequent { parameters: (0..self.arity as u32).map(Local).chain(unknowns.into_iter().rev()).collect(), formula }
    }
}

struct Simplifier<'a> {
    plan: &'a Plan,
    model: &'a Model,
}

impl Simplifier<'_> {
    /// A claim that an expression does not fail is spelt out, as far as its sites have formulas.
    fn claim(&self, goal: &Goal) -> Expr {
        match (&goal.claimed, &goal.claim.kind) {
            (None, ExprKind::Let(local, value, _)) if !self.chooses(value) => {
                let sites = goal.sites.iter().map(|&site| &self.plan.obligations[site]).collect();
                definedness(self.model, (**value).clone(), sites, *local)
            }
            _ => goal.claim.clone(),
        }
    }

    fn chooses(&self, expr: &Expr) -> bool {
        self.model.effects_of(Node::Expr(expr)).chooses
    }

    fn untested(&self, mut expr: Expr) -> Expr {
        for part in parts(&mut expr) {
            *part = deeper(|| self.untested(std::mem::replace(part, truth(true))));
        }
        match expr.kind {
            ExprKind::Checked(value) => *value,
            ExprKind::Let(local, value, body) => self.bind(local, *value, *body),
            _ => expr,
        }
    }

    /// `let local = value in body`, but with the value written in place where a name would not help.
    fn bind(&self, local: Local, value: Expr, mut body: Expr) -> Expr {
        let count = |is_use: &dyn Fn(&Expr) -> bool| {
            Node::Expr(&body).descendants().filter(|node| matches!(node, Node::Expr(expr) if is_use(expr))).count()
        };
        let (uses, field_uses) =
            (count(&|expr| is_read(expr, local)), count(&|expr| field_read(expr, local).is_some()));
        let is_temporary = self.plan.frame[local.index()].span == Span::default();
        let is_atom = matches!(
            value.kind,
            ExprKind::Local(_) | ExprKind::Constant(_) | ExprKind::Literal(Value::Int(_) | Value::Bool(_))
        );
        if is_read(&body, local) {
            return value;
        }
        if self.chooses(&value) {
            return let_in(local, value, body, Span::default());
        }
        if is_temporary && uses == field_uses {
            replace(&mut body, &|expr| field_read(expr, local).map(|field| self.field(value.clone(), field)));
        } else if uses == 0 || is_atom || is_temporary && uses == 1 {
            replace(&mut body, &|expr| is_read(expr, local).then(|| value.clone()));
        } else {
            return let_in(local, value, body, Span::default());
        }
        body
    }

    /// One of the variables that the branches of a fork have packed in a tuple.
    fn field(&self, whole: Expr, field: usize) -> Expr {
        let (selector, span) = (Selector::Field(field), whole.span);
        let ty = part_type(&whole.ty, &selector).clone();
        let of = |branch: Box<Expr>| Box::new(deeper(|| self.field(*branch, field)));
        match whole.kind {
            ExprKind::Compound(mut parts) => parts.swap_remove(field),
            ExprKind::Let(local, value, body) => self.bind(local, *value, *of(body)),
            ExprKind::If(condition, yes, no) => Expr { kind: ExprKind::If(condition, of(yes), of(no)), ty, span },
            ExprKind::Match(subject, mut arms) => {
                arms.iter_mut().for_each(|arm| arm.body = self.field(arm.body.clone(), field));
                Expr { kind: ExprKind::Match(subject, arms), ty, span }
            }
            _ => select(whole, selector, span),
        }
    }
}

fn is_read(expr: &Expr, local: Local) -> bool {
    matches!(expr.kind, ExprKind::Local(read) if read == local)
}

fn field_read(expr: &Expr, local: Local) -> Option<usize> {
    match &expr.kind {
        ExprKind::Select(whole, Selector::Field(field)) if is_read(whole, local) => Some(*field),
        _ => None,
    }
}

fn replace(expr: &mut Expr, replacement: &dyn Fn(&Expr) -> Option<Expr>) {
    match replacement(expr) {
        Some(new) => *expr = new,
        None => parts(expr).into_iter().for_each(|part| deeper(|| replace(part, replacement))),
    }
}
