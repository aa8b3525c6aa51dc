//! Whether standard output and standard error go to terminals that obey escape sequences, for colour and for progress.
//!
//! Unicode needs no set-up: the standard library gives a Windows console UTF-16, and all else UTF-8.

use std::io::{self, IsTerminal};

#[cfg(windows)]
use super::windows::terminal::enable_escapes;

pub fn output_takes_escapes() -> bool {
    io::stdout().is_terminal() && enable_escapes(&io::stdout())
}

pub fn errors_take_escapes() -> bool {
    io::stderr().is_terminal() && enable_escapes(&io::stderr())
}

#[cfg(not(windows))]
fn enable_escapes<Terminal>(_: &Terminal) -> bool {
    true
}
