//! `mark`: judges each submission by a teacher's task.

mod pages;
mod worker;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use clap::builder::PossibleValue;

use super::arguments::{Constants, Execution, Limits};
use super::batch::{Inputs, Listing, Results};
use super::check::validate_outputs;
use super::prove::Choice;
use super::{Console, Outcome, Refusal, files, language};
use crate::base::parallel::on_threads;
use crate::check::Request;
use crate::host::file::canonicalize;
use crate::host::memory;
use crate::mark::{Construct, Rules, Task};
use crate::prove::Options;
use crate::report::csv::Gradebook;
use crate::source::{Code, Diagnostic, Source, has_errors};
use crate::verdict::{Extent, Status};
use pages::Pages;
use worker::{Marked, Workers};

const EXAMPLES: &str = "\
Examples:
  riscal-rs mark specs/teaching/task.txt specs/teaching/submissions            who is right?
  riscal-rs mark specs/teaching/task.txt specs/teaching/submissions --prove    whose invariants prove it?
  riscal-rs mark task.txt submissions --csv marks.csv --html feedback          a gradebook, and a page for each";

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// For one submission. It is no share of the machine, so that a mark does not depend on the threads.
const DEFAULT_MEMORY: u64 = 1 << 30;

/// Judge students' submissions by the contracts of a task
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("timeout", |it| it.help("Stop each check of a submission after this long [default: 10]")))]
#[command(mut_arg("memory", |it| it.help("The most memory for one submission, such as 500M or 8G [default: 1G]")))]
pub struct Args {
    /// The teacher's file
    task: PathBuf,
    /// The directory of submissions, or one submission
    directory: PathBuf,
    /// More submissions, and what to mark [default: every operation with an `ensures`, and every system with a clause]
    #[arg(value_name = "FILE|NAME")]
    more: Vec<PathBuf>,
    #[command(flatten)]
    constants: Constants,
    /// Also ask that the submission's invariants prove the task's contracts
    #[arg(long)]
    prove: bool,
    /// What decides the conditions of --prove
    #[arg(long, default_value = "auto", requires = "prove")]
    solver: Choice,
    /// Fail an operation whose code uses this, outside its contracts, invariants and assertions
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    forbid: Vec<Construct>,
    /// Fail a system where a reachable state has no enabled action
    #[arg(long)]
    deadlock: bool,
    /// Has no effect: marking always follows every choice
    #[arg(long, hide = true)]
    nondet: bool,
    /// Mark the one submission that standard input names, for another process of this command
    #[arg(long, hide = true)]
    worker: bool,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    limits: Limits,
    /// Write a gradebook, with a row for each submission
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    csv: Option<PathBuf>,
    /// Write a page of feedback for each submission into this directory
    #[arg(long, value_name = "DIR", help_heading = "Reports")]
    html: Option<PathBuf>,
    /// Write JUnit XML, with a test case for each check
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,
}

impl clap::ValueEnum for Construct {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Choose, Self::Quantifier]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Choose => PossibleValue::new("choose").help("Also `await`"),
            Self::Quantifier => {
                PossibleValue::new("quantifiers").help("Also sums, `min`, `max`, `#` and comprehensions")
            }
        })
    }
}

impl Args {
    fn request(&self, names: Vec<String>) -> Request {
        Request {
            names,
            defines: self.constants.defines.clone(),
            deadlock: self.deadlock,
            recorded: self.html.as_ref().map(|_| Extent::PAGE),
            timeout: self.limits.timeout.or(Some(DEFAULT_TIMEOUT)),
            memory: self.limits.memory.or(Some(DEFAULT_MEMORY)),
            ..self.execution.request(&self.limits)
        }
    }

    fn rules(&self) -> Result<Rules, Diagnostic> {
        let method = self.prove.then(|| self.solver.method()).transpose()?;
        Ok(Rules {
            proof: method.map(|method| Options { method, ..Options::default() }),
            forbidden: self.forbid.clone(),
        })
    }
}

