//! One metric across a device's versions, as a chart and as a table's row.

use std::collections::HashMap;

use super::{changes, name};
use crate::analysis::compare::{Digest, Row, worst_first};
use crate::analysis::group::group_by;
use crate::analysis::history::Metric;
use crate::analysis::history::versions::{Lineage, Pooled, Version};
use crate::analysis::label;
use crate::analysis::summary::median;
use crate::bundle::Status;
use crate::chart::plan::names;
use crate::chart::{Chart, Line, Lines, Palette, Plot, Point, Scale, Spread, StepMark};
use crate::render::html::parts::{Cell, Tone, verdict_tag};
use crate::units;

pub struct Across<'a> {
    pub metric: &'a Metric,
    digests: Vec<Option<&'a Digest>>,
    /// Each with the position of its version.
    changes: Vec<(usize, &'a Row)>,
}

impl<'a> Across<'a> {
    /// The worst change first.
    pub fn all(lineage: &'a Lineage) -> Vec<Self> {
        let changes: HashMap<&str, _> =
            group_by(changes(lineage), |(_, row)| row.id.as_str()).into_iter().collect();
        let versions = lineage.versions.iter().enumerate();
        let results = versions
            .flat_map(|(index, version)| version.results.iter().map(move |result| (index, result)));
        let across = |(id, results): (&str, Vec<(usize, &'a Pooled)>)| {
            let mut digests = vec![None; lineage.versions.len()];
            results.iter().for_each(|&(index, (_, digest))| digests[index] = Some(digest));
            let working = results.iter().rfind(|(_, (_, digest))| digest.status == Status::Ok);
            Self {
                metric: working.unwrap_or(&results[0]).1.0,
                digests,
                changes: changes.get(id).cloned().unwrap_or_default(),
            }
        };
        let mut all: Vec<Self> = group_by(results, |(_, (metric, _))| metric.id.as_str())
            .into_iter()
            .map(across)
            .collect();
        all.sort_by(|a, b| match (a.worst(), b.worst()) {
            (Some((_, a)), Some((_, b))) => worst_first(a, b),
            (a, b) => b.is_some().cmp(&a.is_some()),
        });
        all
    }

    pub fn worst(&self) -> Option<(usize, &'a Row)> {
        self.changes.iter().copied().min_by(|a, b| worst_first(a.1, b.1))
    }

    fn spread(&self, version: usize) -> Option<Spread> {
        let digest = self.digests[version]
            .filter(|d| d.status == Status::Ok && d.unit == self.metric.about.unit)?;
        Some(Spread::among(median(&digest.medians)?, &digest.medians))
    }

    pub fn chart(&self, lineage: &Lineage, colour: Palette) -> Option<Chart> {
        let unit = names::unit(&self.metric.about);
        let point = |(index, version): (usize, &Version)| {
            let y = self.spread(index)?;
            Some(Point {
                x: index as f64,
                y,
                tip: format!("{} {unit} · {}", units::significant(y.value), name(lineage, version)),
            })
        };
        let points: Vec<Point> = lineage.versions.iter().enumerate().filter_map(point).collect();
        points.first()?;
        let ticks = lineage
            .versions
            .iter()
            .enumerate()
            .map(|(index, version)| (index as f64, version.name.into()));
        let x =
            Scale::labelled("version", -0.2..lineage.versions.len() as f64 - 0.8, ticks.collect());
        let y =
            Scale::around(&unit, points.iter().flat_map(|point| [point.y.low, point.y.reach()]));
        let steps = self.changes.iter().map(|&(index, row)| StepMark {
            x: index as f64 - 0.5,
            label: row.change.map_or_else(|| row.verdict.to_string(), units::signed_percent),
            colour: if row.verdict.is_regression() { Palette::Bad } else { Palette::Good },
        });
        let lines = vec![Line { label: String::new(), colour, dashed: false, points }];
        let plot = Plot::Lines(Lines { x, y, lines, limits: Vec::new(), steps: steps.collect() });
        Some(Chart {
            title: label::result(&self.metric.about),
            note: names::direction(&self.metric.about).into(),
            plot,
        })
    }

    pub fn row(&self, lineage: &Lineage) -> Vec<Cell> {
        let cell = |(index, version): (usize, &Version)| {
            let change = version.changes.iter().find(|row| row.id == self.metric.id);
            let cell = match (self.spread(index), self.digests[index].map(|digest| digest.status)) {
                (Some(spread), _) => Cell::quantity(Some(spread.value), self.metric.unit()),
                (_, Some(Status::Ok)) => Cell::new("passed"),
                (_, Some(Status::Failed)) => Cell::new("failed"),
                (_, Some(Status::Skipped)) => Cell::new("skipped"),
                (_, None) => Cell::default(),
            };
            let note = change.and_then(|row| row.change).map(units::signed_percent);
            cell.note(note.unwrap_or_default())
                .tone(change.map_or(Tone::Plain, |row| verdict_tag(row.verdict).tone))
        };
        let tag = |&(index, row): &(usize, &Row)| {
            let verdict = verdict_tag(row.verdict);
            verdict.tone.tag(format!("{}: {}", lineage.versions[index].name, verdict.text))
        };
        let name = Cell::result(&self.metric.about);
        [name, Cell::default().tags(self.changes.iter().map(tag))]
            .into_iter()
            .chain(lineage.versions.iter().enumerate().map(cell))
            .collect()
    }
}
