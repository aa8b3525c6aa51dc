//! Builds sums of products with few gates.

use rustc_hash::FxHashMap;

use crate::game::circuit::{Circuit, Wire};

/// How many levels of a conjunction are searched for factors that alternatives share.
const FACTORING_DEPTH: usize = 4;
/// A sum of more moves than this is not looked into.
const MAX_MOVES_IN_SUM: usize = 8_192;

#[derive(Default)]
pub struct Sums {
    pub circuit: Circuit,
    /// The inputs of each seat's moves.
    seats: Vec<Vec<Wire>>,
    /// The wires that say that one of some moves is made, and those moves.
    move_sums: FxHashMap<Wire, Vec<Wire>>,
}

impl Sums {
    /// Inputs for a seat's moves, of which exactly one will be true.
    pub fn add_seat(&mut self, moves: usize) -> &[Wire] {
        self.seats.push(self.circuit.inputs(moves));
        &self.seats[self.seats.len() - 1]
    }

    fn seat_of(&self, wire: Wire) -> Option<usize> {
        let has_it = |moves: &Vec<Wire>| (moves.first()..=moves.last()).contains(&Some(&wire));
        if wire.is_negated() { None } else { self.seats.iter().position(has_it) }
    }

    pub fn any_product(&mut self, products: &mut Vec<[Wire; 2]>) -> Wire {
        self.factored(products, FACTORING_DEPTH)
    }

    /// `a·b + a·c` becomes `a·(b + c)`: each product is filed under its more common factor.
    fn factored(&mut self, products: &mut Vec<[Wire; 2]>, depth: usize) -> Wire {
        products.retain(|product| !product.contains(&Wire::FALSE));
        if let [[left, right]] = products[..] {
            return self.circuit.and(left, right);
        }
        for product in products.iter_mut() {
            product.sort_unstable();
            if let ([Wire::TRUE, only], 1..) = (*product, depth) {
                *product = self.circuit.factors(only).map_or(*product, <[Wire; 2]>::from);
            }
        }
        products.sort_unstable();
        products.dedup();
        let single = products.partition_point(|[left, _]| *left == Wire::TRUE);
        let mut alternatives: Vec<Wire> = products.drain(..single).map(|[_, only]| only).collect();
        let mut factors = products.as_flattened().to_vec();
        factors.sort_unstable();
        let frequency =
            |factor: Wire| factors.partition_point(|&it| it <= factor) - factors.partition_point(|&it| it < factor);
        for product in products.iter_mut().filter(|[left, right]| frequency(*right) > frequency(*left)) {
            product.reverse();
        }
        products.sort_unstable();
        for group in products.chunk_by(|left, right| left[0] == right[0]) {
            let rest = match (group, depth) {
                ([[_, only]], _) => *only,
                (_, 0) => self.any(group.iter().map(|[_, rest]| *rest).collect()),
                _ => {
                    self.factored(&mut group.iter().map(|[_, rest]| [*rest, Wire::TRUE]).collect::<Vec<_>>(), depth - 1)
                }
            };
            alternatives.push(self.circuit.and(group[0][0], rest));
        }
        self.any(alternatives)
    }

    /// A seat makes exactly one move, so "one of most of them" is "none of the few others".
    fn any(&mut self, mut wires: Vec<Wire>) -> Wire {
        let (count, mut moves, mut about_moves) = (wires.len(), Vec::new(), Vec::new());
        wires.retain(|&wire| {
            match self.move_sums.get(&wire) {
                _ if self.seat_of(wire).is_some() => moves.push(wire),
                Some(sum) if moves.len() < MAX_MOVES_IN_SUM => moves.extend(sum),
                _ => return true,
            }
            about_moves.push(wire);
            false
        });
        moves.sort_unstable();
        moves.dedup();
        let runs: Vec<&[Wire]> = moves.chunk_by(|&left, &right| self.seat_of(left) == self.seat_of(right)).collect();
        let seats: Vec<usize> = runs.iter().filter_map(|run| self.seat_of(run[0])).collect();
        let fewer = |(run, &seat): (&&[Wire], &usize)| run.len().min(self.seats[seat].len() - run.len());
        if runs.iter().zip(&seats).map(fewer).sum::<usize>() < about_moves.len() {
            for (run, seat) in runs.into_iter().zip(seats) {
                let all = &self.seats[seat];
                if 2 * run.len() > all.len() {
                    let others = all.iter().copied().filter(|made| run.binary_search(made).is_err());
                    wires.push(!self.circuit.any_shared(others.collect()));
                } else {
                    wires.extend(run);
                }
            }
        } else {
            wires.extend(&about_moves);
        }
        let sum = self.circuit.any_shared(wires);
        if about_moves.len() == count && moves.len() <= MAX_MOVES_IN_SUM && sum > Wire::TRUE {
            self.move_sums.insert(sum, moves);
        }
        sum
    }
}
