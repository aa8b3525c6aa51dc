//! Finds cheaper orders by trying them.
//!
//! What an order costs depends on the sizes of relations in real play, and on which tables other rules fill anyway.
//! Neither is easy to estimate, but both are easy to measure. So the interpreter changes one thing in a costly clause,
//! asks a sample of earlier states again, and keeps the change if that took less work. Trials take no more work than
//! play itself, and they stop when nothing is left to try.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Interpreter;
use super::order::{Body, Guess};
use super::program::Program;
use super::sample::{Episode, Profile, Recorder};
use crate::base::sort;
use crate::game::rules::{Lifetime, Rules};

/// Play that takes less work is over in a few milliseconds.
const WORK_BEFORE_TUNING: u64 = 300_000;
/// The large gains come early, and in costly states. Otherwise trials get only one in so many parts of the work.
const EAGER_WORK: u64 = 60_000_000;
const HEAVY_EPISODE: u64 = 5_000;
const LATER_SHARE: u64 = 8;
const MIN_EPISODES: usize = 4;
const MAX_TUNED_LITERALS: usize = 32;
/// A clause is left alone if it takes less than this share of the work.
const MIN_SHARE: f64 = 0.003;
/// A change must save this share of the work.
const MIN_GAIN: f64 = 0.001;
/// About the work of ordering and compiling a clause.
const WORK_OF_CHANGE: u64 = 1_000;
const MIN_ALLOWANCE: u64 = 200_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    /// Computes this relation whole in place of call by call, or the other way round.
    Whole(usize),
    Order(ClauseId, Shift),
}

/// A procedure, and the position of one of its clauses.
type ClauseId = (usize, usize);

/// Moves one literal of a clause's order to another position.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Shift {
    from: usize,
    to: usize,
    /// The literals after it are ordered by the guess again, since it binds other variables.
    guesses_rest: bool,
}

#[derive(Default)]
pub struct Tuner {
    pub recorder: Recorder,
    /// The interpreter's work when it entered the current state.
    entered: u64,
    /// The work of play at which to take a new sample, and at which to forget what was tried.
    next_survey: u64,
    next_fresh_start: u64,
    /// The work that trials may still take.
    credit: i64,
    /// Each episode with its profile under the current orders.
    sample: Vec<(Episode, Profile)>,
    /// The most promising comes last.
    changes: Vec<Change>,
    tried: FxHashSet<Change>,
    tried_orders: FxHashSet<(ClauseId, Vec<usize>)>,
    /// The most work that an answer is known to need.
    heaviest: u64,
}

impl Tuner {
    /// The work after which orders that were good for the sample are taken to be bad for the current state.
    pub fn allowance(&self) -> u64 {
        MIN_ALLOWANCE.max(8 * self.heaviest)
    }

    /// Forgets all that it knows of the program, which has been replaced.
    pub fn start_again(&mut self) {
        *self = Self { recorder: std::mem::take(&mut self.recorder), entered: self.entered, ..Self::default() };
    }

    /// An answer that was given up in these procedures has taken so much work without tuning. If that is clearly less,
    /// their orders were good only for the sample, as when it never came to a rule's costly part.
    pub fn review(&mut self, program: &mut Program, unfinished: &[usize], work: u64) {
        if 2 * work < self.allowance() {
            program.untune(unfinished);
            self.next_survey = 0;
        }
        self.heaviest = self.heaviest.max(work);
    }

    /// The share of an episode's work that these clauses take. Costly episodes are picked more often, so they count
    /// for no more than the others.
    fn share(profile: &Profile, clauses: &[ClauseId]) -> f64 {
        let work: u64 = clauses.iter().map(|&(procedure, clause)| profile.of(procedure, clause)).sum();
        work as f64 / profile.total as f64
    }

