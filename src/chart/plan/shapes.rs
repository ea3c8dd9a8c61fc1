//! Turns entries into each kind of chart.

use itertools::Itertools;

use super::across::Across;
use super::names;
use super::pool::{Entry, Overlay, Planned, limit, run_colour};
use crate::analysis::compare::Statistic;
use crate::analysis::group::group_by;
use crate::chart::palette::SERIES_COLOURS;
use crate::chart::{
    BarRow, Bars, Chart, Key, Limit, Line, Lines, Palette, Plot, Point, Scale, Spread,
};
use crate::units;
use crate::wording::label;

pub(super) const MOST_BARS: usize = 12;

/// Lines along a numeric param.
pub struct Sweep<'a> {
    pub title: String,
    pub x: &'a str,
    /// The unit of a figure that is derived from the stored one. More of it is better.
    pub derived: Option<&'a str>,
    /// Draws the line on which the figure equals the param.
    pub ideal: bool,
    /// Names the line that an entry lies on.
    pub line: &'a dyn Fn(&Entry) -> String,
}

impl Sweep<'_> {
    /// Two runs share a chart, with the baseline dashed. With more, each line gets a chart.
    /// A single value of the param makes no line, and gets bars.
    pub fn charts(&self, entries: &[Entry], runs: &[Overlay]) -> Vec<Planned> {
        let placed = entries.iter().filter(|entry| entry.number(self.x).is_some());
        if placed.clone().map(|entry| entry.text(self.x)).all_equal() && self.derived.is_none() {
            let label = |entry: &Entry| {
                let parts =
                    [(self.line)(entry), label::param(self.x, &entry.result.params[self.x])];
                parts.iter().filter(|part| !part.is_empty()).join(", ")
            };
            return bars(&self.title, &placed.cloned().collect_vec(), runs, &label);
        }
        let lines = group_by(placed, |entry| (self.line)(entry));
        let per_chart = if runs.len() > 2 { 1 } else { SERIES_COLOURS };
        lines.chunks(per_chart).map(|lines| self.chart(lines, runs)).collect()
    }

    fn chart(&self, groups: &[(String, Vec<&Entry>)], runs: &[Overlay]) -> Planned {
        let entries = || groups.iter().flat_map(|(_, entries)| entries.iter().copied());
        let first = groups[0].1[0].result;
        let unit = self.derived.map_or_else(|| names::unit(first), String::from);
        let mut lines = Vec::new();
        for (index, (name, entries)) in groups.iter().enumerate() {
            for (run, overlay) in runs.iter().enumerate() {
                let (label, colour, dashed) = match (groups.len(), runs.len()) {
                    (1, 2..) => (overlay.label.clone(), run_colour(run, runs.len()), false),
                    (_, 2) if run == 0 => (String::new(), Palette::Series(index), true),
                    _ => (name.clone(), Palette::Series(index), false),
                };
                let whose = if label.is_empty() { &overlay.label } else { &label };
                let points = self.points(entries, run, whose, &unit);
                lines.extend((!points.is_empty()).then_some(Line {
                    label,
                    colour,
                    dashed,
                    points,
                }));
            }
        }
        let xs = entries().filter_map(|entry| entry.number(self.x));
        let xs = xs.sorted_by(f64::total_cmp).dedup().collect_vec();
        let (limits, reference) = self.references(groups, &xs);
        lines.extend(reference);
        let ys = lines.iter().flat_map(|line| &line.points).flat_map(|p| [p.y.value, p.y.reach()]);
        let y = Scale::fitting(&unit, ys.chain(limits.iter().map(|limit| limit.value)));
        let x = Scale::swept(names::axis(self.x), &xs, names::is_size(self.x));

        let mut note = self
            .derived
            .map_or_else(|| names::direction(first), |_| "higher is better")
            .to_string();
        let mut title = self.title.clone();
        match (groups, runs) {
            ([(name, _)], [_, _, ..]) if !name.is_empty() => title = format!("{title}: {name}"),
            ([_, _, ..], [baseline, _]) => {
                note = format!("{note}; dashed lines are {}", baseline.label)
            }
            _ => {}
        }
        let plot = Plot::Lines(Lines { x, y, lines, limits, steps: Vec::new() });
        planned(Chart { title, note, plot }, entries())
    }

    fn points(&self, entries: &[&Entry], run: usize, whose: &str, unit: &str) -> Vec<Point> {
        let point = |entry: &&Entry| {
            let y = entry.spread(run)?;
            let at = label::param(self.x, &entry.result.params[self.x]);
            let tip = format!("{} · {at} · {whose}", units::quantity(y.value, unit));
            Some(Point {
                x: entry.number(self.x)?,
                y,
                tip: tip.trim_end_matches([' ', '·']).into(),
            })
        };
        let mut points: Vec<Point> = entries.iter().filter_map(point).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        points
    }

    /// Level limits, or else a line for a limit that changes along the axis.
    fn references(
        &self,
        groups: &[(String, Vec<&Entry>)],
        xs: &[f64],
    ) -> (Vec<Limit>, Option<Line>) {
        let line = |label: &str, mut points: Vec<(f64, f64)>| {
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            let point = |(x, y)| Point { x, y: Spread::exact(y), tip: String::new() };
            let points = points.into_iter().map(point).collect();
            Some(Line { label: label.into(), colour: Palette::Limit, dashed: true, points })
        };
        if self.derived.is_some() {
            let ideal = self.ideal.then(|| line("ideal", xs.iter().map(|&x| (x, x)).collect()));
            return (Vec::new(), ideal.flatten());
        }
        let mut level: Vec<Limit> = Vec::new();
        for (_, entries) in groups {
            let limits = entries.iter().filter_map(|e| Some((e.number(self.x)?, limit(e.result)?)));
            let limits: Vec<(f64, Limit)> = limits.collect();
            let Some((_, first)) = limits.first() else { continue };
            if limits.iter().any(|(_, other)| other != first) {
                return (
                    Vec::new(),
                    line(&first.label, limits.iter().map(|(x, l)| (*x, l.value)).collect()),
                );
            }
            level.extend((!level.contains(first)).then(|| first.clone()));
        }
        (level, None)
    }
}

