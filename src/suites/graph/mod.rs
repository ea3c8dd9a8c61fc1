//! The cost of launching work, as graphs and as plain launches.

mod charts;
mod dump;
mod limits;
mod measure;
pub mod metrics;
mod notation;
mod report;
mod reproducer;
mod shapes;
mod tables;
pub mod user;
mod workload;

use super::suite::Suite;

pub const SUITE: Suite = Suite {
    is_host_bound: metrics::is_host_bound,
    revision: metrics::revision,
    findings: report::findings,
    charts: charts::charts,
    tables: tables::tables,
    reproducer: reproducer::reproducer,
    ..Suite::new(&metrics::INFO, measure::cases)
};
