//! Assignments. One that gives a part of the state a changed copy of itself touches only what it changes:
//! `a ≔ a with [i] = v`, `s ≔ s ∪ {m}`, `n ≔ n+1`, `q ≔ q ++ [m]`, `q ≔ q[1..]`.

use std::ops::Range;

use super::command::UNBOUNDED;
use super::{Abstract, Place, Walker, has_parts, only_cell};
use crate::base::stack::deeper;
use crate::model::{Action, BinaryOp, Elements, Expr, ExprKind, Local, Selector, Value};
use crate::reduction::access::{Content, Shift};
use crate::reduction::cells::{Kind, Part, Shape};
use crate::reduction::ranks::Ranks;

/// A greater amount is not followed as a shift.
const MAX_AMOUNT: u64 = 1 << 20;

/// A change that takes effect once the whole right side has been evaluated.
struct Edit {
    cell: usize,
    change: Change,
    /// Else it may be made to another cell instead.
    is_sure: bool,
}

enum Change {
    Put(Ranks),
    Shift(i64),
}

impl<'a> Walker<'a> {
    pub(super) fn assign(&mut self, target: Local, path: &'a [Selector], value: &'a Expr, retest: bool) {
        let whole = self.local(target);
        if self.depth > 0 || target.index() >= self.cells.variables.len() {
            let keys = path.iter().filter_map(|it| if let Selector::Index(key) = it { Some(&**key) } else { None });
            // It may hold a part of the state, which the join after a condition would lose.
            if self.depth > 0 && matches!(whole, Abstract::Place(_) | Abstract::Rank(_)) {
                self.read(whole);
            }
            let value = if path.is_empty() && !retest { self.value(value) } else { self.any_of(keys.chain([value])) };
            return self.bind(target, value);
        }
        let (Abstract::Place(mut place), mut rest) = (whole, path) else { unreachable!("it is in the state") };
        while let Some((selector, others)) = rest.split_first().filter(|_| has_parts(&place)) {
            let Abstract::Place(parts) = self.select(Abstract::Place(place), selector) else { return };
            (place, rest) = (parts, others);
        }
        let mut edits = Vec::new();
        let is_buffer = |cell: usize| matches!(self.cells.all[cell].kind, Kind::Queue { is_buffer: true, .. });
        match rest {
            [] => self.edits(&place, value, &mut edits),
            // A `send` stores its message after the last one, and then raises the length.
            [_, _] if is_buffer(place[0].cells.start) => drop(self.value(value)),
            [_] if is_buffer(place[0].cells.start) => {
                let edit = |part: &&Part| Edit { cell: part.cells.start, change: Change::Shift(1), is_sure: false };
                edits.extend(place.iter().map(edit));
                edits[0].is_sure = place.len() == 1;
            }
            _ => {
                rest.iter().for_each(|selector| drop(self.perhaps(|this| this.select(Abstract::Unknown, selector))));
                self.read(Abstract::Place(place.clone()));
                self.value(value);
                self.put(&place, None, &mut edits);
            }
        }
        for Edit { cell, change, is_sure } in edits {
            match change {
                Change::Shift(amount) => self.shift(cell, amount, is_sure),
                Change::Put(ranks) => {
                    self.access(cell).puts |= ranks;
                    self.replace(cell, Content::Put { ranks, or_kept: false }, is_sure);
                }
            }
        }
    }

    fn replace(&mut self, cell: usize, content: Content, is_sure: bool) {
        let content = if is_sure { content } else { content.join(self.content(cell)) };
        self.now.point.contents.insert(cell, content);
    }

