//! General Game Playing rulesheets: reading them, running their rules, and playing them.

mod components;
mod interpreter;
mod rules;
mod rulesheet;
mod stop;
pub(crate) mod syntax;
mod term;

pub use rulesheet::{Rulesheet, load};
pub use syntax::{Dialect, detect};
