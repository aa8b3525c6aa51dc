//! The one rule form that both dialects become, and that both engines read.
//!
//! Invariants: a body is a conjunction whose meaning is that of reading it left to right. Alternatives, nested
//! negations, functions and Epilog's operations are all rules of relations that have no name in the text.

mod builtin;
mod classify;
mod epilog;
mod evaluate;
mod formula;
mod function;
mod kif;
mod library;
mod lint;
mod lower;
mod pattern;
mod safety;
mod strata;

pub use builtin::Builtin;
pub use lint::outside_base;
pub use lower::{Query, ground_term, lower};
pub use pattern::{Pattern, Signature, Variable};

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::term::{Overgrown, Term, Terms};
use crate::source::Span;

pub struct Rules {
    pub relations: Vec<Relation>,
    pub rules: Vec<Rule>,
    pub calls: Calls,
    /// Some rule lists answers with `setofall`, so the order in which they are found is part of the meaning.
    pub shows_order: bool,
}

/// The questions that playing a game asks. Each atom is ground but for its holes.
pub struct Calls {
    pub role: Call,
    pub init: Call,
    pub base: Call,
    pub legal: Call,
    pub terminal: Call,
    /// Its first argument is a hole here; fill in the role before asking.
    pub goal: Call,
    pub control: Call,
    pub update: Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub origin: Origin,
    pub atom: Term,
}

/// How a move changes the state.
#[derive(Clone, Copy)]
pub enum Update {
    /// The new state holds the argument of each answer. A move is seen as `does(role, move)`.
    Replace { next: Call, does: Term },
    /// The answers are the facts to add and to delete. A move is seen as itself.
    Change { additions: Call, deletions: Call },
}

/// Where the answers to an atom come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    State,
    Move,
    Relation(usize),
}

/// The shortest-lived thing that some answers depend on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifetime {
    #[default]
    Game,
    State,
    Move,
}

#[derive(Default)]
pub struct Relation {
    pub facts: Vec<Term>,
    pub fact_places: FxHashMap<Term, Span>,
    /// For each position of an argument, how many values the facts have there.
    pub distinct_arguments: Vec<usize>,
    pub rules: Vec<usize>,
    pub lifetime: Lifetime,
    /// Its answers to any call are just those of its answers to the open call that fit.
    pub is_pure: bool,
    /// Its rules never see what a call has bound. Operations are such: their bindings come from the move.
    pub ignores_call: bool,
    /// It shares this number with just the relations that it depends on and that depend on it.
    pub cycle: usize,
    /// It is recursive, or depends on a relation that is.
    pub recurses: bool,
    /// It is, or depends on, a recursion that makes new terms, and so ends only for some calls.
    pub may_diverge: bool,
    /// Its own cycle asks it about terms that it builds, so calls could grow for ever where the answers are few. If it
    /// is pure, a deep call is then answered from the open call. That is ruled out where the cycle negates a part of
    /// itself, as the open call also reads the rules that need the negation to be settled first.
    pub opens_deep_calls: bool,
}

pub struct Rule {
    pub relation: usize,
    pub head: Pattern,
    pub body: Vec<Literal>,
    /// The item that the rule came from.
    pub span: Span,
    /// The name of each variable, and where it first stands.
    pub variables: Arc<[(Box<str>, Span)]>,
    /// For each literal, the variables that must be bound before it. `None` if the order is part of the meaning.
    pub needs: Option<Vec<Vec<Variable>>>,
}

