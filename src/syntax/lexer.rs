//! Text to tokens, comments included.
//!
//! Invariant: every `Invalid` token has been reported here, so the parser says nothing more about it.

use std::ops::Range;

use logos::Logos;
use rustc_hash::FxHashSet;

use super::look_alikes::{guessed, meant};
use super::token::{CLOSING_QUOTES, Kind, Token};
use crate::source::{
    Code, Damage, Diagnostic, LINE_BREAKS, Source, Span, code_point, fence_length, invisible, is_word_character,
    misleading,
};

/// The end of a file under DOS, which `copy` and some editors still append.
const CONTROL_Z: char = '\u{1A}';
const COMBINING_STROKE: char = '\u{338}';

pub fn lex(source: &Source, piece: Span, diagnostics: &mut Vec<Diagnostic>) -> Vec<Token> {
    let text = source.text(piece);
    let end = text.trim_end_matches(|last: char| last == CONTROL_Z || last.is_ascii_whitespace()).len();
    let text = &text[..text[end..].find(CONTROL_Z).map_or(text.len(), |at| end + at)];
    let mut lexer = Lexer {
        text,
        offset: piece.start,
        tokens: Vec::with_capacity(text.len() / 4),
        diagnostics,
        warned: FxHashSet::default(),
    };
    lexer.run();
    let Lexer { tokens, diagnostics, .. } = lexer;
    for warning in misleading(source, piece, "//") {
        if diagnostics.iter().all(|said| said.span() != warning.span()) {
            diagnostics.push(warning);
        }
    }
    tokens
}

/// An error for each word that an invisible character, such as a soft hyphen, parts into two tokens. The parts can be
/// right as they are, as in `val` and `x`, so these errors are for a text that does not parse.
pub fn split_words(source: &Source, piece: Span, tokens: &[Token]) -> Vec<Diagnostic> {
    let is_word = |token: Token| token.kind != Kind::Invalid && source.text(token.span).chars().all(is_word_character);
    let (mut errors, mut done) = (Vec::new(), 0);
    for pair in tokens.windows(2) {
        let gap = Span { start: pair[0].span.end, end: pair[1].span.start };
        let is_invisible = gap.start < gap.end && source.text(gap).chars().all(|each| invisible(each).is_some());
        let at = (gap.start - piece.start) as usize;
        if is_invisible
            && at >= done
            && is_word(pair[0])
            && is_word(pair[1])
            && let Some(damage) = Damage::at(source.text(piece), at)
        {
            done = damage.range.end;
            errors.push(repairable(damage.error(piece.start)));
        }
    }
    errors
}

fn repairable(error: Diagnostic) -> Diagnostic {
    let help = format!("{}; `riscal-rs fmt` mends every one", error.help.as_deref().unwrap_or_default());
    error.help(help)
}

/// What stands between the quotes of a string token, or `None` if it is not closed.
pub fn string_content(written: &str) -> Option<&str> {
    let mut characters = written.chars();
    let closers = if characters.next()? == '"' { &CLOSING_QUOTES[..1] } else { &CLOSING_QUOTES[..] };
    let content = characters.as_str().strip_suffix(closers)?;
    (content.len() - content.trim_end_matches('\\').len()).is_multiple_of(2).then_some(content)
}

pub fn is_unclosed_comment(written: &str) -> bool {
    written.strip_prefix("/*").is_some_and(|rest| !rest.ends_with("*/"))
}

/// Where a block comment only seems to end, so that code after it would be lost in it.
fn false_end(written: &str, span: Span) -> Option<Diagnostic> {
    const STARS: [char; 4] = ['*', '\u{2217}', '\u{FF0A}', '\u{204E}'];
    const SLASHES: [char; 4] = ['/', '\u{2215}', '\u{FF0F}', '\u{2044}'];
    let inside = written.strip_prefix("/*")?.strip_suffix("*/")?;
    let within = |start: usize, end: usize| Span::new(span.start as usize + 2 + start, span.start as usize + 2 + end);
    let look_alike = inside.match_indices(STARS).find_map(|(at, star)| {
        let rest =
            inside[at + star.len()..].trim_start_matches(|next| invisible(next).is_some()).strip_prefix(SLASHES)?;
        Some(within(at, inside.len() - rest.len()))
    });
    if let Some(place) = look_alike {
        let error = Diagnostic::error(Code::Syntax, "this looks like `*/`, but does not end the comment");
        return Some(
            error
                .label(place, "it has an invisible character, or one that only looks like `*` or `/`")
                .help("type it again"),
        );
    }
    let at = inside.rfind("/*").filter(|&at| declarations_in(&inside[..at]) > 0)?;
    let warning =
        Diagnostic::warning(Code::Syntax, "this `/*` is inside a comment, and so are the declarations before it");
    Some(
        warning
            .label(within(at, at + 2), "")
            .label(Span { end: span.start + 2, ..span }, "the comment starts here")
            .help("if its `*/` is missing, add it"),
    )
}

