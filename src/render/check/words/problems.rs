//! What is wrong, where, and since when.

use itertools::Itertools;

use super::causes::facts;
use super::terms::{LONGEST_FACT, MOST_NAMED};
use crate::analysis::compare::{Row, Statistic, Verdict};
use crate::analysis::group::group_by;
use crate::analysis::history::Series;
use crate::analysis::order::natural;
use crate::analysis::problems::{Evidence, Occurrence, Problem};
use crate::bundle::facts::differences;
use crate::store::Record;
use crate::units;
use crate::wording::label;

const LONGEST_REASON: usize = 200;

/// Figures differ from GPU to GPU, so a problem with figures gives those of its worst.
pub fn problem(problem: &Problem) -> String {
    let worst = problem.worst();
    let others = &problem.occurrences[1..];
    let is_alike = |other: &Occurrence| sentence(other, "") == sentence(worst, "");
    if others.iter().all(is_alike) {
        return sentence(worst, &format!(" on {}", places(&problem.occurrences)));
    }
    format!("{} The problem also shows on {}.", occurrence(worst), places(others))
}

pub fn occurrence(occurrence: &Occurrence) -> String {
    sentence(occurrence, &format!(" on {}", places([occurrence])))
}

/// `place` is empty, or words such as ` on node7`.
fn sentence(occurrence: &Occurrence, place: &str) -> String {
    let name = occurrence.metric.map(|metric| label::result(&metric.about)).unwrap_or_default();
    let unit = occurrence.metric.map_or("", |metric| metric.unit());
    let quantity = |value: &f64| units::quantity(*value, unit);
    match &occurrence.evidence {
        Evidence::Regressed(it) => {
            let moved =
                movement(&with_statistic(name, it.statistic), unit, [it.before, it.after], place);
            match occurrence.is_of_earlier_method() {
                true => {
                    moved
                        + " Its method has changed since, so later figures cannot show that it is over."
                }
                false => moved,
            }
        }
        Evidence::Failed { reason } => format!("{name} fails{place}{}.", because(*reason)),
        Evidence::Intermittent { reason, failures, runs } => {
            format!(
                "{name} failed in {failures} of the last {runs} runs{place}{}.",
                because(*reason)
            )
        }
        Evidence::Skipped { reason } => {
            format!("{name} used to run and is now skipped{place}{}.", because(*reason))
        }
        Evidence::Gone => format!("{name} used to run{place}, and is no longer among the results."),
        Evidence::OverBudget { value, budget } => format!(
            "{name} is {}{place}, worse than its budget of {}.",
            quantity(value),
            quantity(budget)
        ),
        Evidence::Slow { value, fleet, causes } => {
            let causes: String = causes.iter().map(|it| format!("; {}", it.phrase)).collect();
            let [value, fleet] = [value, fleet].map(quantity);
            format!("{name} is {value}{place}, against the fleet's {fleet}{causes}.")
        }
        Evidence::SkippedHere { reason } => {
            format!("{name} runs on other GPUs, but is skipped{place}{}.", because(*reason))
        }
        Evidence::SlowLink { link, expected } => {
            format!("The PCIe link trained at {link}{place}, and this model can do {expected}.")
        }
        Evidence::Overdue { last, age } => {
            let run = kind_of_run(occurrence.series, last);
            let age = match (age.num_days(), age.num_hours()) {
                (2.., _) => label::count(age.num_days() as usize, "day"),
                (_, 2..) => label::count(age.num_hours() as usize, "hour"),
                _ => label::count(age.num_minutes() as usize, "minute"),
            };
            format!("There has been no {run}{place} for {age}.")
        }
        Evidence::LeftOut => {
            format!(
                "A GPU is missing{place}: the others of its host have run since, and it has not."
            )
        }
        Evidence::NoGpuFound => format!("A GPU is missing{place}: a later run there found none."),
        Evidence::Changed { now } => {
            let mut changes = differences(&occurrence.series.newest().head, &now.head);
            changes.retain(|fact| fact.key.starts_with("device."));
            format!("The GPU{place} is not what it was: {}.", facts(&changes))
        }
        Evidence::TooFewGpus { found, expected } => {
            format!("The latest measurement{place} has {found} of the {expected} GPUs expected.")
        }
    }
}

/// How to speak of `last`, the last regular run of `series`.
fn kind_of_run(series: &Series, last: &Record) -> &'static str {
    if std::ptr::eq(last, series.newest()) { "run" } else { "full run" }
}

