//! A file's text, and the pieces beside it: imported files, an `eval` expression, a line at the prompt.
//!
//! Invariant: all pieces share one range of byte offsets, so a [`Span`] needs no file number.

use std::ops::Range;

use super::{ImportedFile, Imports, LINE_BREAKS, line_starts};

/// The name of a file that was read from standard input.
pub const STANDARD_INPUT: &str = "<stdin>";

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// A place within a piece. Both numbers start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Debug)]
pub struct Piece {
    pub name: String,
    pub span: Span,
    line_starts: Vec<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Source {
    text: String,
    pieces: Vec<Piece>,
    /// Which of them is the file: the first, until [`Self::seen_from`].
    file: usize,
    /// How many characters start before the end of each whole block of the text, so that a long line costs no more.
    characters: Vec<usize>,
    /// `None` for a text that has no place from which to follow them.
    pub imports: Option<Box<Imports>>,
}

const BLOCK_BYTES: usize = 1024;

fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

impl Source {
    pub fn new(name: &str, text: &str) -> Self {
        let mut source = Self::default();
        source.append(name, text);
        source
    }

    /// Adds a piece and returns its span.
    pub fn append(&mut self, name: &str, text: &str) -> Span {
        if !self.pieces.is_empty() {
            // Keeps the end of one piece apart from the start of the next.
            self.text.push('\n');
        }
        let start = self.text.len();
        self.text.push_str(text);
        for block in self.text.as_bytes().chunks_exact(BLOCK_BYTES).skip(self.characters.len()) {
            self.characters.push(self.characters.last().unwrap_or(&0) + count_characters(block));
        }
        let span = Span::new(start, self.text.len());
        let line_starts = std::iter::once(0).chain(line_starts(text)).map(|at| (start + at) as u32).collect();
        self.pieces.push(Piece { name: name.to_owned(), span, line_starts });
        span
    }

    /// The piece that reports are about.
    pub fn file(&self) -> &Piece {
        &self.pieces[self.file]
    }

    /// The same text, with `piece` as the file, and the present file as one that it imports.
    pub fn seen_from(&self, piece: Span) -> Self {
        let former = ImportedFile {
            piece: self.file().span,
            path: self.file().name.clone().into(),
            through: piece,
            sees: Vec::new(),
        };
        let files = self.imported().iter().cloned().chain([former]).collect();
        let file = self.pieces.partition_point(|other| other.span.start < piece.start);
        Self { file, imports: Some(Box::new(Imports { files, ..Imports::default() })), ..self.clone() }
    }

    /// The same places and lines, with blanks for all that is in none of `kept`.
    pub fn blanked(&self, kept: &[Span]) -> Self {
        let mut blanked = Self { file: self.file, imports: self.imports.clone(), ..Self::default() };
        for piece in &self.pieces {
            let mut text = String::new();
            for (at, character) in self.text(piece.span).char_indices() {
                let at = piece.span.start as usize + at;
                let is_kept = kept.iter().any(|span| span.range().contains(&at));
                match is_kept || LINE_BREAKS.contains(&character) {
                    true => text.push(character),
                    false => text.extend(std::iter::repeat_n(' ', character.len_utf8())),
                }
            }
            blanked.append(&piece.name, &text);
        }
        blanked
    }

    pub fn piece_at(&self, offset: u32) -> &Piece {
        &self.pieces[self.pieces.partition_point(|piece| piece.span.start <= offset) - 1]
    }

    pub fn text(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// The line that holds `offset`, without its line break.
    pub fn line_at(&self, offset: u32) -> Span {
        let piece = self.piece_at(offset);
        let next = piece.line_starts.partition_point(|&start| start <= offset);
        let start = piece.line_starts[next - 1];
        let whole = Span { start, end: piece.line_starts.get(next).copied().unwrap_or(piece.span.end) };
        Span { start, end: start + self.text(whole).trim_end_matches(LINE_BREAKS).len() as u32 }
    }

    pub fn position(&self, offset: u32) -> Position {
        let piece = self.piece_at(offset);
        let line = piece.line_starts.partition_point(|&start| start <= offset);
        Position {
            line,
            column: self.characters_before(offset) - self.characters_before(piece.line_starts[line - 1]) + 1,
        }
    }

    fn characters_before(&self, offset: u32) -> usize {
        let blocks = offset as usize / BLOCK_BYTES;
        let rest = &self.text.as_bytes()[blocks * BLOCK_BYTES..offset as usize];
        self.characters[..blocks].last().unwrap_or(&0) + count_characters(rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_on_long_lines_and_in_later_pieces() {
        let line = "aℕ𝔹".repeat(BLOCK_BYTES);
        let mut source = Source::new("file", &format!("é\n{line}"));
        let starts = [(2, "é\n".len()), (1, source.append("later", &line).start as usize)];
        for (number, start) in starts {
            for (before, (at, _)) in line.char_indices().enumerate() {
                assert_eq!(source.position((start + at) as u32), Position { line: number, column: before + 1 });
            }
        }
    }
}
