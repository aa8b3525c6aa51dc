//! `game play`: a person against the computer.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::{Rules, parse_clock};
use crate::answer::LoadedGame;
use crate::base::control::Control;
use crate::cli::{Console, Outcome, Refusal, files};
use crate::game::{self, Dialect, Duel, Ending, Session, Standing, Stop};
use crate::report::text::{self, escape_controls};
use crate::source::{Code, Diagnostic};

const HELP: &str = "Type a move or its number; or hint, undo, restart, quit.\n";
const GOING_ON: &str = "Press Enter to go on; or type undo, restart, quit.\n";

/// Play against the computer, in the terminal or in a browser
#[derive(clap::Args)]
pub struct Args {
    /// The role that you play [default: the first]
    #[arg(long, value_name = "NAME")]
    role: Option<String>,
    /// The computer's time for a move
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = parse_clock)]
    clock: Duration,
    /// The seed of the computer's random choices
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Serve a page to play on, to this computer only
    #[arg(long)]
    web: bool,
    /// The port of --web [default: a free one]
    #[arg(long, requires = "web")]
    port: Option<u16>,
    /// Draw the page's board with this Gamemaster stylesheet
    #[arg(long, value_name = "FILE", requires = "web")]
    stylesheet: Option<PathBuf>,
    #[command(flatten)]
    rules: Rules,
}

pub fn run(args: &Args, console: &Console) -> Outcome {
    // Ctrl-C keeps its usual meaning here, as there is no result to save.
    let control = Control::default();
    let mut loaded = args.rules.load(console, &control)?;
    let role = role_number(&loaded, args.role.as_deref())?;
    let mut duel = match Session::new(loaded.game.clone(), &control) {
        Ok(session) => Duel::new(session, role, args.clock, args.seed),
        Err(stop) => return loaded.conclude(console, Err(stop)),
    };
    if !console.json {
        console.print_diagnostics(&loaded.source, &std::mem::take(&mut loaded.diagnostics));
    }
    if args.web {
        return serve(args, duel, console);
    }
    // With `--json`, standard output is kept for the result.
    let say = |text: &str| if console.json { console.remark(text) } else { console.print(text) };
    say(&format!("You are {}. {HELP}", escape_controls(&loaded.game.sheet.role_names()[role])));
    let result = converse(&mut duel, console, &say).map(|scores| {
        let moves: Json = (0..duel.session.length()).map(|step| loaded.by_seat(duel.session.step(step))).collect();
        let ending = scores.as_ref().map(|scores| Ending::of(role, scores));
        let text = scores.as_ref().zip(ending).map_or(String::new(), |(scores, ending)| {
            format!("The game is over: {}\n{}\n", loaded.list_by_role(scores), ending.sentence())
        });
        let goals = scores.map(|scores| loaded.by_role(scores));
        (json!({"moves": moves, "goals": goals, "outcome": ending.map(Ending::name)}), text)
    });
    loaded.conclude(console, result)
}

fn role_number(loaded: &LoadedGame, wanted: Option<&str>) -> Result<usize, Diagnostic> {
    let (names, Some(wanted)) = (loaded.game.sheet.role_names(), wanted) else { return Ok(0) };
    let exact = names.iter().position(|name| name == wanted);
    exact.or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted))).ok_or_else(|| {
        Diagnostic::error(Code::Usage, format!("`{wanted}` is no role of this game"))
            .help(format!("its roles are {}", names.join(", ")))
    })
}

fn serve(args: &Args, duel: Duel, console: &Console) -> Outcome {
    if args.stylesheet.is_some() && duel.session.sheet().dialect() == Dialect::Kif {
        return Err(Refusal::from(Diagnostic::error(
            Code::Usage,
            "a Gamemaster stylesheet needs a rulesheet in Epilog, not in KIF",
        )));
    }
    let stylesheet = args.stylesheet.as_deref().map(files::load).transpose()?;
    let server = super::listen((Ipv4Addr::LOCALHOST, args.port.unwrap_or(0)).into(), console, "Play at")?;
    let title = args.rules.file.file_stem().unwrap_or_default().to_string_lossy();
    game::serve_page(&server, duel, &title, stylesheet.as_ref().map(|source| source.text(source.file().span)))
}

/// Plays to the end and gives the scores, unless the person leaves first.
fn converse(duel: &mut Duel, console: &Console, say: &dyn Fn(&str)) -> Result<Option<Vec<u8>>, Stop> {
    let show =
        |session: &Session| say(&format!("\n{}", text::position(&session.facts(), session.board(), console.style)));
    loop {
        if let Standing::Over(scores) = duel.session.standing()? {
            show(&duel.session);
            return Ok(Some(scores.to_vec()));
        }
        let reply = if let Some(seat) = duel.waiting_seat() {
            show(&duel.session);
            say(&text::numbered(&duel.session.moves(seat), console.style));
            read_reply(duel, Some(seat), HELP, say)
        } else if let Some(steps) = duel.long_run() {
            show(&duel.session);
            say(&format!("You have had no choice for {steps} steps, so the game may have no end. {GOING_ON}"));
            read_reply(duel, None, GOING_ON, say)
        } else {
            Reply::Step(None)
        };
        match reply {
            Reply::Step(choice) => {
                duel.step(choice, &Control::default())?;
                say(&format!("{}\n", escape_controls(&duel.session.describe_step(duel.session.length() - 1))));
            }
            Reply::Undo => duel.undo()?,
            Reply::Restart => duel.restart(),
            Reply::Quit => return Ok(None),
        }
    }
}

enum Reply {
    /// With the person's move, if they have one.
    Step(Option<usize>),
    Undo,
    Restart,
    Quit,
}

/// `seat` is the person's, if they have a move to make.
fn read_reply(duel: &mut Duel, seat: Option<usize>, help: &str, say: &dyn Fn(&str)) -> Reply {
    loop {
        say("> ");
        let Some(Ok(line)) = std::io::stdin().lines().next() else { return Reply::Quit };
        let line = line.trim();
        if let Some(choice) = seat.and_then(|seat| duel.session.typed_move(seat, line)) {
            return Reply::Step(Some(choice));
        }
        match (line, seat) {
            ("quit", _) => return Reply::Quit,
            ("undo", _) if duel.can_undo() => return Reply::Undo,
            ("undo", _) => say("There is nothing to undo.\n"),
            ("restart", _) => return Reply::Restart,
            ("hint", Some(seat)) => {
                let choice = duel.advice(seat, &Control::default());
                say(&format!("The computer would play {}\n", escape_controls(&duel.session.moves(seat)[choice])));
            }
            ("", None) => return Reply::Step(None),
            ("" | "help", _) => say(help),
            _ => say(&format!("`{}` is not legal here. {help}", escape_controls(line))),
        }
    }
}
