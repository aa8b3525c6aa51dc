//! Large blocks of zeroed memory straight from the system, in huge pages where it has them.

#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::NonNull;

pub const HUGE_PAGE: usize = 2 << 20;

/// Whether this platform can map memory at all.
pub const IS_SUPPORTED: bool = cfg!(any(unix, windows));

pub struct Mapping {
    map: memmap2::MmapMut,
    /// Where the block starts in `map`: at a multiple of [`HUGE_PAGE`].
    offset: usize,
}

impl Mapping {
    /// `None` if the system has no memory to give.
    pub fn zeroed(bytes: usize) -> Option<Self> {
        let map = memmap2::MmapMut::map_anon(bytes.checked_add(HUGE_PAGE)?).ok()?;
        let offset = map.as_ptr().align_offset(HUGE_PAGE);
        // Small pages serve too, so a refusal does not matter.
        #[cfg(target_os = "linux")]
        let _ = map.advise_range(memmap2::Advice::HugePage, offset, bytes);
        Some(Self { map, offset })
    }

    /// The block's first byte. It stays where it is when the mapping is moved.
    pub fn start(&mut self) -> NonNull<u8> {
        NonNull::from(&mut self.map[self.offset..]).cast()
    }

    /// Gives the huge pages that lie wholly within `bytes` back to the system, where it can take them.
    ///
    /// # Safety
    /// `bytes` must lie within the block, and they may turn to zero behind any reference to them.
    pub unsafe fn release(&self, bytes: Range<usize>) {
        let pages = bytes.start.next_multiple_of(HUGE_PAGE)..bytes.end / HUGE_PAGE * HUGE_PAGE;
        if pages.is_empty() {
            return;
        }
        let start = self.offset + pages.start;
        cfg_select! {
            unix => {
                let advice = cfg_select! {
                    target_os = "macos" => memmap2::UncheckedAdvice::FreeReusable,
                    _ => memmap2::UncheckedAdvice::DontNeed,
                };
                // SAFETY: the caller's duty.
                let _ = unsafe { self.map.unchecked_advise_range(advice, start, pages.len()) };
            }
            // SAFETY: the caller's duty.
            windows => unsafe { super::windows::memory::discard(self.map.as_ptr().wrapping_add(start), pages.len()) },
            _ => { let _ = start; }
        }
    }
}
