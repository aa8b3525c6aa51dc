//! Tree search on all threads. Each grows a tree of its own, and they pool what they find about the moves at the root.

use std::sync::{Mutex, PoisonError};

use super::tree::{Tree, best_move};
use crate::base::control::Control;
use crate::base::parallel::on_threads;
use crate::game::machine::Game;
use crate::game::playout::Stream;
use crate::game::session::Session;
use crate::host::memory;

pub struct Forest {
    trees: Vec<Tree>,
    /// For each tree but the first. A tree's states belong to one machine, so that is kept from move to move.
    sessions: Vec<Session>,
}

impl Forest {
    /// There are fewer trees than threads if more would take over a quarter of the memory.
    pub fn new(game: &Game, seed: u64, tree_bytes: u64) -> Self {
        let affordable = memory::default_limit().map_or(u64::MAX, |bytes| bytes / 4 / tree_bytes);
        let numbers = 0..affordable.min(game.threads as u64).max(1);
        let trees = numbers.map(|number| Tree::new(game, Stream::new(seed, number).word(0), tree_bytes as usize));
        Self { trees: trees.collect(), sessions: Vec::new() }
    }

    /// Searches until `control` ends it, one tree has proven the state, or all are full.
    pub fn choose(&mut self, session: &mut Session, seat: usize, control: &Control) -> usize {
        let missing = self.trees.len() - 1 - self.sessions.len();
        self.sessions.extend((0..missing).map_while(|_| session.twin().ok()));
        let (play, unproven) = (session.choices_made(), control.part());
        let sessions = std::iter::once(session).chain(&mut self.sessions);
        let jobs: Vec<_> = self.trees.iter_mut().zip(sessions).map(Mutex::new).collect();
        let opinions = on_threads(jobs.len(), |number| {
            let (tree, session) = &mut *jobs[number].lock().unwrap_or_else(PoisonError::into_inner);
            if number > 0 && session.follow(&play, &unproven).is_err() {
                return Vec::new();
            }
            let (opinions, is_proven) = tree.search(session, seat, &unproven);
            if is_proven {
                unproven.interrupt();
            }
            opinions
        });
        best_move(opinions)
    }
}
