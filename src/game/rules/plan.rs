//! The order in which to read a body, given what the call has bound.

use std::sync::Arc;

use super::{Literal, Origin, Rule, Rules, Test, Variable};
use crate::game::term::Term;

pub struct Plan {
    pub rule: usize,
    pub steps: Vec<Step>,
}

pub struct Step {
    /// The position of the literal in the rule's body.
    pub literal: usize,
    /// The variables that may be unbound before the step, and bound after it.
    pub binds: Vec<Variable>,
    /// The variables that may be bound before the step, and that it, a later one or the head reads.
    pub live: Vec<Variable>,
    /// Nothing later reads what the step binds, so its first match is as good as any.
    pub is_existential: bool,
    /// The head is ground before the step, so one way to finish the body is enough.
    pub is_settled: bool,
}

/// For each variable of a rule, whether the call binds it.
type Mode = Box<[bool]>;

/// Makes each plan when it is first wanted.
#[derive(Clone, Default)]
pub struct Planner {
    /// By rule.
    plans: Vec<Vec<(Mode, Arc<Plan>)>>,
}

impl Planner {
    pub fn plan(&mut self, rules: &Rules, rule: usize, environment: &[Term]) -> Arc<Plan> {
        self.plans.resize(rules.rules.len(), Vec::new());
        let mode = || environment.iter().map(|&value| value != Term::HOLE);
        if let Some((_, plan)) = self.plans[rule].iter().find(|(known, _)| known.iter().copied().eq(mode())) {
            return Arc::clone(plan);
        }
        let bound: Mode = mode().collect();
        let plan = Arc::new(Plan { rule, steps: steps(rules, &rules.rules[rule], &bound) });
        self.plans[rule].push((bound, Arc::clone(&plan)));
        plan
    }
}

fn steps(rules: &Rules, rule: &Rule, at_entry: &[bool]) -> Vec<Step> {
    let variables: Vec<Vec<Variable>> = rule.body.iter().map(|literal| literal.test.variables()).collect();
    let order = order(rules, rule, &variables, at_entry);
    let head = rule.head.variables();
    let mut last_read = vec![0; at_entry.len()];
    for (position, &literal) in order.iter().enumerate() {
        variables[literal].iter().for_each(|&variable| last_read[variable] = position);
    }
    head.iter().for_each(|&variable| last_read[variable] = order.len());
    let mut bound = at_entry.to_vec();
    let step = |(position, &literal): (usize, &usize)| {
        let live = (0..bound.len()).filter(|&variable| bound[variable] && last_read[variable] >= position).collect();
        let is_settled = head.iter().all(|&variable| bound[variable]);
        let mut binds = rule.body[literal].test.binds();
        binds.retain(|&variable| !std::mem::replace(&mut bound[variable], true));
        let is_existential = binds.iter().all(|&variable| last_read[variable] == position);
        Step { literal, binds, live, is_existential, is_settled }
    };
    order.iter().enumerate().map(step).collect()
}

/// At each point the cheapest literal that is ready; of equals, the one written first.
fn order(rules: &Rules, rule: &Rule, variables: &[Vec<Variable>], at_entry: &[bool]) -> Vec<usize> {
    let mut remaining: Vec<usize> = (0..rule.body.len()).collect();
    let Some(needs) = &rule.needs else { return remaining };
    let mut bound = at_entry.to_vec();
    let mut order = Vec::new();
    while !remaining.is_empty() {
        let ready = (0..remaining.len()).filter(|&at| needs[remaining[at]].iter().all(|&variable| bound[variable]));
        let best = ready.min_by_key(|&at| cost(rules, &rule.body[remaining[at]], &variables[remaining[at]], &bound));
        let literal = remaining.remove(best.unwrap_or(0));
        rule.body[literal].test.binds().into_iter().for_each(|variable| bound[variable] = true);
        order.push(literal);
    }
    order
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    StaticTest,
    LookupTest,
    /// It has one answer, or few.
    Determined,
    DerivedTest,
    /// Of its variables, this many in a thousand are unbound. The fewer, the fewer answers it is likely to have.
    Search(usize),
}

fn cost(rules: &Rules, literal: &Literal, variables: &[Variable], bound: &[bool]) -> Cost {
    let unbound = variables.iter().filter(|&&variable| !bound[variable]).count();
    let is_test = unbound == 0 || matches!(literal.test, Test::Lacks(_));
    let origin = literal.test.atom().map(|atom| atom.origin);
    let is_lookup = !matches!(origin, Some(Origin::Relation(relation)) if !rules.relations[relation].rules.is_empty());
    match origin {
        _ if is_test && rules.is_static(literal) => Cost::StaticTest,
        _ if is_test && is_lookup => Cost::LookupTest,
        _ if is_test => Cost::DerivedTest,
        None | Some(Origin::Move) => Cost::Determined,
        _ => Cost::Search(1000 * unbound / variables.len()),
    }
}
