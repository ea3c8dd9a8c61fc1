//! The report's page. What a maintainer needs prints on a few sheets, and the rest is folded.

use std::borrow::Cow;

use askama::Template;
use askama::filters::Safe;
use itertools::Itertools;

use super::machine;
use super::reproducer::Reproducer;
use crate::analysis::compare::{Comparison, Diff, Row, Verdict};
use crate::analysis::explain::{self, explain};
use crate::analysis::outline::{self, Outline};
use crate::analysis::reproduce;
use crate::bundle::figure::headline_figures;
use crate::bundle::summary::result_of;
use crate::bundle::{self, Bundle, SourceKind};
use crate::chart::Chart;
use crate::config::is_web_link;
use crate::render::ReportHeader;
use crate::render::html::parts::{
    self, Answer, Cell, ChartBlock, ComparisonBody, Evidence, Room, RunBody, SeriesBody, Side,
    Table,
};
use crate::render::text::{Cells, better};
use crate::store::series::alternated;
use crate::suites;
use crate::wording::findings::Finding;
use crate::wording::label;

/// These keep what is printed to four sheets.
const ROOM: Room = Room { failures: 5, changes: 12, others: 3000 };
const LEADING_CHARTS: usize = 4;
const LEADING_DIFFERENCES: usize = 10;
const LEADING_RUNS: usize = 8;

const MOST_CHARTS: usize = 60;
const MOST_DISTRIBUTIONS: usize = 90;

/// A traced run's log or graph dump.
pub struct Attachment {
    pub name: String,
    pub text: String,
}

#[derive(Template)]
#[template(path = "report/page.html")]
pub struct Report<'a> {
    outline: &'a Outline<'a>,
    header: &'a ReportHeader,
    /// Each run's JSON: whole, even where the outline is about a part of it.
    sources: &'a [String],
    attachments: &'a [Attachment],
    body: Body<'a>,
    reproducer: Option<Reproducer>,
    /// The one chart that best shows the finding.
    picture: Option<Chart>,
}

enum Body<'a> {
    Run(Box<RunBody<'a>>),
    Comparison(Box<Compared>),
}

/// The parts of a report on two or more runs.
struct Compared {
    /// Of the first run and the last.
    overall: ComparisonBody,
    series: Option<SeriesBody>,
    distributions: Vec<ChartBlock>,
    charts: Vec<ChartBlock>,
    /// Of the last run alone.
    findings: Vec<(String, Vec<Finding>)>,
}

impl<'a> Report<'a> {
    pub fn new(
        outline: &'a Outline<'a>,
        header: &'a ReportHeader,
        sources: &'a [String],
        attachments: &'a [Attachment],
    ) -> Self {
        let deciding = |run| match &outline.comparison {
            Some(comparison) => outline::deciding_rounds(run, comparison),
            None => Cow::Borrowed(run),
        };
        let runs = outline.runs.iter().map(deciding).collect_vec();
        let runs = runs.iter().map(AsRef::as_ref).collect_vec();
        let evidence = Evidence::new(&runs);
        let picture = picture(outline, &evidence);
        let body = match &outline.comparison {
            Some(comparison) => {
                let compared =
                    Compared::new(outline, comparison, &runs, &evidence, picture.clone());
                Body::Comparison(Box::new(compared))
            }
            None => Body::Run(Box::new(RunBody::new(outline.first()).without_links())),
        };
        // An unrelated reproducer is of use only where no result is the subject of the report.
        let wants_any = header.reproducer_name.is_some() && outline.changes().is_empty();
        let reproducer = reproducer_of_slow_call(outline)
            .or_else(|| Reproducer::of_worst(outline, &runs))
            .or_else(|| wants_any.then(|| Reproducer::of_any(outline, &runs)).flatten());
        Self { outline, header, sources, attachments, body, reproducer, picture }
    }

    pub fn reproducer_source(&self) -> Option<&str> {
        Some(&self.reproducer.as_ref()?.source)
    }

    /// It is posted without the page, so it says itself if its figures are not a real measurement.
    pub fn picture(&self) -> Option<Chart> {
        let chart = self.picture.clone()?;
        let kinds = self.outline.runs.iter().map(|run| run.source.kind);
        let marks = kinds.filter(|&kind| kind != SourceKind::Measured).map(label::source).unique();
        Some(Chart { note: marks.map(|mark| format!("{mark}; ")).join("") + &chart.note, ..chart })
    }

    fn title(&self) -> String {
        let device = parts::device_name(self.outline.last());
        let by_change = || {
            let worst = *self.outline.changes().first()?;
            let verb = match worst.verdict {
                Verdict::Broken => "broke",
                Verdict::Regressed => "regressed",
                Verdict::Fixed => "was fixed",
                Verdict::Improved => "improved",
                _ if worst.change.is_some_and(|change| worst.sign() * change < 0.0) => {
                    "may have improved"
                }
                _ => "may have regressed",
            };
            let result = result_of(&worst.id);
            let place = self.outline.last().device.name.as_ref().map(|_| format!(" on {device}"));
            Some(format!(
                "{} {verb}{}",
                label::title(&result.suite, &result.name),
                place.unwrap_or_default()
            ))
        };
        let by_names = || match &label::run_names(&self.outline.runs.iter().collect_vec())[..] {
            [baseline, candidate] => format!("{candidate} against {baseline}"),
            [first, .., last] => format!("From {first} to {last}"),
            _ => device.clone(),
        };
        self.header.title.clone().or_else(by_change).unwrap_or_else(by_names)
    }