pub fn run(args: &Args, console: &Console) -> Outcome {
    if args.worker {
        return worker::serve(args, console);
    }
    args.rules()?;
    let inputs = Inputs::new(&args.directory, &args.more);
    let source = files::load_with_imports(&args.task, None)?;
    if language::dialect(console.language, &source).is_some() {
        return Err(Diagnostic::error(Code::Usage, "a task is a specification, but this is a game's rulesheet").into());
    }
    let listing = submissions(&inputs, &args.task, &source)?;
    let read = [listing.paths(), vec![args.task.clone()]].concat();
    validate_outputs(args.csv.iter().chain(&args.junit).map(PathBuf::as_path), &read)?;

    let (request, control) = (args.request(inputs.names.clone()), console.control());
    let (task, mut diagnostics) = Task::load(&source);
    let outline = task.map(|task| task.outline(&request, &control)).unwrap_or_default();
    diagnostics.extend_from_slice(&outline.diagnostics);
    if has_errors(&diagnostics) {
        return Err(Refusal::new(&source, diagnostics));
    }
    if outline.status() != Status::Holds {
        return Ok(console.report(&source, &outline));
    }
    let checks: Vec<_> = outline.runs.iter().map(|run| &run.checks).filter(|checks| !checks.is_empty()).collect();
    let mut gradebook = Gradebook::new(&Vec::from_iter(checks[0].iter().map(|check| check.name.as_str())));
    let pages = args.html.as_deref().map(|directory| Pages::new(directory, &listing, &read)).transpose()?;

    let mut results = Results::new(&listing, args.junit.as_deref(), console);
    let at_once = at_once(&request, listing.entries.len());
    let workers = Workers::new(args, &source, &request, checks.len() * checks[0].len(), at_once, results.formats())?;
    let mark = |number: usize| workers.mark(&listing.entries[number], &control);
    in_order(listing.entries.len(), at_once, mark, |number, Marked { digest, page }| {
        results.problems.extend(pages.as_ref().zip(page).and_then(|(pages, page)| pages.write(number, &page).err()));
        gradebook.add(&digest);
        results.add(digest);
    });
    results.problems.extend(args.csv.as_ref().and_then(|path| files::write(path, gradebook.render()).err()));
    Ok(results.finish(&source, diagnostics))
}

/// The task may lie among them, and so may what it imports.
fn submissions(inputs: &Inputs, task: &Path, source: &Source) -> Result<Listing, Diagnostic> {
    if let Some(missing) = inputs.single().filter(|path| !path.exists()) {
        return Err(files::unreadable(missing, &std::io::ErrorKind::NotFound.into()));
    }
    let mut listing = inputs.list()?;
    if listing.entries.len() > 1 || inputs.single().is_none() {
        let of_task: Vec<PathBuf> =
            source.imported().iter().map(|it| it.path.clone()).chain(canonicalize(task)).collect();
        let is_of_task =
            |path: &Path| !path.is_symlink() && canonicalize(path).is_ok_and(|real| of_task.contains(&real));
        listing.ignored.extend(listing.entries.extract_if(.., |entry| is_of_task(&entry.path)).map(|entry| entry.path));
    }
    if listing.entries.is_empty() {
        return Err(Diagnostic::error(Code::Unreadable, "there is no submission, but only the task"));
    }
    Ok(listing)
}

/// How many submissions are marked at the same time. Each may take all of its memory.
fn at_once(request: &Request, submissions: usize) -> usize {
    let room = memory::default_limit().zip(request.memory).map_or(u64::MAX, |(all, each)| all / each);
    (request.thread_count().min(submissions) as u64).min(room).max(1) as usize
}

/// Does `work` for `0..count` on several threads, and hands each result to `take` once all before it are taken.
fn in_order<T: Send>(
    count: usize,
    threads: usize,
    work: impl Fn(usize) -> T + Sync,
    take: impl FnMut(usize, T) + Send,
) {
    let (next, taker) = (AtomicUsize::new(0), Mutex::new((0, BTreeMap::new(), take)));
    on_threads(threads, |_| {
        for number in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&it| it < count) {
            let result = work(number);
            let (due, waiting, take) = &mut *taker.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.insert(number, result);
            while let Some(result) = waiting.remove(due) {
                take(*due, result);
                *due += 1;
            }
        }
    });
}
