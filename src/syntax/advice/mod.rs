//! Advice for the syntax errors that people often make. `table` has the mistakes; this file finds the one at hand.
//!
//! A mistake is a pattern of the tokens around the error, and a condition on what the parser expected there:
//!
//! | in a pattern | matches |
//! | --- | --- |
//! | `»` | the place of the error: the next token is the one that cannot continue the text |
//! | `a\|b` | either word, in any spelling and any case; `BAR` is the token `\|` |
//! | `NAME` `NUMBER` `STRING` `QUANTIFIER` `OPERATOR` `ANY` | one such token |
//! | `COMMAND` `START` | a token after which a command can start; the start of the declaration |
//! | `…` | a few tokens, none of them a `;` |
//! | `‹ ›` | the tokens that the fix replaces |
//!
//! The condition lists terminals of the grammar that were expected, or with `!` were not. It may also ask that a
//! `declaration` was expected, that a brace is `unclosed`, or that the error is `inline`, with no line break before it,
//! or `joined`, with nothing at all.
//! In the help and the fix, `$` is the first `NAME`. So `COMMAND NAME ‹ ++ › » ;` finds `{ y++; }`, and its fix
//! ` ≔ $+1` makes `{ y ≔ y+1; }`.
//!
//! Invariant: a fix is given only where the text can mean one thing, and it means that afterwards.

mod table;

use logos::Logos;

use super::token::{Kind, Token};
use crate::source::{Fix, LINE_BREAKS, Source, Span};

/// The most tokens that a `…` stands for.
const MAX_SKIPPED: usize = 40;
/// A pattern sees so many tokens on each side of the error.
const WINDOW: usize = MAX_SKIPPED + 8;

struct Mistake {
    pattern: &'static str,
    condition: &'static str,
    /// If it is empty, the fix is the advice.
    help: &'static str,
    fix: Option<&'static str>,
}

pub struct Advice {
    pub help: String,
    pub fix: Option<Fix>,
}

impl Advice {
    pub fn replace(span: Span, meant: &str) -> Self {
        Self { help: format!("did you mean `{}`?", meant.trim()), fix: Some(Fix { span, replacement: meant.into() }) }
    }
}

/// The tokens around an error.
pub struct Scene<'a> {
    source: &'a Source,
    /// Both lead away from the error.
    before: Vec<Token>,
    after: Vec<Token>,
}

impl<'a> Scene<'a> {
    pub fn new(source: &'a Source, before: &[Token], after: impl Iterator<Item = Token>) -> Self {
        let is_written = |token: &Token| token.kind != Kind::End;
        let before = before.iter().rev().copied().filter(is_written).take(WINDOW).collect();
        Self { source, before, after: after.filter(is_written).take(WINDOW).collect() }
    }

    /// The advice of the first mistake that fits. `holds` decides the words of a condition.
    pub fn advice(&self, holds: &dyn Fn(&str) -> bool) -> Option<Advice> {
        let gap = Span { start: self.before.first()?.span.end, end: self.after.first()?.span.start };
        let is_met = |word: &str| match word.strip_prefix('!') {
            Some(terminal) => !holds(terminal),
            None if word == "inline" => gap.start >= gap.end || !self.source.text(gap).contains(LINE_BREAKS),
            None if word == "joined" => gap.start >= gap.end,
            None => holds(word),
        };
        let is_possible = |mistake: &&Mistake| mistake.condition.split_whitespace().all(is_met);
        table::MISTAKES.iter().filter(is_possible).find_map(|mistake| self.fit(mistake))
    }

    fn fit(&self, mistake: &Mistake) -> Option<Advice> {
        let (left, right) = mistake.pattern.split_once('»').expect("a pattern has the place of its error");
        let after = self.matched(&Vec::from_iter(right.split_whitespace()), &self.after)?;
        let before = self.matched(&Vec::from_iter(left.split_whitespace().rev()), &self.before)?;
        let parts: Vec<(&str, Option<Token>)> = before.into_iter().rev().chain(after).collect();

        let name = parts.iter().find_map(|&(word, token)| token.filter(|_| word == "NAME"));
        let filled = |text: &str| text.replace('$', name.map_or("", |name| self.source.text(name.span)));
        let help = filled(mistake.help);
        let Some(replacement) = mistake.fix.map(filled) else { return Some(Advice { help, fix: None }) };
        let replaced = parts.iter().skip_while(|(word, _)| *word != "‹").take_while(|(word, _)| *word != "›");
        let span = replaced.filter_map(|(_, token)| Some(token.as_ref()?.span)).reduce(Span::to);
        // With nothing to replace, it goes right after the last good token.
        let span = span.unwrap_or(Span { start: self.before[0].span.end, ..self.before[0].span });
        let proposal = Advice::replace(span, &replacement);
        let has_comment = ["//", "/*"].iter().any(|start| self.source.text(span).contains(start));
        Some(Advice {
            help: if help.is_empty() { proposal.help } else { help },
            fix: proposal.fix.filter(|_| !has_comment),
        })
    }

    /// Each word with the token that it has matched, if they match the first of `tokens`.
    fn matched<'w>(&self, words: &[&'w str], tokens: &[Token]) -> Option<Vec<(&'w str, Option<Token>)>> {
        let Some((&word, rest)) = words.split_first() else { return Some(Vec::new()) };
        let (token, mut others) = match word {
            "‹" | "›" => (None, self.matched(rest, tokens)?),
            "…" => {
                let most = tokens.iter().take(MAX_SKIPPED).take_while(|token| token.kind != Kind::Semicolon).count();
                (None, (0..=most).find_map(|skipped| self.matched(rest, &tokens[skipped..]))?)
            }
            _ => {
                let token = *tokens.first().filter(|&&token| word.split('|').any(|word| self.is(word, token)))?;
                (Some(token), self.matched(rest, &tokens[1..])?)
            }
        };
        others.insert(0, (word, token));
        Some(others)
    }

    fn is(&self, word: &str, Token { kind, span }: Token) -> bool {
        use Kind::*;
        let text = self.source.text(span);
        match word {
            // The lexer knows better what is wrong with such a token.
            "ANY" => kind != Invalid,
            "NAME" => kind == Name,
            "NUMBER" => kind == Number,
            "STRING" => kind == String,
            "QUANTIFIER" => matches!(kind, Quantifier(_)),
            "OPERATOR" => kind.binary_operator().is_some(),
            "COMMAND" => matches!(kind, Semicolon | LeftBlock | RightBrace | Then | Else | Do),
            "START" => kind == StartDeclaration,
            "BAR" => text == "|",
            "ELLIPSIS" => text == "…",
            _ if word.eq_ignore_ascii_case(text) => true,
            _ => symbol(word).is_some_and(|wanted| wanted == kind || Some(wanted) == symbol(text)),
        }
    }
}

/// The kind of the one token that `text` is, if all tokens of that kind are the same symbol.
fn symbol(text: &str) -> Option<Kind> {
    let mut lexer = Kind::lexer(text);
    let kind = lexer.next()?.ok().filter(|kind| !matches!(kind, Kind::Name | Kind::Number | Kind::String))?;
    lexer.remainder().is_empty().then_some(kind)
}
