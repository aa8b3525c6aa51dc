//! The signals that ask a process to stop.
//!
//! Invariant: a signal that the process was started with ignored stays ignored. That is all that `nohup` does.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

pub use platform::{exit_at_once, ignore_file_size_limit};

#[cfg(windows)]
use super::windows::signal as platform;

/// Which signals interrupt the work under way.
#[derive(Clone, Copy)]
pub enum Policy {
    /// Ctrl-C, SIGTERM, SIGHUP and the soft limit on processor time, however often they come: `timeout` sends its signal
    /// twice. Only a second Ctrl-C exits at once, with this status.
    Command { status: u8 },
    /// Only Ctrl-C, which never exits.
    Prompt,
}

static HANDLER: OnceLock<(Arc<AtomicBool>, Policy)> = OnceLock::new();
static WAS_SIGNALLED: AtomicBool = AtomicBool::new(false);

/// From now on the signals of `policy` set `flag`. Only the first call has an effect.
pub fn interrupt_on_signals(flag: Arc<AtomicBool>, policy: Policy) {
    if HANDLER.set((flag, policy)).is_ok() {
        platform::install(policy);
    }
}

/// Whether a signal has ever set the flag, which may have other causes too.
pub fn was_signalled() -> bool {
    WAS_SIGNALLED.load(Ordering::SeqCst)
}

/// What a handler does for every signal. It takes no lock and allocates nothing.
#[cfg(any(unix, windows))]
pub(super) fn interrupt() -> Option<Policy> {
    let (flag, policy) = HANDLER.get()?;
    WAS_SIGNALLED.store(true, Ordering::SeqCst);
    flag.store(true, Ordering::SeqCst);
    Some(*policy)
}

#[cfg(unix)]
mod platform {
    use std::ffi::{c_int, c_void};
    use std::sync::atomic::{AtomicU64, Ordering};
    use std::{io, mem, ptr};

    use super::{Policy, interrupt};

    /// A SIGINT from a program so soon after another is a copy of it, as from `timeout -s INT` or a wrapper.
    const ECHO_MILLISECONDS: u64 = 500;

    /// When the first SIGINT came, or 0.
    static FIRST_INTERRUPT: AtomicU64 = AtomicU64::new(0);

    pub fn install(policy: Policy) {
        let signals: &[c_int] = match policy {
            Policy::Command { .. } => &[libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGXCPU],
            Policy::Prompt => &[libc::SIGINT],
        };
        for &signal in signals {
            // SAFETY: zeros are a valid `sigaction`, and `handle` does only what a signal handler may.
            unsafe {
                let mut action: libc::sigaction = mem::zeroed();
                libc::sigaction(signal, ptr::null(), &raw mut action);
                if action.sa_sigaction != libc::SIG_IGN {
                    action.sa_sigaction = handle as *const () as libc::sighandler_t;
                    action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
                    libc::sigaction(signal, &raw const action, ptr::null_mut());
                }
            }
        }
    }

    /// It can run between any two instructions, so it takes no lock and allocates nothing.
    extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
        let (libc::SIGINT, Some(Policy::Command { status })) = (signal, interrupt()) else { return };
        let now = milliseconds();
        if let Err(first) = FIRST_INTERRUPT.compare_exchange(0, now, Ordering::Relaxed, Ordering::Relaxed) {
            // SAFETY: with `SA_SIGINFO`, the system passes a valid `info`.
            if is_from_terminal(unsafe { &*info }) || now.saturating_sub(first) >= ECHO_MILLISECONDS {
                exit_at_once("", "", status);
            }
        }
    }

    fn is_from_terminal(info: &libc::siginfo_t) -> bool {
        cfg_select! {
            target_os = "linux" => info.si_code == libc::SI_KERNEL,
            // SAFETY: SIGINT has a sender, which is 0 for the kernel.
            _ => unsafe { info.si_pid() == 0 },
        }
    }

    /// A steady time, which is never 0.
    fn milliseconds() -> u64 {
        // SAFETY: zeros are a valid time, and a signal handler may call `clock_gettime`.
        let time = unsafe {
            let mut time: libc::timespec = mem::zeroed();
            libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut time);
            time
        };
        1 + time.tv_sec as u64 * 1000 + time.tv_nsec as u64 / 1_000_000
    }

    /// A limit on file sizes then gives an error, as a full disk does, and does not kill the process.
    pub fn ignore_file_size_limit() {
        // SAFETY: ignoring a signal runs no code of ours.
        unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    }

    /// Writes to standard output and standard error, and exits. It takes no lock and allocates nothing.
    pub fn exit_at_once(output: &str, errors: &str, status: u8) -> ! {
        for (descriptor, text) in [(libc::STDERR_FILENO, errors), (libc::STDOUT_FILENO, output)] {
            let mut rest = text.as_bytes();
            while !rest.is_empty() {
                // SAFETY: it reads only `rest`.
                match usize::try_from(unsafe { libc::write(descriptor, rest.as_ptr().cast(), rest.len()) }) {
                    Ok(written @ 1..) => rest = &rest[written..],
                    Err(_) if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => {}
                    _ => break,
                }
            }
        }
        // SAFETY: it runs no code of ours.
        unsafe { libc::_exit(status.into()) }
    }
}

/// Here there are no signals.
#[cfg(not(any(unix, windows)))]
mod platform {
    use std::io::{self, Write};

    pub fn install(_: super::Policy) {}

    pub fn ignore_file_size_limit() {}

    pub fn exit_at_once(output: &str, errors: &str, status: u8) -> ! {
        let _ = (io::stderr().write_all(errors.as_bytes()), io::stdout().write_all(output.as_bytes()));
        std::process::exit(status.into())
    }
}
