//! Which moves to try first, learnt from those that have been good enough before.
//!
//! A move is known by the facts that it adds and deletes, which say more than its name: a disc dropped into a column may
//! land on any row. Each role has a weight for each such change, and a move's promise is the sum over its changes.

use crate::game::machine::for_each_one;

pub struct History {
    /// By fact, by role, and by whether the fact is added.
    weights: Vec<[[i32; 2]; 2]>,
}

/// The states before and after a move, and whether the second role makes it.
pub type Change<'a> = (&'a [u64], &'a [u64], bool);

impl History {
    pub fn new(state_words: usize) -> Self {
        Self { weights: vec![Default::default(); 64 * state_words] }
    }

    #[inline(always)]
    pub fn promise(&self, (before, after, is_second): Change) -> i64 {
        let mut sum = 0;
        for_each_change(before, after, |fact, way| sum += i64::from(self.weights[fact][usize::from(is_second)][way]));
        sum
    }

    pub fn reward(&mut self, (before, after, is_second): Change, amount: i32) {
        for_each_change(before, after, |fact, way| {
            let weight = &mut self.weights[fact][usize::from(is_second)][way];
            *weight = weight.saturating_add(amount);
        });
    }
}

#[inline(always)]
fn for_each_change(before: &[u64], after: &[u64], mut visit: impl FnMut(usize, usize)) {
    for (at, (before, after)) in before.iter().zip(after).enumerate() {
        for_each_one(before ^ after, |bit| visit(64 * at + bit, (after >> bit & 1) as usize));
    }
}
