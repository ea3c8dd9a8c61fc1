//! The JSON of pytest-benchmark: the mean time of each test. Its "rounds" share a process, and a
//! saved run does not list them, so the file is one round.

use anyhow::Result;
use serde_json::Value;

use super::Found;
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::draft::{Draft, Instances, Quantity};
use crate::import::json::{Object, list, number};
use crate::import::number::Unit;
use crate::import::text::Text;

const TOOL: &str = "pytest-benchmark";

inventory::submit!(Tool { suite: TOOL, name: TOOL });

/// Each fact, and its place in the JSON.
const FACTS: [(&str, &str); 5] = [
    ("cpu.model", "/machine_info/cpu/brand"),
    ("cpu.model", "/machine_info/cpu/brand_raw"),
    ("os.kernel", "/machine_info/release"),
    ("python.version", "/machine_info/python_version"),
    ("source.commit", "/commit_info/id"),
];

pub fn is_ours(json: &Value) -> bool {
    json["benchmarks"][0]["stats"].is_object() || json["machine_info"]["python_version"].is_string()
}

pub fn read(text: &Text, found: Found) -> Result<()> {
    text.objects_of(is_ours).map(read_object).try_for_each(found)
}

fn read_object(object: &Object) -> Draft {
    let mut draft = Draft::new(TOOL);
    let text = |place: &str| object.value.pointer(place)?.as_str().filter(|text| !text.is_empty());
    draft.bundle.host = text("/machine_info/node").map(String::from);
    text("/version").inspect(|version| draft.set_version(version));
    // Early versions write the time in UTC without saying so.
    if let Some(printed) = text("/datetime") {
        let has_zone = pattern!(r"(?:Z|[+-]\d\d:\d\d)$").is_match(printed);
        draft.set_printed_date(&format!("{printed}{}", if has_zone { "" } else { "Z" }));
    }
    for (key, place) in FACTS {
        text(place).inspect(|fact| draft.set_fact(key, fact));
    }
    let mut instances = Instances::default();
    for test in list(&object.value["benchmarks"]) {
        let name = test["fullname"].as_str().or(test["name"].as_str());
        if let Some((name, mean)) = name.zip(number(&test["stats"]["mean"])) {
            let time = Quantity::new(instances.number(Measurement::new(TOOL, name)), Unit::SECONDS);
            draft.add(time.reduced_to("mean").measured(mean));
        } else if !object.is_cut {
            draft.lacks("A test without a name or a mean was left out.".into());
        }
    }
    draft.note_if_cut(object);
    draft
}
