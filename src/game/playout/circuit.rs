//! A whole step of a random play as one circuit: the legal moves, a draw among them, and the next state.

use super::FRACTION_BITS;
use crate::game::circuit::{Circuit, Program, Wire};
use crate::game::ground::Grounded;
use crate::game::machine::SCORE_BITS;
use crate::game::rulesheet::Rulesheet;
use crate::game::syntax::Dialect;
use crate::game::term::Term;

pub struct PlayoutCircuit {
    /// From the facts and each seat's random bits to the next facts, and lastly whether a step was made. A state from
    /// which none can be made stays as it is.
    pub(super) step: Program,
    /// From the facts to the bits of each role's score, and lastly whether the state is a well-formed end.
    pub(super) finish: Program,
}

impl PlayoutCircuit {
    pub fn new(sheet: &Rulesheet, game: &Grounded) -> Self {
        let mut builder = Builder { sheet, game, circuit: Circuit::default(), facts: Vec::new() };
        builder.facts = builder.circuit.inputs(game.facts.len());
        Self { step: builder.step(), finish: builder.finish() }
    }
}

struct Builder<'a> {
    sheet: &'a Rulesheet,
    game: &'a Grounded,
    circuit: Circuit,
    facts: Vec<Wire>,
}

impl Builder<'_> {
    /// The game's `wires` in this circuit, where `made` says which moves are made. Each call walks all that they
    /// depend on, so there are few calls.
    fn import(&mut self, wires: impl IntoIterator<Item = Wire>, made: &[Wire]) -> Vec<Wire> {
        let theirs = self.game.facts.iter().map(|fact| fact.holds).chain(self.game.all_moves().map(|each| each.made));
        let inputs = theirs.zip(self.facts.iter().chain(made).copied());
        self.circuit.import(&self.game.circuit, inputs, &wires.into_iter().collect::<Vec<_>>())
    }

    /// Whether any of `answers` holds whose term `is_wanted`. `wires` are theirs in this circuit.
    fn any_of(&mut self, answers: &[(Term, Wire)], wires: &[Wire], is_wanted: impl Fn(Term) -> bool) -> Wire {
        let wanted = answers.iter().zip(wires).filter(|((term, _), _)| is_wanted(*term)).map(|(_, &wire)| wire);
        self.circuit.any(&wanted.collect::<Vec<_>>())
    }

    fn how_many(&mut self, wires: &[Wire], count: usize) -> Wire {
        let number = self.circuit.count(wires);
        self.circuit.equals(&number, count)
    }

    fn step(&mut self) -> Program {
        let (sheet, game) = (self.sheet, self.game);
        let mut inputs = self.facts.clone();
        let seen = game.control.iter().map(|&(_, wire)| wire).chain(game.all_moves().map(|each| each.legal));
        let seen = self.import(std::iter::once(game.terminal).chain(seen), &[]);
        let (mut obstacles, (control, mut rest)) = (vec![seen[0]], seen[1..].split_at(game.control.len()));
        if sheet.dialect() == Dialect::Epilog {
            obstacles.push(!self.how_many(control, 1));
            obstacles.push(self.any_of(&game.control, control, |named| !sheet.roles.contains(&named)));
        }
        let mut made = Vec::new();
        for moves in &game.moves {
            let (legal, fraction) = (&rest[..moves.len()], self.circuit.inputs(FRACTION_BITS));
            rest = &rest[moves.len()..];
            made.extend(self.circuit.pick(legal, &fraction));
            obstacles.push(self.how_many(legal, 0));
            inputs.extend(fraction);
        }
        obstacles.extend(self.import([game.leaves], &made));
        let stays = self.circuit.any(&obstacles);
        let next = self.import(game.facts.iter().map(|fact| fact.next), &made);
        let mut outputs: Vec<Wire> =
            self.facts.iter().zip(next).map(|(&now, next)| self.circuit.choose(stays, now, next)).collect();
        outputs.push(!stays);
        Program::new(&self.circuit, &inputs, &outputs)
    }

    fn finish(&mut self) -> Program {
        let game = self.game;
        let goals = game.goals.iter().flatten().map(|&(_, wire)| wire);
        let seen = self.import(std::iter::once(game.terminal).chain(goals), &[]);
        let (mut flaws, mut rest) = (vec![!seen[0]], &seen[1..]);
        let mut outputs = Vec::new();
        for values in &game.goals {
            let wires = &rest[..values.len()];
            rest = &rest[values.len()..];
            for bit in 0..SCORE_BITS {
                outputs.push(
                    self.any_of(values, wires, |value| {
                        game.terms.score(value).is_some_and(|score| score >> bit & 1 == 1)
                    }),
                );
            }
            let may_lack = if self.sheet.dialect() == Dialect::Epilog { self.how_many(wires, 0) } else { Wire::FALSE };
            let has_one = self.how_many(wires, 1);
            flaws.push(!self.circuit.or(has_one, may_lack));
            flaws.push(self.any_of(values, wires, |value| game.terms.score(value).is_none()));
        }
        outputs.push(!self.circuit.any(&flaws));
        Program::new(&self.circuit, &self.facts, &outputs)
    }
}
