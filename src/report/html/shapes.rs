//! Values in the shapes that the page draws. Every leaf is a string, as a script's numbers would round large integers.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::model::Value;
use crate::report::places::{Place, Sequences};
use crate::report::values::{Notation, bag, is_buffer, selected_parts};
use crate::verdict::{Board, Check, State, Trace};

/// A value with more leaves is shown as text.
const MAX_CELLS: usize = 2500;
const MAX_LOCAL_CELLS: usize = 200;

/// The entries of a state, by name.
pub fn state(check: &Check, sequences: &Sequences, state: &State) -> Vec<(String, Json)> {
    match state {
        State::Variables(variables) => {
            variables.iter().map(|(name, value)| (name.clone(), variable(check, sequences, name, value))).collect()
        }
        State::Facts(facts) => position(facts, check.board.as_ref()),
    }
}

fn position(facts: &[String], board: Option<&Board>) -> Vec<(String, Json)> {
    let set = |facts: Json| ("facts".to_owned(), json!({"shape": "set", "items": facts}));
    let Some(board) = board else { return vec![set(json!(facts))] };
    let (cells, others) = board.place(facts);
    let row = |cells: &Vec<String>| {
        let cells: Vec<_> = cells.iter().map(|cell| if cell == "blank" { "" } else { cell }).collect();
        json!({"shape": "array", "keys": board.columns, "items": cells})
    };
    let grid = json!({"shape": "array", "keys": board.rows, "items": cells.iter().map(row).collect::<Json>()});
    vec![("board".to_owned(), grid), set(json!(others))]
}

/// The words among a trace's values that get a colour each: the names of integers, or the pieces on a board.
pub fn value_names(check: &Check, trace: &Trace) -> Vec<String> {
    let Some(board) = &check.board else {
        return check.value_names.iter().flat_map(|(_, names)| names).map(|(_, name)| name.clone()).collect();
    };
    let pieces = trace.steps.iter().flat_map(|step| match &step.state {
        State::Facts(facts) => board.place(facts).0.concat(),
        State::Variables(_) => Vec::new(),
    });
    // The first colour is the quiet one, and an empty square sorts first.
    pieces.filter(|piece| piece != "blank").chain([String::new()]).collect::<BTreeSet<_>>().into_iter().collect()
}

fn variable(check: &Check, sequences: &Sequences, name: &str, value: &Value) -> Json {
    let notation = Notation::new(false).for_variable(&check.value_names, name);
    if is_buffer(name) {
        let messages: Vec<_> = value.parts().iter().map(|message| notation.message(message)).collect();
        return json!({"shape": "queue", "items": messages});
    }
    let mut painter = Painter { notation, sequences, room: MAX_CELLS };
    painter.draw(&Place::of(name), value).unwrap_or_else(|| json!(notation.value(value)))
}

/// A variable of a call.
pub fn local(value: &Value) -> Json {
    let mut painter = Painter { notation: Notation::SHORT, sequences: &Sequences::default(), room: MAX_LOCAL_CELLS };
    painter.draw(&Place::of(""), value).unwrap_or_else(|| json!(Notation::SHORT.value(value)))
}

struct Painter<'a> {
    notation: Notation<'a>,
    sequences: &'a Sequences,
    /// How many more leaves there may be.
    room: usize,
}

impl Painter<'_> {
    /// `None` once it has used up its room.
    fn draw(&mut self, place: &Place, value: &Value) -> Option<Json> {
        let plain = self.notation.without_names();
        let (shape, keys) = match value {
            Value::Set(set) => return self.collection("set", set.iter()),
            Value::Array(elements) if self.sequences.has(place, value) => {
                return self.collection("queue", elements.iter());
            }
            Value::Array(_) => ("array", None),
            Value::Record(record) => ("record", Some(record.names.to_vec())),
            Value::Map(_) if let Some(members) = bag_members(value) => {
                return self.collection("set", members.into_iter());
            }
            Value::Map(map) if map.keys.len() <= self.room => {
                ("array", Some(map.keys.iter().map(|key| plain.value(key)).collect()))
            }
            _ => {
                self.room = self.room.checked_sub(1)?;
                return Some(json!(self.notation.value(value)));
            }
        };
        let parts = selected_parts(value)?.map(|(selector, part)| self.draw(&place.part(selector), part));
        let (items, keys) = (parts.collect::<Option<Json>>()?, keys.map(|keys: Vec<String>| ("keys", json!(keys))));
        Some([("shape", json!(shape)), ("items", items)].into_iter().chain(keys).collect())
    }

    fn collection<'v>(&mut self, shape: &str, members: impl ExactSizeIterator<Item = &'v Value>) -> Option<Json> {
        self.room = self.room.checked_sub(members.len())?;
        Some(json!({"shape": shape, "items": members.map(|each| self.notation.value(each)).collect::<Vec<_>>()}))
    }
}

/// Each member of a bag, as often as it is there, if that is never often.
fn bag_members(value: &Value) -> Option<Vec<&Value>> {
    const MAX_COPIES: u64 = 8;
    let copies = bag(value)?.map(|(key, count)| Some(vec![key; count.filter(|&count| count <= MAX_COPIES)? as usize]));
    Some(copies.collect::<Option<Vec<_>>>()?.concat())
}
