//! Why something does not hold: a cutoff, or a failure with its trace.

use serde_json::{Value as Json, json};

use super::{named, operands, placed};
use crate::base::control::Cutoff;
use crate::report::words;
use crate::source::Source;
use crate::verdict::to_json as value;
use crate::verdict::{Because, Failure, Fault, Shown, State, Trace, Verdict};

/// Adds `failure` or `cutoff` to an object, where the verdict has one.
pub fn add_verdict(source: &Source, verdict: &Verdict, fields: &mut Json) {
    match verdict {
        Verdict::Fails(found) => fields["failure"] = failure(source, found),
        Verdict::Incomplete(why) => fields["cutoff"] = cutoff(why),
        Verdict::Holds | Verdict::Skipped => {}
    }
}

pub fn cutoff(cutoff: &Cutoff) -> Json {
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
    json!({"kind": kind, "cause": cause, "message": words::cutoff(cutoff)})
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

pub fn measured_trace(way: &Trace) -> Json {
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
