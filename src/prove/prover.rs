//! Goes through the goals of one operation or system, and gives each condition its verdict.

use std::time::Duration;

use super::decide::Decider;
use super::options::Options;
use super::plan::{Counterexample, Goal, Obligation, Plan, Purpose, plan_operation, plan_system};
use super::{bounded, explain, rounds, show};
use crate::base::control::{Control, Cutoff};
use crate::check::Context;
use crate::check::notes::vacuity;
use crate::check::selection::Target;
use crate::check::system::annotate;
use crate::model::Operation;
use crate::model::{FailureKind, Model};
use crate::source::{Diagnostic, Span};
use crate::verdict::{Check, Condition, Fault, Proof, Status, Verdict};

/// For a goal that only adds a detail to a verdict that is settled.
const DETAIL_TIME: Duration = Duration::from_secs(10);

pub fn prove(
    context: Context,
    options: &Options,
    model: &mut Model,
    target: Target,
    diagnostics: &mut Vec<Diagnostic>,
) -> Check {
    let listed = Check { engine: context.request.engine, ..target.check(context.model, Verdict::Skipped) };
    let planned = match target {
        Target::Operation(id) => plan_operation(model, id),
        Target::System(system) => plan_system(model, system),
    };
    let plan = match planned {
        Ok(plan) => plan,
        Err(reason) => {
            let verdict = Verdict::Incomplete(Cutoff::Unsupported(reason));
            return Check { verdict, proof: Some(Proof::default()), ..listed };
        }
    };
    let subject = (listed.name.as_str(), listed.span);
    let decider = Decider { context, options, model, plan: &plan, subject, queries: Vec::new(), diagnostics };
    let conditions = plan.obligations.iter().map(Condition::of).collect();
    let mut prover = Prover { decider, target, conditions, first_failure: None };
    plan.goals.iter().enumerate().for_each(|(number, goal)| prover.settle(goal, number + 1));

    let queries = std::mem::take(&mut prover.decider.queries);
    prover.note_vacuity();

    let Prover { conditions, first_failure, .. } = prover;
    let undecided = conditions.iter().find(|condition| condition.status() == Status::Incomplete);
    let mut verdict =
        first_failure.or_else(|| undecided.map(|condition| condition.verdict.clone())).unwrap_or(Verdict::Holds);
    let leans_on = plan.leans_on.iter().map(|id| context.model.operation(*id).name.clone()).collect();
    let mut proof =
        Proof { conditions, leans_on, unproved: unproved(context, model, &plan), queries, is_constrained: false };
    if let Target::System(system) = target {
        verdict = bounded::add(context, options, system, verdict, &mut proof, diagnostics);
        let refinements = system.refinements().map(|it| (FailureKind::Refinement, "a `refines` clause", it.span));
        let temporal = system.temporal.iter().map(|it| (FailureKind::Ltl, "an `ltl` clause", it.span));
        proof.conditions.extend(refinements.chain(temporal).map(|(kind, what, span)| {
            let obligation = Obligation::new(kind, format!("{what}, which only `check` decides"), span);
            Condition { verdict: Verdict::Skipped, ..Condition::of(&obligation) }
        }));
        proof.is_constrained = !system.constraints.is_empty();
    }
    if let (Verdict::Holds, Some(reason)) = (&verdict, reservation(model, target)) {
        verdict = Verdict::Incomplete(Cutoff::Inconclusive(reason));
    }
    let mut check = Check { verdict, proof: Some(proof), ..listed };
    if let Target::System(system) = target {
        annotate(context, system, None, &mut check);
    }
    check
}

/// The operations whose contracts the proof needs, also through one another, and that the request leaves out.
fn unproved(context: Context, model: &mut Model, plan: &Plan) -> Vec<String> {
    let named = &context.request.names;
    let is_all_proved = named.is_empty() && context.source.imported().is_empty();
    let mut needed = if is_all_proved { Vec::new() } else { plan.leans_on.clone() };
    let mut next = 0;
    while let Some(&id) = needed.get(next) {
        let mut further = plan_operation(model, id).map(|plan| plan.leans_on).unwrap_or_default();
        further.retain(|id| !needed.contains(id));
        needed.extend(further);
        next += 1;
    }
    let is_left_out = |operation: &&Operation| match named.is_empty() {
        true => context.source.imported_at(operation.span).is_some(),
        false => !named.contains(&operation.name),
    };
    needed.into_iter().map(|id| model.operation(id)).filter(is_left_out).map(|it| it.name.clone()).collect()
}

