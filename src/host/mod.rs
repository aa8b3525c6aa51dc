//! All that touches the operating system.

pub mod atomic;
#[cfg(feature = "cluster")]
pub mod children;
pub mod clock;
pub mod file;
pub mod http;
pub mod mapping;
pub mod memory;
pub mod program;
pub mod signal;
#[cfg(feature = "cluster")]
pub mod socket;
pub mod thread;
#[cfg(target_family = "wasm")]
pub mod web;

pub use thread::cores;

/// The value of an environment variable.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}
