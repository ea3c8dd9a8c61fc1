//! Charts in separate layers, so that the Compare page can lay one run over another.
//!
//! Everything is drawn here, ahead of time. Each layer records where its axes run, so the page's
//! script only has to choose axes that hold both runs, and move and stretch the layers onto them.

use std::ops::Range;

use itertools::Itertools;
use plotters::coord::CoordTranslate;
use plotters::prelude::*;
use serde::Serialize;

use super::canvas::{self, Markup};
use super::frame::{self, Plane};
use super::histogram::Histogram;
use super::lines::Lines;
use super::palette::Palette;
use super::parts::Key;
use super::scale::Scale;
use super::text::WIDTH;
use crate::units;

/// The height of one run's distribution.
const ROW_HEIGHT: i32 = 62;
/// How many ticks an axis of ratios may have.
const RATIO_TICKS: Range<usize> = 4..7;

/// The two ends of an axis as values, and as pixels. A logarithmic axis gives logarithms.
#[derive(Serialize)]
pub struct Axis {
    values: [f64; 2],
    pixels: [i32; 2],
}

/// A chart of lines.
#[derive(Serialize)]
pub struct Curves {
    /// The unit of each axis, and whether it is logarithmic. Only like axes can be shared.
    scales: [(String, bool); 2],
    legend: Vec<Key>,
    size: [i32; 2],
    x: Axis,
    y: Axis,
    axes: Markup,
    limits: Markup,
    /// The values of the limits. They are shown only where both runs have the same.
    limit_values: Vec<f64>,
    lines: Markup,
    markers: Markup,
}

/// One result's samples as a histogram, a tick for each round, and a line at its figure.
#[derive(Serialize)]
pub struct Distribution {
    x: Axis,
    marks: Markup,
}

/// An axis of ratios to the baseline, under room for two [`Distribution`]s.
#[derive(Serialize)]
pub struct RatioAxis {
    size: [i32; 2],
    row_height: i32,
    x: Axis,
    axes: Markup,
}

impl Axis {
    fn new(scale: &Scale, pixels: [i32; 2]) -> Self {
        let Range { start, end } = scale.spacing;
        // Four decimals of a logarithm are far finer than a pixel, and shorter to write.
        let values =
            [start, end].map(|end| if scale.log { (end * 1e4).round() / 1e4 } else { end });
        Self { values, pixels }
    }

    /// The horizontal and the vertical axis of a plot.
    fn both(plane: &Plane) -> [Self; 2] {
        let spec = plane.as_coord_spec();
        let near = plane.map_coordinate(&(spec.get_x_range().start, spec.get_y_range().start));
        let far = plane.map_coordinate(&(spec.get_x_range().end, spec.get_y_range().end));
        [Self::new(spec.x_spec(), [near.0, far.0]), Self::new(spec.y_spec(), [near.1, far.1])]
    }
}

impl Curves {
    pub fn of(plot: &Lines) -> Self {
        let size = (WIDTH, Lines::HEIGHT);
        let (axes, (spec, [x, y])) = canvas::draw(size, |area| {
            let frame = frame::axes(area, &plot.x, &plot.y)?;
            Ok((frame.as_coord_spec().clone(), Axis::both(frame.plotting_area())))
        });
        let (limits, ()) =
            canvas::draw(size, |area| plot.draw_limits(area, &area.apply_coord_spec(spec.clone())));
        let (lines, ()) =
            canvas::draw(size, |area| plot.draw_lines(&area.apply_coord_spec(spec.clone())));
        // Each marker is an element of its own, so that it can keep its shape in a stretched layer.
        let (markers, ()) = canvas::draw(size, |area| {
            plot.markers().try_for_each(|(colour, at)| {
                frame::marker(area, colour, spec.translate(&at))?;
                area.present()
            })
        });
        Self {
            scales: [&plot.x, &plot.y].map(|scale| (scale.unit().into(), scale.log)),
            legend: plot.legend(),
            size: size.into(),
            x,
            y,
            axes,
            limits,
            limit_values: plot.limits.iter().map(|limit| limit.value).collect(),
            lines,
            markers,
        }
    }
}

