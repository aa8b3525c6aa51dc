//! Each tier of the code against the evaluator, input by input and state by state. A whole check ends at its first
//! failure, and so compares less.

#[path = "../../../tests/integration/generator/mod.rs"]
mod generator;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Job, Operation, System, Tuning};
use crate::base::control::Control;
use crate::base::stack::with_deep_stack;
use crate::engine::worker::RangeResult;
use crate::eval::{Choices, Evaluator, Reached};
use crate::model::{self, Model, OperationId, Value};
use crate::packing::Packing;
use crate::search::{Batch, Label, Marks, TransitionSystem};
use crate::source::Source;
use crate::specification::Specification;

const FORGETFUL: Tuning = Tuning { memoise: false, ..Tuning::QUICK };
const MAX_INPUTS: u128 = 60;
const MAX_STATES: usize = 60;

/// Gives how many inputs and states were compared.
fn compare(text: &str, tunings: &[Tuning]) -> usize {
    let (source, control) = (Source::new("spec.txt", text), Control::default());
    let specification = Specification::load(&source).0.expect("the text is well-typed");
    let Ok(lowered) = specification.lower(&source, &[], false, &control) else { panic!("not lowered:\n{text}") };
    let (model, mut compared) = (&lowered.model, 0);
    for &tuning in tunings {
        let reached = Reached::new(model);
        let job = Job { only: Some(tuning), ..Job::new(model, &reached, &control) };
        for (id, _) in model.operations() {
            let modes: &[bool] = if model.effects(id).chooses { &[false, true] } else { &[false] };
            compared += modes.iter().map(|&every| compare_inputs(&job, id, every, text)).sum::<usize>();
        }
        compared += model.systems.iter().map(|system| compare_states(&job, system, text)).sum::<usize>();
    }
    compared
}

fn evaluator<'m>(model: &'m Model, every: bool) -> Evaluator<'m> {
    Evaluator::new(model, Choices::every_if(every), &Control::default()).terse()
}

fn compare_inputs(job: &Job, id: OperationId, every: bool, text: &str) -> usize {
    let (operation, mut evaluator) = (job.model.operation(id), evaluator(job.model, every));
    let types = || operation.parameters().iter().map(|parameter| &parameter.ty);
    // Where listing a type fails, the driver reports that before it asks for an engine.
    let Ok(count) = evaluator.size_of_all(types()).map(|count| count.min(i64::MAX as u128)) else { return 0 };
    let native = Operation::compile(job.clone(), id, every).unwrap();
    let mut worker = native.worker();
    let inputs = (0..count as u64).step_by(count.div_ceil(MAX_INPUTS) as usize | 1);
    for input in inputs.clone() {
        let arguments = evaluator.nth_of_all(types(), input).unwrap();
        let result = evaluator.check_input(id, &arguments);
        let is_silent = evaluator.take_output().is_empty();
        let expected = match result {
            Ok(admitted) if is_silent => RangeResult { checked: admitted.into(), look_at: None, cut_at: None },
            _ => RangeResult { checked: 0, look_at: Some(input), cut_at: None },
        };
        assert_eq!(worker.run(input..input + 1), expected, "{}{arguments:?}, {:?}:\n{text}", operation.name, job.only);
    }
    inputs.count()
}

/// What the evaluator finds in one state.
#[derive(Default)]
struct Expected {
    fails: bool,
    prints: bool,
    traces: u64,
    successors: Vec<Vec<Value>>,
    labels: Vec<Label>,
    cut: Vec<u64>,
}

fn inspect(evaluator: &mut Evaluator, system: &model::System, state: &[Value]) -> Expected {
    let mut found = Expected { fails: evaluator.check_invariants(system, state).is_err(), ..Expected::default() };
    let result = evaluator.transitions(system, state, &mut |transition| {
        found.labels.push(Label { action: transition.action as u32, instance: transition.instance.unwrap() });
        found.successors.push(transition.state);
    });
    let (prints, traces) = (!evaluator.take_output().is_empty(), evaluator.take_traces());
    Expected { fails: found.fails || result.is_err(), prints, traces, cut: result.unwrap_or_default(), ..found }
}

