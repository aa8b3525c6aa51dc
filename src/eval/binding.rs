//! The candidates of a binding, one at a time.

use super::domain::Values;
use super::stop::too_large;
use super::{Evaluator, Outcome, Scope};
use crate::model::{BinaryOp, Binding, Domain, ExprKind, MAX_ELEMENTS, Value};

/// A place among a binding's candidates; the default is before the first.
#[derive(Default)]
pub(super) struct Cursor {
    /// For each variable that has been reached: the values still to come, and the present one.
    levels: Vec<(Values, Value)>,
}

impl Cursor {
    pub fn current(&self) -> impl Iterator<Item = &Value> {
        self.levels.iter().map(|(_, value)| value)
    }
}

impl Evaluator<'_> {
    /// Binds the next candidate. Once that has returned false, the cursor is spent.
    pub(super) fn advance(&mut self, cursor: &mut Cursor, binding: &Binding, at: Scope) -> Outcome<bool> {
        if cursor.levels.is_empty() {
            cursor.levels.push((self.open(&binding.variables[0].1, at)?, Value::Bool(false)));
        }
        while let Some((rest, current)) = cursor.levels.last_mut() {
            let Some(value) = self.next_value(rest)? else {
                cursor.levels.pop();
                continue;
            };
            *current = value.clone();
            self.set(binding.variables[cursor.levels.len() - 1].0, value, at);
            if let Some((_, domain)) = binding.variables.get(cursor.levels.len()) {
                cursor.levels.push((self.open(domain, at)?, Value::Bool(false)));
            } else if self.meets_filter(binding, at)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline]
    fn meets_filter(&mut self, binding: &Binding, at: Scope) -> Outcome<bool> {
        match &binding.filter {
            None => Ok(true),
            Some(filter) if self.is_recording() => self.record_filter(binding, filter, at),
            Some(filter) => Ok(self.truths(filter, at)?.any),
        }
    }

    fn open(&mut self, domain: &Domain, at: Scope) -> Outcome<Values> {
        match domain {
            Domain::Type(ty) => self.values_of(ty),
            Domain::Set(set) => match &set.kind {
                ExprKind::Binary(BinaryOp::Range, low, high) => {
                    Ok(Values::Range(self.integer(low, at)?..=self.integer(high, at)?))
                }
                _ => Ok(Values::Set(Box::new(self.eval(set, at)?.as_set().clone().into_iter()))),
            },
        }
    }

    /// All candidates, in the form that [`Self::candidate`] gives.
    pub(super) fn candidates(&mut self, binding: &Binding, at: Scope) -> Outcome<Vec<Value>> {
        let mut cursor = Cursor::default();
        let mut candidates = Vec::new();
        while self.advance(&mut cursor, binding, at)? {
            if candidates.len() == MAX_ELEMENTS {
                return Err(too_large("the list of a binding's candidates"));
            }
            candidates.push(self.candidate(binding, at));
        }
        Ok(candidates)
    }

    /// The value of the binding's one variable, or the tuple of its variables.
    pub(super) fn candidate(&self, binding: &Binding, at: Scope) -> Value {
        match binding.variables.as_slice() {
            [(only, _)] => self.get(*only, at).clone(),
            several => Value::tuple(several.iter().map(|(local, _)| self.get(*local, at).clone())),
        }
    }

    pub(super) fn bind(&mut self, binding: &Binding, candidate: &Value, at: Scope) {
        match binding.variables.as_slice() {
            [(only, _)] => self.set(*only, candidate.clone(), at),
            several => {
                for ((local, _), value) in several.iter().zip(candidate.parts().iter()) {
                    self.set(*local, value.clone(), at);
                }
            }
        }
    }
}
