//! Terms with variables. An environment gives each variable a ground term, or [`Term::HOLE`] while it is unbound.

use crate::game::term::{Arguments, Overgrown, Term, Terms};

pub type Variable = usize;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    Variable(Variable),
    Ground(Term),
    /// At least one variable occurs in it.
    Compound(Term, Box<[Pattern]>),
}

impl Pattern {
    pub fn compound(terms: &mut Terms, functor: Term, arguments: Vec<Self>) -> Result<Self, Overgrown> {
        let ground = |argument: &Self| if let Self::Ground(term) = argument { Some(*term) } else { None };
        match arguments.iter().map(ground).collect::<Option<Arguments>>() {
            Some(parts) => terms.compound(functor, &parts).map(Self::Ground),
            None => Ok(Self::Compound(functor, arguments.into())),
        }
    }

    /// The functor and the arity, which a variable lacks.
    pub fn signature(&self, terms: &Terms) -> Option<Signature> {
        match self {
            Self::Variable(_) => None,
            Self::Ground(term) => Some(Signature::of(terms, *term)),
            Self::Compound(functor, arguments) => Some(Signature { name: *functor, arity: Some(arguments.len()) }),
        }
    }

    pub fn arguments(&self, terms: &Terms) -> Vec<Self> {
        match self {
            Self::Variable(_) => Vec::new(),
            Self::Ground(term) => terms.arguments(*term).iter().copied().map(Self::Ground).collect(),
            Self::Compound(_, arguments) => arguments.to_vec(),
        }
    }

    /// Each occurrence of a variable, with its depth.
    pub fn visit_variables(&self, depth: usize, visit: &mut impl FnMut(Variable, usize)) {
        match self {
            Self::Variable(variable) => visit(*variable, depth),
            Self::Ground(_) => {}
            Self::Compound(_, arguments) => arguments.iter().for_each(|part| part.visit_variables(depth + 1, visit)),
        }
    }

    /// With repeats.
    pub fn variables(&self) -> Vec<Variable> {
        let mut variables = Vec::new();
        self.visit_variables(0, &mut |variable, _| variables.push(variable));
        variables
    }

    /// The term that the pattern is in `environment`, with holes for unbound variables.
    #[inline]
    pub fn fill(&self, terms: &mut Terms, environment: &[Term]) -> Result<Term, Overgrown> {
        match self {
            Self::Variable(variable) => Ok(environment[*variable]),
            Self::Ground(term) => Ok(*term),
            Self::Compound(functor, arguments) => {
                let mut parts = Arguments::new();
                for argument in arguments {
                    parts.push(argument.fill(terms, environment)?);
                }
                terms.compound(*functor, &parts)
            }
        }
    }

    /// Binds variables to the ground parts of `term`. False on a mismatch, which may leave some of them bound.
    #[inline]
    pub fn bind(&self, terms: &Terms, term: Term, environment: &mut [Term]) -> bool {
        match self {
            Self::Variable(_) if terms.has_holes(term) => true,
            Self::Variable(variable) => {
                let value = &mut environment[*variable];
                if *value == Term::HOLE {
                    *value = term;
                }
                *value == term
            }
            Self::Ground(ground) => terms.fits(term, *ground),
            Self::Compound(..) if term == Term::HOLE => true,
            Self::Compound(functor, arguments) => {
                (terms.arguments_if(term, *functor, arguments.len())).is_some_and(|parts| {
                    arguments.iter().zip(parts).all(|(own, &part)| own.bind(terms, part, environment))
                })
            }
        }
    }

    /// Whether the patterns, with their variables kept apart, may have a common instance. It errs towards yes only
    /// where a repeated variable meets terms that hold variables.
    pub fn may_unify(&self, other: &Self, terms: &Terms) -> bool {
        self.meets(other, terms, &mut [Vec::new(), Vec::new()])
    }

    fn meets(&self, other: &Self, terms: &Terms, values: &mut [Vec<(Variable, Term)>; 2]) -> bool {
        let mut agree = |side: usize, variable: Variable, term: Term| {
            values[side].push((variable, term));
            values[side].iter().all(|&(known, value)| known != variable || value == term)
        };
        match (self, other) {
            (Self::Ground(left), Self::Ground(right)) => left == right,
            (Self::Variable(variable), Self::Ground(term)) => agree(0, *variable, *term),
            (Self::Ground(term), Self::Variable(variable)) => agree(1, *variable, *term),
            (Self::Variable(_), _) | (_, Self::Variable(_)) => true,
            _ => {
                self.signature(terms) == other.signature(terms)
                    && (self.arguments(terms).iter().zip(&other.arguments(terms)))
                        .all(|(left, right)| left.meets(right, terms, values))
            }
        }
    }
}

/// What tells relations apart. A bare symbol has no arity: `f` is not `f()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub name: Term,
    pub arity: Option<usize>,
}

impl Signature {
    pub fn of(terms: &Terms, term: Term) -> Self {
        Self { name: terms.functor(term), arity: (!terms.is_symbol(term)).then(|| terms.arguments(term).len()) }
    }
}
