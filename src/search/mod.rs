//! Searches over packed states. Nothing here knows a language.

mod checkpoint;
#[cfg(feature = "cluster")]
mod cluster;
mod exploration;
mod explore;
mod frontier;
mod graph;
mod identity;
mod observer;
mod options;
mod paths;
mod peers;
mod pool;
mod share;
mod spool;
mod store;
mod system;
mod tape;
#[cfg(test)]
mod tests;
mod worker;

pub use checkpoint::CheckpointPlan;
#[cfg(feature = "cluster")]
pub use cluster::{Cluster, Membership};
pub use exploration::{End, Exploration};
pub use explore::explore;
pub use graph::Graph;
pub use identity::Identity;
pub use observer::{MarkedState, Next, Observer, TRACES_KEPT};
pub use options::Options;
pub use peers::{Peers, Topic, gather};
pub use system::{Batch, Expander, Label, Mark, Marks, TransitionSystem};
