//! `game`: the commands for rulesheets.

mod analyse;
mod contest;
mod play;
mod playouts;
mod replay;
mod serve;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::arguments::{Execution, parse_seconds};
use super::{Console, Outcome, Refusal, files, language};
use crate::answer::{Answer, GameResult, LoadedGame};
use crate::base::control::Control;
use crate::check::Request;
use crate::game::{CONFIDENCE, Dialect};
use crate::host::http::Server;
use crate::host::memory;
use crate::report::text::escape_controls;
use crate::source::{Code, Diagnostic, Source};
use crate::verdict::Status;

const EXAMPLES: &str = "\
Examples:
  riscal-rs game play specs/tictactoe.kif                  play in the terminal
  riscal-rs game solve specs/hunter.hrf                    the best score, and how to get it
  riscal-rs game match specs/connect-four.hrf --games 10   the computer against a random player
  riscal-rs check specs/hunter.hrf                         prove that a game is well-formed";
const MAX_CLOCK: Duration = Duration::from_secs(86_400);

/// Count, solve and play the games of Gamemaster and GDL rulesheets
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Perft(analyse::PerftArgs),
    Solve(analyse::SolveArgs),
    Playouts(playouts::Args),
    Replay(replay::Args),
    Play(play::Args),
    Match(contest::Args),
    Serve(serve::Args),
}

pub fn run(args: &Args, console: &Console) -> Outcome {
    match &args.command {
        Command::Perft(args) => analyse::perft(args, console),
        Command::Solve(args) => analyse::solve(args, console),
        Command::Playouts(args) => playouts::run(args, console),
        Command::Replay(args) => replay::run(args, console),
        Command::Play(args) => play::run(args, console),
        Command::Match(args) => contest::run(args, console),
        Command::Serve(args) => serve::run(args, console),
    }
}

/// The rulesheet that a command runs, and how.
#[derive(clap::Args)]
struct Rules {
    /// The rulesheet, or `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    execution: Execution,
}

impl Rules {
    fn load(&self, console: &Console, control: &Control) -> Result<LoadedGame, Refusal> {
        self.load_within(memory::default_limit(), console, control)
    }

    fn load_within(&self, memory: Option<u64>, console: &Console, control: &Control) -> Result<LoadedGame, Refusal> {
        let source = files::load(&self.file)?;
        let Some(dialect) = language::dialect(console.language, &source) else {
            let error = Diagnostic::error(Code::Usage, format!("`{}` is no rulesheet", self.file.display()));
            return Err(error.help("if it is one, name its dialect with `--lang epilog` or `--lang kif`").into());
        };
        let mut loaded = LoadedGame::new(source, dialect, self.execution.engine, memory, control)?;
        loaded.game.threads = self.threads();
        loaded.note_fallback(console);
        Ok(loaded)
    }

    fn threads(&self) -> usize {
        Request { threads: self.execution.threads, ..Default::default() }.thread_count()
    }
}

impl LoadedGame {
    /// Prints a command's result, or why there is none.
    fn conclude(self, console: &Console, result: GameResult) -> Outcome {
        print(self.answer_on(console, result), console)
    }

    fn answer_on(mut self, console: &Console, result: GameResult) -> Answer {
        self.note_fallback(console);
        self.answer(result, console.json)
    }

    /// Grounding may fail before a command begins its work, or during it.
    fn note_fallback(&mut self, console: &Console) {
        if let Some(reason) = self.game.fallback().filter(|_| !console.json && !self.is_fallback_noted) {
            console.remark(&format!("note: running on the interpreter: {}\n", escape_controls(&reason)));
            self.is_fallback_noted = true;
        }
    }
}

/// `eval` on a rulesheet.
pub fn query(source: Source, dialect: Dialect, text: &str, request: &Request, console: &Console) -> Outcome {
    let control = console.control().with_timeout(request.timeout);
    print(LoadedGame::query(source, dialect, text, &control, console.json)?, console)
}

fn print(answer: Answer, console: &Console) -> Outcome {
    Ok(console.answer(answer.status, &answer.source, &answer.diagnostics, answer.fields, &answer.text))
}

impl From<Box<Answer>> for Refusal {
    fn from(refusal: Box<Answer>) -> Self {
        Self { source: refusal.source, diagnostics: refusal.diagnostics }
    }
}

/// What follows a mean.
fn interval_text([low, high]: [f64; 2], digits: usize) -> String {
    format!(" ({:.0}% CI {low:.digits$} to {high:.digits$})", 100.0 * CONFIDENCE)
}

fn parse_clock(text: &str) -> Result<Duration, String> {
    Some(parse_seconds(text)?).filter(|&clock| clock <= MAX_CLOCK).ok_or_else(|| "a clock is at most a day".to_owned())
}

/// Opens the socket of a server, and prints its URL.
fn listen(address: SocketAddr, console: &Console, purpose: &str) -> Result<Server, Diagnostic> {
    let server = Server::bind(address).map_err(|error| {
        Diagnostic::error(Code::Usage, format!("cannot listen on {address}: {error}"))
            .help("choose another `--port`; 0 takes a free one")
    })?;
    let url = format!("http://{}/", server.address);
    console.answer(
        Status::Holds,
        &Source::new("", ""),
        &[],
        json!({"url": url}),
        &format!("{purpose} {url} (Ctrl-C stops)\n"),
    );
    Ok(server)
}
