//! A chart with its title and its legend.

use askama::Template;
use askama::filters::HtmlSafe;

use crate::chart::{Chart, Drawing, Key};

/// Figures go inside a `<div class="charts">`, which lays them out in columns.
#[derive(Template)]
#[template(path = "partials/chart.html")]
pub struct ChartBlock {
    title: String,
    note: String,
    id: Option<String>,
    drawing: Drawing,
    legend: Vec<Key>,
}

impl HtmlSafe for ChartBlock {}

impl ChartBlock {
    pub fn new(chart: Chart) -> Self {
        let (drawing, legend) = (chart.draw(), chart.legend());
        Self { title: chart.title, note: chart.note, id: None, drawing, legend }
    }

    /// Names the one result that it shows, to be pasted into a filter or a budget.
    pub fn with_id(self, id: &str) -> Self {
        Self { id: Some(id.into()), ..self }
    }
}
