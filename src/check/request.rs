//! What to check, and within which limits.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::engine::Preference;
use crate::engine::tree::Sample;
use crate::search;
use crate::specification::Define;
use crate::verdict::{Engine, Extent, Recording, Tier};

pub const MAX_THREADS: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// With none: every system and theorem, and every operation with an `ensures`. `System.Name` is a clause.
    pub names: Vec<String>,
    pub all: bool,
    pub defines: Vec<Define>,
    pub nondet: bool,
    pub deadlock: bool,
    pub find: Option<String>,
    /// The expressions that are the columns of a trace.
    pub show: Vec<String>,
    pub profile: bool,
    /// The type whose values are interchangeable.
    pub symmetry: BTreeSet<String>,
    /// Search with partial-order reduction.
    pub reduce: bool,
    pub coverage: bool,
    pub sample: Option<Sample>,
    pub method: Method,
    pub search: Search,
    pub engine: Engine,
    /// The only tier of native code to run. `None` lets the time that a check takes decide.
    pub tier: Option<Tier>,
    /// `None` is all cores.
    pub threads: Option<usize>,
    pub max_states: Option<u64>,
    pub max_depth: Option<u64>,
    /// For each check.
    pub timeout: Option<Duration>,
    /// In bytes.
    pub memory: Option<u64>,
    /// Where a search goes on past `memory`.
    pub disk: Option<PathBuf>,
    pub checkpoints: Option<Checkpoints>,
    /// The processes that run this same request.
    pub peers: Option<Arc<dyn search::Peers>>,
    /// Keep the state graph of a search with at most this many states.
    pub graph_limit: Option<usize>,
    /// Record so much of an evaluation, or of the run of an operation's failing input.
    pub recorded: Option<Extent>,
}

/// Which runs of a system are looked at. Only a search takes operations too, and only it can hold.
#[derive(Clone, Debug, Default)]
pub enum Method {
    #[default]
    Search,
    Simulate(Simulation),
    /// One for each system that is named.
    Replay(Vec<Recording>),
}

/// How a search holds its states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Search {
    /// One by one.
    Explicit,
    /// As a decision diagram.
    Symbolic,
    /// In both ways, until one of them is done.
    #[default]
    Auto,
}

impl Search {
    pub fn name(self) -> &'static str {
        match self {
            Self::Explicit => "explicit",
            Self::Symbolic => "symbolic",
            Self::Auto => "auto",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Simulation {
    pub runs: u64,
    /// The most of one run.
    pub steps: u64,
    pub seed: u64,
}

#[derive(Clone, Debug)]
pub struct Checkpoints {
    pub directory: PathBuf,
    pub resume: bool,
    pub interval: Duration,
}

impl Request {
    /// Whether the system or one of its clauses is named.
    pub fn names_system(&self, system: &str) -> bool {
        self.names.iter().any(|name| name.split('.').next() == Some(system))
    }

    /// The only clauses of the system to check, sorted. `None` if it is all of them.
    pub fn clauses_of(&self, system: &str) -> Option<Vec<&str>> {
        let clauses = self.names.iter().filter_map(|name| name.strip_prefix(system)?.strip_prefix('.'));
        let clauses = Vec::from_iter(clauses.collect::<BTreeSet<_>>());
        (!clauses.is_empty() && self.names.iter().all(|name| name != system)).then_some(clauses)
    }

    pub fn preference(&self) -> Preference {
        Preference { engine: self.engine, tier: self.tier }
    }

    /// A flag that is given, and that a symbolic search cannot serve.
    pub fn explicit_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--replay", !matches!(self.method, Method::Search)),
            ("--max-states", self.max_states.is_some()),
            ("--depth", self.max_depth.is_some()),
            ("--symmetry", !self.symmetry.is_empty()),
            ("--reduce", self.reduce),
            ("--coverage", self.coverage),
            ("--profile", self.profile),
            ("--checkpoint", self.checkpoints.is_some()),
            ("--hosts or --processes", self.peers.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    /// Under `auto`, what only the explicit search serves or uses chooses it.
    pub fn chosen_search(&self) -> Search {
        let is_about_it = self.engine != Engine::Jit || self.tier.is_some();
        match self.search {
            Search::Auto if is_about_it || self.explicit_flag().is_some() => Search::Explicit,
            search => search,
        }
    }

    pub fn search_options(&self) -> search::Options {
        let (threads, stop_at_deadlock) = (self.thread_count(), self.deadlock);
        search::Options {
            threads,
            max_states: self.max_states,
            max_depth: self.max_depth,
            memory: self.memory,
            stop_at_deadlock,
            disk: self.disk.clone(),
            ..Default::default()
        }
    }

    pub fn thread_count(&self) -> usize {
        self.threads.unwrap_or_else(crate::host::cores)
    }
}
