//! The runs that one command measured together: the variants of an experiment, and the GPUs of
//! `--device all` or of several nodes.

use chrono::TimeDelta;

use super::query::answers;
use super::stored::Stored;
use crate::bundle::Bundle;
use crate::store::series;

/// The time between two GPUs' runs, in which the next is probed and its kernels are compiled.
const PAUSE: TimeDelta = TimeDelta::minutes(5);

/// Each other run that was measured with `candidate` and that `name` stands for as well, after its
/// own baseline.
pub fn of<'a>(
    stored: &'a Stored,
    name: &str,
    baseline: &Bundle,
    candidate: &Bundle,
) -> Vec<(Option<&'a Bundle>, &'a Bundle)> {
    let baselines = together(stored, baseline);
    let is_query = answers(candidate, name);
    let is_within_experiment = series::alternated(baseline, candidate);
    let is_meant = |run: &&Bundle| {
        let is_first_variant =
            is_within_experiment && run.experiment.as_ref().is_some_and(|own| own.index == 0);
        ![&baseline.id, &candidate.id].contains(&&run.id)
            && !is_first_variant
            && (!is_query || answers(run, name))
    };
    let own_baseline = |run: &'a Bundle| {
        let is_counterpart = |other: &&Bundle| {
            other.id != run.id && gpu(other) == gpu(run) && !series::alternated(other, run)
        };
        let named =
            baselines.iter().copied().find(is_counterpart).filter(|_| !is_within_experiment);
        (named.or_else(|| stored.before(run)), run)
    };
    together(stored, candidate).into_iter().filter(is_meant).map(own_baseline).collect()
}

pub fn lost_gpu<'a>(
    stored: &'a Stored,
    name: &str,
    baseline: &Bundle,
    candidate: &Bundle,
) -> Option<&'a Bundle> {
    candidate.run.invocation.as_ref()?;
    let measured = together(stored, candidate);
    let is_meant = |run: &Bundle| !answers(candidate, name) || answers(run, name);
    together(stored, baseline)
        .into_iter()
        .find(|run| is_meant(run) && measured.iter().all(|other| gpu(other) != gpu(run)))
}

fn gpu(run: &Bundle) -> (&Option<String>, &Option<String>) {
    (&run.host, &run.device.pci_address)
}

/// With `run` itself, if it is stored.
fn together<'a>(stored: &'a Stored, run: &Bundle) -> Vec<&'a Bundle> {
    if run.run.invocation.is_some() {
        return stored
            .included()
            .filter(|other| other.run.invocation == run.run.invocation)
            .collect();
    }
    let mut found: Vec<&Bundle> = stored
        .included()
        .filter(|other| other.id == run.id || series::alternated(run, other))
        .collect();
    // hipsight 0.1 does not mark them. It measured one GPU straight after the other, in rising order.
    let mut next = run;
    let earlier = stored
        .included()
        .rev()
        .filter(|other| other.host == run.host && series::chronological(other, run).is_lt());
    for other in earlier.filter(|other| !series::alternated(run, other)) {
        if !series::alternated(next, other) && !leads_to(other, next) {
            break;
        }
        found.push(other);
        next = other;
    }
    found
}

fn leads_to(run: &Bundle, next: &Bundle) -> bool {
    let length =
        TimeDelta::try_seconds(run.run.seconds.unwrap_or_default() as i64).unwrap_or_default();
    let is_just_before =
        run.started.zip(next.started).is_some_and(|(start, next)| next - start - PAUSE <= length);
    is_just_before
        && run.run.invocation.is_none()
        && run.device.index.zip(next.device.index).is_some_and(|(own, next)| own < next)
        && (&run.label, run.run.mode) == (&next.label, next.run.mode)
}
