//! The exact value of a game in which one role chooses at a time, and takes what is best for itself.
//!
//! Of equally good moves a role takes one that ends the game with 100 if there is one, and otherwise the first. That is
//! what [`induction`] computes, and a small game needs no more. A larger puzzle, or game of two with a constant sum, goes to
//! [`alpha_beta`]. A puzzle in which induction meets a state again is solved breadth first, by a shortest play.
//!
//! Invariant: alpha-beta gives the value and the line of induction, or leaves the game to it. It may only succeed where
//! induction would fail, on a fault that cannot change the result.

mod alpha_beta;
mod constant_sum;
mod deadline;
mod frame;
mod history;
mod induction;
mod opening;
mod table;
mod worker;

pub use opening::{Opening, OpeningError};

use rustc_hash::FxHashMap;

use super::machine::{Game, Joint, Machine, Scores, State};
use super::stop::Stop;
use super::verify::shortest_best_play;
use crate::base::control::{Control, Cutoff};
use crate::search;
use alpha_beta::{AlphaBeta, Halt};
use induction::Induction;

pub const BEST_SCORE: u8 = 100;
/// A game that takes no more positions than this is small. It meets the same faults on both engines.
const FEW_POSITIONS: u64 = 5_000;

#[derive(Clone, Copy)]
pub struct Limits {
    pub threads: usize,
    /// For each method that is tried.
    pub max_states: Option<u64>,
    pub memory: Option<u64>,
}

pub struct Solution {
    pub value: Scores,
    /// The steps that lead to the position, each a move for every seat.
    pub opening: Vec<Vec<String>>,
    /// The steps of one best play from there.
    pub line: Vec<Vec<String>>,
    /// A small game has them unasked.
    pub first_steps: Option<Vec<FirstStep>>,
    pub positions: u64,
    pub method: &'static str,
}

pub struct FirstStep {
    pub moves: Vec<String>,
    /// It has none if best play after it meets a fault, or cannot end.
    pub value: Option<Scores>,
}

pub fn solve(
    game: &Game,
    opening: &Opening,
    wants_first_steps: bool,
    limits: Limits,
    control: &Control,
) -> Result<Solution, Stop> {
    let mut machine = game.machine(control);
    let task = &mut Task { game, machine: &mut *machine, control };
    let initial = task.machine.initial()?;
    let (opening, root) = task.follow(initial, &opening.steps)?;
    let mut solver = Solver::new(limits);
    solver.induction.depth = opening.len();
    let play = solver.best_play(task, &root);
    let is_large = matches!(play, Err(Stop::Cutoff(Cutoff::MaxStates))) || solver.positions() > FEW_POSITIONS;
    if play.is_err() && is_large && game.sheet.roles.len() <= 2 {
        // Alpha-beta may succeed, once it has its circuit.
        game.wait_for_grounding(&|| control.cutoff().is_none());
    }
    let Play { value, steps } = play?;
    let (line, method) = (task.follow(root.clone(), &steps)?.0, solver.method);
    let first_steps = match solver.positions() {
        _ if wants_first_steps => Some(solver.first_steps(task, &root)?),
        positions @ ..=FEW_POSITIONS => solver.cheap_first_steps(task, &root, positions)?,
        _ => None,
    };
    Ok(Solution { value, opening, line, first_steps, positions: solver.positions(), method })
}

/// What a solver works with. It must be the same game and machine each time.
pub struct Task<'a> {
    pub game: &'a Game,
    pub machine: &'a mut dyn Machine,
    pub control: &'a Control,
}

impl Task<'_> {
    /// The moves of the step with this number, and where it leads.
    fn step(&mut self, state: &State, step: u64) -> Result<(Joint, State), Stop> {
        let joint = self.machine.position(state)?.joint(step);
        Ok((joint.clone(), self.machine.successor(state, joint)?))
    }

    /// The moves of these steps as they are written, and where they lead.
    fn follow(&mut self, mut state: State, steps: &[u64]) -> Result<(Vec<Vec<String>>, State), Stop> {
        let mut moves = Vec::new();
        for &step in steps {
            let (joint, next) = self.step(&state, step)?;
            moves.push(self.machine.show_all(&joint));
            state = next;
        }
        Ok((moves, state))
    }
}

/// A best play, with the number of each step among those of its state.
pub struct Play {
    pub value: Scores,
    pub steps: Vec<u64>,
}

/// It remembers what it has found, also when it is cut short.
pub struct Solver {
    limits: Limits,
    induction: Induction,
    alpha_beta: Option<AlphaBeta>,
    /// It is still open whether alpha-beta suits the game.
    may_prune: bool,
    /// The value and the step of each state on the last best play that a player has asked for.
    plan: FxHashMap<State, (Scores, u64)>,
    /// Of the searches that it has not kept.
    other_positions: u64,
    /// The one that gave the last result.
    method: &'static str,
}