struct Lexer<'a> {
    text: &'a str,
    /// Where `text` starts in its source.
    offset: u32,
    tokens: Vec<Token>,
    diagnostics: &'a mut Vec<Diagnostic>,
    /// Pasted text has hundreds of one look-alike, and one warning is enough.
    warned: FxHashSet<&'a str>,
}

impl<'a> Lexer<'a> {
    fn run(&mut self) {
        let mut at = if self.text.starts_with('\u{FEFF}') { '\u{FEFF}'.len_utf8() } else { 0 };
        loop {
            let mut automaton = Kind::lexer(&self.text[at..]);
            let stray = loop {
                let Some(kind) = automaton.next() else { return };
                let range = at + automaton.span().start..at + automaton.span().end;
                let Ok(kind) = kind else { break range.start };
                let range = if kind == Kind::Number { self.with_sign(range) } else { range };
                let kind = self.vet(kind, &self.text[range.clone()], self.span(range.clone()));
                self.tokens.push(Token { kind, span: self.span(range) });
            };
            at = self.read_anyway(stray).unwrap_or_else(|| self.refuse(stray));
        }
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.offset as usize + range.start, self.offset as usize + range.end)
    }

    /// The least integer is one token with its sign, as its digits alone are too large.
    fn with_sign(&mut self, digits: Range<usize>) -> Range<usize> {
        let signed = digits.start.saturating_sub(1)..digits.end;
        if self.text.get(signed.clone()) != Some("-9223372036854775808") {
            return digits;
        }
        let before = self.tokens.iter().rev().skip(1).find(|token| token.kind != Kind::Comment);
        let is_sign = before.is_none_or(|token| !token.kind.ends_operand() && token.kind != Kind::Dot)
            && !self.text[digits.end..].trim_start().starts_with('^');
        if is_sign && self.tokens.pop_if(|last| last.kind == Kind::Minus).is_some() { signed } else { digits }
    }

    fn vet(&mut self, kind: Kind, written: &str, span: Span) -> Kind {
        let error = match kind {
            Kind::Number if written.parse::<i64>().is_err() => {
                Diagnostic::error(Code::TooLarge, "this number is too large")
                    .label(span, format!("the greatest is {}", i64::MAX))
            }
            Kind::Comment if is_unclosed_comment(written) => {
                Diagnostic::error(Code::Syntax, "this comment is never closed")
                    .label(Span { end: span.start + 2, ..span }, "it runs from here to the end")
                    .help("end it with `*/`")
            }
            Kind::Comment => {
                self.diagnostics.extend(false_end(written, span));
                return kind;
            }
            Kind::String => match string_content(written) {
                None => Diagnostic::error(Code::Syntax, "this string is not closed on its line")
                    .label(span, "no closing `\"`")
                    .help("write a line break in a string as `\\n`"),
                Some(content) => {
                    if !written.starts_with('"') {
                        self.look_alike("“", span, "curly quotes are read as `\"`".into(), &format!("\"{content}\""));
                    }
                    return kind;
                }
            },
            _ => return kind,
        };
        self.diagnostics.push(error);
        Kind::Invalid
    }

    /// Reads the text at `at`, which is no token, if it can only mean one thing. Gives the place to go on from.
    fn read_anyway(&mut self, at: usize) -> Option<usize> {
        let (before, rest) = self.text.split_at(at);
        let character = rest.chars().next()?;
        if let Some(length) = fence_length(self.text, at) {
            self.look_alike("```", self.span(at..at + length), "a Markdown fence is passed over".into(), "");
            return Some(at + length);
        }
        if let Some(name) = blank(character) {
            let (written, after) = rest.split_at(character.len_utf8());
            let parts_words = before.ends_with(is_word_character) && after.starts_with(is_word_character);
            let replacement = if character.is_whitespace() || parts_words { " " } else { "" };
            let message = format!("{name} ({}) is read as a blank", code_point(character));
            self.look_alike(written, self.span(at..at + written.len()), message, replacement);
            return Some(at + written.len());
        }
        let (written, meant) = meant(rest)?;
        let span = self.span(at..at + written.len());
        self.look_alike(written, span, format!("`{written}` ({}) is read as `{meant}`", code_point(character)), meant);
        self.tokens.extend(Kind::lexer(meant).flatten().map(|kind| Token { kind, span }));
        Some(at + written.len())
    }

    /// Reports the text at `at`, and makes it an `Invalid` token. Gives the place to go on from.
    fn refuse(&mut self, at: usize) -> usize {
        let (range, error) = match Damage::at(self.text, at) {
            Some(damage) => (damage.range.clone(), repairable(damage.error(self.offset))),
            None => self.foreign(at),
        };
        let span = self.span(range.clone());
        // The start of a damaged word has been read as a token of its own.
        while self.tokens.pop_if(|last| last.span.end > span.start).is_some() {}
        self.tokens.push(Token { kind: Kind::Invalid, span });
        self.diagnostics.push(error);
        range.end
    }

    fn foreign(&self, at: usize) -> (Range<usize>, Diagnostic) {
        let rest = &self.text[at..];
        let character = rest.chars().next().unwrap_or_default();
        // A combining stroke is one symbol with the token before it.
        let struck = self.tokens.last().filter(|_| character == COMBINING_STROKE);
        let struck = struck.filter(|last| last.span.end == self.offset + at as u32);
        let mut starts = struck.map(|last| (last.span.start - self.offset) as usize).into_iter().chain([at]);
        let guess = starts.find_map(|start| {
            let (written, meant) = guessed(&self.text[start..])?;
            Some((start..start + written.len(), meant)).filter(|(range, _)| range.end > at)
        });
        let run = at..self.text.len() - rest.trim_start_matches(character).len();
        let range = guess.as_ref().map_or(run, |(range, _)| range.clone());
        let (span, code) = (self.span(range.clone()), code_point(character));
        let shown = match character.escape_debug().len() == 1 || character.is_ascii_graphic() {
            true => format!("`{character}` ({code})"),
            false if range.start < at => format!("`{}` (with {code})", &self.text[range.clone()]),
            false => code,
        };
        let error = Diagnostic::error(Code::Syntax, format!("the character {shown} is not part of RISCAL"))
            .label(span, "cannot stand outside a comment or string");
        let error = match (guess, character) {
            (Some((_, meant)), _) => error.help(format!("did you mean `{meant}`?")).fix(span, meant),
            (_, CONTROL_Z) => error.help("Ctrl-Z ends a file under DOS, but more follows; delete it").fix(span, ""),
            (_, COMBINING_STROKE) => error.help("only `≠` and `∉` have a stroke; write `¬(…)` around the rest"),
            (_, '`') => error.help("Markdown puts backquotes around code; delete them").fix(span, ""),
            _ if character.is_alphanumeric() || matches!(character, '\'' | '′' | '’' | '$') => {
                error.help("a name has only ASCII letters, digits and `_`")
            }
            _ => error,
        };
        (range, error)
    }

    fn look_alike(&mut self, written: &'a str, span: Span, message: String, replacement: &str) {
        if self.warned.insert(written) {
            let warning = Diagnostic::warning(Code::LookAlike, message).label(span, "first used here");
            self.diagnostics.push(warning.help("`riscal-rs fmt` replaces every one").fix(span, replacement));
        }
    }
}

