//! Runs matches between our players and players at URLs. A late or illegal move is replaced by a random legal one.

use std::time::Duration;

use super::MATCH_TYPE;
use super::protocol::{Conversation, Message, whole_seconds};
use crate::base::control::{Control, Cutoff, Progress};
use crate::base::parallel::on_threads;
use crate::game::machine::{Scores, Standing};
use crate::game::player::{BudgetedPlayer, Player};
use crate::game::playout::Stream;
use crate::game::session::Session;
use crate::game::stop::{Stop, too_long};
use crate::game::syntax::{Form, Node};
use crate::host::clock::unix_time;
use crate::host::http::Url;

const MAX_LENGTH: usize = 10_000;
/// For a message and its reply to travel.
const GRACE: Duration = Duration::from_millis(500);
/// Our own player prepares for at most this many moves' time, as waiting longer seldom solves a game.
const MOVES_OF_PREPARATION: u32 = 10;

#[derive(Clone, Debug)]
pub enum Contestant {
    /// Our player, on the clock.
    Search,
    /// Our tree search, with this many playouts for a move.
    Budgeted(u64),
    Random,
    Remote(Url),
}

#[derive(Clone, Copy)]
pub struct Timing {
    pub start_clock: Duration,
    pub play_clock: Duration,
}

/// One finished match.
pub struct Record {
    pub steps: Vec<Vec<String>>,
    pub scores: Scores,
    /// By role, how many of its moves were replaced.
    pub replaced: Vec<usize>,
}

enum Entrant {
    Search(Box<Player>),
    Budgeted(BudgetedPlayer),
    Random,
    Remote(Url),
}

pub struct Manager<'a> {
    session: Session,
    entrants: Vec<Entrant>,
    timing: Timing,
    random: Stream,
    draws: u64,
    control: &'a Control,
}

/// The players at URLs in the match under way: each one's role, place and conversation.
type Remotes = Vec<(usize, Url, Conversation)>;

fn word(text: String) -> Node {
    Node::new(0, 0, Form::Symbol(text.into()))
}

impl<'a> Manager<'a> {
    pub fn new(
        mut session: Session,
        contestants: Vec<Contestant>,
        timing: Timing,
        seed: u64,
        control: &'a Control,
    ) -> Self {
        let enter = |(contestant, number)| match contestant {
            Contestant::Search => {
                let mut player = Player::new(&session, Stream::new(seed, number).word(0));
                player.prepare(&mut session, timing.start_clock.min(timing.play_clock * MOVES_OF_PREPARATION), control);
                Entrant::Search(Box::new(player))
            }
            Contestant::Budgeted(playouts) => {
                Entrant::Budgeted(BudgetedPlayer::new(&session, playouts, Stream::new(seed, number).word(0)))
            }
            Contestant::Random => Entrant::Random,
            Contestant::Remote(url) => Entrant::Remote(url),
        };
        let entrants = contestants.into_iter().zip(1..).map(enter).collect();
        Self { session, entrants, timing, random: Stream::new(seed, 0), draws: 0, control }
    }

    /// Plays a match in which contestant `cast[role]` has each role.
    pub fn play(&mut self, cast: &[usize]) -> Result<Record, Stop> {
        self.session.restart();
        let mut remotes = self.remotes(cast);
        let mut replaced = vec![0; cast.len()];
        let scores = self.start(&mut remotes).and_then(|()| self.play_out(cast, &mut remotes, &mut replaced));
        exchange(&mut remotes, GRACE * 4, |_| {
            if scores.is_ok() { Message::Stop(self.last_step()) } else { Message::Abort }
        });
        let steps = (0..self.session.length()).map(|step| self.session.step(step)).collect();
        Ok(Record { steps, scores: scores?, replaced })
    }

    fn remotes(&self, cast: &[usize]) -> Remotes {
        let now = unix_time().as_micros();
        let remote = |(role, &entrant): (usize, &usize)| {
            let Entrant::Remote(url) = &self.entrants[entrant] else { return None };
            let (match_id, receiver) = (format!("match{now}"), format!("player{}", entrant + 1));
            Some((
                role,
                url.clone(),
                Conversation { dialect: self.session.sheet().dialect(), match_id, receiver, sent: 0 },
            ))
        };
        cast.iter().enumerate().filter_map(remote).collect()
    }

