//! The clock. A verdict may depend on it only through `--timeout`.

pub use std::time::SystemTime;
#[cfg(not(target_family = "wasm"))]
pub use std::{thread::sleep, time::Instant};

#[cfg(target_family = "wasm")]
pub use super::web::clock::{Instant, sleep};

/// The time since 1970, by the calendar clock. It can go back, so it is for names, not for measuring.
pub fn unix_time() -> std::time::Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
