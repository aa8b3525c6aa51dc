//! Where the grounder keeps atoms, and how it finds those that fit a literal.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use super::graph::NodeId;
use super::play::Question;
use crate::game::rules::Pattern;
use crate::game::term::{Overgrown, Term, Terms};

/// A term, and the node that says when it holds.
pub type Answer = (Term, NodeId);

pub type Key = SmallVec<[u32; 12]>;

/// A map from lists of numbers to a number. No key may be the start of another.
#[derive(Default)]
pub struct KeyMap {
    /// Each value, followed by its key.
    words: Vec<u32>,
    /// The hash of each key, and where its value is.
    places: HashTable<(u32, u32)>,
}

impl KeyMap {
    /// The value of `key`, and whether it was made just now.
    pub fn get_or_insert(&mut self, key: &[u32], make: impl FnOnce() -> u32) -> (u32, bool) {
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let (hash, words) = (FxBuildHasher.hash_one(key) as u32, &mut self.words);
        let is_it = |&(known, at): &(u32, u32)| known == hash && words[at as usize + 1..].starts_with(key);
        match self.places.entry(widen(hash), is_it, |&(hash, _)| widen(hash)) {
            Entry::Occupied(place) => (words[place.get().1 as usize], false),
            Entry::Vacant(place) => {
                let value = make();
                place.insert((hash, words.len() as u32));
                words.push(value);
                words.extend_from_slice(key);
                (value, true)
            }
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..]) + self.places.capacity() * size_of::<(u32, u32)>()
    }
}

/// Picks out the atoms that agree with a pattern on its constants and bound variables.
pub struct Selector {
    /// The pattern, with [`Term::KNOWN`] at those places and holes at the others.
    shape: Term,
    /// What stands at those places, from left to right.
    known: Vec<Pattern>,
}

impl Selector {
    pub fn new(terms: &mut Terms, pattern: &Pattern, bound: &[bool]) -> Result<Self, Overgrown> {
        let mut known = Vec::new();
        Ok(Self { shape: shape_of(terms, pattern, bound, &mut known)?, known })
    }

    /// For a call whose holes, if it is not one itself, are whole arguments.
    pub fn of_call(terms: &mut Terms, call: Term) -> Result<Self, Overgrown> {
        let pattern = |&term: &Term| if term == Term::HOLE { Pattern::Variable(0) } else { Pattern::Ground(term) };
        let pattern = match terms.arguments(call) {
            [] => pattern(&call),
            parts => Pattern::Compound(terms.functor(call), parts.iter().map(pattern).collect()),
        };
        Self::new(terms, &pattern, &[false])
    }
}

fn shape_of(terms: &mut Terms, pattern: &Pattern, bound: &[bool], known: &mut Vec<Pattern>) -> Result<Term, Overgrown> {
    match pattern {
        Pattern::Variable(variable) if !bound[*variable] => Ok(Term::HOLE),
        Pattern::Compound(functor, parts) => {
            let shapes = parts.iter().map(|part| shape_of(terms, part, bound, known)).collect::<Result<Vec<_>, _>>()?;
            terms.compound(*functor, &shapes)
        }
        _ => {
            known.push(pattern.clone());
            Ok(Term::KNOWN)
        }
    }
}

/// Appends the parts of `atom` that stand where `shape` has [`Term::KNOWN`]. False if it lacks that shape.
fn add_known_parts(terms: &Terms, shape: Term, atom: Term, key: &mut Key) -> bool {
    let shapes = terms.arguments(shape);
    let mut add = |(&shape, &part): (&Term, &Term)| match shape {
        Term::HOLE => true,
        Term::KNOWN => {
            key.push(part.0);
            true
        }
        _ => add_known_parts(terms, shape, part, key),
    };
    if shapes.is_empty() {
        return add((&shape, &atom));
    }
    (terms.arguments_if(atom, terms.functor(shape), shapes.len()))
        .is_some_and(|parts| shapes.iter().zip(parts).all(add))
}

#[derive(Clone, Copy)]
pub enum Waiter {
    Item(u32),
    /// A node that is true if any of the atoms is.
    Any(NodeId),
    /// An item at a count, with its tally.
    Counter(u32, NodeId),
    Play(Question),
}

