//! Explicit-state search over packed states.
//!
//! It imports no language. A state is a few words, and all else that it learns comes through [`TransitionSystem`].
//! `docs/internals/state-store.md` describes the design.

mod checkpoint;
mod exploration;
mod explore;
mod frontier;
mod graph;
mod identity;
mod initial;
mod inserter;
mod observer;
mod options;
mod paths;
mod peers;
mod pool;
mod queue;
mod sample;
mod share;
mod spill;
mod store;
mod system;
#[cfg(test)]
mod tests;
mod worker;

pub use checkpoint::{CheckpointPlan, Repacking};
pub use exploration::{End, Exploration};
pub use explore::{explore, record};
pub use graph::{Edge, Graph, Recorded, Recording};
pub use identity::Identity;
pub use initial::{InitialStates, Visit};
pub use observer::{MarkedState, Next, Observer, TRACES_KEPT};
pub use options::Options;
#[cfg(any(feature = "cluster", test))]
pub use peers::{Delivery, StateBatch, owner};
pub use peers::{Peers, Topic, gather};
pub use store::{Region, scale};
pub use system::{Batch, Derived, Drain, Expander, Label, Mark, Marks, PART_WORDS, TransitionSystem, Transitions};