fn compare_states(job: &Job, system: &model::System, text: &str) -> usize {
    let Ok(packing) = Packing::new(job.model, system, &Default::default(), &job.control) else { return 0 };
    let mut evaluator = evaluator(job.model, true);
    let native = System::compile(job.clone(), system, &packing, None).unwrap();
    let (mut expander, mut pending, mut seen) = (native.expander(), Vec::new(), BTreeSet::new());
    let _ = evaluator.initial_states(system, &mut |start| pending.push(start.state));
    let _ = (evaluator.take_output(), evaluator.take_traces());
    let unpack_all =
        |words: &[u64]| words.chunks(packing.words()).map(|state| packing.unpack(state)).collect::<Vec<_>>();
    while let Some(state) = pending.pop().filter(|_| seen.len() < MAX_STATES) {
        if !seen.insert(state.clone()) {
            continue;
        }
        let place = || format!("{} in {state:?}, {:?}:\n{text}", system.name, job.only);
        let (expected, mut words) = (inspect(&mut evaluator, system, &state), vec![0; packing.words()]);
        let mut batch = Batch { transitions: vec![0; system.counters()], ..Batch::default() };
        packing.pack(&state, &mut words);
        expander.expand(&words, &mut batch);
        let (marks, traces) = batch.marks.first().map_or((Marks::default(), 0), |mark| (mark.marks, mark.traces));
        assert_eq!(marks.has(Marks::FAILS), expected.fails, "{}", place());
        if expected.fails {
            continue;
        }
        assert_eq!((marks.has(Marks::PRINTS), u64::from(traces)), (expected.prints, expected.traces), "{}", place());
        let taken = |action| expected.labels.iter().filter(|label| label.action == action).count() as u64;
        let mut counts: Vec<_> = (0..system.actions.len() as u32).map(taken).chain(expected.cut.clone()).collect();
        counts.resize(system.counters(), 0);
        assert_eq!(batch.transitions, counts, "{}", place());
        assert_eq!(batch.deadlocks, u64::from(counts.iter().all(|&count| count == 0)), "{}", place());
        let others =
            |states: Vec<Vec<Value>>| states.into_iter().filter(|next| *next != state).collect::<BTreeSet<_>>();
        assert_eq!(others(unpack_all(&batch.successors)), others(expected.successors.clone()), "{}", place());
        let (mut successors, mut labels) = (Vec::new(), Vec::new());
        expander.labelled(&words, &mut successors, &mut labels);
        assert_eq!((&unpack_all(&successors), &labels), (&expected.successors, &expected.labels), "{}", place());
        pending.extend(expected.successors);
    }
    seen.len()
}

#[test]
fn each_tier_agrees_on_generated_specifications() {
    let compared: usize = with_deep_stack(|| {
        (0..40).map(|seed| compare(&generator::specification(seed), &[Tuning::QUICK, Tuning::OPTIMISED])).sum()
    });
    assert!(compared > 2000, "only {compared} inputs and states");
}

#[test]
fn each_tier_agrees_on_generated_protocols() {
    let protocols = (0..20).map(generator::protocols::protocol);
    let compared: usize =
        with_deep_stack(|| protocols.map(|text| compare(&text, &[Tuning::QUICK, Tuning::OPTIMISED])).sum());
    assert!(compared > 200, "only {compared} inputs and states");
}

#[test]
fn each_tier_agrees_on_layouts_at_their_edges() {
    let text = include_str!("../../../tests/cases/native/layouts.txt");
    assert!(with_deep_stack(|| compare(text, &[Tuning::QUICK, Tuning::OPTIMISED])) > 500);
}

#[test]
fn drawing_a_parameter_from_a_set_changes_no_result() {
    let text = include_str!("../../../tests/cases/native/drawn.txt");
    // The systems have 38 states in all, and each tier is compared in every one.
    assert_eq!(with_deep_stack(|| compare(text, &[Tuning::QUICK, Tuning::OPTIMISED])), 2 * 38);
}

#[test]
fn memos_change_no_result() {
    let text = include_str!("../../../tests/cases/native/memos.txt");
    assert!(with_deep_stack(|| compare(text, &[FORGETFUL, Tuning::QUICK, Tuning::OPTIMISED])) > 100);
}

#[test]
fn code_is_not_run_on_input_that_it_would_read_past() {
    let text = "theorem t(x:ℕ[3]) ⇔ x < 9;
        shared system S { var a:Array[100,Bool] = Array[100,Bool](⊥); action set() { a[99] ≔ ⊤; } }";
    let (source, control) = (Source::new("spec.txt", text), Control::default());
    let specification = Specification::load(&source).0.unwrap();
    let Ok(lowered) = specification.lower(&source, &[], false, &control) else { panic!("not lowered") };
    let (model, reached) = (&lowered.model, Reached::new(&lowered.model));
    let job = Job::new(model, &reached, &control);
    let is_refused = |work: &dyn Fn()| catch_unwind(AssertUnwindSafe(work)).is_err();

    let theorem = Operation::compile(job.clone(), model.operations().next().unwrap().0, false).unwrap();
    assert_eq!(theorem.worker().run(0..4).checked, 4);
    assert!(is_refused(&|| _ = theorem.worker().run(0..5)));

    let packing = Packing::new(model, &model.systems[0], &Default::default(), &control).unwrap();
    let system = System::compile(job, &model.systems[0], &packing, None).unwrap();
    let expand = |words: &[u64]| system.expander().expand(words, &mut Batch::default());
    assert!(!is_refused(&|| expand(&[0; 4])));
    assert!(is_refused(&|| expand(&[0; 3])));
}
