//! Immutable values that share their parts. `Ord` is the language's canonical order, and `Display` is `print`'s.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::FamilyId;

pub type Set = im::OrdSet<Value>;

#[derive(Clone, Debug)]
pub enum Value {
    Bool(bool),
    Int(i64),
    /// `()` is the tuple with no components.
    Tuple(Elements),
    Record(Arc<Record>),
    /// Also a sequence.
    Array(Elements),
    Map(Arc<Map>),
    Set(Set),
    Term(Arc<Term>),
}

#[derive(Clone, Debug)]
pub struct Record {
    pub names: Arc<[String]>,
    pub fields: Elements,
}

#[derive(Clone, Debug)]
pub struct Map {
    /// Every value of the key type, in order.
    pub keys: Arc<[Value]>,
    pub values: Elements,
}

/// A constructor's identity.
#[derive(Debug)]
pub struct Tag {
    pub family: FamilyId,
    pub type_name: String,
    pub name: String,
    /// Its position among its type's constructors.
    pub index: u32,
    /// The name of each argument that has one.
    pub arguments: Vec<Option<String>>,
    /// Another constructor, a value or an operation has its name, so a reader needs that of its type too.
    pub is_ambiguous: bool,
}

impl Tag {
    /// Names decide between two models of one text, as the prompt makes at each `:reload`.
    fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || self.index == other.index && self.name == other.name && self.type_name == other.type_name
    }
}

#[derive(Debug)]
pub struct Term {
    pub tag: Arc<Tag>,
    pub arguments: Elements,
    pub height: u32,
}

/// Values in a row. A short row is copied when it changes; a long one shares what stays.
#[derive(Clone, Debug)]
pub enum Elements {
    Short(Arc<[Value]>),
    Long(Arc<im::Vector<Value>>),
}

impl Elements {
    const LONGEST_SHORT: usize = 128;

    pub fn len(&self) -> usize {
        match self {
            Self::Short(values) => values.len(),
            Self::Long(values) => values.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Value> + ExactSizeIterator {
        (0..self.len()).map(|position| &self[position])
    }

    pub fn followed_by(&self, other: &Self) -> Self {
        let Self::Long(values) = self else { return self.iter().chain(other.iter()).cloned().collect() };
        let mut longer = im::Vector::clone(values);
        longer.extend(other.iter().cloned());
        Self::Long(Arc::new(longer))
    }

    pub fn slice(&self, positions: Range<usize>) -> Self {
        match self {
            Self::Long(values) if positions.len() > Self::LONGEST_SHORT => {
                Self::Long(Arc::new(values.skip(positions.start).take(positions.len())))
            }
            _ => positions.map(|position| self[position].clone()).collect(),
        }
    }

    /// By length, and then from the last one down.
    fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            _ if self.len() != other.len() => self.len().cmp(&other.len()),
            (Self::Short(left), Self::Short(right)) if Arc::ptr_eq(left, right) => Ordering::Equal,
            (Self::Short(left), Self::Short(right)) => left.iter().rev().cmp(right.iter().rev()),
            _ => self.iter().rev().cmp(other.iter().rev()),
        }
    }
}

impl std::ops::Index<usize> for Elements {
    type Output = Value;

    fn index(&self, position: usize) -> &Value {
        match self {
            Self::Short(values) => &values[position],
            Self::Long(values) => &values[position],
        }
    }
}

impl std::ops::IndexMut<usize> for Elements {
    fn index_mut(&mut self, position: usize) -> &mut Value {
        match self {
            Self::Short(values) => &mut Arc::make_mut(values)[position],
            Self::Long(values) => &mut Arc::make_mut(values)[position],
        }
    }
}

impl FromIterator<Value> for Elements {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let values = values.into_iter();
        if values.size_hint().0 > Self::LONGEST_SHORT {
            return Self::Long(Arc::new(values.collect()));
        }
        let values: Arc<[Value]> = values.collect();
        if values.len() > Self::LONGEST_SHORT { values.iter().cloned().collect() } else { Self::Short(values) }
    }
}

/// The accessors panic on a value of another shape, which typing rules out.
impl Value {
    pub fn unit() -> Self {
        Self::tuple([])
    }

    pub fn tuple(components: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(components.into_iter().collect())
    }

    pub fn array(elements: impl IntoIterator<Item = Self>) -> Self {
        Self::Array(elements.into_iter().collect())
    }

    pub fn record(names: Arc<[String]>, fields: Elements) -> Self {
        Self::Record(Arc::new(Record { names, fields }))
    }

    pub fn map(keys: Arc<[Self]>, values: Elements) -> Self {
        Self::Map(Arc::new(Map { keys, values }))
    }

    pub fn term(tag: Arc<Tag>, arguments: Elements) -> Self {
        let height = arguments.iter().map(|argument| argument.height_in(tag.family) + 1).max().unwrap_or(0);
        Self::Term(Arc::new(Term { tag, arguments, height }))
    }

    /// The greatest height of the terms of `family` in this value.
    fn height_in(&self, family: FamilyId) -> u32 {
        let highest = |values: &mut dyn Iterator<Item = &Self>| values.map(|value| value.height_in(family)).max();
        match self {
            Self::Term(term) if term.tag.family == family => Some(term.height),
            // An earlier family's terms cannot hold a later one's.
            Self::Bool(_) | Self::Int(_) | Self::Term(_) => None,
            Self::Set(set) => highest(&mut set.iter()),
            _ => highest(&mut self.parts().iter()),
        }
        .unwrap_or(0)
    }

