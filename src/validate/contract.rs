//! A contract's questions as predicates of the model, whose `ensures` is a claim about one input.
//!
//! With `Post` for the postcondition, an input that meets the precondition and breaks the claim answers the question:
//!
//! | question | claim | answer |
//! | --- | --- | --- |
//! | satisfiable | `⊥` | yes |
//! | restrictive | the precondition, of any input | yes |
//! | solvable | `∃result. Post` | no |
//! | sometimes false | `∀result. Post` | yes |
//! | always false | `∃result. ¬Post` | no |
//! | unique | `(#result with Post) ≤ 1` | no |

use crate::model::build::{all, block, integer, not, packed, quantified, read, relation, singleton, truth};
use crate::model::{
    BinaryOp, Binding, Clause, Domain, Expr, ExprKind, FailureKind, FoldOp, Local, Model, Operation, OperationId,
    OperationKind, Type, Variable,
};
use crate::verdict::{Fault, Question};

pub fn is_written(operation: &Operation) -> bool {
    !(operation.requires.is_empty() && operation.ensures.is_empty())
}

/// Whether the check of one of this file's predicates has found its claim false, and has met no run-time error.
pub fn is_false_claim(fault: &Fault) -> bool {
    fault.kind == FailureKind::Postcondition && fault.stack.len() == 1
}

#[derive(Clone, Copy)]
pub struct Contract<'m> {
    pub operation: &'m Operation,
    /// The predicate of the parameters that has the precondition, and claims nothing.
    pub precondition: OperationId,
    /// The predicate of the parameters and the result that claims the postcondition.
    pub postcondition: OperationId,
}

impl<'m> Contract<'m> {
    pub fn add(model: &mut Model, operation: &'m Operation) -> Self {
        assert!(operation.ensures.is_empty() || operation.result.index() == operation.arity, "`result` comes next");
        let precondition = add_predicate(model, operation, operation.requires.clone(), Vec::new(), false);
        let postcondition = add_predicate(model, operation, Vec::new(), operation.ensures.clone(), true);
        Self { operation, precondition, postcondition }
    }

    pub fn result_type(&self) -> &'m Type {
        &self.operation.frame[self.operation.result.index()].ty
    }

    /// With `is_guarded`, a result for which the postcondition has a run-time error or a false outcome counts as
    /// breaking it, as it does in a call. Without, the code is faster, but the postcondition must have no choice.
    pub fn add_question(&self, model: &mut Model, question: Question, is_guarded: bool) -> OperationId {
        let Operation { requires, ensures, frame, result, arity, span, .. } = self.operation;
        let meets = if is_guarded {
            let arguments = (0..*arity as u32).map(Local).chain([*result]).map(|local| read(frame, local, *span));
            let input = singleton(packed(arguments.collect(), *span));
            Expr { kind: ExprKind::Check(self.postcondition, Some(input.into())), ty: Type::bool(), span: *span }
        } else {
            all(ensures.iter().map(|clause| clause.formula.clone()))
        };
        let results = Domain::Type(self.result_type().clone());
        let formula = match question {
            Question::Restrictive => return add_predicate(model, self.operation, Vec::new(), requires.clone(), false),
            Question::Satisfiable => truth(false),
            Question::Solvable => quantified(FoldOp::Exists, *result, results, None, meets),
            Question::SometimesFalse => quantified(FoldOp::Forall, *result, results, None, meets),
            Question::AlwaysFalse => quantified(FoldOp::Exists, *result, results, None, not(meets)),
            Question::Unique => {
                let binding = Binding { variables: vec![(*result, results)], filter: Some(meets), span: *span };
                let kind = ExprKind::Fold(FoldOp::Sum, binding.into(), integer(1, *span).into());
                relation(BinaryOp::LessOrEqual, Expr { kind, ty: Type::any_int(), span: *span }, integer(1, *span))
            }
        };
        add_predicate(model, self.operation, requires.clone(), vec![Clause { span: *span, formula }], false)
    }
}

/// A predicate that is `⊤`, with the variables of `operation`.
fn add_predicate(
    model: &mut Model,
    operation: &Operation,
    requires: Vec<Clause>,
    ensures: Vec<Clause>,
    takes_result: bool,
) -> OperationId {
    let Operation { name, span, frame, arity, result, .. } = operation;
    let mut frame = frame.clone();
    if takes_result && ensures.is_empty() {
        // Only then may other variables come before the result, and nothing here reads them.
        frame[*arity] = frame[result.index()].clone();
    }
    frame.push(Variable { name: "claim".into(), ty: Type::bool(), span: *span });
    let predicate = Operation {
        name: name.clone(),
        span: *span,
        kind: OperationKind::Predicate,
        arity: arity + usize::from(takes_result),
        member_arity: None,
        result: Local(frame.len() as u32 - 1),
        frame,
        requires,
        ensures,
        measures: Vec::new(),
        body: block(Vec::new(), *span),
        value: truth(true),
    };
    let id = model.declare();
    model.define(id, predicate);
    id
}
