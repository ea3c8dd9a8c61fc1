//! The cost of launching graphs (ROCM-25757), beside the same work as plain launches.

use std::path::Path;

use anyhow::Result;

use super::metrics;
use super::shapes::{self, PYFR, SHAPES};
use super::workload::{KERNEL_MICROS, Method, Workload};
use crate::bundle::{Measurement, Mode};
use crate::catalog::Metric;
use crate::gpu::{Executable, Stream};
use crate::harness::kernels::BASIC;
use crate::harness::sampling::{EventTimer, wall_time};
use crate::harness::{Bench, Case, Plan, Samples};
use crate::topology::Topology;

const WARM_UPS: usize = 10;
/// Enough for a 99th percentile.
const LAUNCHES: usize = 1000;
const STAGES: usize = 4;
/// Seven rounds have the reference's 2,000.
const STEPS: usize = 286;
/// For a step's wall time divided by its launches, in microseconds.
const TARGET: f64 = 75.0;

type Measure = fn(&Bench, &Workload, &Stream) -> Result<Samples>;

pub fn cases(plan: &Plan) -> Vec<Case> {
    let cases = if plan.mode == Mode::Trace {
        PYFR.map(traced_case).into()
    } else {
        [pyfr_cases(), step_cases(), shape_cases(plan), stream_cases(plan)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
    };
    cases.into_iter().map(|case| case.with_kernels(BASIC)).collect()
}

fn pyfr(name: &str) -> Topology {
    shapes::pyfr(name).expect("the name is one of PYFR")
}

/// Gives `measure` the graph's work and a stream, and verifies the graph's copies afterwards.
fn on_pyfr(
    result: Measurement,
    graph: &'static str,
    measure: impl Fn(&Bench, &Workload, &Stream) -> Result<Samples> + 'static,
) -> Case {
    Case::new(result.with_param("graph", graph), move |bench| {
        let (mut workload, stream) = (Workload::spinning(bench, pyfr(graph))?, warm_stream(bench)?);
        let samples = measure(bench, &workload, &stream)?;
        workload.verify(bench)?;
        Ok(samples)
    })
}

/// A stream in a process that has already paid for its first graph launch.
fn warm_stream(bench: &Bench) -> Result<Stream> {
    let stream = Stream::new(bench.gpu()?)?;
    bench.warm_up(1, || first_launch(&Workload::empty(bench, pyfr("graph_5"))?, &stream, 0))?;
    Ok(stream)
}

fn pyfr_cases() -> Vec<Case> {
    let mut cases = vec![Case::new(metrics::PROCESS_FIRST_LAUNCH.result(), |bench| {
        let (workload, stream) =
            (Workload::spinning(bench, pyfr(PYFR[0]))?, Stream::new(bench.gpu()?)?);
        // Loading the kernel and making the stream's queue are not the graph's costs.
        workload.queue_plainly(&stream)?;
        stream.synchronize()?;
        Samples::exactly(1, || first_launch(&workload, &stream, 0))
    })];
    let measures: [(Metric, Measure); 4] = [
        (metrics::INSTANTIATE, instantiate),
        (metrics::FIRST_LAUNCH, |bench, work, on| {
            bench.sample(5..=5, || first_launch(work, on, 0))
        }),
        (metrics::WARM_FIRST_LAUNCH, |bench, work, on| {
            bench.sample(5..=5, || first_launch(work, on, bench.times(WARM_UPS)))
        }),
        (metrics::LAUNCH_CALL, launch_calls),
    ];
    for graph in PYFR {
        cases.extend(measures.map(|(metric, measure)| on_pyfr(metric.result(), graph, measure)));
        let floor = Method::Graph.floor(&pyfr(graph));
        let device = on_pyfr(metrics::DEVICE_TIME.result(), graph, device_time);
        cases.push(device.with_ceiling(move |_| Some(floor)));
        for method in Method::BOTH {
            let result = metrics::ROUND_TRIP.result().with_param("method", method.name());
            let floor = method.floor(&pyfr(graph));
            let case = on_pyfr(result, graph, move |b, work, on| round_trips(b, work, on, method));
            cases.push(case.with_ceiling(move |_| Some(floor)));
        }
    }
    cases
}

/// The time of the launch call alone. Waiting after each keeps a full queue out of the next.
fn launch_call(executable: &Executable, stream: &Stream) -> Result<f64> {
    let micros = wall_time(|| executable.launch(stream))?;
    stream.synchronize()?;
    Ok(micros)
}

/// The launch call of a new graph, after `warm_ups` others.
fn first_launch(workload: &Workload, stream: &Stream, warm_ups: usize) -> Result<f64> {
    let graph = workload.graph()?;
    let executable = graph.instantiate()?;
    (0..warm_ups).try_for_each(|_| launch_call(&executable, stream).map(drop))?;
    launch_call(&executable, stream)
}

fn instantiate(bench: &Bench, workload: &Workload, stream: &Stream) -> Result<Samples> {
    bench.sample(5..=5, || {
        let (graph, mut executable) = (workload.graph()?, None);
        let micros = wall_time(|| graph.instantiate().map(|made| executable = Some(made)))?;
        executable.iter().try_for_each(|made| launch_call(made, stream).map(drop))?;
        Ok(micros)
    })
}

fn launch_calls(bench: &Bench, workload: &Workload, stream: &Stream) -> Result<Samples> {
    let graph = workload.graph()?;
    let executable = graph.instantiate()?;
    bench.warm_up(WARM_UPS, || launch_call(&executable, stream))?;
    Samples::exactly(bench.times(LAUNCHES), || launch_call(&executable, stream))
}

/// Many launches share a pair of events, which would otherwise cost as much as a graph.
fn device_time(bench: &Bench, workload: &Workload, stream: &Stream) -> Result<Samples> {
    const BURSTS: usize = 4;
    let (graph, burst) = (workload.graph()?, bench.times(LAUNCHES / BURSTS));
    let (executable, timer) = (graph.instantiate()?, EventTimer::new(stream)?);
    bench.warm_up(WARM_UPS, || launch_call(&executable, stream))?;
    let once = || timer.time(|| (0..burst).try_for_each(|_| executable.launch(stream)));
    Ok(bench.sample(BURSTS..=BURSTS, once)?.per(burst))
}

fn round_trips(bench: &Bench, work: &Workload, stream: &Stream, method: Method) -> Result<Samples> {
    Workload::with_launcher(std::slice::from_ref(work), method, |launch| {
        let once = || launch(stream).and_then(|()| stream.synchronize());
        bench.warm_up_briefly(1..=WARM_UPS, once)?;
        bench.sample(10..=50, || wall_time(once))
    })
}

fn step_cases() -> Vec<Case> {
    let case = |method: Method| {
        let mut result = metrics::RK4_LAUNCH.result().with_param("method", method.name());
        result.target = (method == Method::Graph).then_some(TARGET);
        let floor =
            PYFR.map(|name| method.floor(&pyfr(name))).iter().sum::<f64>() / PYFR.len() as f64;
        Case::new(result, move |bench| steps(bench, method)).with_ceiling(move |_| Some(floor))
    };
    Method::BOTH.map(case).into()
}

fn steps(bench: &Bench, method: Method) -> Result<Samples> {
    let stage = PYFR.iter().map(|name| Workload::spinning(bench, pyfr(name)));
    let (mut stage, stream) = (stage.collect::<Result<Vec<_>>>()?, warm_stream(bench)?);
    // A simulator can take minutes over twelve graphs that are queued together.
    let stages = bench.times(STAGES);
    let samples = Workload::with_launcher(&stage, method, |launch| {
        let step =
            || (0..stages).try_for_each(|_| launch(&stream)).and_then(|()| stream.synchronize());
        let count = if method == Method::Graph { STEPS } else { STEPS / 4 };
        bench.warm_up(20, step)?;
        bench.sample(count..=count, || wall_time(step))
    })?;
    stage.iter_mut().try_for_each(|workload| workload.verify(bench))?;
    Ok(samples.per(stages * PYFR.len()))
}

/// Long kernels would hide the runtime's costs, and a chain alone a parallel executor's.
fn shape_cases(plan: &Plan) -> Vec<Case> {
    let mut cases = Vec::new();
    for shape in SHAPES {
        for &nodes in plan.pick(&[4, 16, 64, 256][..], &[4, 64], &[2]) {
            cases.extend(Method::BOTH.map(|method| {
                let result = metrics::SHAPE.result().with_param("shape", shape);
                let result = result.with_param("nodes", nodes).with_param("method", method.name());
                Case::new(result, move |bench| {
                    let topology = shapes::shape(shape, nodes).expect("it is one of SHAPES");
                    round_trips(
                        bench,
                        &Workload::empty(bench, topology)?,
                        &warm_stream(bench)?,
                        method,
                    )
                })
            }));
        }
    }
    cases
}

fn stream_cases(plan: &Plan) -> Vec<Case> {
    let case = |&count: &usize| {
        Case::new(metrics::EMPTY_KERNELS.result().with_param("streams", count), move |bench| {
            let gpu = bench.gpu()?;
            let nothing = bench.modules.nothing(gpu)?;
            let streams = (0..count).map(|_| Stream::new(gpu)).collect::<Result<Vec<_>>>()?;
            let once = || {
                streams.iter().try_for_each(|stream| stream.launch(&nothing))?;
                streams.iter().try_for_each(Stream::synchronize)
            };
            bench.warm_up(WARM_UPS, once)?;
            // A sample of many streams is already the sum of many launches.
            let samples = if count > 4 { LAUNCHES / 10 } else { LAUNCHES };
            Samples::exactly(bench.times(samples), || wall_time(once))
        })
    };
    plan.pick(&[1, 4, 16, 64][..], &[1, 16], &[1, 2]).iter().map(case).collect()
}

/// One launch after one warm-up, so that the runtime's log stays short. The runtime's drawing of the
/// graph goes into the working folder.
fn traced_case(name: &'static str) -> Case {
    Case::new(metrics::TRACED_LAUNCH.result().with_param("graph", name), move |bench| {
        let (mut workload, stream) =
            (Workload::spinning(bench, pyfr(name))?, Stream::new(bench.gpu()?)?);
        if let Err(error) = workload.graph()?.dump(Path::new(&format!("{name}.dot"))) {
            eprintln!("hipsight: no dump of {name}: {error}");
        }
        eprintln!(
            "hipsight: {name}, with {KERNEL_MICROS} us kernels: one warm-up, then one launch"
        );
        let samples = Samples::exactly(1, || first_launch(&workload, &stream, 1))?;
        eprintln!("hipsight: {name} is done");
        workload.verify(bench)?;
        Ok(samples)
    })
}
