//! Verification conditions: the goals of an operation or a system.
//!
//! Invariant: every goal is a formula of the language itself, so the evaluator defines what it means. If no goal of
//! an operation fails, with first choices or with every choice, and the same is true of the operations whose contracts
//! it leans on, then no call of it fails either.

mod commands;
mod definedness;
mod goal;
mod loops;
mod obligations;
mod operation;
mod planner;
mod sequent;
mod system;
mod values;
mod witness;

pub use goal::{Goal, Obligation, Plan, Purpose, Scene};
pub use operation::plan_operation;
pub use sequent::Sequent;
pub use system::plan_system;
pub use witness::{Counterexample, Inspector};
