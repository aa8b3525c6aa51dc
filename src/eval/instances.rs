//! The tuples of arguments with which an action is tried, in order: the first parameter goes fastest.
//!
//! A parameter that is [drawn](Drawn) from a set takes only that set's members, however large its type is. Invariant:
//! for each tuple that is left out, the guard is false and prints nothing, or fails as it does for an earlier tuple.
//! The whole guard is still run on the others, so all that can be seen is as if every tuple had been tried.

use super::{Evaluator, Outcome, Scope, Stop};
use crate::analysis::{Drawn, drawn_parameters, tests_of_state};
use crate::base::control::Cutoff;
use crate::base::sort;
use crate::model::{Action, BinaryOp, Expr, ExprKind, Frame, Node, SetTerm, Type, TypeKind, Value, conjuncts};

/// A variable with at most this many values takes them all, as unrolling and the sieve of native code then do better.
pub const MAX_TRIED: u128 = 64;
/// A subtype of a larger type is not listed only to number a drawn parameter, nor a product to spare a smaller type.
const MAX_LISTED: u128 = 1 << 20;
/// With more partial tuples than this in one state, every tuple is tried instead.
const MAX_PARTIAL: usize = 1 << 22;
/// Where all tuples are at most the first number, and so can be tried, the second takes the place of that limit.
const FEW_TUPLES: (u64, usize) = (1 << 24, 1 << 16);

/// How an action's parameters get their values.
pub struct Instances<'a> {
    /// In the order of the guard.
    pub drawn: Vec<Drawn<'a>>,
    /// How many tuples the parameters' types have. `None` if they cannot be numbered.
    pub count: Option<u64>,
}

/// Values for some of the parameters, by position.
type Partial = Vec<Option<Value>>;

/// Is given each tuple, with its number.
type Try<'t, 'm> = &'t mut dyn FnMut(&mut Evaluator<'m>, Option<u64>, &[Value]) -> Outcome<()>;

