//! A path through a system, and a place on it. Going back keeps what lies ahead, until another step is taken.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::analysis::CaseNames;
use crate::check::Context;
use crate::eval::{Choices, Stop, Transition};
use crate::model::{Model, System, Value};
use crate::trace::{Course, step_of, trace_of};
use crate::verdict::{Step, Trace, ValueNames};

/// The most initial states, or transitions from one state, that can be chosen from.
const MAX_OPTIONS: usize = 100_000;

#[derive(Clone)]
pub struct Walk {
    pub system: Rc<System>,
    /// Never empty once the walk is shown. It starts with an initial state.
    path: Vec<Transition>,
    pub position: usize,
    loop_start: Option<usize>,
    /// Whether it is at the first initial state only because nobody has chosen yet.
    pub may_start_anywhere: bool,
    pub names: ValueNames,
}

/// The ways to go on, up to the stop that ended the listing, and what was printed meanwhile.
pub struct Options {
    pub transitions: Vec<Transition>,
    /// How many further outcomes lie outside the constraints.
    pub cut: u64,
    pub stop: Option<Stop>,
    pub output: Vec<String>,
}

impl Walk {
    /// Before its first step.
    pub fn new(model: &Model, system: &System) -> Self {
        let names = CaseNames::new(model, system).in_states();
        let system = Rc::new(system.clone());
        Self { system, path: Vec::new(), position: 0, loop_start: None, may_start_anywhere: false, names }
    }

    pub fn at(self, position: usize) -> Self {
        Self { position, ..self }
    }

    pub fn state(&self) -> &[Value] {
        &self.path[self.position].state
    }

    pub fn is_empty(&self) -> bool {
        self.path.is_empty()
    }

    pub fn last_position(&self) -> usize {
        self.path.len() - 1
    }

    pub fn here(&self) -> Step {
        step_of(&self.system, &self.path[self.position], self.position == 0)
    }

    pub fn trace(&self) -> Trace {
        trace_of(&self.system, &self.path, self.loop_start)
    }

    /// Where the next step of the path leads, round a lasso too.
    pub fn ahead(&self) -> Option<usize> {
        let from = self.loop_start.filter(|_| self.position == self.last_position()).unwrap_or(self.position);
        (from < self.last_position()).then_some(from + 1)
    }

    pub fn clear(&mut self) {
        (self.path, self.position, self.loop_start) = (Vec::new(), 0, None);
    }

    pub fn take(&mut self, transition: Transition) {
        self.path.truncate(self.position + 1);
        self.path.push(transition);
        (self.position, self.loop_start, self.may_start_anywhere) = (self.last_position(), None, false);
    }

    /// The distinct initial states.
    pub fn starts(&self, context: Context) -> Options {
        self.options_from(context, None)
    }

    /// The transitions from here; on an empty path, the initial states.
    pub fn options(&self, context: Context) -> Options {
        self.options_from(context, (!self.is_empty()).then(|| self.state()))
    }

    fn options_from(&self, context: Context, state: Option<&[Value]>) -> Options {
        let listing = context.control.part();
        let mut evaluator = Context { control: &listing, ..context }.evaluator(Choices::Every);
        let (mut transitions, mut seen) = (Vec::new(), FxHashSet::default());
        let mut add = |transition: Transition| {
            if transitions.len() == MAX_OPTIONS {
                listing.interrupt();
            } else if state.is_some() || seen.insert(transition.state.clone()) {
                transitions.push(transition);
            }
        };
        let result = match state {
            Some(state) => evaluator.transitions(&self.system, state, &mut add).map(|cut| cut.iter().sum()),
            None => evaluator.initial_states(&self.system, &mut add),
        };
        let cut = result.as_ref().map_or(0, |cut| *cut);
        let stop = result.err().map(|stopped| stopped.stop).filter(|_| transitions.len() < MAX_OPTIONS);
        Options { transitions, cut, stop, output: evaluator.take_output() }
    }

    /// Makes this empty path as much of `trace` as is possible, and says whether that is all.
    pub fn follow(&mut self, context: Context, trace: &Trace) -> bool {
        let fits = &mut |number, next: &_| step_of(&self.system, next, number == 0) == trace.steps[number];
        let followed = Course::new(&self.system, None, trace.steps.len()).follow(context.environment(), fits);
        followed.path(0).into_iter().for_each(|transition| self.take(transition));
        let is_whole = followed.len() == trace.steps.len();
        self.loop_start = trace.loop_start.filter(|_| is_whole);
        is_whole
    }
}
