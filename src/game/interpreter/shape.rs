//! Which parts of an atom a call gives, and which it asks for.
//!
//! With `?x` bound, `(legal white (move ?x ?y))` has the shape `(legal in (move in out))`. The call is then just its
//! inputs, `white` and the value of `?x`, and an answer is just its one output. So no atom has to be made a term.

use crate::game::rules::Pattern;
use crate::game::term::{Arguments, Overgrown, Term, Terms};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Shape {
    Input,
    Output,
    Compound(Term, Box<[Shape]>),
}

/// The parts of an atom that stand at the leaves of a shape, from left to right.
#[derive(Default)]
pub struct Leaves {
    pub inputs: Vec<Pattern>,
    pub outputs: Vec<Pattern>,
}

impl Shape {
    /// The shape of an atom in a body. A ground atom still has an input for each argument.
    pub fn of_atom(atom: &Pattern, terms: &Terms, is_bound: &dyn Fn(&Pattern) -> bool) -> (Self, Leaves) {
        fn part(
            pattern: Pattern,
            is_atom: bool,
            context: (&Terms, &dyn Fn(&Pattern) -> bool),
            leaves: &mut Leaves,
        ) -> Shape {
            let (terms, is_bound) = context;
            let is_bound = is_bound(&pattern);
            match pattern.signature(terms).filter(|signature| signature.arity.is_some() && (is_atom || !is_bound)) {
                Some(signature) => {
                    let parts = pattern.arguments(terms).into_iter().map(|it| part(it, false, context, leaves));
                    Shape::Compound(signature.name, parts.collect())
                }
                None if is_bound => {
                    leaves.inputs.push(pattern);
                    Shape::Input
                }
                None => {
                    leaves.outputs.push(pattern);
                    Shape::Output
                }
            }
        }
        let mut leaves = Leaves::default();
        (part(atom.clone(), true, (terms, is_bound), &mut leaves), leaves)
    }

    /// The shape and the inputs of an atom with holes.
    pub fn of_call(atom: Term, terms: &Terms) -> (Self, Vec<Term>) {
        let is_bound = |part: &Pattern| matches!(part, Pattern::Ground(term) if !terms.has_holes(*term));
        let (shape, leaves) = Self::of_atom(&Pattern::Ground(atom), terms, &is_bound);
        let term = |part| if let Pattern::Ground(term) = part { Some(term) } else { None };
        (shape, leaves.inputs.into_iter().filter_map(term).collect())
    }

    /// From left to right.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Compound(_, parts) => parts.iter().flat_map(Self::leaves).collect(),
            _ => vec![self],
        }
    }

    /// How many leaves of this kind it has.
    pub fn count(&self, kind: &Self) -> usize {
        match self {
            Self::Compound(_, parts) => parts.iter().map(|part| part.count(kind)).sum(),
            _ => usize::from(self == kind),
        }
    }

    /// The shape of the call that asks for every argument.
    pub fn opened(&self) -> Self {
        match self {
            Self::Compound(functor, parts) => Self::Compound(*functor, vec![Self::Output; parts.len()].into()),
            _ => Self::Output,
        }
    }

    pub fn arguments(&self) -> &[Self] {
        if let Self::Compound(_, parts) = self { parts } else { &[] }
    }

    /// Appends the parts of `term` that stand at the leaves, and says whether it has this shape.
    #[inline(always)]
    pub fn split(&self, terms: &Terms, term: Term, leaves: &mut Vec<Term>) -> bool {
        let Self::Compound(functor, parts) = self else {
            leaves.push(term);
            return true;
        };
        terms.arguments_if(term, *functor, parts.len()).is_some_and(|found| self.split_arguments(terms, found, leaves))
    }

    #[inline(never)]
    pub fn split_arguments(&self, terms: &Terms, arguments: &[Term], leaves: &mut Vec<Term>) -> bool {
        for (part, &argument) in self.arguments().iter().zip(arguments) {
            if !part.split(terms, argument, leaves) {
                return false;
            }
        }
        true
    }

    /// The term of this shape. It takes its leaves off the ends of `inputs` and `outputs`.
    pub fn join(&self, terms: &mut Terms, inputs: &mut &[Term], outputs: &mut &[Term]) -> Result<Term, Overgrown> {
        let leaf = match self {
            Self::Input => inputs.split_off_last(),
            Self::Output => outputs.split_off_last(),
            Self::Compound(functor, parts) => {
                let arguments = parts.iter().rev().map(|part| part.join(terms, inputs, outputs));
                let mut arguments = arguments.collect::<Result<Arguments, _>>()?;
                arguments.reverse();
                return terms.compound(*functor, &arguments);
            }
        };
        Ok(*leaf.expect("a table has a column for each leaf"))
    }
}
