//! The symbolic search: a system's states as a decision diagram, and its actions as relations on that.
//!
//! [`cells`] cuts the state into small parts. [`execute`] runs each action and formula once for all states, which gives
//! [`terms`] over the cells, and [`translation`] collects them. From what each reads and writes comes an order of the
//! cells, in which all is translated again. [`search`] then asks the diagrams.
//!
//! Invariant: it says only in which states something fails. The evaluator says what, and confirms the way there. What
//! it cannot translate exactly it refuses, with [`Cutoff::Unsupported`].

mod cells;
mod execute;
mod search;
mod terms;
mod translation;

use std::sync::Arc;

pub use search::{Answer, End, Path, SHORTEST_UP_TO, search};

use crate::base::control::{Control, Cutoff};
use crate::diagram::Fallible;
use crate::eval::{Choices, Evaluator, Stop};
use crate::model::subtyping::parts;
use crate::model::{Formula, Model, System, Type, TypeKind, Value};

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub model: &'a Model,
    pub system: &'a System,
    /// The formula of `--find`.
    pub goal: Option<&'a Formula>,
    pub deadlock_fails: bool,
    /// In bytes.
    pub memory: Option<u64>,
    pub control: &'a Control,
}

fn unsupported(why: impl Into<String>) -> Box<Cutoff> {
    Cutoff::Unsupported(why.into()).into()
}

fn prints() -> Box<Cutoff> {
    unsupported("it has a `print` or a `printtrace`")
}

/// For the evaluator's work on a type, in which a failure is no state's.
fn cutoff_of(stop: Stop) -> Box<Cutoff> {
    match stop {
        Stop::Cut(cutoff) => match *cutoff {
            Cutoff::Limit(why) => unsupported(why),
            other => other.into(),
        },
        Stop::Fault(_) | Stop::NoOutcome => unsupported("the condition of a type fails on some value"),
    }
}

/// All values of a type, in order; `None` if they are more than `most`, or cannot be listed.
fn members(model: &Model, ty: &Type, most: usize, control: &Control) -> Fallible<Option<Arc<[Value]>>> {
    const BUDGET: u64 = 1 << 24;
    if has_any_height(ty) {
        return Ok(None);
    }
    let listed = ty.members().get().cloned().or_else(|| {
        let mut evaluator = Evaluator::new(model, Choices::First, control).terse().with_budget(BUDGET);
        evaluator.size(ty).ok().filter(|&size| size <= most as u128).and_then(|_| evaluator.members(ty).ok())
    });
    match listed.filter(|members| members.len() <= most) {
        None if let Some(cutoff) = control.cutoff() => Err(cutoff.into()),
        listed => Ok(listed),
    }
}

/// Whether the type holds terms that were just built, which no height bounds.
fn has_any_height(ty: &Type) -> bool {
    matches!(ty.kind(), TypeKind::Term(term) if term.height.is_none()) || parts(ty).iter().any(has_any_height)
}
