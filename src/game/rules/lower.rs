//! From syntax trees to checked rules: what the dialects share.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::epilog::Operations;
use super::formula::Formula;
use super::lint::Mentions;
use super::{Call, Calls, Origin, Pattern, Relation, Rule, Rules, Signature, Variable};
use super::{classify, kif, lint, safety, strata};
use crate::base::sort;
use crate::game::syntax::{Dialect, Form, Node, syntax_error};
use crate::game::term::{MAX_DEPTH, MAX_SIZE, Overgrown, Term, Terms};
use crate::source::{Code, Diagnostic, Span, has_errors};

const MAX_VARIABLES: usize = 2_000;
/// No more items are read after this many have had an error.
const MAX_ERRORS: usize = 100;

pub struct Lowered {
    pub terms: Terms,
    pub rules: Rules,
    pub queries: Vec<Query>,
    /// The places where facts enter a state.
    pub additions: Vec<(Pattern, Span)>,
}

/// A question beside the rulesheet. Each answer to `call` has the values of `variables` as its arguments.
pub struct Query {
    pub call: Call,
    pub variables: Vec<(Box<str>, Span)>,
}

/// The rules of `items`, with a relation for each of `queries`. There are none if there is an error.
pub fn lower(dialect: Dialect, items: &[Node], queries: &[Node]) -> (Option<Lowered>, Vec<Diagnostic>) {
    let mut lowerer = Lowerer::new(Terms::new(dialect));
    let calls = match dialect {
        Dialect::Epilog => lowerer.epilog_sheet(items),
        Dialect::Kif => lowerer.kif_sheet(items),
    };
    let queries: Vec<Query> = queries.iter().filter_map(|node| lowerer.in_item(node, Lowerer::query)).collect();
    let Lowerer { mut terms, relations, rules, mentions, mut diagnostics, .. } = lowerer;
    let mut rules = Rules { relations, rules, calls, shows_order: false };
    if !has_errors(&diagnostics) {
        classify::classify(&mut rules, &terms);
        diagnostics.extend(strata::check(&rules, &terms));
        diagnostics.extend(safety::check(&rules, &mut terms, &queries));
        if dialect == Dialect::Kif {
            diagnostics.extend(kif::check_dependencies(&rules, &terms));
        }
        diagnostics.extend(lint::check(&rules, &terms, &mentions));
    }
    sort::by_key(&mut diagnostics, |diagnostic| (diagnostic.severity, diagnostic.span()));
    diagnostics.dedup();
    let lowered = Lowered { terms, rules, queries, additions: mentions.additions };
    ((!has_errors(&diagnostics)).then_some(lowered), diagnostics)
}

/// The term that `node` spells, unless it has variables or is no term.
pub fn ground_term(terms: &mut Terms, node: &Node) -> Option<Term> {
    match Item::default().term(terms, node) {
        Ok(Pattern::Ground(term)) => Some(term),
        _ => None,
    }
}

pub(super) fn too_large(span: Span, message: String) -> Diagnostic {
    Diagnostic::error(Code::TooLarge, message).label(span, "here")
}

fn overgrown(span: Span) -> Diagnostic {
    too_large(span, format!("a term is more than {MAX_DEPTH} deep, or has more than {MAX_SIZE} parts"))
}

/// The name and the arguments of what must be an atom.
pub(super) fn atom_parts(node: &Node) -> Result<(&str, &[Node]), Diagnostic> {
    node.as_atom().ok_or_else(|| match &node.form {
        Form::Variable(name) => syntax_error(
            node.span,
            format!("the variable `{name}` stands where an atom belongs"),
            "expected a relation",
        ),
        _ => syntax_error(node.span, "this is no atom", "expected a name, alone or with arguments"),
    })
}

/// The fact, rule or query being read.
#[derive(Default)]
pub(super) struct Item {
    pub span: Span,
    pub variables: Vec<(Box<str>, Span)>,
    by_name: FxHashMap<String, Variable>,
    shared_names: Arc<[(Box<str>, Span)]>,
    /// How many rules it has become so far.
    pub rules: usize,
}

impl Item {
    pub fn fresh_variable(&mut self, span: Span) -> Pattern {
        self.variables.push(("_".into(), span));
        Pattern::Variable(self.variables.len() - 1)
    }

    pub fn variable_names(&mut self) -> Arc<[(Box<str>, Span)]> {
        if self.shared_names.len() != self.variables.len() {
            self.shared_names = self.variables.as_slice().into();
        }
        Arc::clone(&self.shared_names)
    }

