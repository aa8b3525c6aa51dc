//! The breadth-first search.

use super::numbering::Numbering;
use super::observer::{FATAL, shortlist};
use super::{Batch, End, Exploration, MarkedState, Marks, Next, Observer, Options, TransitionSystem};
use crate::control::{Control, Cutoff};

/// Searches from `initial` (states laid end to end, repeats allowed).
pub fn explore<'a>(
    system: &'a dyn TransitionSystem,
    initial: &[u64],
    options: &Options,
    control: &Control,
    observer: &mut dyn Observer,
) -> Exploration<'a> {
    let words = system.words();
    let mut numbering = Numbering::new(words);
    for state in initial.chunks_exact(words) {
        numbering.number(state);
    }
    let mut expander = system.expander();
    let mut batch = Batch { transitions: vec![0; system.actions()], ..Batch::default() };
    let (mut wanted, mut traces, mut states_by_depth, mut start) = (Marks::ALL, 0, Vec::new(), 0);
    let end = loop {
        let level = start..numbering.len();
        if level.is_empty() {
            break End::Finished;
        }
        if options.max_states.is_some_and(|most| level.end as u64 > most) {
            break End::Cut(Cutoff::MaxStates);
        }
        start = level.end;
        states_by_depth.push(level.len() as u64);
        let (mut marked, mut cutoff) = (Vec::new(), None);
        for number in level {
            let deadlocks = batch.deadlocks;
            expander.expand(numbering.state(number), &mut batch);
            let (mut marks, mut reached) = (Marks::default(), 0);
            for mark in batch.marks.drain(..) {
                marks |= mark.marks;
                reached += mark.traces;
            }
            if options.stop_at_deadlock && batch.deadlocks > deadlocks && !batch.cut_short {
                marks |= Marks::DEADLOCK;
            }
            traces += u64::from(reached);
            if marks.has(wanted | FATAL) {
                marked.push(MarkedState { state: numbering.state(number).into(), marks, traces: reached });
            }
            for successor in batch.successors.chunks_exact(words) {
                numbering.number(successor);
            }
            batch.successors.clear();
            cutoff = control.cutoff().or(batch.cut_short.then_some(Cutoff::Interrupted));
            if options.memory.is_some_and(|most| numbering.bytes() as u64 > most) {
                cutoff = Some(Cutoff::Memory);
            }
            if cutoff.is_some() {
                break;
            }
        }
        let fatal = marked.iter().any(|entry| entry.marks.has(FATAL));
        if let Some(cutoff) = cutoff.filter(|_| !fatal) {
            break End::Cut(cutoff);
        }
        if !marked.is_empty() {
            shortlist(system, &mut marked);
            match observer.level(states_by_depth.len() as u64 - 1, marked) {
                Next::Continue { wanted: next } if !fatal => wanted = next,
                _ => break End::Stopped,
            }
        }
    };
    Exploration {
        end,
        states: start as u64,
        transitions: batch.transitions,
        deadlocks: batch.deadlocks,
        depth: states_by_depth.len().saturating_sub(1) as u64,
        traces,
        states_by_depth,
        peak_bytes: numbering.bytes() as u64,
        serial_seconds: 0.0,
        system,
        numbering,
    }
}
