//! What a run's checks have left out: claims in operations that nothing ran, and all choices but the first.

use rustc_hash::FxHashSet;

use crate::analysis::called_from;
use crate::check::context::Context;
use crate::model::{Driver, ExprKind, Model, Node, Operation, OperationId, StmtKind};
use crate::source::{Code, Diagnostic, Span};
use crate::specification::Specification;
use crate::verdict::{Check, Status};

const MAX_NAMED: usize = 3;

/// A warning for each skipped operation that has an assertion or an invariant, unless something that ran uses it.
pub fn never_checked(context: Context, specification: &Specification, checks: &[Check]) -> Vec<Diagnostic> {
    let skipped = with_status(context.model, checks, Status::Skipped);
    let claims: Vec<_> = skipped.iter().filter_map(|&(_, it)| Some((it, it.nodes().find_map(claim)?))).collect();
    if claims.is_empty() {
        return Vec::new();
    }
    let idle = specification.used_only_among(&skipped.iter().map(|(_, operation)| operation.span).collect());
    let warning = |(Operation { name, .. }, (what, span)): (&Operation, (&str, Span))| {
        Diagnostic::warning(Code::NeverChecked, format!("the {what} in `{name}` is never checked"))
            .label(span, "nothing runs this")
            .help(format!("`{name}` has no `ensures`, so it is skipped; give it one, name it, or pass `--all`"))
    };
    claims.into_iter().filter(|(operation, _)| idle.contains(&operation.span)).map(warning).collect()
}

fn claim(node: Node) -> Option<(&'static str, Span)> {
    match node {
        Node::Expr(expr) => matches!(expr.kind, ExprKind::Assert(..)).then_some(("assertion", expr.span)),
        Node::Stmt(stmt) => match &stmt.kind {
            StmtKind::Assert(_) => Some(("assertion", stmt.span)),
            StmtKind::Loop(looping) => looping.invariants.first().map(|clause| ("invariant", clause.span)),
            _ => None,
        },
    }
}

/// One note for all operations that hold, and in which another choice could have been made.
pub fn first_choices(Context { model, request, .. }: Context, checks: &[Check]) -> Option<Diagnostic> {
    let holding = if request.nondet { Vec::new() } else { with_status(model, checks, Status::Holds) };
    let choosing = holding.into_iter().filter(|&(id, _)| model.effects(id).has_alternatives);
    let choosing: Vec<_> = choosing.filter_map(|(_, it)| Some((&it.name, open_choice(model, it)?))).collect();
    let mut names: Vec<String> = choosing.iter().take(MAX_NAMED).map(|(name, _)| format!("`{name}`")).collect();
    names.extend((choosing.len() > MAX_NAMED).then(|| format!("{} more", choosing.len() - MAX_NAMED)));
    let subject = match names.split_last()? {
        (only, []) => format!("{only} holds"),
        (last, others) => format!("{} and {last} hold", others.join(", ")),
    };
    let note = Diagnostic::note(Code::FirstChoice, format!("{subject} for the first choice, and no other was tried"));
    Some(note.label(choosing[0].1, "this may have several candidates").help("pass `--nondet` to follow every choice"))
}

/// The operation's own first choice, or else the first in those that it calls.
fn open_choice(model: &Model, operation: &Operation) -> Option<Span> {
    let choice = |node: Node| match node {
        Node::Expr(expr) => match &expr.kind {
            ExprKind::Choose { binding, .. } => (!binding.is_single()).then_some(binding.span),
            _ => None,
        },
        Node::Stmt(stmt) => match &stmt.kind {
            StmtKind::Choose { binding, .. } => (!binding.is_single()).then_some(binding.span),
            StmtKind::Loop(looping) => match &looping.driver {
                Driver::Each { binding, .. } | Driver::Choose { binding, .. } if !looping.commutes => {
                    Some(binding.span)
                }
                _ => None,
            },
            _ => None,
        },
    };
    let of_callee = |id| model.operation(id).nodes().find_map(choice);
    operation
        .nodes()
        .find_map(choice)
        .or_else(|| called_from(model, operation.nodes()).into_iter().filter_map(of_callee).min())
}

fn with_status<'m>(model: &'m Model, checks: &[Check], status: Status) -> Vec<(OperationId, &'m Operation)> {
    let places: FxHashSet<Span> = checks.iter().filter(|it| it.status() == status).map(|it| it.span).collect();
    model.operations().filter(|(_, operation)| places.contains(&operation.span)).collect()
}
