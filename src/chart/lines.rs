//! Values along an axis: a sweep over sizes or threads, a history, versions.

use plotters::coord::ranged1d::Ranged;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, Drawn};
use super::frame::{self, Frame, Pixel, Plane};
use super::palette::Palette;
use super::parts::{Key, Limit, Spread, Tip};
use super::scale::Scale;
use super::text::{WIDTH, shorten, text_width};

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
        self.draw_limits(area, frame.plotting_area())?;
        self.draw_steps(area, frame)?;
        self.draw_lines(frame.plotting_area())?;
        for (colour, at) in self.markers() {
            frame::marker(area, colour, frame.backend_coord(&at))?;
        }
        let points = self.lines.iter().flat_map(|line| &line.points);
        let tip = |point: &Point| Tip {
            at: frame.backend_coord(&(point.x, point.y.value)),
            text: point.tip.clone(),
        };
        Ok(points.filter(|point| !point.tip.is_empty()).map(tip).collect())
    }

    pub(super) fn draw_lines(&self, plane: &Plane) -> Drawn {
        self.lines.iter().try_for_each(|line| draw_spread(plane, line))?;
        for line in &self.lines {
            let is_thin = line.points.len() > MOST_MARKERS || line.colour == Palette::Limit;
            let width = if is_thin { 1 } else { 2 };
            let style =
                if line.dashed { line.colour.dashed(width) } else { line.colour.solid(width) };
            let points: Vec<_> = line.points.iter().map(|point| (point.x, point.y.value)).collect();
            plane.draw(&PathElement::new(points, style))?;
        }
        Ok(())
    }

    pub(super) fn markers(&self) -> impl Iterator<Item = (Palette, (f64, f64))> {
        let marked = self.lines.iter().filter(|line| match line.points.len() {
            1 => true,
            count => count <= MOST_MARKERS && !line.dashed,
        });
        marked.flat_map(|line| line.points.iter().map(|at| (line.colour, (at.x, at.y.value))))
    }

    /// Each label goes to the end and the side of its line where it covers least.
    pub(super) fn draw_limits(&self, area: &Area, plane: &Plane) -> Drawn {
        let points = self.lines.iter().flat_map(|line| &line.points);
        let mut taken: Vec<Pixel> =
            points.map(|p| plane.map_coordinate(&(p.x, p.y.value))).collect();
        for limit in &self.limits {
            let (left, y) = plane.map_coordinate(&(self.x.range().start, limit.value));
            let (right, _) = plane.map_coordinate(&(self.x.range().end, limit.value));
            frame::stroke(area, (left, y), (right, y), Palette::Limit.dashed(1))?;
            let caption = limit.caption(&self.y);
            let half = text_width(&caption) / 2;
            let left = left + half;
            let right = right - half;
            let covered = |&(x, y): &Pixel| {
                taken
                    .iter()
                    .filter(|at| (at.0 - x).abs() < half + 8 && (at.1 - y).abs() < 11)
                    .count()
            };
            let places = [(left, y - 8), (right, y - 8), (left, y + 9), (right, y + 9)];
            let at = places.into_iter().min_by_key(covered).unwrap_or(places[0]);
            frame::write(area, &caption, frame::font(Palette::Limit), HPos::Center, at)?;
            taken.push(at);
        }
        Ok(())
    }

    fn draw_steps(&self, area: &Area, frame: &Frame) -> Drawn {
        let mut free_from = [0; 2];
        for step in &self.steps {
            let top = frame.backend_coord(&(step.x, self.y.range().end));
            let bottom = frame.backend_coord(&(step.x, self.y.range().start));
            frame::stroke(area, top, bottom, step.colour.dashed(1))?;
            let label = shorten(&step.label, WIDTH * 2 / 3);
            let half = text_width(&label) / 2 + 3;
            let x = top.0.clamp(half, WIDTH - half);
            // A label that would run into the one before goes just inside the plot, if that is free.
            let Some(line) = free_from.iter().position(|&free| x - half >= free) else { continue };
            let at = (x, top.1 - 7 + 15 * line as i32);
            frame::write(area, &label, frame::bold(step.colour), HPos::Center, at)?;
            free_from[line] = x + half;
        }
        Ok(())
    }
}

/// A band from the lowest to the highest round.
fn draw_spread(plane: &Plane, line: &Line) -> Drawn {
    if line.points.iter().all(|point| point.y.low == point.y.high) {
        return Ok(());
    }
    if let [Point { x, y, .. }] = line.points[..] {
        return plane.draw(&PathElement::new([(x, y.low), (x, y.high)], line.colour.solid(1)));
    }
    let upper = line.points.iter().map(|point| (point.x, point.y.high));
    let lower = line.points.iter().rev().map(|point| (point.x, point.y.low));
    let opacity = if line.dashed { 0.08 } else { 0.16 };
    plane.draw(&Polygon::new(upper.chain(lower).collect::<Vec<_>>(), line.colour.fill(opacity)))
}
