//! One figure over a series' runs, as a chart or as a sparkline.

use itertools::Itertools;

use super::ChartBlock;
use crate::analysis::changes::Point as Measured;
use crate::analysis::changes::{Change, Track};
use crate::analysis::compare::Statistic;
use crate::analysis::history::Series;
use crate::bundle::{Runtime, Status};
use crate::chart::plan::{self, names};
use crate::chart::{
    Chart, Limit, Line, Lines, Palette, Plot, Point, Scale, Sparkline, Spread, StepMark, Timeline,
};
use crate::config::Config;
use crate::stats::median;
use crate::store::{Definition, Record};
use crate::units;
use crate::wording::label::{self, date};

/// A longer history is drawn in this many stretches of runs. More would be narrower than a line.
const MOST_POINTS: usize = 110;
/// With more new versions than this, a chart marks only those at its own steps.
const MOST_VERSION_MARKS: usize = 12;
const DATE_TICKS: usize = 4;
/// Two runs are better seen in their diff.
const RUNS_FOR_CHARTS: usize = 3;
const RUNS_IN_A_SPARKLINE: usize = 60;

/// For each result that gets a chart, the track of its medians by its newest method.
pub fn charted<'a>(series: &'a Series) -> impl Iterator<Item = &'a Track<'a>> {
    let tracks = series.history.results.values().map(|result| &result.tracks);
    let tracks = tracks.filter(|_| series.history.runs.len() >= RUNS_FOR_CHARTS);
    tracks.filter_map(|tracks| newest(tracks, Statistic::Median))
}

fn newest<'a>(tracks: &'a [Track<'a>], statistic: Statistic) -> Option<&'a Track<'a>> {
    let measured = tracks.iter().filter(|it| it.statistic == statistic && !it.values.is_empty());
    measured.max_by_key(|track| track.values.last().map(|&(run, _)| run))
}

/// The latest figures of `metric`, with a dot at each step.
pub fn sparkline(series: &Series, metric: &Definition) -> Option<Sparkline> {
    let track = series.history.track(metric)?;
    let shown = &track.values[track.values.len().saturating_sub(RUNS_IN_A_SPARKLINE)..];
    let mark = |step: &Change| {
        Some((shown.iter().position(|&(run, _)| run == step.at)?, step_colour(step)))
    };
    (shown.len() > 1).then(|| Sparkline {
        values: shown.iter().map(|&(_, value)| value).collect(),
        marks: series.history.steps(track).filter_map(mark).collect(),
        colour: series.colour(),
        label: format!("The last {} runs", shown.len()),
    })
}

fn step_colour(step: &Change) -> Palette {
    if step.row.is_worse() { Palette::Bad } else { Palette::Good }
}

/// What the charts of one series share.
pub struct Trends<'a> {
    config: &'a Config,
    series: &'a Series<'a>,
    x: Scale,
    dates: Vec<String>,
    /// The position of each run that has another version or build than the one before, and its name.
    upgrades: Vec<(usize, &'a str)>,
    runs_in_a_point: usize,
}

