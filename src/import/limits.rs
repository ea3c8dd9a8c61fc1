//! How much a foreign file may hold. Its size alone does not bound memory, because a figure is
//! five bytes of text and a kilobyte as a result.

use anyhow::Result;

use crate::bundle::{MAX_RESULTS, check_limit};

#[derive(Clone, Copy)]
pub struct Limit {
    pub most: usize,
    things: &'static str,
}

pub const LINES: Limit = Limit { most: 1_000_000, things: "lines" };
pub const STREAMS: Limit = Limit { most: 20_000, things: "ranks and commands" };
pub const JSON_TOKENS: Limit = Limit { most: 4_000_000, things: "JSON tokens" };
pub const CSV_FIELDS: Limit = Limit { most: 4_000_000, things: "CSV fields" };
pub const RUNS: Limit = Limit { most: 10_000, things: "runs" };
pub const MACHINES: Limit = Limit { most: 1000, things: "devices, versions and settings" };
pub const RESULTS: Limit = Limit { most: MAX_RESULTS, things: "results" };

/// A longer line is no row of a table, though it may be JSON.
pub const ROW_BYTES: usize = 64 << 10;
/// A longer line is not taken for a command.
pub const COMMAND_BYTES: usize = 4096;
/// Of a command's options, and of the variables that a session has exported.
pub const OPTIONS: usize = 100;

impl Limit {
    pub fn check(self, count: usize) -> Result<()> {
        check_limit(count, self.most, self.things)
    }
}
