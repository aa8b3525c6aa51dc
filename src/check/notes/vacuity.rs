//! What holds but says nothing: vacuous formulas, idle actions, and a `printtrace` that is never reached.

use rustc_hash::FxHashMap;

use crate::check::context::Context;
use crate::model::{Expr, ExprKind, Model, Node, Operation, OperationKind, ProbeId, ProbeKind, System};
use crate::source::{Code, Diagnostic, Span};

pub fn of_operation(context: Context, operation: &Operation, checked: u64) -> Option<Diagnostic> {
    if checked == 0 {
        return never_admitted(operation);
    }
    let subject = format!("`{}`", operation.name);
    vacuity(context, &operation.value, &subject).filter(|_| operation.kind == OperationKind::Theorem)
}

pub fn never_admitted(operation: &Operation) -> Option<Diagnostic> {
    let span = operation.requires.iter().map(|clause| clause.formula.span).reduce(Span::to)?;
    let message = format!("`{}` was never run: no input meets its precondition", operation.name);
    let note = Diagnostic::note(Code::Vacuous, message).label(span, "never true");
    Some(note.help("correct the condition, or try other constants"))
}

/// `transitions` has the system's [counters](System::counters). An action whose outcomes are cut is still enabled.
/// A reduced search takes every action that can be taken, but may miss the states that an invariant is about.
pub fn of_system(
    context: Context,
    system: &System,
    transitions: &[u64],
    printtraces: u64,
    is_reduced: bool,
) -> Vec<Diagnostic> {
    let mut taken = FxHashMap::<Span, bool>::default();
    for (action, count) in system.actions.iter().cycle().zip(transitions) {
        *taken.entry(action.span).or_default() |= *count > 0;
    }
    let idle = system.actions.iter().filter(|action| taken.remove(&action.span) == Some(false));
    let mut notes: Vec<Diagnostic> =
        idle.map(|action| never_enabled(context.source.text(action.span), action.span)).collect();
    let traces = |node: Node| context.model.effects_of(node).traces;
    for clause in system.invariants.iter().filter(|clause| !is_reduced && !traces(Node::Expr(&clause.formula))) {
        notes.extend(vacuity(context, &clause.formula, "this invariant"));
    }
    let printtrace = system.nodes().find_map(|node| match node {
        Node::Expr(Expr { kind: ExprKind::PrintTrace(_), span, .. }) => Some(*span),
        Node::Expr(expr) if node.callee().is_some_and(|callee| context.model.effects(callee).traces) => Some(expr.span),
        _ => None,
    });
    if let Some(span) = printtrace.filter(|_| printtraces == 0) {
        let note = Diagnostic::note(Code::NoTrace, format!("`{}` never reaches its `printtrace`", system.name));
        let help = match context.constants.last() {
            Some((name, value)) => {
                format!("try other constants, such as `-D {name}={value}..{}`", value.saturating_add(10))
            }
            None => "no reachable state meets the condition before it".into(),
        };
        notes.push(note.label(span, "so there is no trace to show").help(help));
    }
    notes
}

fn never_enabled(name: &str, span: Span) -> Diagnostic {
    Diagnostic::warning(Code::NeverEnabled, format!("the action `{name}` is never enabled"))
        .label(span, "it has no transition in any reachable state")
        .help("its guard may be too strong, or the constants too small")
}

fn vacuity(context: Context, formula: &Expr, subject: &str) -> Option<Diagnostic> {
    Node::Expr(formula).descendants().find_map(|node| {
        let Node::Expr(Expr { kind: ExprKind::Probe(id, _), .. }) = node else { return None };
        if context.reached.get(*id) { None } else { never_reached(context.model, *id, subject) }
    })
}

pub fn never_reached(model: &Model, id: ProbeId, subject: &str) -> Option<Diagnostic> {
    let probe = &model.probes[id.index()];
    let (why, label) = match probe.kind {
        ProbeKind::Implication => ("the left side of its implication is never true", "never true"),
        ProbeKind::Candidate => ("its `∀` never has a candidate", "nothing meets this"),
        ProbeKind::Command | ProbeKind::Branch => return None,
    };
    Some(Diagnostic::note(Code::Vacuous, format!("{subject} holds, but says nothing: {why}")).label(probe.span, label))
}