    fn start(&self, remotes: &mut Remotes) -> Result<(), Stop> {
        let (sheet, Timing { start_clock, play_clock }) = (self.session.sheet(), self.timing);
        let names = sheet.role_names();
        let start = |role: usize| Message::Start {
            role: word(names[role].clone()),
            rules: sheet.items.clone(),
            start_clock,
            play_clock,
        };
        for (role, reply) in exchange(remotes, whole_seconds(start_clock) + GRACE, start) {
            let problem = match reply.map(|body| body.to_string()) {
                Ok(body) if body.eq_ignore_ascii_case("ready") => continue,
                Ok(body) => format!("it says `{body:.40}`"),
                Err(problem) => problem,
            };
            return Err(Cutoff::Io(format!("the player of `{}` is not ready: {problem}", names[role])).into());
        }
        Ok(())
    }

    fn last_step(&self) -> Vec<Node> {
        self.session
            .length()
            .checked_sub(1)
            .map(|last| self.session.step(last).into_iter().map(word).collect())
            .unwrap_or_default()
    }

    fn play_out(&mut self, cast: &[usize], remotes: &mut Remotes, replaced: &mut [usize]) -> Result<Scores, Stop> {
        loop {
            if let Standing::Over(scores) = self.session.standing()? {
                return Ok(scores);
            }
            if self.session.length() == MAX_LENGTH {
                return Err(too_long("a match", MAX_LENGTH as u64).into());
            }
            let replies =
                exchange(remotes, whole_seconds(self.timing.play_clock) + GRACE, |_| Message::Play(self.last_step()));
            let mut choices = Vec::new();
            for seat in 0..self.session.sheet().seats() {
                let role = self.session.role_at(seat).unwrap_or_default();
                let choice = match (&mut self.entrants[cast[role]], replies.iter().find(|(sender, _)| *sender == role))
                {
                    (Entrant::Search(player), _) => {
                        Some(player.choose(&mut self.session, seat, self.timing.play_clock, self.control))
                    }
                    (Entrant::Budgeted(player), _) => Some(player.choose(&mut self.session, seat, self.control)?),
                    (_, Some((_, reply))) => {
                        let accepted = self.accept(seat, role, reply);
                        replaced[role] += usize::from(accepted.is_none());
                        accepted
                    }
                    (_, None) => None,
                };
                choices.push(choice.unwrap_or_else(|| self.random_move(seat)));
            }
            self.control.cutoff().map_or(Ok(()), Err)?;
            self.session.play(&choices)?;
        }
    }

    fn accept(&self, seat: usize, role: usize, reply: &Result<Node, String>) -> Option<usize> {
        let find = |made: Node| {
            self.session.find_move(seat, &made).ok_or_else(|| format!("`{:.80}` is not legal", made.to_string()))
        };
        let report = |problem| {
            let (name, step) = (self.session.sheet().role_names().swap_remove(role), self.session.length() + 1);
            self.control.report(Progress::Notice(format!("step {step}: `{name}` makes a random move, as {problem}")));
        };
        reply.clone().and_then(find).map_err(report).ok()
    }

    fn random_move(&mut self, seat: usize) -> usize {
        self.draws += 1;
        (self.random.word(self.draws) % self.session.move_counts()[seat] as u64) as usize
    }
}

/// Sends each player its message, all at once, and gives each one's role and reply.
fn exchange(
    remotes: &mut Remotes,
    time: Duration,
    message: impl Fn(usize) -> Message,
) -> Vec<(usize, Result<Node, String>)> {
    let texts: Vec<String> =
        remotes.iter_mut().map(|(role, _, conversation)| conversation.write(&message(*role))).collect();
    on_threads(remotes.len(), |number| {
        let (role, url, conversation) = &remotes[number];
        let headers = [("Sender", "GAMESERVER"), ("Receiver", &conversation.receiver), ("Content-Type", MATCH_TYPE)];
        let reply = url.post(&headers, &texts[number], time).map_err(|error| error.to_string());
        (*role, reply.and_then(|text| conversation.read_reply(&text)))
    })
}
