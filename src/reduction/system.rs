//! A transition system that has only the chosen transitions of another.
//!
//! Invariant: each state that it reaches is inspected in full, so it fails, or is a deadlock, just as in the other.

use std::ops::ControlFlow;

use super::Plan;
use super::reader::Reader;
use super::stubborn::Chooser;
use crate::base::control::Control;
use crate::packing::Packing;
use crate::search::{Batch, Derived, Drain, Expander, Label, Mark, Marks, PART_WORDS, TransitionSystem, Transitions};

pub struct Stubborn<'a> {
    full: &'a dyn TransitionSystem,
    plan: &'a Plan,
    reader: Reader<'a>,
    control: &'a Control,
}

impl<'a> Stubborn<'a> {
    pub fn new(full: &'a dyn TransitionSystem, plan: &'a Plan, packing: &'a Packing, control: &'a Control) -> Self {
        Self { full, plan, reader: Reader::new(&plan.relations.cells, packing), control }
    }

    /// Those of all a state's transitions that are taken.
    fn chosen<'t>(
        &'t self,
        chooser: &'t mut Chooser,
        state: &'t [u64],
        (successors, labels): (&'t [u64], &'t [Label]),
    ) -> impl Iterator<Item = (&'t [u64], Label)> {
        let words = self.words();
        let read_after = move |position: usize, cell| self.reader.of(&successors[position * words..])(cell);
        let choices = chooser.choose(labels, self.reader.of(state), read_after);
        successors.chunks_exact(words).zip(labels.iter().copied()).zip(choices).filter(|it| it.1).map(|it| it.0)
    }
}

impl Derived for Stubborn<'_> {
    fn full(&self) -> &dyn TransitionSystem {
        self.full
    }

    fn own_expander(&self) -> Box<dyn Expander + '_> {
        let (full, chooser, (all, edges)) = (self.full.expander(), Chooser::new(self.plan), Default::default());
        Box::new(StubbornExpander { system: self, full, chooser, all, edges, run: 1 })
    }
}

struct StubbornExpander<'a> {
    system: &'a Stubborn<'a>,
    full: Box<dyn Expander + 'a>,
    chooser: Chooser<'a>,
    /// What the full system has given for the last run of states.
    all: Batch,
    edges: Transitions,
    /// How many states the full system is asked about at once.
    run: usize,
}

impl StubbornExpander<'_> {
    /// Expands the first of `states` in the full system, and gives those.
    fn expand_run<'s>(&mut self, states: &'s [u64]) -> &'s [u64] {
        loop {
            let run = &states[..states.len().min(self.run * self.system.words())];
            self.clear();
            if self.full.expand_labelled(run, &mut self.all, &mut self.edges) {
                let has_room = run.len() < states.len() && self.edges.successors.len() < PART_WORDS / 4;
                self.run <<= usize::from(has_room);
                return run;
            }
            if self.run == 1 {
                self.clear();
                self.full.expand_in_parts(run, &mut self.all, &mut |_| ControlFlow::Continue(()));
                self.full.labelled(run, &mut self.edges.successors, &mut self.edges.labels);
                self.edges.ends.push(self.edges.labels.len());
                return run;
            }
            self.run = 1;
        }
    }

    fn clear(&mut self) {
        let (mut successors, transitions) = (std::mem::take(&mut self.all.successors), vec![0; self.system.actions()]);
        successors.clear();
        self.all = Batch { successors, transitions, ..Batch::default() };
        self.edges.clear();
    }

    /// Adds the chosen transitions of the first of `states` to `chosen`, and all else of them to `out`, where they start
    /// at position `first`. Gives how many states those are.
    fn reduce_run(&mut self, states: &[u64], first: usize, out: &mut Batch, chosen: &mut Transitions) -> usize {
        let (run, words) = (self.expand_run(states), self.system.words());
        let Self { system, all, edges, chooser, .. } = self;
        let Stubborn { plan, reader, control, .. } = system;
        // A cutoff leaves transitions out without a word.
        out.cut_short |= all.cut_short || control.cutoff().is_some();
        out.deadlocks += all.deadlocks;
        let cut = out.transitions.iter_mut().zip(&all.transitions).skip(plan.actions);
        cut.for_each(|(sum, count)| *sum = sum.saturating_add(*count));
        let mut start = 0;
        for (index, (state, &end)) in (0..).zip(run.chunks_exact(words).zip(&edges.ends)) {
            if plan.relations.pools.iter().any(|pool| pool.is_overfull(reader.of(state))) {
                all.marks.push(Mark { index, marks: Marks::FAILS, traces: 0 });
            }
            if !all.marks.iter().any(|mark| mark.index == index && mark.marks.has(Marks::FAILS)) {
                let all = (&edges.successors[start * words..end * words], &edges.labels[start..end]);
                for (next, label) in system.chosen(chooser, state, all) {
                    chosen.successors.extend_from_slice(next);
                    chosen.labels.push(label);
                    out.transitions[label.action as usize] += 1;
                }
            }
            chosen.ends.push(chosen.labels.len());
            start = end;
        }
        chosen.needs_sorting |= edges.needs_sorting;
        out.marks.extend(all.marks.iter().map(|mark| Mark { index: first as u32 + mark.index, ..*mark }));
        run.len() / words
    }

    /// Goes on until all states are done, or `chosen` has too many successors and `drain` breaks.
    fn reduce(&mut self, states: &[u64], out: &mut Batch, chosen: &mut Transitions, drain: &mut Drain) {
        let (mut done, words) = (0, self.system.words());
        while done * words < states.len() && !out.cut_short {
            done += self.reduce_run(&states[done * words..], done, out, chosen);
            if chosen.successors.len() > PART_WORDS {
                out.cut_short |= drain(&mut chosen.successors).is_break();
                chosen.clear();
            }
        }
    }
}

impl Expander for StubbornExpander<'_> {
    fn expand(&mut self, states: &[u64], out: &mut Batch) {
        let mut drained = Vec::new();
        self.expand_in_parts(states, out, &mut |part| {
            drained.append(part);
            ControlFlow::Continue(())
        });
        out.successors.append(&mut drained);
    }

    fn expand_in_parts(&mut self, states: &[u64], out: &mut Batch, drain: &mut Drain) {
        let mut chosen = Transitions { successors: std::mem::take(&mut out.successors), ..Transitions::default() };
        self.reduce(states, out, &mut chosen, drain);
        out.successors = chosen.successors;
    }

    fn expand_labelled(&mut self, states: &[u64], out: &mut Batch, edges: &mut Transitions) -> bool {
        self.reduce(states, out, edges, &mut |_| ControlFlow::Break(()));
        !out.cut_short
    }

    fn labelled(&mut self, state: &[u64], successors: &mut Vec<u64>, labels: &mut Vec<Label>) {
        self.edges.clear();
        self.full.labelled(state, &mut self.edges.successors, &mut self.edges.labels);
        let all = (&self.edges.successors[..], &self.edges.labels[..]);
        for (next, label) in self.system.chosen(&mut self.chooser, state, all) {
            successors.extend_from_slice(next);
            labels.push(label);
        }
    }
}
