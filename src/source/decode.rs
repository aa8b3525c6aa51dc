//! Bytes as people save them → text.
//!
//! Invariant: text is never guessed at. What is not UTF-8, UTF-16 or UTF-32 is refused with its likely cause.

use super::{Code, Diagnostic, Source, Span};

/// The largest file that is read.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// Why a file is not text, with as much of it as shows the place.
#[derive(Debug)]
pub struct Undecodable {
    pub source: Source,
    pub diagnostic: Diagnostic,
}

/// An encoding whose code units are wider than a byte.
#[derive(Clone, Copy)]
struct Wide {
    unit: usize,
    big_endian: bool,
}

const UTF16_LE: Wide = Wide { unit: 2, big_endian: false };
const UTF16_BE: Wide = Wide { unit: 2, big_endian: true };

/// UTF-32 comes first, since one of its marks starts with one of UTF-16.
const BYTE_ORDER_MARKS: [(&[u8], Wide); 4] = [
    (b"\xFF\xFE\0\0", Wide { unit: 4, big_endian: false }),
    (b"\0\0\xFE\xFF", Wide { unit: 4, big_endian: true }),
    (b"\xFF\xFE", UTF16_LE),
    (b"\xFE\xFF", UTF16_BE),
];

const DOCUMENTS: [(&[u8], &str); 5] = [
    (b"%PDF-", "a PDF document"),
    (b"PK\x03\x04", "a zip archive or an office document"),
    (b"\xD0\xCF\x11\xE0", "an office document"),
    (b"{\\rtf", "a rich text document"),
    (b"\x1F\x8B", "a gzip archive"),
];

/// The text of the file called `name`, without a byte order mark. Line breaks stay as they are.
pub fn decode(name: &str, bytes: &[u8]) -> Result<Source, Box<Undecodable>> {
    let refuse = |text: &str, diagnostic| Box::new(Undecodable { source: Source::new(name, text), diagnostic });
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("`{name}` is larger than {} MiB, the most that is read", MAX_FILE_BYTES >> 20);
        return Err(refuse("", Diagnostic::error(Code::TooLarge, message)));
    }
    if let Some((_, what)) = DOCUMENTS.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err(refuse("", not_text(name, what)));
    }
    let text = match wide_encoding(bytes) {
        Some(wide) => wide.decode(bytes).ok_or_else(|| refuse("", broken_wide_text(name, wide)))?,
        None if let Some(at) = bytes.iter().position(|&byte| byte == 0) => {
            return Err(match str::from_utf8(bytes) {
                Ok(text) if !text[..at].contains(is_binary) && at > 0 => refuse(text, zero_byte(name, at)),
                _ => refuse("", not_text(name, "a binary file")),
            });
        }
        None => String::from_utf8(bytes.to_vec()).map_err(|error| {
            let at = error.utf8_error().valid_up_to();
            refuse(&String::from_utf8_lossy(bytes), not_utf8(name, at, bytes[at]))
        })?,
    };
    let text = text.trim_start_matches('\u{FEFF}');
    match colour_code(text) {
        Some(at) => Err(refuse(text, copied_from_a_terminal(name, at))),
        None => Ok(Source::new(name, text)),
    }
}

/// An escape sequence that starts a line. One further in may be part of a string or a comment.
fn colour_code(text: &str) -> Option<usize> {
    text.match_indices("\x1b[").map(|(at, _)| at).find(|&at| at == 0 || text[..at].ends_with(['\n', '\r']))
}

/// Without a mark, UTF-16 shows in the zero half of each ASCII character.
fn wide_encoding(bytes: &[u8]) -> Option<Wide> {
    if let Some((_, wide)) = BYTE_ORDER_MARKS.iter().find(|(mark, _)| bytes.starts_with(mark)) {
        return Some(*wide);
    }
    let units = || bytes.chunks_exact(2).take(4096);
    let is_ascii = |low: u8, high: u8| high == 0 && (low.is_ascii_graphic() || low.is_ascii_whitespace());
    [(UTF16_LE, 0), (UTF16_BE, 1)].into_iter().find_map(|(wide, low)| {
        let ascii = units().filter(|unit| is_ascii(unit[low], unit[1 - low])).count();
        (ascii * 3 > units().count() && units().all(|unit| unit != [0, 0])).then_some(wide)
    })
}

impl Wide {
    fn decode(self, bytes: &[u8]) -> Option<String> {
        if !bytes.len().is_multiple_of(self.unit) {
            return None;
        }
        let append = |unit: u32, byte: &u8| unit << 8 | u32::from(*byte);
        let units = bytes
            .chunks_exact(self.unit)
            .map(|unit| if self.big_endian { unit.iter().fold(0, append) } else { unit.iter().rev().fold(0, append) });
        match self.unit {
            2 => char::decode_utf16(units.map(|unit| unit as u16)).map(Result::ok).collect(),
            _ => units.map(char::from_u32).collect(),
        }
    }
}

fn not_text(name: &str, what: &str) -> Diagnostic {
    Diagnostic::error(Code::NotText, format!("`{name}` is {what}, not plain text"))
        .help("save the specification as plain text in UTF-8, and name that file")
}

fn is_binary(character: char) -> bool {
    character.is_control() && !character.is_whitespace()
}

fn zero_byte(name: &str, at: usize) -> Diagnostic {
    Diagnostic::error(Code::NotText, format!("`{name}` has a zero byte, which plain text never has"))
        .label(Span::new(at, at + 1), "the first one")
        .help("delete it; the file may have been damaged, or joined from parts in different encodings")
}

fn copied_from_a_terminal(name: &str, at: usize) -> Diagnostic {
    Diagnostic::error(Code::NotText, format!("`{name}` has a terminal's colour codes in it"))
        .label(Span::new(at, at + 2), "one starts here")
        .help("it was saved from a program that colours its output; save it again without colour")
}

fn broken_wide_text(name: &str, wide: Wide) -> Diagnostic {
    let bits = wide.unit * 8;
    Diagnostic::error(Code::Encoding, format!("`{name}` starts as UTF-{bits}, but is cut short or damaged"))
        .help("save it again from its editor, as UTF-8")
}

fn not_utf8(name: &str, at: usize, byte: u8) -> Diagnostic {
    let replacement = Span::new(at, at + char::REPLACEMENT_CHARACTER.len_utf8());
    Diagnostic::error(Code::Encoding, format!("`{name}` is not UTF-8: it looks like Latin-1 or Windows-1252"))
        .label(replacement, format!("the byte 0x{byte:02X} is no UTF-8 character here"))
        .help("save the file as UTF-8, or convert it with `iconv -f WINDOWS-1252 -t UTF-8`")
}
