//! The making of a circuit on a thread of its own, so that nobody has to wait for it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::CompiledGame;
use crate::base::control::{Control, Cutoff};
use crate::game::ground::{Bounds, ground};
use crate::game::playout::typical_length;
use crate::game::rulesheet::Rulesheet;
use crate::game::stop::Stop;
use crate::host;
use crate::host::clock::{Instant, ProcessorTime};
use crate::host::thread::{self, Role};

/// A circuit that takes no longer than this is waited for. It is processor time, so that a busy machine picks the same
/// engine as an idle one.
const MOMENT: Duration = Duration::from_millis(250);
const TIME_BETWEEN_POLLS: Duration = Duration::from_millis(5);
/// In steps of play.
const FARTHEST_FIRST_HORIZON: u64 = 256;
/// For tests, which cannot rely on timing. If this variable is N, each circuit is waited for however long it takes, and
/// then counts as ready from the Nth poll on.
const SWITCH_AFTER: &str = "RISCAL_SWITCH_AFTER";

/// What to ground.
#[derive(Clone)]
pub struct Task {
    pub sheet: Arc<Rulesheet>,
    pub memory: Option<u64>,
    /// A circuit whose horizon has proved too near.
    pub outgrown: Option<Arc<CompiledGame>>,
    /// If it is set by the time that there is a circuit, the one for playouts is made as well.
    pub wants_playouts: Arc<AtomicBool>,
}

struct Outcome {
    /// Or why there is none.
    circuit: Result<Arc<CompiledGame>, String>,
    seconds: f64,
}

/// Dropping it stops the thread, but does not wait for that.
pub struct Grounding {
    /// `None` after a panic.
    outcome: Arc<OnceLock<Option<Outcome>>>,
    started: Instant,
    control: Control,
    refusals_left: AtomicU64,
}

impl Task {
    fn run(&self, control: &Control) -> Outcome {
        let started = Instant::now();
        let circuit = self.compile(control).map_err(|stop| match stop {
            Stop::Cutoff(Cutoff::Memory) => "that needs more memory than --memory".to_owned(),
            Stop::Cutoff(cutoff) => cutoff.reason().unwrap_or("there was no time").to_owned(),
            Stop::Fault(fault) => format!("it is possible that {}", fault.message),
        });
        Outcome { circuit, seconds: started.elapsed().as_secs_f64() }
    }

    fn compile(&self, control: &Control) -> Result<Arc<CompiledGame>, Stop> {
        let narrower = self.outgrown.as_ref().map(|compiled| &compiled.grounded);
        let steps = || match narrower {
            Some(narrower) => narrower.horizon.unwrap_or(0).saturating_mul(2),
            None => typical_length(&self.sheet, FARTHEST_FIRST_HORIZON, control).max(1),
        };
        let bounds = Bounds { horizon: self.sheet.rules.has_functions().then_some(&steps), memory: self.memory };
        let grounded = ground(&self.sheet, bounds, control)?;
        if narrower.is_some_and(|narrower| grounded.facts.len() <= narrower.facts.len()) {
            return Err(Cutoff::Limit("its play makes too many numbers".to_owned()).into());
        }
        let compiled = CompiledGame::new(Arc::clone(&self.sheet), grounded);
        if self.wants_playouts.load(Ordering::Relaxed) {
            compiled.playouts();
        }
        Ok(Arc::new(compiled))
    }
}

impl Grounding {
    /// Waits a moment for the circuit, but leaves the caller at least half of the time that `control` has.
    pub fn start(task: Task, control: &Control) -> Self {
        let refusals = host::variable(SWITCH_AFTER).and_then(|count| count.parse().ok());
        let grounding = Self {
            outcome: Arc::default(),
            started: Instant::now(),
            control: Control::default().with_timeout(None),
            refusals_left: AtomicU64::new(refusals.unwrap_or(0)),
        };
        let (patience, spent) = (control.time_left().map(|time| time / 2), ProcessorTime::now());
        if grounding.spawn(task.clone()) {
            let is_early =
                || spent.elapsed() < MOMENT && patience.is_none_or(|most| grounding.started.elapsed() < most);
            while grounding.outcome().is_none() && control.cutoff().is_none() && (refusals.is_some() || is_early()) {
                thread::park_timeout(TIME_BETWEEN_POLLS);
            }
        } else {
            // There is no second attempt, so a short clock must not cut this one off before it has had a chance.
            let control = control.renewed(patience.map(|most| most.max(2 * MOMENT)));
            grounding.outcome.get_or_init(|| Some(task.run(&control)));
        }
        grounding
    }

    /// Says whether the system has granted a thread.
    fn spawn(&self, task: Task) -> bool {
        let (outcome, control, caller) = (Arc::clone(&self.outcome), self.control.clone(), thread::current());
        let work = move || {
            let made = catch_unwind(AssertUnwindSafe(|| task.run(&control)));
            outcome.get_or_init(|| made.ok());
            caller.unpark();
        };
        thread::spawn(Role::Worker, work).is_ok()
    }

    /// Returns when grounding has ended, with or without a circuit, or when the caller will wait no longer.
    pub fn wait_while(&self, is_patient: &dyn Fn() -> bool) {
        while !self.poll() && self.failure().is_none() && is_patient() {
            thread::park_timeout(TIME_BETWEEN_POLLS);
        }
    }

    /// A panic of the thread is passed on to whoever asks.
    fn outcome(&self) -> Option<&Outcome> {
        self.outcome.get().map(|outcome| outcome.as_ref().expect("grounding does not panic"))
    }

    /// Whether there is a circuit by now. It does not wait.
    pub fn poll(&self) -> bool {
        let count_down = |left: u64| left.checked_sub(1);
        _ = self.refusals_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, count_down);
        self.circuit().is_some()
    }

    pub fn circuit(&self) -> Option<&Arc<CompiledGame>> {
        self.outcome()?.circuit.as_ref().ok().filter(|_| self.refusals_left.load(Ordering::Relaxed) == 0)
    }

    /// Why there will be no circuit.
    pub fn failure(&self) -> Option<&str> {
        self.outcome()?.circuit.as_ref().err().map(String::as_str)
    }

    /// How long it took, or has taken so far.
    pub fn seconds(&self) -> f64 {
        self.outcome().map_or_else(|| self.started.elapsed().as_secs_f64(), |outcome| outcome.seconds)
    }
}

impl Drop for Grounding {
    fn drop(&mut self) {
        self.control.interrupt();
    }
}
