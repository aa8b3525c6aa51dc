//! The events of a run in words, the same on a terminal and on a page, and in JSON.

use serde_json::{Value as Json, json};

use super::changes;
use super::explanation::{one_line, operands};
use super::json::{self, named, placed};
use super::values::Notation;
use super::words::{count, counted};
use crate::model::{FailureKind, Value};
use crate::source::Source;
use crate::verdict::{self, Event, EventKind, Execution};

/// A variable whose value has more characters is shown by what an assignment changes in it.
const LONGEST_REPEATED: usize = 40;

/// What happens: mostly the source's own text.
pub fn action(source: &Source, event: &Event, notation: Notation) -> String {
    let written = |word: &str| format!("{word}{}", one_line(source, event.span).trim_end_matches(';'));
    let text = match &event.kind {
        EventKind::Call { name, .. } => notation.call(name, &event.bound),
        EventKind::Assignment(_) | EventKind::Print | EventKind::Measure | EventKind::Part => written(""),
        EventKind::Return => written("return "),
        EventKind::Let => written("let "),
        EventKind::If => written("if "),
        EventKind::While => written("while "),
        EventKind::Match => written("match "),
        EventKind::Choice => written("choose "),
        EventKind::Clause(FailureKind::Precondition) => written("requires "),
        EventKind::Clause(FailureKind::Postcondition) => written("ensures "),
        EventKind::Clause(FailureKind::LoopInvariant) => written("invariant "),
        EventKind::Clause(_) => written("assert "),
        EventKind::Round(number) => written(&format!("round {}: ", count(*number))),
        EventKind::Branch(number) => format!("branch {}", count(*number)),
        EventKind::Failure(_) => "✗ fails".to_owned(),
        EventKind::MoreCandidates(more) => format!("… {}", counted(*more, "more candidate")),
        EventKind::Gap(events) => format!("… {} left out", counted(*events, "step")),
    };
    if event.given.is_empty() { text } else { format!("{}: {text}", notation.bindings(&event.given).join(", ")) }
}

/// What comes of it, as items that may share a line.
pub fn outcome(source: &Source, event: &Event, notation: Notation) -> Vec<String> {
    let bound = notation.bindings(&event.bound);
    let value = match (&event.kind, &event.value) {
        (EventKind::Failure(message), _) => return vec![message.clone()],
        (EventKind::Choice, _) if bound.is_empty() => return vec!["no candidate".to_owned()],
        (EventKind::Assignment(Some(before)), _) if bound[0].chars().count() > LONGEST_REPEATED => {
            let changes =
                changes::of_variables(&Vec::new(), &vec![(event.bound[0].0.clone(), before.clone())], &event.bound);
            return if changes.is_empty() { vec!["no change".to_owned()] } else { changes };
        }
        (EventKind::Call { is_remembered, .. }, result) => {
            let remark = if *is_remembered { ", as in an earlier call" } else { "" };
            return result.iter().map(|result| format!("→ {}{remark}", notation.value(result))).collect();
        }
        (_, None) => return bound,
        (_, Some(value)) => value,
    };
    let text = notation.value(value);
    let (head, mut items) = match (event.candidates, value) {
        (Some(0), _) => return vec![format!("{text}, as there is no candidate")],
        (Some(1), _) => return vec![format!("{text} for the only candidate")],
        (Some(all), Value::Bool(_)) => return vec![format!("{text} for all {} candidates", count(all))],
        (Some(all), _) => return vec![format!("{text}, from {} candidates", count(all))],
        (None, _) if !bound.is_empty() => (format!("{text} for"), bound),
        (None, _) => (format!("{text}:"), operands(source, &Vec::new(), &event.operands, notation)),
    };
    match items.first_mut() {
        Some(first) => *first = format!("{head} {first}"),
        None => items.push(text),
    }
    items
}

/// Says why there is a gap, if there is one.
pub fn limit(execution: &Execution) -> Option<String> {
    let has_gap = execution.events.iter().any(|event| matches!(event.kind, EventKind::Gap(_)));
    has_gap.then(|| format!("At most {} steps are shown", count(execution.extent.events as u64)))
}

pub fn to_json(source: &Source, event: &Event) -> Json {
    let mut fields = json!({"kind": event.kind.name(), "depth": event.depth});
    match &event.kind {
        EventKind::Branch(number) => fields["number"] = json!(number),
        EventKind::MoreCandidates(count) | EventKind::Gap(count) => fields["left_out"] = json!(count),
        _ => {
            fields = placed(source, event.span, fields);
            fields["text"] = json!(source.text(event.span));
            fields["variables"] = named(&event.variables);
        }
    }
    match &event.kind {
        EventKind::Call { name, is_remembered } => {
            (fields["name"], fields["remembered"]) = (json!(name), json!(is_remembered))
        }
        EventKind::Round(number) => fields["number"] = json!(number),
        EventKind::Failure(message) => fields["message"] = json!(message),
        _ => {}
    }
    let optional = [
        ("value", event.value.as_ref().map(verdict::to_json)),
        ("bound", (!event.bound.is_empty()).then(|| named(&event.bound))),
        ("given", (!event.given.is_empty()).then(|| named(&event.given))),
        ("candidates", event.candidates.map(Json::from)),
        ("operands", (!event.operands.is_empty()).then(|| json::operands(source, &event.operands))),
    ];
    optional.into_iter().filter_map(|(key, field)| Some((key, field?))).for_each(|(key, field)| fields[key] = field);
    fields
}
