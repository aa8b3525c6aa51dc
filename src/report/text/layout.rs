//! Columns and wrapped lists, measured as a terminal shows them.

use unicode_width::UnicodeWidthStr;

/// The columns that `text` takes, not counting its colours.
pub fn width(text: &str) -> usize {
    let mut pieces = text.split('\x1b');
    let first = pieces.next().unwrap_or_default().width();
    first + pieces.map(|piece| piece.split_once('m').map_or(0, |(_, shown)| shown.width())).sum::<usize>()
}

pub fn pad_left(text: &str, columns: usize) -> String {
    " ".repeat(columns.saturating_sub(width(text))) + text
}

pub fn pad_right(text: &str, columns: usize) -> String {
    text.to_owned() + &" ".repeat(columns.saturating_sub(width(text)))
}

/// `items` joined by `separator`, on as many lines of `columns` as they need. No item is broken.
pub fn wrap(items: impl IntoIterator<Item: AsRef<str>>, separator: &str, columns: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        let item = item.as_ref();
        match lines.last_mut() {
            Some(line) if width(line) + separator.len() + width(item) < columns => line.extend([separator, item]),
            Some(line) => {
                line.push_str(separator.trim_end());
                lines.push(item.to_owned());
            }
            None => lines.push(item.to_owned()),
        }
    }
    lines
}

/// Rows of cells in aligned columns. A row's last cell may run past its column, so a short row can span the rest.
pub struct Table {
    gap: usize,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(gap: usize) -> Self {
        Self { gap, rows: Vec::new() }
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub fn render(&self) -> String {
        let mut widths = vec![0; self.rows.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &self.rows {
            for (column, cell) in widths.iter_mut().zip(&row[..row.len().saturating_sub(1)]) {
                *column = (*column).max(width(cell) + self.gap);
            }
        }
        let line = |row: &Vec<String>| {
            let cells: String = row.iter().zip(&widths).map(|(cell, &column)| pad_right(cell, column)).collect();
            format!("{}\n", cells.trim_end())
        };
        self.rows.iter().map(line).collect()
    }
}

pub fn fits(text: &str, columns: usize) -> bool {
    text.lines().all(|line| width(line) <= columns)
}
