//! A game as the page plays it: what the page can ask for, and what it shows. `page/game/view.d.ts` describes the JSON.
//!
//! Invariant: a step is made only from the view that the page names. So a second click, or a second tab, moves nobody.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::base::control::{Control, Cutoff};
use crate::game::duel::{Duel, Ending};
use crate::game::machine::Standing;
use crate::game::rulesheet::Answer;
use crate::game::session::Session;
use crate::game::stop::Stop;
use crate::game::syntax::parse_text;
use crate::verdict::{Board, Footprint};

const QUERY_TIME: Duration = Duration::from_secs(5);
/// With more moves than this, none is tried out to see which squares it changes.
const MOVES_TRIED: usize = 64;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Action {
    Look,
    Move {
        text: String,
        version: Option<u64>,
    },
    /// The computer makes the next step, for the person too.
    Advance {
        version: Option<u64>,
    },
    Hint {
        version: Option<u64>,
    },
    Undo,
    Restart,
    /// The page is to ask for no more steps, until it is told to resume.
    Stop,
    Resume,
    Ask {
        queries: Vec<String>,
    },
}

impl Action {
    pub fn parse(text: &str) -> Result<Self, String> {
        serde_json::from_str(text).map_err(|error| error.to_string())
    }

    /// Whether it makes the computer's thinking pointless.
    pub fn interrupts(&self) -> bool {
        matches!(self, Self::Undo | Self::Restart | Self::Stop)
    }
}

pub struct Table {
    duel: Duel,
    title: String,
    has_stylesheet: bool,
    /// Counts the changes of the game.
    version: u64,
    hint: Option<usize>,
    is_stopped: bool,
}

impl Table {
    pub fn new(duel: Duel, title: &str, has_stylesheet: bool) -> Self {
        Self { duel, title: title.to_owned(), has_stylesheet, version: 0, hint: None, is_stopped: false }
    }

    /// Does the action, and gives what the page shows then, or the answers to its queries.
    pub fn answer(&mut self, action: Action, control: &Control) -> Result<Json, String> {
        let waiting = self.duel.waiting_seat();
        match action {
            Action::Ask { queries } => return ask(&self.duel.session, &queries),
            Action::Look => {}
            Action::Move { version: Some(seen), .. }
            | Action::Advance { version: Some(seen) }
            | Action::Hint { version: Some(seen) }
                if seen != self.version => {}
            Action::Move { text, .. } => {
                let (session, seat) = (&self.duel.session, waiting.ok_or("it is not your turn")?);
                let node = parse_text(&text, session.sheet().dialect()).ok();
                let choice = node.and_then(|node| session.find_move(seat, &node));
                self.step(Some(choice.ok_or_else(|| format!("`{text:.80}` is not legal here"))?), control)?;
            }
            Action::Advance { .. } if self.duel.session.is_terminal() => {}
            Action::Advance { .. } => self.step(None, control)?,
            Action::Hint { .. } => {
                let hint = self.hint.or_else(|| waiting.map(|seat| self.duel.advice(seat, control)));
                self.hint = hint.filter(|_| control.cutoff().is_none());
            }
            Action::Undo => {
                self.note_change(false);
                self.duel.undo().map_err(|stop| stop.to_string())?;
            }
            Action::Restart => {
                self.note_change(false);
                self.duel.restart();
            }
            Action::Stop => self.note_change(true),
            Action::Resume => self.note_change(false),
        }
        Ok(self.view())
    }

    fn step(&mut self, choice: Option<usize>, control: &Control) -> Result<(), String> {
        match self.duel.step(choice, control) {
            Ok(()) => self.note_change(self.duel.long_run().is_some()),
            Err(Stop::Cutoff(Cutoff::Interrupted)) => {}
            Err(stop) => {
                // The same step would fail again.
                self.note_change(true);
                return Err(stop.to_string());
            }
        }
        Ok(())
    }

    fn note_change(&mut self, is_stopped: bool) {
        (self.version, self.hint, self.is_stopped) = (self.version + 1, None, is_stopped);
    }

    pub fn view(&mut self) -> Json {
        let standing = self.duel.session.standing();
        let seat = self.duel.waiting_seat();
        let (goals, ending) = match &standing {
            Ok(Standing::Over(scores)) => {
                (scores.iter().map(|score| Some(score.to_string())).collect(), Some(Ending::of(self.duel.role, scores)))
            }
            _ => (self.duel.goals(), None),
        };
        let board = self.duel.session.board().cloned().map(|board| draw(&board, &mut self.duel.session, seat));
        let session = &self.duel.session;
        let (names, facts) = (session.sheet().role_names(), session.facts());
        let before = session.previous_facts();
        let added = facts.iter().filter(|fact| before.as_ref().is_some_and(|before| !before.contains(fact)));
        json!({
            "version": self.version,
            "title": self.title,
            "hasStylesheet": self.has_stylesheet,
            "role": names[self.duel.role],
            "roles": names,
            "facts": facts,
            "added": added.collect::<Vec<_>>(),
            "board": board,
            "moves": seat.map(|seat| session.moves(seat)),
            "hint": self.hint,
            "history": (0..session.length()).map(|step| session.describe_step(step)).collect::<Vec<_>>(),
            "goals": goals,
            "ending": ending.map(|ending| json!({"name": ending.name(), "sentence": ending.sentence()})),
            "fault": standing.err().map(|fault| fault.message),
            "canUndo": self.duel.can_undo(),
            "isStopped": self.is_stopped,
        })
    }
}

/// The board, with the squares that the last step has changed, and those of each move of `seat`.
fn draw(board: &Board, session: &mut Session, seat: Option<usize>) -> Json {
    let facts = session.facts();
    let (squares, others) = board.squares(&facts);
    let changed = session.previous_facts().map(|before| board.changes(&before, &facts));
    let moves = seat.map(|seat| session.moves(seat)).unwrap_or_default();
    // What a move does is known only if nobody else has a choice.
    let can_try = moves.len() <= MOVES_TRIED && matches!(session.standing(), Ok(Standing::Turn { .. }));
    let footprints = moves.iter().enumerate().map(|(choice, text)| {
        let Footprint { path, line } = board.footprint(text, &squares, || {
            let after = can_try.then(|| session.facts_after(choice as u64).ok()).flatten();
            after.map(|after| board.changes(&facts, &after)).unwrap_or_default()
        });
        json!({"path": path, "line": line})
    });
    json!({
        "rows": board.rows,
        "columns": board.columns,
        "squares": squares,
        "others": others,
        "changed": changed.unwrap_or_default(),
        "footprints": footprints.collect::<Json>(),
    })
}

/// For each query of a stylesheet, the values of its variables in each answer.
fn ask(session: &Session, queries: &[String]) -> Result<Json, String> {
    let queries = queries.iter().map(|text| parse_text(text, session.sheet().dialect()).map_err(|error| error.message));
    let queries = queries.collect::<Result<Vec<_>, _>>()?;
    let answers = session.ask(&queries, &Control::default().with_timeout(Some(QUERY_TIME)));
    let bindings = |answers: Vec<Answer>| answers.into_iter().map(|it| Json::from_iter(it.values)).collect::<Json>();
    Ok(answers.map_err(|_| "the rules cannot answer it")?.into_iter().map(bindings).collect())
}
