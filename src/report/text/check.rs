//! One run: what each check printed or found, and then a line for each.

use super::failure::failed_check;
use super::layout::{Table, wrap};
use super::profile::{profile, slow_paths};
use super::snippet::place;
use super::style::{Style, Tone, escape_controls};
use super::trace::trace;
use crate::report::explanation::met_goal;
use crate::report::words::{self, count, counted, with_constants};
use crate::source::{Source, Span};
use crate::verdict::{Check, Run, Status, Verdict};

const MAX_OUTPUT_LINES: usize = 100;
const MAX_PRINTTRACES: usize = 3;
const MAX_SKIPPED_NAMES: usize = 12;
const MAX_NEVER_RAN: usize = 50;

/// Paragraphs, some of them empty.
pub fn run(source: &Source, run: &Run, style: Style) -> Vec<String> {
    let mut paragraphs = details(source, run, style);
    paragraphs.extend(run.never_ran.as_ref().map(|spans| coverage(source, run, spans, style)));
    paragraphs.extend(run.checks.iter().map(|check| profile(check, &run.constants, style)));
    paragraphs.push(slow_paths(source, run.checks.iter(), style));
    paragraphs.push(summary(run, style));
    paragraphs
}

/// All that the run's checks printed or found.
pub fn details(source: &Source, run: &Run, style: Style) -> Vec<String> {
    let constants = &run.constants;
    let of_check = |check| {
        let (printed, reached) = (printed(check, constants, style), printtraces(check, constants, style));
        let (found, failure) = (found(check, constants, style), failure(source, check, constants, style));
        let contract = super::validation::contract(check, constants, style);
        [printed, reached, found, contract, failure, super::proof::conditions(source, check, style)]
    };
    run.checks.iter().flat_map(of_check).collect()
}

/// A sign and a word.
pub fn status_label(status: Status, style: Style) -> String {
    let sign = match status {
        Status::Holds => '✓',
        Status::Fails | Status::Error => '✗',
        Status::Incomplete => '?',
        Status::Skipped | Status::Excluded => '-',
    };
    style.paint(status.into(), format!("{sign} {}", status.name()))
}

fn summary(run: &Run, style: Style) -> String {
    // Any other reason for checking nothing is among the diagnostics.
    if let Some((Status::Incomplete, reason)) = &run.rejected {
        return format!(
            "{}  nothing was checked: {}\n",
            status_label(Status::Incomplete, style),
            escape_controls(reason)
        );
    }
    let mut table = Table::new(2);
    let ran = || run.checks.iter().filter(|check| check.status() != Status::Skipped);
    for check in ran() {
        let time = style.paint(Tone::Faint, format!("[{}]", words::duration(check.seconds)));
        let findings = format!("{}  {time}", escape_controls(&words::findings(check)));
        table.push([
            status_label(check.standing(), style),
            style.paint(Tone::Strong, escape_controls(&check.name)),
            findings,
        ]);
    }
    for (row, line) in skipped(run, style).into_iter().enumerate() {
        let label = if row == 0 { status_label(Status::Skipped, style) } else { String::new() };
        table.push([label, style.paint(Tone::Faint, line)]);
    }
    table.render() + &fallbacks(ran(), style)
}

/// A helper is run by what uses it, and is named only with `--full`.
fn skipped(run: &Run, style: Style) -> Vec<String> {
    let skipped =
        run.checks.iter().filter(|check| check.status() == Status::Skipped && (style.full || !check.is_helper));
    let mut names: Vec<_> = skipped.map(|check| escape_controls(&check.name).into_owned()).collect();
    if names.len() > MAX_SKIPPED_NAMES && !style.full {
        let rest = names.drain(MAX_SKIPPED_NAMES..).count();
        names.push(format!("and {} more", count(rest as u64)));
    }
    if let Some(last) = names.last_mut() {
        last.push_str(" (no `ensures`; --all checks them)");
    }
    wrap(names, ", ", style.width.saturating_sub(14))
}

