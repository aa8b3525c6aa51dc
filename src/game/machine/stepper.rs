//! Every step from a few states in one pass of the circuit, for a search that goes depth first. One or two roles play.
//!
//! Each step has a lane, and the results stay sliced. So the ends among them are seen with a few masks, and only the
//! states that the search enters are gathered. Such a state is a *row*: its words, then a bit for each legal move.

use std::ops::Range;
use std::sync::Arc;

use super::compiled::{LANES, first_lanes, swap_quarters};
use super::{CompiledGame, SCORE_BITS, ones};
use crate::game::syntax::Dialect;

/// So many lanes, and so many bits of a row, are gathered at once.
const GROUP: usize = 8;

/// The states after some steps. Lanes are numbered through all the passes.
#[derive(Default)]
pub struct Successors {
    lanes: usize,
    passes: Vec<Pass>,
    /// For each pass, a word for each fact and then for each move. Both parts are padded with zeros to whole groups.
    planes: Vec<[u64; GROUP]>,
}

/// Sets of lanes. One that is neither a turn nor an end is ill-formed, has two choosers, or is past the horizon.
struct Pass {
    turns: u64,
    /// The turns of the second role.
    seconds: u64,
    ends: u64,
    /// The bits of the first role's score, lowest first.
    score: [u64; SCORE_BITS],
}

/// What can be told of some successors without gathering them.
#[derive(Default)]
pub struct Overview {
    /// The first role's score at the end that is best for the mover.
    pub best_end: Option<u8>,
    pub has_turns: bool,
    pub has_faults: bool,
}

impl Successors {
    pub fn clear(&mut self) {
        self.lanes = 0;
        self.passes.clear();
        self.planes.clear();
    }

    pub fn bytes(&self) -> usize {
        self.planes.capacity() * size_of::<[u64; GROUP]>() + self.passes.capacity() * size_of::<Pass>()
    }

    /// `lanes` are those of one state's steps. The second role wants the first one's score low.
    #[inline(always)]
    pub fn overview(&self, lanes: Range<usize>, is_second: bool) -> Overview {
        let (mut overview, flip) = (Overview::default(), if is_second { u64::MAX } else { 0 });
        for (pass, first) in self.passes.iter().zip(lanes.clone().step_by(LANES)) {
            let own = first_lanes((lanes.end - first).min(LANES)) << (first % LANES);
            overview.has_turns |= own & pass.turns != 0;
            overview.has_faults |= own & !(pass.turns | pass.ends) != 0;
            let (mut best, mut score) = (own & pass.ends, 0);
            if best != 0 {
                for plane in pass.score.iter().rev() {
                    let better = best & (plane ^ flip);
                    best = if better == 0 { best } else { better };
                    score = 2 * score + u8::from(best & plane != 0);
                }
                let pick = |other: u8| if is_second { score.min(other) } else { score.max(other) };
                overview.best_end = Some(overview.best_end.map_or(score, pick));
            }
        }
        overview
    }
}

pub struct Stepper {
    game: Arc<CompiledGame>,
    step_slots: Vec<u64>,
    view_slots: Vec<u64>,
    /// The state that is in every lane for which no other has been loaded.
    base: Vec<u64>,
    row_words: usize,
    /// The numbers of each seat's moves.
    seats: Vec<Range<usize>>,
    /// In Epilog, the role that each answer of `control` names.
    controllers: Option<Vec<Option<usize>>>,
    /// For each role, the score of each of its goal values.
    scores: Vec<Vec<Option<u8>>>,
}

impl Stepper {
    pub fn new(game: Arc<CompiledGame>) -> Self {
        let (sheet, grounded) = (&game.sheet, &game.grounded);
        let base = game.empty_state().to_vec();
        let range = |end: &mut usize, count| Some(std::mem::replace(end, *end + count)..*end);
        let controllers = grounded.control.iter().map(|(named, _)| sheet.roles.iter().position(|role| role == named));
        let scores = grounded.goals.iter().map(|values| values.iter().map(|it| grounded.terms.score(it.0)).collect());
        Self {
            step_slots: vec![0; game.step.program.slots()],
            view_slots: vec![0; game.view.program.slots()],
            row_words: base.len() + grounded.all_moves().count().div_ceil(64),
            base,
            seats: grounded.moves.iter().map(Vec::len).scan(0, range).collect(),
            controllers: (sheet.dialect() == Dialect::Epilog).then(|| controllers.collect()),
            scores: scores.collect(),
            game,
        }
    }

