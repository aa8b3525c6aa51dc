//! Tests that drive the built binary. They share one executable, which keeps linking short.

mod cases;
mod command_line;
mod fmt;
mod generated;
mod generator;
mod large;
mod library;
mod reports;
mod support;
mod terminal;
