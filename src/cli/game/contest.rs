//! `game match`: players against each other.

use std::time::Duration;

use serde_json::{Value as Json, json};

use super::{Rules, interval_text, parse_clock};
use crate::answer::LoadedGame;
use crate::base::control::Control;
use crate::cli::arguments::parse_count;
use crate::cli::{Console, Outcome};
use crate::game::{CONFIDENCE, Contestant, Ending, MAX_PLAYOUTS, Manager, Record, Sample, Session, Stop, Timing};
use crate::report::text::escape_controls;
use crate::report::words::count;
use crate::source::{Code, Diagnostic};

/// Let players play each other: our search, a random one, or any at a URL
#[derive(clap::Args)]
pub struct Args {
    /// `mcts`, `mcts:PLAYOUTS` (for a move, in place of the clock), `random` or a URL, once for each role in order [default: mcts, then random]
    #[arg(long = "player", value_name = "PLAYER", value_parser = parse_player)]
    players: Vec<(String, Contestant)>,
    /// How many games to play
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    games: u32,
    /// Move each player on to the next role after each game
    #[arg(long)]
    rotate: bool,
    /// The time for a move
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = parse_clock)]
    clock: Duration,
    /// The time to prepare
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_clock)]
    start_clock: Duration,
    /// The seed of all random choices; it fixes the match if each player is `mcts:PLAYOUTS` or `random`
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    rules: Rules,
}

fn parse_player(text: &str) -> Result<(String, Contestant), String> {
    let contestant = match text {
        "mcts" => Contestant::Search,
        "random" => Contestant::Random,
        _ if let Some(budget) = text.strip_prefix("mcts:") => {
            let playouts = parse_count(budget).ok().filter(|playouts| (1..=MAX_PLAYOUTS).contains(playouts));
            let problem = || format!("expected from 1 to {} playouts, as in `mcts:10000`", count(MAX_PLAYOUTS));
            Contestant::Budgeted(playouts.ok_or_else(problem)?)
        }
        _ => Contestant::Remote(
            text.parse()
                .map_err(|()| "expected `mcts`, `mcts:10000`, `random` or a URL such as http://127.0.0.1:9147")?,
        ),
    };
    Ok((text.to_owned(), contestant))
}

/// One player's results.
#[derive(Clone, Default)]
struct Standing {
    wins: u32,
    draws: u32,
    losses: u32,
    goals: Sample,
    replaced_moves: usize,
}

impl Standing {
    fn add(&mut self, record: &Record, role: usize) {
        let score = record.scores[role];
        match Ending::of(role, &record.scores) {
            Ending::Won => self.wins += 1,
            Ending::Drawn => self.draws += 1,
            Ending::Lost => self.losses += 1,
        }
        self.goals += Sample::of(score.into());
        self.replaced_moves += record.replaced[role];
    }
}

pub fn run(args: &Args, console: &Console) -> Outcome {
    let control = console.control();
    let loaded = args.rules.load(console, &control)?;
    let roles = loaded.game.sheet.role_names();
    let default = |role| {
        if role == 0 { ("mcts".to_owned(), Contestant::Search) } else { ("random".to_owned(), Contestant::Random) }
    };
    let players = if args.players.is_empty() { (0..roles.len()).map(default).collect() } else { args.players.clone() };
    if players.len() != roles.len() {
        let message = format!("the game needs one `--player` for each of its roles: {}", roles.join(", "));
        return Err(Diagnostic::error(Code::Usage, message).into());
    }
    let result = play_all(args, players, &loaded, console, &control);
    loaded.conclude(console, result)
}

fn play_all(
    args: &Args,
    players: Vec<(String, Contestant)>,
    loaded: &LoadedGame,
    console: &Console,
    control: &Control,
) -> Result<(Json, String), Stop> {
    let (names, contestants): (Vec<_>, Vec<_>) = players.into_iter().unzip();
    let timing = Timing { start_clock: args.start_clock, play_clock: args.clock };
    let mut manager =
        Manager::new(Session::new(loaded.game.clone(), control)?, contestants, timing, args.seed, control);
    let (mut standings, mut games) = (vec![Standing::default(); names.len()], Vec::new());
    for number in 0..args.games as usize {
        let mut cast: Vec<usize> = (0..names.len()).collect();
        cast.rotate_right(if args.rotate { number % names.len() } else { 0 });
        let record = manager.play(&cast)?;
        cast.iter().enumerate().for_each(|(role, &player)| standings[player].add(&record, role));
        if !console.json {
            let scores = cast.iter().zip(&record.scores).map(|(&player, score)| format!("({}) {score}", names[player]));
            console.print(&format!(
                "game {}: {} after {} steps\n",
                number + 1,
                loaded.list_by_role(scores),
                record.steps.len()
            ));
        }
        let moves: Json = record.steps.into_iter().map(|moves| loaded.by_seat(moves)).collect();
        games.push(json!({"players": loaded.by_role(cast), "goals": loaded.by_role(record.scores), "moves": moves}));
    }
    let mut text = String::new();
    let summarise = |(name, standing): (&String, Standing)| {
        let Standing { wins, draws, losses, goals, replaced_moves } = standing;
        let (mean, interval) = (goals.mean(), goals.goal_interval());
        text += &format!("{}: {wins} won, {draws} drawn, {losses} lost, mean goal {mean:.1}", escape_controls(name));
        text += &interval_text(interval, 1);
        text += &if replaced_moves > 0 { format!(", {replaced_moves} moves replaced\n") } else { "\n".to_owned() };
        json!({
            "name": name,
            "wins": wins,
            "draws": draws,
            "losses": losses,
            "mean_goal": mean,
            "mean_goal_interval": interval,
            "replaced_moves": replaced_moves,
        })
    };
    let players: Json = names.iter().zip(standings).map(summarise).collect();
    let roles = loaded.game.sheet.role_names();
    Ok((json!({"roles": roles, "players": players, "confidence": CONFIDENCE, "games": games}), text))
}
