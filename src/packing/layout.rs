//! Where the bits of a value lie.
//!
//! Invariant: a value has one bit string in a layout, with no gaps, and unused bits are zero. So equal values have
//! equal bits. A layout knows bounds and heights, but not subtype conditions.

use std::sync::Arc;

use crate::model::{Tag, Value};

/// A flat set has at most this many possible elements.
pub const MAX_SET_BITS: usize = 1 << 13;
/// A flat value has at most this many bits, and an array at most this many elements.
pub const MAX_FLAT_BITS: usize = 1 << 18;
/// A term's layout is unrolled to its height, and code that converts it is as long as that tree.
const MAX_TERM_NODES: usize = 400;

/// Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout(Arc<Measured>);

#[derive(Debug, PartialEq, Eq)]
struct Measured {
    bits: usize,
    count: Option<u64>,
    nodes: usize,
    shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Bool,
    /// Stored as the distance from `min`.
    Int {
        min: i64,
        max: i64,
    },
    /// A tuple, or with names a record. The first part is lowest.
    Product {
        names: Option<Arc<[String]>>,
        parts: Vec<Layout>,
    },
    /// An array, or with keys a map. The first element is lowest.
    Table {
        keys: Option<Keys>,
        length: usize,
        element: Layout,
    },
    /// One bit for each possible element, at its [rank](Layout::rank).
    Set(Layout),
    /// The constructor's number, and above it that constructor's arguments.
    Term(Vec<Variant>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Keys {
    /// In order. Those of a subtype are fewer than `layout` counts.
    pub values: Arc<[Value]>,
    pub layout: Layout,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub tag: Arc<Tag>,
    pub arity: usize,
    /// A tuple, or `None` if no value of this layout has the constructor.
    pub arguments: Option<Layout>,
}

impl PartialEq for Variant {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.tag, &other.tag) && self.arguments == other.arguments
    }
}

impl Eq for Variant {}

/// The bits that the numbers up to `greatest` need.
fn width(greatest: u64) -> usize {
    (u64::BITS - greatest.leading_zeros()) as usize
}

/// The bits that say which of `variants` a term has.
pub fn tag_bits(variants: &[Variant]) -> usize {
    width(variants.len() as u64 - 1)
}

impl Layout {
    pub fn bool() -> Self {
        Self(Arc::new(Measured { bits: 1, count: Some(2), nodes: 1, shape: Shape::Bool }))
    }

    pub fn int(min: i64, max: i64) -> Self {
        let span = max.abs_diff(min);
        let count = span.checked_add(1).filter(|&count| i64::try_from(count).is_ok());
        Self(Arc::new(Measured { bits: width(span), count, nodes: 1, shape: Shape::Int { min, max } }))
    }

    /// `None` if values of this shape are too large to be flat.
    pub fn new(shape: Shape) -> Option<Self> {
        let (bits, count, inner_nodes) = match &shape {
            Shape::Bool => return Some(Self::bool()),
            Shape::Int { min, max } => return Some(Self::int(*min, *max)),
            Shape::Product { parts, .. } => (
                parts.iter().map(Self::bits).sum(),
                parts.iter().try_fold(1_u64, |count, part| count.checked_mul(part.count()?)),
                parts.iter().map(|part| part.0.nodes).sum(),
            ),
            Shape::Table { length, element, .. } if *length <= MAX_FLAT_BITS => {
                (length * element.bits(), element.count().and_then(|n| n.checked_pow(*length as u32)), element.0.nodes)
            }
            Shape::Table { .. } => return None,
            Shape::Set(element) => {
                let bits = element.count().filter(|&count| count <= MAX_SET_BITS as u64)?;
                (bits as usize, 1_u64.checked_shl(bits as u32), element.0.nodes)
            }
            Shape::Term(variants) => {
                let arguments = || variants.iter().filter_map(|variant| variant.arguments.as_ref());
                let is_enum = variants.iter().all(|variant| variant.arity == 0 && variant.arguments.is_some());
                let nodes = if is_enum { 0 } else { arguments().map(|tuple| tuple.0.nodes).sum() };
                let bits = tag_bits(variants) + arguments().map(Self::bits).max()?;
                (nodes <= MAX_TERM_NODES).then_some((bits, is_enum.then_some(variants.len() as u64), nodes))?
            }
        };
        let count = count.filter(|&count| i64::try_from(count).is_ok());
        (bits <= MAX_FLAT_BITS).then(|| Self(Arc::new(Measured { bits, count, nodes: inner_nodes + 1, shape })))
    }

    pub fn tuple(parts: Vec<Self>) -> Option<Self> {
        Self::new(Shape::Product { names: None, parts })
    }

    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    pub fn bits(&self) -> usize {
        self.0.bits
    }

    pub fn words(&self) -> usize {
        self.bits().div_ceil(64).max(1)
    }

    /// How many values there are, if they have ranks: fewer than 2^63, and no terms but those of an `enumtype`.
    pub fn count(&self) -> Option<u64> {
        self.0.count
    }

