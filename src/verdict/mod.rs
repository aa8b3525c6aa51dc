//! What checking found, as plain data. Its spans are in the [`Source`](crate::source::Source) that was checked.

mod board;
mod components;
mod count;
mod execution;
mod fault;
mod profile;
mod proof;
mod recording;
mod tier;
mod trace;
mod validation;

pub use board::{Board, Footprint};
pub use components::Components;
pub use count::Count;
pub use execution::{Event, EventKind, Execution, Extent};
pub use fault::{Because, Call, Failure, Fault, Named, Round};
pub use profile::{PartCost, Profile, VariableCost};
pub use proof::{Condition, Proof};
pub use recording::{RecordedStep, RecordedTrace, Recording, to_json};
pub use tier::Tier;
pub use trace::{Shown, State, StateGraph, Step, Trace};
pub use validation::{Answer, Question, ResultRow, ResultTable, Validation, Witness};

use serde::{Deserialize, Serialize};

use crate::base::control::Cutoff;
use crate::model::Value;
use crate::source::{Diagnostic, Span, has_errors};

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Those of the file and of all runs, each once.
    pub diagnostics: Vec<Diagnostic>,
    pub runs: Vec<Run>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Holds,
    Fails,
    Error,
    Incomplete,
    /// Of a check only.
    Skipped,
    /// Of a run only: its constants break an axiom.
    Excluded,
}

/// All checks for one combination of constants.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub constants: Vec<(String, i64)>,
    /// Why nothing was checked: [`Status::Error`] or [`Status::Excluded`], and the cause in words.
    pub rejected: Option<(Status, String)>,
    pub checks: Vec<Check>,
    /// With `--coverage`: the commands and branches that never ran.
    pub never_ran: Option<Vec<Span>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    System,
    Theorem,
    Function,
    Predicate,
    Procedure,
    Game,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    Tree,
    #[default]
    Jit,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    pub span: Span,
    pub kind: CheckKind,
    pub verdict: Verdict,
    /// It is incomplete because of an error among the diagnostics, not because of a limit.
    pub has_error: bool,
    /// Another declaration uses it. If it is skipped, nobody will have taken it for a check of its own.
    pub is_helper: bool,
    pub engine: Engine,
    pub seconds: f64,
    pub counts: Counts,
    pub cut_at: Option<CutAt>,
    pub output: Vec<String>,
    /// The first 100 `printtrace`s, and how many there were.
    pub traces: Vec<Trace>,
    pub printtraces: u64,
    /// The formula of `--find`, and what it found.
    pub goal: Option<String>,
    pub found: Option<Trace>,
    /// The state graph, where it was asked for and is small enough. A failure ends it at its own depth.
    pub graph: Option<StateGraph>,
    pub value_names: ValueNames,
    pub components: Components,
    /// A game's board, where it has one and there is a state to show.
    pub board: Option<Board>,
    /// Where a graph was asked for and a game has no counterexample: one play of it, to look at.
    pub example: Option<Trace>,
    /// Of `prove` only.
    pub proof: Option<Proof>,
    /// Of `validate` only.
    pub validation: Option<Validation>,
    pub stats: Stats,
}

/// Where the check of an operation was when it was cut short.
#[derive(Clone, Debug)]
pub struct CutAt {
    pub inputs: Named,
    /// A loop that runs for long on that input.
    pub in_loop: Option<Span>,
}

/// For a state entry's name, the specification's own names for the integers in it (`toad`, `frog`).
pub type ValueNames = Vec<(String, Vec<(i64, String)>)>;

#[derive(Clone, Debug)]
pub enum Verdict {
    Holds,
    Fails(Box<Failure>),
    Incomplete(Cutoff),
    Skipped,
}

#[derive(Clone, Debug, Default)]
pub enum Counts {
    #[default]
    None,
    /// `inputs` saturates.
    Operation {
        inputs: u128,
        checked: u64,
        /// The inputs were drawn at random, so one may have been checked twice.
        is_sample: bool,
    },
    Search(SearchCounts),
    /// After a failure, `runs` ends with the failing one, and `steps` are its own before it was shrunk.
    Simulation {
        seed: u64,
        runs: u64,
        steps: u64,
    },
    /// The steps of the trace, `init` among them, and how many were taken again.
    Replay {
        steps: u64,
        taken: u64,
    },
}

#[derive(Clone, Debug)]
pub struct SearchCounts {
    pub states: Count,
    pub transitions: Count,
    /// `None` where a symbolic search has not found it.
    pub depth: Option<u64>,
    /// In a game, the terminal states.
    pub deadlocks: Count,
    /// The outcomes of actions and of `init` that lie outside a system's constraints.
    pub cut: Count,
    /// Transitions by action; empty for a game.
    pub actions: Vec<(String, Count)>,
    /// Of an explicit search.
    pub states_by_depth: Vec<u64>,
    /// The states were too many to make sure that each trace is a shortest one.
    pub has_detours: bool,
    /// All but the deadlocks are of the graph that partial-order reduction has left, and a trace need not be shortest.
    pub is_reduced: bool,
    /// Each state stands for all that differ from it only by `--symmetry`.
    pub is_symmetric: bool,
}

