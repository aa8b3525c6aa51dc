//! An operation's check as native code.

use std::ops::Range;

use super::machine::{Halt, Register};
use super::tiers::{Runner, Tiers};
use super::{Job, Tier, Unsupported};
use crate::engine::worker::RangeResult;
use crate::model::OperationId;

pub struct Operation<'m>(Tiers<'m>);

/// One thread's way to check inputs.
pub struct OperationWorker<'p, 'm>(Runner<'p, 'm>);

impl<'m> Operation<'m> {
    pub fn compile(job: Job<'m>, id: OperationId, every_choice: bool) -> Result<Self, Unsupported> {
        Tiers::new(job, move |unit| unit.check_inputs(id, every_choice)).map(Self)
    }

    /// The best tier that has run so far.
    pub fn tier(&self) -> Tier {
        self.0.tier()
    }

    pub fn worker(&self) -> OperationWorker<'_, 'm> {
        OperationWorker(self.0.runner())
    }
}

impl OperationWorker<'_, '_> {
    /// Checks the inputs with these numbers, of which there must be some, all below 2^63 and the number of inputs.
    pub fn run(&mut self, inputs: Range<u64>) -> RangeResult {
        let halt = self.0.run(&[inputs.start, inputs.end]).err();
        let machine = &self.0.machine;
        // The register is stale if the code has stopped before its first instruction.
        let input = halt.map(|_| machine.get(Register::Input).clamp(inputs.start, inputs.end - 1));
        let look_at = input.filter(|_| matches!(halt, Some(Halt::Failure | Halt::Limit)));
        RangeResult { checked: machine.get(Register::Checked), look_at, cut_at: input.filter(|_| look_at.is_none()) }
    }
}
