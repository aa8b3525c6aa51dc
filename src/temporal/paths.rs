//! Shortest paths in a product, one after another.
//!
//! The search is breadth-first and lazy: it tests a node's arcs before it puts their targets on the queue, and then adds
//! only as many of them as it gets to. So a short path through a *hub*, a node with many arcs, costs little.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::product::{Arc, Product};
use super::{Budget, STRIDE, StateSet};
use crate::base::control::Cutoff;

/// A node with more arcs is a hub.
const FEW_ARCS: usize = 32;
/// The arcs of hubs are kept up to this size, or that of the graph, and then they are all forgotten.
const HUB_BYTES: usize = 16 << 20;

pub(super) struct Paths<'a> {
    product: &'a Product<'a>,
    /// The only nodes that a path may go to.
    within: Option<StateSet>,
    budget: Budget<'a>,
    hubs: FxHashMap<u32, Rc<[Arc<'a>]>>,
    hub_bytes: usize,
    /// The nodes of the queue. Both are empty between searches.
    seen: StateSet,
    queue: Vec<Reached>,
}

#[derive(Clone, Copy)]
struct Reached {
    node: u32,
    /// The parent's position in the queue, and that of the arc among the parent's.
    parent: u32,
    arc: u32,
}

impl<'a> Paths<'a> {
    pub fn new(product: &'a Product<'a>, within: Option<StateSet>, budget: Budget<'a>) -> Self {
        let seen = StateSet::empty(product.len());
        Self { product, within, budget, hubs: FxHashMap::default(), hub_bytes: 0, seen, queue: Vec::new() }
    }

    /// The source and the arcs of the first of the shortest paths whose last arc is a goal. There must be one.
    /// `first_goal` gives its position among a node's arcs.
    pub fn shortest(
        &mut self,
        sources: &[u32],
        mut first_goal: impl FnMut(u32, &[Arc]) -> Option<usize>,
    ) -> Result<(u32, Vec<Arc<'a>>), Cutoff> {
        sources.iter().for_each(|&node| self.reach(Reached { node, parent: 0, arc: 0 }));
        // The arcs before `next_arc` of the node at `expanding` have been followed, and all those of earlier nodes.
        let (mut tested, mut expanding, mut next_arc) = (0, 0, 0);
        let goal = loop {
            if tested % STRIDE == 0 {
                self.budget.allows((size_of_val(&self.queue[..]) + self.hub_bytes) as u64)?;
            }
            while tested == self.queue.len() {
                let no_goal = || Cutoff::Bug("a fair component has no fair cycle".into());
                let arcs = self.arcs(self.queue.get(expanding).ok_or_else(no_goal)?.node);
                (expanding, next_arc) = self.expand(&arcs, expanding, next_arc);
            }
            let node = self.queue[tested].node;
            let arcs = self.arcs(node);
            if let Some(position) = first_goal(node, &arcs) {
                break arcs[position];
            }
            if expanding == tested {
                (expanding, next_arc) = self.expand(&arcs, expanding, 0);
            }
            tested += 1;
        };
        let (mut position, mut arcs) = (tested, vec![goal]);
        while position >= sources.len() {
            let Reached { parent, arc, .. } = self.queue[position];
            position = parent as usize;
            arcs.push(self.arcs(self.queue[position].node)[arc as usize]);
        }
        arcs.reverse();
        self.queue.drain(..).for_each(|reached| self.seen.remove(reached.node));
        Ok((sources[position], arcs))
    }

    /// Follows a few more of the `arcs` of the node at position `parent`, from `first` on. It gives where to go on.
    fn expand(&mut self, arcs: &[Arc], parent: usize, first: usize) -> (usize, usize) {
        let end = arcs.len().min(first + FEW_ARCS);
        for (arc, position) in arcs[first..end].iter().zip(first as u32..) {
            self.reach(Reached { node: arc.target, parent: parent as u32, arc: position });
        }
        if end == arcs.len() { (parent + 1, 0) } else { (parent, end) }
    }

    fn reach(&mut self, reached: Reached) {
        if !self.seen.contains(reached.node) {
            self.seen.insert(reached.node);
            self.queue.push(reached);
        }
    }

    fn arcs(&mut self, node: u32) -> Rc<[Arc<'a>]> {
        if let Some(arcs) = self.hubs.get(&node) {
            return Rc::clone(arcs);
        }
        let mut arcs = self.product.arcs_in_order(node);
        let is_hub = arcs.len() > FEW_ARCS;
        arcs.retain(|arc| self.within.as_ref().is_none_or(|within| within.contains(arc.target)));
        let arcs = Rc::from(arcs);
        if is_hub {
            if self.hub_bytes > HUB_BYTES.max(self.product.graph.bytes() as usize) {
                (self.hubs, self.hub_bytes) = Default::default();
            }
            self.hub_bytes += size_of_val::<[Arc]>(&arcs);
            self.hubs.insert(node, Rc::clone(&arcs));
        }
        arcs
    }
}
