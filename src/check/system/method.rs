//! Hands a system to the method that was asked for. For all but a symbolic search, it lays out the states and lists the
//! initial ones.

use super::race::{Checked, race};
use super::starts::Stream;
use super::subject::{Extras, Subject, unsearched};
use super::{annotate, ends, reduce, replay, search, simulation, sizing, symbolic};
use crate::base::control::{Cutoff, Progress};
use crate::check::context::Context;
use crate::check::notes::many_orders;
use crate::check::request::{Method, Search};
use crate::engine::SystemEngine;
use crate::eval::Stop;
use crate::model::System;
use crate::source::{Code, Diagnostic};
use crate::trace::Initial;
use crate::verdict::{Check, Verdict};

pub fn check(context: Context, system: &System, extras: Extras, diagnostics: &mut Vec<Diagnostic>) -> Check {
    let warnings = many_orders(context, system);
    warnings.iter().for_each(|warning| context.control.report(Progress::Notice(warning.message.clone())));
    let explicit = |context: Context| reduce::check(context, system, extras, check_explicitly);
    let symbolic = |context: Context, memory| symbolic::search(context, system, extras, memory);
    let (mut check, found) = match (context.request.chosen_search(), context.request.explicit_flag()) {
        (Search::Explicit, _) => explicit(context),
        (Search::Auto, _) => race(context, explicit, symbolic),
        (Search::Symbolic, None) => symbolic(context, context.request.memory),
        (Search::Symbolic, Some(flag)) => {
            let why = format!("{flag} needs the explicit search");
            let refusal = symbolic::refusal(system, &why);
            (unsearched(context, system, Verdict::Incomplete(Cutoff::Unsupported(why))), vec![refusal])
        }
    };
    diagnostics.extend(warnings.into_iter().chain(found));
    annotate(context, system, extras.goal, &mut check);
    check
}

fn check_explicitly(context: Context, system: &System, extras: Extras) -> Checked {
    let attempt = |subject: Subject| {
        let mut found = Vec::new();
        (check_packed(subject, &mut found), found)
    };
    let (mut check, found) = sizing::with_room(context, system, extras, attempt).unwrap_or_else(|stop| {
        let found = Vec::from_iter(too_large(system, &stop));
        (unsearched(context, system, context.verdict(stop, |_| {})), found)
    });
    check.stats.search = matches!(context.request.method, Method::Search).then_some(Search::Explicit.name());
    (check, found)
}

/// The result is void if a layout overflows.
fn check_packed(subject: Subject, diagnostics: &mut Vec<Diagnostic>) -> Check {
    match subject.context.request.method {
        Method::Simulate(plan) if simulation::has_too_many_starts(subject) => simulation::simulate(subject, None, plan),
        Method::Search if let Some(stream) = Stream::new(subject) => from_stream(subject, &stream, diagnostics),
        Method::Replay(ref recordings) if replay::pins_init(subject, recordings) => replay::replay(subject, recordings),
        _ => from_initial_states(subject, diagnostics),
    }
}

fn from_initial_states(subject: Subject, diagnostics: &mut Vec<Diagnostic>) -> Check {
    let request = subject.context.request;
    let mut initial = Initial::of(subject.tree(), &request.search_options());
    let printed_by_init = std::mem::take(&mut initial.output);
    let has_any = !initial.words.is_empty();
    let mut check = match (failure_of_init(subject, &mut initial, has_any), &request.method) {
        _ if let Err(overflow) = subject.check_room() => subject.check(Verdict::Incomplete(overflow)),
        (Some(verdict), _) => subject.check(verdict),
        (None, Method::Search) => {
            let engine = SystemEngine::new(request.preference(), subject.tree());
            let check = search::search(subject, &engine, initial, diagnostics);
            engine.usage().of(check)
        }
        (None, Method::Simulate(plan)) => simulation::simulate(subject, Some(&initial), *plan),
        (None, Method::Replay(recordings)) => replay::replay(subject, recordings),
    };
    check.output.splice(0..0, printed_by_init);
    check
}

fn from_stream(subject: Subject, stream: &Stream, diagnostics: &mut Vec<Diagnostic>) -> Check {
    let (engine, mut found) = (SystemEngine::new(subject.context.request.preference(), subject.tree()), Vec::new());
    let searched = search::search_stream(subject, &engine, stream, &mut found);
    let mut check = engine.usage().of(searched);
    if let Some((mut initial, has_any)) = stream.take_summary() {
        if let Some(verdict) = failure_of_init(subject, &mut initial, has_any) {
            (check, found) = (subject.check(verdict), Vec::new());
        }
        check.output.splice(0..0, initial.output);
    }
    diagnostics.extend(found);
    check
}

fn failure_of_init(Subject { context, system, .. }: Subject, initial: &mut Initial, has_any: bool) -> Option<Verdict> {
    match initial.stop.take() {
        Some(stop) => Some(ends::failed_init(context, stop)),
        None => (!has_any).then(|| ends::no_initial_state(context, system, initial.cut > 0)),
    }
}

fn too_large(system: &System, stop: &Stop) -> Option<Diagnostic> {
    let Stop::Cut(cutoff) = stop else { return None };
    let error = Diagnostic::error(Code::TooLarge, cutoff.reason()?).label(system.span, "this system");
    Some(error.help("use smaller types for its variables, or smaller constants"))
}
