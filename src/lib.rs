//! A fast checker for RISCAL specifications and General Game Playing rulesheets.

mod cli;
mod control;
mod report;
mod search;
mod source;
mod syntax;
mod check;
mod eval;
mod game;
mod lower;
mod model;
mod typing;

pub use cli::run_command_line;
mod packing;
mod jit;
