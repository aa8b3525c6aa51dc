//! Searches for the cheapest way to read a body: its order, the groups to set apart, and the calls to make on demand.
//!
//! A group is some literals with variables that nothing else reads. It is grounded once for each value of the
//! variables that it shares with what came before, however many rows there are by then.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::SMALL_RELATION;
use super::census::Census;
use super::join::{Join, Set, Table, members, set_of};
use crate::base::sort;
use crate::game::rules::{Origin, Rule, Rules};

/// How many stages the search may go through before it tries only the likeliest part at each.
const STAGES: RangeInclusive<usize> = 24..=2_000;
/// To search a stage takes about as long as to ground so many rows.
const ROWS_PER_STAGE: f64 = 50.0;
/// A relation of more atoms is grounded only on demand.
const HUGE_RELATION: f64 = 1e6;
/// What a new call costs, in rows.
const CALL_COST: f64 = 3.0;

pub enum Part {
    Literal {
        index: usize,
        /// How many calls it is likely to make, if the relation is to be grounded for each by itself.
        demand: Option<f64>,
    },
    Group(Vec<Part>),
}

/// The parts of the body, and the rows that they are likely to cost. Each of some `calls` binds the variables `given`.
pub fn order(rules: &Rules, rule: &Rule, given: &[bool], calls: f64, census: &Census) -> (Vec<Part>, f64) {
    let written = || ((0..rule.body.len()).map(|index| Part::Literal { index, demand: None }).collect(), 0.0);
    let Some(mut join) = Join::new(rules, rule, census) else { return written() };
    let length = rule.body.len();
    join.add_calls(rule, set_of((0..given.len()).filter(|&variable| given[variable])), calls, census);
    let start = Stage { done: 1 << length, remaining: set_of(0..length), wanted: join.head };
    let callees = rule.body.iter().map(|literal| {
        let has_rules = |origin| matches!(origin, Origin::Relation(read) if !rules.relations[read].rules.is_empty());
        literal.test.atom().filter(|atom| has_rules(atom.origin)).map(|atom| Table::of(atom, census))
    });
    let needs = rule.needs.as_ref().filter(|_| rules.may_reorder(rule));
    let needs = needs.map(|needs| needs.iter().map(|variables| set_of(variables.iter().copied())).collect());
    let mut search =
        Search { rules, rule, join, needs, callees: callees.collect(), best: FxHashMap::default(), max_stages: 0 };
    // The search should not cost more than the first plan that comes to hand.
    search.max_stages = ((search.cost(start) / ROWS_PER_STAGE) as usize).clamp(*STAGES.start(), *STAGES.end());
    search.best.clear();
    let cost = search.cost(start);
    if cost.is_finite() { (search.parts(start), cost) } else { written() }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Stage {
    /// The literals that have been read, also before the group, if this is one.
    done: Set,
    remaining: Set,
    /// The variables that are kept to the end.
    wanted: Set,
}

#[derive(Clone, Copy)]
enum Choice {
    Literal(usize),
    /// With the group's first stage.
    Group(Stage),
}

impl Stage {
    fn after(self, choice: Choice) -> Self {
        let read: Set = match choice {
            Choice::Literal(literal) => 1 << literal,
            Choice::Group(group) => group.remaining,
        };
        Self { done: self.done | read, remaining: self.remaining & !read, ..self }
    }
}

struct Search<'a> {
    rules: &'a Rules,
    rule: &'a Rule,
    join: Join,
    /// For each literal, the variables that must be bound before it. `None` if the body is read as it is written.
    needs: Option<Vec<Set>>,
    /// For each literal that asks a relation with rules, the atoms that fit it.
    callees: Vec<Option<Table>>,
    /// The least cost from each stage on, and how to go on.
    best: FxHashMap<Stage, (f64, Option<Choice>)>,
    max_stages: usize,
}

