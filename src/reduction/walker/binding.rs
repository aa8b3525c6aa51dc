//! Quantifiers and choices, candidate by candidate where those are few.

use super::{Abstract, Walker};
use crate::eval::operators;
use crate::model::{BinaryOp, Binding, Domain, Expr, FoldOp, Value};
use crate::reduction::cells::{Part, Shape, few_members};

const MAX_TUPLES: usize = 1 << 14;

/// Values for a binding's variables. Its filter has not been asked yet.
#[derive(Clone, Default)]
pub struct Tuple {
    values: Vec<Value>,
    /// The cells that say whether they are in their sets.
    pub members: Vec<usize>,
}

impl<'a> Walker<'a> {
    /// `None` if they are too many, or are not known.
    pub(super) fn tuples(&mut self, binding: &'a Binding) -> Option<Vec<Tuple>> {
        let mut tuples = vec![Tuple::default()];
        for (_, domain) in &binding.variables {
            for tuple in std::mem::take(&mut tuples) {
                self.bind_tuple(binding, &tuple);
                let (values, first_cell) = self.domain(domain)?;
                self.steps += values.len() as u64;
                if tuples.len() + values.len() > MAX_TUPLES || !self.is_patient() {
                    return None;
                }
                for (position, value) in values.into_iter().enumerate() {
                    let mut longer = tuple.clone();
                    longer.values.push(value);
                    longer.members.extend(first_cell.map(|first| first + position));
                    tuples.push(longer);
                }
            }
        }
        Some(tuples)
    }

    /// Its values, and for a set in the state, the cell of the first.
    fn domain(&mut self, domain: &'a Domain) -> Option<(Vec<Value>, Option<usize>)> {
        match domain {
            Domain::Type(ty) => Some((few_members(&mut self.evaluator, ty)?.to_vec(), None)),
            Domain::Set(set) => match self.perhaps(|this| this.eval(set)) {
                Abstract::Place(place) if let [Part { cells, shape: Shape::Set(elements) }] = place[..] => {
                    Some((elements.to_vec(), Some(cells.start)))
                }
                set => Some((self.known(set)?.as_set().iter().cloned().collect(), None)),
            },
        }
    }

    pub(super) fn bind_tuple(&mut self, binding: &Binding, tuple: &Tuple) {
        for ((local, _), value) in binding.variables.iter().zip(&tuple.values) {
            self.bind(*local, Abstract::Known(value.clone()));
        }
    }

    pub(super) fn forget(&mut self, binding: &Binding) {
        binding.variables.iter().for_each(|(local, _)| self.bind(*local, Abstract::Unknown));
    }

    /// Whether the tuple is a candidate, and if it may be, what `body` gives for it. Its sets are not asked about a
    /// tuple for which nothing can happen, and that `body` finds idle by giving `None`.
    pub(super) fn consider<T>(
        &mut self,
        binding: &'a Binding,
        tuple: &Tuple,
        body: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<(bool, Option<T>)> {
        self.bind_tuple(binding, tuple);
        let doubts = self.doubts;
        let passes = self.perhaps(|this| binding.filter.as_ref().map_or(Some(true), |filter| this.test(filter)));
        let result = if passes == Some(false) { None } else { self.perhaps(body) };
        if result.is_none() && self.doubts == doubts {
            return None;
        }
        let members = Vec::from_iter(tuple.members.iter().map(|&cell| self.known(Abstract::Rank(cell))));
        let is_out = passes == Some(false) || members.contains(&Some(Value::Bool(false)));
        // A filter that chooses may have no outcome, so a value that is known does not make it true.
        let is_sure = passes.is_some() && !members.contains(&None) && self.doubts == doubts;
        (!is_out).then_some((is_sure, result))
    }

    /// The tuples that may be candidates, each with whether it surely is. With `None`, the variables are unknown.
    pub(super) fn candidates(&mut self, binding: &'a Binding) -> Option<Vec<(Tuple, bool)>> {
        let Some(tuples) = self.tuples(binding) else {
            self.pass_over(binding);
            return None;
        };
        let candidate = |tuple| self.consider(binding, &tuple, |_| Some(())).map(|(is_sure, _)| (tuple, is_sure));
        Some(tuples.into_iter().filter_map(candidate).collect())
    }

    fn pass_over(&mut self, binding: &'a Binding) {
        self.forget(binding);
        self.any_of(binding.exprs());
    }

    /// Binds the variables to any candidate, and tells whether there is one.
    pub(super) fn choose(&mut self, binding: &'a Binding) -> Option<bool> {
        let candidates = self.candidates(binding);
        self.unknown();
        match candidates.as_deref()? {
            [] => return Some(false),
            [(only, _)] => self.bind_tuple(binding, only),
            _ => self.forget(binding),
        }
        candidates?.iter().any(|&(_, is_sure)| is_sure).then_some(true)
    }

    pub(super) fn fold(&mut self, op: FoldOp, binding: &'a Binding, body: &'a Expr) -> Abstract<'a> {
        let Some(tuples) = self.tuples(binding) else {
            self.pass_over(binding);
            return self.any_of([body]);
        };
        let neutral = match op {
            FoldOp::Forall | FoldOp::Exists => Some(Value::Bool(op == FoldOp::Forall)),
            FoldOp::Sum => Some(Value::Int(0)),
            FoldOp::Product | FoldOp::Min | FoldOp::Max | FoldOp::Collect | FoldOp::List | FoldOp::Tabulate => None,
        };
        let mut values = Some(Vec::new());
        for tuple in tuples {
            let value = |this: &mut Self| Some(this.constant(body)).filter(|it| it.is_none() || *it != neutral);
            match self.consider(binding, &tuple, value) {
                None | Some((_, None)) => {}
                Some((true, Some(Some(value)))) if matches!(op, FoldOp::Forall | FoldOp::Exists) => {
                    return Abstract::Known(value);
                }
                Some((true, Some(Some(value)))) => values.iter_mut().for_each(|all| all.push(value.clone())),
                Some(_) => values = None,
            }
        }
        let total = values.and_then(|values| match op {
            FoldOp::Forall | FoldOp::Exists | FoldOp::Sum => {
                values.iter().try_fold(neutral?, |sum, value| operators::binary(BinaryOp::Add, &sum, value).ok())
            }
            FoldOp::Collect => Some(Value::Set(values.into_iter().collect())),
            FoldOp::Product | FoldOp::Min | FoldOp::Max | FoldOp::List | FoldOp::Tabulate => None,
        });
        total.map_or_else(|| self.unknown(), Abstract::Known)
    }
}
