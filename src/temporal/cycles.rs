//! The emptiness check: finds the strongly connected components of the product that have an accepted, fair cycle (Emerson
//! and Lei, "Modalities for model checking: branching time logic strikes back", 1987).
//!
//! Take the cycle through all arcs of a component. If it lacks an acceptance mark or is unfair to a weak condition, so is
//! every cycle in the component. If it is unfair to a strong condition, a fair cycle must avoid the nodes that enable
//! that condition, so the rest is decomposed again. Testing a component costs one pass over its arcs, however many
//! conditions there are.

use super::automaton::{Acceptance, Automaton};
use super::components::{Component, Components};
use super::formula::{Formulas, Id};
use super::product::Product;
use super::{Budget, Conditions, Question, STRIDE};
use crate::base::control::Cutoff;

/// A search from anywhere takes so many graph states at a time.
const BEGINNINGS: u32 = 64;
/// How many nodes ahead of their test the edges of a component are prefetched.
const AHEAD: usize = 8;

/// The search of one product, which makes it on the way.
pub(super) struct CycleSearch<'a> {
    product: Product<'a>,
    budget: Budget<'a>,
    components: Components,
    test: FairnessTest<'a>,
    /// The graph's states below this one are yet to be begun from.
    ///
    /// The automaton of most negated formulas waits in its first state, so each state of the graph is a node with it,
    /// and none of those lies on an accepted cycle. The search then begins where the automaton leaves that state. It takes
    /// the deepest first, so that where there is no cycle, it reads the graph in order.
    unbegun: u32,
    /// The nodes of the fair components so far.
    fair: Vec<Vec<u32>>,
    fair_bytes: usize,
    successors: Vec<u32>,
    steps: usize,
}

impl<'a> CycleSearch<'a> {
    pub fn new(
        Question { graph, conditions, budget, .. }: Question<'a>,
        formulas: &'a Formulas,
        root: Id,
    ) -> Result<Self, Cutoff> {
        let (mut product, mut components) =
            (Product::new(graph, Automaton::new(formulas, root, budget)), Components::default());
        let unbegun = if formulas.may_begin_anywhere(root) { graph.len() as u32 } else { 0 };
        if unbegun == 0 {
            components.follow(&product.nodes_at_start(graph.initial())?, product.len());
        }
        let uses = vec![ConditionUse::default(); conditions.strong.len()];
        let test = FairnessTest { conditions, uses, met: Vec::new(), again: Vec::new() };
        Ok(Self {
            product,
            budget,
            components,
            test,
            unbegun,
            fair: Vec::new(),
            fair_bytes: 0,
            successors: Vec::new(),
            steps: 0,
        })
    }

    pub fn has_found(&self) -> bool {
        !self.fair.is_empty()
    }

    /// The whole product, and all its fair components.
    pub fn finish(mut self) -> Result<(Product<'a>, Vec<Vec<u32>>), Cutoff> {
        while self.step()? {}
        Ok((self.product, self.fair))
    }

    /// Enters one node, and starts to load what the next step will read. False once the search is finished.
    #[inline]
    pub fn step(&mut self) -> Result<bool, Cutoff> {
        let Self { product, components, test, fair, fair_bytes, successors, .. } = self;
        if self.steps.is_multiple_of(STRIDE) {
            let lists = size_of_val(&test.uses[..]) + size_of_val(&test.again[..]) + *fair_bytes;
            self.budget.allows(product.bytes() + components.bytes() + lists as u64)?;
        }
        self.steps += 1;
        successors.clear();
        let entered = components.enter(|component| {
            if test.is_fair(product, &component) {
                *fair_bytes += size_of_val(component.nodes) + 2 * size_of::<Vec<u32>>();
                fair.push(component.nodes.to_vec());
            }
        });
        match entered {
            Some(node) => product.add_successors(node, successors)?,
            None if self.unbegun > 0 => {
                let states = self.unbegun.saturating_sub(BEGINNINGS)..self.unbegun;
                self.unbegun = states.start;
                states.into_iter().try_for_each(|state| product.add_beginnings(state, successors))?;
            }
            None if test.again.is_empty() => return Ok(false),
            None => components.reopen(std::mem::take(&mut test.again)),
        }
        for &node in components.follow(successors, product.len()) {
            product.graph.prefetch(product.state(node));
        }
        Ok(true)
    }
}

/// Where one component enables a fairness condition, and whether it takes it.
#[derive(Clone, Copy, Default)]
struct ConditionUse {
    /// How many nodes enable it.
    enabled: usize,
    /// The last of them, by its position from 1, so that a node with several such edges counts once.
    last: usize,
    taken: bool,
}

struct FairnessTest<'a> {
    conditions: &'a Conditions,
    /// By condition; blank between components.
    uses: Vec<ConditionUse>,
    /// The conditions that the component at hand enables.
    met: Vec<usize>,
    /// The nodes of unfair components that may still hold a fair cycle.
    again: Vec<u32>,
}

impl FairnessTest<'_> {
    #[inline(never)]
    fn is_fair(&mut self, product: &Product, component: &Component) -> bool {
        let Self { conditions, uses, met, again } = self;
        let enabled = |node| conditions.enabled(product.graph, product.state(node));
        let mut acceptance = Acceptance::default();
        for (&node, position) in component.nodes.iter().zip(1..) {
            component.nodes.get(position + AHEAD).inspect(|&&later| product.graph.prefetch(product.state(later)));
            for condition in enabled(node) {
                let used = &mut uses[condition];
                if used.enabled == 0 {
                    met.push(condition);
                }
                used.enabled += usize::from(used.last != position);
                used.last = position;
            }
            product.each_arc(node, |arc| {
                if component.has_successor(arc.target) {
                    acceptance.add_transition(arc.missing_marks);
                    if let Some(condition) = conditions.taken_by(arc.label) {
                        uses[condition].taken = true;
                    }
                }
            });
        }
        let starves = |condition: usize| {
            let used = uses[condition];
            !used.taken && (conditions.strong[condition] || used.enabled == component.nodes.len())
        };
        let is_everywhere = |condition: usize| uses[condition].enabled == component.nodes.len();
        let starved = || met.iter().copied().filter(|&condition| starves(condition));
        let is_hopeless = !acceptance.is_accepted() || starved().any(is_everywhere);
        let is_fair = !is_hopeless && starved().next().is_none();
        if !is_hopeless && !is_fair {
            again.extend(component.nodes.iter().filter(|&&node| !enabled(node).any(starves)));
        }
        met.drain(..).for_each(|condition| uses[condition] = ConditionUse::default());
        is_fair
    }
}
