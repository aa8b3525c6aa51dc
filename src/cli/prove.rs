//! `prove`: verification conditions and inductive invariants.

use std::fs;
use std::path::{Path, PathBuf};

use super::arguments::{Constants, Execution, Limits};
use super::batch::{self, Inputs};
use super::check::Reports;
use super::{Console, Outcome, Refusal, files, language};
use crate::check::Request;
use crate::prove::{self, Method, Options, SolverKind};
use crate::report::explanation::shell_command;
use crate::report::proof::unproved;
use crate::report::text::escape_controls;
use crate::source::{Code, Diagnostic, Source};
use crate::verdict::Report;

const EXAMPLES: &str = "\
Examples:
  riscal-rs prove specs/linear-search.txt -D N=4 -D M=3             are the invariants strong enough?
  riscal-rs prove specs/linear-search.txt -D N=4 -D M=3 --show      each condition as RISCAL
  riscal-rs prove specs/binary-search.txt -D N=16 -D M=255 --solver z3
  riscal-rs prove specs/filter-lock.txt -D N=3 --depth 10           also look for a real failure";

/// Decide theorems, verification conditions and inductive invariants
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file, a directory of files, or `-` for standard input
    file: PathBuf,
    /// More files, and what to prove [default: every system, every theorem and every operation with an `ensures`]
    #[arg(value_name = "FILE|NAME")]
    more: Vec<PathBuf>,
    #[command(flatten)]
    constants: Constants,
    /// Also prove the operations that have no `ensures`
    #[arg(long)]
    all: bool,
    /// What decides the conditions
    #[arg(long, default_value = "auto")]
    solver: Choice,
    /// Also look for a real failure of a system within K steps
    #[arg(long, value_name = "K")]
    depth: Option<u32>,
    /// List every condition, with its formula as RISCAL
    #[arg(long)]
    show: bool,
    /// Write the queries for solvers into this directory, as SMT-LIB
    #[arg(long, value_name = "DIR")]
    emit_smt: Option<PathBuf>,
    /// Has no effect: a proof always covers every choice
    #[arg(long, hide = true)]
    nondet: bool,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    reports: Reports,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Choice {
    /// Enumeration, and beside it a solver from the PATH where that would be long
    Auto,
    /// The built-in enumeration
    None,
    Z3,
    Cvc5,
}

impl Choice {
    pub fn method(self) -> Result<Method, Diagnostic> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let kind = match self {
            Self::Auto => return Ok(Options::automatic(Some(path)).method),
            Self::None => return Ok(Method::Enumeration),
            Self::Z3 => SolverKind::Z3,
            Self::Cvc5 => SolverKind::Cvc5,
        };
        let missing = Diagnostic::error(Code::Usage, format!("`{}` is not on the PATH", kind.name()));
        kind.find(&path)
            .map(Method::Solver)
            .ok_or(missing.help("install it, or leave out --solver: `prove` needs none"))
    }
}

pub fn run(args: &Args, console: &Console) -> Outcome {
    let options = Options {
        method: args.solver.method()?,
        depth: args.depth,
        show: args.show,
        keep_queries: args.emit_smt.is_some(),
    };
    let inputs = Inputs::new(&args.file, &args.more);
    let (names, defines) = (inputs.names.clone(), args.constants.defines.clone());
    let recorded = args.reports.recorded();
    let request = Request { names, defines, all: args.all, recorded, ..args.execution.request(&args.limits) };
    let Some(why) = inputs.why_many() else { return prove_one(args, &request, &options, console) };
    let queries = args.emit_smt.as_ref().map(|_| format!("--emit-smt writes the queries of one file, but {why}"));
    if let Some(conflict) = queries.or(args.reports.conflict(&inputs)) {
        return Err(Diagnostic::error(Code::Usage, conflict).into());
    }
    batch::run(&inputs, request, &args.reports, console, |source, request| {
        refuse_rulesheet(source, console)?;
        Ok(prove::prove(source, request, &options, &console.control()))
    })
}

fn prove_one(args: &Args, request: &Request, options: &Options, console: &Console) -> Outcome {
    args.reports.validate(std::slice::from_ref(&args.file))?;
    let source = files::load_with_imports(&args.file, None)?;
    refuse_rulesheet(&source, console)?;
    if let Some(directory) = &args.emit_smt {
        fs::create_dir_all(directory).map_err(|error| files::unwritable(directory, &error))?;
    }
    let mut report = prove::prove(&source, request, options, &console.control());
    let unwritten = args.emit_smt.as_ref().and_then(|directory| write_queries(directory, &report).err());
    report.diagnostics.extend(unwritten);
    args.reports.write(&source, &mut report);
    let status = console.report(&source, &report);
    let defines: Vec<String> = request.defines.iter().map(|define| format!("-D{define}")).collect();
    let command = |names: &str| format!("{} {names}", shell_command("prove", &source, &defines));
    if let Some(remainder) = unproved(&report, command).filter(|_| !console.json) {
        console.print(&remainder.lines().map(|line| escape_controls(line) + "\n").collect::<String>());
    }
    Ok(status)
}

fn refuse_rulesheet(source: &Source, console: &Console) -> Result<(), Refusal> {
    if language::dialect(console.language, source).is_none() {
        return Ok(());
    }
    let refusal = Diagnostic::error(Code::Usage, "`prove` takes a specification, but this is a game's rulesheet");
    Err(refusal.help("use `check` or `game solve`").into())
}

/// The numbers run on through all checks and runs, so no two files have one name.
fn write_queries(directory: &Path, report: &Report) -> Result<(), Diagnostic> {
    let checks = report.runs.iter().flat_map(|run| &run.checks);
    let queries =
        checks.flat_map(|check| check.proof.iter().flat_map(|proof| &proof.queries).map(|query| (&check.name, query)));
    queries.zip(1..).try_for_each(|((name, query), number)| {
        files::write(&directory.join(format!("{number:03}-{name}.smt2")), query)
    })
}
