//! A program as machine code, on words of 64 bits.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

#[cfg(feature = "native")]
use super::codegen::compile;
use super::program::Program;
use super::{Circuit, Wire};
use crate::engine::executable::Executable;
use crate::host::thread::{self, Role};

/// A longer program no longer fits the instruction caches, and would not repay the time to compile it.
const MAX_GATES: usize = 40_000;
/// A program as short as this is compiled at once, which takes a few milliseconds.
const FEW_GATES: usize = 2_000;
/// To compile a gate takes about as long as to interpret it some thousand times.
const RUNS_BEFORE_COMPILING: u32 = 500;

/// A program with the quickest way to run it. A long one is interpreted until it has run often, and while a thread
/// then compiles it.
pub struct Compiled {
    pub program: Program,
    native: Option<Arc<Native>>,
}

struct Native {
    /// The same gates depth first, which is the order that keeps most values in registers.
    program: Program,
    runs: AtomicU32,
    code: OnceLock<Option<Executable>>,
}

impl Native {
    fn compile(&self) {
        self.code.get_or_init(|| compile(&self.program));
    }

    fn code_for_run(self: &Arc<Self>) -> Option<&Executable> {
        if self.code.get().is_none() && self.runs.fetch_add(1, Ordering::Relaxed) == RUNS_BEFORE_COMPILING {
            let native = Arc::clone(self);
            if thread::spawn(Role::Worker, move || native.compile()).is_err() {
                self.compile();
            }
        }
        self.code.get()?.as_ref()
    }
}

impl Compiled {
    pub fn new(circuit: &Circuit, inputs: &[Wire], outputs: &[Wire]) -> Self {
        let mut program = Program::new(circuit, inputs, outputs);
        let native = (cfg!(feature = "native") && program.gate_count() <= MAX_GATES).then(|| {
            let depth_first = Program::in_order(circuit, inputs, outputs, circuit.gates_of(outputs));
            program.slots = program.slots.max(depth_first.slots);
            Arc::new(Native { program: depth_first, runs: AtomicU32::new(0), code: OnceLock::new() })
        });
        native.iter().filter(|_| program.gate_count() <= FEW_GATES).for_each(|native| native.compile());
        Self { program, native }
    }

    pub fn run(&self, slots: &mut [u64]) {
        let slots = &mut slots[..self.program.slots()];
        let Some(code) = self.native.as_ref().and_then(Native::code_for_run) else {
            return self.program.run::<1>(slots.as_chunks_mut().0);
        };
        // SAFETY: the code touches only its program's slots, all of which `slots` has, and ignores the other arguments.
        unsafe { code.run(slots.as_mut_ptr(), std::ptr::null(), 0) };
    }
}

#[cfg(not(feature = "native"))]
fn compile(_: &Program) -> Option<Executable> {
    None
}

#[cfg(all(test, feature = "native"))]
mod tests {
    use super::*;

    #[test]
    fn a_long_program_gives_the_same_before_and_after_it_is_compiled() {
        let mut circuit = Circuit::default();
        let inputs = circuit.inputs(600);
        let outputs = circuit.count(&inputs);
        let compiled = Compiled::new(&circuit, &inputs, &outputs);
        let native = compiled.native.as_ref().unwrap();
        let mut slots = vec![0; compiled.program.slots()];
        slots[..600].iter_mut().zip(0u64..).for_each(|(slot, at)| *slot = at.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let mut check = || {
            compiled.run(&mut slots);
            for lane in 0..64 {
                let bits = slots[compiled.program.outputs()].iter().zip(0..).map(|(word, at)| (word >> lane & 1) << at);
                assert_eq!(bits.sum::<u64>(), slots[..600].iter().map(|word| word >> lane & 1).sum::<u64>());
            }
        };
        check();
        assert!(native.code.get().is_none());
        (0..RUNS_BEFORE_COMPILING).for_each(|_| check());
        assert!(native.code.wait().is_some());
        check();
    }
}
