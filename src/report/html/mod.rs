//! One page that needs nothing but a browser. The report is in it as JSON, and the script in `page/` draws it.
//!
//! Invariant: a user's text reaches the page only through that JSON and the title, and the script sets it as text.
//! `page/src/data.d.ts` describes the JSON.

mod execution;
mod messages;
mod omissions;
mod shapes;
mod sweep;
mod trace;
mod validation;

use serde_json::{Value as Json, json};

use self::sweep::Sweep;
use super::values::Notation;
use super::{changes, explanation, markup, proof, words};
use crate::source::{Label, Source, Span};
use crate::verdict::{Check, Condition, Count, Counts, Failure, Report, Run, StateGraph, Verdict};

/// A larger state graph is not drawn.
pub const MAX_STATES: usize = 500;
const MAX_OUTPUT_LINES: usize = 1000;

const STYLE: &str = concat!(
    include_str!("../../../page/style/base.css"),
    include_str!("../../../page/style/results.css"),
    include_str!("../../../page/style/stepper.css"),
    include_str!("../../../page/style/values.css"),
    include_str!("../../../page/style/pictures.css"),
);
const MODULES: &[&str] = &[
    include_str!("../../../page/src/dom.js"),
    include_str!("../../../page/src/layout.js"),
    include_str!("../../../page/src/excerpt.js"),
    include_str!("../../../page/src/values.js"),
    include_str!("../../../page/src/charts.js"),
    include_str!("../../../page/src/sweep.js"),
    include_str!("../../../page/src/graph.js"),
    include_str!("../../../page/src/sequence.js"),
    include_str!("../../../page/src/columns.js"),
    include_str!("../../../page/src/controls.js"),
    include_str!("../../../page/src/stepper.js"),
    include_str!("../../../page/src/execution.js"),
    include_str!("../../../page/src/source.js"),
    include_str!("../../../page/src/validation.js"),
    include_str!("../../../page/src/results.js"),
    include_str!("../../../page/src/place.js"),
    include_str!("../../../page/src/theme.js"),
    include_str!("../../../page/src/main.js"),
];

pub fn render(source: &Source, report: &Report) -> String {
    let title = markup::escape(&format!("{}: {}", source.file().name, report.status().name()));
    // With no `<` in it, nothing in the data can end its element.
    let data = data(source, report).to_string().replace('<', "\\u003c");
    // Joined into one module, they need not import each other.
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    format!(include_str!("../../../page/template.html"), title = title, style = STYLE, data = data, script = script)
}

fn data(source: &Source, report: &Report) -> Json {
    let slow = report.runs.last().into_iter().flat_map(|run| &run.checks).flat_map(|check| &check.stats.notes);
    let diagnostics = report.diagnostics.iter().chain(slow).map(|diagnostic| {
        json!({
            "severity": diagnostic.severity.name(),
            "code": diagnostic.code.name(),
            "message": diagnostic.message,
            "help": diagnostic.help,
            "marks": marks(source, &diagnostic.labels),
        })
    });
    let sweep = Sweep::new(&report.runs);
    let runs = report.runs.iter().enumerate().map(|(number, each)| run(source, &sweep, number, each));
    let file = source.file();
    let mut data = json!({"file": file.name, "source": source.text(file.span), "status": report.status().name()});
    let imported = |piece: Span| json!({"file": source.piece_at(piece.start).name, "source": source.text(piece)});
    data["imports"] = source.imported().iter().map(|file| imported(file.piece)).collect();
    data["diagnostics"] = diagnostics.collect();
    data["sweep"] = sweep.to_json();
    data["runs"] = runs.collect();
    data
}

fn marks(source: &Source, labels: &[Label]) -> Vec<Json> {
    labels.iter().filter_map(|label| mark(source, label.span, &label.message)).collect()
}

/// `None` for a place outside the file and its imports, such as one in the formula of `--find`.
fn mark(source: &Source, span: Span, message: &str) -> Option<Json> {
    let is_in_a_file = source.file().span.contains(span) || source.imported_at(span).is_some();
    is_in_a_file.then(|| super::json::placed(source, span, json!({"message": message})))
}

