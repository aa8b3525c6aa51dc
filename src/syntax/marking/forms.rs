//! Follows the nesting of forms, to find where commands start and where open forms end.
//!
//! An open form (`#B`, `choose`, `print`, `check`) has no last token. It ends at the first token that only an outer
//! form can take, and leaves `in`, `else` and `,` to an outer form that waits for them.

use super::words::{self, Place};
use super::{Paired, starts_binding};
use crate::source::{Source, Span};
use crate::syntax::MAX_NESTING;
use crate::syntax::token::{Kind, Token};

/// Each form is a level of the tree, but for a few around the outermost expression.
const MAX_FORMS: usize = MAX_NESTING + 8;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Declaration,
    Members,
    Commands,
    /// Those of a `match` expression.
    Arms,
    Bracket {
        closer: Kind,
        list: bool,
        temporal: bool,
    },
    Temporal,
    /// `for a; F;` up to the first `;`, and up to the second.
    ForStart,
    ForCondition,
    /// The terms of a `decreases`, or the images of a `refines`.
    List,
    If,
    Then,
    Let,
    /// Also `printtrace`.
    Assert,
    Match {
        command: bool,
    },
    /// `variable` is the place of the latest variable's name, and `None` once the condition has begun.
    Binding {
        owner: Owner,
        variable: Option<usize>,
    },
    ChooseBody,
    Print {
        command: bool,
    },
    Check {
        keyword: usize,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    /// A quantifier, comprehension or `for`, which has a token to end its binding.
    Closed,
    Count,
    Choose {
        command: bool,
    },
}

impl Form {
    fn is_body(self) -> bool {
        matches!(self, Self::Declaration | Self::Members | Self::Commands | Self::Arms)
    }

    fn is_command(self) -> bool {
        matches!(self, Self::Print { command: true } | Self::Binding { owner: Owner::Choose { command: true }, .. })
    }
}

/// The tokens that the forms around a place still wait for.
#[derive(Clone, Copy, Default)]
struct Awaited {
    comma: bool,
    keyword_in: bool,
    keyword_else: bool,
}

#[derive(Clone, Copy)]
struct Frame {
    form: Form,
    outside: Awaited,
}

impl Frame {
    fn inside(self) -> Awaited {
        let nothing = Awaited::default();
        match self.form {
            Form::Let => Awaited { comma: true, keyword_in: true, ..nothing },
            Form::Assert => Awaited { keyword_in: true, ..nothing },
            Form::Then => Awaited { keyword_else: true, ..nothing },
            Form::Bracket { list, .. } => Awaited { comma: list, ..nothing },
            Form::List | Form::Print { command: true } => Awaited { comma: true, ..nothing },
            Form::Binding { owner, variable } => {
                let outside = if owner == Owner::Closed { nothing } else { self.outside };
                Awaited { comma: outside.comma || variable.is_some(), ..outside }
            }
            Form::ChooseBody | Form::Print { .. } | Form::Check { .. } => self.outside,
            _ => nothing,
        }
    }
}

pub(super) fn mark(source: &Source, paired: Paired) -> Result<Vec<Token>, Span> {
    let count = paired.tokens.len();
    let mut marker = Marker {
        source,
        conditional_expressions: words::conditional_expressions(&paired),
        paired,
        marked: Vec::with_capacity(count + 4),
        top: Frame { form: Form::Declaration, outside: Awaited::default() },
        outer: Vec::new(),
        command_next: false,
        members_next: false,
    };
    for at in 0..count {
        let starts_command = std::mem::take(&mut marker.command_next);
        marker.end_open_forms(at, marker.paired.kind(at));
        let kind = marker.classify(at, starts_command);
        marker.paired.tokens[at].kind = kind;
        marker.emit(marker.paired.tokens[at]);
        marker.close(at, kind);
        marker.open(at, kind, starts_command);
        if marker.outer.len() > MAX_FORMS {
            return Err(marker.paired.tokens[at].span);
        }
    }
    marker.end_open_forms(count, Kind::Semicolon);
    Ok(marker.marked)
}

struct Marker<'a> {
    source: &'a Source,
    paired: Paired,
    conditional_expressions: Vec<bool>,
    marked: Vec<Token>,
    top: Frame,
    outer: Vec<Frame>,
    command_next: bool,
    members_next: bool,
}

