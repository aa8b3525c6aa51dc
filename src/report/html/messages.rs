//! Who sent what to whom in a trace of a distributed system, read off the changes in its buffers.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use crate::model::BUFFER_SUFFIX;
use crate::report::values::Notation;
use crate::verdict::{Components, State, Step};

/// `unfinished` is an action that fails after the last step. `None` for a trace of anything but a distributed system.
pub fn sequence(components: &Components, steps: &[Step], unfinished: Option<&str>) -> Option<Json> {
    let (lanes, start) = (Some(&components.names).filter(|names| !names.is_empty())?, steps.first()?);
    let numbers: FxHashMap<&str, usize> = lanes.iter().map(String::as_str).zip(0..).collect();
    let lane_of = |name: &str| numbers.get(name.split_once('.')?.0).copied();
    let actions = || steps.iter().map(|step| step.action.as_str()).chain(unfinished);
    let mut messages: Vec<Json> = Vec::new();
    // For each action, the positions in `messages` of those that wait for it.
    let mut waiting = FxHashMap::<&str, VecDeque<usize>>::default();
    for (number, actor) in actions().enumerate() {
        if let Some(taken) = waiting.get_mut(actor).and_then(VecDeque::pop_front) {
            messages[taken]["received"] = json!(number);
        }
        let Some(State::Variables(variables)) = steps.get(number).map(|step| &step.state) else { continue };
        for (entry, (name, buffer)) in variables.iter().enumerate() {
            let Some(action) = name.strip_suffix(BUFFER_SUFFIX) else { continue };
            let queue = waiting.entry(action).or_default();
            for (place, message) in buffer.parts().iter().enumerate().skip(queue.len()) {
                queue.push_back(messages.len());
                let from = if number == 0 { components.sender(start, entry, place) } else { lane_of(actor) };
                let text =
                    format!("{}{}", action.rsplit('.').next().unwrap_or(action), Notation::new(false).message(message));
                let to = lane_of(action);
                messages.push(json!({"sent": number, "received": null, "from": from, "to": to, "text": text}));
            }
        }
    }
    Some(json!({"lanes": lanes, "actors": actions().map(lane_of).collect::<Vec<_>>(), "messages": messages}))
}
