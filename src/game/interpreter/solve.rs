//! Finds or fills the table of a call.
//!
//! A call that meets itself reads the answers so far, and the outermost call of the cycle repeats until no reader has
//! missed an answer: the least fixpoint. Because the rules are stratified, a negation or an aggregate only ever reads
//! a finished table.

use std::ops::Range;

use super::clause::{Callee, Clause, Code};
use super::program::{Procedure, Program, Source};
use super::rows::{Places, Quad, copy};
use super::tables::Status;
use super::{Context, Halt, Interpreter};
use crate::base::stack::deeper;
use crate::game::rules::Lifetime;
use crate::game::stop::Fault;
use crate::source::Span;

const MAX_CALL_DEPTH: u16 = 20_000;
/// Calls and answers for one state, and as many again for all that is static.
pub const MAX_ANSWERS: usize = 10_000_000;
/// A cycle of calls that needs more rounds is taken to count without end.
const MAX_ROUNDS: usize = 5_000;
/// A call with a deeper input is answered from the open call, if calls could grow for ever.
const MAX_INPUT_NESTING: u16 = 15;
const CALLS_BETWEEN_STACK_CHECKS: u16 = 16;

#[derive(Clone, Copy)]
pub struct TableId {
    procedure: usize,
    pub table: u32,
}

/// The calls that are being answered.
#[derive(Default)]
pub struct CallStack {
    depth: u16,
    /// The depth of the outermost unfinished call that the current one has read.
    outermost_read: u16,
    /// The tables that are being filled, or have had their turn in the current round of some cycle.
    unfinished: Vec<TableId>,
    /// How many answers came after a reader had left their table.
    missed: u64,
    /// The registers of the clauses that wait for a recursive call.
    saved: Vec<Quad>,
}

impl Interpreter {
    /// There is no table if an index has no answer. `kept` are the caller's registers.
    #[inline(always)]
    pub(super) fn solve(
        &mut self,
        context: &Context,
        callee: &Callee,
        kept: &[Range<usize>],
    ) -> Result<Option<u32>, Halt> {
        self.work += 2;
        if !self.program.procedures[callee.procedure].is_in_use {
            self.start_using(context, callee.procedure)?;
        }
        let Program { procedures, registers, sizes, .. } = &mut self.program;
        let Procedure { source, tables, lifetime, is_partial, .. } = &mut procedures[callee.procedure];
        let inputs = callee.inputs.row(registers);
        let table = match (tables.find(inputs), source) {
            (Err(_), _) if *is_partial => return Ok(self.scan(context, callee)),
            (found, Source::Index(_)) => return Ok(found.ok()),
            (Ok(table), _) => table,
            (Err(slot), _) => {
                sizes[*lifetime as usize] += 1;
                tables.add_call(slot, inputs, Status::Due)
            }
        };
        match tables.table(table).status {
            Status::Finished => {}
            Status::Awaits(depth) => self.stack.outermost_read = self.stack.outermost_read.min(depth),
            Status::Due => {
                let kept = if callee.is_recursive { kept } else { &[] };
                self.call(context, TableId { procedure: callee.procedure, table }, kept)?;
            }
        }
        Ok(Some(table))
    }

    #[inline(never)]
    fn start_using(&mut self, context: &Context, number: usize) -> Result<(), Halt> {
        if let Source::Index(indexed) = self.program.procedures[number].source {
            self.open_index(context, number, indexed)?;
        }
        let procedure = &mut self.program.procedures[number];
        procedure.is_in_use = true;
        self.program.in_use[procedure.lifetime as usize].push(number);
        Ok(())
    }

    /// Derives a table, and leaves the registers of `kept` as they were.
    #[inline(never)]
    fn call(&mut self, context: &Context, table: TableId, kept: &[Range<usize>]) -> Result<(), Halt> {
        for range in kept {
            self.program.registers[range.clone()].as_chunks().0.iter().for_each(|&quad| self.stack.saved.push(quad));
        }
        self.stack.depth += 1;
        match self.stack.depth % CALLS_BETWEEN_STACK_CHECKS {
            1 => deeper(|| self.derive(context, table))?,
            _ => self.derive(context, table)?,
        }
        self.stack.depth -= 1;
        for range in kept.iter().rev() {
            let first = self.stack.saved.len() - range.len() / 4;
            copy(&self.stack.saved[first..], &mut self.program.registers[range.start..]);
            self.stack.saved.truncate(first);
        }
        Ok(())
    }

