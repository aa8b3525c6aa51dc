//! Whether any inputs make a wire true: a small SAT solver that learns a clause from each conflict.
//!
//! Each node that the wire depends on is a variable, so a wire is a literal. The work is bounded by a count of steps,
//! and the answer is the same on every machine.

use std::collections::BinaryHeap;

use super::assignment::Assignment;
use super::{Circuit, Node, Wire};

const CONFLICTS_BETWEEN_RESTARTS: u32 = 200;
const STEPS_BETWEEN_POLLS: u64 = 1 << 16;

pub enum Satisfaction {
    /// It gives every wire a value.
    Example(Assignment),
    Impossible,
    /// The steps ran out.
    Unknown,
}

impl Circuit {
    /// Takes its work off `steps`. It also gives up once `must_stop`, which it asks now and then.
    pub fn satisfy(&self, goal: Wire, steps: &mut u64, must_stop: &dyn Fn() -> bool) -> Satisfaction {
        let mut solver = Solver::new(self.size());
        for node in self.gates_of(&[goal]) {
            let gate = Wire(2 * node as u32);
            match self.nodes[node] {
                Node::And(a, b) => solver.add_all(&[&[!gate, a], &[!gate, b], &[gate, !a, !b]]),
                Node::Xor(a, b) => solver.add_all(&[&[!gate, a, b], &[!gate, !a, !b], &[gate, !a, b], &[gate, a, !b]]),
                Node::False | Node::Input => {}
            }
        }
        let answer = if goal == Wire::FALSE { Some(false) } else { solver.solve(goal, *steps, must_stop) };
        *steps = steps.saturating_sub(solver.steps);
        match answer {
            Some(true) => Satisfaction::Example(self.evaluate((0..).step_by(2).map(Wire).zip(solver.phases))),
            Some(false) => Satisfaction::Impossible,
            None => Satisfaction::Unknown,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Variable {
    level: usize,
    /// The clause that forced it, which has it first. It means nothing for a decision.
    reason: usize,
    /// The variable that was in a conflict most lately is decided first.
    stamp: usize,
    /// The queue has it under its present stamp.
    is_queued: bool,
    is_seen: bool,
}

#[derive(Default)]
struct Solver {
    /// The first two literals of each are watched.
    clauses: Vec<Vec<Wire>>,
    /// By literal.
    watchers: Vec<Vec<usize>>,
    is_true: Vec<bool>,
    variables: Vec<Variable>,
    /// The last value of each variable.
    phases: Vec<bool>,
    queue: BinaryHeap<(usize, usize)>,
    last_stamp: usize,
    trail: Vec<Wire>,
    /// Where on the trail each decision stands.
    decisions: Vec<usize>,
    propagated: usize,
    steps: u64,
}

impl Solver {
    fn new(size: usize) -> Self {
        Self {
            watchers: vec![Vec::new(); 2 * size],
            is_true: vec![false; 2 * size],
            variables: (0..size).map(|stamp| Variable { stamp, ..Variable::default() }).collect(),
            phases: vec![false; size],
            last_stamp: size,
            steps: size as u64,
            ..Self::default()
        }
    }

    fn add_all(&mut self, clauses: &[&[Wire]]) {
        for clause in clauses {
            clause.iter().for_each(|literal| self.enqueue(literal.node()));
            self.add(clause.to_vec());
        }
    }

    fn add(&mut self, clause: Vec<Wire>) {
        clause[..2].iter().for_each(|literal| self.watchers[literal.0 as usize].push(self.clauses.len()));
        self.steps += clause.len() as u64;
        self.clauses.push(clause);
    }

    fn enqueue(&mut self, node: usize) {
        if !std::mem::replace(&mut self.variables[node].is_queued, true) {
            self.queue.push((self.variables[node].stamp, node));
        }
    }

    fn assign(&mut self, literal: Wire, reason: usize) {
        let variable = &mut self.variables[literal.node()];
        (variable.level, variable.reason) = (self.decisions.len(), reason);
        self.is_true[literal.0 as usize] = true;
        self.phases[literal.node()] = !literal.is_negated();
        self.trail.push(literal);
    }

    fn solve(&mut self, goal: Wire, max_steps: u64, must_stop: &dyn Fn() -> bool) -> Option<bool> {
        let (mut conflicts, mut next_poll) = (0_u32, 0);
        self.assign(goal, 0);
        loop {
            if self.steps >= next_poll {
                if self.steps >= max_steps || must_stop() {
                    return None;
                }
                next_poll = self.steps + STEPS_BETWEEN_POLLS;
            }
            match self.propagate() {
                Some(_) if self.decisions.is_empty() => return Some(false),
                Some(conflict) => {
                    self.learn(conflict);
                    conflicts += 1;
                }
                None if conflicts >= CONFLICTS_BETWEEN_RESTARTS => {
                    self.backtrack(0);
                    conflicts = 0;
                }
                None if !self.decide() => return Some(true),
                None => {}
            }
        }
    }

    /// False if every variable has a value.
    fn decide(&mut self) -> bool {
        while let Some((stamp, node)) = self.queue.pop() {
            self.steps += 1;
            self.variables[node].is_queued &= stamp != self.variables[node].stamp;
            let literal = Wire(2 * node as u32).negated_if(!self.phases[node]);
            if stamp == self.variables[node].stamp && !self.is_true[literal.0 as usize] {
                self.decisions.push(self.trail.len());
                self.assign(literal, 0);
                return true;
            }
        }
        false
    }

    /// Assigns all that is forced, or gives a clause that has become false.
    fn propagate(&mut self) -> Option<usize> {
        while let Some(falsified) = self.trail.get(self.propagated).map(|&literal| !literal) {
            self.propagated += 1;
            let mut at = 0;
            while let Some(&number) = self.watchers[falsified.0 as usize].get(at) {
                self.steps += 1;
                let clause = &mut self.clauses[number];
                if clause[0] == falsified {
                    clause.swap(0, 1);
                }
                let (other, is_false) = (clause[0], |literal: Wire| self.is_true[(!literal).0 as usize]);
                if is_false(!other) {
                    at += 1;
                } else if let Some(free) = (2..clause.len()).find(|&place| !is_false(clause[place])) {
                    clause.swap(1, free);
                    self.watchers[clause[1].0 as usize].push(number);
                    self.watchers[falsified.0 as usize].swap_remove(at);
                } else if is_false(other) {
                    return Some(number);
                } else {
                    self.assign(other, number);
                    at += 1;
                }
            }
        }
        None
    }

    /// Resolves the conflict until one literal of the last level is left, and goes back to where that is forced.
    fn learn(&mut self, conflict: usize) {
        let (mut learnt, mut unresolved) = (vec![Wire::FALSE], 0);
        let (mut literals, mut trail) = (&self.clauses[conflict][..], self.trail.iter().rev());
        loop {
            self.steps += literals.len() as u64;
            for &literal in literals {
                let variable = &mut self.variables[literal.node()];
                if variable.level > 0 && !variable.is_seen {
                    self.last_stamp += 1;
                    (variable.is_seen, variable.stamp, variable.is_queued) = (true, self.last_stamp, true);
                    self.queue.push((variable.stamp, literal.node()));
                    if variable.level == self.decisions.len() { unresolved += 1 } else { learnt.push(literal) }
                }
            }
            let last = *trail.find(|it| self.variables[it.node()].is_seen).expect("a conflict has a cause");
            self.variables[last.node()].is_seen = false;
            unresolved -= 1;
            if unresolved == 0 {
                learnt[0] = !last;
                break;
            }
            literals = &self.clauses[self.variables[last.node()].reason][1..];
        }
        learnt.iter().for_each(|literal| self.variables[literal.node()].is_seen = false);
        let level = |place: &usize| self.variables[learnt[*place].node()].level;
        let latest = (1..learnt.len()).max_by_key(level);
        self.backtrack(latest.as_ref().map_or(0, level));
        self.assign(learnt[0], self.clauses.len());
        if let Some(place) = latest {
            learnt.swap(1, place);
            self.add(learnt);
        }
    }

    fn backtrack(&mut self, level: usize) {
        let Some(&kept) = self.decisions.get(level) else { return };
        for literal in self.trail.split_off(kept) {
            self.is_true[literal.0 as usize] = false;
            self.enqueue(literal.node());
        }
        self.decisions.truncate(level);
        self.propagated = kept;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const INPUTS: usize = 10;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// With so many clauses of three, about half of the formulas can be satisfied.
        #[test]
        fn it_agrees_with_trying_all_inputs(
            parities in prop::collection::vec([0..INPUTS, 0..INPUTS], 4),
            clauses in prop::collection::vec(any::<[(u8, bool); 3]>(), 35..60),
        ) {
            let mut circuit = Circuit::default();
            let mut wires = circuit.inputs(INPUTS);
            for [left, right] in parities {
                wires.push(circuit.xor(wires[left], wires[right]));
            }
            let literal = |(wire, sign): (u8, bool)| wires[usize::from(wire) % wires.len()].negated_if(sign);
            let broken: Vec<Wire> = clauses.iter().map(|clause| !circuit.any(&clause.map(literal))).collect();
            let goal = !circuit.any(&broken);
            let inputs = |bits: usize| wires[..INPUTS].iter().zip(0..).map(move |(&input, bit)| (input, bits >> bit & 1 == 1));
            let is_possible = (0..1 << INPUTS).any(|bits| circuit.evaluate(inputs(bits)).may_hold(goal));
            match circuit.satisfy(goal, &mut { u64::MAX }, &|| false) {
                Satisfaction::Example(example) => prop_assert!(example.value(goal) == Some(true)),
                Satisfaction::Impossible => prop_assert!(!is_possible),
                Satisfaction::Unknown => prop_assert!(false),
            }
        }
    }
}
