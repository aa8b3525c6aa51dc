//! A counterexample to a goal, in the terms of the code.

use super::decide::Decider;
use super::plan::{Counterexample, Goal, Inspector, Plan, Purpose, Scene};
use crate::check::operation::reproduction;
use crate::check::selection::Target;
use crate::check::{Context, Request};
use crate::eval::{Choices, Evaluator, Stop};
use crate::model::{Local, OperationId, System, Value};
use crate::verdict::{Call, Failure, Fault, Named, Status, Step, Trace, Verdict};

/// For running the operation itself on a counterexample's input.
const RUN_BUDGET: u64 = 1 << 21;

const FROM_LOOP: &str = "a proof knows only what a loop's invariants say of the variables that it changes";
const FROM_CONTRACT: &str = "a proof knows only what a callee's `ensures` says of its result";
const FROM_ANY_STATE: &str = "this state may be unreachable; if `check` holds, add an invariant that rules it out";
const ON_LATER_CHOICE: &str =
    "this happens only where a choice other than the first is taken, as with `check --nondet`";

pub fn verdict(decider: &Decider, target: Target, goal: &Goal, found: Counterexample) -> Verdict {
    decider.context.verdict(found.fault.clone().into(), |failure| match target {
        _ if found.values.is_empty() => {}
        Target::Operation(id) => of_operation(decider, id, goal, &found, failure),
        Target::System(system) => of_system(decider, system, goal, &found, failure),
    })
}

fn of_operation(decider: &Decider, id: OperationId, goal: &Goal, found: &Counterexample, failure: &mut Failure) {
    let Decider { plan, subject: (name, span), .. } = *decider;
    let value_of = |local: &Local| found.values[local.index()].clone();
    let inputs: Vec<Local> = (0..plan.arity as u32).map(Local).collect();
    let arguments = named(plan, &inputs, inputs.iter().map(value_of));
    if let Some((callee, parameters, span)) = &goal.scene.call {
        let mut inspector = Inspector::new(decider.model, plan, goal, found.choices, decider.context.control);
        let arguments = named(plan, parameters, inspector.values_of(parameters, found).unwrap_or_default());
        failure.fault.stack.push(Call { name: callee.clone(), arguments, span: *span });
    }
    if goal.purpose != Purpose::Termination {
        failure.fault.stack.push(Call { name: name.to_owned(), arguments: arguments.clone(), span });
    }
    failure.inputs = Some(arguments);
    let scene = &goal.scene;
    if scene.passes_loop || scene.passes_contract {
        // Of a variable that several loops change, the innermost has the value that matters.
        let name_of = |local: &Local| &plan.frame[local.index()].name;
        let is_latest =
            |local: &Local| scene.unknowns.iter().rfind(|other| name_of(other) == name_of(local)) == Some(local);
        let latest: Vec<Local> = scene.unknowns.iter().copied().filter(is_latest).collect();
        failure.assumed = Some(named(plan, &latest, latest.iter().map(value_of)));
    }
    let arguments = &found.values[..plan.arity];
    let real = run(decider, id, arguments);
    failure.hints.extend(comparison(decider, id, scene, real.as_ref()));
    failure.hints.extend((found.choices == Choices::Every).then(|| ON_LATER_CHOICE.into()));
    failure.input_status = Some(match real {
        None => Status::Incomplete,
        Some(Ok(())) => Status::Holds,
        Some(Err((_, choices))) => {
            let request = &Request { nondet: choices == Choices::Every, ..decider.context.request.clone() };
            let context = Context { request, ..decider.context };
            failure.reproduce = Some(reproduction(context, context.model.operation(id), arguments));
            failure.execution = context.execution(id, arguments, choices);
            Status::Fails
        }
    });
}

/// How a run of the operation fails, and under which way of choosing.
type Run = Result<(), (Box<Fault>, Choices)>;

/// `None` if the input is not admitted, or takes too long.
fn run(decider: &Decider, id: OperationId, arguments: &[Value]) -> Option<Run> {
    let Context { model, control, .. } = decider.context;
    for choices in [Choices::First].into_iter().chain(model.effects(id).chooses.then_some(Choices::Every)) {
        match Evaluator::new(model, choices, control).terse().with_budget(RUN_BUDGET).check_input(id, arguments) {
            Ok(true) => {}
            Err(Stop::Fault(fault)) => return Some(Err((fault, choices))),
            Ok(false) | Err(_) => return None,
        }
    }
    Some(Ok(()))
}

/// What the real run says of a counterexample that assumes some values.
fn comparison(decider: &Decider, id: OperationId, scene: &Scene, real: Option<&Run>) -> Option<String> {
    let (suspect, reason) = match (scene.passes_loop, scene.passes_contract) {
        (false, false) => return None,
        (true, false) => ("the invariant", FROM_LOOP.to_owned()),
        (false, true) => ("the callee's contract", FROM_CONTRACT.to_owned()),
        (true, true) => ("the invariant or the callee's contract", format!("{FROM_LOOP}, and {FROM_CONTRACT}")),
    };
    let name = &decider.context.model.operation(id).name;
    Some(match real {
        Some(Ok(())) => format!("`{name}` is right on this input, but {suspect} is too weak to show it: {reason}"),
        Some(Err((fault, _))) => {
            let line = decider.context.source.line_name(fault.span);
            format!("`{name}` also fails when it is run on this input, so mend that first: {} ({line})", fault.message)
        }
        None => format!("{reason}, so these values may never occur; if `check` holds, {suspect} is too weak"),
    })
}

fn of_system(decider: &Decider, system: &System, goal: &Goal, found: &Counterexample, failure: &mut Failure) {
    let (plan, scene) = (decider.plan, &goal.scene);
    let mut inspector = Inspector::new(decider.model, plan, goal, found.choices, decider.context.control);
    let step = |action: &str, arguments, state: &[Value]| Step::of_system(system, action.into(), arguments, state);
    let mut steps = Vec::new();
    if scene.from_any_state {
        steps.push(step("assume", Named::new(), &found.values[..plan.arity]));
        failure.assumed = Some(Named::new());
        failure.hints.push(FROM_ANY_STATE.into());
    }
    if let Some((action, parameters)) = &scene.action {
        let arguments = named(plan, parameters, inspector.values_of(parameters, found).unwrap_or_default());
        let next = scene.next_state.as_ref().and_then(|variables| inspector.values_of(variables, found));
        let (next, after) = if scene.is_in_next_state { (next, None) } else { (None, next) };
        failure.fault.after = after.map(|state| Box::new(step("", Named::new(), &state)));
        if scene.from_any_state || next.is_none() {
            failure.action = Some((action.clone(), arguments.clone()));
        }
        steps.extend(next.map(|state| step(action, arguments, &state)));
    }
    let clause = goal.claimed.as_ref().map(|(obligation, _)| plan.obligations[*obligation].span);
    failure.fault.name = clause.and_then(|span| system.name_of(span)).map(str::to_owned);
    failure.trace = Some(Trace { steps, loop_start: None });
}

fn named(plan: &Plan, locals: &[Local], values: impl IntoIterator<Item = Value>) -> Named {
    locals.iter().map(|local| plan.frame[local.index()].name.clone()).zip(values).collect()
}
