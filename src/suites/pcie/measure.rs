//! Copies over the link: is the link the wall, or the application's read path?

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::metrics;
use super::metrics::SLAB;
use crate::catalog::Metric;
use crate::gpu::Memory::{self, Device, Pageable, Pinned};
use crate::gpu::{Buffer, Gpu, Stream, Unavailable};
use crate::harness::bench::parts;
use crate::harness::case::{Gpus, Measure};
use crate::harness::contents::array;
use crate::harness::sampling::{EventTimer, wall_time};
use crate::harness::{Bench, Case, Plan, Samples};
use crate::units::{GIB, KIB, MIB, significant};

const SIZES: [usize; 7] = [SLAB, 3 * MIB, 16 * MIB, 64 * MIB, 256 * MIB, GIB, 2 * GIB];
/// Where the link is still filling.
const SMALL_SIZES: [usize; 4] = [4 * KIB, 64 * KIB, 256 * KIB, MIB];
const LATENCY_SIZES: [usize; 6] = [1, 16, 256, 4 * KIB, 64 * KIB, MIB];
const SMOKE_SIZE: usize = 4 * KIB;
/// A size is skipped on a link that would need more microseconds than this to copy it once.
const LONGEST_COPY: f64 = 500_000.0;

#[derive(Clone, Copy)]
struct Transfer {
    from: Memory,
    to: Memory,
    is_blocking: bool,
    bytes: usize,
}

pub fn cases(plan: &Plan) -> Vec<Case> {
    let steady = plan.pick(512 * MIB, 64 * MIB, SMOKE_SIZE);
    let main = [plan.pick(&SIZES[..], &SIZES[..4], &[SMOKE_SIZE]), &plan.sizes].concat();
    let small = plan.pick(&SMALL_SIZES[..], &SMALL_SIZES, &[]);
    let link_case = |metric: Metric, bytes: usize, measure: Measure| {
        let is_ours = !plan.sizes.contains(&bytes);
        Case::new(metric.result().with_param("bytes", bytes), move |bench| {
            if is_ours {
                ensure_quick_enough(bench, bytes)?;
            }
            measure(bench)
        })
        .with_ceiling(|limits| limits.link)
    };

    let fresh = Box::new(move |bench: &Bench| download_before_upload(bench, steady));
    let mut cases = vec![link_case(metrics::D2H_BEFORE_H2D, steady, fresh)];
    let sizes: BTreeSet<usize> = main.iter().chain(small).copied().chain([steady]).collect();
    // The largest comes first, so that its buffers can serve the next.
    for bytes in sizes.into_iter().rev() {
        let rate = |metric, from, to, is_blocking| {
            let transfer = Transfer { from, to, is_blocking, bytes };
            link_case(metric, bytes, Box::new(move |bench| transfer.rate(bench, bench.gpu()?)))
        };
        cases.push(rate(metrics::H2D_ASYNC, Pinned, Device, false));
        if main.contains(&bytes) {
            let transfer = Transfer { from: Pinned, to: Device, is_blocking: true, bytes };
            let single = link_case(
                metrics::H2D_SINGLE,
                bytes,
                Box::new(move |bench| transfer.single(bench)),
            );
            cases.push(rate(metrics::H2D_SYNC, Pinned, Device, true));
            cases.push(single.with_ceiling(move |limits| limits.link_time(bytes)));
            cases.push(rate(metrics::H2D_PAGEABLE, Pageable, Device, true));
        }
        if bytes <= steady || plan.sizes.contains(&bytes) {
            cases.push(rate(metrics::D2H_ASYNC, Device, Pinned, false));
        }
        if bytes == steady {
            let both =
                link_case(metrics::BIDIRECTIONAL, bytes, Box::new(move |b| both_ways(b, bytes)));
            cases.push(both.with_ceiling(|limits| Some(2.0 * limits.link?)));
        }
    }
    cases.extend(latency_cases(plan));
    cases.extend(device_cases(plan));
    cases
}

