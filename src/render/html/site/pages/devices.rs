//! The models of device, side by side.

use anyhow::Result;
use askama::Template;
use itertools::Itertools;

use super::{DEVICES, Links};
use crate::analysis::group::group_by;
use crate::analysis::history::devices::{Lead, Model, contested, headline, leaders, models};
use crate::bundle::figure::Figure;
use crate::bundle::{Better, Bundle, SourceKind};
use crate::chart::plan::{self, names};
use crate::chart::{BarRow, Bars, Chart, Limit, Palette, Plot, Spread};
use crate::config::is_web_link;
use crate::render::html::parts::{Cell, ChartBlock, Table, Tone};
use crate::render::html::site::model::Site;
use crate::store::{Definition, Reading};
use crate::units;
use crate::wording::label;
use crate::wording::problems::counted;

const MOST_DEVICES: usize = 24;
const MOST_CHARTS: usize = 18;
const MOST_CELLS: usize = 12_000;

#[derive(Template)]
#[template(path = "site/devices.html")]
struct DevicesPage {
    answer: String,
    hosts_differ: bool,
    failures: Table,
    measured: Lineup,
    tables: Vec<Table>,
    imported: Lineup,
    has_simulated: bool,
}

struct Lineup {
    runs: Table,
    charts: Vec<ChartBlock>,
    shares: Vec<ChartBlock>,
}

/// A model, with its name and colour.
struct Device<'a> {
    model: &'a Model<'a>,
    name: String,
    colour: Palette,
}

pub fn render(site: &Site) -> Result<String> {
    let links = Links::from_top(site);
    let [measured_models, imported_models, simulated] =
        [SourceKind::Measured, SourceKind::Imported, SourceKind::Simulated]
            .map(|kind| models(site.archive, kind));
    let measured = devices(site, &measured_models);
    let imported = devices(site, &imported_models);
    let is_shared = |metric: &&Definition| {
        !metric.about.params.contains_key("from") && values(&imported, metric).count() > 1
    };
    let runs = measured_models.iter().flat_map(|model| &model.runs);
    // Two models at one address of one host cannot have been in one machine at one time.
    let slots = runs
        .clone()
        .filter_map(|run| Some((&run.head.host, run.head.device.pci_address.as_ref()?)));
    let page = DevicesPage {
        answer: failing(&measured) + &leading(&measured_models, &measured, site.smallest_change),
        hosts_differ: !runs.map(|run| machine(&run.head)).all_equal()
            || !slots.clone().all_unique(),
        failures: failures(&measured),
        measured: Lineup::new(links, &measured, &headline(&measured_models)),
        tables: tables(&measured[..measured.len().min(MOST_DEVICES)]),
        imported: Lineup::new(
            links,
            &imported,
            &metrics(&imported).filter(is_shared).collect_vec(),
        ),
        has_simulated: !simulated.is_empty(),
    };
    links.page(DEVICES, "Devices", page)
}

/// Rented machines often share one host name, and then differ in these facts.
fn machine(run: &Bundle) -> [Option<&String>; 5] {
    let fact = |key: &str| run.environment.get(key);
    [
        run.host.as_ref(),
        fact("cpu.model"),
        fact("os.kernel"),
        fact("driver.version"),
        fact("gpu.count"),
    ]
}

fn devices<'a>(site: &Site, models: &'a [Model<'a>]) -> Vec<Device<'a>> {
    let names = models.iter().counts_by(|model| label::device_name(&model.newest().head));
    let device = |(index, model): (usize, &'a Model<'a>)| {
        let head = &model.newest().head;
        let name = label::device_name(head);
        let size = head.device.compute_units.filter(|_| names[&name] > 1);
        let size = size.map(|count| format!("{count} CUs"));
        let caveats = label::caveats(head).into_iter().map(String::from);
        let colour = match (site.series_of(model.runs[0]), head.source.kind) {
            (Some(series), _) => series.colour(),
            (None, SourceKind::Imported) => Palette::Muted,
            (None, _) => Palette::Series(site.series.len() + index),
        };
        Device { model, name: [name].into_iter().chain(size).chain(caveats).join(", "), colour }
    };
    models.iter().enumerate().map(device).collect()
}

fn metrics<'a>(devices: &[Device<'a>]) -> impl Iterator<Item = &'a Definition> {
    devices.iter().flat_map(|device| device.model.typical.keys()).copied().unique()
}

/// The devices that measured `metric`, with their typical reading and its value.
fn values<'a>(
    devices: &'a [Device],
    metric: &'a Definition,
) -> impl Iterator<Item = (&'a Device<'a>, &'a Reading, f64)> {
    devices.iter().filter_map(move |device| {
        let reading = *device.model.typical.get(metric)?;
        Some((device, reading, reading.value?))
    })
}

fn share(metric: &Definition, reading: &Reading) -> Option<f64> {
    Figure { result: &reading.result(metric), value: reading.value? }.share_of_ceiling()
}

/// A sentence on the models that fail a case, which comes before any figure.
fn failing(devices: &[Device]) -> String {
    let failing = devices.iter().filter(|device| !device.model.failures.is_empty());
    let sentence = |device: &Device| {
        let cases = counted(device.model.failures.len(), "case", "fails", "fail");
        format!("{cases} on {}. ", device.name)
    };
    failing.take(3).map(sentence).collect()
}

