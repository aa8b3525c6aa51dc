//! A game as the search sees it. A terminal state is one without transitions.

use std::cmp::Ordering;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::ranking::Ranking;
use crate::base::control::{Control, Cutoff};
use crate::game::machine::{Game, Machine, Position, Standing, State};
use crate::game::rulesheet::Rulesheet;
use crate::game::stop::Stop;
use crate::search::{Batch, Expander, Label, Mark, Marks, TransitionSystem};

pub struct GameSystem<'a> {
    game: &'a Game,
    control: &'a Control,
    ranking: Ranking,
    /// Explains states afterwards. The interpreter's states mean nothing to another, so it also does all the search.
    shared: Mutex<Packer>,
    observed: Mutex<Observed>,
    /// In a puzzle, the ends with at least this score are marked as found, and a higher score comes first in the order.
    pub wanted_score: Option<AtomicU8>,
}

/// What the expanders have seen, besides states.
#[derive(Clone)]
pub struct Observed {
    /// By role.
    pub best_scores: Vec<u8>,
    pub lacks_goal: Vec<bool>,
    /// The groups of the [`Ranking`] that have risen with every transition.
    pub rising: u64,
    pub cutoff: Option<Cutoff>,
}

/// A machine whose states have a fixed width: the circuit's as they are, and the interpreter's by number.
pub struct Packer {
    pub machine: Box<dyn Machine>,
    numbered: Option<Numbered>,
}

#[derive(Default)]
struct Numbered {
    states: Vec<Arc<[u64]>>,
    numbers: FxHashMap<Arc<[u64]>, u64>,
    bytes_left: u64,
}

impl Numbered {
    fn number(&mut self, state: &[u64]) -> Result<u64, Cutoff> {
        if let Some(&known) = self.numbers.get(state) {
            return Ok(known);
        }
        let bytes = size_of_val(state) + 8 * size_of::<Arc<[u64]>>();
        self.bytes_left = self.bytes_left.checked_sub(bytes as u64).ok_or(Cutoff::Memory)?;
        let state: Arc<[u64]> = state.into();
        self.numbers.insert(Arc::clone(&state), self.states.len() as u64);
        self.states.push(state);
        Ok(self.states.len() as u64 - 1)
    }
}

fn pack(numbered: &mut Option<Numbered>, state: &[u64], out: &mut Vec<u64>) -> Result<(), Stop> {
    match numbered {
        Some(numbered) => out.push(numbered.number(state)?),
        None => out.extend_from_slice(state),
    }
    Ok(())
}

impl Packer {
    pub fn initial(&mut self) -> Result<Vec<u64>, Stop> {
        let initial = self.machine.initial()?;
        self.pack(&initial)
    }

    pub fn pack(&mut self, state: &[u64]) -> Result<Vec<u64>, Stop> {
        let mut packed = Vec::new();
        pack(&mut self.numbered, state, &mut packed).map(|()| packed)
    }

    /// The first role's, if the state is a well-formed end.
    pub fn score(&mut self, packed: &[u64], sheet: &Rulesheet) -> Option<u8> {
        let state = self.unpack(packed);
        match self.machine.position(&state).ok()?.standing(sheet, self.machine.terms()) {
            Ok(Standing::Over(scores)) => Some(scores[0]),
            _ => None,
        }
    }

    pub fn unpack(&self, packed: &[u64]) -> State {
        State::from_slice(self.numbered.as_ref().map_or(packed, |numbered| &numbered.states[packed[0] as usize]))
    }

    /// Appends the successors of one state, in the order of its steps.
    pub fn successors(&mut self, packed: &[u64], out: &mut Vec<u64>) -> Result<Position, Stop> {
        let state = self.unpack(packed);
        let position = self.machine.position(&state)?;
        self.machine
            .expand([(0, state.as_slice(), &position)], |_, successor| pack(&mut self.numbered, &successor, out))?;
        Ok(position)
    }
}

impl<'a> GameSystem<'a> {
    pub fn new(game: &'a Game, memory: Option<u64>, control: &'a Control) -> Self {
        let ranking = game.compiled.as_ref().map(|compiled| Ranking::new(&compiled.grounded)).unwrap_or_default();
        Self::with(game, game.machine(control), ranking, memory, control)
    }

    /// Its states are those of `machine`.
    pub fn puzzle(game: &'a Game, machine: Box<dyn Machine>, memory: Option<u64>, control: &'a Control) -> Self {
        Self { wanted_score: Some(AtomicU8::new(0)), ..Self::with(game, machine, Ranking::default(), memory, control) }
    }

    fn with(
        game: &'a Game,
        machine: Box<dyn Machine>,
        ranking: Ranking,
        memory: Option<u64>,
        control: &'a Control,
    ) -> Self {
        let roles = game.sheet.roles.len();
        let observed = Observed {
            best_scores: vec![0; roles],
            lacks_goal: vec![false; roles],
            rising: ranking.all(),
            cutoff: None,
        };
        let numbered =
            (!game.is_compiled()).then(|| Numbered { bytes_left: memory.unwrap_or(u64::MAX), ..Numbered::default() });
        let shared = Mutex::new(Packer { machine, numbered });
        Self { game, control, ranking, shared, observed: Mutex::new(observed), wanted_score: None }
    }