impl<'a> Trends<'a> {
    pub fn new(config: &'a Config, series: &'a Series) -> Self {
        let runs = &series.history.runs;
        let name = |run: &'a Record| {
            let Runtime { version, build, .. } = &run.head.runtime;
            build.as_deref().or(version.as_deref())
        };
        let pairs = runs.iter().map(|run| name(run)).tuple_windows().zip(1..);
        let upgrades = pairs.filter_map(|((old, new), at)| Some((at, new.filter(|_| new != old)?)));
        Self {
            config,
            series,
            x: time_axis(runs),
            dates: runs.iter().map(|run| date(&run.head)).collect(),
            upgrades: upgrades.collect(),
            runs_in_a_point: runs.len().div_ceil(MOST_POINTS),
        }
    }

    /// The chart of the result with this id, if it has one.
    pub fn of_result(&self, id: &str, statistic: Statistic) -> Option<Chart> {
        let track = newest(&self.series.history.results.get(id)?.tracks, statistic)?;
        (self.dates.len() >= RUNS_FOR_CHARTS).then(|| self.chart(track))
    }

    pub fn block(&self, track: &Track) -> ChartBlock {
        ChartBlock::new(self.chart(track)).with_id(&track.definition.id)
    }

    /// Each method by which the result of `track` was measured has a line of its own.
    fn chart(&self, track: &Track) -> Chart {
        let metric = track.definition;
        let all = &self.series.history.results[&*metric.id].tracks;
        let is_drawn = |other: &&Track| {
            other.statistic == track.statistic && other.definition.unit() == metric.unit()
        };
        let methods = all.iter().filter(is_drawn).filter(|it| !it.values.is_empty()).collect_vec();
        let mut lines = methods.iter().map(|track| self.line(track)).collect_vec();

        let pinned =
            self.series.pinned.and_then(|run| run.reading(metric)?.figure(track.statistic));
        let limits = self.limits(track);
        let reaches = lines
            .iter()
            .flat_map(|line| &line.points)
            .flat_map(|Point { y, .. }| [y.low.max(y.value * 0.9), y.high.min(y.value * 1.1)]);
        let heights = reaches.chain(limits.iter().map(|limit| limit.value)).chain(pinned);
        let (low, high) = heights.minmax().into_option().unwrap_or_default();
        let marks = self.marks(&methods);
        // The names of versions stand at the foot of the plot, and must not cover the line.
        let room = if marks.is_empty() { 0.0 } else { (high - low) / 6.0 };
        let y = Scale::around(&names::unit(&metric.about), [(low - room).max(low / 2.0), high]);
        lines.splice(..0, pinned.map(|value| self.baseline(value, metric)));

        let steps = methods.iter().flat_map(|track| {
            self.series.history.steps(track).map(|step| StepMark {
                x: step.at as f64 - 0.5,
                label: units::signed_percent(step.row.change.unwrap_or_default()),
                colour: step_colour(step),
            })
        });
        let timeline = Timeline {
            lines: Lines { x: self.x.clone(), y, lines, limits, steps: steps.collect() },
            versions: marks,
            failures: self.failures(all),
        };
        let tail = if track.statistic == Statistic::P99 { " at p99" } else { "" };
        Chart {
            title: label::result(&metric.about) + tail,
            note: names::direction(&metric.about).into(),
            plot: Plot::Timeline(timeline),
        }
    }

    fn line(&self, track: &Track) -> Line {
        // No point straddles a step, which would smear it.
        let steps = self.series.history.steps(track).map(|step| step.at).collect_vec();
        let stretch =
            |run: usize| (run / self.runs_in_a_point, steps.partition_point(|&at| at <= run));
        let stretches = track.points.chunk_by(|a, b| stretch(a.run) == stretch(b.run));
        let points = stretches.filter_map(|readings| self.point(track, readings)).collect();
        Line { label: String::new(), colour: self.series.colour(), dashed: false, points }
    }

    /// New versions of the runtime, and new methods of measuring.
    fn marks(&self, methods: &[&Track]) -> Vec<(f64, String)> {
        let has_step = |at| {
            methods
                .iter()
                .flat_map(|track| self.series.history.steps(track))
                .any(|step| step.at == at)
        };
        let is_few = self.upgrades.len() <= MOST_VERSION_MARKS;
        let upgrades = self.upgrades.iter().copied().filter(|&(at, _)| is_few || has_step(at));
        let new_methods = methods.iter().skip(1).map(|track| (track.values[0].0, "measured anew"));
        let marks = new_methods.chain(upgrades).sorted_by_key(|&(at, _)| at);
        marks.map(|(at, name)| (at as f64 - 0.5, name.into())).collect()
    }

    fn failures(&self, tracks: &[Track]) -> Vec<(f64, String)> {
        let readings = tracks.iter().flat_map(|track| &track.points);
        let failed = readings.filter(|point| point.reading.status == Status::Failed);
        let runs = failed.map(|point| point.run).unique_by(|run| run / self.runs_in_a_point);
        runs.map(|run| (run as f64, format!("failed · {}", self.dates[run]))).collect()
    }

    /// A distant ceiling or budget is left out, since it would flatten the line.
    fn limits(&self, track: &Track) -> Vec<Limit> {
        let budget =
            self.config.budget(&track.definition.id).map(|budget| Limit::new("budget", budget));
        let own = track
            .points
            .last()
            .and_then(|point| plan::limit(&point.reading.result(track.definition)));
        let is_near = |limit: &Limit| {
            track.statistic == Statistic::Median
                && track
                    .values
                    .iter()
                    .any(|(_, value)| (0.75..1.33).contains(&(limit.value / value)))
        };
        [budget, own].into_iter().flatten().filter(is_near).collect()
    }

    /// It is named in the legend, since it runs through the data, where a label could not be read.
    fn baseline(&self, value: f64, metric: &Definition) -> Line {
        let end = |run: usize| Point { x: run as f64, y: Spread::exact(value), tip: String::new() };
        Line {
            label: format!("pinned baseline, {}", units::quantity(value, metric.unit())),
            colour: self.series.colour(),
            dashed: true,
            points: vec![end(0), end(self.dates.len() - 1)],
        }
    }

    /// The median of a stretch of runs, between the lowest and the highest of their rounds.
    fn point(&self, track: &Track, readings: &[Measured]) -> Option<Point> {
        let measured = readings.iter().filter_map(|&Measured { reading, scale, .. }| {
            let rounds = reading.rounds(track.statistic).iter().map(move |round| round * scale);
            Some((reading.figure(track.statistic)? * scale, rounds))
        });
        let value = median(&measured.clone().map(|(value, _)| value).collect_vec())?;
        let first = readings.first()?.run;
        let last = readings.last()?.run;
        let figure = units::quantity(value, track.definition.unit());
        let tip = match readings.len() {
            1 => format!("{figure} · {}", self.dates[first]),
            runs => format!("{figure} · {runs} runs from {}", self.dates[first]),
        };
        let y = Spread::among(value, &measured.flat_map(|(_, rounds)| rounds).collect_vec());
        Some(Point { x: (first + last) as f64 / 2.0, y, tip })
    }
}

fn time_axis(runs: &[&Record]) -> Scale {
    let last = runs.len() - 1;
    let period = runs[last].head.started.zip(runs[0].head.started).map(|(end, start)| end - start);
    let format = match period.map(|period| period.num_days()) {
        _ if period.is_some_and(|period| period.num_minutes() < 5) => "%H:%M:%S",
        Some(..2) => "%H:%M",
        Some(..300) => "%b %-d",
        _ => "%b %Y",
    };
    let tick = |index: usize| {
        let run = index * last / DATE_TICKS;
        let label = runs[run].head.started.map(|time| time.format(format).to_string());
        (run as f64, label.unwrap_or_else(|| format!("run {}", run + 1)))
    };
    let ticks = (0..=DATE_TICKS).map(tick).dedup_by(|a, b| a.1 == b.1).collect();
    Scale::labelled("runs, in order of time", 0.0..last as f64, ticks)
}
