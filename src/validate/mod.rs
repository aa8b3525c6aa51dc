//! `validate`: questions about the contract of an operation, whose body is never run for them.
//!
//! Each question becomes a predicate of the model (`contract`), which `check` decides on its usual engines. The
//! evaluator then finds the results that go with the deciding input (`results`).
//!
//! Invariant: an answer about all inputs comes only from a check that holds. Anything less leaves the question open.

mod contract;
mod results;
mod unbreakable;
mod validator;

pub use unbreakable::unbreakable_postconditions;

use crate::base::control::Control;
use crate::check::attempt::attempt;
use crate::check::selection::{self, Listed, Target};
use crate::check::sweep::{Checked, sweep};
use crate::check::{Context, Request};
use crate::source::{Code, Diagnostic, Source};
use crate::specification::Specification;
use crate::verdict::Report;

/// Questions the contracts that `request` names, or all. `with_table` also lists the admitted results of each input.
pub fn validate(source: &Source, request: &Request, with_table: bool, control: &Control) -> Report {
    let (specification, mut diagnostics) = Specification::load_contracts(source);
    diagnostics.retain(|diagnostic| diagnostic.code != Code::NoBody);
    let Some(specification) = specification else { return Report::of_diagnostics(diagnostics) };
    // A contract speaks of every choice, and whether an operation is selected is decided here.
    let request = Request { nondet: true, all: true, ..request.clone() };
    let mut report = sweep(source, &specification, &request, control, |_, context| validate_all(context, with_table));
    report.diagnostics.splice(0..0, diagnostics);
    report
}

fn validate_all(context: Context, with_table: bool) -> Result<Checked, Vec<Diagnostic>> {
    let Context { source, model, request, control, .. } = context;
    let listed = match selection::list(source, model, request) {
        Err(errors) if errors.iter().all(|error| error.code == Code::NothingToCheck) => Vec::new(),
        listed => listed?,
    };
    let mut selected = Vec::new();
    for Listed { target, check, .. } in listed {
        match target {
            Target::Operation(id) if contract::is_written(model.operation(id)) => selected.push((id, check)),
            _ if request.names.is_empty() => {}
            // One of its overloads has one.
            _ if model.operations().any(|(_, it)| it.name == check.name && contract::is_written(it)) => {}
            _ => return Err(vec![no_contract(&format!("`{}` has no", check.name)).label(check.span, "")]),
        }
    }
    if selected.is_empty() {
        return Err(vec![no_contract("no operation has a")]);
    }
    let mut checked = Checked::default();
    // The questions are added to it.
    let mut extended = model.clone();
    for (id, listed) in selected {
        let (check, diagnostics) = attempt(request, control, listed.clone(), |control, diagnostics| {
            validator::validate(Context { control, ..context }, &mut extended, id, with_table, listed, diagnostics)
        });
        checked.checks.push(check);
        checked.diagnostics.extend(diagnostics);
    }
    Ok(checked)
}

fn no_contract(subject: &str) -> Diagnostic {
    Diagnostic::error(Code::NothingToCheck, format!("there is nothing to validate: {subject} `requires` or `ensures`"))
        .help("`validate` questions the contract of a `fun`, `pred` or `proc`; `check` decides theorems and systems")
}
