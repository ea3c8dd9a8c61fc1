//! The latest run of each model of device, side by side.

use std::collections::HashMap;

use anyhow::Result;
use askama::Template;

use super::{DEVICES, Links};
use crate::analysis::figure::Figure;
use crate::analysis::group::group_by;
use crate::analysis::history::{Metric, Reading, Record, latest};
use crate::analysis::label;
use crate::analysis::series::DeviceIdentity;
use crate::bundle::{Better, SourceKind};
use crate::catalog;
use crate::chart::plan::{self, names};
use crate::chart::{BarRow, Bars, Chart, Limit, Palette, Plot, Spread};
use crate::config::is_web_link;
use crate::render::html::parts::{Cell, ChartBlock, Table, device_name};
use crate::render::html::site::model::Site;
use crate::units;

const MOST_DEVICES: usize = 24;
const MOST_CHARTS: usize = 18;
const MOST_CELLS: usize = 12_000;

#[derive(Template)]
#[template(path = "site/devices.html")]
struct DevicesPage {
    answer: String,
    hosts_differ: bool,
    measured: Lineup,
    imported: Lineup,
    simulated: usize,
}

struct Lineup {
    runs: Table,
    charts: Vec<ChartBlock>,
    shares: Vec<ChartBlock>,
    tables: Vec<Table>,
}

struct Device<'a> {
    run: &'a Record,
    name: String,
    colour: Palette,
    readings: HashMap<&'a Metric, &'a Reading>,
}

pub fn render(site: &Site) -> Result<String> {
    let (links, records) = (Links::from_top(site), site.archive.records());
    let measured = devices(site, &records, SourceKind::Measured);
    let imported = devices(site, &records, SourceKind::Imported);
    let mut shared = metrics(&imported);
    shared.retain(|metric| {
        !metric.about.params.contains_key("from") && values(&imported, metric).count() > 1
    });
    let page = DevicesPage {
        answer: answer(&measured, site.smallest_change),
        hosts_differ: measured
            .iter()
            .any(|device| device.run.head.host != measured[0].run.head.host),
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
            colour: site.series_of(run).map_or(
                if kind == SourceKind::Imported {
                    Palette::Muted
                } else {
                    Palette::Series(site.series.len() + index)
                },
                |series| series.colour(),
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
    Figure { result: &reading.result(metric), value: reading.value? }.share_of_ceiling()
}

/// A device whose every round is better than every round of any other, by a change that matters.
struct Lead<'a> {
    device: &'a str,
    metric: &'a Metric,
    /// Its value, and the next best.
    values: [f64; 2],
}

impl<'a> Lead<'a> {
    fn of(devices: &'a [Device], metric: &'a Metric, smallest_change: f64) -> Option<Self> {
        let mut ranked: Vec<_> = values(devices, metric).collect();
        ranked.sort_by(|a, b| (metric.sign() * a.2).total_cmp(&(metric.sign() * b.2)));
        let [(device, best, first), (_, next, second), ..] = ranked[..] else { return None };
        let [best, next] =
            [Spread::among(first, &best.medians), Spread::among(second, &next.medians)];
        let lead = Self { device: &device.name, metric, values: [first, second] };
        let is_clear = best.high < next.low || next.high < best.low;
        (is_clear && lead.size() > smallest_change.ln_1p()).then_some(lead)
    }

    fn size(&self) -> f64 {
        (self.values[0] / self.values[1]).ln().abs()
    }
}

/// Names the device that leads most often, and its widest lead.
fn answer(devices: &[Device], smallest_change: f64) -> String {
    let mut shared = headline(devices);
    shared.retain(|metric| {
        !catalog::is_control(&metric.about.suite) && values(devices, metric).count() > 1
    });
    let leads = shared.iter().filter_map(|metric| Lead::of(devices, metric, smallest_change));
    let most = group_by(leads, |lead| lead.device).into_iter().max_by_key(|(_, leads)| leads.len());
    let won = most.map(|(_, leads)| leads).unwrap_or_default();
    match (devices, won.iter().max_by(|a, b| a.size().total_cmp(&b.size()))) {
        ([], _) => "No device has been measured yet.".into(),
        ([only], _) => format!("One device has been measured so far: {}.", only.name),
        _ if shared.is_empty() => "The devices have no headline figure in common.".into(),
        (_, None) => "No device clearly leads in any headline figure.".into(),
        (_, Some(Lead { device, metric, values })) => format!(
            "{device} leads in {} of {}. {} differs most: {} against {}.",
            won.len(),
            label::count(shared.len(), "headline figure"),
            label::result(&metric.about),
            units::quantity(values[0], metric.unit()),
            units::significant(values[1]),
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
            let key = (source.kind == SourceKind::Measured).then_some(device.colour);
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
            charts: charted().map(|metric| ChartBlock::new(absolute(devices, metric))).collect(),
            shares: charted()
                .filter_map(|metric| Some(ChartBlock::new(relative(devices, metric)?)))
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
        bars: vec![(device.colour, Spread::among(value, &reading.medians))],
        limit: plan::limit(&reading.result(metric)),
    };
    let rows = values(devices, metric).take(MOST_DEVICES).map(row).collect();
    bars(metric, names::unit(&metric.about), names::direction(&metric.about), rows)
}

fn relative(devices: &[Device], metric: &Metric) -> Option<Chart> {
    let name = if metric.about.better == Some(Better::Lower) { "floor" } else { "ceiling" };
    let row = |(device, reading, _): (&Device, &Reading, f64)| {
        let bars = vec![(device.colour, Spread::exact(100.0 * share(metric, reading)?))];
        let label = format!("{name} {}", units::quantity(reading.ceiling?, metric.unit()));
        Some(BarRow {
            label: device.name.clone(),
            bars,
            limit: Some(Limit { value: 100.0, label }),
        })
    };
    let rows: Vec<BarRow> = values(devices, metric).take(MOST_DEVICES).filter_map(row).collect();
    (!rows.is_empty())
        .then(|| bars(metric, "% of the best possible".into(), "higher is better", rows))
}
