//! The GPUs of each model, ranked, with the outliers and their likely cause on top.

use anyhow::Result;
use askama::Template;

use super::{FLEET, Links};
use crate::analysis::group::group_by;
use crate::analysis::history::fleet::{Fleet, Member, SMALLEST_FLEET};
use crate::analysis::label;
use crate::analysis::series::DeviceIdentity;
use crate::chart::plan::names;
use crate::chart::{Chart, Palette, Plot, Ridge, Ridges};
use crate::render::html::parts::{Cell, ChartBlock, Table, Tone, caveat_tags, device_name, place};
use crate::render::html::site::model::Site;
use crate::units;

/// Over all models. A ranking starts with the worst, so what is cut off is sound.
const MOST_ROWS: usize = 2500;
const MOST_MODELS: usize = 20;
const RANKED_FIGURES: usize = 5;

#[derive(Template)]
#[template(path = "site/fleet.html")]
struct FleetPage {
    answer: String,
    models: Vec<Model>,
}

struct Model {
    name: String,
    summary: String,
    outliers: Table,
    charts: Vec<ChartBlock>,
    hosts: Table,
    gpus: Table,
}

pub fn render(site: &Site) -> Result<String> {
    let links = Links::from_top(site);
    let gpus =
        site.series.iter().map(|series| series.latest).filter(|run| run.head.device.name.is_some());
    let mut models = group_by(gpus, |run| DeviceIdentity::of(&run.head.device));
    models.retain(|(_, runs)| runs.len() > 1);
    models.sort_by_key(|(_, runs)| std::cmp::Reverse(runs.len()));
    let fleets: Vec<Fleet> =
        models.iter().take(MOST_MODELS).map(|(_, runs)| Fleet::new(runs)).collect();

    let total: usize = fleets.iter().map(|fleet| fleet.members.len()).sum();
    let outliers: usize = fleets.iter().map(|fleet| fleet.outliers().len()).sum();
    let worst = fleets.iter().find_map(|fleet| Some((fleet, fleet.outliers().first()?)));
    let gpus = label::count(total, "GPU");
    let answer = match worst {
        _ if total == 0 => {
            "No model has been measured on two GPUs yet, so there is no fleet to rank.".into()
        }
        None => format!("None of the {gpus} stands out from the others of its model."),
        Some((fleet, member)) => {
            let verb = if outliers == 1 { "stands" } else { "stand" };
            format!(
                "{outliers} of {gpus} {verb} out. {}: {}.",
                place(&member.run.head),
                complaint(fleet, member)
            )
        }
    };
    let model =
        |fleet: &Fleet| Model::new(links, fleet, (MOST_ROWS * fleet.members.len()).div_ceil(total));
    links.page(FLEET, "Fleet", FleetPage { answer, models: fleets.iter().map(model).collect() })
}

/// `26.0 GB/s against the fleet's 53.0; its link is x8`.
fn complaint(fleet: &Fleet, member: &Member) -> String {
    let failure =
        member.failures.first().map(|metric| format!("{} fails", label::result(&metric.about)));
    let shortfall = member.shortfalls.first().and_then(|&index| {
        let yardstick = &fleet.yardsticks[index];
        let value = units::quantity(member.values[index]?, yardstick.metric.unit());
        Some(format!("{value} against the fleet's {}", units::significant(yardstick.median)))
    });
    failure
        .into_iter()
        .chain(shortfall)
        .chain(member.causes.iter().cloned())
        .collect::<Vec<_>>()
        .join("; ")
}

fn score(member: &Member) -> Cell {
    let score = member.score.map(|score| format!("{:.1}%", score * 100.0));
    Cell::new(score.unwrap_or_default()).tone(if member.is_outlier() {
        Tone::Bad
    } else {
        Tone::Plain
    })
}

