//! Recording an evaluation as it happens: calls, commands and choices here, and the trees of formulas in `formulas`.
//!
//! Invariants: a recorded evaluation returns, prints and fails as any other, since each hook here only wraps the
//! evaluator's own code. The evaluator calls a hook only while it has a log, and the hooks are kept out of its way.

mod formulas;
mod log;

pub(super) use log::Log;
use log::Mode;

use super::{Evaluator, Outcome, Scope, Stop};
use crate::model::{
    BUFFER_SUFFIX, Binding, Driver, Expr, Formula, Frame, Local, Loop, Measure, Operation, OperationId, OperationKind,
    Stmt, StmtKind, Value,
};
use crate::source::Span;
use crate::verdict::{Event, EventKind, Execution, Extent, Named};

fn variables_of(binding: &Binding) -> impl Iterator<Item = Local> + Clone {
    binding.variables.iter().map(|(local, _)| *local)
}

impl Evaluator<'_> {
    /// As [`Self::values`].
    pub fn recorded_values(
        &mut self,
        formula: &Formula,
        inputs: &[Value],
        extent: Extent,
    ) -> (Outcome<Vec<Value>>, Execution) {
        self.record(extent, &formula.frame, |this| this.values(formula, inputs))
    }

    /// What a check does with an input that `requires` admits.
    pub fn recorded_call(&mut self, id: OperationId, arguments: &[Value], extent: Extent) -> Execution {
        let site = self.model.operation(id).span;
        self.record(extent, &Frame::new(), |this| this.each_branch(|this| this.call(id, arguments, site).map(drop))).1
    }

    fn record<T>(
        &mut self,
        extent: Extent,
        frame: &Frame,
        work: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> (Outcome<T>, Execution) {
        (self.log, self.is_watched) = (Some(Box::new(Log::new(extent, frame))), true);
        let result = work(self);
        let execution = self.log.take().expect("it was just set").finish(matches!(result, Err(Stop::Cut(_))));
        (result, execution)
    }

    #[inline]
    pub(super) fn is_recording(&self) -> bool {
        self.log.is_some()
    }

    pub(super) fn unrecorded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let log = self.log.take();
        let result = work(self);
        self.log = log;
        result
    }

    fn log(&mut self) -> &mut Log {
        self.log.as_mut().expect("a hook is called only while recording")
    }

    /// An event with the variables as they are now.
    fn event(&self, kind: EventKind, span: Span, at: Scope) -> Event {
        let in_scope = self.log.as_ref().filter(|log| log.is_in(at.frame)).map_or(&[][..], |log| log.in_scope());
        let mut variables = self.named(in_scope.iter().copied(), at);
        variables.retain(|(name, _)| !matches!(name.as_str(), "" | "_") && !name.ends_with(BUFFER_SUFFIX));
        Event { variables, ..Event::new(kind, span) }
    }

    fn note_value(&mut self, kind: EventKind, span: Span, value: Option<Value>, at: Scope) {
        let event = Event { value, ..self.event(kind, span, at) };
        self.log().push(event);
    }

    fn note_bound(&mut self, kind: EventKind, span: Span, locals: impl Iterator<Item = Local> + Clone, at: Scope) {
        self.log().declare(locals.clone());
        let event = Event { bound: self.named(locals, at), ..self.event(kind, span, at) };
        self.log().push(event);
    }

    /// Runs `work` as a level of the log.
    fn within<T>(
        &mut self,
        head: Option<Event>,
        mode: Mode,
        at: Scope,
        work: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        self.log().open(head, mode);
        let result = work(self);
        self.end_level(result.as_ref().err(), at);
        result
    }

    /// The innermost level that a fault passes shows it, with the variables there.
    #[cold]
    pub(super) fn end_level(&mut self, stop: Option<&Stop>, at: Scope) {
        let had_failed = std::mem::replace(&mut self.log().has_failed, stop.is_some());
        if let (Some(Stop::Fault(fault)), false) = (stop, had_failed) {
            self.note_value(EventKind::Failure(fault.message.clone()), fault.span, None, at);
        }
        self.log().close();
    }

    #[cold]
    pub(super) fn begin_call(&mut self, operation: &Operation, site: Span, at: Scope) {
        let arguments = self.written_arguments(operation, at);
        let call = Event::new(EventKind::Call { name: operation.name.clone(), is_remembered: false }, site);
        let mode = if operation.kind == OperationKind::Procedure { Mode::Calls } else { Mode::TREE };
        let log = self.log();
        log.open(Some(Event { bound: arguments.clone(), variables: arguments, ..call }), mode);
        log.enter(at.frame);
        log.declare((0..operation.arity as u32).map(Local));
    }

    #[cold]
    pub(super) fn note_result(&mut self, operation: &Operation, result: &Value, at: Scope) {
        self.log().head().value = Some(result.clone());
        self.log().declare([operation.result]);
        // Without a `return`, the value has the span of the body.
        if operation.kind == OperationKind::Procedure && operation.value.span != operation.body.span {
            self.note_value(EventKind::Return, operation.value.span, Some(result.clone()), at);
        }
    }

    #[cold]
    pub(super) fn note_remembered(&mut self, result: &Value) {
        let call = self.log().head();
        call.value = Some(result.clone());
        if let EventKind::Call { is_remembered, .. } = &mut call.kind {
            *is_remembered = true;
        }
    }

    #[cold]
    pub(super) fn record_command(&mut self, stmt: &Stmt, at: Scope) -> Outcome<()> {
        let (mut before, mut mode) = (None, Mode::Calls);
        match &stmt.kind {
            // It was not written, so it ends no scope.
            StmtKind::Block(stmts) if matches!(stmts[..], [Stmt { kind: StmtKind::Probe(_), .. }, _]) => {
                return self.run_kind(stmt, at);
            }
            StmtKind::Assign { target, .. } if self.log().in_scope().contains(target) => {
                before = Some(self.get(*target, at).clone());
            }
            StmtKind::Match(subject, _) => mode = Mode::Tree { except: subject.span },
            _ => {}
        }
        self.within(None, mode, at, |this| this.run_kind(stmt, at))?;
        match &stmt.kind {
            StmtKind::Assign { target, .. } => {
                self.note_bound(EventKind::Assignment(before), stmt.span, std::iter::once(*target), at);
            }
            StmtKind::Choose { binding, otherwise: None, .. } => self.log().declare(variables_of(binding)),
            StmtKind::Print(_) => self.note_value(EventKind::Print, stmt.span, None, at),
            _ => {}
        }
        Ok(())
    }

    /// A round takes the place of the condition or the choice that has let it start.
    #[cold]
    pub(super) fn record_round(&mut self, looping: &Loop, number: u64, changing: Named, at: Scope) -> Outcome<()> {
        let (span, binding) = match &looping.driver {
            Driver::While { condition, .. } => (condition.span, None),
            Driver::Each { binding, .. } | Driver::Choose { binding, .. } => (binding.span, Some(binding)),
        };
        self.log().retract(span);
        self.within(None, Mode::Calls, at, |this| {
            this.log().declare(binding.into_iter().flat_map(variables_of));
            let round = Event { bound: changing, ..this.event(EventKind::Round(number), span, at) };
            this.within(Some(round), Mode::Calls, at, |this| this.run(&looping.body, at))
        })
    }

    #[cold]
    pub(super) fn record_measure(&mut self, measure: &Measure, at: Scope) -> Outcome<Vec<i64>> {
        let terms = self.within(None, Mode::Calls, at, |this| this.integers(&measure.terms, at))?;
        let values = terms.iter().copied().map(Value::Int);
        let value = if let [only] = terms[..] { Value::Int(only) } else { Value::tuple(values) };
        self.note_value(EventKind::Measure, measure.span, Some(value), at);
        Ok(terms)
    }

    #[cold]
    pub(super) fn note_let(&mut self, local: Local, value: &Expr, at: Scope) {
        let name = at.frame[local.index()].span;
        // The one that `print e` is lowered to has no name in the text.
        if name == value.span {
            return;
        }
        match self.log().level.mode {
            Mode::Tree { .. } => self.note_bound(EventKind::Let, name.to(value.span), std::iter::once(local), at),
            _ => self.log().declare([local]),
        }
    }

    #[cold]
    pub(super) fn note_arm(&mut self, subject: Span, value: &Value, variables: &[Local], at: Scope) {
        self.log().declare(variables.iter().copied());
        if matches!(self.log().level.mode, Mode::Tree { .. }) {
            self.note_value(EventKind::Match, subject, Some(value.clone()), at);
        }
    }

    /// How a candidate is tested shows only if that fails.
    #[cold]
    pub(super) fn record_filter(&mut self, binding: &Binding, filter: &Expr, at: Scope) -> Outcome<bool> {
        let truths = self.within(None, Mode::Calls, at, |this| {
            this.log().declare(variables_of(binding));
            this.truths(filter, at)
        })?;
        self.log().drop_last();
        Ok(truths.any)
    }

    #[cold]
    pub(super) fn note_choice(&mut self, binding: &Binding, found: &Outcome<bool>, at: Scope) {
        match found {
            Ok(true) => self.note_bound(EventKind::Choice, binding.span, variables_of(binding), at),
            Ok(false) => self.note_value(EventKind::Choice, binding.span, None, at),
            Err(stop) => self.log().is_spent = matches!(stop, Stop::NoOutcome),
        }
    }

    /// Numbers the branches if there is a choice. One that fails is kept alone.
    #[cold]
    pub(super) fn record_branches(&mut self, branch: &mut dyn FnMut(&mut Self) -> Outcome<()>) -> Outcome<()> {
        let mode = self.log().level.mode;
        self.log().open(None, mode);
        let result = self.run_branches(|this| {
            this.log().open(None, mode);
            let result = branch(this);
            let (has_choices, log) = (this.trail.choices() > 0, this.log());
            log.close();
            if std::mem::take(&mut log.is_spent) {
                log.drop_last();
            } else if has_choices {
                log.level.count += 1;
                let span = log.last().map_or_else(Span::default, |first| first.span);
                log.insert_before_last(Event::new(EventKind::Branch(log.level.count), span));
            }
            match result {
                Err(Stop::Fault(_)) => log.keep_only_last(),
                _ => log.has_failed = false,
            }
            result
        });
        self.log().close();
        result
    }
}
