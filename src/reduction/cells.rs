//! A state cut into the cells that actions can touch one by one: scalars, members of sets, and queues.
//!
//! Invariant: whether a cell's value lies in its type depends on no other cell. So a subtype of a compound stays whole.

use std::ops::Range;
use std::sync::Arc;

use super::ranks::{MAX_RANKS, Ranks};
use crate::eval::Evaluator;
use crate::model::subtyping::parts;
use crate::model::{Model, System, Type, TypeKind, Value};

/// An array, a map or a set stays whole if it has more elements than this, or if there are this many cells already.
const MAX_ELEMENTS: usize = 1 << 10;
const MAX_CELLS: usize = 1 << 16;

pub struct Cells {
    pub variables: Vec<Part>,
    pub all: Vec<Cell>,
}

/// A variable, or a part of one.
pub struct Part {
    pub cells: Range<usize>,
    pub shape: Shape,
}

pub enum Shape {
    Cell,
    /// Of a map, with its keys.
    Parts(Option<Arc<[Value]>>, Vec<Part>),
    /// The elements that it may have, in the order of its cells.
    Set(Arc<[Value]>),
}

pub struct Cell {
    pub variable: usize,
    /// The positions that lead from the variable to the cell, or to the set that it is of.
    pub path: Vec<usize>,
    pub kind: Kind,
    /// How many ranks it has: 0 if there would be too many.
    pub size: usize,
}

pub enum Kind {
    Bool,
    /// A counter's type has no condition, so adding to it fails only at its end.
    Integer {
        min: i64,
        is_counter: bool,
    },
    Enum(Vec<Value>),
    /// Whether a set has this element.
    Member(Value),
    /// A sequence or a buffer, whose rank is its length. The last rank of a long buffer stands for all greater ones too.
    Queue {
        capacity: usize,
        is_buffer: bool,
        has_contents: bool,
    },
    Other,
}

impl Cell {
    pub fn ranks(&self) -> Ranks {
        if self.size == 0 { Ranks::ALL } else { Ranks::below(self.size) }
    }

    pub fn is_queue(&self) -> bool {
        matches!(self.kind, Kind::Queue { .. })
    }

    /// Of a queue, the length.
    pub fn value(&self, rank: usize) -> Value {
        match &self.kind {
            Kind::Bool | Kind::Member(_) => Value::Bool(rank == 1),
            Kind::Integer { min, .. } => Value::Int(min + rank as i64),
            Kind::Enum(values) => values[rank].clone(),
            Kind::Queue { .. } => Value::Int(rank as i64),
            Kind::Other => unreachable!("it has no ranks"),
        }
    }

    /// `None` if it has no ranks, or if `value` is outside them.
    pub fn rank(&self, value: &Value) -> Option<usize> {
        let rank = match &self.kind {
            Kind::Bool | Kind::Member(_) => value.as_bool().into(),
            Kind::Integer { min, .. } => usize::try_from(value.as_int().checked_sub(*min)?).ok()?,
            Kind::Enum(_) => value.as_term().tag.index as usize,
            Kind::Queue { is_buffer: true, .. } => value.parts()[0].as_int() as usize,
            Kind::Queue { is_buffer: false, .. } => value.parts().len(),
            Kind::Other => return None,
        };
        (rank < self.size).then_some(rank)
    }

    /// Its rank where its variable has this value. Of a queue it is the whole length, also past the ranks.
    pub fn read(&self, variable: &Value) -> usize {
        let value = self.path.iter().fold(variable, |whole, &position| &whole.parts()[position]);
        match &self.kind {
            Kind::Member(element) => value.as_set().contains(element).into(),
            Kind::Queue { is_buffer: true, .. } => value.parts()[0].as_int() as usize,
            Kind::Queue { is_buffer: false, .. } => value.parts().len(),
            _ => self.rank(value).expect("only cells with ranks are read"),
        }
    }
}

