//! `game perft`, `game solve` and `game playouts`.

use std::time::{Duration, Instant};

use serde_json::json;

use super::{Rules, note_fallback};
use crate::base::control::Progress;
use crate::cli::arguments::{Limits, parse_count, parse_seconds};
use crate::cli::{Console, Outcome};
use crate::game::{Playouts, Width};
use crate::report::words::{count, duration};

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
    let result = loaded.perft(args.depth.into(), args.rules.threads(), &control, &|game| note_fallback(game, console));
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
    let result = loaded.solve(&request, &control, &|game| note_fallback(game, console));
    loaded.conclude(console, result)
}

/// Play many random games, and give their mean length and scores
#[derive(clap::Args)]
pub struct PlayoutArgs {
    /// How many games to play
    #[arg(long, value_name = "N", default_value = "100000", value_parser = parse_playouts)]
    count: u64,
    /// The same seed gives the same games, on every engine, width and thread count
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// The bits of the registers to use, or 1 for one game at a time [default: the widest]
    #[arg(long, value_name = "BITS", value_parser = parse_width)]
    width: Option<usize>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    rules: Rules,
}

fn parse_playouts(text: &str) -> Result<u64, String> {
    Some(parse_count(text)?)
        .filter(|count| (1..=1 << 44).contains(count))
        .ok_or_else(|| "expected from 1 to 2^44".to_owned())
}

fn parse_width(text: &str) -> Result<usize, String> {
    let widths: Vec<usize> = std::iter::once(1).chain(Width::available().into_iter().map(Width::bits)).collect();
    text.parse()
        .ok()
        .filter(|bits| widths.contains(bits))
        .ok_or_else(|| format!("this processor has the widths {widths:?}"))
}

pub fn playouts(args: &PlayoutArgs, console: &Console) -> Outcome {
    let control = console.control().with_timeout(args.timeout);
    let mut loaded = args.rules.load(console, &control)?;
    let width = Width::available().into_iter().rfind(|width| args.width.is_none_or(|bits| bits == width.bits()));
    let width = width.filter(|_| loaded.game.is_compiled());
    let playouts = Playouts { count: args.count, seed: args.seed, threads: args.rules.threads(), width };
    control.report(Progress::Started { name: "playouts".to_owned() });
    let mut started = loaded.started;
    let tally = loaded.run(&control, &|game| note_fallback(game, console), |game| {
        playouts.prepare(game);
        started = Instant::now();
        playouts.run(game, &control)
    });
    loaded.started = started;
    let result = tally.map(|tally| {
        let seconds = loaded.started.elapsed().as_secs_f64();
        let mean = |total: u64| total as f64 / tally.plays as f64;
        let goals = || tally.goals.iter().copied().map(mean);
        let text = format!(
            "{} playouts in {} ({} a second)\nmean length {:.2}\nmean goal   {}\n",
            count(tally.plays),
            duration(seconds),
            count((tally.plays as f64 / seconds) as u64),
            mean(tally.steps),
            loaded.list_by_role(goals().map(|goal| format!("{goal:.2}"))),
        );
        (json!({"playouts": tally.plays, "mean_length": mean(tally.steps), "mean_goal": loaded.by_role(goals())}), text)
    });
    loaded.conclude(console, result)
}