/// A note for each check that did not run on the engine asked for, unless a longer note says so.
pub fn fallbacks<'a>(checks: impl Iterator<Item = &'a Check>, style: Style) -> String {
    let mut notes = Vec::new();
    for (check, why) in checks
        .filter(|check| check.stats.notes.is_empty())
        .filter_map(|check| Some((check, check.stats.fallback.as_ref()?)))
    {
        let note = format!("{} ran on the slower tree evaluator: {why}", check.name);
        let note = format!("{}: {}\n", style.paint(Tone::Remark, "note"), escape_controls(&note));
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes.concat()
}

fn printed(check: &Check, constants: &[(String, i64)], style: Style) -> String {
    if check.output.is_empty() {
        return String::new();
    }
    let lines: String = output(&check.output, style).lines().map(|line| format!("  {line}\n")).collect();
    format!("{} prints{}:\n{lines}", style.paint(Tone::Strong, escape_controls(&check.name)), with_constants(constants))
}

/// What `print` wrote.
pub fn output(output: &[String], style: Style) -> String {
    let mut lines: Vec<_> = output.iter().flat_map(|entry| entry.split('\n')).map(escape_controls).collect();
    if lines.len() > MAX_OUTPUT_LINES && !style.full {
        let gap = MAX_OUTPUT_LINES / 2..lines.len() - MAX_OUTPUT_LINES / 2;
        let note = format!("… {}; --full shows them", counted(gap.len() as u64, "more line"));
        lines.splice(gap, [style.paint(Tone::Faint, note).into()]);
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

pub fn printtraces(check: &Check, constants: &[(String, i64)], style: Style) -> String {
    let shown = match check.traces.len() {
        all if style.full || all <= MAX_PRINTTRACES => all,
        _ => 1,
    };
    let name = style.paint(Tone::Strong, escape_controls(&check.name));
    let paragraphs = check.traces[..shown].iter().zip(1..).map(|(way, number)| {
        let which =
            if check.printtraces > 1 { format!(" ({number} of {})", count(check.printtraces)) } else { String::new() };
        let (constants, steps) = (with_constants(constants), counted(way.length() as u64, "step"));
        format!("{name} reaches a printtrace{constants} after {steps}{which}:\n{}", trace(check, way, style))
    });
    let mut text = paragraphs.collect::<Vec<_>>().join("\n");
    if shown < check.traces.len() {
        let rest = counted(check.printtraces - shown as u64, "more printtrace");
        text += &format!("  {}\n", style.paint(Tone::Faint, format!("… {rest}; --full shows up to 100")));
    }
    text
}

pub fn found(check: &Check, constants: &[(String, i64)], style: Style) -> String {
    let Some(way) = &check.found else { return String::new() };
    let name = style.paint(Tone::Strong, escape_controls(&check.name));
    let (constants, steps) = (with_constants(constants), counted(way.length() as u64, "step"));
    let sooner = if check.is_reduced() { "and without --reduce perhaps sooner" } else { "and no sooner" };
    let goal = met_goal(check).map_or_else(String::new, |goal| format!("  {}\n", escape_controls(&goal)));
    format!("{name} reaches the state to find{constants} after {steps}, {sooner}:\n{}{goal}", trace(check, way, style))
}

pub fn failure(source: &Source, check: &Check, constants: &[(String, i64)], style: Style) -> String {
    match &check.verdict {
        Verdict::Fails(failure) => failed_check(source, check, constants, failure, style),
        _ => String::new(),
    }
}

/// `run` is the worst of those that it is about.
pub fn coverage(source: &Source, run: &Run, never_ran: &[Span], style: Style) -> String {
    if never_ran.is_empty() {
        return format!("{}\n", words::full_coverage(run));
    }
    let shown = if style.full { never_ran.len() } else { never_ran.len().min(MAX_NEVER_RAN) };
    let mut table = Table::new(2);
    for &span in &never_ran[..shown] {
        let words = source.text(span).split_whitespace();
        let lines = wrap(words.map(escape_controls), " ", 60);
        let start = lines.first().cloned().unwrap_or_default() + if lines.len() > 1 { " …" } else { "" };
        table.push([format!("  {}", place(source, span)), start]);
    }
    if shown < never_ran.len() {
        table.push([format!("  … and {} more; --full shows them", count((never_ran.len() - shown) as u64))]);
    }
    format!("{}\n{}", style.paint(Tone::Doubtful, "These commands and branches never ran:"), table.render())
}
