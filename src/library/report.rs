//! A report, as data and in each format.

use std::fmt;

use super::results::{Check, Outcome};
use crate::base::stack::on_deep_stack;
use crate::check::crash;
use crate::report::text::{self, Style};
use crate::report::{html, json};
use crate::source::{self, Source};
use crate::verdict::{self, Status};

/// What was found. It displays as the command prints it, without colour.
#[derive(Clone, Debug)]
#[must_use]
pub struct Report {
    source: Source,
    found: verdict::Report,
}

impl Report {
    /// A bug of ours ends as an `internal` error, and never reaches the caller as a panic.
    pub(super) fn of(name: &str, contents: &[u8], work: &(dyn Fn(&mut Source) -> verdict::Report + Sync)) -> Self {
        let refused = |error| verdict::Report::of_diagnostics(vec![error]);
        on_deep_stack(|| match source::decode(name, contents) {
            Ok(mut source) => Self { found: crash::contain(|| work(&mut source)).unwrap_or_else(refused), source },
            Err(why) => Self { source: why.source, found: refused(why.diagnostic) },
        })
    }

    /// Whether everything holds.
    pub fn outcome(&self) -> Outcome {
        Outcome::of(self.found.status())
    }

    /// The checks that ran, run by run and in file order. Those that were skipped are left out.
    pub fn checks(&self) -> Vec<Check> {
        let all = || self.found.runs.iter().flat_map(|run| run.checks.iter().map(move |check| (run, check)));
        let has_run = |(_, check): &(_, &verdict::Check)| check.status() != Status::Skipped;
        on_deep_stack(|| all().filter(has_run).map(|(run, check)| Check::of(run, check)).collect())
    }

    /// The document of `--json`, which `docs/json.md` describes.
    pub fn to_json(&self) -> String {
        on_deep_stack(|| json::report(&self.source, &self.found).to_line())
    }

    /// The page of `--html`, without state graphs.
    pub fn to_html(&self) -> String {
        on_deep_stack(|| html::render(&self.source, &self.found))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&text::diagnostics(&self.source, &self.found.diagnostics, Style::PLAIN))?;
        f.write_str(&on_deep_stack(|| text::report(&self.source, &self.found, Style::PLAIN)))
    }
}