    pub fn packer(&self) -> MutexGuard<'_, Packer> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn observed(&self) -> MutexGuard<'_, Observed> {
        self.observed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn expand(&self, packer: &mut Packer, packed: &[u64], out: &mut Batch) {
        let lanes = packer.machine.lanes();
        let mut positions = vec![Position::default(); lanes];
        let mut seen = self.observed().clone();
        for (batch, first) in packed.chunks(lanes * self.words()).zip((0..).step_by(lanes)) {
            let states: Vec<State> = batch.chunks_exact(self.words()).map(|state| packer.unpack(state)).collect();
            match self.expand_lanes(packer, &states, first, &mut positions, &mut seen, out) {
                Ok(()) => {}
                // Only the interpreter has faults, and it takes one state at a time.
                Err(Stop::Fault(_)) => out.marks.push(failing(first)),
                Err(Stop::Cutoff(cutoff)) => {
                    (seen.cutoff, out.cut_short) = (Some(cutoff), true);
                    break;
                }
            }
        }
        self.observed().merge(seen);
    }

    fn expand_lanes(
        &self,
        Packer { machine, numbered }: &mut Packer,
        states: &[State],
        first: u32,
        positions: &mut [Position],
        seen: &mut Observed,
        out: &mut Batch,
    ) -> Result<(), Stop> {
        let states: Vec<&[u64]> = states.iter().map(State::as_slice).collect();
        machine.inspect(&states, positions)?;
        let mut open = Vec::new();
        for (lane, (&state, position)) in states.iter().zip(&*positions).enumerate() {
            let standing = position.standing(&self.game.sheet, machine.terms());
            if position.is_sought && standing.is_ok() {
                out.marks.push(Mark { index: first + lane as u32, marks: Marks::FOUND, traces: 0 });
            }
            match standing {
                Err(_) => out.marks.push(failing(first + lane as u32)),
                Ok(Standing::Over(scores)) => {
                    out.deadlocks += 1;
                    if self.wanted_score.as_ref().is_some_and(|wanted| scores[0] >= wanted.load(Relaxed)) {
                        out.marks.push(Mark { index: first + lane as u32, marks: Marks::FOUND, traces: 0 });
                    }
                    for (role, score) in scores.into_iter().enumerate() {
                        seen.best_scores[role] = seen.best_scores[role].max(score);
                        seen.lacks_goal[role] |= position.goals_of(role).next().is_none();
                    }
                }
                Ok(_) => open.push((lane, state, position)),
            }
        }
        machine.expand(open, |lane, successor| {
            out.transitions[0] += 1;
            seen.rising = self.ranking.rising(seen.rising, states[lane], &successor);
            pack(numbered, &successor, &mut out.successors)
        })
    }
}

fn failing(index: u32) -> Mark {
    Mark { index, marks: Marks::FAILS, traces: 0 }
}

impl Observed {
    fn merge(&mut self, other: Self) {
        self.best_scores.iter_mut().zip(other.best_scores).for_each(|(best, score)| *best = score.max(*best));
        self.lacks_goal.iter_mut().zip(other.lacks_goal).for_each(|(lacks, other)| *lacks |= other);
        self.rising &= other.rising;
        self.cutoff = self.cutoff.take().or(other.cutoff);
    }
}

impl TransitionSystem for GameSystem<'_> {
    fn state_bits(&self) -> usize {
        self.game.compiled.as_ref().map_or(64, |compiled| compiled.grounded.facts.len())
    }

    fn actions(&self) -> usize {
        1
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        let own = self.game.is_compiled().then(|| Packer { machine: self.game.machine(self.control), numbered: None });
        Box::new(GameExpander { system: self, own })
    }

    fn compare(&self, left: &[u64], right: &[u64]) -> Ordering {
        let mut packer = self.packer();
        if self.wanted_score.is_some() {
            let [left, right] = [left, right].map(|state| packer.score(state, &self.game.sheet));
            if left != right {
                return right.cmp(&left);
            }
        }
        let [left, right] = [left, right].map(|state| packer.machine.sorted_facts(&packer.unpack(state)));
        packer.machine.terms().compare_all(&left, &right)
    }

    fn is_portable(&self) -> bool {
        self.game.is_compiled()
    }
}

struct GameExpander<'a> {
    system: &'a GameSystem<'a>,
    own: Option<Packer>,
}

impl GameExpander<'_> {
    fn with_packer<T>(&mut self, work: impl FnOnce(&mut Packer) -> T) -> T {
        match &mut self.own {
            Some(own) => work(own),
            None => work(&mut self.system.packer()),
        }
    }
}

impl Expander for GameExpander<'_> {
    fn expand(&mut self, states: &[u64], out: &mut Batch) {
        let system = self.system;
        self.with_packer(|packer| system.expand(packer, states, out));
    }

    fn labelled(&mut self, state: &[u64], successors: &mut Vec<u64>, labels: &mut Vec<Label>) {
        let before = successors.len();
        if let Err(Stop::Cutoff(cutoff)) = self.with_packer(|packer| packer.successors(state, successors)) {
            self.system.observed().cutoff = Some(cutoff);
        }
        let steps = (successors.len() - before) / state.len();
        labels.extend((0..steps as u64).map(|instance| Label { action: 0, instance }));
    }
}
