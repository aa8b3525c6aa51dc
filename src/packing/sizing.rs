//! Which types of a system get a sparse layout, and how much room each has. No result depends on it, only the cost.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::layout::{Layout, Shape};
use super::layouts::Layouts;
use super::queues::buffer_parts;
use super::sparse::{Demand, MAX_UNIVERSE};
use crate::base::control::Control;
use crate::model::{Model, System, Type, TypeKind, Variable};

/// The capacity of a list before anything is known of its type.
const FIRST_CAPACITY: usize = 8;
/// A set or a sequence stays dense if it has at most one word, or if all of its kind in a variable take at most this many bits.
const SMALL_SETS_BITS: usize = 256;
/// Buffers stay apart if together they have places for at most this many bits of messages.
const SMALL_BUFFERS_BITS: usize = 256;
/// A map stays dense up to this many keys if they are tuples, records or terms, as those of a bag are.
const MAX_DENSE_BAG: usize = 256;
/// Any other array or map stays dense up to this length, as code that goes through all of it is faster then.
const MAX_DENSE_TABLE: usize = 4096;

/// The sparse types, by [`signature`], [`buffer_name`] or [`encoding_name`]. With none, the layouts are those of checkpoint format 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizing(pub(super) BTreeMap<String, Storage>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Storage {
    /// A sorted list of this capacity.
    List(usize),
    /// A bit for each of these ranks. It may gain members `retries` times, and then becomes a list of `capacity`.
    Subset { universe: BTreeSet<u64>, retries: u8, capacity: usize },
}

/// The overflows of a check, by [`signature`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Demands(pub(super) Vec<(String, Demand)>);

impl Demands {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// False if the only values that did not fit were outside their types.
    pub fn want_room(&self) -> bool {
        self.0.iter().any(|(_, demand)| demand.wants_room())
    }
}

impl FromIterator<Self> for Demands {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        Self(all.into_iter().flat_map(|demands| demands.0).collect())
    }
}

