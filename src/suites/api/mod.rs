//! The cost of the runtime's own calls.

mod charts;
mod kernels;
mod measure;
pub mod metrics;
mod report;

use super::suite::Suite;

pub const SUITE: Suite = Suite {
    findings: report::findings,
    charts: charts::charts,
    ..Suite::new(&metrics::INFO, measure::cases)
};
