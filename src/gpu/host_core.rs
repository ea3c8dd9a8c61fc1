//! Two fixed loops that tell whether another thread shares the processor's core.
//!
//! The first is one chain of multiplications. It waits for each result, so its time depends on the
//! clock and on little else. The second has eight independent chains, which fill the core's ports, and
//! takes up to twice as long while a sibling thread runs. A virtual machine cannot see that thread in
//! any other way. The second's time is counted in the first's cycles, so no change of clock moves it.

/// Whether this kind of processor has the loops.
pub const HAS_LOOPS: bool = cfg!(target_arch = "x86_64");

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// In GHz.
    pub clock: f64,
    /// The cycles that one turn of the wide loop takes.
    pub cycles: f64,
}

/// Takes about 15 µs.
#[cfg(target_arch = "x86_64")]
pub fn read() -> Option<Reading> {
    // The faster of two clocks, so that neither an interrupt nor a step of the clock can make a core
    // look better than it is.
    let before = x86::clock();
    let mut nanos = [(); 3].map(|()| x86::wide_turn());
    let clock = before.max(x86::clock());
    nanos.sort_unstable_by(f64::total_cmp);
    Some(Reading { clock, cycles: nanos[1] * clock })
}

#[cfg(not(target_arch = "x86_64"))]
pub fn read() -> Option<Reading> {
    None
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::asm;
    use std::time::Instant;

    /// In GHz.
    pub fn clock() -> f64 {
        const TURNS: u32 = 600;
        /// A 32-bit multiplication takes three cycles on every Intel and AMD core since 2017.
        const CYCLES: u32 = 4 * 3;
        let start = Instant::now();
        // SAFETY: it changes only the registers that it names.
        unsafe {
            asm!(
                ".p2align 6", "2:",
                "imul {x:e}, {x:e}", "imul {x:e}, {x:e}", "imul {x:e}, {x:e}", "imul {x:e}, {x:e}",
                "dec {turns:e}", "jnz 2b",
                x = inout(reg) 3 => _, turns = inout(reg) TURNS => _,
                options(nostack),
            );
        }
        f64::from(TURNS * CYCLES) / nanos_since(start)
    }

    /// The nanoseconds of one turn.
    pub fn wide_turn() -> f64 {
        const TURNS: u32 = 3500;
        let start = Instant::now();
        // SAFETY: it changes only the registers that it names.
        unsafe {
            asm!(
                ".p2align 6", "2:",
                "xor r8, rcx", "xor r9, rcx", "xor r10, rcx", "xor r11, rcx",
                "xor rax, rcx", "xor rdx, rcx", "xor rsi, rcx", "xor rdi, rcx",
                "dec rcx", "jnz 2b",
                inout("rcx") u64::from(TURNS) => _,
                out("r8") _, out("r9") _, out("r10") _, out("r11") _,
                out("rax") _, out("rdx") _, out("rsi") _, out("rdi") _,
                options(nostack),
            );
        }
        nanos_since(start) / f64::from(TURNS)
    }

    fn nanos_since(start: Instant) -> f64 {
        start.elapsed().as_nanos().max(1) as f64
    }
}
