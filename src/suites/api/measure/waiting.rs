//! What waiting costs: the processor time that it burns, and the other work that it holds up.

use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::gpu::Memory::{Device, Pageable};
use crate::gpu::{Event, Stream, processor_time};
use crate::harness::sampling::{micros, wall_time};
use crate::harness::{Bench, Case, Plan, Samples};
use crate::suites::api::kernels::{Counter, SMALL_MODULE};
use crate::suites::api::metrics::{self, LEAST_PROCESSOR_USE, OTHER_WORK_MICROS};
use crate::units::KIB;

/// Long enough for a runtime that spins at first to go to sleep.
const WAIT_MICROS: usize = 10_000;
/// The system counts the time of other threads in ticks of up to 10 ms.
const IDLE_MICROS: usize = 20_000;

#[derive(Clone, Copy)]
enum Wait {
    Stream,
    /// A blocking upload, which the kernel holds up.
    Copy,
    BlockingEvent,
}

pub fn cases(_: &Plan) -> Vec<Case> {
    let mut cases = vec![Case::new(metrics::IDLE_CPU.result(), idle)];
    let waits =
        [("stream", Wait::Stream), ("copy", Wait::Copy), ("blocking_event", Wait::BlockingEvent)];
    for (name, wait) in waits {
        let result = metrics::WAIT_CPU.result().with_param("wait", name);
        cases.push(Case::new(result, move |bench| waiting(bench, wait)));
    }
    cases.push(Case::new(metrics::WAIT_BESIDE_WORK.result(), wait_beside_work));
    cases.push(Case::new(metrics::LAUNCH_BESIDE_WAIT.result(), launch_beside_wait));
    cases.into_iter().map(|case| case.with_kernels(SMALL_MODULE)).collect()
}

/// The percentage of one core that all threads of the process use during `work`.
fn processor_use(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    let before = processor_time();
    work()?;
    let busy = processor_time().saturating_sub(before);
    Ok((100.0 * micros(busy) / micros(start.elapsed())).max(LEAST_PROCESSOR_USE))
}

/// A kernel runs first, because that is what starts the threads that have been seen to spin.
fn idle(bench: &Bench) -> Result<Samples> {
    let counter = Counter::new(bench, 1)?;
    let stream = Stream::new(bench.gpu()?)?;
    stream.launch(&counter.adding(0, 1))?;
    stream.synchronize()?;
    counter.verify(1)?;
    bench.sample(3..=3, || {
        processor_use(|| {
            thread::sleep(Duration::from_micros(IDLE_MICROS as u64));
            Ok(())
        })
    })
}

fn waiting(bench: &Bench, wait: Wait) -> Result<Samples> {
    let gpu = bench.gpu()?;
    let counter = Counter::new(bench, 1)?;
    let work = [bench.long_kernel(WAIT_MICROS)?, counter.adding(0, 1)];
    // Blocking copies are ordered after this stream's work.
    let stream = Stream::null(gpu);
    let event = Event::blocking(gpu)?;
    let source = bench.source(gpu, Pageable, 4 * KIB)?;
    let destination = bench.cleared(gpu, Device, 4 * KIB)?;
    bench.sample(3..=3, || {
        work.iter().try_for_each(|launch| stream.launch(launch))?;
        let percent = processor_use(|| match wait {
            Wait::Stream => stream.synchronize(),
            // A small upload from pageable memory may return as soon as it is staged.
            Wait::Copy => {
                gpu.copy(destination.all(), source.all()).and_then(|()| stream.synchronize())
            }
            Wait::BlockingEvent => stream.record(&event).and_then(|()| event.synchronize()),
        })?;
        counter.verify(1)?;
        Ok(percent)
    })
}

/// A short kernel and the wait for it, while a long kernel runs on another stream.
fn wait_beside_work(bench: &Bench) -> Result<Samples> {
    let gpu = bench.gpu()?;
    let counter = Counter::new(bench, 1)?;
    let count = counter.adding(0, 1);
    let long = bench.long_kernel(OTHER_WORK_MICROS)?;
    let stream = Stream::new(gpu)?;
    let other = Stream::new(gpu)?;
    bench.sample_warm(5..=5, || {
        other.launch(&long)?;
        let micros = wall_time(|| stream.launch(&count).and_then(|()| stream.synchronize()))?;
        counter.verify(1)?;
        other.synchronize()?;
        Ok(micros)
    })
}

/// A launch call on a stream for whose long kernel another thread is waiting.
///
/// This thread launches both, so that less of the stream's state has to come from the other thread's
/// cache. What that costs depends on how far apart the two cores are.
fn launch_beside_wait(bench: &Bench) -> Result<Samples> {
    /// Gives the other thread time to enter its wait.
    const HEAD_START: Duration = Duration::from_micros(OTHER_WORK_MICROS as u64 / 4);
    let counter = Counter::new(bench, 1)?;
    let count = counter.adding(0, 1);
    let long = bench.long_kernel(OTHER_WORK_MICROS)?;
    let stream = Stream::new(bench.gpu()?)?;
    let started = Barrier::new(2);
    bench.sample_warm(5..=5, || {
        let micros = thread::scope(|scope| {
            let waiter = scope.spawn(|| {
                started.wait();
                stream.synchronize()
            });
            let launched = stream.launch(&long);
            started.wait();
            // Sleeping would let the processor slow down just before the call.
            let start = Instant::now();
            while start.elapsed() < HEAD_START {
                thread::yield_now();
            }
            let micros = launched.and_then(|()| wall_time(|| stream.launch(&count)));
            waiter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(micros)
        })?;
        stream.synchronize()?;
        counter.verify(1)?;
        Ok(micros)
    })
}
