//! `check` on real runs in which nothing changed.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::reader::{assert_sound, night, on_host, problems_of};
use crate::results_fixture::And;

/// The results of the bundles in `folder` whose names are chosen: default runs in a row on one GPU.
fn default_runs(folder: &str, is_chosen: impl Fn(&str) -> bool) -> Vec<Vec<Value>> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let paths = files.map(|file| file.unwrap().path()).filter(|it| is_chosen(it.to_str().unwrap()));
    let read = |path| {
        let bundle: Value = serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap();
        bundle["results"].as_array().unwrap().clone()
    };
    paths.sorted().map(read).collect()
}

/// The 28 rounds of each of two identical variants on a busy H100 host, as eight runs.
fn pooled_runs() -> Vec<Vec<Value>> {
    let lines = include_str!("../data/noise/pool-h100.csv");
    let records: Vec<csv::StringRecord> =
        csv::Reader::from_reader(lines.as_bytes()).records().try_collect().unwrap();
    let run = |(quarter, side): (usize, &str)| {
        let result = |record: &csv::StringRecord| {
            let (suite, name) = record[0].split_once('/').unwrap();
            let rounds = record.iter().skip(3 + 7 * quarter).take(7);
            let rounds = rounds.map(|round| [round.parse::<f64>().unwrap()]).collect_vec();
            json!({"suite": suite, "name": name, "unit": "x", "better": &record[1], "status": "ok", "rounds": rounds})
        };
        records.iter().filter(|record| &record[2] == side).map(result).collect()
    };
    (0..4).cartesian_product(["a", "b"]).map(run).collect()
}

fn as_nights(runs: &[Vec<Value>]) -> Vec<Value> {
    runs.iter().enumerate().map(|(index, results)| night(index, results.clone())).collect()
}

#[test]
fn identical_runs_have_no_problem_on_any_morning_or_as_a_fleet() {
    let older = default_runs("tests/data/noise/default-runs", |_| true);
    let mut on_h100 = default_runs("tests/data/noise/watched-h100", |_| true);
    on_h100.extend(default_runs("results", |path| path.contains("bd5f77")));
    let on_h200 = default_runs("tests/data/noise/watched-h200", |_| true);
    let ids = ["38e7ef", "2c3754", "8f6d90", "d94117"];
    let mut busy = default_runs("results", |path| ids.iter().any(|id| path.contains(id)));
    busy.extend(default_runs("tests/data/noise/busy-h200", |_| true));
    assert_eq!([older.len(), on_h100.len(), on_h200.len(), busy.len()], [3, 4, 6, 6]);
    for runs in [older, on_h100, on_h200, busy, pooled_runs()] {
        for count in 2..=runs.len() {
            assert_sound(as_nights(&runs[..count]));
        }
        let host = |(index, results): (usize, Vec<Value>)| {
            on_host(&format!("h{index}"), night(0, results))
        };
        assert_sound(runs.into_iter().enumerate().map(host));
    }
}

#[test]
fn a_slowdown_of_a_quarter_in_the_last_real_run_is_a_problem() {
    let mut runs = pooled_runs();
    for result in &mut runs[7] {
        if result["name"].as_str().unwrap().starts_with("launch_call") {
            let rounds = result["rounds"].as_array().unwrap().iter();
            let rounds = rounds.map(|round| [round[0].as_f64().unwrap() * 1.25]).collect_vec();
            *result = result.take().and(json!({"rounds": rounds}));
        }
    }
    let problems = problems_of(as_nights(&runs));
    assert!(!problems.is_empty());
    assert!(
        problems.iter().all(|it| it.starts_with("regressed graph/launch_call")),
        "{problems:?}"
    );
}
