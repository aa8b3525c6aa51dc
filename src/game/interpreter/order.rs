//! A first guess at the order in which to read a body.
//!
//! Authors try their rules on provers that read from left to right, so the written order is seldom bad, and the guess
//! leaves it only for what is known to be cheap: tests, lookups with one answer, and smaller sets of stored facts.

use crate::game::rules::{Lifetime, Origin, Pattern, Relation, Rule, Rules, Test, Variable};
use crate::game::term::Terms;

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

/// The positions of the rule's literals. Those of `start` come first, as far as what they need allows, and the others
/// follow by the guess. Where that sees no difference, they keep their order in `all`.
pub fn order(rules: &Rules, terms: &Terms, rule: &Rule, bound: &[bool], start: &[usize], all: &[usize]) -> Vec<usize> {
    let mut remaining = all.to_vec();
    let Some(needs) = rule.needs.as_ref().filter(|_| rules.may_reorder(rule)) else { return remaining };
    let variables = rule.body.iter().map(|literal| literal.test.variables()).collect();
    let mut guess = Guess { rules, terms, rule, variables, bound: bound.to_vec() };
    let mut order = Vec::new();
    while !remaining.is_empty() {
        let is_ready = |&literal: &usize| needs[literal].iter().all(|&variable| guess.bound[variable]);
        let ready: Vec<usize> = remaining.iter().copied().filter(is_ready).collect();
        let best = ready.iter().copied().min_by_key(|&literal| guess.kind(literal)).unwrap_or(remaining[0]);
        let next = match (guess.kind(best), start.iter().find(|literal| ready.contains(literal))) {
            (Kind::Comparison, _) => best,
            (_, Some(&given)) => given,
            (Kind::Search, None) => guess.search(best, &ready),
            _ => best,
        };
        remaining.retain(|&literal| literal != next);
        rule.body[next].test.binds().into_iter().for_each(|variable| guess.bound[variable] = true);
        order.push(next);
    }
    order
}

struct Guess<'a> {
    rules: &'a Rules,
    terms: &'a Terms,
    rule: &'a Rule,
    /// By literal.
    variables: Vec<Vec<Variable>>,
    bound: Vec<bool>,
}

impl Guess<'_> {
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
    fn search(&self, first: usize, ready: &[usize]) -> usize {
        let (is_connected, derived) = (self.is_connected(first), self.derived(first));
        let is_view = derived.is_some_and(|relation| relation.lifetime != Lifetime::Game);
        let answers = match derived {
            None => self.stored_answers(first),
            Some(_) if is_view => 16.0,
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
