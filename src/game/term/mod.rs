//! Ground terms, each stored once, so that equal terms are equal numbers.
//!
//! Invariant: no term is deeper than [`MAX_DEPTH`] or larger than [`MAX_SIZE`], so code may recurse over any.

mod order;

pub use order::Sorter;

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::syntax::{Dialect, Form, Node};

pub const MAX_DEPTH: u16 = 1000;
pub const MAX_SIZE: u32 = 100_000;
const REMEMBERED_NATURALS: usize = 1024;
const MAX_TERMS: usize = 20_000_000;

/// It has a meaning only beside the [`Terms`] that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub u32);

impl Term {
    /// A value not yet known: an unbound variable, or the open part of a call.
    pub const HOLE: Self = Self(0);
    /// Stands for any ground term, where only the shape of a call matters.
    pub const KNOWN: Self = Self(1);
    /// The functor of the atoms of relations that have no name in the rulesheet.
    pub const TUPLE: Self = Self(2);
}

/// A term would pass a limit.
#[derive(Clone, Copy, Debug)]
pub struct Overgrown;

pub type Arguments = SmallVec<[Term; 8]>;

#[derive(Clone)]
struct Entry {
    /// A symbol is its own functor.
    functor: Term,
    /// Where the arguments start; for a symbol, its place in `symbols`.
    start: u32,
    arity: u32,
    size: u32,
    depth: u16,
    has_holes: bool,
}

#[derive(Clone)]
struct Symbol {
    text: Box<str>,
    number: Option<f64>,
    /// In KIF: whether it was `(name)` where it first stood as an argument.
    has_parentheses: Option<bool>,
}

#[derive(Clone)]
pub struct Terms {
    dialect: Dialect,
    entries: Vec<Entry>,
    arguments: Vec<Term>,
    symbols: Vec<Symbol>,
    by_name: FxHashMap<Box<str>, Term>,
    compounds: HashTable<Term>,
    /// The numeral of each small natural number that has been computed, and a hole for the others.
    naturals: Vec<Term>,
}

