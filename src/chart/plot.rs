//! A chart as plain data, and the drawing that it gives.

use super::bars::Bars;
use super::canvas::{self, Markup};
use super::dag::Dag;
use super::heat::Heat;
use super::lines::Lines;
use super::parts::{Key, Tip};
use super::ridges::Ridges;
use super::strips::Strips;
use super::text::WIDTH;
use super::timeline::Timeline;
use super::waterfall::Waterfall;

#[derive(Clone, Debug)]
pub struct Chart {
    pub title: String,
    /// How to read it, such as which way is better.
    pub note: String,
    pub plot: Plot,
}

#[derive(Clone, Debug)]
pub enum Plot {
    Lines(Lines),
    Timeline(Timeline),
    Bars(Bars),
    Ridges(Ridges),
    Heat(Heat),
    Dag(Dag),
    Waterfall(Waterfall),
    Strips(Strips),
}

/// A chart's SVG elements, which `templates/partials/chart.html` puts into a figure.
pub struct Drawing {
    pub width: i32,
    pub height: i32,
    pub elements: Markup,
    /// A line of `X Y TEXT` for each value that shows on hover.
    pub tips: String,
}

impl Chart {
    pub fn legend(&self) -> Vec<Key> {
        match &self.plot {
            Plot::Lines(lines) => lines.legend(),
            Plot::Timeline(timeline) => timeline.legend(),
            Plot::Bars(bars) => bars.legend.clone(),
            Plot::Dag(dag) => dag.legend(),
            Plot::Strips(strips) => strips.legend.clone(),
            Plot::Ridges(_) | Plot::Heat(_) | Plot::Waterfall(_) => Vec::new(),
        }
    }

    /// Its title, its note, and the names of the versions that it marks.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let mut texts = vec![&mut self.title, &mut self.note];
        if let Plot::Timeline(timeline) = &mut self.plot {
            texts.extend(timeline.versions.iter_mut().map(|(_, name)| name));
        }
        texts
    }

    pub fn draw(&self) -> Drawing {
        let (width, height) = match &self.plot {
            Plot::Lines(_) | Plot::Timeline(_) => (WIDTH, Lines::HEIGHT),
            Plot::Bars(bars) => (WIDTH, bars.height()),
            Plot::Ridges(ridges) => (WIDTH, ridges.height()),
            Plot::Heat(heat) => heat.size(),
            Plot::Dag(dag) => (WIDTH, dag.height()),
            Plot::Waterfall(waterfall) => (WIDTH, waterfall.height()),
            Plot::Strips(strips) => (WIDTH, strips.height()),
        };
        let (elements, tips) = canvas::draw((width, height), |area| match &self.plot {
            Plot::Lines(lines) => lines.draw(area),
            Plot::Timeline(timeline) => timeline.draw(area),
            Plot::Bars(bars) => bars.draw(area).map(|()| Vec::new()),
            Plot::Ridges(ridges) => ridges.draw(area).map(|()| Vec::new()),
            Plot::Heat(heat) => heat.draw(area).map(|()| Vec::new()),
            Plot::Dag(dag) => dag.draw(area).map(|()| Vec::new()),
            Plot::Waterfall(waterfall) => waterfall.draw(area).map(|()| Vec::new()),
            Plot::Strips(strips) => strips.draw(area),
        });
        let line =
            |Tip { at: (x, y), text }| format!("{x} {y} {}\n", text.replace(char::is_control, " "));
        Drawing { width, height, elements, tips: tips.into_iter().map(line).collect() }
    }
}

impl Drawing {
    /// Whether it needs more room than a column of charts has.
    pub fn is_wide(&self) -> bool {
        self.width > WIDTH * 11 / 10
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chart::{BarRow, Palette, Scale, Spread};

    #[test]
    fn a_label_cannot_add_markup() {
        let bars = vec![(Palette::Series(0), Spread::exact(1.0))];
        let rows = vec![BarRow { label: "</text><script>".into(), bars, limit: None }];
        let plot = Plot::Bars(Bars { unit: "<b>".into(), rows, legend: Vec::new() });
        let chart = Chart { title: String::new(), note: String::new(), plot };
        let elements = chart.draw().elements.to_string();
        assert!(elements.contains("&#60;script&#62;"));
        assert!(!elements.contains("<script") && !elements.contains("<b>"));
    }

    #[test]
    fn both_axes_of_a_line_have_their_ticks_and_titles() {
        let x = Scale::swept("size", &[4096.0], true);
        let y = Scale::zero_based("GB/s", [63.0]);
        let lines = Lines { x, y, lines: Vec::new(), limits: Vec::new(), steps: Vec::new() };
        let chart = Chart { title: String::new(), note: String::new(), plot: Plot::Lines(lines) };
        let elements = chart.draw().elements.to_string();
        for text in ["size", "4 KiB", "GB/s", "0", "60"] {
            assert!(elements.contains(&format!(">{text}</text>")), "{text}");
        }
    }
}
