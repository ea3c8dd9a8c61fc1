//! A topology with its kernel and buffers, ready to be launched as a graph or node by node.

use anyhow::Result;

use super::shapes::KERNEL_MICROS;
use crate::gpu::Memory::{Device, Pinned};
use crate::gpu::{Buffer, Gpu, Graph, Launch, Stream};
use crate::harness::contents::{array, pattern};
use crate::harness::{Bench, Samples};
use crate::topology::{Topology, Work};

/// What a memset node writes.
pub const FILL_BYTE: u8 = 42;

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

pub struct Workload<'a> {
    gpu: Gpu,
    topology: &'a Topology,
    kernel: Launch<'static>,
    /// One for each node.
    operations: Vec<Operation>,
}

/// A node's work. It has buffers of its own, so that no two nodes race.
enum Operation {
    Kernel,
    Copy { to: Buffer, from: Buffer, is_pitched: bool },
    Fill(Buffer),
    Empty,
}

impl Operation {
    fn new(bench: &Bench, work: Work) -> Result<Self> {
        let gpu = bench.gpu()?;
        let cleared = |memory, bytes| {
            let mut buffer = Buffer::new(gpu, memory, bytes)?;
            bench.write(&mut buffer, &array(|_| 0u8))?;
            anyhow::Ok(buffer)
        };
        let (from, to, bytes) = match work {
            Work::Kernel => return Ok(Self::Kernel),
            Work::Empty | Work::Replaced(_) => return Ok(Self::Empty),
            Work::Fill(bytes) => return Ok(Self::Fill(cleared(Device, bytes)?)),
            Work::Copy(bytes) | Work::PitchedCopy(bytes) => (Device, Device, bytes),
            Work::Upload(bytes) => (Pinned, Device, bytes),
            Work::Download(bytes) => (Device, Pinned, bytes),
        };
        let to = cleared(to, bytes)?;
        let mut from = Buffer::new(gpu, from, bytes)?;
        bench.write(&mut from, &pattern())?;
        Ok(Self::Copy { to, from, is_pitched: matches!(work, Work::PitchedCopy(_)) })
    }
}

impl<'a> Workload<'a> {
    pub fn empty(bench: &Bench, topology: &'a Topology) -> Result<Self> {
        Self::new(bench, topology, bench.modules.nothing(bench.gpu()?)?)
    }

    pub fn spinning(bench: &Bench, topology: &'a Topology) -> Result<Self> {
        Self::new(bench, topology, bench.spin(KERNEL_MICROS)?)
    }

    fn new(bench: &Bench, topology: &'a Topology, kernel: Launch<'static>) -> Result<Self> {
        let gpu = bench.gpu()?;
        let operations = topology.0.iter().map(|node| Operation::new(bench, node.work));
        let operations = operations.collect::<Result<_>>()?;
        gpu.synchronize()?;
        Ok(Self { gpu, topology, kernel, operations })
    }

    pub fn topology(&self) -> &Topology {
        self.topology
    }

    pub fn graph(&self) -> Result<Graph<'_>> {
        let mut graph = Graph::new(self.gpu)?;
        for (node, operation) in self.topology.0.iter().zip(&self.operations) {
            let after = &node.after;
            match operation {
                Operation::Kernel => graph.add_kernel(after, &self.kernel),
                Operation::Copy { to, from, is_pitched: true } => {
                    graph.add_copy_3d(after, to.all(), from.all())
                }
                Operation::Copy { to, from, .. } => graph.add_copy(after, to.all(), from.all()),
                Operation::Fill(buffer) => graph.add_fill(after, buffer.all(), FILL_BYTE),
                Operation::Empty => graph.add_empty(after),
            }?;
        }
        Ok(graph)
    }

    pub fn queue_plainly(&self, stream: &Stream) -> Result<()> {
        self.operations.iter().try_for_each(|operation| match operation {
            Operation::Kernel => stream.launch(&self.kernel),
            Operation::Copy { to, from, .. } => stream.copy(to.all(), from.all()),
            Operation::Fill(buffer) => stream.fill(buffer.all(), FILL_BYTE),
            Operation::Empty => Ok(()),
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
        self.operations.iter_mut().try_for_each(|operation| match operation {
            Operation::Copy { to, .. } => bench.verify_copy(to, None),
            Operation::Fill(buffer) => bench.verify(buffer, &array(|_| FILL_BYTE)),
            Operation::Kernel | Operation::Empty => Ok(()),
        })
    }
}
