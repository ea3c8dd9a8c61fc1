//! Whether each reader sees what was written.

mod kernels;
mod measure;
pub mod metrics;
mod report;
mod reproducer;

use super::suite::Suite;

pub const SUITE: Suite = Suite {
    findings: report::findings,
    reproducer: reproducer::reproducer,
    ..Suite::new(&metrics::INFO, measure::cases)
};
