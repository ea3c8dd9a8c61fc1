//! A memset, and the first upload of a buffer that the runtime has never seen.

use anyhow::Result;

use crate::gpu::Memory::{Device, Pageable};
use crate::gpu::{Buffer, Stream, UnnamedFile};
use crate::harness::contents::{self, pattern};
use crate::harness::sampling::wall_time;
use crate::harness::{Bench, Case, Plan, Samples};
use crate::suites::api::metrics;
use crate::units::{KIB, MIB};

pub fn cases(plan: &Plan) -> Vec<Case> {
    let mut cases = Vec::new();
    for &bytes in plan.pick(&[4 * KIB, 4 * MIB, 64 * MIB][..], &[4 * KIB], &[4 * KIB]) {
        let result = metrics::MEMSET.result().with_param("bytes", bytes);
        cases.push(Case::new(result, move |bench| memsets(bench, bytes)));
    }
    // HIP pins a source of more than 1 MiB in place, which is the step that has been slow.
    let bytes = plan.pick(8 * MIB, 8 * MIB, 4 * KIB);
    for (source, is_mapped) in [("heap", false), ("mapped_file", true)] {
        let result =
            metrics::FIRST_UPLOAD.result().with_param("bytes", bytes).with_param("source", source);
        let case = Case::new(result, move |bench| first_uploads(bench, bytes, is_mapped));
        cases.push(case.with_ceiling(|limits| limits.link));
    }
    cases
}

fn memsets(bench: &Bench, bytes: usize) -> Result<Samples> {
    const BYTE: u8 = 0xa5;
    let mut buffer = bench.cleared(bench.gpu()?, Device, bytes)?;
    let stream = Stream::new(bench.gpu()?)?;
    let samples = bench.sample_warm(10..=30, || {
        wall_time(|| stream.fill(buffer.all(), BYTE).and_then(|()| stream.synchronize()))
    })?;
    bench.verify(&mut buffer, &contents::repeated(BYTE))?;
    Ok(samples)
}

/// Each sample maps the file anew, from the page cache, or fills a new buffer on the heap.
fn first_uploads(bench: &Bench, bytes: usize, is_mapped: bool) -> Result<Samples> {
    let gpu = bench.gpu()?;
    let on_heap = || {
        let mut buffer = Buffer::new(gpu, Pageable, bytes)?;
        bench.write(&mut buffer, &pattern())?;
        anyhow::Ok(buffer)
    };
    let file = is_mapped.then(|| UnnamedFile::new(on_heap()?.host()?)).transpose()?;
    let mut destination = bench.cleared(gpu, Device, bytes)?;
    // There is no warm-up: where the fault is present, one upload takes seconds.
    let samples = bench.sample(5..=5, || {
        let source = file.as_ref().map_or_else(on_heap, |file| Buffer::map(gpu, file))?;
        wall_time(|| gpu.copy(destination.all(), source.all()).and_then(|()| gpu.synchronize()))
    })?;
    bench.verify_copy(&mut destination, None)?;
    Ok(samples.moving(bytes))
}
