//! `game playouts`: random games.

use std::time::Duration;

use serde_json::{Value as Json, json};

use super::{Rules, interval_text, print};
use crate::answer::LoadedGame;
use crate::base::control::Progress;
use crate::cli::arguments::{parse_count, parse_seconds};
use crate::cli::{Console, Outcome};
use crate::game::{CONFIDENCE, FaultyPlay, Playouts, Stop, Width, find_board};
use crate::report::words::{count, counted, duration};
use crate::report::{json, text};
use crate::verdict::ValueNames;

/// So few would leave most of the wide registers empty, and are sooner played in plain ones.
const FEW_PLAYOUTS: u64 = 128;

/// Play many random games, and give their mean length and scores
#[derive(clap::Args)]
pub struct Args {
    /// How many games to play
    #[arg(long, value_name = "N", default_value = "100000", value_parser = parse_playouts)]
    count: u64,
    /// The same seed gives the same games, on every engine, width and thread count
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// The bits of the registers to use, or 1 for one game at a time [default: the widest that pays]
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

pub fn run(args: &Args, console: &Console) -> Outcome {
    let control = console.control().with_timeout(args.timeout);
    let mut loaded = args.rules.load(console, &control)?;
    let bits = args.width.or((args.count <= FEW_PLAYOUTS).then_some(64));
    let width = Width::available().into_iter().rfind(|width| bits.is_none_or(|bits| bits == width.bits()));
    let mut playouts = Playouts::new(args.count, args.seed, args.rules.threads(), width);
    control.report(Progress::Started { name: "playouts".to_owned() });
    match loaded.game.run(&control, |game, control| playouts.run(game, control)) {
        Ok(()) => {
            let summary = summarise(&playouts, &loaded);
            let mut answer = loaded.answer_on(console, Ok(summary));
            answer.fields["seconds"] = json!(playouts.seconds);
            print(answer, console)
        }
        Err(stop @ Stop::Fault(_)) if let Some(play) = playouts.faulty_play(&loaded.game, &control) => {
            show_fault(stop, play, loaded, console)
        }
        Err(stop) => loaded.conclude(console, Err(stop)),
    }
}

fn summarise(Playouts { totals, seconds, .. }: &Playouts, loaded: &LoadedGame) -> (Json, String) {
    let (plays, lengths, goals) = (totals.plays(), totals.lengths, || totals.goals.iter());
    let fields = json!({
        "playouts": plays,
        "mean_length": lengths.mean(),
        "mean_goal": loaded.by_role(goals().map(|goals| goals.mean())),
        "confidence": CONFIDENCE,
        "mean_length_interval": lengths.interval(),
        "mean_goal_interval": loaded.by_role(goals().map(|goals| goals.goal_interval())),
    });
    let text = format!(
        "{} in {} ({} a second)\nmean length {:.2}{}\nmean goal   {}\n",
        counted(plays, "playout"),
        duration(*seconds),
        count((plays as f64 / seconds) as u64),
        lengths.mean(),
        lengths.interval().map(|interval| interval_text(interval, 2)).unwrap_or_default(),
        loaded.list_by_role(goals().map(|goals| format!(
            "{:.2}{}",
            goals.mean(),
            interval_text(goals.goal_interval(), 2)
        ))),
    );
    (fields, text)
}

/// In JSON the play has `moves` too, so that `game replay` can read the whole document.
fn show_fault(stop: Stop, play: FaultyPlay, loaded: LoadedGame, console: &Console) -> Outcome {
    let FaultyPlay { number, moves, trace } = play;
    let moves: Json = moves.into_iter().map(|moves| loaded.by_seat(moves)).collect();
    let table = text::steps(&ValueNames::default(), find_board(&loaded.game).as_ref(), &trace, console.style);
    let mut answer = loaded.answer_on(console, Err(stop));
    answer.text =
        format!("Playout {} meets it after {}:\n{table}", count(number), counted(trace.length() as u64, "step"));
    answer.fields["failure"]["length"] = json!(trace.length());
    answer.fields["failure"]["trace"] = json::trace(&trace);
    answer.fields["playout"] = json!(number);
    answer.fields["moves"] = moves;
    print(answer, console)
}