impl Solver {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            induction: Induction::new(limits.memory),
            alpha_beta: None,
            may_prune: true,
            plan: FxHashMap::default(),
            other_positions: 0,
            method: "",
        }
    }

    /// The value of a state, and the number of a step that keeps it unless the game is over. It need not be the line's.
    pub fn best_step(&mut self, task: &mut Task, state: &State) -> Result<Option<(Scores, u64)>, Stop> {
        let any_step = |search: &mut AlphaBeta, task: &mut Task| {
            let value = search.value(state, task.control)?;
            Ok(search.best_step(task, state, &value, false)?.map(|(step, _)| (value, step)))
        };
        // A puzzle needs a whole play, as steps that keep its value can lead round in a circle.
        if task.game.sheet.roles.len() > 1
            && let Some(found) = self.by_alpha_beta(task, any_step)?
        {
            return Ok(found);
        }
        if !self.plan.contains_key(state) {
            let (play, mut state) = (self.best_play(task, state)?, state.clone());
            self.plan.clear();
            for step in play.steps {
                let next = task.step(&state, step)?.1;
                self.plan.insert(std::mem::replace(&mut state, next), (play.value.clone(), step));
            }
        }
        Ok(self.plan.get(state).cloned())
    }

    fn positions(&self) -> u64 {
        self.induction.positions + self.alpha_beta.as_ref().map_or(0, AlphaBeta::positions) + self.other_positions
    }

    fn best_play(&mut self, task: &mut Task, state: &State) -> Result<Play, Stop> {
        self.best_play_or(task, state, |search, task| search.best_play(task, state))
    }

    /// Tries the methods in turn. `prune` is what alpha-beta is to do, if it comes to that.
    fn best_play_or(
        &mut self,
        task: &mut Task,
        state: &State,
        prune: impl FnOnce(&mut AlphaBeta, &mut Task) -> Result<Play, Halt>,
    ) -> Result<Play, Stop> {
        let max_states = self.limits.max_states.unwrap_or(u64::MAX);
        let mut result = self.by_induction(task, state, max_states.min(FEW_POSITIONS));
        if let Err(Stop::Cutoff(Cutoff::MaxStates | Cutoff::Memory)) = result {
            if let Some(play) = self.by_alpha_beta(task, prune)? {
                return Ok(play);
            }
            result = self.by_induction(task, state, max_states);
        }
        match result {
            Err(endless) if self.induction.has_met_cycle && task.game.sheet.roles.len() == 1 => {
                self.breadth_first(task, state)?.ok_or(endless)
            }
            result => result,
        }
    }

    fn by_induction(&mut self, task: &mut Task, state: &State, max_states: u64) -> Result<Play, Stop> {
        (self.induction.max_states, self.method) = (max_states, "backward-induction");
        self.induction.best_play(task, state)
    }

    /// `None` if alpha-beta does not suit the game, or cannot decide.
    fn by_alpha_beta<T>(
        &mut self,
        task: &mut Task,
        work: impl FnOnce(&mut AlphaBeta, &mut Task) -> Result<T, Halt>,
    ) -> Result<Option<T>, Stop> {
        if let (true, Some(game), roles @ ..=2) = (self.may_prune, &task.game.compiled, task.game.sheet.roles.len()) {
            let mut prove = || constant_sum::prove(&task.game.sheet, game, task.machine, task.control);
            let sum = if roles == 2 { prove()? } else { None };
            self.alpha_beta =
                (roles == 1 || sum.is_some()).then(|| AlphaBeta::new(game, sum, &self.limits)).transpose()?;
            self.may_prune = false;
        }
        let Some(search) = &mut self.alpha_beta else { return Ok(None) };
        self.method = "alpha-beta";
        match work(search, task) {
            Ok(found) => Ok(Some(found)),
            // Induction counts each position only once, so it may keep to a limit that alpha-beta has passed.
            Err(Halt::Undecided | Halt::Stopped(Stop::Cutoff(Cutoff::MaxStates))) => {
                self.stop_pruning();
                Ok(None)
            }
            Err(Halt::Stopped(stop)) => Err(stop),
        }
    }

    /// Gives up alpha-beta for good, and leaves its memory to the next method.
    fn stop_pruning(&mut self) {
        self.other_positions += self.alpha_beta.take().map_or(0, |search| search.positions());
        self.may_prune = false;
    }

    fn breadth_first(&mut self, task: &mut Task, state: &State) -> Result<Option<Play>, Stop> {
        let Limits { threads, max_states, memory } = self.limits;
        self.other_positions += std::mem::replace(&mut self.induction, Induction::new(memory)).positions;
        let options = search::Options { threads, max_states, memory, ..Default::default() };
        let (play, states) = shortest_best_play(task.game, (task.machine, state), &options, task.control)?;
        (self.other_positions, self.method) = (self.other_positions + states, "breadth-first");
        Ok(play)
    }

    fn first_steps(&mut self, task: &mut Task, root: &State) -> Result<Vec<FirstStep>, Stop> {
        let (position, mut steps) = (task.machine.position(root)?, Vec::new());
        for step in 0..position.step_count() {
            let joint = position.joint(step);
            let play = task.machine.successor(root, joint.clone()).and_then(|next| {
                self.best_play_or(task, &next, |search, task| {
                    Ok(Play { value: search.value(&next, task.control)?, steps: Vec::new() })
                })
            });
            let value = match play {
                Ok(play) => Some(play.value),
                Err(Stop::Fault(_)) => None,
                Err(cutoff) => return Err(cutoff),
            };
            steps.push(FirstStep { moves: task.machine.show_all(&joint), value });
        }
        Ok(steps)
    }

    /// The same, unless that takes much more than the `positions` that the root took, or meets a limit.
    fn cheap_first_steps(
        &mut self,
        task: &mut Task,
        root: &State,
        positions: u64,
    ) -> Result<Option<Vec<FirstStep>>, Stop> {
        let allowed = (4 * positions + 100).min(2 * FEW_POSITIONS);
        self.limits.max_states = Some(self.limits.max_states.map_or(allowed, |most| most.min(allowed)));
        self.stop_pruning();
        match self.first_steps(task, root) {
            Err(stop @ Stop::Cutoff(Cutoff::Interrupted | Cutoff::Bug(_))) => Err(stop),
            result => Ok(result.ok()),
        }
    }
}
