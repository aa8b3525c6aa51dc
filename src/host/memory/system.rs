//! What the operating system says about memory. A figure that it does not give is `None`.

#![allow(unsafe_code)]

use std::sync::OnceLock;

cfg_select! {
    windows => { use crate::host::windows::memory as platform; }
    target_os = "macos" => { use crate::host::macos as platform; }
    _ => { use super::linux as platform; }
}

/// The bytes that this process has touched. On Windows its code counts too.
pub fn resident() -> Option<u64> {
    platform::resident()
}

/// How many more bytes the machine, and on Linux the control group, can give.
pub fn available() -> Option<u64> {
    platform::available()
}

/// The lower of the limits on address space and on data, in bytes.
pub fn cap() -> Option<usize> {
    static CAP: OnceLock<Option<usize>> = OnceLock::new();
    *CAP.get_or_init(read_cap)
}

fn read_cap() -> Option<usize> {
    cfg_select! {
        unix => {
            let read = |resource| {
                let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
                // SAFETY: it writes only to `limit`.
                unsafe { libc::getrlimit(resource, &raw mut limit) };
                usize::try_from(limit.rlim_cur).ok().filter(|_| limit.rlim_cur != libc::RLIM_INFINITY)
            };
            [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().filter_map(read).min()
        }
        _ => None,
    }
}

pub fn can_map(bytes: usize) -> bool {
    memmap2::MmapMut::map_anon(bytes).is_ok()
}

/// Keeps the address space that `malloc` reserves for threads within `bytes`. Left alone, glibc takes 64 MiB for each.
pub fn limit_arenas(bytes: usize) {
    cfg_select! {
        all(target_os = "linux", target_env = "gnu") => {
            let arenas = (1 + bytes / (64 << 20)).min(8 * crate::host::cores());
            // SAFETY: it only sets a number, and no other thread runs yet.
            unsafe { libc::mallopt(libc::M_ARENA_MAX, arenas as libc::c_int) };
        }
        _ => { let _ = bytes; }
    }
}
