//! The frame of a trace: a number, an action, and beside it some lines. A long action has lines to itself.

use super::layout::{fold, pad_right, width};
use super::style::{Style, Tone};

const GAP: usize = 2;
/// However little of the terminal is left, the lines beside the actions may be this wide.
const LEAST_ROOM: usize = 30;

#[derive(Default)]
pub struct Row {
    /// What stands before the row's first line, and before the others.
    pub gutter: [String; 2],
    pub action: String,
    pub tone: Option<Tone>,
    pub lines: Vec<String>,
    /// A remark to follow it.
    pub below: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Frame {
    style: Style,
    gutter: usize,
    action: usize,
}

impl Frame {
    /// One in which an action may take a third of the terminal and still have its lines beside it.
    pub fn narrow(rows: &[Row], style: Style) -> Self {
        Self::new(rows, style.width / 3, style)
    }

    /// One in which every action has its lines beside it.
    pub fn wide(rows: &[Row], style: Style) -> Self {
        Self::new(rows, usize::MAX, style)
    }

    /// One in which an action of at most so many columns has its lines beside it.
    pub fn new(rows: &[Row], longest_action: usize, style: Style) -> Self {
        let gutter = rows.iter().map(|row| width(&row.gutter[0])).max().unwrap_or(0) + GAP;
        let actions = rows.iter().map(|row| width(&row.action)).filter(|&action| action <= longest_action);
        Self { style, gutter, action: actions.max().unwrap_or(0) + GAP }
    }

    /// The columns that are left for a row's lines.
    pub fn room(self) -> usize {
        self.style.width.saturating_sub(self.gutter + self.action)
    }

    /// The width to wrap a row's lines to.
    pub fn line_width(self) -> usize {
        self.room().max(LEAST_ROOM)
    }

    pub fn render(self, row: &Row) -> String {
        let paint = |text: &str| row.tone.map_or_else(|| text.to_owned(), |tone| self.style.paint(tone, text));
        let mut lines = row.lines.iter();
        let mut texts: Vec<String> = if width(&row.action) + GAP <= self.action {
            vec![pad_right(&paint(&row.action), self.action) + lines.next().map_or("", String::as_str)]
        } else {
            let room = self.style.width.saturating_sub(self.gutter).max(LEAST_ROOM);
            fold(&row.action, room).iter().map(|part| paint(part)).collect()
        };
        texts.extend(lines.map(|line| " ".repeat(self.action) + line));
        texts.extend(row.below.iter().map(|remark| self.style.paint(Tone::Faint, remark)));
        let line = |(number, text): (usize, &String)| {
            let line = pad_right(&row.gutter[number.min(1)], self.gutter) + text;
            format!("{}\n", line.trim_end())
        };
        texts.iter().enumerate().map(line).collect()
    }
}
