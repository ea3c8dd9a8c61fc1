//! Charts in order of importance: the first few, and the rest folded away.

use askama::Template;
use askama::filters::HtmlSafe;

use super::chart_block::ChartBlock;
use crate::analysis::label;
use crate::chart::Chart;

/// Whole rows at one, two or three charts a row.
const LEADING: usize = 6;

/// Renders as the leading charts. The page says where [`Self::folded`] goes.
#[derive(Template)]
#[template(path = "partials/gallery.html")]
pub struct Gallery {
    leading: Vec<ChartBlock>,
    titles: Vec<String>,
    folded: Folded,
}

#[derive(Template)]
#[template(path = "partials/folded_charts.html")]
pub struct Folded {
    summary: String,
    figures: Vec<ChartBlock>,
}

impl HtmlSafe for Gallery {}
impl HtmlSafe for Folded {}

impl Gallery {
    /// `noun` is what the fold calls one of them.
    pub fn new(charts: impl IntoIterator<Item = Chart>, noun: &str) -> Self {
        let mut charts = charts.into_iter();
        let titled = |chart: Chart| (chart.title.clone(), ChartBlock::new(chart));
        let (titles, leading) = charts.by_ref().take(LEADING).map(titled).unzip();
        let figures: Vec<ChartBlock> = charts.map(ChartBlock::new).collect();
        let summary = label::count(figures.len(), &format!("more {noun}"));
        Self { leading, titles, folded: Folded { summary, figures } }
    }

    pub fn is_empty(&self) -> bool {
        self.leading.is_empty()
    }

    pub fn leads_with(&self, chart: &Chart) -> bool {
        self.titles.contains(&chart.title)
    }

    pub fn folded(&self) -> &Folded {
        &self.folded
    }
}
