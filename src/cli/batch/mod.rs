//! One command on many files. No file stops the next, be it broken or endless.

mod inputs;
mod results;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use inputs::{Entry, Inputs, Listing};
pub use results::Results;

use super::check::Reports;
use super::{Console, Outcome, Refusal, crash, files};
use crate::base::control::Cutoff;
use crate::check::Request;
use crate::check::selection::is_library;
use crate::host::file::canonicalize;
use crate::report::digest::Digest;
use crate::source::Source;
use crate::verdict::Report;

/// For each check, where `--timeout` is not given.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

pub type Loaded = Result<Source, Refusal>;

/// Does `work` on each file, one after the other.
pub fn run(
    inputs: &Inputs,
    request: Request,
    reports: &Reports,
    console: &Console,
    work: impl Fn(&mut Source, &Request) -> Result<Report, Refusal>,
) -> Outcome {
    let request = Request { timeout: request.timeout.or(Some(DEFAULT_TIMEOUT)), ..request };
    let mut listing = inputs.list()?;
    reports.validate(&listing.paths())?;
    let sources = load_all(&mut listing, request.all);
    let (control, mut results) = (console.control(), Results::new(&listing, reports.junit.as_deref(), console));
    let files = listing.entries.iter().zip(sources);
    for (Entry { path, .. }, loaded) in files.take_while(|_| control.cutoff() != Some(Cutoff::Interrupted)) {
        let (source, report) = report_on(path, loaded, |source| work(source, &request));
        results.add(Digest::of(&path.display().to_string(), &source, &report, results.formats()));
    }
    Ok(results.finish(&Source::default(), Vec::new()))
}

/// A file can import only from inside the `directory` in which it was found.
pub fn load(path: &Path, directory: Option<&Path>) -> Loaded {
    crash::contain(|| files::load_with_imports(path, directory))
}

/// Whatever goes wrong ends up in the report.
pub fn report_on(
    path: &Path,
    loaded: Loaded,
    work: impl FnOnce(&mut Source) -> Result<Report, Refusal>,
) -> (Source, Report) {
    let done = loaded.and_then(|mut source| crash::contain(|| work(&mut source)).map(|report| (source, report)));
    done.unwrap_or_else(|Refusal { source, diagnostics }| {
        let placed = diagnostics.iter().any(|diagnostic| diagnostic.span().is_some());
        (if placed { source } else { Source::new(&files::name(path), "") }, Report::of_diagnostics(diagnostics))
    })
}

/// The text of each entry. A file that another one imports, and that has nothing of its own to check, is passed over.
fn load_all(listing: &mut Listing, all: bool) -> Vec<Loaded> {
    let loaded: Vec<Loaded> = listing.entries.iter().map(|it| load(&it.path, it.directory.as_deref())).collect();
    let imported = loaded.iter().flatten().flat_map(Source::imported);
    let imported: HashSet<PathBuf> = imported.map(|file| file.path.clone()).collect();
    let (libraries, checked): (Vec<_>, Vec<_>) = listing.entries.drain(..).zip(loaded).partition(|(entry, loaded)| {
        canonicalize(&entry.path).is_ok_and(|real| imported.contains(&real))
            && loaded.as_ref().is_ok_and(|source| crash::contain(|| Ok(is_library(source, all))).unwrap_or(false))
    });
    listing.ignored.extend(libraries.into_iter().map(|(entry, _)| entry.path));
    let sources;
    (listing.entries, sources) = checked.into_iter().unzip();
    sources
}
