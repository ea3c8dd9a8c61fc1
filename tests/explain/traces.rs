//! Made-up traces, and the explanation of two files.

use std::path::Path;

use serde_json::{Value, json};

use crate::fixture::RunFixture;

/// A trace in PyTorch's format. Times are microseconds.
#[derive(Clone, Default)]
pub struct Trace(Vec<Value>);

impl Trace {
    /// `count` steps, each `length` long. `step` adds the events of one, from the time it is given.
    pub fn of_steps(count: u32, length: f64, step: impl Fn(&mut Self, f64)) -> Self {
        let mut trace = Self::default();
        for index in 0..count {
            let start = 1000.0 + f64::from(index) * length;
            trace.add(
                "user_annotation",
                &format!("ProfilerStep#{index}"),
                start,
                length,
                json!({}),
            );
            step(&mut trace, start);
        }
        trace
    }

    pub fn without_steps(mut self) -> Self {
        self.0.retain(|event| event["cat"] != "user_annotation");
        self
    }

    pub fn add(&mut self, category: &str, name: &str, start: f64, length: f64, args: Value) {
        self.0.push(json!({
            "ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "ts": start, "dur": length, "args": args
        }));
    }

    pub fn kernel(&mut self, name: &str, start: f64, length: f64) {
        self.add("kernel", name, start, length, json!({}));
    }

    pub fn call(&mut self, name: &str, start: f64, length: f64) {
        self.add("cuda_runtime", name, start, length, json!({}));
    }

    pub fn json(&self) -> String {
        json!({"traceEvents": self.0}).to_string()
    }
}

/// The JSON of `diff`.
pub fn diff(fixture: &RunFixture, runs: &str) -> Value {
    let ended = fixture.run(&format!("diff {runs} --format json")).success();
    serde_json::from_slice(&ended.get_output().stdout).unwrap()
}

pub fn diff_of_files(files: [&Path; 2]) -> Value {
    diff(&RunFixture::new(), &format!("'{}' '{}'", files[0].display(), files[1].display()))
}

pub fn diff_of(baseline: &Trace, candidate: &Trace) -> Value {
    let fixture = RunFixture::new();
    fixture.write("a.json", baseline.json());
    fixture.write("b.json", candidate.json());
    diff(&fixture, "a.json b.json")
}

/// Of runs that have a profile for each of these files.
pub fn diff_of_rounds(sides: [Vec<String>; 2]) -> Value {
    let fixture = RunFixture::new();
    for (label, files) in ["a", "b"].into_iter().zip(sides) {
        let names: Vec<String> = (0..files.len()).map(|index| format!("{label}{index}")).collect();
        names.iter().zip(files).for_each(|(name, text)| fixture.write(name, text));
        fixture.run(&format!("import --merge --label {label} {}", names.join(" "))).success();
    }
    diff(&fixture, "label=a label=b")
}

/// The count and the time of one kind in a file.
pub fn total(file: &Path, kind: &str) -> (u64, f64) {
    let total = &diff_of_files([file, file])["explanation"]["totals"][kind];
    (total["baseline_calls"].as_u64().unwrap(), total["baseline_us"].as_f64().unwrap())
}

#[track_caller]
pub fn assert_says(diff: &Value, text: &str) {
    let headline = diff["headline"].as_str().unwrap();
    assert!(headline.contains(text), "{headline}");
}
