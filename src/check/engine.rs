//! The choice between native code and the evaluator.

use super::inputs::Worker;
use super::operation::Examiner;
use super::tree_system::TreeSystem;
use super::{Check, Context, Engine};
use crate::model::{Formula, OperationId, System};
use crate::packing::Packing;
use crate::search::TransitionSystem;

/// The system on the engine that was asked for. `check` records the one that is used, and why if it is another.
pub fn transition_system<'a>(
    context: Context<'a>,
    system: &'a System,
    packing: &'a Packing,
    goal: Option<&'a Formula>,
    check: &mut Check,
) -> Box<dyn TransitionSystem + 'a> {
    check.engine = Engine::Tree;
    Box::new(TreeSystem { context, system, packing, goal })
}

/// Gives `work` a way to make a worker for each thread, on the engine that was asked for.
pub fn with_workers<T>(
    context: Context,
    id: OperationId,
    check: &mut Check,
    work: impl for<'w> FnOnce(&'w (dyn Fn() -> Box<dyn Worker + 'w> + Sync)) -> T,
) -> T {
    check.engine = Engine::Tree;
    work(&|| Box::new(Examiner::new(context, id)))
}
