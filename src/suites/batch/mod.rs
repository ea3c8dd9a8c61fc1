//! Many small copies.

mod charts;
mod kernels;
mod measure;
pub mod metrics;
mod report;
mod reproducer;
mod tables;

use super::suite::Suite;

pub const SUITE: Suite = Suite {
    is_host_bound: metrics::is_host_bound,
    findings: report::findings,
    charts: charts::charts,
    tables: tables::tables,
    reproducer: reproducer::reproducer,
    ..Suite::new(&metrics::INFO, measure::cases)
};
