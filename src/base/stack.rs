//! Room for deep recursion: a thread with a large stack for each job, and further segments of stack on demand.
//!
//! Under a cap on address space the stacks are smaller, and a segment may be refused.

use std::panic::{self, AssertUnwindSafe};

use crate::host::memory;
use crate::host::thread::{self, Role};
#[cfg(target_family = "wasm")]
use crate::host::web::stack as stacker;

/// What one level of a recursion may need, with all that it calls.
const RED_ZONE: usize = 1 << 20;

/// Runs a whole job. Nesting is limited, but at that limit the passes over a tree need more than a main thread has.
pub fn on_deep_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    thread::scope(|scope| match thread::spawn_scoped(scope, Role::Driver, &work) {
        Ok(driver) => driver.join().unwrap_or_else(|payload| panic::resume_unwind(payload)),
        Err(_) => on_segment(Role::Driver.stack_bytes(), &work).unwrap_or_else(|work| work()),
    })
}

/// Runs `work` with the stack of a worker if it can be had, so that a recursion in it seldom has to get more.
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    let bytes = Role::Worker.stack_bytes();
    try_with_room(bytes / 4, bytes, work).unwrap_or_else(|work| work())
}

/// Runs one level of a recursion that cannot fail, on a new segment if this one is nearly used up.
#[inline]
pub fn deeper<T>(work: impl FnOnce() -> T) -> T {
    with_room(RED_ZONE, 8 * RED_ZONE, work)
}

/// Runs `work` with at least `needed` bytes of stack: here, or on a new segment of `wanted` bytes.
///
/// If there is no memory for that, all jobs are cut off, and `work` gets just what it needs out of the reserve.
#[inline]
pub fn with_room<T>(needed: usize, wanted: usize, work: impl FnOnce() -> T) -> T {
    if remaining() >= needed {
        return work();
    }
    on_segment(wanted, work).unwrap_or_else(|work| {
        memory::release_reserve();
        on_segment(needed + RED_ZONE, work).unwrap_or_else(|_| memory::exhausted())
    })
}

/// The bytes that are left of this stack or segment.
#[inline(always)]
pub fn remaining() -> usize {
    stacker::remaining_stack().unwrap_or(0)
}

/// Whether the next level of a recursion needs a new segment.
#[inline(always)]
pub fn is_low() -> bool {
    remaining() <= RED_ZONE
}

/// The size to ask for, where `wanted` would be best: under a cap, a segment should leave as much again to the heap.
pub fn affordable(wanted: usize) -> usize {
    let mut bytes = wanted;
    while bytes >= 8 * RED_ZONE && !memory::has_room(2 * bytes) {
        bytes /= 2;
    }
    bytes
}

/// Runs `work` here if `needed` bytes are left, and otherwise as [`on_segment`] does.
#[inline]
pub fn try_with_room<T, Work: FnOnce() -> T>(needed: usize, wanted: usize, work: Work) -> Result<T, Work> {
    if remaining() >= needed { Ok(work()) } else { on_segment(wanted, work) }
}

/// Runs `work` on a new segment of this size, or gives it back if there is no memory for one.
pub fn on_segment<T, Work: FnOnce() -> T>(bytes: usize, work: Work) -> Result<T, Work> {
    let (mut work, mut result) = (Some(work), None);
    switch_stack(bytes, &mut || result = work.take().map(|work| work()));
    result.ok_or_else(|| work.expect("work that gave no result has not run"))
}

/// Calls `work` once, or not at all if the segment is refused.
fn switch_stack(bytes: usize, work: &mut dyn FnMut()) {
    if !memory::has_room(bytes + RED_ZONE) {
        return;
    }
    // `stacker` panics where it gets no memory, and another thread may have taken the room by now.
    let mut has_begun = false;
    let run = || {
        stacker::grow(bytes, || {
            has_begun = true;
            work();
        });
    };
    if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(run))
        && has_begun
    {
        panic::resume_unwind(payload);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recursion_goes_on_past_the_end_of_its_stack() {
        fn depth(levels: u32) -> u32 {
            let frame = std::hint::black_box([1u8; 4096]);
            if levels == 0 { 0 } else { deeper(|| depth(levels - 1)) + u32::from(std::hint::black_box(&frame)[0]) }
        }
        assert_eq!(depth(5000), 5000);
    }

    #[test]
    fn a_refused_segment_gives_the_work_back_and_a_panic_on_one_is_passed_on() {
        assert_eq!(on_segment(usize::MAX / 4, || 7).map_err(|work| work()), Err(7));
        assert!(panic::catch_unwind(|| on_segment(RED_ZONE, || panic!("out of order")).is_ok()).is_err());
    }
}