/// Some atoms, and who waits for more.
#[derive(Default)]
pub struct Bucket {
    pub atoms: SmallVec<[Answer; 2]>,
    pub waiting: SmallVec<[Waiter; 1]>,
    /// The node that is true if none of the atoms is, once that has been asked.
    pub negation: Option<NodeId>,
}

pub type BucketId = u32;
pub type SourceId = u32;

/// The atoms of the state, of the moves, or of one call to a relation or a group.
pub struct Source {
    /// All its atoms fit this.
    pub call: Term,
    /// The bucket that has them all.
    pub all: BucketId,
    /// The shapes by which they are indexed.
    shapes: SmallVec<[Term; 4]>,
    /// It will get no more atoms.
    pub is_complete: bool,
}

#[derive(Default)]
pub struct Tables {
    sources: Vec<Source>,
    buckets: Vec<Bucket>,
    /// By source, shape and known parts.
    index: KeyMap,
    /// The atoms of all buckets together.
    filed: usize,
}

impl Tables {
    pub fn source(&self, source: SourceId) -> &Source {
        &self.sources[source as usize]
    }

    pub fn bucket(&mut self, bucket: BucketId) -> &mut Bucket {
        &mut self.buckets[bucket as usize]
    }

    pub fn add_source(&mut self, call: Term, is_complete: bool) -> SourceId {
        let all = new_bucket(&mut self.buckets);
        self.sources.push(Source { call, all, shapes: SmallVec::new(), is_complete });
        self.sources.len() as SourceId - 1
    }

    /// Adds `answer` to `source`. Gives each bucket that it is in, with the number of those who have waited for it there.
    pub fn file(&mut self, terms: &Terms, source: SourceId, answer: Answer) -> SmallVec<[(BucketId, usize); 8]> {
        let mut buckets = SmallVec::from_elem(self.file_in(self.source(source).all, answer), 1);
        for at in 0..self.source(source).shapes.len() {
            buckets.extend(self.file_by(terms, source, self.source(source).shapes[at], answer));
        }
        buckets
    }

    fn file_by(&mut self, terms: &Terms, source: SourceId, shape: Term, answer: Answer) -> Option<(BucketId, usize)> {
        let mut key = smallvec![source, shape.0];
        add_known_parts(terms, shape, answer.0, &mut key).then(|| {
            let (bucket, _) = self.index.get_or_insert(&key, || new_bucket(&mut self.buckets));
            self.file_in(bucket, answer)
        })
    }

    fn file_in(&mut self, bucket: BucketId, answer: Answer) -> (BucketId, usize) {
        self.filed += 1;
        self.bucket(bucket).atoms.push(answer);
        (bucket, self.bucket(bucket).waiting.len())
    }

    /// The bucket of those atoms of `source`, known or yet to come, that `selector` picks in `environment`.
    pub fn select(&mut self, terms: &Terms, source: SourceId, selector: &Selector, environment: &[Term]) -> BucketId {
        let (&Source { all, ref shapes, .. }, shape) = (self.source(source), selector.shape);
        if shape == Term::HOLE {
            return all;
        }
        if !shapes.contains(&shape) {
            self.sources[source as usize].shapes.push(shape);
            for at in 0..self.bucket(all).atoms.len() {
                let answer = self.bucket(all).atoms[at];
                self.file_by(terms, source, shape, answer);
            }
        }
        let mut key: Key = smallvec![source, shape.0];
        key.extend(selector.known.iter().map(|known| match known {
            Pattern::Variable(variable) => environment[*variable].0,
            Pattern::Ground(term) => term.0,
            Pattern::Compound(..) => unreachable!("a shape goes down to the leaves"),
        }));
        self.index.get_or_insert(&key, || new_bucket(&mut self.buckets)).0
    }

    pub fn bytes(&self) -> usize {
        let atoms = self.filed * size_of::<Answer>();
        size_of_val(&self.sources[..]) + size_of_val(&self.buckets[..]) + self.index.bytes() + atoms
    }
}

fn new_bucket(buckets: &mut Vec<Bucket>) -> BucketId {
    buckets.push(Bucket::default());
    buckets.len() as BucketId - 1
}
