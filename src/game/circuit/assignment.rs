//! The values of a circuit's wires, as far as some of its inputs decide them.

use super::{Circuit, Node, Wire};

/// By node.
pub struct Assignment(Vec<Option<bool>>);

impl Assignment {
    pub fn value(&self, wire: Wire) -> Option<bool> {
        self.0[wire.node()].map(|value| value != wire.is_negated())
    }

    pub fn may_hold(&self, wire: Wire) -> bool {
        self.value(wire) != Some(false)
    }
}

impl Circuit {
    /// Three-valued logic: a wire that gets a value has it whatever the inputs that are not `given` are.
    pub fn evaluate(&self, given: impl Iterator<Item = (Wire, bool)>) -> Assignment {
        let mut values = Assignment(vec![None; self.size()]);
        given.for_each(|(input, value)| values.0[input.node()] = Some(value));
        for (number, node) in self.nodes.iter().enumerate() {
            values.0[number] = match *node {
                Node::False => Some(false),
                Node::Input => continue,
                Node::And(left, right) if !(values.may_hold(left) && values.may_hold(right)) => Some(false),
                Node::And(left, right) => values.value(left).and(values.value(right)),
                Node::Xor(left, right) => {
                    values.value(left).zip(values.value(right)).map(|(left, right)| left != right)
                }
            };
        }
        values
    }
}
