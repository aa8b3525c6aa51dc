//! The documents of `--json`. A field, once released, keeps its name and meaning.

use std::io;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value as Json, json};

use crate::base::control::Cutoff;
use crate::model::Value;
use crate::source::{Diagnostic, Source, Span};
use crate::verdict::to_json as value;
use crate::verdict::{
    Because, Check, CheckKind, Condition, Count, Counts, Evaluation, Failure, Fault, Named, PartCost, Profile, Report,
    Run, Shown, State, Stats, Status, Trace, VariableCost, Verdict,
};

const FORMAT: u32 = 1;

/// What every command's document starts with, followed by the command's own `fields`.
#[derive(Serialize)]
pub struct Document<Fields> {
    format: u32,
    status: &'static str,
    diagnostics: Vec<Json>,
    #[serde(flatten)]
    fields: Fields,
}

impl<Fields: Serialize> Document<Fields> {
    /// `fields` is a struct, a JSON object, or `()` for none.
    pub fn new(status: Status, diagnostics: Vec<Json>, fields: Fields) -> Self {
        Self { format: FORMAT, status: status.name(), diagnostics, fields }
    }

    /// The document on one line.
    pub fn to_line(&self) -> String {
        to_line(self)
    }
}

fn to_line(document: &impl Serialize) -> String {
    let mut line = Vec::new();
    document
        .serialize(&mut serde_json::Serializer::with_formatter(&mut line, WithDigits))
        .expect("a document's keys are strings");
    String::from_utf8(line).expect("JSON is text") + "\n"
}

/// A number of any length. Serde has none, so it is handed over as the bytes of its digits.
struct Digits(Count);

impl Serialize for Digits {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0.to_string().as_bytes())
    }
}

/// JSON that is written already, and is handed over in the same way.
pub struct Verbatim(pub String);

impl Serialize for Verbatim {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0.trim_end().as_bytes())
    }
}

/// Writes [`Digits`] and [`Verbatim`] as they are.
struct WithDigits;

impl serde_json::ser::Formatter for WithDigits {
    fn write_byte_array<W: ?Sized + io::Write>(&mut self, writer: &mut W, digits: &[u8]) -> io::Result<()> {
        writer.write_all(digits)
    }
}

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

/// The fields of `eval`.
pub fn evaluation(source: &Source, evaluation: &Evaluation, nondet: bool) -> Json {
    let mut fields = json!({});
    if let Some(first) = evaluation.values.first() {
        fields["value"] = value(first);
    }
    if nondet {
        fields["values"] = evaluation.values.iter().map(value).collect();
    }
    fields["output"] = json!(evaluation.output);
    if let Some(execution) = &evaluation.execution {
        fields["trace"] = execution.events.iter().map(|each| super::execution::to_json(source, each)).collect();
    }
    add_verdict(source, &evaluation.verdict, &mut fields);
    fields
}

pub(super) fn operands(source: &Source, operands: &[(Span, Value)]) -> Json {
    operands.iter().map(|(span, each)| (source.text(*span), value(each))).collect()
}

/// For a document about several files.
pub fn file_diagnostics(file: &str, source: &Source, found: &[Diagnostic]) -> Vec<Json> {
    let mut list = diagnostics(source, found);
    list.iter_mut().for_each(|diagnostic| diagnostic["file"] = file.into());
    list
}

pub fn diagnostics(source: &Source, diagnostics: &[Diagnostic]) -> Vec<Json> {
    diagnostics.iter().map(|each| diagnostic(source, each)).collect()
}

fn diagnostic(source: &Source, diagnostic: &Diagnostic) -> Json {
    let mut fields = json!({
        "severity": diagnostic.severity.name(),
        "code": diagnostic.code.name(),
        "message": diagnostic.message,
    });
    if let Some(span) = diagnostic.span() {
        fields["file"] = json!(source.piece_at(span.start).name);
        fields = placed(source, span, fields);
        let labels = diagnostic.labels.iter();
        fields["labels"] = labels.map(|label| placed(source, label.span, json!({"message": label.message}))).collect();
    }
    if let Some(help) = &diagnostic.help {
        fields["help"] = json!(help);
    }
    if let Some(fix) = &diagnostic.fix {
        fields["fix"] = placed(source, fix.span, json!({"replacement": fix.replacement}));
    }
    fields
}

