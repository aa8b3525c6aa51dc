//! `game play`: a person against the computer.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::{Rules, parse_clock};
use crate::answer::LoadedGame;
use crate::base::control::Control;
use crate::cli::{Console, Outcome, Refusal, files};
use crate::game::{self, Dialect, Duel, Session, Standing, Stop};
use crate::report::text::{self, escape_controls};
use crate::source::{Code, Diagnostic};

const HELP: &str = "Type a move or its number; or hint, undo, restart, quit.\n";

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
        let text = scores
            .as_ref()
            .map_or(String::new(), |scores| format!("The game is over: {}\n", loaded.list_by_role(scores)));
        (json!({"moves": moves, "goals": scores.map(|scores| loaded.by_role(scores))}), text)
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
        let mut choice = None;
        if let Some(seat) = duel.waiting_seat() {
            show(&duel.session);
            say(&text::numbered(&duel.session.moves(seat), console.style));
            match read_reply(duel, seat, say) {
                Reply::Move(made) => choice = Some(made),
                Reply::WentBack => continue,
                Reply::Quit => return Ok(None),
            }
        }
        duel.step(choice)?;
        say(&format!("{}\n", escape_controls(&duel.session.describe_step(duel.session.length() - 1))));
    }
}

enum Reply {
    Move(usize),
    WentBack,
    Quit,
}

fn read_reply(duel: &mut Duel, seat: usize, say: &dyn Fn(&str)) -> Reply {
    let moves = duel.session.moves(seat);
    loop {
        say("> ");
        let Some(Ok(line)) = std::io::stdin().lines().next() else { return Reply::Quit };
        let line = line.trim();
        match (duel.session.typed_move(seat, line), line) {
            (Some(choice), _) => return Reply::Move(choice),
            (_, "quit") => return Reply::Quit,
            (_, "undo" | "restart") => {
                if line == "undo" {
                    duel.undo()
                } else {
                    duel.session.restart()
                }
                return Reply::WentBack;
            }
            (_, "hint") => say(&format!("The computer would play {}\n", escape_controls(&moves[duel.advice(seat)]))),
            (_, "" | "help") => say(HELP),
            _ => say(&format!("`{}` is not legal here. {HELP}", escape_controls(line))),
        }
    }
}
