//! A person in one role, and the computer in all the others.

use std::cmp::Ordering;
use std::time::Duration;

use super::player::Player;
use super::rulesheet::Answer;
use super::session::Session;
use super::solve::BEST_SCORE;
use super::stop::Stop;
use super::syntax::{Dialect, parse_text};
use crate::base::control::Control;

/// After so many steps in a row without the person, the game may have no end, and they are asked whether to go on.
const STEPS_UNASKED: usize = 1000;
/// For the scores in a state that is not terminal, which a game can do without.
const SCORING_TIME: Duration = Duration::from_millis(500);

/// How a game has ended for one role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Won,
    Drawn,
    Lost,
}

impl Ending {
    /// To win is to score more than all others; alone, it is to score the best there is.
    pub fn of(role: usize, scores: &[u8]) -> Self {
        let rival = scores.iter().enumerate().filter(|&(other, _)| other != role).map(|(_, score)| score).max();
        match rival.map_or(scores[role].cmp(&BEST_SCORE).then(Ordering::Greater), |rival| scores[role].cmp(rival)) {
            Ordering::Greater => Self::Won,
            Ordering::Equal => Self::Drawn,
            Ordering::Less => Self::Lost,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Won => "won",
            Self::Drawn => "drawn",
            Self::Lost => "lost",
        }
    }

    /// As it is told to the person.
    pub fn sentence(self) -> &'static str {
        match self {
            Self::Won => "You won.",
            Self::Drawn => "The game is drawn.",
            Self::Lost => "You lost.",
        }
    }
}

#[derive(Clone)]
struct Step {
    choices: Vec<usize>,
    /// The game waited for the person here.
    was_asked: bool,
}

pub struct Duel {
    /// Steps are made and taken back through the duel, which keeps track of them.
    pub session: Session,
    pub role: usize,
    player: Player,
    clock: Duration,
    steps: Vec<Step>,
    /// The plays that restarts have ended, the latest last.
    abandoned: Vec<Vec<Step>>,
}

impl Duel {
    pub fn new(session: Session, role: usize, clock: Duration, seed: u64) -> Self {
        Self { player: Player::new(&session, seed), session, role, clock, steps: Vec::new(), abandoned: Vec::new() }
    }

    /// The person's seat, if the next step waits for them. In KIF their only move is made for them.
    pub fn waiting_seat(&self) -> Option<usize> {
        let least = if self.session.sheet().dialect() == Dialect::Kif { 2 } else { 1 };
        let seat = self.session.standing().ok().and(self.session.seat_of(self.role));
        seat.filter(|&seat| self.session.move_counts()[seat] >= least)
    }

    /// The number of steps since the person was last asked, each time that it has grown by [`STEPS_UNASKED`].
    pub fn long_run(&self) -> Option<usize> {
        let run = self.steps.iter().rev().take_while(|step| !step.was_asked).count();
        (run > 0 && run.is_multiple_of(STEPS_UNASKED)).then_some(run)
    }

    /// What the computer would play in `seat`.
    pub fn advice(&mut self, seat: usize, control: &Control) -> usize {
        self.player.choose(&mut self.session, seat, self.clock, control)
    }

    /// Makes a step in a state that is not terminal, with the person's `choice` if they have one. If `control` ends the
    /// computer's thinking, there is no step.
    pub fn step(&mut self, choice: Option<usize>, control: &Control) -> Result<(), Stop> {
        self.session.standing()?;
        let waiting = self.waiting_seat();
        let seats = 0..self.session.sheet().seats();
        let choose = |seat| choice.filter(|_| waiting == Some(seat)).unwrap_or_else(|| self.advice(seat, control));
        let choices = seats.map(choose).collect();
        match control.cutoff() {
            Some(cutoff) => Err(cutoff.into()),
            None => self.make(Step { choices, was_asked: waiting.is_some() }),
        }
    }

    fn make(&mut self, step: Step) -> Result<(), Stop> {
        self.session.play(&step.choices)?;
        self.steps.push(step);
        Ok(())
    }

    fn last_asked(&self) -> Option<usize> {
        self.steps.iter().rposition(|step| step.was_asked)
    }

    pub fn can_undo(&self) -> bool {
        self.last_asked().is_some() || !self.abandoned.is_empty()
    }

    /// Goes back to before the person's last move or restart.
    pub fn undo(&mut self) -> Result<(), Stop> {
        if let Some(length) = self.last_asked() {
            self.go_back_to(length);
        } else if let Some(steps) = self.abandoned.pop() {
            self.go_back_to(0);
            // If that is interrupted, as by a second undo, the restart can still be undone.
            steps.iter().cloned().try_for_each(|step| self.make(step)).inspect_err(|_| {
                self.go_back_to(0);
                self.abandoned.push(steps.clone());
            })?;
        }
        Ok(())
    }

    pub fn restart(&mut self) {
        // A second restart in a row leaves the first to be undone.
        let is_worth_keeping = self.last_asked().is_some();
        let steps = self.go_back_to(0);
        if is_worth_keeping {
            self.abandoned.push(steps);
        }
    }

    /// Gives the steps that it takes back.
    fn go_back_to(&mut self, length: usize) -> Vec<Step> {
        while self.session.length() > length && self.session.undo() {}
        self.steps.split_off(length)
    }

    /// Each role's goal value in this state, where the rules give it just one. They owe none before the end.
    pub fn goals(&self) -> Vec<Option<String>> {
        let (dialect, names) = (self.session.sheet().dialect(), self.session.sheet().role_names());
        let query =
            |name| if dialect == Dialect::Kif { format!("(goal {name} ?v)") } else { format!("goal({name},V)") };
        let queries: Vec<_> = names.iter().filter_map(|name| parse_text(&query(name), dialect).ok()).collect();
        let answers = self.session.ask(&queries, &Control::default().with_timeout(Some(SCORING_TIME)));
        let Some(answers) = answers.ok().filter(|answers| answers.len() == names.len()) else {
            return vec![None; names.len()];
        };
        let only = |mut answers: Vec<Answer>| Some(answers.pop().filter(|_| answers.is_empty())?.values.pop()?.1);
        answers.into_iter().map(only).collect()
    }
}
