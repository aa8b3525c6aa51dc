//! Whether a game is well-formed: every state that play can reach is playable or a proper end, and no state comes back.

mod puzzle;
mod ranking;
mod system;

pub use puzzle::shortest_best_play;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::machine::{Game, Machine, RuleMachine};
use super::stop::{Fault, Stop};
use crate::base::components::for_each_component;
use crate::base::control::{Control, Cutoff};
use crate::search::{self, End, Exploration, Graph, MarkedState, Marks, Next, Options};
use crate::verdict::{SearchCounts, State, StateGraph, Step, Trace};
use system::GameSystem;

#[derive(Default)]
pub struct Verification {
    /// Its deadlocks are the terminal states.
    pub counts: SearchCounts,
    pub peak_bytes: u64,
    /// Why the game is not known to be well-formed. Without it, the two lists below are complete.
    pub stop: Option<Stop>,
    /// The play that shows a fault.
    pub counterexample: Option<Trace>,
    /// A shortest play to a state where the query of `--find` has an answer.
    pub witness: Option<Trace>,
    /// By role: its best score in any terminal state, and whether it has no goal value in some.
    pub best_scores: Vec<u8>,
    pub lacks_goal: Vec<bool>,
    pub graph: Option<StateGraph>,
}

/// Searches all of `game`. There is a graph if it has at most `graph_limit` states, and the search found them all.
pub fn verify(game: &Game, options: &Options, graph_limit: Option<usize>, control: &Control) -> Verification {
    let system = GameSystem::new(game, options.memory, control);
    let threads = if game.is_compiled() { options.threads } else { 1 };
    // What the expanders observe is part of the proof, so every state must be expanded here and now.
    let options = Options { threads, stop_at_deadlock: false, checkpoint: None, peers: None, ..options.clone() };
    let mut verifier = Verifier { game, system: &system, options, control, result: Verification::default() };
    let outcome = verifier.run(graph_limit);
    let (mut result, observed) = (verifier.result, system.observed().clone());
    result.stop = match (outcome, observed.cutoff) {
        (Err(fault @ Stop::Fault(_)), _) => Some(fault),
        (_, Some(cutoff)) => Some(cutoff.into()),
        (outcome, None) => outcome.err(),
    };
    Verification { best_scores: observed.best_scores, lacks_goal: observed.lacks_goal, ..result }
}

struct Verifier<'a> {
    game: &'a Game,
    system: &'a GameSystem<'a>,
    options: Options,
    control: &'a Control,
    result: Verification,
}

