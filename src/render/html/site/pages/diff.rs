//! The pages that compare runs: two, or the variants of an experiment.

use anyhow::Result;
use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;

use super::event::notes_on;
use crate::analysis::changes::report::Changes;
use crate::analysis::compare::{Diff, compare, compare_summaries};
use crate::analysis::explain::explain;
use crate::analysis::outline::{deciding_rounds, news};
use crate::analysis::problems::Kind;
use crate::bundle::Bundle;
use crate::render::check::card::NoteView;
use crate::render::html::parts::{
    Answer, Cell, ComparisonBody, Evidence, Room, SeriesBody, Side, Table, difference_table,
};
use crate::render::html::site::address::COMPARE;
use crate::render::html::site::links::{Link, Links};
use crate::render::html::site::model::{Run, Site};
use crate::store::Record;
use crate::wording::comparison::answer;
use crate::wording::problems::report;
use crate::wording::{label, series};

/// A site has a diff for every run, so each lists little more than its news. Compare has the rest.
const ROOM: Room = Room { failures: 300, changes: 1000, others: 30 };
const MOST_CHARTS: usize = 4;

#[derive(Template)]
#[template(path = "site/diff.html")]
struct DiffPage<'a> {
    title: &'a str,
    sides: [Side; 2],
    picker: String,
    notes: Vec<NoteView>,
    context: Option<(String, Link)>,
    body: ComparisonBody,
    differences: Table,
}

#[derive(Template)]
#[template(path = "site/experiment.html")]
struct ExperimentPage<'a> {
    title: &'a str,
    notes: Vec<NoteView>,
    overall: ComparisonBody,
    series: SeriesBody,
    variants: Table,
}

impl HtmlSafe for DiffPage<'_> {}
impl HtmlSafe for ExperimentPage<'_> {}

/// `bundle` is the candidate's. The baseline's is read only for its flags, or to draw a sure change.
pub fn render(site: &Site, baseline: &Run, candidate: &Run, bundle: &Bundle) -> Result<String> {
    let links = Links::from_folder(site);
    let records = [baseline, candidate].map(|run| &run.stored.record);
    let is_flagged = records[0].results.iter().any(|(_, reading)| reading.flag.is_some());
    let flagged = is_flagged.then(|| baseline.stored.read()).transpose()?;
    let comparison = compare_summaries(
        (flagged.as_ref().unwrap_or(baseline.head), &records[0].summaries()),
        (bundle, &records[1].summaries()),
        site.smallest_change,
    );
    let news = news(&comparison);
    let mut charts = Vec::new();
    if news.iter().any(|row| row.change.is_some() && !row.suspect) {
        let before = flagged.clone().map_or_else(|| baseline.stored.read(), Ok)?;
        let [before, after] = [&before, bundle].map(|run| deciding_rounds(run, &comparison));
        charts = Evidence::new(&[&before, &after]).proof(&news, MOST_CHARTS);
    }
    let side =
        |role, run: &Run| Side { link: links.run(&run.stored.record), ..Side::new(role, run.head) };
    let names = label::run_names(&[baseline.head, bundle]);
    let title = format!("{} against {}", names[1], names[0]);
    let diff = Diff {
        baseline: flagged.as_ref().unwrap_or(baseline.head),
        candidate: bundle,
        comparison: &comparison,
    };
    let answer = Answer::new(diff, answer(diff), &[]);
    let is_own_diff = candidate.baseline.is_some_and(|run| run.head.id == baseline.head.id);
    let page = DiffPage {
        title: &title,
        sides: [side("Baseline", baseline), side("Candidate", candidate)],
        picker: links.picker(records[0], records[1]),
        notes: notes_on(site, records),
        context: context(site, candidate).filter(|_| is_own_diff),
        body: ComparisonBody::new(&comparison, answer, charts, ROOM)
            .explained(explain(diff).as_ref()),
        differences: difference_table(&comparison.environment, ["Baseline", "Candidate"]),
    };
    links.page(COMPARE, &title, page)
}

/// A sentence and a link, where more is known of `run` than its diff can show.
pub fn context(site: &Site, run: &Run) -> Option<(String, Link)> {
    let links = Links::from_folder(site);
    let record = &run.stored.record;
    if let Some(bisection) = site.bisection_of(record) {
        let link = ("See the whole bisection".into(), links.bisection(bisection));
        return Some(("This is one step of a search for the first bad build.".into(), link));
    }
    let mut problems = site.problems_at(record).iter();
    let problem = problems.find(|it| it.kind() == Kind::Regressed && !it.worst().is_watched())?;
    let sentence = format!(
        "This page weighs two runs alone. The whole history is sure that a problem began here: {}.",
        report::title(problem)
    );
    Some((sentence, ("See its report".into(), links.problem(problem)?)))
}

pub fn render_experiment(site: &Site, variants: &[&Record]) -> Result<String> {
    let links = Links::from_folder(site);
    let bundles: Vec<Bundle> =
        variants.iter().map(|run| site.run(run).stored.read()).try_collect()?;
    let runs = bundles.iter().collect_vec();
    let changes = Changes::among(&runs, site.smallest_change);
    let overall = compare(runs[0], runs[runs.len() - 1], site.smallest_change);
    let diff = Diff { baseline: runs[0], candidate: runs[runs.len() - 1], comparison: &overall };
    let answer = Answer::new(diff, series::answer(&runs, &changes, diff), &changes.all);
    let chart =
        changes.all.first().and_then(|lead| Evidence::new(&runs).series(&lead.row, &changes));
    let notes = notes_on(site, variants.iter().copied());
    let variant = |(run, name): (&&Record, String)| {
        let diff = links.diff(run).map(|link| Cell::new("against the first").link(Some(link)));
        vec![Cell::new(name), links.run_cell(run), diff.unwrap_or_default()]
    };
    let variants = variants.iter().zip(label::run_names(&runs)).map(variant);
    let title = format!("An experiment with {} variants", runs.len());
    let page = ExperimentPage {
        title: &title,
        notes,
        overall: ComparisonBody::new(&overall, answer, Vec::new(), ROOM),
        series: SeriesBody::new(&runs, &changes, &overall, chart),
        variants: Table::default().text(["Variant", "Run", "Diff"]).rows(variants).stacked(),
    };
    links.page(COMPARE, &title, page)
}
