//! All that touches the operating system.

pub mod atomic;
#[cfg(feature = "cluster")]
pub mod children;
pub mod clock;
pub mod file;
pub mod http;
#[cfg(target_os = "macos")]
mod macos;
pub mod mapping;
pub mod memory;
pub mod program;
pub mod signal;
#[cfg(feature = "cluster")]
pub mod socket;
#[cfg(feature = "cli")]
pub mod terminal;
pub mod thread;
#[cfg(target_family = "wasm")]
pub mod web;
#[cfg(windows)]
mod windows;

pub use thread::cores;

/// The value of an environment variable.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// The command line. The shells of Windows leave it to each program to expand `*.txt`.
#[cfg(feature = "cli")]
pub fn arguments() -> impl Iterator<Item = std::ffi::OsString> {
    cfg_select! {
        windows => wild::args_os(),
        _ => std::env::args_os(),
    }
}
