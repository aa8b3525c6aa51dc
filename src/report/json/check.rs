//! The document of `check`, `prove` and `validate`: runs, checks and their counts.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value as Json, json};

use super::document::{Digits, Document, to_line};
use super::stats::{profile, stats};
use super::verdict::{add_verdict, measured_trace};
use super::{diagnostics, named, placed};
use crate::report::{proof, validation};
use crate::source::Source;
use crate::verdict::{Check, CheckKind, Condition, Count, Counts, Report, Run, Status, Verdict};

/// The fields of `check`. These are structs, as a JSON value cannot hold a count of more than 64 bits.
#[derive(Serialize)]
pub struct Runs {
    runs: Vec<RunFields>,
}

#[derive(Serialize)]
struct RunFields {
    #[serde(flatten)]
    head: Json,
    checks: Vec<CheckFields>,
}

#[derive(Serialize)]
struct CheckFields {
    #[serde(flatten)]
    head: Json,
    /// `null` where the count is too large to know.
    #[serde(skip_serializing_if = "Option::is_none")]
    inputs: Option<Option<u128>>,
    #[serde(flatten)]
    search: Option<SearchFields>,
    #[serde(flatten)]
    results: Json,
}

#[derive(Serialize)]
struct SearchFields {
    states: Digits,
    transitions: Digits,
    depth: Option<u64>,
    #[serde(flatten)]
    rest: Searched,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Searched {
    Game {
        terminals: Digits,
    },
    System {
        deadlocks: Digits,
        cut: Digits,
        #[serde(serialize_with = "as_object")]
        actions: Vec<(String, Count)>,
        #[serde(skip_serializing_if = "Option::is_none")]
        shortest: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reduced: Option<bool>,
    },
}

fn as_object<S: Serializer>(counts: &[(String, Count)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(counts.iter().map(|(name, count)| (name, Digits(count.clone()))))
}

pub fn report(source: &Source, report: &Report) -> Document<Runs> {
    let runs = report.runs.iter().map(|each| run(source, each)).collect();
    Document::new(report.status(), diagnostics(source, &report.diagnostics), Runs { runs })
}

/// The document of one of many files, with its name.
pub fn file(file: &str, source: &Source, found: &Report) -> String {
    #[derive(Serialize)]
    struct Named<'n> {
        file: &'n str,
        #[serde(flatten)]
        document: Document<Runs>,
    }
    to_line(&Named { file, document: report(source, found) })
}

fn run(source: &Source, run: &Run) -> RunFields {
    let constants: Map<_, _> = run.constants.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
    let mut head = json!({"constants": constants, "status": run.status().name()});
    if let Some((_, reason)) = &run.rejected {
        head["reason"] = json!(reason);
    }
    if let Some(scope) = proof::scope(run) {
        head["scope"] = json!(scope);
    }
    if let Some(spans) = &run.never_ran {
        head["never_ran"] = spans.iter().map(|&span| placed(source, span, json!({}))).collect();
    }
    RunFields { head, checks: run.checks.iter().map(|each| check(source, each)).collect() }
}

fn check(source: &Source, check: &Check) -> CheckFields {
    let mut head = json!({"name": check.name, "kind": check.kind.name(), "status": check.status().name()});
    if check.status() == Status::Skipped {
        return CheckFields { head, inputs: None, search: None, results: json!({}) };
    }
    head["engine"] = json!(check.engine.name());
    head["seconds"] = json!(check.seconds);
    let inputs = match check.counts {
        Counts::Operation { inputs, .. } => Some(Some(inputs).filter(|&inputs| inputs < u128::MAX)),
        _ => None,
    };
    let mut results = counts(check);
    results["output"] = json!(check.output);
    if check.kind == CheckKind::System {
        results["printtraces"] = json!(check.printtraces);
        results["traces"] = check.traces.iter().map(measured_trace).collect();
    }
    if let Some(found) = &check.found {
        results["found"] = measured_trace(found);
    }
    if let Some(proof) = &check.proof {
        results["conditions"] = proof.conditions.iter().map(|each| condition(source, each)).collect();
        results["leans_on"] = json!(proof.leans_on);
        results["unproved"] = json!(proof.unproved);
    }
    if let Some(validation) = &check.validation {
        validation::add_fields(validation, &mut results);
    }
    add_verdict(source, &check.verdict, &mut results);
    if let (Some(at), Verdict::Incomplete(_)) = (&check.cut_at, &check.verdict) {
        results["cutoff"]["inputs"] = named(&at.inputs);
        at.in_loop.inspect(|&span| results["cutoff"]["loop"] = placed(source, span, json!({})));
    }
    results["stats"] = stats(&check.stats);
    if !check.stats.notes.is_empty() {
        results["stats"]["notes"] = diagnostics(source, &check.stats.notes).into();
    }
    if let Some(costs) = &check.stats.profile {
        results["stats"]["profile"] = profile(source, costs);
    }
    CheckFields { head, inputs, search: search(check), results }
}

fn search(check: &Check) -> Option<SearchFields> {
    let Counts::Search(counts) = &check.counts else { return None };
    let [states, transitions, deadlocks, cut] =
        [&counts.states, &counts.transitions, &counts.deadlocks, &counts.cut].map(|count| Digits(count.clone()));
    let (actions, shortest) = (counts.actions.clone(), (counts.has_detours || counts.is_reduced).then_some(false));
    let rest = match check.kind {
        CheckKind::Game => Searched::Game { terminals: deadlocks },
        _ => Searched::System { deadlocks, cut, actions, shortest, reduced: counts.is_reduced.then_some(true) },
    };
    Some(SearchFields { states, transitions, depth: counts.depth, rest })
}

fn condition(source: &Source, condition: &Condition) -> Json {
    let head = json!({"kind": condition.kind, "name": condition.name, "status": condition.status().name()});
    let mut fields = placed(source, condition.span, head);
    if let Some(at) = condition.at {
        fields["at"] = placed(source, at, json!({}));
    }
    fields["methods"] = json!(condition.methods);
    if condition.is_consequence {
        fields["consequence"] = json!(true);
    }
    if !condition.formulas.is_empty() {
        fields["formulas"] = json!(condition.formulas);
    }
    add_verdict(source, &condition.verdict, &mut fields);
    fields
}

fn counts(check: &Check) -> Json {
    match &check.counts {
        Counts::None | Counts::Search(_) => json!({}),
        Counts::Simulation { seed, runs, steps } => json!({"simulation": {"seed": seed, "runs": runs, "steps": steps}}),
        Counts::Replay { steps, taken } => json!({"replay": {"steps": steps, "taken": taken}}),
        Counts::Operation { checked, .. } => json!({"checked": checked}),
    }
}
