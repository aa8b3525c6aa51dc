//! Passes over the tokens that settle what one token of lookahead cannot, so that the grammar has no conflict.
//!
//! Invariant: marking only changes kinds, joins neighbours and inserts `End`. It reports nothing: on wrong text it
//! makes a guess, and the parser finds the error. Each pass takes linear time.

mod brackets;
mod dots;
mod forms;
mod words;

use super::token::{Kind, Token};
use crate::source::{Source, Span};

/// Marks one declaration or expression, given without comments. Fails at the token where it nests too deeply.
pub fn mark(source: &Source, tokens: &[Token]) -> Result<Vec<Token>, Span> {
    let mut tokens = brackets::pair(source, tokens);
    dots::mark(&mut tokens);
    forms::mark(source, tokens)
}

/// Cuts a file's tokens before each declaration, so that an error in one leaves the others alone.
pub fn split_declarations<'a>(source: &Source, tokens: &'a [Token]) -> Vec<&'a [Token]> {
    let mut declarations = Vec::new();
    let (mut start, mut braces) = (0, 0_usize);
    for (at, token) in tokens.iter().enumerate() {
        if at > start && starts_declaration(source, tokens, at, braces > 0) {
            declarations.push(&tokens[start..at]);
            (start, braces) = (at, 0);
        }
        match token.kind {
            Kind::LeftBrace => braces += 1,
            Kind::RightBrace => braces = braces.saturating_sub(1),
            _ => {}
        }
    }
    declarations.extend((start < tokens.len()).then(|| &tokens[start..]));
    declarations
}

pub fn starts_declaration(source: &Source, tokens: &[Token], at: usize, in_braces: bool) -> bool {
    use Kind::*;
    let kind = |at: usize| tokens.get(at).map(|token| token.kind);
    let text = |at: usize| tokens.get(at).map_or("", |token| source.text(token.span));
    let previous = at.checked_sub(1).and_then(kind);
    // A keyword in the middle of something else is more likely meant as a name.
    let in_place = matches!(previous, None | Some(Semicolon | RightBrace));
    match tokens[at].kind {
        _ if previous == Some(Multiple) => false,
        Val if in_braces => false,
        Val | Type | Enumtype | Fun | Pred | Theorem | Proc => in_place || kind(at + 1) == Some(Name),
        Rectype => in_place || kind(at + 1) == Some(LeftParen),
        Multiple => in_place || matches!(kind(at + 1), Some(Fun | Pred | Theorem | Proc)),
        Name if kind(at + 1) == Some(Name) => match text(at) {
            "axiom" => kind(at + 2) == Some(Iff) || in_place && !in_braces && text(at + 1) != "notin",
            "shared" | "distributed" => text(at + 1) == "system",
            _ => false,
        },
        _ => false,
    }
}

/// Tokens whose brackets are paired.
struct Paired {
    tokens: Vec<Token>,
    /// For an opening bracket the place of its closer; for any other token its own.
    last: Vec<usize>,
}

impl Paired {
    /// `Invalid` past either end; an index before the start may have wrapped.
    fn kind(&self, at: usize) -> Kind {
        self.tokens.get(at).map_or(Kind::Invalid, |token| token.kind)
    }

    fn kind_before(&self, at: usize) -> Kind {
        self.kind(at.wrapping_sub(1))
    }

    /// The place after the token at `at` and all that it encloses.
    fn after(&self, at: usize) -> usize {
        self.last.get(at).unwrap_or(&at) + 1
    }

    fn after_type(&self, start: usize) -> usize {
        let next = self.after(start);
        if self.kind(next) == Kind::LeftBracket { self.after(next) } else { next }
    }
}

/// Whether the tokens start with a name and then `:`, `∈` or `in`.
fn starts_binding(tokens: &[Token]) -> bool {
    matches!(tokens, [name, next, ..]
        if name.kind == Kind::Name && matches!(next.kind, Kind::Colon | Kind::Element | Kind::In))
}
