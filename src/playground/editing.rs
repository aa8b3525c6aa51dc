//! What the editor shows of a text without running it.

use serde_json::{Value as Json, json};

use crate::game::{self, Dialect};
use crate::lsp::Buffer;
use crate::source::{Severity, Source};
use crate::syntax::format::{self, SYMBOLS, Spelling};
use crate::syntax::token::{TYPE_WORDS, WORDS};

/// The words to highlight, and each symbol with its ASCII spelling.
pub fn vocabulary() -> Json {
    let symbols: Vec<_> = SYMBOLS.iter().map(|(symbol, ascii, _)| [symbol, ascii]).collect();
    json!({"words": WORDS, "types": TYPE_WORDS, "symbols": symbols})
}

pub fn analyse(text: &str) -> Json {
    let (buffer, dialect) = (Buffer::new(text), game::detect(text));
    let language = match dialect {
        None => "riscal",
        Some(Dialect::Epilog) => "epilog",
        Some(Dialect::Kif) => "kif",
    };
    let sheet = dialect.and_then(|dialect| game::load(&Source::new("", text), dialect).0);
    let (diagnostics, fixes) = buffer.problems();
    json!({
        "language": language,
        "diagnostics": diagnostics,
        "fixes": fixes,
        "constants": buffer.constants(),
        "roles": sheet.map(|sheet| sheet.role_names()).unwrap_or_default(),
    })
}

pub fn format(text: &str, symbols: bool) -> Result<String, String> {
    let spelling = if symbols { Spelling::Unicode } else { Spelling::AsWritten };
    format::format(&Source::new("", text), spelling).map_err(|said| {
        let first = said.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
        format!("the text cannot be formatted: {}", first.map_or("it has an error", |error| &error.message))
    })
}
