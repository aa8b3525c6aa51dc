//! Initial states that are too many to keep go to the search as `init` makes them, in native code where that can be.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use super::subject::Subject;
use crate::base::control::Cutoff;
use crate::engine::{Environment, Start};
use crate::eval::{ActionStop, Choices, Stop};
use crate::model::{Action, Node, System};
use crate::search::{InitialStates, Visit};
use crate::trace::Initial;

/// Initial states that the evaluator lists in so many steps are not worth compiling `init` for.
const LISTING_BUDGET: u64 = 1 << 14;
/// The evaluator hands over about this many words at a time.
const PART_WORDS: usize = 1 << 12;

pub struct Stream<'a> {
    subject: Subject<'a>,
    native: Option<Start<'a>>,
    /// Whether there has been an initial state.
    has_any: Cell<bool>,
    /// All of the initial states but their words, once `init` has come to its end or failed.
    summary: RefCell<Option<Initial>>,
}

/// Why a listing ended early.
enum Ended {
    Unwanted(Cutoff),
    Stopped(Initial),
}

impl<'a> Stream<'a> {
    /// `None` if they are few, or the check needs them all at hand to test them for symmetry.
    pub fn new(subject @ Subject { context, system, extras, .. }: Subject<'a>) -> Option<Self> {
        let request = context.request;
        // A checkpoint or a cluster goes through them before its search does, where `--max-states` would not bind.
        let is_unbounded = request.max_states.is_some() && (request.checkpoints.is_some() || request.peers.is_some());
        if extras.symmetry.is_some() || is_unbounded {
            return None;
        }
        let listed = context.evaluator(Choices::Every).with_budget(LISTING_BUDGET).initial_states(system, &mut |_| {});
        if !matches!(listed, Err(ActionStop { stop: Stop::Cut(_), .. })) {
            return None;
        }
        let constraints = system.constraints.iter().map(|clause| Node::Expr(&clause.formula));
        let mut nodes =
            system.inits.iter().flat_map(Action::nodes).chain(constraints).chain([Node::Stmt(&system.declarations)]);
        let needs_evaluator =
            system.refinements().next().is_some() || nodes.any(|node| context.model.effects_of(node).prints);
        let native = if needs_evaluator { None } else { Start::compile(request.preference(), subject.tree()) };
        Some(Self { subject, native, has_any: Cell::new(false), summary: RefCell::new(None) })
    }

    pub fn cut(&self) -> u64 {
        self.summary.borrow().as_ref().map_or(0, |summary| summary.cut)
    }

    /// `None` unless `init` has come to its end or failed. The flag says whether there is an initial state.
    pub fn take_summary(&self) -> Option<(Initial, bool)> {
        Some((self.summary.take()?, self.has_any.get()))
    }

    fn on_evaluator(&self, system: &System, visit: &mut Visit) -> Result<Initial, Ended> {
        let tree = self.subject.tree();
        let listing = tree.environment.control.part();
        let mut evaluator = Environment { control: &listing, ..tree.environment }.evaluator(Choices::Every);
        let (mut words, mut wanted) = (Vec::new(), Ok(()));
        let listed = evaluator.initial_states(system, &mut |start| {
            words.extend_from_slice(&tree.pack(&start.state));
            if words.len() >= PART_WORDS && wanted.is_ok() {
                wanted = self.subject.check_room().and_then(|()| visit(&words)).inspect_err(|_| listing.interrupt());
                words.clear();
            }
        });
        wanted.map_err(Ended::Unwanted)?;
        let summary = Initial { output: evaluator.take_output(), ..Initial::default() };
        match listed {
            Ok(cut) => self
                .subject
                .check_room()
                .and_then(|()| visit(&words))
                .map(|()| Initial { cut, ..summary })
                .map_err(Ended::Unwanted),
            Err(stopped) => Err(Ended::Stopped(Initial { stop: Some(stopped), ..summary })),
        }
    }

    /// The evaluator runs all that comes before the last `init`, and explains what stops either.
    fn natively(&self, native: &Start, visit: &mut Visit) -> Result<Initial, Ended> {
        let Subject { context, system, .. } = self.subject;
        let mut before = System { constraints: Vec::new(), ..system.clone() };
        before.inits.pop();
        let (mut cut, mut wanted) = (0_u64, Ok(()));
        let listed = self.on_evaluator(&before, &mut |states| {
            let more = native.run(states, &mut |part| {
                wanted = visit(part);
                if wanted.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            more.map(|more| cut = cut.saturating_add(more)).ok_or(Cutoff::Interrupted)
        });
        if listed.is_ok() {
            return Ok(Initial { cut, ..Initial::default() });
        }
        let has_time = context.control.cutoff().map_or(Ok(()), Err);
        wanted.and(has_time).and_then(|()| self.subject.check_room()).map_err(Ended::Unwanted)?;
        // Native code also stops at a limit that the evaluator does not have, so this lists what is missing.
        self.on_evaluator(system, visit)
    }
}

/// The same states, in the order of `init`'s outcomes.
pub struct InOrder<'a, 's>(pub &'a Stream<'s>);

impl InitialStates for InOrder<'_, '_> {
    fn list(&self, visit: &mut Visit) -> Result<(), Cutoff> {
        let Subject { context, system, .. } = self.0.subject;
        match self.0.on_evaluator(system, visit) {
            Ok(_) => Ok(()),
            Err(Ended::Unwanted(cutoff)) => Err(cutoff),
            Err(Ended::Stopped(Initial { stop: Some(ActionStop { stop: Stop::Cut(cutoff), .. }), .. })) => {
                Err(context.control.cutoff().unwrap_or(*cutoff))
            }
            Err(Ended::Stopped(_)) => Err(Cutoff::Bug("`init` fails on the evaluator alone".into())),
        }
    }
}

impl InitialStates for Stream<'_> {
    fn list(&self, visit: &mut Visit) -> Result<(), Cutoff> {
        let visit: &mut Visit = &mut |states| {
            self.has_any.set(self.has_any.get() || !states.is_empty());
            visit(states)
        };
        let listed = match &self.native {
            Some(native) => self.natively(native, visit),
            None => self.on_evaluator(self.subject.system, visit),
        };
        let (summary, result) = match listed {
            Ok(summary) => (summary, Ok(())),
            Err(Ended::Stopped(summary)) => {
                (summary, Err(Cutoff::Inconclusive("`init` did not come to its end".into())))
            }
            Err(Ended::Unwanted(cutoff)) => return Err(cutoff),
        };
        self.summary.replace(Some(summary));
        result
    }
}
