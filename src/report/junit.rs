//! JUnit XML: a suite for each file and run, and a test case for each check and each condition of a proof.
//!
//! Invariants: only a check that holds is a test that passed, and one that is incomplete is an `error`. No two cases
//! have one name, as GitLab keeps only the first of them, and so could hide a failure.

use std::path::{Component, Path};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::text::{self, Style};
use super::{markup, proof, words};
use crate::source::{Severity, Source, has_errors};
use crate::verdict::{Check, Condition, Report, Run, Status, Verdict};

#[derive(Default, Serialize, Deserialize)]
pub struct Suites(Vec<Suite>);

#[derive(Serialize, Deserialize)]
struct Suite {
    file: String,
    /// ` with N = 2` in a sweep, and otherwise empty.
    constants: String,
    cases: Vec<Case>,
}

#[derive(Serialize, Deserialize)]
struct Case {
    name: String,
    seconds: f64,
    problem: Option<Problem>,
    output: String,
}

#[derive(Serialize, Deserialize)]
struct Problem {
    /// `failure`, `error` or `skipped`.
    element: String,
    kind: String,
    message: String,
    details: String,
}

impl Suites {
    pub fn add(&mut self, file: &str, source: &Source, report: &Report) {
        if let Some(error) = report.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error) {
            let details = text::diagnostics(source, &report.diagnostics, Style::PLAIN);
            let problem = Problem::new("error", error.code.name(), error.message.clone(), details);
            self.suite(file, String::new()).cases.push(Case::unchecked(problem));
        }
        for run in &report.runs {
            let constants = if report.runs.len() > 1 { words::with_constants(&run.constants) } else { String::new() };
            let cases = match &run.rejected {
                // The file's own error has said it.
                Some(_) if report.runs.len() == 1 && has_errors(&report.diagnostics) => continue,
                Some((status, reason)) => vec![Case::unchecked(Problem::brief(*status, reason.clone()))],
                None => Case::of_run(source, run),
            };
            self.suite(file, constants).cases.extend(cases);
        }
    }

    pub fn append(&mut self, others: Self) {
        self.0.extend(others.0);
    }

    /// The last suite if it has this name, or else a new one.
    fn suite(&mut self, file: &str, constants: String) -> &mut Suite {
        if self.0.last().is_none_or(|last| last.file != file || last.constants != constants) {
            self.0.push(Suite { file: file.to_owned(), constants, cases: Vec::new() });
        }
        let last = self.0.len() - 1;
        &mut self.0[last]
    }

    pub fn render(&self) -> String {
        let totals = totals(self.0.iter().flat_map(|suite| &suite.cases));
        let has_several_files = self.0.iter().any(|suite| suite.file != self.0[0].file);
        let mut names = Names::default();
        let suites: String = self.0.iter().map(|suite| suite.render(has_several_files, &mut names)).collect();
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"riscal-rs\" {totals}>\n{suites}</testsuites>\n"
        )
    }
}

impl Suite {
    fn render(&self, names_its_file: bool, names: &mut Names) -> String {
        let Self { file, constants, cases } = self;
        let (name, totals) = (markup::escape(&format!("{file}{constants}")), totals(cases.iter()));
        let class = markup::escape(&class_name(file));
        let prefix = if names_its_file { format!("{file}: ") } else { String::new() };
        // Escaping can make two names equal, so it comes first.
        let mut name_of = |case: &Case| names.unique(markup::escape(&format!("{prefix}{}{constants}", case.name)));
        let cases: String = cases.iter().map(|case| case.render(&class, &name_of(case))).collect();
        format!("  <testsuite name=\"{name}\" {totals}>\n{cases}  </testsuite>\n")
    }
}

/// How often each name was asked for.
#[derive(Default)]
struct Names(FxHashMap<String, usize>);

impl Names {
    /// `name` the first time, and then `name #2` and so on. No name ends like that by itself.
    fn unique(&mut self, name: String) -> String {
        let count = self.0.entry(name.clone()).or_default();
        *count += 1;
        if *count == 1 { name } else { format!("{name} #{count}") }
    }
}

/// `specs.merge` for `specs/merge.txt`. Jenkins shows what follows the last dot as a class, and the rest as its package.
fn class_name(file: &str) -> String {
    let path = Path::new(file).with_extension("");
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    names.map(|name| name.as_os_str().to_string_lossy().replace('.', "_")).collect::<Vec<_>>().join(".")
}

