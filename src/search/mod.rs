//! Searches over packed states. Nothing here knows a language.

mod exploration;
mod explore;
mod graph;
mod numbering;
mod observer;
mod options;
mod system;

pub use exploration::{End, Exploration};
pub use explore::explore;
pub use graph::{Edge, Graph};
pub use observer::{MarkedState, Next, Observer, TRACES_KEPT};
pub use options::Options;
pub use system::{Batch, Expander, Label, Mark, Marks, TransitionSystem};
