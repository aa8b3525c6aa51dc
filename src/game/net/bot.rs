//! Our player as a server, for one match at a time.
//!
//! Invariant: a request that gets an error changes nothing, so the match goes on.

use std::sync::{Arc, Mutex, PoisonError, TryLockError};
use std::time::Duration;

use super::protocol::{self, Framing, Message};
use super::{MATCH_TYPE, page_with_script};
use crate::base::control::Control;
use crate::game::machine::Game;
use crate::game::player::Player;
use crate::game::rules::ground_term;
use crate::game::rulesheet::Rulesheet;
use crate::game::session::Session;
use crate::game::syntax::{Dialect, Node};
use crate::host::clock::Instant;
use crate::host::http::{Request, Response, Server, Status};
use crate::source::Severity;

const BRIDGE: &str = include_str!("../../../page/game/bridge.html");
const BRIDGE_SCRIPT: &str = include_str!("../../../page/game/bridge.js");
const ANY_ORIGIN: [(&str, &str); 1] = [("Access-Control-Allow-Origin", "*")];
const PREFLIGHT: [(&str, &str); 3] = [
    ("Access-Control-Allow-Methods", "POST, GET, OPTIONS"),
    ("Access-Control-Allow-Headers", "Sender, Receiver, Content-Type, Accept"),
    ("Access-Control-Max-Age", "86400"),
];
/// A quarter of a clock is left for the reply to travel, but no more than this.
const MAX_MARGIN: Duration = Duration::from_secs(1);
/// A match whose manager has been silent for this much longer than its clocks is taken for abandoned.
const MAX_SILENCE: Duration = Duration::from_secs(600);

pub struct Bot {
    pub name: String,
    pub compiles: bool,
    pub threads: usize,
    pub seed: u64,
    /// The most time to think about a move, whatever the clock allows.
    pub max_think_time: Option<Duration>,
    /// Hears of matches, moves and errors.
    pub log: Box<dyn Fn(&str) + Sync>,
}

struct Match {
    id: Option<String>,
    session: Session,
    player: Player,
    role: usize,
    play_clock: Duration,
    abandoned_at: Instant,
}

impl Bot {
    pub fn serve(&self, server: &Server) -> ! {
        let current = Mutex::new(None);
        server.serve(&ANY_ORIGIN, &|request| self.respond(request, &current))
    }

    fn respond(&self, request: &Request, current: &Mutex<Option<Match>>) -> Response {
        let text = match (request.method.as_str(), request.path.as_str()) {
            ("OPTIONS", _) => return Response::ok(MATCH_TYPE, "").with(&PREFLIGHT),
            ("GET", "/bridge.html") => return page_with_script(BRIDGE, BRIDGE_SCRIPT),
            ("GET", _) => request.decoded_path().trim_start_matches('/').to_owned(),
            ("POST", _) => request.body.clone(),
            _ => return Response::error(Status::MethodNotAllowed, "send a message by POST"),
        };
        let received = Instant::now();
        let reply = protocol::read(&text).and_then(|(framing, message)| {
            self.handle(&framing, message, current, received).map(|body| framing.reply(&body))
        });
        reply.map(|reply| Response::ok(MATCH_TYPE, reply)).unwrap_or_else(|reason| {
            (self.log)(&format!("refused a message: {reason:.300}"));
            Response::error(Status::BadRequest, reason)
        })
    }

