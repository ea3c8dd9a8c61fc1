//! Timing work that several threads share.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::Result;

use super::sampling::wall_time;
use super::{Bench, Samples};

/// The work is cut into this many parts, and is shared by up to as many threads.
pub const PARTS: usize = 8;

/// The parts that `thread` of `threads` does.
pub fn share(thread: usize, threads: usize) -> impl Iterator<Item = usize> {
    (thread..PARTS).step_by(threads)
}

/// The time in which all threads do `work(thread)` once, as the mean of `repeats` in a row. The
/// threads are started beforehand, and a first sample is their warm-up.
pub fn time(
    bench: &Bench,
    threads: usize,
    repeats: usize,
    work: impl Fn(usize) -> Result<()> + Sync,
) -> Result<Samples> {
    let samples = bench.times(7);
    let repeats = bench.times(repeats);
    let barrier = SpinBarrier { threads, arrivals: AtomicUsize::new(0) };
    let failure = OnceLock::new();
    // A thread that fails still joins every barrier, or the others would wait for ever.
    let run_thread = |thread| {
        let sample = |_| {
            barrier.wait();
            wall_time(|| {
                if let Err(error) = (0..repeats).try_for_each(|_| work(thread)) {
                    failure.get_or_init(|| error);
                }
                barrier.wait();
                Ok(())
            })
        };
        (0..=samples).map(sample).collect::<Result<Vec<f64>>>()
    };
    let times = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|t| scope.spawn(move || run_thread(t))).collect();
        let mut longest = run_thread(0)?;
        for other in others {
            let times = other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            longest.iter_mut().zip(times).for_each(|(longest, time)| *longest = longest.max(time));
        }
        anyhow::Ok(longest)
    })?;
    match failure.into_inner() {
        Some(error) => Err(error),
        None => Ok(Samples { values: times[1..].to_vec(), ..Samples::default() }.per(repeats)),
    }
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
