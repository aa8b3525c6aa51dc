//! A system on the evaluator, as the search sees it.

use std::cmp::Ordering;
use std::ops::{ControlFlow, RangeInclusive};

use super::inspection::Properties;
use crate::base::control::Control;
use crate::base::stack::with_deep_stack;
use crate::engine::environment::Environment;
use crate::eval::{Choices, Evaluator, Stop, Transition};
use crate::model::{Formula, System, Value};
use crate::packing::Packing;
use crate::search::{Batch, Drain, Expander, Label, Mark, Marks, PART_WORDS, TransitionSystem, Transitions};

#[derive(Clone, Copy)]
pub struct TreeSystem<'a> {
    pub environment: Environment<'a>,
    pub system: &'a System,
    pub packing: &'a Packing,
    pub goal: Option<&'a Formula>,
}

impl<'a> TreeSystem<'a> {
    pub fn properties(&self, deadlock_fails: bool) -> Properties<'a> {
        Properties { system: self.system, goal: self.goal, deadlock_fails }
    }

    pub fn pack(&self, state: &[Value]) -> Box<[u64]> {
        let mut words = Vec::with_capacity(self.packing.words());
        self.push(state, &mut words);
        words.into()
    }

    /// Arguments that have no number get a handle in its place.
    pub fn label(&self, transition: &Transition) -> Label {
        let handle = || self.packing.handle(&Value::tuple(transition.arguments.iter().cloned()));
        Label { action: transition.action as u32, instance: transition.instance.unwrap_or_else(handle) }
    }

    /// False after an overflow.
    fn push(&self, state: &[Value], words: &mut Vec<u64>) -> bool {
        let start = words.len();
        words.resize(start + self.packing.words(), 0);
        self.packing.pack(state, &mut words[start..])
    }
}

impl TransitionSystem for TreeSystem<'_> {
    fn state_bits(&self) -> usize {
        self.packing.state_bits()
    }

    fn split_point(&self, near: RangeInclusive<usize>) -> usize {
        self.packing.split_point(near)
    }

    fn actions(&self) -> usize {
        self.system.counters()
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        let Environment { model, control, reached } = self.environment;
        let control = control.part();
        let mut evaluator = Evaluator::new(model, Choices::Every, &control).recording(reached);
        evaluator.set_explaining(false);
        Box::new(TreeExpander { tree: *self, evaluator, control })
    }

    fn compare(&self, left: &[u64], right: &[u64]) -> Ordering {
        self.packing.compare(left, right)
    }

    fn is_portable(&self) -> bool {
        self.packing.is_portable()
    }
}

struct TreeExpander<'a> {
    tree: TreeSystem<'a>,
    evaluator: Evaluator<'a>,
    /// The evaluator's. It is interrupted to stop in the middle of a state.
    control: Control,
}

impl TreeExpander<'_> {
    fn expand_one(
        &mut self,
        (index, state): (u32, &[u64]),
        out: &mut Batch,
        mut drain: Option<&mut Drain>,
        mut edges: Option<&mut Transitions>,
    ) {
        let (tree, mut has_transition, mut fits) = (self.tree, false, true);
        let found =
            tree.properties(false).inspect(&mut self.evaluator, &tree.packing.unpack(state), &mut |transition| {
                transition.orders.add_to(&mut out.transitions[transition.action]);
                has_transition = true;
                edges.iter_mut().for_each(|edges| edges.labels.push(tree.label(&transition)));
                fits &= tree.push(&transition.state, &mut out.successors);
                if let Some(drain) = drain.as_mut().filter(|_| out.successors.len() > PART_WORDS) {
                    if drain(&mut out.successors).is_break() {
                        out.cut_short = true;
                        self.control.interrupt();
                    }
                    out.successors.clear();
                }
            });
        self.control.resume();
        edges.into_iter().for_each(|edges| edges.ends.push(edges.labels.len()));
        // A limit of size is marked as a failure is, so that running the state again names it.
        out.cut_short |= matches!(found.stop, Some(Stop::Cut(_))) && tree.environment.control.cutoff().is_some();
        out.deadlocks += u64::from(found.stop.is_none() && !has_transition && found.cut.is_empty());
        out.transitions[tree.system.actions.len()..]
            .iter_mut()
            .zip(&found.cut)
            .for_each(|(sum, cut)| *sum = sum.saturating_add(*cut));
        let mut marks = Marks::default();
        for (applies, mark) in [
            (found.stop.is_some() || !fits, Marks::FAILS),
            (!found.output.is_empty(), Marks::PRINTS),
            (found.traces > 0, Marks::TRACES),
            (found.is_goal, Marks::FOUND),
        ] {
            marks |= if applies { mark } else { Marks::default() };
        }
        if marks != Marks::default() && !out.cut_short {
            out.marks.push(Mark { index, marks, traces: found.traces.try_into().unwrap_or(u32::MAX) });
        }
    }

    /// `edges` gets all but the successors.
    fn expand_each(
        &mut self,
        states: &[u64],
        out: &mut Batch,
        mut drain: Option<&mut Drain>,
        mut edges: Option<&mut Transitions>,
    ) {
        with_deep_stack(|| {
            for state in (0..).zip(states.chunks_exact(self.tree.packing.words())) {
                self.expand_one(state, out, drain.as_deref_mut(), edges.as_deref_mut());
                if out.cut_short {
                    return;
                }
            }
        });
    }
}

impl Expander for TreeExpander<'_> {
    fn expand(&mut self, states: &[u64], out: &mut Batch) {
        self.expand_each(states, out, None, None);
    }

    fn expand_in_parts(&mut self, states: &[u64], out: &mut Batch, drain: &mut Drain) {
        self.expand_each(states, out, Some(drain), None);
    }

    fn expand_labelled(&mut self, states: &[u64], out: &mut Batch, edges: &mut Transitions) -> bool {
        self.expand_each(states, out, Some(&mut |_| ControlFlow::Break(())), Some(edges));
        std::mem::swap(&mut out.successors, &mut edges.successors);
        !out.cut_short
    }

    fn labelled(&mut self, state: &[u64], successors: &mut Vec<u64>, labels: &mut Vec<Label>) {
        let tree = self.tree;
        // A failure here has been marked by `expand`, and a cutoff is the caller's to see.
        let _ = self.evaluator.transitions(tree.system, &tree.packing.unpack(state), &mut |transition| {
            labels.push(tree.label(&transition));
            tree.push(&transition.state, successors);
        });
        self.evaluator.take_output();
        self.evaluator.take_traces();
    }
}
