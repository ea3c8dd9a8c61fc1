//! The shapes of the graphs that the `graph` suite launches and the pages draw.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Kernel,
    /// Of this many bytes, within the GPU's memory.
    Copy(usize),
    Empty,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub work: Work,
    /// The indices of the nodes that it waits for, which all come before it.
    pub after: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Topology(pub Vec<Node>);

/// The graphs that PyFR launches in each stage of a step of its Couette flow (ROCM-25757).
pub const PYFR: [&str; 3] = ["graph_3", "graph_5", "graph_7"];
/// Plain shapes, each of any number of nodes.
pub const SHAPES: [&str; 3] = ["chain", "independent", "fan_out"];

impl Topology {
    /// One of [`PYFR`].
    pub fn pyfr(name: &str) -> Option<Self> {
        let mut graph = Self::default();
        match name {
            "graph_3" => {
                let tails = [(); 2].map(|()| graph.chain(&[Work::Kernel; 3]));
                let middle = [(); 6].map(|()| graph.add(Work::Kernel, &tails));
                let joins = [&middle[..3], &middle[3..]].map(|half| graph.add(Work::Empty, half));
                graph.fan_out(3, &joins);
            }
            "graph_5" => {
                graph.chain(&[Work::Kernel; 2]);
                graph.chain(&[Work::Kernel; 2]);
            }
            "graph_7" => {
                let tails = [18_432, 24_576].map(|n| graph.chain(&[Work::Kernel, Work::Copy(n)]));
                graph.fan_out(3, &tails);
            }
            _ => return None,
        }
        Some(graph)
    }

    /// One of [`SHAPES`], of at least one kernel.
    pub fn shape(name: &str, nodes: usize) -> Option<Self> {
        let mut graph = Self::default();
        match name {
            "chain" => drop(graph.chain(&vec![Work::Kernel; nodes])),
            "independent" => graph.fan_out(nodes, &[]),
            "fan_out" => {
                let root = graph.add(Work::Kernel, &[]);
                graph.fan_out(nodes - 1, &[root]);
            }
            _ => return None,
        }
        Some(graph)
    }

    pub fn kernels(&self) -> usize {
        self.0.iter().filter(|node| node.work == Work::Kernel).count()
    }

    /// The most kernels on any path.
    pub fn critical_path(&self) -> usize {
        let mut depths: Vec<usize> = Vec::new();
        for node in &self.0 {
            let before = node.after.iter().map(|&other| depths[other]).max().unwrap_or(0);
            depths.push(before + usize::from(node.work == Work::Kernel));
        }
        depths.into_iter().max().unwrap_or(0)
    }

    fn add(&mut self, work: Work, after: &[usize]) -> usize {
        self.0.push(Node { work, after: after.to_vec() });
        self.0.len() - 1
    }

    /// Returns its last node.
    fn chain(&mut self, works: &[Work]) -> usize {
        let first = self.add(works[0], &[]);
        works[1..].iter().fold(first, |previous, &work| self.add(work, &[previous]))
    }

    fn fan_out(&mut self, kernels: usize, after: &[usize]) {
        for _ in 0..kernels {
            self.add(Work::Kernel, after);
        }
    }
}
