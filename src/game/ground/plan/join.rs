//! Estimates how many ways there are to satisfy a part of a body, taking its literals as independent.

use smallvec::{SmallVec, smallvec};

use super::census::Census;
use super::domain::UNKNOWN_COUNT;
use crate::game::rules::{Atom, Builtin, Origin, Rule, Rules, Test, Variable};

/// A set of literals or of variables, with a bit for each.
pub type Set = u128;

pub fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let member = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        member
    })
}

pub fn set_of(members: impl IntoIterator<Item = usize>) -> Set {
    members.into_iter().fold(0, |set, member| set | 1 << member)
}

/// Some of the combinations of the values of some variables.
#[derive(Default)]
pub struct Table {
    /// How many values each variable has.
    widths: SmallVec<[(Variable, f64); 4]>,
    /// The share of the combinations that it has.
    density: f64,
}

impl Table {
    pub fn of(atom: &Atom, census: &Census) -> Self {
        let mut table = Self { widths: SmallVec::new(), density: census.density(atom.origin) };
        census.domain(atom.origin).visit(&atom.pattern, &mut |variable, domain| {
            let width = domain.count().max(1.0);
            if table.widths.iter().any(|&(known, _)| known == variable) {
                // An author repeats a variable where the relation's atoms repeat a value.
                table.density = (table.density * width).min(1.0);
            } else {
                table.widths.push((variable, width));
            }
        });
        table
    }

    /// The combinations of the values of those of its variables that are among `variables`.
    pub fn span(&self, variables: Set) -> f64 {
        self.widths.iter().filter(|(variable, _)| variables >> variable & 1 == 1).map(|(_, width)| width).product()
    }

    pub fn rows(&self) -> f64 {
        self.span(Set::MAX) * self.density
    }
}

/// What one literal does to a join.
pub struct Factor {
    pub reads: Set,
    pub binds: Set,
    table: Table,
}

pub struct Join {
    /// One for each literal, and one for the calls, if they bind anything.
    pub factors: Vec<Factor>,
    pub head: Set,
    variables: usize,
}

impl Join {
    /// `None` if the rule is too long for a [`Set`].
    pub fn new(rules: &Rules, rule: &Rule, census: &Census) -> Option<Self> {
        if rule.variables.len().max(rule.body.len() + 1) > Set::BITS as usize {
            return None;
        }
        let mut bound: Set = 0;
        let factors = rule.body.iter().map(|literal| {
            let (reads, binds) = (set_of(literal.test.variables()), set_of(literal.test.binds()));
            let computed = |values: f64| Table {
                widths: members(binds & !bound).map(|variable| (variable, UNKNOWN_COUNT)).collect(),
                density: values / UNKNOWN_COUNT.powi((binds & !bound).count_ones() as i32),
            };
            let table = match &literal.test {
                Test::Holds(atom) => Table::of(atom, census),
                Test::Gathers(..) if !rules.is_static(literal) => computed(8.0),
                Test::Builtin(Builtin::Member, _) => computed(4.0),
                _ => computed(1.0),
            };
            bound |= binds;
            Factor { reads, binds, table }
        });
        Some(Self { factors: factors.collect(), head: set_of(rule.head.variables()), variables: rule.variables.len() })
    }

    /// Adds a factor for the calls that bind `given`. More than those `expected` may come, so they are taken to be at
    /// least midway, on a logarithmic scale, between one and all that there could be.
    pub fn add_calls(&mut self, rule: &Rule, given: Set, expected: f64, census: &Census) {
        let mut table =
            Table::of(&Atom { origin: Origin::Relation(rule.relation), pattern: rule.head.clone() }, census);
        table.widths.retain(|(variable, _)| given >> *variable & 1 == 1);
        let span = table.span(given);
        table.density = (expected.max(span.sqrt()) / span).min(1.0);
        self.factors.push(Factor { reads: given, binds: given, table });
    }

    /// How many distinct heads the whole body gives.
    pub fn heads(&self) -> f64 {
        self.rows(set_of(0..self.factors.len()), self.head)
    }

    /// How many combinations of values the variables `kept` have, where `literals` hold.
    pub fn rows(&self, literals: Set, kept: Set) -> f64 {
        let mut widths: SmallVec<[f64; 16]> = smallvec![f64::INFINITY; self.variables];
        let mut bound: Set = 0;
        for &(variable, width) in members(literals).flat_map(|literal| &self.factors[literal].table.widths) {
            widths[variable] = widths[variable].min(width);
            bound |= 1 << variable;
        }
        let span = |variables: Set| members(variables & bound).map(|variable| widths[variable]).product::<f64>();
        let (mut rows, mut rest) = (span(kept), literals);
        while rest != 0 {
            let (linked, hidden) = self.linked(rest, bound & !kept);
            let density: f64 = members(linked).map(|literal| self.factors[literal].table.density).product();
            // However many values the hidden variables have, they make no more rows.
            rows *= (density * span(hidden)).min(1.0);
            rest &= !linked;
        }
        // Also for what is not a number.
        rows.min(1e100)
    }

    /// Those of `literals` that are linked to the first by way of the variables `links`, and their links.
    pub fn linked(&self, literals: Set, links: Set) -> (Set, Set) {
        let mut linked = literals & literals.wrapping_neg();
        let mut reached = self.reads(linked) & links;
        while reached != 0 {
            let more = set_of(members(literals & !linked).filter(|&next| self.factors[next].reads & reached != 0));
            if more == 0 {
                break;
            }
            linked |= more;
            reached |= self.reads(more) & links;
        }
        (linked, reached)
    }

    pub fn reads(&self, literals: Set) -> Set {
        members(literals).fold(0, |variables, literal| variables | self.factors[literal].reads)
    }

    pub fn binds(&self, literals: Set) -> Set {
        members(literals).fold(0, |variables, literal| variables | self.factors[literal].binds)
    }
}
