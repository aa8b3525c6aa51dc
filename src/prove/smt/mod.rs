//! Runs the language on unknown values, and so turns "can this fail?" into a formula over bit-vectors.
//!
//! Invariant: the formula is satisfiable whenever some run fails. Values are exact up to a run's first failure, and
//! mean nothing after it. Where a run leaves what is encoded, it counts as failing; the evaluator then does not confirm
//! it, and the answer is "not known".

mod binding;
mod call;
mod command;
mod encoder;
mod expression;
mod integers;
mod query;
mod sets;
mod solver;
mod symbolic;
mod terms;
mod types;

pub use query::{Query, UNROLLINGS};
pub use solver::{Answer, Solver, SolverKind};
