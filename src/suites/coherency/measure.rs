//! Checks that what a kernel wrote is visible to the copy, the host or the GPU that comes after it.
//!
//! Each check waits for no more than the API says is enough, and then scans from the end, where the
//! last writes are still most likely to sit in a cache.

use anyhow::{Result, bail};

use super::kernels::{self, INTS};
use super::metrics;
use crate::catalog::Metric;
use crate::gpu::Memory::{Device, Pinned};
use crate::gpu::{Buffer, Event, Gpu, Stream};
use crate::harness::buffer_pool::Lease;
use crate::harness::case::Gpus;
use crate::harness::{Bench, Case, Plan};

pub const EXPECTED: i32 = 42;

type Check = fn(&Ints) -> Result<()>;
const CHECKS: [(Metric, Gpus, Check); 5] = [
    (metrics::SAME_STREAM, Gpus::UnderTest, same_stream),
    (metrics::CROSS_STREAM, Gpus::UnderTest, cross_stream),
    (metrics::ZERO_COPY, Gpus::UnderTest, zero_copy),
    (metrics::PEER_COPY, Gpus::WithNeighbour, |ints| across_gpus(ints, false)),
    (metrics::PEER_KERNEL, Gpus::WithNeighbour, |ints| across_gpus(ints, true)),
];

pub fn cases(plan: &Plan) -> Vec<Case> {
    let count: usize = plan.pick(20_000_000, 20_000_000, 1000);
    let case = |(metric, gpus, check): (Metric, Gpus, Check)| {
        let result = metric.result().with_param("elements", count);
        Case::check(result, move |bench| check(&Ints { bench, count })).with_kernels(INTS).on(gpus)
    };
    CHECKS.map(case).into()
}

/// Arrays of `count` integers.
struct Ints<'a> {
    bench: &'a Bench,
    count: usize,
}

impl Ints<'_> {
    fn on_device(&self, gpu: Gpu) -> Result<Lease<'_>> {
        self.bench.filled(gpu, Device, 4 * self.count, 0xff)
    }

    fn on_host(&self, gpu: Gpu) -> Result<Lease<'_>> {
        self.bench.filled(gpu, Pinned, 4 * self.count, 0xaf)
    }

    fn fill(&self, stream: &Stream, buffer: &Buffer, value: i32) -> Result<()> {
        kernels::fill(self.bench, stream, buffer, value)
    }

    /// Writes a wrong value and then the right one, so that a stale read gives the wrong one.
    fn fill_twice(&self, stream: &Stream, buffer: &Buffer) -> Result<()> {
        self.fill(stream, buffer, -EXPECTED)?;
        self.fill(stream, buffer, EXPECTED)
    }
}

fn same_stream(ints: &Ints) -> Result<()> {
    let gpu = ints.bench.gpu()?;
    let device = ints.on_device(gpu)?;
    let host = ints.on_host(gpu)?;
    let stream = Stream::new(gpu)?;
    ints.fill_twice(&stream, &device)?;
    stream.copy(host.all(), device.all())?;
    stream.synchronize()?;
    scan(&host)
}

fn cross_stream(ints: &Ints) -> Result<()> {
    let gpu = ints.bench.gpu()?;
    let device = ints.on_device(gpu)?;
    let host = ints.on_host(gpu)?;
    let writer = Stream::new(gpu)?;
    let reader = Stream::new(gpu)?;
    let written = Event::device_scope(gpu)?;
    ints.fill_twice(&writer, &device)?;
    writer.record(&written)?;
    reader.wait_for(&written)?;
    reader.copy(host.all(), device.all())?;
    reader.synchronize()?;
    scan(&host)
}

fn zero_copy(ints: &Ints) -> Result<()> {
    let gpu = ints.bench.gpu()?;
    let host = ints.on_host(gpu)?;
    let stream = Stream::new(gpu)?;
    ints.fill(&stream, &host, EXPECTED)?;
    stream.synchronize()?;
    scan(&host)
}

/// The first GPU writes the second one's memory, which the second then copies to the host.
fn across_gpus(ints: &Ints, by_kernel: bool) -> Result<()> {
    let (first, second) = ints.bench.with_neighbour()?;
    let here = ints.on_device(first)?;
    let there = ints.on_device(second)?;
    let host = ints.on_host(second)?;
    let writer = Stream::new(first)?;
    let reader = Stream::new(second)?;
    let written = Event::new(first)?;
    ints.fill(&writer, &here, EXPECTED)?;
    writer.synchronize()?;

    if by_kernel {
        kernels::copy(ints.bench, &writer, &there, &here)?;
    } else {
        writer.copy(there.all(), here.all())?;
    }
    writer.record(&written)?;
    reader.wait_for(&written)?;
    reader.copy(host.all(), there.all())?;
    reader.synchronize()?;
    scan(&host)
}

fn scan(host: &Buffer) -> Result<()> {
    let values = host.peek_ints()?;
    let count = values.len();
    let mut wrong = values.enumerate().rev().filter(|&(_, value)| value != EXPECTED);
    let Some((index, value)) = wrong.next() else { return Ok(()) };
    bail!(
        "{} of {count} values are wrong; the first from the end, at index {index}, is {value} instead \
         of {EXPECTED}",
        1 + wrong.count()
    )
}
