//! A set of rows of one width, numbered in the order in which they came.
//!
//! Rows are padded to quads of terms, so that most are read, hashed and compared with no loop. The interpreter empties
//! hundreds of small sets in each state, so emptying one takes constant time.

use crate::game::term::Term;

pub type Quad = [Term; 4];

const MIN_SLOTS: usize = 8;

/// Where the terms of a row stand in some list. It is padded with place 0, where every such list has a hole.
#[derive(Clone, Default)]
pub struct Places {
    first: [u32; 4],
    rest: Box<[[u32; 4]]>,
}

/// A row that has not been copied out of its list.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    first: Quad,
    rest: &'a [[u32; 4]],
    list: &'a [Term],
    pub hash: u64,
}

pub struct Rows {
    /// In quads.
    width: usize,
    count: u32,
    quads: Vec<Quad>,
    /// A hash table with linear probing. A slot holds `base` plus the number of a row, and is free if it holds less.
    slots: Vec<u32>,
    base: u32,
}

/// The room that a row of so many terms takes.
pub fn padded(terms: usize) -> usize {
    terms.max(1).next_multiple_of(4)
}

impl Places {
    pub fn new(places: &[u32]) -> Self {
        let mut places = places.to_vec();
        places.resize(padded(places.len()), 0);
        let (quads, _) = places.as_chunks();
        Self { first: quads[0], rest: quads[1..].into() }
    }

    #[inline(always)]
    pub fn row<'a>(&'a self, list: &'a [Term]) -> Row<'a> {
        let first = pick(list, self.first);
        let hash = self.rest.iter().fold(mix(0, first), |hash, &places| mix(hash, pick(list, places)));
        Row { first, rest: &self.rest, list, hash }
    }
}

#[inline(always)]
fn pick(list: &[Term], [a, b, c, d]: [u32; 4]) -> Quad {
    [list[a as usize], list[b as usize], list[c as usize], list[d as usize]]
}

#[inline(always)]
fn halves([a, b, c, d]: Quad) -> [u64; 2] {
    [u64::from(a.0) | u64::from(b.0) << 32, u64::from(c.0) | u64::from(d.0) << 32]
}

/// The high bits of the result are the good ones.
#[inline(always)]
fn mix(hash: u64, quad: Quad) -> u64 {
    let [low, high] = halves(quad);
    let sum = low.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(high.wrapping_mul(0xbf58_476d_1ce4_e5b9)) ^ hash;
    (sum ^ sum >> 32).wrapping_mul(0x94d0_49bb_1331_11eb)
}

impl Rows {
    pub fn new(terms: usize) -> Self {
        Self { width: padded(terms) / 4, count: 0, quads: Vec::new(), slots: vec![0; MIN_SLOTS], base: 1 }
    }

    #[inline(always)]
    pub fn get(&self, number: u32) -> &[Quad] {
        &self.quads[number as usize * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn is(&self, number: u32, row: Row) -> bool {
        let start = number as usize * self.width;
        let same = |at: usize, quad: Quad| {
            let ([a, b], [c, d]) = (halves(self.quads[start + at]), halves(quad));
            (a ^ c) | (b ^ d) == 0
        };
        same(0, row.first) && row.rest.iter().zip(1..).all(|(&places, at)| same(at, pick(row.list, places)))
    }

    /// The number of the row, or else the free slot for it.
    #[inline(always)]
    pub fn find(&self, row: Row) -> Result<u32, usize> {
        self.probe(row.hash, |number| self.is(number, row))
    }

    #[inline(always)]
    fn probe(&self, hash: u64, is_sought: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let mask = self.slots.len() - 1;
        let mut slot = (hash >> 32) as usize & mask;
        while let Some(number) = self.slots[slot].checked_sub(self.base) {
            if is_sought(number) {
                return Ok(number);
            }
            slot = (slot + 1) & mask;
        }
        Err(slot)
    }

    /// Adds a row in the slot that [`Self::find`] has just given for it.
    #[inline(always)]
    pub fn insert(&mut self, slot: usize, row: Row) -> u32 {
        self.slots[slot] = self.base + self.count;
        let number = self.push(row);
        self.make_room();
        number
    }

    /// Adds a row that need not be found until it is given to [`Self::enter`].
    #[inline(always)]
    pub fn push(&mut self, row: Row) -> u32 {
        self.quads.push(row.first);
        row.rest.iter().for_each(|&places| self.quads.push(pick(row.list, places)));
        self.count += 1;
        self.count - 1
    }

    pub fn enter(&mut self, number: u32) {
        self.make_room();
        let hash = self.get(number).iter().copied().fold(0, mix);
        if let Err(slot) = self.probe(hash, |other| other == number) {
            self.slots[slot] = self.base + number;
        }
    }

    #[inline(always)]
    fn make_room(&mut self) {
        if 3 * self.count as usize > self.slots.len() {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        self.slots.clear();
        self.slots.resize((4 * self.count as usize).next_power_of_two(), 0);
        (0..self.count).for_each(|number| self.enter(number));
    }

    #[inline]
    pub fn clear(&mut self) {
        // Slots that one large state has left behind would cost a cache miss in each later one.
        if self.slots.len() > MIN_SLOTS.max(32 * (self.count as usize + 1)) {
            self.slots.truncate(self.slots.len() / 2);
        }
        self.base += std::mem::take(&mut self.count);
        self.quads.clear();
        if self.base > u32::MAX / 2 {
            self.slots.fill(0);
            self.base = 1;
        }
    }
}

/// For a quad or two, this is quicker than the call that `copy_from_slice` makes.
#[inline(always)]
pub fn copy(from: &[Quad], to: &mut [Term]) {
    let (to, _) = to.as_chunks_mut();
    match *from {
        [first] => to[0] = first,
        [first, second] => (to[0], to[1]) = (first, second),
        _ => to[..from.len()].copy_from_slice(from),
    }
}
