//! Searches all states of a system, and explains those that the search marks.

use super::findings::{Findings, Place};
use super::slowness::Watch;
use super::starts::{InOrder, Stream};
use super::subject::{Subject, by_action};
use super::{checkpoint, ends, ltl, orbits, profile, reduce};
use crate::base::control::Cutoff;
use crate::check::context::disagreement;
use crate::check::notes::{too_many_to_count, vacuity};
use crate::engine::SystemEngine;
use crate::model::MAX_COUNT;
use crate::search::{self, End, Exploration, InitialStates, Recording, TransitionSystem};
use crate::source::{Code, Diagnostic};
use crate::symmetry::{Orbits, Reduced};
use crate::trace::{Initial, Tracer};
use crate::verdict::{Check, Counts, SearchCounts, Stats, Trace, Verdict};

pub fn search(
    subject: Subject,
    chosen: &SystemEngine,
    mut initial: Initial,
    diagnostics: &mut Vec<Diagnostic>,
) -> Check {
    let Some(symmetry) = subject.extras.symmetry else {
        return search_without_symmetry(subject, chosen, Starts::Listed(&initial), diagnostics);
    };
    if let Err(refusal) = orbits::closed_initial_states(subject, &initial, symmetry) {
        diagnostics.push(refusal);
        return subject.check(Verdict::Incomplete(Cutoff::Unsupported("the initial states are not symmetric".into())));
    }
    diagnostics.extend(orbits::without_effect(subject, symmetry));
    let canonical = &Orbits::new(symmetry, subject.packing, subject.context.control);
    match orbits::initial_forms(&initial, canonical, subject.packing.words()) {
        Ok(forms) => initial.words = forms,
        Err(cutoff) => return subject.check(Verdict::Incomplete(cutoff)),
    }
    let engine = &Reduced { full: chosen.transition_system(), orbits: canonical };
    Search { subject, chosen, engine, canonical: Some(canonical), initial: Starts::Listed(&initial) }.run(diagnostics)
}

/// The check is void if `init` turns out to fail, or to have no outcome.
pub fn search_stream(
    subject: Subject,
    chosen: &SystemEngine,
    stream: &Stream,
    diagnostics: &mut Vec<Diagnostic>,
) -> Check {
    // Each process of a cluster must see a failure for itself, before another ends the search.
    if let Some(Err(cutoff)) = subject.context.request.peers.as_ref().map(|_| stream.list(&mut |_| Ok(()))) {
        return subject.check(Verdict::Incomplete(cutoff));
    }
    search_without_symmetry(subject, chosen, Starts::Streamed(stream), diagnostics)
}

/// Only such a search may be reduced.
fn search_without_symmetry(
    subject: Subject,
    chosen: &SystemEngine,
    initial: Starts,
    diagnostics: &mut Vec<Diagnostic>,
) -> Check {
    let reduced = reduce::stubborn(subject, chosen);
    let engine = reduced.as_ref().map_or(chosen.transition_system(), |reduced| reduced);
    Search { subject, chosen, engine, canonical: None, initial }.run(diagnostics)
}

#[derive(Clone, Copy)]
enum Starts<'a, 's> {
    Listed(&'a Initial),
    Streamed(&'a Stream<'s>),
}

struct Search<'a, 's, 'e> {
    subject: Subject<'a>,
    chosen: &'a SystemEngine<'e>,
    /// That of `chosen`, or its reduction.
    engine: &'a dyn TransitionSystem,
    /// With this, the states of `engine` stand for their orbits.
    canonical: Option<&'a Orbits<'a>>,
    initial: Starts<'a, 's>,
}

