//! What a process pays once. The first three are timed when they happen, whichever case runs first.

use anyhow::{Context, Result};

use crate::gpu::Stream;
use crate::harness::sampling::{micros, wall_time};
use crate::harness::{Bench, Case, Plan, Samples};
use crate::suites::api::kernels::{Counter, FreshModule, ModuleSize, SMALL_MODULE};
use crate::suites::api::metrics;

pub fn cases(_: &Plan) -> Vec<Case> {
    let mut cases = vec![
        Case::new(metrics::LIBRARY_LOAD.result(), |bench| {
            Ok(Samples::one(micros(bench.gpu()?.runtime().load_time)))
        }),
        Case::new(metrics::INIT.result(), |bench| {
            let time = bench.gpu()?.runtime().init_time().context("the runtime was not started")?;
            Ok(Samples::one(micros(time)))
        }),
        Case::new(metrics::FIRST_TOUCH.result(), |bench| Ok(Samples::one(bench.first_touch()?))),
    ];
    for (name, size) in [("small", ModuleSize::Small), ("large", ModuleSize::Large)] {
        let results = [metrics::MODULE_LOAD, metrics::FIRST_LAUNCH]
            .map(|metric| metric.result().with_param("module", name));
        let pair = Case::pair(results, move |bench| fresh_modules(bench, size));
        cases.extend(pair.map(|case| case.with_kernels(SMALL_MODULE).with_kernels(size.source())));
    }
    cases
}

/// The first launch includes finding the kernel and waiting for it. A runtime that loads lazily does
/// its work there.
fn fresh_modules(bench: &Bench, size: ModuleSize) -> Result<[Samples; 2]> {
    let counter = Counter::new(bench, 1)?;
    let stream = Stream::new(bench.gpu()?)?;
    bench.sample_two(5..=30, || {
        let (module, load) = FreshModule::load(bench, size)?;
        let first_launch = wall_time(|| {
            stream.launch(&counter.adding_from(&module)?)?;
            stream.synchronize()
        })?;
        counter.verify(1)?;
        Ok([load, first_launch])
    })
}
