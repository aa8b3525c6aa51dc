//! Runs the playout circuit with a play in each bit of a few vector registers.

#![allow(unsafe_code)]

use std::sync::Arc;

use super::{Stream, Totals};
use crate::base::control::{Control, Cutoff};
use crate::game::machine::{CompiledGame, SCORE_BITS, State, ones};
use crate::game::statistics::Sample;

/// Several registers for each gate spread the cost of decoding it.
pub const VECTOR_WORDS: usize = 16;
const CACHE_LINE_WORDS: usize = 8;
const GATES_BETWEEN_POLLS: usize = 20_000;

/// Registers that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Width(Registers);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Registers {
    Plain,
    /// SSE2 or NEON, which the compiler uses unasked.
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Width {
    /// Narrowest first.
    pub fn available() -> Vec<Self> {
        let all = [
            Some(Registers::Plain),
            Some(Registers::Baseline),
            #[cfg(target_arch = "x86_64")]
            is_x86_feature_detected!("avx2").then_some(Registers::Avx2),
            #[cfg(target_arch = "x86_64")]
            (is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512dq")).then_some(Registers::Avx512),
        ];
        all.into_iter().flatten().map(Self).collect()
    }

    pub fn widest() -> Self {
        Self::available().pop().unwrap_or(Self(Registers::Plain))
    }

    pub fn bits(self) -> usize {
        match self.0 {
            Registers::Plain => 64,
            Registers::Baseline => 128,
            #[cfg(target_arch = "x86_64")]
            Registers::Avx2 => 256,
            #[cfg(target_arch = "x86_64")]
            Registers::Avx512 => 512,
        }
    }
}

/// The state that a block's plays start in, its stream, and a bit for each play that is wanted.
pub type Block<'a> = (&'a State, Stream, u64);

pub struct Slicer {
    game: Arc<CompiledGame>,
    width: Width,
    max_length: u64,
    step_memory: Vec<u64>,
    finish_memory: Vec<u64>,
    tallies: Vec<Totals>,
}

impl Slicer {
    pub fn new(game: Arc<CompiledGame>, width: Width, max_length: u64) -> Self {
        let (step_memory, finish_memory, tallies) = Default::default();
        let mut slicer = Self { game, width, max_length, step_memory, finish_memory, tallies };
        let (circuit, blocks) = (slicer.game.playouts(), slicer.blocks());
        slicer.step_memory = vec![0; circuit.step.slots() * blocks + CACHE_LINE_WORDS];
        slicer.finish_memory = vec![0; circuit.finish.slots() * blocks + CACHE_LINE_WORDS];
        slicer.tallies = vec![Totals::default(); blocks];
        slicer
    }

    /// How many blocks one call plays at most.
    pub fn blocks(&self) -> usize {
        if self.width.0 == Registers::Plain { 1 } else { VECTOR_WORDS }
    }

