//! The latest run of each model of device, side by side.

use std::collections::HashMap;

use anyhow::Result;
use askama::Template;

use super::{DEVICES, Links};
use crate::analysis::figure::Figure as Measured;
use crate::analysis::group::group_by;
use crate::analysis::history::{Metric, Reading, Record};
use crate::analysis::label;
use crate::analysis::series::DeviceIdentity;
use crate::bundle::{Better, SourceKind};
use crate::chart::plan::{self, names};
use crate::chart::{BarRow, Bars, Chart, Ink, Limit, Plot, Spread};
use crate::config::is_web_link;
use crate::render::html::parts::{Cell, Figure, Table, device_name};
use crate::render::html::site::model::{Site, latest};
use crate::units;

const MOST_DEVICES: usize = 24;
const MOST_CHARTS: usize = 18;
const MOST_CELLS: usize = 12_000;

#[derive(Template)]
#[template(path = "site/devices.html")]
struct DevicesPage {
    answer: String,
    measured: Lineup,
    imported: Lineup,
    simulated: usize,
}

struct Lineup {
    runs: Table,
    charts: Vec<Figure>,
    shares: Vec<Figure>,
    tables: Vec<Table>,
}

struct Device<'a> {
    run: &'a Record,
    name: String,
    ink: Ink,
    readings: HashMap<&'a Metric, &'a Reading>,
}

pub fn render(site: &Site) -> Result<String> {
    let (links, records) = (Links::from_top(site), site.records());
    let measured = devices(site, &records, SourceKind::Measured);
    let imported = devices(site, &records, SourceKind::Imported);
    let mut shared = metrics(&imported);
    shared.retain(|metric| {
        !metric.about.params.contains_key("from") && values(&imported, metric).count() > 1
    });
    let page = DevicesPage {
        answer: answer(&measured),
        measured: Lineup::new(links, &measured, &headline(&measured)).with_tables(&measured),
        imported: Lineup::new(links, &imported, &shared),
        simulated: records
            .iter()
            .filter(|run| run.head.source.kind == SourceKind::Simulated)
            .count(),
    };
    links.page(DEVICES, "Devices", page)
}

/// The latest run of each model; and of each tool, since each measures other things.
fn devices<'a>(site: &Site, records: &[&'a Record], kind: SourceKind) -> Vec<Device<'a>> {
    let mut runs: Vec<&Record> =
        records.iter().copied().filter(|run| run.head.source.kind == kind).collect();
    if kind == SourceKind::Measured && runs.iter().any(|run| run.head.device.name.is_some()) {
        runs.retain(|run| run.head.device.name.is_some());
    }
    let models = group_by(runs, |run| {
        let tool =
            (kind == SourceKind::Imported).then_some((&run.head.source.tool, &run.head.source.url));
        (DeviceIdentity::of(&run.head.device), tool)
    });
    let device = |(index, (_, runs)): (usize, (_, Vec<&'a Record>))| {
        // A later variant of an experiment may have been slowed on purpose.
        let plain = runs
            .iter()
            .copied()
            .filter(|run| run.head.experiment.as_ref().is_none_or(|e| e.index == 0));
        let outside =
            latest(plain.clone().filter(|run| run.head.experiment.is_none() && run.head.is_full()));
        let run = outside.or_else(|| latest(plain)).or_else(|| latest(runs.iter().copied()))?;
        let caveats = label::caveats(&run.head).into_iter().map(String::from);
        Some(Device {
            run,
            name: [device_name(&run.head)]
                .into_iter()
                .chain(caveats)
                .collect::<Vec<_>>()
                .join(", "),
            ink: site.series_of(run).map_or(
                if kind == SourceKind::Imported {
                    Ink::Muted
                } else {
                    Ink::Series(site.series.len() + index)
                },
                |series| series.ink,
            ),
            readings: run.results.iter().map(|(metric, reading)| (metric, reading)).collect(),
        })
    };
    models.into_iter().enumerate().filter_map(device).collect()
}

fn metrics<'a>(devices: &[Device<'a>]) -> Vec<&'a Metric> {
    distinct(devices.iter().flat_map(|device| &device.run.results))
}

fn headline<'a>(devices: &[Device<'a>]) -> Vec<&'a Metric> {
    distinct(devices.iter().flat_map(|device| device.run.headline()))
}

fn distinct<'a>(results: impl Iterator<Item = &'a (Metric, Reading)>) -> Vec<&'a Metric> {
    let measured = results.filter(|(_, reading)| reading.value.is_some());
    group_by(measured, |(metric, _)| metric).into_iter().map(|(metric, _)| metric).collect()
}

/// The devices that measured `metric`, with what they got.
fn values<'a>(
    devices: &'a [Device],
    metric: &'a Metric,
) -> impl Iterator<Item = (&'a Device<'a>, &'a Reading, f64)> {
    devices.iter().filter_map(move |device| {
        let reading = device.readings.get(metric)?;
        Some((device, *reading, reading.value?))
    })
}

fn share(metric: &Metric, reading: &Reading) -> Option<f64> {
    Measured { result: &reading.result(metric), value: reading.value? }.share_of_ceiling()
}

