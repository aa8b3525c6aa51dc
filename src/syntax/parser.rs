//! Runs the generated parser on each declaration, or on one expression.

use std::cell::Cell;

use super::ast::{Declaration, DeclarationKind, Expr, ExprKind, File, Name, NodeIds};
use super::builder::Builder;
use super::errors::{self, Context, Failure, Recovery};
use super::token::{Kind, Token};
use super::{MAX_NESTING, Parsed, grammar, lexer, marking};
use crate::base::sort;
use crate::source::{Code, Diagnostic, Severity, Source, Span};

/// More errors than this help nobody.
const MAX_ERRORS: usize = 100;

/// How many tokens may pass without a node being made. Right text needs at most two for each level of nesting, and
/// recovery searches the whole stack for each token that it drops.
const MAX_TOKENS_WITHOUT_NODE: usize = 3 * MAX_NESTING;

/// What the grammar's one entry gives.
pub enum Root {
    Declaration(Declaration),
    Expression(Expr),
}

struct Attempt {
    root: Option<Root>,
    diagnostics: Vec<Diagnostic>,
    failures: Vec<Failure>,
    too_deep: Option<Span>,
}

pub struct Parser<'a> {
    source: &'a Source,
    piece: Span,
    ids: &'a mut NodeIds,
    /// With comments, until they are taken to be parsed.
    tokens: Vec<Token>,
    diagnostics: Vec<Diagnostic>,
    /// The cause of the syntax errors, if there are any.
    split_words: Vec<Diagnostic>,
    /// Whether the first error is that the text ends.
    ended_early: bool,
    await_is_value: bool,
    /// The tokens that recovery has passed over. Past [`MAX_TOKENS_WITHOUT_NODE`], the rest of the file is not parsed.
    dropped: usize,
    /// How many declarations have had a syntax error.
    errors: usize,
    doubtful: Vec<Span>,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Source, piece: Span, ids: &'a mut NodeIds) -> Self {
        let mut diagnostics = Vec::new();
        let tokens = lexer::lex(source, piece, &mut diagnostics);
        let ended_early = tokens.last().is_some_and(|last| lexer::is_unclosed_comment(source.text(last.span)));
        let split_words = lexer::split_words(source, piece, &tokens);
        let (await_is_value, dropped, errors, doubtful) = Default::default();
        Self {
            source,
            piece,
            ids,
            tokens,
            diagnostics,
            split_words,
            ended_early,
            await_is_value,
            dropped,
            errors,
            doubtful,
        }
    }

    pub fn check_line_breaks(&mut self) {
        self.diagnostics.extend(lexer::lost_line_breaks(self.source, self.piece, &self.tokens));
    }

    pub fn starts_with_expression(&self) -> bool {
        let first: Vec<Token> =
            self.tokens.iter().copied().filter(|token| token.kind != Kind::Comment).take(3).collect();
        !first.is_empty() && !marking::starts_declaration(self.source, &first, 0, false)
    }

    pub fn ended_early(&self) -> bool {
        self.ended_early
    }

    pub fn file(&mut self) -> File {
        let tokens = self.take_tokens();
        let parts = marking::split_declarations(self.source, &tokens);
        let declarations = parts.iter().enumerate().map(|(index, part)| {
            if self.dropped > MAX_TOKENS_WITHOUT_NODE {
                return self.unreadable(part);
            }
            match self.root(Kind::StartDeclaration, part, parts.get(index + 1).map(|next| next[0])) {
                Some(Root::Declaration(declaration)) => declaration,
                _ => self.unreadable(part),
            }
        });
        let mut file = File { declarations: declarations.collect(), doubtful: std::mem::take(&mut self.doubtful) };
        self.drop_late_imports(&mut file);
        file
    }

    fn drop_late_imports(&mut self, file: &mut File) {
        let mut first_other = None;
        file.declarations.retain(|declaration| match (&declaration.kind, first_other) {
            (DeclarationKind::Import { .. }, Some(first)) => {
                let error = Diagnostic::error(Code::Import, "an `import` comes before all declarations");
                self.diagnostics.push(error.label(declaration.span, "move this up").label(first, "above this"));
                false
            }
            (DeclarationKind::Import { .. } | DeclarationKind::Error { .. }, _) => true,
            _ => {
                first_other = first_other.or(declaration.names().first().map(|name| name.span));
                true
            }
        });
    }

    /// A `;` after the expression is ignored.
    pub fn expression(&mut self) -> Expr {
        let mut tokens = self.take_tokens();
        let semicolon = tokens.pop_if(|last| last.kind == Kind::Semicolon);
        match self.root(Kind::StartExpression, &tokens, semicolon) {
            Some(Root::Expression(expr)) => expr,
            _ => Expr { id: self.ids.fresh(), span: self.piece, kind: ExprKind::Error },
        }
    }

    pub fn finish<T>(self, tree: T) -> Parsed<T> {
        let mut diagnostics = self.diagnostics;
        if !self.split_words.is_empty() && diagnostics.iter().any(|diagnostic| diagnostic.code == Code::Syntax) {
            let words: Vec<Span> = self.split_words.iter().filter_map(Diagnostic::span).collect();
            let is_in_word = |span: Span| {
                words.get(words.partition_point(|word| word.end <= span.start)).is_some_and(|word| word.contains(span))
            };
            diagnostics.retain(|said| said.code != Code::Syntax && !said.span().is_some_and(is_in_word));
            diagnostics.extend(self.split_words);
        }
        sort::by_key(&mut diagnostics, |diagnostic| diagnostic.span().map(|span| span.start));
        let mut errors = 0;
        diagnostics.retain(|diagnostic| {
            errors += usize::from(diagnostic.severity == Severity::Error);
            errors <= MAX_ERRORS
        });
        if errors > MAX_ERRORS || self.dropped > MAX_TOKENS_WITHOUT_NODE {
            diagnostics.push(Diagnostic::note(Code::Syntax, "there may be more errors than are shown"));
        }
        Parsed { tree, diagnostics }
    }

    fn take_tokens(&mut self) -> Vec<Token> {
        self.tokens.retain(|token| token.kind != Kind::Comment);
        self.await_is_value = marking::await_is_value(self.source, &self.tokens);
        std::mem::take(&mut self.tokens)
    }

    /// Parses `part`, which the token `next` follows. `None` has been reported.
    fn root(&mut self, entry: Kind, part: &[Token], next: Option<Token>) -> Option<Root> {
        let marked = marking::mark(self.source, part, self.await_is_value);
        let mut tokens = marked.map_err(|span| self.diagnostics.push(errors::too_deep(span))).ok()?;
        let start = part.first().map_or(self.piece.start, |first| first.span.start);
        tokens.insert(0, Token { kind: entry, span: Span { start, end: start } });

        let Attempt { mut root, mut diagnostics, failures, too_deep } = self.attempt(&tokens);
        if next.is_none() && failures.first().is_some_and(|first| first.at == tokens.len()) {
            self.ended_early |= !crate::source::has_errors(&self.diagnostics);
        }
        let context = Context { source: self.source, tokens: &tokens, next, may_advise: self.errors < MAX_ERRORS };
        self.doubtful.extend(context.describe(&failures, &mut self.diagnostics, &mut diagnostics));
        self.errors += usize::from(!failures.is_empty());
        self.diagnostics.append(&mut diagnostics);
        self.diagnostics.extend(too_deep.map(errors::too_deep));
        // A declaration that is still being typed often lacks only its `;`, and an editor wants its tree.
        if root.is_none() && too_deep.is_none() && failures.last().is_some_and(|last| last.at == tokens.len()) {
            let end = tokens[tokens.len() - 1].span.end;
            tokens.push(Token { kind: Kind::Semicolon, span: Span { start: end, end } });
            root = self.attempt(&tokens).root;
        }
        root
    }

    fn attempt(&mut self, tokens: &[Token]) -> Attempt {
        let token_budget = Cell::new(MAX_TOKENS_WITHOUT_NODE);
        let mut read = 0;
        let feed = tokens.iter().map_while(|&token| {
            token_budget.set(token_budget.get().checked_sub(1)?);
            read += 1;
            Some((read - 1, token, read))
        });
        let mut builder = Builder::new(self.source, tokens, self.ids, &token_budget);
        let result = grammar::RootParser::new().parse(&mut builder, feed.fuse());
        let Builder { diagnostics, mut failures, mut too_deep, .. } = builder;
        let root =
            result.map_err(|error| failures.push(Failure::new(Recovery { error, dropped_tokens: Vec::new() }, tokens)));
        self.dropped += failures.iter().map(|failure| failure.dropped).sum::<usize>();
        if read < tokens.len() && too_deep.is_none() && !failures.iter().all(|failure| failure.at >= read) {
            self.dropped += MAX_TOKENS_WITHOUT_NODE;
        }
        if read < tokens.len() || too_deep.is_some() {
            // The text was cut short on purpose, which is no error of its own.
            failures.retain(|failure| failure.at < read);
            too_deep = too_deep.or(failures.is_empty().then(|| tokens[read - 1].span));
        }

        Attempt { root: root.ok().filter(|_| too_deep.is_none()), diagnostics, failures, too_deep }
    }

    fn unreadable(&mut self, part: &[Token]) -> Declaration {
        let text = |token: &Token| self.source.text(token.span);
        let before_name = match part[0].kind {
            Kind::Multiple => 2,
            Kind::Rectype => part.iter().position(|token| token.kind == Kind::Equal).map_or(0, |equal| equal - 1),
            _ if part.get(1).map(text) == Some("system") && part[0].kind == Kind::Name => 2,
            _ => 1,
        };
        let name = part.get(before_name).filter(|token| token.kind == Kind::Name);
        let name = name.map(|token| Name { id: self.ids.fresh(), span: token.span, text: text(token).to_owned() });
        Declaration { span: part[0].span.to(part[part.len() - 1].span), kind: DeclarationKind::Error { name } }
    }
}
