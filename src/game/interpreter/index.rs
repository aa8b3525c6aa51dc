//! Fills the tables of a procedure whose answers are already there: in the state, the moves, or a relation.

use super::clause::Callee;
use super::program::{Indexed, Procedure, Source};
use super::rows::Places;
use super::shape::Shape;
use super::tables::{Status, Tables};
use super::{Context, Halt, Interpreter};
use crate::base::stack::deeper;
use crate::game::term::Term;

/// A fact is laid out as a hole, the number of its table, and then its parts at the leaves of the shape.
const TABLE: usize = 1;
const FIRST_LEAF: usize = 2;

/// Where a fact that is laid out has its call and its answer.
pub struct Layout {
    call: Places,
    answer: Places,
}

impl Layout {
    pub fn new(shape: &Shape) -> Self {
        let (mut call, mut answer) = (Vec::new(), vec![TABLE as u32]);
        for (leaf, place) in shape.leaves().into_iter().zip(FIRST_LEAF as u32..) {
            if *leaf == Shape::Input { call.push(place) } else { answer.push(place) }
        }
        Self { call: Places::new(&call), answer: Places::new(&answer) }
    }

    /// Adds a fact, if `split` finds that it has the shape.
    #[inline(always)]
    fn add(&self, index: &mut Tables, list: &mut Vec<Term>, split: impl Fn(&mut Vec<Term>) -> bool) {
        list.resize(FIRST_LEAF, Term::HOLE);
        if split(list) {
            let call = self.call.row(list);
            let table = index.find(call).unwrap_or_else(|slot| index.add_call(slot, call, Status::Finished));
            list[TABLE] = Term(table);
            index.add_new_answer(table, self.answer.row(list));
        }
    }
}

impl Interpreter {
    pub(super) fn fill_index(&mut self, context: &Context, number: usize, indexed: Indexed) -> Result<(), Halt> {
        let facts = match indexed {
            Indexed::State => self.state.in_order(),
            Indexed::Moves => &self.moves,
            Indexed::Facts(relation) => &context.rules.relations[relation].facts,
            Indexed::Whole(relation) => return self.index_whole(context, number, relation),
        };
        let Procedure { shape, layout, tables, .. } = &mut self.program.procedures[number];
        for &fact in facts {
            layout.add(tables, &mut self.scratch, |list| shape.split(&self.terms, fact, list));
        }
        self.work += (facts.len() + 3 * tables.size()) as u64;
        Ok(())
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
            layout.add(tables, &mut self.scratch, |list| shape.split_arguments(&self.terms, arguments, list));
        }
        self.work += 15 + 3 * tables.size() as u64;
        Ok(())
    }
}
