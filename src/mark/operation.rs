//! Joins a submission's body to its task's header and contract.
//!
//! ```text
//! task        fun half(n:ℕ[9]):ℕ[4] requires n%2 = 0; ensures 2⋅result = n; …
//! submission  fun half(x:ℕ[3]):ℕ[9] ensures ⊤; = x/2;
//! joined      proc half(n:ℕ[9]):ℕ[4] requires n%2 = 0; ensures 2⋅result = n; { val x:ℕ[3] ≔ n; return x/2; }
//! ```
//!
//! A recursive call still goes to the submission's own operation, since it may rightly leave the task's precondition.

use super::submission::Pair;
use super::{Misfit, Rules, code, outcomes};
use crate::check::selection::Target;
use crate::check::{self, Context};
use crate::eval::Reached;
use crate::lower::DeadEnds;
use crate::model::build::{assign, block, read};
use crate::model::rename::Renamer;
use crate::model::subtyping::checked;
use crate::model::{FailureKind, Local, Model, Operation, OperationId, OperationKind, Stmt, StmtKind, Type};
use crate::prove::{self, plan_operation, prove_target};
use crate::source::{Diagnostic, Source, nearest};
use crate::verdict::{Check, Proof, Status, Verdict};

pub fn mark(
    pair: Pair,
    asked: OperationId,
    context: Context,
    rules: &Rules,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Check, Misfit> {
    let asked = pair.model().operation(asked);
    let answer = answer(pair, asked)?;
    let warning = code::review(pair.model(), answer, asked.kind, &rules.forbidden)?;
    let mut model = pair.model().clone();
    let id = model.declare();
    model.define(id, joined(pair.model(), asked, pair.model().operation(answer)));
    let context = Context { model: &model, reached: &Reached::new(&model), ..context };
    let mut check = match &rules.proof {
        None => check::operation::check(context, id, diagnostics),
        Some(options) => match prove(context, id, options, diagnostics) {
            proof if proof.status() == Status::Holds => proof,
            // An input on which the code is wrong says more than a condition that is not proved.
            proof => {
                let control = &context.control.renewed(context.request.timeout);
                let run = check::operation::decide(Context { control, ..context }, id);
                if run.status() == Status::Fails { run } else { proof }
            }
        },
    };
    tidy(context.source, &mut check.verdict);
    diagnostics.extend(warning.filter(|_| check.status() == Status::Holds));
    Ok(check)
}

/// The submission's operation that has the name and the shape of `asked`, be it a function, a predicate or a procedure.
fn answer(pair: Pair, asked: &Operation) -> Result<OperationId, Misfit> {
    let name = &asked.name;
    let submitted =
        || pair.model().operations().filter(|(_, it)| pair.is_submitted(it.span) && it.member_arity.is_none());
    let namesakes = || submitted().filter(|(_, it)| it.name == *name);
    let fits = |it: &Operation| it.arity == asked.arity && types(it).zip(types(asked)).all(|(a, b)| pair.agree(a, b));
    if let Some((id, _)) = namesakes().find(|(_, it)| fits(it)) {
        return Ok(id);
    }
    let wanted = format!("the task asks for `{}`", header(asked));
    Err(match namesakes().max_by_key(|(_, it)| it.arity == asked.arity) {
        Some((_, other)) => {
            let help = format!("{wanted}, and this is `{}`", header(other));
            Misfit { span: other.span, message: format!("`{name}` has other types than in the task"), help }
        }
        None => {
            let near = nearest(name, submitted().map(|(_, it)| it.name.as_str()));
            let help = near.map_or(wanted.clone(), |near| format!("{wanted}; is `{near}` meant to be that?"));
            Misfit { span: asked.span, message: format!("the submission has no operation `{name}`"), help }
        }
    })
}

/// Those of the parameters, and then that of the result.
fn types(operation: &Operation) -> impl Iterator<Item = &Type> {
    operation.parameters().iter().chain([&operation.frame[operation.result.index()]]).map(|variable| &variable.ty)
}

/// With the types spelt out, as both files may use one name for different ones.
fn header(operation: &Operation) -> String {
    let mut types: Vec<String> = types(operation).map(|ty| ty.base().definition()).collect();
    let result = types.pop().unwrap_or_default();
    format!("{}({}):{result}", operation.name, types.join(", "))
}

fn joined(model: &Model, asked: &Operation, answer: &Operation) -> Operation {
    let (mut frame, mut ensures) = ([&asked.frame[..], &answer.frame[..]].concat(), asked.ensures.clone());
    for clause in &mut ensures {
        outcomes::demand_of_clause(model, &mut frame, &mut clause.formula);
    }
    let shifted = |local: Local| Local(local.0 + asked.frame.len() as u32);
    let (mut body, mut value) = (answer.body.clone(), answer.value.clone());
    let mut shift = shifted;
    let mut renamer = Renamer(&mut shift);
    renamer.stmt(&mut body);
    renamer.expr(&mut value);
    let passes = (0..).map(Local).zip(answer.parameters()).map(|(local, own)| {
        assign(shifted(local), Vec::new(), checked(read(&frame, local, own.span), &own.ty, own.span), own.span)
    });
    let (whole, returned) = (body.span, value.span);
    // In a block of their own, the body's variables would leave a recorded run before its `return`.
    let commands = match body.kind {
        StmtKind::Block(commands) => commands,
        kind => vec![Stmt { kind, span: whole }],
    };
    Operation {
        span: answer.span,
        kind: OperationKind::Procedure,
        ensures,
        measures: Vec::new(),
        body: block(passes.chain(commands).collect(), whole),
        value: checked(value, &frame[asked.result.index()].ty, returned),
        frame,
        ..asked.clone()
    }
}

/// The proof of the joined operation and of each helper that has a contract, so that none is taken on trust.
fn prove(context: Context, id: OperationId, options: &prove::Options, diagnostics: &mut Vec<Diagnostic>) -> Check {
    let (model, mut goals) = (context.model, context.model.clone());
    let mut prove_one = |id| prove_target(context, options, &mut goals, Target::Operation(id), diagnostics);
    let mut check = prove_one(id);
    let mut conditions = check.proof.take().unwrap_or_default().conditions;
    let mut helpers = code::helpers(model, model.operation(id));
    helpers.retain(|&helper| !model.operation(helper).ensures.is_empty());
    for &helper in &helpers {
        if check.status() != Status::Holds {
            break;
        }
        let Check { name, verdict, proof, .. } = prove_one(helper);
        conditions.extend(proof.unwrap_or_default().conditions);
        check.verdict = verdict;
        if let Verdict::Fails(failure) = &mut check.verdict {
            failure.hints.push(format!("this is the proof of the submission's own contract for `{name}`"));
        }
    }
    if check.status() == Status::Holds
        && let Some(looping) = helpers.into_iter().chain([id]).find_map(|id| loop_only_run(&mut goals, id))
    {
        let Operation { name, span, .. } = model.operation(looping);
        let message = format!("`{name}` has a loop, but the proof does not rest on its invariants");
        let help = "give it an `ensures`, and call it only outside quantifiers and `with`s".into();
        check.verdict = Misfit { span: *span, message, help }.into();
    }
    Check { proof: Some(Proof { conditions, ..Proof::default() }), ..check }
}

/// An operation with a loop that the proof of `id` simply runs, so that the loop would need no invariant.
fn loop_only_run(goals: &mut Model, id: OperationId) -> Option<OperationId> {
    let by_contract = plan_operation(goals, id).map(|plan| plan.calls_by_contract).unwrap_or_default();
    let model: &Model = goals;
    code::calls(model.operation(id))
        .filter(|(span, _)| !by_contract.contains(span))
        .flat_map(|(_, callee)| [callee].into_iter().chain(code::helpers(model, model.operation(callee))))
        .find(|&run| code::has_loop(model.operation(run)))
}

/// Takes the traces of joining out of a failure.
fn tidy(source: &Source, verdict: &mut Verdict) {
    let Verdict::Fails(failure) = verdict else { return };
    // `eval` would run the submission under its own contract.
    failure.reproduce = None;
    let fault = &mut failure.fault;
    if fault.kind == FailureKind::Assertion && source.text(fault.span).starts_with("choose") {
        (fault.kind, fault.message, fault.because) = (FailureKind::Choice, DeadEnds::MESSAGE.into(), None);
    }
}