impl Sizing {
    /// A short list for each large set, sequence, map or buffer in a system's states. With `keeps_format_1`, only for those that
    /// have no layout in that format.
    pub fn first_guess(model: &Model, system: &System, keeps_format_1: bool, control: &Control) -> Self {
        let (mut large, mut names, mut dense) = (Vec::new(), Vec::new(), Layouts::new(model, control));
        for (variable, (declared, is_buffer)) in system.variables().iter().zip(buffers(system)).enumerate() {
            match is_buffer.then(|| buffer_parts(&declared.ty)).flatten() {
                Some((instances, capacity, message)) if let Some(message) = dense.of(message) => {
                    let is_large = instances.unwrap_or(1) * capacity * message.bits() > SMALL_BUFFERS_BITS;
                    names.extend((is_large && !keeps_format_1).then(|| buffer_name(variable)));
                }
                _ => find_large(&declared.ty, 1, &mut dense, &mut large),
            }
        }
        large.retain(|ty| !(keeps_format_1 && dense.of(ty).is_some_and(|layout| layout.is_of_format_1())));
        let first_capacity =
            |ty: &Type| ty.lengths().map_or(FIRST_CAPACITY, |(_, most)| (most / 2).clamp(1, FIRST_CAPACITY));
        let buffers = names.into_iter().map(|name| (name, Storage::List(FIRST_CAPACITY)));
        Self(buffers.chain(large.into_iter().map(|ty| (signature(ty), Storage::List(first_capacity(ty))))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The same with room for a message to each instance of a component, if nothing but buffers is sparse.
    pub fn for_busy_buffers(&self, system: &System) -> Option<Self> {
        let of_variable = |(variable, declared): (usize, &Variable)| {
            let name = Some(buffer_name(variable)).filter(|name| self.0.contains_key(name))?;
            let (instances, ..) = buffer_parts(&declared.ty)?;
            Some((name, Storage::List(instances.unwrap_or(1).max(FIRST_CAPACITY))))
        };
        let buffers = Self(system.variables().iter().enumerate().filter_map(of_variable).collect());
        (buffers.0.len() == self.0.len()).then_some(buffers)
    }

    /// Whether [`Layouts`] can work with it, which a sizing from a file may not allow.
    pub fn is_valid(&self) -> bool {
        self.0.values().all(|storage| match storage {
            Storage::List(capacity) => *capacity > 0,
            Storage::Subset { universe, capacity, .. } => (1..=MAX_UNIVERSE).contains(&universe.len()) && *capacity > 0,
        })
    }

    /// Makes room for what overflowed. A list at least doubles, and one that outgrows the dense layout gives way to
    /// that, which cannot overflow. So a check starts again only a few times.
    pub fn widen(&mut self, demands: &Demands) {
        let before = self.0.clone();
        for (name, demand) in &demands.0 {
            let Some(old) = before.get(name) else {
                // Handles give way to an encoding. In a cluster, each process has its own idea of the room.
                if let Storage::List(words) = self.0.entry(name.clone()).or_insert(Storage::List(0)) {
                    *words = demand.length.max(*words);
                }
                continue;
            };
            match (old, self.0.get_mut(name)) {
                _ if !demands.want_room() => _ = self.0.remove(name),
                (Storage::List(old), Some(Storage::List(new))) if demand.length > 0 => {
                    *new = demand.length.max(2 * old).max(*new);
                }
                (Storage::Subset { retries: old, .. }, Some(Storage::Subset { universe, retries, capacity }))
                    if demand.wants_room() =>
                {
                    universe.extend(&demand.members);
                    *retries = old.saturating_sub(1);
                    if *old == 0 || universe.len() > MAX_UNIVERSE {
                        let list = Storage::List(*capacity);
                        self.0.insert(name.clone(), list);
                    }
                }
                _ => {}
            }
        }
    }
}

/// Adds the types in `ty` that may be worth a sparse layout. A variable has `copies` values of `ty`.
fn find_large<'t>(ty: &'t Type, copies: usize, dense: &mut Layouts, found: &mut Vec<&'t Type>) {
    let ty = ty.base();
    let is_large = match ty.kind() {
        TypeKind::Tuple(parts) | TypeKind::Record { fields: parts, .. } => {
            return parts.iter().for_each(|part| find_large(part, copies, dense, found));
        }
        TypeKind::Set(element) | TypeKind::Sequence { element, .. } => {
            find_large(element, copies.saturating_mul(ty.lengths().map_or(1, |(_, most)| most)), dense, found);
            dense.of(ty).is_none_or(|own| own.bits() > 64 && copies.saturating_mul(own.bits()) > SMALL_SETS_BITS)
        }
        TypeKind::Array { length, element, .. } => {
            find_large(element, copies.saturating_mul(*length), dense, found);
            *length > MAX_DENSE_TABLE
        }
        TypeKind::Map { key, value } => {
            let key = dense.of(key);
            let length = key.as_ref().and_then(Layout::count).unwrap_or(0).try_into().unwrap_or(usize::MAX);
            find_large(value, copies.saturating_mul(length), dense, found);
            let is_bag = key.is_some_and(|key| !matches!(key.shape(), Shape::Int { .. }));
            length > if is_bag { MAX_DENSE_BAG } else { MAX_DENSE_TABLE }
        }
        TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Term(_) | TypeKind::Subtype { .. } => false,
    };
    found.extend(is_large.then_some(ty));
}

/// For each variable of a system's states, whether it holds buffers.
pub fn buffers(system: &System) -> Vec<bool> {
    let mut is_buffer = vec![false; system.state_len];
    system.views.iter().for_each(|view| is_buffer[view.variable.index()] |= view.buffer);
    is_buffer
}

/// The name of a buffer variable in a sizing.
pub fn buffer_name(variable: usize) -> String {
    format!("Buffers[{variable}]")
}

/// The name of a variable that has no layout, and whose encoding has room for a list of words.
pub fn encoding_name(variable: usize) -> String {
    format!("Encoded[{variable}]")
}

/// A name that types share just if they have one layout. Checkpoints store it.
pub fn signature(ty: &Type) -> String {
    let list = |parts: &mut dyn Iterator<Item = String>| parts.collect::<Vec<_>>().join(",");
    match ty.kind() {
        TypeKind::Bool => "Bool".into(),
        TypeKind::Int { min, max } => format!("{min}..{max}"),
        TypeKind::Tuple(parts) => format!("({})", list(&mut parts.iter().map(signature))),
        TypeKind::Record { names, fields } => {
            let mut fields = names.iter().zip(fields).map(|(name, ty)| format!("{name}:{}", signature(ty)));
            format!("({})", list(&mut fields))
        }
        TypeKind::Array { length, element, .. } => format!("Array[{length},{}]", signature(element)),
        TypeKind::Map { key, value } => format!("Map[{},{}]", signature(key), signature(value)),
        TypeKind::Sequence { capacity, element } => format!("Seq[{capacity},{}]", signature(element)),
        TypeKind::Set(element) => format!("Set[{}]", signature(element)),
        TypeKind::Subtype { base, .. } => signature(base),
        TypeKind::Term(term) => {
            let height = term.height.map_or("any".into(), |height| height.to_string());
            format!("Term[{},{},{height}]", term.family.index(), term.member)
        }
    }
}