    /// Of a long series, the first few runs and the last.
    fn sides(&self) -> Vec<Side> {
        let runs = self.outline.runs;
        let role = |index: usize| match (runs.len(), index) {
            (1, _) => "Run".into(),
            (2, 0) => "Baseline".into(),
            (2, _) => "Candidate".into(),
            _ => format!("Run {}", index + 1),
        };
        let listed =
            (0..runs.len()).filter(|index| index + 1 < LEADING_RUNS || index + 1 == runs.len());
        listed.map(|index| Side::new(&role(index), &runs[index])).collect()
    }

    /// Whether the commands alone make every run, or the reader must also change the machine.
    fn is_self_contained(&self, commands: &[String]) -> bool {
        let runs = self.outline.runs;
        commands.len() == runs.len()
            || commands != reproduce::commands(runs)
            || runs.iter().all(|run| alternated(&runs[0], run))
    }

    fn is_of_logs(&self) -> bool {
        self.outline.comparison.as_ref().is_some_and(|comparison| comparison.is_of_logs)
    }

    fn file(&self, suffix: &str) -> String {
        reproduce::quote(self.header.file_name()) + suffix
    }

    fn differences(&self) -> Option<Table> {
        let sides = if self.outline.runs.len() == 2 {
            ["Baseline", "Candidate"]
        } else {
            ["First run", "Last run"]
        };
        Some(parts::difference_table(&self.outline.comparison.as_ref()?.environment, sides))
    }

    fn run_table(&self) -> Table {
        let row = |(index, run): (usize, &Bundle)| {
            let link = run.source.url.clone().filter(|url| is_web_link(url));
            vec![
                Cell::new(&run.id).note(format!(
                    "{} {}",
                    label::run(run),
                    label::notes(run).join(" ")
                )),
                Cell::new(self.file(&format!("#{}", index + 1))),
                Cell::new(label::source(run.source.kind))
                    .link(link)
                    .note(run.source.tool.clone().unwrap_or_default()),
                Cell::new(label::outcome(run)),
            ]
        };
        let table = Table::default().text(["Run", "As a RUN", "Source", "Shown here"]);
        table.rows(self.outline.runs.iter().enumerate().map(row)).stacked()
    }
}

impl Compared {
    fn new(
        outline: &Outline,
        comparison: &Comparison,
        runs: &[&Bundle],
        evidence: &Evidence,
        picture: Option<Chart>,
    ) -> Self {
        let changes = outline.changes();
        let is_series = runs.len() > 2;
        let explanation = outline.diff().and_then(explain);
        // An explanation takes the room of a row of charts.
        let room = if explanation.is_some() { LEADING_CHARTS - 2 } else { LEADING_CHARTS };
        let proof = if is_series { Vec::new() } else { evidence.proof(&changes, room) };
        let distributions = evidence.distributions(&changes).take(MOST_DISTRIBUTIONS);
        let charts = evidence.overlaid(&changes).into_iter().take(MOST_CHARTS);
        let diff = Diff { baseline: outline.first(), candidate: outline.last(), comparison };
        let answer = Answer::new(diff, outline.answer(suites::findings), &outline.series.all);
        Self {
            overall: ComparisonBody::new(comparison, answer, proof, ROOM)
                .explained(explanation.as_ref()),
            series: is_series.then(|| SeriesBody::new(runs, &outline.series, comparison, picture)),
            distributions: distributions.map(ChartBlock::new).collect(),
            charts: charts.map(ChartBlock::new).collect(),
            findings: parts::findings_by_suite(runs[runs.len() - 1]),
        }
    }
}

/// The small program of a built-in case that shows a command's slowdown too.
fn reproducer_of_slow_call(outline: &Outline) -> Option<Reproducer> {
    let diff = outline.diff()?;
    explain(diff)?.case?;
    let runs = [diff.baseline, diff.candidate].map(explain::cases_of);
    let cases = Outline::new(&runs, diff.comparison.smallest_change);
    Reproducer::of_worst(&cases, &runs.each_ref())
}

/// The worst change, or else the first chart of the runs.
fn picture(outline: &Outline, evidence: &Evidence) -> Option<Chart> {
    let changes = outline.changes();
    let mut figures = changes.iter().filter(|row| row.change.is_some());
    let worst = if outline.runs.len() > 2 {
        let headline = || headline_figures(outline.last()).first().map(|figure| figure.result.id());
        let unchanged = || Some(Row::new(&headline()?, Verdict::Unchanged));
        evidence
            .series(&figures.next().map(|&row| row.clone()).or_else(unchanged)?, &outline.series)
    } else {
        figures
            .find_map(|row| Some(with_change(evidence.across(&row.id)?.change(row.statistic), row)))
    };
    worst.or_else(|| evidence.overlaid(&[]).into_iter().next())
}

/// The picture is posted without the page, so it states the change itself.
fn with_change(chart: Chart, row: &Row) -> Chart {
    let Cells { change, interval, .. } = Cells::of(row);
    let interval = if interval.is_empty() { interval } else { format!(" ({interval})") };
    Chart { note: format!("{change}{interval}; {} is better", better(row.better)), ..chart }
}

pub(super) fn stylesheet() -> Safe<String> {
    Safe(parts::stylesheet() + include_str!("../../../../static/report.css"))
}

pub(super) fn embedded(json: &str) -> Safe<String> {
    Safe(bundle::embeddable(json))
}
