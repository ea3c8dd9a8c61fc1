//! Each device across the versions of its runtime: a summary of all, and a page of every result.

mod across;

use anyhow::Result;
use askama::Template;
use itertools::Itertools;

use super::{Links, VERSIONS, settings};
use crate::analysis::group::group_by;
use crate::analysis::history::Series;
use crate::analysis::history::versions::{Lineage, Version, lineages};
use crate::analysis::problems::Kind;
use crate::bundle::SourceKind;
use crate::render::check::card;
use crate::render::html::parts::{Cell, ChartBlock, Table, Tag, caveat_tags, row_table, tally};
use crate::render::html::site::address;
use crate::render::html::site::model::Site;
use crate::wording::versions::{self as words, TOO_FEW_ROUNDS, name, title, warnings};
use crate::wording::{Answer, label};
use across::Across;

const CHARTS_IN_A_SUMMARY: usize = 6;
const CHARTS_ON_A_PAGE: usize = 12;
const MOST_SECTIONS: usize = 20;
const MOST_CELLS: usize = 14_000;

pub struct Versions<'a> {
    site: &'a Site<'a>,
    /// Those with two versions or more.
    compared: Vec<Lineage<'a>>,
    single: Vec<Lineage<'a>>,
}

#[derive(Template)]
#[template(path = "site/versions.html")]
struct Summary {
    answer: String,
    sections: Vec<Section>,
    others: Table,
}

#[derive(Template)]
#[template(path = "site/lineage.html")]
struct Section {
    /// Leads to the device's own page, unless this is it.
    link: Option<String>,
    title: String,
    tags: Vec<Tag>,
    answer: Answer,
    warnings: Vec<String>,
    problems: Table,
    accepted: Table,
    remarks: Table,
    versions: Table,
    charts: Vec<ChartBlock>,
    tables: Vec<Table>,
}

impl<'a> Versions<'a> {
    pub fn new(site: &'a Site) -> Self {
        let lineages = lineages(site.archive).into_iter();
        let (compared, single) = lineages.partition(|lineage| lineage.versions.len() > 1);
        Self { site, compared, single }
    }

    pub fn paths(&self) -> Vec<String> {
        [VERSIONS.into()].into_iter().chain(self.compared.iter().map(path)).collect()
    }

    pub fn render(&self) -> Result<Vec<String>> {
        let own_page = |lineage| {
            let links = Links::from_folder(self.site);
            links.page(VERSIONS, &title(lineage), Section::new(links, lineage, None))
        };
        [self.summary()].into_iter().chain(self.compared.iter().map(own_page)).collect()
    }

    fn summary(&self) -> Result<String> {
        let links = Links::from_top(self.site);
        let (shown, beyond) = self.compared.split_at(self.compared.len().min(MOST_SECTIONS));
        let other = |lineage: &Lineage| {
            let names =
                (0..lineage.versions.len()).map(|version| name(lineage, version)).join(", ");
            let link = (lineage.versions.len() > 1).then(|| path(lineage));
            vec![
                links.run_cell(lineage.latest()),
                Cell::new(names).link(link).note(warnings(lineage).join(" ")),
            ]
        };
        let page = Summary {
            answer: self.answer(),
            sections: shown.iter().map(|it| Section::new(links, it, Some(path(it)))).collect(),
            others: Table::default()
                .text(["Device", "Version"])
                .rows(beyond.iter().chain(&self.single).map(other))
                .at_most(1000),
        };
        links.page(VERSIONS, "Versions", page)
    }

    fn answer(&self) -> String {
        let changed = self.compared.iter().filter(|lineage| !lineage.changes.is_empty());
        let (real, unreal): (Vec<_>, Vec<_>) =
            changed.partition(|lineage| lineage.latest().head.source.kind == SourceKind::Measured);
        if !real.is_empty() {
            let devices = words::some_of(real.into_iter().map(words::subject), "other");
            return format!("Results change with the version on {devices}.");
        }
        let answer = if self.compared.is_empty() {
            "No device has run on two versions of its runtime yet."
        } else if !unreal.is_empty() {
            "Only simulated or imported results are found to change with the version."
        } else if self.compared.iter().any(|lineage| lineage.suspect.is_some()) {
            "No change with the version is certain, but some results look slower."
        } else if self.compared.iter().any(|lineage| lineage.is_judged) {
            "No result is found to change with the version."
        } else {
            TOO_FEW_ROUNDS
        };
        let mut versions = self.compared.iter().flat_map(|lineage| &lineage.versions);
        let has_failures = versions.any(|version| version.failing_cases() > 0);
        format!("{answer}{}", if has_failures { " Some cases fail, as shown below." } else { "" })
    }
}

fn path(lineage: &Lineage) -> String {
    let head = &lineage.latest().head;
    address::versions(&label::device_name(head), head)
}

