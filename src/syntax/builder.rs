//! What the grammar's actions call to make nodes.
//!
//! Invariant: a node that would be deeper than the limit becomes an `Error` node, so a deeper tree never exists.

use std::cell::Cell;

use super::MAX_NESTING;
use super::ast::*;
use super::errors::{Failure, Recovery};
use super::lexer::string_content;
use super::token::Token;
use super::walk::Nodes;
use crate::source::{Code, Diagnostic, Source, Span};

/// Makes the nodes of one declaration or expression.
pub struct Builder<'a> {
    source: &'a Source,
    tokens: &'a [Token],
    ids: &'a mut NodeIds,
    first_id: usize,
    /// By id, from `first_id`.
    depths: Vec<u16>,
    /// Commands whose head has been read, but not their body.
    open_commands: usize,
    /// How many more tokens the parser may read. Making a node renews it; recovery spends it for good.
    token_budget: &'a Cell<usize>,
    full_budget: usize,
    pub diagnostics: Vec<Diagnostic>,
    pub failures: Vec<Failure>,
    pub too_deep: Option<Span>,
}

/// A command that lacks only its last command, and the span of its first token.
pub struct CommandHead(Span, CommandHeadKind);

pub enum CommandHeadKind {
    If(Expr),
    IfElse(Expr, Box<Command>),
    ChooseElse(Box<Binding>, Box<Command>),
    Loop(Box<LoopKind>, Vec<Clause>),
}

impl<'a> Builder<'a> {
    pub fn new(source: &'a Source, tokens: &'a [Token], ids: &'a mut NodeIds, token_budget: &'a Cell<usize>) -> Self {
        Self {
            source,
            tokens,
            first_id: ids.count(),
            ids,
            depths: Vec::new(),
            open_commands: 0,
            token_budget,
            full_budget: token_budget.get(),
            diagnostics: Vec::new(),
            failures: Vec::new(),
            too_deep: None,
        }
    }

    pub fn text(&self, span: Span) -> &'a str {
        self.source.text(span)
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    pub fn error(&mut self, span: Span, message: &str, label: &str) {
        self.report(Diagnostic::error(Code::Syntax, message).label(span, label));
    }

    pub fn last_reported(&self) -> Option<Span> {
        self.diagnostics.last()?.span()
    }

    /// Notes a syntax error, and gives the span of the text from token `start` to token `end` that stands for it.
    pub fn recover(&mut self, start: usize, recovery: Recovery, end: usize) -> Span {
        /// What an error costs, in tokens of the budget.
        const COST: usize = 100;
        self.full_budget = self.full_budget.saturating_sub(COST + recovery.dropped_tokens.len());
        self.failures.push(Failure::new(recovery, self.tokens));
        let offset = |at: usize| at.checked_sub(1).map_or(self.tokens[0].span.start, |at| self.tokens[at].span.end);
        let end = offset(end.max(start));
        Span { start: self.tokens.get(start).map_or(end, |token| token.span.start.min(end)), end }
    }

    fn give_up(&mut self, span: Span) {
        self.too_deep.get_or_insert(span);
        self.full_budget = 0;
        self.token_budget.set(0);
    }

    fn id(&mut self, depth: u16) -> NodeId {
        self.token_budget.set(self.full_budget);
        self.depths.push(depth);
        self.ids.fresh()
    }

    fn node<K: Nodes>(&mut self, span: Span, kind: K, error: K) -> (NodeId, K) {
        let mut depth = 0;
        kind.nodes(&mut |child| depth = depth.max(self.depths[child.id().index() - self.first_id]));
        if usize::from(depth) >= MAX_NESTING {
            self.give_up(span);
            return (self.id(1), error);
        }
        (self.id(depth + 1), kind)
    }

    pub fn name(&mut self, token: Token) -> Name {
        Name { id: self.id(0), span: token.span, text: self.text(token.span).to_owned() }
    }

    pub fn ty(&mut self, span: Span, kind: TypeKind) -> Type {
        let (id, kind) = self.node(span, kind, TypeKind::Error);
        Type { id, span, kind }
    }

