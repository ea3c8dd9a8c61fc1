//! One figure over runs in order.

use itertools::Itertools;

use super::change::{Change, Recovery, row};
use crate::analysis::compare::{Row, Statistic, Verdict};
use crate::analysis::group::group_by;
use crate::stats::clock::{ClockFit, ClockedRounds};
use crate::stats::shifts::{Runs, Shape, Shift};
use crate::stats::thresholds::{MIN_ROUNDS, RECENT_RUNS};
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

    /// Its rounds as logarithms in which positive is worse, at one clock of the processor. Disturbed
    /// rounds are left out where a run has enough others. Those that a run took afresh because it
    /// looked slow count too, and so can clear it.
    pub(super) fn runs(&self) -> Runs {
        let (sign, statistic) = (self.definition.sign(), self.statistic);
        let fit = self.clock_fit();
        Runs::new(self.points.iter().filter_map(|&Point { reading, scale, .. }| {
            let first = reading.rounds(statistic);
            let cores = reading.cores.as_deref();
            let disturbed =
                cores.map(|it| &it.disturbed[..]).filter(|it| first.len() >= it.len() + MIN_ROUNDS);
            let clocks =
                cores.into_iter().flat_map(|it| it.clocks.iter().chain(&it.confirming_clocks));
            let clocks = clocks.map(Some).chain(std::iter::repeat(None));
            let rounds =
                first.iter().chain(reading.confirming_rounds(statistic)).zip(clocks).enumerate();
            let clean =
                rounds.filter(move |(round, _)| !disturbed.is_some_and(|it| it.contains(round)));
            let values = clean.map(move |(_, (&value, clock))| {
                fit.zip(clock).map_or(value, |(fit, &it)| fit.apply(value, it))
            });
            let logs =
                values.map(move |value| sign * (value * scale).ln()).filter(|log| log.is_finite());
            let median = sign * (reading.figure(statistic)? * scale).ln();
            Some((median, logs.pad_using(1, move |_| median)))
        }))
    }

    /// The latest runs are enough to show how it depends on the clock. The others show only whether
    /// somebody changed the clock, which is a change like any other.
    fn clock_fit(&self) -> Option<ClockFit> {
        let latest_first = self.points.iter().rev().filter(|point| point.reading.value.is_some());
        let runs = latest_first.enumerate().map(|(age, Point { reading, .. })| {
            let values = if age < RECENT_RUNS { &reading.medians[..] } else { &[] };
            Some(ClockedRounds { values, clocks: &reading.cores.as_ref()?.clocks })
        });
        ClockFit::new(&runs.collect::<Option<Vec<_>>>()?, self.definition.sign())
    }

    /// The positions of the earliest and the latest run at which `shift` may have begun.
    pub(super) fn range(&self, shift: &Shift) -> [usize; 2] {
        [self.values[shift.range.start() - 1].0 + 1, self.values[*shift.range.end()].0]
    }

    pub(super) fn changes(&self) -> impl Iterator<Item = Change> {
        self.shifts.iter().map(|shift| {
            let [before, after] =
                shift.levels.map(|level| from_log(self.definition.sign() * level));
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

/// Rounded to twelve digits, so that a figure of exactly 10 comes back as that.
fn from_log(log: f64) -> f64 {
    format!("{:.11e}", log.exp()).parse().expect("a float reads back")
}
