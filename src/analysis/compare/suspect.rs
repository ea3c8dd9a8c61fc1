//! Which rows without a verdict look more like a slowdown than rows of identical runs usually do.
//!
//! No test stands behind a suspect, and it fails no gate. Two things make a suspect stand out where
//! a verdict cannot be had. The results of one metric are averaged, since a real cause tends to slow
//! them all. And the part of each round's noise that the whole suite shares is taken out.

use std::collections::HashMap;

use super::digest::{Digest, metric_of, suite_of};
use super::rule::winsorized_logs_in_order;
use crate::analysis::group::group_by;
use crate::analysis::summary::{mean, median, standard_deviation};

/// The score from which a row is a suspect. Chosen on recorded runs: see `docs/statistics.md`.
pub const THRESHOLD: f64 = 1.65;
/// There are many more results than metrics, so one result alone has to stand out further.
const LONE_FACTOR: f64 = 0.45;
/// Among the few results that got confirming rounds, it need not stand out as far.
const CONFIRMED_FACTOR: f64 = 0.62;
/// Whole runs differ by about this much beyond what their rounds show.
pub const RUN_ERROR: f64 = 0.01;
/// How strongly a result may be taken to follow its suite.
const MAX_SLOPE: f64 = 1.5;

/// The logarithms of one result's rounds in several runs, one run after the other. They are signed
/// so that positive is worse, and their mean is zero.
#[derive(Clone)]
pub struct Trace {
    values: Vec<f64>,
    /// The rounds of each run.
    lengths: Vec<usize>,
}

impl Trace {
    /// `None` unless every run has rounds, and all are positive.
    pub fn new<'a>(runs: impl IntoIterator<Item = &'a [f64]>, sign: f64) -> Option<Self> {
        let logs = runs
            .into_iter()
            .map(|rounds| winsorized_logs_in_order(rounds).filter(|logs| !logs.is_empty()));
        let logs: Vec<Vec<f64>> = logs.collect::<Option<_>>()?;
        let all = logs.concat();
        let centre = mean(&all)?;
        Some(Self {
            values: all.iter().map(|log| sign * (log - centre)).collect(),
            lengths: logs.iter().map(Vec::len).collect(),
        })
    }

    /// Reduces traces of equal lengths round by round.
    pub fn combine(traces: &[&Self], reduce: fn(&[f64]) -> Option<f64>) -> Self {
        let round = |index: usize| {
            let values: Vec<f64> = traces.iter().map(|trace| trace.values[index]).collect();
            reduce(&values).unwrap_or_default()
        };
        Self {
            values: (0..traces[0].values.len()).map(round).collect(),
            lengths: traces[0].lengths.clone(),
        }
    }

    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.lengths == other.lengths
    }

    pub fn runs(&self) -> impl Iterator<Item = &[f64]> {
        self.lengths.iter().scan(&self.values[..], |rest, &length| rest.split_off(..length))
    }

    /// What is left once the part that follows `common` within each run is taken out.
    pub fn without(&self, common: &Self) -> Self {
        let own = self.deviations();
        let shared = common.deviations();
        let product: f64 = own.iter().zip(&shared).map(|(a, b)| a * b).sum();
        let squares: f64 = shared.iter().map(|b| b * b).sum();
        let slope = if squares > 1e-12 { (product / squares).clamp(0.0, MAX_SLOPE) } else { 0.0 };
        let values = self.values.iter().zip(&common.values).map(|(a, b)| a - slope * b);
        Self { values: values.collect(), lengths: self.lengths.clone() }
    }

    /// Each round's distance from the mean of its run.
    pub fn deviations(&self) -> Vec<f64> {
        let centred = |run: &[f64]| {
            let centre = mean(run).unwrap_or_default();
            run.iter().map(|value| value - centre).collect::<Vec<_>>()
        };
        self.runs().flat_map(centred).collect()
    }

    /// By how many standard errors the second of two runs is more than `margin` worse.
    fn excess(&self, margin: f64) -> f64 {
        let (a, b) = self.values.split_at(self.lengths[0]);
        let spread = [a, b].into_iter().filter_map(standard_deviation).fold(0.0, f64::max);
        let error = spread * (1.0 / a.len() as f64 + 1.0 / b.len() as f64).sqrt();
        let shift = mean(b).unwrap_or_default() - mean(a).unwrap_or_default();
        score(shift, error, margin)
    }
}

fn score(shift: f64, error: f64, margin: f64) -> f64 {
    (shift - margin) / error.hypot(RUN_ERROR)
}

/// The score of one result from its confirming rounds.
pub fn confirmed_score(shift: f64, error: f64, margin: f64) -> f64 {
    CONFIRMED_FACTOR * score(shift, error, margin)
}

/// The traces of each suite, with the median of them all. Those of other lengths are kept apart.
pub fn by_suite<'a>(
    traces: &'a [(&'a str, Trace)],
) -> impl Iterator<Item = (Trace, Vec<&'a (&'a str, Trace)>)> {
    let suites = group_by(traces, |(id, trace)| (suite_of(id), trace.lengths.clone()));
    suites.into_iter().map(|(_, members)| {
        let all: Vec<&Trace> = members.iter().map(|(_, trace)| trace).collect();
        (Trace::combine(&all, median), members)
    })
}

/// Each result's score by id: its own, or that of its metric if that is higher. `traces` are of a
/// baseline and a candidate.
pub fn scores<'a>(traces: &'a [(&'a str, Trace)], margin: f64) -> HashMap<&'a str, f64> {
    let mut scores = HashMap::new();
    for (common, members) in by_suite(traces) {
        let score = |trace: &Trace| trace.excess(margin).max(trace.without(&common).excess(margin));
        for (_, related) in group_by(members, |(id, _)| metric_of(id)) {
            let all: Vec<&Trace> = related.iter().map(|(_, trace)| trace).collect();
            let mean = (all.len() > 1).then(|| Trace::combine(&all, mean));
            // A metric that merely gained less than its suite is no slowdown.
            let together = mean.filter(|mean| mean.excess(margin) > 0.0).map(|mean| score(&mean));
            for (id, trace) in related {
                let own = score(trace);
                // A result shares its metric's score only if it moved that way itself.
                let shared = together.filter(|_| own > 0.0).unwrap_or(f64::MIN);
                scores.insert(*id, shared.max(LONE_FACTOR * own));
            }
        }
    }
    scores
}

/// The score of the rounds that a single run took afresh, against a baseline's first rounds.
pub fn fresh_score(baseline: &Digest, candidate: &Digest, sign: f64, margin: f64) -> Option<f64> {
    let trace = Trace::new([&baseline.medians[..], &candidate.confirming_medians], sign)?;
    Some(trace.excess(margin))
}
