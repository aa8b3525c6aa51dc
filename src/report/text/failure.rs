//! A failure: the place in the source, the values there, the way to it, and what to try next.

use super::layout::{Table, wrap};
use super::snippet::snippet;
use super::style::{Style, Tone, escape_controls};
use super::trace::trace;
use crate::report::explanation::{self, Detail};
use crate::report::values::Notation;
use crate::report::words::with_constants;
use crate::source::{Label, Source, Span};
use crate::verdict::{Because, Check, Counts, Failure, Fault};

const CAPTION_WIDTH: usize = 12;

/// The failure of an evaluation, or another that has no trace.
pub fn failure(source: &Source, failure: &Failure, style: Style) -> String {
    let title = format!("fails[{}]", failure.fault.kind.name());
    cause(source, &title, failure, style) + &advice(source, failure, style)
}

pub fn failed_check(
    source: &Source,
    check: &Check,
    constants: &[(String, i64)],
    failure: &Failure,
    style: Style,
) -> String {
    let title = format!("{} fails{}", escape_controls(&check.name), with_constants(constants));
    let way = failure.whole_run().map(|way| {
        let caption = match (way.loop_start, &failure.action) {
            _ if failure.assumed.is_some() => "From a state that meets the invariants, but may be unreachable:",
            (Some(_), _) => "An endless run that breaks it:",
            _ if matches!(check.counts, Counts::Simulation { .. }) => "A random run that leads there, shrunk:",
            _ if matches!(check.counts, Counts::Replay { .. }) => "The recorded run still leads there:",
            _ if matches!(&check.counts, Counts::Search(counts) if counts.has_detours) => {
                "A run that leads there; among so many states, a shorter one may have been missed:"
            }
            _ if check.is_reduced() => "A run that leads there; it is real, but without --reduce it may be shorter:",
            _ if failure.fault.after.is_some() => "A shortest run whose last step does that:",
            (None, Some(_)) => "A shortest run to the state in which that action starts:",
            (None, None) => "A shortest run that leads there:",
        };
        format!("\n  {caption}\n{}", trace(check, &way, style))
    });
    cause(source, &title, failure, style) + &way.unwrap_or_default() + &advice(source, failure, style)
}

/// For an editor, which marks the places itself: those places, and the text that goes with the first.
pub fn failure_without_source(source: &Source, check: &Check, failure: &Failure) -> (Vec<Label>, String) {
    let (style, notation) = (Style::PLAIN, Notation::new(false));
    let labels = explanation::labels(source, &failure.fault, notation);
    let witnesses = failure.fault.because.as_ref().filter(|_| labels[0].message.contains(" for "));
    let lines = witnesses.map(|_| format!("  {}\n", labels[0].message)).into_iter();
    let lines = lines.chain([captioned(explanation::details(source, failure, notation), style)]);
    let lines = lines.chain(failure.whole_run().map(|way| trace(check, &way, style)));
    let text = lines.chain(failure.hints.iter().map(|hint| format!("help: {hint}\n"))).collect();
    (labels, text)
}

/// Why the formula at `span` is false; nothing, if there is no more to say than that.
pub fn why_false(source: &Source, fault: Fault, span: Span, style: Style) -> String {
    let is_whole = |part: &Because| part.span == span && part.within.is_none();
    if fault.because.as_ref().is_none_or(|part| is_whole(part) && part.operands.is_empty() && part.values.is_empty()) {
        return String::new();
    }
    place_and_values(source, &fault.into(), style)
}

fn cause(source: &Source, title: &str, failure: &Failure, style: Style) -> String {
    let headline = style.paint(Tone::Strong, escape_controls(&explanation::headline(failure)));
    format!("{}: {headline}\n{}", style.paint(Tone::Bad, title), place_and_values(source, failure, style))
}

fn place_and_values(source: &Source, failure: &Failure, style: Style) -> String {
    let notation = Notation::new(style.full);
    let place = snippet(source, &explanation::labels(source, &failure.fault, notation), Tone::Bad, style);
    place + &captioned(explanation::details(source, failure, notation), style)
}

fn advice(source: &Source, failure: &Failure, style: Style) -> String {
    let hints = failure.hints.iter().map(|hint| ("help", hint.clone()));
    let rerun = explanation::reproduction(source, failure).map(|command| ("rerun", command));
    let line = |(caption, text): (&str, String)| {
        format!("  {}: {}\n", style.paint(Tone::Remark, caption), escape_controls(&text))
    };
    hints.chain(rerun).map(line).collect()
}

fn captioned(details: Vec<Detail>, style: Style) -> String {
    let mut table = Table::new(2);
    for (caption, items) in details {
        let lines =
            wrap(items.iter().map(|item| escape_controls(item)), ", ", style.width.saturating_sub(CAPTION_WIDTH));
        for (row, line) in lines.into_iter().enumerate() {
            table.push([format!("  {}", style.paint(Tone::Faint, if row == 0 { caption } else { "" })), line]);
        }
    }
    table.render()
}
