//! The JSON of nvbench's `--json`. Since 2022 it has lists of named items where it had objects.

use anyhow::Result;
use serde_json::Value;

use super::Found;
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::draft::{Draft, Instances, Quantity};
use crate::import::json::{Object, list, number, spelled};
use crate::import::number::Unit;
use crate::import::text::Text;

const TOOL: &str = "nvbench";

inventory::submit!(Tool { suite: TOOL, name: TOOL });

/// The suffix of each result's name, and what the versions call its summary.
const TIMES: [(&str, &[&str]); 3] = [
    ("", &["nv/cold/time/gpu/mean", "Average GPU Time (Cold)"]),
    ("/batch", &["nv/batch/time/gpu/mean", "Average GPU Time (Batch)"]),
    ("/cpu", &["nv/cpu_only/time/cpu/mean"]),
];

pub fn is_ours(json: &Value) -> bool {
    json["meta"]["version"]["nvbench"].is_object() || json["devices"][0].get("sm_version").is_some()
}

pub fn read(text: &Text, found: Found) -> Result<()> {
    text.objects_of(is_ours).map(read_object).try_for_each(found)
}

fn read_object(object: &Object) -> Draft {
    let mut draft = Draft::new(TOOL);
    let version = object.value["meta"]["version"]["nvbench"]["string"].as_str();
    version.inspect(|version| draft.set_version(version));
    let devices = list(&object.value["devices"]).iter();
    draft.set_gpus(&devices.filter_map(|device| device["name"].as_str()).collect::<Vec<_>>());
    let mut instances = Instances::default();
    for benchmark in list(&object.value["benchmarks"]) {
        let Some(name) = benchmark["name"].as_str() else { continue };
        for (_, state) in items(&benchmark["states"], "name") {
            read_state(instances.number(case(name, state)), state, &mut draft);
        }
    }
    draft.note_if_cut(object);
    draft
}

/// The members of an object, or the items of a list by the name that each has under `key`.
fn items<'a>(value: &'a Value, key: &str) -> Vec<(&'a str, &'a Value)> {
    match value.as_object() {
        Some(members) => members.iter().map(|(name, item)| (name.as_str(), item)).collect(),
        None => {
            list(value).iter().map(|item| (item[key].as_str().unwrap_or_default(), item)).collect()
        }
    }
}

fn case(name: &str, state: &Value) -> Measurement {
    let mut case = Measurement::new(TOOL, name);
    case.params.extend(number(&state["device"]).map(|device| ("device".into(), device.into())));
    for (axis, item) in items(&state["axis_values"], "name") {
        let value = spelled(&item["value"]);
        // Versions print a fraction to different numbers of digits.
        let fraction = value.parse::<f64>().ok().filter(|_| item["type"] == "float64");
        case = case.with_param(axis, fraction.map_or(value, |fraction| fraction.to_string()));
    }
    case
}

fn read_state(case: Measurement, state: &Value, draft: &mut Draft) {
    if state["is_skipped"] == true {
        let time = Quantity::new(case, Unit::SECONDS);
        let reason = state["skip_reason"].as_str().unwrap_or("no reason is given");
        // nvbench also skips a state that throws.
        let has_failed = reason.starts_with("Unexpected error");
        return draft.add(if has_failed { time.failed(reason) } else { time.skipped(reason) });
    }
    let summaries = items(&state["summaries"], "tag");
    for (suffix, tags) in TIMES {
        let Some((_, summary)) = summaries.iter().find(|(tag, _)| tags.contains(tag)) else {
            continue;
        };
        let data = items(summary.get("data").unwrap_or(summary), "name");
        let Some((_, value)) = data.iter().find(|(name, _)| *name == "value") else { continue };
        let case = Measurement { name: format!("{}{suffix}", case.name), ..case.clone() };
        let time = Quantity::new(case, Unit::SECONDS).reduced_to("mean");
        draft.add(match number(&value["value"]) {
            Some(seconds) => time.measured(seconds),
            None => time.failed("its time is not a number"),
        });
    }
}