fn run(source: &Source, sweep: &Sweep, number: usize, run: &Run) -> Json {
    let never_ran =
        run.never_ran.as_ref().map(|spans| spans.iter().filter_map(|&span| mark(source, span, "never ran")));
    let mut fields = json!({
        "constants": run.constants.iter().map(|(name, value)| (name, value.to_string())).collect::<Vec<_>>(),
        "setting": sweep.setting(number),
        "status": run.status().name(),
        "reason": run.rejected.as_ref().map(|(_, reason)| reason),
        "coverage": run.never_ran.as_ref().filter(|spans| spans.is_empty()).map(|_| words::full_coverage(run)),
        "scope": proof::scope(run),
        "neverRan": never_ran.map(Vec::from_iter),
    });
    let checks = run.checks.iter().enumerate().map(|(position, each)| {
        let detailed = sweep.is_detailed(number, position);
        let mut fields = check(source, each, detailed);
        fields["isChanged"] = json!(sweep.changes_at(number, position));
        fields["omissions"] = match detailed {
            true => omissions::of_detailed(each).into(),
            false => omissions::of_late_run(each, &sweep.setting(number)).into(),
        };
        fields
    });
    fields["checks"] = checks.collect();
    fields
}

fn check(source: &Source, check: &Check, detailed: bool) -> Json {
    let mut fields = json!({
        "name": check.name,
        "kind": check.kind.name(),
        "status": check.status().name(),
        "isHelper": check.is_helper,
        "findings": words::findings(check),
        "time": words::duration(check.seconds),
        "fallback": check.stats.fallback,
        "printtraces": check.printtraces,
        "output": check.output[..check.output.len().min(MAX_OUTPUT_LINES)],
        "outputLeftOut": check.output.len().saturating_sub(MAX_OUTPUT_LINES),
    });
    match &check.counts {
        Counts::None | Counts::Replay { .. } => {}
        Counts::Simulation { runs, .. } => fields["size"] = json!({"count": runs, "unit": "runs"}),
        Counts::Operation { checked, .. } => fields["size"] = json!({"count": checked, "unit": "inputs"}),
        Counts::Search(counts) => {
            fields["size"] = json!({"count": approximately(&counts.states), "unit": "states"});
            fields["statesByDepth"] = json!(counts.states_by_depth);
            fields["actions"] =
                counts.actions.iter().map(|(name, count)| json!([name, approximately(count)])).collect();
        }
    }
    if let Verdict::Fails(found) = &check.verdict {
        fields["failure"] = failure(source, found);
        let run = found.execution.as_ref().filter(|run| detailed && !run.events.is_empty());
        fields["execution"] = json!(run.map(|run| execution::execution(source, run)));
    }
    if let Some(proof) = &check.proof {
        fields["conditions"] = proof.causes_first().into_iter().map(|each| condition(source, each)).collect();
    }
    if let Some(validation) = &check.validation {
        fields["contract"] = validation::contract(validation, detailed);
    }
    let graph = check.graph.as_ref().filter(|graph| detailed && graph.states.len() <= MAX_STATES);
    if let Some(graph) = graph {
        fields["graph"] = state_graph(check, graph);
    }
    fields["traces"] = if detailed { trace::all(check, graph) } else { json!([]) };
    fields
}

fn condition(source: &Source, condition: &Condition) -> Json {
    json!({
        "name": condition.name,
        "status": condition.status().name(),
        "lines": proof::lines(source, condition),
        "reason": proof::reason(condition),
        "methods": condition.methods.join(", "),
        "formulas": condition.formulas,
    })
}

fn failure(source: &Source, failure: &Failure) -> Json {
    let notation = Notation::new(false);
    json!({
        "headline": explanation::headline(failure),
        "marks": marks(source, &explanation::labels(source, &failure.fault, notation)),
        "details": explanation::details(source, failure, notation),
        "hints": failure.hints,
        "rerun": explanation::reproduction(source, failure),
    })
}

fn state_graph(check: &Check, graph: &StateGraph) -> Json {
    let labels = graph.states.iter().map(|state| changes::whole(&check.value_names, state, Notation::SHORT).join("\n"));
    let edges =
        graph.edges.iter().map(|(from, (action, arguments), to)| (from, Notation::SHORT.call(action, arguments), to));
    json!({"states": labels.collect::<Vec<_>>(), "initial": graph.initial, "edges": edges.collect::<Vec<_>>()})
}

/// The page's script has no larger integers.
fn approximately(count: &Count) -> Json {
    u64::try_from(count.saturated()).map_or_else(|_| json!(count.saturated() as f64), Json::from)
}
