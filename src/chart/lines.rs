//! Values along an axis: a sweep over sizes or threads, a history, versions.

use plotters::coord::ranged1d::Ranged;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, Drawn};
use super::frame::{self, Frame, Pixel};
use super::palette::Palette;
use super::parts::{Key, Limit, Spread, Tip};
use super::scale::Scale;
use super::text::{WIDTH, text_width};

/// Longer lines are drawn thin and without markers.
const MOST_MARKERS: usize = 32;

#[derive(Clone, Debug)]
pub struct Lines {
    pub x: Scale,
    pub y: Scale,
    pub lines: Vec<Line>,
    pub limits: Vec<Limit>,
    pub steps: Vec<StepMark>,
}

#[derive(Clone, Debug)]
pub struct Line {
    /// A line without a label stays out of the legend.
    pub label: String,
    pub colour: Palette,
    /// A dashed line is there for reference, and has no markers.
    pub dashed: bool,
    pub points: Vec<Point>,
}

#[derive(Clone, Debug)]
pub struct Point {
    pub x: f64,
    pub y: Spread,
    /// Shown on hover, unless empty.
    pub tip: String,
}

/// A labelled vertical line where the level changed.
#[derive(Clone, Debug)]
pub struct StepMark {
    pub x: f64,
    pub label: String,
    pub colour: Palette,
}

impl Lines {
    pub(super) const HEIGHT: i32 = 240;

    pub(super) fn legend(&self) -> Vec<Key> {
        let labelled = self.lines.iter().filter(|line| !line.label.is_empty());
        labelled
            .map(|line| Key { label: line.label.clone(), colour: line.colour, dashed: line.dashed })
            .collect()
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn<Vec<Tip>> {
        self.draw_in(area, &mut frame::axes(area, &self.x, &self.y)?)
    }

    pub(super) fn draw_in(&self, area: &Area, frame: &mut Frame) -> Drawn<Vec<Tip>> {
        for line in &self.lines {
            draw_spread(frame, line)?;
        }
        self.draw_limits(area, frame)?;
        self.draw_steps(area, frame)?;
        let mut tips = Vec::new();
        for line in &self.lines {
            let sparse = line.points.len() <= MOST_MARKERS;
            let width = if sparse && line.colour != Palette::Limit { 2 } else { 1 };
            let style =
                if line.dashed { line.colour.dashed(width) } else { line.colour.solid(width) };
            frame.draw_series(LineSeries::new(
                line.points.iter().map(|p| (p.x, p.y.value)),
                style,
            ))?;
            for point in &line.points {
                let at = frame.backend_coord(&(point.x, point.y.value));
                if sparse && (!line.dashed || line.points.len() == 1) {
                    frame::marker(area, line.colour, at)?;
                }
                tips.extend((!point.tip.is_empty()).then(|| Tip { at, text: point.tip.clone() }));
            }
        }
        Ok(tips)
    }

    /// Each label goes to the end and the side of its line where it covers least.
    fn draw_limits(&self, area: &Area, frame: &Frame) -> Drawn {
        let points = self.lines.iter().flat_map(|line| &line.points);
        let mut taken: Vec<Pixel> =
            points.map(|p| frame.backend_coord(&(p.x, p.y.value))).collect();
        for limit in &self.limits {
            let (left, y) = frame.backend_coord(&(self.x.range().start, limit.value));
            let (right, _) = frame.backend_coord(&(self.x.range().end, limit.value));
            frame::stroke(area, (left, y), (right, y), Palette::Limit.dashed(1))?;
            let half = text_width(&limit.label) / 2;
            let (left, right) = (left + half, right - half);
            let covered = |&(x, y): &Pixel| {
                taken
                    .iter()
                    .filter(|at| (at.0 - x).abs() < half + 8 && (at.1 - y).abs() < 11)
                    .count()
            };
            let places = [(left, y - 8), (right, y - 8), (left, y + 9), (right, y + 9)];
            let at = places.into_iter().min_by_key(covered).unwrap_or(places[0]);
            frame::write(area, &limit.label, frame::font(Palette::Limit), HPos::Center, at)?;
            taken.push(at);
        }
        Ok(())
    }

    fn draw_steps(&self, area: &Area, frame: &Frame) -> Drawn {
        let mut free_from = 0;
        for step in &self.steps {
            let top = frame.backend_coord(&(step.x, self.y.range().end));
            let bottom = frame.backend_coord(&(step.x, self.y.range().start));
            frame::stroke(area, top, bottom, step.colour.dashed(1))?;
            let half = text_width(&step.label) / 2 + 3;
            let x = top.0.min(WIDTH - half);
            if x - half >= free_from {
                frame::write(
                    area,
                    &step.label,
                    frame::bold(step.colour),
                    HPos::Center,
                    (x, top.1 - 7),
                )?;
                free_from = x + half;
            }
        }
        Ok(())
    }
}

/// A band from the lowest to the highest round.
fn draw_spread(frame: &mut Frame, line: &Line) -> Drawn {
    if line.points.iter().all(|point| point.y.low == point.y.high) {
        return Ok(());
    }
    if let [Point { x, y, .. }] = line.points[..] {
        frame.draw_series([PathElement::new([(x, y.low), (x, y.high)], line.colour.solid(1))])?;
        return Ok(());
    }
    let upper = line.points.iter().map(|point| (point.x, point.y.high));
    let lower = line.points.iter().rev().map(|point| (point.x, point.y.low));
    let opacity = if line.dashed { 0.08 } else { 0.16 };
    frame.draw_series([Polygon::new(
        upper.chain(lower).collect::<Vec<_>>(),
        line.colour.fill(opacity),
    )])?;
    Ok(())
}