    pub fn expr(&mut self, span: Span, kind: ExprKind) -> Expr {
        let (id, kind) = self.node(span, kind, ExprKind::Error);
        Expr { id, span, kind }
    }

    pub fn command(&mut self, span: Span, kind: CommandKind) -> Command {
        let (id, kind) = self.node(span, kind, CommandKind::Error);
        Command { id, span, kind }
    }

    pub fn temporal(&mut self, span: Span, kind: TemporalKind) -> Temporal {
        let (id, kind) = self.node(span, kind, TemporalKind::Error);
        Temporal { id, span, kind }
    }

    pub fn number(&self, token: Token) -> i64 {
        self.text(token.span).parse().expect("the lexer refuses a number that is too large")
    }

    /// A backslash that starts no escape stands for itself.
    pub fn quoted(&self, token: Token) -> Quoted {
        let mut characters = string_content(self.text(token.span)).unwrap_or_default().chars().peekable();
        let mut text = String::new();
        while let Some(character) = characters.next() {
            let escaped = characters.next_if(|next| character == '\\' && matches!(next, '"' | '\\' | 'n'));
            text.push(if escaped == Some('n') { '\n' } else { escaped.unwrap_or(character) });
        }
        Quoted { span: token.span, text }
    }

    pub fn unary(&mut self, span: Span, operator: UnaryOperator, operand: Expr) -> Expr {
        self.expr(span, ExprKind::Unary { operator, operand: Box::new(operand) })
    }

    pub fn construct(&mut self, ty: Name, constructor: Name, arguments: Option<(Vec<Expr>, Span)>) -> Expr {
        let (arguments, last) = arguments.unwrap_or((Vec::new(), constructor.span));
        let span = ty.span.to(last);
        self.expr(span, ExprKind::Construct { ty: Box::new(ty), constructor: Box::new(constructor), arguments })
    }

    /// A key is `None` for `_`.
    pub fn map(&mut self, span: Span, entries: Vec<(Option<Expr>, Expr)>) -> Expr {
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0.is_none()) {
            self.error(pair[1].1.span, "`_` stands for all other keys, so it comes last", "this follows it");
            return self.expr(span, ExprKind::Error);
        }
        let (keys, values): (Vec<_>, _) = entries.into_iter().unzip();
        self.expr(span, ExprKind::Map { keys: keys.into_iter().flatten().collect(), values })
    }

    pub fn subsets(&mut self, span: Span, mut arguments: Vec<Expr>) -> Expr {
        if let Some(extra) = arguments.get(3) {
            self.error(extra.span, "`Set(…)` takes a set and at most two sizes", "one argument too many");
            arguments.truncate(3);
        }
        let set = Box::new(arguments.remove(0));
        self.expr(span, ExprKind::Subsets { set, sizes: arguments })
    }

    pub fn assignment(&mut self, mut target: Expr, value: Expr) -> (Span, CommandKind) {
        let span = target.span.to(value.span);
        let mut path = Vec::new();
        while let ExprKind::Select { base, selector } = target.kind {
            path.push(selector);
            target = *base;
        }
        path.reverse();
        let ExprKind::Name(name) = target.kind else {
            let error = Diagnostic::error(Code::Syntax, "only a variable, or a part of one, can be assigned");
            self.report(error.label(target.span, "not a variable").help("an element is assigned as `a[i] ≔ e;`"));
            return (span, CommandKind::Error);
        };
        (span, CommandKind::Assign { name, path, value })
    }

    /// `e;`, which is the `check` command if it can be read as that.
    pub fn expression_command(&mut self, expr: Expr) -> (Span, CommandKind) {
        let span = expr.span;
        if let ExprKind::If { then, .. } = &expr.kind
            && let ExprKind::Binary { operator: BinaryOperator::Equal, operator_span, .. } = then.kind
        {
            self.report(
                Diagnostic::warning(Code::NoAssignment, "this `if` is an expression, so it assigns nothing")
                    .label(operator_span, "this compares")
                    .help("to assign, put a `;` before `else`")
                    .fix(Span { start: then.span.end, ..then.span }, ";"),
            );
        }
        match expr.kind {
            ExprKind::Check { name, inputs } => (span, CommandKind::Check { name, inputs: inputs.map(|set| *set) }),
            _ => (span, CommandKind::Expr(expr)),
        }
    }

    pub fn open_command(&mut self, start: Token, kind: CommandHeadKind) -> CommandHead {
        self.open_commands += 1;
        if self.open_commands > MAX_NESTING {
            self.give_up(start.span);
        }
        CommandHead(start.span, kind)
    }

    pub fn open_loop(&mut self, start: Token, kind: LoopKind, clauses: Vec<Clause>) -> CommandHead {
        self.open_command(start, CommandHeadKind::Loop(Box::new(kind), clauses))
    }

    pub fn close_command(&mut self, CommandHead(start, head): CommandHead, last: Command) -> Command {
        self.open_commands -= 1;
        let span = start.to(last.span);
        let kind = match head {
            CommandHeadKind::If(condition) => CommandKind::If { condition, then: Box::new(last), otherwise: None },
            CommandHeadKind::IfElse(condition, then) => {
                CommandKind::If { condition, then, otherwise: Some(Box::new(last)) }
            }
            CommandHeadKind::ChooseElse(binding, then) => {
                CommandKind::ChooseElse { binding, then, otherwise: Box::new(last) }
            }
            CommandHeadKind::Loop(kind, clauses) => {
                CommandKind::Loop(Box::new(Loop { kind: *kind, clauses, body: last }))
            }
        };
        self.command(span, kind)
    }

    /// The `a` or `b` of `for a; F; b do`, which the token `next` follows.
    pub fn for_part(&mut self, part: Option<(Span, CommandKind)>, next: Token) -> Box<Command> {
        let (span, kind) = part.unwrap_or((Span { end: next.span.start, ..next.span }, CommandKind::Empty));
        Box::new(self.command(span, kind))
    }
}

