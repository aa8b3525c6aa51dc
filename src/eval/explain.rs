//! Why a formula is false: its smallest false part, the witnesses that lead there, and the values in it.
//!
//! Explaining evaluates parts again, in silence. Where a part has several outcomes or fails, it goes no deeper.

use super::binding::Cursor;
use super::{Evaluator, Scope, Stop};
use crate::analysis::{bound_by, read_by};
use crate::model::{
    BUFFER_SUFFIX, Binding, Expr, ExprKind, FoldOp, Local, LogicOp, Node, OperationKind, Stmt, StmtKind, UnaryOp, Value,
};
use crate::source::Span;
use crate::verdict::{Because, Named};

/// How many predicates deep an explanation follows calls.
const MAX_CALLS: usize = 4;
pub(super) const MAX_OPERANDS: usize = 6;

impl Evaluator<'_> {
    pub(super) fn explain_false(&mut self, formula: &Expr, at: Scope) -> Option<Because> {
        if !std::mem::replace(&mut self.explains, false) {
            return None;
        }
        let reached = self.reached.take();
        let because = self.unrecorded(|this| this.muted(|this| this.because(formula, at, MAX_CALLS)));
        (self.explains, self.reached) = (true, reached);
        Some(because)
    }

    /// Gives a run-time error the names in the node that raised it.
    #[cold]
    pub(super) fn with_names(&self, mut stop: Stop, node: Node, at: Scope) -> Stop {
        let span = node.span();
        if let Stop::Fault(fault) = &mut stop
            && self.explains
            && fault.because.is_none()
            && fault.stack.is_empty()
            && fault.span == span
        {
            fault.because = Some(self.names_in([node], span, at));
        }
        stop
    }

    /// The variables and constants that the nodes read from outside themselves.
    pub(super) fn names_in<'n>(&self, nodes: impl IntoIterator<Item = Node<'n>>, span: Span, at: Scope) -> Because {
        let mut bound = Vec::new();
        let mut values = Named::new();
        for node in nodes.into_iter().flat_map(Node::descendants) {
            bound.extend(bound_by(node));
            let local = |local: &Local| {
                let variable = &at.frame[local.index()];
                // A variable declared in here has no value yet, and neither has one that lowering made up.
                let is_outside = !bound.contains(local) && !span.contains(variable.span) && !variable.name.is_empty();
                // A buffer is not stored as users see it.
                (is_outside && !variable.name.ends_with(BUFFER_SUFFIX)).then(|| (&variable.name, self.get(*local, at)))
            };
            let read = match node {
                Node::Expr(Expr { kind: ExprKind::Constant(id), .. }) => {
                    let constant = &self.model.constants[id.index()];
                    Some((&constant.name, &constant.value))
                }
                // What it keeps for `old_x` is not in its text.
                Node::Stmt(Stmt { kind: StmtKind::Loop(_), .. }) => None,
                _ => read_by(node).first().and_then(local),
            };
            if let Some((name, value)) = read.filter(|(name, _)| values.iter().all(|(known, _)| known != *name)) {
                values.push((name.clone(), value.clone()));
            }
        }
        Because { span, witnesses: Named::new(), values, operands: Vec::new(), within: None }
    }

    fn because(&mut self, formula: &Expr, at: Scope, calls_left: usize) -> Because {
        let mut witnesses = Vec::new();
        let mut part = formula;
        while let Some(smaller) = self.false_part(part, &mut witnesses, at) {
            part = smaller;
        }
        let mut operands = Vec::new();
        let mut inspected = part;
        if let ExprKind::Unary(UnaryOp::Not, negated) = &part.kind
            && let ExprKind::Fold(FoldOp::Exists, binding, body) = &negated.kind
            && self.find_witness(binding, body, true, &mut witnesses, at).is_some()
        {
            inspected = body;
        }
        self.collect_operands(inspected, part.span, &mut operands, at);
        let witnesses = self.named(witnesses, at);
        let mut values = self.names_in([Node::Expr(part)], part.span, at).values;
        values.retain(|(name, _)| witnesses.iter().all(|(witness, _)| witness != name));
        let within = calls_left.checked_sub(1).and_then(|left| self.because_in_callee(part, at, left)).map(Box::new);
        Because { span: part.span, witnesses, values, operands, within }
    }

    /// The part that makes the false `formula` false, with the variables around it bound.
    fn false_part<'e>(&mut self, formula: &'e Expr, witnesses: &mut Vec<Local>, at: Scope) -> Option<&'e Expr> {
        match &formula.kind {
            ExprKind::Logic(LogicOp::And, left, right) => {
                Some(if self.truths(left, at).ok()?.all { right } else { left })
            }
            ExprKind::Logic(LogicOp::Implies, _, body)
            | ExprKind::Checked(body)
            | ExprKind::Probe(_, body)
            | ExprKind::PrintTrace(body)
            | ExprKind::Print(_, body)
            | ExprKind::Assert(_, body) => Some(body),
            ExprKind::If(condition, yes, no) => Some(if self.sole(condition, at)?.as_bool() { yes } else { no }),
            ExprKind::Match(subject, arms) => {
                self.sole(subject, at)?;
                let mut body = None;
                self.each_branch(|this| this.arm(subject, arms, formula.span, at).map(|arm| body = Some(arm))).ok()?;
                body
            }
            ExprKind::Let(local, value, body) => {
                let value = self.sole(value, at)?;
                self.set(*local, value, at);
                Some(body)
            }
            ExprKind::Fold(FoldOp::Forall, binding, body) => {
                self.find_witness(binding, body, false, witnesses, at).map(|()| &**body)
            }
            _ => None,
        }
    }

    /// Binds the first candidate for which `body` has the truth `wanted`.
    fn find_witness(
        &mut self,
        binding: &Binding,
        body: &Expr,
        wanted: bool,
        found: &mut Vec<Local>,
        at: Scope,
    ) -> Option<()> {
        if self.branches_in_domains(binding) {
            return None;
        }
        let mut cursor = Cursor::default();
        while self.advance(&mut cursor, binding, at).ok()? {
            let truths = self.truths(body, at).ok()?;
            if if wanted { truths.any } else { !truths.all } {
                found.extend(binding.variables.iter().map(|(local, _)| *local));
                return Some(());
            }
        }
        None
    }

    fn because_in_callee(&mut self, call: &Expr, at: Scope, calls_left: usize) -> Option<Because> {
        let ExprKind::Call(id, arguments) = &call.kind else { return None };
        let callee = self.model.defined(*id).filter(|callee| callee.kind != OperationKind::Procedure)?;
        let arguments: Vec<Value> = arguments.iter().map(|argument| self.sole(argument, at)).collect::<Option<_>>()?;
        self.enter(callee, &arguments, call.span, |this, at| Ok(this.because(&callee.value, at, calls_left))).ok()
    }

    /// The values that the atoms of `formula` compare, where they are not plain names.
    fn collect_operands(&mut self, formula: &Expr, whole: Span, operands: &mut Vec<(Span, Value)>, at: Scope) {
        let mut pending = vec![formula];
        while let Some(expr) = pending.pop().filter(|_| operands.len() < MAX_OPERANDS) {
            let is_truth = matches!(expr.ty.kind(), crate::model::TypeKind::Bool);
            match &expr.kind {
                ExprKind::Literal(_) | ExprKind::Constant(_) | ExprKind::Local(_) => {}
                ExprKind::Checked(inner) | ExprKind::Probe(_, inner) | ExprKind::Unary(UnaryOp::Not, inner) => {
                    pending.push(inner);
                }
                ExprKind::Logic(_, left, right) | ExprKind::Binary(_, left, right) if is_truth => {
                    pending.extend([&**right, &**left]);
                }
                ExprKind::Call(_, arguments) if expr.span == whole => pending.extend(arguments.iter().rev()),
                _ if expr.span == whole || is_written_out(expr) => {}
                _ => operands.extend(self.sole(expr, at).map(|value| (expr.span, value))),
            }
        }
    }

    /// The expression's value, if it has exactly one.
    fn sole(&mut self, expr: &Expr, at: Scope) -> Option<Value> {
        self.outcomes(expr, at).ok().filter(|values| values.len() == 1)?.pop()
    }
}

/// Whether the text already shows the value, as `-1` and `{1,2}` do.
pub(super) fn is_written_out(expr: &Expr) -> bool {
    use ExprKind::*;
    Node::Expr(expr).descendants().all(|node| {
        matches!(
            node,
            Node::Expr(Expr {
                kind: Literal(_) | Compound(_) | SetOf(_) | SequenceOf(_) | Construct(..) | Unary(UnaryOp::Negate, _),
                ..
            })
        )
    })
}
