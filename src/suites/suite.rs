//! What a suite gives to the rest of the program.

use super::reproducer::Reproducer;
use crate::bundle::figure::Figure;
use crate::bundle::{Bundle, Measurement};
use crate::catalog::{self, SuiteInfo};
use crate::chart::plan::{Planned, Pool};
use crate::harness::{Case, Plan};
use crate::table::Table;
use crate::wording::findings::Finding;

pub struct Suite {
    pub info: &'static SuiteInfo,
    pub cases: fn(&Plan) -> Vec<Case>,
    /// Whether one thread of the host bounds a result, so that its core is watched while it is timed.
    pub is_host_bound: fn(&Measurement) -> bool,
    /// The revision of a result's own method, apart from that watch.
    pub revision: fn(&Measurement) -> Option<u32>,
    /// Its questions, each answered in a sentence or two. A rule says nothing where the results
    /// that it needs are missing, skipped or failed.
    pub findings: fn(&Bundle) -> Vec<Finding>,
    /// Takes from the pool the results that it has a chart for. The rest get general charts.
    pub charts: fn(&mut Pool) -> Vec<Planned>,
    /// Its working results side by side, with the figures that follow from them.
    pub tables: fn(&Bundle, &[Figure]) -> Vec<Table>,
    /// A program that measures one of its results without hipsight.
    pub reproducer: fn(&Measurement) -> Option<Reproducer>,
}

impl Suite {
    /// A suite with no findings, charts, tables or reproducers of its own.
    pub const fn new(info: &'static SuiteInfo, cases: fn(&Plan) -> Vec<Case>) -> Self {
        Self {
            info,
            cases,
            is_host_bound: |_| false,
            revision: |result| catalog::metric(&result.suite, &result.name)?.revision,
            findings: |_| Vec::new(),
            charts: |_| Vec::new(),
            tables: |_, _| Vec::new(),
            reproducer: |_| None,
        }
    }

    /// The revision that a result has when it is measured today. Watching the core added one.
    pub fn present_revision(&self, result: &Measurement) -> Option<u32> {
        let own = (self.revision)(result);
        if (self.is_host_bound)(result) { Some(own.unwrap_or(1) + 1) } else { own }
    }
}
