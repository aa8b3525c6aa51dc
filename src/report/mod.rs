//! Turns what checking found into text for terminals, and into formats for browsers and other tools.
//!
//! Invariants: everything here returns data and prints nothing, and a user's text stays text in every format.

mod changes;
mod explanation;
pub mod json;
pub mod text;
mod values;
pub mod words;
