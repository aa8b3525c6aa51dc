//! `check`: the main command.

#[cfg(feature = "cluster")]
mod cluster;
mod large;
mod replay;
mod reports;
mod watch;

use std::path::{Path, PathBuf};

use super::arguments::{Columns, Constants, Execution, Limits, parse_count};
use super::batch::{self, Inputs};
use super::{Console, Outcome, Refusal, files, language};
use crate::check::{Language, Method, Request, Search};
use crate::engine::tree::Sample;
use crate::source::{Code, Diagnostic, Source};
use crate::verdict::Report;
use large::Large;
pub use reports::{Reports, validate_outputs};

const EXAMPLES: &str = "\
Examples:
  riscal-rs check specs/frogs.txt -D L=21                        everything in the file
  riscal-rs check specs/frogs.txt -D L=10..25                    one run for each value
  riscal-rs check specs/frogs.txt -D L=21 ToadsAndFrogsPuzzle    one system
  riscal-rs check specs/frogs.txt -D L=21 --html frogs.html      a page to step through
  riscal-rs check specs/ --timeout 10 --junit results.xml        every file in a directory";

/// Check a specification or a game's rulesheet
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file, a directory of files, or `-` for standard input
    file: PathBuf,
    /// More files, and what to check [default: every system, every theorem and every operation with an `ensures`]
    #[arg(value_name = "FILE|NAME")]
    more: Vec<PathBuf>,
    #[command(flatten)]
    constants: Constants,
    /// Also check the operations that have no `ensures`
    #[arg(long)]
    all: bool,
    /// Follow every choice in operations, as systems always do
    #[arg(long)]
    nondet: bool,
    /// Fail where a reachable state has no enabled action
    #[arg(long)]
    deadlock: bool,
    /// Treat the values of TYPE as interchangeable, and search one state for all that differ only by them; repeat it for
    /// several types, or put commas between them
    #[arg(long, value_name = "TYPE", value_delimiter = ',')]
    symmetry: Vec<String>,
    /// Search steps that do not affect each other in one order only; the verdict is the same, but a trace may be longer
    #[arg(long)]
    reduce: bool,
    /// Show a shortest way to a state where FORMULA holds, and fail if there is none
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    find: Option<String>,
    #[command(flatten)]
    columns: Columns,
    /// Show each variable's layout and bits, and each action's transitions and share of the time
    #[arg(long)]
    profile: bool,
    /// List the commands and branches that never ran
    #[arg(long)]
    coverage: bool,
    /// Try N random inputs of each operation; this can fail, but never hold
    #[arg(long, value_name = "N", value_parser = parse_count)]
    sample: Option<u64>,
    /// The seed of --sample
    #[arg(long, value_name = "S", default_value_t = 0, requires = "sample")]
    seed: u64,
    /// Run the trace in an earlier --json report, and no other; this can fail, but never hold
    #[arg(long, value_name = "REPORT")]
    replay: Option<PathBuf>,
    /// Check again whenever the file is saved
    #[arg(long)]
    watch: bool,
    /// How to hold a system's states: one by one, as a decision diagram, or both ways until one is done
    #[arg(long, default_value = "auto", help_heading = "Engine")]
    search: Search,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    large: Large,
    #[command(flatten)]
    reports: Reports,
}

impl Args {
    /// The first flag given that is about a search, or about the inputs of operations.
    fn searching_flag(&self) -> Option<&'static str> {
        let flags = [
            (self.all, "--all"),
            (self.reduce, "--reduce"),
            (self.find.is_some(), "--find"),
            (self.profile, "--profile"),
            (self.coverage, "--coverage"),
            (self.sample.is_some(), "--sample"),
        ];
        flags.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag)).or(self.large.single_run_flag())
    }

    fn request(&self, inputs: &Inputs) -> Request {
        Request {
            names: inputs.names.clone(),
            all: self.all,
            defines: self.constants.defines.clone(),
            nondet: self.nondet,
            deadlock: self.deadlock,
            find: self.find.clone(),
            symmetry: self.symmetry.iter().map(|name| name.trim().into()).collect(),
            reduce: self.reduce,
            show: self.columns.show.clone(),
            profile: self.profile,
            coverage: self.coverage,
            sample: self.sample.map(|count| Sample { count, seed: self.seed }),
            search: if self.search == Search::Auto && self.large.has_disk() { Search::Explicit } else { self.search },
            graph_limit: self.reports.graph_limit(),
            recorded: self.reports.recorded(),
            ..self.large.add_to(self.execution.request(&self.limits))
        }
    }
}

