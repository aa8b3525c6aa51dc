//! Which checks a request asks for, in file order.

use super::request::{Method, Request};
use crate::base::sort;
use crate::model::{Model, OperationId, OperationKind, System};
use crate::source::{Code, Diagnostic, Source, nearest};
use crate::specification::{ExpressionId, Specification};
use crate::syntax::ast::{self, DeclarationKind};
use crate::verdict::{Check, CheckKind, Verdict};

#[derive(Clone, Copy)]
pub enum Target<'m> {
    Operation(OperationId),
    System(&'m System),
}

impl Target<'_> {
    /// Its check, with a verdict and nothing else.
    pub fn check(self, model: &Model, verdict: Verdict) -> Check {
        let operation = match self {
            Self::System(system) => return Check::new(&system.name, system.span, CheckKind::System, verdict),
            Self::Operation(id) => model.operation(id),
        };
        let kind = match operation.kind {
            OperationKind::Function => CheckKind::Function,
            OperationKind::Predicate => CheckKind::Predicate,
            OperationKind::Theorem => CheckKind::Theorem,
            OperationKind::Procedure => CheckKind::Procedure,
        };
        Check::new(&operation.name, operation.span, kind, verdict)
    }
}

pub struct Listed<'m> {
    pub target: Target<'m>,
    /// How the report lists it if it does not run.
    pub check: Check,
    /// Otherwise it is listed as skipped.
    pub wanted: bool,
}

/// The names of the systems that are checked.
pub fn systems(source: &Source, specification: &Specification, request: &Request) -> Vec<String> {
    let checked = specification.systems().filter(|name| match request.names.is_empty() {
        true => source.imported_at(name.span).is_none(),
        false => request.names_system(&name.text),
    });
    checked.map(|name| name.text.clone()).collect()
}

/// Types the formula of `--find` in the one system that is checked.
pub fn goal(
    source: &mut Source,
    specification: &mut Specification,
    request: &Request,
) -> Result<Option<ExpressionId>, Vec<Diagnostic>> {
    let Some(formula) = &request.find else { return Ok(None) };
    let all = systems(source, specification, &Request::default());
    let [system] = &systems(source, specification, request)[..] else {
        let error = Diagnostic::error(Code::Usage, "`--find` needs exactly one system");
        let help = if all.is_empty() { "this file has none".into() } else { format!("name one of {}", all.join(", ")) };
        return Err(vec![error.help(help)]);
    };
    let span = source.append("--find", formula);
    specification.add_formula(source, span, system).map(Some)
}

/// Leaves out the other clauses of each system of which some are named.
pub fn keep_named_clauses(model: &mut Model, request: &Request) -> Result<(), Vec<Diagnostic>> {
    let mut errors = Vec::new();
    for system in &mut model.systems {
        let named = request.names.iter().filter_map(|name| name.strip_prefix(&system.name)?.strip_prefix('.'));
        let unknown = named.filter(|name| system.clause_names.iter().all(|(_, known)| known != name));
        errors.extend(unknown.map(|name| unknown_clause(system, name)));
        request.clauses_of(&system.name).inspect(|clauses| system.keep_clauses(clauses));
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

pub fn list<'m>(source: &Source, model: &'m Model, request: &Request) -> Result<Vec<Listed<'m>>, Vec<Diagnostic>> {
    let entry = |target: Target<'m>, wanted| Listed {
        target,
        check: Check { engine: request.engine, ..target.check(model, Verdict::Skipped) },
        wanted,
    };
    let operations = model.operations().filter(|(_, it)| it.member_arity.is_none()).map(|(id, operation)| {
        let has_claim = model.claims.contains(&operation.span);
        entry(Target::Operation(id), request.all || has_claim)
    });
    let systems = model.systems.iter().map(|system| entry(Target::System(system), true));
    let mut listed: Vec<Listed> = operations.chain(systems).collect();
    listed.retain(|entry| !request.names.is_empty() || source.imported_at(entry.check.span).is_none());
    sort::by_key(&mut listed, |entry| entry.check.span);
    let names = || listed.iter().map(|entry| entry.check.name.as_str());
    let is_clause =
        |name: &str| name.split_once('.').is_some_and(|(own, _)| model.systems.iter().any(|it| it.name == own));
    let unknown = request.names.iter().filter(|name| !is_clause(name) && names().all(|known| known != *name));
    let errors: Vec<Diagnostic> = unknown.map(|name| unknown_check(name, &names().collect::<Vec<_>>())).collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    if !request.names.is_empty() {
        listed.retain(|entry| match entry.target {
            Target::System(system) => request.names_system(&system.name),
            Target::Operation(_) => request.names.contains(&entry.check.name),
        });
        listed.iter_mut().for_each(|entry| entry.wanted = true);
    }
    if !matches!(request.method, Method::Search) {
        listed.retain(|entry| matches!(entry.target, Target::System(_)));
        if listed.is_empty() {
            let error = Diagnostic::error(Code::NothingToCheck, "there is no system to run");
            return Err(vec![error.help("`check --sample N` tries an operation on random inputs")]);
        }
    }
    if listed.iter().any(|entry| entry.wanted) { Ok(listed) } else { Err(vec![nothing_to_check(!listed.is_empty())]) }
}

/// Whether the file has no error, and nothing that is checked without being named. With `all`, every operation is.
pub fn is_library(source: &Source, all: bool) -> bool {
    let has_check = |it: &ast::Declaration| it.has_claim() || all && matches!(it.kind, DeclarationKind::Operation(_));
    let is_own = |declaration: &&ast::Declaration| source.file().span.contains(declaration.span);
    Specification::load(source).0.is_some_and(|it| !it.declarations().filter(is_own).any(has_check))
}

fn unknown_check(name: &str, known: &[&str]) -> Diagnostic {
    const MAX_LISTED: usize = 12;
    let help = match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if name.contains('=') => format!("to set a constant, write `-D {name}`"),
        None if known.is_empty() => "the file has no system and no operation".into(),
        None if known.len() > MAX_LISTED => format!("the file has {}, …", known[..MAX_LISTED].join(", ")),
        None => format!("the file has {}", known.join(", ")),
    };
    Diagnostic::error(Code::UnknownCheck, format!("there is no system or operation named `{name}`")).help(help)
}

fn unknown_clause(system: &System, name: &str) -> Diagnostic {
    let known: Vec<&str> = system.clause_names.iter().map(|(_, name)| name.as_str()).collect();
    let help = match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{}.{near}`?", system.name),
        None if known.is_empty() => "none of its clauses has a name; write `invariant Name: …;`".into(),
        None => format!("it has {}", known.join(", ")),
    };
    Diagnostic::error(Code::UnknownCheck, format!("`{}` has no clause named `{name}`", system.name)).help(help)
}

fn nothing_to_check(has_operations: bool) -> Diagnostic {
    let message = "there is nothing to check: the file has no system, no theorem and no operation with an `ensures`";
    Diagnostic::error(Code::NothingToCheck, message).help(match has_operations {
        true => "pass `--all` to run every operation on all its inputs, or name one",
        false => "add a `theorem` or a `shared system`",
    })
}
