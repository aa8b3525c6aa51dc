//! An operation's check on the evaluator.

use std::ops::Range;

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::engine::environment::Environment;
use crate::engine::worker::{RangeResult, Worker};
use crate::eval::{Choices, Evaluator, Outcome, Stop};
use crate::model::{OperationId, Value};

/// The inputs of an operation, and how each is run.
#[derive(Clone, Copy)]
pub struct Inputs {
    pub operation: OperationId,
    pub choices: Choices,
    /// With this, an input's number stands for a random one, and not for its place in canonical order.
    pub sample: Option<Sample>,
}

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub count: u64,
    pub seed: u64,
}

pub struct TreeWorker<'a> {
    environment: Environment<'a>,
    inputs: Inputs,
    evaluator: Evaluator<'a>,
}

impl<'a> TreeWorker<'a> {
    pub fn new(environment: Environment<'a>, inputs: Inputs) -> Self {
        Self { environment, inputs, evaluator: environment.evaluator(inputs.choices) }
    }

    pub fn arguments(&mut self, input: u64) -> Outcome<Vec<Value>> {
        let parameters = self.environment.model.operation(self.inputs.operation).parameters();
        let types = parameters.iter().map(|parameter| &parameter.ty);
        let Some(sample) = self.inputs.sample else { return self.evaluator.nth_of_all(types, input) };
        // Each input has a generator of its own, so the threads' shares do not matter.
        let start = SplitMix64::seed_from_u64(sample.seed).next_u64().wrapping_add(input);
        let mut generator = SplitMix64::seed_from_u64(SplitMix64::seed_from_u64(start).next_u64());
        types.map(|ty| self.evaluator.random(ty, &mut || generator.next_u64())).collect()
    }

    fn run(&mut self, input: u64, explains: bool) -> (Outcome<bool>, Vec<String>) {
        self.evaluator.set_explaining(explains);
        let operation = self.inputs.operation;
        let result = self.arguments(input).and_then(|arguments| self.evaluator.check_input(operation, &arguments));
        (result, self.evaluator.take_output())
    }
}

impl Worker for TreeWorker<'_> {
    fn check_range(&mut self, inputs: Range<u64>) -> RangeResult {
        let mut checked = 0;
        for input in inputs {
            match self.run(input, false) {
                (Ok(admitted), output) if output.is_empty() => checked += u64::from(admitted),
                (Err(Stop::Cut(_)), _) if self.environment.control.cutoff().is_some() => {
                    return RangeResult { checked, look_at: None, cut_at: Some(input) };
                }
                _ => return RangeResult { checked, look_at: Some(input), cut_at: None },
            }
        }
        RangeResult { checked, look_at: None, cut_at: None }
    }

    fn explain(&mut self, input: u64) -> (Outcome<bool>, Vec<String>) {
        self.run(input, true)
    }
}
