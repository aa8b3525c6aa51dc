//! Finished code, with all that it refers to. Every thread runs it on a machine of its own.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ir::Function;
use super::machine::{Machine, Register};
use super::memo::Signature;
use super::native::Code;
use super::{Unsupported, codegen};
use crate::eval::Outcome;
use crate::model::{ProbeId, Value};

pub struct Program<'m> {
    pub code: Code,
    pub resources: Resources<'m>,
    /// The most stack that one function takes, in bytes.
    pub largest_frame: usize,
}

type Run<'m> = dyn Fn(&mut Machine<'_, 'm>, &mut [u64]) -> Outcome<()> + Send + Sync + 'm;

/// The Rust side of a run-time call.
pub struct Callback<'m> {
    pub words: usize,
    pub run: Box<Run<'m>>,
}

#[derive(Default)]
pub struct Resources<'m> {
    pub callbacks: Vec<Callback<'m>>,
    /// Boxes with negative numbers, from -1 down.
    pub constants: Vec<Value>,
    /// The code has their addresses.
    pub tables: Vec<Arc<[u64]>>,
    pub memos: Vec<Signature>,
    /// Each with the register that is set when it is reached.
    pub probes: FxHashMap<ProbeId, usize>,
    /// The words that the code may write after a test of the output's room.
    pub slack: usize,
    extra_registers: usize,
}

impl Resources<'_> {
    pub fn registers(&self) -> usize {
        Register::COUNT + self.extra_registers
    }

    /// The first of `count` registers that nothing uses yet.
    pub fn new_registers(&mut self, count: usize) -> usize {
        self.extra_registers += count;
        self.registers() - count
    }

    pub fn probe_register(&mut self, probe: ProbeId) -> usize {
        let register = self.probes.get(&probe).copied().unwrap_or_else(|| self.new_registers(1));
        self.probes.insert(probe, register);
        register
    }
}

impl<'m> Program<'m> {
    pub fn new(
        functions: &[Function],
        entries: &[usize],
        resources: Resources<'m>,
        optimise: bool,
    ) -> Result<Self, Unsupported> {
        let compiled = codegen::compile(functions, optimise)?;
        Ok(Self { largest_frame: compiled.largest_frame, code: Code::new(compiled, entries), resources })
    }
}
