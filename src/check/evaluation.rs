//! `eval`: the value of one expression.

use super::context::Context;
use super::request::Request;
use super::sweep::{Checked, sweep};
use crate::base::control::{Control, Cutoff};
use crate::eval::Choices;
use crate::model::{Formula, Value};
use crate::source::{Code, Diagnostic, Source, has_errors};
use crate::specification::{Define, Specification};
use crate::verdict::{Evaluation, Extent, Verdict};

/// Evaluates `expression`, which is appended to `source`.
pub fn evaluate(source: &mut Source, expression: &str, request: &Request, control: &Control) -> Evaluation {
    let (specification, diagnostics) = Specification::load(source);
    let mut result = Evaluation { diagnostics, ..Verdict::Skipped.into() };
    let Some(mut specification) = specification else { return result };
    let span = source.append("expression", expression);
    let prepared = specification.add_expression(source, span, None).and_then(|id| Ok((id, one_run(source, request)?)));
    let (id, request) = match prepared {
        Ok(prepared) => prepared,
        Err(errors) => {
            result.diagnostics.extend(errors);
            return result;
        }
    };
    result.diagnostics.extend_from_slice(specification.warnings(id));
    let control = control.with_timeout(request.timeout);
    let report = sweep(source, &specification, &request, &control, |lowered, context| {
        let formula = specification.formula(lowered, source, id)?;
        let found = context.evaluation(&formula, &[], Choices::every_if(request.nondet), request.recorded);
        result = Evaluation { diagnostics: std::mem::take(&mut result.diagnostics), ..found };
        Ok(Checked::default())
    });
    result.diagnostics.extend(report.diagnostics);
    if matches!(result.verdict, Verdict::Skipped) && !has_errors(&result.diagnostics) {
        result.verdict = Verdict::Incomplete(control.cutoff().unwrap_or(Cutoff::Timeout));
    }
    result
}

impl Context<'_> {
    /// The different values of a formula, with so much of a record of how they came about.
    pub fn evaluation(
        &self,
        formula: &Formula,
        inputs: &[Value],
        choices: Choices,
        recorded: Option<Extent>,
    ) -> Evaluation {
        let mut evaluator = self.evaluator(choices);
        let (outcome, execution) = match recorded.map(|extent| evaluator.recorded_values(formula, inputs, extent)) {
            Some((outcome, execution)) => (outcome, Some(execution)),
            None => (evaluator.values(formula, inputs), None),
        };
        let (mut values, verdict) = match outcome {
            Ok(values) => (values, Verdict::Holds),
            Err(stop) => (Vec::new(), self.verdict(stop, |_| {})),
        };
        let mut seen = rustc_hash::FxHashSet::default();
        values.retain(|value| seen.insert(value.clone()));
        Evaluation { values, output: evaluator.take_output(), execution, ..verdict.into() }
    }
}

/// The request with one value for each constant: where a comment gives several, the first.
fn one_run(source: &Source, request: &Request) -> Result<Request, Vec<Diagnostic>> {
    if let Some(Define { name, values }) = request.defines.iter().find(|define| define.values.len() > 1) {
        let error = Diagnostic::error(Code::Usage, format!("`eval` takes one value for `{name}`"));
        return Err(vec![error.help(format!("pass `-D {name}={}`", values[0]))]);
    }
    let mut defines = Define::with_comments(source, &request.defines).map_err(|error| vec![error])?;
    defines.iter_mut().for_each(|define| define.values.truncate(1));
    Ok(Request { defines, ..request.clone() })
}
