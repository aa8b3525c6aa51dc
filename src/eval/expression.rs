//! The value of an expression.

use super::binding::Cursor;
use super::stop::{MAX_OUTPUT_LINES, too_large, too_much_output};
use super::{Choices, Evaluator, Outcome, Scope, Stop, brief, operators};
use crate::model::{
    Arm, BinaryOp, Binding, Expr, ExprKind, FailureKind, FoldOp, LinePart, MAX_ELEMENTS, Node, Print, ProbeId,
    Selector, Set, SetTerm, Type, TypeKind, UnaryOp, Value,
};
use crate::source::Span;
use crate::verdict::Fault;

impl Evaluator<'_> {
    #[inline]
    pub(super) fn eval(&mut self, expr: &Expr, at: Scope) -> Outcome<Value> {
        match &expr.kind {
            ExprKind::Literal(value) => Ok(value.clone()),
            ExprKind::Constant(id) => Ok(self.model.constants[id.index()].value.clone()),
            ExprKind::Local(local) => Ok(self.get(*local, at).clone()),
            _ => self.eval_compound(expr, at),
        }
    }

    pub(super) fn test(&mut self, expr: &Expr, at: Scope) -> Outcome<bool> {
        Ok(self.eval(expr, at)?.as_bool())
    }

    pub(super) fn integer(&mut self, expr: &Expr, at: Scope) -> Outcome<i64> {
        Ok(self.eval(expr, at)?.as_int())
    }

    pub(super) fn eval_all<C: FromIterator<Value>>(&mut self, exprs: &[Expr], at: Scope) -> Outcome<C> {
        exprs.iter().map(|expr| self.eval(expr, at)).collect()
    }

    #[inline(never)]
    fn eval_compound(&mut self, expr: &Expr, at: Scope) -> Outcome<Value> {
        self.work += 1;
        let value = self.with_room(|this| match this.is_watched {
            false => this.eval_kind(expr, at),
            true if this.is_recording() => this.record_expression(expr, at),
            true => this.eval_or_recall(expr, at),
        });
        value.map_err(|stop| self.with_names(stop, Node::Expr(expr), at))
    }

    pub(super) fn eval_kind(&mut self, expr: &Expr, at: Scope) -> Outcome<Value> {
        let undefined = |why: operators::Undefined| why.at(expr.span);
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Constant(_) | ExprKind::Local(_) => self.eval(expr, at),
            ExprKind::Call(id, arguments) => {
                let arguments: smallvec::SmallVec<[Value; 4]> = self.eval_all(arguments, at)?;
                self.call(*id, &arguments, expr.span)
            }
            ExprKind::Checked(operand) => {
                let value = self.eval(operand, at)?;
                self.check_range(&expr.ty, &value, expr.span)?;
                Ok(value)
            }
            ExprKind::Unary(UnaryOp::Cardinality, set) if let Some(set) = SetTerm::of(set) => {
                self.set_term(&set, at)?.cardinality()
            }
            ExprKind::Binary(op @ (BinaryOp::Member | BinaryOp::Subset), left, set)
                if let Some(set) = SetTerm::of(set) =>
            {
                let left = self.eval(left, at)?;
                let set = self.set_term(&set, at)?;
                self.weigh(&left)?;
                Ok(Value::Bool(if *op == BinaryOp::Member { set.contains(&left) } else { set.includes(&left) }))
            }
            ExprKind::Binary(BinaryOp::Range, low, high) => {
                let (low, high) = (self.integer(low, at)?, self.integer(high, at)?);
                self.range(low, high)
            }
            ExprKind::Unary(op, operand) => {
                let result = operators::unary(*op, &self.eval(operand, at)?).map_err(undefined)?;
                self.built(result)
            }
            ExprKind::Binary(op, left, right) => {
                let left = self.eval(left, at)?;
                self.weigh(&left)?;
                let result = operators::binary(*op, &left, &self.eval(right, at)?).map_err(undefined)?;
                self.built(result)
            }
            ExprKind::Logic(op, left, right) => match op.decided_by(self.test(left, at)?) {
                Some(value) => Ok(Value::Bool(value)),
                None => self.eval(right, at),
            },
            ExprKind::If(condition, yes, no) => {
                let taken = if self.test(condition, at)? { yes } else { no };
                self.eval(taken, at)
            }
            ExprKind::Let(local, definition, body) => {
                let value = self.eval(definition, at)?;
                self.set(*local, value, at);
                if self.is_recording() {
                    self.note_let(*local, definition, at);
                }
                self.eval(body, at)
            }
            ExprKind::Compound(parts) => self.eval_all(parts, at).and_then(|parts| self.assemble(&expr.ty, parts)),
            ExprKind::Fill(element) => self.eval(element, at).and_then(|element| self.fill(&expr.ty, element)),
            ExprKind::Select(whole, selector) => {
                let whole = self.eval(whole, at)?;
                Ok(whole.parts()[self.position(&whole, selector, expr.span, at)?].clone())
            }
            ExprKind::Update(whole, selector, part) => {
                let mut whole = self.eval(whole, at)?;
                let position = self.position(&whole, selector, expr.span, at)?;
                whole.parts_mut()[position] = self.eval(part, at)?;
                Ok(whole)
            }
            ExprKind::Construct(tag, arguments) => Ok(Value::term(tag.clone(), self.eval_all(arguments, at)?)),
            ExprKind::Match(subject, arms) => self.matched(subject, arms, expr.span, at),
            ExprKind::SetOf(elements) => self.eval_all(elements, at).map(Value::Set),
            ExprKind::SequenceOf(elements) => self.eval_all(elements, at).map(Value::Array),
            ExprKind::Slice(whole, ends) => {
                let (whole, ends) = (self.eval(whole, at)?, self.integers(ends, at)?);
                self.built(operators::slice(&whole, &ends).map_err(undefined)?)
            }
            ExprKind::Fold(FoldOp::List | FoldOp::Tabulate, binding, body) => {
                self.list(binding, body, at).and_then(|elements| self.assemble(&expr.ty, elements))
            }
            ExprKind::Product(factors) => {
                let factors: Vec<_> = self.eval_all(factors, at)?;
                self.product(&factors)
            }
            ExprKind::Subsets(set, sizes) => {
                let (set, sizes) = (self.eval(set, at)?, self.integers(sizes, at)?);
                self.subsets(&set, &sizes)
            }
            ExprKind::Fold(op, binding, body) => self.fold(*op, binding, body, expr.span, at),
            ExprKind::Choose { binding, body, otherwise } => match (self.choose(binding, at)?, otherwise) {
                (true, _) => self.eval(body, at),
                (false, Some(otherwise)) => self.eval(otherwise, at),
                (false, None) => Err(self.no_candidate(expr.span)),
            },
            ExprKind::Assert(condition, body) => {
                self.assert(condition, expr.span, at).and_then(|()| self.eval(body, at))
            }
            ExprKind::Print(print, body) => self.print(print, at).and_then(|()| self.eval(body, at)),
            ExprKind::PrintTrace(body) => {
                self.traces += u64::from(!self.trail.is_silent());
                self.eval(body, at)
            }
            ExprKind::Check(id, inputs) => {
                let inputs = inputs.as_ref().map(|inputs| self.eval(inputs, at)).transpose()?;
                match self.check_operation(*id, inputs, expr.span) {
                    Err(Stop::Fault(_)) => Ok(Value::Bool(false)),
                    other => other.map(|()| Value::Bool(true)),
                }
            }
            ExprKind::Probe(probe, body) => {
                self.reach(*probe);
                self.eval(body, at)
            }
        }
    }

    /// Counts the work of going once through a value.
    #[inline]
    pub(super) fn weigh(&mut self, value: &Value) -> Outcome<()> {
        match value {
            Value::Bool(_) | Value::Int(_) => Ok(()),
            _ => self.spend(value.bulk().min(MAX_ELEMENTS)),
        }
    }

    #[inline]
    fn built(&mut self, value: Value) -> Outcome<Value> {
        self.weigh(&value).map(|()| value)
    }

    pub(super) fn integers(&mut self, exprs: &[Expr], at: Scope) -> Outcome<Vec<i64>> {
        exprs.iter().map(|expr| self.integer(expr, at)).collect()
    }

    pub(super) fn reach(&self, probe: ProbeId) {
        if let Some(reached) = self.reached {
            reached.set(probe);
        }
    }

    pub(super) fn no_candidate(&self, span: Span) -> Stop {
        match self.choices {
            Choices::First => Fault::new(FailureKind::Choice, span, "`choose` has no candidate").into(),
            Choices::Every => Stop::NoOutcome,
        }
    }

    pub(super) fn check_range(&mut self, ty: &Type, value: &Value, span: Span) -> Outcome<()> {
        let Some((part_type, part)) = self.misfit(ty, value)? else { return Ok(()) };
        let detail = match part_type.kind() {
            TypeKind::Subtype { .. } => ": it does not meet the type's condition".into(),
            TypeKind::Term(_) => format!(": its height of {} is too great", part.as_term().height),
            TypeKind::Array { .. } | TypeKind::Sequence { .. } => {
                let named = part_type.alias().map(|_| format!(", which is {}", part_type.definition()));
                format!("{}: its length is {}", named.unwrap_or_default(), part.parts().len())
            }
            _ if part_type.alias().is_some() => format!(", which is {}", part_type.definition()),
            _ => String::new(),
        };
        let place = if std::ptr::eq(part, value) { String::new() } else { format!(", a part of {},", brief(value)) };
        Err(Fault::new(FailureKind::Range, span, format!("{}{place} is not in {part_type}{detail}", brief(part)))
            .into())
    }

    /// Where among its parts `whole` has the one selected.
    pub(super) fn position(&mut self, whole: &Value, selector: &Selector, span: Span, at: Scope) -> Outcome<usize> {
        let key = match selector {
            Selector::Field(position) => return Ok(*position),
            Selector::Index(key) => self.eval(key, at)?,
        };
        whole.position_of(&key).ok_or_else(|| {
            let message = match whole {
                Value::Array(elements) => operators::no_such_index(key.as_int(), elements.len()),
                _ => format!("{} is not one of the map's keys", brief(&key)),
            };
            Fault::new(FailureKind::Index, span, message).into()
        })
    }

    /// The first arm that fits, with its variables bound.
    pub(super) fn arm<'a, B>(&mut self, subject: &Expr, arms: &'a [Arm<B>], span: Span, at: Scope) -> Outcome<&'a B> {
        let value = self.eval(subject, at)?;
        self.enter_arm(subject, &value, arms, at).ok_or_else(|| no_arm(&value, span).into())
    }

    fn enter_arm<'a, B>(&mut self, subject: &Expr, value: &Value, arms: &'a [Arm<B>], at: Scope) -> Option<&'a B> {
        let term = value.as_term();
        let arm = arms.iter().find(|arm| arm.constructor.is_none_or(|index| index == term.tag.index))?;
        for (local, value) in arm.variables.iter().zip(term.arguments.iter()) {
            self.set(*local, value.clone(), at);
        }
        if self.is_recording() {
            self.note_arm(subject.span, value, &arm.variables, at);
        }
        Some(&arm.body)
    }

    fn matched(&mut self, subject: &Expr, arms: &[Arm<Expr>], span: Span, at: Scope) -> Outcome<Value> {
        let value = self.eval(subject, at)?;
        if let Some(arm) = self.enter_arm(subject, &value, arms, at) {
            return self.eval(arm, at);
        }
        let lacks = |name| Fault::new(FailureKind::Match, span, format!("{} has no argument `{name}`", brief(&value)));
        Err(self.model.argument_read(subject, arms).map_or_else(|| no_arm(&value, span), lacks).into())
    }

    fn fold(&mut self, op: FoldOp, binding: &Binding, body: &Expr, span: Span, at: Scope) -> Outcome<Value> {
        let mut total = match op {
            FoldOp::Forall | FoldOp::Exists => Some(Value::Bool(op == FoldOp::Forall)),
            FoldOp::Sum => Some(Value::Int(0)),
            FoldOp::Product => Some(Value::Int(1)),
            FoldOp::Collect => Some(Value::Set(Set::new())),
            FoldOp::Min | FoldOp::Max => None,
            FoldOp::List | FoldOp::Tabulate => unreachable!("{op:?} has no total"),
        };
        let mut cursor = Cursor::default();
        while self.advance(&mut cursor, binding, at)? {
            let value =
                if self.is_recording() { self.record_body(op, binding, body, at)? } else { self.eval(body, at)? };
            let combine = |op, total: Value| operators::binary(op, &total, &value).map_err(|why| why.at(span));
            total = Some(match (op, total) {
                (_, None) => value,
                (FoldOp::Forall | FoldOp::Exists, Some(undecided)) if value == undecided => undecided,
                (FoldOp::Forall | FoldOp::Exists, _) => return Ok(value),
                (FoldOp::Sum, Some(total)) => combine(BinaryOp::Add, total)?,
                (FoldOp::Product, Some(total)) => combine(BinaryOp::Multiply, total)?,
                (FoldOp::Min, Some(least)) => least.min(value),
                (FoldOp::Max, Some(greatest)) => greatest.max(value),
                (FoldOp::Collect, Some(Value::Set(mut set))) if set.len() < MAX_ELEMENTS => {
                    set.insert(value);
                    Value::Set(set)
                }
                (FoldOp::Collect | FoldOp::List | FoldOp::Tabulate, _) => return Err(too_large("a set")),
            });
        }
        let word = if op == FoldOp::Min { "min" } else { "max" };
        total.ok_or_else(|| Fault::new(FailureKind::Choice, span, format!("`{word}` has no candidate")).into())
    }

    pub(super) fn assert(&mut self, condition: &Expr, span: Span, at: Scope) -> Outcome<()> {
        self.require(condition, at, || Fault::new(FailureKind::Assertion, span, "an assertion is false"))
    }

    /// Fails as soon as an outcome of `formula` is false.
    pub(super) fn require(&mut self, formula: &Expr, at: Scope, fault: impl Fn() -> Fault) -> Outcome<()> {
        self.each_branch(|this| {
            let holds = if this.is_recording() {
                this.record_clause(fault().kind, formula, at)?
            } else {
                this.test(formula, at)?
            };
            if holds { Ok(()) } else { Err(Fault { because: this.explain_false(formula, at), ..fault() }.into()) }
        })
    }

    pub(super) fn print(&mut self, print: &Print, at: Scope) -> Outcome<()> {
        let values: Vec<Value> = self.eval_all(&print.values, at)?;
        if self.output.len() == MAX_OUTPUT_LINES {
            return Err(too_much_output().into());
        }
        if !self.trail.is_silent() {
            let text = |part: &LinePart| match part {
                LinePart::Text(text) => text.clone(),
                LinePart::Value(position) => values[*position].to_string(),
            };
            self.output.push(print.line.iter().map(text).collect());
        }
        Ok(())
    }
}

fn no_arm(subject: &Value, span: Span) -> Fault {
    Fault::new(FailureKind::Match, span, format!("no arm fits {}", brief(subject)))
}