    pub fn state_words(&self) -> usize {
        self.base.len()
    }

    pub fn row_words(&self) -> usize {
        self.row_words
    }

    /// Makes `state` itself the one successor in `out`.
    pub fn start(&mut self, state: &[u64], out: &mut Successors) {
        out.clear();
        spread(state, &mut self.view_slots[..self.game.grounded.facts.len()]);
        self.inspect(0, out);
    }

    /// Gives lanes to the steps from a row, unless it would overfill a pass. The first row may take several passes.
    #[inline(always)]
    pub fn load(&mut self, row: &[u64], is_second: bool, out: &mut Successors) -> Option<Range<usize>> {
        let ((state, legal), first) = (row.split_at(self.base.len()), out.lanes);
        let steps = legal.iter().map(|word| word.count_ones() as usize).sum::<usize>() + 1 - self.seats.len();
        if first > 0 && first + steps > LANES {
            return None;
        }
        let choices = self.seats[usize::from(is_second).min(self.seats.len() - 1)].clone();
        for done in (0..steps).step_by(LANES) {
            if done > 0 {
                self.run(out);
            }
            let own = first_lanes((steps - done).min(LANES)) << first;
            let inputs = &mut self.step_slots[..self.game.step.program.outputs().start];
            let (facts, moves) = inputs.split_at_mut(self.game.grounded.facts.len());
            if first == 0 {
                self.base.copy_from_slice(state);
                spread(state, facts);
                moves.fill(0);
            } else {
                // Siblings differ in few facts.
                for (at, (word, base)) in state.iter().zip(&self.base).enumerate() {
                    for_each_one(word ^ base, |bit| facts[64 * at + bit] ^= own);
                }
            }
            let mut lane = first.wrapping_sub(done);
            for (at, &word) in legal.iter().enumerate() {
                for_each_one(word, |bit| {
                    let is_chosen = choices.contains(&(64 * at + bit));
                    moves[64 * at + bit] |= if is_chosen { u64::from(lane < LANES) << (lane % LANES) } else { own };
                    lane = lane.wrapping_add(usize::from(is_chosen));
                });
            }
        }
        out.lanes += steps;
        Some(first..out.lanes)
    }

    /// Makes the steps that have been loaded.
    pub fn run(&mut self, out: &mut Successors) {
        let step = &self.game.step;
        step.run(&mut self.step_slots);
        let (&leaves, next) = self.step_slots[step.program.outputs()].split_last().expect("`leaves` is an output");
        self.view_slots[..next.len()].copy_from_slice(next);
        self.inspect(leaves, out);
    }

