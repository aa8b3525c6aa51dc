//! Estimates what states are worth, by random plays.

use smallvec::SmallVec;

use crate::base::control::Control;
use crate::game::machine::{Game, Machine, State, first_lanes, ones};
use crate::game::playout::{Block, Slicer, Stream, Totals, VECTOR_WORDS, Width, play_one};
use crate::game::rulesheet::Rulesheet;
use crate::game::solve::BEST_SCORE;
use crate::game::stop::Stop;

/// A longer play, like one that meets a fault, tells nothing.
const MAX_LENGTH: u64 = 2_000;
const UNKNOWN: f32 = 0.5;

/// For each role, its expected score as a part of the best.
pub type Worth = SmallVec<[f32; 4]>;

pub fn worth_of(scores: impl IntoIterator<Item = impl Into<u64>>, plays: u64) -> Worth {
    scores.into_iter().map(|total| total.into() as f32 / (plays * u64::from(BEST_SCORE)) as f32).collect()
}

pub struct Sampler {
    slicer: Option<Slicer>,
    batch: usize,
    /// A bit for each play of an estimate.
    lanes: u64,
    /// A play that the slicer gives up, perhaps only at the horizon, is made again singly.
    is_repeatable: bool,
    seed: u64,
    streams_used: u64,
}

impl Sampler {
    /// It makes as many plays at once as the engine does.
    pub fn new(game: &Game, seed: u64) -> Self {
        let slicer = game.compiled.clone().map(|compiled| Slicer::new(compiled, Width::widest(), MAX_LENGTH));
        let (batch, lanes) = slicer.as_ref().map_or((1, 1), |slicer| (slicer.blocks(), u64::MAX));
        Self { slicer, batch, lanes, is_repeatable: false, seed, streams_used: 0 }
    }

    /// It gives the same estimates on every engine, each from up to 64 `plays`.
    pub fn repeatable(game: &Game, seed: u64, plays: u64) -> Self {
        Self { batch: VECTOR_WORDS, lanes: first_lanes(plays as usize), is_repeatable: true, ..Self::new(game, seed) }
    }

    /// How many states to estimate at once.
    pub fn batch(&self) -> usize {
        self.batch
    }

    /// How much a search should doubt an estimate: from 0.7 for one play down to 0.25 for the mean of a whole block.
    pub fn exploration(&self) -> f32 {
        0.7 / (self.lanes.count_ones() as f32).sqrt().sqrt()
    }

    pub fn random_word(&mut self) -> u64 {
        self.stream().word(0)
    }

    fn stream(&mut self) -> Stream {
        self.streams_used += 1;
        Stream::new(self.seed, self.streams_used)
    }

    /// At most [`Self::batch`] states.
    pub fn estimate(
        &mut self,
        sheet: &Rulesheet,
        machine: &mut dyn Machine,
        states: &[&State],
        control: &Control,
    ) -> Result<Vec<Worth>, Stop> {
        let blocks: Vec<_> = states.iter().map(|&state| (state, self.stream(), self.lanes)).collect();
        let slicer = self.slicer.as_mut().filter(|_| !states.is_empty());
        let tallies = slicer.map(|slicer| slicer.play(&blocks, control)).transpose()?.unwrap_or_default();
        let worth = |tally: &Totals| match tally.plays() {
            0 => Worth::from_elem(UNKNOWN, sheet.roles.len()),
            plays => worth_of(tally.goals.iter().map(|goals| goals.sum), plays),
        };
        let estimate = |(at, &block): (usize, &Block)| match tallies.get(at) {
            Some(tally) if !self.is_repeatable || tally.has_all(self.lanes) => Ok(worth(tally)),
            _ => play_singly(sheet, machine, block).map(|tally| worth(&tally)),
        };
        blocks.iter().enumerate().map(estimate).collect()
    }
}

fn play_singly(sheet: &Rulesheet, machine: &mut dyn Machine, (state, stream, lanes): Block) -> Result<Totals, Stop> {
    let mut tally = Totals::default();
    for lane in ones(&[lanes]) {
        match play_one(sheet, machine, state, (stream, lane as u32), MAX_LENGTH) {
            Ok(Some(end)) => tally.add_play(end),
            Ok(None) | Err(Stop::Fault(_)) => {}
            Err(cutoff) => return Err(cutoff),
        }
    }
    Ok(tally)
}
