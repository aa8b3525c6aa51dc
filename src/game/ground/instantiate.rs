//! Finds every ground instance of the rules that play might use, by Earley deduction.
//!
//! An item is a rule read up to some literal, with the values that are still needed. It waits for the atoms that fit
//! that literal, and each pair of an item and an atom is joined exactly once, whichever comes first. Items that differ
//! only in variables that nothing reads any more are one, which keeps the circuit factored. What is static has the
//! node [`ALWAYS`], and leaves no trace.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Bounds;
use super::graph::{ALWAYS, Kind, NodeId};
use super::plan::{Planner, number_of};
use super::play::Found;
use super::read::{Environment, Item};
use super::tables::{Answer, BucketId, KeyMap, Selector, SourceId, Tables, Waiter};
use crate::base::control::{Control, Cutoff};
use crate::game::interpreter::Interpreter;
use crate::game::rules::{Call, Origin};
use crate::game::rulesheet::Rulesheet;
use crate::game::stop::Stop;
use crate::game::term::Term;

const MAX_STEPS: u64 = 50_000_000;
const MAX_PARTS: usize = 4_000_000;
/// An estimate is believed once so many items bear it out.
const MAX_HOPELESS_ITEMS: u32 = 1_000_000;
const MAX_FACTS: usize = 100_000;
/// Arithmetic that makes more numbers than this is taken for a counter that only the end of the game stops.
pub const MAX_NEW_NUMBERS: usize = 2_000;
/// A deeper call to a pure relation is asked as the open call, as calls could grow for ever where the answers are few.
const MAX_CALL_NESTING: u16 = 16;
const STEPS_BETWEEN_CHECKS: u32 = 256;
/// About what a term or an atom takes, with its share of the tables' spare room.
const ENTRY_BYTES: usize = 64;

enum Task {
    ReadRules(SourceId, usize),
    Publish(SourceId, Answer),
}

pub struct Grounder<'a> {
    pub sheet: &'a Rulesheet,
    pub bounds: Bounds<'a>,
    pub interpreter: Interpreter,
    pub planner: Planner<'a>,
    pub found: Found,
    pub tables: Tables,
    pub items: Vec<Item>,
    /// The live values of all items.
    pub values: Vec<Term>,
    /// The node of each item that several rows can come to, and the source of each call to a group.
    pub merged: KeyMap,
    /// The items so far of the plans that are likely to have far too many rows.
    pub hopeless_items: u32,
    /// The latest is done first, while what it touches is in the cache.
    tasks: Vec<Task>,
    /// By [`number_of`], the source of the open call, which serves all others.
    open_sources: Vec<Option<SourceId>>,
    sources: FxHashMap<Call, SourceId>,
    atoms: FxHashMap<(SourceId, Term), NodeId>,
    /// For each tally, the node of each distinct value.
    tallies: FxHashMap<NodeId, FxHashMap<Term, NodeId>>,
    steps: u32,
}

impl<'a> Grounder<'a> {
    pub fn new(sheet: &'a Rulesheet, bounds: Bounds<'a>, control: &Control) -> Result<Self, Stop> {
        let mut interpreter = sheet.interpreter(control);
        interpreter.max_steps = MAX_STEPS;
        Ok(Self {
            sheet,
            bounds,
            interpreter,
            planner: Planner::new(&sheet.rules, &sheet.terms, control)?,
            found: Found::default(),
            tables: Tables::default(),
            items: Vec::new(),
            values: Vec::new(),
            merged: KeyMap::default(),
            hopeless_items: 0,
            tasks: Vec::new(),
            open_sources: vec![None; number_of(Origin::Relation(sheet.rules.relations.len()))],
            sources: FxHashMap::default(),
            atoms: FxHashMap::default(),
            tallies: FxHashMap::default(),
            steps: 0,
        })
    }

    pub fn do_tasks(&mut self) -> Result<(), Stop> {
        while let Some(task) = self.tasks.pop() {
            self.tick()?;
            match task {
                Task::ReadRules(source, relation) => self.read_rules(source, relation)?,
                Task::Publish(source, answer) => self.publish(source, answer)?,
            }
        }
        self.check_size()
    }

