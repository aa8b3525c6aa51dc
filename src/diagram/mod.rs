//! Sets of states as multi-valued decision diagrams, and what is reachable in them. Nothing here knows a language.
//!
//! A state has one [`Label`] for each level, and level 0 is at the top. Every path of a diagram passes every level, and
//! equal sets are the same [`Node`]. Relations are not diagrams but [`Functions`], which are read a level at a time and
//! only at the labels that occur. So no level needs a known domain, and a relation costs only what is reached of it.
//!
//! Invariant: garbage is collected only as an operation enters a node. By then each node that is still needed lies
//! below a [`Frame`] or below [`Diagrams::roots`].

mod count;
mod forest;
mod history;
mod image;
mod memory;
pub mod order;
mod saturation;
mod table;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::rc::Rc;

pub use count::Census;
pub use forest::Node;
pub use table::Table;

use crate::base::control::{Control, Cutoff};
use forest::{Edge, Forest};
use memory::Meter;

/// The cutoff is boxed, so that a result fits in registers.
pub type Fallible<T> = Result<T, Box<Cutoff>>;

/// Something that depends on a state: a value, a predicate or a relation. A predicate is a relation that writes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Function(pub u32);

impl Function {
    /// Also the relation that leaves every state as it is.
    pub const TRUE: Self = Self(0);
    /// Also the empty relation.
    pub const FALSE: Self = Self(1);
}

/// The value at one level, as the function that is always that value.
pub type Label = Function;

/// What a relation does at its top level. `rest` is what it does below.
#[derive(Clone, Copy, Debug, Default)]
pub enum Step {
    #[default]
    Blocked,
    Write {
        label: Label,
        rest: Function,
    },
    /// The new label depends on lower levels.
    Guess {
        value: Function,
        rest: Function,
    },
}

/// A relation gives a state at most one successor.
pub trait Functions {
    /// The first level that it reads or writes; past the last level if there is none.
    fn top(&self, function: Function) -> usize;
    /// What is left of a value once its top level is known to hold `label`.
    fn read(&mut self, value: Function, label: Label) -> Fallible<Function>;
    fn step(&mut self, relation: Function, label: Label) -> Fallible<Step>;
    /// The relation, but only where `value` is `label`.
    fn assume(&mut self, relation: Function, value: Function, label: Label) -> Function;
    fn bytes(&self) -> usize;
}

/// Relations, each at its top level.
#[derive(Clone, Default)]
pub struct ByLevel(Vec<Rc<[Function]>>);

/// The work under way at one level. Each operation goes strictly downwards, so one frame for each level is enough.
#[derive(Clone, Default)]
struct Frame {
    /// The node that is being read.
    source: Node,
    /// The node that is being built, by label, each edge with whether it is in `waiting`.
    edges: Vec<(Edge, bool)>,
    /// The labels from which events have yet to be fired.
    waiting: VecDeque<Label>,
}

pub struct Diagrams<F> {
    pub functions: F,
    /// The sets that the caller still needs.
    pub roots: Vec<Node>,
    /// The states that progress reports as cleared. They are kept as a root is.
    pub cleared: Node,
    forest: Forest,
    frames: Vec<Frame>,
    events: ByLevel,
    steps: Table<Step>,
    caches: Caches,
    meter: Meter,
}

/// Results by node, and by a second node or a function.
#[derive(Default)]
struct Caches {
    unions: Table<Node>,
    differences: Table<Node>,
    images: Table<Node>,
    saturated_images: Table<Node>,
    values: Table<Node>,
    /// Of the one pass over a whole diagram that is under way.
    pass: Table<Node>,
}

impl<F: Functions> Diagrams<F> {
    /// `events` are the relations whose union is the step from one state to the next. `memory` is in bytes.
    pub fn new(functions: F, levels: usize, events: &[Function], memory: Option<u64>, control: &Control) -> Self {
        let mut diagrams = Self {
            functions,
            roots: Vec::new(),
            cleared: Node::EMPTY,
            forest: Forest::default(),
            frames: vec![Frame::default(); levels],
            events: ByLevel::default(),
            steps: Table::default(),
            caches: Caches::default(),
            meter: Meter::new(memory, control),
        };
        diagrams.events = diagrams.by_level(events);
        diagrams
    }

    pub fn levels(&self) -> usize {
        self.frames.len()
    }

    /// Leaves out `TRUE` and `FALSE`, which have no level.
    fn by_level(&self, relations: &[Function]) -> ByLevel {
        let mut levels = vec![Vec::new(); self.levels()];
        let mut seen = rustc_hash::FxHashSet::default();
        for &relation in relations.iter().filter(|&&relation| seen.insert(relation)) {
            if let Some(level) = levels.get_mut(self.functions.top(relation)) {
                level.push(relation);
            }
        }
        ByLevel(levels.into_iter().map(Rc::from).collect())
    }

    /// Adds the states below `child` to the node that is being built. If that has grown, gives the edge's position.
    #[inline]
    fn put(&mut self, level: usize, label: Label, child: Node) -> Fallible<Option<usize>> {
        if child == Node::EMPTY {
            return Ok(None);
        }
        let edges = &mut self.frames[level].edges;
        let place = match edges.last() {
            Some((last, _)) if last.label >= label => edges.binary_search_by_key(&label, |(edge, _)| edge.label),
            _ => Err(edges.len()),
        };
        match place {
            Err(position) => {
                edges.insert(position, (Edge { label, child }, false));
                Ok(Some(position))
            }
            Ok(position) => {
                let before = edges[position].0.child;
                let after = self.union(before, child)?;
                self.frames[level].edges[position].0.child = after;
                Ok((after != before).then_some(position))
            }
        }
    }

    /// The node that has been built.
    fn finish(&mut self, level: usize) -> Node {
        let Frame { source, edges, .. } = &mut self.frames[level];
        // It is often the node that was read, and then need not be looked up.
        if !edges.is_empty() && edges.iter().map(|(edge, _)| edge).eq(self.forest.edges(*source)) {
            edges.clear();
            return *source;
        }
        self.forest.node(edges.drain(..).map(|(edge, _)| edge))
    }
}
