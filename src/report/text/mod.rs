//! Text for a terminal. It reads without colour, and holds no control character that came from a user.

mod check;
mod columns;
mod diagnostic;
mod execution;
mod failure;
mod files;
mod layout;
mod position;
mod profile;
mod proof;
mod rows;
mod snippet;
mod style;
mod sweep;
mod trace;
mod validation;
mod walk;

pub use check::{output, status_label};
pub use diagnostic::diagnostics;
pub use failure::{failed_check, failure, failure_without_source, why_false};
pub use files::FileTable;
pub use layout::Table;
pub use position::{answers, numbered, position};
pub use style::{Style, Tone, escape_controls};
pub use trace::steps;
pub use walk::{options, step};

use super::words;
use crate::source::Source;
use crate::verdict::{Evaluation, Report, Status, Verdict};

/// All of a report but its diagnostics. The summary comes last, where the eye is when a command ends.
pub fn report(source: &Source, report: &Report, style: Style) -> String {
    let paragraphs = match report.runs.as_slice() {
        [] => Vec::new(),
        [run] => check::run(source, run, style),
        runs => sweep::sweep(source, runs, style),
    };
    let scope = match report.runs.as_slice() {
        [run] => super::proof::scope(run),
        runs => {
            runs.iter().find_map(super::proof::scope).map(|_| "Each proof is for the constants of its run only.".into())
        }
    };
    paragraphs
        .into_iter()
        .chain(scope.map(|scope| scope + "\n"))
        .filter(|paragraph| !paragraph.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

/// The steps of an expression if they were recorded, what it printed, and then its values or why it has none.
pub fn evaluation(source: &Source, evaluation: &Evaluation, style: Style) -> String {
    let values = evaluation.values.iter().map(|value| format!("{value}\n"));
    let ending = match &evaluation.verdict {
        Verdict::Fails(found) => failure(source, found, style),
        Verdict::Incomplete(why) => {
            format!("{}: {}\n", status_label(Status::Incomplete, style), escape_controls(words::cutoff(why)))
        }
        Verdict::Holds | Verdict::Skipped => String::new(),
    };
    let steps = evaluation.execution.as_ref().filter(|execution| !execution.events.is_empty());
    let steps = steps.map_or_else(String::new, |steps| execution::execution(source, steps, style) + "\n");
    steps + &output(&evaluation.output, style) + &values.collect::<String>() + &ending
}