impl CommandHead {
    /// Turns the head of an `if` into that of its `else` branch.
    pub fn with_first_branch(self, then: Command) -> Self {
        match self {
            Self(start, CommandHeadKind::If(condition)) => {
                Self(start, CommandHeadKind::IfElse(condition, Box::new(then)))
            }
            other => other,
        }
    }
}

/// An operation's head, as a forward declaration.
pub fn declare(
    keyword: Token,
    kind: OperationKind,
    name: Name,
    (parameters, parentheses): (Vec<Parameter>, Span),
    result: Option<Type>,
) -> (Span, Box<Operation>) {
    let span = keyword.span.to(result.as_ref().map_or(parentheses, |result| result.span));
    let (clauses, body) = (Vec::new(), Body::Forward);
    (span, Box::new(Operation { kind, multiple: false, name, parameters, result, clauses, body }))
}

pub fn define(
    (head, mut operation): (Span, Box<Operation>),
    clauses: Vec<Clause>,
    body: Body,
    last: Token,
) -> (Span, Box<Operation>) {
    (operation.clauses, operation.body) = (clauses, body);
    (head.to(last.span), operation)
}

/// An operation with a contract, but no body.
pub fn contract_alone(
    (head, mut operation): (Span, Box<Operation>),
    clauses: Vec<Clause>,
    last: Clause,
) -> Declaration {
    let span = head.to(last.span);
    (operation.clauses, operation.body) = (pushed(clauses, last), Body::Missing);
    Declaration { span, kind: DeclarationKind::Operation(operation) }
}

pub fn binding(variables: Vec<BoundVariable>, condition: Option<Expr>) -> Binding {
    let (Domain::Type(Type { span: last, .. }) | Domain::Set(Expr { span: last, .. })) =
        variables[variables.len() - 1].domain;
    let span = variables[0].name.span.to(condition.as_ref().map_or(last, |condition| condition.span));
    Binding { span, variables, condition }
}

pub fn pushed<T>(mut list: Vec<T>, last: T) -> Vec<T> {
    list.push(last);
    list
}
