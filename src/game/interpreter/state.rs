//! The facts of the current state, and the order in which a rule finds them.

use rustc_hash::FxHashMap;

use crate::game::term::{Term, Terms};

#[derive(Default)]
pub struct Facts {
    /// Sorted by number.
    pub given: Vec<Term>,
    /// By term: whether it is one of them.
    holds: Vec<bool>,
    /// Only for rules that can show the order: the place of each initial fact, and the facts in the order to show.
    ordered: Option<(FxHashMap<Term, usize>, Vec<Term>)>,
}

impl Facts {
    pub fn is_ordered(&self) -> bool {
        self.ordered.is_some()
    }

    /// From now on the initial facts come first, in this order, and the others follow by their text. The numbers of
    /// terms will not do, as they depend on what was asked before.
    pub fn order_after(&mut self, initial: Vec<Term>) {
        self.ordered = Some((initial.into_iter().zip(0..).collect(), Vec::new()));
    }

    pub fn replace(&mut self, facts: impl Iterator<Item = Term>, terms: &Terms) {
        self.given.drain(..).for_each(|fact| self.holds[fact.0 as usize] = false);
        self.given.extend(facts);
        self.holds.resize(terms.count(), false);
        self.given.iter().for_each(|fact| self.holds[fact.0 as usize] = true);
        if let Some((places, ordered)) = &mut self.ordered {
            ordered.clone_from(&self.given);
            terms.sort(ordered);
            crate::base::sort::by_key(ordered, |fact| places.get(fact).copied().unwrap_or(usize::MAX));
        }
    }

    #[inline(always)]
    pub fn holds(&self, fact: Term) -> bool {
        self.holds.get(fact.0 as usize) == Some(&true)
    }

    pub fn in_order(&self) -> &[Term] {
        self.ordered.as_ref().map_or(&self.given, |(_, ordered)| ordered)
    }
}
