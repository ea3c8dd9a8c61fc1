//! What else differs between two runs, and what a reader of their comparison must be told.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Row, Verdict};
use crate::analysis::label;
use crate::analysis::series::DeviceIdentity;
use crate::bundle::{Bundle, Measurement, Mode, READING_PREFIX, SourceKind, Status};
use crate::units;

/// From this factor up, drift costs enough power to be worth a word.
const NOTABLE_DRIFT: f64 = 1.5;

/// A fact that differs. `None` is a fact that one run does not have, such as an unset variable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub key: String,
    pub baseline: Option<String>,
    pub candidate: Option<String>,
}

impl Difference {
    /// The baseline's and the candidate's, for people.
    pub fn values(&self) -> [&str; 2] {
        let absent = match self.key.as_str() {
            "run.wrap" => "none",
            "runtime.local_build" => "no",
            key if key.starts_with("env.") => "unset",
            _ => "unknown",
        };
        [&self.baseline, &self.candidate].map(|value| value.as_deref().unwrap_or(absent))
    }
}

/// A run's host, device, runtime and environment as one map, without readings.
pub fn facts(run: &Bundle) -> BTreeMap<String, String> {
    let head = [
        ("host", run.host.clone()),
        ("device.name", run.device.name.clone()),
        ("device.arch", run.device.arch.clone()),
        ("device.compute_units", run.device.compute_units.map(|count| count.to_string())),
        ("device.partition", run.device.partition.clone()),
        ("device.pci_address", run.device.pci_address.clone()),
        ("runtime.platform", run.runtime.platform.clone()),
        ("runtime.version", run.runtime.version.clone()),
        ("runtime.local_build", run.runtime.local_build.then(|| "yes".into())),
    ];
    let mut facts = run.environment.clone();
    facts.retain(|key, _| !key.starts_with(READING_PREFIX));
    facts.extend(head.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
    facts
}

/// The [`facts`] that differ, in key order.
pub fn differences(baseline: &Bundle, candidate: &Bundle) -> Vec<Difference> {
    let (a, b) = (facts(baseline), facts(candidate));
    let keys: BTreeSet<&String> = a.keys().chain(b.keys()).collect();
    keys.into_iter()
        .filter(|&key| a.get(key) != b.get(key))
        .map(|key| Difference {
            key: key.clone(),
            baseline: a.get(key).cloned(),
            candidate: b.get(key).cloned(),
        })
        .collect()
}

pub fn warnings(baseline: &Bundle, candidate: &Bundle, rows: &[Row], drift: f64) -> Vec<String> {
    let mut warnings = Vec::new();
    if matches!((&baseline.host, &candidate.host), (Some(a), Some(b)) if a != b) {
        warnings.push("The runs come from different hosts.".into());
    }
    if devices_differ(baseline, candidate) {
        warnings.push("The runs come from different devices.".into());
    }
    for (side, run) in [("baseline", baseline), ("candidate", candidate)] {
        warnings.extend(run_warnings(side, run));
    }
    warnings.extend(control_warning(rows));
    warnings.extend(failure_warning(candidate, rows));
    if drift >= NOTABLE_DRIFT {
        warnings.push(format!(
            "Most rows moved by more than their rounds explain, as they do when a machine drifts, \
             so intervals are {drift:.1} times as wide. Variants of one run alternate and need no \
             such allowance."
        ));
    }
    warnings
}

/// What one run does not know is no difference: an imported log may give only a name.
fn devices_differ(a: &Bundle, b: &Bundle) -> bool {
    fn differ<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
        a.is_some() && b.is_some() && a != b
    }
    let (x, y) = (DeviceIdentity::of(&a.device), DeviceIdentity::of(&b.device));
    differ(&x.name, &y.name)
        || differ(&x.arch, &y.arch)
        || differ(&x.compute_units, &y.compute_units)
        || differ(&x.partition, &y.partition)
        || (a.host == b.host && differ(&a.device.pci_address, &b.device.pci_address))
}

fn run_warnings(side: &str, run: &Bundle) -> Vec<String> {
    let flagged = run.results.iter().filter(|result| !result.flags.is_empty()).count();
    let flags = format!("has flagged rounds in {}", label::count(flagged, "result"));
    let warnings = [
        (run.source.kind == SourceKind::Simulated, "is simulated: its times are not a real GPU's"),
        (run.source.kind == SourceKind::Imported, "is imported from another tool's output"),
        (run.run.partial, "is a partial run"),
        (run.run.mode == Mode::Smoke, "is a smoke run, made to check results and not to time them"),
        (run.run.mode == Mode::Trace, "is a traced run, slowed by the runtime's log"),
        (flagged > 0, &flags),
    ];
    let warnings = warnings.into_iter().filter(|(applies, _)| *applies);
    warnings.map(|(_, what)| format!("The {side} {what}.")).collect()
}

/// With nothing to hold it against, such a row is `added` or `skipped`, and passes the gate.
fn failure_warning(candidate: &Bundle, rows: &[Row]) -> Option<String> {
    let failed = candidate.results.iter().filter(|result| result.status == Status::Failed);
    let failed: BTreeSet<String> = failed.map(Measurement::id).collect();
    let untried =
        rows.iter().filter(|row| matches!(row.verdict, Verdict::Added | Verdict::Skipped));
    let ids: Vec<&str> = untried.map(|row| &*row.id).filter(|id| failed.contains(*id)).collect();
    Some(format!(
        "The candidate fails {} that the baseline did not try, such as {}.",
        label::count(ids.len(), "case"),
        ids.first()?
    ))
}

fn control_warning(rows: &[Row]) -> Option<String> {
    let control = rows.iter().filter(|row| row.is_control());
    let moved = control.filter(|row| row.verdict.is_change() && row.change.is_some());
    let most = moved.max_by(|a, b| a.magnitude().total_cmp(&b.magnitude()))?;
    Some(format!(
        "The host control moved ({} by {}), so the machine itself changed speed.",
        most.id,
        units::signed_percent(most.change?)
    ))
}
