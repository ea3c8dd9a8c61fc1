//! Allocating and freeing each kind of memory, by size.

use anyhow::{Result, bail, ensure};

use crate::catalog::Metric;
use crate::environment::libraries;
use crate::gpu::{Allocator, Buffer, Memory, Stream, Unavailable};
use crate::harness::sampling::micros;
use crate::harness::{Bench, Case, Plan, Samples};
use crate::suites::api::metrics;
use crate::units::{KIB, MIB};

/// Runtimes cut the first from a block that they hold, and ask the driver for the others.
const DEVICE_SIZES: &[usize] = &[4 * KIB, 4 * MIB, 256 * MIB];
/// Pinning takes time in proportion to the size, so larger sizes would only lengthen the run.
const HOST_SIZES: &[usize] = &[4 * KIB, 4 * MIB, 16 * MIB];

/// Each allocator with its results for allocating and for freeing, and its sizes.
const KINDS: [(Allocator, [Metric; 2], &[usize]); 5] = [
    (Allocator::Device, [metrics::MALLOC, metrics::FREE], DEVICE_SIZES),
    (Allocator::Pinned, [metrics::HOST_MALLOC, metrics::HOST_FREE], HOST_SIZES),
    (Allocator::Registered, [metrics::HOST_REGISTER, metrics::HOST_UNREGISTER], HOST_SIZES),
    (Allocator::Pool, [metrics::MALLOC_ASYNC, metrics::FREE_ASYNC], DEVICE_SIZES),
    (Allocator::Managed, [metrics::MALLOC_MANAGED, metrics::FREE_MANAGED], &[4 * KIB, 4 * MIB]),
];

/// The bytes at the end of each allocation that the GPU writes and the host checks.
const CHECKED: usize = 256;

pub fn cases(plan: &Plan) -> Vec<Case> {
    let mut cases = Vec::new();
    for (allocator, pair, sizes) in KINDS {
        for &bytes in plan.pick(sizes, &[4 * MIB], &[4 * KIB]) {
            let results = pair.map(|metric| metric.result().with_param("bytes", bytes));
            cases.extend(Case::pair(results, move |bench| measure(bench, allocator, bytes)));
        }
    }
    cases
}

/// HIP 7 builds its pool from virtual memory, which rocjitsu cannot map. HIP then returns an address
/// with no memory behind it, and no error.
fn ensure_pool_is_backed() -> Result<()> {
    const VARIABLE: &str = "DEBUG_HIP_MEM_POOL_VMHEAP";
    if libraries::is_simulated() && std::env::var_os(VARIABLE).is_none_or(|value| value != "0") {
        bail!(Unavailable(format!(
            "the simulator cannot map the pool's memory unless {VARIABLE}=0"
        )));
    }
    Ok(())
}

/// Each sample allocates, uses and frees a buffer.
fn measure(bench: &Bench, allocator: Allocator, bytes: usize) -> Result<[Samples; 2]> {
    let gpu = bench.gpu()?;
    if allocator == Allocator::Pool {
        ensure_pool_is_backed()?;
    }
    // With this held, the runtime has a block for small buffers whatever cases ran before.
    let _held = Buffer::allocate(gpu, allocator, 4 * KIB)?;
    let mut found = Buffer::new(gpu, Memory::Pageable, CHECKED)?;
    let mut byte = 0u8;
    let least = if allocator.memory() == Memory::Pinned && bytes > 4 * MIB { 3 } else { 7 };
    bench.sample_two(least..=30, || {
        let (mut buffer, allocating) = Buffer::allocate(gpu, allocator, bytes)?;
        // A new value each time, because the allocator may return the same memory.
        byte = byte % u8::MAX + 1;
        let end = buffer.span(bytes - CHECKED, CHECKED);
        Stream::null(gpu).fill(end, byte)?;
        let written = if allocator.memory() == Memory::Device {
            gpu.copy(found.all(), end)?;
            found.host()?
        } else {
            &mut buffer.host()?[bytes - CHECKED..]
        };
        ensure!(written == [byte; CHECKED], "the memory does not hold what the GPU wrote to it");
        let freeing = buffer.free()?;
        Ok([allocating, freeing].map(micros))
    })
}
