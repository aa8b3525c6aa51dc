//! Cycles of rules. One rule depends on another if that one's head unifies with an atom of its body.

use super::{Literal, Pattern, Rule, Rules, Test};
use crate::base::components::component_numbers;
use crate::game::syntax::Dialect;
use crate::game::term::Terms;
use crate::source::{Code, Diagnostic};

/// For each relation, a number that it shares with just those that it depends on and that depend on it.
pub(super) fn relation_cycles(rules: &Rules) -> Vec<usize> {
    let read_by = |rule: &usize| rules.rules[*rule].reads();
    let edges = rules
        .relations
        .iter()
        .map(|relation| relation.rules.iter().flat_map(read_by).map(|read| read as u32).collect());
    component_numbers(&edges.collect::<Vec<_>>())
}

/// Refuses cycles through a negation or an aggregate, and in KIF those that build ever larger terms.
pub(super) fn check(rules: &Rules, terms: &Terms) -> Vec<Diagnostic> {
    let relation_cycle = |relation: usize| rules.relations[relation].cycle;
    // Unifying is dear, and needless outside a cycle of relations.
    let targets = |rule: &Rule, literal: &Literal| -> Vec<u32> {
        let read = literal.test.relation().filter(|&read| relation_cycle(read) == relation_cycle(rule.relation));
        let (Some(read), Some(atom)) = (read, literal.test.atom()) else { return Vec::new() };
        // A call cannot say that two of its free places are equal, so `p(X,X)` also runs the rule for `p(1,2)`.
        let may_be_free = matches!(literal.test, Test::Holds(_));
        let call = if may_be_free { without_repeats(&atom.pattern, &mut 0) } else { atom.pattern.clone() };
        let unifies = |&&target: &&usize| rules.rules[target].head.may_unify(&call, terms);
        rules.relations[read].rules.iter().filter(unifies).map(|&target| target as u32).collect()
    };
    let rule_edges: Vec<Vec<u32>> =
        rules.rules.iter().map(|rule| rule.body.iter().flat_map(|literal| targets(rule, literal)).collect()).collect();
    let cycle = component_numbers(&rule_edges);
    let mut errors = Vec::new();
    for (index, rule) in rules.rules.iter().enumerate() {
        let back = |literal: &Literal| {
            targets(rule, literal).into_iter().find(|&target| cycle[target as usize] == cycle[index])
        };
        let recursive: Vec<Option<u32>> = rule.body.iter().map(back).collect();
        let mut negative =
            rule.body.iter().zip(&recursive).filter(|(literal, _)| !matches!(literal.test, Test::Holds(_)));
        if let Some((literal, target)) = negative.find_map(|(literal, target)| Some((literal, (*target)?))) {
            errors.push(unstratified(rule, literal, &rules.rules[target as usize]));
        } else if terms.dialect() == Dialect::Kif {
            errors.extend(growth(rule, &recursive));
        }
    }
    errors
}

/// The pattern with a new variable at each place that has one. `count` is how many have been used.
fn without_repeats(pattern: &Pattern, count: &mut usize) -> Pattern {
    match pattern {
        Pattern::Variable(_) => {
            *count += 1;
            Pattern::Variable(*count)
        }
        Pattern::Ground(term) => Pattern::Ground(*term),
        Pattern::Compound(functor, parts) => {
            Pattern::Compound(*functor, parts.iter().map(|part| without_repeats(part, count)).collect())
        }
    }
}

fn unstratified(rule: &Rule, literal: &Literal, target: &Rule) -> Diagnostic {
    let what = if matches!(literal.test, Test::Lacks(_)) { "a negation" } else { "an aggregate" };
    let error = Diagnostic::error(Code::Unstratified, format!("a rule depends on itself through {what}"))
        .label(rule.span, "this rule")
        .label(literal.span, "needs all the answers here first")
        .help("break the cycle, for instance by keeping the result in the state");
    if target.span == rule.span { error } else { error.label(target.span, "which depend on it through this rule") }
}

/// A variable that only recursive literals bind, and that the head nests deeper than they do.
fn growth(rule: &Rule, recursive: &[Option<u32>]) -> Option<Diagnostic> {
    let mut deepest = vec![usize::MAX; rule.variables.len()];
    let mut is_bounded = vec![false; rule.variables.len()];
    for (literal, recursive) in rule.body.iter().zip(recursive) {
        let Test::Holds(atom) = &literal.test else { continue };
        atom.pattern.visit_variables(0, &mut |variable, depth| match (recursive, &mut deepest[variable]) {
            (None, _) => is_bounded[variable] = true,
            (Some(_), deepest @ &mut usize::MAX) => *deepest = depth,
            (Some(_), deepest) => *deepest = depth.max(*deepest),
        });
    }
    let mut growing = None;
    rule.head.visit_variables(0, &mut |variable, depth| {
        growing = growing.or((!is_bounded[variable] && depth > deepest[variable]).then_some(variable));
    });
    let (name, span) = &rule.variables[growing?];
    Some(
        Diagnostic::error(Code::GrowingRecursion, "this recursion can build ever larger terms")
            .label(rule.span, "in this rule")
            .label(*span, format!("each round wraps `{name}` once more"))
            .help(format!("bound `{name}` by a condition that is not part of the recursion")),
    )
}
