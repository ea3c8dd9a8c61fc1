//! All that is shown of a comparison: the answer, charts, what changed, what else differs, the rest.

use std::collections::{BTreeMap, HashMap, HashSet};

use askama::Template;
use askama::filters::HtmlSafe;

use super::gallery::Gallery;
use super::run::MOST_ROWS;
use super::words::overlays;
use crate::analysis::compare::{Comparison, Difference, Row, Statistic, Verdict};
use crate::analysis::group::group_by;
use crate::bundle::{Bundle, Measurement};
use crate::chart::Chart;
use crate::chart::plan::{self, Overlay, Planned};
use crate::render::text::Cells;
use crate::table::{Cell, Table, Tag, Tone};
use crate::units::percent;

/// How many charts a comparison gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Those of the largest few changes: for a page that links to the runs' own.
    Brief,
    /// Every suite's, and a distribution for each change, as far as a page can hold them.
    Full,
}

/// Starts with the answer, so the page around it gives the title and names the runs.
#[derive(Template)]
#[template(path = "partials/comparison.html", blocks = ["news", "rest"])]
pub struct ComparisonBody<'a> {
    comparison: &'a Comparison,
    counts: Vec<Tag>,
    charts: Gallery,
    distributions: Gallery,
    changes: Table,
    differences: Table,
    /// The rows that did not change, by suite, each with a tally of its verdicts.
    rest: Vec<(String, Table)>,
}

impl HtmlSafe for ComparisonBody<'_> {}

impl<'a> ComparisonBody<'a> {
    pub fn new(
        baseline: &Bundle,
        candidate: &Bundle,
        comparison: &'a Comparison,
        detail: Detail,
    ) -> Self {
        let runs = overlays(&[baseline, candidate]);
        let results = baseline.results.iter().chain(&candidate.results);
        let results: HashMap<String, &Measurement> =
            results.map(|result| (result.id(), result)).collect();
        let about = |row: &Row| results.get(&row.id).copied();

        let changes = comparison.changes();
        let (most_charts, most_distributions) =
            if detail == Detail::Brief { (3, 6) } else { (60, 90) };
        let mut seen = HashSet::new();
        let changed = changes.iter().filter(|row| row.change.is_some() && seen.insert(&row.id));
        let distributions = changed.filter_map(|row| plan::distribution(about(row)?, &runs));
        let charts = overlaid_charts(&runs, &changes, detail).into_iter().take(most_charts);
        let charts = Gallery::new(charts, "chart");
        let distributions = distributions.filter(|new| !charts.leads_with(new));
        let distributions = Gallery::new(distributions.take(most_distributions), "distribution");

        let rest = comparison.ranked().split_off(changes.len());
        let share = |rows: usize| (MOST_ROWS * rows).div_ceil(comparison.rows.len().max(1));
        let mut suites = group_by(rest, |row| row.suite());
        suites.sort_by_key(|&(suite, _)| suite);
        let folded = |(suite, rows): (&str, Vec<&Row>)| {
            let tally = tally(rows.iter().map(|row| row.verdict));
            let tally: Vec<_> = tally.into_iter().map(|tag| tag.text).collect();
            (
                format!("{suite}: {}", tally.join(", ")),
                change_table(&rows, about).at_most(share(rows.len())),
            )
        };

        Self {
            comparison,
            counts: tally(comparison.rows.iter().map(|row| row.verdict)),
            charts,
            distributions,
            changes: change_table(&changes, about).at_most(share(changes.len())),
            differences: difference_table(&comparison.environment, ["Baseline", "Candidate"]),
            rest: suites.into_iter().take(MOST_ROWS / 10).map(folded).collect(),
        }
    }

    fn margin(&self) -> String {
        percent(self.comparison.smallest_change)
    }
}

/// The overlaid charts, with those that hold a change first, in the order of the changes.
pub fn overlaid_charts(runs: &[Overlay], changes: &[&Row], detail: Detail) -> Vec<Chart> {
    let ranks: HashMap<&str, usize> =
        changes.iter().enumerate().rev().map(|(rank, row)| (&*row.id, rank)).collect();
    let rank =
        |planned: &Planned| planned.ids.iter().filter_map(|id| ranks.get(&**id)).min().copied();
    let suites = group_by(runs.iter().flat_map(|run| run.results), |result| result.suite.as_str());
    let mut charts = Vec::new();
    for (suite, _) in suites.into_iter().take(MOST_ROWS / 10) {
        let plans = crate::suites::charts(suite, runs);
        // A heat map shows one run alone, and names no result.
        let first = plans.iter().position(|planned| !planned.ids.is_empty());
        for (index, planned) in plans.into_iter().enumerate() {
            let wanted = if detail == Detail::Full {
                !planned.minor
            } else {
                Some(index) == first && changes.is_empty()
            };
            let rank = rank(&planned).or(wanted.then_some(usize::MAX));
            charts.extend(rank.map(|rank| (rank, planned.chart)));
        }
    }
    charts.sort_by_key(|&(rank, _)| rank);
    charts.into_iter().map(|(_, chart)| chart).collect()
}

pub fn verdict_tag(verdict: Verdict) -> Tag {
    let tone = match verdict {
        Verdict::Broken | Verdict::Regressed | Verdict::Failing => Tone::Bad,
        Verdict::Fixed | Verdict::Improved => Tone::Good,
        _ => Tone::Plain,
    };
    tone.tag(verdict.as_str())
}

/// A tag for each verdict that occurs, with its count, the worst first.
pub fn tally(verdicts: impl IntoIterator<Item = Verdict>) -> Vec<Tag> {
    let mut counts = BTreeMap::new();
    for verdict in verdicts {
        *counts.entry(verdict).or_insert(0) += 1;
    }
    counts
        .into_iter()
        .map(|(verdict, count)| Tag { text: format!("{count} {verdict}"), ..verdict_tag(verdict) })
        .collect()
}

/// `about` finds the result that lends a row its name.
pub fn change_table<'a>(rows: &[&Row], about: impl Fn(&Row) -> Option<&'a Measurement>) -> Table {
    let row = |row: &&Row| {
        let Cells { baseline, candidate, change, interval, remark } = Cells::of(row);
        let name = match (about(row), row.statistic) {
            (Some(result), Statistic::Median) => Cell::result(result),
            (Some(result), Statistic::P99) => Cell::result(result).tags([Tone::Plain.tag("p99")]),
            (None, _) => Cell::new(row.name()),
        };
        let verdict = verdict_tag(row.verdict);
        vec![
            name,
            Cell::new(change).note(interval).tone(verdict.tone),
            Cell::new(baseline),
            Cell::new(candidate),
            Cell::default().tags([verdict]).note(remark),
        ]
    };
    let table = Table::default().text(["Result"]).numbers(["Change", "Baseline", "Candidate"]);
    table.text(["Verdict"]).rows(rows.iter().map(row))
}

pub fn difference_table(differences: &[Difference], sides: [&str; 2]) -> Table {
    let row =
        |fact: &Difference| [&*fact.key].into_iter().chain(fact.values()).map(Cell::new).collect();
    Table::default()
        .text(["Fact"])
        .text(sides)
        .rows(differences.iter().map(row))
        .at_most(MOST_ROWS / 10)
}
