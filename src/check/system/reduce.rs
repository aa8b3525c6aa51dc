//! `--reduce`: plans a reduced search, or says why there is none; and recommends one to a long search without it.

use std::cell::OnceCell;
use std::sync::OnceLock;
use std::time::Duration;

use super::checkpoint;
use super::race::Checked;
use super::subject::{Extras, Reduction, Refutation, Subject, unsearched};
use crate::base::control::{Cutoff, Progress};
use crate::check::context::{Context, disagreement};
use crate::check::crash;
use crate::check::request::Request;
use crate::engine::SystemEngine;
use crate::host::clock::Instant;
use crate::model::System;
use crate::reduction::{Obstacle, Plan, Question, Stubborn};
use crate::search::{Topic, gather};
use crate::source::{Code, Diagnostic};
use crate::verdict::Verdict;

/// A search that has taken this long can spare the time to find out whether it would gain.
const LONG: Duration = Duration::from_secs(2);
const PLAN_BYTES: u64 = 1 << 28;

/// Has `search` check the system, with a reduction if one is asked for and can be had.
pub fn check(
    context: Context,
    system: &System,
    extras: Extras,
    search: impl Fn(Context, &System, Extras) -> Checked,
) -> Checked {
    if !context.request.reduce {
        return search(context, system, extras);
    }
    let ours = checkpoint::resumes_without_assumption(context, system, extras);
    let mut may_assume = match gather(context.request.peers.as_deref(), Topic::Sizing, ours) {
        Ok(all) => !all.contains(&true),
        Err(cutoff) => return (unsearched(context, system, Verdict::Incomplete(cutoff)), Vec::new()),
    };
    let Obstacle { why, span } = loop {
        let reduction = match plan(context, system, extras, may_assume) {
            _ if let Some(cutoff) = context.control.cutoff() => {
                return (unsearched(context, system, Verdict::Incomplete(cutoff)), Vec::new());
            }
            Ok(plan) => Reduction { plan, refutation: OnceLock::new() },
            Err(obstacle) => break obstacle,
        };
        let checked = search(context, system, Extras { reduction: Some(&reduction), ..extras });
        // An attempt in a layout that was too small may have left a refutation, although a later one came to a verdict.
        let is_void = matches!(checked.0.verdict, Verdict::Incomplete(Cutoff::Unsupported(_)));
        match reduction.refutation.into_inner().filter(|_| is_void) {
            Some(Refutation::Overfull) => may_assume = false,
            Some(Refutation::UnfairRun(obstacle)) => break obstacle,
            None => return checked,
        }
    };
    let note = Diagnostic::note(Code::Reduction, format!("`{}` is searched in full: {why}", system.name));
    context.control.report(Progress::Notice(note.message.clone()));
    let (check, mut diagnostics) = search(context, system, extras);
    diagnostics.insert(0, note.label(span, "so `--reduce` has no effect here"));
    (check, diagnostics)
}

fn plan(context: Context, system: &System, extras: Extras, may_assume: bool) -> Result<Plan, Obstacle> {
    conflicting_flag(context.request).map_or(Ok(()), |why| Err(Obstacle { why, span: system.span }))?;
    let Context { model, control, request, .. } = context;
    let question = Question { model, system, goal: extras.goal, control, memory: memory_for_a_plan(request) };
    let plan = Plan::new(question, may_assume)?;
    // A search that may be in vain must be cheap, and must leave no checkpoint in the way of the full one.
    let may_try = plan.is_promising && context.request.checkpoints.is_none();
    fairness(system).filter(|_| !may_try).map_or(Ok(plan), Err)
}

/// A reduced graph does not show what is enabled, so all its runs count. If a clause holds on those, or is false on one
/// that the evaluator finds fair, that stands. Otherwise this is in the way.
fn fairness(system: &System) -> Option<Obstacle> {
    let has_fairness = system.actions.iter().any(|action| action.fairness.is_some());
    let clause = system.temporal.iter().find(|clause| clause.fair && has_fairness)?;
    Some(Obstacle { why: "fairness depends on the steps that a reduction leaves out", span: clause.span })
}

/// A plan that is searched with must be the same on every machine. One for advice must not burden the search.
fn memory_for_a_plan(request: &Request) -> u64 {
    if request.reduce { PLAN_BYTES } else { request.memory.unwrap_or(u64::MAX).min(PLAN_BYTES) / 4 }
}

fn conflicting_flag(request: &Request) -> Option<&'static str> {
    let flags = [
        (!request.symmetry.is_empty(), "`--symmetry` makes cycles in which a reduction could put a step off for ever"),
        (request.coverage, "`--coverage` is about every state"),
    ];
    flags.into_iter().find_map(|(is_given, why)| is_given.then_some(why))
}

pub fn stubborn<'a>(subject: Subject<'a>, engine: &'a SystemEngine) -> Option<Stubborn<'a>> {
    let plan = &subject.extras.reduction?.plan;
    Some(Stubborn::new(engine.transition_system(), plan, subject.packing, subject.context.control))
}

/// A search has ended in this state, in which the evaluator finds nothing wrong.
pub fn unexplained_state(subject: Subject, state: &[u64]) -> Verdict {
    match subject.extras.reduction {
        Some(reduction) if reduction.plan.is_overfull(&subject.packing.unpack(state)) => {
            checkpoint::plan(subject).inspect(|plan| plan.discard(subject.context.request.peers.as_deref()));
            refute(reduction, Refutation::Overfull)
        }
        _ => disagreement(&subject.system.name),
    }
}

/// A search has found a lasso that, to the evaluator, does not break its clause.
pub fn unexplained_lasso(subject: Subject) -> Verdict {
    match (subject.extras.reduction, fairness(subject.system)) {
        (Some(reduction), Some(obstacle)) => refute(reduction, Refutation::UnfairRun(obstacle)),
        _ => disagreement(&subject.system.name),
    }
}

/// The verdict is never shown, as [`check`] starts again.
fn refute(reduction: &Reduction, refutation: Refutation) -> Verdict {
    reduction.refutation.get_or_init(|| refutation);
    Verdict::Incomplete(Cutoff::Unsupported("the reduced search is void".into()))
}

/// Whether to recommend `--reduce`. That depends on timing, so it goes to a check's `stats`.
pub struct Advice<'a> {
    subject: Subject<'a>,
    start: Instant,
    would_gain: OnceCell<bool>,
}

impl<'a> Advice<'a> {
    pub fn new(subject: Subject<'a>) -> Self {
        Self { subject, start: Instant::now(), would_gain: OnceCell::new() }
    }

    /// Tells the user, once the search has run for long.
    pub fn offer(&self) {
        let Subject { context, system, extras, .. } = self.subject;
        if context.request.reduce || self.would_gain.get().is_some() || self.start.elapsed() < LONG {
            return;
        }
        let is_promising = || plan(context, system, extras, true).is_ok_and(|plan| plan.is_promising);
        // A bug in mere advice must not cost the search its verdict.
        self.would_gain.get_or_init(|| fairness(system).is_none() && crash::contain(is_promising).unwrap_or(false));
        if let Some(note) = self.note() {
            context.control.report(Progress::Notice(format!("{}; {}", note.message, note.help.unwrap_or_default())));
        }
    }

    pub fn note(&self) -> Option<Diagnostic> {
        let system = self.would_gain.get()?.then_some(self.subject.system)?;
        let message = format!("`{}` is slow because it takes independent steps in every order", system.name);
        let note =
            Diagnostic::note(Code::Slow, message).label(system.span, "many of its steps do not affect each other");
        Some(note.help("`--reduce` gives the same verdict from fewer states"))
    }
}
