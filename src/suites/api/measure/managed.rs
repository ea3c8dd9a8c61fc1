//! Managed memory: how fast it moves, and how fast kernels reach it once it could have moved.

use anyhow::{Result, bail};

use crate::environment::pages;
use crate::gpu::{Buffer, Memory, Stream, Unavailable};
use crate::harness::contents::{Contents, array, pattern_word};
use crate::harness::sampling::wall_time;
use crate::harness::{Bench, Case, Plan, Samples};
use crate::suites::api::kernels::{SMALL_MODULE, add_one};
use crate::suites::api::metrics;
use crate::units::{KIB, MIB};

pub fn cases(plan: &Plan) -> Vec<Case> {
    let bytes = plan.pick(4 * MIB, 4 * MIB, 4 * KIB);
    let results = ["h2d", "d2h"].map(|direction| {
        metrics::PREFETCH.result().with_param("bytes", bytes).with_param("direction", direction)
    });
    let mut cases = Vec::from(Case::pair(results, move |bench| prefetches(bench, bytes)));
    let result = metrics::MANAGED_FIRST_ACCESS.result().with_param("bytes", bytes);
    cases.push(Case::new(result, move |bench| first_accesses(bench, bytes)));
    for (access, is_atomic) in [("plain", false), ("atomic", true)] {
        for (name, memory) in [("device", Memory::Device), ("managed", Memory::Managed)] {
            let result = metrics::KERNEL_ACCESS.result().with_param("access", access);
            let result = result.with_param("bytes", bytes).with_param("memory", name);
            cases.push(Case::new(result, move |bench| {
                later_accesses(bench, memory, bytes, is_atomic)
            }));
        }
    }
    cases.into_iter().map(|case| case.with_kernels(SMALL_MODULE)).collect()
}

/// The pattern after this many kernels have each added one to every word.
fn pattern_after(passes: usize) -> impl Contents {
    array(move |word| pattern_word(word).wrapping_add(passes as u64))
}

fn patterned(bench: &Bench, memory: Memory, bytes: usize) -> Result<Buffer> {
    let mut buffer = Buffer::new(bench.gpu()?, memory, bytes)?;
    bench.write(&mut buffer, &pattern_after(0))?;
    Ok(buffer)
}

/// Each sample moves the memory to the GPU, changes it there and moves it back.
fn prefetches(bench: &Bench, bytes: usize) -> Result<[Samples; 2]> {
    bench.gpu()?.require_prefetch()?;
    let mut buffer = patterned(bench, Memory::Managed, bytes)?;
    let stream = Stream::new(buffer.gpu())?;
    ensure_pages_move(bench, &mut buffer, &stream)?;
    let mut passes = 0;
    let samples = bench.sample_two(5..=10, || {
        let prefetch = |to_gpu| {
            wall_time(|| stream.prefetch(buffer.all(), to_gpu).and_then(|()| stream.synchronize()))
        };
        let there = prefetch(true)?;
        stream.launch(&add_one(bench, &buffer, false)?)?;
        stream.synchronize()?;
        passes += 1;
        let back = prefetch(false)?;
        Ok([there, back])
    })?;
    bench.verify(&mut buffer, &pattern_after(passes))?;
    Ok(samples.map(|times| times.moving(bytes)))
}

/// On an APU, and without XNACK among several PCIe GPUs, AMD's driver accepts a prefetch and leaves the
/// pages on the host. Its time is then no bandwidth.
fn ensure_pages_move(bench: &Bench, buffer: &mut Buffer, stream: &Stream) -> Result<()> {
    let is_apu = bench.target()?.properties.integrated;
    stream.prefetch(buffer.all(), true)?;
    let has_stayed = pages::are_all_mapped(buffer.host()?).unwrap_or(is_apu);
    stream.prefetch(buffer.all(), false)?;
    stream.synchronize()?;
    if has_stayed {
        bail!(Unavailable("a prefetch to this GPU leaves the pages mapped on the host".into()));
    }
    Ok(())
}

/// A kernel on memory that the host has just written, which the runtime moves on demand or not at all.
fn first_accesses(bench: &Bench, bytes: usize) -> Result<Samples> {
    let mut buffer = Buffer::new(bench.gpu()?, Memory::Managed, bytes)?;
    let stream = Stream::new(buffer.gpu())?;
    let samples = bench.sample_warm(5..=10, || {
        // One thread writes, because many would contend for the same page faults.
        pattern_after(0)(0, buffer.host()?);
        let kernel = add_one(bench, &buffer, false)?;
        wall_time(|| stream.launch(&kernel).and_then(|()| stream.synchronize()))
    })?;
    bench.verify(&mut buffer, &pattern_after(1))?;
    Ok(samples.moving(bytes))
}

/// Kernels in a row, with no access by the host between them.
fn later_accesses(bench: &Bench, memory: Memory, bytes: usize, is_atomic: bool) -> Result<Samples> {
    let mut buffer = patterned(bench, memory, bytes)?;
    let stream = Stream::new(buffer.gpu())?;
    let kernel = add_one(bench, &buffer, is_atomic)?;
    let burst = bench.times(4);
    let mut passes = 0;
    let samples = bench.sample_warm(5..=50, || {
        passes += burst;
        wall_time(|| {
            (0..burst).try_for_each(|_| stream.launch(&kernel))?;
            stream.synchronize()
        })
    })?;
    drop(kernel);
    let verified = bench.verify(&mut buffer, &pattern_after(passes));
    // Without PCIe atomics, those of an MI100 or an MI200 do nothing to pages on the host. Other chips'
    // still work, so only a wrong result is excused.
    if verified.is_err() && is_atomic && memory == Memory::Managed {
        buffer.gpu().require_link_atomics()?;
    }
    verified?;
    Ok(samples.per(burst))
}
