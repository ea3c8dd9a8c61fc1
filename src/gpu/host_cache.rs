//! Moves host memory out of the processor's caches.
//!
//! A GPU that reads a line which a core has just written must get it from that core's cache. On some
//! hosts that is four times as slow as reading memory, and lasts until other work displaces the line.

/// Writes `bytes` back to memory, and drops them from every core's cache.
#[cfg(target_arch = "x86_64")]
pub fn evict(bytes: &[u8]) {
    use std::arch::asm;
    use std::arch::x86_64::{__cpuid_count, _mm_clflush, _mm_mfence};

    use rayon::prelude::*;

    const LINE: usize = 64;
    // `clflush` waits for each line in turn on Intel's processors, and `clflushopt` does not.
    let has_clflushopt = __cpuid_count(0, 0).eax >= 7 && __cpuid_count(7, 0).ebx & (1 << 23) != 0;
    bytes.par_chunks(crate::units::MIB).for_each(|part| {
        // A part that starts within a line reaches into one more.
        for byte in part.iter().step_by(LINE).chain(part.last()) {
            // SAFETY: the address is readable, the processor has the instruction, and no byte changes.
            unsafe {
                if has_clflushopt {
                    asm!("clflushopt [{}]", in(reg) byte, options(nostack, preserves_flags));
                } else {
                    _mm_clflush(byte);
                }
            }
        }
        // SAFETY: every x86-64 processor has the instruction.
        unsafe { _mm_mfence() };
    });
}

/// Other processors' caches are left as they are.
#[cfg(not(target_arch = "x86_64"))]
pub fn evict(_: &[u8]) {}
