//! A student's file, and its marks for one choice of the task's constants.

use super::{Rules, operation, system};
use crate::check::Context;
use crate::check::attempt::attempt;
use crate::check::selection::{Listed, Target};
use crate::check::sweep::Checked;
use crate::lower::{DeadEnds, Lowered, Rejection};
use crate::model::{Model, Type, Value};
use crate::source::{Code, Diagnostic, Source, Span};
use crate::specification::{Define, Specification};
use crate::verdict::{Check, Verdict};

pub struct Submission {
    specification: Specification,
    /// Those of its `check:` comments.
    defaults: Vec<Define>,
}

/// A task and a submission in one model.
#[derive(Clone, Copy)]
pub struct Pair<'p> {
    lowered: &'p Lowered,
    specification: &'p Specification,
    /// Its file is the submission.
    source: &'p Source,
}

impl Submission {
    /// Parses and types the source's file, which sees nothing else of that source. A missing body costs only the mark of
    /// its own operation.
    pub fn load(source: &Source) -> (Option<Self>, Vec<Diagnostic>) {
        let mut alone = source.clone();
        alone.imports = None;
        let (specification, diagnostics) = Specification::load_contracts(&alone);
        let defaults = Define::with_comments(source, &[]).unwrap_or_default();
        let diagnostics = diagnostics.iter().find_map(refused_import).map_or(diagnostics, |refusal| vec![refusal]);
        (specification.map(|specification| Self { specification, defaults }), diagnostics)
    }

    /// `context` has the task's model, and `settable` the constants of the task that `-D` may set.
    pub fn mark(
        &self,
        task: &Lowered,
        settable: &[&str],
        exercises: Vec<Listed>,
        context: Context,
        rules: &Rules,
    ) -> Result<Checked, Vec<Diagnostic>> {
        let (Context { source, request, control, .. }, specification) = (context, &self.specification);
        let constants = self.constants(&task.model, settable);
        let lower = |dead_ends| {
            let control = control.with_timeout(request.timeout);
            specification.lower_as_submission(task, dead_ends, source, &constants, &control)
        };
        let (mut for_operations, mut for_systems, mut checked) = (None, None, Checked::default());
        for Listed { target, check: listed, .. } in exercises {
            let lowered = match target {
                Target::Operation(_) => for_operations.get_or_insert_with(|| lower(DeadEnds::Fail)),
                Target::System(_) => for_systems.get_or_insert_with(|| lower(DeadEnds::End)),
            };
            let (check, diagnostics) = match lowered {
                Ok(lowered) => attempt(request, control, listed.clone(), |control, diagnostics| {
                    let (pair, context) = (Pair { lowered, specification, source }, Context { control, ..context });
                    let marked = match target {
                        Target::Operation(id) => operation::mark(pair, id, context, rules, diagnostics),
                        Target::System(system) => system::mark(pair, system, context, rules, diagnostics),
                    };
                    marked.map_or_else(
                        |misfit| Check { verdict: misfit.into(), ..listed.clone() },
                        |check| Check { kind: listed.kind, ..check },
                    )
                }),
                Err(Rejection::Cut(cutoff)) => {
                    (Check { verdict: Verdict::Incomplete(cutoff.clone()), ..listed }, Vec::new())
                }
                // Only the task can exclude a run.
                Err(Rejection::Axiom(error)) => return Err(vec![error.clone()]),
                Err(Rejection::Error(errors)) => return Err(errors.clone()),
            };
            checked.checks.push(check);
            checked.diagnostics.extend(diagnostics);
        }
        Ok(checked)
    }

    /// What `-D` could set in both files has the task's value. Any other `val N:ℕ;` has that of its comment, or else
    /// that of the task's `N`.
    fn constants(&self, task: &Model, settable: &[&str]) -> Vec<(String, i64)> {
        let without_value = self.specification.without_value();
        let value = |name: &str| {
            let of_task = task.constants.iter().find_map(|constant| match constant.value {
                Value::Int(value) if constant.name == name => Some(value),
                _ => None,
            });
            let default = self.defaults.iter().find(|define| define.name == name).map(|define| define.values[0]);
            if settable.contains(&name) {
                of_task
            } else {
                default.or(of_task.filter(|_| without_value.contains(&name)))
            }
        };
        self.specification.settable().into_iter().filter_map(|name| Some((name.to_owned(), value(name)?))).collect()
    }
}

/// The errors that follow from a missing import would only mislead.
fn refused_import(error: &Diagnostic) -> Option<Diagnostic> {
    let span = error.span().filter(|_| error.code == Code::Import)?;
    let refusal = Diagnostic::error(Code::Import, "a submission imports nothing").label(span, "");
    Some(refusal.help("copy the declarations that it needs into this file"))
}

impl<'p> Pair<'p> {
    pub fn model(self) -> &'p Model {
        &self.lowered.model
    }

    pub fn is_submitted(self, name: Span) -> bool {
        self.source.file().span.contains(name)
    }

    /// Whether a value of one type can be given for the other, with at most a range test.
    pub fn agree(self, one: &Type, other: &Type) -> bool {
        self.specification.agree(self.lowered, self.source, one, other)
    }
}
