//! The computer's choice of a move: an exact solution where time allows, and Monte-Carlo tree search otherwise.

mod budgeted;
mod forest;
mod sampler;
mod tree;

pub use budgeted::{BudgetedPlayer, MAX_PLAYOUTS};

use std::time::Duration;

use super::machine::Game;
use super::session::Session;
use super::solve::{Limits, Solver, Task};
use super::stop::Stop;
use crate::base::control::{Control, Cutoff};
use crate::host::clock::Instant;
use crate::host::thread::{self, Role};
use forest::Forest;

/// For the solver, and as much again for each tree.
const MEMORY_BYTES: u64 = 512 << 20;
/// The part of a move's time that is kept for stopping.
const RESERVE: f64 = 0.05;

/// It learns from move to move, so give it the same session each time.
pub struct Player {
    solver: Solver,
    forest: Forest,
    seed: u64,
    /// Of the game whose states it has learnt about.
    generation: u32,
}

impl Player {
    pub fn new(session: &Session, seed: u64) -> Self {
        session.game.expect_playouts();
        Self {
            solver: new_solver(&session.game),
            forest: Forest::new(&session.game, seed, MEMORY_BYTES),
            seed,
            generation: session.game.generation,
        }
    }

    /// Uses at most `time` before the first move to try to solve the game.
    pub fn prepare(&mut self, session: &mut Session, time: Duration, control: &Control) {
        self.solve(session, 0, time, control);
    }

    /// What `work` gives within `time`. It starts again whenever the game has gone stale under it.
    fn think<T>(
        &mut self,
        session: &mut Session,
        time: Duration,
        control: &Control,
        work: impl Fn(&mut Self, &mut Session, &Control) -> T,
    ) -> T {
        let (started, limited) = (Instant::now(), control.with_timeout(Some(time)));
        let left = || time.saturating_sub(started.elapsed());
        session.set_control(&limited);
        loop {
            let has_caught_up = session.catch_up().is_ok();
            self.keep_up_with(session);
            let (attempt, until_ready) = (Instant::now(), session.game.until_ready(&limited));
            let result = work(self, session, &until_ready);
            // A switch forgets all that was learnt, which only pays if there is time to learn it again.
            if !(has_caught_up && session.game.is_stale() && left() > attempt.elapsed()) {
                session.set_control(control);
                return result;
            }
        }
    }

    fn solve(&mut self, session: &mut Session, seat: usize, time: Duration, control: &Control) -> Option<usize> {
        self.think(session, time, control, |player, session, control| player.solved_move(session, seat, control))
    }

    fn keep_up_with(&mut self, session: &Session) {
        if self.generation != session.game.generation {
            discard(std::mem::replace(self, Self::new(session, self.seed)));
        }
    }

    /// A move for `seat`, which must have one, within `time`. A fault of the game further on only ends the thinking.
    pub fn choose(&mut self, session: &mut Session, seat: usize, time: Duration, control: &Control) -> usize {
        if session.position.choices[seat].len() == 1 {
            return 0;
        }
        let (started, time) = (Instant::now(), time.mul_f64(1.0 - RESERVE));
        let for_solver = if session.sheet().roles.len() == 1 { time / 2 } else { time / 5 };
        self.solve(session, seat, for_solver, control).unwrap_or_else(|| {
            let left = time.saturating_sub(started.elapsed());
            self.think(session, left, control, |player, session, control| player.forest.choose(session, seat, control))
        })
    }

    /// None also where the role can only score 0: the tree search then looks for a move that the others may miss.
    fn solved_move(&mut self, session: &mut Session, seat: usize, control: &Control) -> Option<usize> {
        let role = session.role_at(seat)?;
        let Session { game, machine, state, position, .. } = session;
        match self.solver.best_step(&mut Task { game, machine: &mut **machine, control }, state) {
            Ok(Some((value, step))) if value[role] > 0 => {
                let best = position.joint(step);
                position.choices[seat].iter().position(|&legal| legal == best[seat])
            }
            Err(Stop::Cutoff(Cutoff::Memory)) => {
                discard(std::mem::replace(&mut self.solver, new_solver(game)));
                None
            }
            _ => None,
        }
    }
}

fn new_solver(game: &Game) -> Solver {
    Solver::new(Limits { threads: game.threads, max_states: None, memory: Some(MEMORY_BYTES) })
}

/// Frees a large table while the clock is not waiting for it.
fn discard(table: impl Send + 'static) {
    // If the system refuses a thread, the table is freed here.
    let _ = thread::spawn(Role::Waiter, move || drop(table));
}
