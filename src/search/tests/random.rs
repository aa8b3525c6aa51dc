//! Random systems, and a naive search of them to compare with.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use crate::search::{
    Batch, Drain, Expander, Label, Mark, MarkedState, Marks, TRACES_KEPT, TransitionSystem, Transitions,
};

pub const ACTIONS: usize = 3;

const MANY_EDGES: u64 = 5_000;

/// So few that small systems reach the code for successors that come in parts.
const PART_STATES: usize = 1_500;

pub type State = Box<[u64]>;

/// Has nodes `0..nodes`, whose numbers are spread over all of a state's bits.
#[derive(Clone, Debug)]
pub struct Random {
    pub seed: u64,
    pub bits: usize,
    pub nodes: u64,
    /// How far an edge reaches. A short reach makes many narrow levels.
    pub reach: u64,
    /// One node in this many fails. With 0, none does.
    pub failure_rarity: u64,
    /// One node in this many has [`MANY_EDGES`]. With 0, none has.
    pub prolific_rarity: u64,
}

fn scramble(mut value: u64) -> u64 {
    for _ in 0..2 {
        value = (value ^ value >> 31).wrapping_add(1).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    }
    value ^ value >> 29
}

impl Random {
    fn node_bits(&self) -> usize {
        (self.nodes.next_power_of_two().ilog2() as usize).min(self.bits)
    }

    /// The low bits are the node's number; the rest is noise, which in some systems takes few values.
    pub fn state(&self, node: u64) -> State {
        let noise = node % (1 << (self.seed % 24));
        let mut state: State =
            (0..self.words() as u64).map(|word| scramble(noise).wrapping_mul(noise << (word % 64))).collect();
        state[0] = state[0] << self.node_bits() | node;
        let last = self.words() - 1;
        state[last] &= u64::MAX.checked_shr((64 * self.words() - self.bits) as u32).unwrap_or(0);
        state
    }

    fn node(&self, state: &[u64]) -> u64 {
        state[0] & ((1 << self.node_bits()) - 1)
    }

    fn draw(&self, node: u64, purpose: u64) -> u64 {
        scramble(self.seed ^ (node << 8 | purpose))
    }

    pub fn initial(&self) -> Vec<u64> {
        [0, self.draw(0, 9) % self.nodes, 0].iter().flat_map(|&node| self.state(node)).collect()
    }

    pub fn edges(&self, state: &[u64]) -> Vec<(Label, State)> {
        let node = self.node(state);
        let count = if self.draw(node, 10).is_multiple_of(50) { 0 } else { 2 + self.draw(node, 11) % 4 };
        let count = if self.draw(node, 12).is_multiple_of(self.prolific_rarity) { MANY_EDGES } else { count };
        let target =
            |edge| (node + self.nodes * self.reach + self.draw(node, edge) % self.reach - self.reach / 3) % self.nodes;
        let label = |edge| Label { action: (edge % ACTIONS as u64) as u32, instance: edge };
        (0..count).map(|edge| (label(edge), self.state(target(edge)))).collect()
    }

    fn marks(&self, state: &[u64]) -> (Marks, u32) {
        let node = self.node(state);
        let rarities =
            [(Marks::FAILS, self.failure_rarity), (Marks::PRINTS, 300), (Marks::TRACES, 7), (Marks::FOUND, 40)];
        let drawn =
            rarities.iter().filter(|(mark, rarity)| self.draw(node, 16 + u64::from(mark.0)).is_multiple_of(*rarity));
        let marks = drawn.fold(Marks::default(), |marks, (mark, _)| marks | *mark);
        (marks, if marks.has(Marks::TRACES) { 1 + (node % 2) as u32 } else { 0 })
    }
}

impl TransitionSystem for Random {
    fn state_bits(&self) -> usize {
        self.bits
    }

    fn actions(&self) -> usize {
        ACTIONS
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self)
    }

    fn compare(&self, left: &[u64], right: &[u64]) -> Ordering {
        self.node(right).cmp(&self.node(left))
    }

    fn is_portable(&self) -> bool {
        true
    }
}

impl Expander for &Random {
    fn expand(&mut self, states: &[u64], out: &mut Batch) {
        self.expand_in_parts(states, out, &mut |_| unreachable!("a search takes successors in parts"));
    }