#[derive(Clone, Debug)]
pub struct Literal {
    pub test: Test,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Test {
    Holds(Atom),
    /// No answer fits. No variable that may be unbound occurs twice in the atom.
    Lacks(Atom),
    /// The pattern is the count or the list of the distinct last arguments of the atom's answers.
    Gathers(Gathering, Atom, Pattern),
    Builtin(Builtin, Vec<Pattern>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gathering {
    Count,
    List,
}

#[derive(Clone, Debug)]
pub struct Atom {
    pub origin: Origin,
    pub pattern: Pattern,
}

impl Rules {
    pub fn lifetime(&self, origin: Origin) -> Lifetime {
        match origin {
            Origin::State => Lifetime::State,
            Origin::Move => Lifetime::Move,
            Origin::Relation(relation) => self.relations[relation].lifetime,
        }
    }

    /// Whether the literal means the same in every state.
    pub fn is_static(&self, literal: &Literal) -> bool {
        literal.test.atom().is_none_or(|atom| self.lifetime(atom.origin) == Lifetime::Game)
    }

    /// Whether the relation may be asked more or less than its callers ask, to no effect but on the time.
    pub fn is_plain(&self, relation: usize) -> bool {
        let relation = &self.relations[relation];
        relation.is_pure && !relation.ignores_call && !relation.may_diverge && !self.shows_order
    }

    /// Whether any order of the body that gives each literal what it needs has the same answers and faults.
    pub fn may_reorder(&self, rule: &Rule) -> bool {
        rule.needs.is_some() && !rule.reads().any(|read| self.relations[read].may_diverge)
    }

    pub fn is_recursive(&self, rule: &Rule) -> bool {
        rule.reads().any(|read| self.relations[read].cycle == self.relations[rule.relation].cycle)
    }

    /// Whether some rule can make a number that the text lacks.
    pub fn has_functions(&self) -> bool {
        let mut literals = self.rules.iter().flat_map(|rule| &rule.body);
        literals.any(|literal| matches!(literal.test, Test::Builtin(Builtin::Function(_), _)))
    }

    /// Where the first fact or rule behind `call` stands.
    pub fn place_of(&self, call: Call) -> Option<Span> {
        self.definitions(call).map(|(_, span)| span).min()
    }

    /// Where the first fact or rule behind `call` stands whose head can have these arguments.
    pub fn place_of_answer(&self, call: Call, arguments: &[Term], terms: &Terms) -> Option<Span> {
        let fits = |head: &Pattern| {
            let mut environment = vec![Term::HOLE; head.variables().into_iter().max().map_or(0, |last| last + 1)];
            head.arguments(terms).iter().zip(arguments).all(|(part, &value)| part.bind(terms, value, &mut environment))
        };
        self.definitions(call).filter(|(head, _)| fits(head)).map(|(_, span)| span).min()
    }

    /// The head and the place of each fact and rule behind `call`, in no order.
    fn definitions(&self, call: Call) -> impl Iterator<Item = (Pattern, Span)> {
        let relation =
            if let Origin::Relation(relation) = call.origin { Some(&self.relations[relation]) } else { None };
        relation.into_iter().flat_map(|relation| {
            let facts = relation.fact_places.iter().map(|(&fact, &span)| (Pattern::Ground(fact), span));
            facts.chain(relation.rules.iter().map(|&rule| (self.rules[rule].head.clone(), self.rules[rule].span)))
        })
    }
}

impl Rule {
    /// The relations that its body asks.
    pub fn reads(&self) -> impl Iterator<Item = usize> {
        self.body.iter().filter_map(|literal| literal.test.relation())
    }
}

impl Gathering {
    /// The count or the list of `values`, without their repeats.
    pub fn of(self, terms: &mut Terms, mut values: Vec<Term>) -> Result<Term, Overgrown> {
        let mut seen = FxHashSet::default();
        values.retain(|&value| seen.insert(value));
        match self {
            Self::Count => terms.numeral(values.len() as f64),
            Self::List => terms.list(&values),
        }
    }
}

impl Test {
    pub fn atom(&self) -> Option<&Atom> {
        match self {
            Self::Holds(atom) | Self::Lacks(atom) | Self::Gathers(_, atom, _) => Some(atom),
            Self::Builtin(..) => None,
        }
    }

    /// The relation that the test asks, if it is defined by rules and facts.
    pub fn relation(&self) -> Option<usize> {
        match self.atom()?.origin {
            Origin::Relation(relation) => Some(relation),
            Origin::State | Origin::Move => None,
        }
    }

    /// With repeats.
    pub fn variables(&self) -> Vec<Variable> {
        match self {
            Self::Holds(atom) | Self::Lacks(atom) => atom.pattern.variables(),
            Self::Gathers(_, atom, result) => [atom.pattern.variables(), result.variables()].concat(),
            Self::Builtin(_, arguments) => arguments.iter().flat_map(Pattern::variables).collect(),
        }
    }

    /// The variables that are bound once the test has passed.
    pub fn binds(&self) -> Vec<Variable> {
        match self {
            Self::Holds(atom) => atom.pattern.variables(),
            Self::Lacks(_) => Vec::new(),
            Self::Gathers(_, _, result) => result.variables(),
            Self::Builtin(builtin, arguments) => {
                builtin.outputs(arguments).iter().flat_map(Pattern::variables).collect()
            }
        }
    }
}
