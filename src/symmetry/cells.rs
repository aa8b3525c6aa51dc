//! A packed state as a list of bit fields, each of which a permutation moves or rewrites as a whole.

use smallvec::SmallVec;

use super::Symmetry;
use super::sorts::{Roles, Sort};
use crate::packing::{Layout, Packing, Shape, read_bits, tag_bits, write_bits};

/// The most bits of one cell.
const WIDEST: usize = 32;

/// A symmetric value among the keys on the way to a cell, and how far the cell lies from that of the next value.
#[derive(Clone, Copy)]
pub struct Index {
    pub value: usize,
    pub stride: usize,
}

type Indices = SmallVec<[Index; 2]>;

/// A term must have this constructor for the cell to be part of it.
#[derive(Clone, Copy)]
struct Guard {
    offset: usize,
    bits: usize,
    tag: u64,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub offset: usize,
    pub bits: usize,
    pub indices: Indices,
    /// If it can hold a symmetric value: what is stored for the first of them.
    pub first: Option<u64>,
    guards: SmallVec<[Guard; 1]>,
}

impl Cell {
    /// The offset if all indices were the first value, which no permutation changes.
    pub fn base(&self) -> usize {
        self.offset - self.indices.iter().map(|index| index.value * index.stride).sum::<usize>()
    }

    pub fn is_guarded(&self) -> bool {
        !self.guards.is_empty()
    }

    /// `None` if the cell is no part of this state.
    pub fn read(&self, state: &[u64]) -> Option<u64> {
        let present = self.guards.iter().all(|guard| read_bits(state, guard.offset, guard.bits) == guard.tag);
        present.then(|| read_bits(state, self.offset, self.bits))
    }

    /// Which of the `count` symmetric values these bits stand for, if any.
    pub fn target(&self, bits: u64, count: usize) -> Option<usize> {
        Some(bits.checked_sub(self.first?)? as usize).filter(|&target| target < count)
    }
}

pub struct Cells {
    pub count: usize,
    /// Those that can change.
    pub cells: Vec<Cell>,
    /// The variables whose bits do not move as cells do, such as sets of sets. They are permuted as values.
    pub opaque: Vec<usize>,
    /// The bits that are in no cell and no opaque variable.
    fixed: Vec<u64>,
}

impl Cells {
    pub fn new(symmetry: &Symmetry, packing: &Packing) -> Self {
        let roles = &symmetry.roles;
        let mut all = Self {
            count: roles.scalars.count(),
            cells: Vec::new(),
            opaque: Vec::new(),
            fixed: vec![0; packing.words()],
        };
        for (variable, (field, sort)) in packing.fields().iter().zip(&symmetry.variables).enumerate() {
            let mut splitter = Splitter { roles, cells: Vec::new() };
            let place = Cell { offset: field.offset, ..Cell::default() };
            match &field.layout {
                None if !roles.moves(sort) => splitter.plain(crate::packing::HANDLE_BITS, &place),
                Some(layout) if splitter.split(layout, sort, &place).is_some() => {}
                _ => {
                    all.opaque.push(variable);
                    continue;
                }
            }
            for cell in splitter.cells {
                if cell.indices.is_empty() && cell.first.is_none() && !cell.is_guarded() {
                    write_bits(&mut all.fixed, cell.offset, (1 << cell.bits) - 1);
                } else {
                    all.cells.push(cell);
                }
            }
        }
        all
    }

    /// Writes the permuted state, but for its opaque variables, which are left zero.
    pub fn permute(&self, state: &[u64], permutation: &[usize], out: &mut [u64]) {
        out.iter_mut().zip(state.iter().zip(&self.fixed)).for_each(|(out, (word, fixed))| *out = word & fixed);
        for cell in &self.cells {
            let Some(bits) = cell.read(state) else { continue };
            let bits = cell.target(bits, self.count).map_or(bits, |to| bits - to as u64 + permutation[to] as u64);
            let moved = |offset: usize, index: &Index| {
                offset - index.value * index.stride + permutation[index.value] * index.stride
            };
            write_bits(out, cell.indices.iter().fold(cell.offset, moved), bits);
        }
    }
}