    pub(super) fn shift(&mut self, cell: usize, amount: i64, is_sure: bool) {
        let access = self.access(cell);
        (access.raises, access.lowers) = (access.raises || amount > 0, access.lowers || amount < 0);
        let add = |bound: i64, by: i64| {
            if bound.abs() == UNBOUNDED { bound } else { (bound + by).clamp(-UNBOUNDED, UNBOUNDED) }
        };
        let shifted = |(least, most): Shift, by: Shift| (add(least, by.0), add(most, by.1));
        let content = match self.content(cell) {
            Content::Shifted(shift) => Content::Shifted(shifted(shift, (amount, amount))),
            Content::Put { .. } => {
                self.access(cell).puts = Ranks::ALL;
                Content::Put { ranks: Ranks::ALL, or_kept: true }
            }
        };
        self.replace(cell, content, is_sure);
        if self.cells.all[cell].is_queue() {
            let by = if is_sure { (amount, amount) } else { (amount.min(0), amount.max(0)) };
            self.now.point.growth = shifted(self.now.point.growth, by);
        }
    }

    /// Whether a queue still has the first element that the guard has shown it to have.
    pub(super) fn has_first(&self, queue: usize) -> bool {
        !self.allowed(queue).contains(0)
            && matches!(self.content(queue), Content::Shifted((0.., _)))
            && self.now.accesses.get(&queue).is_none_or(|access| !access.lowers)
    }

    /// The buffer that an action takes its message from.
    pub(super) fn source(&mut self, action: &'a Action) -> Option<usize> {
        let buffer = match &action.message.as_ref()?.present.kind {
            ExprKind::Binary(_, length, _) if let ExprKind::Select(buffer, _) = &length.kind => self.eval(buffer),
            _ => Abstract::Unknown,
        };
        let queue = self.queue(&buffer);
        assert!(queue.is_some() || self.has_given_up(), "a message is present if the length of its buffer is positive");
        queue
    }

    /// Adds what it takes to give `place` the value of `expr`.
    fn edits(&mut self, place: &Place<'a>, expr: &'a Expr, edits: &mut Vec<Edit>) {
        if let [part] = place[..]
            && deeper(|| self.edits_in_place(part, expr, edits))
        {
            return;
        }
        let value = self.eval(expr);
        if place.len() > 1 || value != Abstract::Place(place.clone()) {
            let value = self.known(value);
            self.put(place, value.as_ref(), edits);
        }
    }

