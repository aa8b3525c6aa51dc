//! The command line: a file for each command, with its `Args` and its `run`.
//!
//! Invariant: with `--json`, standard output gets exactly one document, whatever goes wrong.

mod arguments;
mod batch;
mod check;
mod console;
mod crash;
mod eval;
mod explain;
mod files;
mod fmt;
mod game;
mod language;
mod lint;
mod lsp;
mod manual;
mod mark;
mod progress;
mod prove;
mod repl;
mod simulate;
mod validate;

use std::process::ExitCode;

use clap::{ColorChoice, Parser, Subcommand};

use crate::host::{memory, signal};
use crate::source::{Code, Diagnostic};
use crate::verdict::Status;
use console::{Console, Outcome, Refusal};

const EXAMPLES: &str = "\
Examples:
  riscal-rs check specs/frogs.txt -D L=21        check a specification
  riscal-rs check specs/frogs.txt -D L=10..25    see where the result changes
  riscal-rs eval specs/frogs.txt -D L=1 'T+F'    evaluate an expression
  riscal-rs explain missing-constant             read about an error

Exit status: 0 all holds, 1 a check fails, 2 nothing could be checked, 3 a check is incomplete.";

/// A fast checker for RISCAL specifications and General Game Playing rulesheets
#[derive(Parser)]
#[command(name = "riscal-rs", version, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The language of the file [default: told from its content]
    #[arg(long, global = true, value_name = "LANGUAGE", help_heading = "Input")]
    lang: Option<language::Lang>,
    /// Print one JSON document on standard output, and nothing else there
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
    /// Leave nothing out of long traces, values and lists
    #[arg(long, global = true, help_heading = "Output")]
    full: bool,
    /// When to use colour; `auto` respects NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", help_heading = "Output")]
    color: ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    Check(Box<check::Args>),
    Lint(lint::Args),
    Eval(eval::Args),
    Prove(prove::Args),
    Validate(validate::Args),
    Mark(mark::Args),
    Repl(repl::Args),
    Simulate(simulate::Args),
    Fmt(fmt::Args),
    Game(game::Args),
    Lsp(lsp::Args),
    Explain(explain::Args),
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
}

impl Command {
    fn run(&self, console: &Console) -> Outcome {
        match self {
            Self::Check(args) => check::run(args, console),
            Self::Lint(args) => lint::run(args, console),
            Self::Eval(args) => eval::run(args, console),
            Self::Prove(args) => prove::run(args, console),
            Self::Validate(args) => validate::run(args, console),
            Self::Mark(args) => mark::run(args, console),
            Self::Repl(args) => repl::run(args, console),
            Self::Simulate(args) => simulate::run(args, console),
            Self::Fmt(args) => fmt::run(args, console),
            Self::Game(args) => game::run(args, console),
            Self::Lsp(_) => lsp::run(),
            Self::Explain(args) => explain::run(args, console),
            Self::Completions(args) => manual::completions(args, console),
            Self::Man(args) => manual::man(args, console),
        }
    }
}

/// Runs the `riscal-rs` command with this process's arguments.
pub fn run_command_line() -> ExitCode {
    signal::ignore_file_size_limit();
    memory::guard();
    let (console, outcome) = match Cli::try_parse_from(arguments::with_defines_apart(crate::host::arguments())) {
        Ok(cli) => {
            let mut console = Console::new(cli.json, cli.color, cli.full);
            console.language = cli.lang;
            console.prepare_fallback_report();
            let outcome = crate::base::stack::on_deep_stack(|| crash::contain(|| cli.command.run(&console)));
            (console, outcome)
        }
        Err(error) if error.use_stderr() && wants_json() => {
            (Console::new(true, ColorChoice::Never, false), Err(usage_error(&error)))
        }
        Err(error) => error.exit(),
    };
    ExitCode::from(exit_code(console.conclude(outcome)))
}

fn exit_code(status: Status) -> u8 {
    match status {
        Status::Holds | Status::Skipped => 0,
        Status::Fails => 1,
        Status::Error | Status::Excluded => 2,
        Status::Incomplete => 3,
    }
}

/// For arguments that could not be parsed.
fn wants_json() -> bool {
    std::env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json")
}

fn usage_error(error: &clap::Error) -> Refusal {
    let text = error.to_string();
    let (message, advice) = text.split_once("\n\n").unwrap_or((&text, ""));
    let message: Vec<_> = message.trim_start_matches("error:").split_whitespace().collect();
    Diagnostic::error(Code::Usage, message.join(" ")).help(advice.trim()).into()
}
