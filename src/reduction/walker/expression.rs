//! The abstract value of an expression.

use smallvec::smallvec;

use super::{Abstract, Place, Walker, has_parts, only_cell};
use crate::base::stack::deeper;
use crate::eval::operators;
use crate::model::{Arm, BinaryOp, Expr, ExprKind, LogicOp, Node, Selector, UnaryOp, Value};
use crate::reduction::access::Content;
use crate::reduction::cells::{Part, Shape};
use crate::reduction::ranks::Ranks;

/// The longest range that is listed.
const MAX_RANGE: u64 = 1 << 10;

impl<'a> Walker<'a> {
    pub(super) fn eval(&mut self, expr: &'a Expr) -> Abstract<'a> {
        self.steps += 1;
        if self.has_given_up() { self.unknown() } else { deeper(|| self.eval_kind(expr)) }
    }

    /// Evaluates it and reads the result.
    pub fn value(&mut self, expr: &'a Expr) -> Abstract<'a> {
        let value = self.eval(expr);
        self.read(value)
    }

    pub(super) fn constant(&mut self, expr: &'a Expr) -> Option<Value> {
        let value = self.eval(expr);
        self.known(value)
    }

    pub(super) fn test(&mut self, formula: &'a Expr) -> Option<bool> {
        self.constant(formula).map(|value| value.as_bool())
    }

    /// It must be true for a run to go on.
    pub(super) fn require(&mut self, formula: &'a Expr) {
        if self.perhaps(|this| this.test(formula) == Some(false) || this.is_dead()) {
            let _ = if self.chooses(formula) { self.unknown() } else { self.end() };
        }
    }

    /// Such a formula may have no outcome at all. Then it passes, even if a later part of it is false or would fail.
    pub(super) fn chooses(&self, formula: &Expr) -> bool {
        self.model.effects_of(Node::Expr(formula)).chooses
    }

    fn eval_kind(&mut self, expr: &'a Expr) -> Abstract<'a> {
        use ExprKind::*;
        match &expr.kind {
            Literal(value) => Abstract::Known(value.clone()),
            Constant(id) => Abstract::Known(self.model.constants[id.index()].value.clone()),
            Local(local) => self.local(*local),
            Call(id, arguments) => self.call(expr, *id, arguments),
            Checked(operand) => match self.value(operand) {
                Abstract::Known(value) => match self.evaluator.contains(&expr.ty, &value) {
                    Ok(true) => Abstract::Known(value),
                    Ok(false) => self.end(),
                    Err(_) => self.unknown(),
                },
                other => other,
            },
            Unary(op, operand) => self.unary(*op, operand),
            Binary(op, left, right) => {
                let (left, right) = (self.eval(left), self.eval(right));
                self.binary(*op, left, right)
            }
            Logic(op, left, right) => {
                let decided = *op != LogicOp::And;
                match self.test(left) {
                    Some(left) if left == (*op == LogicOp::Or) => Abstract::Known(Value::Bool(decided)),
                    Some(_) => self.eval(right),
                    None if self.perhaps(|this| this.test(right)) == Some(decided) => {
                        Abstract::Known(Value::Bool(decided))
                    }
                    None => self.unknown(),
                }
            }
            If(condition, yes, no) => match self.test(condition) {
                Some(holds) => self.eval(if holds { yes } else { no }),
                None => self.any_of([&**yes, no]),
            },
            Let(local, value, body) => {
                let value = self.eval(value);
                self.bind(*local, value);
                self.eval(body)
            }
            Compound(parts) => self.build(None, parts, |this, parts| this.evaluator.assemble(&expr.ty, parts).ok()),
            Construct(tag, parts) => {
                self.build(Some(tag.index), parts, |_, parts| Some(Value::term(tag.clone(), parts)))
            }
            SetOf(parts) => self.constants(parts).map_or(Abstract::Unknown, |all| Abstract::Known(Value::Set(all))),
            SequenceOf(parts) => {
                self.constants(parts).map_or(Abstract::Unknown, |all| Abstract::Known(Value::Array(all)))
            }
            Fill(element) => match self.constant(element).map(|element| self.evaluator.fill(&expr.ty, element)) {
                Some(Ok(whole)) => Abstract::Known(whole),
                _ => self.unknown(),
            },
            Select(whole, selector) => {
                let whole = self.eval(whole);
                self.select(whole, selector)
            }
            Match(subject, arms) => match self.arms(subject, arms)[..] {
                [] => self.end(),
                [only] => self.eval(only),
                ref several => self.any_of(several.iter().copied()),
            },
            Fold(op, binding, body) => self.fold(*op, binding, body),
            Choose { binding, body, otherwise } => {
                if self.choose(binding) != Some(true) && otherwise.is_none() {
                    self.may_block();
                }
                self.any_of([&**body].into_iter().chain(otherwise.as_deref()))
            }
            Assert(condition, body) => {
                self.require(condition);
                self.eval(body)
            }
            Probe(_, body) => self.eval(body),
            Update(..) | Slice(..) | Product(_) | Subsets(..) | Print(..) | PrintTrace(_) | Check(..) => {
                let operand = |node| if let Node::Expr(operand) = node { Some(operand) } else { None };
                self.any_of(Node::Expr(expr).children().into_iter().filter_map(operand))
            }
        }
    }

    /// Reads each of them, and knows nothing of the result.
    pub(super) fn any_of(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Abstract<'a> {
        exprs.into_iter().for_each(|expr| drop(self.perhaps(|this| this.value(expr))));
        self.unknown()
    }

    /// Reads all of them, also after one that is unknown.
    fn constants<C: FromIterator<Value>>(&mut self, exprs: &'a [Expr]) -> Option<C> {
        Vec::from_iter(exprs.iter().map(|expr| self.constant(expr))).into_iter().collect()
    }

    fn build<C: FromIterator<Value>>(
        &mut self,
        constructor: Option<u32>,
        parts: &'a [Expr],
        make: impl FnOnce(&mut Self, C) -> Option<Value>,
    ) -> Abstract<'a> {
        let parts: Vec<_> = parts.iter().map(|part| self.value(part)).collect();
        let known: Option<C> = parts.iter().map(|part| self.known(part.clone())).collect();
        known.and_then(|known| make(self, known)).map(Abstract::Known).unwrap_or_else(|| {
            self.unknown();
            Abstract::Partly(constructor, parts)
        })
    }

    fn unary(&mut self, op: UnaryOp, operand: &'a Expr) -> Abstract<'a> {
        let operand = self.eval(operand);
        if let Some(queue) = self.queue(&operand).filter(|_| op == UnaryOp::Length) {
            return Abstract::Rank(queue);
        }
        match self.known(operand).map(|operand| operators::unary(op, &operand)) {
            Some(Ok(result)) => Abstract::Known(result),
            _ => self.unknown(),
        }
    }

    /// The cell of a sequence whose length has ranks.
    pub(super) fn queue(&self, value: &Abstract) -> Option<usize> {
        let Abstract::Place(place) = value else { return None };
        only_cell(place).filter(|&cell| self.cells.all[cell].is_queue() && self.cells.all[cell].size > 0)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Abstract<'a>, right: Abstract<'a>) -> Abstract<'a> {
        use BinaryOp::*;
        let is_empty = |value: &Abstract| matches!(value, Abstract::Known(Value::Array(all)) if all.is_empty());
        match (op, &left, &right) {
            (Equal | NotEqual, _, _) if let Some(queue) = self.queue(&left).filter(|_| is_empty(&right)) => {
                return self.binary(op, Abstract::Rank(queue), Abstract::Known(Value::Int(0)));
            }
            (Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Subset, Abstract::Place(place), _)
                if self.is_standing_still && place.len() == 1 && left == right =>
            {
                return Abstract::Known(Value::Bool(!matches!(op, NotEqual | Less | Greater)));
            }
            (Member, _, Abstract::Place(place)) if let [Part { cells, shape: Shape::Set(elements) }] = place[..] => {
                let element = self.read(left);
                if let Abstract::Known(element) = &element {
                    let cell = elements.binary_search(element).map(|position| cells.start + position);
                    return cell.map_or(Abstract::Known(Value::Bool(false)), Abstract::Rank);
                }
                self.candidates_for(&element, cells.start, elements)
                    .into_iter()
                    .for_each(|it| self.access(it).reads = true);
                return self.unknown();
            }
            (Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Member, _, _) => {
                let holds =
                    |left: &Value, right: &Value| operators::binary(op, left, right).is_ok_and(|it| it.as_bool());
                let tested = match (&left, &right) {
                    (unread, Abstract::Known(right)) => self.test_cell(unread, |left| holds(left, right)),
                    (Abstract::Known(left), unread) => self.test_cell(unread, |right| holds(left, right)),
                    _ => None,
                };
                if let Some(result) = tested {
                    return result;
                }
            }
            _ => {}
        }
        match (op, self.known(left), self.known(right)) {
            (Range, Some(Value::Int(low)), Some(Value::Int(high))) if high.abs_diff(low) <= MAX_RANGE => {
                self.steps += high.abs_diff(low);
                Abstract::Known(Value::Set((low..=high).map(Value::Int).collect()))
            }
            (Range, ..) | (_, None, _) | (_, _, None) => self.unknown(),
            (_, Some(left), Some(right)) => match operators::binary(op, &left, &right) {
                Ok(result) => Abstract::Known(result),
                Err(_) => self.unknown(),
            },
        }
    }

    /// Asks a question of a cell that the event has not changed, without reading all of it.
    fn test_cell(&mut self, value: &Abstract, holds: impl Fn(&Value) -> bool) -> Option<Abstract<'a>> {
        let cell = self.ranked_cell(value).filter(|&cell| self.content(cell) == Content::KEPT)?;
        let allowed = self.allowed(cell);
        if self.now.accesses.get(&cell).is_some_and(|access| access.reads) && allowed.len() > 2 {
            return None;
        }
        self.steps += allowed.len() as u64 / 4;
        let passing: Ranks = allowed.iter().filter(|&rank| holds(&self.cells.all[cell].value(rank))).collect();
        if passing.is_empty() || passing == allowed {
            return Some(Abstract::Known(Value::Bool(passing == allowed)));
        }
        self.access(cell).add_test(passing);
        Some(self.unknown())
    }

    pub(super) fn select(&mut self, whole: Abstract<'a>, selector: &'a Selector) -> Abstract<'a> {
        let key = match selector {
            Selector::Field(position) => Some(Value::Int(*position as i64)),
            Selector::Index(key) => self.constant(key),
        };
        let is_first = matches!((selector, &key), (Selector::Index(_), Some(Value::Int(0))));
        if let Some(queue) = self.queue(&whole).filter(|&queue| is_first && self.has_first(queue)) {
            self.access(queue).peeks = true;
            return self.unknown();
        }
        match (whole, key) {
            (Abstract::Place(place), key) if has_parts(&place) => {
                let parts = self.parts_at(&place, key.as_ref());
                if parts.is_empty() { self.end() } else { Abstract::Place(parts) }
            }
            (Abstract::Known(whole), Some(key)) => match whole.position_of(&key) {
                Some(position) => Abstract::Known(whole.parts()[position].clone()),
                None => self.end(),
            },
            (Abstract::Partly(None, mut parts), Some(key)) => parts.swap_remove(key.as_int() as usize),
            (whole, _) => {
                self.read(whole);
                self.unknown()
            }
        }
    }

