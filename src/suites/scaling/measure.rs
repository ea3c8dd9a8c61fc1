//! Three kernels: small ones driven by 1 to 8 host threads, and large ones that fill the chip.

use anyhow::Result;
use half::f16;

use super::kernels::{
    self, MATMUL_CDNA, MATMUL_HOPPER, NativeKernel, Operands, source, vector_data,
};
use super::metrics;
use crate::gpu::{Launch, Memory, Stream};
use crate::harness::buffer_pool::Lease;
use crate::harness::contents::array;
use crate::harness::problem::{Kind, Problem, SMALL};
use crate::harness::sampling::{EventTimer, wall_time};
use crate::harness::threads::{self, PARTS};
use crate::harness::{Bench, Case, Plan, Samples};

/// Threads that contend for the runtime make one sample differ from the next by about 5%.
pub const THREADED_SAMPLES: usize = 15;

pub fn cases(plan: &Plan) -> Vec<Case> {
    let mut cases = Vec::new();
    let small = |problem: Problem| metrics::small(problem.kind).result().with_param("n", problem.n);
    if plan.simulator {
        for (threads, problem) in (1..=PARTS).flat_map(|threads| SMALL.map(|p| (threads, p))) {
            let result = small(problem).with_param("sim_threads", threads);
            let case = Case::new(result, move |bench| simulated(bench, problem));
            cases.push(case.with_kernels(source(problem.kind)));
        }
        return cases;
    }

    for problem in SMALL {
        for &threads in plan.pick(&[1, 2, 3, 4, 5, 6, 7, 8][..], &[1, 2, 4, 8], &[1, 2]) {
            let result = small(problem).with_param("threads", threads);
            let samples = plan.pick(THREADED_SAMPLES, 7, 1);
            let case = Case::new(result, move |bench| in_threads(bench, problem, threads, samples));
            cases.push(case.with_kernels(source(problem.kind)));
        }
    }
    let length = plan.pick(1 << 28, 1 << 26, 4096);
    let side = plan.pick(4096, 2048, 256);
    let sizes = [(Kind::VectorAdd, length), (Kind::Tiled, side), (Kind::Matrix, side)];
    cases.extend(sizes.map(|(kind, n)| full_case(Problem { kind, n })));
    cases.push(native_case(side));
    cases
}

fn full_case(problem: Problem) -> Case {
    let n = problem.n;
    let result = metrics::full(problem.kind).result().with_param("n", n);
    let case = if problem.kind == Kind::VectorAdd {
        Case::new(result, move |bench| Ok(full_sum(bench, problem)?.moving(3 * 4 * n)))
            .with_kernels(vector_data::SOURCE)
    } else {
        Case::new(result, move |bench| Ok(in_teraflops(full_product(bench, problem)?, n)))
    };
    case.with_kernels(source(problem.kind)).with_ceiling(move |limits| match problem.kind {
        Kind::VectorAdd => limits.memory,
        Kind::Tiled => limits.vector,
        Kind::Matrix => limits.matrix,
    })
}

/// The fp16 product, with the kernel that is written for the GPU's own family.
fn native_case(n: usize) -> Case {
    let result = metrics::MATMUL_MATRIX_NATIVE_FULL.result().with_param("n", n);
    let case = Case::new(result, move |bench| {
        let kernel = NativeKernel::choose(bench)?;
        let times = solve(bench, Problem { kind: Kind::Matrix, n }, |operands| {
            let (launch, products) = kernel.launch(bench, n, operands)?;
            Ok(device_time(bench, &launch)?.map(|micros| micros / products))
        })?;
        Ok(in_teraflops(times, n))
    });
    case.with_kernels(MATMUL_CDNA).with_kernels(MATMUL_HOPPER).with_ceiling(|limits| limits.matrix)
}

/// The rates of an `n` by `n` product that took these microseconds.
fn in_teraflops(times: Samples, n: usize) -> Samples {
    times.map(|micros| 2.0 * (n as f64).powi(3) / micros / 1e6)
}

/// Sets the problem up on the GPU, has `time` compute it, and checks the result.
fn solve(
    bench: &Bench,
    problem: Problem,
    time: impl FnOnce(Operands) -> Result<Samples>,
) -> Result<Samples> {
    let gpu = bench.gpu()?;
    let a = upload(bench, problem, 0)?;
    let b = upload(bench, problem, 1)?;
    let mut c = result_buffer(bench, problem)?;

    let samples = time([&a, &b, &c])?;

    if problem.kind == Kind::VectorAdd {
        bench.verify(&mut c, &problem.sums())?;
    } else {
        let mut product = bench.cleared(gpu, Memory::Pageable, c.bytes())?;
        gpu.synchronize()?;
        gpu.copy(product.all(), c.all())?;
        problem.verify(bytemuck::cast_slice(product.host()?))?;
    }
    Ok(samples)
}