impl Cells {
    pub fn new(model: &Model, system: &System, evaluator: &mut Evaluator) -> Self {
        let mut cutter = Cutter { model, evaluator, all: Vec::new(), variable: 0, path: Vec::new() };
        let mut variables = Vec::new();
        for (position, variable) in system.variables().iter().enumerate() {
            cutter.variable = position;
            let is_buffer = system.views.iter().any(|view| view.buffer && view.variable.index() == position);
            variables.push(cutter.cut(&variable.ty, is_buffer));
        }
        Self { variables, all: cutter.all }
    }
}

struct Cutter<'a, 'm> {
    model: &'a Model,
    evaluator: &'a mut Evaluator<'m>,
    all: Vec<Cell>,
    variable: usize,
    path: Vec<usize>,
}

impl Cutter<'_, '_> {
    fn cut(&mut self, ty: &Type, is_buffer: bool) -> Part {
        let (start, has_room) = (self.all.len(), self.all.len() < MAX_CELLS);
        let shape = match ty.kind() {
            TypeKind::Tuple(pair) if is_buffer => {
                let (capacity, _) = pair[1].lengths().expect("a buffer's places are an array");
                let has_contents = !parts(&parts(&pair[1])[0]).is_empty();
                self.add(Kind::Queue { capacity, is_buffer, has_contents }, MAX_RANKS.min(capacity + 1))
            }
            TypeKind::Tuple(fields) | TypeKind::Record { fields, .. } => Shape::Parts(None, self.each(fields, false)),
            TypeKind::Array { length, element, .. } if is_buffer || has_room && *length <= MAX_ELEMENTS => {
                Shape::Parts(None, self.each(std::iter::repeat_n(element, *length), is_buffer))
            }
            TypeKind::Map { key, value } if has_room && let Some(keys) = few_members(self.evaluator, key) => {
                let values = self.each(std::iter::repeat_n(value, keys.len()), false);
                Shape::Parts(Some(keys), values)
            }
            TypeKind::Set(element) if has_room && let Some(elements) = few_members(self.evaluator, element) => {
                elements.iter().for_each(|element| drop(self.add(Kind::Member(element.clone()), 2)));
                Shape::Set(elements)
            }
            &TypeKind::Sequence { capacity, .. } => {
                self.add(Kind::Queue { capacity, is_buffer, has_contents: true }, capacity.saturating_add(1))
            }
            _ => self.scalar(ty),
        };
        Part { cells: start..self.all.len(), shape }
    }

    fn each<'t>(&mut self, types: impl IntoIterator<Item = &'t Type>, is_buffer: bool) -> Vec<Part> {
        let part = |(position, ty)| {
            self.path.push(position);
            let part = self.cut(ty, is_buffer);
            self.path.pop();
            part
        };
        types.into_iter().enumerate().map(part).collect()
    }

    fn scalar(&mut self, ty: &Type) -> Shape {
        match *ty.base().kind() {
            TypeKind::Bool => self.add(Kind::Bool, 2),
            TypeKind::Int { min, max } => {
                let is_counter = matches!(ty.kind(), TypeKind::Int { .. });
                self.add(Kind::Integer { min, is_counter }, max.abs_diff(min).min(MAX_RANKS as u64) as usize + 1)
            }
            TypeKind::Term(term) if self.model.constructors(term).iter().all(|it| it.arguments.is_empty()) => {
                let constructors = self.model.constructors(term);
                let values = constructors.iter().map(|it| Value::term(it.tag.clone(), std::iter::empty().collect()));
                self.add(Kind::Enum(values.collect()), constructors.len())
            }
            _ => self.add(Kind::Other, 0),
        }
    }

    fn add(&mut self, kind: Kind, size: usize) -> Shape {
        let size = if size <= MAX_RANKS { size } else { 0 };
        self.all.push(Cell { variable: self.variable, path: self.path.clone(), kind, size });
        Shape::Cell
    }
}

/// The values of a type, in order, if they are few and can be listed.
pub fn few_members(evaluator: &mut Evaluator, ty: &Type) -> Option<Arc<[Value]>> {
    let is_small = ty.has_bounds() && evaluator.size(ty.base()).is_ok_and(|size| size <= MAX_ELEMENTS as u128);
    is_small.then(|| evaluator.members(ty).ok())?
}