fn latency_cases(plan: &Plan) -> Vec<Case> {
    let mut cases = Vec::new();
    for &bytes in plan.pick(&LATENCY_SIZES[..], &LATENCY_SIZES, &[1]) {
        for (direction, from, to) in [("h2d", Pinned, Device), ("d2h", Device, Pinned)] {
            for (mode, is_blocking) in [("sync", true), ("async", false)] {
                let result = metrics::LATENCY
                    .result()
                    .with_param("bytes", bytes)
                    .with_param("direction", direction)
                    .with_param("mode", mode);
                let transfer = Transfer { from, to, is_blocking, bytes };
                cases.push(Case::new(result, move |bench| transfer.latency(bench)));
            }
        }
    }
    cases
}

fn device_cases(plan: &Plan) -> Vec<Case> {
    let within = |bytes| Transfer { from: Device, to: Device, is_blocking: false, bytes };
    // Larger than any cache, an MI300's 256 MiB included.
    let local = within(plan.pick(GIB, 512 * MIB, SMOKE_SIZE));
    let result = metrics::D2D.result().with_param("bytes", local.bytes);
    let read_and_written =
        move |bench: &Bench| Ok(local.rate(bench, bench.gpu()?)?.map(|r| 2.0 * r));
    let mut cases = vec![Case::new(result, read_and_written).with_ceiling(|limits| limits.memory)];

    let (peer, gpus) = (within(plan.pick(64 * MIB, 64 * MIB, SMOKE_SIZE)), plan.gpus.max(2));
    for (from, to) in (0..gpus).flat_map(|from| (0..gpus).map(move |to| (from, to))) {
        let result = metrics::PEER.result().with_param("bytes", peer.bytes);
        let result = result.with_param("from", from).with_param("to", to);
        cases.extend((from != to).then(|| {
            Case::new(result, move |bench| {
                let (from, to) = bench.pair(from, to)?;
                peer.between(bench, from, to, |source, to| peer.time_bursts(bench, to, source))
            })
            .on(Gpus::Pair(from, to))
        }));
    }
    cases
}

impl Transfer {
    /// Gives `time` a source and a cleared destination, and verifies the destination afterwards.
    fn between(
        self,
        bench: &Bench,
        from: Gpu,
        to: Gpu,
        time: impl FnOnce(&Buffer, &Buffer) -> Result<Samples>,
    ) -> Result<Samples> {
        let source = bench.source(from, self.from, self.bytes)?;
        let mut destination = bench.cleared(to, self.to, self.bytes)?;
        let samples = time(&source, &destination)?;
        bench.verify_copy(&mut destination, None)?;
        Ok(samples)
    }

    fn stream(self, gpu: Gpu) -> Result<Stream> {
        if self.is_blocking { Ok(Stream::null(gpu)) } else { Stream::new(gpu) }
    }

    /// Copies the first `bytes`.
    fn copy(self, stream: &Stream, to: &Buffer, from: &Buffer, bytes: usize) -> Result<()> {
        let (to, from) = (to.span(0, bytes), from.span(0, bytes));
        if self.is_blocking { stream.gpu().copy(to, from) } else { stream.copy(to, from) }
    }

    fn warm_up(self, bench: &Bench, stream: &Stream, to: &Buffer, from: &Buffer) -> Result<()> {
        let count = if self.bytes <= 16 * MIB { 3 } else { 1 };
        bench.warm_up(count, || self.copy(stream, to, from, self.bytes.min(16 * MIB)))
    }

    fn rate(self, bench: &Bench, gpu: Gpu) -> Result<Samples> {
        self.between(bench, gpu, gpu, |from, to| self.time_bursts(bench, to, from))
    }

    /// A sample is a burst of copies, long enough for the two events to cost nothing.
    fn time_bursts(self, bench: &Bench, to: &Buffer, from: &Buffer) -> Result<Samples> {
        // A seventh of the reference's copies, so that seven rounds have as many.
        let copies: usize = match self.bytes {
            GIB.. => 3,
            bytes if bytes >= 256 * MIB => 5,
            bytes if bytes >= 16 * MIB => 9,
            _ => 22,
        };
        let burst_bytes = match (self.from, self.to) {
            (Pageable, _) => 24 * MIB,
            (Device, Device) => 4 * GIB,
            _ => 128 * MIB,
        };
        let burst = bench.times((burst_bytes / self.bytes).clamp(1, 64));
        let stream = self.stream(from.gpu())?;
        let timer = EventTimer::new(&stream)?;
        self.warm_up(bench, &stream, to, from)?;
        // A large pageable copy is slow, and as steady as the mean of many small ones.
        let least = match (self.from, self.bytes / MIB) {
            (Pageable, 256..) => 1,
            (Pageable, 64..) => 3,
            _ => copies.div_ceil(burst).max(3),
        };
        let samples = bench.sample(least..=10, || {
            timer.time(|| (0..burst).try_for_each(|_| self.copy(&stream, to, from, self.bytes)))
        })?;
        Ok(samples.moving(burst * self.bytes))
    }

