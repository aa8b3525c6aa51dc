//! A rulesheet that has been read and found to have a meaning.

use std::sync::Arc;

use super::interpreter::Interpreter;
use super::rules::{self, Call, Lifetime, Rules, Update};
use super::stop::{Fault, Stop};
use super::syntax::{self, Dialect, Form, Node};
use super::term::{Overgrown, Term, Terms};
use crate::base::control::Control;
use crate::base::sort;
use crate::source::{Code, Diagnostic, Severity, Source, Span};

/// The work that reading a rulesheet may spend on listing its roles, and again on its `base`.
const MAX_LOAD_STEPS: u64 = 2_000_000;

pub struct Rulesheet {
    pub(super) items: Vec<Node>,
    pub(super) rules: Arc<Rules>,
    pub(super) terms: Terms,
    pub(super) roles: Vec<Term>,
    /// For each role, the call for its goal values.
    pub(super) goal_calls: Vec<Call>,
    /// The query of `--find`.
    pub(super) sought: Option<Call>,
}

/// Reads the file of `source`. There is no rulesheet if one of the diagnostics is an error.
pub fn load(source: &Source, dialect: Dialect) -> (Option<Rulesheet>, Vec<Diagnostic>) {
    let (sheet, diagnostics) = match syntax::parse_sheet(source, source.file().span, dialect) {
        Ok(items) => Rulesheet::from_items(dialect, items, None),
        Err(error) => (None, vec![error]),
    };
    match syntax::damage(source, dialect, sheet.is_none()) {
        Some(cause) => (None, vec![cause]),
        None => (sheet, [syntax::look_alikes(source, dialect), diagnostics].concat()),
    }
}

/// Why a query has no answers to give.
#[derive(Debug)]
pub enum QueryError {
    Refused(Vec<Diagnostic>),
    Stopped(Stop),
}

pub struct Answer {
    /// The query, with the values in place of its variables.
    pub instance: String,
    /// By the variable's name.
    pub values: Vec<(String, String)>,
}

impl Rulesheet {
    pub(super) fn from_items(
        dialect: Dialect,
        items: Vec<Node>,
        sought: Option<Node>,
    ) -> (Option<Self>, Vec<Diagnostic>) {
        let (lowered, mut diagnostics) = rules::lower(dialect, &items, sought.as_slice());
        let Some(lowered) = lowered else { return (None, diagnostics) };
        let rules = Arc::new(lowered.rules);
        let mut interpreter = Interpreter::new(Arc::clone(&rules), lowered.terms, Control::default());
        interpreter.max_steps = MAX_LOAD_STEPS;
        let start = items.first().map_or(Span::default(), |item| item.span);
        let (roles, goal_calls) = match roles(&mut interpreter, &rules, start) {
            Ok(roles) => roles,
            Err(error) => return (None, vec![error]),
        };
        let terms = interpreter.terms.clone();
        // `base` is only a hint, so one that cannot be listed is no fault.
        if let Ok(base @ [_, ..]) = interpreter.ask_values(rules.calls.base).as_deref() {
            diagnostics.extend(rules::outside_base(&interpreter.terms, base, &lowered.additions));
        }
        for call in [rules.calls.legal, rules.calls.terminal].into_iter().filter(|&call| rules.place_of(call).is_none())
        {
            let message = format!("no fact or rule defines `{}`", terms.show(call.atom));
            diagnostics.push(Diagnostic::warning(Code::UndefinedRelation, message).label(start, "in this rulesheet"));
        }
        sort::by_key(&mut diagnostics, Diagnostic::span);
        let sought = lowered.queries.first().map(|query| query.call);
        (Some(Self { items, rules, terms, roles, goal_calls, sought }), diagnostics)
    }

    /// The same rulesheet, whose positions tell where `query` has an answer. The diagnostics are the query's own.
    pub fn seeking(self, query: Node) -> (Option<Self>, Vec<Diagnostic>) {
        let span = query.span;
        let (sheet, mut diagnostics) = Self::from_items(self.dialect(), self.items, Some(query));
        diagnostics.retain(|it| it.severity == Severity::Error || it.span().is_some_and(|at| span.contains(at)));
        let reads_moves =
            |sheet: &Self| sheet.sought.is_some_and(|it| sheet.rules.lifetime(it.origin) == Lifetime::Move);
        if sheet.as_ref().is_some_and(reads_moves) {
            let error =
                Diagnostic::error(Code::MisplacedKeyword, "`--find` looks at states, so it cannot ask for moves");
            return (None, vec![error.label(span, "this depends on `does`")]);
        }
        (sheet, diagnostics)
    }

    /// A warning for each relation in `query` that can never hold.
    pub fn unknown_relations(&self, query: &Node) -> Vec<Diagnostic> {
        let (_, mut diagnostics) = rules::lower(self.dialect(), &self.items, std::slice::from_ref(query));
        diagnostics
            .retain(|it| it.code == Code::UndefinedRelation && it.span().is_some_and(|at| query.span.contains(at)));
        diagnostics
    }

