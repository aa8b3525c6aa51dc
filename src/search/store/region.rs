//! Zeroed memory for tables, in huge pages when it is large.

use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicU64};

use memmap2::{MmapMut, UncheckedAdvice};

pub const LINE: usize = 64;
pub const HUGE_PAGE: usize = 2 << 20;

/// Below this, the heap is quicker than a mapping.
const LEAST_MAPPED: usize = 128 << 10;

/// An atomic integer.
///
/// # Safety
/// All-zero bytes must be a value, and every access must be atomic.
pub unsafe trait Atomic: Sync {}
// SAFETY: both are atomic integers.
unsafe impl Atomic for AtomicU32 {}
// SAFETY: as above.
unsafe impl Atomic for AtomicU64 {}

enum Backing {
    Heap { _bytes: Vec<u8> },
    Mapped { map: MmapMut, offset: usize },
}

/// A slice that starts on a cache line.
pub struct Region<T> {
    start: NonNull<u8>,
    len: usize,
    backing: Backing,
    items: PhantomData<T>,
}

// SAFETY: a region owns its memory, and hands out only shared references to atomics.
unsafe impl<T: Atomic> Send for Region<T> {}
// SAFETY: as above.
unsafe impl<T: Atomic> Sync for Region<T> {}

impl<T: Atomic> Region<T> {
    /// `None` if the system has no memory to give.
    pub fn zeroed(len: usize) -> Option<Self> {
        let bytes = len.checked_mul(size_of::<T>())?;
        let (start, backing) = if bytes < LEAST_MAPPED {
            let mut heap = vec![0_u8; bytes + LINE];
            let base = heap.as_mut_ptr();
            (base.wrapping_add(base.align_offset(LINE)), Backing::Heap { _bytes: heap })
        } else {
            let mut map = MmapMut::map_anon(bytes.checked_add(HUGE_PAGE)?).ok()?;
            let offset = map.as_ptr().align_offset(HUGE_PAGE);
            // Small pages serve too, so a refusal does not matter.
            #[cfg(target_os = "linux")]
            let _ = map.advise_range(memmap2::Advice::HugePage, offset, bytes);
            (map.as_mut_ptr().wrapping_add(offset), Backing::Mapped { map, offset })
        };
        Some(Self { start: NonNull::new(start)?, len, backing, items: PhantomData })
    }

    pub fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    /// Gives the huge pages that lie wholly within `items` back to the system. Their content is lost.
    pub fn release(&self, items: Range<usize>) {
        let Backing::Mapped { map, offset } = &self.backing else { return };
        let start = (items.start * size_of::<T>()).next_multiple_of(HUGE_PAGE);
        let end = items.end.min(self.len) * size_of::<T>() / HUGE_PAGE * HUGE_PAGE;
        if start < end {
            // SAFETY: the range is inside the mapping, and atomics may change to zero behind a shared reference.
            let _ = unsafe { map.unchecked_advise_range(UncheckedAdvice::DontNeed, offset + start, end - start) };
        }
    }
}

impl<T: Atomic> Deref for Region<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `backing` holds `len` aligned items from `start`, and zero is a value of `T`.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr().cast(), self.len) }
    }
}
