//! A system, and formulas of its states, as native code.

use std::cmp::Ordering;
use std::ops::{ControlFlow, RangeInclusive};
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::machine::{Machine, Register};
use super::sieve::MAX_STATES;
use super::tiers::{Runner, Tiers};
use super::translate::{Expansion, Subject};
use super::{Job, SlowPaths, Tier, Unsupported};
use crate::base::processor::at_width;
use crate::engine::Environment;
use crate::engine::tree::TreeSystem;
use crate::eval::{Choices, Evaluator};
use crate::model::{self, Action, Formula};
use crate::packing::Packing;
use crate::search::{Batch, Drain, Expander, Label, Mark, Marks, TransitionSystem, Transitions};

pub struct System<'m> {
    job: Job<'m>,
    subject: Subject<'m>,
    goal: Option<&'m Formula>,
    /// The search's program: invariants and successors, for many states at once.
    expanding: Tiers<'m>,
    /// The program that also names each transition, compiled when a trace or a graph first needs it.
    labelling: OnceLock<Option<Tiers<'m>>>,
    /// The program that does both, for a search that records its graph. Not every system has one.
    recording: OnceLock<Option<Tiers<'m>>>,
}

impl<'m> System<'m> {
    pub fn compile(
        job: Job<'m>,
        system: &'m model::System,
        packing: &'m Packing,
        goal: Option<&'m Formula>,
    ) -> Result<Self, Unsupported> {
        let subject = Subject { system, packing };
        let expanding = Tiers::new(job.clone(), move |unit| unit.expand(subject, goal, Expansion::Search))?;
        Ok(Self { job, subject, goal, expanding, labelling: OnceLock::new(), recording: OnceLock::new() })
    }

    /// The best tier that has run so far.
    pub fn tier(&self) -> Tier {
        let others = [&self.labelling, &self.recording].into_iter().filter_map(|tiers| tiers.get()?.as_ref());
        others.map(Tiers::tier).fold(self.expanding.tier(), Tier::max)
    }

    pub fn slow_paths(&self) -> Arc<SlowPaths> {
        self.job.slow_paths.clone()
    }

    /// `None` after a cutoff.
    fn labelling(&self) -> Option<&Tiers<'m>> {
        let subject = self.subject;
        let compile = || Tiers::new(self.job.clone(), move |unit| unit.expand(subject, None, Expansion::Label)).ok();
        let tiers = self.labelling.get_or_init(compile).as_ref();
        assert!(tiers.is_some() || self.job.control.cutoff().is_some(), "the same actions have been compiled before");
        tiers
    }

    fn recording(&self) -> Option<&Tiers<'m>> {
        let (subject, goal) = (self.subject, self.goal);
        let compile = || Tiers::new(self.job.clone(), move |unit| unit.expand(subject, goal, Expansion::Record)).ok();
        self.recording.get_or_init(|| compile().filter(Tiers::labels_all)).as_ref()
    }
}

impl TransitionSystem for System<'_> {
    fn state_bits(&self) -> usize {
        self.subject.packing.state_bits()
    }

    fn split_point(&self, near: RangeInclusive<usize>) -> usize {
        self.subject.packing.split_point(near)
    }

    fn actions(&self) -> usize {
        self.subject.system.counters()
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(NativeExpander {
            system: self,
            expanding: self.expanding.runner(),
            labelling: None,
            recording: None,
            places: Vec::new(),
            evaluator: None,
        })
    }

    fn compare(&self, left: &[u64], right: &[u64]) -> Ordering {
        self.subject.packing.compare(left, right)
    }

    fn is_portable(&self) -> bool {
        self.subject.packing.is_portable()
    }
}

struct NativeExpander<'p, 'm> {
    system: &'p System<'m>,
    expanding: Runner<'p, 'm>,
    labelling: Option<Runner<'p, 'm>>,
    recording: Option<Runner<'p, 'm>>,
    places: Vec<u32>,
    /// For the actions that native code does not label.
    evaluator: Option<Evaluator<'m>>,
}

