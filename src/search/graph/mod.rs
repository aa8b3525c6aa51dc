//! The whole labelled state graph, for the checks that need its cycles or a picture of it.
//!
//! A search records it as it goes. Then the [`Recorder`] stands in for the store: it numbers the states, and packs the
//! edges into [pages](page). If the graph does not fit, the search goes on without it.

mod page;
mod recorder;

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use self::page::{Edges, PAGE, Page};
pub(super) use self::recorder::{Recorder, RecorderScratch};
use super::store::Numbering;
use super::{InitialStates, Label};
use crate::base::control::Cutoff;

/// Whether a search records its graph.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recording {
    Off,
    /// As long as it fits, and the expander can label what it searches. Never in a cluster, or after a resumption.
    IfCheap,
    /// The search is for nothing else: see [`record`](super::record).
    Required,
}

#[derive(Default)]
pub enum Recorded {
    #[default]
    Nothing,
    Whole(Box<Graph>),
    TooLarge(Shortfall),
}

/// What there was of a graph when it outgrew its memory.
#[derive(Clone, Copy)]
pub struct Shortfall {
    states: u64,
    /// The states whose edges were recorded, and those edges.
    sources: u64,
    edges: u64,
    labels: u64,
    bytes_of_parts: u64,
}

/// One transition. `label` is a position in [`Graph::labels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: u32,
    pub label: u32,
}

/// States are numbered from 0, one level of the search after the other. The order within a level depends on timing, and
/// so does that of the labels. Nothing that is reported may follow either.
pub struct Graph {
    numbering: Numbering,
    initial: u32,
    pages: Vec<Page>,
    labels: Vec<Label>,
    /// See [`Transitions::needs_sorting`](super::Transitions::needs_sorting).
    needs_sorting: bool,
    bytes: u64,
}

impl Graph {
    /// The number of states.
    pub fn len(&self) -> usize {
        self.numbering.len()
    }

    pub fn initial(&self) -> Range<u32> {
        0..self.initial
    }

    /// The initial states, in the order in which `listed` first has them.
    pub fn initial_in_order(&self, listed: &dyn InitialStates) -> Result<Vec<u32>, Cutoff> {
        let (states, mut order) = (self.states(self.initial()), Vec::new());
        let words = states.len() / self.initial as usize;
        let (state, hash) =
            (|&number: &u32| &states[number as usize * words..][..words], |state| FxBuildHasher.hash_one(state));
        let mut left = HashTable::with_capacity(self.initial as usize);
        self.initial().for_each(|number| _ = left.insert_unique(hash(state(&number)), number, |it| hash(state(it))));
        listed.list(&mut |part| {
            for next in part.chunks_exact(words) {
                let found = left.find_entry(FxBuildHasher.hash_one(next), |number| state(number) == next);
                order.extend(found.ok().map(|entry| entry.remove().0));
            }
            Ok(())
        })?;
        if left.is_empty() {
            Ok(order)
        } else {
            Err(Cutoff::Bug("an initial state of the graph is not listed again".into()))
        }
    }

    pub fn state(&self, number: u32) -> Box<[u64]> {
        self.states(number..number + 1).into()
    }

    /// End to end.
    pub fn states(&self, numbers: Range<u32>) -> Vec<u64> {
        self.numbering.states(numbers.start as usize..numbers.end as usize)
    }

    /// Every transition of a state, those back to itself too, in any order.
    #[inline(always)]
    pub fn edges(&self, number: u32) -> Edges<'_> {
        self.pages[number as usize / PAGE].edges(number as usize % PAGE)
    }

    /// The same, in the order of [`Expander::labelled`](super::Expander::labelled).
    pub fn edges_in_order(&self, number: u32) -> Vec<Edge> {
        let mut edges: Vec<Edge> = self.edges(number).collect();
        if self.needs_sorting {
            edges.sort_by_key(|edge| self.labels[edge.label as usize]);
        }
        edges
    }

    /// Starts to load a state's edges.
    #[inline]
    pub fn prefetch(&self, number: u32) {
        self.pages[number as usize / PAGE].prefetch(number as usize % PAGE);
    }

    /// The distinct labels.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// The memory that the graph holds.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

impl Recorded {
    pub fn into_graph(self) -> Result<Box<Graph>, Cutoff> {
        if let Self::Whole(graph) = self { Ok(graph) } else { Err(Cutoff::Memory) }
    }
}

impl Shortfall {
    /// About the limit on memory under which a search records the whole graph, rather too much than too little. It is
    /// for the counts of a finished search. The error is that none would do.
    pub fn memory_for(self, states: u64, transitions: u64) -> Result<u64, Cutoff> {
        if states > Numbering::MAX_STATES as u64 {
            return Err(Cutoff::Limit("the state graph has 2^31 states or more".into()));
        }
        let scaled = |part: u64| (part as f64 * states as f64 / self.states.max(1) as f64) as u64;
        // A transition that stands for many orders of a loop is counted for each, but is one edge.
        let edges = transitions.min(states.saturating_mul(4 * self.edges / self.sources.max(1) + 64));
        // Labels that are not far fewer than the states will go on growing with them.
        let labels = if self.labels > self.states / 16 { scaled(self.labels).min(edges) } else { 2 * self.labels };
        let bits = u64::from(page::width(states) + page::width(labels));
        let of_edges = edges.saturating_mul(bits) / 8 + 3 * states + labels * recorder::BYTES_FOR_A_LABEL as u64;
        let bytes = of_edges + of_edges / 8 + Numbering::peak_bytes_of_keys(states) + 2 * scaled(self.bytes_of_parts);
        // The graph gets the store's share.
        Ok(bytes / 3 * 4)
    }
}