pub fn run(args: &Args, console: &Console) -> Outcome {
    let inputs = Inputs::new(&args.file, &args.more);
    if let Some(conflict) = conflict(args, &inputs, console) {
        return Err(Diagnostic::error(Code::Usage, conflict).into());
    }
    args.large.validate()?;
    let once = || match inputs.single() {
        Some(path) => check_one(path, args.request(&inputs), args, console),
        None => batch::run(&inputs, args.request(&inputs), &args.reports, console, |source, request| {
            check_source(source, request, args, console)
        }),
    };
    if args.watch { Ok(watch::watch(&inputs, console, once)) } else { once() }
}

fn conflict(args: &Args, inputs: &Inputs, console: &Console) -> Option<String> {
    if args.watch && console.json {
        return Some("--watch gives a result at each save, but --json is one document; leave one out".to_owned());
    }
    if args.watch && files::is_standard_input(&args.file) {
        return Some("--watch needs a file, not standard input".to_owned());
    }
    if let Some(flag) = args.searching_flag().filter(|_| args.replay.is_some()) {
        return Some(format!(
            "{flag} cannot be used with --replay, which follows one recorded trace and searches nothing"
        ));
    }
    if let Some(why) = inputs.why_many().filter(|_| args.replay.is_some()) {
        return Some(format!("--replay needs one file, but {why}"));
    }
    if let Some(flag) = args.large.single_run_flag().filter(|_| args.watch || inputs.single().is_none()) {
        return Some(format!("{flag} serves one check of one file, not several, a directory or --watch"));
    }
    match args.large.cluster_flag() {
        Some(flag) if !cfg!(feature = "cluster") => {
            return Some(format!(
                "{flag} needs the cluster mode: build with `cargo build --release --features cluster`"
            ));
        }
        Some(flag) if files::is_standard_input(&args.file) => {
            return Some(format!("{flag} needs a file that each process can read, not standard input"));
        }
        _ => {}
    }
    args.reports.conflict(inputs)
}

fn check_one(path: &Path, request: Request, args: &Args, console: &Console) -> Outcome {
    args.reports.validate(&[path.to_owned()])?;
    let request = match &args.replay {
        Some(recorded) => replay::request(recorded, request)?,
        None => request,
    };
    // Reading comes first, so that Ctrl-C still ends a wait for standard input.
    let (source, mut report) =
        batch::report_on(path, batch::load(path, None), |source| check_source(source, &request, args, console));
    #[cfg(feature = "cluster")]
    if cluster::is_child(args) {
        return Ok(report.status());
    }
    args.reports.write(&source, &mut report);
    Ok(console.report(&source, &report))
}

fn check_source(source: &mut Source, request: &Request, args: &Args, console: &Console) -> Result<Report, Refusal> {
    let refuse = |message: &str| Err(Diagnostic::error(Code::Usage, message).into());
    match language::of(console.language, source) {
        Language::Rulesheet(_) if !matches!(request.method, Method::Search) => {
            refuse("--replay runs a RISCAL system, but this is a rulesheet")
        }
        Language::Rulesheet(_) if request.search == Search::Symbolic => {
            refuse("`--search symbolic` does not apply to a rulesheet")
        }
        Language::Rulesheet(_) if let Some(flag) = args.large.cluster_flag() => {
            refuse(&format!("`{flag}` does not apply to a rulesheet"))
        }
        #[cfg(feature = "cluster")]
        Language::Riscal if args.large.cluster_flag().is_some() => {
            Ok(cluster::check_together(args, source, request, &console.control())?)
        }
        language => Ok(crate::check::check(source, language, request, &console.control())),
    }
}
