//! A call or a formula, step by step.

use super::Named;
use crate::model::{FailureKind, Value};
use crate::source::Span;

/// How much of an evaluation is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// Of more events, some from the start and some from the end are kept.
    pub events: usize,
    /// How many candidates are listed of a quantifier that none of them decides.
    pub candidates: u64,
    /// Whether a true clause, and a quantifier under a listed candidate, keep their parts.
    pub unfolds: bool,
}

impl Extent {
    pub const SHORT: Self = Self { events: 200, candidates: 4, unfolds: false };
    pub const PAGE: Self = Self { events: 1000, ..Self::SHORT };
    pub const FULL: Self = Self { events: 100_000, candidates: 1000, unfolds: true };

    pub fn for_terminal(full: bool) -> Self {
        if full { Self::FULL } else { Self::SHORT }
    }
}

#[derive(Clone, Debug)]
pub struct Execution {
    /// A tree in preorder. A call, a round or a formula comes before its parts, and a command after the calls in it.
    pub events: Vec<Event>,
    pub extent: Extent,
    /// The evaluation was cut off before its end.
    pub is_unfinished: bool,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub kind: EventKind,
    pub depth: u32,
    pub span: Span,
    /// `None` for one that has no value, or fails before it has one.
    pub value: Option<Value>,
    /// The arguments of a call, what is assigned or chosen, the variables that a loop changes as a round starts, or the
    /// witness that decides a quantifier.
    pub bound: Named,
    /// Where this is the body of a quantifier that no single candidate decides: its candidate.
    pub given: Named,
    /// Of such a quantifier: how many candidates it has.
    pub candidates: Option<u64>,
    /// What a comparison compares.
    pub operands: Vec<(Span, Value)>,
    /// All that are in scope: after a command, and at the start of anything else.
    pub variables: Named,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EventKind {
    Call {
        name: String,
        /// The result is that of an earlier call, so it has no parts.
        is_remembered: bool,
    },
    Return,
    /// With the variable's earlier value, unless it is declared here.
    Assignment(Option<Value>),
    Let,
    If,
    While,
    Match,
    Round(u64),
    /// Nothing is bound if there is no candidate.
    Choice,
    Print,
    /// By how it would fail.
    Clause(FailureKind),
    Measure,
    /// A part of a formula or of a function's body.
    Part,
    /// Where every choice is followed: what comes next is that run, from 1.
    Branch(u64),
    Failure(String),
    /// Stands for so many candidates.
    MoreCandidates(u64),
    /// Stands for so many events.
    Gap(u64),
}

impl Event {
    pub fn new(kind: EventKind, span: Span) -> Self {
        let (value, bound, given, candidates, operands, variables) = Default::default();
        Self { kind, depth: 0, span, value, bound, given, candidates, operands, variables }
    }
}

impl EventKind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Call { .. } => "call",
            Self::Return => "return",
            Self::Assignment(_) => "assignment",
            Self::Let => "let",
            Self::If => "if",
            Self::While => "while",
            Self::Match => "match",
            Self::Round(_) => "round",
            Self::Choice => "choice",
            Self::Print => "print",
            Self::Clause(kind) => kind.name(),
            Self::Measure => "measure",
            Self::Part => "part",
            Self::Branch(_) => "branch",
            Self::Failure(_) => "failure",
            Self::MoreCandidates(_) => "more-candidates",
            Self::Gap(_) => "gap",
        }
    }
}
