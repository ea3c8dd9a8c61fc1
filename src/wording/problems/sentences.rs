//! What is wrong, where, and since when.

use itertools::Itertools;

use super::causes::facts;
use super::terms::{LONGEST_FACT, MOST_NAMED, counted};
use crate::analysis::changes::Change;
use crate::analysis::group::group_by;
use crate::analysis::history::Series;
use crate::analysis::history::fleet::Cause;
use crate::analysis::order::natural;
use crate::analysis::problems::{Evidence, Occurrence, Problem};
use crate::bundle::FlagKind;
use crate::bundle::facts::differences;
use crate::stats::thresholds::RUNS_TO_LAST;
use crate::store::Record;
use crate::units;
use crate::wording::change::{self, because};
use crate::wording::label;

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
    let along = match occurrence.along.len() {
        0 => String::new(),
        count => format!(" {} worse with it.", counted(count, "more result", "is", "are")),
    };
    what_is_wrong(occurrence, place) + &along
}

fn what_is_wrong(occurrence: &Occurrence, place: &str) -> String {
    let name = occurrence.metric.map(|metric| label::result(&metric.about)).unwrap_or_default();
    let unit = occurrence.metric.map_or("", |metric| metric.unit());
    let quantity = |value: &f64| units::quantity(*value, unit);
    match &occurrence.evidence {
        Evidence::Regressed(it) => {
            let runs = &occurrence.series.history.runs;
            let recovery = change::recovery(it, |at| format!("on {}", label::day(&runs[at].head)));
            let method = occurrence.is_of_earlier_method().then(|| {
                "Its method has changed since, so later figures cannot show that it is over.".into()
            });
            let new_method = occurrence.came_with_method().then(|| {
                "Its method changed then, which may be the cause. If so, pin a later baseline."
                    .into()
            });
            let remarks = recovery.into_iter().chain(method).chain(new_method);
            [change::sentence(it, place)].into_iter().chain(remarks).join(" ")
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
            let causes: String = causes.iter().map(|it| format!("; {}", phrase(it))).collect();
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
        Evidence::TooFewGpus { found, expected, empty_slots } => {
            let slot = |(number, address): &(usize, Option<String>)| {
                format!(
                    "GPU {number}{}",
                    address.as_ref().map(|it| format!(" ({it})")).unwrap_or_default()
                )
            };
            let slots = label::list(&empty_slots.iter().map(slot).collect_vec());
            let slots = if slots.is_empty() { slots } else { format!(": it lacks {slots}") };
            format!(
                "The latest measurement{place} has {found} of the {expected} GPUs expected{slots}."
            )
        }
    }
}

/// How to speak of `last`, the last regular run of `series`.
fn kind_of_run(series: &Series, last: &Record) -> &'static str {
    if std::ptr::eq(last, series.newest()) { "run" } else { "full run" }
}

/// `node7, GPU 3`, `ash and elm`, `5 GPUs of node7`, or `40 GPUs in 12 hosts`.
pub(super) fn places<'a: 'b, 'b>(
    occurrences: impl IntoIterator<Item = &'b Occurrence<'a>>,
) -> String {
    let host = |series: &Series| series.key.host.clone().unwrap_or("unknown host".into());
    let mut hosts = group_by(occurrences, |it| host(it.series));
    hosts.sort_by(|a, b| natural(&a.0, &b.0));
    let gpus = |all: &[&Occurrence]| {
        all.iter().filter(|it| !it.is_of_host()).unique_by(|it| &it.series.key.pci_address).count()
    };
    if hosts.len() > MOST_NAMED {
        let gpus: usize = hosts.iter().map(|(_, all)| gpus(all)).sum();
        let count = label::count(hosts.len(), "host");
        return if gpus > hosts.len() { format!("{gpus} GPUs in {count}") } else { count };
    }
    let place = |(host, all): &(String, Vec<&Occurrence>)| match gpus(all) {
        0 => host.clone(),
        1 => all.iter().find(|it| !it.is_of_host()).map_or(host.clone(), |it| place_of(it.series)),
        count => format!("{count} GPUs of {host}"),
    };
    label::list(&hosts.iter().map(place).collect_vec())
}

/// A program is named, since its results' own names may not tell it from another.
fn place_of(series: &Series) -> String {
    match series.program() {
        Some(program) => format!("{} in `{}`", series.place(), both_ends(&program)),
        None => series.place(),
    }
}

/// Long commands mostly differ in their last words.
fn both_ends(command: &str) -> String {
    let characters = command.chars().collect_vec();
    if characters.len() <= 2 * LONGEST_FACT {
        return command.into();
    }
    let end = &characters[characters.len() - LONGEST_FACT..];
    characters[..LONGEST_FACT].iter().chain(&['…']).chain(end).collect()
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
    let remark = earliest.regression().and_then(|change| few_runs(earliest.series, change));
    format!(
        "since {}{}",
        label::day(&first.head),
        remark.map(|it| format!(", {it}")).unwrap_or_default()
    )
}

/// Says that too few runs show a change for anyone to know that it lasts.
pub fn few_runs(series: &Series, change: &Change) -> Option<String> {
    match series.history.runs.len() - change.at {
        1 => Some("in the latest run only".into()),
        runs @ ..RUNS_TO_LAST => Some(format!("in the latest {runs} runs")),
        _ => None,
    }
}

/// `its link is x8, where x16 is normal`.
fn phrase(cause: &Cause) -> String {
    match cause {
        Cause::Flag(FlagKind::Throttled) => "it throttled".into(),
        Cause::Flag(_) => "another process used it".into(),
        Cause::Fact { key, value, usual } => {
            let words = match *key {
                "link.width" => "link is",
                "link.speed" => "link runs at",
                "gpu.power_cap" => "power cap is",
                "cpu.governor" => "CPU governor is",
                "os.iommu" => "IOMMU mode is",
                "runtime.version" => "runtime is version",
                _ => "driver is version",
            };
            format!("its {words} {value}, where {usual} is normal")
        }
        Cause::Variable { name, value, usual: Some(usual) } => {
            format!("it ran with {name}={value}, where {usual} is normal")
        }
        Cause::Variable { name, value, usual: None } => {
            format!("it ran with {name}={value}, which is normally unset")
        }
    }
}
