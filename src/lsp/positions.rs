//! Byte offsets ↔ the protocol's lines and columns, in logarithmic time however long a line is.

use gen_lsp_types::{Position, Range};

use crate::source::Span;

/// What a column counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|encoding| encoding.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
            Self::Utf32 => "utf-32",
        }
    }

    fn units(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}

pub struct Positions {
    encoding: Encoding,
    line_starts: Vec<u32>,
    /// For each character with fewer units than bytes: the offset after it, and that difference summed up to there.
    savings: Vec<(u32, u32)>,
}

impl Positions {
    pub fn new(text: &str, encoding: Encoding) -> Self {
        let (mut line_starts, mut savings, mut saved) = (vec![0], Vec::new(), 0);
        for (at, character) in text.char_indices() {
            let end = at + character.len_utf8();
            if character == '\n' || character == '\r' && !text[end..].starts_with('\n') {
                line_starts.push(end as u32);
            } else if encoding.units(character) < character.len_utf8() {
                saved += character.len_utf8() - encoding.units(character);
                savings.push((end as u32, saved as u32));
            }
        }
        Self { encoding, line_starts, savings }
    }

    fn units_before(&self, offset: u32) -> u32 {
        let passed = self.savings.partition_point(|&(end, _)| end <= offset);
        offset - passed.checked_sub(1).map_or(0, |last| self.savings[last].1)
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        Position::new(line as u32, self.units_before(offset) - self.units_before(self.line_starts[line]))
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    /// A position past the end of its line or of the text means that end, and one inside a character its start.
    pub fn offset(&self, text: &str, position: Position) -> u32 {
        let Some(&start) = self.line_starts.get(position.line as usize) else { return text.len() as u32 };
        let mut units = 0;
        let before = text[start as usize..].chars().take_while(|&character| {
            units += self.encoding.units(character);
            units <= position.character as usize && !matches!(character, '\n' | '\r')
        });
        start + before.map(char::len_utf8).sum::<usize>() as u32
    }

    pub fn span(&self, text: &str, range: Range) -> Span {
        let (start, end) = (self.offset(text, range.start), self.offset(text, range.end));
        Span { start: start.min(end), end: start.max(end) }
    }
}
