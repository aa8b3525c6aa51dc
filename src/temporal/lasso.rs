//! A short counterexample through a fair component: a shortest path to the nearest one, then a cycle. The cycle is built
//! greedily. It goes to the nearest arc that has a missing acceptance mark or serves a fairness condition, until none is
//! left.
//!
//! Under `strong_all`, the cycle may come back to one node for each of its arcs. So nothing here costs all of a node's
//! arcs at each visit.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::automaton::{FormulaSet, is_subset};
use super::paths::Paths;
use super::product::{Arc, Product};
use super::{Budget, Conditions, StateSet};
use crate::base::control::Cutoff;

/// A run of the graph. Its last state is `states[loop_start]`; in a deadlock, that is the last position itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lasso {
    pub states: Vec<u32>,
    /// The label of the edge from each state but the last.
    pub labels: Vec<u32>,
    pub loop_start: usize,
}

/// `fair` has the nodes of each fair component, and `initial` the graph's initial states in order.
pub(super) fn through(
    mut product: Product,
    (initial, fair): (&[u32], &[Vec<u32>]),
    conditions: &Conditions,
    budget: Budget,
) -> Result<Lasso, Cutoff> {
    let (initial, product) = (product.initial_nodes(initial)?, &product);
    let budget = budget.holding(product.bytes());
    let set_of = |components: &[Vec<u32>]| {
        let mut set = StateSet::empty(product.len());
        components.iter().flatten().for_each(|&node| set.insert(node));
        set
    };
    let is_fair = set_of(fair);
    let (start, mut arcs) = match initial.iter().find(|&&node| is_fair.contains(node)) {
        Some(&entry) => (entry, Vec::new()),
        None => Paths::new(product, None, budget)
            .shortest(&initial, |_, arcs| arcs.iter().position(|arc| is_fair.contains(arc.target)))?,
    };
    let (entry, loop_start) = (arcs.last().map_or(start, |arc| arc.target), arcs.len());

    let component = fair.iter().find(|nodes| nodes.contains(&entry)).map(|nodes| set_of(std::slice::from_ref(nodes)));
    let mut paths = Paths::new(product, component, budget);
    let mut needs = Needs::at(entry, product, conditions);
    let mut at = entry;
    while !needs.are_met() || at != entry || arcs.len() == loop_start {
        let (_, leg) = match needs.are_met() {
            true => paths.shortest(&[at], |_, arcs| arcs.iter().position(|arc| arc.target == entry))?,
            false => paths.shortest(&[at], |node, arcs| needs.first_help(node, arcs))?,
        };
        for arc in leg {
            needs.follow(arc);
            at = arc.target;
            arcs.push(arc);
        }
    }

    let labels: Vec<u32> = arcs.iter().map_while(|arc| arc.label).collect();
    let nodes = std::iter::once(start).chain(arcs[..labels.len()].iter().map(|arc| arc.target));
    let states = nodes.map(|node| product.state(node)).collect();
    let ends_in_deadlock = labels.len() < arcs.len();
    Ok(match ends_in_deadlock {
        true => Lasso { states, loop_start: labels.len(), labels },
        false => Lasso { states, labels, loop_start }.tightened(),
    })
}

impl Lasso {
    /// The same sequence of states and the same cycle, without the rounds that only the automaton needed.
    fn tightened(mut self) -> Self {
        let (start, length) = (self.loop_start, self.labels.len() - self.loop_start);
        let repeats = |period: usize| {
            self.states[start + period..] == self.states[start..=start + length - period]
                && self.labels[start + period..] == self.labels[start..start + length - period]
        };
        let period = (1..length).find(|&period| length.is_multiple_of(period) && repeats(period)).unwrap_or(length);
        while self.loop_start > 0 && self.states[self.loop_start - 1] == self.states[self.loop_start - 1 + period] {
            self.loop_start -= 1;
            self.labels[self.loop_start] = self.labels[self.loop_start + period];
        }
        self.labels.truncate(self.loop_start + period);
        self.states.truncate(self.loop_start + period + 1);
        self
    }
}

/// What the cycle so far lacks.
struct Needs<'a> {
    product: &'a Product<'a>,
    conditions: &'a Conditions,
    /// The acceptance marks that no arc so far has.
    missing_marks: FormulaSet,
    /// Enabled at every node so far, and not taken.
    weak: FxHashSet<usize>,
    /// Enabled at some node so far, and not taken.
    strong: FxHashSet<usize>,
    taken: FxHashSet<usize>,
    /// The nodes so far, each with how many of its first arcs are of no help. They never will be, since all that the
    /// node enables has been a need already.
    visited: FxHashMap<u32, usize>,
    /// Nodes that are known to enable all of `weak`.
    enable_weak: StateSet,
}

impl<'a> Needs<'a> {
    fn at(entry: u32, product: &'a Product, conditions: &'a Conditions) -> Self {
        let enabled = conditions.enabled(product.graph, product.state(entry));
        let (strong, weak) = enabled.partition(|&condition| conditions.strong[condition]);
        let (missing_marks, visited) = (product.recurring_marks(entry), [(entry, 0)].into_iter().collect());
        let (taken, enable_weak) = (FxHashSet::default(), StateSet::empty(product.len()));
        Self { product, conditions, missing_marks, weak, strong, taken, visited, enable_weak }
    }

    fn are_met(&self) -> bool {
        self.missing_marks.is_empty() && self.weak.is_empty() && self.strong.is_empty()
    }

    fn enabled(&self, node: u32) -> impl Iterator<Item = usize> + use<'a> {
        self.conditions.enabled(self.product.graph, self.product.state(node))
    }

    fn weak_still_enabled(&self, node: u32) -> FxHashSet<usize> {
        self.enabled(node).filter(|condition| self.weak.contains(condition)).collect()
    }

    /// The position of the first of a node's arcs that gives the cycle something that it lacks.
    fn first_help(&mut self, node: u32, arcs: &[Arc]) -> Option<usize> {
        let start = self.visited.get(&node).copied().unwrap_or(0);
        let first = (start..arcs.len()).find(|&position| self.is_helped_by(arcs[position]));
        self.visited.entry(node).and_modify(|start| *start = first.unwrap_or(arcs.len()));
        first
    }

    fn is_helped_by(&mut self, arc: Arc) -> bool {
        let is_needed = |condition| self.weak.contains(&condition) || self.strong.contains(&condition);
        !is_subset(&self.missing_marks, arc.missing_marks)
            || self.conditions.taken_by(arc.label).is_some_and(is_needed)
            || self.disables_weak(arc.target)
    }

    fn disables_weak(&mut self, node: u32) -> bool {
        if self.weak.is_empty() || self.enable_weak.contains(node) {
            return false;
        }
        let disables = self.weak_still_enabled(node).len() < self.weak.len();
        if !disables {
            self.enable_weak.insert(node);
        }
        disables
    }

    fn follow(&mut self, arc: Arc) {
        self.missing_marks.retain(|mark| arc.missing_marks.contains(mark));
        if let Some(condition) = self.conditions.taken_by(arc.label) {
            self.weak.remove(&condition);
            self.strong.remove(&condition);
            self.taken.insert(condition);
        }
        if let Entry::Vacant(entry) = self.visited.entry(arc.target) {
            entry.insert(0);
            self.weak = self.weak_still_enabled(arc.target);
            let is_owed = |&condition: &usize| self.conditions.strong[condition] && !self.taken.contains(&condition);
            let owed = self.enabled(arc.target).filter(is_owed);
            self.strong.extend(owed);
        }
    }
}
