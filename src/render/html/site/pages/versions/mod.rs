//! Each device across the versions of its runtime: a summary of all, and a page of every metric.

mod across;

use anyhow::Result;
use askama::Template;

use super::{Links, VERSIONS, event};
use crate::analysis::compare::Row;
use crate::analysis::group::group_by;
use crate::analysis::history::versions::{Lineage, Version, lineages};
use crate::analysis::label;
use crate::bundle::{Runtime, SourceKind};
use crate::chart::Palette;
use crate::render::html::parts::{
    Cell, ChartBlock, Table, Tag, caveat_tags, change_table, device_name, tally,
};
use crate::render::html::site::address;
use crate::render::html::site::model::Site;
use across::Across;

/// On the summary, for each device; and on a device's own page.
const MOST_CHARTS: (usize, usize) = (6, 24);
const MOST_SECTIONS: usize = 20;
const MOST_CELLS: usize = 14_000;
const NAMED_DIFFERENCES: usize = 4;
const TOO_FEW_ROUNDS: &str = "No figure has the rounds for a verdict in two versions.";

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
    answer: String,
    warnings: Vec<String>,
    versions: Table,
    charts: Vec<ChartBlock>,
    tables: Vec<Table>,
}

impl<'a> Versions<'a> {
    pub fn new(site: &'a Site) -> Self {
        let lineages = lineages(&site.archive.records(), site.smallest_change).into_iter();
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
            let names: Vec<_> =
                lineage.versions.iter().map(|version| name(lineage, version)).collect();
            let link = (names.len() > 1).then(|| path(lineage));
            vec![
                links.run_cell(lineage.latest()),
                Cell::new(names.join(", ")).link(link).note(warnings(lineage).join(" ")),
            ]
        };
        let sections: Vec<Section> =
            shown.iter().map(|lineage| Section::new(links, lineage, Some(path(lineage)))).collect();
        let changed = self.compared.iter().filter(|lineage| changes(lineage).next().is_some());
        let (real, unreal): (Vec<_>, Vec<_>) =
            changed.partition(|lineage| lineage.latest().head.source.kind == SourceKind::Measured);
        let answer = match (real.len(), unreal.len()) {
            _ if self.compared.is_empty() => {
                "No device has run on two versions of its runtime yet.".into()
            }
            (0, 0) if !self.compared.iter().any(|lineage| lineage.is_judged) => {
                TOO_FEW_ROUNDS.into()
            }
            (0, 0) => "No result is found to change with the version.".into(),
            (0, _) => {
                "Only simulated or imported results are found to change with the version.".into()
            }
            _ => {
                let names: Vec<_> =
                    real.iter().map(|lineage| device_name(&lineage.latest().head)).collect();
                format!("Results change with the version on {}.", label::list(&names))
            }
        };
        let page = Summary {
            answer,
            sections,
            others: Table::default()
                .text(["Device", "Version"])
                .rows(beyond.iter().chain(&self.single).map(other))
                .at_most(1000),
        };
        links.page(VERSIONS, "Versions", page)
    }
}

fn path(lineage: &Lineage) -> String {
    let head = &lineage.latest().head;
    address::versions(&device_name(head), head)
}

fn title(lineage: &Lineage) -> String {
    let head = &lineage.latest().head;
    let platform = label::runtime(&Runtime { version: None, ..head.runtime.clone() });
    format!("{} by {} version", device_name(head), platform.unwrap_or("runtime".into()))
}

/// `ROCm 7.2`.
fn name(lineage: &Lineage, version: &Version) -> String {
    let runtime =
        Runtime { version: Some(version.name.into()), ..lineage.latest().head.runtime.clone() };
    label::runtime(&runtime).unwrap_or_default()
}

/// Every change, with the position of its version.
fn changes<'a>(lineage: &'a Lineage) -> impl Iterator<Item = (usize, &'a Row)> {
    let versions = lineage.versions.iter().enumerate();
    versions.flat_map(|(index, version)| version.changes.iter().map(move |row| (index, row)))
}

