//! Turns what checking found into text for terminals, and into formats for browsers and other tools.
//!
//! Invariants: everything here returns data and prints nothing, and a user's text stays text in every format.

mod changes;
pub mod csv;
pub mod digest;
pub mod dot;
mod execution;
pub mod explanation;
pub mod html;
pub mod itf;
pub mod json;
pub mod junit;
mod markup;
mod places;
pub mod proof;
mod sweep;
pub mod text;
mod traces;
mod validation;
pub mod values;
pub mod words;
