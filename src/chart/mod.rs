//! Numbers to SVG, with plotters.
//!
//! A [`Chart`] is plain data. [`plan`] chooses the charts for one run or for several overlaid, and
//! each kind of [`Plot`] has a module that draws it.

mod bars;
mod canvas;
pub mod dag;
mod frame;
pub mod heat;
mod lines;
mod palette;
pub mod plan;
mod ridges;
mod scale;
mod standalone;

use std::fmt::Write;

use plotters::drawing::IntoDrawingArea;

pub use bars::{BarRow, Bars};
use canvas::Canvas;
use dag::Dag;
use heat::Heat;
pub use lines::{Line, Lines, Point, StepMark};
pub use palette::Palette;
use palette::SERIES_COLOURS;
pub use ridges::{Ridge, Ridges};
pub use scale::Scale;

/// The colours and the type of every chart.
pub const STYLESHEET: &str = include_str!("../../static/chart.css");

/// A chart is laid out for a phone, where its text keeps its size, and grows from there.
const WIDTH: i32 = 400;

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
    Bars(Bars),
    Ridges(Ridges),
    Heat(Heat),
    Dag(Dag),
}

/// A value, and the lowest and highest of the rounds behind it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// A labelled line: a ceiling, a target or a budget.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub value: f64,
    pub label: String,
}

/// An entry of a legend.
#[derive(Clone, Debug)]
pub struct Key {
    pub label: String,
    pub colour: Palette,
    pub dashed: bool,
}

/// A chart's marks, for `templates/partials/chart.html` to frame.
pub struct Drawing {
    pub width: i32,
    pub height: i32,
    /// SVG elements, with their text escaped.
    pub elements: String,
    /// A line of `X Y TEXT` for each value that shows on hover.
    pub tips: String,
}

struct Tip {
    at: frame::Pixel,
    text: String,
}

impl Chart {
    pub fn legend(&self) -> Vec<Key> {
        match &self.plot {
            Plot::Lines(lines) => lines.legend(),
            Plot::Bars(bars) => bars.legend.clone(),
            Plot::Dag(dag) => dag.legend(),
            Plot::Ridges(_) | Plot::Heat(_) => Vec::new(),
        }
    }

    pub fn draw(&self) -> Drawing {
        let (width, height) = match &self.plot {
            Plot::Lines(_) => (WIDTH, Lines::HEIGHT),
            Plot::Bars(bars) => (WIDTH, bars.height()),
            Plot::Ridges(ridges) => (WIDTH, ridges.height()),
            Plot::Heat(heat) => heat.size(),
            Plot::Dag(_) => (WIDTH, Dag::HEIGHT),
        };
        let mut elements = String::with_capacity(4096);
        let area = Canvas::new(&mut elements, (width as u32, height as u32)).into_drawing_area();
        let drawn = match &self.plot {
            Plot::Lines(lines) => lines.draw(&area),
            Plot::Bars(bars) => bars.draw(&area).map(|()| Vec::new()),
            Plot::Ridges(ridges) => ridges.draw(&area).map(|()| Vec::new()),
            Plot::Heat(heat) => heat.draw(&area).map(|()| Vec::new()),
            Plot::Dag(dag) => dag.draw(&area).map(|()| Vec::new()),
        };
        drop(area);
        let mut tips = String::new();
        for Tip { at: (x, y), text } in drawn.expect("the canvas cannot fail") {
            let _ = writeln!(tips, "{x} {y} {}", text.replace(char::is_control, " "));
        }
        Drawing { width, height, elements, tips }
    }
}

impl Drawing {
    /// Whether it needs more room than a column of charts has.
    pub fn is_wide(&self) -> bool {
        self.width > WIDTH * 11 / 10
    }
}

impl Spread {
    /// A figure that has no spread.
    pub fn exact(value: f64) -> Self {
        Self { value, low: value, high: value }
    }

    pub fn among<'a>(value: f64, rounds: impl IntoIterator<Item = &'a f64>) -> Self {
        let widen = |spread: Self, &round: &f64| Self {
            value,
            low: spread.low.min(round),
            high: spread.high.max(round),
        };
        rounds.into_iter().fold(Self::exact(value), widen)
    }

    /// How far an axis should go for it. One wild round may not squash the rest of a chart.
    pub fn reach(self) -> f64 {
        self.high.min(self.value * 1.5).max(self.value)
    }
}

impl Limit {
    pub fn new(name: &str, value: f64) -> Self {
        Self { value, label: format!("{name} {}", crate::units::significant(value)) }
    }
}

/// An estimate that errs on the wide side: no font is at hand to measure with.
fn text_width(text: &str) -> i32 {
    let tenths = text.chars().map(|character| match character {
        ' ' | '.' | ',' | 'i' | 'l' | 'j' | 't' | 'f' | 'r' | '·' => 43,
        'A'..='Z' | 'm' | 'w' | '%' | '×' => 92,
        character if character > '\u{2e7f}' => 130,
        _ => 72,
    });
    tenths.sum::<i32>() / 10
}

/// `text`, with its middle left out if it is wider than `width`. Long names differ at their ends.
fn shorten(text: &str, width: i32) -> String {
    let full = text_width(text);
    if full <= width {
        return text.into();
    }
    let characters: Vec<char> = text.chars().collect();
    let kept = (characters.len() * width.max(0) as usize / full as usize).saturating_sub(2) / 2;
    let (head, tail) = (&characters[..kept], &characters[characters.len() - kept..]);
    head.iter().chain(&['…']).chain(tail).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_cannot_add_markup() {
        let bars = vec![(Palette::Series(0), Spread::exact(1.0))];
        let rows = vec![BarRow { label: "</text><script>".into(), bars, limit: None }];
        let plot = Plot::Bars(Bars { unit: "<b>".into(), rows, legend: Vec::new() });
        let drawing = Chart { title: String::new(), note: String::new(), plot }.draw();
        assert!(drawing.elements.contains("&#60;script&#62;"));
        assert!(!drawing.elements.contains("<script") && !drawing.elements.contains("<b>"));
    }

    #[test]
    fn both_axes_of_a_line_have_their_ticks_and_titles() {
        let (x, y) = (Scale::swept("size", &[4096.0], true), Scale::zero_based("GB/s", [63.0]));
        let lines = Lines { x, y, lines: Vec::new(), limits: Vec::new(), steps: Vec::new() };
        let chart = Chart { title: String::new(), note: String::new(), plot: Plot::Lines(lines) };
        let elements = chart.draw().elements;
        for text in ["size", "4 KiB", "GB/s", "0", "60"] {
            assert!(elements.contains(&format!(">{text}</text>")), "{text}");
        }
    }

    #[test]
    fn a_long_label_keeps_both_its_ends() {
        assert_eq!(shorten("short", 100), "short");
        let short = shorten("BM_reduce<double>/threads:16/size:1048576", 150);
        assert!(
            short.starts_with("BM_red") && short.ends_with("1048576") && text_width(&short) <= 150
        );
    }
}
