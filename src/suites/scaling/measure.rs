//! Three kernels: small ones driven by 1 to 8 host threads, and large ones that fill the chip.

use anyhow::Result;
use half::f16;

use super::metrics;
use crate::gpu::{Launch, Memory, Stream};
use crate::harness::buffer_pool::Lease;
use crate::harness::contents::array;
use crate::harness::problem::{Kind, Problem, SMALL};
use crate::harness::sampling::{EventTimer, wall_time};
use crate::harness::threads::{self, PARTS};
use crate::harness::{Bench, Case, KernelSource, Plan, Samples};

pub fn cases(plan: &Plan) -> Vec<Case> {
    let mut cases = Vec::new();
    let small = |problem: Problem| metrics::small(problem.kind).result().with_param("n", problem.n);
    if plan.simulator {
        for (threads, problem) in (1..=PARTS).flat_map(|threads| SMALL.map(|p| (threads, p))) {
            let result = small(problem).with_param("sim_threads", threads);
            let case = Case::new(result, move |bench| simulated(bench, problem));
            cases.push(case.with_kernels(source(problem)));
        }
        return cases;
    }

    for problem in SMALL {
        for &threads in plan.pick(&[1, 2, 3, 4, 5, 6, 7, 8][..], &[1, 2, 4, 8], &[1, 2]) {
            let result = small(problem).with_param("threads", threads);
            let case = Case::new(result, move |bench| in_threads(bench, problem, threads));
            cases.push(case.with_kernels(source(problem)));
        }
    }
    let (length, side) = plan.pick((1 << 28, 4096), (1 << 26, 2048), (4096, 256));
    let sizes = [(Kind::VectorAdd, length), (Kind::Tiled, side), (Kind::Matrix, side)];
    cases.extend(sizes.map(|(kind, n)| full_case(Problem { kind, n })));
    cases
}

fn full_case(problem: Problem) -> Case {
    let n = problem.n;
    let result = metrics::full(problem.kind).result().with_param("n", n);
    let case = if problem.kind == Kind::VectorAdd {
        Case::new(result, move |bench| Ok(full(bench, problem)?.moving(3 * 4 * n)))
    } else {
        let rate = move |micros: f64| 2.0 * (n as f64).powi(3) / micros / 1e6;
        Case::new(result, move |bench| Ok(full(bench, problem)?.map(rate)))
    };
    case.with_kernels(source(problem)).with_ceiling(move |limits| match problem.kind {
        Kind::VectorAdd => limits.memory,
        Kind::Tiled => limits.vector,
        Kind::Matrix => limits.matrix,
    })
}

fn source(problem: Problem) -> KernelSource {
    match problem.kind {
        Kind::VectorAdd => KernelSource::VectorAdd,
        Kind::Tiled => KernelSource::MatmulTiled,
        Kind::Matrix => KernelSource::MatmulMatrix,
    }
}

/// A kernel's name, its threads a block, and the results that a block computes.
fn tiling(kind: Kind, is_full: bool) -> (&'static str, usize, usize) {
    match (kind, is_full) {
        (Kind::VectorAdd, _) => ("vector_add", 256, 4 * 256),
        (Kind::Tiled, false) => ("matmul_tiled", 64, 16 * 64),
        (Kind::Tiled, true) => ("matmul_tiled_full", 256, 128 * 128),
        (Kind::Matrix, false) => ("matmul_matrix", 64, 16 * 32),
        (Kind::Matrix, true) => ("matmul_matrix_full", 256, 256 * 128),
    }
}

/// Sets the problem up on the GPU, gives `time` the launches of its `parts`, and checks the result.
fn solve(
    bench: &Bench,
    problem: Problem,
    parts: usize,
    time: impl FnOnce(&[Launch]) -> Result<Samples>,
) -> Result<Samples> {
    let gpu = bench.gpu()?;
    let (name, threads, tile) = tiling(problem.kind, parts == 1);
    let kernel = bench.kernel(gpu, source(problem), name)?;
    let (a, b) = (upload(bench, problem, 0)?, upload(bench, problem, 1)?);
    // All bits set is not a number, so an element that is never written shows.
    let mut c = bench.filled(gpu, Memory::Device, 4 * problem.elements(), 0xff)?;

    let blocks = problem.elements() / tile / parts;
    let [a, b, to] = [&a, &b, &c].map(|buffer| buffer.all().pointer());
    let launch = |part: usize| {
        kernel.over([blocks, 1], threads, &[a, b, to, problem.n as u64, (part * blocks) as u64])
    };
    let samples = time(&(0..parts).map(launch).collect::<Vec<_>>())?;

    if problem.kind == Kind::VectorAdd {
        bench.verify(&mut c, &problem.sums())?;
    } else {
        let mut product = bench.cleared(gpu, Memory::Pageable, c.bytes())?;
        gpu.synchronize()?;
        gpu.copy(product.all(), c.all())?;
        problem.verify(bytemuck::cast_slice(product.host().unwrap_or_default()))?;
    }
    Ok(samples)
}

fn upload(bench: &Bench, problem: Problem, which: usize) -> Result<Lease<'_>> {
    let (gpu, is_half) = (bench.gpu()?, problem.kind == Kind::Matrix);
    let bytes = problem.elements() * if is_half { 2 } else { 4 };
    let mut buffer = bench.cleared(gpu, Memory::Device, bytes)?;
    let value = |index| problem.input(which, index);
    if is_half {
        bench.write(&mut buffer, &array(|index| f16::from_f32(value(index)).to_bits()))?;
    } else {
        bench.write(&mut buffer, &array(value))?;
    }
    Ok(buffer)
}

fn in_threads(bench: &Bench, problem: Problem, threads: usize) -> Result<Samples> {
    let gpu = bench.gpu()?;
    solve(bench, problem, PARTS, |parts| {
        let streams = (0..threads).map(|_| Stream::new(gpu)).collect::<Result<Vec<_>>>()?;
        threads::time(bench, threads, 10, |thread| {
            threads::share(thread, threads)
                .try_for_each(|part| streams[thread].launch(&parts[part]))?;
            streams[thread].synchronize()
        })
    })
}

/// One host thread queues each part on a stream of its own, and the simulator does the rest.
fn simulated(bench: &Bench, problem: Problem) -> Result<Samples> {
    let gpu = bench.gpu()?;
    solve(bench, problem, PARTS, |parts| {
        let streams = parts.iter().map(|_| Stream::new(gpu)).collect::<Result<Vec<_>>>()?;
        let all = || {
            streams.iter().zip(parts).try_for_each(|(stream, part)| stream.launch(part))?;
            gpu.synchronize()
        };
        // The first launch on a stream sets up its queue, which is the runtime's work.
        all()?;
        Samples::exactly(1, || wall_time(all))
    })
}

/// The microseconds of one launch.
fn full(bench: &Bench, problem: Problem) -> Result<Samples> {
    solve(bench, problem, 1, |whole| {
        let (stream, burst) = (Stream::new(bench.gpu()?)?, bench.times(4));
        let timer = EventTimer::new(&stream)?;
        let once = || timer.time(|| (0..burst).try_for_each(|_| stream.launch(&whole[0])));
        bench.warm_up(1, || stream.launch(&whole[0]))?;
        Ok(bench.sample(5..=10, once)?.per(burst))
    })
}
