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
    let steps = [(metrics::MODULE_LOAD, Step::Load), (metrics::FIRST_LAUNCH, Step::FirstLaunch)];
    for (metric, step) in steps {
        for (name, size) in [("small", ModuleSize::Small), ("large", ModuleSize::Large)] {
            let result = metric.result().with_param("module", name);
            let case = Case::new(result, move |bench| fresh_modules(bench, size, step));
            cases.push(case.with_kernels(SMALL_MODULE).with_kernels(size.source()));
        }
    }
    cases
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Load,
    /// Finding the kernel, launching it and waiting. A runtime that loads lazily does its work here.
    FirstLaunch,
}

fn fresh_modules(bench: &Bench, size: ModuleSize, step: Step) -> Result<Samples> {
    let counter = Counter::new(bench, 1)?;
    let stream = Stream::new(bench.gpu()?)?;
    bench.sample_warm(5..=9, || {
        let (module, load) = FreshModule::load(bench, size)?;
        let first_launch = wall_time(|| {
            stream.launch(&counter.adding_from(&module)?)?;
            stream.synchronize()
        })?;
        counter.verify(1)?;
        Ok(if step == Step::Load { load } else { first_launch })
    })
}
