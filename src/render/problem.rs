//! What a problem's report tells, as plain data for its page and its summary.
//!
//! It is made from records alone, since a site has many such reports and reads no bundle for most.

use itertools::Itertools;

use super::check::accept;
use super::check::card::{self, NoteView};
use super::html::parts::trend::Trends;
use super::html::parts::{difference_table, fleet_chart};
use crate::analysis::changes::Change;
use crate::analysis::compare::Statistic;
use crate::analysis::history::Archive;
use crate::analysis::problems::{Assessment, Evidence, Kind, Occurrence, Problem};
use crate::bundle::facts::differences;
use crate::bundle::{Bundle, Measurement};
use crate::chart::Chart;
use crate::store::Record;
use crate::table::{Cell, Table, Tag, Tone};
use crate::units;
use crate::wording::problems::{self as words, report};
use crate::wording::{Answer, label};

const MOST_CHARTS: usize = 4;
const MOST_PLACES: usize = 200;
const MOST_OTHERS: usize = 30;
const MOST_DIFFERENCES: usize = 40;

pub struct ProblemFindings {
    pub id: String,
    pub kind: Kind,
    pub tags: Vec<Tag>,
    pub title: String,
    /// The id of its result.
    pub result: Option<String>,
    pub answer: Answer,
    pub notes: Vec<NoteView>,
    pub charts: Vec<Chart>,
    pub places: Table,
    pub differences: Table,
    /// The results that share its cause, and the other problems that began with the same run.
    pub others: Table,
    /// The entry for `hipsight.toml`, unless it is accepted or only watched.
    pub acceptance: Option<String>,
    /// For each of several steps: where its two runs start among [`runs_of`], and a sentence on it.
    pub steps: Vec<(usize, String)>,
    /// For each of [`runs_of`]: the position of its result there, and the figure to expect.
    results: Vec<(Option<usize>, Option<f64>)>,
}

/// The last run without the problem and the first with it, on its worst GPU, and likewise for each
/// further step. Where it is not a change from run to run, only the latest.
pub fn runs_of<'a>(problem: &Problem<'a>) -> Vec<&'a Record> {
    let Occurrence { series, first_run, .. } = problem.worst();
    if problem.kind() == Kind::Regressed {
        return sides(problem.worst()).into_iter().map(|(at, _)| series.history.runs[at]).collect();
    }
    let first = first_run.filter(|_| problem.kind() != Kind::Outlier);
    match first.and_then(|first| Some([series.before(first)?, first])) {
        Some(pair) => pair.into(),
        None => vec![series.latest],
    }
}

/// The positions of the runs on both sides of each step, with the level there.
fn sides(occurrence: &Occurrence) -> Vec<(usize, Option<f64>)> {
    let steps = occurrence.steps().iter();
    let sides =
        steps.flat_map(|it| it.sides().into_iter().zip([it.row.baseline, it.row.candidate]));
    sides.dedup_by(|a, b| a.0 == b.0).collect()
}

/// Nothing, unless it has several.
fn steps(worst: &Occurrence) -> Vec<(usize, String)> {
    let sides = sides(worst);
    let step = |change: &Change| {
        let first = sides.windows(2).position(|it| [it[0].0, it[1].0] == change.sides())?;
        let day = label::day(&worst.series.history.runs[change.at].head);
        Some((
            first,
            format!("The step of {day} is {}.", units::signed_percent(change.row.change?)),
        ))
    };
    worst.steps().iter().filter(|_| worst.steps().len() > 1).filter_map(step).collect()
}

impl ProblemFindings {
    pub fn new(archive: &Archive, assessment: &Assessment, problem: &Problem) -> Self {
        let worst = problem.worst();
        let runs = runs_of(problem);
        let changed = match runs[..] {
            [before, .., after] => differences(&before.head, &after.head),
            _ => Vec::new(),
        };
        let state = match worst.acceptance {
            Some(_) => Tone::Plain.tag("accepted"),
            None if worst.is_watched() => Tone::Warn.tag("watched"),
            None => card::tone(problem.kind()).tag("open"),
        };
        let others = began_with(problem, assessment);
        let sentences = [
            Some(words::problem(problem)),
            words::cause(worst),
            report::evidence(worst),
            report::spared(problem, assessment),
            (!others.is_empty())
                .then(|| format!("{} began with it.", label::count(others.len(), "more problem"))),
        ];
        let other = |it: &&Problem| vec![Cell::new(words::problem(it)).note(&it.id)];
        let along = worst.along.iter().map(|it| vec![Cell::result(&it.about)]);
        let rows = along.chain(others.iter().take(MOST_OTHERS).map(other)).take(MOST_OTHERS);
        let omitted = (worst.along.len() + others.len()).saturating_sub(MOST_OTHERS);
        let is_open = worst.acceptance.is_none() && !worst.is_watched();
        Self {
            id: problem.id.clone(),
            kind: problem.kind(),
            tags: vec![state, Tone::Plain.tag(words::since(problem))],
            title: report::title(problem),
            result: worst.id().map(String::from),
            answer: Answer { sentences: sentences.into_iter().flatten().collect(), command: None },
            notes: NoteView::of_problem(problem, archive),
            charts: charts(archive, assessment, problem),
            places: places(problem),
            differences: difference_table(&changed, ["Before", "After"]).at_most(MOST_DIFFERENCES),
            others: Table { omitted, ..Table::default().text(["Also affected"]).rows(rows) },
            acceptance: is_open.then(|| accept::entry(problem)),
            steps: steps(worst),
            results: results(worst, &runs),
        }
    }

