//! Runs the symbolic search, and has the evaluator confirm and explain what it finds.

use super::ends;
use super::race::Checked;
use super::subject::{Extras, unsearched};
use crate::base::control::Cutoff;
use crate::check::context::Context;
use crate::check::notes::vacuity;
use crate::check::request::Search;
use crate::engine::tree::{Inspection, Properties};
use crate::eval::Choices;
use crate::model::build::{assign, block, let_in, literal};
use crate::model::{System, Value};
use crate::source::{Code, Diagnostic};
use crate::symbolic::{self, Answer, End, Path, Question};
use crate::trace::{Course, trace_of};
use crate::verdict::{Check, Counts, Stats, Trace, Verdict};

pub fn search(context: Context, system: &System, extras: Extras, memory: Option<u64>) -> Checked {
    let Context { model, control, request, .. } = context;
    let question = Question { model, system, goal: extras.goal, deadlock_fails: request.deadlock, memory, control };
    let mut answer = symbolic::search(question);
    let mut confirmation = Confirmation { context, system, extras, found: None, diagnostics: Vec::new() };
    let verdict = confirmation.verdict(&mut answer).unwrap_or_else(Verdict::Incomplete);
    let Confirmation { found, mut diagnostics, .. } = confirmation;
    if let Verdict::Incomplete(Cutoff::Unsupported(why)) = &verdict {
        diagnostics.push(refusal(system, why));
    }
    let figures = vec![("diagram_bytes", answer.peak_bytes as f64)];
    let stats = Stats { figures, search: Some(Search::Symbolic.name()), ..Stats::default() };
    let (counts, output) = (Counts::Search(answer.counts), answer.output);
    (Check { counts, output, found, stats, ..unsearched(context, system, verdict) }, diagnostics)
}

pub fn refusal(system: &System, why: &str) -> Diagnostic {
    Diagnostic::error(Code::Usage, format!("`{}` cannot be searched symbolically: {why}", system.name))
        .label(system.span, "this system")
        .help("leave out `--search symbolic`")
}

struct Confirmation<'a> {
    context: Context<'a>,
    system: &'a System,
    extras: Extras<'a>,
    found: Option<Trace>,
    diagnostics: Vec<Diagnostic>,
}

impl Confirmation<'_> {
    fn verdict(&mut self, answer: &mut Answer) -> Result<Verdict, Cutoff> {
        let Self { context, system, extras, .. } = *self;
        let is_cut = !answer.counts.cut.is_zero();
        if let Some(path) = &answer.found {
            // A state whose invariants fail is not asked for the goal.
            match (self.inspect(path), &answer.end) {
                (Inspection { is_goal: true, .. }, _) => self.found = Some(self.trace(path)?),
                (Inspection { stop: Some(_), .. }, End::Fails(failing, _)) if failing == path => {}
                _ => return Err(self.disagreement()),
            }
        }
        match std::mem::take(&mut answer.end) {
            End::Cut(cutoff) => Err(cutoff),
            End::InitFails(stop) => Ok(ends::failed_init(context, stop)),
            End::Fails(path, doubt) => {
                let failure = ends::failed_state(context, self.inspect(&path), Some(self.trace(&path)?), None);
                failure.ok_or_else(|| doubt.map_or_else(|| self.disagreement(), |why| Cutoff::Unsupported(why.into())))
            }
            End::Finished if answer.counts.states.is_zero() => {
                // The explicit search does not begin then, and counts nothing.
                answer.counts.cut = Default::default();
                Ok(ends::no_initial_state(context, system, is_cut))
            }
            End::Finished => {
                answer.probes.iter().for_each(|&probe| context.reached.set(probe));
                if let Some(missed) =
                    ends::missed_goal(context, system, extras.goal, is_cut).filter(|_| self.found.is_none())
                {
                    return Ok(missed);
                }
                let taken: Vec<u64> = answer.is_enabled.iter().copied().map(u64::from).collect();
                self.diagnostics.extend(vacuity::of_system(context, system, &taken, 0, false));
                Ok(Verdict::Holds)
            }
        }
    }

    /// The path's last state.
    fn inspect(&self, path: &Path) -> Inspection {
        let Self { context, system, extras, .. } = *self;
        let properties = Properties { system, goal: extras.goal, deadlock_fails: context.request.deadlock };
        properties.inspect(&mut context.evaluator(Choices::Every), &path.states[path.states.len() - 1], &mut |_| {})
    }

    fn trace(&self, path: &Path) -> Result<Trace, Cutoff> {
        let (environment, states) = (self.context.environment(), &path.states);
        let pinned = path.arguments.as_ref().map(|arguments| with_init_pinned(self.system, arguments));
        let start = Course::new(pinned.as_ref().unwrap_or(self.system), None, 1);
        let mut steps = start.confirm(environment, &mut |_, next| next.state == states[0])?;
        if let Some(arguments) = &path.arguments {
            steps[0].arguments = arguments.clone();
        }
        let course = Course::new(self.system, Some(&states[0]), states.len() - 1);
        steps.extend(course.confirm(environment, &mut |number, next| next.state == states[number + 1])?);
        Ok(trace_of(self.system, &steps, None))
    }

    fn disagreement(&self) -> Cutoff {
        let name = &self.system.name;
        let bug = || Cutoff::Bug(format!("the symbolic search and the evaluator disagree about `{name}`"));
        self.context.control.cutoff().unwrap_or_else(bug)
    }
}

/// The system whose one `init` has no parameters, but runs with these values for them.
fn with_init_pinned(system: &System, arguments: &[Value]) -> System {
    let mut pinned = system.clone();
    let init = &mut pinned.inits[0];
    for (parameter, argument) in std::mem::take(&mut init.parameters).into_iter().zip(arguments) {
        let (span, body) = (init.span, init.body.clone());
        let value = literal(argument.clone(), system.frame[parameter.index()].ty.clone(), span);
        init.guard = init.guard.take().map(|guard| let_in(parameter, value.clone(), guard, span));
        init.body = block(vec![assign(parameter, Vec::new(), value, span), body], span);
    }
    pinned
}