impl Model {
    fn new(links: Links, fleet: &Fleet, rows: usize) -> Self {
        let hosts = group_by(&fleet.members, |member| &member.run.head.host);
        let mut summary = format!(
            "{} in {}.",
            label::count(fleet.members.len(), "GPU"),
            label::count(hosts.len(), "host")
        );
        if fleet.members.len() < SMALLEST_FLEET {
            summary += &format!(" It takes {SMALLEST_FLEET} to name an outlier.");
        }
        let name = |member: &Member| {
            let tags = caveat_tags(&member.run.head);
            Cell::new(place(&member.run.head)).link(links.run(member.run)).tags(tags)
        };
        let host = |(host, members): (&Option<String>, Vec<&Member>)| {
            let outliers = members.iter().filter(|member| member.is_outlier()).count();
            let name = Cell::new(host.as_deref().unwrap_or("unknown host"));
            vec![
                name,
                Cell::new(members.len().to_string()),
                Cell::new(outliers.to_string()),
                score(members[0]),
            ]
        };
        let ranked = &fleet.yardsticks[..fleet.yardsticks.len().min(RANKED_FIGURES)];
        let gpu = |member: &Member| {
            let figures = ranked.iter().zip(&member.values).enumerate().map(
                |(index, (yardstick, &value))| {
                    let tone =
                        if member.shortfalls.contains(&index) { Tone::Bad } else { Tone::Plain };
                    Cell::quantity(value, yardstick.metric.unit()).tone(tone)
                },
            );
            [name(member), score(member)].into_iter().chain(figures).collect()
        };
        let outlier = |member: &Member| {
            let short = member
                .shortfalls
                .iter()
                .map(|&index| label::result(&fleet.yardsticks[index].metric.about));
            let short: Vec<String> = short.collect();
            let others = short.get(1..).filter(|others| !others.is_empty());
            let others = others.map(|others| format!("and {} more", others.len()));
            let figure = Cell::new(short.first().cloned().unwrap_or_default())
                .note(others.unwrap_or_default());
            let unexplained = if member.causes.is_empty() {
                "nothing that was recorded sets it apart"
            } else {
                ""
            };
            vec![name(member), Cell::new(complaint(fleet, member)).note(unexplained), figure]
        };
        let gpus = Table::default()
            .text(["GPU"])
            .numbers(["Score"])
            .numbers(ranked.iter().map(|y| label::result(&y.metric.about)));
        let by_host =
            Table::default().text(["Host"]).numbers(["GPUs", "Outliers", "Score of its worst"]);
        let outliers = Table::default().text(["Outlier", "Finding and likely cause", "ChartBlock"]);
        Self {
            name: device_name(&fleet.members[0].run.head),
            summary,
            outliers: outliers
                .rows(fleet.outliers().iter().map(outlier))
                .at_most(rows.max(300) / 3)
                .collapsible(),
            charts: (0..fleet.yardsticks.len())
                .filter(|&index| fleet.yardsticks[index].is_headline)
                .take(12)
                .map(|index| ChartBlock::new(chart(fleet, index)))
                .collect(),
            hosts: by_host
                .rows(hosts.into_iter().map(host))
                .at_most(rows)
                .folded("Hosts, the worst first"),
            gpus: gpus
                .rows(fleet.members.iter().map(gpu))
                .at_most(rows)
                .folded("GPUs, the worst first"),
        }
    }
}

/// The sound GPUs as a histogram, or as marks where they are few, above the outliers.
fn chart(fleet: &Fleet, index: usize) -> Chart {
    let yardstick = &fleet.yardsticks[index];
    let (outliers, sound): (Vec<&Member>, Vec<&Member>) =
        fleet.members.iter().partition(|m| m.shortfalls.contains(&index));
    let values = |members: &[&Member]| {
        members.iter().filter_map(|member| member.values[index]).collect::<Vec<_>>()
    };
    let (outliers, sound) = (values(&outliers), values(&sound));
    let mut ridges = vec![Ridge {
        label: label::count(sound.len(), "GPU"),
        colour: Palette::Series(0),
        marks: if sound.len() < Ridge::FEWEST_FOR_HISTOGRAM { sound.clone() } else { Vec::new() },
        samples: sound,
        figures: vec![("median", yardstick.median)],
    }];
    if !outliers.is_empty() {
        let label = label::count(outliers.len(), "outlier");
        ridges.push(Ridge {
            label,
            colour: Palette::Bad,
            samples: Vec::new(),
            marks: outliers,
            figures: Vec::new(),
        });
    }
    let about = &yardstick.metric.about;
    Chart {
        title: label::result(about),
        note: names::direction(about).into(),
        plot: Plot::Ridges(Ridges { unit: names::unit(about), ridges }),
    }
}
