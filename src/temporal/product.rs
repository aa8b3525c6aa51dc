//! The product of graph and automaton. Its *nodes* are pairs of a graph state and an automaton state, and its *arcs* are
//! a graph edge taken together with a transition of the automaton. Arcs are not stored, and both the nodes and the
//! automaton are made only as far as a search asks for successors.

use super::automaton::{Automaton, FormulaSet};
use crate::base::components::component_numbers;
use crate::base::control::Cutoff;
use crate::search::{Edge, Graph};

#[derive(Clone, Copy)]
pub(super) struct Arc<'a> {
    pub target: u32,
    /// `None` where a deadlock repeats.
    pub label: Option<u32>,
    pub missing_marks: &'a FormulaSet,
}

pub(super) struct Product<'a> {
    pub graph: &'a Graph,
    automaton: Automaton<'a>,
    numbers: NodeNumbers,
}

impl<'a> Product<'a> {
    pub fn new(graph: &'a Graph, automaton: Automaton<'a>) -> Self {
        Self { graph, automaton, numbers: NodeNumbers::new(graph.len()) }
    }

    /// Each node's number is less than this.
    pub fn len(&self) -> usize {
        self.numbers.firsts.len() * NodeNumbers::PAGE
    }

    pub fn bytes(&self) -> u64 {
        (size_of_val(&self.numbers.pages[..]) + size_of_val(&self.numbers.firsts[..])) as u64 + self.automaton.bytes()
    }

    #[inline]
    pub fn state(&self, node: u32) -> u32 {
        self.numbers.pair(node).0
    }

    /// The nodes of these graph states with the automaton's first.
    pub fn nodes_at_start(&mut self, states: impl Iterator<Item = u32>) -> Result<Vec<u32>, Cutoff> {
        states.map(|state| self.numbers.make(state, 0)).collect()
    }

    /// The same, at the end of a search. It also makes the nodes that a search from anywhere has passed over.
    pub fn initial_nodes(&mut self, states: &[u32]) -> Result<Vec<u32>, Cutoff> {
        self.nodes_at_start((0..self.graph.len() as u32).step_by(NodeNumbers::PAGE))?;
        self.nodes_at_start(states.iter().copied())
    }

    /// Appends the targets of a node's arcs.
    #[inline]
    pub fn add_successors(&mut self, node: u32, out: &mut Vec<u32>) -> Result<(), Cutoff> {
        self.add_targets(self.numbers.pair(node), None, out)
    }

    /// Appends the targets of the arcs by which the automaton leaves its first state, at a state of the graph.
    #[inline]
    pub fn add_beginnings(&mut self, state: u32, out: &mut Vec<u32>) -> Result<(), Cutoff> {
        self.add_targets((state, 0), Some(0), out)
    }

    #[inline(always)]
    fn add_targets(
        &mut self,
        (state, source): (u32, u32),
        skipped: Option<u32>,
        out: &mut Vec<u32>,
    ) -> Result<(), Cutoff> {
        for step in self.automaton.row(source, state)?.transitions.iter().filter(|step| Some(step.target) != skipped) {
            let edges = self.graph.edges(state);
            if edges.is_empty() {
                out.push(self.numbers.make(state, step.target)?);
            }
            for edge in edges {
                out.push(self.numbers.make(edge.target, step.target)?);
            }
        }
        Ok(())
    }

    /// Shows the arcs of a node whose successors have been made, in any order.
    #[inline]
    pub fn each_arc<'p>(&'p self, node: u32, visit: impl FnMut(Arc<'p>)) {
        self.each_arc_along(node, self.graph.edges(self.state(node)), visit);
    }

