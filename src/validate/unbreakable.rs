//! Finds the clauses of a postcondition that no result can break, within a few steps of the evaluator.
//!
//! Only the variables that a clause reads are tried. `∃i:ℕ[N]. i < N ⇒ a[i] = result` has too many cases for a large
//! array, but it follows from `∃i:ℕ[N]. ¬(i < N)`, which reads nothing; so that form is tried first.
//!
//! Invariant: a clause is reported only once all its cases were tried. A run-time error or a cutoff reports nothing.

use rustc_hash::FxHashSet;

use crate::analysis::read_by;
use crate::base::stack::deeper;
use crate::check::Context;
use crate::eval::{Choices, Evaluator, Outcome};
use crate::model::build::not;
use crate::model::{Expr, ExprKind, FoldOp, Formula, Local, LogicOp, Node, Operation, OperationKind, Value, conjuncts};
use crate::source::{Code, Diagnostic, Span};

/// The evaluator's steps for one operation, and the most cases of one formula.
const STEPS: u64 = 1 << 20;
const MAX_CASES: u128 = 1 << 17;

pub fn unbreakable_postconditions(context: Context, operation: &Operation) -> Vec<Diagnostic> {
    let evaluator = Evaluator::new(context.model, Choices::Every, context.control).terse().with_budget(STEPS);
    let mut trial = Trial { evaluator, operation };
    // Where there is only one result, the postcondition is a claim about the inputs, and is meant to be true.
    let has_one_result =
        |trial: &mut Trial| matches!(trial.evaluator.size(operation.frame[operation.result.index()].ty.base()), Ok(1));
    if operation.ensures.is_empty() || operation.kind == OperationKind::Theorem || has_one_result(&mut trial) {
        return Vec::new();
    }
    let by_form: Vec<Vec<Diagnostic>> =
        operation.ensures.iter().map(|clause| trial.by_false_premises(&clause.formula)).collect();
    let mut warnings = Vec::new();
    for (clause, found) in operation.ensures.iter().zip(by_form) {
        if found.is_empty() && trial.is_always_true(&clause.formula, true) {
            warnings.push(unbreakable(operation, clause.formula.span));
        }
        warnings.extend(found);
    }
    warnings
}

pub fn unbreakable(operation: &Operation, span: Span) -> Diagnostic {
    let message = format!("no result can break this postcondition of `{}`", operation.name);
    Diagnostic::warning(Code::TrivialPostcondition, message)
        .label(span, "true whatever the result is")
        .help("a wrong body meets it too: say more of `result`, or try larger constants")
}

struct Trial<'t> {
    evaluator: Evaluator<'t>,
    operation: &'t Operation,
}

impl Trial<'_> {
    /// A warning for each conjunct that is true because of a `⇒` under an `∃`.
    fn by_false_premises(&mut self, formula: &Expr) -> Vec<Diagnostic> {
        let warning = |part: &Expr| {
            let (mut stronger, mut premise) = (part.clone(), None);
            keep_false_premises(&mut stronger, &mut premise);
            let premise = premise.filter(|_| self.is_always_true(&stronger, false))?;
            let warning =
                unbreakable(self.operation, part.span).label(premise, "a witness only has to make this false");
            Some(warning.help("under `∃`, write `∧` where you have `⇒`: `∃i:T. P(i) ∧ Q(i)`"))
        };
        conjuncts(formula).into_iter().filter_map(warning).collect()
    }

    /// Whether the formula is true for each result and each input that meets the precondition. Without
    /// `assumes_all`, the parts of the precondition that would add cases are left out, which makes the claim stronger.
    fn is_always_true(&mut self, formula: &Expr, assumes_all: bool) -> bool {
        let Operation { requires, frame, arity, result, .. } = self.operation;
        let inputs_of = |formula: &Expr| -> FxHashSet<Local> {
            let read = Node::Expr(formula).descendants().flat_map(read_by);
            read.filter(|local| local.index() < *arity || local == result).collect()
        };
        let mut read = inputs_of(formula);
        let assumed = requires.iter().flat_map(|clause| conjuncts(&clause.formula));
        let assumed: Vec<&Expr> = assumed.filter(|part| assumes_all || inputs_of(part).is_subset(&read)).collect();
        read.extend(assumed.iter().flat_map(|part| inputs_of(part)));
        // The result varies fastest, as a wrong one is what breaks most clauses.
        let all = [*result].into_iter().chain((0..*arity as u32).map(Local));
        let varied: Vec<Local> = all.filter(|local| read.contains(local)).collect();
        let standing_alone = |body: &Expr| Formula { frame: frame.clone(), body: body.clone() };
        let assumed: Vec<Formula> = assumed.into_iter().map(standing_alone).collect();
        self.try_all(&varied, &assumed, &standing_alone(formula)).unwrap_or(false)
    }

    /// Whether some case meets `assumed`, and `claim` has a value in each that does, and is true.
    fn try_all(&mut self, varied: &[Local], assumed: &[Formula], claim: &Formula) -> Outcome<bool> {
        let types = || varied.iter().map(|local| &claim.frame[local.index()].ty);
        if self.evaluator.size_of_all(types().map(|ty| ty.base()))? > MAX_CASES {
            return Ok(false);
        }
        let mut values = vec![Value::Bool(false); claim.frame.len()];
        let mut has_case = false;
        'cases: for index in 0..self.evaluator.size_of_all(types())? as u64 {
            for (local, value) in varied.iter().zip(self.evaluator.nth_of_all(types(), index)?) {
                values[local.index()] = value;
            }
            for formula in assumed {
                if !self.evaluator.holds(formula, &values)? {
                    continue 'cases;
                }
            }
            let outcomes = self.evaluator.values(claim, &values)?;
            if outcomes.is_empty() || !outcomes.iter().all(Value::as_bool) {
                return Ok(false);
            }
            has_case = true;
        }
        Ok(has_case)
    }
}

/// Replaces each `∃B. P ⇒ Q` by `∃B. ¬P` where that makes the whole formula stronger, and notes the first `P`.
fn keep_false_premises(formula: &mut Expr, first: &mut Option<Span>) {
    deeper(|| match &mut formula.kind {
        ExprKind::Fold(FoldOp::Exists, _, body) if let ExprKind::Logic(LogicOp::Implies, premise, _) = &body.kind => {
            first.get_or_insert(premise.span);
            **body = not((**premise).clone());
        }
        ExprKind::Fold(FoldOp::Exists | FoldOp::Forall, _, part)
        | ExprKind::Logic(LogicOp::Implies, _, part)
        | ExprKind::Let(_, _, part) => keep_false_premises(part, first),
        ExprKind::Logic(LogicOp::And | LogicOp::Or, left, right) | ExprKind::If(_, left, right) => {
            keep_false_premises(left, first);
            keep_false_premises(right, first);
        }
        _ => {}
    })
}
