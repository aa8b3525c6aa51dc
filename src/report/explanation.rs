//! A failure in words, the same on a terminal and on a page.

use super::changes;
use super::values::Notation;
use super::words::{count, counted};
use crate::model::{FailureKind, Value};
use crate::source::{Label, Source, Span};
use crate::syntax::lex;
use crate::syntax::token::Kind;
use crate::verdict::{Because, Check, Failure, Fault, Round, Trace, ValueNames};

/// Of a longer call stack, half of these are shown at each end.
const MAX_CALLS: usize = 8;
/// Witnesses of more characters stand below the source, where they can wrap.
const LONGEST_WITNESSES: usize = 48;

/// A caption, and items that may share a line.
pub type Detail = (&'static str, Vec<String>);

/// The message, and how far from the start it happens.
pub fn headline(failure: &Failure) -> String {
    let message = &named_message(&failure.fault);
    let Some(trace) = failure.trace.as_ref().filter(|trace| !trace.steps.is_empty()) else { return message.clone() };
    if trace.loop_start.is_some() {
        let Fault { because, value_names, .. } = &failure.fault;
        let witnesses = because.as_ref().and_then(|because| short_witnesses(value_names, because, Notation::SHORT));
        return witnesses.map_or_else(|| message.clone(), |witnesses| format!("{message} (for {witnesses})"));
    }
    match trace.length() {
        _ if failure.assumed.is_some() => format!("{message} (from a state that may be unreachable)"),
        length if failure.action.is_some() => format!("{message} (in step {})", count(length as u64 + 1)),
        0 => format!("{message} (in an initial state)"),
        length => format!("{message} (after {})", counted(length as u64, "step")),
    }
}

/// The message, with the name of the clause if it has one.
pub fn named_message(fault: &Fault) -> String {
    let Fault { message, name: Some(name), .. } = fault else { return fault.message.clone() };
    let false_clause = message.split_once(' ').and_then(|(_article, rest)| rest.split_once(" is false"));
    match (fault.kind, false_clause) {
        (FailureKind::Invariant | FailureKind::Transition | FailureKind::Ltl, Some((clause, rest))) => {
            format!("the {clause} `{name}` is false{rest}")
        }
        (FailureKind::Refinement, _) => message.clone(),
        _ => format!("{message}, in the clause `{name}`"),
    }
}

/// What to mark in the source, the most telling place first.
pub fn labels(source: &Source, fault: &Fault, notation: Notation) -> Vec<Label> {
    let verdict = match fault.kind {
        FailureKind::Deadlock | FailureKind::NoInitialState => "in this system",
        FailureKind::Refinement => "this does not hold",
        kind if is_about_a_formula(kind) => "false",
        _ => "here",
    };
    let Some(because) = &fault.because else {
        return vec![Label { span: fault.span, message: verdict.to_owned() }];
    };
    let label = |part: &Because| match short_witnesses(&fault.value_names, part, notation) {
        Some(witnesses) => Label { span: part.span, message: format!("{verdict} for {witnesses}") },
        None => Label { span: part.span, message: verdict.to_owned() },
    };
    let mut labels: Vec<_> = because.nested().map(label).collect();
    // A recursive predicate is false in the same place at every level.
    labels.dedup_by_key(|label| label.span);
    if source.line_at(fault.span.start) != source.line_at(because.span.start) {
        let first_line =
            Span { start: fault.span.start, end: fault.span.end.min(source.line_at(fault.span.start).end) };
        labels.push(Label { span: first_line, message: format!("in this {}", subject(fault.kind)) });
    }
    labels
}

/// `i = 0, j = 1`, if there are witnesses and they fit in a label.
fn short_witnesses(names: &ValueNames, part: &Because, notation: Notation) -> Option<String> {
    let text = notation.named_bindings(names, &part.witnesses).join(", ");
    (1..=LONGEST_WITNESSES).contains(&text.chars().count()).then_some(text)
}

fn is_about_a_formula(kind: FailureKind) -> bool {
    subject(kind) != "expression"
}

fn subject(kind: FailureKind) -> &'static str {
    use FailureKind::{Assertion, Invariant, LoopInvariant, Ltl, Postcondition, Precondition, Theorem, Transition};
    match kind {
        Invariant | Theorem | Precondition | Postcondition | Assertion => kind.name(),
        LoopInvariant => "loop invariant",
        Transition => "`transition` clause",
        Ltl => "temporal formula",
        _ => "expression",
    }
}

