//! `validate`: questions about contracts.

use std::path::PathBuf;
use std::time::Duration;

use super::arguments::{Constants, Execution, Limits, parse_seconds};
use super::check::Reports;
use super::{Console, Outcome, files, language};
use crate::check::Request;
use crate::source::{Code, Diagnostic};
use crate::validate::validate;

const EXAMPLES: &str = "\
Examples:
  riscal-rs validate specs/linear-search.txt -D N=3 -D M=2            does the contract say what you mean?
  riscal-rs validate specs/linear-search.txt -D N=2 -D M=1 --table    the results that it admits

It fails if no input meets the precondition, or if an input has no result that meets the postcondition.";

/// Question contracts: can they be met, can they be broken, and is the result unique?
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file, or `-` for standard input
    file: PathBuf,
    /// Whose contracts to question [default: every operation with a `requires` or an `ensures`]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    constants: Constants,
    /// List the admitted results for each input
    #[arg(long)]
    table: bool,
    /// Stop after this long for each contract, and leave its other questions open
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Has no effect: a contract always speaks of every choice
    #[arg(long, hide = true)]
    nondet: bool,
    /// Write one page with the answers
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    html: Option<PathBuf>,
    /// Write JUnit XML, with a test case for each contract
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    execution: Execution,
}

pub fn run(args: &Args, console: &Console) -> Outcome {
    let reports = Reports::without_traces(args.html.clone(), args.junit.clone());
    reports.validate(std::slice::from_ref(&args.file))?;
    let source = files::load_with_imports(&args.file, None)?;
    if language::dialect(console.language, &source).is_some() {
        let refusal =
            Diagnostic::error(Code::Usage, "`validate` takes a specification, but this is a game's rulesheet");
        return Err(refusal.help("use `check`").into());
    }
    let (names, defines) = (args.names.clone(), args.constants.defines.clone());
    let limits = Limits { timeout: args.timeout, ..Limits::default() };
    let request = Request { names, defines, ..args.execution.request(&limits) };
    let mut report = validate(&source, &request, args.table, &console.control());
    reports.write(&source, &mut report);
    Ok(console.report(&source, &report))
}