    /// The same arcs, in an order that depends on no state's number.
    pub fn arcs_in_order(&self, node: u32) -> Vec<Arc<'_>> {
        let (edges, mut arcs) = (self.graph.edges_in_order(self.state(node)), Vec::new());
        self.each_arc_along(node, edges.iter().copied(), |arc| arcs.push(arc));
        arcs
    }

    #[inline(always)]
    fn each_arc_along<'p>(
        &'p self,
        node: u32,
        edges: impl Iterator<Item = Edge> + Clone,
        mut visit: impl FnMut(Arc<'p>),
    ) {
        let ((state, source), is_deadlock) = (self.numbers.pair(node), edges.clone().next().is_none());
        for step in &self.automaton.known_row(source, state).transitions {
            let arc = |state, label| Arc {
                target: self.numbers.get(state, step.target),
                label,
                missing_marks: &step.missing_marks,
            };
            if is_deadlock {
                visit(arc(state, None));
            }
            edges.clone().for_each(|edge| visit(arc(edge.target, Some(edge.label))));
        }
    }

    /// The marks that some arc of `node` lacks, of those arcs from which the automaton can go on and come back.
    pub fn recurring_marks(&self, node: u32) -> FormulaSet {
        let mut targets = vec![Vec::new(); self.automaton.states()];
        for row in self.automaton.rows() {
            targets[row.source as usize].extend(row.transitions.iter().map(|step| step.target));
        }
        let (components, mut marks) = (component_numbers(&targets), FormulaSet::new());
        let own = components[self.numbers.pair(node).1 as usize];
        self.each_arc(node, |arc| {
            let (state, next) = self.numbers.pair(arc.target);
            if components[next as usize] == own && !self.automaton.known_row(next, state).transitions.is_empty() {
                marks.extend_from_slice(arc.missing_marks);
            }
        });
        marks.sort_unstable();
        marks.dedup();
        marks
    }
}

/// Numbers the pairs a page at a time: [`Self::PAGE`] consecutive graph states with one automaton state. So tables by node
/// are about as dense as the product, and a pair's number is found in a table that stays in the processor's cache.
struct NodeNumbers {
    pages_for_a_table: usize,
    /// By automaton state and page of the graph: the page's first node, or 0 if it has none yet.
    pages: Vec<u32>,
    /// The first pair of each page of nodes. Page 0 is not used.
    firsts: Vec<(u32, u32)>,
}

impl NodeNumbers {
    const PAGE: usize = 128;

    fn new(states: usize) -> Self {
        Self { pages_for_a_table: states.div_ceil(Self::PAGE), pages: Vec::new(), firsts: vec![(0, 0)] }
    }

    #[inline]
    fn page(&self, state: u32, automaton_state: u32) -> usize {
        automaton_state as usize * self.pages_for_a_table + state as usize / Self::PAGE
    }

    #[inline]
    fn make(&mut self, state: u32, automaton_state: u32) -> Result<u32, Cutoff> {
        let first = match self.pages.get(self.page(state, automaton_state)) {
            Some(&first) if first != 0 => first,
            _ => self.add_page(state, automaton_state)?,
        };
        Ok(first + state % Self::PAGE as u32)
    }

    #[cold]
    fn add_page(&mut self, state: u32, automaton_state: u32) -> Result<u32, Cutoff> {
        let too_many = |_| Cutoff::Limit("an `ltl` clause and the system have more than 2^32 states together".into());
        let end = u32::try_from((self.firsts.len() as u64 + 1) * Self::PAGE as u64).map_err(too_many)?;
        let page = self.page(state, automaton_state);
        self.pages.resize(self.pages.len().max(page + 1), 0);
        self.pages[page] = end - Self::PAGE as u32;
        self.firsts.push((state - state % Self::PAGE as u32, automaton_state));
        Ok(self.pages[page])
    }

    /// For a pair that has been made.
    #[inline]
    fn get(&self, state: u32, automaton_state: u32) -> u32 {
        self.pages[self.page(state, automaton_state)] + state % Self::PAGE as u32
    }

    #[inline]
    fn pair(&self, node: u32) -> (u32, u32) {
        let (first, automaton_state) = self.firsts[node as usize / Self::PAGE];
        (first + node % Self::PAGE as u32, automaton_state)
    }
}