    /// The position of `value` among this layout's values, in canonical order.
    pub fn rank(&self, value: &Value) -> u64 {
        let digit = |rank: u64, (layout, part): (&Self, &Value)| rank * layout.radix() + layout.rank(part);
        match self.shape() {
            Shape::Bool => u64::from(value.as_bool()),
            Shape::Int { min, .. } => value.as_int().abs_diff(*min),
            Shape::Product { parts, .. } => parts.iter().zip(value.parts().iter()).rev().fold(0, digit),
            Shape::Table { element, .. } => value.parts().iter().rev().map(|part| (element, part)).fold(0, digit),
            Shape::Set(element) => value.as_set().iter().map(|member| 1 << element.rank(member)).sum(),
            Shape::Term(_) => u64::from(value.as_term().tag.index),
        }
    }

    /// The value with this rank.
    pub fn nth(&self, mut rank: u64) -> Value {
        let whole = rank;
        let mut digit = |layout: &Self| {
            let part = layout.nth(rank % layout.radix());
            rank /= layout.radix();
            part
        };
        match self.shape() {
            Shape::Product { parts, .. } => self.assemble(parts.iter().map(digit)),
            Shape::Table { length, element, .. } => self.assemble((0..*length).map(|_| digit(element))),
            _ => self.read(&[whole], 0),
        }
    }

    /// The count of a layout that is known to have one.
    pub fn radix(&self) -> u64 {
        self.count().expect("only counted layouts have ranks")
    }

    /// Puts `value`, which must fit, at bit `offset` of `words`, where all is zero.
    pub fn write(&self, value: &Value, words: &mut [u64], mut offset: usize) {
        let mut next = |layout: &Self, part: &Value| {
            layout.write(part, words, offset);
            offset += layout.bits();
        };
        match self.shape() {
            Shape::Product { parts, .. } => parts.iter().zip(value.parts().iter()).for_each(|(l, part)| next(l, part)),
            Shape::Table { element, .. } => value.parts().iter().for_each(|part| next(element, part)),
            Shape::Bool | Shape::Int { .. } => write_bits(words, offset, self.rank(value)),
            Shape::Set(element) => {
                value.as_set().iter().for_each(|member| write_bits(words, offset + element.rank(member) as usize, 1));
            }
            Shape::Term(variants) => {
                let term = value.as_term();
                write_bits(words, offset, u64::from(term.tag.index));
                let arguments = variants[term.tag.index as usize].arguments.as_ref().expect("the term fits");
                arguments.write(&Value::Tuple(term.arguments.clone()), words, offset + tag_bits(variants));
            }
        }
    }

    /// The value at bit `offset` of `words`.
    pub fn read(&self, words: &[u64], offset: usize) -> Value {
        let mut position = offset;
        let mut next = |layout: &Self| {
            position += layout.bits();
            layout.read(words, position - layout.bits())
        };
        match self.shape() {
            Shape::Bool => Value::Bool(read_bits(words, offset, 1) == 1),
            Shape::Int { min, .. } => Value::Int(min.wrapping_add_unsigned(read_bits(words, offset, self.bits()))),
            Shape::Product { parts, .. } => self.assemble(parts.iter().map(next)),
            Shape::Table { length, element, .. } => self.assemble((0..*length).map(|_| next(element))),
            Shape::Set(element) => {
                let present = (0..self.bits()).filter(|bit| read_bits(words, offset + bit, 1) == 1);
                Value::Set(present.map(|rank| element.nth(rank as u64)).collect())
            }
            Shape::Term(variants) => {
                let variant = &variants[read_bits(words, offset, tag_bits(variants)) as usize];
                let arguments = variant.arguments.as_ref().expect("the bits were written by this layout");
                Value::term(variant.tag.clone(), arguments.read(words, offset + tag_bits(variants)).parts().clone())
            }
        }
    }

    fn assemble(&self, parts: impl Iterator<Item = Value>) -> Value {
        match self.shape() {
            Shape::Product { names: Some(names), .. } => Value::record(names.clone(), parts.collect()),
            Shape::Table { keys: Some(keys), .. } => Value::map(keys.values.clone(), parts.collect()),
            Shape::Table { .. } => Value::array(parts),
            _ => Value::tuple(parts),
        }
    }
}

/// The `count` bits, at most 64, from bit `offset` on.
pub fn read_bits(words: &[u64], offset: usize, count: usize) -> u64 {
    if count == 0 {
        return 0;
    }
    let (word, shift) = (offset / 64, offset % 64);
    let high = if shift + count > 64 { words[word + 1] << (64 - shift) } else { 0 };
    (words[word] >> shift | high) & (u64::MAX >> (64 - count))
}

/// Sets the ones of `bits`, from bit `offset` on.
pub fn write_bits(words: &mut [u64], offset: usize, bits: u64) {
    let spread = u128::from(bits) << (offset % 64);
    for (word, half) in [(offset / 64, spread as u64), (offset / 64 + 1, (spread >> 64) as u64)] {
        if half != 0 {
            words[word] |= half;
        }
    }
}