    /// The problem's result in each of `runs` that has it, with the run and the figure to expect.
    /// `runs` are those of [`runs_of`], which may have been redacted since.
    pub fn measured<'a>(&self, runs: &[&'a Record]) -> Vec<(&'a Bundle, Measurement, Option<f64>)> {
        let measured = runs.iter().zip(&self.results).filter_map(|(run, &(position, figure))| {
            let (definition, reading) = run.results.get(position?)?;
            let result = Measurement { status: reading.status, ..reading.result(definition) };
            Some((&run.head, result, figure))
        });
        // The run after one step and the run before the next are of one level.
        measured.dedup_by(|a, b| !self.steps.is_empty() && a.2 == b.2).collect()
    }

    /// Every text that may hold a private name.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let tables = [&mut self.places, &mut self.differences, &mut self.others];
        let cells = tables.into_iter().flat_map(|table| table.rows.iter_mut().flatten());
        let charts = self.charts.iter_mut().flat_map(Chart::texts_mut);
        [&mut self.title]
            .into_iter()
            .chain(&mut self.result)
            .chain(&mut self.answer.sentences)
            .chain(self.notes.iter_mut().map(|note| &mut note.text))
            .chain(cells.flat_map(|cell| [&mut cell.text, &mut cell.note]))
            .chain(charts)
            .chain(&mut self.acceptance)
            .collect()
    }
}

fn began_with<'a>(problem: &Problem, assessment: &'a Assessment) -> Vec<&'a Problem<'a>> {
    let Some(first) = problem.first_run() else { return Vec::new() };
    let is_with_it = |other: &&Problem| {
        other.id != problem.id && other.first_run().is_some_and(|run| std::ptr::eq(run, first))
    };
    assessment.open.iter().filter(is_with_it).collect()
}

/// A regression's figures are the levels of many runs, which are surer than those of these two.
fn results(worst: &Occurrence, runs: &[&Record]) -> Vec<(Option<usize>, Option<f64>)> {
    let levels = sides(worst);
    let result = |(side, run): (usize, &&Record)| {
        let position = run.results.iter().position(|(it, _)| Some(&*it.id) == worst.id());
        let own = position.map(|at| &run.results[at]);
        let level = own.zip(levels.get(side)).and_then(|((definition, _), &(_, level))| {
            Some(level? * worst.metric?.factor_to(definition)?)
        });
        (position, level.or(own.and_then(|(_, reading)| reading.value)))
    };
    runs.iter().enumerate().map(result).collect()
}

/// An outlier among its fleet, and then the result over time in each of the worst places.
fn charts(archive: &Archive, assessment: &Assessment, problem: &Problem) -> Vec<Chart> {
    let worst = problem.worst();
    let among_fleet = assessment.fleets.iter().find_map(|fleet| {
        let member = fleet.members.iter().find(|it| it.series.position == worst.series.position)?;
        let figure = fleet.figures.iter().position(|figure| Some(figure.metric) == worst.metric)?;
        member.misses(figure).then(|| fleet_chart(fleet, figure))
    });
    let over_time = problem.occurrences.iter().take(MOST_CHARTS).filter_map(|it| {
        let statistic = it.regression().map_or(Statistic::Median, |change| change.row.statistic);
        let chart = Trends::new(archive.config, it.series).of_result(it.id()?, statistic)?;
        Some(Chart { note: format!("on {}; {}", it.series.place(), chart.note), ..chart })
    });
    among_fleet.into_iter().chain(over_time).take(MOST_CHARTS).collect()
}

fn places(problem: &Problem) -> Table {
    let row = |occurrence: &Occurrence| {
        let figures = match &occurrence.evidence {
            Evidence::Regressed(change) => change.remaining(),
            Evidence::OverBudget { value, budget: usual }
            | Evidence::Slow { value, fleet: usual, .. } => Some([*usual, *value]),
            _ => None,
        };
        let unit = occurrence.metric.map_or("", |metric| metric.unit());
        let [usual, now] = [0, 1].map(|side| Cell::quantity(figures.map(|it| it[side]), unit));
        let change = occurrence.change().map(units::signed_percent).unwrap_or_default();
        let what = figures.is_none().then(|| words::occurrence(occurrence));
        vec![
            Cell::new(occurrence.series.place()).note(what.unwrap_or(occurrence.series.subject())),
            usual,
            now,
            Cell::new(change).tone(Tone::Bad),
            Cell::new(occurrence.first_run.map(|run| label::day(&run.head)).unwrap_or_default()),
        ]
    };
    let usual = match problem.kind() {
        Kind::OverBudget => "Budget",
        Kind::Outlier => "Other GPUs",
        _ => "Before",
    };
    let table = Table::default().text(["Where"]).numbers([usual, "Now", "Change", "Since"]);
    table.first_rows(MOST_PLACES, problem.occurrences.iter().map(row)).stacked()
}
