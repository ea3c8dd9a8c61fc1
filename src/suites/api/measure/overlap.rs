//! Work that should run at the same time, each beside the same work alone.

use anyhow::Result;
use itertools::Itertools;

use crate::gpu::Memory::{Device, Pinned};
use crate::gpu::{Gpu, Stream};
use crate::harness::buffer_pool::Lease;
use crate::harness::case::Gpus;
use crate::harness::kernels::BASIC;
use crate::harness::sampling::wall_time;
use crate::harness::{Bench, Case, Plan, Samples};
use crate::suites::api::metrics::{self, OTHER_WORK_MICROS};
use crate::units::{KIB, MIB};

pub fn cases(plan: &Plan) -> Vec<Case> {
    let mut cases = Vec::new();
    // Even a slow link moves this in a fraction of the kernel's time.
    let bytes = plan.pick(4 * MIB, 4 * MIB, 4 * KIB);
    for (beside, has_kernel) in [("nothing", false), ("kernel", true)] {
        let result =
            metrics::COPY_OVERLAP.result().with_param("beside", beside).with_param("bytes", bytes);
        let case = Case::new(result, move |bench| uploads(bench, bytes, has_kernel));
        cases.push(case.with_kernels(BASIC).with_ceiling(|limits| limits.link));
    }
    let bytes = plan.pick(64 * MIB, 16 * MIB, 4 * KIB);
    for (direction, count) in [("one_way", 1), ("both_ways", 2)] {
        let result = metrics::PEER_OVERLAP
            .result()
            .with_param("bytes", bytes)
            .with_param("direction", direction);
        let case = Case::new(result, move |bench| peer_copies(bench, bytes, count));
        cases.push(case.on(Gpus::WithNeighbour));
    }
    cases
}

/// An upload and the wait for it. A runtime that queues it behind the kernel shows a low rate.
fn uploads(bench: &Bench, bytes: usize, has_kernel: bool) -> Result<Samples> {
    let gpu = bench.gpu()?;
    let kernel = has_kernel.then(|| bench.long_kernel(OTHER_WORK_MICROS)).transpose()?;
    let source = bench.source(gpu, Pinned, bytes)?;
    let mut destination = bench.cleared(gpu, Device, bytes)?;
    let stream = Stream::new(gpu)?;
    let other = Stream::new(gpu)?;
    let samples = bench.sample_warm(5..=10, || {
        kernel.iter().try_for_each(|kernel| other.launch(kernel))?;
        let micros = wall_time(|| {
            stream.copy(destination.all(), source.all())?;
            stream.synchronize()
        })?;
        other.synchronize()?;
        Ok(micros)
    })?;
    bench.verify_copy(&mut destination, None)?;
    Ok(samples.moving(bytes))
}

/// A copy from one GPU to another, on a stream of the sender.
struct PeerCopy<'a> {
    stream: Stream,
    source: Lease<'a>,
    destination: Lease<'a>,
}

fn peer_copies(bench: &Bench, bytes: usize, directions: usize) -> Result<Samples> {
    let (first, second) = bench.with_neighbour()?;
    let prepare = |&(from, to): &(Gpu, Gpu)| {
        anyhow::Ok(PeerCopy {
            stream: Stream::new(from)?,
            source: bench.source(from, Device, bytes)?,
            destination: bench.cleared(to, Device, bytes)?,
        })
    };
    let mut copies: Vec<_> =
        [(first, second), (second, first)][..directions].iter().map(prepare).try_collect()?;
    let samples = bench.sample_warm(3..=10, || {
        wall_time(|| {
            for copy in &copies {
                copy.stream.copy(copy.destination.all(), copy.source.all())?;
            }
            copies.iter().try_for_each(|copy| copy.stream.synchronize())
        })
    })?;
    copies.iter_mut().try_for_each(|copy| bench.verify_copy(&mut copy.destination, None))?;
    Ok(samples.moving(directions * bytes))
}
