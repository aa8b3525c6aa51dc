//! How a caller stops long work and hears of its progress. Nothing here prints or reads the environment.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::host::clock::Instant;
use crate::host::memory;
use crate::host::signal::{self, Policy};

/// Why work ended before it had an answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cutoff {
    Interrupted,
    Timeout,
    MaxStates,
    Memory,
    /// The same, where it can be said what was decided and how much the rest would take.
    MemoryWanted(String),
    /// The search has reached the depth that was asked for, and there are states past it.
    Depth,
    /// One of the limits of size in `docs/limits.md`.
    Limit(String),
    /// A disk, a network or another program has failed.
    Io(String),
    /// The method does not apply to this input.
    Unsupported(String),
    /// The method ran to its end, but cannot show that something holds: a sample, a replay, an open proof.
    Inconclusive(String),
    /// A fault of riscal-rs itself. It is always reported as an `internal` error.
    Bug(String),
}

impl Cutoff {
    /// The reason in words, unless it is an interrupt or a bound that the caller has set.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Interrupted | Self::Timeout | Self::MaxStates | Self::Memory | Self::Depth => None,
            Self::MemoryWanted(why)
            | Self::Limit(why)
            | Self::Io(why)
            | Self::Unsupported(why)
            | Self::Inconclusive(why)
            | Self::Bug(why) => Some(why),
        }
    }
}

/// A snapshot of work under way.
#[derive(Clone, Debug)]
pub enum Progress {
    /// The named check begins.
    Started {
        name: String,
    },
    Search {
        states: u64,
        transitions: u64,
        depth: u64,
        memory_bytes: u64,
    },
    /// Of a symbolic search, which has found at least so many states. The counts saturate.
    Diagrams {
        states: u128,
        /// A breadth-first search meets no failure before it has listed so many.
        cleared: u128,
        nodes: u64,
        memory_bytes: u64,
    },
    Inputs {
        done: u64,
        total: u128,
    },
    /// Of a simulation.
    Runs {
        done: u64,
        total: u64,
    },
    /// Something that the user should hear now, not at the end.
    Notice(String),
    Finished,
}

type Listener = Arc<dyn Fn(Progress) + Send + Sync>;

/// A cancel flag, a deadline and a progress callback. Clones share the flag.
#[derive(Clone, Default)]
pub struct Control {
    interrupted: Arc<AtomicBool>,
    /// What else counts as an interrupt, such as one of a control that this one is a part of.
    conditions: Vec<Arc<dyn Fn() -> bool + Send + Sync>>,
    deadline: Option<Instant>,
    /// The steps left of each budget that this control is under.
    budgets: Vec<Arc<AtomicI64>>,
    /// Of a job's control: how many memory alarms there had been when the job began.
    alarms_before: Option<u64>,
    listener: Option<Listener>,
}

impl Control {
    pub fn with_listener(self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// The control of one job, which also ends `timeout` from now, or at a memory alarm.
    pub fn with_timeout(&self, timeout: Option<Duration>) -> Self {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let alarms_before = Some(memory::begin_job());
        Self { deadline: deadline.into_iter().chain(self.deadline).min(), alarms_before, ..self.clone() }
    }

    /// A control that also ends, with [`Cutoff::Timeout`], once the evaluators under it have taken `steps` together.
    /// Unlike a deadline, that is at the same place on every machine.
    pub fn with_budget(&self, steps: u64) -> Self {
        let mut control = self.clone();
        control.budgets.push(Arc::new(AtomicI64::new(steps.try_into().unwrap_or(i64::MAX))));
        control
    }

    pub fn spend(&self, steps: u64) {
        self.budgets.iter().for_each(|left| _ = left.fetch_sub(steps as i64, Ordering::Relaxed));
    }

    /// The same, but with all of `timeout` before it, whatever is left of this one's time.
    pub fn renewed(&self, timeout: Option<Duration>) -> Self {
        Self { deadline: None, ..self.clone() }.with_timeout(timeout)
    }

    /// A control that ends when this one does, but can also be interrupted alone.
    pub fn part(&self) -> Self {
        let whole = Arc::clone(&self.interrupted);
        Self { interrupted: Arc::default(), ..self.until(move || whole.load(Ordering::Relaxed)) }
    }

    /// The same control, but also interrupted while `condition` holds. That is asked at each poll.
    pub fn until(&self, condition: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        let mut control = self.clone();
        control.conditions.push(Arc::new(condition));
        control
    }

    /// `None` without a deadline.
    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::Relaxed);
    }

    /// Lets the process's signals interrupt this control. A process can have only one such.
    pub fn interrupt_on_signals(&self, policy: Policy) {
        signal::interrupt_on_signals(self.interrupted.clone(), policy);
    }

    /// Forgets an interrupt, so that the next job can run.
    pub fn resume(&self) {
        self.interrupted.store(false, Ordering::Relaxed);
    }

    /// Whether to stop, and why. It reads the clock: call it every few thousand steps, not at each.
    pub fn cutoff(&self) -> Option<Cutoff> {
        if self.interrupted.load(Ordering::Relaxed) || self.conditions.iter().any(|holds| holds()) {
            return Some(Cutoff::Interrupted);
        }
        if self.alarms_before.is_some_and(|before| before != memory::alarms()) {
            return Some(Cutoff::Memory);
        }
        if self.budgets.iter().any(|left| left.load(Ordering::Relaxed) < 0) {
            return Some(Cutoff::Timeout);
        }
        self.deadline.filter(|&deadline| Instant::now() >= deadline).map(|_| Cutoff::Timeout)
    }

    /// The listener throttles its own output, but send at most about a thousand a second.
    pub fn report(&self, progress: Progress) {
        if let Some(listener) = &self.listener {
            listener(progress);
        }
    }
}
