//! How an engine checks an operation's inputs, which are numbered in canonical order.

use std::ops::Range;

use crate::eval::Outcome;

/// One thread's way to check inputs.
pub trait Worker {
    /// Goes quickly through `inputs`, up to the first that fails or prints, and explains nothing.
    fn check_range(&mut self, inputs: Range<u64>) -> RangeResult;

    /// Runs one input on the evaluator, whatever the engine: whether it meets `requires`, and what it prints.
    fn explain(&mut self, input: u64) -> (Outcome<bool>, Vec<String>);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RangeResult {
    /// The inputs before `look_at` that meet `requires`.
    pub checked: u64,
    /// The first input that fails or prints.
    pub look_at: Option<u64>,
    /// The input under way at a cutoff.
    pub cut_at: Option<u64>,
}
