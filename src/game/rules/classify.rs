//! What the engines need to know of each relation and rule to be quick without changing any answer.

use rustc_hash::FxHashSet;

use super::{Builtin, Gathering, Lifetime, Origin, Pattern, Relation, Rule, Rules, Test, Variable};
use crate::game::syntax::Dialect;
use crate::game::term::Terms;

pub(super) fn classify(rules: &mut Rules, terms: &Terms) {
    let cycles = super::strata::relation_cycles(rules);
    for (relation, cycle) in rules.relations.iter_mut().zip(cycles) {
        count_facts(relation, terms);
        (relation.cycle, relation.is_pure) = (cycle, true);
    }
    let mut readers = vec![Vec::new(); rules.relations.len()];
    for (index, rule) in rules.rules.iter().enumerate() {
        rule.reads().for_each(|read| readers[read].push(index));
    }
    find_deep_calls_to_open(rules);
    // Each property changes in only one direction, so each relation changes only a few times.
    let properties = |it: &Relation| (it.lifetime, it.is_pure, it.recurses, it.may_diverge);
    let mut pending: Vec<usize> = (0..rules.rules.len()).collect();
    while let Some(index) = pending.pop() {
        let rule = &rules.rules[index];
        let lifetimes =
            rule.body.iter().filter_map(|literal| literal.test.atom()).map(|atom| rules.lifetime(atom.origin));
        let lifetime = lifetimes.max().unwrap_or(Lifetime::Game);
        let is_guarded = terms.dialect() == Dialect::Epilog && recurses_on_new_terms(rules, rule);
        let needs = needs(rules, rule).filter(|_| !is_guarded);
        let recurses = rules.is_recursive(rule) || rule.reads().any(|read| rules.relations[read].recurses);
        let may_diverge = is_guarded || rule.reads().any(|read| rules.relations[read].may_diverge);
        let relation = &mut rules.relations[rule.relation];
        let before = properties(relation);
        relation.lifetime = relation.lifetime.max(lifetime);
        relation.is_pure &= needs.is_some() || relation.ignores_call;
        relation.recurses |= recurses;
        relation.may_diverge |= may_diverge;
        if before != properties(relation) {
            pending.extend(&readers[rule.relation]);
        }
        rules.rules[index].needs = needs;
    }
    let mut literals = rules.rules.iter().flat_map(|rule| &rule.body);
    rules.shows_order = literals.any(|literal| matches!(literal.test, Test::Gathers(Gathering::List, ..)));
    if rules.shows_order {
        rules.rules.iter_mut().for_each(|rule| rule.needs = None);
    }
}

/// Drops the facts that are repeats, too.
fn count_facts(relation: &mut Relation, terms: &Terms) {
    let mut seen = FxHashSet::default();
    relation.facts.retain(|&fact| seen.insert(fact));
    let arguments = relation.facts.iter().flat_map(|&fact| terms.arguments(fact).iter().enumerate());
    let mut seen = FxHashSet::default();
    for (position, _) in arguments.filter(|&argument| seen.insert(argument)) {
        let counts = &mut relation.distinct_arguments;
        counts.resize(counts.len().max(position + 1), 0);
        counts[position] += 1;
    }
}

fn find_deep_calls_to_open(rules: &mut Rules) {
    let (mut asked_with_new_terms, mut negated_cycles) = (Vec::new(), FxHashSet::default());
    for rule in &rules.rules {
        let cycle = rules.relations[rule.relation].cycle;
        for test in rule.body.iter().map(|literal| &literal.test) {
            let Some(read) = test.relation().filter(|&read| rules.relations[read].cycle == cycle) else { continue };
            if let Test::Holds(atom) = test {
                asked_with_new_terms.extend(nests(&atom.pattern).then_some(read));
            } else {
                negated_cycles.insert(cycle);
            }
        }
    }
    for read in asked_with_new_terms {
        let relation = &mut rules.relations[read];
        relation.opens_deep_calls = !negated_cycles.contains(&relation.cycle);
    }
}

/// Whether a variable stands inside one of the atom's arguments.
fn nests(atom: &Pattern) -> bool {
    let mut deepest = 0;
    atom.visit_variables(0, &mut |_, depth| deepest = depth.max(deepest));
    deepest > 1
}

/// Such a recursion may end only because of what its caller binds, or of a condition that is written before it.
fn recurses_on_new_terms(rules: &Rules, rule: &Rule) -> bool {
    let cycle = |relation: usize| rules.relations[relation].cycle;
    let is_recursive = |test: &Test| test.relation().is_some_and(|read| cycle(read) == cycle(rule.relation));
    let builds = |test: &Test| match test {
        Test::Builtin(builtin, _) => matches!(builtin, Builtin::Function(_) | Builtin::Same | Builtin::Member),
        _ => is_recursive(test) && test.atom().is_some_and(|atom| nests(&atom.pattern)),
    };
    rules.is_recursive(rule) && (nests(&rule.head) || rule.body.iter().any(|literal| builds(&literal.test)))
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
