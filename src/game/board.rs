//! Finds the grid that a game is played on, among the facts that its states may hold.
//!
//! Invariant: the board does not depend on whether the game's circuit is ready. So its facts are sought anew here,
//! within a fixed amount of work.

use std::sync::atomic::{AtomicU32, Ordering};

use super::ground::{Bounds, ground};
use super::machine::Game;
use super::playout::facts_of_trials;
use super::rules::Pattern;
use super::rulesheet::Rulesheet;
use crate::base::control::Control;
use crate::verdict::Board;

/// Grounding polls its control every few thousand steps, so this is about a million of them.
const MAX_POLLS: u32 = 256;
/// In steps of play. It only bounds coordinates that are computed.
const HORIZON: u64 = 32;

pub fn find_board(game: &Game) -> Option<Board> {
    let sheet = &game.sheet;
    let grounded = game.may_ground().then(|| grounded_facts(sheet)).flatten();
    let facts = grounded.unwrap_or_else(|| [sheet.base_facts(), facts_of_trials(sheet)].concat());
    Board::find(facts.iter().map(String::as_str), |name| names_column_first(sheet, name))
}

fn grounded_facts(sheet: &Rulesheet) -> Option<Vec<String>> {
    let polls = AtomicU32::new(0);
    let control = Control::default().until(move || polls.fetch_add(1, Ordering::Relaxed) >= MAX_POLLS);
    let bounds = Bounds { horizon: sheet.rules.has_functions().then_some(&|| HORIZON), memory: None };
    let grounded = ground(sheet, bounds, &control).ok()?;
    Some(grounded.facts.iter().map(|fact| grounded.terms.show(fact.term)).collect())
}

/// Whether most rules call the first argument of relation `name` something like `X` or `Column`.
fn names_column_first(sheet: &Rulesheet, name: &str) -> bool {
    let mut votes = 0;
    for rule in &sheet.rules.rules {
        for atom in rule.body.iter().filter_map(|literal| literal.test.atom()) {
            if let Pattern::Compound(functor, arguments) = &atom.pattern
                && let Some(Pattern::Variable(first)) = arguments.first().filter(|_| sheet.terms.name(*functor) == name)
            {
                votes += if rule.variables[*first].0.trim_start_matches('?').starts_with(['x', 'X', 'c', 'C']) {
                    1
                } else {
                    -1
                };
            }
        }
    }
    votes > 0
}
