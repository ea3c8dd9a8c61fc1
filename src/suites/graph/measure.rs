//! The cost of launching graphs (ROCM-25757), beside the same work as plain launches.

use std::ops::RangeInclusive;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use super::shapes::{self, KERNEL_MICROS, PYFR, SHAPES};
use super::workload::{Method, Workload};
use super::{metrics, notation, user};
use crate::bundle::{Measurement, Mode};
use crate::catalog::Metric;
use crate::gpu::{Executable, Stream};
use crate::harness::kernels::BASIC;
use crate::harness::sampling::{EventTimer, wall_time};
use crate::harness::{Bench, Case, Plan, Samples};
use crate::topology::{NamedGraph, Topology};
use crate::units::KIB;

pub const WARM_UPS: usize = 10;
/// Enough for a 99th percentile.
const LAUNCHES: usize = 1000;
/// The samples of a case that needs a new graph for each.
pub const NEW_GRAPHS: RangeInclusive<usize> = 5..=30;
pub const BURSTS: usize = 4;
pub const ROUND_TRIPS: usize = 50;
pub const STAGES: usize = 4;
pub const STEP_WARM_UPS: usize = 10;
/// For a step's wall time divided by its launches, in microseconds.
const TARGET: f64 = 75.0;

type Measure = fn(&Bench, &Workload, &Stream) -> Result<Samples>;

pub fn cases(plan: &Plan) -> Vec<Case> {
    let is_built_in = plan.graphs.is_empty();
    let subjects: Vec<Subject> = if is_built_in {
        PYFR.map(Subject::pyfr).into()
    } else {
        plan.graphs.iter().map(Subject::of_user).collect()
    };
    let mut cases: Vec<Case> = if plan.mode == Mode::Trace {
        subjects.iter().map(Subject::traced_case).collect()
    } else {
        // On CUDA, a launch call takes about 4% longer once a `device_time` case has run. Coming
        // first, it is the same in a whole round as in a short one.
        let launch_calls = subjects.iter().map(Subject::launch_call_case);
        launch_calls.chain(subjects.iter().flat_map(Subject::other_cases)).collect()
    };
    if is_built_in && plan.mode != Mode::Trace {
        cases.insert(0, process_first_launch_case());
        cases.extend(Method::BOTH.map(step_case));
        cases.extend(shape_cases(plan));
        cases.extend(stream_cases(plan));
    }
    cases.into_iter().map(|case| case.with_kernels(BASIC)).collect()
}

fn pyfr(name: &str) -> Topology {
    shapes::pyfr(name).expect("the name is one of PYFR")
}

/// A graph that gets every measurement: one of PyFR's, or the user's own.
struct Subject {
    name: String,
    topology: Rc<Topology>,
    /// What a bundle keeps of a user's graph.
    shape: Option<String>,
}

impl Subject {
    fn pyfr(name: &str) -> Self {
        Self { name: name.into(), topology: Rc::new(pyfr(name)), shape: None }
    }

    fn of_user(NamedGraph { name, topology }: &NamedGraph) -> Self {
        Self {
            name: name.clone(),
            topology: Rc::new(user::launchable(topology)),
            shape: Some(notation::write(topology)),
        }
    }

    fn launch_call_case(&self) -> Case {
        self.warm_case(metrics::LAUNCH_CALL.result(), launch_calls)
    }

    fn other_cases(&self) -> Vec<Case> {
        let measures: [(Metric, Measure); 3] = [
            (metrics::INSTANTIATE, instantiate),
            (metrics::FIRST_LAUNCH, |bench, work, stream| first_launches(bench, work, stream, 0)),
            (metrics::WARM_FIRST_LAUNCH, |bench, work, stream| {
                first_launches(bench, work, stream, bench.times(WARM_UPS))
            }),
        ];
        let with_floor = |case: Case, method: Method| {
            let floor = Some(method.floor(&self.topology)).filter(|&floor| floor > 0.0);
            case.with_ceiling(move |_| floor)
        };
        let mut cases =
            Vec::from(measures.map(|(metric, measure)| self.warm_case(metric.result(), measure)));
        let device = self.warm_case(metrics::DEVICE_TIME.result(), device_time);
        cases.push(with_floor(device, Method::Graph));
        for method in Method::BOTH {
            let result = metrics::ROUND_TRIP.result().with_param("method", method.name());
            let case = self.warm_case(result, move |bench, work, stream| {
                round_trips(bench, work, stream, method)
            });
            cases.push(with_floor(case, method));
        }
        cases
    }

