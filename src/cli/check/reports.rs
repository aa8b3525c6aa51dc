//! The files that `check` writes beside its result.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cli::batch::Inputs;
use crate::cli::files;
use crate::host::atomic::{ensure_writable, is_same_file};
use crate::report::{dot, html, itf, junit, words};
use crate::source::{Code, Diagnostic, Source};
use crate::verdict::{Counts, Extent, Report};

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct Reports {
    /// Write one page with the results, and traces to step through
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the state graph for Graphviz, if it has at most 2,000 states
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    /// Write the first counterexample, or other trace, in the Informal Trace Format
    #[arg(long, value_name = "FILE")]
    itf: Option<PathBuf>,
    /// Write JUnit XML, with a test case for each check
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
}

impl Reports {
    /// For a command that has no states to draw and no traces.
    pub fn without_traces(html: Option<PathBuf>, junit: Option<PathBuf>) -> Self {
        Self { html, dot: None, itf: None, junit }
    }

    fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.html, &self.dot, &self.itf, &self.junit].into_iter().filter_map(Option::as_deref)
    }

    /// Why these reports cannot be made of the inputs, if that is so.
    pub fn conflict(&self, inputs: &Inputs) -> Option<String> {
        let flags = [("--html", &self.html), ("--dot", &self.dot), ("--itf", &self.itf)];
        let (flag, _) = flags.into_iter().find(|(_, path)| path.is_some())?;
        Some(format!("{flag} reports on one file, but {}; --junit covers many", inputs.why_many()?))
    }

    pub fn graph_limit(&self) -> Option<usize> {
        self.dot.as_ref().map(|_| dot::MAX_STATES).max(self.html.as_ref().map(|_| html::MAX_STATES))
    }

    /// How much of a failing input's run the page needs.
    pub fn recorded(&self) -> Option<Extent> {
        self.html.as_ref().map(|_| Extent::PAGE)
    }

    pub fn validate(&self, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
        validate_outputs(self.paths(), inputs)
    }

    /// Writes those asked for, and adds to the report's diagnostics whatever kept one from being whole.
    pub fn write(&self, source: &Source, report: &mut Report) {
        let mut problems = Vec::new();
        let mut write = |path: &Option<PathBuf>, render: &dyn Fn() -> Result<String, &'static str>| {
            let Some(path) = path else { return };
            let nothing =
                |why| Diagnostic::warning(Code::NoReport, format!("`{}` was not written: {why}", path.display()));
            problems.extend(render().map_err(nothing).and_then(|text| files::write(path, &text)).err());
        };
        write(&self.html, &|| Ok(html::render(source, report)));
        write(&self.dot, &|| dot::render(report).ok_or("no check has a state graph or a trace to draw"));
        write(&self.itf, &|| itf::render(source, report).ok_or("no check has a trace"));
        write(&self.junit, &|| {
            let mut suites = junit::Suites::default();
            suites.add(&source.file().name, source, report);
            Ok(suites.render())
        });
        problems.extend(self.dot.as_ref().and_then(|_| graph_too_large(report)));
        report.diagnostics.extend(problems);
    }
}

/// Refuses, before any work, a path that cannot be written or that would destroy one of `inputs`.
pub fn validate_outputs<'p>(paths: impl Iterator<Item = &'p Path>, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    let mut taken: Vec<PathBuf> = Vec::new();
    for path in paths {
        let refuse = |why| Diagnostic::error(Code::Unwritable, format!("cannot write `{}`: {why}", path.display()));
        if files::is_standard_input(path) {
            return Err(refuse("a report goes to a file").help("for a file of that name, write `./-`"));
        }
        ensure_writable(path).map_err(|error| files::unwritable(path, &error))?;
        let place = identity(path);
        let is_here = |other: &PathBuf| identity(other) == place || is_same_file(other, path);
        if inputs.iter().any(is_here) {
            return Err(refuse("it is a file to be checked").help("give the report a name of its own"));
        }
        if taken.iter().any(is_here) {
            return Err(refuse("two reports would go there").help("give each report a name of its own"));
        }
        taken.push(path.to_owned());
    }
    Ok(())
}

/// The same for two names of one file.
fn identity(path: &Path) -> PathBuf {
    let in_directory =
        || Some(fs::canonicalize(std::path::absolute(path).ok()?.parent()?).ok()?.join(path.file_name()?));
    fs::canonicalize(path).ok().or_else(in_directory).unwrap_or_else(|| path.to_owned())
}

fn graph_too_large(report: &Report) -> Option<Diagnostic> {
    let mut checks = report.runs.iter().flat_map(|run| &run.checks).filter(|check| check.graph.is_none());
    let check = checks.find(
        |check| matches!(&check.counts, Counts::Search(counts) if counts.states.saturated() > dot::MAX_STATES as u128),
    )?;
    let limit = words::count(dot::MAX_STATES as u64);
    let message = format!("`{}` has more than {limit} states, so --dot leaves its state graph out", check.name);
    Some(Diagnostic::warning(Code::NoReport, message).help("make the constants smaller"))
}
