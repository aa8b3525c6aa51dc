//! Seeded random runs of a system. They can find a failure, but never show that there is none.
//!
//! Invariant: run number `n` depends on the seed and `n` alone, and the failing run with the least number is the one
//! reported. So the result is the same for every engine and thread count.

mod shrink;
mod walker;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::context::disagreement;
use super::trace::{Initial, Tracer};
use super::tree_system::TreeSystem;
use super::{Check, Counts, Simulation, Verdict};
use crate::control::{Cutoff, Progress};
use crate::eval::{Choices, with_deep_stack};
use crate::search::TransitionSystem;
use crate::source::Diagnostic;
use walker::{Walk, Walker};

/// How many runs a thread takes at a time.
const BLOCK: u64 = 16;

pub fn simulate(
    tree: TreeSystem,
    engine: &dyn TransitionSystem,
    initial: &Initial,
    plan: Simulation,
    check: &mut Check,
    diagnostics: &mut Vec<Diagnostic>,
) -> Verdict {
    let TreeSystem { context, system, .. } = tree;
    let runs = Runs { tree, engine, initial, plan, tally: Tally { failing: u64::MAX.into(), ..Tally::default() } };
    std::thread::scope(|scope| {
        for _ in 1..plan.runs.div_ceil(BLOCK).min(context.request.thread_count() as u64) {
            scope.spawn(|| with_deep_stack(|| runs.take_turns()));
        }
        runs.take_turns();
    });
    let failing = runs.tally.failing.load(Relaxed);
    if failing == u64::MAX {
        let (done, steps) = (runs.tally.done.load(Relaxed), runs.tally.steps.load(Relaxed));
        check.counts = Counts::Simulation { seed: plan.seed, runs: done, steps };
        let unchecked = if system.temporal.is_empty() { "" } else { ", and `ltl` clauses need `check`" };
        let found_nothing = || Cutoff::Other(format!("no run failed, but random runs prove nothing{unchecked}"));
        return Verdict::Incomplete(
            context.control.cutoff().filter(|_| done < plan.runs).unwrap_or_else(found_nothing),
        );
    }
    // A failure that was found in time is shown, however late it is now.
    let control = context.control.without_deadline();
    let tree = TreeSystem { context: super::Context { control: &control, ..context }, ..tree };
    let engine: &dyn TransitionSystem = if context.control.cutoff().is_some() { &tree } else { engine };
    let mut walker = Walker::new(engine, context.request.deadlock, &control);
    let mut walk = Walk::default();
    let explained = walker.random(&initial.words, plan, failing, &mut walk).and_then(|_| {
        check.counts = Counts::Simulation { seed: plan.seed, runs: failing + 1, steps: walk.len() as u64 };
        explain(tree, initial, &shrink::shrink(tree, &mut walker, walk, context.control), plan)
    });
    match explained {
        Ok(verdict) => verdict.unwrap_or_else(|| disagreement(&system.name, system.span, diagnostics)),
        Err(cutoff) => Verdict::Incomplete(cutoff),
    }
}

fn explain(tree: TreeSystem, initial: &Initial, walk: &Walk, plan: Simulation) -> Result<Option<Verdict>, Cutoff> {
    let mut evaluator = tree.context.evaluator(Choices::Every);
    let seen =
        tree.judge(&mut evaluator, &tree.packing.unpack(walk.last()), tree.context.request.deadlock, &mut |_| {});
    let Some(stop) = seen.stop else { return Ok(None) };
    let path: Vec<Box<[u64]>> = (0..=walk.len()).map(|position| walk.state(position).into()).collect();
    let trace = Tracer::new(tree, initial, evaluator).trace(&path)?;
    Ok(Some(tree.context.verdict(stop, |failure| {
        (failure.action, failure.trace) = (seen.action, Some(trace));
        failure.hints.push(format!("the same command with `--seed {}` repeats this", plan.seed));
    })))
}

#[derive(Default)]
struct Tally {
    handed_out: AtomicU64,
    done: AtomicU64,
    steps: AtomicU64,
    /// The least number of a run that is known to fail.
    failing: AtomicU64,
}

struct Runs<'a> {
    tree: TreeSystem<'a>,
    engine: &'a dyn TransitionSystem,
    initial: &'a Initial,
    plan: Simulation,
    tally: Tally,
}

impl Runs<'_> {
    fn take_turns(&self) {
        let (context, tally) = (self.tree.context, &self.tally);
        let mut walker = Walker::new(self.engine, context.request.deadlock, context.control);
        let (mut walk, mut unreported) = (Walk::default(), 0);
        loop {
            let first = tally.handed_out.fetch_add(BLOCK, Relaxed);
            for number in first..first + BLOCK {
                if number >= self.plan.runs.min(tally.failing.load(Relaxed)) {
                    return;
                }
                match walker.random(&self.initial.words, self.plan, number, &mut walk) {
                    Ok(true) => _ = tally.failing.fetch_min(number, Relaxed),
                    Ok(false) => {}
                    Err(_) => return,
                }
                let done = tally.done.fetch_add(1, Relaxed) + 1;
                tally.steps.fetch_add(walk.len() as u64, Relaxed);
                unreported += walk.len() + 1;
                if unreported > 1 << 16 {
                    unreported = 0;
                    context.control.report(Progress::Runs { done, total: self.plan.runs });
                }
            }
        }
    }
}
