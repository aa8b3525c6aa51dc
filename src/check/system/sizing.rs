//! Finds layouts with just enough room for a system's states: from a sample of them, and wider after each overflow.
//!
//! Invariant: the result of a check is never that of an attempt in which a layout was too small.

use std::time::Duration;

use super::subject::{Extras, Subject};
use super::{checkpoint, sample};
use crate::base::control::{Cutoff, Progress};
use crate::check::context::Context;
use crate::check::request::Method;
use crate::eval::Outcome;
use crate::host::clock::Instant;
use crate::model::System;
use crate::packing::{Demands, Packing, Sizing};
use crate::search::{Topic, gather};
use crate::verdict::{Check, Verdict};

/// The user is told of a new start if the attempt before it took this long.
const WORTH_A_NOTICE: Duration = Duration::from_secs(2);

/// Runs `attempt` until nothing overflows. The error is that the states cannot be laid out at all.
pub fn with_room<T>(
    context: Context,
    system: &System,
    extras: Extras,
    attempt: impl Fn(Subject) -> (Check, T),
) -> Outcome<(Check, T)> {
    let peers = context.request.peers.as_deref();
    let mut sizing = first_sizing(context, system, extras)?;
    let mut outgrown: Option<Packing> = None;
    loop {
        let (start, packing) = (Instant::now(), Packing::new(context.model, system, &sizing, context.control)?);
        let packing = packing.within(context.request.memory, must_travel(context));
        let subject = Subject { context, system, packing: &packing, extras };
        let is_migrated = match outgrown.as_ref().map_or(Ok(false), |old| checkpoint::migrate(old, subject)) {
            Err(_) if packing.demands().want_room() => {
                sizing.widen(&packing.demands());
                continue;
            }
            migrated => migrated?,
        };
        drop(outgrown.take());
        let (check, rest) = attempt(Subject { extras: Extras { is_migrated, ..extras }, ..subject });
        let ours = packing.demands();
        let can_overflow = !sizing.is_empty() || !packing.is_portable();
        let demands = match gather(peers.filter(|_| can_overflow), Topic::Sizing, ours.clone()) {
            Ok(all) => all.into_iter().collect(),
            // An overflow elsewhere would have stopped the search here too.
            Err(_) if ours.is_empty() => Demands::default(),
            Err(cutoff) => return Err(cutoff.into()),
        };
        if packing.has_lost_a_value() && !demands.want_room() {
            let void = subject.check(Verdict::Incomplete(Cutoff::Memory));
            return Ok((Check { counts: check.counts, ..void }, rest));
        }
        if demands.is_empty() || !demands.want_room() && is_failure_of_a_state(&check.verdict) {
            return Ok((check, rest));
        }
        if start.elapsed() >= WORTH_A_NOTICE {
            let goes_on = context.request.checkpoints.is_some() && peers.is_none();
            let next = if goes_on { "goes on from its checkpoint" } else { "starts again" };
            context.control.report(Progress::Notice(format!(
                "a value has outgrown its layout, so the check {next} with more room"
            )));
        }
        sizing.widen(&demands);
        outgrown = context.request.checkpoints.is_some().then_some(packing);
    }
}

/// Whether states will be read by another process.
fn must_travel(context: Context) -> bool {
    let request = context.request;
    matches!(request.method, Method::Search) && (request.checkpoints.is_some() || request.peers.is_some())
}

/// A member outside its set's type overflows, and nearly always fails a range test next. The evaluator has confirmed
/// that failure, so no wider layout is needed to find it.
fn is_failure_of_a_state(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Fails(failure) if failure.trace.as_ref().is_some_and(|run| run.loop_start.is_none()))
}

fn first_sizing(context: Context, system: &System, extras: Extras) -> Outcome<Sizing> {
    if matches!(context.request.method, Method::Replay(_)) {
        return Ok(Sizing::default());
    }
    // An orbit's canonical state depends on where the dense layouts have their bits.
    let keeps_format_1 = extras.symmetry.is_some();
    let guess = Sizing::first_guess(context.model, system, keeps_format_1, context.control);
    // Random runs store little, and are a sample themselves.
    if guess.is_empty() && !must_travel(context) || matches!(context.request.method, Method::Simulate(_)) {
        return Ok(guess);
    }
    let packing = &Packing::new(context.model, system, &guess, context.control)?;
    if guess.is_empty() && packing.is_portable() {
        return Ok(guess);
    }
    let peers = context.request.peers.as_deref();
    let stored = checkpoint::stored_sizing(Subject { context, system, packing, extras });
    if let Some(sizing) = gather(peers, Topic::Sizing, stored)?.into_iter().flatten().next() {
        return Ok(sizing);
    }
    // A reduced search tends to let all processes send before one receives, which a sample of all states seldom does.
    if let Some(sizing) = extras.reduction.and_then(|_| guess.for_busy_buffers(system)) {
        return Ok(sizing);
    }
    // How far a sample gets depends on the machine's speed, so all processes take the first one's.
    let is_first = peers.is_none_or(|peers| peers.index() == 0);
    let ours = if is_first && !guess.is_empty() {
        sample::sizing(context, system, guess, extras.symmetry.is_none())
    } else {
        guess
    };
    Ok(gather(peers, Topic::Sizing, ours)?.swap_remove(0))
}