impl Search<'_, '_, '_> {
    fn run(&self, diagnostics: &mut Vec<Diagnostic>) -> Check {
        let Subject { context, system, .. } = self.subject;
        let mut findings = Findings::new(self.subject);
        let initial: &dyn InitialStates = match self.initial {
            Starts::Listed(initial) => &initial.words,
            Starts::Streamed(stream) => stream,
        };
        let watch = Watch::new(self.subject, self.chosen);
        let control = &watch.listening_to(context.control);
        let explored = search::explore(self.engine, initial, &self.options(), control, &mut findings);
        let mut stats = self.stats(&explored, &watch);
        stats.notes.extend(findings.advice.note());
        diagnostics.extend((total(&explored.transitions) == MAX_COUNT).then(|| too_many_to_count(system)));
        let Findings { output, traces, found, end, .. } = findings;
        // How many a failing level reaches depends on the engine.
        let printtraces = if end.is_some() { traces.len() as u64 } else { explored.traces };
        let counted = |verdict| Check { output, printtraces, stats, ..self.counted(&explored, verdict) };

        // This is how an overflow ends a search too, so no time is spent on traces.
        if let Some(((_, state), _)) = end.as_ref().filter(|(_, seen)| seen.stop.is_none()) {
            return counted(reduce::unexplained_state(self.subject, state));
        }
        let mut tracer = Tracer::new(self.subject.tree());
        let places: Vec<Place> =
            traces.into_iter().chain(found.clone()).chain(end.iter().map(|end| end.0.clone())).collect();
        let mut traces: Vec<Trace> = match explored.paths(&places).and_then(|paths| self.traces(&mut tracer, &paths)) {
            Ok(traces) => traces,
            // A failure stands without its trace, if only time was lacking.
            Err(_) if end.is_some() && context.control.cutoff().is_some() => Vec::new(),
            Err(cutoff) => return counted(Verdict::Incomplete(context.control.cutoff().unwrap_or(cutoff))),
        };
        let failing_run = traces.pop_if(|_| end.is_some());
        let way_to_goal = traces.pop_if(|_| found.is_some());
        let graph = context.request.graph_limit.and_then(|most| {
            let is_whole = explored.end == End::Finished && explored.states <= most as u64 && self.canonical.is_none();
            let depth = failing_run.as_ref().map(Trace::length).or(is_whole.then_some(usize::MAX))?;
            tracer.graph(depth, most).ok()
        });
        let verdict = match end {
            Some((_, seen)) => {
                let untraced = "the check was cut short before it had found the way here again, so there is no trace";
                let hint = failing_run.is_none().then(|| untraced.into());
                self.subject.failure(seen, failing_run, hint).unwrap_or_else(|| disagreement(&system.name))
            }
            None => self.verdict_without_failure(&explored, found.is_some(), diagnostics),
        };
        Check { traces, found: way_to_goal, graph, ..counted(verdict) }
    }

    fn traces(&self, tracer: &mut Tracer, paths: &[Vec<Box<[u64]>>]) -> Result<Vec<Trace>, Cutoff> {
        if let Some(canonical) = self.canonical {
            return paths.iter().map(|path| tracer.trace_orbits(canonical, path)).collect();
        }
        tracer.find_starts(paths.iter().map(|path| &*path[0]))?;
        paths.iter().map(|path| tracer.trace(path)).collect()
    }

    fn options(&self) -> search::Options {
        let context = self.subject.context;
        search::Options {
            checkpoint: checkpoint::plan(self.subject),
            recording: if self.subject.system.temporal.is_empty() { Recording::Off } else { Recording::IfCheap },
            sample: profile::sample_size(self.subject),
            peers: context.request.peers.clone(),
            memory: context.request.memory.map(|memory| self.subject.packing.memory_left(memory)),
            ..context.request.search_options()
        }
    }

    /// No state that was reached fails. If those are all, the goal and the `ltl` clauses decide.
    fn verdict_without_failure(
        &self,
        explored: &Exploration,
        has_found: bool,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Verdict {
        let Subject { context, system, extras, .. } = self.subject;
        match &explored.end {
            End::Cut(cutoff) => return Verdict::Incomplete(cutoff.clone()),
            End::Refused(reason) => {
                let error = Diagnostic::error(Code::Checkpoint, reason);
                diagnostics.push(error.label(system.span, "this search did not start"));
                return Verdict::Incomplete(Cutoff::Unsupported("the search did not start".into()));
            }
            End::Stopped => return disagreement(&system.name),
            End::Finished => {}
        }
        let is_cut = self.cut(explored) > 0;
        if let Some(missed) = ends::missed_goal(context, system, extras.goal, is_cut).filter(|_| !has_found) {
            return missed;
        }
        diagnostics.extend(vacuity::of_system(
            context,
            system,
            &explored.transitions,
            explored.traces,
            extras.reduction.is_some(),
        ));
        if is_cut && !system.temporal.is_empty() {
            return ends::undecided(
                "the constraint cuts runs short, so the `ltl` clauses are not decided; the rest holds".into(),
            );
        }
        let check = |initial: &dyn InitialStates, in_order: &dyn InitialStates| {
            ltl::check(self.subject, self.engine, ltl::Starts { initial, in_order }, explored)
        };
        match self.initial {
            Starts::Listed(initial) => check(&initial.words, &initial.words),
            Starts::Streamed(stream) => check(stream, &InOrder(stream)),
        }
    }

    /// How many outcomes lay outside the constraints.
    fn cut(&self, explored: &Exploration) -> u64 {
        let at_start = match self.initial {
            Starts::Listed(initial) => initial.cut,
            Starts::Streamed(stream) => stream.cut(),
        };
        total(&[at_start, total(&explored.transitions[self.subject.system.actions.len()..])])
    }

    fn counted(&self, explored: &Exploration, verdict: Verdict) -> Check {
        let counts = Counts::Search(SearchCounts {
            states: explored.states.into(),
            transitions: total(&explored.transitions[..self.subject.system.actions.len()]).into(),
            depth: Some(explored.depth),
            deadlocks: explored.deadlocks.into(),
            cut: self.cut(explored).into(),
            actions: by_action(self.subject.system, explored.transitions.iter().map(|&count| count.min(MAX_COUNT))),
            states_by_depth: explored.states_by_depth.clone(),
            has_detours: false,
            is_reduced: self.subject.extras.reduction.is_some(),
            is_symmetric: self.canonical.is_some(),
        });
        Check { counts, ..self.subject.check(verdict) }
    }

    fn stats(&self, explored: &Exploration, watch: &Watch) -> Stats {
        let figures = vec![("store_bytes", explored.peak_bytes as f64), ("serial_seconds", explored.serial_seconds)];
        let is_profiled = self.subject.context.request.profile;
        let notes = watch.notes(explored.states, &explored.transitions, is_profiled);
        // After an overflow the search starts again, and this one's profile is not wanted.
        let profile = (is_profiled && !self.subject.packing.demands().want_room())
            .then(|| profile::profile(self.subject, self.chosen.usage().again(), explored, watch.seconds()));
        Stats { figures, notes, profile, ..Stats::default() }
    }
}

fn total(counts: &[u64]) -> u64 {
    counts.iter().copied().fold(0, u64::saturating_add).min(MAX_COUNT)
}
