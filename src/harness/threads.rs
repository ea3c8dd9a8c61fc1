//! Timing work that several threads share.

use std::panic::resume_unwind;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::Result;

use super::sampling::wall_time;
use super::{Bench, Samples};
use crate::gpu::host_core;
use crate::stats::mean;

/// The work is cut into this many parts, and is shared by up to as many threads.
pub const PARTS: usize = 8;

/// The parts that `thread` of `threads` does.
pub fn share(thread: usize, threads: usize) -> impl Iterator<Item = usize> {
    (thread..PARTS).step_by(threads)
}

/// The time in which all threads do `work(thread)` once, as the mean of `repeats` in a row. The
/// threads are started beforehand, and a first sample is their warm-up.
///
/// No sample is taken again for a shared core, since these threads may share cores with each other.
/// Each reads its clock after each sample.
pub fn time(
    bench: &Bench,
    threads: usize,
    samples: usize,
    repeats: usize,
    work: impl Fn(usize) -> Result<()> + Sync,
) -> Result<Samples> {
    let samples = bench.times(samples);
    let reads_clock = bench.has_watch();
    let repeats = bench.times(repeats);
    let barrier = SpinBarrier { threads, arrivals: AtomicUsize::new(0) };
    let failure = OnceLock::new();
    // A thread that fails still joins every barrier, or the others would wait for ever.
    let run_thread = |thread| {
        let sample = |_| {
            barrier.wait();
            let time = wall_time(|| {
                if let Err(error) = (0..repeats).try_for_each(|_| work(thread)) {
                    failure.get_or_init(|| error);
                }
                barrier.wait();
                Ok(())
            })?;
            Ok((time, reads_clock.then(host_core::read).flatten().map(|reading| reading.clock)))
        };
        (0..=samples).map(sample).collect::<Result<Vec<_>>>()
    };
    let of_threads = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|t| scope.spawn(move || run_thread(t))).collect();
        let own = run_thread(0);
        let others = others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        others.chain([own]).collect::<Result<Vec<_>>>()
    })?;
    if let Some(error) = failure.into_inner() {
        return Err(error);
    }
    let longest = |sample: usize| of_threads.iter().map(|own| own[sample].0).fold(0.0, f64::max);
    let clocks = of_threads.iter().flat_map(|own| &own[1..]).filter_map(|&(_, clock)| clock);
    let clock = mean(&clocks.collect::<Vec<_>>());
    let values = (1..=samples).map(longest).collect();
    Ok(Samples { values, clock, ..Samples::default() }.per(repeats))
}

/// A barrier that spins, because waking a sleeping thread takes longer than the work.
struct SpinBarrier {
    threads: usize,
    arrivals: AtomicUsize,
}

impl SpinBarrier {
    fn wait(&self) {
        let target =
            (self.arrivals.fetch_add(1, Ordering::AcqRel) + 1).next_multiple_of(self.threads);
        while self.arrivals.load(Ordering::Acquire) < target {
            thread::yield_now();
        }
    }
}