    /// Lists the changes not yet tried to the clauses that take much of the work.
    fn list_changes(&mut self, rules: &Rules, program: &Program) {
        let (mut changes, mut by_relation) = (Vec::new(), FxHashMap::<usize, f64>::default());
        for (number, (procedure, code)) in program.procedures.iter().zip(&*program.codes).enumerate() {
            let (Some(code), Some(relation)) = (code, procedure.relation()) else { continue };
            for (at, clause) in code.clauses.iter().enumerate().filter(|_| procedure.lifetime != Lifetime::Game) {
                let shares = self.sample.iter().map(|(_, profile)| Self::share(profile, &[(number, at)]));
                let share = shares.sum::<f64>() / self.sample.len().max(1) as f64;
                *by_relation.entry(relation).or_default() += share;
                let Some(reading) = clause.reading.as_ref().filter(|_| share >= MIN_SHARE) else { continue };
                if reading.order.len() <= MAX_TUNED_LITERALS && rules.may_reorder(&rules.rules[reading.rule]) {
                    let change = |(odds, shift)| (odds * share, Change::Order((number, at), shift));
                    changes.extend(shifts(reading.order.len()).map(change));
                }
            }
        }
        let costly =
            by_relation.into_iter().filter(|&(relation, share)| share >= MIN_SHARE && rules.is_plain(relation));
        changes.extend(costly.map(|(relation, share)| (2.0 * share, Change::Whole(relation))));
        changes.retain(|(_, change)| !self.tried.contains(change));
        sort::by_key(&mut changes, |(promise, _)| promise.to_bits());
        self.changes = changes.into_iter().map(|(_, change)| change).collect();
    }
}

/// The ways to change an order of this length, each with a guess at its odds. What comes early matters most.
fn shifts(length: usize) -> impl Iterator<Item = (f64, Shift)> {
    let pairs = (0..length).flat_map(move |early| (early + 1..length).map(move |late| (early, late)));
    pairs.flat_map(move |(early, late)| {
        let odds = 1.0 / ((early + 1) * (early + 1)) as f64;
        let forward = |guesses_rest| Shift { from: late, to: early, guesses_rest };
        let to_end = (late == length - 1).then_some((odds / 2.0, Shift { from: early, to: late, guesses_rest: false }));
        [(odds, forward(true)), (odds / 3.0, forward(false))].into_iter().chain(to_end)
    })
}

impl Interpreter {
    /// Ends the current episode, and may spend on trials as much work as it took. The state is then undefined.
    pub(super) fn leave_state(&mut self) {
        let Some(mut tuner) = self.tuner.take_if(|_| self.max_steps == u64::MAX) else { return };
        let work = self.work - tuner.entered;
        tuner.recorder.end_episode(&self.state.given, work);
        let Recorder { played, ref episodes, .. } = tuner.recorder;
        let is_due = played >= tuner.next_survey.max(WORK_BEFORE_TUNING) && episodes.len() >= MIN_EPISODES;
        if is_due || !tuner.changes.is_empty() {
            let (rules, moves, before) = (Arc::clone(&self.rules), self.moves.clone(), self.work);
            tuner.credit +=
                (if played < EAGER_WORK && work >= HEAVY_EPISODE { work } else { work / LATER_SHARE }) as i64;
            if is_due && tuner.credit > 0 {
                self.survey(&rules, &mut tuner);
            }
            while ((self.work - before) as i64) < tuner.credit
                && self.control.cutoff().is_none()
                && let Some(change) = tuner.changes.pop()
            {
                self.try_change(&rules, &mut tuner, change);
            }
            tuner.credit -= (self.work - before) as i64;
            self.moves = moves;
        }
        tuner.entered = self.work;
        self.tuner = Some(tuner);
    }

    /// Takes the latest episodes as the sample.
    fn survey(&mut self, rules: &Rules, tuner: &mut Tuner) {
        let played = tuner.recorder.played;
        tuner.next_survey = 2 * played;
        if tuner.changes.is_empty() && played >= tuner.next_fresh_start {
            // A change that was no gain may be one now, after the others, or later in the game.
            tuner.next_fresh_start = 4 * played;
            tuner.tried.clear();
            tuner.tried_orders.clear();
        }
        let episodes = tuner.recorder.episodes.iter().cloned().collect();
        self.profile_sample(rules, tuner, episodes);
    }

    fn profile_sample(&mut self, rules: &Rules, tuner: &mut Tuner, episodes: Vec<Episode>) {
        tuner.sample.clear();
        for episode in episodes {
            let profile = self.profile_of(&episode, MIN_ALLOWANCE + 2 * episode.work);
            tuner.sample.extend(profile.filter(|profile| profile.total > 0).map(|profile| (episode, profile)));
        }
        tuner.heaviest = tuner.sample.iter().map(|(_, profile)| profile.total).fold(tuner.heaviest, u64::max);
        tuner.list_changes(rules, &self.program);
        self.work += 20 * tuner.changes.len() as u64;
    }