/// Why the conditions may all hold although `check` would not.
fn reservation(model: &Model, target: Target) -> Option<String> {
    if let Some(ty) = model.unwitnessed.first() {
        return Some(format!(
            "no value of `{ty}` was found, and over an empty type anything can be proved; make its condition a `requires`"
        ));
    }
    let Target::System(system) = target else { return None };
    let left = match (system.refinements().next().is_some(), !system.temporal.is_empty()) {
        (false, false) => return None,
        (false, true) => "`ltl`",
        (true, false) => "`refines`",
        (true, true) => "`refines` and `ltl`",
    };
    Some(format!("its invariants are proved, but only `check` decides its {left} clauses"))
}

struct Prover<'p> {
    decider: Decider<'p>,
    target: Target<'p>,
    /// By obligation. Each holds until one of its goals does not.
    conditions: Vec<Condition>,
    first_failure: Option<Verdict>,
}

impl Condition {
    pub(super) fn of(obligation: &Obligation) -> Self {
        let Obligation { kind, name, span, at } = obligation.clone();
        let kind = kind.map_or("call", FailureKind::name);
        let (is_consequence, methods, formulas) = Default::default();
        Self { kind, name, span, at, verdict: Verdict::Holds, is_consequence, methods, formulas }
    }
}

impl Prover<'_> {
    fn settle(&mut self, goal: &Goal, number: usize) {
        let Decider { context, options, plan, subject: (name, _), .. } = self.decider;
        if options.show {
            let formula = show::theorem(context.source, self.decider.model, plan, goal, &format!("{name}_{number}"));
            goal.obligations().for_each(|obligation| self.conditions[obligation].formulas.push(formula.clone()));
        }
        let is_own = |condition| goal.obligations().any(|obligation| obligation == condition);
        let others_hold =
            || self.conditions.iter().zip(0..).all(|(it, number)| it.status() == Status::Holds || is_own(number));
        match goal.purpose {
            Purpose::Valid | Purpose::Reachable => self.decide(goal, context.control),
            Purpose::Implied if others_hold() => self.record_method(goal, Condition::IMPLIED),
            Purpose::Termination if !others_hold() => {
                goal.obligations().for_each(|own| self.conditions[own].verdict = Verdict::Skipped)
            }
            Purpose::Implied | Purpose::Termination if context.request.timeout.is_some() => {
                self.decide(goal, context.control)
            }
            Purpose::Implied if self.first_failure.is_some() => {
                self.decide(goal, &context.control.with_timeout(Some(DETAIL_TIME)))
            }
            // It is no easier than the condition that was left open, and under a time limit the verdict would vary.
            Purpose::Implied => self.leave_to_others(goal, "it rests on a condition that is not decided"),
            Purpose::Termination => {
                let limited = rounds::limited(self.decider.model);
                let model = std::mem::replace(self.decider.model, limited);
                self.decide(goal, context.control);
                *self.decider.model = model;
            }
        }
    }

    /// It is only a note, so a goal that is not decided soon is passed over.
    fn note_vacuity(&mut self) {
        let (Decider { context, plan, subject: (name, _), .. }, Target::Operation(id)) = (&self.decider, self.target)
        else {
            return;
        };
        if self.conditions.iter().any(|condition| condition.status() != Status::Holds) {
            return;
        }
        let (model, plan, subject) = (context.model, *plan, format!("`{name}`"));
        let control = context.control.with_timeout(Some(DETAIL_TIME));
        let unmet = plan.witnesses.iter().find(|(_, goal)| matches!(self.decider.decide(goal, &control).0, Ok(None)));
        self.decider.diagnostics.extend(unmet.and_then(|(probe, _)| match probe {
            None => vacuity::never_admitted(model.operation(id)),
            Some(probe) => vacuity::never_reached(model, *probe, &subject),
        }));
    }

    fn decide(&mut self, goal: &Goal, control: &Control) {
        let (decision, method) = self.decider.decide(goal, control);
        self.record_method(goal, method);
        match decision {
            Ok(None) if goal.purpose == Purpose::Reachable => self.unreachable(goal),
            Ok(None) => {}
            Ok(Some(found)) if rounds::is_past_limit(&found.fault) => {
                self.leave_open(goal.obligations(), &Cutoff::Limit(rounds::TOO_MANY_ROUNDS.into()));
            }
            Ok(Some(found)) => self.refuted(goal, found, control),
            Err(Cutoff::Timeout) if goal.purpose == Purpose::Termination => {
                let reason = "its runs did not all end in time; give each loop and recursion a `decreases` clause";
                self.leave_open(goal.obligations(), &Cutoff::Inconclusive(reason.into()));
            }
            Err(cutoff) => self.leave_open(goal.obligations(), &cutoff),
        }
    }

    fn unreachable(&mut self, goal: &Goal) {
        let Some((claimed, message)) = &goal.claimed else { return };
        let fault = Fault::new(self.kind_of(*claimed), self.conditions[*claimed].span, message);
        self.fail(*claimed, self.decider.context.verdict(fault.into(), |_| {}));
    }

    fn refuted(&mut self, goal: &Goal, mut found: Counterexample, control: &Control) {
        let plan = self.decider.plan;
        let false_claim = goal.claimed.as_ref().filter(|_| plan.is_false_claim(goal, &found.fault));
        let broken = match false_claim {
            Some(_) if goal.purpose == Purpose::Reachable => return,
            Some((claimed, message)) => {
                (found.fault.kind, found.fault.message) = (self.kind_of(*claimed), message.clone());
                *claimed
            }
            None => match plan.broken_site(goal, &found.fault) {
                Some(site) => site,
                None if self.first_failure.is_some() || goal.purpose == Purpose::Implied => {
                    return self.leave_to_others(goal, "it rests on a condition that does not hold");
                }
                None => self.add_condition(found.fault.kind, found.fault.span),
            },
        };
        self.conditions[broken].kind = found.fault.kind.name();
        self.fail(broken, explain::verdict(&self.decider, self.target, goal, found));
        match false_claim {
            Some(_) if goal.sites.is_empty() => {}
            Some(_) => self.decide(&goal.without_claim(), control),
            None => self.leave_to_others(goal, "another condition of its formula fails first"),
        }
    }

    /// For a failure that has no place of its own in the goals, such as one in the condition of a parameter's type.
    fn add_condition(&mut self, kind: FailureKind, span: Span) -> usize {
        self.conditions.push(Condition::of(&Obligation::new(kind, "the evaluation does not fail", span)));
        self.conditions.len() - 1
    }

    fn kind_of(&self, claimed: usize) -> FailureKind {
        self.decider.plan.obligations[claimed].kind.expect("only a call has no kind, and a call is no claim")
    }

    fn fail(&mut self, condition: usize, verdict: Verdict) {
        self.first_failure.get_or_insert_with(|| verdict.clone());
        if self.conditions[condition].status() != Status::Fails {
            (self.conditions[condition].verdict, self.conditions[condition].is_consequence) = (verdict, false);
        }
    }

    fn leave_to_others(&mut self, goal: &Goal, why: &str) {
        for condition in goal.obligations() {
            self.conditions[condition].is_consequence |= self.conditions[condition].status() == Status::Holds;
        }
        self.leave_open(goal.obligations(), &Cutoff::Inconclusive(why.into()));
    }

    fn leave_open(&mut self, conditions: impl Iterator<Item = usize>, why: &Cutoff) {
        for condition in conditions {
            if self.conditions[condition].status() == Status::Holds {
                self.conditions[condition].verdict = Verdict::Incomplete(why.clone());
            }
        }
    }

    fn record_method(&mut self, goal: &Goal, method: &'static str) {
        for obligation in goal.obligations() {
            let methods = &mut self.conditions[obligation].methods;
            if !methods.contains(&method) {
                methods.push(method);
            }
        }
    }
}
