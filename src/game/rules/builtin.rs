//! The relations that no rule defines: comparisons, arithmetic on doubles, and lists.

use smallvec::{SmallVec, smallvec};

use super::{Pattern, Variable};
use crate::game::term::{Arguments, Overgrown, Term, Terms};

#[derive(Clone, Copy, Debug)]
pub enum Builtin {
    Same,
    /// The arguments are pairs, of which at least one differs.
    Distinct,
    Mutex,
    Compare(fn(f64, f64) -> bool),
    CompareText(fn(&str, &str) -> bool),
    Member,
    /// The last argument is the function's value for the others.
    Function(Function),
}

#[derive(Clone, Copy, Debug)]
pub enum Function {
    Fold(fn(f64, f64) -> f64),
    Unary(fn(f64) -> f64),
    /// A fold over the numbers of one list, from a start.
    FoldList(f64, fn(f64, f64) -> f64),
    Length,
    Append,
    Reverse,
    First,
    Rest,
}

/// The parts of Gamemaster's library that are left out. Reading one as an empty relation would change the game.
pub const REFUSED: &[&str] = &[
    "map",
    "choose",
    "random",
    "hastype",
    "matches",
    "submatches",
    "stringappend",
    "stringmin",
    "stringmatch",
    "stringify",
    "stringifyall",
    "readstring",
    "readstringall",
    "symbolize",
    "newsymbolize",
    "listify",
    "delistify",
    "bitand",
    "bitor",
    "bitxor",
    "bitnot",
    "bitlsh",
    "bitrsh",
    "timestamp",
    "maketimestamp",
    "getyear",
    "getmonth",
    "getday",
    "gethour",
    "getminute",
    "getsecond",
    "range",
    "midrange",
    "mean",
    "median",
    "variance",
    "stddev",
];

impl Function {
    pub fn named(name: &str, inputs: usize) -> Option<Self> {
        Some(match (name, inputs) {
            ("plus", 1..) => Self::Fold(|left, right| left + right),
            ("minus", 1..) => Self::Fold(|left, right| left - right),
            ("times", 1..) => Self::Fold(|left, right| left * right),
            ("quotient", 1..) => Self::Fold(|left, right| left / right),
            ("remainder", 1..) => Self::Fold(|left, right| left % right),
            ("min", 1..) => Self::Fold(f64::min),
            ("max", 1..) => Self::Fold(f64::max),
            ("hypot", 2..) => Self::Fold(f64::hypot),
            ("pow", 2) => Self::Fold(f64::powf),
            ("atan2", 2) => Self::Fold(f64::atan2),
            ("sum", 1) => Self::FoldList(0.0, |left, right| left + right),
            ("maximum", 1) => Self::FoldList(f64::NEG_INFINITY, f64::max),
            ("minimum", 1) => Self::FoldList(f64::INFINITY, f64::min),
            ("length", 1) => Self::Length,
            ("append", 1..) => Self::Append,
            ("reverse", 1) => Self::Reverse,
            ("first", 1) => Self::First,
            ("rest", 1) => Self::Rest,
            (_, 1) => Self::Unary(unary(name)?),
            _ => return None,
        })
    }

    /// `None` if an input is of the wrong kind, or the result is no finite number.
    fn apply(self, terms: &mut Terms, inputs: &[Term]) -> Result<Option<Term>, Overgrown> {
        let numbers = |items: &[Term]| items.iter().map(|&item| terms.number(item)).collect::<Option<Vec<f64>>>();
        let elements =
            || inputs.iter().map(|&list| terms.elements(list)).collect::<Option<Vec<_>>>().map(|all| all.concat());
        let number = match self {
            Self::Fold(step) => numbers(inputs).and_then(|numbers| numbers.into_iter().reduce(step)),
            Self::Unary(function) => terms.number(inputs[0]).map(function),
            Self::FoldList(start, step) => {
                elements().and_then(|items| numbers(&items)).map(|numbers| numbers.into_iter().fold(start, step))
            }
            Self::Length => elements().map(|items| items.len() as f64),
            Self::First => return Ok(elements().and_then(|items| items.first().copied())),
            Self::Rest => return Ok(elements().and_then(|_| terms.arguments(inputs[0]).get(1).copied())),
            Self::Append | Self::Reverse => {
                let Some(mut items) = elements() else { return Ok(None) };
                if matches!(self, Self::Reverse) {
                    items.reverse();
                }
                return terms.list(&items).map(Some);
            }
        };
        number.filter(|number| number.is_finite()).map(|number| terms.numeral(number)).transpose()
    }
}

fn unary(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "abs" => f64::abs,
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        // JavaScript rounds a half upwards, also below zero.
        "round" => |number| (number + 0.5).floor(),
        "trunc" => f64::trunc,
        "sign" => |number| if number == 0.0 { 0.0 } else { number.signum() },
        "sqrt" => f64::sqrt,
        "cbrt" => f64::cbrt,
        "exp" => f64::exp,
        "log" => f64::ln,
        "log2" => f64::log2,
        "log10" => f64::log10,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tan" => f64::tan,
        "asin" => f64::asin,
        "acos" => f64::acos,
        "atan" => f64::atan,
        _ => return None,
    })
}

/// The test passes once for each candidate that the pattern, if there is one, matches.
pub type Candidates<'rule> = (Option<&'rule Pattern>, SmallVec<[Term; 2]>);

impl Builtin {
    pub fn named(name: &str, arity: usize) -> Option<Self> {
        Some(match (name, arity) {
            ("same", 2) => Self::Same,
            ("distinct", 2) => Self::Distinct,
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
    fn split(self, arguments: &[Pattern], is_bound: impl Fn(Variable) -> bool) -> (&[Pattern], Option<&Pattern>) {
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
        let once_if = |holds: bool| if holds { smallvec![Term::KNOWN] } else { SmallVec::new() };
        let candidates = match self {
            Self::Same => smallvec![inputs[0]],
            Self::Distinct => once_if(inputs.chunks(2).any(|pair| pair[0] != pair[1])),
            Self::Mutex => once_if((1..inputs.len()).all(|at| !inputs[..at].contains(&inputs[at]))),
            Self::Compare(holds) => {
                once_if(terms.number(inputs[0]).zip(terms.number(inputs[1])).is_some_and(|(a, b)| holds(a, b)))
            }
            Self::CompareText(holds) => once_if(holds(&terms.show(inputs[0]), &terms.show(inputs[1]))),
            Self::Member => terms.elements(inputs[0]).unwrap_or_default().into(),
            Self::Function(function) => function.apply(terms, &inputs)?.into_iter().collect(),
        };
        Ok(Some((target, candidates)))
    }
}
