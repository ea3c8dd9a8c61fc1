//! Times copies over the link, within the GPU and between GPUs.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use itertools::iproduct;

use super::metrics::{self, SLAB};
use crate::bundle::Measurement;
use crate::catalog::Metric;
use crate::gpu::Memory::{self, Device, Pageable, Pinned};
use crate::gpu::{Buffer, Gpu, Stream, Unavailable};
use crate::harness::bench::parts;
use crate::harness::case::Gpus;
use crate::harness::contents::array;
use crate::harness::sampling::{EventTimer, wall_time};
use crate::harness::{Bench, Case, Plan, Samples};
use crate::units::{GIB, KIB, MIB, significant};

const SIZES: [usize; 7] = [SLAB, 3 * MIB, 16 * MIB, 64 * MIB, 256 * MIB, GIB, 2 * GIB];
/// Sizes at which the cost of a call still limits the bandwidth.
const SMALL_SIZES: [usize; 4] = [4 * KIB, 64 * KIB, 256 * KIB, MIB];
const LATENCY_SIZES: [usize; 6] = [1, 16, 256, 4 * KIB, 64 * KIB, MIB];
const SMOKE_SIZE: usize = 4 * KIB;
/// A size is skipped on a link that would need more microseconds than this to copy it once.
const LONGEST_COPY: f64 = 500_000.0;

pub const SINGLE_SAMPLES: usize = 20;
pub const LATENCY_WARM_UPS: usize = 10;
pub const LATENCY_SAMPLES: usize = 30;

/// One copy, which a case repeats.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub from: Memory,
    pub to: Memory,
    pub is_blocking: bool,
    bytes: usize,
}

type Measure = fn(Transfer, &Bench) -> Result<Samples>;

pub fn cases(plan: &Plan) -> Vec<Case> {
    let steady = plan.pick(512 * MIB, 64 * MIB, SMOKE_SIZE);
    let main = [plan.pick(&SIZES[..], &SIZES[..4], &[SMOKE_SIZE]), &plan.sizes].concat();
    let small = plan.pick(&SMALL_SIZES[..], &SMALL_SIZES, &[]);
    let link_case = |metric: Metric, bytes: usize, measure: Measure| {
        let is_built_in = !plan.sizes.contains(&bytes);
        let case = case(metric.result().with_param("bytes", bytes), move |transfer, bench| {
            if is_built_in {
                ensure_quick_enough(bench, bytes)?;
            }
            measure(transfer, bench)
        });
        case.with_ceiling(|limits| limits.link)
    };

    let mut cases = vec![link_case(metrics::D2H_BEFORE_H2D, steady, download_before_upload)];
    let sizes: BTreeSet<usize> = main.iter().chain(small).copied().chain([steady]).collect();
    // The largest comes first, so that its buffers can serve the next.
    for bytes in sizes.into_iter().rev() {
        let rate = |metric| link_case(metric, bytes, Transfer::rate);
        cases.push(rate(metrics::H2D_ASYNC));
        if main.contains(&bytes) {
            let single = link_case(metrics::H2D_SINGLE, bytes, Transfer::single);
            cases.push(rate(metrics::H2D_SYNC));
            cases.push(single.with_ceiling(move |limits| limits.link_time(bytes)));
            cases.push(rate(metrics::H2D_PAGEABLE));
        }
        if bytes <= steady || plan.sizes.contains(&bytes) {
            cases.push(rate(metrics::D2H_ASYNC));
        }
        if bytes == steady {
            let both = link_case(metrics::BIDIRECTIONAL, bytes, both_ways);
            cases.push(both.with_ceiling(|limits| Some(2.0 * limits.link?)));
        }
    }
    cases.extend(latency_cases(plan));
    cases.extend(device_cases(plan));
    cases
}

fn case(
    result: Measurement,
    measure: impl Fn(Transfer, &Bench) -> Result<Samples> + 'static,
) -> Case {
    let transfer = Transfer::of(&result).expect("every case of this suite has a transfer");
    Case::new(result, move |bench| measure(transfer, bench))
}

fn latency_cases(plan: &Plan) -> Vec<Case> {
    let sizes = plan.pick(&LATENCY_SIZES[..], &LATENCY_SIZES, &[1]);
    let latency_case = |(&bytes, direction, mode): (&usize, &str, &str)| {
        let result = metrics::LATENCY.result().with_param("bytes", bytes);
        case(result.with_param("direction", direction).with_param("mode", mode), Transfer::latency)
    };
    iproduct!(sizes, ["h2d", "d2h"], ["sync", "async"]).map(latency_case).collect()
}

fn device_cases(plan: &Plan) -> Vec<Case> {
    // Larger than any cache, an MI300's 256 MiB included.
    let local = metrics::D2D.result().with_param("bytes", plan.pick(GIB, 512 * MIB, SMOKE_SIZE));
    let read_and_written: Measure = |transfer, bench| Ok(transfer.rate(bench)?.map(|r| 2.0 * r));
    let mut cases = vec![case(local, read_and_written).with_ceiling(|limits| limits.memory)];

    let peer =
        metrics::PEER.result().with_param("bytes", plan.pick(64 * MIB, 64 * MIB, SMOKE_SIZE));
    let gpus = plan.gpus.max(2);
    for (from, to) in iproduct!(0..gpus, 0..gpus).filter(|(from, to)| from != to) {
        let result = peer.clone().with_param("from", from).with_param("to", to);
        let case = case(result, move |transfer, bench| {
            let (from, to) = bench.pair(from, to)?;
            transfer.between(bench, from, to, |source, to| transfer.time_bursts(bench, to, source))
        });
        cases.push(case.on(Gpus::Pair(from, to)));
    }
    cases
}

