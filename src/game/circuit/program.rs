//! A circuit as a list of gates over numbered slots: the inputs, then the outputs, then a zero, then scratch.
//!
//! Invariant: running a program writes no input and not the zero, and reads no other slot before writing it.

use std::ops::Range;

use super::{Circuit, Node, Wire};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    outputs: Range<usize>,
    slots: usize,
}

impl Program {
    /// Any input of `circuit` that is not among `inputs` reads as false.
    pub fn new(circuit: &Circuit, inputs: &[Wire], outputs: &[Wire]) -> Self {
        let zero = (inputs.len() + outputs.len()) as u32;
        let mut slot_of = vec![zero; circuit.size()];
        inputs.iter().zip(0..).for_each(|(input, slot)| slot_of[input.node()] = slot);
        let order = circuit.gates_of(outputs);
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
            let (operation, left, right) = match circuit.nodes[node] {
                Node::Xor(left, right) => (Operation::Xor, left, right),
                Node::And(left, right) => match (left.is_negated(), right.is_negated()) {
                    (false, false) => (Operation::And, left, right),
                    (false, true) => (Operation::AndNot, left, right),
                    (true, false) => (Operation::AndNot, right, left),
                    (true, true) => (Operation::Nor, left, right),
                },
                Node::False | Node::Input => continue,
            };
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
        Self { gates, outputs: inputs.len()..zero as usize, slots: slots as usize }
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
        for gate in &self.gates {
            let (left, right) = (&slots[gate.left as usize], &slots[gate.right as usize]);
            slots[gate.result as usize] = match gate.operation {
                Operation::And => combine(left, right, |left, right| left & right),
                Operation::AndNot => combine(left, right, |left, right| left & !right),
                Operation::Nor => combine(left, right, |left, right| !(left | right)),
                Operation::Xor => combine(left, right, |left, right| left ^ right),
            };
        }
    }
}

/// By index: an iterator over an array by value goes through the stack, which is several times as slow.
#[inline(always)]
fn combine<const WORDS: usize>(
    left: &[u64; WORDS],
    right: &[u64; WORDS],
    operation: impl Fn(u64, u64) -> u64,
) -> [u64; WORDS] {
    let mut result = [0; WORDS];
    for word in 0..WORDS {
        result[word] = operation(left[word], right[word]);
    }
    result
}
