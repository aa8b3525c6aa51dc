//! After how many steps a puzzle can no longer give the best score, as when that is only for a quick solution.
//!
//! The circuit is run with every move unknown. Most facts soon become unknown too, but a step counter does not.

use super::BEST_SCORE;
use crate::game::ground::Grounded;

const MAX_GATES_RUN: usize = 10_000_000;

/// No longer play from `state` ends with the best score. It is only given if all plays are shown to end within
/// the horizon.
pub fn longest_win(game: &Grounded, state: &[u64]) -> Option<usize> {
    let mut facts = Vec::from_iter((0..game.facts.len()).map(|fact| Some(state[fact / 64] >> (fact % 64) & 1 == 1)));
    let mut longest = 0;
    for length in 0..MAX_GATES_RUN / game.circuit.size() {
        let known = game.facts.iter().zip(&facts).filter_map(|(fact, &value)| Some((fact.holds, value?)));
        let values = game.circuit.evaluate(known);
        let wins = |&(goal, wire): &_| game.terms.score(goal) == Some(BEST_SCORE) && values.may_hold(wire);
        if values.may_hold(game.terminal) && game.goals[0].iter().any(wins) {
            longest = length;
        }
        if !values.may_hold(!game.terminal) {
            return Some(longest);
        }
        let next = Vec::from_iter(game.facts.iter().map(|fact| values.value(fact.next)));
        if values.may_hold(game.leaves) || next == facts {
            return None;
        }
        facts = next;
    }
    None
}