/// All but the trace and the advice.
pub fn details(source: &Source, failure: &Failure, notation: Notation) -> Vec<Detail> {
    let (fault, names) = (&failure.fault, &failure.fault.value_names);
    let bindings = |values| notation.named_bindings(names, values);
    let captions = std::iter::once("where").chain(std::iter::repeat("inside"));
    let mut details: Vec<Detail> = Vec::new();
    for (caption, part) in captions.zip(fault.because.iter().flat_map(Because::nested)) {
        details.extend(short_witnesses(names, part, notation).is_none().then(|| ("for", bindings(&part.witnesses))));
        details.push((caption, [operands(source, names, &part.operands, notation), bindings(&part.values)].concat()));
    }
    details.extend([
        ("input", failure.inputs.iter().flat_map(|inputs| notation.bindings(inputs)).collect()),
        ("assumed", failure.assumed.iter().flat_map(|values| notation.bindings(values)).collect()),
        ("result", fault.result.iter().map(|result| notation.value(result)).collect()),
        ("action", failure.action.iter().map(|(name, arguments)| notation.call(name, arguments)).collect()),
    ]);
    if let (Some(after), None) = (&fault.after, failure.whole_run().filter(|_| failure.action.is_some())) {
        details.push(("leads to", changes::whole(names, &after.state, notation)));
    }
    details.extend(fault.images.first().map(|image| ("image", bindings(image))));
    if let [old, new] = &fault.images[..] {
        details.push(("changes", changes::of_variables(names, old, new)));
    }
    details.extend(fault.round.iter().flat_map(|round| loop_details(source, names, round, notation)));
    // A lone call is the check's own, which `input` has shown.
    if fault.stack.len() > usize::from(failure.inputs.is_some()) {
        let captions = std::iter::once("calls").chain(std::iter::repeat(""));
        details.extend(captions.zip(calls(source, fault, notation).into_iter().map(|call| vec![call])));
    }
    details.retain(|(_, items)| !items.is_empty());
    details
}

/// `a[i] is 1`, once for each text.
pub fn operands(source: &Source, names: &ValueNames, operands: &[(Span, Value)], notation: Notation) -> Vec<String> {
    let mut items = Vec::new();
    for (span, value) in operands {
        let value = notation.for_variable(names, source.text(*span)).value(value);
        let item = format!("{} is {value}", one_line(source, *span));
        items.extend((!items.contains(&item)).then_some(item));
    }
    items
}

/// The text without its line breaks and comments.
pub fn one_line(source: &Source, span: Span) -> String {
    let mut text = source.text(span).to_owned();
    if text.contains("//") || text.contains("/*") {
        for comment in lex(source, span, &mut Vec::new()).iter().rev().filter(|token| token.kind == Kind::Comment) {
            text.replace_range(
                (comment.span.start - span.start) as usize..(comment.span.end - span.start) as usize,
                " ",
            );
        }
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn loop_details(source: &Source, names: &ValueNames, round: &Round, notation: Notation) -> [Detail; 3] {
    let line = source.line_name(round.span);
    let (when, caption) = match round.number {
        0 => (format!("on entry to the loop at {line}"), "with"),
        number => (format!("in round {} of the loop at {line}", count(number)), "after"),
    };
    let [before, after] = [&round.before, &round.after].map(|values| notation.named_bindings(names, values));
    [("loop", vec![when]), ("before", before), (caption, after)]
}

/// Innermost first.
fn calls(source: &Source, fault: &Fault, notation: Notation) -> Vec<String> {
    let calls = fault.stack.iter().map(|call| {
        let shown = notation.call(&call.name, &call.arguments);
        let in_file = source.file().span.contains(call.span) || source.imported_at(call.span).is_some();
        if in_file { format!("{shown}  {}", source.line_name(call.span)) } else { shown }
    });
    let mut calls: Vec<_> = calls.collect();
    let kept = calls.len().min(MAX_CALLS);
    let left_out = fault.calls_left_out + calls.len() - kept;
    if left_out > 0 {
        let gap = kept / 2..calls.len() - kept.div_ceil(2);
        calls.splice(gap, [format!("… {}", counted(left_out as u64, "more call"))]);
    }
    calls
}

/// A shell command that fails in the same way.
pub fn reproduction(source: &Source, failure: &Failure) -> Option<String> {
    Some(shell_command("eval", source, failure.reproduce.as_ref()?))
}

/// One of our commands, on the file of `source`.
pub fn shell_command(command: &str, source: &Source, arguments: &[String]) -> String {
    let file = source.file().name.as_str();
    let file = if file == crate::source::STANDARD_INPUT { "-" } else { file };
    let words = std::iter::once(file).chain(arguments.iter().map(String::as_str));
    format!("riscal-rs {command} {}", words.map(shell_word).collect::<Vec<_>>().join(" "))
}

/// Quoted for a POSIX shell. Double quotes would not do: `Color!red` is a history expansion in them.
fn shell_word(word: &str) -> String {
    let plain = !word.is_empty() && word.chars().all(|each| each.is_ascii_alphanumeric() || "-_./=,+:".contains(each));
    if plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// What makes the trace that `--find` has found end where it does.
pub fn met_goal(check: &Check) -> Option<String> {
    Some(format!("the last state meets `{}`", check.goal.as_ref()?.split_whitespace().collect::<Vec<_>>().join(" ")))
}

/// How a lasso goes on after its last step.
pub fn continuation(trace: &Trace) -> Option<String> {
    let (start, last) = (trace.loop_start?, trace.length());
    Some(match last - start {
        0 => format!("no action is enabled after step {last}, so the run stays there for ever"),
        1 => format!("step {last} changes nothing, and repeats for ever"),
        _ => format!(
            "step {last} leads back to the state of step {start}, so steps {} to {last} repeat for ever",
            start + 1
        ),
    })
}
