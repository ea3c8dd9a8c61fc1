//! Many small copies.

mod charts;
mod kernels;
mod measure;
pub mod metrics;
mod report;
mod tables;

use super::suite::Suite;

pub const SUITE: Suite = Suite {
    findings: report::findings,
    charts: charts::charts,
    tables: tables::tables,
    ..Suite::new(&metrics::INFO, measure::cases)
};
