//! Text for a terminal. It reads without colour, and holds no control character that came from a user.

mod check;
mod diagnostic;
mod failure;
mod layout;
mod snippet;
mod style;
mod sweep;
mod trace;

pub use check::{output, status_label};
pub use diagnostic::diagnostics;
pub use failure::failure;
pub use layout::Table;
pub use style::{Style, Tone, harmless};

use crate::check::Report;
use crate::source::Source;

/// All of a report but its diagnostics. The summary comes last, where the eye is when a command ends.
pub fn report(source: &Source, report: &Report, style: Style) -> String {
    let paragraphs = match report.runs.as_slice() {
        [] => Vec::new(),
        [run] => check::run(source, run, style),
        runs => sweep::sweep(source, runs, style),
    };
    paragraphs.into_iter().filter(|paragraph| !paragraph.is_empty()).collect::<Vec<_>>().join("\n")
}
