//! Answers calls straight from the rules. This defines what a rulesheet means.
//!
//! Each call has a table of answers, kept for as long as what it depends on stays the same. The calls of one [`shape`]
//! to one relation share a procedure ([`program`]), whose rules are put in an [`order`] and turned into steps
//! ([`compile`], [`clause`]). [`solve`] and [`index`] fill the [`tables`], and [`run`] takes the steps. In long play,
//! [`tune`] measures other orders on a [`sample`] of the states. [`attempt`] guards against a bad one.
//!
//! Invariants: a rule that could run for ever, or that could show the order of answers, is read as it is written. Any
//! other order gives the same answers. A fault is reported only if it is met afresh, under each first guess at the order.

mod attempt;
mod clause;
mod compile;
mod index;
mod literal;
mod order;
mod program;
mod rows;
mod run;
mod sample;
mod shape;
mod solve;
mod state;
mod tables;
mod tune;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::rules::{Call, Lifetime, Rules};
use super::stop::Stop;
use super::term::{Overgrown, Term, Terms};
use crate::base::control::{Control, Cutoff};
use attempt::{Deadline, Rival};
use clause::Code;
use order::Guess;
use program::{Procedure, Program};
use sample::{Profile, Question};
use shape::Shape;
use solve::{CallStack, MAX_ANSWERS};
use state::Facts;
use tune::Tuner;

const STEPS_BETWEEN_POLLS: u64 = 1 << 12;
const STEPS_BETWEEN_DEADLINE_CHECKS: u64 = 1 << 6;

pub struct Interpreter {
    pub terms: Terms,
    pub control: Control,
    pub max_steps: u64,
    /// The calls made and the answers tried so far. Unlike `work`, they are what a limit counts.
    steps: u64,
    rules: Arc<Rules>,
    state: Facts,
    moves: Vec<Term>,
    program: Program,
    stack: CallStack,
    /// A measure of time that is the same on every machine, by which orders are compared.
    work: u64,
    /// The `work` at which to interrupt the current attempt, and what to do then.
    deadline: (u64, Deadline),
    rival: Rival,
    tuner: Option<Box<Tuner>>,
    profile: Option<Profile>,
    /// The results of [`Self::ask`], by [`Lifetime`].
    atoms: [FxHashMap<Call, SmallVec<[Term; 2]>>; 3],
    /// Room for taking a fact apart.
    scratch: Vec<Term>,
}

/// What stays the same while a call from outside is answered.
struct Context<'a> {
    rules: &'a Rules,
    /// The code that was compiled before that call. To borrow it from here saves counting references.
    codes: &'a [Option<Arc<Code>>],
}

/// Why a call was not answered.
enum Halt {
    Stopped(Box<Stop>),
    Overdue,
}

impl<Reason: Into<Stop>> From<Reason> for Halt {
    #[cold]
    fn from(reason: Reason) -> Self {
        Self::Stopped(Box::new(reason.into()))
    }
}

/// What is wanted of each answer.
#[derive(Clone, Copy)]
enum Part {
    Atom,
    LastArgument,
}

impl Interpreter {
    /// It starts in the empty state.
    pub fn new(rules: Arc<Rules>, terms: Terms, control: Control) -> Self {
        Self {
            terms,
            control,
            steps: 0,
            max_steps: u64::MAX,
            rules,
            state: Facts::default(),
            moves: Vec::new(),
            program: Program::new(Guess::Written),
            stack: CallStack::default(),
            work: 0,
            deadline: (u64::MAX, Deadline::GiveUp),
            rival: Rival::default(),
            tuner: None,
            profile: None,
            atoms: Default::default(),
            scratch: index::scratch(),
        }
    }

    /// It will learn from the states that it sees. Its answers then come in no fixed order.
    pub fn with_tuning(mut self) -> Self {
        self.tuner = (!self.rules.shows_order).then(Box::default);
        self
    }