    /// One launch after one warm-up, so that the runtime's log stays short. The runtime's dump of the
    /// graph goes into the working folder.
    fn traced_case(&self) -> Case {
        let name = self.name.clone();
        self.case(metrics::TRACED_LAUNCH.result(), move |bench, workload| {
            let stream = Stream::new(bench.gpu()?)?;
            if let Err(error) = workload.graph()?.dump(Path::new(&format!("{name}.dot"))) {
                eprintln!("hipsight: no dump of {name}: {error}");
            }
            eprintln!(
                "hipsight: {name}, with {KERNEL_MICROS} us kernels: one warm-up, then one launch"
            );
            let samples = Samples::exactly(1, || first_launch(workload, &stream, 1))?;
            eprintln!("hipsight: {name} is done");
            Ok(samples)
        })
    }

    fn warm_case(
        &self,
        result: Measurement,
        measure: impl Fn(&Bench, &Workload, &Stream) -> Result<Samples> + 'static,
    ) -> Case {
        self.case(result, move |bench, workload| measure(bench, workload, &warm_stream(bench)?))
    }

    /// Gives `measure` the graph's work, and verifies the graph's copies and memsets afterwards.
    fn case(
        &self,
        result: Measurement,
        measure: impl Fn(&Bench, &Workload) -> Result<Samples> + 'static,
    ) -> Case {
        let result = Measurement { shape: self.shape.clone(), ..result };
        let topology = Rc::clone(&self.topology);
        Case::new(result.with_param("graph", &*self.name), move |bench| {
            let mut workload = Workload::spinning(bench, &topology)?;
            let samples = measure(bench, &workload)?;
            workload.verify(bench)?;
            Ok(samples)
        })
    }
}

/// A large graph gets fewer launches, so that its cases last about as long as those of 100 nodes.
pub fn launches(topology: &Topology) -> usize {
    // PCIe moves about this much in the time of one kernel.
    const BYTES_PER_NODE: usize = 64 * KIB;
    let bytes: usize = topology.0.iter().filter_map(|node| node.work.bytes()).sum();
    (100 * LAUNCHES / (topology.0.len() + bytes / BYTES_PER_NODE).max(1))
        .clamp(2 * BURSTS, LAUNCHES)
}

/// A stream in a process that has already paid for its first graph launch.
fn warm_stream(bench: &Bench) -> Result<Stream> {
    let stream = Stream::new(bench.gpu()?)?;
    bench.warm_up(1, || first_launch(&Workload::empty(bench, &pyfr("graph_5"))?, &stream, 0))?;
    Ok(stream)
}

fn process_first_launch_case() -> Case {
    Case::new(metrics::PROCESS_FIRST_LAUNCH.result(), |bench| {
        let topology = pyfr(PYFR[0]);
        let workload = Workload::spinning(bench, &topology)?;
        let stream = Stream::new(bench.gpu()?)?;
        // Loading the kernel and making the stream's queue are not the graph's costs.
        workload.queue_plainly(&stream)?;
        stream.synchronize()?;
        Samples::exactly(1, || first_launch(&workload, &stream, 0))
    })
}

/// The time of the launch call alone. It then waits, so that the next launch finds an idle stream.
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

fn first_launches(
    bench: &Bench,
    work: &Workload,
    stream: &Stream,
    warm_ups: usize,
) -> Result<Samples> {
    bench.sample(NEW_GRAPHS, || first_launch(work, stream, warm_ups))
}

fn instantiate(bench: &Bench, workload: &Workload, stream: &Stream) -> Result<Samples> {
    let once = || {
        let graph = workload.graph()?;
        let mut executable = None;
        let micros = wall_time(|| graph.instantiate().map(|made| executable = Some(made)))?;
        executable.iter().try_for_each(|made| launch_call(made, stream).map(drop))?;
        Ok(micros)
    };
    // The first few take up to twice as long.
    bench.warm_up(3, once)?;
    bench.sample(NEW_GRAPHS, once)
}

fn launch_calls(bench: &Bench, workload: &Workload, stream: &Stream) -> Result<Samples> {
    let graph = workload.graph()?;
    let executable = graph.instantiate()?;
    bench.warm_up(WARM_UPS, || launch_call(&executable, stream))?;
    bench.sample_all(launches(workload.topology()), || launch_call(&executable, stream))
}

/// Many launches share a pair of events, which would otherwise cost as much as a graph.
fn device_time(bench: &Bench, workload: &Workload, stream: &Stream) -> Result<Samples> {
    let burst = bench.times(launches(workload.topology()) / BURSTS);
    let graph = workload.graph()?;
    let executable = graph.instantiate()?;
    let timer = EventTimer::new(stream)?;
    bench.warm_up(WARM_UPS, || launch_call(&executable, stream))?;
    let once = || timer.time(|| (0..burst).try_for_each(|_| executable.launch(stream)));
    Ok(bench.sample(BURSTS..=BURSTS, once)?.per(burst))
}

