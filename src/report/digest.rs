//! One of many files, in all the formats that are asked for. It needs no source, and can be sent to another process.

use serde::{Deserialize, Serialize};

use super::junit::Suites;
use super::text::{self, Style};
use super::values::Notation;
use super::words::{self, counted};
use super::{json, proof};
use crate::source::{Code, Severity, Source};
use crate::verdict::{Check, Failure, Report, Run, Status, Verdict};

/// The diagnostics that say that a "holds" is worth less than it seems.
const RESERVATIONS: [Code; 5] =
    [Code::Vacuous, Code::FirstChoice, Code::NeverChecked, Code::NeverEnabled, Code::NoAlgorithm];
/// Of a longer run, a line shows only the last steps.
const MAX_STEPS: usize = 6;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Formats {
    pub json: bool,
    pub junit: bool,
    /// For the whole report as text: its style, and that of its diagnostics.
    pub full: Option<[Style; 2]>,
}

#[derive(Serialize, Deserialize)]
pub struct Digest {
    pub file: String,
    pub status: Status,
    /// The first thing that is wrong, or how much holds.
    pub gist: String,
    /// The first of each kind, as `code: message`.
    pub reservations: Vec<String>,
    /// Of each check, the worst over all runs. It is empty if no run came to its checks.
    pub checks: Vec<Status>,
    pub json: Option<String>,
    pub suites: Suites,
    /// The report, and its diagnostics.
    pub full: Option<[String; 2]>,
}

impl Digest {
    pub fn of(file: &str, source: &Source, report: &Report, formats: Formats) -> Self {
        let mut suites = Suites::default();
        if formats.junit {
            suites.add(file, source, report);
        }
        let in_run =
            |run: &Run, position: usize| run.checks.get(position).map_or_else(|| run.status(), Check::standing);
        let worst = |position| Status::worst(report.runs.iter().map(|run| in_run(run, position)));
        Self {
            file: file.to_owned(),
            status: report.status(),
            gist: gist(source, report),
            reservations: reservations(report),
            checks: (0..report.runs.iter().map(|run| run.checks.len()).max().unwrap_or(0)).map(worst).collect(),
            json: formats.json.then(|| json::file(file, source, report)),
            suites,
            full: formats.full.map(|[style, error_style]| {
                [text::report(source, report, style), text::diagnostics(source, &report.diagnostics, error_style)]
            }),
        }
    }
}

fn gist(source: &Source, report: &Report) -> String {
    let checks = || {
        let all = report.runs.iter().flat_map(|run| run.checks.iter().map(move |check| (run, check)));
        all.filter(|(_, check)| check.status() != Status::Skipped)
    };
    let holding = checks().filter(|(_, check)| check.status() == Status::Holds).count() as u64;
    let all = counted(checks().count() as u64, "check");
    let error = report.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
    match (report.status(), error) {
        (Status::Error, Some(error)) => {
            let line = error.span().map(|span| format!("{}: ", source.line_name(span)));
            format!("{}{}", line.unwrap_or_default(), error.message)
        }
        (Status::Holds, _) => all,
        (status, _) => match checks().find(|(_, check)| check.status() == status) {
            Some((run, check)) => {
                let share = if checks().count() == 1 { String::new() } else { format!("{holding} of {all} hold; ") };
                let constants = words::with_constants(if report.runs.len() > 1 { &run.constants } else { &[] });
                let (lead, evidence) = match &check.verdict {
                    Verdict::Fails(failure) if failure.assumed.is_some() => ("not proved: ", counterexample(failure)),
                    Verdict::Fails(failure) => ("", counterexample(failure)),
                    _ => ("", String::new()),
                };
                format!("{share}{}{constants}: {lead}{}{evidence}", check.name, words::findings(check))
            }
            None => report.runs.iter().find_map(|run| Some(run.rejected.as_ref()?.1.clone())).unwrap_or_default(),
        },
    }
}

/// `; input a = [1,0]; result 0`, or the actions of a run.
fn counterexample(failure: &Failure) -> String {
    let notation = Notation::SHORT;
    let steps = failure.trace.iter().flat_map(|trace| trace.steps.iter().skip(1)).map(|it| (&it.action, &it.arguments));
    let steps: Vec<_> = steps.chain(failure.action.iter().map(|(name, arguments)| (name, arguments))).collect();
    let last_steps = steps[steps.len().saturating_sub(MAX_STEPS)..].iter().map(|(name, it)| notation.call(name, it));
    let parts: [(&str, Vec<String>); 4] = [
        ("input", failure.inputs.iter().flat_map(|inputs| notation.bindings(inputs)).collect()),
        ("assumed", failure.assumed.iter().flat_map(|values| notation.bindings(values)).collect()),
        ("result", failure.fault.result.iter().map(|result| notation.value(result)).collect()),
        ("run", (steps.len() > MAX_STEPS).then(|| "…".into()).into_iter().chain(last_steps).collect()),
    ];
    let given = parts.into_iter().filter(|(_, items)| !items.is_empty());
    given.map(|(caption, items)| format!("; {caption} {}", items.join(", "))).collect()
}

fn reservations(report: &Report) -> Vec<String> {
    let first = |code: Code| {
        let diagnostic = report.diagnostics.iter().find(|diagnostic| diagnostic.code == code)?;
        Some(format!("{}: {}", code.name(), diagnostic.message))
    };
    let trusted = proof::trusted(report).into_iter().next().map(|name| format!("unproved: the contract of `{name}`"));
    RESERVATIONS.into_iter().filter_map(first).chain(trusted).collect()
}
