//! Where the check of an operation was when it was cut short.
//!
//! Native code knows only the input. So the evaluator runs that input again for a fixed number of steps, and if it is not
//! done by then, the loop under way that has made the most rounds is the suspect.

use crate::analysis::called_from;
use crate::base::control::Control;
use crate::base::numerals::count;
use crate::check::context::Context;
use crate::engine::Environment;
use crate::engine::tree::{Inputs, TreeWorker};
use crate::eval::{Evaluator, brief};
use crate::model::literal::call;
use crate::model::{Driver, Model, Node, OperationId, Stmt, StmtKind, Value};
use crate::source::{Code, Diagnostic, Span};
use crate::verdict::{CutAt, Round};

const BUDGET: u64 = 1 << 20;
/// With fewer rounds, the time has gone into the loop's body.
const MANY_ROUNDS: u64 = 100;

pub fn cut_at(context: Context, inputs: Inputs, input: u64, diagnostics: &mut Vec<Diagnostic>) -> Option<CutAt> {
    let (model, id) = (context.model, inputs.operation);
    // The check's own control has ended.
    let control = &Control::default().with_budget(BUDGET);
    let arguments = TreeWorker::new(Environment { control, ..context.environment() }, inputs).arguments(input).ok()?;
    let round = may_loop_for_ever(model, id).then(|| {
        let mut evaluator = Evaluator::new(model, inputs.choices, control);
        evaluator.check_input(id, &arguments).err().and(evaluator.take_longest_loop())
    });
    let round = round.flatten().filter(|round| round.number >= MANY_ROUNDS);
    diagnostics.extend(round.as_ref().map(|round| warning(context, id, &arguments, round)));
    let names = model.operation(id).parameters().iter().map(|parameter| parameter.name.clone());
    Some(CutAt { inputs: names.zip(arguments).collect(), in_loop: round.map(|round| round.span) })
}

fn may_loop_for_ever(model: &Model, id: OperationId) -> bool {
    let is_open = |node| matches!(node, Node::Stmt(Stmt { kind: StmtKind::Loop(it), .. }) if !matches!(it.driver, Driver::Each { .. }));
    let callees = called_from(model, model.operation(id).nodes());
    callees.into_iter().chain([id]).any(|id| model.operation(id).nodes().any(is_open))
}

fn warning(context: Context, id: OperationId, arguments: &[Value], round: &Round) -> Diagnostic {
    let arguments: Vec<String> = arguments.iter().map(brief).collect();
    let call = call(context.source, context.model.operation(id), &arguments.join(", "));
    let values: Vec<String> = round.after.iter().map(|(name, value)| format!("{name} = {}", brief(value))).collect();
    let values = if values.is_empty() { "no variable changed".into() } else { values.join(", ") };
    let head = Span { end: round.span.end.min(context.source.line_at(round.span.start).end), ..round.span };
    Diagnostic::warning(Code::LongLoop, format!("this loop may never end in `{call}`"))
        .label(head, format!("it is still running in round {}, with {values}", count(round.number)))
        .help("a `decreases` clause finds the first round that gets no nearer to the end")
}
