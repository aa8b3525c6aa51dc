//! Which parts of a value a permutation moves.
//!
//! Each place that holds an integer, and the keys of each array, is a node of a graph. Places between which a value
//! can flow are joined by an edge. Those connected to a place that is declared with the symmetric type are moved.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Scalars;
use crate::model::{FamilyId, Value};

/// A type, with a node at each place that may hold a symmetric value.
#[derive(Clone, Debug)]
pub enum Sort {
    Fixed,
    Leaf(usize),
    Parts(Arc<[Sort]>),
    /// The keys and the values of an array or a map.
    Table(Arc<(Sort, Sort)>),
    Set(Arc<Sort>),
    /// All terms of one type share the sorts of their arguments.
    Term(FamilyId, u32),
}

impl Sort {
    pub fn inner(&self) -> Vec<&Self> {
        match self {
            Self::Fixed | Self::Leaf(_) | Self::Term(..) => Vec::new(),
            Self::Parts(parts) => parts.iter().collect(),
            Self::Table(table) => vec![&table.0, &table.1],
            Self::Set(element) => vec![element],
        }
    }

    /// The element of a set, or the value of a table.
    pub fn element(&self) -> Self {
        self.inner().pop().expect("a set or a table has elements").clone()
    }
}

/// For each family: by member and constructor, the [`Sort::Parts`] of the arguments.
pub type Arguments = FxHashMap<FamilyId, Vec<Vec<Sort>>>;

#[derive(Default)]
pub struct Graph {
    edges: Vec<Vec<usize>>,
    seeds: Vec<usize>,
    pub arguments: Arguments,
}

impl Graph {
    pub fn leaf(&mut self, symmetric: bool) -> Sort {
        self.seeds.extend(symmetric.then_some(self.edges.len()));
        self.edges.push(Vec::new());
        Sort::Leaf(self.edges.len() - 1)
    }

    pub fn join(&mut self, left: &Sort, right: &Sort) {
        if let (&Sort::Leaf(left), &Sort::Leaf(right)) = (left, right) {
            self.edges[left].push(right);
            self.edges[right].push(left);
        }
        left.inner().into_iter().zip(right.inner()).for_each(|(left, right)| self.join(left, right));
    }

    pub fn solve(self, scalars: Scalars) -> Roles {
        let mut distances = vec![None; self.edges.len()];
        let mut pending: VecDeque<(usize, u32)> = self.seeds.iter().map(|&seed| (seed, 0)).collect();
        while let Some((node, distance)) = pending.pop_front() {
            if distances[node].is_none() {
                distances[node] = Some(distance);
                pending.extend(self.edges[node].iter().map(|&next| (next, distance + 1)));
            }
        }
        let mut roles = Roles { scalars, distances, families: FxHashMap::default(), arguments: self.arguments };
        // A family holds only terms of itself and of earlier ones.
        let mut families: Vec<FamilyId> = roles.arguments.keys().copied().collect();
        families.sort();
        for family in families {
            let nearest = roles.arguments[&family].iter().flatten().filter_map(|sort| roles.distance(sort)).min();
            roles.families.extend(nearest.map(|distance| (family, distance)));
        }
        roles
    }
}

pub struct Roles {
    pub scalars: Scalars,
    distances: Vec<Option<u32>>,
    families: FxHashMap<FamilyId, u32>,
    pub arguments: Arguments,
}

impl Roles {
    /// If something in this sort moves: over how few edges it is reached from a declaration with the symmetric type.
    pub fn distance(&self, sort: &Sort) -> Option<u32> {
        match sort {
            Sort::Leaf(node) => self.distances[*node],
            Sort::Term(family, _) => self.families.get(family).copied(),
            _ => sort.inner().into_iter().filter_map(|inner| self.distance(inner)).min(),
        }
    }

    pub fn moves(&self, sort: &Sort) -> bool {
        self.distance(sort).is_some()
    }

    /// The result means nothing for a table that lacks some of the symmetric keys, which the proof refuses.
    pub fn permute(&self, value: &Value, sort: &Sort, permutation: &[usize]) -> Value {
        let each = |values: &mut dyn Iterator<Item = &Value>, sorts: &Sort| {
            values.zip(sorts.inner()).map(|(value, sort)| self.permute(value, sort, permutation)).collect()
        };
        match sort {
            _ if !self.moves(sort) => value.clone(),
            Sort::Fixed | Sort::Leaf(_) => {
                let values = &self.scalars.values;
                values.binary_search(value).map_or(value, |position| &values[permutation[position]]).clone()
            }
            Sort::Set(element) => {
                Value::Set(value.as_set().iter().map(|it| self.permute(it, element, permutation)).collect())
            }
            Sort::Parts(_) => {
                let mut moved = value.clone();
                *moved.parts_mut() = each(&mut value.parts().iter(), sort);
                moved
            }
            Sort::Term(family, member) => {
                let term = value.as_term();
                let sorts = &self.arguments[family][*member as usize][term.tag.index as usize];
                Value::term(term.tag.clone(), each(&mut term.arguments.iter(), sorts))
            }
            Sort::Table(table) => {
                let mut moved = value.clone();
                for (position, part) in value.parts().iter().enumerate() {
                    let key = if let Value::Map(map) = value {
                        map.keys[position].clone()
                    } else {
                        Value::Int(position as i64)
                    };
                    let place = value.position_of(&self.permute(&key, &table.0, permutation)).unwrap_or(position);
                    moved.parts_mut()[place] = self.permute(part, &table.1, permutation);
                }
                moved
            }
        }
    }
}
