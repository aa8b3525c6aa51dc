//! Joins a submission's variables and actions to its task's clauses, constraints and fairness.
//!
//! A clause of the task reads the submission's variable of the same name. `invariant x < 3;` becomes
//! `invariant let x:T = x in x < 3;`, so a value outside the task's type `T` is a failure.

use std::collections::BTreeMap;

use super::submission::Pair;
use super::{Misfit, Rules, outcomes};
use crate::analysis::read_by;
use crate::check::selection::Target;
use crate::check::system::Extras;
use crate::check::{self, Context};
use crate::eval::Reached;
use crate::model::build::{all, let_in, read, relation};
use crate::model::rename::Renamer;
use crate::model::subtyping::checked;
use crate::model::{
    Action, BinaryOp, Clause, Expr, ExprKind, FailureKind, Fairness, Formula, Frame, Local, Model, Node, StepClause,
    System, Variable,
};
use crate::prove::prove_target;
use crate::source::Diagnostic;
use crate::verdict::{Check, Status, Verdict};

const FAIRNESS: &str = "the task decides which actions are fair: one that it names has its fairness, and any other at \
    most weak fairness";

/// For each variable that the task's clauses read, the submission's.
type Namesakes = BTreeMap<Local, Local>;

pub fn mark(
    pair: Pair,
    asked: &System,
    context: Context,
    rules: &Rules,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Check, Misfit> {
    let (model, name) = (pair.model(), &asked.name);
    let answer = model.systems.iter().find(|system| pair.is_submitted(system.span) && system.name == *name);
    let answer = answer.ok_or_else(|| {
        let help = "give the system the name that it has in the task".into();
        Misfit { span: asked.span, message: format!("the submission has no system `{name}`"), help }
    })?;
    let namesakes = namesakes(pair, asked, answer)?;
    let mut model = model.clone();
    model.systems.push(joined(&demanding_outcomes(pair.model(), asked), answer, &namesakes));
    let system = &model.systems[model.systems.len() - 1];
    let context = Context { model: &model, reached: &Reached::new(&model), ..context };
    let mut check = check::system::check(context, system, Extras::default(), diagnostics);
    match &mut check.verdict {
        Verdict::Fails(failure) if failure.fault.kind == FailureKind::Ltl => failure.hints = vec![FAIRNESS.into()],
        Verdict::Holds => check.verdict = does_something(context, asked, system, &namesakes),
        _ => {}
    }
    let Some(options) = rules.proof.as_ref().filter(|_| check.status() == Status::Holds) else { return Ok(check) };
    // The search has decided what no proof does. The submission's own invariants are proved too, and may help.
    let mut system = System { temporal: Vec::new(), ..system.clone() };
    system.steps.retain(|step| matches!(step, StepClause::Transition { .. }));
    system.invariants.extend_from_slice(&answer.invariants);
    system.clause_names.extend_from_slice(&answer.clause_names);
    Ok(prove_target(context, options, &mut model.clone(), Target::System(&system), diagnostics))
}

fn namesakes(pair: Pair, asked: &System, answer: &System) -> Result<Namesakes, Misfit> {
    let of_states = asked.invariants.iter().chain(&asked.constraints).map(|clause| &clause.formula);
    let of_runs = asked.temporal.iter().flat_map(|clause| &clause.atoms).map(|atom| &atom.body);
    let formulas = of_states.chain(asked.steps.iter().flat_map(StepClause::exprs)).chain(of_runs);
    let olds = asked.steps.iter().flat_map(|step| match step {
        StepClause::Transition { olds, .. } => &olds[..],
        StepClause::Refinement(_) => &[],
    });
    let read = formulas.flat_map(reads).chain(olds.map(|&(_, variable)| variable));
    let namesake = |local: Local| {
        let Variable { name, ty, .. } = &asked.frame[local.index()];
        let help = format!("the task's clauses read `{name}:{}`", ty.base().definition());
        match (0..).map(Local).zip(answer.variables()).find(|(_, own)| own.name == *name) {
            Some((own, variable)) if pair.agree(&variable.ty, ty) => Ok((local, own)),
            Some((_, own)) => {
                Err(Misfit { span: own.span, message: format!("`{name}` has another type than in the task"), help })
            }
            None => {
                Err(Misfit { span: answer.span, message: format!("`{}` has no variable `{name}`", answer.name), help })
            }
        }
    };
    read.filter(|local| local.index() < asked.state_len).map(namesake).collect()
}

fn reads(formula: &Expr) -> impl Iterator<Item = Local> {
    Node::Expr(formula).descendants().flat_map(read_by)
}

fn demanding_outcomes(model: &Model, asked: &System) -> System {
    let mut system = asked.clone();
    let of_steps = system.steps.iter_mut().filter_map(|step| match step {
        StepClause::Transition { clause, .. } => Some(clause),
        StepClause::Refinement(_) => None,
    });
    for clause in system.invariants.iter_mut().chain(of_steps) {
        outcomes::demand_of_clause(model, &mut system.frame, &mut clause.formula);
    }
    for atom in system.temporal.iter_mut().flat_map(|clause| &mut clause.atoms) {
        outcomes::demand_of_atom(model, atom);
    }
    system
}

fn joined(asked: &System, answer: &System, namesakes: &Namesakes) -> System {
    let mut frame = [&answer.frame[..], &asked.frame[..]].concat();
    let offset = answer.frame.len();
    let clauses = |clauses: &[Clause]| {
        let clause = |it: &Clause| Clause { span: it.span, formula: moved(&it.formula, &frame, offset, namesakes) };
        clauses.iter().map(clause).collect()
    };
    let (invariants, constraints) = (clauses(&asked.invariants), clauses(&asked.constraints));
    let mut steps = asked.steps.clone();
    for step in &mut steps {
        match step {
            StepClause::Transition { clause, olds } => {
                let mut namesakes = namesakes.clone();
                for (old, variable) in olds {
                    *variable = namesakes[variable];
                    let own_old = add_old(&mut frame, *variable);
                    namesakes.insert(std::mem::replace(old, own_old), own_old);
                }
                clause.formula = moved(&clause.formula, &frame, offset, &namesakes);
            }
            StepClause::Refinement(refinement) => {
                refinement.image.iter_mut().for_each(|image| *image = moved(image, &frame, offset, namesakes))
            }
        }
    }
    let mut temporal = asked.temporal.clone();
    for atom in temporal.iter_mut().flat_map(|clause| &mut clause.atoms) {
        let frame = [answer.variables(), &atom.frame[..]].concat();
        *atom = Formula { body: moved(&atom.body, &frame, answer.state_len, namesakes), frame };
    }
    let actions = answer.actions.iter().map(|action| Action { fairness: fairness(asked, action), ..action.clone() });
    let (actions, clause_names) = (actions.collect(), asked.clause_names.clone());
    System { frame, invariants, constraints, steps, temporal, actions, clause_names, ..answer.clone() }
}

/// A formula of the task in `frame`, which has the task's variables from `offset` on.
fn moved(formula: &Expr, frame: &Frame, offset: usize, namesakes: &Namesakes) -> Expr {
    let (span, shifted) = (formula.span, |local: Local| Local(local.0 + offset as u32));
    let mut body = formula.clone();
    Renamer(&mut { shifted }).expr(&mut body);
    restore_probes(formula, &mut body);
    let used = namesakes.iter().filter(|&(&local, _)| Node::Expr(formula).reads(&[local]));
    used.fold(body, |body, (&local, &own)| {
        let_in(shifted(local), checked(read(frame, own, span), &frame[shifted(local).index()].ty, span), body, span)
    })
}

/// Renaming drops the probes that tell whether an invariant says anything.
fn restore_probes(original: &Expr, renamed: &mut Expr) {
    use ExprKind::{Fold, Let, Logic, Probe};
    match (&original.kind, &mut renamed.kind) {
        (Probe(probe, watched), _) => {
            restore_probes(watched, renamed);
            renamed.kind = Probe(*probe, Box::new(renamed.clone()));
        }
        (Fold(.., rest), Fold(.., copy)) | (Logic(.., rest), Logic(.., copy)) | (Let(.., rest), Let(.., copy)) => {
            restore_probes(rest, copy)
        }
        _ => {}
    }
}

fn add_old(frame: &mut Frame, variable: Local) -> Local {
    let variable = frame[variable.index()].clone();
    frame.push(Variable { name: format!("old_{}", variable.name), ..variable });
    Local(frame.len() as u32 - 1)
}

/// Fairness is an assumption, so more of it makes the task easier. An action that the task does not know may be weakly
/// fair, as a step of the solution's own must be, unless the task shows that it assumes no fairness at all.
fn fairness(asked: &System, action: &Action) -> Option<Fairness> {
    let assumes_none = !asked.actions.is_empty() && asked.actions.iter().all(|it| it.fairness.is_none());
    match asked.actions.iter().find(|it| it.name == action.name) {
        Some(namesake) => namesake.fairness,
        None => action.fairness.filter(|_| !assumes_none).map(|own| Fairness { strong: false, ..own }),
    }
}

/// A system that does nothing meets most invariants. So some step must change a variable that the clauses read. Where the
/// task's own system changes only others, as with `invariant ¬crashed;`, any change will do.
fn does_something(context: Context, asked: &System, joined: &System, namesakes: &Namesakes) -> Verdict {
    let everything = |system: &System| (0..system.state_len as u32).map(Local).collect();
    let mut stays = search_for_change(context, joined, namesakes.values().copied().collect());
    if stays.status() == Status::Holds
        && search_for_change(context, asked, namesakes.keys().copied().collect()).status() == Status::Holds
        && search_for_change(context, asked, everything(asked)).status() == Status::Fails
    {
        stays = search_for_change(context, joined, everything(joined));
    }
    match stays {
        Verdict::Fails(_) => Verdict::Holds,
        Verdict::Holds => {
            let message = format!("no step of `{}` changes a variable that the task's clauses read", asked.name);
            Misfit { span: joined.span, message, help: "they hold only because nothing happens".into() }.into()
        }
        undecided => undecided,
    }
}

/// It holds if no reachable step changes one of the variables.
fn search_for_change(context: Context, system: &System, variables: Vec<Local>) -> Verdict {
    let (mut frame, span) = (system.frame.clone(), system.span);
    let olds: Vec<(Local, Local)> = variables.into_iter().map(|it| (add_old(&mut frame, it), it)).collect();
    let is_kept =
        |&(old, new): &(Local, Local)| relation(BinaryOp::Equal, read(&frame, old, span), read(&frame, new, span));
    let clause = Clause { span, formula: all(olds.iter().map(is_kept)) };
    let steps = vec![StepClause::Transition { clause, olds }];
    let watched = System { frame, steps, invariants: Vec::new(), temporal: Vec::new(), ..system.clone() };
    check::system::check(context, &watched, Extras::default(), &mut Vec::new()).verdict
}