    fn variable(&mut self, name: &str, span: Span, dialect: Dialect) -> Result<Pattern, Diagnostic> {
        if self.variables.len() >= MAX_VARIABLES {
            return Err(too_large(span, format!("a rule has more than {MAX_VARIABLES} variables")));
        }
        if name == "_" {
            return Ok(self.fresh_variable(span));
        }
        let key = if dialect == Dialect::Kif { name.to_lowercase() } else { name.to_owned() };
        Ok(Pattern::Variable(*self.by_name.entry(key).or_insert_with(|| {
            self.variables.push((name.into(), span));
            self.variables.len() - 1
        })))
    }

    fn term(&mut self, terms: &mut Terms, node: &Node) -> Result<Pattern, Diagnostic> {
        self.term_within(terms, node, usize::from(MAX_DEPTH))
    }

    fn term_within(&mut self, terms: &mut Terms, node: &Node, depth: usize) -> Result<Pattern, Diagnostic> {
        let mut all = |terms: &mut Terms, nodes: &[Node], used: usize| {
            let depth = depth.checked_sub(used).ok_or_else(|| overgrown(node.span))?;
            nodes.iter().map(|node| self.term_within(terms, node, depth)).collect::<Result<Vec<_>, _>>()
        };
        let built = match (&node.form, node.as_atom()) {
            (Form::Variable(name), _) => return self.variable(name, node.span, terms.dialect()),
            (Form::Symbol(_) | Form::Group(_), Some((name, []))) => Ok(Pattern::Ground(terms.symbol(name))),
            (_, Some((name, arguments))) => {
                let functor = terms.symbol(name);
                if terms.dialect() == Dialect::Kif {
                    arguments.iter().for_each(|argument| note_spelling(terms, argument));
                }
                let arguments = all(terms, arguments, 1)?;
                Pattern::compound(terms, functor, arguments)
            }
            (Form::List(parts) | Form::Cons(parts), _) => {
                let parts = all(terms, parts, parts.len())?;
                chain(terms, parts, matches!(node.form, Form::List(_)))
            }
            (Form::Group(_), _) => return Err(syntax_error(node.span, "a term must start with a name", "here")),
            _ => return Err(syntax_error(node.span, "an operator stands where a term belongs", "expected a term")),
        };
        built.map_err(|Overgrown| overgrown(node.span))
    }
}

/// To us `(pass)` is `pass`. To ggp-base they are different terms, so a move must go back to it as it was written.
fn note_spelling(terms: &mut Terms, argument: &Node) {
    if let Some((name, [])) = argument.as_atom() {
        terms.note_parentheses(name, matches!(argument.form, Form::Group(_)));
    }
}

/// The chain of `cons` over `parts`, which ends in `nil` if it is a whole list, and else in its last part.
pub(super) fn chain(terms: &mut Terms, mut parts: Vec<Pattern>, is_list: bool) -> Result<Pattern, Overgrown> {
    let (cons, nil) = (terms.symbol("cons"), Pattern::Ground(terms.symbol("nil")));
    let end = if is_list { nil } else { parts.pop().unwrap_or(nil) };
    parts.into_iter().rev().try_fold(end, |tail, head| Pattern::compound(terms, cons, vec![head, tail]))
}

pub(super) struct Lowerer {
    pub terms: Terms,
    pub relations: Vec<Relation>,
    pub rules: Vec<Rule>,
    pub named: FxHashMap<Signature, usize>,
    pub operations: Operations,
    /// For each function, the relation of its values, and that of the arguments of each definition so far.
    pub functions: FxHashMap<Signature, (usize, Vec<usize>)>,
    /// The names of the facts that some state may hold.
    pub state_names: FxHashSet<Box<str>>,
    pub item: Item,
    pub mentions: Mentions,
    pub diagnostics: Vec<Diagnostic>,
    /// The conditions of all the rules made so far.
    pub literals: usize,
    errors: usize,
}

impl Lowerer {
    fn new(terms: Terms) -> Self {
        Self {
            terms,
            relations: Vec::new(),
            rules: Vec::new(),
            named: FxHashMap::default(),
            operations: Operations::default(),
            functions: FxHashMap::default(),
            state_names: FxHashSet::default(),
            item: Item::default(),
            mentions: Mentions::default(),
            diagnostics: Vec::new(),
            literals: 0,
            errors: 0,
        }
    }