    fn expand_in_parts(&mut self, states: &[u64], out: &mut Batch, drain: &mut Drain) {
        for (state, index) in states.chunks_exact(self.words()).zip(0..) {
            let edges = self.edges(state);
            out.deadlocks += u64::from(edges.is_empty());
            for (label, successor) in edges {
                out.transitions[label.action as usize] += 1;
                out.successors.extend(successor);
                if out.successors.len() > PART_STATES * self.words()
                    && drain(&mut std::mem::take(&mut out.successors)).is_break()
                {
                    out.cut_short = true;
                    return;
                }
            }
            let (marks, traces) = self.marks(state);
            out.marks.extend((marks != Marks::default()).then_some(Mark { index, marks, traces }));
        }
    }

    /// Declines a state with many edges, and gives the others' backwards.
    fn expand_labelled(&mut self, states: &[u64], out: &mut Batch, edges: &mut Transitions) -> bool {
        self.expand_in_parts(states, out, &mut |_| ControlFlow::Break(()));
        edges.needs_sorting = true;
        for state in states.chunks_exact(self.words()) {
            for (label, successor) in self.edges(state).into_iter().rev() {
                edges.labels.push(label);
                edges.successors.extend(successor);
            }
            edges.ends.push(edges.labels.len());
        }
        !out.cut_short
    }

    fn labelled(&mut self, state: &[u64], successors: &mut Vec<u64>, labels: &mut Vec<Label>) {
        for (label, successor) in self.edges(state) {
            labels.push(label);
            successors.extend(successor);
        }
    }
}

/// All that a caller can learn from a search.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Findings {
    pub stopped: bool,
    pub states_by_depth: Vec<u64>,
    pub transitions: Vec<u64>,
    pub deadlocks: u64,
    pub traces: u64,
    pub calls: Vec<(u64, Vec<MarkedState>)>,
    /// To the states of [`Findings::targets`].
    pub paths: Vec<Vec<State>>,
}

impl Findings {
    /// Some states of the first, a middle and the last call.
    pub fn targets(&self) -> Vec<(u64, State)> {
        let chosen = [0, self.calls.len() / 2, self.calls.len().saturating_sub(1)];
        let calls = chosen.iter().filter_map(|&call| self.calls.get(call));
        calls.flat_map(|(depth, marked)| marked.iter().take(3).map(|entry| (*depth, entry.state.clone()))).collect()
    }
}

pub fn search_naively(system: &Random, stop_at_deadlock: bool) -> Findings {
    let mut findings = Findings { transitions: vec![0; ACTIONS], ..Findings::default() };
    let initial: BTreeSet<State> = system.initial().chunks(system.words()).map(State::from).collect();
    let mut parents: BTreeMap<State, Option<State>> = initial.iter().map(|state| (state.clone(), None)).collect();
    let mut level = Vec::from_iter(initial);
    while !level.is_empty() && !findings.stopped {
        level.sort_by(|left, right| system.compare(left, right));
        let (mut next, mut marked, mut seen, mut tracing) = (Vec::new(), Vec::new(), Marks::default(), 0);
        let earlier_transitions = findings.transitions.clone();
        for state in &level {
            let ((mut marks, traces), edges) = (system.marks(state), system.edges(state));
            if edges.is_empty() && stop_at_deadlock {
                marks |= Marks::DEADLOCK;
            }
            findings.deadlocks += u64::from(edges.is_empty());
            findings.traces += u64::from(traces);
            tracing += usize::from(traces > 0);
            if marks.has(Marks::PRINTS | Marks::ALL.without(seen)) || (traces > 0 && tracing <= TRACES_KEPT) {
                marked.push(MarkedState { state: state.clone(), marks, traces });
            }
            seen |= marks;
            for (label, successor) in edges {
                findings.transitions[label.action as usize] += 1;
                parents.entry(successor.clone()).or_insert_with(|| {
                    next.push(successor);
                    Some(state.clone())
                });
            }
        }
        findings.stopped = seen.has(Marks::FAILS | Marks::DEADLOCK);
        if findings.stopped {
            findings.transitions = earlier_transitions;
        }
        findings.calls.extend((!marked.is_empty()).then_some((findings.states_by_depth.len() as u64, marked)));
        findings.states_by_depth.push(level.len() as u64);
        level = next;
    }
    for (_, target) in findings.targets() {
        let mut path: Vec<_> = std::iter::successors(Some(target), |state| parents[state].clone()).collect();
        path.reverse();
        findings.paths.push(path);
    }
    findings
}
