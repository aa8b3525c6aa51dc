//! What depends on no variable is computed once, when it is first needed. So a failure in it stays where it was.

use rustc_hash::FxHashMap;

use super::{Evaluator, Outcome, Scope};
use crate::analysis::{Closed, called_from};
use crate::model::{Expr, Frame, Local, Model, Node, Value};

/// Finding the expressions takes a pass over the model, so it waits for this many polls, and one for each operation.
const POLLS_BEFORE: usize = 16;

/// The model's closed expressions, by address, and the values that they have given. The evaluator borrows the model,
/// so no other expression can come to have one of these addresses.
#[derive(Default)]
pub(super) struct Table {
    polls: usize,
    values: FxHashMap<usize, Option<Value>>,
}

impl Table {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn note_work(&mut self, model: &Model) {
        self.polls += 1;
        if self.polls != POLLS_BEFORE + model.operations.len() || model.undefined > 0 {
            return;
        }
        let recursive = model.operations().filter(|(id, _)| model.effects(*id).recursive);
        let deep = called_from(model, recursive.flat_map(|(_, operation)| operation.nodes()));
        let operations = model.operations().flat_map(|(id, operation)| {
            let is_deep = deep.contains(&id);
            operation.nodes().map(move |node| (node, is_deep))
        });
        let systems = model.systems.iter().flat_map(|system| system.nodes().chain(system.temporal_nodes()));
        let mut closed = Closed::new(model);
        for (node, is_deep) in operations.chain(systems.map(|node| (node, false))) {
            if let Node::Expr(expr) = node
                && closed.is_worth_keeping(expr, is_deep)
            {
                self.values.insert(expr.address(), None);
            }
        }
    }
}

impl Evaluator<'_> {
    #[inline]
    pub(super) fn eval_or_recall(&mut self, expr: &Expr, at: Scope) -> Outcome<Value> {
        match self.closed.values.get(&expr.address()) {
            None => self.eval_kind(expr, at),
            Some(Some(value)) => Ok(value.clone()),
            Some(None) => self.eval_and_keep(expr, at),
        }
    }

    #[cold]
    fn eval_and_keep(&mut self, expr: &Expr, at: Scope) -> Outcome<Value> {
        let value = self.eval_kind(expr, at)?;
        self.closed.values.insert(expr.address(), Some(value.clone()));
        Ok(value)
    }

    /// Whether one of the formulas is false before any fails. They read only these variables of the frame.
    pub fn refutes(&mut self, formulas: &[&Expr], frame: &Frame, values: &[(Local, Value)]) -> bool {
        self.in_frame(frame, &[], |this, at| {
            values.iter().for_each(|(local, value)| this.set(*local, value.clone(), at));
            let mut outcomes = formulas.iter().map(|formula| this.tick().and_then(|()| this.test(formula, at)).ok());
            outcomes.find(|outcome| *outcome != Some(true)) == Some(Some(false))
        })
    }

    /// The value of an expression of that frame which reads no variable from outside itself.
    pub fn closed_value(&mut self, expr: &Expr, frame: &Frame) -> Outcome<Value> {
        self.in_frame(frame, &[], |this, at| this.eval(expr, at))
    }
}
