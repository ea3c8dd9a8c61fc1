//! Kernels on more host threads, and on the whole chip.

mod kernels;
mod measure;
pub mod metrics;
mod report;
mod reproducer;
pub mod simulator_csv;

use super::suite::Suite;
use super::thread_scaling;

pub const SUITE: Suite = Suite {
    findings: report::findings,
    charts: thread_scaling::charts,
    tables: thread_scaling::tables,
    reproducer: reproducer::reproducer,
    ..Suite::new(&metrics::INFO, measure::cases)
};
