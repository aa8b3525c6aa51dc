//! Text for a terminal. It reads without colour, and holds no control character that came from a user.

mod diagnostic;
mod snippet;
mod style;
mod words;

pub use diagnostic::diagnostics;
pub use style::{Style, Tone, harmless};
pub use words::{bytes, count, cutoff, duration};

pub fn report(source: &crate::source::Source, report: &crate::check::Report, _: Style) -> String {
    format!("{:#}\n", serde_json::to_value(super::json::report(source, report)).unwrap_or_default())
}
