//! Searches over packed states. Nothing here knows a language.

mod system;

pub use system::{Batch, Expander, Label, Mark, Marks, TransitionSystem};
