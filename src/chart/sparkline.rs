//! A history as a small line without axes, to stand beside a figure.

use askama::Template;
use askama::filters::HtmlSafe;
use plotters::prelude::*;

use super::canvas::{self, Area, Drawn, Markup};
use super::palette::Palette;
use super::scale::Scale;

const WIDTH: i32 = 150;
const HEIGHT: i32 = 34;

#[derive(Clone, Debug, Template)]
#[template(path = "partials/sparkline.html")]
pub struct Sparkline {
    /// Oldest first. NaN leaves a gap.
    pub values: Vec<f64>,
    /// A dot on the value with this index.
    pub marks: Vec<(usize, Palette)>,
    pub colour: Palette,
    /// For screen readers.
    pub label: String,
}

impl HtmlSafe for Sparkline {}

impl Sparkline {
    fn elements(&self) -> Markup {
        canvas::draw((WIDTH, HEIGHT), |area| self.draw(area)).0
    }

    fn draw(&self, area: &Area) -> Drawn {
        let last = self.values.len().saturating_sub(1);
        let heights = Scale::around("", self.values.iter().copied());
        let mut chart = ChartBuilder::on(area)
            .margin(4)
            .build_cartesian_2d(0.0..last.max(1) as f64, heights)?;
        let point = |index: usize| {
            let value = *self.values.get(index).filter(|value| value.is_finite())?;
            Some((index as f64, value))
        };
        let points: Vec<_> = (0..=last).map(point).collect();
        for stretch in points.split(Option::is_none) {
            let stretch = stretch.iter().flatten().copied();
            chart.draw_series(LineSeries::new(stretch, self.colour.solid(1)))?;
        }
        let dots = [(last, self.colour)].into_iter().chain(self.marks.iter().copied());
        let dot =
            |(index, colour): (_, Palette)| Some(Circle::new(point(index)?, 3, colour.fill(1.0)));
        chart.draw_series(dots.filter_map(dot))?;
        Ok(())
    }
}
