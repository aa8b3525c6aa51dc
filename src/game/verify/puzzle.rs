//! The best score of a puzzle in which states may come back, and a shortest play to it, by breadth-first search.

use std::sync::atomic::Ordering::Relaxed;

use super::system::GameSystem;
use super::{Verification, Verifier};
use crate::base::control::{Control, Cutoff};
use crate::game::machine::{Game, Machine, RuleMachine, State};
use crate::game::solve::{BEST_SCORE, Play};
use crate::game::stop::Stop;
use crate::search::{self, End, MarkedState, Marks, Next, Options};

/// The play from a state of `machine`, if any ends, and how many states that took.
pub fn shortest_best_play(
    game: &Game,
    (machine, state): (&dyn Machine, &State),
    options: &Options,
    control: &Control,
) -> Result<(Option<Play>, u64), Stop> {
    let (own, start, threads): (Box<dyn Machine>, _, _) = if game.is_compiled() {
        (game.machine(control), state.clone(), options.threads)
    } else {
        let mut own = RuleMachine::new(game.sheet.clone(), control);
        let start = own.import(machine.terms(), &machine.facts(state))?;
        (Box::new(own), start, 1)
    };
    let system = GameSystem::puzzle(game, own, options.memory, control);
    let start = system.packer().pack(&start)?;
    let options = Options { threads, ..options.clone() };
    let result = Verifier { game, system: &system, options, control, result: Verification::default() }.solve(&start);
    let cutoff = system.observed().cutoff.take();
    cutoff.map_or(result, |cutoff| Err(cutoff.into()))
}

impl Verifier<'_> {
    fn solve(&self, start: &Vec<u64>) -> Result<(Option<Play>, u64), Stop> {
        let (mut failing, mut best) = (None, None);
        let mut observer = |depth: u64, marked: Vec<MarkedState>| {
            let first = |mark| marked.iter().find(|it| it.marks.has(mark)).map(|first| first.state.clone());
            failing = first(Marks::FAILS);
            if let Some(end) = first(Marks::FOUND).filter(|_| failing.is_none()) {
                let score = self.system.observed().best_scores[0];
                best = Some((score, (depth, end)));
                self.system.wanted_score.iter().for_each(|wanted| wanted.store(score + 1, Relaxed));
                if score == BEST_SCORE {
                    return Next::Stop;
                }
            }
            Next::Continue { wanted: Marks::FAILS | Marks::FOUND }
        };
        let found = search::explore(self.system, start, &self.options, self.control, &mut observer);
        if let Some(state) = failing {
            return Err(self.explain(&state)?.into());
        }
        match &found.end {
            End::Finished | End::Stopped => {}
            End::Cut(cutoff) => return Err(cutoff.clone().into()),
            End::Refused(reason) => return Err(Cutoff::Unsupported(reason.clone()).into()),
        }
        let Some((score, end)) = best else { return Ok((None, found.states)) };
        let path = found.paths(&[end])?.swap_remove(0);
        let steps = path.windows(2).map(|pair| Ok(self.step_between(&pair[0], &pair[1])?.0));
        let play = Play { value: [score].into_iter().collect(), steps: steps.collect::<Result<_, Stop>>()? };
        Ok((Some(play), found.states))
    }
}
