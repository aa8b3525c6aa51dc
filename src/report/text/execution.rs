//! A run, one event to a row: its line in the source, what happens, and what comes of it.

use super::layout::{pad_left, width, wrap};
use super::rows::{Frame, Row};
use super::style::{Style, Tone, escape_controls};
use crate::model::Value;
use crate::report::execution::{action, limit, outcome};
use crate::report::values::Notation;
use crate::report::words::count;
use crate::source::Source;
use crate::verdict::{Event, EventKind, Execution, Extent};

/// A deeper event has its depth as a number.
const MAX_INDENT: u32 = 16;
const LONGEST_ACTION: usize = 60;

pub fn execution(source: &Source, execution: &Execution, style: Style) -> String {
    let (events, notation) = (&execution.events, Notation::new(style.full));
    let lines: Vec<String> = events.iter().map(|event| line(source, event)).collect();
    let gutter = lines.iter().map(|line| width(line)).max().unwrap_or(0);
    let row = |(event, line): (&Event, &String)| Row {
        gutter: [style.paint(Tone::Faint, pad_left(line, gutter)), String::new()],
        action: indent(event.depth) + &escape_controls(&shortened(action(source, event, notation), style)),
        tone: tone(event),
        ..Row::default()
    };
    let mut rows: Vec<Row> = events.iter().zip(&lines).map(row).collect();
    let frame = Frame::new(&rows, style.width * 3 / 5, style);
    for (row, event) in rows.iter_mut().zip(events) {
        let items = outcome(source, event, notation);
        row.lines = wrap(items.iter().map(|item| escape_controls(item)), ", ", frame.line_width());
    }
    let more = if style.full { String::new() } else { format!("; --full shows {}", count(Extent::FULL.events as u64)) };
    let limit = limit(execution).map(|limit| format!("{}\n", style.paint(Tone::Faint, format!("{limit}{more}."))));
    rows.iter().map(|row| frame.render(row)).chain(limit).collect()
}

/// Nothing for what was typed, or for what stands for other events.
fn line(source: &Source, event: &Event) -> String {
    let number = || source.position(event.span.start).line;
    match event.kind {
        EventKind::Branch(_) | EventKind::MoreCandidates(_) | EventKind::Gap(_) => String::new(),
        _ if source.file().span.contains(event.span) => number().to_string(),
        _ if source.imported_at(event.span).is_some() => {
            format!("{}:{}", escape_controls(&source.piece_at(event.span.start).name), number())
        }
        _ => String::new(),
    }
}

fn indent(depth: u32) -> String {
    let guides = "│ ".repeat(depth.min(MAX_INDENT) as usize);
    if depth > MAX_INDENT { format!("{guides}[{}] ", count(depth)) } else { guides }
}

fn shortened(text: String, style: Style) -> String {
    match text.char_indices().nth(LONGEST_ACTION) {
        Some((end, _)) if !style.full => format!("{}…", &text[..end]),
        _ => text,
    }
}

fn tone(event: &Event) -> Option<Tone> {
    match event.kind {
        EventKind::Failure(_) => Some(Tone::Bad),
        EventKind::Clause(_) if event.value == Some(Value::Bool(false)) => Some(Tone::Bad),
        EventKind::Call { .. } | EventKind::Round(_) | EventKind::Branch(_) => Some(Tone::Strong),
        EventKind::MoreCandidates(_) | EventKind::Gap(_) => Some(Tone::Faint),
        _ => None,
    }
}
