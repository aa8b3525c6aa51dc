//! Instructions that not every processor has, and other versions of a loop that are chosen at run time.

#![allow(unsafe_code)]

/// Calls `work`, compiled for the best instructions at hand. It must be inlined, with all that it calls.
#[inline(always)]
pub fn at_best<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = Avx2::detect() {
        return avx2.run(work);
    }
    work()
}

/// Calls `work` with the words of a state, in a copy of its own for each small number. It must be inlined.
#[inline(always)]
pub fn at_width<R>(words: usize, work: impl FnOnce(usize) -> R) -> R {
    match words {
        1 => work(1),
        2 => work(2),
        3 => work(3),
        4 => work(4),
        _ => work(words),
    }
}

/// Proof that the processor has AVX2 and the bit instructions that came with it.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub struct Avx2(());

#[cfg(target_arch = "x86_64")]
impl Avx2 {
    pub fn detect() -> Option<Self> {
        let bits = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
        (bits && is_x86_feature_detected!("popcnt") && is_x86_feature_detected!("avx2")).then_some(Self(()))
    }

    /// Calls `work`, compiled with those instructions where it is inlined.
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_features<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` proves that the processor has them.
        unsafe { with_features(work) }
    }
}

/// Starts to load an item. Any index will do.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), expect(unused_variables))]
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