    /// About how many elements it has, at all levels together. It looks at one element of each array.
    pub fn bulk(&self) -> usize {
        match self {
            Self::Bool(_) | Self::Int(_) | Self::Term(_) => 1,
            Self::Set(set) => set.len(),
            Self::Tuple(_) | Self::Record(_) => self.parts().iter().map(Self::bulk).fold(0, usize::saturating_add),
            Self::Array(_) | Self::Map(_) => {
                self.parts().iter().next().map_or(0, |first| first.bulk().max(1).saturating_mul(self.parts().len()))
            }
        }
    }

    pub fn as_bool(&self) -> bool {
        match self {
            Self::Bool(value) => *value,
            _ => unreachable!("{self} is not a Boolean"),
        }
    }

    pub fn as_int(&self) -> i64 {
        match self {
            Self::Int(value) => *value,
            _ => unreachable!("{self} is not an integer"),
        }
    }

    pub fn as_set(&self) -> &Set {
        match self {
            Self::Set(set) => set,
            _ => unreachable!("{self} is not a set"),
        }
    }

    pub fn as_term(&self) -> &Term {
        match self {
            Self::Term(term) => term,
            _ => unreachable!("{self} is not a term"),
        }
    }

    /// The components of a tuple, the fields of a record, the elements of an array or the values of a map.
    pub fn parts(&self) -> &Elements {
        match self {
            Self::Tuple(parts) | Self::Array(parts) => parts,
            Self::Record(record) => &record.fields,
            Self::Map(map) => &map.values,
            _ => unreachable!("{self} has no parts"),
        }
    }

    pub fn parts_mut(&mut self) -> &mut Elements {
        match self {
            Self::Tuple(parts) | Self::Array(parts) => parts,
            Self::Record(record) => &mut Arc::make_mut(record).fields,
            Self::Map(map) => &mut Arc::make_mut(map).values,
            _ => unreachable!("{self} has no parts"),
        }
    }

    /// The key under which an array or a map holds its part at `position`.
    pub fn key_at(&self, position: usize) -> Self {
        if let Self::Map(map) = self { map.keys[position].clone() } else { Self::Int(position as i64) }
    }

    /// Where among its parts an array or a map holds `key`, if that is one of its keys.
    pub fn position_of(&self, key: &Self) -> Option<usize> {
        match self {
            Self::Map(map) => map.keys.binary_search(key).ok(),
            _ => usize::try_from(key.as_int()).ok().filter(|&position| position < self.parts().len()),
        }
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => left.cmp(right),
            (Self::Bool(left), Self::Bool(right)) => left.cmp(right),
            (Self::Set(left), Self::Set(right)) => left.iter().rev().cmp(right.iter().rev()),
            (Self::Term(left), Self::Term(right)) if Arc::ptr_eq(left, right) => Ordering::Equal,
            (Self::Term(left), Self::Term(right)) => (left.height, left.tag.index)
                .cmp(&(right.height, right.tag.index))
                .then_with(|| left.arguments.compare(&right.arguments)),
            _ => self.parts().compare(other.parts()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Values of different shapes are never equal, so one table may hold them all.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        let same = |left: &Elements, right: &Elements| left.len() == right.len() && left.iter().eq(right.iter());
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => left == right,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Tuple(left), Self::Tuple(right)) | (Self::Array(left), Self::Array(right)) => same(left, right),
            (Self::Record(left), Self::Record(right)) => same(&left.fields, &right.fields) && left.names == right.names,
            (Self::Map(left), Self::Map(right)) => same(&left.values, &right.values) && left.keys == right.keys,
            (Self::Set(left), Self::Set(right)) => left.len() == right.len() && left.iter().eq(right.iter()),
            (Self::Term(left), Self::Term(right)) => {
                Arc::ptr_eq(left, right)
                    || left.tag.is(&right.tag) && left.height == right.height && same(&left.arguments, &right.arguments)
            }
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Bool(value) => state.write_u8(u8::from(*value) + 1),
            Self::Int(value) => state.write_i64(value.wrapping_add(1)),
            Self::Set(set) => {
                state.write_usize(set.len());
                set.iter().for_each(|element| element.hash(state));
            }
            Self::Term(term) => {
                state.write_u32(term.tag.index + 1);
                term.arguments.iter().for_each(|argument| argument.hash(state));
            }
            _ => {
                state.write_usize(self.parts().len());
                self.parts().iter().for_each(|part| part.hash(state));
            }
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Tuple(parts) if parts.is_empty() => f.write_str("()"),
            Self::Tuple(parts) => write_list(f, "⟨", parts.iter(), "⟩"),
            Self::Record(record) => write_list(f, "⟨", pairs(&record.names, ":", &record.fields), "⟩"),
            Self::Array(elements) => write_list(f, "[", elements.iter(), "]"),
            Self::Map(map) => write_list(f, "<", pairs(&map.keys, "->", &map.values), ">"),
            Self::Set(set) => write_list(f, "{", set.iter(), "}"),
            Self::Term(term) => {
                write!(f, "{}!{}", term.tag.type_name, term.tag.name)?;
                if term.arguments.is_empty() { Ok(()) } else { write_list(f, "(", term.arguments.iter(), ")") }
            }
        }
    }
}

fn pairs(keys: &[impl fmt::Display], between: &str, values: &Elements) -> impl Iterator<Item = String> {
    keys.iter().zip(values.iter()).map(move |(key, value)| format!("{key}{between}{value}"))
}

fn write_list(
    f: &mut fmt::Formatter,
    open: &str,
    items: impl Iterator<Item: fmt::Display>,
    close: &str,
) -> fmt::Result {
    f.write_str(open)?;
    for (position, item) in items.enumerate() {
        write!(f, "{}{item}", if position == 0 { "" } else { "," })?;
    }
    f.write_str(close)
}