impl Search<'_> {
    /// The least cost that it finds from this stage on. The limits of the search rely on each choice leading to an end.
    fn cost(&mut self, stage: Stage) -> f64 {
        if stage.remaining == 0 {
            return 0.0;
        }
        if let Some(&(cost, _)) = self.best.get(&stage) {
            return cost;
        }
        let mut choices: Vec<_> = self.choices(stage).into_iter().map(|it| (self.step_cost(stage, it), it)).collect();
        // The bits of positive numbers are in their order.
        sort::by_key(&mut choices, |(cost, _)| cost.to_bits());
        let most = match stage.remaining.count_ones() {
            0..=12 => usize::MAX,
            13..=20 => 2,
            _ => 1,
        };
        let mut best = (f64::INFINITY, None);
        for (tried, (mut cost, choice)) in choices.into_iter().enumerate() {
            if cost >= best.0 || (best.1.is_some() && (tried >= most || self.best.len() >= self.max_stages)) {
                break;
            }
            if let Choice::Group(group) = choice {
                cost += self.cost(group);
            }
            if cost < best.0 {
                cost += self.cost(stage.after(choice));
            }
            if cost < best.0 {
                best = (cost, Some(choice));
            }
        }
        self.best.insert(stage, best);
        best.0
    }

    fn parts(&self, mut stage: Stage) -> Vec<Part> {
        let mut parts = Vec::new();
        while let Some(&(_, Some(choice))) = self.best.get(&stage) {
            parts.push(match choice {
                Choice::Literal(index) => Part::Literal { index, demand: self.demand(stage, index) },
                Choice::Group(group) => Part::Group(self.parts(group)),
            });
            stage = stage.after(choice);
        }
        parts
    }

    /// The variables that have a value and are still needed.
    fn live(&self, stage: Stage) -> Set {
        self.join.binds(stage.done) & (stage.wanted | self.join.reads(stage.remaining))
    }

    fn is_static(&self, literal: usize) -> bool {
        self.rules.is_static(&self.rule.body[literal])
    }

    /// The literals that can be read next.
    fn ready(&self, stage: Stage) -> Set {
        let Some(needs) = &self.needs else { return stage.remaining & 1 << stage.done.trailing_ones() };
        let bound = self.join.binds(stage.done);
        set_of(members(stage.remaining).filter(|&literal| needs[literal] & !bound == 0))
    }

    /// False for a group that needs a value which only a later literal gives.
    fn can_finish(&self, mut stage: Stage) -> bool {
        while stage.remaining != 0 {
            let ready = self.ready(stage);
            if ready == 0 {
                return false;
            }
            stage.done |= ready;
            stage.remaining &= !ready;
        }
        true
    }

    fn choices(&self, stage: Stage) -> Vec<Choice> {
        let (join, bound, live) = (&self.join, self.join.binds(stage.done), self.live(stage));
        let ready = self.ready(stage);
        // A test makes no more rows, so it cannot come too early.
        let tests = members(ready).filter(|&literal| join.factors[literal].binds & !bound == 0);
        if let Some(test) = tests.min_by_key(|&test| (!self.is_static(test), self.callees[test].is_some())) {
            return vec![Choice::Literal(test)];
        }
        let mut groups: Vec<Set> = members(ready).map(|literal| 1 << literal).collect();
        // Without a static literal, such as one that says "another square", a group may read fewer live variables.
        let filters = members(stage.remaining).filter(|&it| self.is_static(it) && join.factors[it].reads & live != 0);
        for left_out in std::iter::once(0).chain(filters.map(|literal| 1 << literal)) {
            let mut rest = stage.remaining & !left_out;
            while rest != 0 {
                let (linked, _) = join.linked(rest, !(bound | stage.wanted | join.reads(left_out)));
                let spares = left_out == 0 || join.reads(left_out) & live & !join.reads(linked) != 0;
                if spares && linked & ready != 0 && !groups.contains(&linked) {
                    groups.push(linked);
                }
                rest &= !linked;
            }
        }
        let group = |literals: Set| {
            let (reads, outside) = (join.reads(literals), stage.wanted | join.reads(stage.remaining & !literals));
            let hides = join.binds(literals) & !(bound | outside) != 0;
            let first = Stage { done: stage.done, remaining: literals, wanted: reads & (bound | outside) };
            (hides && live & !reads != 0 && self.can_finish(first)).then_some(Choice::Group(first))
        };
        members(ready).map(Choice::Literal).chain(groups.into_iter().filter_map(group)).collect()
    }

    /// The rows before and after the choice, which leaves out the work inside a group.
    fn step_cost(&self, stage: Stage, choice: Choice) -> f64 {
        let (next, live) = (stage.after(choice), self.live(stage));
        let (kept, calls) = match choice {
            Choice::Group(group) => (self.live(next), self.join.rows(stage.done, live & group.wanted)),
            Choice::Literal(literal) => {
                // The first match of a static literal is enough if nothing reads what it binds.
                let is_cut_short = self.is_static(literal) && self.live(next) & !live == 0;
                let kept = if is_cut_short { 0 } else { self.join.factors[literal].binds };
                (kept, self.demand(stage, literal).unwrap_or(0.0))
            }
        };
        // A row of a static literal costs time, but no gate.
        let weight = if members(next.done & !stage.done).all(|literal| self.is_static(literal)) { 1.0 } else { 3.0 };
        self.join.rows(stage.done, live) + CALL_COST * calls + weight * self.join.rows(next.done, live | kept)
    }

    /// The number of calls that `literal` makes, if to ground them one by one is cheaper than the whole relation.
    fn demand(&self, stage: Stage, literal: usize) -> Option<f64> {
        let callee = self.callees[literal].as_ref().filter(|callee| callee.rows() > SMALL_RELATION)?;
        let given = self.join.binds(stage.done) & self.join.factors[literal].reads;
        let (calls, atoms) = (self.join.rows(stage.done, given), callee.rows());
        let share = calls / callee.span(given);
        (given != 0 && (atoms > HUGE_RELATION || CALL_COST * calls + 2.0 * share * atoms < atoms)).then_some(calls)
    }
}
