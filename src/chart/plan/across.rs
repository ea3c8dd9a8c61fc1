//! The charts of one result across several runs: the evidence for a change.

use itertools::Itertools;

use super::names;
use super::pool::run_colour;
use crate::analysis::compare::Statistic;
use crate::bundle::summary::Summary;
use crate::bundle::{Measurement, Status};
use crate::chart::text::{WIDTH, text_width};
use crate::chart::{
    BarRow, Bars, Chart, Line, Lines, Palette, Plot, Point, Ridge, Ridges, Scale, Spread, StepMark,
};
use crate::stats::median;
use crate::units;
use crate::wording::label;

pub struct Across<'a> {
    /// Gives the name, the unit and the direction.
    pub about: &'a Measurement,
    /// Each run's name, and its result if it has one.
    pub runs: Vec<(&'a str, Option<&'a Measurement>)>,
}

/// A run in which the result has a figure.
struct Measured<'a> {
    position: usize,
    name: &'a str,
    result: &'a Measurement,
    digest: Summary,
}

impl Across<'_> {
    /// A histogram for each run. With [`Statistic::P99`], it also shows the tail if that is known.
    pub fn distribution(&self, furthest: Statistic) -> Chart {
        let ridge = |Measured { position, name, result, digest }| {
            let samples = result.rounds.concat();
            let p50 = median(&digest.medians).map(|value| ("p50", value));
            let p99 = median(&digest.p99s).filter(|_| furthest == Statistic::P99);
            Ridge {
                label: match self.runs.len() {
                    1 => label::count(samples.len(), "sample"),
                    _ => String::from(name),
                },
                colour: run_colour(position, self.runs.len()),
                samples,
                marks: digest.medians,
                figures: p50.into_iter().chain(p99.map(|value| ("p99", value))).collect(),
            }
        };
        let ridges = self.measured().map(ridge).collect();
        let plot = Plot::Ridges(Ridges { unit: names::unit(self.about), ridges });
        self.chart(Statistic::Median, "a marker is a round's median", plot)
    }

    /// The chart that best shows a change: the rounds, or bars where each run has only one.
    pub fn change(&self, statistic: Statistic) -> Chart {
        if self.measured().any(|run| statistic.rounds(&run.digest).len() > 1) {
            return self.rounds(statistic);
        }
        let row = |Measured { position, name, digest, .. }| {
            let spread = Spread::exact(median(statistic.rounds(&digest))?);
            let bars = vec![(run_colour(position, self.runs.len()), spread)];
            Some(BarRow { label: String::from(name), bars, limit: None })
        };
        let rows = self.measured().filter_map(row).collect();
        let plot = Plot::Bars(Bars { unit: names::unit(self.about), rows, legend: Vec::new() });
        self.chart(statistic, "", plot)
    }

    /// A line for each run, through its rounds in the order in which they were taken.
    fn rounds(&self, statistic: Statistic) -> Chart {
        let unit = names::unit(self.about);
        let line = |Measured { position, name, digest, .. }| {
            let point = |(round, &value): (u32, &f64)| Point {
                x: round.into(),
                y: Spread::exact(value),
                tip: format!("{} · round {round} · {name}", units::quantity(value, &unit)),
            };
            let rounds = statistic.rounds(&digest);
            let figure = units::quantity(median(rounds)?, &unit);
            Some(Line {
                label: format!("{name}: {figure}"),
                colour: run_colour(position, self.runs.len()),
                dashed: false,
                points: (1..).zip(rounds).map(point).collect(),
            })
        };
        let lines = self.measured().filter_map(line).collect_vec();
        let count = lines.iter().map(|line| line.points.len()).max().unwrap_or(1);
        let every = if count > 10 { 5 * count.div_ceil(40) } else { 1 };
        let ticks = (1..=count).filter(|round| *round == 1 || round % every == 0);
        let ticks = ticks.map(|round| (round as f64, round.to_string())).collect();
        let x = Scale::labelled("round", 1.0..count as f64, ticks);
        let values = lines.iter().flat_map(|line| &line.points).map(|point| point.y.value);
        let y = Scale::around(&unit, values);
        let plot = Plot::Lines(Lines { x, y, lines, limits: Vec::new(), steps: Vec::new() });
        self.chart(statistic, "each point is a fresh process", plot)
    }

    /// One line through the runs in their order, with `marks` at their positions.
    pub fn series(&self, statistic: Statistic, marks: Vec<StepMark>) -> Chart {
        let unit = names::unit(self.about);
        let point = |Measured { position, name, digest, .. }| {
            let rounds = statistic.rounds(&digest);
            let y = Spread::among(median(rounds)?, rounds);
            let tip = format!("{} · {name}", units::quantity(y.value, &unit));
            Some(Point { x: position as f64, y, tip })
        };
        let points = self.measured().filter_map(point).collect_vec();
        let y = Scale::around(&unit, points.iter().flat_map(|at| [at.y.low, at.y.reach()]));
        let line = Line { label: String::new(), colour: Palette::Series(0), dashed: false, points };
        let lines =
            Lines { x: self.run_axis(), y, lines: vec![line], limits: Vec::new(), steps: marks };
        self.chart(statistic, "the band spans the rounds", Plot::Lines(lines))
    }

    /// Whether some run has enough samples for a histogram.
    pub fn has_samples(&self) -> bool {
        let count = |run: Measured| run.result.rounds.iter().map(Vec::len).sum::<usize>();
        self.measured().map(count).any(|count| count >= Ridge::FEWEST_FOR_HISTOGRAM)
    }

    /// The words that all names start with become the title. Names that still do not fit side by
    /// side give way to the runs' numbers.
    fn run_axis(&self) -> Scale {
        let first = self.runs.first().map_or("", |(name, _)| name);
        let prefixes = first.rmatch_indices([' ', '=', '/']).map(|(at, _)| &first[..=at]);
        let is_shared = |prefix: &&str| self.runs.iter().all(|(name, _)| name.starts_with(prefix));
        let prefix = prefixes.into_iter().find(is_shared).unwrap_or_default();
        let rests = self.runs.iter().map(|(name, _)| name[prefix.len()..].to_owned()).collect_vec();
        let room = (WIDTH - 80) / self.runs.len().clamp(1, 6) as i32;
        let (title, labels) = if rests.iter().all(|rest| text_width(rest) <= room) {
            (prefix.trim_end_matches([' ', '=']), rests)
        } else {
            ("", (1..=rests.len()).map(|number| number.to_string()).collect())
        };
        let ticks = (0..).map(f64::from).zip(labels).collect();
        let title = if title.is_empty() { "run" } else { title };
        Scale::labelled(title, -0.25..self.runs.len() as f64 - 0.75, ticks)
    }

    /// Results in another unit or of another revision are left out, as they are never compared.
    fn measured(&self) -> impl Iterator<Item = Measured<'_>> {
        self.runs.iter().enumerate().filter_map(|(position, &(name, result))| {
            let result = result.filter(|result| {
                result.status == Status::Ok
                    && result.unit == self.about.unit
                    && result.revision == self.about.revision
            })?;
            let digest = Summary::of(result);
            (!digest.medians.is_empty()).then_some(Measured { position, name, result, digest })
        })
    }

    fn chart(&self, statistic: Statistic, hint: &str, plot: Plot) -> Chart {
        let tail = if statistic == Statistic::P99 { " at p99" } else { "" };
        let note =
            [names::direction(self.about), hint].iter().filter(|it| !it.is_empty()).join("; ");
        Chart { title: label::result(self.about) + tail, note, plot }
    }
}
