//! What a suite gives to the rest of the program.

use super::reproducer::Reproducer;
use crate::bundle::figure::Figure;
use crate::bundle::{Bundle, Measurement};
use crate::catalog::SuiteInfo;
use crate::chart::plan::{Planned, Pool};
use crate::harness::{Case, Plan};
use crate::table::Table;
use crate::wording::findings::Finding;

pub struct Suite {
    pub info: &'static SuiteInfo,
    pub cases: fn(&Plan) -> Vec<Case>,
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
            findings: |_| Vec::new(),
            charts: |_| Vec::new(),
            tables: |_, _| Vec::new(),
            reproducer: |_| None,
        }
    }
}