impl Verifier<'_> {
    fn run(&mut self, graph_limit: Option<usize>) -> Result<(), Stop> {
        let initial = self.system.packer().initial()?;
        self.search(&initial)?;
        let wants_graph = graph_limit.is_some_and(|limit| self.result.counts.states.saturated() <= limit as u128);
        if self.system.observed().rising != 0 && !wants_graph {
            return Ok(());
        }
        let graph = search::record(self.system, &initial, &self.options, self.control)?.into_graph()?;
        if wants_graph {
            self.result.graph = Some(self.state_graph(&graph)?);
        }
        let Some(start) = first_on_cycle(&graph) else { return Ok(()) };
        let mut lasso = if start == 0 { vec![0] } else { shortest_path(&graph, 0, start) };
        let loop_start = lasso.len() - 1;
        lasso.extend(&shortest_path(&graph, start, start)[1..]);
        let states: Vec<_> = lasso.iter().map(|&state| graph.state(state)).collect();
        let trace = self.trace(&states.iter().map(|state| &**state).collect::<Vec<_>>())?;
        let closing = trace.steps[trace.length()].action.clone();
        self.result.counterexample = Some(Trace { loop_start: Some(loop_start), ..trace });
        Err(Fault::endless(
            &self.game.sheet,
            &format!("`{closing}` leads back to a state that has been reached before"),
        )
        .into())
    }

    fn search(&mut self, initial: &[u64]) -> Result<(), Stop> {
        let (mut failing, mut sought) = (None, None);
        let mut observer = |depth: u64, marked: Vec<MarkedState>| {
            let first = |mark| marked.iter().find(|it| it.marks.has(mark)).map(|first| (depth, first.state.clone()));
            (failing, sought) = (first(Marks::FAILS), sought.take().or_else(|| first(Marks::FOUND)));
            Next::Continue { wanted: if sought.is_some() { Marks::FAILS } else { Marks::FAILS | Marks::FOUND } }
        };
        let found = search::explore(self.system, &initial, &self.options, self.control, &mut observer);
        let counts = SearchCounts {
            states: found.states.into(),
            transitions: found.transitions.iter().sum::<u64>().into(),
            deadlocks: found.deadlocks.into(),
            depth: Some(found.depth),
            states_by_depth: found.states_by_depth.clone(),
            ..SearchCounts::default()
        };
        self.result = Verification { counts, peak_bytes: found.peak_bytes, ..Verification::default() };
        if let Some(target) = sought {
            self.result.witness = Some(self.trace_to(target, &found)?);
        }
        let Some(target) = failing else {
            return match found.end {
                End::Finished => Ok(()),
                End::Cut(cutoff) => Err(cutoff.into()),
                End::Refused(reason) => Err(Cutoff::Unsupported(reason).into()),
                End::Stopped => Err(Cutoff::Bug("the search stopped with no failing state".to_owned()).into()),
            };
        };
        let fault = self.explain(&target.1)?;
        self.result.counterexample = Some(self.trace_to(target, &found)?);
        Err(fault.into())
    }

    fn trace_to(&self, target: (u64, Box<[u64]>), explored: &Exploration) -> Result<Trace, Stop> {
        let path = explored.paths(&[target])?.swap_remove(0);
        self.trace(&path.iter().map(|state| &**state).collect::<Vec<_>>())
    }

    /// Asks the interpreter what is wrong with a state, so that no failure rests on the circuit alone.
    fn explain(&self, packed: &[u64]) -> Result<Fault, Stop> {
        let packer = self.system.packer();
        let mut machine = RuleMachine::new(self.game.sheet.clone(), self.control);
        let state = machine.import(packer.machine.terms(), &packer.machine.facts(&packer.unpack(packed)))?;
        let machine: &mut dyn Machine = &mut machine;
        let rerun = machine.position(&state).and_then(|position| {
            position.standing(&self.game.sheet, machine.terms())?;
            machine.expand([(0, state.as_slice(), &position)], |_, _| Ok(()))
        });
        match rerun {
            Err(Stop::Fault(fault)) => Ok(*fault),
            Err(cutoff) => Err(cutoff),
            Ok(()) => Err(Cutoff::Bug("a state failed in the search, but not when it was run alone".to_owned()).into()),
        }
    }

    fn facts(&self, packed: &[u64]) -> Vec<String> {
        let packer = self.system.packer();
        packer.machine.show_all(&packer.machine.sorted_facts(&packer.unpack(packed)))
    }

    /// Each step from a state, and where it leads.
    fn steps(&self, packed: &[u64]) -> Result<Vec<(String, Vec<u64>)>, Stop> {
        let (mut packer, mut successors) = (self.system.packer(), Vec::new());
        let position = packer.successors(packed, &mut successors)?;
        let step =
            |(successor, step): (&[u64], u64)| (packer.machine.show_joint(&position.joint(step)), successor.to_vec());
        Ok(successors.chunks_exact(packed.len()).zip(0..).map(step).collect())
    }

    /// The number and the moves of the first step that leads from one state to the other.
    fn step_between(&self, from: &[u64], to: &[u64]) -> Result<(u64, String), Stop> {
        let found = (0..).zip(self.steps(from)?).find(|(_, (_, successor))| successor == to);
        let (number, (moves, _)) = found.ok_or_else(|| Cutoff::Bug("no move makes a step of the trace".to_owned()))?;
        Ok((number, moves))
    }

    fn trace(&self, path: &[&[u64]]) -> Result<Trace, Stop> {
        let mut steps = vec![trace_step("init".to_owned(), self.facts(path[0]))];
        for pair in path.windows(2) {
            steps.push(trace_step(self.step_between(pair[0], pair[1])?.1, self.facts(pair[1])));
        }
        Ok(Trace { steps, loop_start: None })
    }

    fn state_graph(&self, graph: &Graph) -> Result<StateGraph, Stop> {
        let mut shown = StateGraph { initial: 1, ..StateGraph::default() };
        let order = breadth_first(graph);
        let positions: FxHashMap<u32, usize> = order.iter().copied().zip(0..).collect();
        for (position, &number) in order.iter().enumerate() {
            let state = graph.state(number);
            shown.states.push(State::Facts(self.facts(&state)));
            let steps = self.steps(&state)?.into_iter().zip(graph.edges_in_order(number));
            shown.edges.extend(steps.map(|((step, _), edge)| (position, (step, Vec::new()), positions[&edge.target])));
        }
        Ok(shown)
    }
}

/// The step of a trace in which `moves` lead to the state with `facts`.
pub fn trace_step(moves: String, facts: Vec<String>) -> Step {
    Step { action: moves, arguments: Vec::new(), state: State::Facts(facts), values: Vec::new(), shown: Vec::new() }
}

/// All states, in the order in which a breadth-first search finds them. Unlike their numbers, that is always the same.
fn breadth_first(graph: &Graph) -> Vec<u32> {
    let (mut order, mut is_seen, mut expanded) = (vec![0], vec![false; graph.len()], 0);
    is_seen[0] = true;
    while let Some(&state) = order.get(expanded) {
        let targets = graph.edges_in_order(state).into_iter().map(|edge| edge.target);
        order.extend(targets.filter(|&target| !std::mem::replace(&mut is_seen[target as usize], true)));
        expanded += 1;
    }
    order
}

/// Of the states on a cycle, the one that a breadth-first search finds first.
fn first_on_cycle(graph: &Graph) -> Option<u32> {
    let targets = |state| graph.edges(state).map(|edge| edge.target);
    let mut is_on_cycle = vec![false; graph.len()];
    let Ok(()) = for_each_component(graph.len(), graph.initial(), targets, |members| {
        if members.len() > 1 || targets(members[0]).any(|target| target == members[0]) {
            members.iter().for_each(|&member| is_on_cycle[member as usize] = true);
        }
        Ok::<(), std::convert::Infallible>(())
    });
    is_on_cycle.contains(&true).then(|| breadth_first(graph).into_iter().find(|&state| is_on_cycle[state as usize]))?
}

/// The states of a shortest path of at least one step, both ends included. There must be one.
fn shortest_path(graph: &Graph, from: u32, to: u32) -> Vec<u32> {
    let mut came_from = FxHashMap::default();
    let mut frontier = VecDeque::from([from]);
    while let Some(state) = frontier.pop_front().filter(|_| !came_from.contains_key(&to)) {
        for edge in graph.edges_in_order(state) {
            came_from.entry(edge.target).or_insert_with(|| {
                frontier.push_back(edge.target);
                state
            });
        }
    }
    let mut path = vec![to, came_from[&to]];
    while let Some(&last) = path.last().filter(|&&last| last != from) {
        path.push(came_from[&last]);
    }
    path.reverse();
    path
}
