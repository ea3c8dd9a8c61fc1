//! All that is shown of one run: the findings, each suite's charts and tables, the environment.

use std::fmt::Display;

use askama::Template;
use askama::filters::Safe;
use itertools::Itertools;

use super::answer::Answer;
use super::chart_block::ChartBlock;
use super::key_figures::KeyFigure;
use super::results;
use crate::analysis::group::group_by;
use crate::analysis::reproduce;
use crate::bundle::figure::headline_figures;
use crate::bundle::{Bundle, Measurement, READING_PREFIX, SourceKind, Status};
use crate::chart::plan::{Overlay, names};
use crate::config::is_web_link;
use crate::suites::{self, findings};
use crate::table::{Cell, Table};
use crate::wording::findings::Finding;
use crate::wording::{comparison, label};

/// With these, a page stays under 2 MB whatever its run holds. The CSV has every result.
const MOST_ROWS: usize = 3000;
const MOST_CHARTS: usize = 120;
const MOST_SUITES: usize = 200;
/// Of the failures and of the flagged results. Each suite's tables have them all.
const MOST_PROBLEMS: usize = 8;

/// A page gives the run's name, and places the blocks of this template itself.
#[derive(Template)]
#[template(path = "partials/run.html", blocks = ["failures", "summary", "suites", "environment"])]
pub struct RunBody<'a> {
    run: &'a Bundle,
    failure: Option<Answer>,
    failures: Table,
    tally: String,
    findings: Vec<(String, Vec<Finding>)>,
    key_figures: Vec<KeyFigure>,
    flagged: Table,
    suites: Vec<Suite<'a>>,
    /// Whether the suites are in view, so that the findings can link to them.
    has_links: bool,
}

struct Suite<'a> {
    name: &'a str,
    figures: Vec<ChartBlock>,
    /// The suite's own, and its checks.
    tables: Vec<Table>,
    quantities: Vec<Table>,
}

impl<'a> RunBody<'a> {
    pub fn new(run: &'a Bundle) -> Self {
        let problems = |is_problem: fn(&&Measurement) -> bool| {
            results::states(&run.results.iter().filter(is_problem).collect_vec(), MOST_PROBLEMS)
        };
        let suites = group_by(&run.results, |result| result.suite.as_str());
        let charts = MOST_CHARTS / suites.len().clamp(1, MOST_SUITES);
        let suite = |(name, results): (_, Vec<_>)| {
            let rows = (MOST_ROWS * results.len()).div_ceil(run.results.len());
            Suite::new(run, name, &results, charts, rows)
        };
        Self {
            run,
            failure: comparison::failure(run).map(Answer::failure),
            failures: problems(|result| result.status == Status::Failed),
            tally: tally(run),
            findings: findings_by_suite(run),
            key_figures: key_figures(run),
            flagged: problems(|result| results::is_in_doubt(result)),
            suites: suites.into_iter().take(MOST_SUITES).map(suite).collect(),
            has_links: true,
        }
    }

    pub fn without_links(self) -> Self {
        Self { has_links: false, ..self }
    }

    pub fn failures_block(&self) -> Safe<impl Display> {
        Safe(self.as_failures())
    }

    pub fn environment_block(&self) -> Safe<impl Display> {
        Safe(self.as_environment())
    }

    pub fn summary_block(&self) -> Safe<impl Display> {
        Safe(self.as_summary())
    }

    pub fn suites_block(&self) -> Safe<impl Display> {
        Safe(self.as_suites())
    }

    /// The first chart of each suite, then the second of each, and so on.
    pub fn leading_charts(&self, most: usize) -> Vec<&ChartBlock> {
        let nth = |index| self.suites.iter().filter_map(move |suite| suite.figures.get(index));
        (0..most).flat_map(nth).take(most).collect()
    }

    fn anchor(&self, suite: &str) -> Option<String> {
        let position = self.suites.iter().position(|other| other.name == suite)?;
        self.has_links.then(|| format!("suite-{}", position + 1))
    }

    fn source_link(&self) -> Option<&str> {
        self.run.source.url.as_deref().filter(|url| is_web_link(url))
    }

    fn command(&self) -> String {
        reproduce::command_line(&self.run.run.command)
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
        let figures = planned.map(|planned| ChartBlock::new(planned.chart));
        let (checks, quantities): (Vec<_>, Vec<_>) =
            results.iter().partition(|result| result.is_check());
        let own = suites::tables(run, name).into_iter().map(|table| table.at_most(rows));
        Self {
            name,
            figures: figures.sorted_by_key(ChartBlock::is_number).collect(),
            tables: own.chain([results::states(&checks, rows)]).collect(),
            quantities: results::quantities(&quantities, rows),
        }
    }

    fn quantity_count(&self) -> usize {
        self.quantities.iter().map(Table::len).sum()
    }

    /// A few results are shown at once, unless the suite's own tables have them.
    fn is_unfolded(&self) -> bool {
        self.quantity_count() <= 12 && self.tables.iter().all(Table::is_empty)
    }
}

/// Another tool's run has no headline figures, unless its results are so few that all can be.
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

/// Everything that the run recorded about itself and the machine.
pub fn facts(run: &Bundle) -> Table {
    let own = [("id", Some(run.id.clone())), ("tool", run.source.tool.clone())];
    let own = own.into_iter().filter_map(|(key, value)| Some((key.to_string(), value?)));
    let readings = run.environment.iter().filter(|(key, _)| key.starts_with(READING_PREFIX));
    let facts = own
        .chain(crate::bundle::facts::facts(run))
        .chain(readings.map(|(key, value)| (key.clone(), value.clone())));
    let rows = facts.map(|(key, value)| vec![Cell::new(key), Cell::new(value)]);
    Table::default().text(["Fact", "Value"]).rows(rows).at_most(MOST_ROWS / 3)
}
