//! Checks a system's `ltl` clauses, after its safety search has held.
//!
//! Invariant: a lasso is reported only after the evaluator has confirmed its steps, its fairness and the formula's value.

mod atoms;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use super::reduce;
use super::subject::Subject;
use crate::base::control::{Cutoff, Progress};
use crate::check::context::disagreement;
use crate::eval::{Choices, Stop};
use crate::model::{System, TemporalClause};
use crate::search::{self, Exploration, Graph, InitialStates, Label, Recorded, TransitionSystem};
use crate::temporal::{self, Budget, Conditions, Lasso, Question};
use crate::trace::{EndlessRun, Tracer, letter, trace_of};
use crate::verdict::Verdict;

/// Two ways to list the initial states.
#[derive(Clone, Copy)]
pub struct Starts<'a> {
    pub initial: &'a dyn InitialStates,
    /// As `init` has them, which decides among lassos. It may be slow.
    pub in_order: &'a dyn InitialStates,
}

/// The verdict of the first clause that does not hold.
pub fn check(subject: Subject, engine: &dyn TransitionSystem, starts: Starts, explored: &Exploration) -> Verdict {
    let Subject { context, system, packing, .. } = subject;
    if system.temporal.is_empty() {
        return Verdict::Holds;
    }
    context.control.report(Progress::Started { name: format!("{} (ltl)", system.name) });
    let memory = context.request.memory.map(|memory| packing.memory_left(memory));
    let (options, refused) = (search::Options { memory, ..context.request.search_options() }, AtomicU64::new(0));
    let decide = |recorded: &Recorded| match recorded {
        Recorded::Whole(graph) => {
            let budget = Budget { memory, held: graph.bytes(), refused: &refused, control: context.control };
            let clauses = Clauses { subject, explored, graph, in_order: starts.in_order, budget };
            let first = system.temporal.iter().find_map(|clause| clauses.check(clause).transpose()).transpose();
            first.map_err(|cutoff| match refused.load(Relaxed) {
                0 => cutoff,
                _ if cutoff != Cutoff::Memory => cutoff,
                bytes => memory_wanted(subject, (2 * bytes).max(graph.bytes() + bytes_to_decide(system, explored))),
            })
        }
        Recorded::TooLarge(shortfall) => {
            let transitions = explored.transitions.iter().copied().fold(0, u64::saturating_add);
            let bytes = shortfall.memory_for(explored.states, transitions)?;
            Err(memory_wanted(subject, bytes.max(bytes / 2 + bytes_to_decide(system, explored))))
        }
        Recorded::Nothing => Err(Cutoff::Memory),
    };
    let checked = match &explored.graph {
        Recorded::Nothing => {
            search::record(engine, starts.initial, &options, context.control).and_then(|it| decide(&it))
        }
        recorded => decide(recorded),
    };
    checked.map_or_else(Verdict::Incomplete, |verdict| verdict.unwrap_or(Verdict::Holds))
}

/// About what the clauses take beside the graph.
fn bytes_to_decide(system: &System, explored: &Exploration) -> u64 {
    let of_atoms = system.temporal.iter().map(|clause| atoms::bytes(clause, explored.states)).max();
    of_atoms.unwrap_or(0) + temporal::BYTES_FOR_A_STATE * explored.states
}

/// The safety search has held, and the clauses would need so many bytes.
fn memory_wanted(Subject { context, packing, .. }: Subject, bytes: u64) -> Cutoff {
    // Values that have no layout may take their share of the limit first.
    let limit = context.request.memory.map_or(bytes, |memory| {
        (bytes as f64 * memory as f64 / packing.memory_left(memory).max(1) as f64).max(1.25 * memory as f64) as u64
    });
    let size = match limit.div_ceil(1 << 20) {
        mebibytes @ ..10_000 => format!("{mebibytes}M"),
        mebibytes => format!("{}G", mebibytes.div_ceil(1 << 10)),
    };
    Cutoff::MemoryWanted(format!(
        "safety holds: no invariant or action fails in any state; the `ltl` clauses are not decided, as they need more memory, \
         about `--memory {size}`"
    ))
}

