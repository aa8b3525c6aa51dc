//! `prove`: decides the verification conditions of operations, and whether systems' invariants are inductive.
//!
//! Invariant: a check holds only if every goal was decided to hold. Whatever else happens makes it incomplete.

mod bounded;
mod decide;
mod explain;
mod options;
mod plan;
mod prover;
mod question;
mod race;
mod rounds;
mod show;
mod smt;
mod solve;

pub use options::{Method, Options};
pub use plan::plan_operation;
pub use prover::prove as prove_target;
pub use smt::SolverKind;

use crate::base::control::Control;
use crate::check::attempt::attempt;
use crate::check::notes::never_checked;
use crate::check::selection::{self, Listed, Target};
use crate::check::sweep::{self, Checked};
use crate::check::{Context, Request};
use crate::source::{Diagnostic, Source};
use crate::specification::Specification;
use crate::validate::unbreakable_postconditions;
use crate::verdict::Report;

pub fn prove(source: &Source, request: &Request, options: &Options, control: &Control) -> Report {
    let (specification, diagnostics) = Specification::load(source);
    let Some(specification) = specification else { return Report::of_diagnostics(diagnostics) };
    let mut report = prove_loaded(source, &specification, request, options, control);
    report.diagnostics.splice(0..0, diagnostics);
    report
}

/// As [`prove`], for a specification that is already typed.
pub fn prove_loaded(
    source: &Source,
    specification: &Specification,
    request: &Request,
    options: &Options,
    control: &Control,
) -> Report {
    sweep::sweep(source, specification, request, control, |_, context| {
        let mut checked = prove_selected(context, options)?;
        checked.diagnostics.extend(never_checked(context, specification, &checked.checks));
        Ok(checked)
    })
}

fn prove_selected(context: Context, options: &Options) -> Result<Checked, Vec<Diagnostic>> {
    let mut checked = Checked::default();
    // Goals are added to it as theorems.
    let mut model = context.model.clone();
    for Listed { target, check, wanted } in selection::list(context.source, context.model, context.request)? {
        let (check, diagnostics) = match wanted {
            true => attempt(context.request, context.control, check, |control, diagnostics| {
                let check = prover::prove(Context { control, ..context }, options, &mut model, target, diagnostics);
                if let Target::Operation(id) = target {
                    diagnostics.extend(unbreakable_postconditions(context, context.model.operation(id)));
                }
                check
            }),
            false => (check, Vec::new()),
        };
        checked.checks.push(check);
        checked.diagnostics.extend(diagnostics);
    }
    Ok(checked)
}
