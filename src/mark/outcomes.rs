//! Keeps a clause of the task from holding for want of an outcome.
//!
//! Where every choice is followed, a formula holds if none of its outcomes is false. With
//! `fun pos(a:Arr, x:Elem):Index = choose i:Index with a[i] = x;`, the clause `ensures ∀k:Index. a[pos(a,result)] ≤ a[k];`
//! would so admit each result that is not in `a`.

use crate::model::build::{logic, quantified, truth};
use crate::model::{Domain, Expr, ExprKind, FoldOp, Formula, Frame, Local, LogicOp, Model, Node, Type, Variable};

/// Makes the formula of a clause false where it has no outcome.
pub fn demand_of_clause(model: &Model, frame: &mut Frame, formula: &mut Expr) {
    if let Some(test) = has_outcome(model, frame, formula) {
        *formula = logic(LogicOp::And, test, formula.clone());
    }
}

/// Makes a state formula fail where it has no outcome. To make it false would help an `ltl` clause that denies it.
pub fn demand_of_atom(model: &Model, Formula { frame, body }: &mut Formula) {
    if let Some(test) = has_outcome(model, frame, body) {
        body.kind = ExprKind::Assert(test.into(), body.clone().into());
    }
}

/// `∃_:Bool with (F ⇒ ⊤). ⊤`, as a `with` needs a true outcome. There is no test for a formula that does not choose.
fn has_outcome(model: &Model, frame: &mut Frame, formula: &Expr) -> Option<Expr> {
    if !model.effects_of(Node::Expr(formula)).chooses {
        return None;
    }
    let (span, unused) = (formula.span, Local(frame.len() as u32));
    frame.push(Variable { name: String::new(), ty: Type::bool(), span });
    let always = Expr { span, ..truth(true) };
    let filter = logic(LogicOp::Implies, formula.clone(), always.clone());
    Some(quantified(FoldOp::Exists, unused, Domain::Type(Type::bool()), Some(filter), always))
}
