//! `game serve`: our player, for a match manager to call.

use std::io::Write;
use std::net::IpAddr;
use std::time::Duration;

use super::parse_clock;
use crate::cli::arguments::Execution;
use crate::cli::{Console, Outcome};
use crate::game::Bot;
use crate::report::text::escape_controls;
use crate::verdict::Engine;

/// Play in matches over HTTP, in the classic protocol or Gamemaster's
#[derive(clap::Args)]
pub struct Args {
    /// The port to listen on; 0 takes a free one
    #[arg(long, default_value_t = 9147)]
    port: u16,
    /// The address to listen on; anyone who can reach it can start a match
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: IpAddr,
    /// The name that the player gives
    #[arg(long, default_value = "riscal-rs", value_parser = parse_name)]
    name: String,
    /// Think for at most this long about a move [default: what the match's clock allows]
    #[arg(long, value_name = "SECONDS", value_parser = parse_clock)]
    clock: Option<Duration>,
    /// The seed of all random choices
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    execution: Execution,
}

fn parse_name(text: &str) -> Result<String, &'static str> {
    let is_word = !text.is_empty()
        && text.chars().all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character));
    is_word.then(|| text.to_owned()).ok_or("expected one word of letters, digits, `-`, `_` and `.`")
}

pub fn run(args: &Args, console: &Console) -> Outcome {
    let server = super::listen((args.host, args.port).into(), console, "Waiting for matches at")?;
    // A match matters more than its log.
    let log = Box::new(|event: &str| _ = writeln!(std::io::stderr(), "{}", escape_controls(event)));
    let compiles = args.execution.engine == Engine::Jit;
    let threads = args.execution.threads.unwrap_or_else(crate::host::cores);
    Bot { name: args.name.clone(), compiles, threads, seed: args.seed, max_think_time: args.clock, log }.serve(&server)
}
