//! Native code for systems and operations, specialised to the constants.
//!
//! Invariant: native code explains nothing. It says "fine" or "look here", exactly where the evaluator would find no
//! failure or some failure, and the caller then asks the evaluator.

#[cfg(not(feature = "native"))]
pub mod absent;
mod boundary;
#[cfg(feature = "native")]
mod codegen;
mod drain;
#[cfg(feature = "native")]
pub mod executable;
mod form;
mod ir;
mod machine;
mod memo;
mod operation;
mod program;
mod sieve;
mod slow_paths;
mod system;
#[cfg(all(test, feature = "native"))]
mod tests;
mod tiers;
mod tiles;
mod trail;
mod translate;

use std::fmt;
use std::sync::Arc;

pub use operation::{Operation, OperationWorker};
pub use slow_paths::{Listed, SlowPaths};
pub use system::{Predicates, Start, System};
#[cfg(not(feature = "native"))]
pub use {absent as codegen, absent as executable};

use crate::base::control::Control;
use crate::eval::Reached;
use crate::model::Model;
pub use crate::verdict::Tier;

const ABSENT: &str = "this build has no native code";

/// Why there is no native code, in words for the user.
#[derive(Clone, Debug)]
pub struct Unsupported(pub String);

impl Unsupported {
    fn because(reason: impl fmt::Display) -> Self {
        Self(reason.to_string())
    }

    fn at_cutoff(control: &Control) -> Result<(), Self> {
        control.cutoff().map_or(Ok(()), |_| Err(Self::because("compiling was cut short")))
    }
}

/// What all native code for one check works with.
#[derive(Clone)]
pub struct Job<'m> {
    model: &'m Model,
    reached: &'m Reached,
    control: Control,
    /// The only version of the code to make. With `None`, timing decides when the optimised one is made.
    only: Option<Tuning>,
    slow_paths: Arc<SlowPaths>,
}

impl<'m> Job<'m> {
    pub fn new(model: &'m Model, reached: &'m Reached, control: &Control) -> Self {
        Self { model, reached, control: control.clone(), only: None, slow_paths: Arc::default() }
    }

    /// Runs that tier alone. If it cannot be compiled, there is no native code.
    pub fn with_tier(self, tier: Option<Tier>) -> Self {
        Self { only: tier.map(Tuning::of), ..self }
    }
}

/// How much work goes into the code. No result depends on it.
#[derive(Clone, Copy, Debug)]
struct Tuning {
    optimise: bool,
    /// The most nodes of the tree that unrolling one quantifier or loop may give.
    unroll: usize,
    /// The most nodes of an operation that is inlined.
    inline: usize,
    memoise: bool,
    /// Guards go through the [sieve].
    sifts: bool,
}

impl Tuning {
    const QUICK: Self = Self { optimise: false, unroll: 0, inline: 16, memoise: true, sifts: false };
    const OPTIMISED: Self = Self { optimise: true, unroll: 1500, inline: 600, memoise: true, sifts: true };

    fn of(tier: Tier) -> Self {
        match tier {
            Tier::Quick => Self::QUICK,
            Tier::Optimised => Self::OPTIMISED,
        }
    }
}
