//! The machine that runs the circuit, on 64 states at once. A state has a bit for each fact.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{Joint, Machine, Position, State, ones};
use crate::base::control::{Control, Cutoff};
use crate::game::circuit::{Compiled, Wire};
use crate::game::ground::Grounded;
use crate::game::playout::PlayoutCircuit;
use crate::game::rulesheet::Rulesheet;
use crate::game::stop::Stop;
use crate::game::term::{Term, Terms};

pub(super) const LANES: usize = 64;
/// With fewer states than this, moving single bits is quicker than transposing whole words.
const FEW_LANES: usize = 4;
const GATES_BETWEEN_POLLS: usize = 100_000;

pub struct CompiledGame {
    pub(super) sheet: Arc<Rulesheet>,
    pub grounded: Grounded,
    /// From facts to `terminal`, the query of `--find`, the legal moves, `control` and the goals.
    pub(super) view: Compiled,
    /// From facts and moves to the next facts, and lastly to whether the step leaves them.
    pub(super) step: Compiled,
    /// For each seat, the input of `step` for each move.
    move_slots: Vec<FxHashMap<Term, usize>>,
    playouts: OnceLock<PlayoutCircuit>,
    /// Some machine has refused a step that goes past the horizon.
    is_outgrown: AtomicBool,
}

impl CompiledGame {
    pub(super) fn new(sheet: Arc<Rulesheet>, grounded: Grounded) -> Self {
        let mut inputs = grounded.state_inputs();
        let answers = grounded.control.iter().chain(grounded.goals.iter().flatten()).map(|&(_, wire)| wire);
        let seen: Vec<Wire> = [grounded.terminal, grounded.sought]
            .into_iter()
            .chain(grounded.all_moves().map(|each| each.legal))
            .chain(answers)
            .collect();
        let view = Compiled::new(&grounded.circuit, &inputs, &seen);
        let mut slots = inputs.len()..;
        let move_slots =
            grounded.moves.iter().map(|moves| moves.iter().map(|each| each.term).zip(&mut slots).collect()).collect();
        inputs.extend(grounded.all_moves().map(|each| each.made));
        let next: Vec<Wire> = grounded.facts.iter().map(|fact| fact.next).chain([grounded.leaves]).collect();
        let step = Compiled::new(&grounded.circuit, &inputs, &next);
        Self { sheet, grounded, view, step, move_slots, playouts: OnceLock::new(), is_outgrown: AtomicBool::new(false) }
    }

    pub(super) fn is_outgrown(&self) -> bool {
        self.is_outgrown.load(Ordering::Relaxed)
    }

    pub fn playouts(&self) -> &PlayoutCircuit {
        self.playouts.get_or_init(|| PlayoutCircuit::new(&self.sheet, &self.grounded))
    }

    pub fn gate_count(&self) -> usize {
        self.view.program.gate_count() + self.step.program.gate_count()
    }

    pub(super) fn sizes(&self) -> [(&'static str, usize); 3] {
        let gates = self.gate_count();
        [("facts", self.grounded.facts.len()), ("moves", self.grounded.all_moves().count()), ("gates", gates)]
    }

    pub fn empty_state(&self) -> State {
        State::from_elem(0, self.grounded.facts.len().div_ceil(64).max(1))
    }
}

pub struct CircuitMachine {
    game: Arc<CompiledGame>,
    view_slots: Vec<u64>,
    step_slots: Vec<u64>,
    control: Control,
    gates_since_poll: usize,
}

impl CircuitMachine {
    pub fn new(game: Arc<CompiledGame>, control: &Control) -> Self {
        let (view_slots, step_slots) = (vec![0; game.view.program.slots()], vec![0; game.step.program.slots()]);
        Self { game, view_slots, step_slots, control: control.clone(), gates_since_poll: 0 }
    }

    fn poll(&mut self, gates: usize) -> Result<(), Stop> {
        self.gates_since_poll += gates + LANES;
        if self.gates_since_poll < GATES_BETWEEN_POLLS {
            return Ok(());
        }
        self.gates_since_poll = 0;
        self.control.cutoff().map_or(Ok(()), |cutoff| Err(cutoff.into()))
    }
}

impl Machine for CircuitMachine {
    fn terms(&self) -> &Terms {
        &self.game.grounded.terms
    }

    fn lanes(&self) -> usize {
        LANES
    }

    fn set_control(&mut self, control: &Control) {
        self.control = control.clone();
    }

    fn initial(&mut self) -> Result<State, Stop> {
        let mut state = self.game.empty_state();
        (0..self.game.grounded.initial_facts).for_each(|fact| state[fact / 64] |= 1 << (fact % 64));
        Ok(state)
    }

    fn facts(&self, state: &[u64]) -> Vec<Term> {
        ones(state).map(|fact| self.game.grounded.facts[fact].term).collect()
    }