    fn try_change(&mut self, rules: &Rules, tuner: &mut Tuner, change: Change) {
        tuner.tried.insert(change);
        self.work += WORK_OF_CHANGE;
        let is_kept = match change {
            Change::Whole(relation) => self.try_whole(rules, tuner, relation),
            Change::Order(clause, shift) => self.try_order(rules, tuner, clause, shift),
        };
        if is_kept {
            let episodes = tuner.sample.drain(..).map(|(episode, _)| episode).collect();
            self.profile_sample(rules, tuner, episodes);
        }
    }

    fn try_whole(&mut self, rules: &Rules, tuner: &Tuner, relation: usize) -> bool {
        let (codes, whole) = (Arc::clone(&self.program.codes), self.program.whole.clone());
        if !self.program.whole.remove(&relation) {
            self.program.whole.insert(relation);
        }
        let mut clauses = Vec::new();
        for (procedure, code) in codes.iter().enumerate() {
            let (Some(code), Some(own)) = (code, self.program.procedures[procedure].relation()) else { continue };
            clauses.extend((0..code.clauses.len()).filter(|_| own == relation).map(|at| (procedure, at)));
            if rules.relations[own].rules.iter().any(|&rule| rules.rules[rule].reads().any(|read| read == relation)) {
                self.program.set_code(procedure, None);
                self.work += WORK_OF_CHANGE * code.clauses.len() as u64;
            }
        }
        let is_gain = self.is_gain(tuner, &clauses);
        if !is_gain {
            (self.program.codes, self.program.whole) = (codes, whole);
        }
        is_gain
    }

    fn try_order(&mut self, rules: &Rules, tuner: &mut Tuner, id @ (procedure, at): ClauseId, shift: Shift) -> bool {
        let old = self.program.code(rules, &self.terms, procedure);
        let Some(reading) = &old.clauses[at].reading else { return false };
        let mut shifted = reading.order.clone();
        let literal = shifted.remove(shift.from);
        shifted.insert(shift.to, literal);
        let start = if shift.guesses_rest { &shifted[..=shift.to] } else { &shifted };
        let new = Body::new(rules, &self.terms, &rules.rules[reading.rule], &reading.bound).order(
            Guess::Written,
            start,
            &shifted,
        );
        if new == reading.order || !tuner.tried_orders.insert((id, new.clone())) {
            return false;
        }
        let key = (procedure, reading.rule);
        let earlier = self.program.orders.insert(key, new);
        let mut code = (*old).clone();
        code.clauses.splice(at..=at, self.program.clause(rules, &self.terms, procedure, &old.inputs, reading.rule));
        self.program.set_code(procedure, Some(Arc::new(code)));
        let is_gain = self.is_gain(tuner, &[id]);
        if is_gain {
            tuner.tried.retain(|change| !matches!(*change, Change::Order(clause, _) if clause == id));
        } else {
            self.program.orders.remove(&key);
            self.program.orders.extend(earlier.map(|order| (key, order)));
            self.program.set_code(procedure, Some(old));
        }
        is_gain
    }

    /// Whether the sample takes less work after a change to these clauses. Most changes are losses, so it starts with
    /// the episodes in which they matter most, and gives up early.
    fn is_gain(&mut self, tuner: &Tuner, clauses: &[ClauseId]) -> bool {
        let mut sample: Vec<_> = tuner.sample.iter().collect();
        sort::by_key(&mut sample, |(_, profile)| !Tuner::share(profile, clauses).to_bits());
        let (mut gain, least) = (0.0, MIN_GAIN * sample.len() as f64);
        for (done, (episode, profile)) in (1..).zip(sample) {
            let Some(work) = self.measure(episode, profile.total + profile.total / 2) else { return false };
            gain += 1.0 - work as f64 / profile.total as f64;
            if gain <= MIN_GAIN * f64::from(done) {
                return false;
            }
        }
        gain > least
    }

    /// The work of an episode. Static answers are kept, but new states may need others, so a part of their work counts.
    fn measure(&mut self, episode: &Episode, allowance: u64) -> Option<u64> {
        let statics = |program: &Program| program.sizes[Lifetime::Game as usize];
        let before = statics(&self.program);
        let first = self.replay(episode, allowance)?;
        if statics(&self.program) == before {
            return Some(first);
        }
        Some((first + 3 * self.replay(episode, allowance)?) / 4)
    }
}
