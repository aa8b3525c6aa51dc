//! The values that each place of an atom can have, roughly. They only guide estimates, so they may err either way.

use crate::game::rules::{Pattern, Signature, Variable};
use crate::game::term::{Term, Terms};

/// Places are told apart down to this depth.
pub const DEPTH: usize = 4;
/// What values count as where nothing is known of them.
pub const UNKNOWN_COUNT: f64 = 32.0;

static UNKNOWN: Domain = Domain { leaves: Vec::new(), compounds: Vec::new(), has_unknown: true };

#[derive(Clone, Default)]
pub struct Domain {
    /// Sorted. The symbols, and the terms that stand too deep to be taken apart.
    leaves: Vec<Term>,
    /// For each functor, the domains of its arguments.
    compounds: Vec<(Term, Vec<Domain>)>,
    has_unknown: bool,
}

impl Domain {
    /// How many terms it has, if the arguments of each compound vary freely.
    pub fn count(&self) -> f64 {
        let compounds = self.compounds.iter().map(|(_, arguments)| arguments.iter().map(Self::count).product::<f64>());
        let unknown = if self.has_unknown { UNKNOWN_COUNT } else { 0.0 };
        (self.leaves.len() as f64 + compounds.sum::<f64>() + unknown).min(1e30)
    }

    /// The symbols of all places together, which grows whenever the domain does.
    pub fn weight(&self) -> usize {
        let arguments = self.compounds.iter().flat_map(|(_, arguments)| arguments);
        1 + usize::from(self.has_unknown) + self.leaves.len() + arguments.map(Self::weight).sum::<usize>()
    }

    /// How many places it tells apart, itself included.
    pub fn places(&self) -> usize {
        1 + self.compounds.iter().flat_map(|(_, arguments)| arguments).map(Self::places).sum::<usize>()
    }

    /// The domains of the arguments of a relation, all of whose atoms have one functor.
    pub fn arguments(&self) -> &[Self] {
        self.compounds.first().map_or(&[], |(_, arguments)| arguments)
    }

    fn arguments_of(&mut self, functor: Term, arity: usize) -> &mut [Self] {
        let known = self.compounds.iter().position(|(known, arguments)| *known == functor && arguments.len() == arity);
        let at = known.unwrap_or_else(|| {
            self.compounds.push((functor, vec![Self::default(); arity]));
            self.compounds.len() - 1
        });
        &mut self.compounds[at].1
    }

    fn add_leaf(&mut self, leaf: Term) {
        if let Err(at) = self.leaves.binary_search(&leaf) {
            self.leaves.insert(at, leaf);
        }
    }

    pub fn add_term(&mut self, terms: &Terms, term: Term, depth: usize) {
        let (Signature { name, arity: Some(arity) }, 1..) = (Signature::of(terms, term), depth) else {
            return self.add_leaf(term);
        };
        let places = self.arguments_of(name, arity).iter_mut().zip(terms.arguments(term));
        places.for_each(|(place, &part)| place.add_term(terms, part, depth - 1));
    }

    /// Adds the instances of `pattern`, where `values` has the domain of each variable that has a known one.
    pub fn add_pattern(&mut self, terms: &Terms, pattern: &Pattern, values: &[Option<Self>], depth: usize) {
        match pattern {
            Pattern::Ground(term) => self.add_term(terms, *term, depth),
            Pattern::Variable(variable) => self.add_all(values[*variable].as_ref().unwrap_or(&UNKNOWN), depth),
            Pattern::Compound(..) if depth == 0 => self.has_unknown = true,
            Pattern::Compound(functor, parts) => {
                let places = self.arguments_of(*functor, parts.len()).iter_mut().zip(parts);
                places.for_each(|(place, part)| place.add_pattern(terms, part, values, depth - 1));
            }
        }
    }

    pub fn add_all(&mut self, other: &Self, depth: usize) {
        if self.leaves != other.leaves {
            other.leaves.iter().for_each(|&leaf| self.add_leaf(leaf));
        }
        self.has_unknown |= other.has_unknown;
        other.compounds.iter().for_each(|(functor, arguments)| self.add_compounds(*functor, arguments, depth));
    }

    pub fn add_compounds(&mut self, functor: Term, arguments: &[Self], depth: usize) {
        if depth == 0 {
            self.has_unknown = true;
            return;
        }
        let places = self.arguments_of(functor, arguments.len()).iter_mut().zip(arguments);
        places.for_each(|(place, argument)| place.add_all(argument, depth - 1));
    }

    /// Calls `visit` for each occurrence of a variable in `pattern`, with the domain of its place.
    pub fn visit<'a>(&'a self, pattern: &Pattern, visit: &mut dyn FnMut(Variable, &'a Self)) {
        static EMPTY: Domain = Domain { leaves: Vec::new(), compounds: Vec::new(), has_unknown: false };
        match pattern {
            Pattern::Ground(_) => {}
            Pattern::Variable(variable) => visit(*variable, self),
            Pattern::Compound(functor, parts) => {
                match self.compounds.iter().find(|(known, places)| known == functor && places.len() == parts.len()) {
                    Some((_, places)) => places.iter().zip(parts).for_each(|(place, part)| place.visit(part, visit)),
                    None => {
                        let place = if self.has_unknown { &UNKNOWN } else { &EMPTY };
                        pattern.visit_variables(0, &mut |variable, _| visit(variable, place));
                    }
                }
            }
        }
    }
}
