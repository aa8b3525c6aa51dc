//! Values as text for a reader: with the specification's own names, and without what says nothing.

use std::fmt::{self, Write};

use crate::model::{BUFFER_SUFFIX, Term, Value};
use crate::verdict::{Named, ValueNames};

/// A longer array, or a map with more keys, is written by its exceptions if most of its elements are blank.
const LONGEST_DENSE_ARRAY: usize = 64;
const LARGEST_DENSE_MAP: usize = 8;

/// Writes the values of one variable.
#[derive(Clone, Copy)]
pub struct Notation<'a> {
    names: &'a [(i64, String)],
    /// In characters. What is longer ends in `…`.
    longest: usize,
    is_that_of_print: bool,
}

impl<'a> Notation<'a> {
    /// For programs, which rely on values being written as `print` writes them.
    pub const PRINT: Self = Self { names: &[], longest: usize::MAX, is_that_of_print: true };
    /// For a label in a picture.
    pub const SHORT: Self = Self { names: &[], longest: 200, is_that_of_print: false };

    pub fn new(full: bool) -> Self {
        Self { longest: if full { usize::MAX } else { 800 }, ..Self::SHORT }
    }

    pub fn for_variable(self, names: &'a ValueNames, variable: &str) -> Self {
        let names = names.iter().find(|(name, _)| name == variable);
        Self { names: names.map_or(&[], |(_, names)| names), ..self }
    }

    pub fn without_names(self) -> Self {
        Self { names: &[], ..self }
    }

    pub fn value(self, value: &Value) -> String {
        let mut out = Bounded { text: String::new(), room: self.longest };
        if self.write(value, &mut out).is_err() {
            out.text.push('…');
        }
        out.text
    }

    /// `x = 1`, for each.
    pub fn bindings(self, values: &Named) -> Vec<String> {
        values.iter().map(|(name, value)| format!("{name} = {}", self.value(value))).collect()
    }

    /// The same, with each variable's own names for integers.
    pub fn named_bindings(self, names: &'a ValueNames, values: &Named) -> Vec<String> {
        values.iter().map(|(name, value)| format!("{name} = {}", self.for_variable(names, name).value(value))).collect()
    }

    /// `name(x=1, y=2)`, or the name alone.
    pub fn call(self, name: &str, arguments: &Named) -> String {
        let arguments: Vec<_> = arguments.iter().map(|(name, value)| format!("{name}={}", self.value(value))).collect();
        if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.join(", ")) }
    }

    /// A message's arguments, as in a call.
    pub fn message(self, message: &Value) -> String {
        format!("({})", message.parts().iter().map(|each| self.value(each)).collect::<Vec<_>>().join(", "))
    }

    fn write(self, value: &Value, out: &mut Bounded) -> fmt::Result {
        match value {
            _ if self.is_that_of_print => write!(out, "{value}"),
            Value::Int(number) if let Some((_, name)) = self.names.iter().find(|(named, _)| named == number) => {
                out.write_str(name)
            }
            Value::Bool(_) | Value::Int(_) => write!(out, "{value}"),
            Value::Tuple(parts) if parts.is_empty() => out.write_str("()"),
            Value::Tuple(parts) => self.write_list(['⟨', '⟩'], parts.iter().map(|part| (None, part)), out),
            Value::Record(record) => {
                let names = record.names.iter().map(|name| Some(name.as_str()));
                self.write_list(['⟨', '⟩'], names.zip(record.fields.iter()), out)
            }
            Value::Array(_) if blank_of(value).is_some() => self.write_table(value, out),
            Value::Array(elements) => self.write_list(['[', ']'], elements.iter().map(|each| (None, each)), out),
            Value::Map(_) => self.write_table(value, out),
            Value::Set(set) => self.write_list(['{', '}'], set.iter().map(|each| (None, each)), out),
            Value::Term(term) => self.write_term(term, out),
        }
    }

    fn write_term(self, Term { tag, arguments, .. }: &Term, out: &mut Bounded) -> fmt::Result {
        if tag.is_ambiguous {
            write!(out, "{}!", tag.type_name)?;
        }
        out.write_str(&tag.name)?;
        if arguments.is_empty() {
            return Ok(());
        }
        let names = tag.arguments.iter().map(Option::as_deref).chain(std::iter::repeat(None));
        self.write_list(['(', ')'], names.zip(arguments.iter()), out)
    }

    /// Each item may have a name. Plain ones stand close together.
    fn write_list<'v>(
        self,
        ends: [char; 2],
        items: impl Iterator<Item = (Option<&'v str>, &'v Value)>,
        out: &mut Bounded,
    ) -> fmt::Result {
        out.write_char(ends[0])?;
        let mut is_spaced = false;
        for (position, (name, item)) in items.enumerate() {
            is_spaced |= name.is_some() || is_message(item);
            if position > 0 {
                out.write_str(if is_spaced { ", " } else { "," })?;
            }
            name.map_or(Ok(()), |name| write!(out, "{name}:"))?;
            self.write(item, out)?;
        }
        out.write_char(ends[1])
    }

    /// `<a->1, b->2>`, or `<b->2, _->0>` for one that is mostly blank.
    fn write_table(self, table: &Value, out: &mut Bounded) -> fmt::Result {
        let (blank, mut separator) = (blank_of(table), "");
        out.write_char('<')?;
        for (position, element) in table.parts().iter().enumerate().filter(|(_, element)| Some(*element) != blank) {
            out.write_str(std::mem::replace(&mut separator, ", "))?;
            self.without_names().write(&table.key_at(position), out)?;
            out.write_str("->")?;
            self.write(element, out)?;
        }
        if let Some(blank) = blank {
            write!(out, "{separator}_->")?;
            self.write(blank, out)?;
        }
        out.write_char('>')
    }
}

