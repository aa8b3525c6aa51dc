//! The teacher's file: what it asks for, and how much of it a student may see.

use super::Rules;
use super::submission::Submission;
use crate::base::control::Control;
use crate::check::selection::{self, Listed, Target};
use crate::check::sweep::{Checked, sweep};
use crate::check::{Context, Request};
use crate::model::{Model, OperationKind, System};
use crate::source::{Code, Diagnostic, Source, Span};
use crate::specification::Specification;
use crate::syntax::ast::{ClauseKind, Declaration, DeclarationKind};
use crate::verdict::{EventKind, Execution, Report, Verdict};

pub struct Task {
    source: Source,
    specification: Specification,
}

impl Task {
    /// There is a task unless some diagnostic is an error.
    pub fn load(source: &Source) -> (Option<Self>, Vec<Diagnostic>) {
        let (specification, mut diagnostics) = Specification::load_contracts(source);
        // A task needs only its contracts.
        diagnostics.retain(|diagnostic| diagnostic.code != Code::NoBody);
        (specification.map(|specification| Self { source: source.clone(), specification }), diagnostics)
    }

    /// What each run asks for, as skipped checks; or the errors that every submission would meet.
    pub fn outline(&self, request: &Request, control: &Control) -> Report {
        sweep(&self.source, &self.specification, request, control, |_, context| {
            Ok(Checked { checks: exercises(context)?.into_iter().map(|it| it.check).collect(), ..Checked::default() })
        })
    }

    /// The report has the checks of the outline. In its source the submission is the file, and the task is imported.
    pub fn mark(&self, submitted: &Source, request: &Request, rules: &Rules, control: &Control) -> (Source, Report) {
        let mut both = self.source.clone();
        let piece = both.append(&submitted.file().name, submitted.text(submitted.file().span));
        let source = both.seen_from(piece);
        let (submission, diagnostics) = Submission::load(&source);
        let Some(submission) = submission else { return (source, Report::of_diagnostics(diagnostics)) };
        let request = Request { nondet: true, ..request.clone() };
        let settable = self.specification.settable();
        let mut report = sweep(&both, &self.specification, &request, control, |task, context| {
            submission.mark(task, &settable, exercises(context)?, Context { source: &source, ..context }, rules)
        });
        report.diagnostics.splice(0..0, diagnostics);
        (source, report)
    }

    /// A marked submission without the task's own solution. Of the task, only the contracts are left and the places that
    /// the report points at, and a run leaves out its steps through the rest.
    pub fn disclosed(&self, source: &Source, mut report: Report) -> (Source, Report) {
        let contracts = self.specification.declarations().flat_map(contract);
        let mut kept: Vec<Span> = contracts.chain([source.file().span]).collect();
        kept.extend(report.diagnostics.iter().flat_map(|diagnostic| &diagnostic.labels).map(|label| label.span));
        for check in report.runs.iter_mut().flat_map(|run| &mut run.checks) {
            let Verdict::Fails(failure) = &mut check.verdict else { continue };
            if let Some(Execution { events, .. }) = &mut failure.execution {
                let has_no_text =
                    |kind: &EventKind| matches!(kind, EventKind::Branch(_) | EventKind::Failure(_) | EventKind::Gap(_));
                events.retain(|event| has_no_text(&event.kind) || kept.iter().any(|span| span.contains(event.span)));
            }
            let false_parts = std::iter::successors(failure.fault.because.as_ref(), |part| part.within.as_deref());
            kept.extend(false_parts.map(|part| part.span).chain([failure.fault.span]));
        }
        (source.blanked(&kept), report)
    }
}

/// An operation's header, with the clauses up to its last `ensures`.
fn contract(declaration: &Declaration) -> Option<Span> {
    let DeclarationKind::Operation(operation) = &declaration.kind else { return None };
    let last = operation.clauses.iter().rfind(|clause| matches!(clause.kind, ClauseKind::Ensures(_)))?;
    Some(Span { end: last.span.end, ..declaration.span })
}

/// What a submission must have.
fn exercises<'m>(Context { source, model, request, .. }: Context<'m>) -> Result<Vec<Listed<'m>>, Vec<Diagnostic>> {
    let listed = match selection::list(source, model, request) {
        Err(errors) if request.names.is_empty() && errors[0].code == Code::NothingToCheck => Vec::new(),
        listed => listed?,
    };
    let is_marked = |entry: &Listed| match entry.target {
        Target::Operation(id) => {
            let operation = model.operation(id);
            operation.kind != OperationKind::Theorem && !operation.ensures.is_empty()
        }
        Target::System(system) => is_exercise(model, system),
    };
    let (listed, others): (Vec<Listed>, Vec<Listed>) = listed.into_iter().partition(is_marked);
    let has_no_marked_overload = |other: &&Listed| listed.iter().all(|it| it.check.name != other.check.name);
    let message = match others.iter().filter(|_| !request.names.is_empty()).find(has_no_marked_overload) {
        Some(named) => format!("there is nothing to mark in `{}`", named.check.name),
        None if listed.is_empty() => "there is nothing to mark in the task".to_owned(),
        None => return Ok(listed),
    };
    let help = "an exercise is an operation with an `ensures`, or a system with a clause that no other refines; \
        theorems are not marked, since they speak of the task's own definitions";
    Err(vec![Diagnostic::error(Code::NothingToCheck, message).help(help)])
}

/// A system that another refines is part of that one's contract.
fn is_exercise(model: &Model, system: &System) -> bool {
    let has_clause = !(system.invariants.is_empty() && system.steps.is_empty() && system.temporal.is_empty());
    let mut refinements = model.systems.iter().flat_map(System::refinements);
    has_clause && !refinements.any(|refinement| model.system(refinement.system).span == system.span)
}
