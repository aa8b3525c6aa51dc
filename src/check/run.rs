//! Runs the selected checks of a specification, for each combination of its constants.

use super::attempt::attempt;
use super::context::Context;
use super::notes::{Coverage, dead_ends, first_choices, never_checked};
use super::request::Request;
use super::reuse::Reuse;
use super::selection::{self, Listed, Target};
use super::sweep::{Checked, sweep};
use super::system::{self, Extras};
use super::{cluster, operation, show};
use crate::base::control::Control;
use crate::eval::Reached;
use crate::model::Formula;
use crate::source::{Code, Diagnostic, Source, Span};
use crate::specification::Specification;
use crate::symmetry::{Group, Scalars};
use crate::verdict::{Check, Report, Verdict};

/// Checks a specification. The expressions of `--find` and `--show` are appended to `source`.
pub fn check(source: &mut Source, request: &Request, control: &Control) -> Report {
    if source.text(source.file().span).trim().is_empty() {
        let empty = Diagnostic::error(Code::NothingToCheck, "there is nothing to check: the file is empty");
        return Report::of_diagnostics(vec![empty.help("has it been saved?")]);
    }
    let (specification, diagnostics) = Specification::load(source);
    let Some(mut specification) = specification else { return Report::of_diagnostics(diagnostics) };
    let mut report = check_loaded(source, &mut specification, request, control);
    report.diagnostics.splice(0..0, diagnostics);
    report
}

/// As [`check`], for a specification that is already typed.
pub fn check_loaded(
    source: &mut Source,
    specification: &mut Specification,
    request: &Request,
    control: &Control,
) -> Report {
    let goal = match selection::goal(source, specification, request) {
        Ok(goal) => goal,
        Err(diagnostics) => return Report::of_diagnostics(diagnostics),
    };
    let checked_systems = selection::systems(source, specification, request);
    let columns = match show::typed(source, specification, request, &checked_systems) {
        Ok(columns) => columns,
        Err(diagnostics) => return Report::of_diagnostics(diagnostics),
    };
    let used = specification.used_names();
    let mut reuse = Reuse::new(source, specification, request);
    let mut systems = 0;
    sweep(source, specification, request, control, |lowered, context| {
        let goal = goal.map(|goal| specification.formula(lowered, source, goal)).transpose()?;
        let scalars = request.symmetry.iter().map(|name| Scalars::named(name, lowered.types(), context.model));
        let scalars = scalars.collect::<Result<Vec<_>, _>>().map_err(|error| vec![error])?;
        let columns = columns.iter().map(|column| column.lower(specification, lowered, source));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let mut checked = check_selected(context, goal.as_ref(), &scalars, &mut reuse, &mut systems)?;
        for check in &mut checked.checks {
            check.is_helper = used.contains(&check.span);
            show::add_columns(context, &columns, check);
        }
        checked.diagnostics.extend(never_checked(context, specification, &checked.checks));
        checked.diagnostics.extend(first_choices(context, &checked.checks));
        Ok(checked)
    })
}

/// `systems` counts those of all runs so far, searched or not, so that every sitting numbers their checkpoints alike.
fn check_selected(
    context: Context,
    goal: Option<&Formula>,
    scalars: &[Scalars],
    reuse: &mut Reuse,
    systems: &mut usize,
) -> Result<Checked, Vec<Diagnostic>> {
    let mut checked = Checked::default();
    let mut coverage = context.request.coverage.then(|| Coverage::new(context.model));
    let listed = selection::list(context.source, context.model, context.request)?;
    let symmetries = listed.iter().map(|entry| match entry.target {
        Target::System(system) if entry.wanted && !scalars.is_empty() => {
            Group::prove(context.model, system, goal, scalars).map(Some)
        }
        _ => Ok(None),
    });
    let symmetries = symmetries.collect::<Result<Vec<_>, _>>().map_err(|refusal| vec![refusal])?;
    for (entry, symmetry) in listed.into_iter().zip(symmetries) {
        let extras = Extras { goal, symmetry: symmetry.as_ref(), number: *systems, ..Extras::default() };
        let target = entry.target;
        *systems += usize::from(matches!(target, Target::System(_)));
        let (check, diagnostics) = match reuse.earlier(entry.check.span) {
            Some(earlier) => earlier,
            None if !entry.wanted => (entry.check, Vec::new()),
            None => {
                // Coverage counts only checks that hold, so then each has probes of its own.
                let own = coverage.is_some().then(|| Reached::new(context.model));
                let context = Context { reached: own.as_ref().unwrap_or(context.reached), ..context };
                let (check, diagnostics) = check_one(context, entry, extras);
                reuse.offer(&check, &diagnostics);
                coverage.iter_mut().for_each(|coverage| coverage.add(target, &check, context.reached));
                (check, diagnostics)
            }
        };
        checked.checks.push(check);
        checked.diagnostics.extend(diagnostics);
    }
    // Of an imported file, little is meant to run.
    let own = |spans: Vec<Span>| spans.into_iter().filter(|&span| context.source.imported_at(span).is_none()).collect();
    checked.never_ran = coverage.map(|coverage| own(coverage.never_ran()));
    Ok(checked)
}

fn check_one(
    context: Context,
    Listed { target, check: listed, .. }: Listed,
    extras: Extras,
) -> (Check, Vec<Diagnostic>) {
    attempt(context.request, context.control, listed.clone(), |control, diagnostics| {
        let context = Context { control, ..context };
        let check = match cluster::start_together(context, &listed).map(|()| target) {
            Err(cutoff) => Check { verdict: Verdict::Incomplete(cutoff), ..listed },
            Ok(Target::Operation(id)) => operation::check(context, id, diagnostics),
            Ok(Target::System(system)) => system::check(context, system, extras, diagnostics),
        };
        if matches!(check.verdict, Verdict::Holds) {
            diagnostics.extend(dead_ends::note(context, target));
        }
        check
    })
}
