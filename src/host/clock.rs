//! The clock. A verdict may depend on it only through `--timeout`.

#![allow(unsafe_code)]

use std::time::Duration;
pub use std::time::SystemTime;
#[cfg(not(target_family = "wasm"))]
pub use std::{thread::sleep, time::Instant};

#[cfg(target_family = "wasm")]
pub use super::web::clock::{Instant, sleep};

/// The time since 1970, by the calendar clock. It can go back, so it is for names, not for measuring.
pub fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// A reading of the clock that runs only while some thread of this process has a core.
#[derive(Clone, Copy)]
pub struct ProcessorTime {
    used: Option<Duration>,
    at: Instant,
}

impl ProcessorTime {
    pub fn now() -> Self {
        Self { used: processor_time_used(), at: Instant::now() }
    }

    /// Where the system does not tell, it is the time that has passed.
    pub fn elapsed(self) -> Duration {
        let used = processor_time_used().zip(self.used).map(|(now, then)| now.saturating_sub(then));
        used.unwrap_or_else(|| self.at.elapsed())
    }
}

fn processor_time_used() -> Option<Duration> {
    cfg_select! {
        unix => {
            // SAFETY: zeros are a valid time, and the call writes to nothing else.
            let (result, time) = unsafe {
                let mut time: libc::timespec = std::mem::zeroed();
                (libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time), time)
            };
            (result == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
        }
        _ => None,
    }
}