fn totals<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let with = |element: &str| {
        cases.clone().flat_map(|case| &case.problem).filter(|problem| problem.element == element).count()
    };
    let (failures, errors, skipped) = (with("failure"), with("error"), with("skipped"));
    let (tests, seconds) = (cases.clone().count(), cases.fold(0.0, |sum, case| sum + case.seconds));
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}" time="{seconds:.3}""#)
}

impl Case {
    fn unchecked(problem: Problem) -> Self {
        Self { name: "(specification)".to_owned(), seconds: 0.0, problem: Some(problem), output: String::new() }
    }

    /// Overloads of one name are told apart by their lines.
    fn of_run(source: &Source, run: &Run) -> Vec<Self> {
        let mut overloads = FxHashMap::<&str, usize>::default();
        run.checks.iter().for_each(|check| *overloads.entry(&check.name).or_default() += 1);
        let name = |check: &Check| match overloads[check.name.as_str()] {
            1 => check.name.clone(),
            _ => format!("{} ({})", check.name, source.line_name(check.span)),
        };
        run.checks.iter().flat_map(|check| Self::all_of(source, run, check, &name(check))).collect()
    }

    /// The check, and then each of its conditions.
    fn all_of(source: &Source, run: &Run, check: &Check, name: &str) -> Vec<Self> {
        let of_condition = |condition: &Condition| {
            let message = proof::reason(condition).unwrap_or_else(|| "it was not decided".to_owned());
            let problem = match &condition.verdict {
                Verdict::Holds => None,
                Verdict::Fails(failure) => {
                    let details = text::failed_check(source, check, &run.constants, failure, Style::PLAIN);
                    Some(Problem::new("failure", condition.kind, message, details))
                }
                Verdict::Incomplete(_) | Verdict::Skipped => Some(Problem::brief(condition.status(), message)),
            };
            let name = format!("{name}: {} ({})", condition.name, proof::lines(source, condition));
            Self { name, seconds: 0.0, problem, output: condition.formulas.join("\n") }
        };
        let conditions = check.proof.iter().flat_map(|proof| &proof.conditions);
        std::iter::once(Self::of(source, run, check, name)).chain(conditions.map(of_condition)).collect()
    }

    fn of(source: &Source, run: &Run, check: &Check, name: &str) -> Self {
        let problem = match &check.verdict {
            Verdict::Holds => None,
            Verdict::Fails(failure) => {
                let details = text::failed_check(source, check, &run.constants, failure, Style::PLAIN);
                Some(Problem::new("failure", failure.fault.kind.name(), words::findings(check), details))
            }
            Verdict::Incomplete(_) => Some(Problem::brief(Status::Incomplete, words::findings(check))),
            Verdict::Skipped => Some(Problem::brief(Status::Skipped, "it has no `ensures`".to_owned())),
        };
        let output = proof::scope(run).unwrap_or_else(|| text::output(&check.output, Style::PLAIN));
        Self { name: name.to_owned(), seconds: check.seconds, problem, output }
    }

    /// `class` and `name` are escaped already.
    fn render(&self, class: &str, name: &str) -> String {
        let mut inner = self.problem.as_ref().map(Problem::render).unwrap_or_default();
        if !self.output.is_empty() {
            inner += &format!("<system-out>{}</system-out>", markup::escape(&self.output));
        }
        format!("    <testcase classname=\"{class}\" name=\"{name}\" time=\"{:.3}\">{inner}</testcase>\n", self.seconds)
    }
}

impl Problem {
    fn new(element: &str, kind: &str, message: String, details: String) -> Self {
        Self { element: element.to_owned(), kind: kind.to_owned(), message, details }
    }

    fn brief(status: Status, message: String) -> Self {
        let element = if matches!(status, Status::Skipped | Status::Excluded) { "skipped" } else { "error" };
        Self::new(element, status.name(), message, String::new())
    }

    fn render(&self) -> String {
        let Self { element, kind, .. } = self;
        let (message, details) = (markup::escape(&self.message), markup::escape(&self.details));
        // The schema gives `skipped` no type.
        let kind = if element == "skipped" { String::new() } else { format!(" type=\"{kind}\"") };
        format!("<{element}{kind} message=\"{message}\">{details}</{element}>")
    }
}
