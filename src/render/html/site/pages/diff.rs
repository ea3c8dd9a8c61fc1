//! The pages that compare runs: two, or the variants of an experiment.

use anyhow::Result;
use askama::Template;

use super::{COMPARE, Links, event};
use crate::analysis::compare::{Row, compare};
use crate::analysis::history::Record;
use crate::analysis::label;
use crate::analysis::onset::{Onset, onsets};
use crate::bundle::Bundle;
use crate::render::html::parts::{
    Cell, ChartBlock, ComparisonBody, Detail, Table, Tag, byline, caveat_tags, change_table,
    device_name, overlaid_charts, overlays,
};
use crate::render::html::site::model::{Run, Site};

const MOST_CHARTS: usize = 12;
const MOST_ROWS: usize = 3000;

#[derive(Template)]
#[template(path = "site/diff.html")]
struct DiffPage<'a> {
    title: &'a str,
    sides: [Side; 2],
    picker: String,
    body: ComparisonBody<'a>,
}

struct Side {
    role: &'static str,
    name: String,
    link: Option<String>,
    tags: Vec<Tag>,
}

#[derive(Template)]
#[template(path = "site/experiment.html")]
struct ExperimentPage<'a> {
    title: &'a str,
    answer: String,
    variants: Table,
    charts: Vec<ChartBlock>,
    onsets: Vec<(&'a str, Table)>,
}

/// `bundle` is the candidate's, which the caller has at hand.
pub fn render(site: &Site, baseline: &Run, candidate: &Run, bundle: &Bundle) -> Result<String> {
    let links = Links::from_folder(site);
    let before = baseline.stored.read()?;
    let comparison = compare(&before, bundle, site.smallest_change);
    let side = |role, run: &Run| Side {
        role,
        name: format!("{} · {}", device_name(run.head), byline(run.head)),
        link: links.run(&run.stored.record),
        tags: caveat_tags(run.head),
    };
    let names = label::run_names(&[&before, bundle]);
    let title = format!("{} against {}", names[1], names[0]);
    let page = DiffPage {
        title: &title,
        sides: [side("Baseline", baseline), side("Candidate", candidate)],
        picker: links.picker(&baseline.stored.record, &candidate.stored.record),
        body: ComparisonBody::new(&before, bundle, &comparison, Detail::Brief),
    };
    links.page(COMPARE, &title, page)
}

pub fn render_experiment(site: &Site, variants: &[&Record]) -> Result<String> {
    let links = Links::from_folder(site);
    let bundles =
        variants.iter().map(|run| site.run(run).stored.read()).collect::<Result<Vec<_>>>()?;
    let onsets = onsets(&bundles, site.smallest_change);
    let bundles: Vec<&Bundle> = bundles.iter().collect();
    let names = label::run_names(&bundles);
    let changed: Vec<_> =
        onsets.iter().zip(&names[1..]).filter(|(onset, _)| !onset.rows.is_empty()).collect();

    let counts = changed
        .iter()
        .map(|(onset, name)| format!("{} at {name}", label::count(onset.rows.len(), "result")));
    let answer = match label::list(&counts.collect::<Vec<_>>()) {
        counts if counts.is_empty() => format!("No variant is found to differ from {}.", names[0]),
        counts => {
            let (row, name) = (&changed[0].0.rows[0], changed[0].1);
            let result =
                variants.iter().find_map(|variant| variant.about(&row.id)).map(label::result);
            let worst = event::describe(row, result, &format!(" at {name}"));
            format!("{worst} First to differ from {}: {counts}.", names[0])
        }
    };
    let variant = |(run, name): (&&Record, &String)| {
        let diff = links.diff(run).map(|link| Cell::new("against the first").link(Some(link)));
        vec![Cell::new(name), links.run_cell(run), diff.unwrap_or_default()]
    };
    let table = |onset: &Onset| {
        let about = |row: &Row| variants.iter().find_map(|variant| variant.about(&row.id));
        change_table(&onset.rows.iter().collect::<Vec<_>>(), about)
            .at_most(MOST_ROWS / changed.len())
    };
    let changes: Vec<_> = onsets.iter().flat_map(|onset| &onset.rows).collect();
    let charts = overlaid_charts(&overlays(&bundles), &changes, Detail::Brief);
    let title = format!("An experiment with {} variants", variants.len());
    let page = ExperimentPage {
        title: &title,
        answer,
        variants: Table::default()
            .text(["Variant", "Run", "Diff"])
            .rows(variants.iter().zip(&names).map(variant)),
        charts: charts.into_iter().take(MOST_CHARTS).map(ChartBlock::new).collect(),
        onsets: changed.iter().map(|(onset, name)| (name.as_str(), table(onset))).collect(),
    };
    links.page(COMPARE, &title, page)
}
