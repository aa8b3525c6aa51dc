//! A transition system whose states are the canonical forms of another's.

use std::ops::ControlFlow;

use super::Orbits;
use crate::search::{Batch, Derived, Drain, Expander, Label, TransitionSystem};

pub struct Reduced<'a> {
    pub full: &'a dyn TransitionSystem,
    pub orbits: &'a Orbits<'a>,
}

impl Derived for Reduced<'_> {
    fn full(&self) -> &dyn TransitionSystem {
        self.full
    }

    fn own_expander(&self) -> Box<dyn Expander + '_> {
        Box::new(ReducedExpander { full: self.full.expander(), orbits: self.orbits })
    }
}

struct ReducedExpander<'a> {
    full: Box<dyn Expander + 'a>,
    orbits: &'a Orbits<'a>,
}

impl Expander for ReducedExpander<'_> {
    fn expand(&mut self, states: &[u64], out: &mut Batch) {
        let before = out.successors.len();
        self.full.expand(states, out);
        if self.orbits.reduce(&mut out.successors[before..]).is_err() {
            out.successors.truncate(before);
            out.cut_short = true;
        }
    }

    fn expand_in_parts(&mut self, states: &[u64], out: &mut Batch, drain: &mut Drain) {
        let (orbits, mut is_whole) = (self.orbits, true);
        self.full.expand_in_parts(states, out, &mut |part| {
            is_whole &= orbits.reduce(part).is_ok();
            if is_whole { drain(part) } else { ControlFlow::Break(()) }
        });
        if !is_whole || orbits.reduce(&mut out.successors).is_err() {
            out.successors.clear();
            out.cut_short = true;
        }
    }

    fn labelled(&mut self, state: &[u64], successors: &mut Vec<u64>, labels: &mut Vec<Label>) {
        let before = (successors.len(), labels.len());
        self.full.labelled(state, successors, labels);
        if self.orbits.reduce(&mut successors[before.0..]).is_err() {
            successors.truncate(before.0);
            labels.truncate(before.1);
        }
    }
}
