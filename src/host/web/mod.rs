//! WebAssembly in a browser, where there is no operating system: no threads, files, processes or signals.
//!
//! The standard library refuses those, and every caller has a way to do without. What cannot be done without, the
//! embedding script gives; `playground/src/instance.ts` is the other side. A panic ends the instance.

#![allow(unsafe_code)]

pub mod clock;
pub mod stack;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Milliseconds on a clock that never goes back.
    safe fn now() -> f64;
    /// The bytes to which the memory may grow.
    pub safe fn memory_cap() -> usize;
    /// Calls the export `resume` with `work`, on a new stack if the browser can make one.
    fn on_new_stack(work: *mut ());
    /// The work that `resume` was given has returned.
    safe fn segment_ended();
    fn copy_request(to: *mut u8);
    fn take_message(start: *const u8, length: usize);
}

/// The request that the script has announced with this length.
///
/// # Safety
/// `length` must be the one that the script gave.
pub unsafe fn request(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    // SAFETY: the script writes `length` bytes.
    unsafe { copy_request(bytes.as_mut_ptr()) };
    bytes
}

/// Hands a message to the script, which has copied it when this returns.
pub fn send(message: &str) {
    // SAFETY: the script only reads these bytes.
    unsafe { take_message(message.as_ptr(), message.len()) }
}
