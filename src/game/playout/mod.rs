//! Random plays from a state to the end.
//!
//! Invariant: play number `n` of a seed makes the same moves on every engine, width and thread. Plays come in blocks
//! of 64; each block has a stream of random words, and a play reads its own bit of each.

mod circuit;
mod series;
mod vector;

pub use circuit::PlayoutCircuit;
pub use series::{FaultyPlay, Playouts};
pub use vector::{Block, Slicer, VECTOR_WORDS, Width};

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::machine::{Joint, Machine, Position, RuleMachine, Scores, Standing, State};
use super::rulesheet::Rulesheet;
use super::statistics::Sample;
use super::stop::Stop;
use crate::base::control::Control;

/// The random bits behind each choice. Among `n` moves, the chances differ by at most one part in `2^24 / n`.
const FRACTION_BITS: usize = 24;
const TRIAL_PLAYS: u32 = 8;
/// The interpreter's steps for all of them.
const TRIAL_WORK: u64 = 2_000_000;
/// Trial plays that look for facts are followed this far.
const TRIAL_LENGTH: u64 = 256;

/// SplitMix64, which can jump to any word of its stream.
#[derive(Clone, Copy, Default)]
pub struct Stream(u64);

impl Stream {
    pub fn new(seed: u64, block: u64) -> Self {
        Self(Self(Self(seed).word(0)).word(block))
    }

    #[inline(always)]
    pub fn word(self, position: u64) -> u64 {
        let mut bits = self.0.wrapping_add(position.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    }

    /// Choice number `draw` of the play in `lane`, among `options`.
    fn choose(self, lane: u32, draw: u64, options: usize) -> usize {
        let bit = |at: u64| (self.word(draw * FRACTION_BITS as u64 + at) >> lane & 1) << at;
        let fraction = if options == 1 { 0 } else { (0..FRACTION_BITS as u64).map(bit).sum() };
        ((fraction * options as u64) >> FRACTION_BITS) as usize
    }
}

/// The length of a play, and its scores.
type PlayEnd = (u64, Scores);

/// Sums over plays.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub lengths: Sample,
    /// By role.
    pub goals: Vec<Sample>,
}

impl Totals {
    pub fn plays(&self) -> u64 {
        self.lengths.count
    }

    /// Whether it counts a play for each bit of `lanes`.
    pub fn has_all(&self, lanes: u64) -> bool {
        self.plays() == u64::from(lanes.count_ones())
    }

    fn add(&mut self, other: &Self) {
        self.add_samples(other.lengths, other.goals.iter().copied());
    }

    pub fn add_play(&mut self, (length, scores): PlayEnd) {
        self.add_samples(Sample::of(length), scores.into_iter().map(|score| Sample::of(score.into())));
    }

    fn add_samples(&mut self, lengths: Sample, goals: impl ExactSizeIterator<Item = Sample>) {
        self.lengths += lengths;
        self.goals.resize(goals.len().max(self.goals.len()), Sample::default());
        self.goals.iter_mut().zip(goals).for_each(|(total, goals)| *total += goals);
    }
}

/// One play, a step at a time, and how it ends if it does so within `max_length` steps.
pub(super) fn play_one(
    sheet: &Rulesheet,
    machine: &mut dyn Machine,
    start: &State,
    draws: (Stream, u32),
    max_length: u64,
) -> Result<Option<PlayEnd>, Stop> {
    watch_one(sheet, machine, start, draws, max_length, |_, _, _| ())
}

/// The same, where `watch` sees each step and the state that it leads to.
fn watch_one(
    sheet: &Rulesheet,
    machine: &mut dyn Machine,
    start: &State,
    (stream, lane): (Stream, u32),
    max_length: u64,
    mut watch: impl FnMut(&dyn Machine, &Joint, &State),
) -> Result<Option<PlayEnd>, Stop> {
    let mut state = start.clone();
    let mut position = [Position::default()];
    for length in 0..=max_length {
        machine.inspect(&[&state], &mut position)?;
        if let Standing::Over(scores) = position[0].standing(sheet, machine.terms())? {
            return Ok(Some((length, scores)));
        }
        let draws = position[0].choices.iter().zip(length * sheet.seats() as u64..);
        let joint: Joint = draws.map(|(moves, draw)| moves[stream.choose(lane, draw, moves.len())]).collect();
        state = machine.successor(&state, Joint::from_slice(&joint))?;
        watch(machine, &joint, &state);
    }
    Ok(None)
}

/// The steps of the longest of a few random plays on the interpreter. One that does not end counts as `most`.
pub(super) fn typical_length(sheet: &Arc<Rulesheet>, most: u64, control: &Control) -> u64 {
    let mut machine = RuleMachine::new(Arc::clone(sheet), control).with_max_steps(TRIAL_WORK);
    let mut longest = 0;
    for lane in 0..TRIAL_PLAYS {
        match machine.initial().and_then(|start| play_one(sheet, &mut machine, &start, (Stream::new(0, 0), lane), most))
        {
            Ok(Some((length, _))) => longest = longest.max(length),
            Err(_) if lane > 0 => break,
            Ok(None) | Err(_) => return most,
        }
    }
    longest
}

/// The facts that a few random plays on the interpreter pass through.
pub(super) fn facts_of_trials(sheet: &Arc<Rulesheet>) -> Vec<String> {
    let machine: &mut dyn Machine =
        &mut RuleMachine::new(Arc::clone(sheet), &Control::default()).with_max_steps(TRIAL_WORK);
    let Ok(start) = machine.initial() else { return Vec::new() };
    let mut facts: FxHashSet<_> = machine.facts(&start).into_iter().collect();
    for lane in 0..TRIAL_PLAYS {
        let note = |machine: &dyn Machine, _: &Joint, state: &State| facts.extend(machine.facts(state));
        if let Err(Stop::Cutoff(_)) = watch_one(sheet, machine, &start, (Stream::new(0, 0), lane), TRIAL_LENGTH, note) {
            break;
        }
    }
    facts.into_iter().map(|fact| machine.terms().show(fact)).collect()
}