impl Section {
    fn new(links: Links, lineage: &Lineage, link: Option<String>) -> Self {
        let latest = lineage.latest();
        let all = Across::all(lineage);
        let runs = lineage.versions.iter().flat_map(|version| &version.runs);
        let series = runs.filter_map(|run| links.site.series_of(run));
        let series = series.unique_by(|series| series.position).collect_vec();
        let is_headline =
            |across: &Across| latest.headline().any(|(metric, _)| metric == across.metric);
        let charted = all.iter().filter(|across| !across.changes.is_empty() || is_headline(across));
        let (most_charts, tables) = match link {
            Some(_) => (CHARTS_IN_A_SUMMARY, change_tables(lineage)),
            None => (CHARTS_ON_A_PAGE, result_tables(lineage, &all)),
        };
        let charts = charted.filter_map(|across| across.chart(links.site)).take(most_charts);
        Self {
            title: title(lineage),
            tags: caveat_tags(&latest.head),
            answer: words::answer(lineage),
            warnings: warnings(lineage),
            problems: open_problems(links, &series),
            accepted: accepted_problems(links, &series),
            remarks: settings::remarks(links, &series).closed(),
            versions: version_table(links, lineage),
            charts: charts.map(ChartBlock::new).collect(),
            tables,
            link,
        }
    }
}

/// What is regressed, broken or vanished now on the GPUs that ran these versions, whatever its cause.
fn open_problems(links: Links, series: &[&Series]) -> Table {
    let positions = series.iter().map(|it| it.position).counts();
    let mut problems = links.site.assessment.open_in(|it| positions.contains_key(&it.position));
    problems.retain(|it| matches!(it.kind(), Kind::Regressed | Kind::Broken | Kind::Vanished));
    let summary = format!("{} on these GPUs", label::count(problems.len(), "open problem"));
    card::table(&problems, |it| links.problem(it)).at_most(40).folded(summary).closed()
}

fn accepted_problems(links: Links, series: &[&Series]) -> Table {
    let positions = series.iter().map(|it| it.position).counts();
    let accepted = links.site.assessment.accepted.iter();
    let own = accepted
        .filter_map(|it| it.narrowed(|it| positions.contains_key(&it.position)))
        .collect_vec();
    let table = card::accepted_table(&own, links.site.config, |it| links.problem(it));
    table.at_most(40).folded(label::count(own.len(), "accepted problem")).closed()
}

fn version_table(links: Links, lineage: &Lineage) -> Table {
    let verdicts = lineage.changes.iter().map(|it| (it.change.at, it.change.row.verdict));
    let verdicts = verdicts.into_group_map();
    let row = |(at, version): (usize, &Version)| {
        let newest = version.newest();
        vec![
            Cell::new(name(lineage, at)).link(links.run(newest)).tags(caveat_tags(&newest.head)),
            Cell::default().tags(tally(verdicts.get(&at).into_iter().flatten().copied())),
            Cell::new(words::some_of(version.hosts(), "other")),
            Cell::new(version.runs.len().to_string()),
        ]
    };
    let table = Table::default().text(["Version", "Changed here", "Hosts"]).numbers(["Runs"]);
    table.rows(lineage.versions.iter().enumerate().map(row)).at_most(200).stacked()
}

/// For each version or range of versions, the worst of the results that changed there.
fn change_tables(lineage: &Lineage) -> Vec<Table> {
    let mut places = group_by(&lineage.changes, |it| (it.change.earliest, it.change.latest));
    places.sort_by_key(|&(range, _)| range);
    let most_rows = (100 / places.len().max(1)).clamp(1, 20);
    let tables = places.iter().map(|(_, changes)| {
        let rows = changes.iter().map(|change| &change.change.row).collect_vec();
        let summary = format!("Changed at {}", words::range(lineage, changes[0]));
        row_table(&rows, most_rows).folded(summary).closed()
    });
    tables.collect()
}

fn result_tables(lineage: &Lineage, all: &[Across]) -> Vec<Table> {
    let shown = all.iter().take(MOST_CELLS / (lineage.versions.len() + 5));
    let is_quiet = |across: &Across| across.changes.is_empty() && !across.fails();
    let groups = group_by(shown, |across| is_quiet(across).then_some(&across.metric.about.suite));
    let table = |(suite, results): (Option<&String>, Vec<&Across>)| {
        let versions = lineage.versions.iter().map(|version| version.name);
        let table = Table::default().text(["Result", "Changed at"]).numbers(versions);
        let table = table.rows(results.iter().map(|across| across.row()));
        let count = label::count(results.len(), "result");
        match suite {
            Some(suite) => table.folded(format!("{suite}: {count} with no change found")).closed(),
            None => table.caption("What changed or fails"),
        }
    };
    groups.into_iter().map(table).collect()
}
