//! Runs the steps of one clause.

use super::clause::{Action, Callee, Clause, Register};
use super::program::Program;
use super::rows::copy;
use super::solve::TableId;
use super::tables::NO_ANSWER;
use super::{Context, Halt, Interpreter, Part};
use crate::game::rules::{Builtin, Gathering};
use crate::game::stop::Fault;
use crate::game::term::{Arguments, Overgrown, Term};

impl Interpreter {
    /// Adds the clause's answers to the table, whose inputs are in their registers.
    #[inline(always)]
    pub(super) fn run(&mut self, context: &Context, clause: &Clause, table: TableId) -> Result<(), Halt> {
        self.program.registers[clause.registers[1].start] = Term(table.table);
        let mut at = 0;
        while let Some(step) = clause.steps.get(at) {
            self.work += 1;
            at = if self.passes(context, clause, &step.action, table)? { at + 1 } else { step.retry };
        }
        Ok(())
    }

    #[inline(always)]
    fn passes(&mut self, context: &Context, clause: &Clause, action: &Action, own: TableId) -> Result<bool, Halt> {
        let overgrown = |Overgrown| Fault::overgrown(Some(clause.span));
        let Program { registers, procedures, .. } = &mut self.program;
        match *action {
            Action::Test { ref callee, expected } => {
                let table = self.solve(context, callee, &clause.registers)?;
                let tables = &mut self.program.procedures[callee.procedure].tables;
                let empty = table.filter(|&table| tables.is_empty(table));
                empty.into_iter().for_each(|table| tables.table(table).is_exhausted = true);
                return Ok((table != empty) == expected);
            }
            Action::IsTrue { fact, expected } => return Ok(self.state.holds(registers[fact as usize]) == expected),
            Action::IsTrueOf { functor, ref arguments, expected } => {
                self.work += 3;
                let fact = self.terms.find_compound(functor, &values(registers, arguments));
                return Ok(fact.is_some_and(|fact| self.state.holds(fact)) == expected);
            }
            Action::Open { ref callee, cursor } => {
                let Some(table) = self.solve(context, callee, &clause.registers)? else { return Ok(false) };
                self.program.registers[cursor as usize..][..2].copy_from_slice(&[Term(NO_ANSWER), Term(table)]);
            }
            Action::Next { procedure, cursor } => {
                let tables = &mut procedures[procedure].tables;
                let (cursor, row) = registers[cursor as usize..].split_at_mut(1);
                let next = tables.after(row[0].0, cursor[0].0);
                if next == NO_ANSWER {
                    tables.table(row[0].0).is_exhausted = true;
                    return Ok(false);
                }
                cursor[0] = Term(next);
                copy(tables.answer_row(next), row);
                self.step()?;
            }
            Action::Equal(left, right) => return Ok(registers[left as usize] == registers[right as usize]),
            Action::Differ(ref pairs) => {
                return Ok(pairs
                    .chunks_exact(2)
                    .any(|pair| registers[pair[0] as usize] != registers[pair[1] as usize]));
            }
            Action::Split { compound, functor, arity, first } => {
                let Some(arguments) = self.terms.arguments_if(registers[compound as usize], functor, arity) else {
                    return Ok(false);
                };
                registers[first as usize..][..arity].copy_from_slice(arguments);
            }
            Action::Build { functor, ref arguments, result } => {
                self.work += 3;
                let arguments = values(registers, arguments);
                registers[result as usize] = self.terms.compound(functor, &arguments).map_err(overgrown)?;
            }
            Action::Gather { gathering, ref callee, result } => {
                self.program.registers[result as usize] = self.gather(context, clause, gathering, callee)?;
            }
            Action::Apply { builtin, ref inputs, result } => {
                let value = self.apply(builtin, inputs).map_err(overgrown)?;
                return Ok(value.map(|value| self.program.registers[result as usize] = value).is_some());
            }
            Action::NextMember { rest } => {
                let Some((member, tail)) = self.terms.head_and_tail(registers[rest as usize]) else { return Ok(false) };
                registers[rest as usize..][..2].copy_from_slice(&[tail, member]);
                self.step()?;
            }
            Action::Conclude(ref outputs) => return self.conclude(clause, own, outputs).map(|()| false),
            Action::Unbound => return Err(Fault::unbound(clause.span).into()),
        }
        Ok(true)
    }

    #[inline(never)]
    fn apply(&mut self, builtin: Builtin, inputs: &[Register]) -> Result<Option<Term>, Overgrown> {
        self.work += 4;
        let inputs = values(&self.program.registers, inputs);
        builtin.apply(&mut self.terms, &inputs)
    }

    #[inline(never)]
    fn gather(
        &mut self,
        context: &Context,
        clause: &Clause,
        gathering: Gathering,
        callee: &Callee,
    ) -> Result<Term, Halt> {
        let overgrown = |Overgrown| Fault::overgrown(Some(clause.span));
        let table = self.solve(context, callee, &clause.registers)?;
        let values = self.answers(callee.procedure, table, Part::LastArgument).map_err(overgrown)?;
        self.work += 2 * values.len() as u64;
        Ok(gathering.of(&mut self.terms, values).map_err(overgrown)?)
    }
}

#[inline(always)]
fn values(registers: &[Term], chosen: &[Register]) -> Arguments {
    let mut values = Arguments::new();
    chosen.iter().for_each(|&register| values.push(registers[register as usize]));
    values
}
