//! What the syntax tree says about the tokens: which belong together, and where lines may or must break.
//!
//! Places are indices of items. Invariant: scopes nest, and an anchor comes before what hangs on it.

use super::Item;
use crate::base::sort;
use crate::source::Span;
use crate::syntax::ast::*;
use crate::syntax::token::Kind;
use crate::syntax::walk::{Node, Nodes};

/// What a token is for, where its kind does not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// The `∈` or `in` of a binding.
    Within,
    /// A brace around commands, arms or members.
    BodyBrace,
    /// The bar between two constructors.
    Separator,
    /// A prefix `-`.
    Sign,
    /// The parenthesis of `Array[n,T](e)`.
    Arguments,
    /// The bracket that ends `ltl[fairness]` or `action[B]`.
    Qualifier,
    /// The bracket that opens a sequence or `[x:T ↦ e]`.
    Literal,
    /// The colon after the name of a clause.
    Label,
}

/// A line that starts after `first`, up to `last`, is indented one step more than the line of `anchor`.
#[derive(Clone, Copy)]
pub struct Scope {
    pub first: usize,
    pub last: usize,
    pub anchor: usize,
}

/// How a token that starts a line departs from its scope.
#[derive(Clone, Copy)]
pub enum Alignment {
    /// It is indented as the line of this place.
    With(usize),
    /// The `else` of an expression: under its `then` or its `if`, if one of them starts a line.
    Else { keyword_if: usize, keyword_then: usize },
}

/// Braces whose parts each start a line, as the braces do, unless all of it is on one line.
pub struct Braces {
    pub open: usize,
    pub close: usize,
    pub parts: Vec<usize>,
}

pub struct Outline {
    pub roles: Vec<Role>,
    pub scopes: Vec<Scope>,
    pub alignments: Vec<Option<Alignment>>,
    pub braces: Vec<Braces>,
    /// Places that always start a line.
    pub line_starts: Vec<usize>,
    /// Places that start a line, together with the others of their scope, if it is too long; a lower rank first.
    pub joints: Vec<(usize, u8)>,
}

pub(super) fn outline(file: &File, items: &[Item]) -> Outline {
    let outline = Outline {
        roles: vec![Role::Plain; items.len()],
        scopes: Vec::new(),
        alignments: vec![None; items.len()],
        braces: Vec::new(),
        line_starts: Vec::new(),
        joints: Vec::new(),
    };
    let mut outliner = Outliner { items, outline };
    file.declarations.iter().for_each(|declaration| outliner.declaration(declaration));
    outliner.brackets();
    sort::by_key(&mut outliner.outline.scopes, |scope| (scope.first, std::cmp::Reverse(scope.last)));
    outliner.outline
}

struct Outliner<'a> {
    items: &'a [Item],
    outline: Outline,
}

