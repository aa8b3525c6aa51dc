//! The moves that lead to the position to solve, as a person writes them.

use std::sync::Arc;

use crate::base::control::Control;
use crate::game::machine::{Game, Standing};
use crate::game::session::Session;
use crate::game::stop::Stop;
use crate::game::syntax::{Form, Node, parse_text};

/// The number of each step among those of its state, which is the same on every machine.
#[derive(Default)]
pub struct Opening {
    pub(super) steps: Vec<u64>,
}

pub enum OpeningError {
    /// What is wrong with the text, and the moves that could have stood there.
    Refused(String, Vec<String>),
    Stopped(Stop),
}

impl From<Stop> for OpeningError {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl Opening {
    /// Blanks or commas part the moves. In KIF a step is a move for each role, in parentheses or not, or only the move of
    /// the role that has a choice.
    pub fn read(game: &Game, text: &str, control: &Control) -> Result<Self, OpeningError> {
        let parse = |phrase| {
            let refusal = |message| OpeningError::Refused(format!("cannot read `{phrase}`: {message}"), Vec::new());
            parse_text(phrase, game.sheet.dialect()).map_err(|error| refusal(error.message))
        };
        let moves = phrases(text).map(parse).collect::<Result<Vec<_>, _>>()?;
        let (mut rest, mut steps) = (&moves[..], Vec::new());
        if rest.is_empty() {
            return Ok(Self::default());
        }
        let mut session = Session::new(Game::interpreted(Arc::clone(&game.sheet)), control)?;
        while let Some(first) = rest.first() {
            let standing = session.standing().map_err(Stop::from)?;
            let counts = session.move_counts();
            let Some((choices, used)) = next_step(&session, rest) else {
                let problem = match standing {
                    Standing::Over(_) => format!("the game is over before `{first}`"),
                    Standing::Turn { .. } => format!("`{first}` is not legal here"),
                    Standing::Simultaneous(..) => format!("it needs a legal move for each role, from `{first}` on"),
                };
                let seats =
                    (0..counts.len()).filter(|&seat| counts[seat] > 1 || counts.iter().all(|&count| count == 1));
                let legal = seats.flat_map(|seat| session.moves(seat)).collect();
                return Err(OpeningError::Refused(format!("step {}: {problem}", steps.len() + 1), legal));
            };
            let digits = choices.iter().zip(counts);
            steps.push(
                digits.fold(0_u64, |step, (&choice, count)| {
                    step.saturating_mul(count as u64).saturating_add(choice as u64)
                }),
            );
            session.play(&choices)?;
            rest = &rest[used..];
        }
        Ok(Self { steps })
    }
}

/// The choice of each seat in the step that `written` starts with, and how many of its items that takes.
fn next_step(session: &Session, written: &[Node]) -> Option<(Vec<usize>, usize)> {
    let counts = session.move_counts();
    let in_turn = || Some((session.find_step(written.get(..counts.len())?).ok()?, counts.len()));
    let grouped = || match &written[0].form {
        Form::Group(moves) => Some((session.find_step(moves).ok()?, 1)),
        _ => None,
    };
    let alone = |seat: usize| {
        let mut choices = vec![0; counts.len()];
        choices[seat] = session.find_move(seat, &written[0])?;
        (0..counts.len()).all(|other| other == seat || counts[other] == 1).then_some((choices, 1))
    };
    in_turn().or_else(grouped).or_else(|| (0..counts.len()).find_map(alone))
}

/// The parts of `text` between the blanks and commas that are in no brackets and no string.
fn phrases(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_quoted) = (0_usize, false);
    let parts = text.split(move |character: char| {
        match character {
            '"' => is_quoted = !is_quoted,
            '(' | '[' if !is_quoted => depth += 1,
            ')' | ']' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && !is_quoted && (character == ',' || character.is_whitespace())
    });
    parts.filter(|part| !part.is_empty())
}