    fn single(self, bench: &Bench) -> Result<Samples> {
        let gpu = bench.gpu()?;
        self.between(bench, gpu, gpu, |from, to| {
            let stream = self.stream(gpu)?;
            let timer = EventTimer::new(&stream)?;
            self.warm_up(bench, &stream, to, from)?;
            bench.sample(1..=20, || timer.time(|| self.copy(&stream, to, from, self.bytes)))
        })
    }

    fn latency(self, bench: &Bench) -> Result<Samples> {
        let gpu = bench.gpu()?;
        self.between(bench, gpu, gpu, |from, to| {
            let stream = self.stream(gpu)?;
            let copy = || {
                self.copy(&stream, to, from, self.bytes)?;
                if self.is_blocking { Ok(()) } else { stream.synchronize() }
            };
            bench.warm_up(10, copy)?;
            bench.sample(30..=30, || wall_time(copy))
        })
    }
}

/// The source is made by filling blocks with bytes, because the pattern would have to be uploaded.
fn download_before_upload(bench: &Bench, bytes: usize) -> Result<Samples> {
    let gpu = bench.gpu()?;
    let block = bytes / 16;
    let byte_of = |offset: usize| (offset / block + 1) as u8;
    let (source, stream) = (bench.cleared(gpu, Device, bytes)?, Stream::new(gpu)?);
    for (offset, length) in parts(bytes, block) {
        stream.fill(source.span(offset, length), byte_of(offset))?;
    }
    stream.synchronize()?;
    let mut destination = bench.cleared(gpu, Pinned, bytes)?;
    let transfer = Transfer { from: Device, to: Pinned, is_blocking: false, bytes };
    let samples = transfer.time_bursts(bench, &destination, &source)?;
    bench.verify(&mut destination, &array(|word| [byte_of(8 * word); 8]))?;
    Ok(samples)
}

fn both_ways(bench: &Bench, bytes: usize) -> Result<Samples> {
    let gpu = bench.gpu()?;
    let (up, down) = (Stream::new(gpu)?, Stream::new(gpu)?);
    let (host, device) = (bench.source(gpu, Pinned, bytes)?, bench.source(gpu, Device, bytes)?);
    let mut uploaded = bench.cleared(gpu, Device, bytes)?;
    let mut downloaded = bench.cleared(gpu, Pinned, bytes)?;
    let both = || {
        up.copy(uploaded.all(), host.all())?;
        down.copy(downloaded.all(), device.all())?;
        up.synchronize()?;
        down.synchronize()
    };
    bench.warm_up(1, both)?;
    let samples = bench.sample(3..=10, || wall_time(both))?;
    bench.verify_copy(&mut uploaded, None)?;
    bench.verify_copy(&mut downloaded, None)?;
    Ok(samples.moving(2 * bytes))
}

/// Tries the link with a download, which leaves a process that has uploaded nothing as it is.
fn ensure_quick_enough(bench: &Bench, bytes: usize) -> Result<()> {
    const TRIAL: usize = 8 * MIB;
    if bytes < 256 * MIB {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let (to, from) = (bench.staging(gpu)?, Buffer::new(gpu, Device, TRIAL)?);
    let trials = Samples::exactly(4, || wall_time(|| gpu.copy(to.span(0, TRIAL), from.all())))?;
    let best = trials.values.into_iter().fold(f64::INFINITY, f64::min);
    if best * (bytes / TRIAL) as f64 > LONGEST_COPY {
        let rate = significant(TRIAL as f64 / best / 1e3);
        bail!(Unavailable(format!(
            "at {rate} GB/s it would take too long; --size asks for it anyway"
        )));
    }
    Ok(())
}
