//! Chooses and runs the checks, and returns a [`Report`].

mod outcome;
mod request;

pub use outcome::*;
pub use request::{Define, Request, Sample};
