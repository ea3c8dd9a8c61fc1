//! The chart of one metric over a series' runs.

use crate::analysis::compare::{Row, Statistic};
use crate::analysis::history::{Reading, Track};
use crate::analysis::label;
use crate::analysis::summary::median;
use crate::chart::plan::{self, names};
use crate::chart::{Chart, Limit, Line, Lines, Palette, Plot, Point, Scale, Spread, StepMark};
use crate::render::html::parts::{ChartBlock, date};
use crate::render::html::site::model::{Series, Site};
use crate::units;

/// A longer history is drawn in this many stretches of runs: more would be narrower than a line.
const MOST_POINTS: usize = 110;
const DATE_TICKS: usize = 4;
/// Two runs are better seen in their diff.
const RUNS_FOR_CHARTS: usize = 3;

/// The metrics of a series that get a chart.
pub fn charted<'a>(series: &'a Series) -> impl Iterator<Item = &'a Track<'a>> {
    let is_long = series.history.runs.len() >= RUNS_FOR_CHARTS;
    series.history.tracks.iter().filter(move |track| is_long && track.values().next().is_some())
}

/// What the charts of one series share.
pub struct Trends<'a> {
    site: &'a Site<'a>,
    series: &'a Series<'a>,
    x: Scale,
    dates: Vec<String>,
    runs_in_a_point: usize,
}

impl<'a> Trends<'a> {
    pub fn new(site: &'a Site, series: &'a Series) -> Self {
        let runs = &series.history.runs;
        let last = runs.len() - 1;
        let days = runs[last]
            .head
            .started
            .zip(runs[0].head.started)
            .map(|(end, start)| (end - start).num_days());
        let format = match days {
            Some(..2) => "%H:%M",
            Some(..300) => "%b %-d",
            _ => "%b %Y",
        };
        let tick = |index: usize| {
            let run = index * last / DATE_TICKS;
            let label = runs[run].head.started.map(|time| time.format(format).to_string());
            (run as f64, label.unwrap_or_else(|| format!("run {}", run + 1)))
        };
        let mut ticks: Vec<_> = (0..=DATE_TICKS).map(tick).collect();
        ticks.dedup_by(|a, b| a.1 == b.1);
        Self {
            site,
            series,
            x: Scale::labelled("runs, in order of time", 0.0..last as f64, ticks),
            dates: runs.iter().map(|run| date(&run.head)).collect(),
            runs_in_a_point: runs.len().div_ceil(MOST_POINTS),
        }
    }

    /// The chart of the result that `row` is about, if it has values.
    pub fn of_row(&self, row: &Row) -> Option<ChartBlock> {
        let mut tracks = charted(self.series).filter(|_| row.statistic == Statistic::Median);
        Some(self.figure(tracks.find(|track| track.metric.id == row.id && row.change.is_some())?))
    }

    pub fn figure(&self, track: &Track) -> ChartBlock {
        let (metric, unit) = (track.metric, names::unit(&track.metric.about));
        // No point straddles a step, which would smear it.
        let stretch = |run: usize| {
            (run / self.runs_in_a_point, track.steps.partition_point(|step| step.at <= run))
        };
        let stretches = track.readings.chunk_by(|a, b| stretch(a.0) == stretch(b.0));
        let points: Vec<Point> =
            stretches.filter_map(|readings| self.point(readings, &unit)).collect();

        let pinned = self.series.pinned.and_then(|run| run.reading(metric)?.value);
        let limits = self.limits(track);
        let reaches = points.iter().flat_map(|point| {
            [point.y.low.max(point.y.value * 0.9), point.y.high.min(point.y.value * 1.1)]
        });
        let y = Scale::around(
            &unit,
            reaches.chain(limits.iter().map(|limit| limit.value)).chain(pinned),
        );
        let steps = track.steps.iter().map(|step| StepMark {
            x: step.at as f64 - 0.5,
            label: units::signed_percent(step.change()),
            colour: if metric.sign() * step.change() > 0.0 { Palette::Bad } else { Palette::Good },
        });
        let line =
            Line { label: String::new(), colour: self.series.colour(), dashed: false, points };
        let lines = pinned.map(|value| self.baseline(value)).into_iter().chain([line]).collect();
        let chart = Chart {
            title: label::result(&metric.about),
            note: names::direction(&metric.about).into(),
            plot: Plot::Lines(Lines {
                x: self.x.clone(),
                y,
                lines,
                limits,
                steps: steps.collect(),
            }),
        };
        ChartBlock::new(chart).with_id(&metric.id)
    }

    /// A distant ceiling or budget would flatten the line, and it is the line that this chart is for.
    fn limits(&self, track: &Track) -> Vec<Limit> {
        let budget =
            self.site.config.budget(&track.metric.id).map(|budget| Limit::new("budget", budget));
        let own = track
            .readings
            .last()
            .and_then(|(_, reading)| plan::limit(&reading.result(track.metric)));
        let is_near = |limit: &Limit| {
            track.values().any(|(_, value)| (0.75..1.33).contains(&(limit.value / value)))
        };
        [budget, own].into_iter().flatten().filter(is_near).collect()
    }

    /// Named in the legend, since it runs through the data, where a label could not be read.
    fn baseline(&self, value: f64) -> Line {
        let end = |run: usize| Point { x: run as f64, y: Spread::exact(value), tip: String::new() };
        let points = vec![end(0), end(self.dates.len() - 1)];
        Line {
            label: format!("pinned baseline, {}", units::significant(value)),
            colour: Palette::Limit,
            dashed: true,
            points,
        }
    }

    /// The median of a stretch of runs, between the lowest and the highest of their rounds.
    fn point(&self, readings: &[(usize, &Reading)], unit: &str) -> Option<Point> {
        let measured =
            || readings.iter().filter_map(|(_, reading)| Some((reading.value?, &reading.medians)));
        let value = median(&measured().map(|(value, _)| value).collect::<Vec<_>>())?;
        let y = Spread::among(value, measured().flat_map(|(_, rounds)| rounds));
        let (first, last) = (readings.first()?.0, readings.last()?.0);
        let tip = match readings.len() {
            1 => format!("{} {unit} · {}", units::significant(value), self.dates[first]),
            runs => format!(
                "{} {unit} · {runs} runs from {}",
                units::significant(value),
                self.dates[first]
            ),
        };
        Some(Point { x: (first + last) as f64 / 2.0, y, tip })
    }
}
