//! Holds the model, the JSON Schema and the schema 1 fixture together.

use std::path::Path;

use serde_json::{Value, json};

use super::{parse, to_json};
use crate::store::load_bundles;

const FIXTURE: &str = include_str!("../../tests/data/schema-1.json");

/// Checks against the published schema, made to refuse any member that it does not describe.
fn validator() -> impl Fn(&str) -> Result<(), String> {
    fn close(schema: &mut Value) {
        if schema["type"] == "object" && schema["properties"].is_object() {
            schema["additionalProperties"] = false.into();
        }
        schema.as_object_mut().into_iter().flat_map(|members| members.values_mut()).for_each(close);
    }
    let mut schema = serde_json::from_str(include_str!("../../docs/bundle.schema.json")).unwrap();
    close(&mut schema);
    let mut compiler = boon::Compiler::new();
    let mut schemas = boon::Schemas::new();
    compiler.enable_format_assertions();
    compiler.add_resource("bundle.json", schema).unwrap();
    let root = compiler.compile("bundle.json", &mut schemas).unwrap();
    move |json| {
        let json = serde_json::from_str(json).unwrap();
        schemas.validate(&json, root).map_err(|error| error.to_string())
    }
}

#[test]
fn the_fixture_is_read_whole_and_written_back_the_same() {
    let mut bundle = parse(FIXTURE).unwrap();
    // The migration adds the side, and the revision of an upload of hipsight 0.1.
    assert_eq!(bundle.side.take().unwrap().name, "HSA_ENABLE_SDMA=0");
    assert_eq!(bundle.results[1].revision.take(), Some(0));
    assert_eq!(to_json(&bundle).unwrap(), FIXTURE);
}

#[test]
fn the_schema_describes_all_that_we_write() {
    let validate = validator();
    assert_eq!(validate(FIXTURE), Ok(()));
    let results = Path::new(env!("CARGO_MANIFEST_DIR")).join("results");
    let stored = load_bundles(&results, |_, bundle| bundle);
    assert_eq!(stored.warnings, [""; 0]);
    for bundle in stored.runs {
        assert_eq!(validate(&to_json(&bundle).unwrap()), Ok(()), "{}", bundle.id);
    }
    for (right, wrong) in [("\"label\"", "\"undescribed\""), ("\"lower\"", "\"less\"")] {
        assert!(validate(&FIXTURE.replace(right, wrong)).is_err());
    }
}

#[test]
fn the_least_that_the_schema_allows_is_read() {
    let results = json!([{"suite": "a", "name": "b", "status": "ok"}]);
    let least = json!({"schema": 1, "id": "x", "source": {"kind": "imported"}, "results": results});
    assert_eq!(validator()(&least.to_string()), Ok(()));
    assert_eq!(parse(&least.to_string()).unwrap().results[0].id(), "a/b");
}

#[test]
fn null_is_read_as_absent() {
    let result = json!({"suite": "a", "name": "b", "status": "ok"});
    let least =
        json!({"schema": 1, "id": "x", "source": {"kind": "imported"}, "results": [result]});
    let mut nulls = least.clone();
    for member in ["started", "label", "host", "device", "runtime", "environment"] {
        nulls[member] = Value::Null;
    }
    for member in ["params", "unit", "better", "rounds"] {
        nulls["results"][0][member] = Value::Null;
    }
    assert_eq!(parse(&nulls.to_string()).unwrap(), parse(&least.to_string()).unwrap());
}
