//! What the reader of a comparison must be told.

use super::comparison::headline;
use super::gate::run_name;
use crate::analysis::compare::{Comparison, Diff, FailingRun, Reason, Row, Statistic};
use crate::analysis::cores;
use crate::bundle::summary::result_of;
use crate::bundle::{Bundle, Mode, SourceKind};
use crate::stats::thresholds::NOTABLE_DRIFT;
use crate::store::series::{self, DeviceIdentity};
use crate::units;
use crate::wording::label;

pub fn warnings(Diff { baseline, candidate, comparison }: Diff) -> Vec<String> {
    let Comparison { rows, hidden, drift, failing_elsewhere, .. } = comparison;
    let rows = &[&rows[..], hidden].concat();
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
    warnings.extend(core_warning(baseline, candidate));
    warnings.extend(clock_warning(baseline, candidate));
    for (side, run) in [("baseline", baseline), ("candidate", candidate)] {
        let start_up = super::findings::start_up::finding(run);
        warnings.extend(start_up.map(|found| format!("In the {side}: {}", found.text)));
    }
    warnings.extend(control_warning(rows));
    warnings.extend(failure_warning(rows));
    warnings.extend(method_warning(rows));
    if *drift >= NOTABLE_DRIFT {
        warnings.push(format!(
            "Most rows moved by more than their rounds explain, as they do when a machine drifts, \
             so intervals are {drift:.1} times as wide. Variants of one run alternate and need no \
             such allowance."
        ));
    }
    warnings.extend(failing_elsewhere.iter().map(failing_run));
    warnings
}

fn failing_run(FailingRun { run, compared, rows }: &FailingRun) -> String {
    let finding = match compared {
        Some((baseline, comparison)) => {
            headline(Diff { baseline, candidate: run, comparison }).text()
        }
        None => format!("{} fails.", label::result(&result_of(&rows[0].id))),
    };
    format!("{} was measured with the candidate, and fails the gate. {finding}", run_name(run))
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

/// `side` is `baseline` or `candidate`.
pub fn run_warnings(side: &str, run: &Bundle) -> Vec<String> {
    let flagged = run.results.iter().filter(|result| result.doubtful_flag().is_some()).count();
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
    let doubts = run.doubts.iter().map(|doubt| format!("The {side} is in doubt: {doubt}."));
    doubts.chain(warnings.map(|(_, what)| format!("The {side} {what}."))).collect()
}

fn core_warning(baseline: &Bundle, candidate: &Bundle) -> Option<String> {
    let shares = cores::unequal_disturbance(baseline, candidate)?;
    let side = if shares[1] < shares[0] { "candidate" } else { "baseline" };
    let [before, after] = shares.map(|share| (100.0 * share).round());
    let cause = match series::alternated(baseline, candidate) {
        true => {
            "The sides took turns, so a thread of its own runtime is the likely cause, and would \
                 slow a program too."
        }
        false => "Either its host was busier, or a thread of its own runtime spins.",
    };
    Some(format!(
        "The {side} shared its core more: {before}% of the baseline's blocks were undisturbed, and \
         {after}% of the candidate's. {cause}"
    ))
}

fn clock_warning(baseline: &Bundle, candidate: &Bundle) -> Option<String> {
    let ([before, after], are_near) = cores::unequal_clocks(baseline, candidate)?;
    let effect = match are_near {
        true => "The results that it bounds are shown and compared at one clock.",
        false => "That is more than turbo explains, so it counts as part of each change.",
    };
    Some(format!(
        "The processor ran at {before:.2} GHz in the baseline, and {after:.2} GHz in the candidate. \
         {effect}"
    ))
}

fn method_warning(rows: &[Row]) -> Option<String> {
    let is_revised = |row: &&Row| {
        row.statistic == Statistic::Median && row.reason == Some(Reason::MethodChanged)
    };
    let revised: Vec<&Row> = rows.iter().filter(is_revised).collect();
    Some(format!(
        "The runs measure {} by different methods, such as {}. Those are not compared.",
        label::count(revised.len(), "result"),
        revised.first()?.id
    ))
}

fn failure_warning(rows: &[Row]) -> Option<String> {
    let ids: Vec<&str> = rows.iter().filter(|row| row.is_new_failure).map(|row| &*row.id).collect();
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
