//! The JSON of `hyperfine --export-json`. Each run is a fresh process, so each is a round.

use anyhow::Result;
use itertools::Itertools;
use serde_json::Value;

use super::Found;
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::draft::{Draft, Instances, Quantity};
use crate::import::json::{Object, list, number};
use crate::import::number::Unit;
use crate::import::text::Text;

const TOOL: &str = "hyperfine";

inventory::submit!(Tool { suite: TOOL, name: TOOL });

pub fn is_ours(json: &Value) -> bool {
    let first = &json["results"][0];
    first["command"].is_string() && first["times"].is_array()
}

pub fn read(text: &Text, found: Found) -> Result<()> {
    text.objects_of(is_ours).map(read_object).try_for_each(found)
}

fn read_object(object: &Object) -> Draft {
    let mut draft = Draft::new(TOOL);
    let mut instances = Instances::default();
    for result in list(&object.value["results"]) {
        let Some(command) = result["command"].as_str() else { continue };
        let case = instances.number(Measurement::new(TOOL, &command.split_whitespace().join(" ")));
        let time = Quantity::new(case, Unit::SECONDS);
        for (run, seconds) in list(&result["times"]).iter().enumerate() {
            let time = time.clone();
            // Early versions have no exit codes, and a signal gives `null`.
            draft.add_sample(match (result["exit_codes"].get(run), number(seconds)) {
                (Some(Value::Null), _) => time.failed("a signal ended the command"),
                (Some(code), _) if number(code) != Some(0.0) => {
                    time.failed(&format!("the command exited with {code}"))
                }
                (_, Some(seconds)) => time.measured(seconds),
                (_, None) => time.failed("a time is not a number"),
            });
            draft.next_round();
        }
    }
    draft.note_if_cut(object);
    draft
}