/// Fails once it is full, which stops the walk over a huge value.
struct Bounded {
    text: String,
    room: usize,
}

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            self.room = self.room.checked_sub(1).ok_or(fmt::Error)?;
            self.text.push(character);
        }
        Ok(())
    }
}

/// The 0, `false` or `{}` that three quarters of a large array or map are.
fn blank_of(table: &Value) -> Option<&Value> {
    let elements = table.parts();
    let is_large =
        elements.len() > if matches!(table, Value::Map(_)) { LARGEST_DENSE_MAP } else { LONGEST_DENSE_ARRAY };
    let is_blank = |element: &&Value| match element {
        Value::Set(set) => set.is_empty(),
        _ => count_of(element) == Some(0),
    };
    let is_sparse = is_large && 4 * elements.iter().filter(is_blank).count() >= 3 * elements.len();
    is_sparse.then(|| elements.iter().find(is_blank))?
}

/// A record, or a constructor with arguments.
fn is_message(value: &Value) -> bool {
    matches!(value, Value::Record(_)) || matches!(value, Value::Term(term) if !term.arguments.is_empty())
}

/// How often a bag holds a key whose element this is.
fn count_of(element: &Value) -> Option<u64> {
    match *element {
        Value::Bool(truth) => Some(truth.into()),
        Value::Int(number) => number.try_into().ok(),
        _ => None,
    }
}

/// Of a map from messages to numbers or truth values: each key with its count, where the element is one.
pub fn bag(value: &Value) -> Option<impl Iterator<Item = (&Value, Option<u64>)>> {
    let Value::Map(map) = value else { return None };
    let is_bag = map.keys.last().is_some_and(is_message) && matches!(map.values[0], Value::Bool(_) | Value::Int(_));
    is_bag.then(|| map.keys.iter().zip(map.values.iter().map(count_of)))
}

pub fn is_buffer(variable: &str) -> bool {
    variable.ends_with(BUFFER_SUFFIX)
}

/// The parts of an array, a map, a record or a tuple with a collection in it, each with what selects it: `[2]`, `.x`.
pub fn selected_parts(value: &Value) -> Option<impl Iterator<Item = (Selector<'_>, &Value)>> {
    let is_collection = |part: &Value| matches!(part, Value::Array(_) | Value::Map(_) | Value::Set(_));
    let has_parts = match value {
        Value::Array(_) | Value::Map(_) | Value::Record(_) => true,
        Value::Tuple(parts) => parts.iter().any(is_collection),
        _ => false,
    };
    has_parts
        .then(|| value.parts().iter().enumerate().map(move |(position, part)| (Selector { value, position }, part)))
}

#[derive(Clone, Copy)]
pub struct Selector<'a> {
    value: &'a Value,
    position: usize,
}

impl Selector<'_> {
    /// Whether it selects an element, and not a field or a component.
    pub fn is_index(self) -> bool {
        matches!(self.value, Value::Array(_) | Value::Map(_))
    }
}

impl fmt::Display for Selector<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.value {
            Value::Record(record) => write!(f, ".{}", record.names[self.position]),
            Value::Tuple(_) => write!(f, ".{}", self.position + 1),
            table => write!(f, "[{}]", Notation::SHORT.value(&table.key_at(self.position))),
        }
    }
}
