//! Traces for the page. A step holds only the entries of the state that it changes.

use std::borrow::Cow;

use serde_json::{Value as Json, json};

use super::{messages, shapes};
use crate::report::changes::Changes;
use crate::report::explanation;
use crate::report::places::Sequences;
use crate::report::values::Notation;
use crate::verdict::{Check, Failure, Named, StateGraph, Trace, Verdict};

pub const MAX_PRINTTRACES: usize = 20;
const MAX_CHANGES: usize = 24;

pub fn all(check: &Check, graph: Option<&StateGraph>) -> Json {
    let failure = if let Verdict::Fails(failure) = &check.verdict { Some(failure) } else { None };
    let failing = failure.and_then(|failure| counterexample(check, failure, graph));
    let plain = |title: &str, each| trace(check, title, each, None, graph);
    let found = check.found.as_ref().map(|each| {
        let mut fields = plain("Found", each);
        fields["goal"] = json!(explanation::met_goal(check));
        fields
    });
    let printed = check.traces.iter().take(MAX_PRINTTRACES).zip(1..).map(|(each, number)| match check.printtraces {
        1 => plain("The way to the printtrace", each),
        all => plain(&format!("Printtrace {number} of {all}"), each),
    });
    let example = check.example.as_ref().map(|each| plain("One play", each));
    failing.into_iter().chain(found).chain(printed).chain(example).collect()
}

fn counterexample(check: &Check, failure: &Failure, graph: Option<&StateGraph>) -> Option<Json> {
    let (run, unfinished) = (failure.whole_run(), failure.unfinished_action());
    let run = run.or_else(|| unfinished.map(|_| Cow::default()))?;
    let mut fields = trace(check, "Counterexample", &run, unfinished, graph);
    if run.loop_start.is_none() {
        fields["fault"] = json!(explanation::named_message(&failure.fault));
    }
    Some(fields)
}

/// An `unfinished` action is a further step, which leaves the state as it is.
fn trace(
    check: &Check,
    title: &str,
    trace: &Trace,
    unfinished: Option<&(String, Named)>,
    graph: Option<&StateGraph>,
) -> Json {
    let columns = trace.steps.iter().take(1).flat_map(|step| &step.shown).map(|shown| &shown.expression);
    let mut fields = json!({
        "title": title,
        "loop": trace.loop_start,
        "continuation": explanation::continuation(trace),
        "path": graph.map(|graph| graph.path(trace)),
        "sequence": messages::sequence(&check.components, &trace.steps, unfinished.map(|(name, _)| name.as_str())),
        "columns": columns.collect::<Vec<_>>(),
        "valueNames": shapes::value_names(check, trace),
    });
    let last = unfinished.map(|(name, arguments)| {
        let action = Notation::new(false).call(name, arguments);
        json!({"action": action, "changes": [], "shown": [], "updates": [], "isUnfinished": true})
    });
    fields["steps"] = steps(check, trace).into_iter().chain(last).collect();
    fields
}

fn steps(check: &Check, trace: &Trace) -> Vec<Json> {
    let notation = Notation::new(false);
    let sequences = &Sequences::along(&trace.steps);
    let described = Changes { names: &check.value_names, sequences, full: false };
    let mut drawn_before = Vec::new();
    let steps = trace.steps.iter().enumerate().map(|(number, step)| {
        let drawn = shapes::state(check, sequences, &step.state);
        let updates = drawn.iter().enumerate().filter(|&(position, entry)| drawn_before.get(position) != Some(entry));
        let before = number.checked_sub(1).map(|previous| &trace.steps[previous].state);
        let mut changes = before.map(|before| described.between(before, step)).unwrap_or_default();
        if changes.len() > MAX_CHANGES {
            changes.splice(MAX_CHANGES.., ["…".to_owned()]);
        }
        let fields = json!({
            "action": notation.call(&step.action, &step.arguments),
            "changes": changes,
            "shown": step.shown.iter().map(|shown| described.shown(shown)).collect::<Vec<_>>(),
            "updates": updates.map(|(_, entry)| entry).collect::<Vec<_>>(),
        });
        drawn_before = drawn;
        fields
    });
    steps.collect()
}