/// The system's `fairness` clauses, as conditions on the graph's labels.
///
/// A message-driven action has one label, although `_all` is owed to each tuple of its arguments. That comes to the
/// same: a tuple is enabled only as the oldest message, and stays the oldest until the action is taken, with it.
fn conditions(system: &System, is_fair: bool, graph: &Graph) -> Conditions {
    let (mut numbers, mut strong) = (FxHashMap::default(), Vec::new());
    let condition = |label: &Label| {
        let fairness = system.actions[label.action as usize].fairness.filter(|_| is_fair)?;
        Some(*numbers.entry((label.action, fairness.each_instance.then_some(label.instance))).or_insert_with(|| {
            strong.push(fairness.strong);
            strong.len() as u32 - 1
        }))
    };
    Conditions { of_label: graph.labels().iter().map(condition).collect(), strong }
}

struct Clauses<'a> {
    subject: Subject<'a>,
    explored: &'a Exploration<'a>,
    graph: &'a Graph,
    in_order: &'a dyn InitialStates,
    budget: Budget<'a>,
}

impl Clauses<'_> {
    /// `None` if it holds.
    fn check(&self, clause: &TemporalClause) -> Result<Option<Verdict>, Cutoff> {
        let system = self.subject.system;
        let mut verdict = match atoms::evaluate(self.subject, clause, self.graph, self.budget)? {
            atoms::Atoms::FailIn(first) => {
                self.failing_atom(clause, first)?.unwrap_or_else(|| disagreement(&system.name))
            }
            atoms::Atoms::TrueIn(atoms) => {
                // A reduced graph does not show what is enabled, so all its runs count.
                let is_fair = clause.fair && self.subject.extras.reduction.is_none();
                let (conditions, threads) =
                    (&conditions(system, is_fair, self.graph), self.subject.context.request.thread_count());
                let question = Question { graph: self.graph, conditions, budget: self.budget, threads };
                match question.counterexample(&clause.formula, atoms, self.in_order)? {
                    Some(lasso) => {
                        self.confirm(clause, &lasso)?.unwrap_or_else(|| reduce::unexplained_lasso(self.subject))
                    }
                    None => return Ok(None),
                }
            }
        };
        if let Verdict::Fails(failure) = &mut verdict {
            failure.fault.name = system.name_of(clause.span).map(str::to_owned);
        }
        Ok(Some(verdict))
    }

    /// The failure in the least state of the level that `first` is in, if the evaluator sees one.
    fn failing_atom(&self, clause: &TemporalClause, first: u32) -> Result<Option<Verdict>, Cutoff> {
        let Subject { context, packing, .. } = self.subject;
        let (mut depth, mut level_end) = (0, self.explored.states_by_depth[0]);
        while level_end <= u64::from(first) {
            depth += 1;
            level_end += self.explored.states_by_depth[depth];
        }
        let mut evaluator = context.evaluator(Choices::Every);
        let mut least: Option<(Box<[u64]>, Stop)> = None;
        for state in (first..level_end as u32).map(|number| self.graph.state(number)) {
            if least.as_ref().is_none_or(|(least, _)| packing.compare(&state, least).is_lt())
                && let Err(stop) = letter(&mut evaluator, clause, &packing.unpack(&state))
            {
                least = Some((state, stop));
            }
            context.control.cutoff().map_or(Ok(()), Err)?;
        }
        let Some((state, stop)) = least else { return Ok(None) };
        let paths = self.explored.paths(&[(depth as u64, state)])?;
        let trace = Tracer::new(self.subject.tree()).trace(&paths[0])?;
        Ok(Some(context.verdict(stop, |failure| failure.trace = Some(trace))))
    }

    /// The failure that `lasso` shows, if the evaluator agrees.
    fn confirm(&self, clause: &TemporalClause, lasso: &Lasso) -> Result<Option<Verdict>, Cutoff> {
        let Subject { context, system, .. } = self.subject;
        let states: Vec<Box<[u64]>> = lasso.states.iter().map(|&state| self.graph.state(state)).collect();
        let labels: Vec<Label> = lasso.labels.iter().map(|&label| self.graph.labels()[label as usize]).collect();
        let path = &Tracer::new(self.subject.tree()).labelled_run(&states, &labels)?;
        let run = EndlessRun { system, path, loop_start: lasso.loop_start };
        let (fault, hints) = match run.breaks(clause, &mut context.evaluator(Choices::Every)) {
            Ok(Some(broken)) => broken,
            Err(Stop::Cut(cutoff)) => return Err(*cutoff),
            Ok(None) | Err(_) => return Ok(None),
        };
        let trace = trace_of(system, path, Some(lasso.loop_start));
        Ok(Some(context.verdict(fault.into(), |failure| (failure.trace, failure.hints) = (Some(trace), hints))))
    }
}
