//! A first guess at the order in which to read a body.
//!
//! Both guesses start with what is known to be cheap: tests, and lookups with one answer. They differ in which search
//! they take next.

use crate::game::rules::{Lifetime, Origin, Pattern, Relation, Rule, Rules, Test, Variable};
use crate::game::term::Terms;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guess {
    /// The search that is written first, unless a few stored facts narrow it down. Authors try their rules on provers
    /// that read from left to right, so this is seldom bad.
    Written,
    /// The search with the largest share of its variables bound.
    MostBound,
}

impl Guess {
    pub fn other(self) -> Self {
        if self == Self::Written { Self::MostBound } else { Self::Written }
    }
}

/// What a literal is, once some variables are bound. The earlier kinds are read first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// It binds nothing, and reads no rule.
    Comparison,
    StaticTest,
    /// It reads no rule, and has about one answer.
    Lookup,
    Test,
    Search,
    /// A static recursion with several unknowns, such as a table of sums. It may have very many answers.
    Enumeration,
}

/// A body that is being put in order.
pub struct Body<'a> {
    rules: &'a Rules,
    terms: &'a Terms,
    rule: &'a Rule,
    /// By literal.
    variables: Vec<Vec<Variable>>,
    bound: Vec<bool>,
}

impl<'a> Body<'a> {
    /// `bound` says of each variable whether the call binds it.
    pub fn new(rules: &'a Rules, terms: &'a Terms, rule: &'a Rule, bound: &[bool]) -> Self {
        let variables = rule.body.iter().map(|literal| literal.test.variables()).collect();
        Self { rules, terms, rule, variables, bound: bound.to_vec() }
    }

    /// The positions of the literals. Those of `start` come first, as far as what they need allows, and the others
    /// follow by the guess, which takes them to be written in the order of `all`.
    pub fn order(mut self, guess: Guess, start: &[usize], all: &[usize]) -> Vec<usize> {
        let mut remaining = all.to_vec();
        let Some(needs) = self.rule.needs.as_ref().filter(|_| self.rules.may_reorder(self.rule)) else {
            return remaining;
        };
        let mut order = Vec::new();
        while !remaining.is_empty() {
            let is_ready = |&literal: &usize| needs[literal].iter().all(|&variable| self.bound[variable]);
            let ready: Vec<usize> = remaining.iter().copied().filter(is_ready).collect();
            let best = ready.iter().copied().min_by_key(|&literal| self.kind(literal)).unwrap_or(remaining[0]);
            let next = match (self.kind(best), start.iter().find(|literal| ready.contains(literal)), guess) {
                (Kind::Comparison, ..) => best,
                (_, Some(&given), _) => given,
                (Kind::Search, None, Guess::Written) => self.narrowing(best, &ready),
                (Kind::Search, None, Guess::MostBound) => self.most_bound(&ready).unwrap_or(best),
                _ => best,
            };
            remaining.retain(|&literal| literal != next);
            self.rule.body[next].test.binds().into_iter().for_each(|variable| self.bound[variable] = true);
            order.push(next);
        }
        order
    }

    fn most_bound(&self, ready: &[usize]) -> Option<usize> {
        let share = |literal: usize| 1000 * self.unbound(literal).count() / self.variables[literal].len();
        let searches = ready.iter().copied().filter(|&literal| self.kind(literal) == Kind::Search);
        searches.min_by_key(|&literal| (share(literal), self.derived(literal).is_some()))
    }

    fn kind(&self, literal: usize) -> Kind {
        let (test, unbound) = (&self.rule.body[literal].test, self.unbound(literal).count());
        let is_test = unbound == 0 || matches!(test, Test::Lacks(_));
        match self.derived(literal) {
            None if is_test => Kind::Comparison,
            None if self.stored_answers(literal) <= 1.0 => Kind::Lookup,
            Some(relation) if is_test && relation.lifetime == Lifetime::Game => Kind::StaticTest,
            Some(_) if is_test || matches!(test, Test::Gathers(..)) => Kind::Test,
            Some(relation) if unbound > 1 && self.is_static_recursion(relation) => Kind::Enumeration,
            _ => Kind::Search,
        }
    }

    /// The search that was written first, unless another narrows it down for clearly less.
    fn narrowing(&self, first: usize, ready: &[usize]) -> usize {
        let (is_connected, derived) = (self.is_connected(first), self.derived(first));
        let is_view = derived.is_some_and(|relation| relation.lifetime != Lifetime::Game);
        let answers = match derived {
            None => self.stored_answers(first),
            Some(_) if is_view => 40.0,
            Some(_) => self.assumed_answers(first),
        };
        let answers_of = |other: usize| {
            let continues = !is_connected && self.is_connected(other);
            let narrows = !is_view && self.unbound(other).any(|variable| self.variables[first].contains(&variable));
            match self.derived(other) {
                None => (continues || narrows).then(|| self.stored_answers(other)),
                // A recursion on what the call has bound costs no more than the call's own answers.
                Some(relation) => (continues && std::ptr::eq(relation, self.own_relation())).then_some(1.0),
            }
        };
        let others = ready.iter().filter(|&&other| other != first);
        let others = others.filter_map(|&other| Some((answers_of(other)?, other)));
        others.fold((answers / 2.0, first), |best, other| if other.0 < best.0 { other } else { best }).1
    }

    /// About how many answers a literal has that reads no rule.
    fn stored_answers(&self, literal: usize) -> f64 {
        let Some(atom) = self.rule.body[literal].test.atom() else { return 1.0 };
        let relation = match atom.origin {
            Origin::Move => return 1.0,
            Origin::State => return self.assumed_answers(literal).min(64.0),
            Origin::Relation(relation) => &self.rules.relations[relation],
        };
        let is_bound = |part: &Pattern| part.variables().into_iter().all(|variable| self.bound[variable]);
        let columns = atom.pattern.arguments(self.terms).into_iter().zip(&relation.distinct_arguments);
        let keys: f64 = columns.filter(|(part, _)| is_bound(part)).map(|(_, &values)| values as f64).product();
        relation.facts.len() as f64 / keys
    }

    fn assumed_answers(&self, literal: usize) -> f64 {
        self.unbound(literal).map(|_| 4.0).product()
    }

    /// The relation that the literal asks, if it has rules.
    fn derived(&self, literal: usize) -> Option<&Relation> {
        let relation = &self.rules.relations[self.rule.body[literal].test.relation()?];
        (!relation.rules.is_empty()).then_some(relation)
    }

    fn own_relation(&self) -> &Relation {
        &self.rules.relations[self.rule.relation]
    }

    fn is_static_recursion(&self, relation: &Relation) -> bool {
        relation.lifetime == Lifetime::Game && relation.recurses && relation.cycle != self.own_relation().cycle
    }

    fn is_connected(&self, literal: usize) -> bool {
        self.variables[literal].iter().any(|&variable| self.bound[variable])
    }

    fn unbound(&self, literal: usize) -> impl Iterator<Item = Variable> {
        self.variables[literal].iter().copied().filter(|&variable| !self.bound[variable])
    }
}