impl<'m> Evaluator<'m> {
    /// The parameters that both engines take from sets, in the order of the guard.
    pub fn drawn<'a>(&mut self, frame: &Frame, action: &'a Action) -> Outcome<Vec<Drawn<'a>>> {
        let mut large = Vec::new();
        for &parameter in action.parameters.iter().filter(|_| action.guard.is_some()) {
            let size = self.rough_size(&frame[parameter.index()].ty)?;
            large.extend((size > MAX_TRIED).then_some((parameter, size)));
        }
        let is_worth_drawing = |parameter, set: &Expr| {
            let is_cheap_to_list = matches!(SetTerm::of(set), None | Some(SetTerm::Range(..)));
            large.iter().any(|&(large, size)| large == parameter && (is_cheap_to_list || size > MAX_LISTED))
        };
        Ok(if large.is_empty() { Vec::new() } else { drawn_parameters(self.model, action, is_worth_drawing) })
    }

    /// It saturates, also where a part of the type is too large to count. A large subtype counts as its base.
    fn rough_size(&mut self, ty: &Type) -> Outcome<u128> {
        match self.size(ty.base()) {
            Ok(..=MAX_LISTED) if matches!(ty.kind(), TypeKind::Subtype { .. }) => self.size(ty),
            Err(Stop::Cut(cutoff)) if cutoff.reason().is_some() => Ok(u128::MAX),
            size => size,
        }
    }

    /// Of an action that takes no message.
    pub fn instances<'a>(&mut self, frame: &Frame, action: &'a Action) -> Outcome<Instances<'a>> {
        let (drawn, mut all, mut tried) = (self.drawn(frame, action)?, 1u128, 1u128);
        for &parameter in &action.parameters {
            let (ty, is_drawn) = (&frame[parameter.index()].ty, drawn.iter().any(|it| it.parameter == parameter));
            let has_numbers = !is_drawn
                || match self.rough_size(ty)? {
                    ..=MAX_LISTED => true,
                    u128::MAX => false,
                    _ => !matches!(ty.kind(), TypeKind::Subtype { .. }) && self.has_ranks(ty),
                };
            let size = if has_numbers { self.size(ty)? } else { u128::MAX };
            all = all.saturating_mul(size);
            tried = tried.saturating_mul(if is_drawn { 1 } else { size });
        }
        if u64::try_from(tried).is_err() {
            return Err(too_many_tuples(action));
        }
        Ok(Instances { drawn, count: all.try_into().ok() })
    }

    /// Gives `attempt` the tuples of an action that takes no message, in the state that the frame holds.
    pub(super) fn each_instance(&mut self, action: &Action, at: Scope, attempt: Try<'_, 'm>) -> Outcome<()> {
        let Instances { drawn, count } = self.instances(at.frame, action)?;
        let types: Vec<&Type> = action.parameters.iter().map(|local| &at.frame[local.index()].ty).collect();
        if !drawn.is_empty() {
            let most = if count.is_some_and(|count| count <= FEW_TUPLES.0) { FEW_TUPLES.1 } else { MAX_PARTIAL };
            match self.partial_tuples(action, &drawn, most, at) {
                Ok(partial) => {
                    let (mut tuple, start) = (vec![Value::Bool(false); types.len()], count.map(|_| 0));
                    return self.complete(&types, &partial, &mut tuple, start, attempt);
                }
                Err(Stop::Cut(cutoff)) if cutoff.reason().is_some() && count.is_some() => {}
                Err(stop) => return Err(stop),
            }
        }
        let count = count.ok_or_else(|| too_many_tuples(action))?;
        if is_tested_first(count) && self.is_ruled_out(action, at)? {
            return Ok(());
        }
        (0..count).try_for_each(|instance| {
            let arguments = self.nth_of_all(types.iter().copied(), instance)?;
            attempt(self, Some(instance), &arguments)
        })
    }

    /// Whether the state alone makes the guard false. A failure is left to the first tuple.
    fn is_ruled_out(&mut self, action: &Action, at: Scope) -> Outcome<bool> {
        for test in tests_of_state(self.model, action) {
            match self.test(test, at) {
                Ok(true) => {}
                Ok(false) => return Ok(true),
                Err(Stop::Fault(_)) => break,
                Err(stop) => return Err(stop),
            }
        }
        Ok(false)
    }

    /// In order, the values of the parameters that the guard reads up to its last drawn one, for which it gets that
    /// far or fails on the way.
    fn partial_tuples(&mut self, action: &Action, drawn: &[Drawn], most: usize, at: Scope) -> Outcome<Vec<Partial>> {
        let tested = action.guard.iter().flat_map(conjuncts).take(drawn[drawn.len() - 1].first + 1);
        let (mut partial, mut failing) = (vec![vec![None; action.parameters.len()]], Vec::new());
        let mut is_bound = vec![false; action.parameters.len()];
        for (number, conjunct) in tested.enumerate() {
            let turn = |parameter| drawn.iter().position(|it| it.parameter == parameter);
            let set_of = |parameter| turn(parameter).map(|turn| drawn[turn].set);
            let mut new: Vec<_> = action.parameters.iter().copied().enumerate().collect();
            new.retain(|&(position, parameter)| !is_bound[position] && Node::Expr(conjunct).reads(&[parameter]));
            sort::by_key(&mut new, |&(_, parameter)| turn(parameter));
            for (position, parameter) in new {
                is_bound[position] = true;
                let ty = &at.frame[parameter.index()].ty;
                for tuple in std::mem::take(&mut partial) {
                    self.bind_partly(action, &tuple, at);
                    let values = match set_of(parameter).map(|set| self.members_of(set, ty, most, at)) {
                        None if self.size(ty)? > most as u128 => return Err(too_many_drawn()),
                        None => self.members(ty)?.to_vec(),
                        Some(Err(Stop::Fault(_))) => {
                            failing.push(tuple);
                            continue;
                        }
                        Some(members) => self.those_in(ty, members?)?,
                    };
                    if partial.len() + values.len() > most {
                        return Err(too_many_drawn());
                    }
                    self.spend(values.len())?;
                    partial.extend(values.into_iter().map(|value| {
                        let mut longer = tuple.clone();
                        longer[position] = Some(value);
                        longer
                    }));
                }
            }
            if drawn.iter().any(|it| it.test == number) {
                continue;
            }
            for tuple in std::mem::take(&mut partial) {
                self.bind_partly(action, &tuple, at);
                match self.test(conjunct, at) {
                    Ok(holds) => partial.extend(holds.then_some(tuple)),
                    Err(Stop::Fault(_)) => failing.push(tuple),
                    Err(stop) => return Err(stop),
                }
            }
        }
        // Such a tuple fails whatever the rest of it is, and so first with the least values.
        for mut tuple in failing {
            for (position, parameter) in action.parameters.iter().enumerate() {
                if is_bound[position] && tuple[position].is_none() {
                    tuple[position] = self.first_value(&at.frame[parameter.index()].ty)?;
                }
            }
            partial.push(tuple);
        }
        partial.sort_by(|left: &Partial, right| left.iter().rev().cmp(right.iter().rev()));
        Ok(partial)
    }

    fn bind_partly(&mut self, action: &Action, tuple: &Partial, at: Scope) {
        for (&parameter, value) in action.parameters.iter().zip(tuple) {
            value.iter().for_each(|value| self.set(parameter, value.clone(), at));
        }
    }

    /// At least those that are in `ty`.
    fn members_of(&mut self, set: &Expr, ty: &Type, most: usize, at: Scope) -> Outcome<Vec<Value>> {
        // A test against a range does not build it, so it may be of any size.
        let (ExprKind::Binary(BinaryOp::Range, low, high), &TypeKind::Int { min, max }) = (&set.kind, ty.base().kind())
        else {
            return Ok(self.eval(set, at)?.as_set().iter().cloned().collect());
        };
        let (low, high) = (self.integer(low, at)?.max(min), self.integer(high, at)?.min(max));
        if high.saturating_sub(low) >= most as i64 {
            return Err(too_many_drawn());
        }
        Ok((low..=high).map(Value::Int).collect())
    }

    fn those_in(&mut self, ty: &Type, values: Vec<Value>) -> Outcome<Vec<Value>> {
        let inside = |value: Value| self.contains(ty, &value).map(|inside| inside.then_some(value)).transpose();
        values.into_iter().filter_map(inside).collect()
    }

    /// Fills the places of `tuple` that `types` are of, the last first: from `partial`, or else from the type.
    fn complete(
        &mut self,
        types: &[&Type],
        partial: &[Partial],
        tuple: &mut [Value],
        instance: Option<u64>,
        attempt: Try<'_, 'm>,
    ) -> Outcome<()> {
        let Some(first) = partial.first() else { return Ok(()) };
        let Some((ty, faster)) = types.split_last() else { return attempt(self, instance, tuple) };
        let position = faster.len();
        let shifted = instance.map(|instance| self.size(ty).map(|size| instance * size as u64)).transpose()?;
        if first[position].is_none() {
            return (0..self.size(ty)? as u64).try_for_each(|rank| {
                tuple[position] = self.nth(ty, rank)?;
                self.complete(faster, partial, tuple, shifted.map(|shifted| shifted + rank), attempt)
            });
        }
        partial.chunk_by(|left, right| left[position] == right[position]).try_for_each(|alike| {
            tuple[position] = alike[0][position].clone().expect("all tuples have the same parameters");
            let instance = shifted.map(|shifted| self.rank(ty, &tuple[position]).map(|rank| shifted + rank));
            self.complete(faster, alike, tuple, instance.transpose()?, attempt)
        })
    }
}

/// Whether both engines run the [`tests_of_state`] ahead of so many tuples. Native code can count no more.
pub fn is_tested_first(tuples: u64) -> bool {
    u128::from(tuples) > MAX_TRIED && tuples < i64::MAX as u64
}

fn too_many_tuples(action: &Action) -> Stop {
    Cutoff::Limit(format!("`{}` has more than 2^64 tuples of arguments", action.name)).into()
}

fn too_many_drawn() -> Stop {
    Cutoff::Limit(format!("an action takes more than {MAX_PARTIAL} tuples of arguments from sets, which is the limit"))
        .into()
}