/// `fields`, with where `span` starts and where it has ended.
pub(super) fn placed(source: &Source, span: Span, mut fields: Json) -> Json {
    let (start, end) = (source.position(span.start), source.position(span.end));
    if source.imported_at(span).is_some() {
        fields["file"] = json!(source.piece_at(span.start).name);
    }
    fields["line"] = json!(start.line);
    fields["column"] = json!(start.column);
    fields["end_line"] = json!(end.line);
    fields["end_column"] = json!(end.column);
    fields
}

fn run(source: &Source, run: &Run) -> RunFields {
    let constants: Map<_, _> = run.constants.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
    let mut head = json!({"constants": constants, "status": run.status().name()});
    if let Some((_, reason)) = &run.rejected {
        head["reason"] = json!(reason);
    }
    if let Some(scope) = super::proof::scope(run) {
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
        super::validation::add_fields(validation, &mut results);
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

/// Adds `failure` or `cutoff` to an object, where the verdict has one.
pub fn add_verdict(source: &Source, verdict: &Verdict, fields: &mut Json) {
    match verdict {
        Verdict::Fails(found) => fields["failure"] = failure(source, found),
        Verdict::Incomplete(why) => fields["cutoff"] = cutoff(why),
        Verdict::Holds | Verdict::Skipped => {}
    }
}

fn counts(check: &Check) -> Json {
    match &check.counts {
        Counts::None | Counts::Search(_) => json!({}),
        Counts::Simulation { seed, runs, steps } => json!({"simulation": {"seed": seed, "runs": runs, "steps": steps}}),
        Counts::Replay { steps, taken } => json!({"replay": {"steps": steps, "taken": taken}}),
        Counts::Operation { checked, .. } => json!({"checked": checked}),
    }
}

pub fn stats(stats: &Stats) -> Json {
    let number = |figure: f64| if figure.fract() == 0.0 { json!(figure as i64) } else { json!(figure) };
    let figures = stats.figures.iter().map(|&(name, figure)| (name, number(figure)));
    let names = [("search", stats.search), ("tier", stats.tier)];
    figures
        .chain(names.into_iter().filter_map(|(key, name)| Some((key, json!(name?)))))
        .chain(stats.fallback.iter().map(|why| ("fallback", json!(why))))
        .collect()
}

fn profile(source: &Source, profile: &Profile) -> Json {
    let variables = profile.variables.iter().map(|VariableCost { name, span, bits, layout, description }| {
        placed(source, *span, json!({"name": name, "bits": bits, "layout": layout, "description": description}))
    });
    let parts = |are_actions: bool| {
        let parts = profile.parts.iter().filter(|part| part.transitions.is_some() == are_actions);
        let part = |part: &PartCost| {
            let mut fields =
                json!({"name": part.name, "share": profile.share(part), "seconds_per_state": part.seconds});
            part.transitions.inspect(|&transitions| fields["transitions"] = json!(transitions));
            placed(source, part.span, fields)
        };
        parts.map(part).collect::<Json>()
    };
    json!({
        "state_bits": profile.state_bits(),
        "variables": variables.collect::<Json>(),
        "actions": parts(true),
        "invariants": parts(false),
        "sampled_states": profile.sampled,
        "seconds_per_state": profile.search_seconds,
    })
}

pub(super) fn cutoff(cutoff: &Cutoff) -> Json {
    let cause = match cutoff {
        Cutoff::Interrupted => "interrupt",
        Cutoff::Timeout => "timeout",
        Cutoff::MaxStates => "max-states",
        Cutoff::Memory | Cutoff::MemoryWanted(_) => "memory",
        Cutoff::Depth => "depth",
        Cutoff::Limit(_) => "limit",
        Cutoff::Io(_) => "io",
        Cutoff::Unsupported(_) => "unsupported",
        Cutoff::Inconclusive(_) => "inconclusive",
        Cutoff::Bug(_) => "internal",
    };
    // Format 1 has five kinds, and programs may rely on there being no more.
    let kind = if matches!(cause, "interrupt" | "timeout" | "max-states" | "memory") { cause } else { "other" };
    json!({"kind": kind, "cause": cause, "message": super::words::cutoff(cutoff)})
}

fn failure(source: &Source, failure: &Failure) -> Json {
    let mut fields = fault(source, &failure.fault);
    if let Some(inputs) = &failure.inputs {
        fields["inputs"] = named(inputs);
    }
    if let Some(values) = &failure.assumed {
        fields["assumed"] = named(values);
    }
    if let Some(status) = failure.input_status {
        fields["input_status"] = json!(status.name());
    }
    if let Some((action, arguments)) = &failure.action {
        fields["action"] = json!(action);
        fields["args"] = named(arguments);
    }
    if let Some(way) = &failure.trace {
        fields["length"] = json!(way.length());
        fields["trace"] = trace(way);
    }
    if let Some(arguments) = &failure.reproduce {
        fields["reproduce"] = json!(arguments);
    }
    if !failure.hints.is_empty() {
        fields["hints"] = json!(failure.hints);
    }
    fields
}

fn fault(source: &Source, fault: &Fault) -> Json {
    let mut fields = placed(source, fault.span, json!({"kind": fault.kind.name(), "message": fault.message}));
    if let Some(name) = &fault.name {
        fields["name"] = json!(name);
    }
    if let Some(after) = &fault.after {
        fields["after"] = state(&after.state);
    }
    if !fault.images.is_empty() {
        fields["images"] = fault.images.iter().map(named).collect();
    }
    if let Some(part) = &fault.because {
        fields["because"] = because(source, part);
    }
    if let Some(result) = &fault.result {
        fields["result"] = value(result);
    }
    if !fault.stack.is_empty() {
        let calls =
            fault.stack.iter().map(|call| (call.span, json!({"name": call.name, "args": named(&call.arguments)})));
        fields["stack"] = calls.map(|(span, call)| placed(source, span, call)).collect();
        fields["calls_left_out"] = json!(fault.calls_left_out);
    }
    if let Some(round) = &fault.round {
        let variables = json!({"number": round.number, "before": named(&round.before), "after": named(&round.after)});
        fields["round"] = placed(source, round.span, variables);
    }
    fields
}

fn because(source: &Source, because: &Because) -> Json {
    let mut fields = placed(source, because.span, json!({"text": source.text(because.span)}));
    let names = because.witnesses.iter().chain(&because.values);
    fields["values"] = names.map(|(name, each)| (name.as_str(), value(each))).collect();
    fields["operands"] = operands(source, &because.operands);
    if let Some(inner) = &because.within {
        fields["within"] = self::because(source, inner);
    }
    fields
}

fn measured_trace(way: &Trace) -> Json {
    Json::from_iter([("length", json!(way.length())), ("trace", trace(way))])
}

pub fn trace(trace: &Trace) -> Json {
    let steps = trace.steps.iter().map(|step| {
        let shown = (!step.shown.is_empty()).then(|| ("shown", step.shown.iter().map(shown).collect()));
        let fields = [("action", json!(step.action)), ("args", named(&step.arguments)), ("state", state(&step.state))];
        Json::from_iter(fields.into_iter().chain(shown))
    });
    Json::from_iter([("loop", json!(trace.loop_start)), ("steps", steps.collect())])
}

fn shown(cell: &Shown) -> (&str, Json) {
    (&cell.expression, cell.value.as_ref().map_or_else(|why| json!({"#failure": why}), value))
}

fn state(state: &State) -> Json {
    match state {
        State::Variables(variables) => named(variables),
        State::Facts(facts) => json!(facts),
    }
}

pub(super) fn named(values: &Named) -> Json {
    values.iter().map(|(name, each)| (name.as_str(), value(each))).collect()
}
