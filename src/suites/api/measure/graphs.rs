//! Capturing a chain of kernels, and giving all of its nodes new arguments.

use anyhow::Result;

use crate::gpu::{Executable, Graph, Stream};
use crate::harness::sampling::{timed, wall_time};
use crate::harness::{Bench, Case, Plan, Samples};
use crate::suites::api::kernels::{Counter, SMALL_MODULE};
use crate::suites::api::metrics;

pub fn cases(plan: &Plan) -> Vec<Case> {
    let mut cases = Vec::new();
    for &nodes in plan.pick(&[16, 128, 1024][..], &[16, 1024], &[2]) {
        let [capture, update] = [metrics::GRAPH_CAPTURE, metrics::GRAPH_UPDATE]
            .map(|metric| metric.result().with_param("nodes", nodes));
        cases.push(Case::new(capture, move |bench| captures(bench, nodes)));
        cases.push(Case::new(update, move |bench| updates(bench, nodes)));
    }
    cases.into_iter().map(|case| case.with_kernels(SMALL_MODULE)).collect()
}

fn run(executable: &Executable, stream: &Stream) -> Result<()> {
    executable.launch(stream)?;
    stream.synchronize()
}

/// From the start of the capture to its end. The count also shows that capturing ran no kernel.
fn captures(bench: &Bench, nodes: usize) -> Result<Samples> {
    let counter = Counter::new(bench, 1)?;
    let count = counter.adding(0, 1);
    let mut stream = Stream::new(bench.gpu()?)?;
    let mut last = Graph::new(bench.gpu()?)?;
    let samples = bench.sample_warm(5..=20, || {
        let (graph, micros) = timed(|| Graph::capture(&mut stream, &count, nodes))?;
        last = graph;
        Ok(micros)
    })?;
    run(&last.instantiate()?, &stream)?;
    counter.verify(nodes)?;
    Ok(samples)
}

/// The updates alternate between two graphs, so that each changes every node.
fn updates(bench: &Bench, nodes: usize) -> Result<Samples> {
    let counter = Counter::new(bench, 1)?;
    let mut stream = Stream::new(bench.gpu()?)?;
    let mut adding = |amount| Graph::capture(&mut stream, &counter.adding(0, amount), nodes);
    let original = adding(1)?;
    let replacements = [(2, adding(2)?), (3, adding(3)?)];
    let mut executable = original.instantiate()?;
    run(&executable, &stream)?;
    counter.verify(nodes)?;

    let mut turn = 0;
    let samples = bench.sample_warm(5..=20, || {
        turn = 1 - turn;
        wall_time(|| executable.update(&replacements[turn].1))
    })?;
    run(&executable, &stream)?;
    counter.verify(replacements[turn].0 * nodes)?;
    Ok(samples)
}