/// Names the device that leads most often, and its widest lead.
fn answer(devices: &[Device]) -> String {
    let leads = headline(devices)
        .into_iter()
        .filter(|metric| metric.about.suite != "host")
        .filter_map(|metric| {
            let mut ranked: Vec<_> =
                values(devices, metric).map(|(device, _, value)| (device, value)).collect();
            ranked.sort_by(|a, b| (metric.sign() * a.1).total_cmp(&(metric.sign() * b.1)));
            let [(best, first), (_, second), ..] = ranked[..] else { return None };
            Some((&best.name, metric, first, second))
        });
    let leads: Vec<_> = leads.collect();
    let winner = group_by(&leads, |lead| lead.0).into_iter().max_by_key(|(_, leads)| leads.len());
    let gap = |lead: &(_, _, f64, f64)| (lead.2 / lead.3).ln().abs();
    let widest = winner.and_then(|(_, won)| {
        Some((won.len(), *won.into_iter().max_by(|a, b| gap(a).total_cmp(&gap(b)))?))
    });
    match (devices, widest) {
        ([], _) => "No device has been measured yet.".into(),
        ([only], _) => format!("One device has been measured so far: {}.", only.name),
        (_, None) => "The devices have no headline figure in common.".into(),
        (_, Some((won, (name, metric, first, second)))) => format!(
            "{name} leads in {won} of {}. Its widest lead: {}, {} against {}.",
            label::count(leads.len(), "headline figure"),
            label::result(&metric.about),
            units::quantity(first, metric.unit()),
            units::significant(second),
        ),
    }
}

impl Lineup {
    fn new(links: Links, devices: &[Device], charted: &[&Metric]) -> Self {
        let run = |device: &Device| {
            let source = &device.run.head.source;
            let url = source.url.clone().unwrap_or_default();
            let tool = source.tool.clone().filter(|_| source.kind == SourceKind::Imported);
            let published = if is_web_link(&url) {
                Cell::new("published figures").link(Some(url))
            } else {
                Cell::new(url)
            };
            let key = (source.kind == SourceKind::Measured).then_some(device.ink);
            vec![
                links.run_cell(device.run).key(key),
                Cell::new(tool.unwrap_or_default()),
                published,
            ]
        };
        let charted = || charted.iter().take(MOST_CHARTS);
        Self {
            runs: Table::default()
                .text(["Run", "Tool", "Source"])
                .rows(devices.iter().map(run))
                .at_most(1000),
            charts: charted().map(|metric| Figure::new(absolute(devices, metric))).collect(),
            shares: charted()
                .filter_map(|metric| Some(Figure::new(relative(devices, metric)?)))
                .collect(),
            tables: Vec::new(),
        }
    }

    fn with_tables(self, devices: &[Device]) -> Self {
        let devices = &devices[..devices.len().min(MOST_DEVICES)];
        let row = |metric: &Metric| {
            let cell = |device: &Device| {
                let reading = device.readings.get(metric)?;
                let share = share(metric, reading)
                    .map(|share| format!("{} of its limit", units::percent(share)));
                Some(Cell::quantity(reading.value, metric.unit()).note(share.unwrap_or_default()))
            };
            let name =
                Cell::new(label::result(&metric.about)).note(names::direction(&metric.about));
            [name]
                .into_iter()
                .chain(devices.iter().map(|device| cell(device).unwrap_or_default()))
                .collect()
        };
        let table = |(suite, metrics): (&String, Vec<&Metric>)| {
            let summary = format!("{suite}: {}", label::count(metrics.len(), "result"));
            let table = Table::default()
                .text(["Result"])
                .numbers(devices.iter().map(|device| &device.name));
            table.rows(metrics.into_iter().map(row)).folded(summary).closed()
        };
        let metrics = metrics(devices).into_iter().take(MOST_CELLS / (devices.len() + 3));
        Self {
            tables: group_by(metrics, |metric| &metric.about.suite)
                .into_iter()
                .map(table)
                .collect(),
            ..self
        }
    }
}

fn bars(metric: &Metric, unit: String, note: &str, rows: Vec<BarRow>) -> Chart {
    let plot = Plot::Bars(Bars { unit, rows, legend: Vec::new() });
    Chart { title: label::result(&metric.about), note: note.into(), plot }
}

fn absolute(devices: &[Device], metric: &Metric) -> Chart {
    let row = |(device, reading, value): (&Device, &Reading, f64)| BarRow {
        label: device.name.clone(),
        bars: vec![(device.ink, Spread::among(value, &reading.medians))],
        limit: plan::limit(&reading.result(metric)),
    };
    let rows = values(devices, metric).take(MOST_DEVICES).map(row).collect();
    bars(metric, names::unit(&metric.about), names::direction(&metric.about), rows)
}

fn relative(devices: &[Device], metric: &Metric) -> Option<Chart> {
    let name = if metric.about.better == Some(Better::Lower) { "floor" } else { "ceiling" };
    let row = |(device, reading, _): (&Device, &Reading, f64)| {
        let bars = vec![(device.ink, Spread::exact(100.0 * share(metric, reading)?))];
        let label = format!("{name} {}", units::quantity(reading.ceiling?, metric.unit()));
        Some(BarRow {
            label: device.name.clone(),
            bars,
            limit: Some(Limit { value: 100.0, label }),
        })
    };
    let rows: Vec<BarRow> = values(devices, metric).take(MOST_DEVICES).filter_map(row).collect();
    (!rows.is_empty()).then(|| bars(metric, format!("% of its {name}"), "higher is better", rows))
}
