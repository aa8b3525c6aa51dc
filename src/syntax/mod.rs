//! From text to syntax tree. Parsing always gives a tree and diagnostics.
//!
//! ```text
//! pub struct Parsed<T> { pub tree: T, pub diagnostics: Vec<Diagnostic> }
//! pub fn parse_file(source: &Source, piece: Span, ids: &mut NodeIds) -> Parsed<ast::File>
//! pub fn parse_expression(source: &Source, piece: Span, ids: &mut NodeIds) -> Parsed<ast::Expr>
//! pub fn parse_prompt(source: &Source, piece: Span, ids: &mut NodeIds) -> Parsed<Prompt>
//! pub enum Prompt { Declarations(ast::File), Expression(ast::Expr), Unfinished }
//! ```

pub mod ast;

/// The greatest depth of a syntax tree.
pub const MAX_NESTING: usize = 2500;
