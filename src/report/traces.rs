//! Which of a check's traces matter, and where they run in its state graph.

use rustc_hash::FxHashMap;

use crate::verdict::{Check, Failure, Named, StateGraph, Trace, Verdict};

impl Failure {
    /// The action that fails before it has led to a state.
    pub(super) fn unfinished_action(&self) -> Option<&(String, Named)> {
        // From an assumed state, a proof names the action even if it is the trace's last step.
        let is_in_trace = self.trace.as_ref()?.length() > 0 && self.assumed.is_some();
        self.action.as_ref().filter(|_| self.fault.after.is_none() && !is_in_trace)
    }
}

impl Check {
    fn counterexample(&self) -> Option<&Trace> {
        let Verdict::Fails(failure) = &self.verdict else { return None };
        failure.trace.as_ref().filter(|trace| !trace.steps.is_empty())
    }

    /// The counterexample, or else what `--find` found, or else the first `printtrace`.
    pub(super) fn main_trace(&self) -> Option<&Trace> {
        self.counterexample().or(self.found.as_ref()).or(self.traces.first())
    }
}

impl StateGraph {
    /// The node of each step, as far as the graph has them.
    pub(super) fn path(&self, trace: &Trace) -> Vec<usize> {
        let nodes: FxHashMap<_, _> = self.states.iter().zip(0..).collect();
        trace.steps.iter().map_while(|step| nodes.get(&step.state).copied()).collect()
    }
}
