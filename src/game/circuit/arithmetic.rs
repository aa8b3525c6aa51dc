//! Counting and choosing, as circuits. A number is its bits, lowest first.

use std::collections::VecDeque;

use super::{Circuit, Wire};

/// With fewer options, the second pick costs more than blocks save.
const FEWEST_IN_BLOCKS: usize = 128;

fn bit(number: &[Wire], position: usize) -> Wire {
    number.get(position).copied().unwrap_or(Wire::FALSE)
}

fn bits_for(most: usize) -> usize {
    (usize::BITS - most.leading_zeros()) as usize
}

/// How many of so many options are counted together. A pick among many first picks such a block, and then within it.
fn block_size(options: usize) -> usize {
    if options < FEWEST_IN_BLOCKS { 1 } else { (2 * options).isqrt().next_power_of_two() }
}

impl Circuit {
    /// The sum and the carry of three bits.
    fn add_bits(&mut self, left: Wire, right: Wire, carry: Wire) -> (Wire, Wire) {
        let differ = self.xor(left, right);
        let sum = self.xor(differ, carry);
        let (both, passed) = (self.and(left, right), self.and(differ, carry));
        (sum, self.or(both, passed))
    }

    /// The lowest `width` bits of `left + right + carry`.
    fn sum(&mut self, left: &[Wire], right: &[Wire], mut carry: Wire, width: usize) -> Vec<Wire> {
        let add = |position| {
            let sum;
            (sum, carry) = self.add_bits(bit(left, position), bit(right, position), carry);
            sum
        };
        (0..width).map(add).collect()
    }

    /// Adds three bits of one weight at a time, which takes fewer gates than a tree of counts.
    fn count_block(&mut self, wires: &[Wire]) -> Vec<Wire> {
        let (mut number, mut column) = (Vec::new(), VecDeque::from(wires.to_vec()));
        let mut carries = VecDeque::new();
        while let Some(left) = column.pop_front() {
            if let Some(right) = column.pop_front() {
                let (sum, carry) = self.add_bits(left, right, column.pop_front().unwrap_or(Wire::FALSE));
                column.push_back(sum);
                carries.push_back(carry);
            } else {
                number.push(left);
                std::mem::swap(&mut column, &mut carries);
            }
        }
        number
    }

    /// The counts of a binary tree over the blocks of `wires`, from the leaves to the root. Entry `i` of a level is the
    /// sum of entries `2i` and `2i+1` of the level before.
    fn count_levels(&mut self, wires: &[Wire]) -> Vec<Vec<Vec<Wire>>> {
        let block = block_size(wires.len());
        let mut levels = vec![wires.chunks(block).map(|block| self.count_block(block)).collect::<Vec<_>>()];
        while let Some(level @ [_, _, ..]) = levels.last().map(Vec::as_slice) {
            let width = bits_for(wires.len().min(block << levels.len()));
            let add =
                |pair: &[Vec<Wire>]| self.sum(&pair[0], pair.get(1).map_or(&[], Vec::as_slice), Wire::FALSE, width);
            let next = level.chunks(2).map(add).collect();
            levels.push(next);
        }
        levels
    }

    /// How many of `wires` are true.
    pub fn count(&mut self, wires: &[Wire]) -> Vec<Wire> {
        self.count_levels(wires).pop().and_then(|mut root| root.pop()).unwrap_or_default()
    }

    pub fn equals(&mut self, number: &[Wire], value: usize) -> Wire {
        let positions = 0..number.len().max(bits_for(value));
        let differences: Vec<Wire> = positions.map(|at| bit(number, at).negated_if(value >> at & 1 == 1)).collect();
        !self.any(&differences)
    }

    /// Makes one of the true `options` true in the result: with `n` of them, the one of rank `⌊fraction · n⌋`.
    /// `fraction` is the bits after the binary point, lowest first.
    pub fn pick(&mut self, options: &[Wire], fraction: &[Wire]) -> Vec<Wire> {
        let (total, mut rank) = (self.count(options), Vec::new());
        for &digit in fraction {
            let addend: Vec<Wire> = total.iter().map(|&bit| self.and(bit, digit)).collect();
            rank = self.sum(&rank, &addend, Wire::FALSE, total.len() + 1).split_off(1);
        }
        self.pick_by_rank(options, rank)
    }

    fn pick_by_rank(&mut self, options: &[Wire], mut rank: Vec<Wire>) -> Vec<Wire> {
        let levels = self.count_levels(options);
        // Walk down from the root. `chosen` marks the subtree that holds the pick, and `rank` is its rank in there.
        let mut chosen = vec![Wire::TRUE];
        for level in levels.iter().rev().skip(1) {
            let width = level[0].len();
            let left_count = |position| {
                let lefts = level.iter().step_by(2).zip(&chosen);
                let parts: Vec<Wire> = lefts.map(|(count, &chosen)| self.and(bit(count, position), chosen)).collect();
                !self.any(&parts)
            };
            let complement: Vec<Wire> = (0..width + 1).map(left_count).collect();
            let difference = self.sum(&rank[..rank.len().min(width)], &complement, Wire::TRUE, width + 1);
            let goes_left = difference[width];
            rank = (0..width).map(|at| self.choose(goes_left, bit(&rank, at), difference[at])).collect();
            chosen = (0..level.len()).map(|at| self.and(chosen[at / 2], goes_left.negated_if(at % 2 == 1))).collect();
        }
        let block = block_size(options.len());
        if block == 1 {
            return chosen.into_iter().take(options.len()).collect();
        }
        let in_chosen_block = |place| {
            let places = options.iter().skip(place).step_by(block).zip(&chosen);
            let parts: Vec<Wire> = places.map(|(&option, &chosen)| self.and(option, chosen)).collect();
            self.any(&parts)
        };
        let in_block: Vec<Wire> = (0..block).map(in_chosen_block).collect();
        let within = self.pick_by_rank(&in_block, rank);
        (0..options.len()).map(|at| self.and(chosen[at / block], within[at % block])).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// On constant wires the circuit folds to its result.
        #[test]
        fn pick_takes_the_option_of_the_scaled_rank(options in prop::collection::vec(any::<bool>(), 1..400), fraction: u16) {
            let open: Vec<usize> = (0..options.len()).filter(|&at| options[at]).collect();
            prop_assume!(!open.is_empty());
            let wire = |value| Wire::FALSE.negated_if(value);
            let digits: Vec<Wire> = (0..16).map(|at| wire(fraction >> at & 1 == 1)).collect();
            let picked = Circuit::default().pick(&options.iter().copied().map(wire).collect::<Vec<_>>(), &digits);
            let expected = open[(usize::from(fraction) * open.len()) >> 16];
            prop_assert_eq!(picked, (0..options.len()).map(|at| wire(at == expected)).collect::<Vec<_>>());
        }
    }
}
