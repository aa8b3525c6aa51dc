//! The evaluation tree of a formula or of a function's body, folded to the parts that decide it.
//!
//! | part | what stays below it |
//! | --- | --- |
//! | a false `∧`, a true `∨` or `⇒` | the one side that makes it so |
//! | any other connective | all sides |
//! | a false `∀`, a true `∃` | the body for the witness |
//! | any other quantifier | the body for the first few candidates |
//! | a comparison | its calls; it has the values of its operands |
//! | `if`, `let`, `match`, `choose` | these are no parts: what they test or bind stands before the body that they lead to |

use super::super::explain::{MAX_OPERANDS, is_written_out};
use super::super::{Evaluator, Outcome, Scope};
use super::{Mode, variables_of};
use crate::model::{BinaryOp, Binding, Expr, ExprKind, FailureKind, FoldOp, LogicOp, TypeKind, UnaryOp, Value};
use crate::source::Span;
use crate::verdict::{Event, EventKind};

impl Evaluator<'_> {
    #[cold]
    pub(in crate::eval) fn record_expression(&mut self, expr: &Expr, at: Scope) -> Outcome<Value> {
        let (mode, is_in_frame) = (self.log().level.mode, self.log().is_in(at.frame));
        match mode {
            // The condition of a subtype has a frame of its own, and is no step.
            _ if !is_in_frame => self.unrecorded(|this| this.eval_or_recall(expr, at)),
            Mode::Tree { except } if !except.contains(expr.span) => self.part(expr, mode, at),
            Mode::Operands => self.operand(expr, at),
            _ => self.in_mode(Mode::Calls, expr, at),
        }
    }

    fn in_mode(&mut self, mode: Mode, expr: &Expr, at: Scope) -> Outcome<Value> {
        self.within(None, mode, at, |this| this.eval_or_recall(expr, at))
    }

    fn part(&mut self, expr: &Expr, mode: Mode, at: Scope) -> Outcome<Value> {
        let all_but = |except| Mode::Tree { except };
        let mode = match &expr.kind {
            ExprKind::Checked(_) | ExprKind::Probe(..) | ExprKind::PrintTrace(_) => mode,
            ExprKind::If(..) | ExprKind::Assert(..) => Mode::TREE,
            ExprKind::Let(_, value, _) => all_but(value.span),
            // `m is ask` and `m.term` have no arms in the text.
            ExprKind::Match(subject, arms) if arms[0].body.span != expr.span => all_but(subject.span),
            ExprKind::Choose { binding, .. } => all_but(binding.span),
            ExprKind::Print(_, body) => all_but(Span { end: body.span.start, ..expr.span }),
            ExprKind::Call(..) => Mode::Calls,
            _ => {
                let head = self.event(EventKind::Part, expr.span, at);
                return self.headed(head, at, |this| this.inside_part(expr, at));
            }
        };
        self.in_mode(mode, expr, at)
    }

    fn inside_part(&mut self, expr: &Expr, at: Scope) -> Outcome<Value> {
        match &expr.kind {
            ExprKind::Logic(op, left, right) => self.sides(*op, left, right, at),
            // `#B` has no body in the text.
            ExprKind::Fold(op, binding, body)
                if !matches!(op, FoldOp::List | FoldOp::Tabulate) && body.span != expr.span =>
            {
                self.within(None, Mode::Candidates, at, |this| this.quantifier(expr, *op, binding, at))
            }
            _ if is_connective(expr) => self.comparison(Mode::TREE, expr, at),
            _ if is_truth(expr) => self.comparison(Mode::Operands, expr, at),
            _ => self.in_mode(Mode::Calls, expr, at),
        }
    }

    /// Gives `head` the value of `work`, and the operands that it meets.
    fn headed(&mut self, head: Event, at: Scope, work: impl FnOnce(&mut Self) -> Outcome<Value>) -> Outcome<Value> {
        self.within(Some(head), Mode::TREE, at, |this| {
            let (value, operands) = this.with_operands(work);
            let head = this.log().head();
            head.value = value.as_ref().ok().cloned().or(head.value.take());
            head.operands.extend(operands);
            value
        })
    }

    fn with_operands<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Vec<(Span, Value)>) {
        let outer = std::mem::take(&mut self.log().operands);
        let result = work(self);
        let mut operands = std::mem::replace(&mut self.log().operands, outer);
        operands.sort_by_key(|(span, _)| *span);
        operands.truncate(MAX_OPERANDS);
        (result, operands)
    }

    fn sides(&mut self, op: LogicOp, left: &Expr, right: &Expr, at: Scope) -> Outcome<Value> {
        if let Some(value) = op.decided_by(self.side(op, left, at)?.as_bool()) {
            return Ok(Value::Bool(value));
        }
        let value = self.side(op, right, at)?;
        if self.log().level.mode != Mode::Operands && value.as_bool() == (op != LogicOp::And) {
            self.log().keep_only_last();
        }
        Ok(value)
    }

    fn side(&mut self, of: LogicOp, side: &Expr, at: Scope) -> Outcome<Value> {
        let mode = self.log().level.mode;
        match &side.kind {
            // A chain of `∧` or of `∨` is one part.
            ExprKind::Logic(op, left, right) if *op == of && of != LogicOp::Implies => {
                self.with_room(|this| this.within(None, mode, at, |this| this.sides(of, left, right, at)))
            }
            _ if mode == Mode::Operands => self.note_name(side, at).and_then(|()| self.eval(side, at)),
            ExprKind::Literal(_) | ExprKind::Constant(_) | ExprKind::Local(_) => {
                self.headed(self.event(EventKind::Part, side.span, at), at, |this| this.eval(side, at))
            }
            _ => self.eval(side, at),
        }
    }

    fn operand(&mut self, expr: &Expr, at: Scope) -> Outcome<Value> {
        match &expr.kind {
            ExprKind::Logic(op, left, right) => self.sides(*op, left, right, at),
            ExprKind::Checked(_) | ExprKind::Probe(..) => self.in_mode(Mode::Operands, expr, at),
            ExprKind::Unary(..) | ExprKind::Binary(..) if is_truth(expr) => self.comparison(Mode::Operands, expr, at),
            _ => {
                let value = self.in_mode(Mode::Calls, expr, at)?;
                if !matches!(expr.kind, ExprKind::Call(..)) && !is_written_out(expr) {
                    self.log().operands.push((expr.span, value.clone()));
                }
                Ok(value)
            }
        }
    }

    /// Evaluates it in `mode`. Those of its operands that are names would pass no hook, so they are noted here.
    fn comparison(&mut self, mode: Mode, expr: &Expr, at: Scope) -> Outcome<Value> {
        match &expr.kind {
            ExprKind::Binary(_, left, right) => self.note_name(left, at).and_then(|()| self.note_name(right, at))?,
            ExprKind::Unary(_, only) | ExprKind::Match(only, _) => self.note_name(only, at)?,
            _ => {}
        }
        self.in_mode(mode, expr, at)
    }

    fn note_name(&mut self, expr: &Expr, at: Scope) -> Outcome<()> {
        if matches!(expr.kind, ExprKind::Constant(_) | ExprKind::Local(_)) {
            let value = self.eval(expr, at)?;
            self.log().operands.push((expr.span, value));
        }
        Ok(())
    }

    fn quantifier(&mut self, expr: &Expr, op: FoldOp, binding: &Binding, at: Scope) -> Outcome<Value> {
        let value = self.eval_kind(expr, at);
        let (witness, log) = (self.named(variables_of(binding), at), self.log());
        match &value {
            Ok(value) if !decides(op, value) => {
                log.head().candidates = Some(log.level.count);
                if let more @ 1.. = log.level.count.saturating_sub(log.extent.candidates) {
                    log.push(Event::new(EventKind::MoreCandidates(more), binding.span));
                }
            }
            Ok(_) => {
                log.keep_only_last();
                log.head().bound = witness;
                log.last().into_iter().for_each(|body| body.given.clear());
            }
            Err(_) => log.keep_only_last(),
        }
        value
    }

    /// The body of a quantifier, for the candidate that is bound.
    #[cold]
    pub(in crate::eval) fn record_body(
        &mut self,
        op: FoldOp,
        binding: &Binding,
        body: &Expr,
        at: Scope,
    ) -> Outcome<Value> {
        self.log().declare(variables_of(binding));
        if self.log().level.mode != Mode::Candidates {
            return self.eval(body, at);
        }
        let head = Event { given: self.named(variables_of(binding), at), ..self.event(EventKind::Part, body.span, at) };
        let value = self.headed(head, at, |this| this.eval(body, at))?;
        let log = self.log();
        log.level.count += 1;
        match decides(op, &value) {
            false if log.level.count > log.extent.candidates => log.drop_last(),
            false if !log.extent.unfolds => log.fold_candidates(),
            _ => {}
        }
        Ok(value)
    }

    /// The condition of a command.
    #[cold]
    pub(in crate::eval) fn record_condition(&mut self, kind: EventKind, condition: &Expr, at: Scope) -> Outcome<bool> {
        let (value, mut operands) =
            self.with_operands(|this| this.within(None, Mode::Operands, at, |this| this.eval(condition, at)));
        operands.retain(|(span, _)| *span != condition.span);
        let event = Event { value: Some(value.clone()?), operands, ..self.event(kind, condition.span, at) };
        self.log().push(event);
        Ok(value?.as_bool())
    }

    /// A clause or an assertion, which has its tree only if it is false.
    #[cold]
    pub(in crate::eval) fn record_clause(&mut self, kind: FailureKind, formula: &Expr, at: Scope) -> Outcome<bool> {
        let value = self.headed(self.event(EventKind::Clause(kind), formula.span, at), at, |this| {
            let value = this.eval(formula, at)?;
            if value.as_bool() && !this.log().extent.unfolds {
                this.log().drop_all();
            }
            Ok(value)
        });
        Ok(value?.as_bool())
    }
}

fn decides(op: FoldOp, value: &Value) -> bool {
    matches!((op, value), (FoldOp::Forall, Value::Bool(false)) | (FoldOp::Exists, Value::Bool(true)))
}

fn is_truth(expr: &Expr) -> bool {
    matches!(expr.ty.base().kind(), TypeKind::Bool)
}

/// `⇔`, or `¬` before anything but a comparison. So `x ∉ S`, which is lowered to `¬(x∈S)`, stays one part.
fn is_connective(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Unary(UnaryOp::Not, operand) => {
            !matches!(operand.kind, ExprKind::Binary(..)) || is_connective(operand)
        }
        ExprKind::Binary(BinaryOp::Equal | BinaryOp::NotEqual, left, _) => is_truth(left),
        _ => false,
    }
}
