//! What the rules say of one state, and whether a well-formed game could have it.

use smallvec::SmallVec;

use super::Joint;
use crate::game::rules::Call;
use crate::game::rulesheet::Rulesheet;
use crate::game::stop::Fault;
use crate::game::syntax::Dialect;
use crate::game::term::{Term, Terms};

/// A goal value for each role.
pub type Scores = SmallVec<[u8; 8]>;
/// The binary digits of a goal value.
pub const SCORE_BITS: usize = 7;

#[derive(Clone, Debug, Default)]
pub struct Position {
    pub is_terminal: bool,
    /// The query of `--find` has an answer here.
    pub is_sought: bool,
    /// The legal moves of each seat, in the order of [`Terms::compare`]; none in a terminal state.
    pub choices: Vec<Vec<Term>>,
    /// In Epilog, whom `control` names in a state that is not terminal.
    pub control: SmallVec<[Term; 2]>,
    /// In a terminal state, each goal value with the number of its role.
    pub goals: SmallVec<[(u32, Term); 2]>,
}

/// A position of a well-formed game.
pub enum Standing {
    Over(Scores),
    /// One role decides: the others, if they move at all, have one move each.
    Turn {
        role: usize,
    },
    /// At least these two roles have a choice.
    Simultaneous(usize, usize),
}

impl Position {
    pub(super) fn reset(&mut self, is_terminal: bool, seats: usize) {
        self.is_terminal = is_terminal;
        self.choices.resize(seats, Vec::new());
        self.choices.iter_mut().for_each(Vec::clear);
        self.control.clear();
        self.goals.clear();
    }

    /// How many joint moves there are. It saturates.
    pub fn step_count(&self) -> u64 {
        self.choices.iter().fold(1, |count, moves| count.saturating_mul(moves.len() as u64))
    }

    /// The joint move of this number. The last seat's move varies fastest.
    pub fn joint(&self, mut step: u64) -> Joint {
        let mut joint = Joint::new();
        for moves in self.choices[1..].iter().rev() {
            joint.push(moves[(step % moves.len() as u64) as usize]);
            step /= moves.len() as u64;
        }
        joint.push(self.choices[0][step as usize]);
        joint.reverse();
        joint
    }

    pub fn goals_of(&self, role: usize) -> impl Iterator<Item = Term> {
        self.goals.iter().filter(move |&&(owner, _)| owner as usize == role).map(|&(_, value)| value)
    }

    /// The role that makes the moves of `seat`.
    pub fn role_at(&self, seat: usize, sheet: &Rulesheet) -> Option<usize> {
        match (sheet.dialect(), self.control.as_slice()) {
            (Dialect::Kif, _) => Some(seat),
            (Dialect::Epilog, [only]) => sheet.roles.iter().position(|role| role == only),
            (Dialect::Epilog, _) => None,
        }
    }

    pub fn standing(&self, sheet: &Rulesheet, terms: &Terms) -> Result<Standing, Fault> {
        if self.is_terminal {
            return (0..sheet.roles.len())
                .map(|role| self.score(role, sheet, terms))
                .collect::<Result<_, _>>()
                .map(Standing::Over);
        }
        let calls = &sheet.rules.calls;
        let Some(first) = self.role_at(0, sheet) else {
            let message = match self.control.as_slice() {
                [] => "no role is in control of a state that is not terminal".to_owned(),
                [only] => format!("`{}` is in control, but is no role", terms.show(*only)),
                several => format!("several are in control at once: {}", list(terms, several.to_vec())),
            };
            return Err(fault(sheet, calls.control, message));
        };
        if let Some(seat) = self.choices.iter().position(Vec::is_empty) {
            let role = terms.show(sheet.roles[first + seat]);
            return Err(fault(
                sheet,
                calls.legal,
                format!("`{role}` has no legal move in a state that is not terminal"),
            ));
        }
        let mut choosing = (0..self.choices.len()).filter(|&seat| self.choices[seat].len() > 1);
        Ok(match (choosing.next(), choosing.next()) {
            (Some(one), Some(other)) => Standing::Simultaneous(one, other),
            (seat, _) => Standing::Turn { role: first + seat.unwrap_or(0) },
        })
    }

    fn score(&self, role: usize, sheet: &Rulesheet, terms: &Terms) -> Result<u8, Fault> {
        let mut values = self.goals_of(role);
        let problem = match (values.next(), values.next()) {
            (None, _) if sheet.dialect() == Dialect::Epilog => return Ok(0),
            (None, _) => "no goal value".to_owned(),
            (Some(value), None) => match terms.score(value) {
                Some(score) => return Ok(score),
                None => format!("the goal value `{}`, which is no integer from 0 to 100,", terms.show(value)),
            },
            (Some(_), Some(_)) => format!("several goal values ({})", list(terms, self.goals_of(role).collect())),
        };
        let message = format!("`{}` has {problem} in a terminal state", terms.show(sheet.roles[role]));
        let (rules, named) = (&sheet.rules, sheet.roles[role]);
        let places =
            self.goals_of(role).filter_map(|value| rules.place_of_answer(rules.calls.goal, &[named, value], terms));
        let place = places.min().or_else(|| rules.place_of_answer(rules.calls.goal, &[named], terms));
        Err(Fault::ill_formed(message, place.or_else(|| rules.place_of(rules.calls.goal))))
    }
}

fn list(terms: &Terms, mut items: Vec<Term>) -> String {
    terms.sort(&mut items);
    items.into_iter().map(|item| terms.show(item)).collect::<Vec<_>>().join(", ")
}

fn fault(sheet: &Rulesheet, call: Call, message: String) -> Fault {
    Fault::ill_formed(message, sheet.rules.place_of(call))
}