    /// Reads one item, with variables of its own. An error is noted, and the next item is read all the same.
    pub fn in_item<T>(
        &mut self,
        node: &Node,
        read: impl FnOnce(&mut Self, &Node) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        if self.errors == MAX_ERRORS {
            return None;
        }
        self.item = Item { span: node.span, ..Item::default() };
        let result = read(self, node);
        self.errors += usize::from(result.is_err());
        result.map_err(|error| self.diagnostics.push(error)).ok()
    }

    pub fn term(&mut self, node: &Node) -> Result<Pattern, Diagnostic> {
        self.item.term(&mut self.terms, node)
    }

    pub fn all_terms(&mut self, nodes: &[Node]) -> Result<Vec<Pattern>, Diagnostic> {
        nodes.iter().map(|node| self.term(node)).collect()
    }

    pub fn compound(&mut self, functor: Term, arguments: Vec<Pattern>) -> Result<Pattern, Diagnostic> {
        Pattern::compound(&mut self.terms, functor, arguments).map_err(|Overgrown| overgrown(self.item.span))
    }

    pub fn list(&mut self, parts: Vec<Pattern>, is_list: bool) -> Result<Pattern, Diagnostic> {
        let chained =
            if parts.len() < MAX_DEPTH.into() { chain(&mut self.terms, parts, is_list) } else { Err(Overgrown) };
        chained.map_err(|Overgrown| overgrown(self.item.span))
    }

    pub fn signature(&mut self, node: &Node) -> Result<Signature, Diagnostic> {
        let (name, arguments) = atom_parts(node)?;
        let has_arity = matches!(node.form, Form::Compound(..)) || !arguments.is_empty();
        Ok(Signature { name: self.terms.symbol(name), arity: has_arity.then_some(arguments.len()) })
    }

    pub fn unnamed_relation(&mut self) -> usize {
        self.relations.push(Relation::default());
        self.relations.len() - 1
    }

    pub fn named_relation(&mut self, signature: Signature) -> usize {
        *self.named.entry(signature).or_insert_with(|| {
            self.relations.push(Relation::default());
            self.relations.len() - 1
        })
    }

    /// A name that heads no rule is looked up in the state by Epilog, and is an empty relation in KIF.
    pub fn origin(&mut self, signature: Signature) -> Origin {
        if self.terms.dialect() == Dialect::Epilog && !self.named.contains_key(&signature) {
            return Origin::State;
        }
        Origin::Relation(self.named_relation(signature))
    }

    /// The call of `name` with `arity` holes.
    pub fn open_call(&mut self, name: &str, arity: usize) -> Call {
        let name = self.terms.symbol(name);
        let atom = if arity == 0 { Ok(name) } else { self.terms.compound(name, &vec![Term::HOLE; arity]) };
        let atom = atom.unwrap_or(Term::HOLE);
        Call { origin: self.origin(Signature::of(&self.terms, atom)), atom }
    }

    pub fn calls(&mut self, legal_arity: usize, update: super::Update) -> Calls {
        Calls {
            role: self.open_call("role", 1),
            init: self.open_call("init", 1),
            base: self.open_call("base", 1),
            legal: self.open_call("legal", legal_arity),
            terminal: self.open_call("terminal", 0),
            goal: self.open_call("goal", 2),
            control: self.open_call("control", 1),
            update,
        }
    }

    /// Defines `head :- body` for a head that the rulesheet names.
    pub fn define_named(&mut self, node: &Node, head: Pattern, body: Formula) -> Result<(), Diagnostic> {
        let signature = self.signature(node)?;
        self.mentions.heads.push((signature, node.span));
        let adds = ["init", "next"].map(|name| self.terms.find_symbol(name) == Some(signature.name));
        if signature.arity == Some(1) && (adds[0] || (adds[1] && self.terms.dialect() == Dialect::Kif)) {
            self.mentions.additions.extend(head.arguments(&self.terms).into_iter().map(|fact| (fact, node.span)));
        }
        let relation = self.named_relation(signature);
        self.define(relation, head, body)
    }

    fn query(&mut self, node: &Node) -> Result<Query, Diagnostic> {
        let body = match self.terms.dialect() {
            Dialect::Epilog => self.epilog_query(node)?,
            Dialect::Kif => self.kif_query(node)?,
        };
        let answered = body.binds();
        let variables = answered.iter().map(|&variable| self.item.variables[variable].clone()).collect();
        let head = self.compound(Term::TUPLE, answered.into_iter().map(Pattern::Variable).collect())?;
        let relation = self.unnamed_relation();
        self.define(relation, head, body)?;
        Ok(Query { call: Call { origin: Origin::Relation(relation), atom: Term::HOLE }, variables })
    }
}