    /// The parts that a key, or any key, selects in a place that has parts.
    fn parts_at(&mut self, place: &[&'a Part], key: Option<&Value>) -> Place<'a> {
        let mut selected = smallvec![];
        for whole in place {
            let Shape::Parts(keys, parts) = &whole.shape else { unreachable!("it has parts") };
            match (key, keys) {
                (None, _) => selected.extend(parts),
                (Some(key), Some(keys)) => selected.extend(keys.binary_search(key).ok().map(|at| &parts[at])),
                (Some(key), None) => selected.extend(usize::try_from(key.as_int()).ok().and_then(|at| parts.get(at))),
            }
        }
        self.steps += selected.len() as u64;
        selected
    }

    /// The bodies of the arms that may fit, with their variables bound.
    pub(super) fn arms<Body>(&mut self, subject: &'a Expr, arms: &'a [Arm<Body>]) -> Vec<&'a Body> {
        let (constructor, parts) = match self.value(subject) {
            Abstract::Known(value) => {
                let term = value.as_term();
                (Some(term.tag.index), term.arguments.iter().cloned().map(Abstract::Known).collect())
            }
            Abstract::Partly(constructor, parts) => (constructor, parts),
            _ => (None, Vec::new()),
        };
        let fits = |arm: &&Arm<Body>| constructor.zip(arm.constructor).is_none_or(|(one, other)| one == other);
        let mut bodies = Vec::new();
        for arm in arms.iter().filter(fits).take(if constructor.is_some() { 1 } else { usize::MAX }) {
            for (position, &local) in arm.variables.iter().enumerate() {
                self.bind(local, parts.get(position).cloned().unwrap_or(Abstract::Unknown));
            }
            bodies.push(&arm.body);
        }
        bodies
    }
}
