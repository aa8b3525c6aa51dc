//! The figures of memory, and giving pages back.

use windows_sys::Win32::System::Memory::{MEM_RESET, PAGE_READWRITE, VirtualAlloc, VirtualUnlock};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

/// The working set. The count of private bytes would leave out mappings, and take in stack that is never touched.
pub fn resident() -> Option<u64> {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: it writes at most `size` bytes to `counters`.
    let is_known = unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &raw mut counters, size) } != 0;
    is_known.then_some(counters.WorkingSetSize as u64)
}

/// The free memory, or what this process may still commit if that is less.
pub fn available() -> Option<u64> {
    let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..MEMORYSTATUSEX::default() };
    // SAFETY: it writes only to `status`, whose size it is told.
    let is_known = unsafe { GlobalMemoryStatusEx(&raw mut status) } != 0;
    is_known.then_some(status.ullAvailPhys.min(status.ullAvailPageFile))
}

/// Takes pages out of the working set, and keeps them from being written to the paging file.
///
/// # Safety
/// They must be whole pages of an anonymous mapping, whose content nobody needs.
pub unsafe fn discard(start: *const u8, bytes: usize) {
    // SAFETY: the caller's duty. The pages stay mapped.
    unsafe {
        VirtualAlloc(start.cast(), bytes, MEM_RESET, PAGE_READWRITE);
        // To unlock pages that are not locked is how they are taken out.
        VirtualUnlock(start.cast(), bytes);
    }
}