    /// `facts` are sorted by number.
    pub fn set_state(&mut self, facts: impl Iterator<Item = Term> + Clone) -> Result<(), Stop> {
        if self.state.given.iter().copied().eq(facts.clone()) {
            return Ok(());
        }
        if self.rules.shows_order && !self.state.is_ordered() {
            let initial = self.ask_values(self.rules.calls.init)?;
            self.state.order_after(initial);
        }
        self.leave_state();
        self.enter_state(facts);
        Ok(())
    }

    fn enter_state(&mut self, facts: impl Iterator<Item = Term>) {
        self.state.replace(facts, &self.terms);
        let is_full = self.program.sizes[Lifetime::Game as usize] > MAX_ANSWERS / 2;
        self.forget(if is_full { Lifetime::Game } else { Lifetime::State });
    }

    pub fn set_moves(&mut self, moves: &[Term]) {
        self.tuner.iter_mut().for_each(|tuner| tuner.recorder.note(Question::Moves(moves.into())));
        self.moves.clear();
        self.moves.extend_from_slice(moves);
        self.forget(Lifetime::Move);
    }

    fn forget(&mut self, lifetime: Lifetime) {
        self.program.forget(lifetime);
        self.atoms[lifetime as usize..].iter_mut().for_each(FxHashMap::clear);
    }

    /// The atoms that fit `call`, in the order found.
    pub fn ask_atoms(&mut self, call: Call) -> Result<Vec<Term>, Stop> {
        self.answer(call, Part::Atom)
    }

    /// The same, for a call that is made again and again.
    pub fn ask(&mut self, call: Call) -> Result<&[Term], Stop> {
        let lifetime = self.rules.lifetime(call.origin) as usize;
        if !self.atoms[lifetime].contains_key(&call) {
            let atoms = self.ask_atoms(call)?;
            self.atoms[lifetime].insert(call, atoms.into());
        }
        Ok(&self.atoms[lifetime][&call])
    }

    /// The last argument of each answer.
    pub fn ask_values(&mut self, call: Call) -> Result<Vec<Term>, Stop> {
        self.answer(call, Part::LastArgument)
    }

    fn answers(&mut self, procedure: usize, table: Option<u32>, part: Part) -> Result<Vec<Term>, Overgrown> {
        let (Procedure { shape, tables, .. }, terms) = (&self.program.procedures[procedure], &mut self.terms);
        let Some(table) = table else { return Ok(Vec::new()) };
        let (inputs, mut answers) = (tables.inputs(table), Vec::with_capacity(tables.size().min(128)));
        for mut outputs in tables.answers(table) {
            answers.extend(match (part, shape.arguments().last()) {
                (Part::Atom, _) => Some(shape.join(terms, &mut { inputs }, &mut outputs)?),
                (Part::LastArgument, Some(Shape::Output)) => outputs.last().copied(),
                (Part::LastArgument, Some(last)) => Some(last.join(terms, &mut { inputs }, &mut outputs)?),
                (Part::LastArgument, None) => {
                    let atom = shape.join(terms, &mut { inputs }, &mut outputs)?;
                    terms.arguments(atom).last().copied()
                }
            });
        }
        Ok(answers)
    }

    /// Counts one step of work, and ends it if it is time to.
    #[inline]
    pub fn tick(&mut self) -> Result<(), Stop> {
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_BETWEEN_POLLS) { self.poll() } else { Ok(()) }
    }

    /// As [`Self::tick`], within a call.
    #[inline(always)]
    fn step(&mut self) -> Result<(), Halt> {
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_BETWEEN_DEADLINE_CHECKS) { self.check_deadline() } else { Ok(()) }
    }

    #[cold]
    fn check_deadline(&mut self) -> Result<(), Halt> {
        if self.steps.is_multiple_of(STEPS_BETWEEN_POLLS) {
            self.poll()?;
        }
        if self.work > self.deadline.0 { self.meet_deadline() } else { Ok(()) }
    }

    fn poll(&self) -> Result<(), Stop> {
        let spent = (self.steps > self.max_steps)
            .then(|| Cutoff::Limit(format!("it takes more than {} steps", self.max_steps)));
        spent.or_else(|| self.control.cutoff()).map_or(Ok(()), |cutoff| Err(Stop::Cutoff(cutoff)))
    }
}
