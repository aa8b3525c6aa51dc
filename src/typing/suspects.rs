//! Warnings of what is legal, but may not be meant: a value that is dropped, a body that is missing or only a `;`, and a
//! command that is indented as if it were in the body before it.

use super::checker::Checker;
use super::shapes::Ty;
use super::{DefinitionId, DefinitionKind};
use crate::source::{Code, Diagnostic, LINE_BREAKS, Span, has_errors};
use crate::syntax::ast::{BinaryOperator, Command, CommandKind, Expr, ExprKind, LoopKind, Operation, OperationKind};

/// What has been typed since this was last reset.
#[derive(Clone, Copy, Default)]
pub struct Activity {
    /// It may print, test, choose or change a system's state, so it is of use without its value.
    pub acts: bool,
    pub reads_variable: bool,
}

impl Checker<'_> {
    /// Whether a call of it is of use without its result. A theorem is called as a lemma.
    pub fn acts(&self, operation: DefinitionId) -> bool {
        self.typing.acting.contains(&operation)
            || self.undefined.contains(&operation)
            || self.typing.footprint(operation).is_some()
            || self.typing.definition(operation).kind == DefinitionKind::Operation(OperationKind::Theorem)
    }

    /// For the command `expr;`, whose type and activity these are.
    pub fn warn_of_dropped_value(&mut self, expr: &Expr, ty: Ty, activity: Activity) {
        if activity.acts || self.typing.types.agree(ty, Ty::UNIT) {
            return;
        }
        let help = match &expr.bare().kind {
            // Such a call tries the contract on an example.
            ExprKind::Call { .. } if self.returns_nothing && !activity.reads_variable => return,
            // The parser has warned of this one.
            ExprKind::If { then, .. }
                if matches!(then.kind, ExprKind::Binary { operator: BinaryOperator::Equal, .. }) =>
            {
                return;
            }
            ExprKind::Call { name, .. } => {
                format!("a call never changes its arguments: assign its result, as in `x ≔ {}(x);`", name.text)
            }
            ExprKind::Update { .. } => "`with` makes a copy: to change an element, write `a[i] ≔ e;`".into(),
            _ if ty == Ty::BOOL => "to assign, write `x ≔ e;`; to test a formula, write `assert F;`".into(),
            _ => "to assign, write `x ≔ e;`".into(),
        };
        let warning = Diagnostic::warning(Code::NoEffect, "this command has no effect");
        self.report(warning.label(expr.span, "its value is dropped").help(help));
    }

    /// For an operation whose contract is typed, and that has no body. A `;` may be missing, so that the body was read
    /// as a part of the last clause.
    pub fn warn_of_missing_body(&mut self, operation: &Operation) {
        self.addition(operation.name.span, "a contract without a body");
        let last = operation.clauses.last().map_or(operation.name.span, |clause| clause.span);
        let is_inside = |said: &Diagnostic| said.span().is_some_and(|span| last.contains(span));
        let earlier = self.diagnostics.iter().rposition(|said| !is_inside(said)).map_or(0, |at| at + 1);
        let is_wrong = has_errors(&self.diagnostics[earlier..]);
        let text = self.source.text(last);
        let signs: &[&str] = if operation.kind == OperationKind::Predicate { &["⇔", "<=>"] } else { &["="] };
        let starts_line = |&(at, _): &(usize, &str)| text[..at].trim_end_matches([' ', '\t']).ends_with(LINE_BREAKS);
        let sign = signs.iter().find_map(|sign| text.rmatch_indices(sign).find(starts_line));
        let sign = sign.map(|(at, sign)| Span::new(last.start as usize + at, last.start as usize + at + sign.len()));
        let warning = Diagnostic::warning(Code::NoBody, format!("`{}` has no body", operation.name.text))
            .label(operation.name.span, "this has only a contract")
            .help("add its definition; until then, `riscal-rs validate` can question the contract");
        let diagnostic = match (sign, is_wrong) {
            (None, true) => return,
            (None, false) => warning,
            (Some(sign), false) => warning.label(sign, "if the body starts here, a `;` is missing before it"),
            (Some(sign), true) => {
                self.diagnostics.truncate(earlier);
                let error = Diagnostic::error(Code::Syntax, "expected `;` before the body");
                error.label(sign, "this is read as a part of the clause").help("end each clause with `;`")
            }
        };
        self.report(diagnostic);
    }

    /// For commands that follow each other.
    pub fn warn_of_layout(&mut self, commands: &[Command]) {
        for (position, command) in commands.iter().enumerate() {
            let bodies: Vec<&Command> = std::iter::successors(last_body(command), |body| last_body(body)).collect();
            let next = commands.get(position + 1).filter(|next| !matches!(next.kind, CommandKind::Empty));
            let Some(innermost) = bodies.last() else { continue };
            let is_indented = next.is_some_and(|next| self.is_indented_as_body(command, &bodies, next));
            if matches!(innermost.kind, CommandKind::Empty) {
                let precedes_block = next.is_some_and(|next| matches!(next.kind, CommandKind::Block(_)));
                let before = self.text_before(innermost.span);
                // `else ;` is how some say that there is nothing else to do.
                if is_indented || precedes_block && !before.ends_with("else ") || before.ends_with(char::is_alphabetic)
                {
                    let warning = Diagnostic::warning(Code::EmptyBody, "this `;` is the whole body")
                        .label(innermost.span, "a command that does nothing")
                        .help("delete it, so that the next command is the body; if nothing is meant, write `{ }`");
                    self.report(warning);
                }
            } else if let Some(next) = next.filter(|_| is_indented) {
                let warning = Diagnostic::warning(
                    Code::MisleadingIndentation,
                    "this command is indented, but is not in the body",
                )
                .label(next.span, "this comes after the whole `if` or loop")
                .label(innermost.span, "the body ends with this")
                .help("a body is one command: put several in `{ … }`, or indent this one less");
                self.report(warning);
            }
        }
    }

    fn is_indented_as_body(&self, command: &Command, bodies: &[&Command], next: &Command) -> bool {
        let (Some(outer), Some(own)) = (self.indentation(command.span), self.indentation(next.span)) else {
            return false;
        };
        let bare = || bodies.iter().filter(|body| !matches!(body.kind, CommandKind::Block(_)));
        let innermost_is_inline = bodies
            .last()
            .is_some_and(|body| !matches!(body.kind, CommandKind::Block(_)) && self.indentation(body.span).is_none());
        own.strip_prefix(outer).is_some_and(|more| !more.is_empty())
            && (innermost_is_inline || bare().any(|body| self.indentation(body.span) == Some(own)))
    }

    /// The blanks before `span`, if it starts its line.
    fn indentation(&self, span: Span) -> Option<&str> {
        let before = self.text_before(span);
        let rest = before.trim_end_matches([' ', '\t']);
        rest.ends_with(LINE_BREAKS).then(|| &before[rest.len()..])
    }

    fn text_before(&self, span: Span) -> &str {
        self.source.text(Span { end: span.start, ..self.source.piece_at(span.start).span })
    }
}

/// The command that `command` ends with, if it is a branch or a loop's body.
fn last_body(command: &Command) -> Option<&Command> {
    match &command.kind {
        CommandKind::If { then, otherwise, .. } => Some(otherwise.as_deref().unwrap_or(then)),
        CommandKind::ChooseElse { otherwise, .. } => Some(otherwise),
        CommandKind::Loop(looping) if !matches!(looping.kind, LoopKind::DoWhile(_)) => Some(&looping.body),
        _ => None,
    }
}