fn round_trips(bench: &Bench, work: &Workload, stream: &Stream, method: Method) -> Result<Samples> {
    Workload::with_launcher(std::slice::from_ref(work), method, |launch| {
        let once = || launch(stream).and_then(|()| stream.synchronize());
        bench.warm_up_briefly(1..=WARM_UPS, once)?;
        bench.sample(10..=ROUND_TRIPS, || wall_time(once))
    })
}

fn step_case(method: Method) -> Case {
    let mut result = metrics::RK4_LAUNCH.result().with_param("method", method.name());
    result.target = (method == Method::Graph).then_some(TARGET);
    let floor = PYFR.map(|name| method.floor(&pyfr(name))).iter().sum::<f64>() / PYFR.len() as f64;
    Case::new(result, move |bench| time_steps(bench, method)).with_ceiling(move |_| Some(floor))
}

/// Steps agree within 1%, so their median is then known better than two rounds agree. Plain launches
/// take longer.
pub fn steps(method: Method) -> usize {
    if method == Method::Graph { 40 } else { 15 }
}

fn time_steps(bench: &Bench, method: Method) -> Result<Samples> {
    let topologies = PYFR.map(pyfr);
    let stage = topologies.iter().map(|topology| Workload::spinning(bench, topology));
    let mut stage = stage.collect::<Result<Vec<_>>>()?;
    let stream = warm_stream(bench)?;
    // A simulator can take minutes over twelve graphs that are queued together.
    let stages = bench.times(STAGES);
    let samples = Workload::with_launcher(&stage, method, |launch| {
        let step =
            || (0..stages).try_for_each(|_| launch(&stream)).and_then(|()| stream.synchronize());
        bench.warm_up(STEP_WARM_UPS, step)?;
        bench.sample(steps(method)..=steps(method), || wall_time(step))
    })?;
    stage.iter_mut().try_for_each(|workload| workload.verify(bench))?;
    Ok(samples.per(stages * PYFR.len()))
}

/// The kernels are empty, so that only the runtime's costs show. The shapes with branches show what
/// a runtime pays to run nodes in parallel.
fn shape_cases(plan: &Plan) -> Vec<Case> {
    let mut cases = Vec::new();
    for shape in SHAPES {
        for &nodes in plan.pick(&[4, 16, 64, 256][..], &[4, 64], &[2]) {
            cases.extend(Method::BOTH.map(|method| {
                let result = metrics::SHAPE.result().with_param("shape", shape);
                let result = result.with_param("nodes", nodes).with_param("method", method.name());
                Case::new(result, move |bench| {
                    let topology = shapes::shape(shape, nodes).expect("it is one of SHAPES");
                    let workload = Workload::empty(bench, &topology)?;
                    round_trips(bench, &workload, &warm_stream(bench)?, method)
                })
            }));
        }
    }
    cases
}

/// A sample of many streams is already the sum of many launches, so fewer are taken.
pub fn stream_samples(streams: usize) -> usize {
    if streams > 4 { 30 } else { LAUNCHES }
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
            bench.sample_all(stream_samples(count), || wall_time(once))
        })
    };
    plan.pick(&[1, 4, 16, 64][..], &[1, 16], &[1, 2]).iter().map(case).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_graph_gets_fewer_launches() {
        assert_eq!(PYFR.map(|name| launches(&pyfr(name))), [1000; 3]);
        assert_eq!(launches(&shapes::shape("chain", 10_000).unwrap()), 10);
    }

    #[test]
    fn launch_calls_follow_nothing_but_the_first_launch_of_the_process() {
        let cases = cases(&Plan::default());
        let names: Vec<_> = cases[..4].iter().map(|case| &*case.result.name).collect();
        assert_eq!(names, ["process_first_launch", "launch_call", "launch_call", "launch_call"]);
    }

    #[test]
    fn exactly_the_launch_calls_and_the_results_that_launch_graph_7_as_a_graph_are_revised() {
        let results = cases(&Plan::default()).into_iter().map(|case| case.result);
        let revised: Vec<_> = results
            .filter_map(|r| Some(format!("{} {}", r.id(), metrics::revision(&r)?)))
            .collect();
        assert_eq!(
            revised,
            [
                "graph/launch_call[graph=graph_3] 2",
                "graph/launch_call[graph=graph_5] 2",
                "graph/launch_call[graph=graph_7] 3",
                "graph/instantiate[graph=graph_7] 2",
                "graph/first_launch[graph=graph_7] 2",
                "graph/warm_first_launch[graph=graph_7] 2",
                "graph/device_time[graph=graph_7] 2",
                "graph/round_trip[graph=graph_7,method=graph] 2",
                "graph/rk4_launch[method=graph] 2",
            ]
        );
    }
}
