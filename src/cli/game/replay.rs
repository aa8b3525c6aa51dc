//! `game replay`: follows recorded plays, and says what the rules make of them.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Rules;
use crate::answer::LoadedGame;
use crate::cli::{Console, Outcome, files};
use crate::game::{self, Session, Standing, Stop};
use crate::source::{Code, Diagnostic};

/// Follow recorded plays, and give the number of legal moves at each step and the final scores
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    rules: Rules,
    /// A file with a JSON object for each play, such as {"moves": ["mark(1,1)"]}; in KIF each step is a list
    plays: PathBuf,
}

#[derive(Deserialize)]
struct RecordedPlay {
    /// The steps that come before a solution's line.
    #[serde(default)]
    after: Vec<Step>,
    #[serde(alias = "line")]
    moves: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Step {
    One(String),
    ByRole(Vec<String>),
}

enum Problem {
    Illegal(String),
    Stopped(Stop),
}

pub fn run(args: &Args, console: &Console) -> Outcome {
    let refusal = |reason: String| Diagnostic::error(Code::Usage, format!("in `{}`: {reason}", args.plays.display()));
    let recorded = files::load(&args.plays)?;
    let plays = serde_json::Deserializer::from_str(recorded.text(recorded.file().span)).into_iter();
    let plays: Vec<RecordedPlay> = plays.collect::<Result<_, _>>().map_err(|error| refusal(error.to_string()))?;
    let control = console.control();
    let loaded = args.rules.load(console, &control)?;
    let mut session = match Session::new(loaded.game.clone(), &control) {
        Ok(session) => session,
        Err(stop) => return loaded.conclude(console, Err(stop)),
    };
    let (mut results, mut text) = (Vec::new(), String::new());
    for (play, number) in plays.iter().zip(1..) {
        match follow(&loaded, &mut session, play) {
            Ok((fields, ending)) => {
                results.push(fields);
                text += &format!("play {number}: after {} steps, {ending}\n", session.length());
            }
            Err(Problem::Illegal(reason)) => {
                return Err(refusal(format!("play {number}, step {}: {reason}", session.length() + 1)).into());
            }
            Err(Problem::Stopped(stop)) => return loaded.conclude(console, Err(stop)),
        }
    }
    let fields = json!({"roles": loaded.game.sheet.role_names(), "plays": results});
    loaded.conclude(console, Ok((fields, text)))
}

fn follow(loaded: &LoadedGame, session: &mut Session, play: &RecordedPlay) -> Result<(Json, String), Problem> {
    session.restart();
    let mut legal = Vec::new();
    for step in play.after.iter().chain(&play.moves) {
        let moves = match step {
            Step::One(made) => std::slice::from_ref(made),
            Step::ByRole(moves) => moves,
        };
        let nodes =
            moves.iter().map(|made| game::parse_text(made, session.sheet().dialect()).map_err(|error| error.message));
        let choices = nodes
            .collect::<Result<Vec<_>, _>>()
            .and_then(|nodes| session.find_step(&nodes))
            .map_err(Problem::Illegal)?;
        legal.push(loaded.by_seat(session.move_counts()));
        session.play(&choices).map_err(Problem::Stopped)?;
    }
    Ok(match session.standing().map_err(|fault| Problem::Stopped(fault.into()))? {
        Standing::Over(scores) => {
            (json!({"legal": legal, "goals": loaded.by_role(scores.clone())}), loaded.list_by_role(scores))
        }
        _ => (json!({"legal": legal, "goals": null}), "the game goes on".to_owned()),
    })
}
