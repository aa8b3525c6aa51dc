//! The whole labelled state graph, for the checks that need its cycles or a picture of it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::numbering::Numbering;
use super::{Label, Options, TransitionSystem};
use crate::control::{Control, Cutoff};

/// How many states are expanded between two looks at the limits.
const STRIDE: usize = 256;

/// One transition. `label` is a position in [`Graph::labels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: u32,
    pub label: u32,
}

/// States are numbered from 0 in breadth-first order, the initial ones first. Numbers and edges follow the order of
/// `initial` and of [`Expander::labelled`](super::Expander::labelled), so they never depend on timing.
pub struct Graph {
    words: usize,
    states: Vec<u64>,
    initial: u32,
    /// Where each state's edges start, and lastly where they end.
    offsets: Vec<usize>,
    edges: Vec<Edge>,
    labels: Vec<Label>,
}

impl Graph {
    /// Follows every transition from `initial` (states laid end to end), within the limits of `options` and `control`.
    /// No mark is looked at: search the system first.
    pub fn build(
        system: &dyn TransitionSystem,
        initial: &[u64],
        options: &Options,
        control: &Control,
    ) -> Result<Self, Cutoff> {
        let words = system.words();
        let mut numbering = Numbering::new(words);
        for state in initial.chunks_exact(words) {
            numbering.number(state);
        }
        let initial = numbering.len() as u32;
        let mut graph =
            Self { words, states: Vec::new(), initial, offsets: vec![0], edges: Vec::new(), labels: Vec::new() };
        let mut label_numbers = FxHashMap::default();
        let mut expander = system.expander();
        let (mut successors, mut labels) = (Vec::new(), Vec::new());
        while graph.len() < numbering.len() {
            if graph.len().is_multiple_of(STRIDE) {
                graph.check_limits(&numbering, options, control)?;
            }
            successors.clear();
            labels.clear();
            expander.labelled(numbering.state(graph.len()), &mut successors, &mut labels);
            if numbering.len() + labels.len() > u32::MAX as usize {
                return Err(Cutoff::Other("the state graph has more than 2^32 states".into()));
            }
            for (successor, &label) in successors.chunks_exact(words).zip(&labels) {
                let label = *label_numbers.entry(label).or_insert_with(|| {
                    graph.labels.push(label);
                    graph.labels.len() as u32 - 1
                });
                graph.edges.push(Edge { target: numbering.number(successor), label });
            }
            graph.offsets.push(graph.edges.len());
        }
        // An expander that met a cutoff has left transitions out.
        graph.check_limits(&numbering, options, control)?;
        graph.states = numbering.into_states();
        Ok(graph)
    }

    fn check_limits(&self, numbering: &Numbering, options: &Options, control: &Control) -> Result<(), Cutoff> {
        if options.max_states.is_some_and(|most| numbering.len() as u64 > most) {
            return Err(Cutoff::MaxStates);
        }
        if options.memory.is_some_and(|most| self.bytes() + numbering.bytes() as u64 > most) {
            return Err(Cutoff::Memory);
        }
        control.cutoff().map_or(Ok(()), Err)
    }

    /// The number of states.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn initial(&self) -> Range<u32> {
        0..self.initial
    }

    pub fn state(&self, number: u32) -> &[u64] {
        &self.states[number as usize * self.words..][..self.words]
    }

    /// Every transition of a state, those back to itself too.
    pub fn edges(&self, number: u32) -> &[Edge] {
        &self.edges[self.offsets[number as usize]..self.offsets[number as usize + 1]]
    }

    /// The distinct labels.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// The memory that the graph holds.
    pub fn bytes(&self) -> u64 {
        (size_of_val(&self.states[..]) + size_of_val(&self.offsets[..]) + size_of_val(&self.edges[..])) as u64
    }
}
