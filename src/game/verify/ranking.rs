//! A cheap proof that play ends, which spares most games a search for cycles.
//!
//! The facts of one name form a group, and each weighs its place in the order in which grounding found them. If a
//! group's weight rises with every transition, as a step counter's or a filling board's does, no state comes back.

use crate::game::ground::Grounded;
use crate::game::machine::ones;

/// Sets of groups are bits.
#[derive(Default)]
pub struct Ranking {
    /// For each group, its facts as the bits of a state.
    groups: Vec<Vec<u64>>,
}

impl Ranking {
    pub fn new(game: &Grounded) -> Self {
        let (mut names, mut groups) = (Vec::new(), Vec::new());
        for (at, fact) in game.facts.iter().enumerate() {
            let name = game.terms.functor(fact.term);
            if !names.contains(&name) && names.len() < 64 {
                names.push(name);
                groups.push(vec![0; game.facts.len().div_ceil(64)]);
            }
            if let Some(group) = names.iter().position(|&known| known == name) {
                groups[group][at / 64] |= 1 << (at % 64);
            }
        }
        Self { groups }
    }

    pub fn all(&self) -> u64 {
        (0..self.groups.len()).fold(0, |set, group| set | 1 << group)
    }

    /// Those of `groups` that weigh more in `after` than in `before`.
    pub fn rising(&self, groups: u64, before: &[u64], after: &[u64]) -> u64 {
        let rises = |&group: &usize| {
            let mut gain = 0;
            for (word, ((members, before), after)) in self.groups[group].iter().zip(before).zip(after).enumerate() {
                let weight = |bits: u64| ones(&[bits & members]).map(|bit| (64 * word + bit + 1) as i64).sum::<i64>();
                gain += weight(after & !before) - weight(before & !after);
            }
            gain > 0
        };
        ones(&[groups]).filter(rises).fold(0, |set, group| set | 1 << group)
    }
}
