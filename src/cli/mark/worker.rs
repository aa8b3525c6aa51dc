//! A process for each submission: this command again, with `--worker`.
//!
//! Memory runs out for a whole process, and not all work looks at the clock. So only a process of its own makes sure that
//! a submission costs no other one its mark.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Args;
use crate::base::control::{Control, Cutoff};
use crate::check::Request;
use crate::check::crash::internal_error;
use crate::cli::batch::{self, Entry};
use crate::cli::{Console, Outcome, Refusal, files};
use crate::host::file::canonicalize;
use crate::host::memory;
use crate::host::program::{Ended, Program};
use crate::mark::Task;
use crate::report::digest::{Digest, Formats};
use crate::report::{html, words};
use crate::source::{Code, Diagnostic, Source};
use crate::specification::Importer;
use crate::verdict::{Report, Run, Status};

/// What a process needs before it does any work.
const BASE_MEMORY: u64 = 128 << 20;
/// For the work that no time limit covers, such as reading and reporting.
const GRACE: Duration = Duration::from_secs(10);
/// One check may lower two files, prove, and run: each of those has its own time.
const TIMES_PER_CHECK: u32 = 4;
const POLLS: std::ops::RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_millis(50);

/// What a worker cannot tell from its arguments.
#[derive(Clone, Serialize, Deserialize)]
struct Job {
    /// The task's text, which is read only once.
    task: String,
    names: Vec<String>,
    threads: usize,
    formats: Formats,
    submission: OsString,
}

#[derive(Serialize, Deserialize)]
pub struct Marked {
    pub digest: Digest,
    pub page: Option<String>,
}

pub struct Workers<'w> {
    args: &'w Args,
    program: Program,
    arguments: Vec<OsString>,
    job: Job,
    memory: Option<u64>,
    /// After this, a worker is ended.
    time: Duration,
}

impl<'w> Workers<'w> {
    /// A submission has so many `checks` in all runs together, and so many are marked `at_once`.
    pub fn new(
        args: &'w Args,
        task: &Source,
        request: &Request,
        checks: usize,
        at_once: usize,
        formats: Formats,
    ) -> Result<Self, Diagnostic> {
        let program = Program::this().map_err(|error| files::unreadable(Path::new("riscal-rs"), &error))?;
        let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
        let command = arguments.iter().position(|argument| argument == "mark").expect("this command is `mark`");
        arguments.insert(command + 1, "--worker".into());
        let (task, names) = (task.text(task.file().span).to_owned(), request.names.clone());
        let job = Job { task, names, threads: request.thread_count() / at_once, formats, submission: OsString::new() };
        let times = TIMES_PER_CHECK.saturating_mul(checks.try_into().unwrap_or(u32::MAX));
        let time = request.timeout.unwrap_or(Duration::MAX).saturating_mul(times).saturating_add(GRACE);
        let memory = request.memory.map(|bytes| bytes.saturating_add(BASE_MEMORY));
        Ok(Self { args, program, arguments, job, memory, time })
    }

    pub fn mark(&self, entry: &Entry, control: &Control) -> Marked {
        let report = match refused_link(entry, &self.args.task) {
            Some(refusal) => Report::of_diagnostics(vec![refusal]),
            None => match self.run(&entry.path, &control.with_timeout(Some(self.time))) {
                Ok(ended) => match serde_json::from_str(&ended.output) {
                    Ok(marked) => return marked,
                    Err(_) => without_result(&ended),
                },
                Err(cutoff) => cut_short(&cutoff),
            },
        };
        let source = Source::new(&files::name(&entry.path), "");
        let page = self.args.html.as_ref().map(|_| html::render(&source, &report));
        Marked { digest: Digest::of(&source.file().name, &source, &report, self.job.formats), page }
    }

    fn run(&self, submission: &Path, control: &Control) -> Result<Ended, Cutoff> {
        let failed = |error: io::Error| Cutoff::Io(format!("the process that marks it has failed: {error}"));
        control.cutoff().map_or(Ok(()), Err)?;
        let job = serde_json::to_string(&Job { submission: submission.into(), ..self.job.clone() })
            .expect("a job has no map");
        let mut running = self.program.start(&self.arguments, job, self.memory).map_err(failed)?;
        let mut waited = Duration::ZERO;
        loop {
            let pause = (waited / 8).clamp(*POLLS.start(), *POLLS.end());
            match running.wait_for(pause).map_err(failed)? {
                Some(ended) => return Ok(ended),
                None => control.cutoff().map_or(Ok(()), Err)?,
            }
            waited += pause;
        }
    }
}

/// A link could hand in the teacher's solution, or put any file of the teacher's on a page of feedback.
fn refused_link(Entry { path, directory }: &Entry, task: &Path) -> Option<Diagnostic> {
    let (real, directory) = (canonicalize(path).ok()?, canonicalize(directory.as_ref()?).ok()?);
    let leads_away = !real.starts_with(directory) || canonicalize(task).is_ok_and(|task| task == real);
    let refusal = Diagnostic::error(Code::Unreadable, "it is a link to a file that is no submission");
    leads_away.then(|| refusal.help("put the file itself there"))
}

fn without_result(ended: &Ended) -> Report {
    if [&ended.output, &ended.errors].iter().any(|text| text.contains(Code::OutOfMemory.name())) {
        return cut_short(&Cutoff::Memory);
    }
    let how = ended.failure.as_deref().unwrap_or("no result");
    Report::of_diagnostics(vec![internal_error(&format!("the process that marks it has ended with {how}"))])
}

fn cut_short(cutoff: &Cutoff) -> Report {
    let run = Run { rejected: Some((Status::Incomplete, words::cutoff(cutoff).to_owned())), ..Run::default() };
    Report { runs: vec![run], ..Report::default() }
}

/// The worker's side: reads a [`Job`], and prints what is [`Marked`].
pub fn serve(args: &Args, console: &Console) -> Outcome {
    let job: Job = serde_json::from_reader(io::stdin().lock())
        .map_err(|_| Diagnostic::error(Code::Usage, "`--worker` is for the processes that `mark` starts"))?;
    let mut source = Source::new(&files::name(&args.task), &job.task);
    Importer { directory: None, unsaved: &|_| None }.follow(&mut source, &args.task);
    let (task, diagnostics) = Task::load(&source);
    let task = task.ok_or_else(|| Refusal::new(&source, diagnostics))?;
    let (request, rules) = (args.request(job.names), args.rules()?);
    let memory = request.memory.into_iter().chain(memory::default_limit()).min();
    let request = Request { threads: Some(job.threads), memory, ..request };
    let path = PathBuf::from(job.submission);
    let (source, report) = batch::report_on(&path, files::load(&path), |source| {
        let report;
        (*source, report) = task.mark(source, &request, &rules, &console.control());
        Ok(report)
    });
    let digest = Digest::of(&files::name(&path), &source, &report, job.formats);
    let page = args
        .html
        .as_ref()
        .map(|_| task.disclosed(&source, report))
        .map(|(source, report)| html::render(&source, &report));
    console.print(&serde_json::to_string(&Marked { digest, page }).expect("a digest has no map"));
    Ok(Status::Holds)
}
