//! A topology with its kernel and buffers, ready to be launched as a graph or piece by piece.

use anyhow::Result;

use crate::gpu::{Buffer, Gpu, Graph, Launch, Memory, Stream};
use crate::harness::contents::pattern;
use crate::harness::{Bench, Samples};
use crate::topology::{Topology, Work};

/// How long PyFR's kernels take.
pub const KERNEL_MICROS: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Graph,
    /// One call a node, on one stream.
    Stream,
}

impl Method {
    pub const BOTH: [Self; 2] = [Self::Graph, Self::Stream];

    pub fn name(self) -> &'static str {
        if self == Self::Graph { "graph" } else { "stream" }
    }

    /// The microseconds of the spinning kernels that must run one after another.
    pub fn floor(self, topology: &Topology) -> f64 {
        let kernels =
            if self == Self::Graph { topology.critical_path() } else { topology.kernels() };
        kernels as f64 * KERNEL_MICROS
    }
}

pub struct Workload {
    gpu: Gpu,
    topology: Topology,
    kernel: Launch<'static>,
    /// A destination and a source for each node that copies, so that no two copies race.
    copies: Vec<Option<(Buffer, Buffer)>>,
}

impl Workload {
    pub fn empty(bench: &Bench, topology: Topology) -> Result<Self> {
        Self::new(bench, topology, bench.modules.nothing(bench.gpu()?)?)
    }

    pub fn spinning(bench: &Bench, topology: Topology) -> Result<Self> {
        Self::new(bench, topology, bench.spin(KERNEL_MICROS)?)
    }

    fn new(bench: &Bench, topology: Topology, kernel: Launch<'static>) -> Result<Self> {
        let gpu = bench.gpu()?;
        let buffers = |work: Work| {
            let Work::Copy(bytes) = work else { return Ok(None) };
            let to = Buffer::new(gpu, Memory::Device, bytes)?;
            let mut from = Buffer::new(gpu, Memory::Device, bytes)?;
            Stream::null(gpu).fill(to.all(), 0)?;
            bench.write(&mut from, &pattern())?;
            Ok(Some((to, from)))
        };
        let copies = topology.0.iter().map(|node| buffers(node.work)).collect::<Result<_>>()?;
        gpu.synchronize()?;
        Ok(Self { gpu, topology, kernel, copies })
    }

    pub fn graph(&self) -> Result<Graph<'_>> {
        let mut graph = Graph::new(self.gpu)?;
        for (node, copy) in self.topology.0.iter().zip(&self.copies) {
            match (node.work, copy) {
                (_, Some((to, from))) => graph.add_copy(&node.after, to.all(), from.all())?,
                (Work::Kernel, _) => graph.add_kernel(&node.after, &self.kernel)?,
                _ => graph.add_empty(&node.after)?,
            }
        }
        Ok(graph)
    }

    pub fn queue_plainly(&self, stream: &Stream) -> Result<()> {
        self.topology.0.iter().zip(&self.copies).try_for_each(|(node, copy)| match copy {
            Some((to, from)) => stream.copy(to.all(), from.all()),
            None if node.work == Work::Kernel => stream.launch(&self.kernel),
            None => Ok(()),
        })
    }

    /// Gives `measure` a function that queues each of `workloads` in turn, by `method`.
    pub fn with_launcher(
        workloads: &[Self],
        method: Method,
        measure: impl FnOnce(&dyn Fn(&Stream) -> Result<()>) -> Result<Samples>,
    ) -> Result<Samples> {
        if method == Method::Stream {
            return measure(&|stream| workloads.iter().try_for_each(|w| w.queue_plainly(stream)));
        }
        let graphs = workloads.iter().map(Self::graph).collect::<Result<Vec<_>>>()?;
        let executables = graphs.iter().map(Graph::instantiate).collect::<Result<Vec<_>>>()?;
        measure(&|stream| executables.iter().try_for_each(|graph| graph.launch(stream)))
    }

    pub fn verify(&mut self, bench: &Bench) -> Result<()> {
        self.copies.iter_mut().flatten().try_for_each(|(to, _)| bench.verify_copy(to, None))
    }
}