struct Splitter<'r> {
    roles: &'r Roles,
    cells: Vec<Cell>,
}

impl Splitter<'_> {
    fn plain(&mut self, bits: usize, place: &Cell) {
        let piece = |at: usize| Cell { offset: place.offset + at, bits: WIDEST.min(bits - at), ..place.clone() };
        self.cells.extend((0..bits).step_by(WIDEST).map(piece));
    }

    /// Adds the cells of a value at `place`. `None` if it cannot be split.
    fn split(&mut self, layout: &Layout, sort: &Sort, place: &Cell) -> Option<()> {
        let at = |offset: usize| Cell { offset: place.offset + offset, ..place.clone() };
        match (layout.shape(), sort) {
            _ if layout.bits() == 0 || !self.roles.moves(sort) => self.plain(layout.bits(), place),
            (_, Sort::Leaf(_)) => match self.first(layout) {
                Some(first) => self.cells.push(Cell { bits: layout.bits(), first: Some(first), ..place.clone() }),
                None => self.plain(layout.bits(), place),
            },
            (Shape::Product { parts, .. }, _) => {
                let mut offset = 0;
                for (part, sort) in parts.iter().zip(sort.inner()) {
                    self.split(part, sort, &at(offset))?;
                    offset += part.bits();
                }
            }
            (Shape::Table { keys, length, element }, Sort::Table(table)) => {
                let key = keys.as_ref().map_or_else(|| Layout::int(0, *length as i64 - 1), |keys| keys.layout.clone());
                if self.roles.moves(&table.0) && key.count() != Some(*length as u64) {
                    return None;
                }
                for position in 0..*length {
                    let mut place = at(position * element.bits());
                    self.indices(&key, &table.0, position, element.bits(), &mut place.indices)?;
                    self.split(element, &table.1, &place)?;
                }
            }
            (Shape::Set(element), Sort::Set(sort)) => {
                for rank in 0..layout.bits() {
                    let mut place = at(rank);
                    self.indices(element, sort, rank, 1, &mut place.indices)?;
                    self.plain(1, &place);
                }
            }
            (Shape::Term(variants), Sort::Term(family, member)) => {
                let bits = tag_bits(variants);
                self.plain(bits, place);
                for (tag, (variant, sort)) in
                    (0..).zip(variants.iter().zip(&self.roles.arguments[family][*member as usize]))
                {
                    let mut inside = at(bits);
                    inside.guards.push(Guard { offset: place.offset, bits, tag });
                    variant.arguments.iter().try_for_each(|arguments| self.split(arguments, sort, &inside))?;
                }
            }
            _ => unreachable!("a sort has the shape of its type"),
        }
        Some(())
    }

    /// What a leaf of this layout stores for the first symmetric value, if it can hold them.
    fn first(&self, layout: &Layout) -> Option<u64> {
        match (layout.shape(), self.roles.scalars.bounds()) {
            (&Shape::Int { min, max }, Some((least, _))) => (min..=max).contains(&least).then(|| least.abs_diff(min)),
            _ => Some(0),
        }
    }

    /// Adds the symmetric values in the key or element of this rank, if ranks are linear in them.
    fn indices(
        &self,
        layout: &Layout,
        sort: &Sort,
        mut rank: usize,
        mut stride: usize,
        out: &mut Indices,
    ) -> Option<()> {
        match (layout.shape(), sort) {
            _ if !self.roles.moves(sort) => {}
            (_, Sort::Leaf(_)) => {
                let value = self.first(layout).and_then(|first| rank.checked_sub(first as usize));
                out.extend(
                    value.filter(|&value| value < self.roles.scalars.count()).map(|value| Index { value, stride }),
                );
            }
            (Shape::Product { parts, .. }, _) => {
                for (part, sort) in parts.iter().zip(sort.inner()) {
                    let radix = part.count()? as usize;
                    self.indices(part, sort, rank % radix, stride, out)?;
                    (rank, stride) = (rank / radix, stride * radix);
                }
            }
            _ => return None,
        }
        Some(())
    }
}