    /// A tally for each block. Its counts and goals leave out plays that did not come to a well-formed end in time.
    pub fn play(&mut self, blocks: &[Block], control: &Control) -> Result<&[Totals], Cutoff> {
        match self.width.0 {
            Registers::Plain => self.play_words::<1>(blocks, control),
            Registers::Baseline => self.play_words::<VECTOR_WORDS>(blocks, control),
            // SAFETY: only `Width::available` makes a width, after asking the processor.
            #[cfg(target_arch = "x86_64")]
            Registers::Avx2 => unsafe { self.play_avx2(blocks, control) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Registers::Avx512 => unsafe { self.play_avx512(blocks, control) },
        }?;
        Ok(&self.tallies[..blocks.len()])
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn play_avx2(&mut self, blocks: &[Block], control: &Control) -> Result<(), Cutoff> {
        self.play_words::<VECTOR_WORDS>(blocks, control)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f,avx512dq")]
    fn play_avx512(&mut self, blocks: &[Block], control: &Control) -> Result<(), Cutoff> {
        self.play_words::<VECTOR_WORDS>(blocks, control)
    }

    #[inline(always)]
    fn play_words<const WORDS: usize>(&mut self, blocks: &[Block], control: &Control) -> Result<(), Cutoff> {
        let (circuit, facts) = (self.game.playouts(), self.game.grounded.facts.len());
        let slots = aligned::<WORDS>(&mut self.step_memory);
        let (mut streams, mut used) = ([Stream::default(); WORDS], [0; WORDS]);
        let (mut steps, mut step_squares, mut halted) = ([0; WORDS], [0; WORDS], [0; WORDS]);
        slots[..facts].fill([0; WORDS]);
        for (word, &(start, stream, lanes)) in blocks.iter().enumerate() {
            ones(start).for_each(|fact| slots[fact][word] = u64::MAX);
            (streams[word], used[word]) = (stream, lanes);
        }
        let next = circuit.step.outputs();
        let (mut position, mut gates_since_poll) = (0, usize::MAX);
        for length in 0..self.max_length {
            if gates_since_poll > GATES_BETWEEN_POLLS {
                control.cutoff().map_or(Ok(()), Err)?;
                gates_since_poll = 0;
            }
            gates_since_poll += circuit.step.gate_count();
            for random in &mut slots[facts..next.start] {
                for (bits, stream) in random.iter_mut().zip(&streams) {
                    *bits = stream.word(position);
                }
                position += 1;
            }
            circuit.step.run(slots);
            let mut any_moved = 0;
            for word in 0..WORDS {
                let moved = slots[next.end - 1][word] & used[word];
                // A play that the horizon holds back may go on with another move, but is then not the seed's.
                used[word] &= !(moved & halted[word]);
                halted[word] = !moved;
                let count = u64::from(moved.count_ones());
                steps[word] += count;
                // That is how much the square of `length` grows with one more step.
                step_squares[word] += count * (2 * length + 1);
                any_moved |= moved;
            }
            if any_moved == 0 {
                break;
            }
            slots.copy_within(next.start..next.end - 1, 0);
        }
        let ends = aligned::<WORDS>(&mut self.finish_memory);
        ends[..facts].copy_from_slice(&slots[..facts]);
        circuit.finish.run(ends);
        let (scores, is_sound) = ends[circuit.finish.outputs()].as_chunks::<SCORE_BITS>();
        let sound: [u64; WORDS] = std::array::from_fn(|word| is_sound[0][word] & used[word]);
        let sample = |word: usize, sums: &[u64; WORDS], squares: &[u64; WORDS]| Sample {
            count: sound[word].count_ones().into(),
            sum: sums[word],
            squares: squares[word].into(),
        };
        for (word, tally) in self.tallies.iter_mut().enumerate() {
            tally.lengths = sample(word, &steps, &step_squares);
            tally.goals.clear();
        }
        for bits in scores {
            let (sums, squares) = sums_and_squares(bits, &sound);
            self.tallies
                .iter_mut()
                .enumerate()
                .for_each(|(word, tally)| tally.goals.push(sample(word, &sums, &squares)));
        }
        Ok(())
    }
}

/// For each word, the sum of the scores in its `lanes`, and of their squares. `bits` are the scores' binary digits.
#[inline(always)]
fn sums_and_squares<const WORDS: usize>(
    bits: &[[u64; WORDS]; SCORE_BITS],
    lanes: &[u64; WORDS],
) -> ([u64; WORDS], [u64; WORDS]) {
    let (mut sums, mut squares) = ([0; WORDS], [0; WORDS]);
    // Most games have two or three scores, and so leave some digits out.
    let is_used = bits.each_ref().map(|words| words.iter().fold(0, |any, word| any | word) != 0);
    for high in (0..SCORE_BITS).filter(|&high| is_used[high]) {
        for word in 0..WORDS {
            let count = u64::from((bits[high][word] & lanes[word]).count_ones());
            sums[word] += count << high;
            squares[word] += count << (2 * high);
        }
        for low in (0..high).filter(|&low| is_used[low]) {
            for word in 0..WORDS {
                let both = bits[high][word] & bits[low][word] & lanes[word];
                squares[word] += u64::from(both.count_ones()) << (high + low + 1);
            }
        }
    }
    (sums, squares)
}

/// `memory` as slots that start on a cache line, so that no vector straddles two.
#[inline(always)]
fn aligned<const WORDS: usize>(memory: &mut [u64]) -> &mut [[u64; WORDS]] {
    let padding = memory.as_ptr().align_offset(8 * CACHE_LINE_WORDS).min(CACHE_LINE_WORDS);
    memory[padding..].as_chunks_mut().0
}
