//! The benchmarks, one folder a suite. `docs/suites.md` describes each result.

mod reproducer;
mod suite;
mod thread_scaling;

use self::suite::Suite;
use crate::bundle::figure::Figure;
use crate::bundle::{Bundle, Measurement};
use crate::catalog;
use crate::chart::plan::{self, Overlay, Planned, Pool};
use crate::harness::{Case, Plan};
use crate::table::Table;
use crate::wording::findings::{self, Finding};

macro_rules! suites {
    ($($name:ident,)*) => {
        $(pub mod $name;)*
        const SUITES: &[Suite] = &[$($name::SUITE),*];
        inventory::submit!(catalog::Suites(&[$($name::SUITE.info),*]));
    };
}

// In the order in which they run. `pcie` needs a process that has not yet copied to the GPU.
suites! {
    pcie,
    graph,
    batch,
    coherency,
    api,
    scaling,
    host,
}

pub fn names() -> impl Iterator<Item = &'static str> {
    SUITES.iter().map(|suite| suite.info.name)
}

pub fn cases(plan: &Plan) -> Vec<Case> {
    let of = |suite: &'static Suite| {
        let mut cases = (suite.cases)(plan);
        let ids: Vec<String> = cases.iter().map(|case| case.result.id()).collect();
        let keys = catalog::key_results(ids.iter().map(String::as_str));
        for (case, id) in cases.iter_mut().zip(&ids) {
            case.is_host_bound = (suite.is_host_bound)(&case.result);
            case.is_key = keys.contains(id.as_str());
            case.result.revision = suite.present_revision(&case.result);
        }
        cases
    };
    SUITES.iter().flat_map(of).collect()
}

/// The findings about the GPU, then those about the control, then the doubts about any result.
pub fn findings(run: &Bundle) -> Vec<Finding> {
    let has_results =
        |suite: &&Suite| run.results.iter().any(|result| result.suite == suite.info.name);
    let of = |is_control: bool| {
        let suites = SUITES.iter().filter(move |suite| suite.info.is_control == is_control);
        suites.filter(has_results).flat_map(|suite| (suite.findings)(run))
    };
    of(false)
        .chain(findings::weak_links(run))
        .chain(of(true))
        .chain(findings::shared_cores(run))
        .chain(findings::doubts(run))
        .collect()
}

/// The charts of any suite, built in or not, with the most telling first.
pub fn charts(suite: &str, runs: &[Overlay]) -> Vec<Planned> {
    let mut pool = Pool::of(suite, runs);
    let mut charts = named(suite).map(|suite| (suite.charts)(&mut pool)).unwrap_or_default();
    charts.extend(plan::generic::charts(pool));
    charts
}

pub fn tables(run: &Bundle, suite: &str) -> Vec<Table> {
    let results = run.results.iter().filter(|result| result.suite == suite);
    let figures: Vec<Figure> = results.filter_map(Figure::of).collect();
    named(suite).map(|suite| (suite.tables)(run, &figures)).unwrap_or_default()
}

/// One HIP source file that measures `result` without hipsight, and prints its figure beside each
/// named figure of `expected`. `None` if no case on a GPU gives that result.
pub fn reproducer(result: &Measurement, expected: &[(String, f64)]) -> Option<String> {
    let suite = named(&result.suite)?;
    let reproducer = (suite.reproducer)(result)?.with_revision(suite.present_revision(result));
    reproducer.with_watch((suite.is_host_bound)(result)).program(result, expected)
}

fn named(name: &str) -> Option<&'static Suite> {
    SUITES.iter().find(|suite| suite.info.name == name)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::bundle::Mode;

    #[test]
    fn no_plan_has_an_id_twice() {
        for mode in [Mode::Full, Mode::Quick, Mode::Smoke, Mode::Trace] {
            let sizes = vec![1, 4096, 4096, 2_459_136, 512 << 20];
            let cases = cases(&Plan { mode, sizes, gpus: 3, ..Plan::default() });
            let ids: BTreeSet<String> = cases.iter().map(|case| case.result.id()).collect();
            assert_eq!(ids.len(), cases.len(), "{mode:?}");
        }
    }

    #[test]
    fn every_case_is_of_a_listed_metric() {
        for mode in [Mode::Full, Mode::Quick, Mode::Smoke, Mode::Trace] {
            for Case { result, .. } in cases(&Plan { mode, gpus: 2, ..Plan::default() }) {
                assert!(catalog::metric(&result.suite, &result.name).is_some(), "{}", result.id());
            }
        }
    }
}
