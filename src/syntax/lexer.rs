//! Text to tokens, comments included.
//!
//! Invariant: every `Invalid` token has been reported here, so the parser says nothing more about it.

use logos::Logos;
use rustc_hash::FxHashSet;

use super::token::{CLOSING_QUOTES, Kind, Token};
use crate::source::{Code, Diagnostic, Source, Span};

/// Characters that can only mean one thing, and that thing. Word processors and PDF viewers produce them.
const LOOK_ALIKES: &[(&str, &str)] = &[
    ("·∙•∗＊", "⋅"),
    ("−–‐‑－", "-"),
    ("⟹", "⇒"),
    ("⟺", "⇔"),
    ("⩽≦", "≤"),
    ("⩾≧", "≥"),
    ("∖⧵", "\\"),
    ("∣", "|"),
    ("∊", "∈"),
    ("⌀", "∅"),
    ("⨯✕", "×"),
    ("◊⋄♢⬦", "◇"),
    ("☐◻", "□"),
    ("◯", "○"),
    ("\u{37E}；", ";"),
    ("∶：", ":"),
    ("，", ","),
    ("（", "("),
    ("）", ")"),
];

/// Text from other notations, and what it most likely stands for. The guess is offered, never taken.
const FOREIGN: &[(&str, &str)] = &[
    ("&&", "∧"),
    ("&", "∧"),
    ("⋀", "∧"),
    ("⋁", "∨"),
    ("→", "⇒"),
    ("⟶", "⇒"),
    ("↔", "⇔"),
    ("≡", "⇔"),
    ("←", "≔"),
    ("⊂", "⊆"),
    ("…", ".."),
    ("÷", "/"),
    ("²", "^2"),
    ("—", "-"),
    ("∼", "¬"),
    ("Ø", "∅"),
    ("ε", "∈"),
    ("ϵ", "∈"),
    ("𝔹", "Bool"),
];

pub fn lex(source: &Source, piece: Span, diagnostics: &mut Vec<Diagnostic>) -> Vec<Token> {
    let text = source.text(piece);
    let mut reporter = Reporter { diagnostics, warned: FxHashSet::default() };
    let mut tokens = Vec::with_capacity(text.len() / 4);
    let mut at = if text.starts_with('\u{FEFF}') { '\u{FEFF}'.len_utf8() } else { 0 };
    let span = |start, end| Span::new(piece.start as usize + start, piece.start as usize + end);
    loop {
        let mut lexer = Kind::lexer(&text[at..]);
        let stray = loop {
            let Some(kind) = lexer.next() else { return tokens };
            let range = lexer.span();
            let Ok(kind) = kind else { break at + range.start };
            let span = span(at + range.start, at + range.end);
            tokens.push(Token { kind: reporter.vet(kind, lexer.slice(), span), span });
        };
        let (kind, length) = reporter.stray(&text[stray..], span(stray, stray));
        at = stray + length;
        tokens.extend(kind.map(|kind| Token { kind, span: span(stray, at) }));
    }
}

/// The proper spelling of a token that was written with a look-alike character.
pub fn meant(written: &str) -> Option<&'static str> {
    let character = written.chars().next().filter(|character| !character.is_ascii())?;
    LOOK_ALIKES.iter().find(|(alikes, _)| alikes.contains(character)).map(|&(_, meant)| meant)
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

struct Reporter<'a> {
    diagnostics: &'a mut Vec<Diagnostic>,
    /// Pasted text has hundreds of one look-alike, and one warning is enough.
    warned: FxHashSet<char>,
}

impl Reporter<'_> {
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
            Kind::String => match string_content(written) {
                None => Diagnostic::error(Code::Syntax, "this string is not closed on its line")
                    .label(span, "no closing `\"`")
                    .help("write a line break in a string as `\\n`"),
                Some(content) => {
                    if !written.starts_with('"') {
                        self.look_alike('“', span, "curly quotes are read as `\"`".into(), &format!("\"{content}\""));
                    }
                    return kind;
                }
            },
            _ => return kind,
        };
        self.diagnostics.push(error);
        Kind::Invalid
    }

    /// Deals with the start of `rest`, which is no token. Gives the token to put there, and the bytes that it covers.
    fn stray(&mut self, rest: &str, start: Span) -> (Option<Kind>, usize) {
        let character = rest.chars().next().unwrap_or_default();
        let (length, code) = (character.len_utf8(), format!("U+{:04X}", u32::from(character)));
        let span = |length: usize| Span { end: start.start + length as u32, ..start };
        if let Some((name, replacement)) = blank(character) {
            self.look_alike(character, span(length), format!("{name} ({code}) is read as a blank"), replacement);
            return (None, length);
        }
        if let Some(meant) = meant(rest) {
            self.look_alike(character, span(length), format!("`{character}` ({code}) is read as `{meant}`"), meant);
            return (Kind::lexer(meant).next().and_then(Result::ok), length);
        }
        let foreign = FOREIGN.iter().find(|(written, _)| rest.starts_with(written));
        let length = foreign.map_or(rest.len() - rest.trim_start_matches(character).len(), |(text, _)| text.len());
        let shown = match character.escape_debug().len() == 1 || character.is_ascii_graphic() {
            true => format!("`{character}` ({code})"),
            false => code,
        };
        let error = Diagnostic::error(Code::Syntax, format!("the character {shown} is not part of RISCAL"))
            .label(span(length), "cannot stand outside a comment or string");
        self.diagnostics.push(match foreign {
            Some((_, meant)) => error.help(format!("did you mean `{meant}`?")).fix(span(length), *meant),
            None if character.is_alphanumeric() || matches!(character, '\'' | '′' | '’' | '$') => {
                error.help("a name has only ASCII letters, digits and `_`")
            }
            None => error,
        });
        (Some(Kind::Invalid), length)
    }

    fn look_alike(&mut self, character: char, span: Span, message: String, replacement: &str) {
        if self.warned.insert(character) {
            let warning = Diagnostic::warning(Code::LookAlike, message).label(span, "first used here");
            self.diagnostics.push(warning.help("`riscal-rs fmt` replaces every one").fix(span, replacement));
        }
    }
}

/// What to call a character that separates tokens although the language does not say so, and its replacement.
fn blank(character: char) -> Option<(&'static str, &'static str)> {
    match character {
        '\u{A0}' | '\u{202F}' | '\u{2007}' => Some(("a no-break space", " ")),
        '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}' | '\u{AD}' => Some(("an invisible character", "")),
        _ => character.is_whitespace().then_some(("an unusual space", " ")),
    }
}

/// Notices a file that has lost its line breaks, so that a `//` comment swallows the declarations after it.
pub fn lost_line_breaks(source: &Source, piece: Span, tokens: &[Token]) -> Option<Diagnostic> {
    let only_comments = tokens.iter().all(|token| token.kind == Kind::Comment);
    let one_line = !source.text(piece).trim().contains(['\n', '\r']);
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
