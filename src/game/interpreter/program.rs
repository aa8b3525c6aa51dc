//! The procedures that calls have needed so far. A procedure answers the calls of one shape to one relation.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::clause::{Callee, Code, Register};
use super::index::Layout;
use super::order::Guess;
use super::rows::Places;
use super::shape::Shape;
use super::tables::Tables;
use crate::game::rules::{Call, Lifetime, Origin, Rules};
use crate::game::term::{Term, Terms};

/// Play makes a few calls again and again, but grounding may make millions, each once.
const MAX_ENTRIES: usize = 4096;

/// Where a procedure gets its answers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    /// The facts and rules of this relation, read for each new call.
    Rules(usize),
    /// The same, but only to learn whether a call has an answer.
    Existence(usize),
    /// An index of answers that are already there.
    Index(Indexed),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Indexed {
    State,
    Moves,
    Facts(usize),
    /// The answers to the open call of this relation.
    Whole(usize),
}

pub struct Procedure {
    pub source: Source,
    pub shape: Shape,
    pub layout: Box<Layout>,
    pub lifetime: Lifetime,
    pub tables: Tables,
    /// It has been called since its tables were last cleared.
    pub is_in_use: bool,
    /// It is an index that has tables only for the calls so far.
    pub is_partial: bool,
}

pub struct Program {
    pub procedures: Vec<Procedure>,
    /// By procedure. Each is compiled at its first call, as the shapes that are never called could be too many.
    pub codes: Arc<Vec<Option<Arc<Code>>>>,
    numbers: FxHashMap<(Source, Shape), usize>,
    /// Each clause has its own, for its variables and constants. The first stays a hole, with which rows are padded.
    pub registers: Vec<Term>,
    /// The procedure and the inputs of each call that came from outside.
    entries: FxHashMap<Call, Arc<Callee>>,
    /// By [`Lifetime`]: the procedures in use, and the calls and answers that their rules have made.
    pub in_use: [Vec<usize>; 3],
    pub sizes: [usize; 3],
    /// The relations that are computed whole, and then indexed.
    pub whole: FxHashSet<usize>,
    pub guess: Guess,
    /// By procedure and rule: the orders that have proved better than the first guess.
    pub orders: FxHashMap<(usize, usize), Vec<usize>>,
}

impl Program {
    pub fn new(guess: Guess) -> Self {
        Self {
            procedures: Vec::new(),
            codes: Arc::default(),
            numbers: FxHashMap::default(),
            registers: vec![Term::HOLE],
            entries: FxHashMap::default(),
            in_use: Default::default(),
            sizes: [0; 3],
            whole: FxHashSet::default(),
            guess,
            orders: FxHashMap::default(),
        }
    }

    pub fn procedure(&mut self, rules: &Rules, source: Source, shape: Shape) -> usize {
        *self.numbers.entry((source, shape)).or_insert_with_key(|(_, shape)| {
            let lifetime = match source {
                Source::Index(Indexed::Facts(_)) => Lifetime::Game,
                Source::Index(Indexed::State) => Lifetime::State,
                Source::Index(Indexed::Moves) => Lifetime::Move,
                Source::Rules(relation) | Source::Existence(relation) | Source::Index(Indexed::Whole(relation)) => {
                    rules.relations[relation].lifetime
                }
            };
            let outputs = if matches!(source, Source::Existence(_)) { 0 } else { shape.count(&Shape::Output) };
            let (tables, shape) = (Tables::new(shape.count(&Shape::Input), outputs), shape.clone());
            let layout = Box::new(Layout::new(&shape));
            self.procedures.push(Procedure {
                source,
                shape,
                layout,
                lifetime,
                tables,
                is_in_use: false,
                is_partial: false,
            });
            self.procedures.len() - 1
        })
    }

    /// The procedure for a call. `may_wait` says that the caller is in no cycle with it, and so may wait for the whole.
    pub fn callee(&mut self, rules: &Rules, origin: Origin, shape: Shape, is_test: bool, may_wait: bool) -> usize {
        let source = match origin {
            Origin::State => Source::Index(Indexed::State),
            Origin::Move => Source::Index(Indexed::Moves),
            Origin::Relation(number) => {
                let relation = &rules.relations[number];
                let is_whole = may_wait && self.whole.contains(&number) && !shape.arguments().is_empty();
                if relation.rules.is_empty() {
                    Source::Index(Indexed::Facts(number))
                } else if is_whole && shape != shape.opened() {
                    Source::Index(Indexed::Whole(number))
                } else if is_test && !is_whole && rules.is_plain(number) && shape.count(&Shape::Output) > 0 {
                    Source::Existence(number)
                } else {
                    Source::Rules(number)
                }
            }
        };
        self.procedure(rules, source, shape)
    }

    pub fn entry(&mut self, rules: &Rules, terms: &Terms, call: Call) -> Arc<Callee> {
        if let Some(known) = self.entries.get(&call) {
            return Arc::clone(known);
        }
        if self.entries.len() == MAX_ENTRIES {
            self.entries.clear();
        }
        let (shape, inputs) = Shape::of_call(call.atom, terms);
        let procedure = self.callee(rules, call.origin, shape, false, false);
        let first = self.registers.len() as Register;
        self.registers.extend(inputs);
        let inputs = Places::new(&Vec::from_iter(first..self.registers.len() as Register));
        Arc::clone(self.entries.entry(call).or_insert(Arc::new(Callee { procedure, inputs, is_recursive: false })))
    }

    pub fn set_code(&mut self, procedure: usize, code: Option<Arc<Code>>) {
        let codes = Arc::make_mut(&mut self.codes);
        codes.resize(self.procedures.len(), None);
        codes[procedure] = code;
    }

    /// Clears the tables of this lifetime and of the shorter ones.
    pub fn forget(&mut self, lifetime: Lifetime) {
        self.sizes[lifetime as usize..].fill(0);
        for in_use in &mut self.in_use[lifetime as usize..] {
            for procedure in in_use.drain(..) {
                let procedure = &mut self.procedures[procedure];
                procedure.tables.clear();
                (procedure.is_in_use, procedure.is_partial) = (false, false);
            }
        }
    }

    /// Goes back to the first guess for these procedures.
    pub fn untune(&mut self, procedures: &[usize]) {
        let procedures: FxHashSet<usize> = procedures.iter().copied().collect();
        self.orders.retain(|(procedure, _), _| !procedures.contains(procedure));
        for relation in procedures.into_iter().filter_map(|procedure| self.procedures[procedure].relation()) {
            self.whole.remove(&relation);
        }
        self.codes = Arc::default();
    }

    pub fn is_tuned(&self) -> bool {
        !self.whole.is_empty() || !self.orders.is_empty()
    }
}

impl Procedure {
    /// The relation whose rules it reads.
    pub fn relation(&self) -> Option<usize> {
        match self.source {
            Source::Rules(relation) | Source::Existence(relation) => Some(relation),
            Source::Index(_) => None,
        }
    }
}