    #[inline(never)]
    fn derive(&mut self, context: &Context, id: TableId) -> Result<(), Halt> {
        self.work += 6;
        self.step()?;
        let compiled;
        let code = match context.codes.get(id.procedure) {
            Some(Some(code)) => code,
            _ => {
                compiled = self.program.code(context.rules, &self.terms, id.procedure);
                &compiled
            }
        };
        let (lifetime, place) = (self.program.procedures[id.procedure].lifetime, code.span);
        let CallStack { depth, outermost_read: callers_read, missed: missed_before, .. } = self.stack;
        if depth > MAX_CALL_DEPTH {
            return Err(runaway(format!("calls nest more than {MAX_CALL_DEPTH} deep"), place));
        }
        self.check_size(lifetime, place)?;
        let own = self.stack.unfinished.len();
        self.stack.unfinished.push(id);
        for round in 1.. {
            let missed = self.stack.missed;
            self.stack.outermost_read = u16::MAX;
            self.read_clauses(context, code, id)?;
            if self.stack.outermost_read != depth || self.stack.missed == missed {
                break;
            }
            if round == MAX_ROUNDS {
                return Err(runaway(format!("a recursion still finds new answers after {MAX_ROUNDS} rounds"), place));
            }
            self.mark_from(own + 1, Status::Due);
            self.stack.unfinished.truncate(own + 1);
        }
        if self.stack.outermost_read < depth {
            self.mark_from(own, Status::Awaits(self.stack.outermost_read));
            self.stack.outermost_read = self.stack.outermost_read.min(callers_read);
        } else {
            self.mark_from(own, Status::Finished);
            self.stack.unfinished.truncate(own);
            (self.stack.outermost_read, self.stack.missed) = (callers_read, missed_before);
        }
        Ok(())
    }

    #[inline(always)]
    fn mark_from(&mut self, first: usize, status: Status) {
        for id in &self.stack.unfinished[first..] {
            self.program.procedures[id.procedure].tables.table(id.table).status = status;
        }
    }

    #[inline(always)]
    fn read_clauses(&mut self, context: &Context, code: &Code, id: TableId) -> Result<(), Halt> {
        let tables = &mut self.program.procedures[id.procedure].tables;
        let table = tables.table(id.table);
        (table.status, table.is_exhausted) = (Status::Awaits(self.stack.depth), false);
        copy(tables.call_row(id.table), &mut self.program.registers[code.inputs.start..]);
        let has_outputs = tables.has_outputs();
        let is_deep = || tables.inputs(id.table).iter().any(|&input| self.terms.depth(input) > MAX_INPUT_NESTING);
        let clauses = match &code.when_deep {
            Some(clause) if is_deep() => std::slice::from_ref(clause),
            _ => &code.clauses,
        };
        for (position, clause) in clauses.iter().enumerate() {
            if !has_outputs && !self.program.procedures[id.procedure].tables.is_empty(id.table) {
                break;
            }
            let before = self.work;
            self.run(context, clause, id)?;
            if let Some(profile) = &mut self.profile {
                profile.add(id.procedure, position, self.work - before);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn conclude(&mut self, clause: &Clause, id: TableId, answer: &Places) -> Result<(), Halt> {
        self.work += 3;
        let Program { procedures, registers, sizes, .. } = &mut self.program;
        let Procedure { tables, lifetime, .. } = &mut procedures[id.procedure];
        if !tables.add_answer(id.table, answer.row(registers)) {
            return Ok(());
        }
        self.stack.missed += u64::from(tables.table(id.table).is_exhausted);
        let lifetime = *lifetime;
        sizes[lifetime as usize] += 1;
        self.check_size(lifetime, clause.span)
    }

    #[inline(always)]
    fn check_size(&self, lifetime: Lifetime, place: Span) -> Result<(), Halt> {
        if self.program.sizes[lifetime as usize] <= MAX_ANSWERS {
            return Ok(());
        }
        Err(runaway(format!("the rules make more than {MAX_ANSWERS} calls and answers"), place))
    }

    /// Clears the procedures whose tables a halt has left half filled, and lists them.
    pub(super) fn unwind(&mut self) -> Vec<usize> {
        let unfinished = std::mem::take(&mut self.stack).unfinished;
        for id in &unfinished {
            let Procedure { tables, lifetime, .. } = &mut self.program.procedures[id.procedure];
            self.program.sizes[*lifetime as usize] -= tables.size();
            tables.clear();
        }
        unfinished.into_iter().map(|id| id.procedure).collect()
    }
}

#[cold]
fn runaway(what: String, place: Span) -> Halt {
    Fault::runaway(what, Some(place)).into()
}
