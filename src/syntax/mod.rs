//! From text to syntax tree: lexer, marking passes, grammar, precedence.
//!
//! Invariant: parsing always gives a tree and diagnostics, in time and memory linear in the text. Each declaration is
//! parsed on its own, so an error in one leaves the others whole.

mod advice;
pub mod ast;
mod builder;
mod errors;
pub mod format;
mod lexer;
mod look_alikes;
mod marking;
mod members;
mod parser;
mod precedence;
#[cfg(test)]
mod tests;
pub mod token;
mod walk;

lalrpop_util::lalrpop_mod!(grammar, "/riscal.rs");

use crate::source::{Diagnostic, Source, Span};
use ast::{Body, Declaration, DeclarationKind, Expr, File, NodeIds};
pub use lexer::lex;
use parser::Parser;
use token::{Kind, Token};

/// The greatest depth of a syntax tree.
pub const MAX_NESTING: usize = 2500;

#[derive(Debug)]
pub struct Parsed<T> {
    pub tree: T,
    /// In the order of the text.
    pub diagnostics: Vec<Diagnostic>,
}

/// What was typed at a prompt.
#[derive(Debug)]
pub enum Prompt {
    /// Perhaps none, as in a comment.
    Declarations(File),
    Expression,
    /// More lines could make it whole. The diagnostics say what is wrong if none come.
    Unfinished,
}

pub fn parse_file(source: &Source, piece: Span, ids: &mut NodeIds) -> Parsed<File> {
    let mut parser = Parser::new(source, piece, ids);
    parser.check_line_breaks();
    let file = parser.file();
    parser.finish(file)
}

pub fn parse_expression(source: &Source, piece: Span, ids: &mut NodeIds) -> Parsed<Expr> {
    let mut parser = Parser::new(source, piece, ids);
    let expr = parser.expression();
    parser.finish(expr)
}

/// Parses declarations, or an expression with or without a `;`.
pub fn parse_prompt(source: &Source, piece: Span, ids: &mut NodeIds) -> Parsed<Prompt> {
    let mut parser = Parser::new(source, piece, ids);
    let prompt = if parser.starts_with_expression() {
        parser.expression();
        Prompt::Expression
    } else {
        Prompt::Declarations(parser.file())
    };
    let unfinished = parser.ended_early() || matches!(&prompt, Prompt::Declarations(file) if awaits_body(source, file));
    parser.finish(if unfinished { Prompt::Unfinished } else { prompt })
}

/// The tokens as the grammar sees them, and the comments, in the order of the text.
pub fn tokens(source: &Source, piece: Span) -> Vec<Token> {
    let (mut tokens, code): (Vec<Token>, Vec<Token>) =
        lexer::lex(source, piece, &mut Vec::new()).into_iter().partition(|token| token.kind == Kind::Comment);
    let await_is_value = marking::await_is_value(source, &code);
    for declaration in marking::split_declarations(source, &code) {
        tokens.extend(marking::mark(source, declaration, await_is_value).unwrap_or_else(|_| declaration.to_vec()));
    }
    tokens.sort_by_key(|token| token.span);
    tokens
}

/// A procedure's head or a contract can stand alone, but at a prompt the body is more likely on the next line.
fn awaits_body(source: &Source, file: &File) -> bool {
    let Some(Declaration { span, kind: DeclarationKind::Operation(operation) }) = file.declarations.last() else {
        return false;
    };
    match operation.body {
        Body::Forward => !source.text(*span).ends_with(';'),
        Body::Missing => true,
        Body::Expr(_) | Body::Procedure { .. } => false,
    }
}
