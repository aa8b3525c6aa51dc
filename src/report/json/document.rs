//! What all documents have in common, and how one is written.

use std::io;

use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use crate::verdict::{Count, Status};

const FORMAT: u32 = 1;

/// What every command's document starts with, followed by the command's own `fields`.
#[derive(Serialize)]
pub struct Document<Fields> {
    format: u32,
    status: &'static str,
    diagnostics: Vec<Json>,
    #[serde(flatten)]
    fields: Fields,
}

impl<Fields: Serialize> Document<Fields> {
    /// `fields` is a struct, a JSON object, or `()` for none.
    pub fn new(status: Status, diagnostics: Vec<Json>, fields: Fields) -> Self {
        Self { format: FORMAT, status: status.name(), diagnostics, fields }
    }

    /// The document on one line.
    pub fn to_line(&self) -> String {
        to_line(self)
    }
}

pub fn to_line(document: &impl Serialize) -> String {
    let mut line = Vec::new();
    document
        .serialize(&mut serde_json::Serializer::with_formatter(&mut line, WithDigits))
        .expect("a document's keys are strings");
    String::from_utf8(line).expect("JSON is text") + "\n"
}

/// A number of any length. Serde has none, so it is handed over as the bytes of its digits.
pub struct Digits(pub Count);

impl Serialize for Digits {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0.to_string().as_bytes())
    }
}

/// JSON that is written already, and is handed over in the same way.
pub struct Verbatim(pub String);

impl Serialize for Verbatim {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0.trim_end().as_bytes())
    }
}

/// Writes [`Digits`] and [`Verbatim`] as they are.
struct WithDigits;

impl serde_json::ser::Formatter for WithDigits {
    fn write_byte_array<W: ?Sized + io::Write>(&mut self, writer: &mut W, digits: &[u8]) -> io::Result<()> {
        writer.write_all(digits)
    }
}