fn because(reason: Option<&str>) -> String {
    let start = |reason: &str| reason.chars().take(LONGEST_REASON).collect::<String>();
    reason.map(|reason| format!(": {}", start(reason).trim_end_matches('.'))).unwrap_or_default()
}

fn with_statistic(name: String, statistic: Statistic) -> String {
    if statistic == Statistic::P99 { name + " at p99" } else { name }
}

/// `Graph launch (graph_3) became 11% slower on node7, from 8.20 µs to 9.10 µs.`
fn movement(name: &str, unit: &str, [before, after]: [f64; 2], place: &str) -> String {
    let amount = units::percent((after / before - 1.0).abs());
    let moved = match (units::is_time(unit), after > before) {
        _ if before == 0.0 => "rose".into(),
        (true, true) => format!("became {amount} slower"),
        (true, false) => format!("became {amount} faster"),
        (false, true) => format!("rose by {amount}"),
        (false, false) => format!("fell by {amount}"),
    };
    let [before, after] = [before, after].map(|value| units::quantity(value, unit));
    format!("{name} {moved}{place}, from {before} to {after}.")
}

/// `name` stands for the row's id where it is known. `place` is empty, or words such as ` on node7`.
pub fn describe(row: &Row, name: Option<String>, place: &str) -> String {
    let name = name.unwrap_or_else(|| row.id.clone());
    match (row.verdict, row.baseline.zip(row.candidate)) {
        (Verdict::Fixed, _) => format!("{name} works again{place}."),
        (Verdict::Broken, _) | (_, None) => {
            format!(
                "{name} broke{place}{}.",
                because(row.reason.as_ref().map(ToString::to_string).as_deref())
            )
        }
        (_, Some(figures)) => {
            let unit = row.unit.as_deref().unwrap_or_default();
            movement(&with_statistic(name, row.statistic), unit, figures.into(), place)
        }
    }
}

/// `node7, GPU 3`, `ash and elm`, `5 GPUs of node7`, or `40 GPUs in 12 hosts`.
fn places<'a: 'b, 'b>(occurrences: impl IntoIterator<Item = &'b Occurrence<'a>>) -> String {
    let is_of_host = |it: &Occurrence| matches!(it.evidence, Evidence::TooFewGpus { .. });
    let host = |series: &Series| series.key.host.clone().unwrap_or("unknown host".into());
    let mut hosts = group_by(occurrences, |it| host(it.series));
    hosts.sort_by(|a, b| natural(&a.0, &b.0));
    let gpus = |all: &[&Occurrence]| {
        all.iter().filter(|it| !is_of_host(it)).unique_by(|it| &it.series.key.pci_address).count()
    };
    if hosts.len() > MOST_NAMED {
        let gpus: usize = hosts.iter().map(|(_, all)| gpus(all)).sum();
        let count = label::count(hosts.len(), "host");
        return if gpus > hosts.len() { format!("{gpus} GPUs in {count}") } else { count };
    }
    let place = |(host, all): &(String, Vec<&Occurrence>)| match gpus(all) {
        0 => host.clone(),
        1 => all.iter().find(|it| !is_of_host(it)).map_or(host.clone(), |it| place_of(it.series)),
        count => format!("{count} GPUs of {host}"),
    };
    label::list(&hosts.iter().map(place).collect_vec())
}

/// A program is named, since its results' own names may not tell it from another.
fn place_of(series: &Series) -> String {
    match series.program() {
        Some(program) => format!(
            "{} in `{}`",
            series.place(),
            program.chars().take(LONGEST_FACT).collect::<String>()
        ),
        None => series.place(),
    }
}

/// When a problem began, and how much evidence there is where that is little.
pub fn since(problem: &Problem) -> String {
    let earliest = problem.earliest();
    let Some(first) = earliest.first_run else {
        let last = match earliest.evidence {
            Evidence::Overdue { last, .. } => last,
            _ => earliest.series.newest(),
        };
        return format!(
            "last {} on {}",
            kind_of_run(earliest.series, last),
            label::day(&last.head)
        );
    };
    let pinned = earliest.series.pinned.map(|run| label::day(&run.head));
    let remark = earliest.regression().and_then(|regression| match regression.few_runs {
        _ if regression.is_creep => Some(format!(", against the baseline of {}", pinned?)),
        Some(1) => Some(", in the latest run only".into()),
        runs => Some(format!(", in the latest {} runs", runs?)),
    });
    format!("since {}{}", label::day(&first.head), remark.unwrap_or_default())
}
