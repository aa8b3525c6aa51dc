//! Backward induction, depth first. It suits any number of roles and any scores, and defines what the solver computes.

use rustc_hash::FxHashMap;

use super::{BEST_SCORE, Play, Task};
use crate::base::control::{Control, Cutoff, Progress};
use crate::game::machine::{Machine, Position, Scores, Standing, State};
use crate::game::rulesheet::Rulesheet;
use crate::game::stop::{Fault, FaultKind, Stop};

const STATES_BETWEEN_REPORTS: usize = 1 << 12;

/// It remembers what it has solved, also when it is cut short.
#[derive(Default)]
pub struct Induction {
    /// The states that are not terminal. `None` while a state is being solved.
    known: FxHashMap<State, Option<Best>>,
    bytes: u64,
    pub max_states: u64,
    /// How many steps lead to the root.
    pub depth: usize,
    max_bytes: u64,
    /// The last search has failed because a state came back.
    pub has_met_cycle: bool,
    /// How many states it has entered in all.
    pub positions: u64,
}

#[derive(Clone)]
struct Best {
    value: Scores,
    step: u32,
}

/// A state whose successors are being solved.
struct Frame {
    state: State,
    role: usize,
    /// Those still to try, the next one last.
    successors: Vec<Successor>,
    /// The step under way.
    step: u32,
    best: Option<Best>,
}

struct Successor {
    step: u32,
    state: State,
    position: Position,
}

impl Frame {
    fn offer(&mut self, value: Scores) {
        if value[self.role] == BEST_SCORE {
            self.successors.clear();
        }
        if self.best.as_ref().is_none_or(|best| value[self.role] > best.value[self.role]) {
            self.best = Some(Best { value, step: self.step });
        }
    }
}

impl Induction {
    pub fn new(max_bytes: Option<u64>) -> Self {
        Self { max_bytes: max_bytes.unwrap_or(u64::MAX), ..Self::default() }
    }

    pub fn best_play(&mut self, task: &mut Task, root: &State) -> Result<Play, Stop> {
        let mut path = Vec::new();
        self.has_met_cycle = false;
        let value = self.search(&task.game.sheet, task.machine, root, &mut path, task.control);
        path.iter().for_each(|unsolved| drop(self.known.remove(&unsolved.state)));
        let (mut play, mut state) = (Play { value: value?, steps: Vec::new() }, root.clone());
        while let Some(Some(best)) = self.known.get(&state) {
            play.steps.push(best.step.into());
            state = task.step(&state, best.step.into())?.1;
        }
        Ok(play)
    }

    fn search(
        &mut self,
        sheet: &Rulesheet,
        machine: &mut dyn Machine,
        root: &State,
        path: &mut Vec<Frame>,
        control: &Control,
    ) -> Result<Scores, Stop> {
        let position = machine.position(root)?;
        let mut value = self.enter(sheet, machine, root.clone(), &position, path)?;
        while let Some(frame) = path.last_mut() {
            value.into_iter().for_each(|value| frame.offer(value));
            value = match frame.successors.pop() {
                Some(Successor { step, state, position }) => {
                    frame.step = step;
                    self.enter(sheet, machine, state, &position, path)?
                }
                None => path.pop().and_then(|solved| {
                    self.known.insert(solved.state, solved.best.clone());
                    self.report(path.len(), control);
                    solved.best.map(|best| best.value)
                }),
            };
        }
        Ok(value.expect("a state that is not terminal has a successor"))
    }

    /// The value of `state` if it is known; otherwise the state goes on the path.
    fn enter(
        &mut self,
        sheet: &Rulesheet,
        machine: &mut dyn Machine,
        state: State,
        position: &Position,
        path: &mut Vec<Frame>,
    ) -> Result<Option<Scores>, Stop> {
        let role = match (position.standing(sheet, machine.terms())?, self.known.get(&state)) {
            (Standing::Over(value), _) => return Ok(Some(value)),
            (_, Some(Some(best))) => return Ok(Some(best.value.clone())),
            (_, Some(None)) => {
                self.has_met_cycle = true;
                return Err(Fault::endless(sheet, "a state comes back").into());
            }
            (Standing::Simultaneous(one, other), _) => {
                return Err(no_pure_value(sheet, one, other, self.depth + path.len()).into());
            }
            (Standing::Turn { role }, None) => role,
        };
        self.reserve(&state, path.len())?;
        self.positions += 1;
        let states = machine.successors(&state, position)?;
        let positions = machine.positions(&states)?;
        let numbered = states.into_iter().zip(positions).zip(0..);
        let mut successors: Vec<_> =
            numbered.map(|((state, position), step)| Successor { step, state, position }).collect();
        let wins = |successor: &Successor| {
            successor.position.goals_of(role).any(|goal| machine.terms().score(goal) == Some(BEST_SCORE))
        };
        successors.sort_by_key(|successor| (wins(successor), std::cmp::Reverse(successor.step)));
        self.known.insert(state.clone(), None);
        path.push(Frame { state, role, successors, step: 0, best: None });
        Ok(None)
    }

    fn reserve(&mut self, state: &State, depth: usize) -> Result<(), Cutoff> {
        // A table that has just doubled holds its old and its new entries at once.
        let entry = 3 * size_of::<(State, Option<Best>)>() + if state.spilled() { size_of_val(&state[..]) } else { 0 };
        self.bytes += entry as u64;
        let on_path = depth * (size_of::<Frame>() + 4 * size_of::<Successor>());
        if self.known.len() as u64 >= self.max_states {
            Err(Cutoff::MaxStates)
        } else if self.bytes + on_path as u64 > self.max_bytes {
            Err(Cutoff::Memory)
        } else {
            Ok(())
        }
    }

    fn report(&self, depth: usize, control: &Control) {
        if self.known.len().is_multiple_of(STATES_BETWEEN_REPORTS) {
            let states = self.known.len() as u64;
            control.report(Progress::Search {
                states,
                transitions: states,
                depth: depth as u64,
                memory_bytes: self.bytes,
            });
        }
    }
}

fn no_pure_value(sheet: &Rulesheet, one: usize, other: usize, depth: usize) -> Fault {
    let names = sheet.role_names();
    let place = if depth == 0 { "in the initial state".to_owned() } else { format!("at step {}", depth + 1) };
    let message = format!(
        "`{}` and `{}` choose simultaneously {place}, so the game need have no value in pure strategies",
        names[one], names[other]
    );
    Fault { kind: FaultKind::Unsuitable, message, span: sheet.rules.place_of(sheet.rules.calls.legal) }
}
