//! How much memory there is, and how work ends in good order when it runs out.
//!
//! It runs out in two ways. The machine or the control group kills a process that uses too much, so a watchdog thread
//! raises an *alarm* before that. A *cap* on address space (`ulimit -v`, `ulimit -d`) makes an allocation fail, and
//! then the [`Allocator`] raises the alarm. Either way, each job under way stops at its next poll.
//! Windows promises no more than it has, so there an allocation can fail without a cap.
//!
//! A cap also counts memory that is never touched, so it is shared out:
//!
//! | for | at most |
//! | --- | --- |
//! | the stack of the job's own thread | a quarter |
//! | the stacks of all workers | an eighth |
//! | the unused ends of `malloc`'s arenas | an eighth |
//! | the reserve, on which work stops | an eighth |

mod allocator;
#[cfg(all(unix, not(target_os = "macos")))]
mod linux;
#[cfg_attr(target_family = "wasm", path = "web.rs")]
mod system;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub use allocator::{Allocator, FallbackReport, exhausted, fallibly, release_reserve, set_fallback_report};
pub use system::{cap, resident};

use super::clock::sleep;
use super::thread::{self, Role};

/// Address space that the program's code, its libraries and small allocations take.
const PROGRAM_BYTES: usize = 64 << 20;

/// Whether the system may refuse memory though there is no cap.
const IS_STRICT: bool = cfg!(windows);

/// Memory belongs to the whole process, and so does the count of the times that it ran short.
static ALARMS: AtomicU64 = AtomicU64::new(0);

/// How many alarms there have been. A job must stop once this differs from what [`begin_job`] gave.
pub fn alarms() -> u64 {
    ALARMS.load(Ordering::Relaxed)
}

/// Renews the reserve, if an earlier job has spent it, and gives the count of alarms.
pub fn begin_job() -> u64 {
    allocator::renew_reserve();
    alarms()
}

fn raise_alarm() {
    ALARMS.fetch_add(1, Ordering::Relaxed);
}

/// Whether the system would map `bytes` more.
pub fn has_room(bytes: usize) -> bool {
    cap().is_none() && !IS_STRICT || system::can_map(bytes)
}

/// What a search may use when the user does not say: three quarters of the least that the machine, the control group
/// and the cap allow.
pub fn default_limit() -> Option<u64> {
    let under_cap = cap().map(|cap| {
        let workers = thread::workers_share(cap).min(thread::cores() * Role::Worker.stack_bytes());
        let taken = PROGRAM_BYTES + Role::Driver.stack_bytes() + workers + allocator::reserve_bytes(cap);
        cap.saturating_sub(taken).max(cap / 8) as u64
    });
    Some(system::available().into_iter().chain(under_cap).min()? / 4 * 3)
}

/// Sets the reserve aside and starts the watchdog. It affects the whole process, so only the command line calls it,
/// before any thread starts.
pub fn guard() {
    if let Some(cap) = cap() {
        system::limit_arenas(cap / 8);
        allocator::keep_reserve(cap);
    } else if IS_STRICT && let Some(available) = system::available() {
        allocator::keep_reserve(available.min(1 << 30) as usize);
    }
    // Without the thread, only the watchdog is lost.
    let _ = thread::spawn(Role::Waiter, watch);
}

/// Raises the alarm while this process holds over seven eighths of what it can have. A search keeps to its own limit,
/// which is lower; this catches what else can grow without end, such as the values of one evaluation.
fn watch() -> Option<()> {
    let mut ceiling = 0;
    loop {
        sleep(Duration::from_millis(25));
        // The figures cost some reading, but other processes may have taken memory since.
        let resident = system::resident()?;
        if resident > ceiling / 8 {
            ceiling = (resident + system::available()?) / 8 * 7;
        }
        if resident > ceiling {
            raise_alarm();
        }
    }
}
