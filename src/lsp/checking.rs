//! Checks in the background, the code lenses that start them, and their results as diagnostics.
//!
//! Invariant: a result is shown only on the text that it was found for. An edit drops the job, which stops it.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::Sender;

use gen_lsp_types as lsp;

use super::document::Document;
use super::settings::Settings;
use super::{Event, diagnostics};
use crate::base::control::Control;
use crate::base::sort;
use crate::check::{self, Language, Request};
use crate::host::thread::{self, Role};
use crate::prove;
use crate::report::{text, words};
use crate::source::{Code, Diagnostic, Label, Severity, Source, Span};
use crate::specification::Define;
use crate::syntax::ast::{Body, DeclarationKind, FormulaKind, Name};
use crate::verdict::{Check, Failure, Report, Run, Status, Verdict};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Check,
    Prove,
}

impl Mode {
    pub const ALL: [Self; 2] = [Self::Check, Self::Prove];

    fn verb(self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::Prove => "prove",
        }
    }

    pub fn command(self) -> String {
        format!("riscal.{}", self.verb())
    }
}

/// What to do, and who wants it.
pub struct Task {
    pub mode: Mode,
    /// With none, all that `check` takes by default.
    pub name: Option<String>,
    /// Whether the user asked for it, and so waits to hear of it; otherwise the file was saved.
    pub requested: bool,
}

pub struct Job {
    pub number: u64,
    pub task: Task,
    control: Control,
}

impl Drop for Job {
    fn drop(&mut self) {
        self.control.interrupt();
    }
}

pub struct Finished {
    pub uri: lsp::Uri,
    pub number: u64,
    pub report: Report,
}

/// What checks have found in one version of a document.
#[derive(Default)]
pub struct Findings {
    /// Those that the analysis does not have.
    pub diagnostics: Vec<Diagnostic>,
    pub verdicts: Vec<Outcome>,
}

/// Of one check, in the worst of its runs.
pub struct Outcome {
    mode: Mode,
    name: String,
    span: Span,
    summary: String,
    pub diagnostics: Vec<lsp::Diagnostic>,
}

/// The file's `// check:` comments, and the settings for its other constants.
pub fn constants_for(document: &Document, settings: &Settings) -> Result<Vec<Define>, Diagnostic> {
    let own = Define::with_comments(&document.source, &[])?;
    let declarations = &document.analysis().declarations;
    let is_open = |define: &&Define| {
        own.iter().all(|other| other.name != define.name)
            && declarations.iter().filter_map(crate::lower::settable).any(|name| name.text == define.name)
    };
    Ok(settings.constants.iter().filter(is_open).chain(&own).cloned().collect())
}

pub fn start(
    document: &Document,
    (number, task): (u64, Task),
    settings: &Settings,
    memory: Option<u64>,
    events: Sender<Event>,
) -> io::Result<Job> {
    let request = Request {
        names: task.name.iter().cloned().collect(),
        // The check itself reports a comment that cannot be read.
        defines: constants_for(document, settings).unwrap_or_default(),
        timeout: Some(settings.timeout),
        memory,
        ..Request::default()
    };
    let mode = task.mode;
    let job = Job { number, task, control: Control::default() };
    let (uri, mut source, control) = (document.uri.clone(), document.source.clone(), job.control.clone());
    thread::spawn(Role::Driver, move || {
        let report = catch_unwind(AssertUnwindSafe(|| run(mode, &mut source, &request, &control)));
        let bug =
            |_| Report::of_diagnostics(vec![Diagnostic::error(Code::Internal, "a bug in riscal-rs ended the check")]);
        // The server may have gone.
        let _ = events.send(Event::Checked(Finished { uri, number, report: report.unwrap_or_else(bug) }));
    })?;
    Ok(job)
}

fn run(mode: Mode, source: &mut Source, request: &Request, control: &Control) -> Report {
    match (Language::of(source), mode) {
        (Language::Riscal, Mode::Prove) => {
            prove::prove(source, request, &prove::Options::automatic(std::env::var_os("PATH")), control)
        }
        (language, _) => check::check(source, language, request, control),
    }
}

