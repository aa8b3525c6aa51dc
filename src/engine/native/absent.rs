//! What stands in for `codegen` and `executable` in a build without the feature `native`: nothing compiles.

use std::convert::Infallible;

use super::Unsupported;
use super::ir::Function;
use crate::base::control::Control;

pub fn compile(_: &[Function], _entries: &[usize], _optimise: bool, _: &Control) -> Result<Executable, Unsupported> {
    Err(Unsupported::because(super::ABSENT))
}

/// There is no value of this type.
pub struct Executable {
    never: Infallible,
    pub largest_frame: usize,
}

impl Executable {
    #[allow(unsafe_code, reason = "it has the signature of the real one")]
    pub unsafe fn run(&self, _memory: *mut u64, _input: *const u64, _count: u64) -> bool {
        match self.never {}
    }
}
