//! A line for each of many files, which can be printed as soon as that file is done.

use std::path::PathBuf;

use super::check::status_label;
use super::layout::{pad_right, width, wrap};
use super::style::{Style, Tone, escape_controls};
use crate::report::digest::Digest;
use crate::report::words::{count, counted};
use crate::verdict::Status;

const STATUS_WIDTH: usize = "? incomplete".len();
const MAX_IGNORED: usize = 10;

pub struct FileTable {
    name_width: usize,
    style: Style,
}

impl FileTable {
    pub fn new(paths: &[PathBuf], style: Style) -> Self {
        Self {
            name_width: paths.iter().map(|path| width(&escape_controls(&path.to_string_lossy()))).max().unwrap_or(0),
            style,
        }
    }

    pub fn row(&self, digest: &Digest) -> String {
        let status = pad_right(&status_label(digest.status, self.style), STATUS_WIDTH);
        let name = pad_right(&escape_controls(&digest.file), self.name_width);
        let reservations = digest.reservations.iter().map(|it| self.style.paint(Tone::Doubtful, escape_controls(it)));
        let remarks: Vec<String> =
            [escape_controls(&digest.gist).into_owned()].into_iter().chain(reservations).collect();
        format!("{status}  {name}  {}\n", remarks.join("; "))
    }

    pub fn totals(&self, statuses: &[Status], ignored: &[String]) -> String {
        let kinds = [Status::Holds, Status::Fails, Status::Error, Status::Incomplete];
        let tally = kinds.into_iter().filter_map(|kind| {
            let files = statuses.iter().filter(|&&status| status == kind).count() as u64;
            (files > 0).then(|| self.style.paint(kind.into(), format!("{}: {}", kind.name(), count(files))))
        });
        let mut text =
            format!("\n{} ({})\n", counted(statuses.len() as u64, "file"), tally.collect::<Vec<_>>().join(", "));
        if !ignored.is_empty() {
            let names = ignored.iter().take(MAX_IGNORED).map(|name| escape_controls(name));
            let lines =
                wrap(names.chain((ignored.len() > MAX_IGNORED).then(|| "…".into())), ", ", self.style.width - 24);
            text +=
                &format!("{}\n", self.style.paint(Tone::Faint, format!("not specifications: {}", lines.join("\n  "))));
        }
        text
    }
}
