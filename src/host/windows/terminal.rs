//! A console prints escape sequences as text until it is asked to obey them.

use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::System::Console::{
    ENABLE_PROCESSED_OUTPUT, ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode, SetConsoleMode,
};

/// False for a console that cannot obey them. A terminal that is no console, as that of Git Bash, always does.
pub fn enable_escapes(terminal: &impl AsRawHandle) -> bool {
    let (handle, mut mode) = (terminal.as_raw_handle(), 0);
    // SAFETY: the calls fail on any handle but a console's, and write only to `mode`.
    unsafe {
        GetConsoleMode(handle, &raw mut mode) == 0
            || SetConsoleMode(handle, mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0
    }
}
