//! One figure over runs in order.

use itertools::Itertools;

use super::change::{Change, Recovery, row};
use crate::analysis::compare::{Row, Statistic, Verdict};
use crate::analysis::group::group_by;
use crate::stats::shifts::{Runs, Shape, Shift};
use crate::store::{Definition, Reading, Record};

pub struct Track<'a> {
    /// That of its last run. All figures are in its unit.
    pub definition: &'a Definition,
    pub statistic: Statistic,
    pub points: Vec<Point<'a>>,
    /// The figure of each point that has one, with the position of its run.
    pub values: Vec<(usize, f64)>,
    /// Their places are positions in `values`.
    pub(super) shifts: Vec<Shift>,
}

/// A result in one run.
#[derive(Clone, Copy)]
pub struct Point<'a> {
    pub run: usize,
    pub reading: &'a Reading,
    /// Turns its figures into the track's unit.
    pub scale: f64,
}

/// The tracks of each id.
pub(super) fn of_each_result<'a>(runs: &[&'a Record]) -> Vec<(&'a str, Vec<Track<'a>>)> {
    let readings = runs.iter().enumerate().flat_map(|(run, record)| {
        record.results.iter().map(move |(it, reading)| (it, Point { run, reading, scale: 1.0 }))
    });
    // A definition is hashed far faster than its id.
    let by_id = group_by(group_by(readings, |&(it, _)| it), |&(it, _)| it.id.as_str());
    let tracks = |mut definitions: Vec<(&'a Definition, Vec<(_, Point<'a>)>)>| {
        definitions.sort_by_key(|(_, points)| points[points.len() - 1].1.run);
        let mut methods = Vec::new();
        while let Some(&(newest, _)) = definitions.last() {
            let alike = definitions.extract_if(.., |(it, _)| it.factor_to(newest).is_some());
            let points = alike.flat_map(|(own, points)| {
                let scale = own.factor_to(newest).unwrap_or(1.0);
                points.into_iter().map(move |(_, point)| Point { scale, ..point })
            });
            methods.push((newest, points.sorted_by_key(|point| point.run).collect_vec()));
        }
        methods.sort_by_key(|(_, points)| points[0].run);
        let tracks = methods.into_iter().flat_map(|(definition, points)| {
            let has_tail = points.iter().any(|it| !it.reading.rounds(Statistic::P99).is_empty());
            let tail = has_tail.then(|| Track::new(definition, Statistic::P99, points.clone()));
            [Some(Track::new(definition, Statistic::Median, points)), tail]
        });
        tracks.flatten().collect()
    };
    by_id.into_iter().map(|(id, definitions)| (id, tracks(definitions))).collect()
}

impl<'a> Track<'a> {
    fn new(definition: &'a Definition, statistic: Statistic, points: Vec<Point<'a>>) -> Self {
        let value = |it: &Point| Some((it.run, it.reading.figure(statistic)? * it.scale));
        let values = points.iter().filter_map(value).collect();
        Self { definition, statistic, points, values, shifts: Vec::new() }
    }

    /// A figure without a direction has no changes, since nobody could say which are regressions.
    pub(super) fn is_judged(&self) -> bool {
        self.definition.about.better.is_some() && self.values.len() > 1
    }

    /// Its rounds as logarithms in which positive is worse. Those that a run took afresh because
    /// it looked slow count too, and so can clear it.
    pub(super) fn runs(&self) -> Runs {
        let (sign, statistic) = (self.definition.sign(), self.statistic);
        Runs::new(self.points.iter().filter_map(|&Point { reading, scale, .. }| {
            let log =
                move |value: &f64| Some(sign * (value * scale).ln()).filter(|it| it.is_finite());
            let rounds =
                reading.rounds(statistic).iter().chain(reading.confirming_rounds(statistic));
            Some((sign * (reading.figure(statistic)? * scale).ln(), rounds.filter_map(log)))
        }))
    }

    /// The positions of the earliest and the latest run at which `shift` may have begun.
    pub(super) fn range(&self, shift: &Shift) -> [usize; 2] {
        [self.values[shift.range.start() - 1].0 + 1, self.values[*shift.range.end()].0]
    }

    pub(super) fn changes(&self) -> impl Iterator<Item = Change> {
        self.shifts.iter().map(|shift| {
            let [before, after] = shift.levels.map(|level| (self.definition.sign() * level).exp());
            let verdict = if shift.size() > 0.0 { Verdict::Regressed } else { Verdict::Improved };
            let row = Row {
                statistic: self.statistic,
                baseline: Some(before),
                candidate: Some(after),
                change: Some(after / before - 1.0),
                ..row(self.definition, verdict)
            };
            let [earliest, latest] = self.range(shift);
            let mut change =
                Change::new(self.definition, row, earliest - 1, self.values[shift.at].0);
            (change.shape, change.latest, change.errors) = (shift.shape, latest, shift.errors);
            if let Shape::Blip(runs) = shift.shape {
                change.recovery = Recovery::Full { at: self.values[shift.at + runs].0 };
            }
            if !shift.is_sure {
                change.make_unsure();
            }
            change
        })
    }
}
