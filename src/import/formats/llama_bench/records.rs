//! llama-bench's JSON, JSON lines and CSV, which have the same fields.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde_json::Value;

use super::{SETTINGS, TOOL, Test, add_tests, set_build};
use crate::import::draft::Draft;
use crate::import::json::{number, spelled};
use crate::import::line::Line;
use crate::import::table::Table;
use crate::import::text::Text;

const CSV_COLUMNS: [&str; 5] = ["avg_ts", "model_type", "n_prompt", "n_gen", "stddev_ts"];

pub fn is_ours(json: &Value) -> bool {
    json.get("avg_ts").is_some() && json["model_type"].is_string()
}

pub fn from_json(text: &Text) -> Vec<Draft> {
    let mut runs: Vec<Run> = Vec::new();
    let mut seen = HashSet::new();
    let mut count = 0;
    for object in text.objects_of(is_ours) {
        let field = |name: &str| match &object.value[name] {
            Value::Null => String::new(),
            Value::Bool(is_set) => u8::from(*is_set).to_string(),
            value => spelled(value),
        };
        let test = test(&field, number(&object.value["avg_ts"]).unwrap_or(f64::NAN));
        // Nothing parts two runs in JSON lines, so a test that comes again starts the next one.
        let key = (test.name.clone(), test.settings.clone(), field("model_filename"));
        if runs.is_empty() || seen.contains(&key) {
            seen.clear();
            runs.push(Run::new(&field, Draft::new(TOOL)));
        }
        seen.insert(key);
        if let Some(run) = runs.last_mut() {
            run.tests.push(test);
        }
        count += 1;
    }
    let begun = text.lines.iter().filter(|line| line.text.contains("\"build_commit\":")).count();
    if let Some(run) = runs.last_mut().filter(|_| begun > count) {
        run.draft.lacks("The JSON is cut off inside a test.".into());
    }
    runs.into_iter().map(Run::finish).collect()
}

pub fn from_csv(text: &Text) -> Result<Vec<Draft>> {
    Table::spans(&text.lines, &CSV_COLUMNS).into_iter().map(read_table).collect()
}

fn read_table(span: &[Line]) -> Result<Draft> {
    let mut draft = Draft::new(TOOL);
    let table = Table::read(span, &CSV_COLUMNS, &mut draft)?;
    let rows: Vec<_> = table.rows.iter().filter(|row| table.number(row, "n_gen").is_ok()).collect();
    let Some(first) = rows.first() else { return Ok(draft) };
    // A commit such as 12e4567 is no number.
    let of_machine = |name: &str| match name {
        "build_commit" => table.cell(first, name).into(),
        _ => table.plain_cell(first, name).unwrap_or_default(),
    };
    let mut run = Run::new(&of_machine, draft);
    let names = SETTINGS.iter().map(|(long, ..)| *long).chain(CSV_COLUMNS).chain(["backends"]);
    for row in rows {
        let cells = names.clone().map(|name| Ok((name, table.plain_cell(row, name)?)));
        let cells: HashMap<&str, String> = cells.collect::<Result<_>>()?;
        let field = |name: &str| cells.get(name).cloned().unwrap_or_default();
        run.tests.push(test(&field, table.number(row, "avg_ts")?));
    }
    Ok(run.finish())
}

/// Gives a field of one record by its name, or an empty text.
type Fields<'a> = &'a dyn Fn(&str) -> String;

struct Run {
    draft: Draft,
    tests: Vec<Test>,
}

impl Run {
    /// Takes the facts of the machine from the run's first record.
    fn new(field: Fields, mut draft: Draft) -> Self {
        let given = |name: &str| Some(field(name)).filter(|value| !value.is_empty());
        given("build_number")
            .inspect(|number| set_build(&mut draft, number, &field("build_commit")));
        given("cpu_info").inspect(|cpu| draft.set_fact("cpu.model", cpu));
        given("gpu_info").inspect(|gpus| draft.set_gpus(&gpus.split(", ").collect::<Vec<_>>()));
        given("test_time").inspect(|printed| draft.set_printed_date(printed));
        Self { draft, tests: Vec::new() }
    }

    fn finish(mut self) -> Draft {
        add_tests(&mut self.tests, &mut self.draft);
        self.draft
    }
}

fn test(field: Fields, tokens_per_second: f64) -> Test {
    let parts = [("pp", field("n_prompt")), ("tg", field("n_gen"))].into_iter();
    let parts: Vec<String> = parts
        .filter(|(_, count)| count != "0")
        .map(|(kind, count)| format!("{kind}{count}"))
        .collect();
    let settings = SETTINGS.iter().map(|(long, short, _)| (short.to_string(), field(long)));
    Test {
        name: parts.join("+"),
        model: field("model_type"),
        backend: field("backends"),
        settings: settings.filter(|(_, value)| !value.is_empty()).collect(),
        tokens_per_second,
    }
}
