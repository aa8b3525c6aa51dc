//! Narrows down where the runs lie that break `p ↝ q`, for eight such conjuncts at once and on all threads.
//!
//! Such a run *begins* a wait at some state, and then *stays* among the states without `q`. A depth-first search of
//! those reads memory at random, once for each conjunct. A *sweep* reads the graph in order, for all of them: each
//! conjunct is a *lane*, one byte of a word for each state. Three rules drop states that lie on no fair cycle of a wait.
//! They follow the proof by ranks and helpful transitions (Manna and Pnueli), with the ranks computed:
//!
//! 1. A lane's *own* labels are some that change its atoms, as a rule the steps of the process that waits. A state's
//!    rank is the most own steps that a wait can have taken to get there. If all ranks are finite, no own step lies on a
//!    cycle. A state with no rank is in no wait.
//! 2. A fairness condition with own labels alone is then never taken on a cycle. A state is *stuck* if such a condition is
//!    enabled in it, and stays so whatever other steps follow. Any cycle through it is unfair.
//! 3. A state from which no other step leads to a state that is left lies on no cycle.
//!
//! In a lock, the steps of a waiting process only take it nearer to its goal. Where it can move, it is stuck. Where it
//! cannot, the others soon run out of steps that keep it so. Then no state is left.
//!
//! Invariant: rules 1 and 2 count only for a lane that a whole sweep has left unchanged. So the choice of own labels, and
//! the timing of the threads, decide only how much is dropped.

use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};

use super::{Question, StateSet};
use crate::base::control::Cutoff;
use crate::base::parallel::on_threads;
use crate::base::processor::at_best;
use crate::search::Region;

pub(super) const LANES: usize = 8;

/// The lowest and the highest bit of each lane.
const LOW: u64 = u64::MAX / 255;
const HIGH: u64 = LOW << 7;
/// Ranks count from 1. This one marks a state where no wait stays, so that nothing raises it.
const BARRED: u64 = 0x7F;
/// A lane has a bit for each of so many conditions. Its highest marks a state that is in no wait.
const MAX_CONDITIONS: u8 = 7;

/// A thread takes so many states at a time. It is a multiple of 64.
const CHUNK: usize = 512;
const STATES_FOR_A_THREAD: usize = 50_000;
/// The own labels are taken from the edges of about so many states.
const SAMPLE: usize = 1 << 15;
/// Rules 1 and 2 are each given up after the work of so many sweeps.
const MAX_SWEEPS: usize = 6;
/// Rule 3 ends with a sweep that drops less than one in so many of the states that are left.
const SLOW_PROGRESS: usize = 16;
/// Waits that begin in less than one of so many states are left to the depth-first search.
const RARE: u64 = 64;

#[derive(Clone, Copy)]
pub(super) struct Wait<'a> {
    pub begins: &'a StateSet,
    pub stays: &'a StateSet,
}

/// For each of at most [`LANES`] waits, states of it among which all its fair cycles lie. `None` where nothing is known.
pub(super) fn narrow(question: Question, waits: &[Wait]) -> Result<Vec<Option<StateSet>>, Cutoff> {
    let states = question.graph.len();
    let beginnings: u64 = waits.iter().map(|wait| wait.begins.common(wait.stays)).sum();
    let bytes = 9 * states + size_of::<Effect>() * question.graph.labels().len();
    let is_worthwhile = beginnings * RARE >= states as u64 && bytes as u64 <= question.budget.spare();
    let Some(words) = is_worthwhile.then(|| Region::<AtomicU64>::zeroed(states)).flatten() else {
        return Ok(vec![None; waits.len()]);
    };
    let mut sweeps = Sweeps { question, words: &words, effects: Vec::new() };
    sweeps.begin(waits)?;
    sweeps.effects = sweeps.effects();
    let unranked = sweeps.rank()?;
    let unknown = unranked | sweeps.find_stuck(unranked)?;
    let left = sweeps.trim(unknown)?;
    let any_left = left.iter().fold(0, |any, lanes| any | lanes.load(Relaxed));
    let of_lane = |lane: usize| {
        if any_left >> lane & 1 == 0 {
            return StateSet::empty(states);
        }
        let mut set = StateSet::default();
        left.chunks(64).for_each(|word| set.push_word(word.iter().map(|lanes| lanes.load(Relaxed) >> lane & 1 == 1)));
        set
    };
    Ok((0..waits.len()).map(|lane| (bits(unknown) >> lane & 1 == 0).then(|| of_lane(lane))).collect())
}

/// All ones in each lane that is not zero.
#[inline(always)]
fn nonzero(word: u64) -> u64 {
    ((((word & !HIGH) + !HIGH) | word) >> 7 & LOW) * 255
}

