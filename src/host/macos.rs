//! Where macOS differs from Linux: the figures of memory, as Activity Monitor counts them, and network drives.

#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::{io, mem};

/// The footprint. Unlike the resident size, it takes in the pages that the system has compressed.
pub fn resident() -> Option<u64> {
    // SAFETY: zeros are a valid record, and the call writes the version of it that it is asked for.
    unsafe {
        let mut usage: libc::rusage_info_v0 = mem::zeroed();
        let result = libc::proc_pid_rusage(libc::getpid(), libc::RUSAGE_INFO_V0, (&raw mut usage).cast());
        (result == 0).then_some(usage.ri_phys_footprint)
    }
}

/// What is installed, less the memory of programs, of the kernel and of the compressor.
pub fn available() -> Option<u64> {
    static HOST: OnceLock<libc::mach_port_t> = OnceLock::new();
    // SAFETY: zeros are valid statistics, of which the call writes at most `count` words. The others take no pointer.
    let (pages, installed, page_bytes) = unsafe {
        // `libc` would have us take this one function from another crate.
        #[allow(deprecated)]
        let host = *HOST.get_or_init(|| libc::mach_host_self());
        let (mut pages, mut count) = (mem::zeroed::<libc::vm_statistics64>(), libc::HOST_VM_INFO64_COUNT);
        let result = libc::host_statistics64(host, libc::HOST_VM_INFO64, (&raw mut pages).cast(), &raw mut count);
        let [installed, page_bytes] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| libc::sysconf(name));
        (result == libc::KERN_SUCCESS).then_some((pages, installed, page_bytes))
    }?;
    let programs = pages.internal_page_count.saturating_sub(pages.purgeable_count);
    let used = u64::from(programs) + u64::from(pages.wire_count) + u64::from(pages.compressor_page_count);
    Some(u64::try_from(installed).ok()?.saturating_sub(used) * u64::try_from(page_bytes).ok()?)
}

/// Falls back on `fsync`, if `error` says that the drive cannot be told to empty its own cache.
pub fn sync_after(error: io::Error, file: &File) -> io::Result<()> {
    if !matches!(error.raw_os_error(), Some(libc::ENOTSUP | libc::ENOTTY)) {
        return Err(error);
    }
    // SAFETY: the descriptor is open.
    if unsafe { libc::fsync(file.as_raw_fd()) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
