//! A circuit as a list of gates over numbered slots: the inputs, then the outputs, then a zero, then scratch.
//!
//! Invariant: running a program writes no input and not the zero, and reads no other slot before writing it.

use std::ops::Range;

use super::{Circuit, Node, Wire};

/// Gates are reordered only this far, so that the values alive at once stay in the cache.
const WINDOW: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Operation {
    And,
    /// The left and not the right.
    AndNot,
    Nor,
    Xor,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Gate {
    pub operation: Operation,
    pub left: u32,
    pub right: u32,
    pub result: u32,
}

pub struct Program {
    pub(super) gates: Vec<Gate>,
    /// The stretches of gates with one operation.
    runs: Vec<Range<usize>>,
    outputs: Range<usize>,
    pub(super) slots: usize,
}

impl Program {
    /// Gates of one operation stand together, and seldom wait for each other, which suits [`Self::run`]. Any input of
    /// `circuit` that is not among `inputs` reads as false.
    pub fn new(circuit: &Circuit, inputs: &[Wire], outputs: &[Wire]) -> Self {
        let mut order = circuit.gates_of(outputs);
        let mut levels = vec![0; circuit.size()];
        for window in order.chunks_mut(WINDOW) {
            for &node in &*window {
                levels[node] =
                    1 + circuit.operands(node).into_iter().flatten().map(|wire| levels[wire.node()]).max().unwrap_or(0);
            }
            window.sort_by_key(|&node| (levels[node], operation_of(circuit, node).map(|(operation, ..)| operation)));
            window.iter().for_each(|&node| levels[node] = 0);
        }
        Self::in_order(circuit, inputs, outputs, order)
    }

    /// `order` is the gates that `outputs` need, each after its operands.
    pub(super) fn in_order(circuit: &Circuit, inputs: &[Wire], outputs: &[Wire], order: Vec<usize>) -> Self {
        let zero = (inputs.len() + outputs.len()) as u32;
        let mut slot_of = vec![zero; circuit.size()];
        inputs.iter().zip(0..).for_each(|(input, slot)| slot_of[input.node()] = slot);
        let mut readers = vec![0u32; circuit.size()];
        order.iter().flat_map(|&node| circuit.operands(node)).flatten().for_each(|wire| readers[wire.node()] += 1);
        // A gate that is an output computes straight into that output's slot, perhaps to be negated at the end.
        let numbered_outputs = || outputs.iter().zip(inputs.len() as u32..);
        for (output, slot) in numbered_outputs().filter(|(output, _)| circuit.operands(output.node()).is_some()) {
            if slot_of[output.node()] == zero || !output.is_negated() {
                slot_of[output.node()] = slot;
            }
        }
        let (mut gates, mut free, mut slots) = (Vec::new(), Vec::new(), zero + 1);
        for node in order {
            let Some((operation, left, right)) = operation_of(circuit, node) else { continue };
            for operand in [left.node(), right.node()] {
                readers[operand] -= 1;
                if readers[operand] == 0 && slot_of[operand] > zero {
                    free.push(slot_of[operand]);
                }
            }
            if slot_of[node] == zero {
                slot_of[node] = free.pop().unwrap_or(slots);
                slots = slots.max(slot_of[node] + 1);
            }
            gates.push(Gate {
                operation,
                left: slot_of[left.node()],
                right: slot_of[right.node()],
                result: slot_of[node],
            });
        }
        let finish = |(output, result): (&Wire, u32)| {
            let (value, operation) =
                (slot_of[output.node()], if output.is_negated() { Operation::Nor } else { Operation::And });
            (value != result || output.is_negated()).then_some(Gate { operation, left: value, right: value, result })
        };
        let (in_place, copies): (Vec<Gate>, Vec<Gate>) =
            numbered_outputs().filter_map(finish).partition(|gate| gate.left == gate.result);
        gates.extend(copies.into_iter().chain(in_place));
        let lengths = gates.chunk_by(|one, next| one.operation == next.operation).map(<[Gate]>::len);
        let runs = lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length)..*end)).collect();
        Self { gates, runs, outputs: inputs.len()..zero as usize, slots: slots as usize }
    }

    pub fn gate_count(&self) -> usize {
        self.gates.len()
    }

    /// How many slots it needs. They must start as zeros.
    pub fn slots(&self) -> usize {
        self.slots
    }

    pub fn outputs(&self) -> Range<usize> {
        self.outputs.clone()
    }

    /// Always inlined, so that it uses the vector instructions that its caller may.
    #[inline(always)]
    pub fn run<const WORDS: usize>(&self, slots: &mut [[u64; WORDS]]) {
        for run in &self.runs {
            let gates = &self.gates[run.clone()];
            match gates[0].operation {
                Operation::And => apply(gates, slots, |left, right| left & right),
                Operation::AndNot => apply(gates, slots, |left, right| left & !right),
                Operation::Nor => apply(gates, slots, |left, right| !(left | right)),
                Operation::Xor => apply(gates, slots, |left, right| left ^ right),
            }
        }
    }
}

#[inline(always)]
fn apply<const WORDS: usize>(gates: &[Gate], slots: &mut [[u64; WORDS]], operation: impl Fn(u64, u64) -> u64) {
    for gate in gates {
        let (left, right) = (&slots[gate.left as usize], &slots[gate.right as usize]);
        // By index: an iterator over an array by value goes through the stack, which is several times as slow.
        let mut result = [0; WORDS];
        for word in 0..WORDS {
            result[word] = operation(left[word], right[word]);
        }
        slots[gate.result as usize] = result;
    }
}

/// How a node that is a gate is computed from the plain values of two nodes.
fn operation_of(circuit: &Circuit, node: usize) -> Option<(Operation, Wire, Wire)> {
    Some(match circuit.nodes[node] {
        Node::Xor(left, right) => (Operation::Xor, left, right),
        Node::And(left, right) => match (left.is_negated(), right.is_negated()) {
            (false, false) => (Operation::And, left, right),
            (false, true) => (Operation::AndNot, left, right),
            (true, false) => (Operation::AndNot, right, left),
            (true, true) => (Operation::Nor, left, right),
        },
        Node::False | Node::Input => return None,
    })
}