    /// False if `expr` is no changed copy of the part.
    fn edits_in_place(&mut self, part: &'a Part, expr: &'a Expr, edits: &mut Vec<Edit>) -> bool {
        let (place, cell) = (Place::from_elem(part, 1), part.cells.start);
        let is_itself =
            |this: &mut Self, expr| this.trial(|this| this.eval(expr)).0 == Some(Abstract::Place(place.clone()));
        let mut shift = |amount| edits.push(Edit { cell, change: Change::Shift(amount), is_sure: true });
        match (&expr.kind, &part.shape, only_cell(&place).map(|cell| &self.cells.all[cell].kind)) {
            // The part was in its type, so the test is one of the edits alone.
            (ExprKind::Checked(operand), ..) => return self.edits_in_place(part, operand, edits),
            (ExprKind::Update(whole, selector, new), Shape::Parts(..), _) => {
                self.edits(&place, whole, edits);
                let Abstract::Place(inner) = self.select(Abstract::Place(place), selector) else { return true };
                // Where the copy has changed, the state no longer has what is in it.
                if edits.iter().any(|edit| inner.iter().any(|part| part.cells.contains(&edit.cell))) {
                    let value = self.constant(new);
                    self.put(&inner, value.as_ref(), edits);
                } else {
                    self.edits(&inner, new, edits);
                }
            }
            (ExprKind::Binary(op @ (BinaryOp::Union | BinaryOp::Difference), left, right), Shape::Set(elements), _) => {
                self.edits(&place, left, edits);
                let put = Ranks::only(usize::from(*op == BinaryOp::Union));
                for (cell, is_sure) in self.members_of(right, part.cells.clone(), elements) {
                    edits.push(Edit { cell, change: Change::Put(put), is_sure });
                }
            }
            (
                ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), left, right),
                _,
                Some(Kind::Integer { is_counter: true, .. }),
            ) if self.settled(cell).is_none()
                && is_itself(self, left)
                && let Some(Some(Value::Int(amount))) = self.trial(|this| this.constant(right)).0
                && amount.unsigned_abs() <= MAX_AMOUNT =>
            {
                shift(if *op == BinaryOp::Add { amount } else { -amount });
            }
            (ExprKind::Binary(BinaryOp::Concatenate, left, right), _, Some(Kind::Queue { .. }))
                if let ExprKind::SequenceOf(elements) = &right.kind
                    && is_itself(self, left) =>
            {
                self.any_of(elements);
                shift(elements.len() as i64);
            }
            (ExprKind::Slice(whole, ends), _, Some(Kind::Queue { .. }))
                if let [start] = &ends[..]
                    && is_itself(self, whole)
                    && self.has_first(cell)
                    && self.trial(|this| this.constant(start)).0 == Some(Some(Value::Int(1))) =>
            {
                shift(-1);
            }
            _ => return false,
        }
        true
    }

    /// The cells of a set in the state for the elements that `set` may have, each with whether it surely has.
    fn members_of(&mut self, set: &'a Expr, cells: Range<usize>, elements: &[Value]) -> Vec<(usize, bool)> {
        let wanted: Vec<Abstract> = match &set.kind {
            ExprKind::SetOf(parts) => parts.iter().map(|part| self.value(part)).collect(),
            _ => match self.constant(set) {
                Some(set) => set.as_set().iter().cloned().map(Abstract::Known).collect(),
                None => vec![Abstract::Unknown],
            },
        };
        let mut found = Vec::new();
        for element in &wanted {
            let is_sure = matches!(element, Abstract::Known(_));
            found.extend(self.candidates_for(element, cells.start, elements).into_iter().map(|cell| (cell, is_sure)));
        }
        found
    }

    /// The cells of those of a set's elements that may be this one.
    pub(super) fn candidates_for(&mut self, element: &Abstract, first_cell: usize, elements: &[Value]) -> Vec<usize> {
        if let Abstract::Known(element) = element {
            return Vec::from_iter(elements.binary_search(element).ok().map(|position| first_cell + position));
        }
        self.steps += elements.len() as u64;
        (first_cell..).zip(elements).filter(|(_, value)| may_be(element, value)).map(|(cell, _)| cell).collect()
    }

    /// Adds the edits that give one of these parts a value, or any value.
    fn put(&mut self, place: &[&'a Part], value: Option<&Value>, edits: &mut Vec<Edit>) {
        let mut pending: Vec<_> = place.iter().map(|&part| (part, value)).collect();
        while let Some((part, value)) = pending.pop() {
            let mut put = |cell: usize, value: Option<&Value>| {
                let rank = value.and_then(|value| self.cells.all[cell].rank(value));
                let change = Change::Put(rank.map_or(Ranks::ALL, Ranks::only));
                edits.push(Edit { cell, change, is_sure: place.len() == 1 });
            };
            match (&part.shape, value) {
                (Shape::Cell, _) => put(part.cells.start, value),
                (Shape::Parts(_, parts), Some(value)) if value.parts().len() == parts.len() => {
                    pending.extend(parts.iter().zip(value.parts().iter().map(Some)));
                }
                (Shape::Set(elements), Some(value)) => {
                    for (cell, element) in part.cells.clone().zip(elements.iter()) {
                        put(cell, Some(&Value::Bool(value.as_set().contains(element))));
                    }
                }
                _ => part.cells.clone().for_each(|cell| put(cell, None)),
            }
        }
    }
}

fn may_be(pattern: &Abstract, value: &Value) -> bool {
    let all = |patterns: &[Abstract], parts: &Elements| {
        patterns.iter().zip(parts.iter()).all(|(pattern, part)| may_be(pattern, part))
    };
    match pattern {
        Abstract::Known(known) => known == value,
        Abstract::Partly(None, parts) => all(parts, value.parts()),
        Abstract::Partly(Some(tag), parts) => {
            value.as_term().tag.index == *tag && all(parts, &value.as_term().arguments)
        }
        Abstract::Unknown | Abstract::Place(_) | Abstract::Rank(_) => true,
    }
}
