//! Google Benchmark's JSON. A benchmark's repetitions share a process, so they are the samples of
//! one round. Its aggregate rows are never samples, and stand in only where there are none.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde_json::Value;

use super::Found;
use crate::bundle::{Better, Measurement};
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity};
use crate::import::json::{Object, list, spelled};
use crate::import::line::excerpt;
use crate::import::number::Unit;
use crate::import::text::Text;

const SUITE: &str = "google-benchmark";
const TOOL: &str = "Google Benchmark";

inventory::submit!(Tool { suite: SUITE, name: TOOL });

/// The counters whose meaning the library fixes. A user's own do not say which way is better.
const COUNTERS: [(&str, Unit); 2] = [
    ("bytes_per_second", Unit::BYTES_PER_S),
    ("items_per_second", Unit::new("items/s", Better::Higher)),
];

pub fn is_ours(json: &Value) -> bool {
    json["context"]["num_cpus"] != Value::Null || json["benchmarks"][0].get("real_time").is_some()
}

pub fn read(text: &Text, found: Found) -> Result<()> {
    text.objects_of(is_ours).map(read_object).try_for_each(found)
}

fn read_object(object: &Object) -> Draft {
    let mut draft = Draft::new(TOOL);
    read_context(&object.value["context"], &mut draft);
    let rows = list(&object.value["benchmarks"]);
    let names: HashSet<_> = rows.iter().filter_map(|row| row["name"].as_str()).collect();
    // The library had no other unit until it began to name one.
    let default_unit = rows.iter().all(|row| row.get("time_unit").is_none()).then_some("ns");
    let mut rows: Vec<_> = rows.iter().map(|row| Row::new(row, &names, default_unit)).collect();
    number_duplicates(&mut rows);

    let mut best = HashMap::new();
    for row in &rows {
        let rank = best.entry((row.name, row.instance)).or_insert(usize::MAX);
        *rank = row.preference().map_or(*rank, |own| own.min(*rank));
    }
    for row in rows.iter().filter(|row| row.preference() == Some(best[&(row.name, row.instance)])) {
        row.add_to(&mut draft);
    }
    if object.is_cut {
        let last = excerpt(rows.last().map_or("its context", |row| row.name));
        draft.lacks(format!("The JSON is cut off after {last}."));
    }
    draft
}

/// Two benchmarks may be registered under one name, and are not each other's repetitions.
fn number_duplicates(rows: &mut [Row]) {
    let mut instances: HashMap<_, HashMap<_, _>> = HashMap::new();
    for row in rows {
        let place =
            ["family_index", "per_family_instance_index"].map(|key| row.fields[key].as_u64());
        let known = instances.entry(row.name).or_default();
        let next = known.len() + 1;
        row.instance = *known.entry(place).or_insert(next);
    }
}

fn read_context(context: &Value, draft: &mut Draft) {
    let text = |key: &str| context[key].as_str().filter(|text| !text.is_empty());
    draft.bundle.host = text("host_name").map(String::from);
    text("library_version").inspect(|version| draft.set_version(version));
    text("date").inspect(|printed| draft.set_printed_date(printed));
    for (key, value) in context.as_object().into_iter().flatten() {
        let fact = match (key.as_str(), value) {
            ("date" | "host_name", _) | (_, Value::Null | Value::Array(_) | Value::Object(_)) => {
                continue;
            }
            ("mhz_per_cpu", _) => "reading.cpu_mhz".into(),
            _ => format!("context.{key}"),
        };
        draft.set_fact(&fact, &spelled(value));
    }
}

struct Row<'a> {
    fields: &'a Value,
    /// The benchmark's name, without an aggregate's suffix.
    name: &'a str,
    /// Which of the benchmarks of that name it belongs to, from 1.
    instance: usize,
    aggregate: Option<&'a str>,
    time_unit: Option<Unit>,
}

impl<'a> Row<'a> {
    fn new(fields: &'a Value, names: &HashSet<&str>, default_unit: Option<&str>) -> Self {
        let full_name = fields["name"].as_str().unwrap_or_default();
        let suffixed = full_name.rsplit_once('_');
        let aggregate = match fields["run_type"].as_str() {
            Some(kind) if kind.eq_ignore_ascii_case("iteration") => None,
            Some(_) => (fields["run_name"].as_str().zip(fields["aggregate_name"].as_str()))
                .or(suffixed)
                .or(Some((full_name, ""))),
            None => suffixed.filter(|(name, suffix)| is_old_aggregate(name, suffix, names)),
        };
        let time_unit = fields["time_unit"].as_str().or(default_unit).and_then(Unit::parse);
        let name = aggregate.map_or(full_name, |(name, _)| name);
        Self { fields, name, instance: 1, aggregate: aggregate.map(|(_, kind)| kind), time_unit }
    }

    /// Samples come first. Old versions cut a mean to whole nanoseconds, so the median is next.
    fn preference(&self) -> Option<usize> {
        [None, Some("median"), Some("mean")].iter().position(|kind| *kind == self.aggregate)
    }

    fn add_to(&self, draft: &mut Draft) {
        let message = |key: &str| self.fields[key].as_str().unwrap_or("no reason is given");
        let quantity = |name: &str, unit| {
            let aggregate = self.aggregate.map(String::from);
            let mut case = Measurement { aggregate, ..Measurement::new(SUITE, name) };
            case.params
                .extend((self.instance > 1).then(|| ("instance".into(), self.instance.into())));
            Quantity::new(case, unit)
        };
        let Some(unit) = self.time_unit.filter(|_| !self.name.is_empty()) else {
            let name = excerpt(self.name);
            return draft.lacks(format!("The row {name:?} lacks a name or a known unit of time."));
        };
        let time = quantity(self.name, unit);
        if self.fields["error_occurred"] == true {
            return draft.add_sample(time.failed(message("error_message")));
        }
        if self.fields["skipped"] == true {
            return draft.add_sample(time.skipped(message("skip_message")));
        }
        draft.add_sample(match self.fields["real_time"].as_f64() {
            Some(value) => time.measured(value),
            None => time.failed("its real_time is not a number"),
        });
        for (key, unit) in COUNTERS {
            if let Some(rate) = self.fields[key].as_f64().filter(|rate| *rate > 0.0) {
                draft.add_sample(quantity(&format!("{}/{key}", self.name), unit).measured(rate));
            }
        }
    }
}

/// Until 2018 only its name marked an aggregate, and a benchmark can be called `BM_mean` too.
/// A real one stands beside its repetitions, or beside the mean and deviation that always come.
fn is_old_aggregate(name: &str, suffix: &str, names: &HashSet<&str>) -> bool {
    let has = |suffix: &str| names.contains(format!("{name}{suffix}").as_str());
    match suffix {
        "BigO" | "RMS" => true,
        "mean" | "median" | "stddev" | "cv" if has("") => true,
        _ => has("_mean") && has("_stddev"),
    }
}