    fn inspect(&mut self, states: &[&[u64]], positions: &mut [Position]) -> Result<(), Stop> {
        self.poll(self.game.view.program.gate_count())?;
        let CompiledGame { grounded, view, .. } = &*self.game;
        slice(states.iter().copied(), &mut self.view_slots[..grounded.facts.len()]);
        view.run(&mut self.view_slots);
        let outputs = &self.view_slots[view.program.outputs()];
        let used = first_lanes(states.len());
        let (over, open) = (used & outputs[0], used & !outputs[0]);
        for (lane, position) in positions[..states.len()].iter_mut().enumerate() {
            position.reset(over >> lane & 1 == 1, grounded.moves.len());
            position.is_sought = outputs[1] >> lane & 1 == 1;
        }
        let mut outputs = outputs[2..].iter();
        let mut for_lanes = |lanes: u64, note: &dyn Fn(&mut Position)| {
            let holds = outputs.next().map_or(0, |word| word & lanes);
            ones(&[holds]).for_each(|lane| note(&mut positions[lane]));
        };
        for (seat, moves) in grounded.moves.iter().enumerate() {
            moves.iter().for_each(|each| for_lanes(open, &|position| position.choices[seat].push(each.term)));
        }
        grounded.control.iter().for_each(|&(role, _)| for_lanes(open, &|position| position.control.push(role)));
        for (values, role) in grounded.goals.iter().zip(0..) {
            values.iter().for_each(|&(value, _)| for_lanes(over, &|position| position.goals.push((role, value))));
        }
        Ok(())
    }

    fn advance(&mut self, steps: &[(&[u64], Joint)], successors: &mut Vec<State>) -> Result<(), Stop> {
        self.poll(self.game.step.program.gate_count())?;
        let CompiledGame { grounded, step, move_slots, .. } = &*self.game;
        let outputs = step.program.outputs();
        slice(steps.iter().map(|(state, _)| *state), &mut self.step_slots[..grounded.facts.len()]);
        self.step_slots[grounded.facts.len()..outputs.start].fill(0);
        for (lane, (_, joint)) in steps.iter().enumerate() {
            joint.iter().zip(move_slots).for_each(|(made, slots)| self.step_slots[slots[made]] |= 1 << lane);
        }
        step.run(&mut self.step_slots);
        let (leaves, next) = self.step_slots[outputs].split_last().expect("`leaves` is an output");
        if leaves & first_lanes(steps.len()) != 0 {
            self.game.is_outgrown.store(true, Ordering::Relaxed);
            return Err(Cutoff::Limit("play has gone further than the game was grounded".to_owned()).into());
        }
        let first = successors.len();
        successors.resize(first + steps.len(), self.game.empty_state());
        unslice(next, &mut successors[first..]);
        Ok(())
    }
}

/// A bit for each of the first `count` lanes of a word.
pub fn first_lanes(count: usize) -> u64 {
    u64::MAX.checked_shr((LANES - count) as u32).unwrap_or(0)
}

/// Makes bit `lane` of `facts[fact]` the bit `fact` of state `lane`.
fn slice<'a>(states: impl ExactSizeIterator<Item = &'a [u64]> + Clone, facts: &mut [u64]) {
    if states.len() < FEW_LANES {
        facts.fill(0);
        return states.enumerate().for_each(|(lane, state)| ones(state).for_each(|fact| facts[fact] |= 1 << lane));
    }
    for (word, facts) in facts.chunks_mut(64).enumerate() {
        let mut square = [0; 64];
        square.iter_mut().zip(states.clone()).for_each(|(row, state)| *row = state[word]);
        transpose(&mut square);
        facts.copy_from_slice(&square[..facts.len()]);
    }
}

/// The inverse of [`slice`].
fn unslice(facts: &[u64], states: &mut [State]) {
    for (word, facts) in facts.chunks(64).enumerate() {
        if states.len() < FEW_LANES {
            for (lane, state) in states.iter_mut().enumerate() {
                state[word] = facts.iter().enumerate().fold(0, |bits, (at, fact)| bits | (fact >> lane & 1) << at);
            }
            continue;
        }
        let mut square = [0; 64];
        square[..facts.len()].copy_from_slice(facts);
        transpose(&mut square);
        states.iter_mut().zip(square).for_each(|(state, row)| state[word] = row);
    }
}

/// Swaps the two off-diagonal quarters of the square, then of each quarter, and so on.
fn transpose(square: &mut [u64; 64]) {
    swap_quarters::<32>(square);
    swap_quarters::<16>(square);
    swap_quarters::<8>(square);
    swap_quarters::<4>(square);
    swap_quarters::<2>(square);
    swap_quarters::<1>(square);
}

/// Swaps the off-diagonal quarters of each square of twice `SIZE` rows and bits.
#[inline(always)]
pub(super) fn swap_quarters<const SIZE: usize>(rows: &mut [u64]) {
    let low_halves = u64::MAX / ((1 << SIZE) + 1);
    for rows in rows.chunks_exact_mut(2 * SIZE) {
        let (upper, lower) = rows.split_at_mut(SIZE);
        for (upper, lower) in upper.iter_mut().zip(lower) {
            let difference = (*upper >> SIZE ^ *lower) & low_halves;
            *upper ^= difference << SIZE;
            *lower ^= difference;
        }
    }
}