impl Marker<'_> {
    /// Braces with nothing in them are one symbol, unless they are a block.
    fn emit(&mut self, token: Token) {
        let opener = self.marked.pop_if(|last| last.kind == Kind::LeftBrace && token.kind == Kind::RightBrace);
        let empty_set = |opener: Token| Token { kind: Kind::UntypedEmptySet, span: opener.span.to(token.span) };
        self.marked.push(opener.map_or(token, empty_set));
    }

    fn push(&mut self, form: Form) {
        self.outer.push(self.top);
        self.top = Frame { form, outside: self.top.inside() };
    }

    fn pop(&mut self) {
        self.top = self.outer.pop().unwrap_or(self.top);
    }

    /// Pops what an error has left unfinished.
    fn pop_until(&mut self, stop: impl Fn(Form) -> bool) {
        while !self.top.form.is_body() && !stop(self.top.form) {
            self.pop();
        }
    }

    fn end_open_forms(&mut self, at: usize, kind: Kind) {
        while self.ends_top(at, kind) {
            if !(self.top.form.is_command() && matches!(kind, Kind::Semicolon | Kind::Then | Kind::Do)) {
                let end = self.paired.tokens[at - 1].span.end;
                self.marked.push(Token { kind: Kind::End, span: Span { start: end, end } });
            }
            self.pop();
        }
    }

    fn ends_top(&self, at: usize, kind: Kind) -> bool {
        use Kind::*;
        let (paired, outside) = (&self.paired, self.top.outside);
        let ends_expression = kind.is_closer()
            || matches!(kind, Comma | With | In | Else | Then | Do | Semicolon | BinderDot | SuchThat | OpenRange);
        match (self.top.form, kind) {
            (Form::Binding { owner: Owner::Closed, .. }, _) => false,
            (Form::Binding { variable: Some(name), .. }, In) if at == name + 1 => false,
            (Form::Binding { owner: Owner::Choose { .. }, .. }, In) => outside.keyword_in,
            (Form::Binding { variable: Some(_), .. }, Comma) => !starts_binding(&paired.tokens[at + 1..]),
            (Form::Binding { variable: Some(_), .. }, With) => words::opens_arms(paired, at + 1),
            (Form::Binding { variable, .. }, _) => {
                ends_expression
                    || variable.is_some_and(|name| paired.kind(name + 1) == Colon && at == paired.after_type(name + 2))
            }
            (Form::Print { .. }, Comma | In) if paired.kind_before(at) == String => false,
            (Form::Print { .. }, Comma) => outside.comma,
            (Form::Print { .. }, In) => outside.keyword_in,
            (Form::ChooseBody, Else) => outside.keyword_else,
            (Form::Check { keyword }, _) if at == keyword + 2 => kind != With,
            (Form::ChooseBody | Form::Print { .. } | Form::Check { .. }, _) => ends_expression,
            _ => false,
        }
    }

    fn place(&self, at: usize, starts_command: bool) -> Place {
        match self.top.form {
            _ if starts_command => Place::Command,
            Form::Declaration => Place::Declaration,
            Form::Members => Place::Member,
            Form::Temporal | Form::Bracket { temporal: true, .. } => Place::Temporal,
            Form::Binding { variable, .. } if variable == Some(at) => Place::BoundVariable,
            _ => Place::Elsewhere,
        }
    }

    fn classify(&mut self, at: usize, starts_command: bool) -> Kind {
        let Token { kind, span } = self.paired.tokens[at];
        let previous = self.paired.kind_before(at);
        match kind {
            Kind::Name => {
                if starts_command && let Some(equal) = words::assigning_equal(&self.paired, at) {
                    self.paired.tokens[equal].kind = Kind::Assign;
                }
                words::keyword(&self.paired, at, self.source.text(span), self.place(at, starts_command)).unwrap_or(kind)
            }
            Kind::If if starts_command && !self.conditional_expressions[at] => Kind::IfCommand,
            Kind::Match if starts_command => Kind::MatchCommand,
            Kind::LeftBrace if starts_command && words::opens_set(&self.paired, at) => kind,
            Kind::LeftBrace if starts_command || previous.ends_operand() || previous == Kind::Semicolon => {
                Kind::LeftBlock
            }
            _ => kind,
        }
    }

    /// Moves the innermost form on to its next part, or ends it.
    fn close(&mut self, at: usize, kind: Kind) {
        match (kind, self.top.form) {
            (Kind::Semicolon, _) => {
                self.pop_until(|form| form == Form::ForStart);
                if self.top.form == Form::ForStart {
                    self.top.form = Form::ForCondition;
                }
                self.expect_command();
            }
            (Kind::RightBrace, _) => {
                self.pop_until(|form| matches!(form, Form::Bracket { closer: Kind::RightBrace, .. }));
                let closed = self.top.form;
                self.pop();
                if closed == Form::Commands {
                    self.expect_command();
                }
            }
            _ if kind.is_closer() => {
                self.pop_until(|form| matches!(form, Form::Bracket { .. }));
                if matches!(self.top.form, Form::Bracket { closer, .. } if closer == kind) {
                    self.pop();
                }
            }
            (Kind::Do, _) => {
                self.pop_until(|_| false);
                self.expect_command();
            }
            (Kind::Then, Form::If) => self.top.form = Form::Then,
            (Kind::Else, Form::Then | Form::ChooseBody)
            | (Kind::In, Form::Let | Form::Assert | Form::Print { .. })
            | (Kind::BinderDot, Form::Binding { .. }) => self.pop(),
            (Kind::Then | Kind::Else | Kind::Arrow, _) => self.expect_command(),
            (Kind::Comma, Form::Binding { owner, .. }) => {
                self.top.form = Form::Binding { owner, variable: Some(at + 1) };
            }
            (Kind::With, Form::Binding { owner, .. }) => self.top.form = Form::Binding { owner, variable: None },
            (Kind::In, Form::Binding { owner: Owner::Choose { .. }, variable }) if variable != Some(at - 1) => {
                self.top.form = Form::ChooseBody;
            }
            _ => {}
        }
    }

    fn expect_command(&mut self) {
        self.command_next = self.top.form == Form::Commands;
    }

    fn open(&mut self, at: usize, kind: Kind, command: bool) {
        let previous = self.paired.kind_before(at);
        let binding = |owner| Form::Binding { owner, variable: Some(at + 1) };
        let form = match (kind, self.top.form) {
            (Kind::System | Kind::Component, _) => return self.members_next = true,
            (Kind::LeftBlock, _) if std::mem::take(&mut self.members_next) => Form::Members,
            (Kind::LeftBlock, _) => Form::Commands,
            (Kind::LeftBrace, Form::Match { command }) if previous == Kind::With => {
                self.pop();
                if command { Form::Commands } else { Form::Arms }
            }
            (Kind::Ltl, _) => Form::Temporal,
            (Kind::For, _) => Form::ForStart,
            (Kind::Decreases | Kind::Refines, _) => Form::List,
            (Kind::If, _) => Form::If,
            (Kind::Let(_), _) => Form::Let,
            (Kind::Assert, _) if !command => Form::Assert,
            (Kind::PrintTrace, _) => Form::Assert,
            (Kind::Match | Kind::MatchCommand, _) => Form::Match { command },
            (Kind::Quantifier(_) | Kind::SuchThat | Kind::ForEach, _) => binding(Owner::Closed),
            (Kind::Hash, _) => binding(Owner::Count),
            (Kind::Choose, _) => binding(Owner::Choose { command }),
            (Kind::Print, _) => Form::Print { command },
            (Kind::Check, _) => Form::Check { keyword: at },
            _ => {
                let Some(closer) = kind.closer() else { return };
                let list = match kind {
                    Kind::LeftParen => matches!(previous, Kind::Name | Kind::Set),
                    Kind::LeftBracket => !previous.ends_operand(),
                    _ => matches!(kind, Kind::LeftBrace | Kind::LeftAngle | Kind::LeftMap),
                };
                let temporal = kind == Kind::LeftParen && self.place(at, false) == Place::Temporal;
                Form::Bracket { closer, list, temporal }
            }
        };
        self.push(form);
        self.command_next = matches!(form, Form::Commands | Form::ForStart);
    }
}
