//! A problem's report: a page of the site, and the one file to attach to its ticket.

use askama::Template;
use itertools::Itertools;

use super::machine;
use super::page::{embedded, stylesheet};
use super::reproducer::Reproducer;
use crate::analysis::problems::Kind;
use crate::analysis::reproduce;
use crate::bundle::Bundle;
use crate::chart::Chart;
use crate::render::ReportHeader;
use crate::render::check::card;
use crate::render::html::parts::{Answer, ChartBlock, Side};
use crate::render::problem::ProblemFindings;
use crate::render::text::ticket::{self, Markdown, Markup};
use crate::store::Record;
use crate::wording::problems::report::{NextStep, next_steps};

#[derive(Template)]
#[template(path = "report/problem.html")]
pub struct ProblemReport<'a> {
    findings: &'a ProblemFindings,
    header: &'a ReportHeader,
    /// The runs without their results.
    heads: Vec<Bundle>,
    /// The JSON of each run, or of none.
    sources: &'a [String],
    reproducer: Option<Reproducer>,
    steps: Vec<NextStep>,
}

impl<'a> ProblemReport<'a> {
    /// `runs` are those of [`crate::render::problem::runs_of`].
    pub fn new(
        findings: &'a ProblemFindings,
        header: &'a ReportHeader,
        runs: &[&Record],
        sources: &'a [String],
    ) -> Self {
        let heads = runs.iter().map(|run| run.head.clone()).collect_vec();
        Self {
            findings,
            header,
            sources,
            reproducer: Reproducer::of_result(&findings.measured(runs)),
            steps: commands(findings, &heads),
            heads,
        }
    }

    pub fn reproducer_source(&self) -> Option<&str> {
        Some(&self.reproducer.as_ref()?.source)
    }

    pub fn picture(&self) -> Option<&Chart> {
        self.findings.charts.first()
    }

    pub fn summary(&self, markup: &dyn Markup) -> String {
        let has_reproducer = self.reproducer.is_some();
        ticket::problem(
            self.findings,
            &self.machine(),
            &self.steps,
            self.header,
            has_reproducer,
            markup,
        )
    }

    fn title(&self) -> &str {
        self.header.title.as_ref().unwrap_or(&self.findings.title)
    }

    fn answer(&self) -> Answer {
        Answer::plain(self.findings.tags[0].tone, &self.findings.answer)
    }

    fn charts(&self) -> Vec<ChartBlock> {
        self.findings.charts.iter().cloned().map(ChartBlock::new).collect()
    }

    fn sides(&self) -> Vec<Side> {
        let roles: &[_] = if self.heads.len() > 1 {
            &["Last without it", "First with it"]
        } else {
            &["Latest run"]
        };
        roles
            .iter()
            .chain(std::iter::repeat(&"Later run"))
            .zip(&self.heads)
            .map(|(role, run)| Side::new(role, run))
            .collect()
    }

    /// Where the hardware is at fault, a vendor must be able to find the card.
    fn machine(&self) -> Vec<(&'static str, String)> {
        let mut facts = machine::facts(&self.heads);
        if matches!(self.findings.kind, Kind::Outlier | Kind::Missing) {
            facts.extend(card::card_facts(&self.heads[0]));
        }
        facts
            .into_iter()
            .filter(|(name, _)| *name != "Model")
            .unique_by(|(name, _)| *name)
            .collect()
    }
}

/// Each of several steps has its own, since each has its own cause.
fn commands(findings: &ProblemFindings, heads: &[Bundle]) -> Vec<NextStep> {
    let id = findings.result.as_deref();
    if findings.steps.is_empty() {
        return next_steps(heads, id);
    }
    let of_step = |(first, sentence): &(usize, String)| {
        let mut commands = next_steps(&heads[*first..first + 2], id);
        commands
            .iter_mut()
            .take(1)
            .for_each(|it| it.purpose = format!("{sentence} {}", it.purpose));
        commands
    };
    findings.steps.iter().flat_map(of_step).collect()
}
