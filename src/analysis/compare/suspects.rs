//! Which rows without a verdict look more like a slowdown than rows of identical runs usually do.
//!
//! No test stands behind a suspect, and it fails no gate. Two things make a suspect stand out where
//! a verdict cannot be had. The results of one metric are averaged, since a real cause tends to slow
//! them all. And the part of each round's noise that the whole suite shares is taken out.

use std::collections::HashMap;

use crate::analysis::group::group_by;
use crate::bundle::summary::{Summary, metric_of, suite_of};
use crate::stats::log_rounds::LogRounds;
use crate::stats::thresholds::LONE_FACTOR;
use crate::stats::{mean, median};

/// The results of each suite, with the median of them all. Those of other lengths are kept apart.
fn by_suite<'a>(
    results: &'a [(&'a str, LogRounds)],
) -> impl Iterator<Item = (LogRounds, Vec<&'a (&'a str, LogRounds)>)> {
    let suites = group_by(results, |(id, rounds)| (suite_of(id), rounds.lengths().to_vec()));
    suites.into_iter().map(|(_, members)| {
        let all: Vec<&LogRounds> = members.iter().map(|(_, rounds)| rounds).collect();
        (LogRounds::combine(&all, median), members)
    })
}

/// Each result's score by id: its own, or that of its metric if that is higher. The runs from `at` on are
/// held against those before.
pub fn scores<'a>(
    results: &'a [(&'a str, LogRounds)],
    at: usize,
    margin: f64,
) -> HashMap<&'a str, f64> {
    let mut scores = HashMap::new();
    for (common, members) in by_suite(results) {
        let score = |rounds: &LogRounds| {
            rounds.excess(at, margin).max(rounds.without(&common).excess(at, margin))
        };
        for (_, related) in group_by(members, |(id, _)| metric_of(id)) {
            let all: Vec<&LogRounds> = related.iter().map(|(_, rounds)| rounds).collect();
            let mean = (all.len() > 1).then(|| LogRounds::combine(&all, mean));
            // A metric that merely gained less than its suite is no slowdown.
            let together =
                mean.filter(|mean| mean.excess(at, margin) > 0.0).map(|mean| score(&mean));
            for (id, rounds) in related {
                let own = score(rounds);
                // A result shares its metric's score only if it moved that way itself.
                let shared = together.filter(|_| own > 0.0).unwrap_or(f64::MIN);
                scores.insert(*id, shared.max(LONE_FACTOR * own));
            }
        }
    }
    scores
}

/// The score of the rounds that a single run took afresh, against a baseline's first rounds.
pub fn fresh_score(baseline: &Summary, candidate: &Summary, sign: f64, margin: f64) -> Option<f64> {
    let rounds = LogRounds::new([&baseline.medians[..], &candidate.confirming_medians], sign)?;
    Some(rounds.excess(1, margin))
}
