//! The size of the largest graph that a user may give.

use anyhow::{Result, ensure};

use crate::units::{MIB, grouped};

pub const MAX_NODES: usize = 10_000;
pub const MAX_EDGES: usize = 50_000;
pub const MAX_DUMP_BYTES: usize = 64 * MIB;

pub fn ensure_within_limits(nodes: usize, edges: usize) -> Result<()> {
    for (count, limit, noun) in [(nodes, MAX_NODES, "nodes"), (edges, MAX_EDGES, "edges")] {
        ensure!(
            count <= limit,
            "the graph has more than {} {noun}, which is the most that hipsight measures",
            grouped(limit as i64)
        );
    }
    Ok(())
}