    /// The body of the reply, which is empty where there is none.
    fn handle(
        &self,
        framing: &Framing,
        message: Message,
        current: &Mutex<Option<Match>>,
        received: Instant,
    ) -> Result<String, String> {
        let is_classic = framing.dialect() == Dialect::Kif;
        let is_live = |held: &Option<Match>| held.as_ref().is_some_and(|held| received < held.abandoned_at);
        let is_busy =
            || current.try_lock().map_or_else(|error| matches!(error, TryLockError::WouldBlock), |held| is_live(&held));
        match message {
            Message::Ping => return Ok("ready".to_owned()),
            Message::Preview => return Ok(if is_busy() { "busy" } else { "ready" }.to_owned()),
            Message::Info => {
                return Ok(format!("((name {}) (status {}))", self.name, if is_busy() { "busy" } else { "available" }));
            }
            _ => {}
        }
        let mut current = current.lock().unwrap_or_else(PoisonError::into_inner);
        // Gamemaster's manager starts over without a word, but may not take over a classic match.
        let is_taken = is_live(&current) && (is_classic || current.as_ref().is_some_and(|held| held.id.is_some()));
        let own = current
            .as_mut()
            .filter(|held| held.id == framing.match_id() && held.session.sheet().dialect() == framing.dialect());
        match (message, own) {
            (Message::Start { role, rules, start_clock, play_clock }, _) if !is_taken => {
                let started = self.start(framing, &role, rules, received + usable(start_clock), play_clock)?;
                *current = Some(Match { abandoned_at: received + start_clock + MAX_SILENCE, ..started });
                Ok("ready".to_owned())
            }
            (Message::Play(moves), Some(own)) => self.play(own, &moves, received),
            (ending @ (Message::Stop(_) | Message::Abort), Some(_)) => {
                *current = None;
                (self.log)("the match is over");
                let reply = if matches!(ending, Message::Abort) { "aborted" } else { "done" };
                Ok(if is_classic { reply } else { "" }.to_owned())
            }
            (Message::Stop(_) | Message::Abort, None) if !is_classic => Ok(String::new()),
            (Message::Play(_), None) if !is_classic => Err("no match has been started".to_owned()),
            _ => Ok("busy".to_owned()),
        }
    }

    fn start(
        &self,
        framing: &Framing,
        role: &Node,
        rules: Vec<Node>,
        deadline: Instant,
        play_clock: Duration,
    ) -> Result<Match, String> {
        let left = || deadline.saturating_duration_since(Instant::now());
        let (sheet, diagnostics) = Rulesheet::from_items(framing.dialect(), rules, None);
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        let sheet = sheet.ok_or_else(|| errors.map(|error| error.message.as_str()).collect::<Vec<_>>().join("; "))?;
        let named = ground_term(&mut sheet.terms.clone(), role);
        let number = sheet
            .roles
            .iter()
            .position(|&known| Some(known) == named)
            .ok_or_else(|| format!("`{role}` is no role of this game"))?;
        let (sheet, control) = (Arc::new(sheet), Control::default());
        let mut game = if self.compiles {
            Game::compiled(sheet, None, &control.with_timeout(Some(left())))
        } else {
            Game::interpreted(sheet)
        };
        game.threads = self.threads;
        game.fallback().iter().for_each(|reason| (self.log)(reason));
        let mut session =
            Session::new(game, &control.with_timeout(Some(left() + play_clock))).map_err(|stop| stop.to_string())?;
        let mut player = Player::new(&session, self.seed);
        player.prepare(&mut session, self.think_time(left() / 2), &control);
        (self.log)(&format!("a match has started, with `{role}` as our role"));
        Ok(Match { id: framing.match_id(), session, player, role: number, play_clock, abandoned_at: deadline })
    }

    fn play(&self, own: &mut Match, moves: &[Node], received: Instant) -> Result<String, String> {
        let control = Control::default();
        own.session.set_control(&control.with_timeout(Some(own.play_clock + MAX_MARGIN)));
        if !moves.is_empty() {
            let step = own.session.find_step(moves)?;
            own.session.play(&step).map_err(|stop| stop.to_string())?;
        }
        own.abandoned_at = received + own.play_clock + MAX_SILENCE;
        let Some(seat) = own.session.seat_of(own.role).filter(|&seat| own.session.move_counts()[seat] > 0) else {
            return Ok(String::new());
        };
        let time = self.think_time(usable(own.play_clock).saturating_sub(received.elapsed()));
        let choice = own.player.choose(&mut own.session, seat, time, &control);
        let made = own.session.moves(seat).swap_remove(choice);
        (self.log)(&format!("step {}: {made}", own.session.length() + 1));
        Ok(made)
    }

    fn think_time(&self, available: Duration) -> Duration {
        self.max_think_time.map_or(available, |most| most.min(available))
    }
}

fn usable(clock: Duration) -> Duration {
    clock - MAX_MARGIN.min(clock / 4)
}
