//! `eval`: the value of one expression.

use std::path::PathBuf;

use super::arguments::{Constants, Execution, Limits};
use super::{Console, Outcome, files};
use crate::check::Request;
use crate::report::{json, text};
use crate::source::{Code, Diagnostic};
use crate::verdict::Extent;

const EXAMPLES: &str = "\
Examples:
  riscal-rs eval specs/frogs.txt -D L=1 'T+S+F'
  riscal-rs eval specs/frogs.txt -D L=1 --trace '∃i:Pos. i⋅i > 10'
  riscal-rs eval specs/frogs.txt -D L=1 --nondet 'choose i:Pos with i % 2 = 0'";

/// Evaluate an expression, or in a rulesheet a query in the initial state
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file whose names the expression may use, or `-` for standard input
    file: PathBuf,
    /// The expression
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    expression: String,
    #[command(flatten)]
    constants: Constants,
    /// Follow every choice, and print every value
    #[arg(long)]
    nondet: bool,
    /// Show a call step by step, or the parts that decide a formula
    #[arg(long)]
    trace: bool,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    limits: Limits,
}

pub fn run(args: &Args, console: &Console) -> Outcome {
    let mut source = files::load_with_imports(&args.file, None)?;
    let defines = args.constants.defines.clone();
    let recorded = args.trace.then(|| Extent::for_terminal(console.style.full));
    let request = Request { defines, nondet: args.nondet, recorded, ..args.execution.request(&args.limits) };
    if let Some(dialect) = super::language::dialect(console.language, &source) {
        if args.trace {
            let error = Diagnostic::error(Code::Usage, "`--trace` shows a call or a formula, but this is a rulesheet");
            return Err(error.help("a query has no steps: leave the flag out").into());
        }
        return super::game::query(source, dialect, &args.expression, &request, console);
    }
    let evaluation = crate::check::evaluate(&mut source, &args.expression, &request, &console.control());
    let fields = json::evaluation(&source, &evaluation, args.nondet);
    let text = text::evaluation(&source, &evaluation, console.style);
    Ok(console.answer(evaluation.status(), &source, &evaluation.diagnostics, fields, &text))
}
