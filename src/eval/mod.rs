//! The tree-walking evaluator: the definition of the language.

mod fault;

pub use fault::{Because, Call, Fault, Named, Round, Stop};