impl Distribution {
    /// `None` unless all values are positive, since they are placed by their ratios.
    pub fn of(samples: &[f64], rounds: &[f64], figure: f64) -> Option<Self> {
        let histogram = Histogram::of(samples, 95);
        let ends = histogram.iter().flat_map(|all| [all.range.start, all.range.end]);
        let values = || rounds.iter().copied().chain(ends.clone());
        let range = values().reduce(f64::min)? / 1.001..values().reduce(f64::max)? * 1.001;
        if !range.start.ln().is_finite() || !range.end.is_finite() {
            return None;
        }
        let scale = Scale::logarithmic("", range, Vec::new());
        let height = f64::from(ROW_HEIGHT);
        let base = height - 16.0;
        let colour = Palette::Series(0);
        let (marks, [x, _]) = canvas::draw((WIDTH / 4, ROW_HEIGHT), |area| {
            let plane = frame::plane(area, scale, Scale::bare(0.0..height));
            let line = |value, [from, to]: [f64; 2], style| {
                plane.draw(&PathElement::new([(value, from), (value, to)], style))
            };
            if let Some(histogram) = &histogram {
                plane.draw(&Polygon::new(histogram.outline(base, 6.0), colour.fill(0.6)))?;
            }
            for &round in rounds {
                line(round, [base + 2.0, base + 11.0], colour.solid(2))?;
            }
            line(figure, [4.0, base], Palette::Text.solid(1))?;
            Ok(Axis::both(&plane))
        });
        Some(Self { x, marks })
    }
}

impl RatioAxis {
    /// Axes for any change, from a few percent to many powers of ten, the narrowest first.
    pub fn all() -> Vec<Self> {
        let by_percent = [1, 2, 5, 10, 15, 20, 25].map(|step| {
            let changes = (-4..=5).map(move |count| count * step);
            let label = |change| if change == 0 { "0".into() } else { format!("{change:+}%") };
            let changes = changes.filter(|&change| change > -100);
            changes.map(|change| (1.0 + f64::from(change) / 100.0, label(change))).collect()
        });
        let by_factor = [2i64, 10, 1000].map(|factor| {
            let tick = |power: i32| {
                let sign = if power < 0 { '÷' } else { '×' };
                let size = units::grouped(factor.pow(power.unsigned_abs()));
                ((factor as f64).powi(power), format!("{sign}{size}"))
            };
            (-5..=5).map(tick).collect()
        });
        let ladders: Vec<Vec<_>> = by_percent.into_iter().chain(by_factor).collect();
        let windows =
            RATIO_TICKS.cartesian_product(&ladders).flat_map(|(count, ticks)| ticks.windows(count));
        let windows = windows.filter(|ticks| ticks.iter().any(|&(ratio, _)| ratio == 1.0));
        let width = |ticks: &[(f64, String)]| ticks[ticks.len() - 1].0 / ticks[0].0;
        windows.sorted_by(|a, b| width(a).total_cmp(&width(b))).map(Self::new).collect()
    }

    fn new(ticks: &[(f64, String)]) -> Self {
        let low = ticks[0].0;
        let high = ticks[ticks.len() - 1].0;
        let margin = (high / low).powf(0.04);
        let title = "against the baseline's median";
        let scale = Scale::logarithmic(title, low / margin..high * margin, ticks.to_vec());
        let size = (WIDTH, 2 * ROW_HEIGHT + frame::X_AXIS_HEIGHT);
        let (axes, [x, _]) = canvas::draw(size, |area| {
            let mut frame = frame::rows(area, &scale, 16)?;
            let upright = |(ratio, _): &(f64, String)| {
                let ends = [0, 2 * ROW_HEIGHT].map(|height| (*ratio, f64::from(height)));
                PathElement::new(ends, Palette::Grid.solid(1))
            };
            frame.draw_series(ticks.iter().map(upright))?;
            Ok(Axis::both(frame.plotting_area()))
        });
        Self { size: size.into(), row_height: ROW_HEIGHT, x, axes }
    }
}
