//! `game perft` and `game solve`.

use std::time::Duration;

use super::Rules;
use crate::cli::arguments::{Limits, parse_seconds};
use crate::cli::{Console, Outcome};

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

/// Find each role's score under best play, and one such play
#[derive(clap::Args)]
pub struct SolveArgs {
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    limits: Limits,
}

pub fn solve(args: &SolveArgs, console: &Console) -> Outcome {
    let request = args.rules.execution.request(&args.limits);
    let control = console.control().with_timeout(request.timeout);
    let mut loaded = args.rules.load_within(request.memory, console, &control)?;
    let result = loaded.solve(&request, &control);
    loaded.conclude(console, result)
}
