//! The relations that no rule defines: comparisons, arithmetic on doubles, and lists.

use smallvec::SmallVec;

use super::function::{Function, text_key};
use super::{Pattern, Variable};
use crate::game::term::{Arguments, Overgrown, Term, Terms};

#[derive(Clone, Copy, Debug)]
pub enum Builtin {
    Same,
    /// The arguments are pairs, of which at least one differs.
    Distinct,
    Mutex,
    Compare(fn(f64, f64) -> bool),
    CompareText(fn(&[u16], &[u16]) -> bool),
    /// The list may end in anything: `a!b!c` has the members `a` and `b`.
    Member,
    /// The last argument is the function's value for the others.
    Function(Function),
}

/// The test passes once for each candidate that the pattern, if there is one, matches.
pub type Candidates<'rule> = (Option<&'rule Pattern>, SmallVec<[Term; 2]>);

impl Builtin {
    pub fn named(name: &str, arity: usize) -> Option<Self> {
        Some(match (name, arity) {
            ("same", 2) => Self::Same,
            ("distinct", 2..) => Self::Distinct,
            ("mutex", 1..) => Self::Mutex,
            ("leq", 2) => Self::Compare(|left, right| left <= right),
            ("less", 2) => Self::Compare(|left, right| left < right),
            ("symleq", 2) => Self::CompareText(|left, right| left <= right),
            ("symless", 2) => Self::CompareText(|left, right| left < right),
            ("member", 2) => Self::Member,
            _ => Self::Function(Function::named(name, arity.checked_sub(1)?)?),
        })
    }

    /// The arguments whose variables the built-in can bind.
    pub(super) fn outputs(self, arguments: &[Pattern]) -> &[Pattern] {
        match self {
            Self::Same => arguments,
            Self::Member => &arguments[..1],
            Self::Function(_) => &arguments[arguments.len() - 1..],
            _ => &[],
        }
    }

    /// The arguments that must be ground, and the one to match against the results.
    pub fn split(self, arguments: &[Pattern], is_bound: impl Fn(Variable) -> bool) -> (&[Pattern], Option<&Pattern>) {
        match self {
            Self::Same if arguments[0].variables().into_iter().all(is_bound) => (&arguments[..1], arguments.last()),
            Self::Same | Self::Member => (&arguments[1..], arguments.first()),
            Self::Function(_) => (&arguments[..arguments.len() - 1], arguments.last()),
            _ => (arguments, None),
        }
    }

    /// The variables that must be bound, given those that are.
    pub(super) fn inputs(self, arguments: &[Pattern], bound: &[bool]) -> Vec<Variable> {
        self.split(arguments, |variable| bound[variable]).0.iter().flat_map(Pattern::variables).collect()
    }

    /// `None` if an input is not ground.
    pub fn solve<'rule>(
        self,
        terms: &mut Terms,
        arguments: &'rule [Pattern],
        environment: &[Term],
    ) -> Result<Option<Candidates<'rule>>, Overgrown> {
        let (patterns, target) = self.split(arguments, |variable| environment[variable] != Term::HOLE);
        let mut inputs = Arguments::new();
        for pattern in patterns {
            inputs.push(pattern.fill(terms, environment)?);
        }
        if inputs.iter().any(|&input| terms.has_holes(input)) {
            return Ok(None);
        }
        let candidates = match self.apply(terms, &inputs)? {
            Some(list) if matches!(self, Self::Member) => terms.unchain(list).0.into(),
            result => result.into_iter().collect(),
        };
        Ok(Some((target, candidates)))
    }

    /// The value to match, if the built-in holds for these inputs. For `member` it is the whole list.
    pub fn apply(self, terms: &mut Terms, inputs: &[Term]) -> Result<Option<Term>, Overgrown> {
        let holds = match self {
            Self::Same | Self::Member => return Ok(Some(inputs[0])),
            Self::Function(function) => return function.apply(terms, inputs),
            Self::Distinct => inputs.chunks(2).any(|pair| pair[0] != pair[1]),
            Self::Mutex => (1..inputs.len()).all(|at| !inputs[..at].contains(&inputs[at])),
            Self::Compare(holds) => {
                terms.number(inputs[0]).zip(terms.number(inputs[1])).is_some_and(|(a, b)| holds(a, b))
            }
            Self::CompareText(holds) => holds(&text_key(terms, inputs[0]), &text_key(terms, inputs[1])),
        };
        Ok(holds.then_some(Term::KNOWN))
    }
}
