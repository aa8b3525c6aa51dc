//! Adds to a system's check what only its readers need: the names of values, and who has sent the first messages.

use crate::analysis::CaseNames;
use crate::check::context::Context;
use crate::eval::{Choices, Evaluator};
use crate::model::{Formula, System, Value};
use crate::verdict::{Check, Components, Step, Verdict};

/// The steps of the evaluator for which the `init`s are run again.
const BUDGET: u64 = 1 << 22;

/// `goal` is the formula of `--find`.
pub fn annotate(context: Context, system: &System, goal: Option<&Formula>, check: &mut Check) {
    check.goal = goal.and(context.request.find.clone());
    let has_states = !check.traces.is_empty() || check.found.is_some() || check.graph.is_some();
    if !has_states && !matches!(check.verdict, Verdict::Fails(_)) {
        return;
    }
    let names = CaseNames::new(context.model, system);
    check.value_names = names.in_states();
    let conditions = check.proof.iter_mut().flat_map(|proof| &mut proof.conditions).map(|it| &mut it.verdict);
    for verdict in conditions.chain([&mut check.verdict]) {
        if let Verdict::Fails(failure) = verdict {
            failure.fault.value_names = names.in_places(context.source, &failure.fault.places(), goal);
        }
    }
    if context.request.recorded.is_some() && !system.components.is_empty() {
        check.components = components(context, system, check);
    }
}

fn components(context: Context, system: &System, check: &Check) -> Components {
    let failure = if let Verdict::Fails(failure) = &check.verdict { Some(failure) } else { None };
    // A proof's assumed state need not be one that `init` gives.
    let failing = failure.filter(|failure| failure.assumed.is_none()).and_then(|failure| failure.whole_run());
    let names = system.components.iter().map(|component| component.name.clone()).collect();
    let mut found = Components { names, initial_senders: Vec::new() };
    // The check may have used up its time, and still have a trace.
    let control = context.control.renewed(context.request.timeout);
    let mut evaluator = Evaluator::new(context.model, Choices::Every, &control).terse().with_budget(BUDGET);
    let traces = failing.as_deref().into_iter().chain(&check.found).chain(&check.traces);
    for start in traces.filter_map(|trace| trace.steps.first()) {
        if !found.initial_senders.iter().any(|(known, _)| known.starts_like(start)) {
            found.initial_senders.push((start.clone(), senders(&mut evaluator, system, start)));
        }
    }
    found
}

/// An `init` takes no message, so those by which it lengthens a buffer are its own.
fn senders(evaluator: &mut Evaluator, system: &System, start: &Step) -> Vec<Vec<Option<usize>>> {
    let arguments: Vec<Value> = start.arguments.iter().map(|(_, value)| value.clone()).collect();
    let stages = evaluator.stages_of_start(system, &arguments, &start.values).unwrap_or_default();
    let mut senders = vec![Vec::new(); system.views.len()];
    for (init, state) in stages.iter().enumerate() {
        let sender = system.components.iter().position(|component| component.init == Some(init));
        for (view, senders) in system.views.iter().zip(&mut senders).filter(|(view, _)| view.buffer) {
            senders.resize(view.of(state).parts().len(), sender);
        }
    }
    senders
}