impl Transfer {
    /// The copy that a result of this suite times. For `bidirectional`, it is the upload.
    pub fn of(result: &Measurement) -> Option<Self> {
        let param = |key: &str| result.params.get(key).map(|value| value.as_str());
        let (from, to, is_blocking) = match (&*result.name, param("direction"), param("mode")) {
            ("h2d_async" | "bidirectional", ..) => (Pinned, Device, false),
            ("h2d_sync" | "h2d_single", ..) => (Pinned, Device, true),
            ("h2d_pageable", ..) => (Pageable, Device, true),
            ("d2h_async" | "d2h_before_h2d", ..) => (Device, Pinned, false),
            ("d2d" | "peer", ..) => (Device, Device, false),
            ("latency", Some("h2d"), Some(mode)) => (Pinned, Device, mode == "sync"),
            ("latency", Some("d2h"), Some(mode)) => (Device, Pinned, mode == "sync"),
            _ => return None,
        };
        let bytes = param("bytes")?.parse().ok().filter(|&bytes| bytes > 0)?;
        Some(Self { from, to, is_blocking, bytes })
    }

    pub fn warm_ups(self) -> usize {
        if self.bytes <= 16 * MIB { 3 } else { 1 }
    }

    pub fn warm_up_bytes(self) -> usize {
        self.bytes.min(16 * MIB)
    }

    /// The copies in one sample: enough that the two events around them add nothing to its time.
    pub fn burst(self) -> usize {
        let burst_bytes = match (self.from, self.to) {
            (Pageable, _) => 24 * MIB,
            (Device, Device) => 4 * GIB,
            _ => 128 * MIB,
        };
        (burst_bytes / self.bytes).clamp(1, 64)
    }

    pub fn min_bursts(self) -> usize {
        // Long samples differ less than rounds do, so a few are enough. Smaller copies get a seventh
        // of the reference program's count in each round.
        match (self.from, self.to, self.bytes / MIB) {
            (Device, Device, 256..) => 3,
            (Pageable, _, 256..) | (_, _, 2048..) => 1,
            (_, _, 1024..) => 2,
            (Pageable, _, 64..) | (_, _, 256..) => 3,
            (_, _, 16..) => 9usize.div_ceil(self.burst()).max(3),
            _ => 22usize.div_ceil(self.burst()).max(3),
        }
    }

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
        bench.warm_up(self.warm_ups(), || self.copy(stream, to, from, self.warm_up_bytes()))
    }

    fn rate(self, bench: &Bench) -> Result<Samples> {
        let gpu = bench.gpu()?;
        self.between(bench, gpu, gpu, |from, to| self.time_bursts(bench, to, from))
    }

    fn time_bursts(self, bench: &Bench, to: &Buffer, from: &Buffer) -> Result<Samples> {
        let burst = bench.times(self.burst());
        let stream = self.stream(from.gpu())?;
        let timer = EventTimer::new(&stream)?;
        self.warm_up(bench, &stream, to, from)?;
        let samples = bench.sample(self.min_bursts()..=10, || {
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
            bench.sample(1..=SINGLE_SAMPLES, || {
                timer.time(|| self.copy(&stream, to, from, self.bytes))
            })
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
            bench.warm_up(LATENCY_WARM_UPS, copy)?;
            bench.sample(LATENCY_SAMPLES..=LATENCY_SAMPLES, || wall_time(copy))
        })
    }
}

/// The source is made by filling blocks with bytes, because the pattern would have to be uploaded.
fn download_before_upload(transfer: Transfer, bench: &Bench) -> Result<Samples> {
    let bytes = transfer.bytes;
    let gpu = bench.gpu()?;
    let block = bytes / 16;
    let byte_of = |offset: usize| (offset / block + 1) as u8;
    let source = bench.cleared(gpu, Device, bytes)?;
    let stream = Stream::new(gpu)?;
    for (offset, length) in parts(bytes, block) {
        stream.fill(source.span(offset, length), byte_of(offset))?;
    }
    stream.synchronize()?;
    let mut destination = bench.cleared(gpu, Pinned, bytes)?;
    let samples = transfer.time_bursts(bench, &destination, &source)?;
    bench.verify(&mut destination, &array(|word| [byte_of(8 * word); 8]))?;
    Ok(samples)
}

fn both_ways(Transfer { bytes, .. }: Transfer, bench: &Bench) -> Result<Samples> {
    let gpu = bench.gpu()?;
    let up = Stream::new(gpu)?;
    let down = Stream::new(gpu)?;
    let host = bench.source(gpu, Pinned, bytes)?;
    let device = bench.source(gpu, Device, bytes)?;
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

/// Skips a size that would take too long. The trial is a download, because `d2h_before_h2d` needs a
/// process that has not uploaded.
fn ensure_quick_enough(bench: &Bench, bytes: usize) -> Result<()> {
    const TRIAL: usize = 8 * MIB;
    if bytes < 256 * MIB {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let to = bench.staging(gpu)?;
    let from = Buffer::new(gpu, Device, TRIAL)?;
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