impl Default for SearchCounts {
    fn default() -> Self {
        let [states, transitions, deadlocks, cut] = Default::default();
        let (actions, states_by_depth, has_detours, is_reduced, is_symmetric) = Default::default();
        let depth = Some(0);
        Self {
            states,
            transitions,
            depth,
            deadlocks,
            cut,
            actions,
            states_by_depth,
            has_detours,
            is_reduced,
            is_symmetric,
        }
    }
}

/// What may differ from run to run.
#[derive(Clone, Debug, Default)]
pub struct Stats {
    /// Why the engine that was asked for was not used.
    pub fallback: Option<String>,
    /// Which search of a system has reported.
    pub search: Option<&'static str>,
    /// The name of the best tier of native code that ran.
    pub tier: Option<&'static str>,
    /// Such as `compile_seconds` and `store_bytes`.
    pub figures: Vec<(&'static str, f64)>,
    /// Why a large search was slow.
    pub notes: Vec<Diagnostic>,
    pub profile: Option<Profile>,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Fails => "fails",
            Self::Error => "error",
            Self::Incomplete => "incomplete",
            Self::Skipped => "skipped",
            Self::Excluded => "excluded",
        }
    }

    /// A failure comes before an error, and an error before an incomplete check.
    pub fn worst(statuses: impl IntoIterator<Item = Self>) -> Self {
        let statuses: Vec<Self> = statuses.into_iter().collect();
        [Self::Fails, Self::Error, Self::Incomplete]
            .into_iter()
            .find(|bad| statuses.contains(bad))
            .unwrap_or(Self::Holds)
    }
}

impl Report {
    pub fn of_diagnostics(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, runs: Vec::new() }
    }

    /// Where every run is excluded, the diagnostics have an error that says so.
    pub fn status(&self) -> Status {
        let own = has_errors(&self.diagnostics).then_some(Status::Error);
        Status::worst(self.runs.iter().map(Run::status).chain(own))
    }
}

impl Run {
    pub fn status(&self) -> Status {
        match self.rejected {
            Some((status, _)) => status,
            None => Status::worst(self.checks.iter().map(Check::standing)),
        }
    }
}

impl CheckKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::Theorem => "theorem",
            Self::Function => "function",
            Self::Predicate => "predicate",
            Self::Procedure => "procedure",
            Self::Game => "game",
        }
    }
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tree => "tree",
            Self::Jit => "jit",
        }
    }
}

impl Check {
    /// A verdict alone, with no counts and no evidence.
    pub fn new(name: &str, span: Span, kind: CheckKind, verdict: Verdict) -> Self {
        Self {
            name: name.to_owned(),
            span,
            kind,
            verdict,
            has_error: false,
            is_helper: false,
            engine: Engine::default(),
            seconds: 0.0,
            counts: Counts::None,
            cut_at: None,
            output: Vec::new(),
            traces: Vec::new(),
            printtraces: 0,
            goal: None,
            found: None,
            graph: None,
            value_names: Vec::new(),
            components: Components::default(),
            board: None,
            example: None,
            proof: None,
            validation: None,
            stats: Stats::default(),
        }
    }

    pub fn status(&self) -> Status {
        self.verdict.status()
    }

    pub fn is_reduced(&self) -> bool {
        matches!(&self.counts, Counts::Search(counts) if counts.is_reduced)
    }

    /// The bug of ours that cut the check short, or a condition of its proof.
    pub fn bug(&self) -> Option<&str> {
        let conditions = self.proof.iter().flat_map(|proof| &proof.conditions).map(|condition| &condition.verdict);
        [&self.verdict].into_iter().chain(conditions).find_map(|verdict| match verdict {
            Verdict::Incomplete(Cutoff::Bug(what)) => Some(what.as_str()),
            _ => None,
        })
    }

    /// What it counts as for its run.
    pub fn standing(&self) -> Status {
        if self.has_error && self.status() != Status::Fails { Status::Error } else { self.status() }
    }
}

impl Verdict {
    pub fn status(&self) -> Status {
        match self {
            Verdict::Holds => Status::Holds,
            Verdict::Fails(_) => Status::Fails,
            Verdict::Incomplete(_) => Status::Incomplete,
            Verdict::Skipped => Status::Skipped,
        }
    }
}

/// The result of `eval`.
#[derive(Clone, Debug)]
pub struct Evaluation {
    pub diagnostics: Vec<Diagnostic>,
    /// One, unless every choice is followed.
    pub values: Vec<Value>,
    pub output: Vec<String>,
    /// With `--trace`.
    pub execution: Option<Execution>,
    /// [`Verdict::Skipped`] where the diagnostics have an error.
    pub verdict: Verdict,
}

impl From<Verdict> for Evaluation {
    fn from(verdict: Verdict) -> Self {
        Self { diagnostics: Vec::new(), values: Vec::new(), output: Vec::new(), execution: None, verdict }
    }
}

impl Evaluation {
    pub fn status(&self) -> Status {
        match self.verdict {
            Verdict::Skipped => Status::Error,
            _ => self.verdict.status(),
        }
    }
}