/// A bit for each lane that is all ones.
#[inline(always)]
fn bits(lanes: u64) -> u8 {
    ((lanes & LOW).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

/// Lane by lane, for values of 7 bits.
#[inline(always)]
fn greater(left: u64, right: u64) -> u64 {
    let is_left = (((left | HIGH) - right) >> 7 & LOW) * 255;
    left & is_left | right & !is_left
}

/// What a label means to the lanes.
#[derive(Clone, Copy, Default)]
struct Effect {
    /// All ones where it is an own label.
    own: u64,
    /// The bit of its condition, where that has one.
    enables: u64,
}

struct Sweeps<'a> {
    question: Question<'a>,
    /// By state: first the ranks, and then the conditions for which it is stuck.
    words: &'a [AtomicU64],
    /// By label.
    effects: Vec<Effect>,
}

impl Sweeps<'_> {
    fn chunks(&self) -> usize {
        self.words.len().div_ceil(CHUNK)
    }

    /// Calls `work` on each chunk of states, about in order or in reverse, and gives the union of the results.
    fn sweep(&self, is_reversed: bool, work: impl Fn(Range<usize>) -> u64 + Sync) -> Result<u64, Cutoff> {
        let (Question { budget, threads, .. }, states, next) = (self.question, self.words.len(), AtomicUsize::new(0));
        let results = on_threads(threads.min(states.div_ceil(STATES_FOR_A_THREAD)), |_| {
            let mut numbers =
                std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&it| it < self.chunks());
            numbers.try_fold(0, |all, number| {
                let first = CHUNK * if is_reversed { self.chunks() - 1 - number } else { number };
                budget.goes_on().map(|()| all | work(first..states.min(first + CHUNK)))
            })
        });
        results.into_iter().try_fold(0, |all, result| Ok(all | result?))
    }

    /// Gives rank 1 to the states where a wait begins, and bars those where none stays.
    fn begin(&self, waits: &[Wait]) -> Result<u64, Cutoff> {
        self.sweep(false, |states| {
            for (first, words) in states.clone().step_by(64).zip(self.words[states].chunks(64)) {
                let mut ranks = [0; 64];
                for (lane, wait) in waits.iter().enumerate() {
                    let (begins, barred) = (wait.begins.word(first / 64), !wait.stays.word(first / 64));
                    let rank = |bit: usize| (begins >> bit & 1) | ((barred >> bit & 1).wrapping_neg() & BARRED);
                    at_best(
                        #[inline(always)]
                        || (0..64).for_each(|bit| ranks[bit] |= rank(bit) << (8 * lane)),
                    );
                }
                words.iter().zip(ranks).for_each(|(word, ranks)| word.store(ranks, Relaxed));
            }
            0
        })
    }

    fn effects(&self) -> Vec<Effect> {
        let (Question { graph, conditions, .. }, word) =
            (self.question, |state: u32| self.words[state as usize].load(Relaxed));
        let mut effects = vec![Effect::default(); graph.labels().len()];
        for state in (0..graph.len() as u32).step_by(graph.len().div_ceil(SAMPLE)) {
            graph
                .edges(state)
                .for_each(|edge| effects[edge.label as usize].own |= nonzero(word(state) ^ word(edge.target)));
        }
        let condition_of = |label: usize| conditions.taken_by(Some(label as u32));
        let (mut of_conditions, mut counts) = (vec![u64::MAX; conditions.strong.len()], [0; LANES]);
        for (label, effect) in effects.iter().enumerate() {
            condition_of(label).into_iter().for_each(|condition| of_conditions[condition] &= effect.own);
        }
        // Where a condition has own labels alone, it gets the lane's next bit.
        for lanes in &mut of_conditions {
            *lanes = u64::from_le_bytes(std::array::from_fn(|lane| {
                let gets_bit = lanes.to_le_bytes()[lane] != 0 && counts[lane] < MAX_CONDITIONS;
                counts[lane] += u8::from(gets_bit);
                if gets_bit { 1 << (counts[lane] - 1) } else { 0 }
            }));
        }
        for (label, effect) in effects.iter_mut().enumerate() {
            effect.enables = condition_of(label).map_or(0, |condition| of_conditions[condition]);
        }
        effects
    }

    /// Rule 1. It gives the lanes whose ranks have not settled. A chunk is taken again only if a rank in it has risen.
    fn rank(&self) -> Result<u64, Cutoff> {
        let (graph, words, effects) = (self.question.graph, self.words, &self.effects[..]);
        let is_due: Vec<_> = (0..self.chunks()).map(|_| AtomicBool::new(true)).collect();
        let (taken, too_high) = (AtomicUsize::new(0), AtomicU64::new(0));
        loop {
            let risen = self.sweep(false, |states| {
                // With one order for all threads, a rank that rises is either seen below, or leaves the chunk due.
                if !is_due[states.start / CHUNK].swap(false, SeqCst) {
                    return 0;
                }
                let (mut risen, mut highest) = (0, 0);
                for state in states {
                    let ranks = words[state].load(SeqCst);
                    let ranks = ranks & nonzero(ranks ^ (BARRED * LOW));
                    if ranks == 0 {
                        continue;
                    }
                    let steps = nonzero(ranks) & LOW;
                    highest |= ranks + 2 * LOW;
                    for edge in graph.edges(state as u32) {
                        let (target, least) =
                            (edge.target as usize, ranks + (effects[edge.label as usize].own & steps));
                        let raise = |old| Some(greater(old, least)).filter(|&new| new != old);
                        if let Ok(old) = words[target].fetch_update(SeqCst, SeqCst, raise) {
                            risen |= old ^ greater(old, least);
                            if !is_due[target / CHUNK].load(SeqCst) {
                                is_due[target / CHUNK].store(true, SeqCst);
                            }
                        }
                    }
                }
                taken.fetch_add(1, Relaxed);
                too_high.fetch_or(highest & HIGH, Relaxed);
                risen
            })?;
            let too_high = nonzero(too_high.load(Relaxed));
            if risen & !too_high == 0 || taken.load(Relaxed) > MAX_SWEEPS * self.chunks() {
                return Ok(nonzero(risen) | too_high);
            }
        }
    }

    /// Rule 2, but for the lanes that are `unknown`. It gives those in which it has not settled.
    fn find_stuck(&self, unknown: u64) -> Result<u64, Cutoff> {
        let (graph, words, effects) = (self.question.graph, self.words, &self.effects[..]);
        self.sweep(false, |states| {
            for word in &words[states] {
                let ranks = word.load(Relaxed);
                word.store(!(nonzero(ranks) & nonzero(ranks ^ (BARRED * LOW)) & !unknown & HIGH), Relaxed);
            }
            0
        })?;
        let mut changed = 0;
        for _ in 0..MAX_SWEEPS {
            changed = self.sweep(true, |states| {
                let mut changed = 0;
                for state in states.rev() {
                    let old = words[state].load(Relaxed);
                    let outside = nonzero(old & HIGH);
                    if old & !outside != 0 {
                        let (enabled, kept) = graph.edges(state as u32).fold((0, old), |(enabled, kept), edge| {
                            let Effect { own, enables } = effects[edge.label as usize];
                            (enabled | enables, kept & (words[edge.target as usize].load(Relaxed) | own))
                        });
                        let new = enabled & kept | outside;
                        words[state].store(new, Relaxed);
                        changed |= old ^ new;
                    }
                }
                changed
            })?;
            if changed == 0 {
                break;
            }
        }
        Ok(nonzero(changed))
    }

    /// Rule 3. It gives, for each state, a bit for each lane in which it is left.
    fn trim(&self, unknown: u64) -> Result<Vec<AtomicU8>, Cutoff> {
        let graph = self.question.graph;
        let left: Vec<_> =
            self.words.iter().map(|word| AtomicU8::new(bits(!nonzero(word.load(Relaxed)) & !unknown))).collect();
        let others: Vec<u8> = self.effects.iter().map(|effect| !bits(effect.own)).collect();
        loop {
            let (before, dropped) = (AtomicUsize::new(0), AtomicUsize::new(0));
            let any_left = self.sweep(true, |states| {
                let (mut any_left, mut seen, mut changed) = (0_u8, 0, 0);
                for state in states.rev() {
                    let old = left[state].load(Relaxed);
                    if old == 0 {
                        continue;
                    }
                    let edges = graph.edges(state as u32);
                    // A deadlock repeats.
                    let repeats = if edges.is_empty() { old } else { 0 };
                    let new = old
                        & edges.fold(repeats, |lanes, edge| {
                            lanes | left[edge.target as usize].load(Relaxed) & others[edge.label as usize]
                        });
                    left[state].store(new, Relaxed);
                    (any_left, seen, changed) = (any_left | new, seen + 1, changed + usize::from(new != old));
                }
                before.fetch_add(seen, Relaxed);
                dropped.fetch_add(changed, Relaxed);
                any_left.into()
            })?;
            if any_left == 0 || dropped.into_inner() * SLOW_PROGRESS < before.into_inner() {
                return Ok(left);
            }
        }
    }
}
