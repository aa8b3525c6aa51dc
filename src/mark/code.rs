//! How a submission comes to its result: its *code*, which is all but its contracts, invariants and assertions.

use std::collections::BTreeSet;

use super::Misfit;
use crate::model::{Driver, Expr, ExprKind, FoldOp, Model, Node, Operation, OperationId, OperationKind, StmtKind};
use crate::source::{Code, Diagnostic, Span};

/// What lets code say which result it wants, in place of computing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    Choose,
    Quantifier,
}

impl Construct {
    fn of(node: Node) -> Option<Self> {
        match node {
            Node::Expr(expr) => match expr.kind {
                ExprKind::Choose { .. } => Some(Self::Choose),
                ExprKind::Fold(FoldOp::Tabulate, ..) => None,
                ExprKind::Fold(..) | ExprKind::Check(..) => Some(Self::Quantifier),
                _ => None,
            },
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::Choose { .. } => Some(Self::Choose),
                StmtKind::Loop(looping) if matches!(looping.driver, Driver::Choose { .. }) => Some(Self::Choose),
                _ => None,
            },
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Choose => "`choose`",
            Self::Quantifier => "a quantifier",
        }
    }
}

/// The calls in an operation's own code: the place of each, and its callee.
pub fn calls(operation: &Operation) -> impl Iterator<Item = (Span, OperationId)> {
    code(operation).filter_map(|node| Some((node.span(), node.callee()?)))
}

/// The operations that the code of `root` calls, directly or not. It is among them if it recurs.
pub fn helpers(model: &Model, root: &Operation) -> Vec<OperationId> {
    let callees = |operation| calls(operation).map(|(_, callee)| callee);
    let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(callees(root)));
    while let Some(id) = pending.pop() {
        if found.insert(id) {
            pending.extend(callees(model.operation(id)));
        }
    }
    found.into_iter().collect()
}

pub fn has_loop(operation: &Operation) -> bool {
    code(operation).any(|node| matches!(node, Node::Stmt(stmt) if matches!(stmt.kind, StmtKind::Loop(_))))
}

/// Refuses code that is missing or forbidden, and warns of code that may be no algorithm. A quantifier is natural in a
/// function or a predicate, so that counts only where a procedure is `asked` for.
pub fn review(
    model: &Model,
    id: OperationId,
    asked: OperationKind,
    forbidden: &[Construct],
) -> Result<Option<Diagnostic>, Misfit> {
    let root = model.operation(id);
    let all: Vec<OperationId> = [id].into_iter().chain(helpers(model, root)).collect();
    let operations = || all.iter().map(|&id| model.operation(id));
    if let Some(Operation { name, span, .. }) = operations().find(|operation| lacks_body(operation)) {
        let help = "write the code that meets its contract".into();
        return Err(Misfit { span: *span, message: format!("`{name}` has no body"), help });
    }
    let mut uses = operations().flat_map(code).filter_map(|node| Some((node.span(), Construct::of(node)?)));
    if let Some((span, construct)) = uses.clone().find(|(_, construct)| forbidden.contains(construct)) {
        let message = format!("the code of `{}` uses {}, which the task forbids", root.name, construct.noun());
        return Err(Misfit { span, message, help: "it may stand in contracts, invariants and assertions".into() });
    }
    let repeats = operations().any(has_loop) || all.iter().any(|&id| model.effects(id).recursive);
    let search = uses.find(|&(_, construct)| construct == Construct::Choose || asked == OperationKind::Procedure);
    Ok(search.filter(|_| !repeats).map(|(span, construct)| {
        let message = format!("`{}` has no loop and no recursion, but {}", root.name, construct.noun());
        Diagnostic::warning(Code::NoAlgorithm, message).label(span, "this may only restate the contract")
    }))
}

/// What lowering puts in the place of a missing body chooses `result` itself, which no text can.
fn lacks_body(operation: &Operation) -> bool {
    code(operation).any(|node| {
        matches!(node, Node::Expr(Expr { kind: ExprKind::Choose { binding, .. }, .. })
            if binding.variables[0].0 == operation.result)
    })
}

fn code(operation: &Operation) -> impl Iterator<Item = Node<'_>> + Clone {
    let mut pending = vec![Node::Expr(&operation.value), Node::Stmt(&operation.body)];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        pending.extend(parts(node).into_iter().rev());
        Some(node)
    })
}

fn parts(node: Node) -> Vec<Node> {
    match node {
        Node::Expr(expr) if let ExprKind::Assert(_, value) = &expr.kind => vec![Node::Expr(value)],
        Node::Stmt(stmt) if matches!(stmt.kind, StmtKind::Assert(_) | StmtKind::Require { .. }) => Vec::new(),
        Node::Stmt(stmt) if let StmtKind::Loop(looping) = &stmt.kind => {
            let head = match &looping.driver {
                Driver::While { condition, .. } => vec![condition],
                Driver::Each { binding, .. } | Driver::Choose { binding, .. } => binding.exprs().collect(),
            };
            head.into_iter().map(Node::Expr).chain([Node::Stmt(&looping.body)]).collect()
        }
        _ => node.children(),
    }
}
