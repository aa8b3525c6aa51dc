//! Tiered compilation: a program starts as code that is quick to make, and moves to code that is quick to run.
//!
//! The optimised tier is compiled once the quick one has run for a few times as long as its own compilation took. A run
//! that is under way then starts again, as it does when it needs a larger stack. That is safe, since a run has no
//! effect but its result.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::machine::{Halt, Machine};
use super::program::Program;
use super::translate::Unit;
use super::{Job, Tier, Tuning, Unsupported};
use crate::base::stack;
use crate::host::clock::Instant;

/// The quick tier runs for this many times as long as it took to compile, and at least for the time below.
const QUICK_TIME_FACTOR: u32 = 2;
const MIN_QUICK_TIME: Duration = Duration::from_millis(2);
/// Stack that generated code leaves to host calls.
const RESERVE: usize = 512 << 10;
/// The stack for a recursion that the thread's own is too small for. Only what is used of it takes memory.
const DEEP_STACK: usize = 1 << 30;
/// The stack for a translation, which recurses over the tree. Under a cap on address space, a worker has less.
const COMPILER_STACK: usize = 32 << 20;

type Translate<'m> = dyn Fn(&mut Unit<'m>) + Send + Sync + 'm;

pub struct Tiers<'m> {
    job: Job<'m>,
    translate: Box<Translate<'m>>,
    first: Program<'m>,
    /// `None` inside if it could not be compiled, or if the job asks for one tier alone, which is then in `first`.
    optimised: OnceLock<Option<Program<'m>>>,
    quick_time: Duration,
    /// Nanoseconds that the quick tier has run, on all threads.
    spent: AtomicU64,
}

impl<'m> Tiers<'m> {
    pub fn new(job: Job<'m>, translate: impl Fn(&mut Unit<'m>) + Send + Sync + 'm) -> Result<Self, Unsupported> {
        // To refuse here, and in `tier_up`, keeps the translator out of such a build.
        if cfg!(not(feature = "native")) {
            return Err(Unsupported::because(super::ABSENT));
        }
        let began = Instant::now();
        let first = build(&job, &translate, job.only.unwrap_or(Tuning::QUICK))?;
        let optimised = if job.only.is_some() { OnceLock::from(None) } else { OnceLock::new() };
        let quick_time = MIN_QUICK_TIME.max(QUICK_TIME_FACTOR * began.elapsed());
        Ok(Self { job, translate: Box::new(translate), first, optimised, quick_time, spent: AtomicU64::new(0) })
    }

    /// The best tier that has been compiled, and so has run if anything has.
    pub fn tier(&self) -> Tier {
        let is_forced = self.job.only.is_some_and(|tuning| tuning.optimise);
        if is_forced || self.optimised.get().is_some_and(Option::is_some) { Tier::Optimised } else { Tier::Quick }
    }

    /// Whether the program leaves no action to the evaluator.
    pub fn labels_all(&self) -> bool {
        self.first.resources.unlabelled.is_empty()
    }

    pub fn runner(&self) -> Runner<'_, 'm> {
        Runner { tiers: self, machine: Machine::new(&self.first, &self.job), is_final: false, is_deep: false }
    }
}

fn build<'m>(job: &Job<'m>, translate: &Translate<'m>, tuning: Tuning) -> Result<Program<'m>, Unsupported> {
    let mut unit = Unit::new(job, tuning);
    translate(&mut unit);
    unit.finish()
}

/// One thread's way to run the best tier there is.
pub struct Runner<'p, 'm> {
    tiers: &'p Tiers<'m>,
    /// It has the results of the last run.
    pub machine: Machine<'p, 'm>,
    /// No better tier will come.
    is_final: bool,
    /// A run has used up the thread's stack, so each gets a deep one.
    is_deep: bool,
}

impl Runner<'_, '_> {
    /// Runs on states or on a range of inputs.
    pub fn run(&mut self, input: &[u64]) -> Result<(), Halt> {
        loop {
            let result = if self.is_final { self.run_once(input) } else { self.run_timed(input) };
            match result {
                Err(Halt::TierUp) => self.tier_up(),
                Err(Halt::Stack) if !self.is_deep => self.is_deep = true,
                _ => return result,
            }
        }
    }

    fn run_timed(&mut self, input: &[u64]) -> Result<(), Halt> {
        let spent = Duration::from_nanos(self.tiers.spent.load(Ordering::Relaxed));
        let left = self
            .tiers
            .quick_time
            .checked_sub(spent)
            .filter(|_| self.tiers.optimised.get().is_none())
            .ok_or(Halt::TierUp)?;
        let began = Instant::now();
        self.machine.tier_up_at = Some(began + left);
        let result = self.run_once(input);
        self.tiers.spent.fetch_add(began.elapsed().as_nanos() as u64, Ordering::Relaxed);
        result
    }

    fn tier_up(&mut self) {
        let Tiers { job, translate, first, optimised, .. } = self.tiers;
        let compile = || if cfg!(feature = "native") { build(job, translate, Tuning::OPTIMISED).ok() } else { None };
        let optimised = optimised.get_or_init(|| stack::try_with_room(COMPILER_STACK, COMPILER_STACK, compile).ok()?);
        self.machine = Machine::new(optimised.as_ref().unwrap_or(first), job);
        self.is_final = true;
    }

    fn run_once(&mut self, input: &[u64]) -> Result<(), Halt> {
        let frames = 2 * self.machine.program.code.largest_frame;
        let size = if self.is_deep { stack::affordable(DEEP_STACK) } else { 16 * RESERVE };
        let (needed, reserve) = (if self.is_deep { size } else { 2 * RESERVE }, RESERVE.max(size / 16));
        let run = || self.machine.run(input, reserve + frames);
        stack::with_room(needed + frames, size + 2 * frames, run)
    }
}