fn warnings(lineage: &Lineage) -> Vec<String> {
    let local = format!(
        "Left out: {} with a locally built library.",
        label::count(lineage.local_builds, "run")
    );
    let mut others = lineage.other_differences();
    if others.len() > NAMED_DIFFERENCES + 1 {
        let rest = others.split_off(NAMED_DIFFERENCES);
        others.push(label::count(rest.len(), "other fact"));
    }
    let differing = format!(
        "A change may have another cause than the version: {} changed too.",
        label::list(&others)
    );
    let warnings = [
        (
            lineage.latest().head.source.kind == SourceKind::Simulated,
            "These runs are simulated: their times are the simulator's, not a real GPU's.",
        ),
        (
            lineage.hosts_differ(),
            "The hosts differ too, so a change may be the host's and not the version's.",
        ),
        (!others.is_empty() && !lineage.hosts_differ(), &differing),
        (lineage.local_builds > 0, &local),
    ];
    warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.into()).collect()
}

impl Section {
    fn new(links: Links, lineage: &Lineage, link: Option<String>) -> Self {
        let (latest, all) = (lineage.latest(), Across::all(lineage));
        let is_headline =
            |across: &Across| latest.headline().any(|(metric, _)| metric == across.metric);
        let charted = all.iter().filter(|across| across.worst().is_some() || is_headline(across));
        let colour = links.site.series_of(latest).map_or(Palette::Muted, |series| series.colour());
        let charts = charted.filter_map(|across| across.chart(lineage, colour));
        let answer = match all.first().and_then(|across| Some((across.metric, across.worst()?))) {
            Some((metric, (index, row))) => {
                let place = format!(" at {}", name(lineage, &lineage.versions[index]));
                event::describe(row, Some(label::result(&metric.about)), &place)
            }
            None if !lineage.is_judged => TOO_FEW_ROUNDS.into(),
            None => format!(
                "No result is found to differ from {}.",
                name(lineage, &lineage.versions[0])
            ),
        };
        Self {
            title: title(lineage),
            tags: caveat_tags(&latest.head),
            answer,
            warnings: warnings(lineage),
            versions: version_table(links, lineage),
            charts: charts
                .take(if link.is_some() { MOST_CHARTS.0 } else { MOST_CHARTS.1 })
                .map(ChartBlock::new)
                .collect(),
            tables: if link.is_some() {
                onset_tables(lineage)
            } else {
                metric_tables(lineage, &all)
            },
            link,
        }
    }
}

fn version_table(links: Links, lineage: &Lineage) -> Table {
    let row = |version: &Version| {
        let newest = version.newest();

        vec![
            Cell::new(name(lineage, version))
                .link(links.run(newest))
                .tags(caveat_tags(&newest.head)),
            Cell::default().tags(tally(version.changes.iter().map(|row| row.verdict))),
            Cell::new(newest.head.host.clone().unwrap_or_default()),
            Cell::new(version.runs.len().to_string()),
        ]
    };
    let table = Table::default().text(["Version", "Changed here", "Host"]).numbers(["Runs pooled"]);
    table.rows(lineage.versions.iter().map(row)).at_most(200)
}

/// For each version, the worst of the results that changed there.
fn onset_tables(lineage: &Lineage) -> Vec<Table> {
    let changed = lineage.versions.iter().filter(|version| !version.changes.is_empty());
    let rows = (100 / changed.clone().count().max(1)).min(20);
    let table = |version: &Version| {
        let about = |row: &Row| version.runs.iter().find_map(|run| run.about(&row.id));
        let table = change_table(&version.changes.iter().collect::<Vec<_>>(), about);
        table.at_most(rows).folded(format!("Changed at {}", name(lineage, version))).closed()
    };
    changed.map(table).collect()
}

fn metric_tables(lineage: &Lineage, all: &[Across]) -> Vec<Table> {
    let shown = all.iter().take(MOST_CELLS / (lineage.versions.len() + 5));
    let groups =
        group_by(shown, |across| across.worst().is_none().then_some(&across.metric.about.suite));
    let table = |(suite, metrics): (Option<&String>, Vec<&Across>)| {
        let table = Table::default()
            .text(["Result", "Changed at"])
            .numbers(lineage.versions.iter().map(|v| v.name));
        let table = table.rows(metrics.iter().map(|across| across.row(lineage)));
        match suite {
            Some(suite) => table
                .folded(format!(
                    "{suite}: {} with no change found",
                    label::count(metrics.len(), "result")
                ))
                .closed(),
            None => table.caption("What changed, each against its level until then"),
        }
    };
    groups.into_iter().map(table).collect()
}
