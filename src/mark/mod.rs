//! Marks a submission by its task: the submission gives the code, and the task all that the code is held to.
//!
//! The two files are typed apart and lowered into one model. For each contract of the task, an operation or a system is
//! then *joined* from both, and is checked or proved like any other.
//!
//! Invariant: no clause, constant or definition of a submission can make a joined check easier to pass.

mod code;
mod operation;
mod outcomes;
mod submission;
mod system;
mod task;

pub use code::Construct;
pub use task::Task;

use crate::model::FailureKind;
use crate::prove;
use crate::source::Span;
use crate::verdict::{Failure, Fault, Verdict};

/// What a teacher asks for, besides the task itself.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// With this, it is not enough to be right: the submission's invariants must prove it.
    pub proof: Option<prove::Options>,
    pub forbidden: Vec<Construct>,
}

/// Why a submission is not what the task asks for, whatever it computes.
struct Misfit {
    span: Span,
    message: String,
    help: String,
}

impl From<Misfit> for Verdict {
    fn from(Misfit { span, message, help }: Misfit) -> Self {
        let failure = Failure::from(Fault::new(FailureKind::Task, span, message));
        Self::Fails(Box::new(Failure { hints: vec![help], ..failure }))
    }
}
