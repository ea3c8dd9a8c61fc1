//! Whether each reader sees what was written.

mod kernels;
mod measure;
pub mod metrics;
mod report;

use super::suite::Suite;

pub const SUITE: Suite =
    Suite { findings: report::findings, ..Suite::new(&metrics::INFO, measure::cases) };
