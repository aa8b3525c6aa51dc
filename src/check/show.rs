//! `--show`: expressions that are evaluated in each state of a trace, to be its columns.

use super::context::Context;
use super::request::Request;
use crate::analysis::CaseNames;
use crate::eval::{Choices, Evaluator, Stop};
use crate::lower::Lowered;
use crate::model::{Formula, Value};
use crate::source::{Code, Diagnostic, Source};
use crate::specification::{ExpressionId, Specification};
use crate::verdict::{Check, Shown, Verdict};

/// The steps of the evaluator that one cell may take.
const BUDGET: u64 = 1 << 22;

/// An expression, in one system that has all its names.
pub struct Column<Expression> {
    system: String,
    text: String,
    expression: Expression,
}

/// Types each expression in each of `systems`. One that fits none of them is an error.
pub fn typed(
    source: &mut Source,
    specification: &mut Specification,
    request: &Request,
    systems: &[String],
) -> Result<Vec<Column<ExpressionId>>, Vec<Diagnostic>> {
    if systems.is_empty() && !request.show.is_empty() {
        let error = Diagnostic::error(Code::Usage, "`--show` chooses the columns of a trace, but no system is checked");
        return Err(vec![error.help("only a system has traces")]);
    }
    let (mut columns, mut errors) = (Vec::new(), Vec::new());
    for written in &request.show {
        let (span, text) = (source.append("--show", written), written.split_whitespace().collect::<Vec<_>>().join(" "));
        let mut refusals = Vec::new();
        for system in systems {
            match specification.add_expression(source, span, Some(system)) {
                Ok(expression) => columns.push(Column { system: system.clone(), text: text.clone(), expression }),
                Err(diagnostics) => refusals.push(diagnostics),
            }
        }
        if refusals.len() == systems.len() {
            // The system that knows most of its names is likely to be the one that was meant.
            let unknown = |errors: &Vec<Diagnostic>| errors.iter().filter(|it| it.code == Code::UnknownName).count();
            errors.extend(refusals.into_iter().min_by_key(unknown).unwrap_or_default());
        }
    }
    if errors.is_empty() { Ok(columns) } else { Err(errors) }
}

impl Column<ExpressionId> {
    pub fn lower(
        &self,
        specification: &Specification,
        lowered: &Lowered,
        source: &Source,
    ) -> Result<Column<Formula>, Vec<Diagnostic>> {
        let expression = specification.formula(lowered, source, self.expression)?;
        Ok(Column { system: self.system.clone(), text: self.text.clone(), expression })
    }
}

/// Fills in the columns of every trace of a system's check. What they print is dropped.
pub fn add_columns(context: Context, columns: &[Column<Formula>], check: &mut Check) {
    let columns: Vec<_> = columns.iter().filter(|column| column.system == check.name).collect();
    let system = context.model.systems.iter().find(|system| system.name == check.name);
    let Some(system) = system.filter(|_| !columns.is_empty()) else { return };
    let names = CaseNames::new(context.model, system);
    let cases = |column: &&Column<Formula>| Some((column.text.clone(), names.of(&column.expression.body.ty)?.clone()));
    check.value_names.extend(columns.iter().filter_map(cases));
    // The check may have used up its time, and still have a trace.
    let control = context.control.renewed(context.request.timeout);
    let cell = |column: &Column<Formula>, state: &[Value]| {
        let mut evaluator = Evaluator::new(context.model, Choices::First, &control).terse().with_budget(BUDGET);
        let value = evaluator.value(&column.expression, state).map_err(|stop| match stop {
            Stop::Fault(fault) => fault.message,
            Stop::Cut(cutoff) => cutoff.reason().unwrap_or("it takes too long").to_owned(),
            Stop::NoOutcome => "it has no value".to_owned(),
        });
        Shown { expression: column.text.clone(), value }
    };
    let (failing, after) = match &mut check.verdict {
        Verdict::Fails(failure) => (failure.trace.as_mut(), failure.fault.after.as_deref_mut()),
        _ => (None, None),
    };
    let traces = check.traces.iter_mut().chain(&mut check.found).chain(failing);
    for step in traces.flat_map(|trace| &mut trace.steps).chain(after) {
        step.shown = columns.iter().map(|column| cell(column, &step.values)).collect();
    }
}
