//! The calls that an application makes thousands of times, each timed alone on the host's clock.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};

use crate::catalog::Metric;
use crate::gpu::{Event, Stream};
use crate::harness::sampling::{timed, wall_time};
use crate::harness::{Bench, Case, Plan, Samples};
use crate::suites::api::kernels::{Counter, SMALL_MODULE};
use crate::suites::api::metrics;

/// A sample is the mean of this many calls, which is too few to fill any queue.
const BURST: usize = 16;
const SAMPLES: RangeInclusive<usize> = 10..=20;
/// A kernel of this many microseconds outlasts a burst, so that the calls find work pending.
const PENDING_MICROS: usize = 500;

type Measure = fn(&Bench) -> Result<Samples>;

pub fn cases(plan: &Plan) -> Vec<Case> {
    let streams = Case::pair(
        [metrics::STREAM_CREATE.result(), metrics::STREAM_DESTROY.result()],
        new_streams,
    );
    let measures: [(Metric, Measure); 4] = [
        (metrics::KERNEL_LAUNCH, launches),
        (metrics::EVENT_QUERY, |bench| queries(bench, |_, event| event.is_done())),
        (metrics::STREAM_QUERY, |bench| queries(bench, |stream, _| stream.is_done())),
        (metrics::STREAM_WAIT, stream_waits),
    ];
    let records = plan.pick(&[1, BURST][..], &[1], &[1]).iter().map(|&streams| {
        let result = metrics::EVENT_RECORD.result().with_param("streams", streams);
        Case::new(result, move |bench| event_records(bench, streams))
    });
    let others = measures.map(|(metric, measure)| Case::new(metric.result(), measure));
    chain!(streams, others, records).map(|case| case.with_kernels(SMALL_MODULE)).collect()
}

/// Each stream is created, runs a kernel and is destroyed.
fn new_streams(bench: &Bench) -> Result<[Samples; 2]> {
    let gpu = bench.gpu()?;
    let counter = Counter::new(bench, 1)?;
    let count = counter.adding(0, 1);
    bench.sample_two(10..=40, || {
        let (stream, create) = timed(|| Stream::new(gpu))?;
        stream.launch(&count)?;
        stream.synchronize()?;
        counter.verify(1)?;
        let destroy = wall_time(|| {
            drop(stream);
            Ok(())
        })?;
        Ok([create, destroy])
    })
}

fn launches(bench: &Bench) -> Result<Samples> {
    let counter = Counter::new(bench, 1)?;
    let count = counter.adding(0, 1);
    let stream = Stream::new(bench.gpu()?)?;
    let burst = bench.times(BURST);
    let samples = bench.sample_warm(20..=40, || {
        let micros = wall_time(|| (0..burst).try_for_each(|_| stream.launch(&count)))?;
        stream.synchronize()?;
        counter.verify(burst)?;
        Ok(micros)
    })?;
    Ok(samples.per(burst))
}

/// Each event follows a kernel, on each of the streams in turn. Only the events are waited for.
fn event_records(bench: &Bench, streams: usize) -> Result<Samples> {
    let gpu = bench.gpu()?;
    let burst = bench.times(BURST);
    let counter = Counter::new(bench, streams)?;
    let lanes: Vec<_> = (0..streams)
        .map(|slot| Stream::new(gpu).map(|stream| (stream, counter.adding(slot, 1))))
        .try_collect()?;
    let events: Vec<Event> = (0..burst).map(|_| Event::new(gpu)).try_collect()?;
    let samples = bench.sample_warm(SAMPLES, || {
        let mut micros = 0.0;
        for (event, (stream, count)) in events.iter().zip(lanes.iter().cycle()) {
            stream.launch(count)?;
            micros += wall_time(|| stream.record(event))?;
        }
        events.iter().try_for_each(Event::synchronize)?;
        counter.verify(burst)?;
        Ok(micros)
    })?;
    Ok(samples.per(burst))
}

/// Polls work that is still running. An answer of "done" must be true, and must come after a wait.
fn queries(bench: &Bench, is_done: fn(&Stream, &Event) -> Result<bool>) -> Result<Samples> {
    let gpu = bench.gpu()?;
    let counter = Counter::new(bench, 1)?;
    let work = [bench.long_kernel(PENDING_MICROS)?, counter.adding(0, 1)];
    let stream = Stream::new(gpu)?;
    let event = Event::new(gpu)?;
    let burst = bench.times(BURST);
    let samples = bench.sample_warm(SAMPLES, || {
        work.iter().try_for_each(|launch| stream.launch(launch))?;
        stream.record(&event)?;
        let (was_done, micros) =
            timed(|| (0..burst).try_fold(false, |_, _| is_done(&stream, &event)))?;
        if !was_done {
            stream.synchronize()?;
        }
        counter.verify(1)?;
        ensure!(is_done(&stream, &event)?, "the query says that finished work is still running");
        Ok(micros)
    })?;
    Ok(samples.per(burst))
}

/// One stream waits for events of another that have not happened yet, and only it is waited for.
fn stream_waits(bench: &Bench) -> Result<Samples> {
    let gpu = bench.gpu()?;
    let counter = Counter::new(bench, 2)?;
    let [before, after] = [0, 1].map(|slot| counter.adding(slot, 1));
    let pending = bench.long_kernel(PENDING_MICROS)?;
    let leader = Stream::new(gpu)?;
    let follower = Stream::new(gpu)?;
    let burst = bench.times(BURST);
    let events: Vec<Event> = (0..burst).map(|_| Event::new(gpu)).try_collect()?;
    let samples = bench.sample_warm(SAMPLES, || {
        leader.launch(&pending)?;
        let mut micros = 0.0;
        for event in &events {
            leader.launch(&before)?;
            leader.record(event)?;
            micros += wall_time(|| follower.wait_for(event))?;
        }
        follower.launch(&after)?;
        follower.synchronize()?;
        counter.verify(burst + 1)?;
        Ok(micros)
    })?;
    Ok(samples.per(burst))
}
