//! The output that programs read: JSON, CSV and JUnit.

use serde_json::Value;

use crate::fixture::{ReleaseFixture, assert_kept, files_in};

/// The path and type of each member. The keys of an environment depend on the machine.
pub fn members(value: &Value, path: &str) -> Vec<String> {
    let kind = match value {
        Value::Object(_) if path.ends_with(".environment") => "object",
        Value::Object(object) => {
            let within = |(key, member)| members(member, &format!("{path}.{key}"));
            return object.iter().flat_map(within).collect();
        }
        Value::Array(items) => {
            let within = items.iter().flat_map(|item| members(item, &format!("{path}[]")));
            return within.chain([format!("{path}: array")]).collect();
        }
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    vec![format!("{path}: {kind}")]
}

#[test]
fn json_keeps_its_keys_and_their_types() {
    let fixture = ReleaseFixture::new();
    fixture.output("site");
    fixture.output("run --smoke --filter 'host/memcpy*' --label a --no-site --results new");
    let bundle = fixture.read(&format!("new/{}", files_in(&fixture.path("new"))[0]));
    let documents = [
        ("diff", fixture.json("diff night-07")),
        ("list", fixture.json("list")),
        ("cases", fixture.json("list --cases --smoke")),
        ("changes", serde_json::from_str(&fixture.read("site/changes.json")).unwrap()),
        ("bundle", serde_json::from_str(&bundle).unwrap()),
    ];
    assert_kept("json-keys.txt", documents.iter().flat_map(|(name, json)| members(json, name)));
}

#[test]
fn clear_changes_keep_their_verdicts() {
    let fixture = ReleaseFixture::new();
    let mut observed = Vec::new();
    for runs in ["night-06 night-07", "night-07 night-08", "night-06 partial"] {
        let diff = fixture.json(&format!("diff {runs}"));
        observed.push(format!("{runs}: gate {}", diff["gate"]));
        let rows = diff["rows"].as_array().unwrap().iter();
        observed.extend(rows.map(|row| format!("{runs}: {} {}", row["id"], row["verdict"])));
    }
    assert_kept("verdicts.txt", observed);
}

#[test]
fn csv_keeps_its_columns_in_their_places() {
    let fixture = ReleaseFixture::new();
    fixture.output("site");
    let tables = [
        ("diff", fixture.output("diff night-07 --format csv")),
        ("show", fixture.output("show night-07 --format csv")),
        ("rocjitsu", fixture.output("show FIXTURES/simulator.csv --format rocjitsu-csv")),
        ("site", fixture.read("site/runs/night-07.csv")),
    ];
    let observed = tables.iter().flat_map(|(name, table)| {
        let columns = table.lines().next().unwrap().split(',').zip(1..);
        columns.map(move |(column, place)| format!("{name} {place:02} {column}"))
    });
    assert_kept("csv-columns.txt", observed);
}

#[test]
fn junit_keeps_its_elements_and_attributes() {
    let xml = ReleaseFixture::new().output("diff night-07 --format junit");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let observed = document.descendants().filter(|node| node.is_element()).flat_map(|node| {
        let element = node.tag_name().name();
        node.attributes().map(move |attribute| format!("{element} {}", attribute.name()))
    });
    assert_kept("junit.txt", observed);
}