    /// What [`Position::standing`](super::Position::standing) says, for all the states in the view's inputs.
    fn inspect(&mut self, leaves: u64, out: &mut Successors) {
        let view = &self.game.view;
        view.run(&mut self.view_slots);
        let outputs = &self.view_slots[view.program.outputs()];
        let (legal, mut answers) = outputs[2..].split_at(self.seats.last().map_or(0, |moves| moves.end));
        let mut take = |count: usize| answers.split_off(..count).expect("the view has every answer");
        let mut pass = Pass { turns: !outputs[0] & !leaves, seconds: 0, ends: outputs[0] & !leaves, score: [0; _] };
        let mut is_chosen = 0;
        for (seat, moves) in self.seats.iter().enumerate() {
            let (some, several) = some_and_several(&legal[moves.clone()]);
            pass.turns &= some & !(several & is_chosen);
            pass.seconds |= if seat == 1 { several } else { 0 };
            is_chosen |= several;
        }
        let control = take(self.game.grounded.control.len());
        if let Some(controllers) = &self.controllers {
            let (some, several) = some_and_several(control);
            pass.turns &= some & !several;
            for (lanes, controller) in control.iter().zip(controllers) {
                pass.turns &= if controller.is_none() { !lanes } else { u64::MAX };
                pass.seconds |= if *controller == Some(1) { *lanes } else { 0 };
            }
        }
        for (role, scores) in self.scores.iter().enumerate() {
            let values = take(scores.len());
            let (some, several) = some_and_several(values);
            pass.ends &= !several & if self.controllers.is_some() { u64::MAX } else { some };
            for (lanes, score) in values.iter().zip(scores) {
                match *score {
                    None => pass.ends &= !lanes,
                    Some(score) if role == 0 => ones(&[score.into()]).for_each(|bit| pass.score[bit] |= lanes),
                    Some(_) => {}
                }
            }
        }
        out.passes.push(pass);
        for part in [&self.view_slots[..self.game.grounded.facts.len()], legal] {
            let (groups, rest) = part.as_chunks();
            out.planes.extend_from_slice(groups);
            out.planes.extend((!rest.is_empty()).then(|| std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0))));
        }
    }

    /// Appends a row for each of `lanes`, which are one state's. `visit` gets each turn among them, with whether it is
    /// the second role's.
    #[inline(always)]
    pub fn gather(
        &self,
        from: &Successors,
        lanes: Range<usize>,
        rows: &mut Vec<u64>,
        mut visit: impl FnMut(usize, &[u64], bool),
    ) {
        let (fact_groups, words) = (self.game.grounded.facts.len().div_ceil(GROUP), self.row_words);
        let groups = fact_groups + self.seats.last().map_or(0, |moves| moves.end).div_ceil(GROUP);
        for first in lanes.clone().step_by(GROUP) {
            let (pass, shift, count) = (&from.passes[first / LANES], first % LANES, (lanes.end - first).min(GROUP));
            let (facts, moves) = from.planes[first / LANES * groups..][..groups].split_at(fact_groups);
            let start = rows.len();
            rows.resize(start + GROUP * words, 0);
            for (offset, part) in [(0, facts), (self.base.len(), moves)] {
                for (word, planes) in part.chunks(64 / GROUP).enumerate() {
                    let column = rows[start + offset + word..].iter_mut().step_by(words);
                    column.zip(gather_word(planes, shift)).for_each(|(place, bits)| *place = bits);
                }
            }
            rows.truncate(start + count * words);
            for_each_one(pass.turns >> shift & first_lanes(count), |lane| {
                let at = start + lane * words;
                visit(at, &rows[at..at + words], pass.seconds >> (shift + lane) & 1 == 1);
            });
        }
    }
}

#[inline(always)]
pub fn for_each_one(mut word: u64, mut visit: impl FnMut(usize)) {
    while word != 0 {
        visit(word.trailing_zeros() as usize);
        word &= word - 1;
    }
}

/// The lanes in which at least one of `words` is set, and those in which at least two are.
#[inline(always)]
fn some_and_several(words: &[u64]) -> (u64, u64) {
    words.iter().fold((0, 0), |(some, several), word| (some | word, several | some & word))
}

/// Puts one state in every lane.
#[inline(always)]
fn spread(state: &[u64], facts: &mut [u64]) {
    for (facts, word) in facts.chunks_mut(64).zip(state) {
        facts.iter_mut().enumerate().for_each(|(bit, fact)| *fact = (word >> bit & 1).wrapping_neg());
    }
}

/// For each of a group of lanes from `shift` on, its bits of up to 64 planes. Byte `j` of word `k` first takes the
/// lanes of plane `8j + k`, and then each square of 8 by 8 bits is transposed.
#[inline(always)]
fn gather_word(planes: &[[u64; GROUP]], shift: usize) -> [u64; GROUP] {
    let mut words = [0; GROUP];
    for group in planes.iter().rev() {
        for at in 0..GROUP {
            words[at] = words[at] << 8 | group[at] >> shift & 0xff;
        }
    }
    swap_quarters::<4>(&mut words);
    swap_quarters::<2>(&mut words);
    swap_quarters::<1>(&mut words);
    words
}
