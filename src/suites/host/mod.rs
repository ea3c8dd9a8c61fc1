//! The processor alone, as a control.

mod measure;
pub mod metrics;
mod report;

use super::suite::Suite;
use super::thread_scaling;

pub const SUITE: Suite = Suite {
    is_host_bound: metrics::is_host_bound,
    findings: report::findings,
    charts: thread_scaling::charts,
    tables: thread_scaling::tables,
    ..Suite::new(&metrics::INFO, measure::cases)
};
