//! Reads a cell's rank from a packed state: straight from the bits, where the layout has a place for it.

use super::cells::{Cell, Cells, Kind};
use crate::model::Value;
use crate::packing::{Layout, Packing, Shape, read_bits};

#[derive(Clone, Copy)]
enum Place {
    Bits {
        offset: usize,
        count: usize,
    },
    /// A length, as the difference of two neighbouring numbers. The first of them is at `offset`.
    Difference {
        offset: usize,
        count: usize,
    },
    /// Its variable has to be unpacked.
    Unknown,
}

pub struct Reader<'a> {
    cells: &'a Cells,
    packing: &'a Packing,
    places: Vec<Place>,
}

impl<'a> Reader<'a> {
    pub fn new(cells: &'a Cells, packing: &'a Packing) -> Self {
        let places = cells.all.iter().map(|cell| place(cell, packing).unwrap_or(Place::Unknown)).collect();
        Self { cells, packing, places }
    }

    /// As [`Cell::read`] does.
    pub fn of(&self, state: &[u64]) -> impl FnMut(usize) -> usize {
        let mut unpacked: Vec<(usize, Value)> = Vec::new();
        move |cell| match self.places[cell] {
            Place::Bits { offset, count } => read_bits(state, offset, count) as usize,
            Place::Difference { offset, count } => {
                (read_bits(state, offset + count, count) - read_bits(state, offset, count)) as usize
            }
            Place::Unknown => {
                let cell = &self.cells.all[cell];
                let position =
                    unpacked.iter().position(|(variable, _)| *variable == cell.variable).unwrap_or_else(|| {
                        unpacked.push((cell.variable, self.packing.read(cell.variable, state)));
                        unpacked.len() - 1
                    });
                cell.read(&unpacked[position].1)
            }
        }
    }
}

fn place(cell: &Cell, packing: &Packing) -> Option<Place> {
    let field = &packing.fields()[cell.variable];
    let (mut offset, mut layout) = (field.offset, field.layout.as_ref()?);
    if let Shape::Queues(queues, _) = layout.shape() {
        let count = queues.end_bits();
        return Some(match cell.path[..] {
            [instance @ (1..)] => Place::Difference { offset: offset + (instance - 1) * count, count },
            _ => Place::Bits { offset, count },
        });
    }
    for &position in &cell.path {
        (offset, layout) = match layout.shape() {
            Shape::Product { parts, .. } => {
                (offset + parts[..position].iter().map(Layout::bits).sum::<usize>(), &parts[position])
            }
            Shape::Table { element, .. } => (offset + position * element.bits(), element),
            _ => return None,
        };
    }
    let (offset, count) = match (&cell.kind, layout.shape()) {
        (Kind::Bool, Shape::Bool) => (offset, 1),
        (Kind::Integer { min, .. }, Shape::Int { min: least, .. }) if min == least => (offset, layout.bits()),
        (Kind::Enum(_), Shape::Term(_)) if layout.is_enum() => (offset, layout.bits()),
        (Kind::Member(value), Shape::Set(element)) => (offset + element.rank(value) as usize, 1),
        (Kind::Queue { is_buffer: true, .. }, Shape::Product { parts, .. }) => (offset, parts[0].bits()),
        (Kind::Queue { is_buffer: false, .. }, Shape::Sequence { .. }) => (offset, layout.list().length_bits()),
        _ => return None,
    };
    Some(Place::Bits { offset, count })
}
