//! The results of many files: a row for each as it comes, and then the totals, the JSON and the files of reports.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Listing;
use crate::cli::{Console, files};
use crate::report::digest::{Digest, Formats};
use crate::report::json::Verbatim;
use crate::report::junit::Suites;
use crate::report::text::FileTable;
use crate::source::{Diagnostic, Source, has_errors};
use crate::verdict::Status;

pub struct Results<'r> {
    console: &'r Console,
    junit: Option<&'r Path>,
    table: FileTable,
    expected: usize,
    statuses: Vec<Status>,
    suites: Suites,
    summary: Summary,
    /// What kept a report from being written.
    pub problems: Vec<Diagnostic>,
}

#[derive(Serialize)]
struct Summary {
    files: Vec<Verbatim>,
    ignored: Vec<String>,
}

impl<'r> Results<'r> {
    pub fn new(listing: &Listing, junit: Option<&'r Path>, console: &'r Console) -> Self {
        let name = |path: &PathBuf| path.display().to_string();
        Self {
            console,
            junit,
            table: FileTable::new(&listing.paths(), console.style),
            expected: listing.entries.len(),
            statuses: Vec::new(),
            suites: Suites::default(),
            summary: Summary { files: Vec::new(), ignored: listing.ignored.iter().map(name).collect() },
            problems: Vec::new(),
        }
    }

    /// What each digest must have.
    pub fn formats(&self) -> Formats {
        let Console { json, style, error_style, .. } = *self.console;
        let full = (style.full && !json).then_some([style, error_style]);
        Formats { json, junit: self.junit.is_some(), full }
    }

    pub fn add(&mut self, digest: Digest) {
        self.statuses.push(digest.status);
        if !self.console.json {
            self.console.print(&self.table.row(&digest));
        }
        if let Some([text, diagnostics]) = &digest.full {
            self.console.remark(diagnostics);
            self.console.print(&format!("{text}\n"));
        }
        self.suites.append(digest.suites);
        self.summary.files.extend(digest.json.map(Verbatim));
    }

    /// A file that was never added counts as incomplete. `diagnostics` are about no one of the files.
    pub fn finish(mut self, source: &Source, mut diagnostics: Vec<Diagnostic>) -> Status {
        self.statuses.resize(self.expected, Status::Incomplete);
        diagnostics.append(&mut self.problems);
        diagnostics.extend(self.junit.and_then(|path| files::write(path, &self.suites.render()).err()));
        let status =
            Status::worst(self.statuses.iter().copied().chain(has_errors(&diagnostics).then_some(Status::Error)));
        let totals = self.table.totals(&self.statuses, &self.summary.ignored);
        self.console.answer(status, source, &diagnostics, self.summary, &totals)
    }
}
