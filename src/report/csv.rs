//! A gradebook, as RFC 4180 has it: a row for each submission, and a column for each check.
//!
//! Invariant: a spreadsheet takes no name or message for a formula or a number.

use super::digest::Digest;
use super::text::escape_controls;
use crate::verdict::Status;

/// What starts a formula. Some spreadsheets also take the wide forms.
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub struct Gradebook {
    text: String,
    checks: usize,
}

impl Gradebook {
    pub fn new(checks: &[&str]) -> Self {
        let mut gradebook = Self { text: String::new(), checks: checks.len() };
        let captions = ["file", "status", "passed", "total"].iter().chain(checks).chain(&["message", "notes"]);
        gradebook.add_row(captions.map(|caption| text(caption)));
        gradebook
    }

    /// A check that was not reached has the status of the file.
    pub fn add(&mut self, digest: &Digest) {
        let statuses: Vec<Status> =
            (0..self.checks).map(|at| *digest.checks.get(at).unwrap_or(&digest.status)).collect();
        let passed = statuses.iter().filter(|&&status| status == Status::Holds).count();
        let head = [text(&digest.file), digest.status.name().into(), passed.to_string(), self.checks.to_string()];
        let tail = [text(&digest.gist), text(&digest.reservations.join("; "))];
        self.add_row(head.into_iter().chain(statuses.iter().map(|status| status.name().into())).chain(tail));
    }

    pub fn render(&self) -> &str {
        &self.text
    }

    fn add_row(&mut self, cells: impl Iterator<Item = String>) {
        self.text += &(cells.collect::<Vec<_>>().join(",") + "\r\n");
    }
}

/// An apostrophe keeps a cell text. Where the separator is `;`, a cell also starts after each of those.
fn text(cell: &str) -> String {
    let guarded = |(position, part): (usize, &str)| {
        let start = part.trim_start_matches(|character: char| character.is_whitespace() || character == '"');
        // Also a date, such as `3-4`.
        let is_number = position == 0
            && start.contains(|it: char| it.is_ascii_digit())
            && !start.contains(|it: char| it.is_alphabetic() && !it.eq_ignore_ascii_case(&'e'));
        if start.starts_with(FORMULA_SIGNS) || is_number { format!("'{part}") } else { part.to_owned() }
    };
    let cell = escape_controls(cell).split(';').enumerate().map(guarded).collect::<Vec<_>>().join(";");
    if cell.contains([',', ';', '"', '\t']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
}
