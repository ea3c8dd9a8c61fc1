//! One result across a device's versions, as a chart and as a row of a table.

use std::collections::HashMap;

use itertools::Itertools;

use crate::analysis::compare::Statistic;
use crate::analysis::group::group_by;
use crate::analysis::history::versions::{Chain, Lineage, Pooled, VersionChange};
use crate::chart::plan::names;
use crate::chart::{Chart, Line, Lines, Palette, Plot, Point, Scale, Spread, StepMark};
use crate::render::html::parts::{Cell, Tone, verdict_tag};
use crate::render::html::site::model::Site;
use crate::stats::median;
use crate::store::{Definition, Record};
use crate::units;
use crate::wording::label;
use crate::wording::versions::{name, range};

/// A chart with more lines could not be read.
const MOST_CHAINS: usize = 5;

pub struct Across<'a> {
    lineage: &'a Lineage<'a>,
    pub metric: &'a Definition,
    /// The result over all runs of each version.
    results: Vec<Option<&'a Pooled<'a>>>,
    /// The worst first.
    pub changes: Vec<&'a VersionChange<'a>>,
}

impl<'a> Across<'a> {
    /// Those that changed come first, the worst first, and then those that fail.
    pub fn all(lineage: &'a Lineage) -> Vec<Self> {
        let changes = group_by(&lineage.changes, |change| change.change.row.id.as_str());
        let ranks: HashMap<&str, usize> = changes.iter().map(|(id, _)| *id).zip(0..).collect();
        let versions = lineage.versions.iter().enumerate();
        let results =
            versions.flat_map(|(at, it)| it.results.iter().map(move |result| (at, result)));
        let across = |(id, found): (&str, Vec<(usize, &'a Pooled)>)| {
            let mut results = vec![None; lineage.versions.len()];
            found.iter().for_each(|&(at, result)| results[at] = Some(result));
            let measured = found.iter().rfind(|(_, result)| !result.figures.is_empty());
            Self {
                lineage,
                metric: measured.unwrap_or(&found[0]).1.metric,
                results,
                changes: ranks.get(id).map(|&rank| changes[rank].1.clone()).unwrap_or_default(),
            }
        };
        let by_id = group_by(results, |(_, result)| result.metric.id.as_str());
        let mut all = by_id.into_iter().map(across).collect_vec();
        all.sort_by_key(|it| {
            (ranks.get(&*it.metric.id).copied().unwrap_or(usize::MAX), !it.fails())
        });
        all
    }

    /// Whether it failed in any run of any version.
    pub fn fails(&self) -> bool {
        self.results.iter().flatten().any(|result| result.failed_runs > 0)
    }

    /// Those that show its changes come first, and then the longest.
    fn chains(&self) -> impl Iterator<Item = &'a Chain<'a>> {
        let chains = &self.lineage.chains;
        let longest =
            (0..chains.len()).sorted_by_key(|&at| std::cmp::Reverse(chains[at].upgrades().count()));
        self.changes.iter().map(|change| change.chain).chain(longest).unique().map(|at| &chains[at])
    }

    /// Only a figure of the newest method is given.
    fn spread(&self, runs: &[&Record]) -> Option<Spread> {
        let result = Pooled::of(runs, &self.metric.id)?;
        let scale = result.metric.factor_to(self.metric)?;
        let rounds = result.rounds.iter().map(|round| round * scale).collect_vec();
        Some(Spread::among(median(&result.figures)? * scale, &rounds))
    }

    pub fn chart(&self, site: &Site) -> Option<Chart> {
        let lineage = self.lineage;
        let has_hosts = !lineage.chains.iter().flat_map(Chain::hosts).all_equal();
        let line = |chain: &Chain| {
            let point = |(version, runs): (usize, &[&Record])| {
                let y = self.spread(runs)?;
                let figure = units::quantity(y.value, self.metric.unit());
                let place = [name(lineage, version)].into_iter();
                let place = place.chain(runs[0].head.host.clone()).join(" · ");
                Some(Point { x: version as f64, y, tip: format!("{figure} · {place}") })
            };
            let hosts = chain.hosts().flatten().unique().filter(|_| has_hosts);
            let series = site.series_of(chain.runs[chain.runs.len() - 1]);
            Line {
                label: label::list(&hosts.collect_vec()),
                colour: series.map_or(Palette::Muted, |series| series.colour()),
                dashed: false,
                points: chain.by_version().filter_map(point).collect(),
            }
        };
        let lines = self.chains().take(MOST_CHAINS).map(line);
        let mut lines = lines.filter(|line| !line.points.is_empty()).collect_vec();
        lines.first()?;
        // A host whose setup changed has a line on each side of that, and one entry in the legend.
        for at in (1..lines.len()).rev() {
            if lines[..at].iter().any(|other| other.label == lines[at].label) {
                lines[at].label.clear();
            }
        }
        let ticks = lineage.versions.iter().enumerate().map(|(at, it)| (at as f64, it.name.into()));
        let x =
            Scale::labelled("version", -0.2..lineage.versions.len() as f64 - 0.8, ticks.collect());
        let points = lines.iter().flat_map(|line| &line.points);
        let heights = points.flat_map(|point| [point.y.low, point.y.reach()]);
        let y = Scale::around(&names::unit(&self.metric.about), heights);
        let steps = self.changes.iter().map(|change| &change.change).sorted_by_key(|step| step.at);
        let steps =
            steps.filter(|step| step.row.statistic == Statistic::Median).map(|step| StepMark {
                x: step.at as f64 - 0.5,
                label: step
                    .row
                    .change
                    .map_or_else(|| step.row.verdict.to_string(), units::signed_percent),
                colour: if step.row.verdict.is_regression() { Palette::Bad } else { Palette::Good },
            });
        Some(Chart {
            title: label::result(&self.metric.about),
            note: names::direction(&self.metric.about).into(),
            plot: Plot::Lines(Lines { x, y, lines, limits: Vec::new(), steps: steps.collect() }),
        })
    }

    pub fn row(&self) -> Vec<Cell> {
        let tag = |change: &&VersionChange| {
            let verdict = verdict_tag(change.change.row.verdict);
            verdict.tone.tag(format!("{}: {}", range(self.lineage, change), verdict.text))
        };
        let tags = self.changes.iter().sorted_by_key(|change| change.change.at).map(tag);
        let chains = self.chains().collect_vec();
        let cells = (0..self.results.len()).map(|version| self.cell(&chains, version));
        [Cell::result(&self.metric.about), Cell::default().tags(tags)]
            .into_iter()
            .chain(cells)
            .collect()
    }

    /// A failure on any host comes before the figure, which is that of the first of `chains`.
    fn cell(&self, chains: &[&Chain], version: usize) -> Cell {
        let Some(result) = self.results[version] else { return Cell::default() };
        let runs = chains
            .iter()
            .flat_map(|chain| chain.by_version())
            .find(|it| it.0 == version)
            .map(|it| it.1);
        let figure = runs.and_then(|runs| self.spread(runs));
        let mut steps = self.changes.iter().map(|change| &change.change);
        let row = steps.find(|step| step.at == version).map(|step| &step.row);
        let cell = match (result.failed_runs, result.tried_runs, figure) {
            (_, 0, _) => return Cell::new("skipped"),
            (failed, tried, _) if failed == tried => return Cell::new("failed").tone(Tone::Bad),
            (failed @ 1.., tried, _) => {
                return Cell::new(format!("failed in {failed} of {tried} runs")).tone(Tone::Bad);
            }
            (_, _, Some(figure)) => Cell::quantity(Some(figure.value), self.metric.unit()),
            _ if result.figures.is_empty() => Cell::new("passed"),
            _ => {
                let why =
                    if result.metric == self.metric { "other runs" } else { "earlier method" };
                let figure = median(&result.figures);
                return Cell::quantity(figure, result.metric.unit()).note(why);
            }
        };
        let change = row.and_then(|row| row.change).map(units::signed_percent);
        let other_host = runs
            .and_then(|runs| runs[0].head.host.as_deref())
            .filter(|&it| Some(Some(it)) != chains[0].hosts().next());
        cell.note(change.into_iter().chain(other_host.map(String::from)).join(" "))
            .tone(row.map_or(Tone::Plain, |row| verdict_tag(row.verdict).tone))
    }
}
