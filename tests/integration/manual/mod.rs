//! Holds the manual to the product. `docs/internals/manual.md` says how a page marks its examples and samples.

mod links;
pub mod page;
#[cfg(unix)]
mod samples;
