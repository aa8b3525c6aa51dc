//! A few of the states that the interpreter has seen, kept with their questions so that they can be asked again.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::attempt::Deadline;
use super::{Interpreter, Part};
use crate::game::rules::Call;
use crate::game::term::Term;

const SAMPLE_SIZE: usize = 12;
/// A search asks about each move of a state, but a few say enough.
const MAX_QUESTIONS: usize = 16;

#[derive(Clone)]
pub enum Question {
    Call(Call),
    Moves(SmallVec<[Term; 4]>),
}

/// A state, and what was asked in it.
#[derive(Clone)]
pub struct Episode {
    facts: Vec<Term>,
    questions: Vec<Question>,
    /// The work that it took in play.
    pub work: u64,
}

/// The work of an episode, and that of each clause with the calls that it made.
#[derive(Default)]
pub struct Profile {
    pub total: u64,
    /// By procedure and clause.
    pub clauses: Vec<Vec<u64>>,
}

/// Picks episodes at intervals of work, so that a rare state that costs much is as likely as many cheap ones.
#[derive(Default)]
pub struct Recorder {
    /// Those of the current state.
    questions: Vec<Question>,
    /// The work of all episodes so far, and its value at which to keep the next.
    pub played: u64,
    next_pick: u64,
    /// From about the later half of that work.
    pub episodes: VecDeque<Episode>,
}

impl Profile {
    #[inline(never)]
    pub fn add(&mut self, procedure: usize, clause: usize, work: u64) {
        if self.clauses.len() <= procedure {
            self.clauses.resize(procedure + 1, Vec::new());
        }
        let clauses = &mut self.clauses[procedure];
        clauses.resize(clauses.len().max(clause + 1), 0);
        clauses[clause] += work;
    }

    pub fn of(&self, procedure: usize, clause: usize) -> u64 {
        self.clauses.get(procedure).and_then(|clauses| clauses.get(clause)).copied().unwrap_or(0)
    }
}

impl Recorder {
    pub fn note(&mut self, question: Question) {
        if self.questions.len() < MAX_QUESTIONS {
            self.questions.push(question);
        }
    }

    pub fn end_episode(&mut self, facts: &[Term], work: u64) {
        self.played += work;
        if self.played >= self.next_pick {
            self.next_pick = self.played + self.played / 16;
            self.episodes.truncate(SAMPLE_SIZE - 1);
            self.episodes.push_front(Episode { facts: facts.to_vec(), questions: self.questions.clone(), work });
        }
        self.questions.clear();
    }
}

impl Interpreter {
    /// The work of asking again, unless that passes `allowance` or fails.
    pub(super) fn replay(&mut self, episode: &Episode, allowance: u64) -> Option<u64> {
        let before = self.work;
        self.enter_state(episode.facts.iter().copied());
        for question in &episode.questions {
            match question {
                Question::Moves(moves) => self.set_moves(moves),
                Question::Call(call) => {
                    let left = allowance.checked_sub(self.work - before)?;
                    self.attempt(*call, Part::LastArgument, left, Deadline::GiveUp).ok()?;
                }
            }
        }
        Some(self.work - before)
    }

    pub(super) fn profile_of(&mut self, episode: &Episode, allowance: u64) -> Option<Profile> {
        self.profile = Some(Profile::default());
        let total = self.replay(episode, allowance);
        let profile = self.profile.take()?;
        Some(Profile { total: total?, ..profile })
    }
}
