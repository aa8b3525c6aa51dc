//! `check`: the main command.

use std::path::PathBuf;

use super::arguments::{Constants, Execution, Limits, parse_count};
use super::{Console, Outcome, files};
use crate::check::{Report, Request, Sample};

const EXAMPLES: &str = "\
Examples:
  riscal-rs check specs/frogs.txt -D L=21                        everything in the file
  riscal-rs check specs/frogs.txt -D L=10..25                    one run for each value
  riscal-rs check specs/frogs.txt -D L=21 ToadsAndFrogsPuzzle    one system
  riscal-rs check specs/frogs.txt -D L=21 --html frogs.html      a page to step through
  riscal-rs check submissions/ --timeout 10 --junit marks.xml    every file in a directory";

/// Check a specification or a game's rulesheet
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file, a directory of files, or `-` for standard input
    file: PathBuf,
    /// What to check [default: every system, every theorem and every operation with an `ensures`]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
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
    /// Show a shortest way to a state where FORMULA holds, and fail if there is none
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    find: Option<String>,
    /// List the commands and branches that never ran
    #[arg(long)]
    coverage: bool,
    /// Try N random inputs of each operation; this can fail, but never hold
    #[arg(long, value_name = "N", value_parser = parse_count)]
    sample: Option<u64>,
    /// The seed of --sample
    #[arg(long, value_name = "S", default_value_t = 0, requires = "sample")]
    seed: u64,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    limits: Limits,
}

impl Args {
    fn request(&self) -> Request {
        Request {
            names: self.names.clone(),
            all: self.all,
            defines: self.constants.defines.clone(),
            nondet: self.nondet,
            deadlock: self.deadlock,
            find: self.find.clone(),
            coverage: self.coverage,
            sample: self.sample.map(|count| Sample { count, seed: self.seed }),
            ..self.execution.request(&self.limits)
        }
    }
}

pub fn run(args: &Args, console: &Console) -> Outcome {
    let source = files::load(&args.file)?;
    let _ = (args.request(), console.control());
    let report =
        Report::of_diagnostics(vec![crate::source::Diagnostic::error(crate::source::Code::Internal, "not wired yet")]);
    Ok(console.report(&source, &report))
}
