//! A fast checker for RISCAL specifications and General Game Playing rulesheets.

mod control;
mod search;
mod source;
mod syntax;
mod check;
mod eval;
mod model;