    /// Counts one step of work, and ends it if it is time to.
    #[inline]
    pub fn tick(&mut self) -> Result<(), Stop> {
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_BETWEEN_CHECKS) {
            self.check_size()?;
        }
        self.interpreter.tick()
    }

    pub fn new_numbers(&self) -> usize {
        self.interpreter.terms.symbol_count() - self.sheet.terms.symbol_count()
    }

    fn check_size(&self) -> Result<(), Stop> {
        let entries = self.interpreter.terms.count() + self.atoms.len();
        let items = size_of_val(&self.items[..]) + size_of_val(&self.values[..]) + self.merged.bytes();
        self.bounds.check_memory(self.found.graph.bytes() + self.tables.bytes() + items + entries * ENTRY_BYTES)?;
        let reason = if self.found.graph.kinds.len().max(self.atoms.len()).max(self.items.len()) > MAX_PARTS {
            format!("its rules have more than {MAX_PARTS} ground parts")
        } else if self.hopeless_items > MAX_HOPELESS_ITEMS {
            "one of its rules seems to have billions of instances".to_owned()
        } else if self.found.facts.len() > MAX_FACTS {
            format!("its states draw on more than {MAX_FACTS} facts")
        } else if self.new_numbers() > MAX_NEW_NUMBERS {
            format!("its arithmetic might make more than {MAX_NEW_NUMBERS} numbers")
        } else {
            return Ok(());
        };
        Err(Cutoff::Limit(reason).into())
    }

    /// Delivers each answer to `call` to `waiter`, now and later.
    pub fn ask(&mut self, call: Call, waiter: Waiter) -> Result<(), Stop> {
        let (source, terms) = (self.source(call), &mut self.interpreter.terms);
        let selector = Selector::of_call(terms, call.atom)?;
        let bucket = self.tables.select(terms, source, &selector, &[]);
        self.wait(bucket, waiter)
    }

    /// Whether the open call has been asked.
    pub fn is_open(&self, origin: Origin) -> bool {
        self.open_sources[number_of(origin)].is_some()
    }

    /// A source that has all answers to `call`, and perhaps more.
    pub fn source(&mut self, call: Call) -> SourceId {
        let Origin::Relation(index) = call.origin else { return self.given_source(call.origin) };
        let (relation, terms) = (&self.sheet.rules.relations[index], &self.interpreter.terms);
        let open_source = &mut self.open_sources[number_of(call.origin)];
        if let Some(source) = *open_source {
            return source;
        }
        if relation.rules.is_empty() {
            let source = *open_source.insert(self.tables.add_source(Term::HOLE, true));
            relation.facts.iter().for_each(|&fact| drop(self.tables.file(terms, source, (fact, ALWAYS))));
            return source;
        }
        let is_open = relation.is_pure
            && (terms.arguments(call.atom).iter().all(|&part| part == Term::HOLE)
                || terms.depth(call.atom) > MAX_CALL_NESTING);
        let mut add = |atom| {
            let source = self.tables.add_source(atom, false);
            self.tasks.push(Task::ReadRules(source, index));
            source
        };
        match is_open {
            true => *open_source.insert(add(Term::HOLE)),
            false => *self.sources.entry(call).or_insert_with(|| add(call.atom)),
        }
    }

    fn given_source(&mut self, origin: Origin) -> SourceId {
        *self.open_sources[number_of(origin)].get_or_insert_with(|| self.tables.add_source(Term::HOLE, false))
    }

    pub fn is_given(&mut self, origin: Origin, atom: Term) -> bool {
        let source = self.given_source(origin);
        self.atoms.contains_key(&(source, atom))
    }

    /// Adds a fact or a move, and gives its node if it is new.
    pub fn give(&mut self, origin: Origin, atom: Term) -> Option<NodeId> {
        let source = self.given_source(origin);
        let Entry::Vacant(place) = self.atoms.entry((source, atom)) else { return None };
        let node = *place.insert(self.found.graph.node(Kind::Given));
        self.tasks.push(Task::Publish(source, (atom, node)));
        Some(node)
    }

    pub fn conclude(&mut self, source: SourceId, atom: Term, because: [NodeId; 2]) {
        if !self.interpreter.terms.fits(self.tables.source(source).call, atom) {
            return;
        }
        match self.atoms.entry((source, atom)) {
            Entry::Occupied(known) => self.found.graph.derive(*known.get(), because),
            Entry::Vacant(place) => {
                let node = *place.insert(self.found.graph.derived(because));
                self.tasks.push(Task::Publish(source, (atom, node)));
            }
        }
    }

    fn read_rules(&mut self, source: SourceId, relation: usize) -> Result<(), Stop> {
        let (call, rules) = (self.tables.source(source).call, &*self.sheet.rules);
        for &fact in &rules.relations[relation].facts {
            self.tick()?;
            self.conclude(source, fact, [ALWAYS; 2]);
        }
        for &index in &rules.relations[relation].rules {
            self.tick()?;
            let mut environment = Environment::from_elem(Term::HOLE, rules.rules[index].variables.len());
            if rules.rules[index].head.bind(&self.interpreter.terms, call, &mut environment) {
                let plan = self.planner.plan(&mut self.interpreter.terms, index, &environment)?;
                self.read(&plan, source, environment)?;
            }
        }
        Ok(())
    }

    /// Delivers each atom of `bucket` to `waiter`, now and later.
    pub fn wait(&mut self, bucket: BucketId, waiter: Waiter) -> Result<(), Stop> {
        self.tables.bucket(bucket).waiting.push(waiter);
        self.tables.bucket(bucket).atoms.clone().into_iter().try_for_each(|answer| self.deliver(waiter, answer))
    }

    fn publish(&mut self, source: SourceId, answer: Answer) -> Result<(), Stop> {
        for (bucket, waiting) in self.tables.file(&self.interpreter.terms, source, answer) {
            for at in 0..waiting {
                let waiter = self.tables.bucket(bucket).waiting[at];
                self.deliver(waiter, answer)?;
            }
        }
        Ok(())
    }

    fn deliver(&mut self, waiter: Waiter, (atom, node): Answer) -> Result<(), Stop> {
        self.tick()?;
        match waiter {
            Waiter::Item(item) => self.resume(item, (atom, node))?,
            Waiter::Any(any) => self.found.graph.derive(any, [node, ALWAYS]),
            Waiter::Counter(item, tally) => {
                let value = self.interpreter.terms.arguments(atom).last().copied().unwrap_or(atom);
                self.count(item, tally, (value, node))?;
            }
            Waiter::Play(question) => self.answer(question, (atom, node))?,
        }
        Ok(())
    }

    /// The node that is true where no atom of `bucket` is.
    pub fn negation(&mut self, bucket: BucketId) -> Result<NodeId, Stop> {
        if let Some(known) = self.tables.bucket(bucket).negation {
            return Ok(known);
        }
        let any = self.found.graph.node(Kind::Derived);
        let negation = *self.tables.bucket(bucket).negation.insert(self.found.graph.node_over(Kind::Negation, any));
        self.wait(bucket, Waiter::Any(any)).map(|()| negation)
    }

    /// Takes `item` on with each number that the distinct values in `bucket` can have.
    pub fn start_count(&mut self, item: u32, bucket: BucketId) -> Result<(), Stop> {
        let tally = self.found.graph.node(Kind::Tally);
        self.resume_with_count(item, tally, 0)?;
        self.wait(bucket, Waiter::Counter(item, tally))
    }

    /// Each new value makes one more count possible.
    fn count(&mut self, item: u32, tally: NodeId, (value, node): Answer) -> Result<(), Stop> {
        let values = self.tallies.entry(tally).or_default();
        if let Some(&member) = values.get(&value) {
            self.found.graph.derive(member, [node, ALWAYS]);
            return Ok(());
        }
        let member = self.found.graph.node_over(Kind::Derived, node);
        self.found.graph.derive(tally, [member, ALWAYS]);
        values.insert(value, member);
        let count = values.len();
        self.resume_with_count(item, tally, count)
    }

    fn resume_with_count(&mut self, item: u32, tally: NodeId, count: usize) -> Result<(), Stop> {
        let numeral = self.interpreter.terms.numeral(count as f64)?;
        let node = self.found.graph.node_over(Kind::Count(count as u32), tally);
        self.resume(item, (numeral, node))
    }
}
