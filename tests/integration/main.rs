//! Tests that drive the built binary. They share one executable, which keeps linking short.

mod cases;
mod fmt;
mod generated;
mod generator;
mod support;
