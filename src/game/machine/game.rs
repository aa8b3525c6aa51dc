//! The choice between the circuit and the interpreter, which can change while a game runs.
//!
//! A game runs on the interpreter until its circuit is ready. If play goes past that circuit's horizon, it is back on the
//! interpreter until a wider one is ready. Either event makes the game *stale*: work on it is cut off, and goes on after
//! [`Game::catch_up`], with a new machine.
//!
//! Invariant: both machines give the same positions, and a step past the horizon is a cutoff, never a wrong state. So no
//! result depends on when a switch comes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::compiled::CircuitMachine;
use super::grounding::{Grounding, Task};
use super::{CompiledGame, Machine, RuleMachine};
use crate::base::control::{Control, Cutoff};
use crate::game::rulesheet::Rulesheet;
use crate::game::stop::{FaultKind, Stop};
use crate::verdict::{Engine, Stats};

/// A rulesheet made ready to run.
#[derive(Clone)]
pub struct Game {
    pub sheet: Arc<Rulesheet>,
    /// How many a player may think on.
    pub threads: usize,
    /// The circuit that its machines run.
    pub(in crate::game) compiled: Option<Arc<CompiledGame>>,
    /// The latest attempt at a circuit, unless the interpreter was asked for.
    grounding: Option<Arc<Grounding>>,
    /// What the attempts before that one took.
    earlier_seconds: f64,
    memory: Option<u64>,
    wants_playouts: Arc<AtomicBool>,
    /// How often it has switched. A machine's states mean nothing to one of a later generation.
    pub(in crate::game) generation: u32,
}

impl Game {
    pub fn new(sheet: Rulesheet, engine: Engine, memory: Option<u64>, control: &Control) -> Self {
        match engine {
            Engine::Tree => Self::interpreted(Arc::new(sheet)),
            Engine::Jit => Self::compiled(Arc::new(sheet), memory, control),
        }
    }

    pub fn interpreted(sheet: Arc<Rulesheet>) -> Self {
        let wants_playouts = Arc::default();
        Self {
            sheet,
            threads: crate::host::cores(),
            compiled: None,
            grounding: None,
            earlier_seconds: 0.0,
            memory: None,
            wants_playouts,
            generation: 0,
        }
    }

    /// It is on the interpreter at first if grounding takes more than a moment, and for good if grounding fails.
    pub fn compiled(sheet: Arc<Rulesheet>, memory: Option<u64>, control: &Control) -> Self {
        let mut game = Self { memory, ..Self::interpreted(sheet) };
        game.ground(control);
        game
    }

    /// Begins a circuit: the first, or one with twice the horizon of the last.
    fn ground(&mut self, control: &Control) {
        self.earlier_seconds = self.compile_seconds();
        let (sheet, wants_playouts) = (Arc::clone(&self.sheet), Arc::clone(&self.wants_playouts));
        let task = Task { sheet, memory: self.memory, outgrown: self.compiled.take(), wants_playouts };
        self.grounding = Some(Arc::new(Grounding::start(task, control)));
        self.compiled = self.latest_circuit().cloned();
    }

    /// The result of `job`, which is called again whenever the game has gone stale under it.
    pub fn run<T>(
        &mut self,
        control: &Control,
        mut job: impl FnMut(&Self, &Control) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        loop {
            self.catch_up(control);
            let result = job(self, &self.until_ready(control));
            if result.as_ref().is_err_and(is_for_want_of_room) {
                self.wait_for_grounding(&|| control.cutoff().is_none());
            }
            let goes_on =
                if self.is_outgrown() { control.cutoff().is_none() } else { result.is_err() && self.is_stale() };
            if !goes_on {
                return result;
            }
        }
    }

    /// Whether a circuit has become ready, or play has outgrown the one in use.
    pub(in crate::game) fn is_stale(&self) -> bool {
        self.is_outgrown() || self.awaited().is_some_and(|grounding| grounding.poll())
    }