/// Keeps a report's findings in the document, and sums them up.
pub fn record(document: &mut Document, task: &Task, report: &Report) -> (Status, String) {
    let known = &document.analysis().diagnostics;
    let news = report.diagnostics.iter().filter(|it| it.code != Code::NothingToCheck && !known.contains(it));
    let diagnostics = news.map(|diagnostic| for_editor(document, diagnostic.clone())).collect();
    let mut checks: Vec<(&Run, &Check)> =
        report.runs.iter().flat_map(|run| run.checks.iter().map(move |check| (run, check))).collect();
    checks.retain(|(_, check)| check.status() != Status::Skipped);
    sort::by_key(&mut checks, |(_, check)| {
        (check.span, check.status() != Status::Fails, check.status() == Status::Holds)
    });
    checks.dedup_by_key(|(_, check)| check.span);
    let outcomes: Vec<Outcome> =
        checks.iter().map(|(run, check)| outcome(document, task.mode, report, run, check)).collect();

    let errors = report.diagnostics.iter().filter(|it| it.severity == Severity::Error).take(1);
    let summaries = outcomes.iter().map(|outcome| format!("{} {}", outcome.name, outcome.summary));
    let summary = errors.map(|error| error.message.clone()).chain(summaries).collect::<Vec<_>>().join("; ");
    let findings = &mut document.findings;
    findings.diagnostics = diagnostics;
    findings
        .verdicts
        .retain(|kept| kept.mode != task.mode || task.name.as_ref().is_some_and(|name| *name != kept.name));
    findings.verdicts.extend(outcomes);
    (report.status(), summary)
}

/// A constant without a value is no fault of the text, and an editor has no `-D`.
fn for_editor(document: &Document, diagnostic: Diagnostic) -> Diagnostic {
    let Some(span) = diagnostic.span().filter(|_| diagnostic.code == Code::MissingConstant) else { return diagnostic };
    let comment = format!("// check: -D {}=3", document.source.text(span));
    let line = document.source.line_at(document.source.imported_at(span).map_or(span, |file| file.through).start).start;
    Diagnostic {
        severity: Severity::Note,
        message: format!("{}, so nothing is checked", diagnostic.message),
        ..diagnostic
    }
    .help(format!("add a line `{comment}`, or set `riscal.constants`"))
    .fix(Span { start: line, end: line }, comment + "\n")
}

fn outcome(document: &Document, mode: Mode, report: &Report, run: &Run, check: &Check) -> Outcome {
    let constants = words::with_constants(&run.constants);
    let summary = match (&check.verdict, report.runs.iter().filter(|run| run.rejected.is_none()).count()) {
        (Verdict::Holds, runs @ 2..) => format!("holds in {runs} runs"),
        (Verdict::Incomplete(_), _) => format!("is incomplete{constants}: {}", words::findings(check)),
        _ => format!("{}{constants}: {}", check.status().name(), words::findings(check)),
    };
    let headline = format!("{}{} {summary}", if mode == Mode::Prove { "The proof of " } else { "" }, check.name);
    let diagnostics = match &check.verdict {
        Verdict::Fails(failure) => vec![counterexample(document, check, failure, headline)],
        Verdict::Incomplete(_) => {
            let place = [Label { span: check.span, message: String::new() }];
            vec![diagnostics::build(document, Severity::Note, Status::Incomplete.name(), headline, &place)]
        }
        Verdict::Holds | Verdict::Skipped => Vec::new(),
    };
    Outcome { mode, name: check.name.clone(), span: check.span, summary, diagnostics }
}

fn counterexample(document: &Document, check: &Check, failure: &Failure, headline: String) -> lsp::Diagnostic {
    let (labels, explanation) = text::failure_without_source(&document.source, check, failure);
    let message = format!("{headline}\n{}", explanation.trim_end());
    diagnostics::build(document, Severity::Error, failure.fault.kind.name(), message, &labels)
}

pub fn lenses(document: &Document) -> Vec<lsp::CodeLens> {
    let own = document.analysis().declarations.iter().filter(|declaration| document.is_own(declaration.span));
    let checkable = own.filter_map(|declaration| match &declaration.kind {
        DeclarationKind::Formula { kind: FormulaKind::Theorem, name, .. } => Some((declaration.span, name)),
        DeclarationKind::Operation(operation) if !matches!(operation.body, Body::Forward | Body::Missing) => {
            Some((declaration.span, &operation.name))
        }
        DeclarationKind::System(system) => Some((declaration.span, &system.name)),
        _ => None,
    });
    checkable.flat_map(|(whole, name)| Mode::ALL.map(|mode| lens(document, mode, whole, name))).collect()
}

fn lens(document: &Document, mode: Mode, whole: Span, name: &Name) -> lsp::CodeLens {
    let task = document.job.as_ref().map(|job| &job.task);
    let running = task.is_some_and(|task| task.mode == mode && task.name.as_ref() == Some(&name.text));
    let outcome = document.findings.verdicts.iter().find(|it| it.mode == mode && whole.contains(it.span));
    let state = if running { Some("running…") } else { outcome.map(|outcome| outcome.summary.as_str()) };
    let title = state.map_or(mode.verb().to_owned(), |state| format!("{} ({state})", mode.verb()));
    let arguments = Some(vec![document.uri.as_ref().into(), name.text.as_str().into()]);
    let command = lsp::Command { title, tooltip: None, command: mode.command(), arguments };
    lsp::CodeLens { range: document.range(name.span), command: Some(command), data: None }
}
