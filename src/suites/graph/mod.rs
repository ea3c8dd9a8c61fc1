//! The cost of launching work, as graphs and as plain launches.

mod charts;
mod measure;
pub mod metrics;
mod report;
mod shapes;
mod tables;
mod workload;

use super::suite::Suite;

pub const SUITE: Suite = Suite {
    findings: report::findings,
    charts: charts::charts,
    tables: tables::tables,
    ..Suite::new(&metrics::INFO, measure::cases)
};
