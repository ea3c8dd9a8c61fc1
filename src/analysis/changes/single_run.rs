//! A run that has just been measured, held against the runs before it in its series.

use itertools::Itertools;

use super::{Sequence, find};
use crate::analysis::compare::confirm::Batch;
use crate::analysis::compare::{Row, Statistic};
use crate::bundle::Bundle;
use crate::bundle::summary::Summary;
use crate::stats::median;
use crate::stats::thresholds::{FRESH_ROUNDS, MOST_CHOSEN, RANKED_RUNS, RUNS_TO_LAST};
use crate::store::{Catalogue, Record};

pub struct Suspects {
    /// The medians that became slower in the run or just before it, the largest change first.
    pub rows: Vec<Row>,
    /// The run before it, and how many it was held against.
    pub previous: Bundle,
    pub earlier_runs: usize,
}

impl Suspects {
    /// `earlier` are the comparable runs of its series, oldest first. Only the first rounds of `run`
    /// count, so the suspects are the same before and after it takes fresh ones.
    pub fn of(run: &Bundle, earlier: &[&Record], smallest_change: f64) -> Option<Self> {
        let earlier = &earlier[earlier.len().saturating_sub(RANKED_RUNS)..];
        let previous = earlier.last()?.head.clone();
        let mut run = run.clone();
        run.results.iter_mut().for_each(|result| result.confirming_rounds.clear());
        let record = Record::new(run, &Catalogue::default());
        let runs = earlier.iter().copied().chain([&record]).collect();
        let timeline = find(vec![Sequence { runs, pinned: None }], smallest_change).remove(0);
        let recent = timeline
            .changes()
            .filter(|it| it.remains() && it.at + RUNS_TO_LAST > timeline.runs.len());
        let rows = recent.map(|change| change.row.clone()).filter(|row| {
            row.statistic == Statistic::Median && row.change.is_some() && !row.is_control()
        });
        let rows = rows
            .sorted_by(|a, b| b.magnitude().total_cmp(&a.magnitude()))
            .unique_by(|row| row.id.clone());
        Some(Self { rows: rows.collect(), previous, earlier_runs: earlier.len() })
    }

    /// The fresh rounds that `run` should take, unless it has.
    pub fn next_batch(&self, run: &Bundle) -> Option<Batch> {
        let ids = self.rows.iter().take(MOST_CHOSEN).map(|row| row.id.clone()).collect_vec();
        let is_due =
            !ids.is_empty() && run.results.iter().all(|it| it.confirming_rounds.is_empty());
        is_due.then_some(Batch { ids, rounds: FRESH_ROUNDS })
    }

    /// Whether the fresh rounds of `row` in `run` are slow too, if it took any.
    pub fn is_slow_again(row: &Row, run: &Bundle) -> Option<bool> {
        let result = run.results.iter().find(|result| result.id() == row.id)?;
        let fresh = median(&Summary::of(result).confirming_medians)?;
        Some(row.sign() * (fresh / row.baseline?).ln() > row.magnitude() / 2.0)
    }
}
