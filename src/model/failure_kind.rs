//! The kinds of failure that reports name.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FailureKind {
    Invariant,
    Transition,
    Refinement,
    Theorem,
    Precondition,
    Postcondition,
    LoopInvariant,
    Measure,
    Assertion,
    Range,
    Index,
    Arithmetic,
    Choice,
    Match,
    Recursion,
    Buffer,
    Deadlock,
    NoInitialState,
    Unreachable,
    Ltl,
    Game,
    /// A submission is not what its task asks for, whatever it computes.
    Task,
}

impl FailureKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Invariant => "invariant",
            Self::Transition => "transition",
            Self::Refinement => "refinement",
            Self::Theorem => "theorem",
            Self::Precondition => "precondition",
            Self::Postcondition => "postcondition",
            Self::LoopInvariant => "loop-invariant",
            Self::Measure => "measure",
            Self::Assertion => "assertion",
            Self::Range => "range",
            Self::Index => "index",
            Self::Arithmetic => "arithmetic",
            Self::Choice => "choice",
            Self::Match => "match",
            Self::Recursion => "recursion",
            Self::Buffer => "buffer",
            Self::Deadlock => "deadlock",
            Self::NoInitialState => "no-initial-state",
            Self::Unreachable => "unreachable",
            Self::Ltl => "ltl",
            Self::Game => "game",
            Self::Task => "task",
        }
    }
}
