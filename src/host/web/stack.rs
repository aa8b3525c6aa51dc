//! What `base::stack` needs of the `stacker` crate.
//!
//! WebAssembly has two stacks. Ours is in memory, holds the variables whose address is taken, and is made large by the
//! linker. The browser's holds the rest, has about a megabyte, and cannot be measured from inside. The two grow together,
//! so whenever ours has grown by a [`SEGMENT`], the script is asked to go on with a new one of the browser's. Where it
//! cannot, a deep recursion ends the instance, and the script says so.

#![allow(unsafe_code)]

use std::cell::Cell;

const SEGMENT: usize = 256 << 10;
/// No segment begins this near the end of our stack.
const LAST_BYTES: usize = 4 << 20;

thread_local! {
    /// Where the segment ends. Before the first one, the stack counts as used up.
    static END: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// Our stack comes first in memory and grows down, so an address on it is also the number of bytes left.
#[inline(always)]
fn position() -> usize {
    let probe = 0u8;
    std::ptr::from_ref(&probe).addr()
}

#[inline(always)]
pub fn remaining_stack() -> Option<usize> {
    Some(position()).filter(|&left| left > END.get())
}

/// Runs `work` on a new segment, unless our stack is used up.
pub fn grow(_bytes: usize, mut work: impl FnMut()) {
    if position() > LAST_BYTES {
        let outer = END.replace(position() - SEGMENT);
        let mut work: &mut dyn FnMut() = &mut work;
        // SAFETY: the script passes the pointer to `resume`, and returns only after that has.
        unsafe { super::on_new_stack((&raw mut work).cast()) };
        END.set(outer);
    }
}

/// # Safety
/// `work` must be what `on_new_stack` was given, and that call must still be under way.
#[unsafe(no_mangle)]
unsafe extern "C" fn resume(work: *mut &mut dyn FnMut()) {
    // SAFETY: the caller's duty.
    unsafe { (*work)() };
    super::segment_ended();
}