impl Terms {
    pub fn new(dialect: Dialect) -> Self {
        let mut terms = Self {
            dialect,
            entries: Vec::new(),
            arguments: Vec::new(),
            symbols: Vec::new(),
            by_name: FxHashMap::default(),
            compounds: HashTable::new(),
            naturals: vec![Term::HOLE; REMEMBERED_NATURALS],
        };
        for reserved in ["_", "…", ""] {
            terms.add_symbol(reserved);
        }
        terms.entries[Term::HOLE.0 as usize].has_holes = true;
        terms
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub fn symbol_count(&self) -> usize {
        self.symbols.len()
    }

    /// KIF matches names without case, and keeps the first spelling.
    pub fn symbol(&mut self, text: &str) -> Term {
        self.find_symbol(text).unwrap_or_else(|| {
            let term = self.add_symbol(text);
            self.by_name
                .insert(if self.dialect == Dialect::Kif { text.to_lowercase().into() } else { text.into() }, term);
            term
        })
    }

    /// Only the first note about a name counts.
    pub fn note_parentheses(&mut self, name: &str, has_parentheses: bool) {
        let symbol = self.symbol(name);
        self.symbols[self.entries[symbol.0 as usize].start as usize].has_parentheses.get_or_insert(has_parentheses);
    }

    pub fn find_symbol(&self, text: &str) -> Option<Term> {
        match self.dialect {
            Dialect::Epilog => self.by_name.get(text).copied(),
            Dialect::Kif => self.by_name.get(text.to_lowercase().as_str()).copied(),
        }
    }

    fn add_symbol(&mut self, text: &str) -> Term {
        let term = Term(self.entries.len() as u32);
        let start = self.symbols.len() as u32;
        let is_numeral = text.starts_with(|first: char| first.is_ascii_digit() || first == '-' || first == '.');
        let number = text.parse().ok().filter(|number: &f64| is_numeral && number.is_finite());
        self.symbols.push(Symbol { text: text.into(), number, has_parentheses: None });
        self.entries.push(Entry { functor: term, start, arity: 0, size: 1, depth: 0, has_holes: false });
        term
    }

    /// The symbol that spells `value` as JavaScript does: `1e+21`, `1e-7`, and without an exponent between those.
    pub fn numeral(&mut self, value: f64) -> Result<Term, Overgrown> {
        let natural = Some(value as usize).filter(|&natural| natural < REMEMBERED_NATURALS && natural as f64 == value);
        if let Some(numeral) = natural.map(|natural| self.naturals[natural]).filter(|&known| known != Term::HOLE) {
            return Ok(numeral);
        }
        if self.entries.len() >= MAX_TERMS {
            return Err(Overgrown);
        }
        let text = match value.abs() {
            // Also for -0.
            0.0 => "0".to_owned(),
            ..1e-6 => format!("{value:e}"),
            1e21.. => format!("{value:e}").replace('e', "e+"),
            _ => value.to_string(),
        };
        let numeral = self.symbol(&text);
        natural.into_iter().for_each(|natural| self.naturals[natural] = numeral);
        Ok(numeral)
    }

    /// The compound, if it has been made.
    #[inline]
    pub fn find_compound(&self, functor: Term, arguments: &[Term]) -> Option<Term> {
        let same = |&term: &Term| self.arguments_if(term, functor, arguments.len()) == Some(arguments);
        self.compounds.find(FxBuildHasher.hash_one((functor, arguments)), same).copied()
    }

    #[inline]
    pub fn compound(&mut self, functor: Term, arguments: &[Term]) -> Result<Term, Overgrown> {
        self.find_compound(functor, arguments).map_or_else(|| self.add_compound(functor, arguments), Ok)
    }

    fn add_compound(&mut self, functor: Term, arguments: &[Term]) -> Result<Term, Overgrown> {
        let hash = FxBuildHasher.hash_one((functor, arguments));
        let start = self.arguments.len() as u32;
        let mut entry = Entry { functor, start, arity: arguments.len() as u32, size: 1, depth: 1, has_holes: false };
        for part in arguments.iter().map(|&argument| self.entry(argument)) {
            entry.size = entry.size.saturating_add(part.size);
            entry.depth = entry.depth.max(part.depth + 1);
            entry.has_holes |= part.has_holes;
        }
        if entry.depth > MAX_DEPTH || entry.size > MAX_SIZE || self.entries.len() >= MAX_TERMS {
            return Err(Overgrown);
        }
        let term = Term(self.entries.len() as u32);
        self.entries.push(entry);
        self.arguments.extend_from_slice(arguments);
        let Self { compounds, entries, arguments, .. } = self;
        compounds.insert_unique(hash, term, |term| {
            let entry = &entries[term.0 as usize];
            FxBuildHasher.hash_one((entry.functor, &arguments[entry.start as usize..][..entry.arity as usize]))
        });
        Ok(term)
    }

    pub fn list(&mut self, elements: &[Term]) -> Result<Term, Overgrown> {
        let nil = self.symbol("nil");
        self.chain(elements, nil)
    }

    /// The chain of `cons` over `elements` that ends in `end`.
    pub fn chain(&mut self, elements: &[Term], end: Term) -> Result<Term, Overgrown> {
        let cons = self.symbol("cons");
        elements.iter().rev().try_fold(end, |tail, &head| self.compound(cons, &[head, tail]))
    }

    /// The elements of a chain of `cons`, and what ends it.
    pub fn unchain(&self, mut term: Term) -> (Vec<Term>, Term) {
        let mut elements = Vec::new();
        while let Some((head, tail)) = self.head_and_tail(term) {
            elements.push(head);
            term = tail;
        }
        (elements, term)
    }

    pub fn head_and_tail(&self, term: Term) -> Option<(Term, Term)> {
        if let ("cons", &[head, tail]) = (self.name(term), self.arguments(term)) { Some((head, tail)) } else { None }
    }

    pub fn is_nil(&self, term: Term) -> bool {
        self.is_symbol(term) && self.name(term) == "nil"
    }

    pub fn elements(&self, list: Term) -> Option<Vec<Term>> {
        let (elements, end) = self.unchain(list);
        self.is_nil(end).then_some(elements)
    }

    /// The same term in this table.
    pub fn import(&mut self, other: &Self, term: Term) -> Result<Term, Overgrown> {
        let functor = self.symbol(other.name(term));
        if other.is_symbol(term) {
            return Ok(functor);
        }
        let parts = other.arguments(term).iter().map(|&part| self.import(other, part));
        let arguments: Vec<Term> = parts.collect::<Result<_, _>>()?;
        self.compound(functor, &arguments)
    }

    #[inline]
    fn entry(&self, term: Term) -> &Entry {
        &self.entries[term.0 as usize]
    }

    #[inline]
    pub fn is_symbol(&self, term: Term) -> bool {
        self.entry(term).functor == term
    }

    #[inline]
    pub fn has_holes(&self, term: Term) -> bool {
        self.entry(term).has_holes
    }

    #[inline]
    pub fn depth(&self, term: Term) -> u16 {
        self.entry(term).depth
    }

    #[inline]
    pub fn functor(&self, term: Term) -> Term {
        self.entry(term).functor
    }

    #[inline]
    pub fn arguments(&self, term: Term) -> &[Term] {
        match self.entry(term) {
            Entry { arity: 0, .. } => &[],
            entry => &self.arguments[entry.start as usize..][..entry.arity as usize],
        }
    }

    /// The arguments of `term`, if it is a compound of this functor and arity.
    #[inline]
    pub fn arguments_if(&self, term: Term, functor: Term, arity: usize) -> Option<&[Term]> {
        let entry = self.entry(term);
        (entry.functor == functor && entry.arity as usize == arity && term != functor).then(|| self.arguments(term))
    }

    fn symbol_of(&self, term: Term) -> &Symbol {
        &self.symbols[self.entry(self.functor(term)).start as usize]
    }

    /// The text of a symbol, or of a compound's functor.
    pub fn name(&self, term: Term) -> &str {
        &self.symbol_of(term).text
    }

    pub fn number(&self, term: Term) -> Option<f64> {
        self.symbol_of(term).number.filter(|_| self.is_symbol(term))
    }

    /// The term as a goal value, if it is a valid one. Numbers are symbols, so `100.0` and `1e2` are not `100`.
    pub fn score(&self, term: Term) -> Option<u8> {
        let is_integer = self.name(term).bytes().all(|byte| byte.is_ascii_digit());
        self.number(term).filter(|&number| is_integer && number <= 100.0).map(|score| score as u8)
    }

    /// Whether the term has a symbol that `earlier`, of which this table is an extension, lacks.
    pub fn is_beyond(&self, term: Term, earlier: &Self) -> bool {
        self.functor(term).0 as usize >= earlier.entries.len()
            || self.arguments(term).iter().any(|&part| self.is_beyond(part, earlier))
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// Whether filling the holes of `call` can give `term`.
    pub fn fits(&self, call: Term, term: Term) -> bool {
        if call == term || call == Term::HOLE {
            return true;
        }
        let parts = self.arguments(call);
        self.has_holes(call)
            && (self.arguments_if(term, self.functor(call), parts.len()))
                .is_some_and(|others| parts.iter().zip(others).all(|(&part, &other)| self.fits(part, other)))
    }

    /// The term as its dialect writes it.
    pub fn show(&self, term: Term) -> String {
        self.node(term).to_string()
    }

    fn node(&self, term: Term) -> Node {
        let leaf = |term| Node::new(0, 0, Form::Symbol(self.name(term).into()));
        let nodes = |terms: &[Term]| terms.iter().map(|&term| self.node(term)).collect::<Vec<_>>();
        let form = match (self.dialect, self.unchain(term)) {
            (Dialect::Epilog, (elements, end)) if self.is_nil(end) => Form::List(nodes(&elements)),
            (Dialect::Epilog, (elements, end)) if end != term => Form::Cons(nodes(&[elements, vec![end]].concat())),
            _ if self.is_symbol(term) && self.symbol_of(term).has_parentheses != Some(true) => return leaf(term),
            (Dialect::Epilog, _) => Form::Compound(self.name(term).into(), nodes(self.arguments(term))),
            (Dialect::Kif, _) => Form::Group(std::iter::once(leaf(term)).chain(nodes(self.arguments(term))).collect()),
        };
        Node::new(0, 0, form)
    }
}
