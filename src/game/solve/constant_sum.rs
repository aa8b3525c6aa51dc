//! A proof that the scores of two roles add up to the same at every well-formed end that play can reach.
//!
//! Alpha-beta needs this of the ends that it never sees: one that is good for both, in a part that it skips, would change
//! the value. Most goal rules give it in any state. Others rely on what play keeps true, such as that one role is in
//! control. So invariants of the form "at most one of these facts" and "at least one" are guessed from a few random
//! plays, and those that a step can break are dropped until the rest prove each other (the Houdini algorithm).

use rustc_hash::FxHashMap;

use super::deadline::longest_win;
use crate::base::control::Control;
use crate::game::circuit::{Circuit, Satisfaction, Wire};
use crate::game::ground::Grounded;
use crate::game::machine::{CompiledGame, Machine, Standing, State};
use crate::game::playout::Stream;
use crate::game::rulesheet::Rulesheet;
use crate::game::stop::Stop;
use crate::game::syntax::Dialect;
use crate::game::term::Term;

/// Posing the question for a larger circuit would take more than its steps, and could not be interrupted.
const MAX_GATES: usize = 100_000;
const SAMPLE_PLAYS: u64 = 16;
const MAX_SAMPLE_LENGTH: u64 = 500;
/// One attempt is made with the invariants over at most so many facts, as few are quick to prove and mostly enough.
const GROUP_SIZES: [usize; 3] = [0, 4, usize::MAX];
/// Of the SAT solver, for each attempt. They take about a tenth of a second.
const MAX_STEPS: u64 = 10_000_000;

/// The sum, if it is proved to be constant.
pub fn prove(
    sheet: &Rulesheet,
    game: &CompiledGame,
    machine: &mut dyn Machine,
    control: &Control,
) -> Result<Option<u8>, Stop> {
    if game.gate_count() > MAX_GATES {
        return Ok(None);
    }
    let (game, (states, sums)) = (&game.grounded, sample(sheet, machine)?);
    let Some(&sum) = sums.first().filter(|&first| sums.iter().all(|sum| sum == first)) else { return Ok(None) };
    // A counter is grounded past the value that ends the game, and only from there might a step pass the horizon.
    let ends_within_horizon = game.horizon.is_some() && longest_win(game, &states[0]).is_some();
    let mut step = Step::new(sheet, game, sum, ends_within_horizon);
    for size in GROUP_SIZES {
        let groups = groups(game).filter(|group| group.len() <= size).take_while(|_| control.cutoff().is_none());
        let invariants = step.guess_invariants(groups, &states);
        if step.keeps_sum(invariants, control) {
            return Ok(Some(sum));
        }
        control.cutoff().map_or(Ok(()), Err)?;
    }
    Ok(None)
}

/// The states of a few random plays, and the sum of the scores at each end.
fn sample(sheet: &Rulesheet, machine: &mut dyn Machine) -> Result<(Vec<State>, Vec<u8>), Stop> {
    let (mut states, mut sums) = (Vec::new(), Vec::new());
    for play in 0..SAMPLE_PLAYS {
        let mut state = machine.initial()?;
        for length in 0..MAX_SAMPLE_LENGTH {
            let position = machine.position(&state)?;
            states.push(state.clone());
            match position.standing(sheet, machine.terms()) {
                Ok(Standing::Turn { .. } | Standing::Simultaneous(..)) => {
                    let step = Stream::new(0, play).word(length) % position.step_count();
                    state = machine.successor(&state, position.joint(step))?;
                    continue;
                }
                Ok(Standing::Over(scores)) => sums.push(scores.iter().sum()),
                Err(_) => {}
            }
            break;
        }
    }
    Ok((states, sums))
}

/// The facts that differ in one argument only, those of one name, and those without arguments.
fn groups(game: &Grounded) -> impl Iterator<Item = Vec<usize>> {
    let (mut groups, mut numbers) = (Vec::new(), FxHashMap::default());
    for (number, fact) in game.facts.iter().enumerate() {
        let (name, arguments) = (game.terms.functor(fact.term), game.terms.arguments(fact.term));
        let without = |place: usize| [&[name], &arguments[..place], &[Term::HOLE], &arguments[place + 1..]].concat();
        let whole = (arguments.len() != 1).then(|| if arguments.is_empty() { Vec::new() } else { vec![name] });
        for pattern in (0..arguments.len()).map(without).chain(whole) {
            let group = *numbers.entry(pattern).or_insert(groups.len());
            groups.resize(groups.len().max(group + 1), Vec::new());
            groups[group].push(number);
        }
    }
    groups.into_iter()
}

/// When an invariant is false, before a step and after it.
type Breach = [Wire; 2];

/// One step from any state, as a circuit.
struct Step {
    circuit: Circuit,
    /// Before and after.
    facts: [Vec<Wire>; 2],
    /// The state is not terminal, and each seat makes one legal move. If no play passes the horizon, this step does not.
    is_legal: Wire,
    /// It leads to a well-formed end with another sum, or past the horizon, where nothing is known.
    is_bad: Wire,
}

