//! A chart with its title and its legend. A chart of one value is shown as a number.

use askama::Template;
use askama::filters::HtmlSafe;

use super::key_figures::KeyFigure;
use crate::chart::{Chart, Drawing, Key, Plot};

/// It goes inside a `<div class="charts">`, which lays charts out in columns.
#[derive(Template)]
#[template(path = "partials/chart.html")]
pub struct ChartBlock {
    title: String,
    note: String,
    id: Option<String>,
    body: Body,
    legend: Vec<Key>,
}

enum Body {
    Drawing(Drawing),
    Number(KeyFigure),
}

impl HtmlSafe for ChartBlock {}

impl ChartBlock {
    pub fn new(chart: Chart) -> Self {
        let number = match &chart.plot {
            Plot::Bars(bars) => bars.single_value().map(KeyFigure::of_bar),
            _ => None,
        };
        let body = number.map_or_else(|| Body::Drawing(chart.draw()), Body::Number);
        let legend = chart.legend();
        Self { title: chart.title, note: chart.note, id: None, body, legend }
    }

    /// Names the one result that it shows, to be pasted into a filter or a budget.
    pub fn with_id(self, id: &str) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    pub fn is_number(&self) -> bool {
        matches!(self.body, Body::Number(_))
    }

    fn class(&self) -> &'static str {
        match &self.body {
            Body::Number(_) => "chart number",
            Body::Drawing(drawing) if drawing.is_wide() => "chart wide",
            Body::Drawing(_) => "chart",
        }
    }
}