    pub fn dialect(&self) -> Dialect {
        self.terms.dialect()
    }

    pub fn role_names(&self) -> Vec<String> {
        self.roles.iter().map(|&role| self.terms.show(role)).collect()
    }

    /// Where the first item stands: the place of a fault that no one rule has.
    pub fn start(&self) -> Span {
        self.items[0].span
    }

    pub fn goal_place(&self) -> Span {
        self.rules.place_of(self.rules.calls.goal).unwrap_or(self.start())
    }

    /// What `base` lists, if that can be found quickly.
    pub(super) fn base_facts(&self) -> Vec<String> {
        let mut interpreter = self.interpreter(&Control::default());
        interpreter.max_steps = MAX_LOAD_STEPS;
        let facts = interpreter.ask_values(self.rules.calls.base).unwrap_or_default();
        facts.into_iter().map(|fact| interpreter.terms.show(fact)).collect()
    }

    /// How many moves make one step: one of each role in KIF, and one in all in Epilog.
    pub fn seats(&self) -> usize {
        match self.dialect() {
            Dialect::Epilog => 1,
            Dialect::Kif => self.roles.len(),
        }
    }

    /// The atom by which the rules see that `seat` makes a move.
    pub(super) fn move_atom(&self, terms: &mut Terms, seat: usize, made: Term) -> Result<Term, Overgrown> {
        match self.rules.calls.update {
            Update::Replace { does, .. } => terms.compound(does, &[self.roles[seat], made]),
            Update::Change { .. } => Ok(made),
        }
    }

    pub(super) fn interpreter(&self, control: &Control) -> Interpreter {
        Interpreter::new(Arc::clone(&self.rules), self.terms.clone(), control.clone())
    }

    /// For each query, its answers among `facts`, in the order found. `terms` made the facts.
    pub(super) fn answer(
        &self,
        queries: &[Node],
        facts: &[Term],
        terms: &Terms,
        control: &Control,
    ) -> Result<Vec<Vec<Answer>>, QueryError> {
        let (lowered, mut diagnostics) = rules::lower(self.dialect(), &self.items, queries);
        diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
        let mut lowered = lowered.ok_or(QueryError::Refused(diagnostics))?;
        let state: Result<Vec<Term>, _> = facts.iter().map(|&fact| lowered.terms.import(terms, fact)).collect();
        let mut state = state.map_err(|Overgrown| QueryError::Stopped(Fault::overgrown(None).into()))?;
        state.sort_unstable();
        let mut interpreter = Interpreter::new(Arc::new(lowered.rules), lowered.terms, control.clone());
        interpreter.set_state(state.into_iter()).map_err(QueryError::Stopped)?;
        let instances = |(node, query): (&Node, &rules::Query)| {
            let answers = interpreter.ask_atoms(query.call).map_err(QueryError::Stopped)?;
            Ok(answers.into_iter().map(|answer| instance(node, query, &interpreter.terms, answer)).collect())
        };
        queries.iter().zip(&lowered.queries).map(instances).collect()
    }
}

fn instance(node: &Node, query: &rules::Query, terms: &Terms, answer: Term) -> Answer {
    let values = query.variables.iter().zip(terms.arguments(answer));
    let values: Vec<_> = values.map(|((name, _), &value)| (name.to_string(), terms.show(value))).collect();
    let value = |variable: &Node| {
        let Form::Variable(name) = &variable.form else { return None };
        let is_it = |(known, span): &(Box<str>, Span)| match terms.dialect() {
            Dialect::Epilog => known == name && (&**name != "_" || *span == variable.span),
            Dialect::Kif => known.eq_ignore_ascii_case(name),
        };
        query.variables.iter().position(is_it).map(|at| values[at].1.clone())
    };
    Answer { instance: node.substitute(&value).to_string(), values }
}

fn roles(interpreter: &mut Interpreter, rules: &Rules, start: Span) -> Result<(Vec<Term>, Vec<Call>), Diagnostic> {
    let endless = || {
        let place = rules.place_of(rules.calls.role).unwrap_or(start);
        Diagnostic::error(Code::TooLarge, "the roles cannot be listed").label(place, "this computes too much")
    };
    let roles = interpreter.ask_values(rules.calls.role).map_err(|_| endless())?;
    if roles.is_empty() {
        let example = if interpreter.terms.dialect() == Dialect::Kif { "(role white)" } else { "role(white)" };
        return Err(Diagnostic::error(Code::NoRole, "the game has no role")
            .label(start, "in this rulesheet")
            .help(format!("name each player by a fact such as `{example}`")));
    }
    let goal = rules.calls.goal;
    let functor = interpreter.terms.functor(goal.atom);
    let call =
        |&role: &Term| interpreter.terms.compound(functor, &[role, Term::HOLE]).map(|atom| Call { atom, ..goal });
    let calls = roles.iter().map(call).collect::<Result<_, _>>().map_err(|Overgrown| endless())?;
    Ok((roles, calls))
}
