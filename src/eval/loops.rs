//! Loops, with their invariants and measures.

use super::{Choices, Evaluator, Outcome, Scope, Stop};
use crate::analysis::{assigned, assigned_by};
use crate::model::{Driver, FailureKind, Local, Loop, Measure, Node, Set, Value};
use crate::source::Span;
use crate::verdict::{EventKind, Fault, Round};

/// How far a loop has come.
#[derive(Default)]
struct Progress {
    /// The round that is running or has just ended.
    round: u64,
    /// The frame before that round, where faults are to be explained.
    before: Vec<Value>,
    /// A `for B do`'s candidates that have not had their turn, the next one last.
    waiting: Vec<Value>,
}

impl Evaluator<'_> {
    pub(super) fn run_loop(&mut self, looping: &Loop, span: Span, at: Scope) -> Outcome<()> {
        let mut progress = Progress::default();
        match &looping.driver {
            Driver::While { body_first: true, .. } => self.run(&looping.body, at)?,
            Driver::Each { binding, .. } => progress.waiting.extend(self.candidates(binding, at)?.into_iter().rev()),
            Driver::While { body_first: false, .. } | Driver::Choose { .. } => {}
        }
        if self.takes_one_order(looping) {
            self.trail.orders = self.trail.orders.after(progress.waiting.len());
        }
        let mut result = self.run_rounds(looping, &mut progress, at);
        match &mut result {
            _ if !self.explains => {}
            Err(Stop::Fault(fault)) => _ = fault.round.get_or_insert_with(|| self.round(looping, &progress, span, at)),
            Err(Stop::Cut(_)) if self.longest_loop.as_ref().is_none_or(|it| it.number < progress.round) => {
                self.longest_loop = Some(self.round(looping, &progress, span, at));
            }
            _ => {}
        }
        result
    }

    pub fn take_longest_loop(&mut self) -> Option<Round> {
        self.longest_loop.take()
    }

    fn run_rounds(&mut self, looping: &Loop, progress: &mut Progress, at: Scope) -> Outcome<()> {
        let done = match &looping.driver {
            Driver::While { .. } => None,
            Driver::Each { binding, done } | Driver::Choose { binding, done } => done.map(|done| (binding, done)),
        };
        if let Some((_, done)) = done {
            self.set(done, Value::Set(Set::new()), at);
        }
        for &(old, current) in &looping.olds {
            self.set(old, self.get(current, at).clone(), at);
        }
        let mut measures = self.measure(&looping.measures, None, at)?;
        loop {
            self.tick()?;
            for clause in &looping.invariants {
                let round = progress.round;
                self.require(&clause.formula, at, || {
                    let when = if round == 0 { "on entry".into() } else { format!("after round {round}") };
                    Fault::new(FailureKind::LoopInvariant, clause.span, format!("a loop invariant is false {when}"))
                })?;
            }
            if !self.goes_on(looping, &mut progress.waiting, at)? {
                return Ok(());
            }
            progress.round += 1;
            if self.explains {
                progress.before = self.slots[at.base..at.base + at.frame.len()].to_vec();
            }
            if self.is_recording() {
                let changing = self.round(looping, progress, looping.body.span, at).after;
                self.record_round(looping, progress.round, changing, at)?;
            } else {
                self.run(&looping.body, at)?;
            }
            if let Some((binding, done)) = done {
                self.set(done, Value::Set(self.get(done, at).as_set().update(self.candidate(binding, at))), at);
            }
            measures = self.measure(&looping.measures, Some(&measures), at)?;
        }
    }

    fn takes_one_order(&self, looping: &Loop) -> bool {
        self.choices == Choices::Every && looping.commutes && !self.runs_every_order
    }

    fn goes_on(&mut self, looping: &Loop, waiting: &mut Vec<Value>, at: Scope) -> Outcome<bool> {
        match &looping.driver {
            Driver::While { condition, .. } => self.decide(|| EventKind::While, condition, at),
            Driver::Choose { binding, .. } => self.choose(binding, at),
            Driver::Each { .. } if waiting.is_empty() => Ok(false),
            Driver::Each { binding, .. } => {
                let picks = self.choices == Choices::Every && !self.takes_one_order(looping);
                let skipped = if picks { self.trail.pick(waiting.len()) } else { 0 };
                self.bind(binding, &waiting.remove(waiting.len() - 1 - skipped), at);
                Ok(true)
            }
        }
    }

    /// The measures' values, which must not be negative, and must be less than the `previous` ones.
    pub(super) fn measure(
        &mut self,
        measures: &[Measure],
        previous: Option<&[Vec<i64>]>,
        at: Scope,
    ) -> Outcome<Vec<Vec<i64>>> {
        let show = |terms: &[i64]| terms.iter().map(i64::to_string).collect::<Vec<_>>().join(", ");
        let mut values = Vec::with_capacity(measures.len());
        for (position, measure) in measures.iter().enumerate() {
            let now = if self.is_recording() {
                self.record_measure(measure, at)?
            } else {
                self.integers(&measure.terms, at)?
            };
            let message = match previous.map(|previous| &previous[position]) {
                _ if now.iter().any(|&term| term < 0) => format!("the measure is negative: {}", show(&now)),
                Some(before) if now >= *before => {
                    format!("the measure has not decreased: it was {} and is {}", show(before), show(&now))
                }
                _ => {
                    values.push(now);
                    continue;
                }
            };
            let span = measure.terms.iter().map(|term| term.span).reduce(Span::to).unwrap_or(measure.span);
            let because = self.explains.then(|| self.names_in(measure.terms.iter().map(Node::Expr), span, at));
            return Err(Fault { because, ..Fault::new(FailureKind::Measure, measure.span, message) }.into());
        }
        Ok(values)
    }

    fn round(&self, looping: &Loop, progress: &Progress, span: Span, at: Scope) -> Round {
        let declared_by =
            |node: Node| assigned_by(node).filter(|target| node.span().contains(at.frame[target.index()].span));
        let declared: Vec<Local> = Node::Stmt(&looping.body).descendants().filter_map(declared_by).collect();
        let mut changed = assigned([&looping.body]);
        changed.retain(|local| !declared.contains(local));
        if let Driver::Each { binding, .. } | Driver::Choose { binding, .. } = &looping.driver
            && progress.round > 0
        {
            changed.extend(binding.variables.iter().map(|(local, _)| *local));
        }
        changed.sort();
        changed.dedup();
        let earlier =
            |local: &Local| Some((at.frame[local.index()].name.clone(), progress.before.get(local.index())?.clone()));
        let before = changed.iter().filter_map(earlier).collect();
        Round { span, number: progress.round, before, after: self.named(changed, at) }
    }
}
