//! Scores verdicts and suspects on separate default runs. See `docs/statistics.md`.

use indexmap::IndexMap;
use itertools::Itertools;

use super::percentage;
use crate::analysis::compare::{Comparison, Diff, Gate, Verdict, compare};
use crate::bundle::summary::result_of;
use crate::bundle::{Better, Bundle};
use crate::stats::DEFAULT_SMALLEST_CHANGE;
use crate::wording::comparison::headline;

/// A line is `host,run,id,unit,better` and seven round medians. Nothing changed between a host's runs.
const RUNS: &str = include_str!("../../../../tests/data/noise/runs.csv");

/// Each host's name and runs.
pub fn hosts() -> Vec<(String, Vec<Bundle>)> {
    let mut hosts: IndexMap<String, IndexMap<String, Bundle>> = IndexMap::new();
    for record in csv::Reader::from_reader(RUNS.as_bytes()).records() {
        let record = record.unwrap();
        let better = if &record[4] == "lower" { Better::Lower } else { Better::Higher };
        let mut result = result_of(&record[2]).with_unit(&record[3], better);
        result.rounds = record.iter().skip(5).map(|cell| vec![cell.parse().unwrap()]).collect();
        let run = hosts.entry(record[0].into()).or_default().entry(record[1].into()).or_default();
        run.id = record[1].into();
        run.results.push(result);
    }
    hosts.into_iter().map(|(host, runs)| (host, runs.into_values().collect())).collect()
}

/// The run with every graph launch 12% slower.
pub fn planted(run: &Bundle) -> Bundle {
    let mut run = run.clone();
    for result in run.results.iter_mut().filter(|result| result.name == "launch_call") {
        result.rounds.iter_mut().flatten().for_each(|sample| *sample *= 1.12);
    }
    run
}

fn diffs(runs: &[Bundle], change: fn(&Bundle) -> Bundle) -> Vec<Comparison> {
    runs.iter()
        .permutations(2)
        .map(|pair| compare(pair[0], &change(pair[1]), DEFAULT_SMALLEST_CHANGE))
        .collect()
}

fn is_named(baseline: &Bundle, candidate: &Bundle) -> bool {
    let comparison = &compare(baseline, candidate, DEFAULT_SMALLEST_CHANGE);
    headline(Diff { baseline, candidate, comparison }).text().contains("Graph launch (")
}

#[test]
fn a_planted_slowdown_is_named_and_identical_runs_are_mostly_quiet() {
    let mut all = [const { Vec::new() }; 3];
    for (host, runs) in hosts() {
        let identical = diffs(&runs, Bundle::clone);
        let slowed = diffs(&runs, planted);
        let outcomes: [Vec<bool>; 3] = [
            identical.iter().map(|diff| diff.gate == Gate::Failed).collect(),
            identical.iter().map(|diff| !diff.suspects().is_empty()).collect(),
            runs.iter().permutations(2).map(|pair| is_named(pair[0], &planted(pair[1]))).collect(),
        ];
        let sure = percentage(slowed.iter().map(|diff| diff.gate == Gate::Failed));
        let rows = identical.iter().flat_map(|diff| &diff.rows);
        println!(
            "{host}, {} diffs: gate fails, has a suspect, 12% named {:.0?}; 12% fails the gate {sure:.0}; inconclusive rows {:.0}",
            identical.len(),
            outcomes.clone().map(percentage),
            percentage(rows.map(|row| row.verdict == Verdict::Inconclusive)),
        );
        all.iter_mut().zip(outcomes).for_each(|(all, own)| all.extend(own));
    }
    let scores @ [gates, suspects, named] = all.map(percentage);
    println!("all hosts: {scores:.1?}");
    assert!(gates <= 10.0 && suspects <= 100.0 / 3.0 && named >= 90.0, "{scores:?}");
}