/// What to call a character that separates tokens although the language does not say so.
fn blank(character: char) -> Option<&'static str> {
    match character {
        '\u{A0}' | '\u{202F}' | '\u{2007}' => Some("a no-break space"),
        _ => invisible(character).or(character.is_whitespace().then_some("an unusual space")),
    }
}

/// Notices a file that has lost its line breaks, so that a `//` comment swallows the declarations after it.
pub fn lost_line_breaks(source: &Source, piece: Span, tokens: &[Token]) -> Option<Diagnostic> {
    let only_comments = tokens.iter().all(|token| token.kind == Kind::Comment);
    let one_line = !source.text(piece).trim().contains(LINE_BREAKS);
    if !only_comments && !one_line {
        return None;
    }
    let enough = if only_comments && one_line { 1 } else { 2 };
    let comment = tokens
        .iter()
        .find(|token| source.text(token.span).strip_prefix("//").is_some_and(|text| declarations_in(text) >= enough))?;
    let message = "the line breaks of this file seem to be lost, so a `//` comment swallows its declarations";
    let make = if only_comments { Diagnostic::error } else { Diagnostic::warning };
    Some(
        make(Code::LostLineBreaks, message)
            .label(Span { end: comment.span.start + 2, ..comment.span }, "this comment runs to the end of the line")
            .help("get the file again as a download, not by copying it from a page; or end each comment's line"),
    )
}

fn declarations_in(comment: &str) -> usize {
    use Kind::*;
    let last_semicolon = comment.rfind(';').unwrap_or(0);
    let uncommented = comment[..last_semicolon].replace(['/', '"'], " ");
    let kinds: Vec<Kind> = Kind::lexer(&uncommented).map(|kind| kind.unwrap_or(Invalid)).collect();
    let declares = |window: &&[Kind]| {
        matches!(
            window,
            [Val | Var | Type | Enumtype, Name, Equal | Colon] | [Fun | Pred | Theorem | Proc, Name, LeftParen | Iff]
        )
    };
    kinds.windows(3).filter(declares).count()
}
