//! Pairs the results of logs that were made with different settings.
//!
//! Two builds of a tool often print different columns, and two reporters pass different flags. Their
//! results then share no id, although whoever names both logs wants them side by side.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;

use crate::bundle::{Bundle, Measurement, Param, SourceKind};

/// Starts the keys of the facts that were params before the runs were paired.
pub const PARAM_PREFIX: &str = "param.";

/// Params that say what work was done. Two values of one of these are two results.
const WORK: [&str; 16] = [
    "atoms", "bytes", "depth", "elements", "from", "input", "k", "m", "model", "n", "op", "output",
    "path", "pp", "tg", "to",
];

/// Where the imported `runs` differ in params that each of them has at one value throughout a suite,
/// makes facts of those params. Any number may be missing from a run, and one may have two values.
pub fn pair(runs: &mut [Bundle]) {
    if runs.len() < 2 || runs.iter().any(|run| run.source.kind != SourceKind::Imported) {
        return;
    }
    let suites: BTreeSet<String> = runs[0].results.iter().map(|it| it.suite.clone()).collect();
    for suite in suites.iter().take(MOST_SUITES) {
        let settings = differing_settings(runs, suite);
        if !settings.is_empty() && share_an_id(runs, suite, &settings) {
            runs.iter_mut().for_each(|run| make_facts(run, suite, &settings));
        }
    }
}

/// Each suite takes a pass over all the results, and no log has the output of more tools.
const MOST_SUITES: usize = 50;

fn of_suite<'a>(run: &'a Bundle, suite: &'a str) -> impl Iterator<Item = &'a Measurement> {
    run.results.iter().filter(move |result| result.suite == suite)
}

/// Each param's value if all of the suite's results have the same one, and `None` if they do not.
fn constant_params<'a>(run: &'a Bundle, suite: &'a str) -> BTreeMap<&'a str, Option<&'a Param>> {
    let results = of_suite(run, suite).count();
    let values = of_suite(run, suite).flat_map(|result| &result.params).into_group_map();
    let constant = |(key, values): (&'a String, Vec<&'a Param>)| {
        let is_constant = values.len() == results && values.iter().all_equal();
        (key.as_str(), is_constant.then_some(values[0]))
    };
    values.into_iter().map(constant).collect()
}

fn differing_settings(runs: &[Bundle], suite: &str) -> Vec<String> {
    let params = runs.iter().map(|run| constant_params(run, suite)).collect_vec();
    let mut missing = Vec::new();
    let mut changed = Vec::new();
    for key in params.iter().flat_map(BTreeMap::keys).copied().unique() {
        let values = params.iter().filter_map(|of_run| of_run.get(key)).collect_vec();
        if values.iter().any(|value| value.is_none()) {
            continue;
        }
        if !values.iter().all_equal() {
            changed.push(key);
        } else if values.len() < runs.len() {
            missing.push(key);
        }
    }
    // llama-bench prints no depth of zero, so a missing one is other work too.
    let is_other_work = changed.iter().any(|key| WORK.contains(key)) || missing.contains(&"depth");
    match changed.len() > 1 || is_other_work {
        true => Vec::new(),
        false => missing.into_iter().chain(changed).map(String::from).collect(),
    }
}

/// Whether the first run and the last would have a result in common without the `settings`.
fn share_an_id(runs: &[Bundle], suite: &str, settings: &[String]) -> bool {
    let ids = |run: &Bundle| -> HashSet<String> {
        let without = |result: &Measurement| {
            let mut case = Measurement::new(suite, &result.name);
            case.params.clone_from(&result.params);
            case.params.retain(|key, _| !settings.contains(key));
            case.id()
        };
        of_suite(run, suite).map(without).collect()
    };
    !ids(&runs[0]).is_disjoint(&ids(&runs[runs.len() - 1]))
}

fn make_facts(run: &mut Bundle, suite: &str, settings: &[String]) {
    for key in settings {
        let results = run.results.iter_mut().filter(|result| result.suite == suite);
        let values = results.filter_map(|result| result.params.remove(key)).collect_vec();
        // A reader keeps a setting at its default as a fact.
        let default = run.environment.remove(&format!("{suite}.{key}"));
        let name = format!("{PARAM_PREFIX}{key}");
        let name =
            if run.environment.contains_key(&name) { format!("{name} of {suite}") } else { name };
        run.environment
            .extend(values.first().map(Param::to_string).or(default).map(|it| (name, it)));
    }
}
