//! Follows every call that play can make, knowing only which parts are bound, to find variables that stay free.

use rustc_hash::FxHashSet;

use super::{Call, Origin, Pattern, Query, Rule, Rules, Test, Update};
use crate::game::term::{Term, Terms};
use crate::source::{Code, Diagnostic, Span};

/// Each relation is followed for this many kinds of call. The interpreter still refuses what a further one leaves free.
const MAX_MODES: usize = 256;

pub(super) fn unsafe_rule(rule: Span, name: &str, variable: Span) -> Diagnostic {
    Diagnostic::error(Code::UnsafeRule, format!("nothing gives `{name}` a value"))
        .label(rule, "in this rule")
        .label(variable, "it could stand for anything")
}

pub(super) fn check(rules: &Rules, terms: &mut Terms, queries: &[Query]) -> Vec<Diagnostic> {
    let calls = &rules.calls;
    let goal = terms.compound(terms.functor(calls.goal.atom), &[Term::KNOWN, Term::HOLE]).unwrap_or(Term::HOLE);
    let mut pending =
        vec![calls.role, calls.init, calls.legal, calls.terminal, calls.control, Call { atom: goal, ..calls.goal }];
    match calls.update {
        Update::Replace { next, .. } => pending.push(next),
        Update::Change { additions, deletions } => pending.extend([additions, deletions]),
    }
    pending.extend(queries.iter().map(|query| query.call));
    let mut followed = vec![FxHashSet::default(); rules.relations.len()];
    let mut diagnostics = Vec::new();
    while let Some(call) = pending.pop() {
        let Origin::Relation(index) = call.origin else { continue };
        let relation = &rules.relations[index];
        let atom = if relation.is_pure { Term::HOLE } else { call.atom };
        if followed[index].len() < MAX_MODES && followed[index].insert(atom) {
            for rule in relation.rules.iter().map(|&rule| &rules.rules[rule]) {
                let mut bound = vec![false; rule.variables.len()];
                if enters(&rule.head, atom, terms, &mut bound) {
                    diagnostics.extend(follow(rule, bound, terms, &mut pending));
                }
            }
        }
    }
    diagnostics
}

/// Whether `head` can match the call, in which [`Term::KNOWN`] is any ground term. Marks what the call binds.
fn enters(head: &Pattern, call: Term, terms: &Terms, bound: &mut [bool]) -> bool {
    match head {
        _ if call == Term::HOLE => true,
        Pattern::Variable(variable) => {
            bound[*variable] |= !terms.has_holes(call);
            true
        }
        _ if call == Term::KNOWN => {
            head.visit_variables(0, &mut |variable, _| bound[variable] = true);
            true
        }
        _ => {
            head.signature(terms) == Some(super::Signature::of(terms, call))
                && (head.arguments(terms).iter().zip(terms.arguments(call)))
                    .all(|(part, &argument)| enters(part, argument, terms, bound))
        }
    }
}

fn follow(rule: &Rule, mut bound: Vec<bool>, terms: &mut Terms, pending: &mut Vec<Call>) -> Vec<Diagnostic> {
    let stays_free = |variable: usize, help: &str| {
        let (name, span) = &rule.variables[variable];
        vec![
            unsafe_rule(rule.span, name, *span)
                .help(format!("add a condition that lists the values of `{name}`{help}")),
        ]
    };
    let mut warnings = Vec::new();
    for literal in &rule.body {
        if let Test::Builtin(builtin, arguments) = &literal.test
            && let Some(free) = builtin.inputs(arguments, &bound).into_iter().find(|&variable| !bound[variable])
        {
            return stays_free(free, ", before the built-in that reads it: a body is read from left to right");
        }
        if let Some(atom) = literal.test.atom() {
            let environment: Vec<Term> =
                bound.iter().map(|&known| if known { Term::KNOWN } else { Term::HOLE }).collect();
            pending.extend(atom.pattern.fill(terms, &environment).map(|call| Call { origin: atom.origin, atom: call }));
        }
        if let Test::Lacks(atom) = &literal.test {
            let free = atom.pattern.variables().into_iter().filter(|&variable| !bound[variable]);
            let mut names = free.map(|variable| &rule.variables[variable].0).filter(|name| &***name != "_");
            warnings.extend(names.next().map(|name| free_in_negation(name, literal.span)));
        }
        literal.test.binds().into_iter().for_each(|variable| bound[variable] = true);
    }
    match rule.head.variables().into_iter().find(|&variable| !bound[variable]) {
        Some(free) => stays_free(free, ", outside any negation"),
        None => warnings,
    }
}

fn free_in_negation(name: &str, span: Span) -> Diagnostic {
    Diagnostic::warning(Code::FreeInNegation, format!("`{name}` is still free at this negation"))
        .label(span, format!("this holds only if no `{name}` at all would do"))
        .help(format!("put the condition that binds `{name}` first, or write `_` if that is what you mean"))
}
