//! `game perft` and `game solve`.

use std::time::Duration;

use super::Rules;
use crate::cli::arguments::{Limits, parse_seconds};
use crate::cli::{Console, Outcome};
use crate::game::{Opening, OpeningError};
use crate::source::{Code, Diagnostic};

/// Count the sequences of moves of each length
#[derive(clap::Args)]
pub struct PerftArgs {
    /// The longest sequences to count
    #[arg(long, value_name = "D", value_parser = clap::value_parser!(u16).range(..=10_000))]
    depth: u16,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    rules: Rules,
}

pub fn perft(args: &PerftArgs, console: &Console) -> Outcome {
    let control = console.control().with_timeout(args.timeout);
    let mut loaded = args.rules.load(console, &control)?;
    let result = loaded.perft(args.depth.into(), args.rules.threads(), &control);
    loaded.conclude(console, result)
}

const MEMORY_HELP: &str = "The most memory to use, such as 500M or 8G; past it, alpha-beta forgets positions, and the \
    other methods stop [default: 3/4 of what is available]";

/// Find each role's score under best play, and one such play
#[derive(clap::Args)]
#[command(mut_arg("memory", |memory| memory.help(MEMORY_HELP)))]
pub struct SolveArgs {
    /// Solve the position after these moves, such as 'drop(4) drop(3)' or '(mark 2 2) (mark 1 1)'
    #[arg(long, value_name = "MOVES", allow_hyphen_values = true)]
    after: Option<String>,
    /// Give the value of each first move, also where that takes much longer
    #[arg(long)]
    all_moves: bool,
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    limits: Limits,
}

pub fn solve(args: &SolveArgs, console: &Console) -> Outcome {
    let request = args.rules.execution.request(&args.limits);
    let control = console.control().with_timeout(request.timeout);
    let mut loaded = args.rules.load_within(request.memory, console, &control)?;
    let result = match Opening::read(&loaded.game, args.after.as_deref().unwrap_or_default(), &control) {
        Ok(opening) => loaded.solve(&opening, args.all_moves, &request, &control),
        Err(OpeningError::Stopped(stop)) => Err(stop),
        Err(OpeningError::Refused(problem, legal)) => {
            let error = Diagnostic::error(Code::Usage, format!("in `--after`: {problem}"));
            let help = format!("the legal moves there are {}", legal.join(" "));
            return Err(if legal.is_empty() { error } else { error.help(help) }.into());
        }
    };
    loaded.conclude(console, result)
}