impl Outliner<'_> {
    fn first(&self, span: Span) -> usize {
        self.items.partition_point(|item| item.span.start < span.start)
    }

    fn last(&self, span: Span) -> usize {
        self.previous(self.items.partition_point(|item| item.span.start < span.end))
    }

    fn previous(&self, at: usize) -> usize {
        (0..at).rfind(|&at| self.items[at].kind != Kind::Comment).unwrap_or(0)
    }

    fn next(&self, at: usize) -> usize {
        (at + 1..self.items.len()).find(|&at| self.items[at].kind != Kind::Comment).unwrap_or(at)
    }

    fn before(&self, span: Span) -> usize {
        self.previous(self.first(span))
    }

    fn after(&self, span: Span) -> usize {
        self.next(self.last(span))
    }

    /// Gives the first place.
    fn scope(&mut self, span: Span) -> usize {
        let first = self.first(span);
        self.scope_between(first, self.last(span));
        first
    }

    fn scope_between(&mut self, first: usize, last: usize) {
        self.outline.scopes.push(Scope { first, last, anchor: first });
    }

    fn align(&mut self, at: usize, anchor: usize) {
        if anchor < at {
            self.outline.alignments[at] = Some(Alignment::With(anchor));
        }
    }

    fn joint(&mut self, at: usize, rank: u8) {
        self.outline.joints.push((at, rank));
    }

    fn braces(&mut self, open: usize, close: usize, anchor: usize, parts: Vec<usize>) {
        self.outline.scopes.push(Scope { first: open, last: close, anchor });
        self.outline.roles[open] = Role::BodyBrace;
        self.outline.roles[close] = Role::BodyBrace;
        self.align(open, anchor);
        self.align(close, anchor);
        if !parts.is_empty() {
            parts.iter().for_each(|&part| self.joint(part, 0));
            self.outline.braces.push(Braces { open, close, parts });
        }
    }

    fn brackets(&mut self) {
        let mut open = Vec::new();
        for (at, item) in self.items.iter().enumerate() {
            if matches!(self.outline.roles[at], Role::BodyBrace | Role::Separator) {
                continue;
            }
            if item.kind.closer().is_some() {
                open.push(at);
            } else if item.kind.is_closer()
                && let Some(opener) = open.pop()
            {
                self.scope_between(opener, at);
                self.align(at, opener);
                if item.kind == Kind::RightBracket
                    && matches!(self.items[self.previous(opener)].kind, Kind::Ltl | Kind::Action)
                {
                    self.outline.roles[at] = Role::Qualifier;
                }
            }
        }
    }

    fn declaration(&mut self, declaration: &Declaration) {
        let first = self.scope(declaration.span);
        self.outline.line_starts.push(first);
        match &declaration.kind {
            DeclarationKind::Operation(operation) => return self.operation(operation, first),
            DeclarationKind::System(system) => {
                return self.members(&system.members, self.after(system.name.span), declaration.span);
            }
            DeclarationKind::Value { value: body, .. } | DeclarationKind::Formula { body, .. } => {
                self.joint(self.first(body.span), 0);
            }
            DeclarationKind::Terms { types, .. } => {
                types.iter().skip(1).for_each(|ty| self.joint(self.before(ty.span), 0));
                for constructor in types.iter().flat_map(|ty| ty.constructors.iter().skip(1)) {
                    let bar = self.before(constructor.span);
                    self.outline.roles[bar] = Role::Separator;
                }
            }
            _ => {}
        }
        self.visit(declaration);
    }

    fn operation(&mut self, operation: &Operation, first: usize) {
        self.visit(&operation.parameters);
        self.visit(&operation.result);
        self.clauses(&operation.clauses);
        match &operation.body {
            Body::Forward | Body::Missing => {}
            Body::Expr(body) => {
                let sign = self.before(body.span);
                self.align(sign, first);
                self.joint(if operation.clauses.is_empty() { self.first(body.span) } else { sign }, 0);
                self.visit(body);
            }
            Body::Procedure { span, commands, result } => {
                let mut parts: Vec<usize> = commands.iter().map(|command| self.first(command.span)).collect();
                if let Some(result) = result {
                    parts.push(self.before(result.span));
                    self.scope_between(self.before(result.span), self.after(result.span));
                }
                self.joint(self.first(*span), 0);
                self.braces(self.first(*span), self.last(*span), first, parts);
                self.visit(commands);
                self.visit(result);
            }
        }
    }

    fn clauses(&mut self, clauses: &[Clause]) {
        for clause in clauses {
            let first = self.scope(clause.span);
            self.joint(first, 0);
            self.visit(clause);
        }
    }

    fn members(&mut self, members: &Members, open: usize, whole: Span) {
        let mut parts = Vec::new();
        parts.extend(members.variables.iter().map(|variable| self.scope(variable.span)));
        self.visit(&members.variables);
        for (span, operation) in &members.operations {
            let first = self.scope(*span);
            parts.push(first);
            self.operation(operation, first);
        }
        for claim in members.invariants.iter().chain(&members.constraints) {
            parts.push(self.system_clause(claim.span, claim.name.as_ref(), claim));
        }
        for clause in &members.steps {
            let name = clause.name().filter(|_| matches!(clause, StepClause::Transition(_)));
            parts.push(self.system_clause(clause.span(), name, clause));
        }
        for property in &members.properties {
            parts.push(self.system_clause(property.span, property.name.as_ref(), property));
        }
        for action in members.init.iter().chain(&members.actions) {
            let first = self.scope(action.span);
            parts.push(first);
            self.visit(&action.buffer);
            self.variables(&action.parameters);
            self.visit(&action.parameters);
            self.visit(&action.guard);
            action.guard.iter().for_each(|guard| self.joint(self.first(guard.span), 1));
            action.fairness.iter().for_each(|fairness| self.joint(self.first(fairness.span), 1));
            self.body(&action.body, first);
        }
        for component in &members.components {
            parts.push(self.scope(component.span));
            self.visit(&component.instances);
            let head = component.instances.as_ref().map_or(self.last(component.name.span), |n| self.after(n.span));
            self.members(&component.members, self.next(head), component.span);
        }
        self.outline.line_starts.extend(&parts);
        self.braces(open, self.last(whole), self.first(whole), parts);
    }

    /// Gives the first place.
    fn system_clause(&mut self, span: Span, name: Option<&Name>, clause: &impl Nodes) -> usize {
        if let Some(name) = name {
            let colon = self.after(name.span);
            self.outline.roles[colon] = Role::Label;
            self.joint(self.next(colon), 0);
        }
        let first = self.scope(span);
        self.visit(clause);
        first
    }

    fn visit(&mut self, part: &impl Nodes) {
        part.nodes(&mut |node| self.node(node));
    }

    fn node(&mut self, node: Node) {
        match node {
            Node::Command(command) => return self.command(command, self.first(command.span)),
            Node::Expr(expr) => self.expr(expr),
            Node::Temporal(Temporal { span, kind: TemporalKind::Quantified { binding, body, .. }, .. }) => {
                self.binder(*span, binding, Some(body.span));
            }
            _ => {}
        }
        node.for_each_child(&mut |child| self.node(child));
    }

    /// A command that belongs to the construct at `owner`.
    fn body(&mut self, command: &Command, owner: usize) {
        self.joint(self.first(command.span), 0);
        self.command(command, owner);
    }

    fn command(&mut self, command: &Command, owner: usize) {
        let (first, last) = (self.first(command.span), self.last(command.span));
        if let CommandKind::Block(commands) = &command.kind {
            self.braces(first, last, owner, commands.iter().map(|command| self.first(command.span)).collect());
            return self.visit(commands);
        }
        if !command.span.range().is_empty() {
            self.scope_between(first, last);
        }
        match &command.kind {
            CommandKind::If { condition, then, otherwise } => {
                self.visit(condition);
                self.branches(first, then, otherwise.as_deref());
            }
            CommandKind::ChooseElse { binding, then, otherwise } => {
                self.binding(binding);
                self.visit(binding);
                self.branches(first, then, Some(otherwise));
            }
            CommandKind::Match { subject, arms } => {
                self.visit(subject);
                let parts = arms.iter().map(|arm| self.scope(arm.pattern.span.to(arm.body.span))).collect();
                self.braces(self.before(arms[0].pattern.span), last, first, parts);
                for arm in arms {
                    self.visit(&arm.pattern);
                    self.body(&arm.body, self.first(arm.pattern.span));
                }
            }
            CommandKind::Loop(repeated) => {
                match &repeated.kind {
                    LoopKind::ForEach(binding) | LoopKind::Choose(binding) => self.binding(binding),
                    LoopKind::DoWhile(condition) => self.continuation(self.before(condition.span), first),
                    _ => {}
                }
                self.visit(&repeated.kind);
                self.clauses(&repeated.clauses);
                self.body(&repeated.body, first);
            }
            kind => {
                if let CommandKind::Choose(binding) = kind {
                    self.binding(binding);
                }
                self.visit(kind);
            }
        }
    }

    fn branches(&mut self, first: usize, then: &Command, otherwise: Option<&Command>) {
        self.body(then, first);
        let Some(otherwise) = otherwise else { return };
        self.continuation(self.before(otherwise.span), first);
        match otherwise.kind {
            CommandKind::If { .. } => self.command(otherwise, first),
            _ => self.body(otherwise, first),
        }
    }

    /// The `else` or `while` that goes on with the command at `first`.
    fn continuation(&mut self, keyword: usize, first: usize) {
        self.align(keyword, first);
        self.joint(keyword, 0);
    }

    fn expr(&mut self, expr: &Expr) {
        let first = self.first(expr.span);
        match &expr.kind {
            ExprKind::Unary { operator: UnaryOperator::Negate, .. } => self.outline.roles[first] = Role::Sign,
            ExprKind::Builder { ty, .. } => {
                let parenthesis = self.after(ty.span);
                self.outline.roles[parenthesis] = Role::Arguments;
            }
            ExprKind::Quantified { binding, body, .. } => self.binder(expr.span, binding, Some(body.span)),
            ExprKind::Choose { binding, body, .. } => self.binder(expr.span, binding, body.as_ref().map(|e| e.span)),
            ExprKind::Count(binding) | ExprKind::Comprehension { binding, .. } => self.binding(binding),
            ExprKind::Sequence(_) | ExprKind::Tabulation { .. } => self.outline.roles[first] = Role::Literal,
            ExprKind::SequenceComprehension { binding, .. } => {
                self.outline.roles[first] = Role::Literal;
                self.binding(binding);
            }
            ExprKind::Let { body, .. } => {
                self.scope_between(first, self.before(body.span));
                self.align(self.before(body.span), first);
                self.joint(self.first(body.span), 1);
            }
            ExprKind::If { then, otherwise, .. } => {
                let (keyword_then, keyword_else) = (self.before(then.span), self.before(otherwise.span));
                self.scope_between(first, self.last(then.span));
                self.scope_between(keyword_then, self.last(then.span));
                // A chain of `else if` stays at one depth.
                if !matches!(otherwise.kind, ExprKind::If { .. }) {
                    self.scope_between(keyword_else, self.last(expr.span));
                }
                self.outline.alignments[keyword_else] = Some(Alignment::Else { keyword_if: first, keyword_then });
                self.joint(keyword_else, 1);
                self.joint(keyword_then, 1);
            }
            ExprKind::Match { arms, .. } => {
                let parts: Vec<usize> = arms.iter().map(|arm| self.first(arm.pattern.span)).collect();
                arms.iter().zip(&parts).for_each(|(arm, &part)| self.scope_between(part, self.after(arm.body.span)));
                self.braces(self.previous(parts[0]), self.last(expr.span), first, parts);
            }
            _ => {}
        }
    }

    fn binder(&mut self, whole: Span, binding: &Binding, body: Option<Span>) {
        self.scope(whole);
        self.binding(binding);
        body.into_iter().for_each(|body| self.joint(self.first(body), 0));
    }

    fn binding(&mut self, binding: &Binding) {
        self.variables(&binding.variables);
    }

    fn variables(&mut self, variables: &[BoundVariable]) {
        for variable in variables.iter().filter(|variable| matches!(variable.domain, Domain::Set(_))) {
            let within = self.after(variable.name.span);
            self.outline.roles[within] = Role::Within;
        }
    }
}
