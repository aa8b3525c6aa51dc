//! In a browser, all that is known of memory is how far it may grow. That acts as a cap on address space.

pub fn resident() -> Option<u64> {
    None
}

pub fn available() -> Option<u64> {
    None
}

pub fn cap() -> Option<usize> {
    Some(crate::host::web::memory_cap())
}

/// Nothing is mapped here, and a further segment of stack takes none of the heap.
pub fn can_map(_bytes: usize) -> bool {
    true
}

pub fn limit_arenas(_bytes: usize) {}