/// A float with all bits set is NaN, so an element that is never written fails the check.
fn result_buffer(bench: &Bench, problem: Problem) -> Result<Lease<'_>> {
    bench.filled(bench.gpu()?, Memory::Device, 4 * problem.elements(), 0xff)
}

fn upload(bench: &Bench, problem: Problem, which: usize) -> Result<Lease<'_>> {
    let mut buffer = bench.cleared(bench.gpu()?, Memory::Device, kernels::input_bytes(problem))?;
    let value = |index| problem.input(which, index);
    if problem.kind == Kind::Matrix {
        bench.write(&mut buffer, &array(|index| f16::from_f32(value(index)).to_bits()))?;
    } else {
        bench.write(&mut buffer, &array(value))?;
    }
    Ok(buffer)
}

fn in_threads(bench: &Bench, problem: Problem, threads: usize, samples: usize) -> Result<Samples> {
    let gpu = bench.gpu()?;
    solve(bench, problem, |operands| {
        let parts = kernels::launches(bench, problem, PARTS, operands)?;
        let streams = (0..threads).map(|_| Stream::new(gpu)).collect::<Result<Vec<_>>>()?;
        threads::time(bench, threads, samples, 10, |thread| {
            threads::share(thread, threads)
                .try_for_each(|part| streams[thread].launch(&parts[part]))?;
            streams[thread].synchronize()
        })
    })
}

/// One host thread queues each part on a stream of its own, and the simulator does the rest.
fn simulated(bench: &Bench, problem: Problem) -> Result<Samples> {
    let gpu = bench.gpu()?;
    solve(bench, problem, |operands| {
        let parts = kernels::launches(bench, problem, PARTS, operands)?;
        let streams = parts.iter().map(|_| Stream::new(gpu)).collect::<Result<Vec<_>>>()?;
        let all = || {
            streams.iter().zip(&parts).try_for_each(|(stream, part)| stream.launch(part))?;
            gpu.synchronize()
        };
        // The first launch on a stream sets up its queue, which is the runtime's work.
        all()?;
        Samples::exactly(1, || wall_time(all))
    })
}

fn full_product(bench: &Bench, problem: Problem) -> Result<Samples> {
    solve(bench, problem, |operands| {
        device_time(bench, &kernels::launches(bench, problem, 1, operands)?[0])
    })
}

/// Its gigabytes of data are made and checked by kernels. If the count of right sums is not `n`, the
/// host reads the result, to say what is wrong with it.
fn full_sum(bench: &Bench, problem: Problem) -> Result<Samples> {
    let gpu = bench.gpu()?;
    let run = |launch: Launch| {
        gpu.synchronize()?;
        Stream::null(gpu).launch(&launch)?;
        gpu.synchronize()
    };
    let a = bench.cleared(gpu, Memory::Device, kernels::input_bytes(problem))?;
    let b = bench.cleared(gpu, Memory::Device, kernels::input_bytes(problem))?;
    let mut c = result_buffer(bench, problem)?;
    run(vector_data::make_inputs(bench, problem.n, &a, &b)?)?;

    let times = device_time(bench, &kernels::launches(bench, problem, 1, [&a, &b, &c])?[0])?;

    let mut count = bench.cleared(gpu, Memory::Device, 8)?;
    run(vector_data::count_right_sums(bench, problem.n, &c, &count)?)?;
    if let Err(miscount) = bench.verify(&mut count, &array(|_| problem.n as u64)) {
        bench.verify(&mut c, &problem.sums())?;
        return Err(miscount.context("the sums are right, but the GPU's count of them is wrong"));
    }
    Ok(times)
}

/// The microseconds of one launch, from bursts of launches between two events.
fn device_time(bench: &Bench, launch: &Launch) -> Result<Samples> {
    let stream = Stream::new(bench.gpu()?)?;
    let timer = EventTimer::new(&stream)?;
    let burst = bench.times(4);
    let once = || timer.time(|| (0..burst).try_for_each(|_| stream.launch(launch)));
    bench.warm_up(1, || stream.launch(launch))?;
    Ok(bench.sample(5..=10, once)?.per(burst))
}
