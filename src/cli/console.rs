//! Standard output and standard error. Results go to the first; diagnostics and progress to the second.

use std::io::{self, Write};
use std::sync::OnceLock;

use clap::ColorChoice;
use serde::Serialize;

use super::language::Lang;
use super::progress::ProgressLine;
use crate::base::control::{Control, Cutoff};
use crate::host::memory::{self, FallbackReport};
use crate::host::signal::Policy;
use crate::host::terminal;
use crate::report::json::{self, Document};
use crate::report::text::{self, Style};
use crate::source::{Code, Diagnostic, Source, Undecodable};
use crate::verdict::{Report, Status, Verdict};

/// How a command ends. After `Ok` it has printed its result; a refusal is printed for it.
pub type Outcome = Result<Status, Refusal>;

/// Why a command could not do its job.
#[derive(Debug)]
pub struct Refusal {
    pub source: Source,
    pub diagnostics: Vec<Diagnostic>,
}

impl Refusal {
    pub fn new(source: &Source, diagnostics: Vec<Diagnostic>) -> Self {
        Self { source: source.clone(), diagnostics }
    }
}

/// For a diagnostic without a place.
impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::new(&Source::new("", ""), vec![diagnostic])
    }
}

impl From<Box<Undecodable>> for Refusal {
    fn from(undecodable: Box<Undecodable>) -> Self {
        Self { source: undecodable.source, diagnostics: vec![undecodable.diagnostic] }
    }
}

pub struct Console {
    pub json: bool,
    /// What `--lang` says of every file.
    pub language: Option<Lang>,
    /// For standard output.
    pub style: Style,
    /// For standard error.
    pub error_style: Style,
    progress: ProgressLine,
    control: OnceLock<Control>,
    /// The first error in writing a result, other than that nobody reads it.
    lost_output: OnceLock<io::Error>,
}

impl Console {
    pub fn new(json: bool, color: ColorChoice, full: bool) -> Self {
        let capable = std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        let wanted = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let columns = std::env::var("COLUMNS").ok().and_then(|text| text.parse().ok()).filter(|&columns| columns > 0);
        let style = |terminal: bool| Style {
            color: color == ColorChoice::Always || color == ColorChoice::Auto && terminal && capable && wanted,
            width: columns
                .or_else(|| terminal_size::terminal_size().filter(|_| terminal).map(|(width, _)| width.0))
                .map_or(Style::PLAIN.width, |width| usize::from(width).max(60)),
            full,
        };
        Self {
            json,
            language: None,
            style: style(terminal::output_takes_escapes()),
            error_style: style(terminal::errors_take_escapes()),
            progress: ProgressLine::new(capable && terminal::errors_take_escapes()),
            control: OnceLock::new(),
            lost_output: OnceLock::new(),
        }
    }

    /// A control that shows progress on a terminal. From now on Ctrl-C interrupts it, and a second one exits.
    pub fn control(&self) -> Control {
        self.control_with(Policy::Command { status: super::exit_code(Status::Incomplete) })
    }

    /// As [`Self::control`], but no Ctrl-C exits, and the signals that ask a process to end do end it.
    pub fn control_for_prompt(&self) -> Control {
        self.control_with(Policy::Prompt)
    }

    fn control_with(&self, policy: Policy) -> Control {
        let create = || {
            let progress = self.progress.clone();
            let control = Control::default().with_listener(move |event| progress.show(event));
            control.interrupt_on_signals(policy);
            control
        };
        self.control.get_or_init(create).clone()
    }

    /// Says now what to print if memory runs out so suddenly that no report can be made.
    pub fn prepare_fallback_report(&self) {
        let message = "the work is incomplete: memory ran out, and too little was left for a report";
        let more = if cfg!(windows) { "close other programs" } else { "allow more memory (see `ulimit -v`)" };
        let help = format!("make the constants smaller, or {more}");
        let warning = [Diagnostic::warning(Code::OutOfMemory, message).help(help)];
        let source = Source::default();
        let (output, errors) = if self.json {
            let mut fields = serde_json::json!({ "runs": [] });
            json::add_verdict(&source, &Verdict::Incomplete(Cutoff::Memory), &mut fields);
            (Document::new(Status::Incomplete, json::diagnostics(&source, &warning), fields).to_line(), String::new())
        } else {
            (String::new(), text::diagnostics(&source, &warning, self.error_style))
        };
        memory::set_fallback_report(FallbackReport { output, errors, status: super::exit_code(Status::Incomplete) });
    }

    /// Writes to standard output. A closed pipe is no error: the exit status still tells the result.
    pub fn print(&self, text: &str) {
        self.progress.clear();
        let mut out = io::stdout().lock();
        if let Err(error) = out.write_all(text.as_bytes()).and_then(|()| out.flush())
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            self.lost_output.get_or_init(|| error);
        }
    }

    /// Writes to standard error.
    pub fn remark(&self, text: &str) {
        self.progress.clear();
        // There is nowhere left to report an error here.
        let _ = io::stderr().write_all(text.as_bytes());
    }

    pub fn print_diagnostics(&self, source: &Source, diagnostics: &[Diagnostic]) {
        self.remark(&text::diagnostics(source, diagnostics, self.error_style));
    }

    /// Prints a command's result: with `--json` a document that ends in `fields` (a struct, a JSON object or `()`),
    /// and otherwise the diagnostics and `text`.
    pub fn answer(
        &self,
        status: Status,
        source: &Source,
        diagnostics: &[Diagnostic],
        fields: impl Serialize,
        text: &str,
    ) -> Status {
        if self.json {
            self.print(&Document::new(status, json::diagnostics(source, diagnostics), fields).to_line());
        } else {
            self.print_diagnostics(source, diagnostics);
            self.print(text);
        }
        status
    }

    pub fn report(&self, source: &Source, report: &Report) -> Status {
        if self.json {
            self.print(&json::report(source, report).to_line());
        } else {
            self.print_diagnostics(source, &report.diagnostics);
            self.print(&text::report(source, report, self.style));
        }
        report.status()
    }

    /// Prints a refusal, and gives the status that the process ends with.
    pub fn conclude(&self, outcome: Outcome) -> Status {
        let status = outcome.unwrap_or_else(|why| self.answer(Status::Error, &why.source, &why.diagnostics, (), ""));
        let Some(error) = self.lost_output.get() else { return status };
        let lost = Diagnostic::error(Code::Unwritable, format!("cannot write to standard output: {error}"));
        self.print_diagnostics(&Source::default(), &[lost]);
        Status::Error
    }
}
