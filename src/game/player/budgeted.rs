//! A player that is given a number of playouts for each move, and reads no clock.
//!
//! Invariant: its moves depend only on the rules, the seed and the play so far. So it searches on one thread, in the same
//! way on both engines, and keeps nothing from move to move that a switch of engine would make it forget.

use super::sampler::Sampler;
use super::tree::Tree;
use crate::base::control::Control;
use crate::game::playout::Stream;
use crate::game::session::Session;
use crate::game::stop::Stop;

/// Its tree is not cut short for want of memory, as the size of a state depends on the engine. This bounds it instead.
pub const MAX_PLAYOUTS: u64 = 100_000_000;
/// Several playouts from a leaf cost the circuit no more than one, but the tree comes first until it has so many leaves.
const ENOUGH_LEAVES: u64 = 1_000;

pub struct BudgetedPlayer {
    playouts: u64,
    seeds: Stream,
    searches: u64,
}

impl BudgetedPlayer {
    pub fn new(session: &Session, playouts: u64, seed: u64) -> Self {
        session.game.expect_playouts();
        Self { playouts, seeds: Stream::new(seed, 0), searches: 0 }
    }

    /// A move for `seat`, which must have one.
    pub fn choose(&mut self, session: &mut Session, seat: usize, control: &Control) -> Result<usize, Stop> {
        if session.position.choices[seat].len() == 1 {
            return Ok(0);
        }
        self.searches += 1;
        let plays_per_leaf = (self.playouts / ENOUGH_LEAVES).clamp(1, 64);
        loop {
            session.catch_up()?;
            let sampler = Sampler::repeatable(&session.game, self.seeds.word(self.searches), plays_per_leaf);
            let until_ready = session.game.until_ready(control);
            let choice = Tree::bounded(sampler, self.playouts / plays_per_leaf).choose(session, seat, &until_ready);
            control.cutoff().map_or(Ok(()), Err)?;
            if !session.game.is_stale() {
                return Ok(choice);
            }
        }
    }
}
