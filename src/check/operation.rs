//! Checks a function, predicate, procedure or theorem on its inputs.

use super::cluster;
use super::context::{Context, disagreement};
use super::inputs::{self, Halt};
use super::notes::{cut_at, vacuity};
use super::selection::Target;
use crate::base::control::Cutoff;
use crate::engine::tree::{Inputs, Sample, TreeWorker};
use crate::engine::with_workers;
use crate::eval::{Choices, Evaluator, Stop};
use crate::model::literal::{call, literal};
use crate::model::{Operation, OperationId, Value};
use crate::source::{Code, Diagnostic};
use crate::verdict::{Check, Counts, Verdict};

/// With this many inputs a check cannot finish, and only the first few are tried.
const HOPELESS: u128 = 10u128.pow(16);
const TRIED_WHEN_HOPELESS: u64 = 1 << 16;

/// The check, with advice on an operation that has too many inputs or too few, or that was cut short.
pub fn check(context: Context, id: OperationId, diagnostics: &mut Vec<Diagnostic>) -> Check {
    let (mut check, cut_input) = run(context, id);
    let operation = context.model.operation(id);
    match check.counts {
        Counts::Operation { inputs: size @ HOPELESS.., is_sample: false, .. } => {
            diagnostics.push(too_many_inputs(&mut context.evaluator(inputs_of(context, id).choices), operation, size));
        }
        Counts::Operation { checked, .. } if matches!(check.verdict, Verdict::Holds) => {
            diagnostics.extend(vacuity::of_operation(context, operation, checked));
        }
        _ => {}
    }
    check.cut_at = cut_input.and_then(|input| cut_at(context, inputs_of(context, id), input, diagnostics));
    check
}

/// The check alone, without the advice, which may take time and would mislead about an operation that we have made up.
pub fn decide(context: Context, id: OperationId) -> Check {
    run(context, id).0
}

fn inputs_of(Context { request, .. }: Context, operation: OperationId) -> Inputs {
    Inputs { operation, choices: Choices::every_if(request.nondet), sample: request.sample }
}

/// Also gives the input at which it was cut short.
fn run(context: Context, id: OperationId) -> (Check, Option<u64>) {
    let Context { model, request, .. } = context;
    let (operation, inputs) = (model.operation(id), inputs_of(context, id));
    let mut evaluator = context.evaluator(inputs.choices);
    let size = evaluator.size_of_all(operation.parameters().iter().map(|parameter| &parameter.ty));
    let with = |verdict| Check { engine: request.engine, ..Target::Operation(id).check(model, verdict) };
    let (count, shortfall) = match (request.sample, &size) {
        (Some(Sample { count, .. }), _) => (count, Some(format!("only {count} random inputs were tried"))),
        (None, Ok(size)) if *size < HOPELESS => (*size as u64, None),
        (None, Ok(_)) => (TRIED_WHEN_HOPELESS, Some(format!("only the first {TRIED_WHEN_HOPELESS} inputs were tried"))),
        (None, Err(stop)) => return (with(context.verdict(stop.clone(), |_| {})), None),
    };
    let (control, threads) = (&context.control.part(), request.thread_count());
    let environment = Context { control, ..context }.environment();
    let (tally, usage) = with_workers(request.preference(), environment, inputs, |worker| {
        cluster::share_inputs(context, count, control, &|part| inputs::run(part, count, threads, control, worker))
    });
    let cut_input = match tally.halt {
        Some((input, Halt::Stopped(Stop::Cut(_)))) => Some(input),
        _ => None,
    };
    let verdict = match (tally.halt, shortfall) {
        (Some((input, Halt::Stopped(stop))), _) => context.verdict(stop, |failure| {
            let Ok(arguments) = TreeWorker::new(context.environment(), inputs).arguments(input) else { return };
            failure.execution = context.execution(id, &arguments, inputs.choices);
            failure.reproduce = Some(reproduction(context, operation, &arguments));
            let names = operation.parameters().iter().map(|parameter| parameter.name.clone());
            failure.inputs = Some(names.zip(arguments).collect());
        }),
        (Some((_, Halt::Unconfirmed)), _) => disagreement(&operation.name),
        (None, Some(shortfall)) => Verdict::Incomplete(Cutoff::Inconclusive(shortfall)),
        (None, None) => Verdict::Holds,
    };
    let is_sample = request.sample.is_some();
    let counts = Counts::Operation { inputs: size.unwrap_or(u128::MAX), checked: tally.checked, is_sample };
    (usage.of(Check { counts, output: tally.output, ..with(verdict) }), cut_input)
}

fn too_many_inputs(evaluator: &mut Evaluator, operation: &Operation, size: u128) -> Diagnostic {
    let roughly = |size: u128| match size {
        u128::MAX => "more than 10^38".into(),
        0..1_000_000_000 => size.to_string(),
        _ => format!("about 10^{}", (size as f64).log10().round()),
    };
    let sized = operation.parameters().iter().map(|parameter| (evaluator.size(&parameter.ty).unwrap_or(0), parameter));
    let (largest, parameter) = sized.rev().max_by_key(|(size, _)| *size).expect("so many inputs need a parameter");
    let message = format!(
        "the check of `{}` cannot finish: it has {} inputs, mostly because of `{}`",
        operation.name,
        roughly(size),
        parameter.name
    );
    Diagnostic::warning(Code::TooManyInputs, message)
        .label(parameter.span, format!("`{}` has {} values", parameter.ty, roughly(largest)))
        .help("make that type smaller, try random inputs with `--sample 1000000`, or use `riscal-rs prove`")
}

/// The arguments of an `eval` command that makes the same call.
pub fn reproduction(context: Context, operation: &Operation, arguments: &[Value]) -> Vec<String> {
    let typed = operation.parameters().iter().zip(arguments);
    let arguments: Vec<String> = typed.map(|(parameter, value)| literal(context.model, &parameter.ty, value)).collect();
    let call = call(context.source, operation, &arguments.join(", "));
    let defines = context.constants.iter().flat_map(|(name, value)| ["-D".into(), format!("{name}={value}")]);
    defines.chain(context.request.nondet.then(|| "--nondet".into())).chain([call]).collect()
}
