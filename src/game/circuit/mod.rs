//! Boolean circuits, and programs that run them on many inputs at once, one to each bit of a word.
//!
//! Invariant: a node's operands are older than it, and no two nodes have the same operation and operands.

mod arithmetic;
mod assignment;
#[cfg(feature = "native")]
mod codegen;
mod native;
mod program;
mod sat;

pub use native::Compiled;
pub use program::Program;
pub use sat::Satisfaction;

use std::ops::Not;

use rustc_hash::FxHashMap;

/// A node, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wire(u32);

impl Wire {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl Not for Wire {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Node {
    False,
    Input,
    And(Wire, Wire),
    /// Neither operand is negated.
    Xor(Wire, Wire),
}

const NO_READERS: [Wire; 2] = [Wire::FALSE; 2];

pub struct Circuit {
    nodes: Vec<Node>,
    /// For each node, the first gates whose newer operand it is. Most have no more, and are found without a cache miss.
    first_readers: Vec<[Wire; 2]>,
    /// The other gates.
    known: FxHashMap<Node, Wire>,
}

impl Default for Circuit {
    fn default() -> Self {
        Self { nodes: vec![Node::False], first_readers: vec![NO_READERS], known: FxHashMap::default() }
    }
}

impl Circuit {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn inputs(&mut self, count: usize) -> Vec<Wire> {
        let first = self.nodes.len();
        self.nodes.resize(first + count, Node::Input);
        self.first_readers.resize(first + count, NO_READERS);
        (first..first + count).map(|node| Wire(2 * node as u32)).collect()
    }

    fn add(&mut self, gate: Node, newer: Wire) -> Wire {
        let fresh = Wire(2 * self.nodes.len() as u32);
        let mut readers = self.first_readers[newer.node()].iter_mut();
        let place = readers.find(|reader| **reader == Wire::FALSE || self.nodes[reader.node()] == gate);
        let place = place.unwrap_or_else(|| self.known.entry(gate).or_insert(Wire::FALSE));
        if *place != Wire::FALSE {
            return *place;
        }
        *place = fresh;
        self.nodes.push(gate);
        self.first_readers.push(NO_READERS);
        fresh
    }

    /// The operands, if `wire` is a conjunction.
    pub fn factors(&self, wire: Wire) -> Option<(Wire, Wire)> {
        match self.nodes[wire.node()] {
            Node::And(left, right) if !wire.is_negated() => Some((left, right)),
            _ => None,
        }
    }

    pub fn and(&mut self, left: Wire, right: Wire) -> Wire {
        let (older, newer) = (left.min(right), left.max(right));
        if older == Wire::FALSE || older == !newer {
            return Wire::FALSE;
        }
        if older == Wire::TRUE || older == newer {
            return newer;
        }
        match (self.factors(newer), self.factors(!newer)) {
            (Some((a, b)), _) if a == older || b == older => newer,
            (Some((a, b)), _) if a == !older || b == !older => Wire::FALSE,
            (_, Some((a, b))) if a == !older || b == !older => older,
            _ => self.add(Node::And(older, newer), newer),
        }
    }

    pub fn or(&mut self, left: Wire, right: Wire) -> Wire {
        !self.and(!left, !right)
    }

    pub fn xor(&mut self, left: Wire, right: Wire) -> Wire {
        let negated = left.is_negated() != right.is_negated();
        let [left, right] = [left, right].map(|wire| wire.negated_if(wire.is_negated()));
        let plain = match (left.min(right), left.max(right)) {
            (older, newer) if older == newer => Wire::FALSE,
            (Wire::FALSE, newer) => newer,
            (older, newer) => self.add(Node::Xor(older, newer), newer),
        };
        plain.negated_if(negated)
    }

    pub fn choose(&mut self, condition: Wire, then: Wire, otherwise: Wire) -> Wire {
        if then == otherwise {
            return then;
        }
        let (taken, other) = (self.and(condition, then), self.and(!condition, otherwise));
        self.or(taken, other)
    }

    /// A balanced tree, so that the processor can work on several gates at once.
    pub fn any(&mut self, wires: &[Wire]) -> Wire {
        match wires {
            [] => Wire::FALSE,
            [only] => *only,
            _ => {
                let (left, right) = wires.split_at(wires.len() / 2);
                let (left, right) = (self.any(left), self.any(right));
                self.or(left, right)
            }
        }
    }

    /// Like [`Self::any`], but the tree is split by the bits of the wires' numbers. So sums of nearly the same wires
    /// share nearly all their gates.
    pub fn any_shared(&mut self, mut wires: Vec<Wire>) -> Wire {
        wires.sort_unstable();
        wires.dedup();
        self.any_sorted(&wires)
    }

    fn any_sorted(&mut self, wires: &[Wire]) -> Wire {
        let [first, .., last] = wires else { return self.any(wires) };
        let highest_difference = (first.0 ^ last.0).ilog2();
        let (left, right) = wires.split_at(wires.partition_point(|wire| wire.0 >> highest_difference & 1 == 0));
        let (left, right) = (self.any_sorted(left), self.any_sorted(right));
        self.or(left, right)
    }

    /// Builds what `outputs` compute in `other`, with each of its inputs replaced as `inputs` says.
    pub fn import(&mut self, other: &Self, inputs: impl Iterator<Item = (Wire, Wire)>, outputs: &[Wire]) -> Vec<Wire> {
        let mut copies = vec![Wire::FALSE; other.nodes.len()];
        inputs.for_each(|(input, replacement)| copies[input.node()] = replacement);
        let copy = |copies: &[Wire], wire: Wire| copies[wire.node()].negated_if(wire.is_negated());
        for node in other.gates_of(outputs) {
            copies[node] = match other.nodes[node] {
                Node::And(left, right) => self.and(copy(&copies, left), copy(&copies, right)),
                Node::Xor(left, right) => self.xor(copy(&copies, left), copy(&copies, right)),
                Node::False | Node::Input => continue,
            };
        }
        outputs.iter().map(|&output| copy(&copies, output)).collect()
    }

    fn operands(&self, node: usize) -> Option<[Wire; 2]> {
        match self.nodes[node] {
            Node::And(left, right) | Node::Xor(left, right) => Some([left, right]),
            Node::False | Node::Input => None,
        }
    }

    /// The gates that `outputs` need, each after its operands. Depth first, which keeps few values alive at once.
    fn gates_of(&self, outputs: &[Wire]) -> Vec<usize> {
        let mut seen = vec![false; self.nodes.len()];
        let mut order = Vec::new();
        let mut pending: Vec<(usize, bool)> = outputs.iter().rev().map(|output| (output.node(), false)).collect();
        while let Some((node, operands_done)) = pending.pop() {
            if operands_done {
                order.push(node);
            } else if let Some([older, newer]) = self.operands(node)
                && !std::mem::replace(&mut seen[node], true)
            {
                pending.extend([(node, true), (older.node(), false), (newer.node(), false)]);
            }
        }
        order
    }
}