    /// Switches, if the game is stale. All machines that it has made are then out of date.
    pub(in crate::game) fn catch_up(&mut self, control: &Control) {
        if !self.is_stale() {
            return;
        }
        self.generation += 1;
        if self.is_outgrown() {
            self.ground(control);
        } else {
            self.compiled = self.latest_circuit().cloned();
        }
    }

    /// A control for work on the interpreter, which is interrupted once there is a circuit to go on with.
    pub(in crate::game) fn until_ready(&self, control: &Control) -> Control {
        match self.awaited().cloned() {
            Some(grounding) => control.until(move || grounding.poll()),
            None => control.clone(),
        }
    }

    pub(in crate::game) fn wait_for_grounding(&self, is_patient: &dyn Fn() -> bool) {
        self.awaited().inspect(|grounding| grounding.wait_while(is_patient));
    }

    /// Has each circuit still to come made ready for playouts, too, before the game switches to it.
    pub(in crate::game) fn expect_playouts(&self) {
        self.wants_playouts.store(true, Ordering::Relaxed);
    }

    /// The attempt whose circuit the game has yet to switch to.
    fn awaited(&self) -> Option<&Arc<Grounding>> {
        self.grounding.as_ref().filter(|_| !self.is_compiled())
    }

    fn latest_circuit(&self) -> Option<&Arc<CompiledGame>> {
        self.grounding.as_ref()?.circuit()
    }

    fn is_outgrown(&self) -> bool {
        self.compiled.as_ref().is_some_and(|compiled| compiled.is_outgrown())
    }

    pub fn is_compiled(&self) -> bool {
        self.compiled.is_some()
    }

    /// Whether the circuit was asked for.
    pub(in crate::game) fn may_ground(&self) -> bool {
        self.grounding.is_some()
    }

    /// The engine that runs it by now, which need not be the one that was asked for.
    pub fn engine(&self) -> Engine {
        if self.latest_circuit().is_some() { Engine::Jit } else { Engine::Tree }
    }

    /// Why it stays on the interpreter although it was to be compiled.
    pub fn fallback(&self) -> Option<String> {
        Some(format!("the game is not grounded, as {}", self.grounding.as_ref()?.failure()?))
    }

    fn compile_seconds(&self) -> f64 {
        self.earlier_seconds + self.grounding.as_ref().map_or(0.0, |grounding| grounding.seconds())
    }

    /// The sizes of the circuit and the time to make it, or why there is none.
    pub fn stats(&self) -> Stats {
        let circuit = self.latest_circuit();
        let sizes = circuit.iter().flat_map(|compiled| compiled.sizes()).map(|(name, size)| (name, size as f64));
        let horizon = circuit.and_then(|compiled| compiled.grounded.horizon).map(|steps| ("horizon", steps as f64));
        let figures = [("compile_seconds", self.compile_seconds())].into_iter().chain(sizes).chain(horizon).collect();
        let unfinished =
            (self.may_ground() && circuit.is_none()).then(|| "the game was still being grounded".to_owned());
        Stats { fallback: self.fallback().or(unfinished), figures, ..Stats::default() }
    }

    pub(in crate::game) fn machine(&self, control: &Control) -> Box<dyn Machine> {
        match &self.compiled {
            Some(compiled) => Box::new(CircuitMachine::new(Arc::clone(compiled), control)),
            None => Box::new(RuleMachine::new(Arc::clone(&self.sheet), control)),
        }
    }
}

/// Whether the circuit may get past what has stopped the interpreter. Its states are smaller, and it keeps no tables.
fn is_for_want_of_room(stop: &Stop) -> bool {
    match stop {
        Stop::Cutoff(cutoff) => matches!(cutoff, Cutoff::Memory | Cutoff::MemoryWanted(_)),
        Stop::Fault(fault) => fault.kind == FaultKind::Runaway,
    }
}
