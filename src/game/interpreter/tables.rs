//! The calls made to one procedure, each with its table of answers.

use std::iter::successors;

use super::rows::{Quad, Row, Rows};
use crate::game::term::Term;

/// The place before a table's first answer, and after its last.
pub const NO_ANSWER: u32 = u32::MAX;
/// In a table with fewer answers, a repeat is found by reading them all.
const MIN_HASHED_ANSWERS: u8 = 16;

pub struct Tables {
    /// The inputs of each table's call.
    calls: Rows,
    tables: Vec<Table>,
    /// The number of a table, and then the outputs. Tables grow by turns, so each is a linked list of these.
    answers: Rows,
    links: Vec<u32>,
    input_count: usize,
    output_count: usize,
}

pub struct Table {
    first: u32,
    last: u32,
    /// A bit for the hash of each answer, so that most new ones are known to be new at once.
    hashes: u64,
    /// It stops at [`MIN_HASHED_ANSWERS`].
    count: u8,
    pub status: Status,
    /// A reader has come to its end, and would miss a further answer.
    pub is_exhausted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// Its rules are due to be read, for the first time or in a new round.
    Due,
    /// It may grow until the call at this depth finishes.
    Awaits(u16),
    Finished,
}

impl Tables {
    pub fn new(input_count: usize, output_count: usize) -> Self {
        let (calls, answers) = (Rows::new(input_count), Rows::new(1 + output_count));
        Self { calls, tables: Vec::new(), answers, links: Vec::new(), input_count, output_count }
    }

    /// The calls and answers in all.
    pub fn size(&self) -> usize {
        self.tables.len() + self.links.len()
    }

    pub fn call_count(&self) -> usize {
        self.tables.len()
    }

    /// Whether these are the inputs of the table's call.
    #[inline(always)]
    pub fn is(&self, table: u32, inputs: Row) -> bool {
        self.calls.is(table, inputs)
    }

    pub fn clear(&mut self) {
        self.calls.clear();
        self.tables.clear();
        self.answers.clear();
        self.links.clear();
    }

    /// The table of a call, or else the slot to give to [`Self::add_call`].
    #[inline(always)]
    pub fn find(&self, inputs: Row) -> Result<u32, usize> {
        self.calls.find(inputs)
    }

    #[inline(always)]
    pub fn add_call(&mut self, slot: usize, inputs: Row, status: Status) -> u32 {
        self.tables.push(Table { first: NO_ANSWER, last: NO_ANSWER, hashes: 0, count: 0, status, is_exhausted: false });
        self.calls.insert(slot, inputs)
    }

    /// Says whether the answer is new. Its row starts with the number of its table.
    #[inline(always)]
    pub fn add_answer(&mut self, table: u32, answer: Row) -> bool {
        let Table { hashes, count, .. } = self.tables[table as usize];
        if count == MIN_HASHED_ANSWERS {
            let Err(slot) = self.answers.find(answer) else { return false };
            let number = self.answers.insert(slot, answer);
            self.link(table, number);
            return true;
        }
        let bit = 1 << (answer.hash >> 58);
        if hashes & bit != 0 && self.numbers(table).any(|number| self.answers.is(number, answer)) {
            return false;
        }
        self.add_new_answer(table, answer);
        let entry = self.table(table);
        (entry.hashes, entry.count) = (hashes | bit, count + 1);
        if count + 1 == MIN_HASHED_ANSWERS {
            self.hash_answers(table);
        }
        true
    }

    #[inline(never)]
    fn hash_answers(&mut self, table: u32) {
        let mut number = self.after(table, NO_ANSWER);
        while number != NO_ANSWER {
            self.answers.enter(number);
            number = self.after(table, number);
        }
    }

    /// For an index, which never meets an answer twice.
    #[inline(always)]
    pub fn add_new_answer(&mut self, table: u32, answer: Row) {
        let number = self.answers.push(answer);
        self.link(table, number);
    }

    #[inline(always)]
    fn link(&mut self, table: u32, answer: u32) {
        self.links.push(NO_ANSWER);
        let table = &mut self.tables[table as usize];
        match std::mem::replace(&mut table.last, answer) {
            NO_ANSWER => table.first = answer,
            last => self.links[last as usize] = answer,
        }
    }

    #[inline(always)]
    pub fn table(&mut self, table: u32) -> &mut Table {
        &mut self.tables[table as usize]
    }

    pub fn has_outputs(&self) -> bool {
        self.output_count > 0
    }

    #[inline(always)]
    pub fn is_empty(&self, table: u32) -> bool {
        self.tables[table as usize].first == NO_ANSWER
    }

    /// The next answer of the table, or [`NO_ANSWER`].
    #[inline(always)]
    pub fn after(&self, table: u32, answer: u32) -> u32 {
        if answer == NO_ANSWER { self.tables[table as usize].first } else { self.links[answer as usize] }
    }

    #[inline(always)]
    pub fn call_row(&self, table: u32) -> &[Quad] {
        self.calls.get(table)
    }

    #[inline(always)]
    pub fn answer_row(&self, answer: u32) -> &[Quad] {
        self.answers.get(answer)
    }

    pub fn inputs(&self, table: u32) -> &[Term] {
        &self.call_row(table).as_flattened()[..self.input_count]
    }

    /// The outputs of each answer, in the order found.
    pub fn answers(&self, table: u32) -> impl Iterator<Item = &[Term]> {
        self.numbers(table).map(|answer| &self.answer_row(answer).as_flattened()[1..=self.output_count])
    }

    #[inline(always)]
    fn numbers(&self, table: u32) -> impl Iterator<Item = u32> {
        let after = move |&answer: &u32| Some(self.after(table, answer)).filter(|&next| next != NO_ANSWER);
        successors(after(&NO_ANSWER), after)
    }
}
