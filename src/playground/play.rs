//! A game in play, behind the page of `game play --web`.

use std::time::Duration;

use serde_json::Value as Json;

use crate::base::control::Control;
use crate::game::{self, Action, Duel, Session, Table};
use crate::host::memory;
use crate::source::{Severity, Source};

/// The computer's time for a move.
const CLOCK: Duration = Duration::from_secs(1);

pub struct Game(Table);

impl Game {
    /// The person has the role with this number.
    pub fn new(source: Source, role: usize) -> Result<Self, String> {
        let dialect = game::detect(source.text(source.file().span)).ok_or("only a rulesheet can be played")?;
        let (sheet, said) = game::load(&source, dialect);
        let error = said.into_iter().find(|diagnostic| diagnostic.severity == Severity::Error);
        let sheet = sheet.ok_or_else(|| error.map(|error| error.message).unwrap_or_default())?;
        if role >= sheet.role_names().len() {
            return Err("the game has no such role".to_owned());
        }
        let control = Control::default();
        let game = game::Game::compiled(sheet.into(), memory::default_limit(), &control);
        let session = Session::new(game, &control).map_err(|stop| stop.to_string())?;
        Ok(Self(Table::new(Duel::new(session, role, CLOCK, 0), &source.file().name, false)))
    }

    pub fn act(&mut self, action: &str) -> Result<Json, String> {
        self.0.answer(Action::parse(action)?, &Control::default())
    }
}
