//! Values in the shapes that the page draws. Every leaf is a string, as a script's numbers would round large integers.

use serde_json::{Value as Json, json};

use crate::check::{Check, State};
use crate::model::Value;
use crate::report::values::{Notation, is_buffer};

/// A value with more leaves is shown as text.
const MOST_CELLS: usize = 2500;

/// The entries of a state, by name.
pub fn state(check: &Check, state: &State) -> Vec<(String, Json)> {
    match state {
        State::Variables(variables) => {
            variables.iter().map(|(name, value)| (name.clone(), variable(check, name, value))).collect()
        }
        State::Facts(facts) => vec![("facts".to_owned(), json!({"shape": "set", "items": facts}))],
    }
}

fn variable(check: &Check, name: &str, value: &Value) -> Json {
    let notation = Notation::new(false).for_variable(check, name);
    if is_buffer(name) {
        let messages: Vec<_> = value.parts().iter().map(arguments).collect();
        return json!({"shape": "queue", "items": messages});
    }
    draw(value, notation, &mut { MOST_CELLS }).unwrap_or_else(|| json!(notation.value(value)))
}

/// A message's arguments, as in a call.
pub fn arguments(message: &Value) -> String {
    let arguments: Vec<_> = message.parts().iter().map(|each| Notation::new(false).value(each)).collect();
    format!("({})", arguments.join(", "))
}

/// `None` once it has used up `room`.
fn draw(value: &Value, notation: Notation, room: &mut usize) -> Option<Json> {
    let plain = notation.without_names();
    let (shape, keys) = match value {
        Value::Array(_) => ("array", None),
        Value::Record(record) => ("record", Some(record.names.to_vec())),
        Value::Map(map) if map.keys.len() <= *room => {
            ("array", Some(map.keys.iter().map(|key| plain.value(key)).collect()))
        }
        Value::Set(set) => {
            *room = room.checked_sub(set.len())?;
            return Some(
                json!({"shape": "set", "items": set.iter().map(|each| notation.value(each)).collect::<Vec<_>>()}),
            );
        }
        _ => {
            *room = room.checked_sub(1)?;
            return Some(json!(notation.value(value)));
        }
    };
    let items = value.parts().iter().map(|part| draw(part, notation, room)).collect::<Option<Json>>()?;
    let keys = keys.map(|keys: Vec<String>| ("keys", json!(keys)));
    Some([("shape", json!(shape)), ("items", items)].into_iter().chain(keys).collect())
}
