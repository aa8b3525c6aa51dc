//! Colour, width, and making a user's text safe to show.

use std::borrow::Cow;
use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::verdict::Status;

/// What the terminal can do, and how much the user wants to see.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Style {
    pub color: bool,
    /// In columns.
    pub width: usize,
    /// Leave nothing out of long traces, values and lists.
    pub full: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Doubtful,
    Remark,
    Strong,
    Faint,
}

impl Style {
    pub const PLAIN: Self = Self { color: false, width: 120, full: false };

    pub fn paint(self, tone: Tone, text: impl Display) -> String {
        let code = match tone {
            Tone::Good => "1;32",
            Tone::Bad => "1;31",
            Tone::Doubtful => "1;33",
            Tone::Remark => "1;36",
            Tone::Strong => "1",
            Tone::Faint => "2",
        };
        if self.color { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_string() }
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::Holds => Self::Good,
            Status::Fails | Status::Error => Self::Bad,
            Status::Incomplete => Self::Doubtful,
            Status::Skipped | Status::Excluded => Self::Faint,
        }
    }
}

/// `text` on one line, with a visible sign for each character that could steer a terminal.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    if text.chars().all(|character| visible(character) == character) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.chars().map(visible).collect())
}

/// One character for one, so that columns stay where they are.
pub(super) fn visible(character: char) -> char {
    match character {
        '\t' => '\t',
        // Unicode has a picture for each of these.
        '\0'..='\x1F' => char::from_u32(0x2400 + u32::from(character)).unwrap_or(char::REPLACEMENT_CHARACTER),
        // Other controls, line separators, and the marks that turn the direction of writing.
        '\x7F'..='\u{9F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}
