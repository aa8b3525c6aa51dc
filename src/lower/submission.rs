//! How a submission is lowered, into the model of its task.
//!
//! It has names of its own, so nothing that it declares can change what the task's clauses mean. Three things differ
//! from an ordinary file: it prints nothing, a `choose` with no candidate may be a failure, and an `enumtype` or a
//! `rectype` that it has in common with the task is the task's, so that values can pass between them.

use super::Lowered;
use super::lowerer::{Globals, Lowerer};
use super::terms::term_of;
use crate::base::control::Control;
use crate::model::build::{block, truth};
use crate::model::subtyping::parts;
use crate::model::{
    Binding, Constructor, Expr, ExprKind, FailureKind, Family, FoldOp, Stmt, StmtKind, TermType, Type, TypeKind,
};
use crate::source::{Source, Span};
use crate::typing::Typing;

/// What becomes of a branch that meets a `choose` with no candidate, or an `await` that is false.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DeadEnds {
    /// As an action needs, which is not enabled there.
    End,
    /// An operation owes a result on every branch. In an expression this is an `assertion` at the `choose`.
    Fail,
}

#[derive(Clone)]
pub struct Submitted {
    dead_ends: DeadEnds,
    task_types: Vec<Type>,
}

impl DeadEnds {
    pub const MESSAGE: &str = "a branch has no outcome, for want of a candidate";
}

impl Lowered {
    /// The same model, with none of its names in scope.
    pub fn for_submission(&self, dead_ends: DeadEnds, control: &Control) -> Self {
        let submitted = Some(Submitted { dead_ends, task_types: self.types().cloned().collect() });
        Self { model: self.model.clone(), globals: Globals::default(), control: control.clone(), submitted }
    }

    /// For types that were not typed together, such as a submission's and its task's.
    pub fn agree(&self, typing: &Typing, source: &Source, one: &Type, other: &Type) -> bool {
        have_one_shape(one, other, &|term| term)
            && Lowerer::new(typing, source, self, false).same_keys(one, other, Span::default()).is_ok()
    }

    /// The task's types that have the names and the constructors of a submission's `types`, which make up `family`.
    pub(super) fn types_of_task(&self, types: &[Type], family: &Family) -> Option<Vec<Type>> {
        let declared = &self.submitted.as_ref()?.task_types;
        let namesake = |own: &Type| {
            declared.iter().find(|it| it.alias() == own.alias() && matches!(it.kind(), TypeKind::Term(_))).cloned()
        };
        let twins: Vec<Type> = types.iter().map(namesake).collect::<Option<_>>()?;
        let own_family = term_of(types.first()?).family;
        let in_task =
            |term: TermType| if term.family == own_family { term_of(&twins[term.member as usize]) } else { term };
        let is_alike = |own: &Constructor, other: &Constructor| {
            own.tag.name == other.tag.name
                && own.arguments.len() == other.arguments.len()
                && own.tag.arguments.iter().zip(&other.tag.arguments).all(|(own, other)| own.is_none() || own == other)
                && own.arguments.iter().zip(&other.arguments).all(|(own, other)| have_one_shape(own, other, &in_task))
        };
        let are_alike = family.members.iter().zip(&twins).all(|(member, twin)| {
            let others = self.model.constructors(term_of(twin));
            member.constructors.len() == others.len()
                && member.constructors.iter().all(|own| others.iter().any(|other| is_alike(own, other)))
        });
        are_alike.then_some(twins)
    }
}

/// `meaning` gives the term type that one in `one` stands for.
fn have_one_shape(one: &Type, other: &Type, meaning: &dyn Fn(TermType) -> TermType) -> bool {
    use TypeKind::{Bool, Int, Map, Record, Set, Term, Tuple};
    let are_outwardly_alike = match (one.base().kind(), other.base().kind()) {
        (Bool, Bool) | (Int { .. }, Int { .. }) | (Set(_), Set(_)) => true,
        (Tuple(own), Tuple(others)) => own.len() == others.len(),
        (Record { names, .. }, Record { names: others, .. }) => names == others,
        (Map { key, .. }, Map { key: other, .. }) => have_one_shape(key, other, meaning),
        (&Term(own), &Term(other)) => TermType { height: other.height, ..meaning(own) } == other,
        _ => one.lengths().is_some() && other.lengths().is_some(),
    };
    are_outwardly_alike && parts(one).iter().zip(parts(other)).all(|(one, other)| have_one_shape(one, other, meaning))
}

impl Lowerer<'_> {
    /// What stands for the expression in a submission. Any other file keeps it.
    pub fn submitted_expr(&self, expr: Expr) -> Expr {
        let Some(submitted) = self.submitted else { return expr };
        match expr.kind {
            ExprKind::Print(_, value) | ExprKind::PrintTrace(value) => *value,
            ExprKind::Choose { ref binding, otherwise: None, .. } if submitted.dead_ends == DeadEnds::Fail => {
                let (test, ty, span) = (has_candidate(binding, expr.span), expr.ty.clone(), expr.span);
                Expr { kind: ExprKind::Assert(test.into(), expr.into()), ty, span }
            }
            _ => expr,
        }
    }

    /// The same for a command.
    pub fn submitted_command(&self, stmt: Stmt) -> Stmt {
        let (Some(submitted), span) = (self.submitted, stmt.span) else { return stmt };
        match &stmt.kind {
            StmtKind::Print(_) => block(Vec::new(), span),
            StmtKind::Choose { binding, otherwise: None, .. } if submitted.dead_ends == DeadEnds::Fail => {
                let (condition, message) = (has_candidate(binding, span), DeadEnds::MESSAGE.to_owned());
                let test = Stmt { kind: StmtKind::Require { condition, kind: FailureKind::Choice, message }, span };
                block(vec![test, stmt], span)
            }
            _ => stmt,
        }
    }
}

fn has_candidate(binding: &Binding, span: Span) -> Expr {
    Expr { kind: ExprKind::Fold(FoldOp::Exists, binding.clone().into(), truth(true).into()), ty: Type::bool(), span }
}
