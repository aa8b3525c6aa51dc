//! What Windows does in its own way. Each file serves the module of the same name in [`super`].

#![allow(unsafe_code)]

pub mod atomic;
pub mod memory;
pub mod program;
pub mod signal;
#[cfg(feature = "cli")]
pub mod terminal;
