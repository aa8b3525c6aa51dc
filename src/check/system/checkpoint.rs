//! The plan for a system's checkpoint, which says in which layouts its states are.

use super::subject::{Extras, Subject};
use crate::base::control::Cutoff;
use crate::check::context::Context;
use crate::check::identity;
use crate::check::request::Checkpoints;
use crate::model::System;
use crate::packing::{Packing, Repacker, Sizing};
use crate::search::{CheckpointPlan, Repacking};
use crate::symmetry::Orbits;

/// The name under which a checkpoint's identity has the sizing. One with only the first release's layouts has none, so
/// that release resumes those, and refuses the others.
const SIZING: &str = "sizing of sets and maps";

/// The name under which it has what a reduced search assumes.
const ASSUMPTION: &str = "assumption of --reduce";

pub fn plan(Subject { context, system, packing, extras }: Subject) -> Option<CheckpointPlan> {
    let mut plan = without_layouts(context, system, extras)?;
    if !packing.is_of_format_1() {
        plan.identity.set(SIZING, serde_json::to_string(packing.sizing()).expect("plain data has a JSON form"));
    }
    Some(plan)
}

fn without_layouts(context: Context, system: &System, extras: Extras) -> Option<CheckpointPlan> {
    let Checkpoints { directory, resume, interval } = context.request.checkpoints.clone()?;
    let resume = resume || extras.is_migrated;
    let mut identity = identity::of_search(context.source, context.request, context.constants, &system.name);
    if extras.reduction.is_some_and(|reduction| reduction.plan.assumes_room()) {
        identity.set(ASSUMPTION, "that the queues have room");
    }
    Some(CheckpointPlan { directory, number: extras.number, resume, interval, identity })
}

/// Whether a checkpoint is to be resumed whose search assumed nothing.
pub fn resumes_without_assumption(context: Context, system: &System, extras: Extras) -> bool {
    let plan = without_layouts(context, system, extras).filter(|plan| plan.resume);
    let stored = plan.and_then(|plan| plan.stored_identity(context.request.peers.as_deref()));
    stored.is_some_and(|identity| identity.get(ASSUMPTION).is_none())
}

/// The sizing of the checkpoint that is to be resumed, if there is one. If that sizing cannot be read, this gives the
/// empty one, so that the search refuses the checkpoint.
pub fn stored_sizing(subject: Subject) -> Option<Sizing> {
    let identity =
        plan(subject).filter(|plan| plan.resume)?.stored_identity(subject.context.request.peers.as_deref())?;
    let stored = identity.get(SIZING).and_then(|text| serde_json::from_str(text).ok());
    Some(stored.filter(Sizing::is_valid).unwrap_or_default())
}

/// Rewrites the checkpoint of an attempt with the `old` packing for that of `subject`, or else gives it up. Tells whether
/// there is one to go on from. After an overflow or a cutoff, the old one stays.
pub fn migrate(old: &Packing, subject @ Subject { context, packing, extras, .. }: Subject) -> Result<bool, Cutoff> {
    let Some((before, after)) = plan(Subject { packing: old, ..subject }).zip(plan(subject)) else { return Ok(false) };
    let peers = context.request.peers.as_deref();
    let mut repacker = Repacker::new(old, packing);
    let orbits = extras.symmetry.map(|group| Orbits::new(group, packing, context.control));
    let repack = &mut |states: &[u64]| {
        context.control.cutoff().map_or(Ok(()), Err)?;
        let mut states = repacker.repack(states).ok_or(Cutoff::Memory)?;
        if !packing.is_portable() {
            return Err(Cutoff::Limit("a value has grown too large to pack, so it cannot go to a checkpoint".into()));
        }
        orbits.iter().try_for_each(|orbits| orbits.reduce(&mut states))?;
        Ok(states)
    };
    // Which process owns a state depends on its bits.
    let repacking = Repacking { old_words: old.words(), new_bits: packing.state_bits(), repack };
    let is_migrated = peers.is_none() && before.migrate(&after, repacking)?;
    if !is_migrated {
        before.discard(peers);
    }
    Ok(is_migrated)
}
