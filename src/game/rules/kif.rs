//! The meaning of KIF's lists, and the restrictions that GDL puts on them.

use super::formula::{Formula, Variables};
use super::lower::{Lowerer, atom_parts};
use super::{Builtin, Calls, Lifetime, Origin, Pattern, Rules, Update};
use crate::game::syntax::{Node, syntax_error};
use crate::game::term::Terms;
use crate::source::{Code, Diagnostic, Span};

/// The relations whose meaning GDL fixes, with their arities.
const KEYWORDS: [(&str, usize); 10] = [
    ("role", 1),
    ("init", 1),
    ("next", 1),
    ("true", 1),
    ("does", 2),
    ("legal", 2),
    ("goal", 2),
    ("terminal", 0),
    ("not", 1),
    ("distinct", 2),
];

impl Lowerer {
    pub(super) fn kif_sheet(&mut self, items: &[Node]) -> Calls {
        for item in items {
            self.in_item(item, Self::kif_item);
        }
        let update = Update::Replace { next: self.open_call("next", 1), does: self.terms.symbol("does") };
        self.calls(2, update)
    }

    fn kif_item(&mut self, node: &Node) -> Result<(), Diagnostic> {
        let (head, literals) = match atom_parts(node)? {
            ("<=", [head, literals @ ..]) => (head, literals),
            _ => (node, &[][..]),
        };
        let refuse = |message: String| Err(misplaced(head.span, message));
        match keyword(head)?.as_str() {
            name @ ("true" | "does" | "not" | "or" | "distinct" | "<=") => {
                return refuse(format!("no fact or rule may define `{name}`"));
            }
            "role" if !literals.is_empty() => return refuse("roles are given by facts, not by rules".to_owned()),
            "sees" if atom_parts(head)?.1.len() == 2 => {
                return Err(Diagnostic::error(
                    Code::UnsupportedRule,
                    "games with hidden information (GDL-II) are not supported",
                )
                .label(node.span, "`sees` says what a role perceives"));
            }
            _ => {}
        }
        let pattern = self.term(head)?;
        let body = literals.iter().map(|literal| self.kif_literal(literal, false)).collect::<Result<_, _>>()?;
        let body = Formula::And(body);
        self.check_bound(pattern.variables().into_iter().collect(), &body)?;
        self.define_named(head, pattern, body)
    }

    pub(super) fn kif_query(&mut self, node: &Node) -> Result<Formula, Diagnostic> {
        self.kif_literal(node, true)
    }

    fn kif_literal(&mut self, node: &Node, is_query: bool) -> Result<Formula, Diagnostic> {
        let arguments = atom_parts(node)?.1;
        let (origin, pattern) = match keyword(node)?.as_str() {
            "not" => return Ok(self.kif_literal(&arguments[0], is_query)?.negated(node.span)),
            "or" => {
                let parts = arguments.iter().map(|part| self.kif_literal(part, is_query));
                return Ok(Formula::Or(parts.collect::<Result<_, _>>()?, node.span));
            }
            "distinct" => return Ok(Formula::builtin(Builtin::Distinct, self.all_terms(arguments)?, node.span)),
            "<=" => {
                return Err(syntax_error(node.span, "a rule stands inside another", "is a `)` missing before this?"));
            }
            name @ ("init" | "next") if !is_query => {
                return Err(misplaced(node.span, format!("`{name}` may not stand in the body of a rule")));
            }
            "true" => (Origin::State, self.term(&arguments[0])?),
            "does" => (Origin::Move, self.term(node)?),
            _ => {
                let signature = self.signature(node)?;
                (self.origin(signature), self.term(node)?)
            }
        };
        self.mentions.reads.push((origin, pattern.clone(), node.span));
        Ok(Formula::holds(origin, pattern, node.span))
    }

    /// The variables of the head, of a `not` and of a `distinct` must be bound by a positive literal.
    fn check_bound(&self, head: Variables, body: &Formula) -> Result<(), Diagnostic> {
        let bound = body.binds();
        let Some(variable) = head.difference(&bound).next().copied().or_else(|| first_unbound(body, &bound)) else {
            return Ok(());
        };
        let (name, span) = &self.item.variables[variable];
        Err(super::safety::unsafe_rule(self.item.span, name, *span)
            .help(format!("add a condition outside `not` and `distinct` that lists the values of `{name}`")))
    }
}

fn misplaced(span: Span, message: String) -> Diagnostic {
    Diagnostic::error(Code::MisplacedKeyword, message).label(span, "here")
}

fn first_unbound(formula: &Formula, bound: &Variables) -> Option<usize> {
    match formula {
        Formula::And(parts) | Formula::Or(parts, _) => parts.iter().find_map(|part| first_unbound(part, bound)),
        _ => formula.variables().difference(&(bound | &formula.binds())).next().copied(),
    }
}

/// The atom's name in lower case, after a check of its arity if it is a keyword.
fn keyword(node: &Node) -> Result<String, Diagnostic> {
    let (name, arguments) = atom_parts(node)?;
    let name = name.to_lowercase();
    match KEYWORDS.iter().find(|(keyword, _)| *keyword == name) {
        Some(&(_, arity)) if arity != arguments.len() => {
            let wanted = ["no argument", "one argument", "two arguments"][arity];
            Err(syntax_error(node.span, format!("`{name}` takes {wanted}"), &format!("this has {}", arguments.len())))
        }
        _ => Ok(name),
    }
}

/// `legal`, `goal` and `terminal` are asked before a move is known, and `init` before a state is.
pub(super) fn check_dependencies(rules: &Rules, terms: &Terms) -> Vec<Diagnostic> {
    let calls = &rules.calls;
    let limits = [calls.legal, calls.goal, calls.terminal]
        .map(|call| (call, Lifetime::State))
        .into_iter()
        .chain([(calls.init, Lifetime::Game)]);
    let mut errors = Vec::new();
    for (call, limit) in limits {
        let Origin::Relation(relation) = call.origin else { continue };
        for rule in rules.relations[relation].rules.iter().map(|&rule| &rules.rules[rule]) {
            let mut atoms = rule.body.iter().filter_map(|literal| Some((literal.test.atom()?, literal.span)));
            // A rule that asks its own relation is not at fault if another rule of it is.
            let offends = |origin: Origin| origin != call.origin && rules.lifetime(origin) > limit;
            if let Some((atom, span)) = atoms.find(|(atom, _)| offends(atom.origin)) {
                let cause = if rules.lifetime(atom.origin) == Lifetime::Move { "does" } else { "true" };
                let how = if matches!(atom.origin, Origin::Relation(_)) { "this depends on" } else { "this asks" };
                errors.push(
                    Diagnostic::error(
                        Code::MisplacedKeyword,
                        format!("`{}` may not depend on `{cause}`", terms.name(call.atom)),
                    )
                    .label(rule.span, "in this rule")
                    .label(span, format!("{how} `{cause}`")),
                );
            }
        }
    }
    errors
}

/// The move inside `(does role move)` or `(legal role move)`.
pub(super) fn move_of(pattern: &Pattern, terms: &Terms) -> Option<Pattern> {
    pattern.arguments(terms).pop()
}
