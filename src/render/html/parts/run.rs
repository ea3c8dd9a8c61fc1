//! All that is shown of one run: the findings, each suite's charts and tables, the environment.

use askama::Template;
use askama::filters::HtmlSafe;

use super::chart_block::ChartBlock;
use super::key_figures::KeyFigure;
use super::results;
use crate::analysis::figure::headline_figures;
use crate::analysis::findings::Finding;
use crate::analysis::group::group_by;
use crate::analysis::{compare, label};
use crate::bundle::{Bundle, Measurement, READING_PREFIX, SourceKind, Status};
use crate::chart::plan::{Overlay, names};
use crate::config::is_web_link;
use crate::suites::{self, findings};
use crate::table::{Cell, Table};

/// With these, a page stays under 2 MB whatever its run holds. The CSV has every result.
pub(super) const MOST_ROWS: usize = 3000;
const MOST_CHARTS: usize = 120;
const MOST_SUITES: usize = 200;

/// Starts at `<h2>`, so the page around it gives the run's name.
#[derive(Template)]
#[template(path = "partials/run.html")]
pub struct RunBody<'a> {
    run: &'a Bundle,
    answer: String,
    findings: Vec<(String, Vec<Finding>)>,
    key_figures: Vec<KeyFigure>,
    attention: Table,
    suites: Vec<Suite<'a>>,
    facts: Table,
}

struct Suite<'a> {
    name: &'a str,
    figures: Vec<ChartBlock>,
    tables: Vec<Table>,
}

impl HtmlSafe for RunBody<'_> {}

impl<'a> RunBody<'a> {
    pub fn new(run: &'a Bundle) -> Self {
        let attention: Vec<_> =
            run.results.iter().filter(|r| results::needs_attention(r)).collect();
        let suites = group_by(&run.results, |result| result.suite.as_str());
        let share = suites.len().clamp(1, MOST_SUITES);
        let suite = |(name, results): (_, Vec<_>)| {
            let rows = (MOST_ROWS * results.len()).div_ceil(run.results.len());
            Suite::new(run, name, &results, MOST_CHARTS / share, rows)
        };
        Self {
            run,
            answer: tally(run),
            findings: findings_by_suite(run),
            key_figures: key_figures(run),
            attention: results::states(&attention).at_most(MOST_ROWS / 10).collapsible(),
            suites: suites.into_iter().take(MOST_SUITES).map(suite).collect(),
            facts: facts(run),
        }
    }

    fn anchor(&self, suite: &str) -> Option<String> {
        let position = self.suites.iter().position(|other| other.name == suite)?;
        Some(format!("suite-{}", position + 1))
    }

    fn source_link(&self) -> Option<&str> {
        self.run.source.url.as_deref().filter(|url| is_web_link(url))
    }

    fn command(&self) -> String {
        shell_words::join(&self.run.run.command)
    }
}

impl<'a> Suite<'a> {
    fn new(
        run: &Bundle,
        name: &'a str,
        results: &[&Measurement],
        charts: usize,
        rows: usize,
    ) -> Self {
        let planned =
            suites::charts(name, &[Overlay { label: String::new(), results: &run.results }]);
        let planned = planned.into_iter().filter(|planned| !planned.minor).take(charts);
        let (checks, quantities): (Vec<_>, Vec<_>) =
            results.iter().partition(|result| result.is_check());
        let mut tables = suites::tables(run, name);
        tables = tables.into_iter().map(|table| table.at_most(rows)).collect();
        tables.push(results::states(&checks).at_most(rows));
        let summary =
            format!("{} with ids, spread and limits", label::count(quantities.len(), "result"));
        let all = results::quantities(&quantities).at_most(rows).folded(summary);
        let is_tabulated = tables.iter().any(|table| !table.is_empty());
        tables.push(if is_tabulated { all.closed() } else { all });
        Self {
            name,
            figures: planned.map(|planned| ChartBlock::new(planned.chart)).collect(),
            tables,
        }
    }
}

/// The first few of another tool's many results sum nothing up, so its charts come first.
fn key_figures(run: &Bundle) -> Vec<KeyFigure> {
    let mut figures = headline_figures(run);
    if figures.len() < run.results.len() {
        figures.retain(|figure| !names::subject(&figure.result.suite).is_empty());
    }
    figures.into_iter().map(KeyFigure::new).collect()
}

pub fn findings_by_suite(run: &Bundle) -> Vec<(String, Vec<Finding>)> {
    group_by(findings(run).into_iter().take(MOST_SUITES), |finding| finding.suite.clone())
}

/// `412 results in 7 rounds: 2 failed and 34 were skipped.`
fn tally(run: &Bundle) -> String {
    let count = |status| run.results.iter().filter(|result| result.status == status).count();
    let rounds = run.results.iter().map(|result| result.rounds.len()).max().unwrap_or(0);
    let mut subject = label::count(run.results.len(), "result");
    if rounds > 0 {
        subject = format!("{subject} in {}", label::count(rounds, "round"));
    }
    match (count(Status::Failed), count(Status::Skipped)) {
        (0, 0) => format!("{subject}; none failed."),
        (0, skipped) => format!("{subject}; none failed, {skipped} skipped."),
        (failed, 0) => format!("{subject}; {failed} failed."),
        (failed, skipped) => format!("{subject}; {failed} failed, {skipped} skipped."),
    }
}

fn facts(run: &Bundle) -> Table {
    let own = [("id", Some(run.id.clone())), ("tool", run.source.tool.clone())];
    let own = own.into_iter().filter_map(|(key, value)| Some((key.to_string(), value?)));
    let readings = run.environment.iter().filter(|(key, _)| key.starts_with(READING_PREFIX));
    let facts = own
        .chain(compare::facts(run))
        .chain(readings.map(|(key, value)| (key.clone(), value.clone())));
    let rows = facts.map(|(key, value)| vec![Cell::new(key), Cell::new(value)]);
    Table::default()
        .text(["Fact", "Value"])
        .rows(rows)
        .at_most(MOST_ROWS / 3)
        .folded("The run and the machine")
}