/// Adds the counts and marks of the last run, whose states start at position `first` of the caller's.
fn add_findings(machine: &mut Machine, first: u32, out: &mut Batch) {
    for (total, taken) in out.transitions.iter_mut().zip(&machine.registers[Register::COUNT..]) {
        *total = total.saturating_add(taken.get());
    }
    out.deadlocks += machine.counts.iter().filter(|&&count| count == 0).count() as u64;
    machine.marks.sort_by_key(|mark| mark.index);
    machine.marks.dedup_by(|later, first| {
        let is_same = later.index == first.index;
        if is_same {
            first.marks |= later.marks;
            first.traces = first.traces.saturating_add(later.traces);
        }
        is_same
    });
    out.marks.extend(machine.marks.iter().map(|mark| Mark { index: first + mark.index, ..*mark }));
}

/// Adds the records of a run on so many states, by a counting sort on their sources. `places` is scratch memory.
///
/// Each loop has at most one look-up before a store, as the processor may hold later reads back for that store.
#[inline(always)]
fn add_records(records: &[u64], states: usize, words: usize, places: &mut Vec<u32>, edges: &mut Transitions) {
    let (records, source) =
        (records.chunks_exact(words + 2), |record: &[u64]| (record[words] >> 32) as usize % MAX_STATES);
    let Transitions { successors, labels, ends, .. } = edges;
    let (mut starts, mut end) = ([0_u32; MAX_STATES], labels.len() as u32);
    places.resize(records.len(), 0);
    for (place, record) in places.iter_mut().zip(records.clone()) {
        *place = starts[source(record)];
        starts[source(record)] = *place + 1;
    }
    ends.extend(starts[..states].iter_mut().map(|start| {
        end += std::mem::replace(start, end);
        end as usize
    }));
    places.iter_mut().zip(records.clone()).for_each(|(place, record)| *place += starts[source(record)]);
    successors.resize(end as usize * words, 0);
    labels.resize(end as usize, Label::default());
    let (successors, labels) = (&mut successors[..], &mut labels[..]);
    for (&place, record) in places.iter().zip(records) {
        let label = Label { action: record[words] as u32, instance: record[words + 1] };
        successors[place as usize * words..][..words].copy_from_slice(&record[..words]);
        labels[place as usize] = label;
    }
}

impl Expander for NativeExpander<'_, '_> {
    fn expand(&mut self, states: &[u64], out: &mut Batch) {
        for (first, chunk) in (0..).step_by(MAX_STATES).zip(states.chunks(MAX_STATES * self.system.words())) {
            if self.expanding.run(chunk).is_err() {
                out.cut_short = true;
                return;
            }
            out.successors.extend_from_slice(self.expanding.machine.output());
            add_findings(&mut self.expanding.machine, first, out);
        }
    }

    fn expand_labelled(&mut self, states: &[u64], out: &mut Batch, edges: &mut Transitions) -> bool {
        let (Some(tiers), words) = (self.system.recording(), self.system.words()) else { return false };
        let runner = self.recording.get_or_insert_with(|| tiers.runner());
        edges.needs_sorting = true;
        for (first, chunk) in (0..).step_by(MAX_STATES).zip(states.chunks(MAX_STATES * words)) {
            if super::drain::lend(&mut |_| ControlFlow::Break(()), || runner.run(chunk)).is_err() {
                return false;
            }
            at_width(
                words,
                #[inline(always)]
                |words| add_records(runner.machine.output(), chunk.len() / words, words, &mut self.places, edges),
            );
            add_findings(&mut runner.machine, first, out);
        }
        true
    }

    fn expand_in_parts(&mut self, states: &[u64], out: &mut Batch, drain: &mut Drain) {
        super::drain::lend(drain, || self.expand(states, out));
    }

