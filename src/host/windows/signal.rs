//! The console's events. Ctrl-C and Ctrl-Break act as SIGINT does, and closing the window as SIGHUP.

use std::fs::File;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

use crate::host::signal::{Policy, interrupt};

pub fn install(_: Policy) {
    // SAFETY: `handle` is a function of the right type.
    unsafe { SetConsoleCtrlHandler(Some(handle), 1) };
}

/// It runs on a thread of its own. A result of 0 lets the system end the process.
extern "system" fn handle(event: u32) -> i32 {
    static WAS_PRESSED: AtomicBool = AtomicBool::new(false);
    match (interrupt(), matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT)) {
        (Some(Policy::Command { status }), true) if WAS_PRESSED.swap(true, Ordering::Relaxed) => {
            exit_at_once("", "", status)
        }
        // The process ends when this returns, or after five seconds. Until then it can save a checkpoint.
        (Some(Policy::Command { .. }), false) => std::thread::sleep(Duration::from_secs(60)),
        (Some(_), true) => return 1,
        (Some(Policy::Prompt), false) | (None, _) => {}
    }
    0
}

/// Windows has no such limit.
pub fn ignore_file_size_limit() {}

/// Writes to standard output and standard error, and exits. It takes no lock and allocates nothing.
pub fn exit_at_once(output: &str, errors: &str, status: u8) -> ! {
    for (handle, text) in [(io::stderr().as_raw_handle(), errors), (io::stdout().as_raw_handle(), output)] {
        // SAFETY: the handle is never closed here. If it is not open, writing fails.
        let _ = ManuallyDrop::new(unsafe { File::from_raw_handle(handle) }).write_all(text.as_bytes());
    }
    // SAFETY: it runs no code of ours.
    unsafe { TerminateProcess(GetCurrentProcess(), status.into()) };
    std::process::abort()
}