/// A row of bars for each entry, which must all have one unit.
pub fn bars(
    title: &str,
    entries: &[Entry],
    runs: &[Overlay],
    label: &dyn Fn(&Entry) -> String,
) -> Vec<Planned> {
    let colour = |run| run_colour(run, runs.len());
    let row = |entry: &Entry| BarRow {
        label: label(entry),
        bars: (0..runs.len()).filter_map(|run| Some((colour(run), entry.spread(run)?))).collect(),
        limit: limit(entry.result),
    };
    let chart = |entries: &[Entry]| {
        let keys = runs.iter().enumerate().filter(|_| runs.len() > 1);
        let legend = keys
            .map(|(run, o)| Key { label: o.label.clone(), colour: colour(run), dashed: false })
            .collect();
        let first = entries[0].result;
        let plot = Plot::Bars(Bars {
            unit: names::unit(first),
            rows: entries.iter().map(row).collect(),
            legend,
        });
        planned(Chart { title: title.into(), note: names::direction(first).into(), plot }, entries)
    };
    let charts = entries.len().div_ceil(MOST_BARS).max(1);
    entries.chunks(entries.len().div_ceil(charts).max(1)).map(chart).collect()
}

/// The result under its own name. For one run, a page shows it as a number.
pub fn alone(entry: &Entry, runs: &[Overlay]) -> Vec<Planned> {
    let title = names::title(entry.result);
    bars(&title, std::slice::from_ref(entry), runs, &|entry| names::params(entry.result))
}

pub fn distribution(entry: &Entry, runs: &[Overlay]) -> Planned {
    let by_run = entry.by_run.iter().map(|measured| measured.map(|(result, _)| result));
    let labels = runs.iter().map(|run| run.label.as_str());
    let across = Across { about: entry.result, runs: labels.zip(by_run).collect() };
    planned(across.distribution(Statistic::P99), [entry])
}

pub fn planned<'a>(chart: Chart, entries: impl IntoIterator<Item = &'a Entry<'a>>) -> Planned {
    Planned {
        chart,
        ids: entries.into_iter().map(|entry| entry.id.clone()).collect(),
        minor: false,
    }
}

/// The runs that get a heat map each, since heat maps cannot be overlaid, with each one's title.
pub fn ends(title: &str, runs: &[Overlay]) -> Vec<(usize, String)> {
    match runs {
        [first, .., last] => vec![
            (0, format!("{title}: {}", first.label)),
            (runs.len() - 1, format!("{title}: {}", last.label)),
        ],
        _ => vec![(0, title.into())],
    }
}
