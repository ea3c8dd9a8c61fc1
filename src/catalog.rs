//! What is known of each metric by its name: title, unit, direction, and whether it is a headline
//! or a control.
//!
//! Suites and importers submit their entries, so this module and its readers name none of them. A
//! result that has no entry still describes itself.

use std::collections::HashSet;

use itertools::Itertools;

use crate::bundle::summary::metric_of;
use crate::bundle::{Better, Measurement};
use crate::stats::thresholds::MOST_KEY_RESULTS;

pub struct SuiteInfo {
    pub name: &'static str,
    /// What the suite is about, as a phrase.
    pub subject: &'static str,
    /// It uses no GPU, and so tells a slower machine from a slower runtime.
    pub is_control: bool,
    pub metrics: &'static [Metric],
    /// The public program that measures the same as a result.
    pub reference: fn(&Measurement) -> Option<String>,
}

/// The results of one suite and name. They differ in their params.
#[derive(Clone, Copy)]
pub struct Metric {
    pub suite: &'static str,
    pub name: &'static str,
    pub title: &'static str,
    /// Absent on a pass-or-fail check.
    pub unit: Option<(&'static str, Better)>,
    pub headlines: &'static [Headline],
    /// Raised whenever the method changes and the id stays. Absent on the first method.
    pub revision: Option<u32>,
}

/// Picks the result of a metric that helps to sum a run up.
pub enum Headline {
    /// The one with the largest value of this param.
    Largest(&'static str),
    /// The first that has all these params.
    With(&'static [(&'static str, &'static str)]),
    /// The first of these picks that finds a result.
    FirstOf(&'static [Headline]),
}

/// The built-in suites, in the order in which they run.
pub struct Suites(pub &'static [&'static SuiteInfo]);

/// Another program whose output is imported under a suite name of its own.
pub struct Tool {
    pub suite: &'static str,
    /// As the program spells it.
    pub name: &'static str,
}

inventory::collect!(Suites);
inventory::collect!(Tool);

pub fn suites() -> impl Iterator<Item = &'static SuiteInfo> {
    inventory::iter::<Suites>.into_iter().flat_map(|list| list.0.iter().copied())
}

pub fn suite(name: &str) -> Option<&'static SuiteInfo> {
    suites().find(|suite| suite.name == name)
}

pub fn metric(suite_name: &str, name: &str) -> Option<&'static Metric> {
    suite(suite_name)?.metrics.iter().find(|metric| metric.name == name)
}

/// Whether this metric is one that sums a run up.
pub fn is_headline(suite_name: &str, name: &str) -> bool {
    metric(suite_name, name).is_some_and(|metric| !metric.headlines.is_empty())
}

/// Those of a run's ids on which time is spent first: the results of the GPU's headline metrics that
/// have only a few.
pub fn key_results<'a>(ids: impl Iterator<Item = &'a str>) -> HashSet<&'a str> {
    let is_key = |(metric, ids): &(&str, Vec<&str>)| {
        let (suite, name) = metric.split_once('/').unwrap_or_default();
        is_headline(suite, name) && !is_control(suite) && ids.len() <= MOST_KEY_RESULTS
    };
    let by_metric = ids.into_group_map_by(|id| metric_of(id));
    by_metric.into_iter().filter(is_key).flat_map(|(_, ids)| ids).collect()
}

pub fn is_control(suite_name: &str) -> bool {
    suite(suite_name).is_some_and(|suite| suite.is_control)
}

pub fn tool_name(suite: &str) -> Option<&'static str> {
    inventory::iter::<Tool>.into_iter().find(|tool| tool.suite == suite).map(|tool| tool.name)
}

impl Metric {
    pub const fn check(suite: &'static str, name: &'static str, title: &'static str) -> Self {
        Self { suite, name, title, unit: None, headlines: &[], revision: None }
    }

    /// In microseconds.
    pub const fn time(suite: &'static str, name: &'static str, title: &'static str) -> Self {
        Self::check(suite, name, title).with_unit("us", Better::Lower)
    }

    /// In GB/s.
    pub const fn bandwidth(suite: &'static str, name: &'static str, title: &'static str) -> Self {
        Self::check(suite, name, title).with_unit("GB/s", Better::Higher)
    }

    pub const fn with_unit(self, unit: &'static str, better: Better) -> Self {
        Self { unit: Some((unit, better)), ..self }
    }

    pub const fn with_headlines(self, headlines: &'static [Headline]) -> Self {
        Self { headlines, ..self }
    }

    /// A result of this metric, without params or samples as yet.
    pub fn result(&self) -> Measurement {
        let result =
            Measurement { revision: self.revision, ..Measurement::new(self.suite, self.name) };
        match self.unit {
            Some((unit, better)) => result.with_unit(unit, better),
            None => result,
        }
    }
}