impl Step {
    fn new(sheet: &Rulesheet, game: &Grounded, sum: u8, ends_within_horizon: bool) -> Self {
        let mut circuit = Circuit::default();
        let (before, made) = (circuit.inputs(game.facts.len()), circuit.inputs(game.all_moves().count()));
        let import = |circuit: &mut Circuit, facts: &[Wire], wires: Vec<Wire>| {
            let theirs = game.state_inputs().into_iter().chain(game.all_moves().map(|each| each.made));
            circuit.import(&game.circuit, theirs.zip(facts.iter().chain(&made).copied()), &wires)
        };
        let after = import(&mut circuit, &before, game.facts.iter().map(|fact| fact.next).collect());
        let mut obstacles = import(&mut circuit, &before, vec![game.terminal]);
        let legal = import(&mut circuit, &before, game.all_moves().map(|each| each.legal).collect());
        obstacles.extend(made.iter().zip(legal).map(|(&made, legal)| circuit.and(made, !legal)));
        let mut rest = &made[..];
        for moves in &game.moves {
            let (seat, others) = rest.split_at(moves.len());
            obstacles.extend(none_and_several(&mut circuit, seat));
            rest = others;
        }

        let mut excuses = import(&mut circuit, &after, vec![!game.terminal]);
        let mut scores = Vec::new();
        for values in &game.goals {
            let wires = import(&mut circuit, &after, values.iter().map(|&(_, wire)| wire).collect());
            let [none, several] = none_and_several(&mut circuit, &wires);
            let missing = (none, (sheet.dialect() == Dialect::Epilog).then_some(0));
            let named = wires.into_iter().zip(values.iter().map(|&(value, _)| game.terms.score(value)));
            scores.push(named.chain([missing]).collect::<Vec<_>>());
            excuses.push(several);
        }
        excuses.extend(scores.iter().flatten().filter(|(_, score)| score.is_none()).map(|&(wire, _)| wire));
        for &(first, own) in &scores[0] {
            let fitting = scores[1].iter().filter(|(_, other)| own.zip(*other).is_some_and(|(a, b)| a + b == sum));
            excuses.extend(fitting.map(|&(second, _)| circuit.and(first, second)));
        }
        let (is_excused, leaves) = (circuit.any(&excuses), import(&mut circuit, &before, vec![game.leaves])[0]);
        obstacles.extend(ends_within_horizon.then_some(leaves));
        let (is_legal, is_bad) = (!circuit.any(&obstacles), circuit.or(!is_excused, leaves));
        Self { circuit, facts: [before, after], is_legal, is_bad }
    }

    /// Those that hold in all of `states`, which include the initial one.
    fn guess_invariants(&mut self, groups: impl Iterator<Item = Vec<usize>>, states: &[State]) -> Vec<Breach> {
        let mut invariants = Vec::new();
        for group in groups {
            let count = |state: &State| group.iter().filter(|&fact| state[fact / 64] >> (fact % 64) & 1 == 1).count();
            let [before, after] = self.facts.each_ref().map(|facts| {
                none_and_several(&mut self.circuit, &Vec::from_iter(group.iter().map(|&fact| facts[fact])))
            });
            invariants.extend(states.iter().all(|state| count(state) >= 1).then_some([before[0], after[0]]));
            invariants.extend(states.iter().all(|state| count(state) <= 1).then_some([before[1], after[1]]));
        }
        invariants
    }

    /// Whether some of `invariants` are kept by every step, and rule out a bad one.
    fn keeps_sum(&mut self, mut invariants: Vec<Breach>, control: &Control) -> bool {
        let mut steps = MAX_STEPS;
        loop {
            let [before, after] =
                [0, 1].map(|when| self.circuit.any(&Vec::from_iter(invariants.iter().map(|breach| breach[when]))));
            let (is_possible, is_wrong) =
                (self.circuit.and(self.is_legal, !before), self.circuit.or(self.is_bad, after));
            let goal = self.circuit.and(is_possible, is_wrong);
            match self.circuit.satisfy(goal, &mut steps, &|| control.cutoff().is_some()) {
                Satisfaction::Impossible => return true,
                Satisfaction::Example(example) if !example.may_hold(self.is_bad) => {
                    invariants.retain(|&[_, after]| !example.may_hold(after));
                }
                Satisfaction::Example(_) | Satisfaction::Unknown => return false,
            }
        }
    }
}

/// When none of `wires` is true, and when more than one is.
fn none_and_several(circuit: &mut Circuit, wires: &[Wire]) -> [Wire; 2] {
    wires.iter().fold([Wire::TRUE, Wire::FALSE], |[none, several], &wire| {
        let is_another = circuit.and(!none, wire);
        [circuit.and(none, !wire), circuit.or(several, is_another)]
    })
}
