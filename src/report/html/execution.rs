//! The run of a failing input, for the page. Each value is in it once, and the variables refer to it by number.

use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use super::{mark, shapes};
use crate::model::Value;
use crate::report::execution::{action, limit, outcome};
use crate::report::values::Notation;
use crate::source::Source;
use crate::verdict::{EventKind, Execution};

pub fn execution(source: &Source, execution: &Execution) -> Json {
    let (mut values, mut numbers) = (Vec::new(), FxHashMap::<Value, usize>::default());
    let mut number = |value: &Value| {
        *numbers.entry(value.clone()).or_insert_with(|| {
            values.push(shapes::local(value));
            values.len() - 1
        })
    };
    let events = execution.events.iter().map(|event| {
        let variables: Vec<_> = event.variables.iter().map(|(name, value)| (name, number(value))).collect();
        let before = match &event.kind {
            EventKind::Assignment(Some(before)) => vec![(&event.bound[0].0, number(before))],
            _ => Vec::new(),
        };
        json!({
            "kind": event.kind.name(),
            "depth": event.depth,
            "action": action(source, event, Notation::SHORT),
            "outcome": outcome(source, event, Notation::SHORT).join(", "),
            "mark": mark(source, event.span, ""),
            "variables": variables,
            "before": before,
        })
    });
    let events: Json = events.collect();
    let limit = limit(execution).map(|limit| format!("{limit}; `riscal-rs eval --trace --full` shows more."));
    let unfinished = execution.is_unfinished.then(|| "The run is too long to follow to its failure here.".to_owned());
    json!({"events": events, "values": values, "notes": unfinished.into_iter().chain(limit).collect::<Vec<_>>()})
}
