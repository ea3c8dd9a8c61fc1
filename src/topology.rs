//! The nodes and edges of a GPU graph, which can be both launched and drawn.

use serde::{Deserialize, Serialize};

/// What a node does. Sizes are in bytes, and 0 where a user's dump gives none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Work {
    Kernel,
    /// A 1D copy within the GPU's memory.
    Copy(usize),
    /// The same as a 3D copy node, which takes another path through HIP.
    PitchedCopy(usize),
    Upload(usize),
    Download(usize),
    /// A memset.
    Fill(usize),
    Empty,
    /// A node of a user's graph for which an empty node stands in.
    Replaced(Replaced),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Replaced {
    Host,
    /// It records an event, or waits for one.
    Event,
    /// It allocates or frees memory.
    Allocation,
    /// It follows the child graph's own nodes.
    ChildGraph,
    Conditional,
    Disabled,
    Other,
}

/// The groups of [`Work`] that a drawing tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Kernel,
    Copy,
    Fill,
    Empty,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    pub work: Work,
    /// The indices of the nodes that it waits for, which all come before it.
    pub after: Vec<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Topology(pub Vec<Node>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NamedGraph {
    /// The value of the `graph` param of its results.
    pub name: String,
    pub topology: Topology,
}

impl Work {
    pub fn kind(self) -> Kind {
        match self {
            Self::Kernel => Kind::Kernel,
            Self::Copy(_) | Self::PitchedCopy(_) | Self::Upload(_) | Self::Download(_) => {
                Kind::Copy
            }
            Self::Fill(_) => Kind::Fill,
            Self::Empty | Self::Replaced(_) => Kind::Empty,
        }
    }

    /// The size of a copy or a memset.
    pub fn bytes(mut self) -> Option<usize> {
        self.bytes_mut().copied()
    }

    pub fn bytes_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::Copy(bytes)
            | Self::PitchedCopy(bytes)
            | Self::Upload(bytes)
            | Self::Download(bytes)
            | Self::Fill(bytes) => Some(bytes),
            Self::Kernel | Self::Empty | Self::Replaced(_) => None,
        }
    }
}

impl Topology {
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

    /// Returns the index of the new node.
    pub fn add(&mut self, work: Work, after: &[usize]) -> usize {
        self.0.push(Node { work, after: after.to_vec() });
        self.0.len() - 1
    }

    /// Adds nodes that each wait for the one before, and returns the last.
    pub fn chain(&mut self, works: &[Work]) -> usize {
        let first = self.add(works[0], &[]);
        works[1..].iter().fold(first, |previous, &work| self.add(work, &[previous]))
    }

    /// Adds kernels that all wait for the same nodes.
    pub fn fan_out(&mut self, kernels: usize, after: &[usize]) {
        for _ in 0..kernels {
            self.add(Work::Kernel, after);
        }
    }
}
