//! Answers a call from outside, and sees to it that a bad order does not take far longer than a good one.
//!
//! Two things guard against that. While a first guess takes long, the other guess gets a share of the work, and takes
//! over if it finishes first. Orders that were tuned on other states get only so much work, and then a first guess
//! answers in their place. A fault counts only if both guesses meet it.

use std::mem::{replace, swap, take};
use std::sync::Arc;

use super::order::Guess;
use super::program::Program;
use super::sample::Question;
use super::{Context, Halt, Interpreter, Part};
use crate::game::rules::{Call, Lifetime};
use crate::game::stop::{Fault, Stop};
use crate::game::term::{Overgrown, Term};

/// The work that a call may take before the other guess is tried, unless earlier calls have needed more.
const MIN_PATIENCE: u64 = 200_000;
/// The other guess gets one in so many parts of the work, each time that the work has grown so many times.
const RIVAL_SHARE: u64 = 4;

/// What to do when the work reaches a deadline.
#[derive(Clone, Copy)]
pub enum Deadline {
    GiveUp,
    Race { call: Call, started: u64 },
}

/// The other guess.
#[derive(Default)]
pub struct Rival {
    program: Option<Program>,
    /// The most work that a call has taken.
    heaviest: u64,
}

/// A halt, and the procedures that it has cut short.
type Failure = (Halt, Vec<usize>);

impl Interpreter {
    pub(super) fn answer(&mut self, call: Call, part: Part) -> Result<Vec<Term>, Stop> {
        self.tuner.iter_mut().for_each(|tuner| tuner.recorder.note(Question::Call(call)));
        let (is_fresh, guess) = (self.program.procedures.is_empty(), self.program.guess);
        let result = match self.tuner.as_ref().filter(|_| self.program.is_tuned()) {
            Some(tuner) => self.attempt(call, part, tuner.allowance(), Deadline::GiveUp),
            None => self.race(call, part),
        };
        if self.program.guess != guess {
            self.tuner.iter_mut().for_each(|tuner| tuner.start_again());
        }
        let answers = match result {
            Ok(answers) => return Ok(answers),
            Err((Halt::Stopped(stop), _)) => Err(*stop),
            Err((Halt::Overdue, unfinished)) => {
                let before = self.work;
                let answers = self.afresh(call, part, guess);
                if let Some(tuner) = &mut self.tuner {
                    tuner.review(&mut self.program, &unfinished, self.work - before);
                }
                answers
            }
        };
        match answers {
            Err(fault @ Stop::Fault(_)) => self.start_over(call, part, is_fresh.then_some(fault)),
            answers => answers,
        }
    }

    /// Tries each first guess after a fault, since a limit may have been met only through what was kept, or through the
    /// order. `known` is the fault of [`Guess::Written`], if that has just been tried afresh.
    fn start_over(&mut self, call: Call, part: Part, known: Option<Stop>) -> Result<Vec<Term>, Stop> {
        self.forget(Lifetime::Game);
        let fault = match known.map_or_else(|| self.afresh(call, part, Guess::Written), Err) {
            Err(fault @ Stop::Fault(_)) => fault,
            answers => return answers,
        };
        match self.afresh(call, part, Guess::MostBound) {
            Ok(answers) => {
                // Otherwise each later state would go all the way to the limit again.
                (self.program, self.rival) = (Program::new(Guess::MostBound), Rival::default());
                self.tuner.iter_mut().for_each(|tuner| tuner.start_again());
                Ok(answers)
            }
            Err(Stop::Fault(_)) => Err(fault),
            cut_off => cut_off,
        }
    }

    /// Answers with nothing that was learnt or kept.
    fn afresh(&mut self, call: Call, part: Part, guess: Guess) -> Result<Vec<Term>, Stop> {
        let kept = (replace(&mut self.program, Program::new(guess)), take(&mut self.rival));
        let result = self.race(call, part);
        (self.program, self.rival) = kept;
        result.map_err(|(halt, _)| match halt {
            Halt::Stopped(stop) => *stop,
            Halt::Overdue => unreachable!("a race is never given up"),
        })
    }

    fn race(&mut self, call: Call, part: Part) -> Result<Vec<Term>, Failure> {
        let (started, patience) = (self.work, MIN_PATIENCE.max(2 * self.rival.heaviest));
        match self.attempt(call, part, patience, Deadline::Race { call, started }) {
            Err((Halt::Overdue, _)) => {
                self.rival.program.iter_mut().for_each(|winner| swap(winner, &mut self.program));
                self.attempt(call, part, u64::MAX, Deadline::GiveUp)
            }
            result => {
                self.rival.heaviest = self.rival.heaviest.max(self.work - started);
                result
            }
        }
    }

    pub(super) fn attempt(&mut self, call: Call, part: Part, work: u64, then: Deadline) -> Result<Vec<Term>, Failure> {
        let (rules, codes) = (Arc::clone(&self.rules), Arc::clone(&self.program.codes));
        let callee = self.program.entry(&rules, &self.terms, call);
        self.deadline = (self.work.saturating_add(work), then);
        let table = self.solve(&Context { rules: &rules, codes: &codes }, &callee, &[]);
        let overgrown = |Overgrown| Fault::overgrown(rules.place_of(call)).into();
        let answers = table.and_then(|table| self.answers(callee.procedure, table, part).map_err(overgrown));
        answers.map_err(|halt| (halt, self.unwind()))
    }

    /// Ends the current attempt if it is to be given up, or if the rival now answers the call.
    pub(super) fn meet_deadline(&mut self) -> Result<(), Halt> {
        let (_, then @ Deadline::Race { call, started }) = self.deadline else { return Err(Halt::Overdue) };
        let taken = self.work - started;
        let mut rival = self.rival.program.take().unwrap_or_else(|| Program::new(self.program.guess.other()));
        rival.forget(Lifetime::State);
        let own = (replace(&mut self.program, rival), take(&mut self.stack));
        let result = self.attempt(call, Part::LastArgument, taken / RIVAL_SHARE, Deadline::GiveUp);
        let rival = replace(&mut self.program, own.0);
        self.stack = own.1;
        self.deadline = (started + RIVAL_SHARE * taken, then);
        match result {
            Err((Halt::Stopped(stop), _)) if matches!(*stop, Stop::Cutoff(_)) => Err(Halt::Stopped(stop)),
            // A fault counts only if the attempt that goes on meets it too.
            Err((Halt::Stopped(_), _)) => Ok(()),
            result => {
                self.rival.program = Some(rival);
                if result.is_ok() { Err(Halt::Overdue) } else { Ok(()) }
            }
        }
    }
}
