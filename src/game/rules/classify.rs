//! What the engines need to know of each relation and rule to be quick without changing any answer.

use rustc_hash::FxHashSet;

use super::{Builtin, Gathering, Lifetime, Origin, Pattern, Relation, Rule, Rules, Test, Variable};
use crate::game::syntax::Dialect;
use crate::game::term::Terms;

pub(super) fn classify(rules: &mut Rules, terms: &Terms) {
    for relation in &mut rules.relations {
        index_facts(relation, terms);
        relation.is_pure = true;
    }
    let mut readers = vec![Vec::new(); rules.relations.len()];
    for (index, rule) in rules.rules.iter().enumerate() {
        rule.body.iter().filter_map(|literal| literal.test.relation()).for_each(|read| readers[read].push(index));
    }
    let cycles = super::strata::relation_cycles(rules);
    // Lifetimes only shorten and purity is only lost, so each relation changes at most three times.
    let mut pending: Vec<usize> = (0..rules.rules.len()).collect();
    while let Some(index) = pending.pop() {
        let rule = &rules.rules[index];
        let lifetimes =
            rule.body.iter().filter_map(|literal| literal.test.atom()).map(|atom| rules.lifetime(atom.origin));
        let lifetime = lifetimes.max().unwrap_or(Lifetime::Game);
        let is_guarded = terms.dialect() == Dialect::Epilog && recurses_on_new_terms(rule, &cycles);
        let needs = needs(rules, rule).filter(|_| !is_guarded);
        let relation = &mut rules.relations[rule.relation];
        let before = (relation.lifetime, relation.is_pure);
        relation.lifetime = relation.lifetime.max(lifetime);
        relation.is_pure &= needs.is_some() || relation.ignores_call;
        if before != (relation.lifetime, relation.is_pure) {
            pending.extend(&readers[rule.relation]);
        }
        rules.rules[index].needs = needs;
    }
    // `setofall` shows the order in which answers are found.
    let shows_order =
        |rule: &Rule| rule.body.iter().any(|literal| matches!(literal.test, Test::Gathers(Gathering::List, ..)));
    if rules.rules.iter().any(shows_order) {
        rules.rules.iter_mut().for_each(|rule| rule.needs = None);
    }
}

fn index_facts(relation: &mut Relation, terms: &Terms) {
    let mut seen = FxHashSet::default();
    relation.facts.retain(|&fact| seen.insert(fact));
    for &fact in &relation.facts {
        for (position, &argument) in terms.arguments(fact).iter().enumerate() {
            relation.facts_by_argument.entry((position, argument)).or_default().push(fact);
        }
    }
}

/// Such a recursion may end only because of what its caller binds, or of a condition that is written before it.
fn recurses_on_new_terms(rule: &Rule, cycles: &[usize]) -> bool {
    let nests = |pattern: &Pattern| {
        let mut deepest = 0;
        pattern.visit_variables(0, &mut |_, depth| deepest = depth.max(deepest));
        deepest > 1
    };
    let is_recursive = |test: &Test| test.relation().is_some_and(|read| cycles[read] == cycles[rule.relation]);
    let builds = |test: &Test| match test {
        Test::Builtin(builtin, _) => matches!(builtin, Builtin::Function(_) | Builtin::Same | Builtin::Member),
        _ => is_recursive(test) && test.atom().is_some_and(|atom| nests(&atom.pattern)),
    };
    let tests = || rule.body.iter().map(|literal| &literal.test);
    tests().any(is_recursive) && (nests(&rule.head) || tests().any(builds))
}

/// What each literal needs bound, if the rule is plain Datalog: it means the same whatever its caller binds.
fn needs(rules: &Rules, rule: &Rule) -> Option<Vec<Vec<Variable>>> {
    let mut occurrences = vec![0; rule.variables.len()];
    let everywhere = rule.body.iter().flat_map(|literal| literal.test.variables()).chain(rule.head.variables());
    everywhere.for_each(|variable| occurrences[variable] += 1);
    let mut bound = vec![false; rule.variables.len()];
    let mut all_needs = Vec::new();
    for literal in &rule.body {
        let needs = match &literal.test {
            Test::Holds(atom) => match atom.origin {
                Origin::Relation(relation) if !rules.relations[relation].is_pure => atom.pattern.variables(),
                _ => Vec::new(),
            },
            Test::Lacks(atom) | Test::Gathers(_, atom, _) => {
                let own = atom.pattern.variables();
                let is_local =
                    |variable| own.iter().filter(|&&other| other == variable).count() == occurrences[variable];
                own.iter().copied().filter(|&variable| !is_local(variable)).collect()
            }
            Test::Builtin(builtin, arguments) => builtin.inputs(arguments, &bound),
        };
        if !needs.iter().all(|&variable| bound[variable]) {
            return None;
        }
        all_needs.push(needs);
        literal.test.binds().into_iter().for_each(|variable| bound[variable] = true);
    }
    rule.head.variables().into_iter().all(|variable| bound[variable]).then_some(all_needs)
}
