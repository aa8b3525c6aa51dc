//! Fills the tables of a procedure whose answers are already there: in the state, the moves, or a relation.
//!
//! To index a fact costs several times as much as to look at it. So the first few calls to the state each scan it,
//! unless the procedure has mostly had many calls.

use super::clause::Callee;
use super::program::{Indexed, Procedure, Program, Source};
use super::rows::{Places, Row};
use super::shape::Shape;
use super::tables::{Status, Tables};
use super::{Context, Halt, Interpreter};
use crate::base::stack::deeper;
use crate::game::term::{Arguments, Term};

/// A fact is laid out as a hole, the number of its table, and then its parts at the leaves of the shape.
const TABLE: usize = 1;
const FIRST_LEAF: usize = 2;

const MAX_SCANS: usize = 5;
/// A procedure that runs out of scans in so many more states than not is always indexed from then on.
const MAX_OVERRUNS: u8 = 8;

/// Where a fact that is laid out has its call and its answer.
pub struct Layout {
    call: Places,
    answer: Places,
    /// Each argument that is an input: its position, and its number among the inputs.
    given: Vec<(usize, usize)>,
    overruns: u8,
}

impl Layout {
    pub fn new(shape: &Shape) -> Self {
        let (mut call, mut answer) = (Vec::new(), vec![TABLE as u32]);
        for (leaf, place) in shape.leaves().into_iter().zip(FIRST_LEAF as u32..) {
            if *leaf == Shape::Input { call.push(place) } else { answer.push(place) }
        }
        let (mut given, mut inputs) = (Vec::new(), 0);
        for (position, argument) in shape.arguments().iter().enumerate() {
            given.extend((*argument == Shape::Input).then_some((position, inputs)));
            inputs += argument.count(&Shape::Input);
        }
        Self { call: Places::new(&call), answer: Places::new(&answer), given, overruns: 0 }
    }

    /// Adds a fact, if `split` finds that it has the shape and `table_of` gives a table for its call.
    #[inline(always)]
    fn add(
        &self,
        index: &mut Tables,
        list: &mut Vec<Term>,
        split: impl Fn(&mut Vec<Term>) -> bool,
        table_of: impl Fn(&mut Tables, Row) -> Option<u32>,
    ) {
        list.truncate(FIRST_LEAF);
        if split(list)
            && let Some(table) = table_of(index, self.call.row(list))
        {
            list[TABLE] = Term(table);
            index.add_new_answer(table, self.answer.row(list));
        }
    }
}

/// An empty list in which to lay out facts.
pub fn scratch() -> Vec<Term> {
    vec![Term::HOLE; FIRST_LEAF]
}

#[inline(always)]
fn find_or_add(index: &mut Tables, call: Row) -> u32 {
    index.find(call).unwrap_or_else(|slot| index.add_call(slot, call, Status::Finished))
}

impl Interpreter {
    /// Prepares a procedure for its first call.
    pub(super) fn open_index(&mut self, context: &Context, number: usize, indexed: Indexed) -> Result<(), Halt> {
        let Procedure { layout, is_partial, .. } = &mut self.program.procedures[number];
        match indexed {
            Indexed::Whole(relation) => self.index_whole(context, number, relation)?,
            Indexed::State if !layout.given.is_empty() && layout.overruns < MAX_OVERRUNS => {
                (*is_partial, layout.overruns) = (true, layout.overruns.saturating_sub(1));
            }
            _ => self.index_facts(context, number, indexed),
        }
        Ok(())
    }

    /// Answers a new call to the state.
    #[inline(never)]
    pub(super) fn scan(&mut self, context: &Context, callee: &Callee) -> Option<u32> {
        let Program { procedures, registers, .. } = &mut self.program;
        let Procedure { shape, layout, tables, is_partial, .. } = &mut procedures[callee.procedure];
        if tables.call_count() == MAX_SCANS {
            (*is_partial, layout.overruns) = (false, layout.overruns + 2);
            self.index_facts(context, callee.procedure, Indexed::State);
            let Program { procedures, registers, .. } = &self.program;
            return procedures[callee.procedure].tables.find(callee.inputs.row(registers)).ok();
        }
        let Shape::Compound(functor, parts) = &*shape else { unreachable!("only a compound has given arguments") };
        let table = find_or_add(tables, callee.inputs.row(registers));
        let (inputs, size) = (Arguments::from_slice(tables.inputs(table)), tables.size());
        let inputs = inputs.as_slice();
        for &fact in self.state.in_order() {
            if let Some(arguments) = self.terms.arguments_if(fact, *functor, parts.len())
                && layout.given.iter().all(|&(position, input)| arguments[position] == inputs[input])
            {
                let split = |list: &mut Vec<Term>| shape.split_arguments(&self.terms, arguments, list);
                layout.add(tables, &mut self.scratch, split, |index, call| index.is(table, call).then_some(table));
            }
        }
        self.work += (5 + self.state.given.len() / 2 + 3 * (tables.size() - size)) as u64;
        Some(table)
    }

    fn index_facts(&mut self, context: &Context, number: usize, indexed: Indexed) {
        let facts = match indexed {
            Indexed::Moves => &self.moves,
            Indexed::Facts(relation) => &context.rules.relations[relation].facts,
            _ => self.state.in_order(),
        };
        let Procedure { shape, layout, tables, .. } = &mut self.program.procedures[number];
        let scanned = tables.call_count() as u32;
        let table_of = |index: &mut Tables, call: Row| Some(find_or_add(index, call)).filter(|&it| it >= scanned);
        for &fact in facts {
            layout.add(tables, &mut self.scratch, |list| shape.split(&self.terms, fact, list), table_of);
        }
        self.work += (facts.len() / 2 + 3 * tables.size()) as u64;
    }

    fn index_whole(&mut self, context: &Context, number: usize, relation: usize) -> Result<(), Halt> {
        let opened = self.program.procedures[number].shape.opened();
        let procedure = self.program.procedure(context.rules, Source::Rules(relation), opened);
        let callee = Callee { procedure, inputs: Places::default(), is_recursive: false };
        let table = deeper(|| self.solve(context, &callee, &[]))?;
        let Ok([whole, index]) = self.program.procedures.get_disjoint_mut([procedure, number]) else {
            unreachable!("an index is not its own source")
        };
        let Procedure { shape, layout, tables, .. } = index;
        for arguments in table.into_iter().flat_map(|table| whole.tables.answers(table)) {
            let split = |list: &mut Vec<Term>| shape.split_arguments(&self.terms, arguments, list);
            layout.add(tables, &mut self.scratch, split, |index, call| Some(find_or_add(index, call)));
        }
        self.work += 15 + 3 * tables.size() as u64;
        Ok(())
    }
}