    fn labelled(&mut self, state: &[u64], successors: &mut Vec<u64>, labels: &mut Vec<Label>) {
        let (system, words) = (self.system, self.system.words());
        let Some(tiers) = system.labelling() else { return };
        let runner = self.labelling.get_or_insert_with(|| tiers.runner());
        // A state that fails has been marked by `expand`, and the caller looks for a cutoff. Any other early end would
        // drop transitions unseen.
        if let Err(halt) = runner.run(&state[..words]) {
            assert!(system.job.control.cutoff().is_some(), "the transitions of a state ended early: {halt:?}");
        }
        let (unlabelled, mut others) = (&runner.machine.program.resources.unlabelled, Vec::new());
        if !unlabelled.is_empty() {
            let Job { model, reached, control, .. } = &system.job;
            let Subject { system, packing } = system.subject;
            let tree = TreeSystem { environment: Environment { model, control, reached }, system, packing, goal: None };
            let evaluator =
                self.evaluator.get_or_insert_with(|| Evaluator::new(model, Choices::Every, control).terse());
            others = records_of(tree, evaluator, unlabelled, state);
        }
        let mut records: SmallVec<[_; 32]> = runner.machine.output().chunks_exact(words + 2).collect();
        // A parameter that is taken from a set is the fastest, whatever its place.
        records.sort_by_key(|record| (record[words], record[words + 1]));
        if !others.is_empty() {
            records.extend(others.chunks_exact(words + 2));
            records.sort_by_key(|record| record[words]);
        }
        for record in records {
            successors.extend_from_slice(&record[..words]);
            labels.push(Label { action: record[words] as u32, instance: record[words + 1] });
        }
    }
}

/// The evaluator's transitions of these actions, as native code would write them.
fn records_of(tree: TreeSystem, evaluator: &mut Evaluator, actions: &[usize], state: &[u64]) -> Vec<u64> {
    let (state, mut records) = (tree.packing.unpack(state), Vec::new());
    for &action in actions {
        let _ = evaluator.transitions_of(tree.system, action, &state, &mut |transition| {
            let Label { action, instance } = tree.label(&transition);
            records.extend(tree.pack(&transition.state).into_iter().chain([action.into(), instance]));
        });
    }
    let _ = (evaluator.take_output(), evaluator.take_traces());
    records
}

/// A system's last `init`, with its constraints.
pub struct Start<'m> {
    tiers: Tiers<'m>,
    words: usize,
}

impl<'m> Start<'m> {
    pub fn compile(
        job: Job<'m>,
        system: &'m model::System,
        packing: &'m Packing,
        init: &'m Action,
    ) -> Result<Self, Unsupported> {
        let tiers = Tiers::new(job, move |unit| unit.start(Subject { system, packing }, init))?;
        Ok(Self { tiers, words: packing.words() })
    }

    /// Hands `drain` the outcomes from each of `states`, in any order and perhaps twice, and gives how many were cut.
    /// `None` if `drain` breaks, after a cutoff, or where the evaluator should look.
    pub fn run(&self, states: &[u64], drain: &mut Drain) -> Option<u64> {
        let mut runner = self.tiers.runner();
        states.chunks(MAX_STATES * self.words).try_fold(0_u64, |cut, chunk| {
            super::drain::lend(drain, || runner.run(chunk)).ok()?;
            let machine = &runner.machine;
            let has_failed = machine.marks.iter().any(|mark| mark.marks.has(Marks::FAILS));
            let goes_on = !has_failed && drain(&mut machine.output().to_vec()).is_continue();
            goes_on.then(|| cut.saturating_add(machine.registers[Register::COUNT + 1].get()))
        })
    }
}

/// Formulas of a system's states. One is true if no outcome of it is false, and what it prints is dropped.
pub struct Predicates<'m> {
    tiers: Tiers<'m>,
}

/// One thread's way to evaluate them.
pub struct PredicateWorker<'p, 'm> {
    runner: Runner<'p, 'm>,
}

impl<'m> Predicates<'m> {
    pub fn compile(
        job: Job<'m>,
        system: &'m model::System,
        packing: &'m Packing,
        formulas: Vec<&'m Formula>,
    ) -> Result<Self, Unsupported> {
        let tiers = Tiers::new(job, move |unit| unit.evaluate(Subject { system, packing }, &formulas))?;
        Ok(Self { tiers })
    }

    pub fn worker(&self) -> PredicateWorker<'_, 'm> {
        PredicateWorker { runner: self.tiers.runner() }
    }
}

impl PredicateWorker<'_, '_> {
    /// For each of `states` (laid end to end), each formula's truth, or `None` where the evaluator should look.
    /// There is no answer after a cutoff.
    pub fn evaluate(&mut self, states: &[u64]) -> Option<impl Iterator<Item = Option<bool>>> {
        self.runner.run(states).ok()?;
        Some(self.runner.machine.output().iter().map(|&answer| (answer < 2).then_some(answer == 1)))
    }
}
