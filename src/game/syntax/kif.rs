//! KIF's tokens.

use logos::Logos;

use super::{Brackets, Node, syntax_error};
use crate::source::{Diagnostic, Source, Span};

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/kif.rs"
);

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\x00-\x20\s\u{200b}\u{feff}]+")]
#[logos(skip(r";[^\n\r]*", allow_greedy = true))]
pub enum Token<'text> {
    #[regex(r"[^\x00-\x20\s\u{200b}\u{feff}();?][^\x00-\x20\s\u{200b}\u{feff}();]*")]
    Name(&'text str),
    #[regex(r"\?[^\x00-\x20\s\u{200b}\u{feff}();]*")]
    Variable(&'text str),
    #[token("(")]
    Open,
    #[token(")")]
    Close,
}

pub(super) fn parse(source: &Source, whole: Span) -> Result<Vec<Node>, Diagnostic> {
    let offset = whole.start as usize;
    let mut tokens = Vec::new();
    let mut brackets = Brackets::default();
    for (token, range) in Token::lexer(source.text(whole)).spanned() {
        let span = Span::new(offset + range.start, offset + range.end);
        let token = token.map_err(|()| syntax_error(span, "this is no part of KIF", "here"))?;
        match token {
            Token::Open => brackets.open(span),
            Token::Close => brackets.close(),
            _ => {}
        }
        tokens.push((span.start as usize, token, span.end as usize));
    }
    brackets.check_depth()?;
    grammar::EntryParser::new().parse(tokens).map_err(|error| brackets.explain(source, whole, error))
}
