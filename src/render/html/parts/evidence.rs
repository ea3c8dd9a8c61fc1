//! Chooses the charts that show what changed between runs.

use std::collections::HashMap;

use itertools::Itertools;

use super::words::overlays;
use crate::analysis::changes::Change;
use crate::analysis::changes::report::Changes;
use crate::analysis::compare::{Row, Statistic};
use crate::bundle::{Bundle, Measurement, Param};
use crate::chart::plan::{Across, Overlay, Planned, names};
use crate::chart::{Chart, Palette, Plot, StepMark};
use crate::suites;

/// There are no more colours to tell runs apart.
const MOST_OVERLAID: usize = 6;
const MOST_SUITES: usize = 300;

pub struct Evidence<'a> {
    runs: Vec<Overlay<'a>>,
    /// Each run's results by id.
    results: Vec<HashMap<String, &'a Measurement>>,
}

impl<'a> Evidence<'a> {
    pub fn new(runs: &[&'a Bundle]) -> Self {
        let by_id =
            |run: &&'a Bundle| run.results.iter().map(|result| (result.id(), result)).collect();
        Self { runs: overlays(runs), results: runs.iter().map(by_id).collect() }
    }

    /// The result with this id in each run.
    pub fn across(&self, id: &str) -> Option<Across<'_>> {
        let results = self.results.iter().map(|run| run.get(id).copied());
        let about = results.clone().flatten().rfind(|result| !result.rounds.is_empty())?;
        Some(Across { about, runs: self.runs.iter().map(|run| &*run.label).zip(results).collect() })
    }

    /// At most `most` charts for `rows` of two runs. The first row gets its rounds, its samples and
    /// the curve that it lies on. Each further one gets its rounds.
    pub fn proof(&self, rows: &[&Row], most: usize) -> Vec<Chart> {
        let rows = rows.iter().filter(|row| row.change.is_some()).unique_by(|row| &row.id);
        let mut results = rows.filter_map(|row| Some((*row, self.across(&row.id)?)));
        let Some((worst, across)) = results.next() else { return Vec::new() };
        let mut charts = vec![across.change(worst.statistic)];
        charts.extend(across.has_samples().then(|| across.distribution(worst.statistic)));
        charts.extend(self.curve(across.about, &worst.id));
        let further = results.map(|(row, across)| across.change(row.statistic));
        charts.into_iter().chain(further).take(most).collect()
    }

    /// The result of `row` over the runs, with a mark at each of its steps.
    pub fn series(&self, row: &Row, changes: &Changes) -> Option<Chart> {
        let mark = |step: &Change| {
            let (word, colour) = match (step.row.is_worse(), step.earliest == step.latest) {
                (true, _) if !changes.is_ordered => ("worse", Palette::Bad),
                (true, true) if step.is_sure() => ("first bad", Palette::Bad),
                (true, _) => ("likely first bad", Palette::Bad),
                (false, _) => ("better", Palette::Good),
            };
            let label = format!("{word}: {}", self.runs[step.at].label);
            StepMark { x: step.at as f64, label, colour }
        };
        let steps = changes.all.iter().sorted_by_key(|change| change.at);
        let own = steps.filter(|step| step.row.id == row.id && step.row.statistic == row.statistic);
        Some(self.across(&row.id)?.series(row.statistic, own.map(mark).collect()))
    }

    /// A distribution for each result of `rows`.
    pub fn distributions(&self, rows: &[&Row]) -> impl Iterator<Item = Chart> {
        let ids = rows.iter().filter(|row| row.change.is_some()).map(|row| &row.id).unique();
        ids.filter_map(|id| Some(self.across(id)?.distribution(Statistic::P99)))
    }

    /// Every suite's charts with the runs overlaid, first those that hold one of `rows`. Of many
    /// runs, they have the first few and the last.
    pub fn overlaid(&self, rows: &[&Row]) -> Vec<Chart> {
        let ranks: HashMap<&str, usize> =
            rows.iter().enumerate().rev().map(|(rank, row)| (&*row.id, rank)).collect();
        let rank = |planned: &Planned| {
            let own = planned.ids.iter().filter_map(|id| ranks.get(&**id).copied()).min();
            own.or((!planned.minor).then_some(usize::MAX))
        };
        let mut runs = self.runs.clone();
        runs.drain((MOST_OVERLAID - 1).min(runs.len() - 1)..runs.len() - 1);
        let suites = runs.iter().flat_map(|run| run.results).map(|result| &result.suite).unique();
        let plans = suites.take(MOST_SUITES).flat_map(|suite| suites::charts(suite, &runs));
        let ranked = plans.filter_map(|planned| Some((rank(&planned)?, planned.chart)));
        ranked.sorted_by_key(|&(rank, _)| rank).map(|(_, chart)| chart).collect()
    }

    /// The line through `result` and those of its metric that differ from it only in numeric params.
    fn curve(&self, result: &Measurement, id: &String) -> Option<Chart> {
        let is_on_line = |other: &&Measurement| {
            let agrees = |(key, value): (&String, &Param)| {
                value.as_number().is_some() || other.params.get(key) == Some(value)
            };
            other.name == result.name
                && other.suite == result.suite
                && result.params.iter().all(agrees)
        };
        let lines = self
            .runs
            .iter()
            .map(|run| run.results.iter().filter(is_on_line).cloned().collect_vec());
        let lines = lines.collect_vec();
        let runs = self
            .runs
            .iter()
            .zip(&lines)
            .map(|(run, results)| Overlay { label: run.label.clone(), results });
        let holds_it = |planned: &Planned| {
            matches!(planned.chart.plot, Plot::Lines(_)) && planned.ids.contains(id)
        };
        let chart =
            suites::charts(&result.suite, &runs.collect_vec()).into_iter().find(holds_it)?.chart;
        let words = result.params.values().filter(|value| value.as_number().is_none()).join(", ");
        let title = if words.is_empty() {
            chart.title
        } else {
            format!("{} ({words})", names::title(result))
        };
        Some(Chart { title, ..chart })
    }
}