/// Names the model that leads most often, and its widest lead.
fn leading(models: &[Model], devices: &[Device], smallest_change: f64) -> String {
    let figures = label::count(contested(models).len(), "shared headline figure");
    let leaders = leaders(models, smallest_change);
    let names = leaders.iter().map(|leads| &devices[leads[0].model].name).collect_vec();
    let widest = leaders.iter().flatten().max_by(|a, b| a.size().total_cmp(&b.size()));
    match (devices, widest) {
        ([], _) => "No device has been measured yet.".into(),
        ([only], _) => format!("One model has been measured so far: {}.", only.name),
        _ if contested(models).is_empty() => {
            "The devices have no headline figure in common.".into()
        }
        (_, None) => "No device clearly leads in any headline figure that all have.".into(),
        (_, Some(_)) if names.len() > 1 => {
            format!("{} each lead in {} of {figures}.", label::list(&names), leaders[0].len())
        }
        (_, Some(Lead { metric, value, next_best, .. })) => format!(
            "{} leads in {} of {figures}. {} differs most: {} against {}.",
            names[0],
            leaders[0].len(),
            label::result(&metric.about),
            units::quantity(*value, metric.unit()),
            units::quantity(*next_best, metric.unit()),
        ),
    }
}

fn failed_on(model: &Model, id: &str) -> Option<String> {
    let (_, gpus) = model.failures.get(id)?;
    Some(match model.gpus {
        1 => "failed".into(),
        all => format!("failed on {gpus} of {all} GPUs"),
    })
}

fn failures(devices: &[Device]) -> Table {
    let rows = devices.iter().flat_map(|Device { model, name, .. }| {
        model.failures.iter().map(move |(id, (metric, _))| {
            let state = Cell::new(failed_on(model, id).unwrap_or_default()).tone(Tone::Bad);
            vec![Cell::result(&metric.about), state.note(name)]
        })
    });
    Table::default().text(["Failing case", "Where"]).rows(rows).at_most(300).collapsible()
}

/// Every result on every model, in a table for each suite.
fn tables(devices: &[Device]) -> Vec<Table> {
    let row = |metric: &Definition| {
        let cell = |Device { model, .. }: &Device| {
            let reading = model.typical.get(metric);
            let cell = Cell::quantity(reading.and_then(|reading| reading.value), metric.unit());
            let share = reading.and_then(|reading| share(metric, reading));
            match (failed_on(model, &metric.id), share) {
                (Some(failed), _) => cell.note(failed).tone(Tone::Bad),
                (None, Some(share)) => cell.note(format!("{} of its limit", units::percent(share))),
                (None, None) => cell,
            }
        };
        let name = Cell::new(label::result(&metric.about)).note(names::direction(&metric.about));
        [name].into_iter().chain(devices.iter().map(cell)).collect()
    };
    let table = |(suite, metrics): (&String, Vec<&Definition>)| {
        let summary = format!("{suite}: {}", label::count(metrics.len(), "result"));
        let table = Table::default().text(["Result"]).numbers(devices.iter().map(|it| &it.name));
        table.rows(metrics.into_iter().map(row)).folded(summary).closed()
    };
    let metrics = metrics(devices).take(MOST_CELLS / (devices.len() + 3));
    group_by(metrics, |metric| &metric.about.suite).into_iter().map(table).collect()
}

impl Lineup {
    fn new(links: Links, devices: &[Device], charted: &[&Definition]) -> Self {
        let run = |Device { model, colour, .. }: &Device| {
            let source = &model.newest().head.source;
            let url = source.url.clone().unwrap_or_default();
            let tool = source.tool.clone().filter(|_| source.kind == SourceKind::Imported);
            let published = if is_web_link(&url) {
                Cell::new("published figures").link(Some(url))
            } else {
                Cell::new(url)
            };
            let key = (source.kind == SourceKind::Measured).then_some(*colour);
            vec![
                links.run_cell(model.newest()).key(key),
                Cell::new(tool.unwrap_or_default()),
                published,
                Cell::new(model.runs.len().to_string()),
            ]
        };
        let charted = || charted.iter().take(MOST_CHARTS);
        let runs = Table::default().text(["Newest run", "Tool", "Source"]).numbers(["GPUs"]);
        Self {
            runs: runs.rows(devices.iter().map(run)).at_most(1000),
            charts: charted().map(|metric| ChartBlock::new(absolute(devices, metric))).collect(),
            shares: charted()
                .filter_map(|metric| Some(ChartBlock::new(relative(devices, metric)?)))
                .collect(),
        }
    }
}

fn bars(metric: &Definition, unit: String, note: &str, rows: Vec<BarRow>) -> Chart {
    let plot = Plot::Bars(Bars { unit, rows, legend: Vec::new() });
    Chart { title: label::result(&metric.about), note: note.into(), plot }
}

fn absolute(devices: &[Device], metric: &Definition) -> Chart {
    let row = |(device, reading, value): (&Device, &Reading, f64)| BarRow {
        label: device.name.clone(),
        bars: vec![(device.colour, Spread::among(value, &reading.medians))],
        limit: plan::limit(&reading.result(metric)),
    };
    let rows = values(devices, metric).take(MOST_DEVICES).map(row).collect();
    bars(metric, names::unit(&metric.about), names::direction(&metric.about), rows)
}

fn relative(devices: &[Device], metric: &Definition) -> Option<Chart> {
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
