//! Which runs belong together. Only a bundle's head is read, so its results may have been dropped.

use std::cmp::Ordering;

use super::Record;
use crate::bundle::{Bundle, Device, Mode, SourceKind};
use crate::stats::thresholds::{ENOUGH_FULL_RUNS, LESSER_RUNS_TO_COUNT};

/// What makes two devices the same model. One MI300A name gives 715 or 3,788 GB/s by partition.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeviceIdentity {
    pub name: Option<String>,
    pub arch: Option<String>,
    pub compute_units: Option<u32>,
    pub partition: Option<String>,
}

impl DeviceIdentity {
    pub fn of(device: &Device) -> Self {
        let Device { name, arch, compute_units, partition, .. } = device.clone();
        Self { name, arch, compute_units, partition }
    }
}

/// What the runs of one series have in common: one GPU in one host, and what was run on it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SeriesKey {
    pub host: Option<String>,
    pub device: DeviceIdentity,
    pub pci_address: Option<String>,
    /// The identity of the user's own command. It is empty for the suites.
    pub program: Vec<String>,
}

impl SeriesKey {
    /// Simulated and imported runs, and the variants of an experiment, are in no series.
    pub fn of(run: &Bundle) -> Option<Self> {
        let is_in_series = run.source.kind == SourceKind::Measured && run.experiment.is_none();
        is_in_series.then(|| Self::subject_of(run))
    }

    /// What was measured and where, whether or not the run is in a series.
    pub fn subject_of(run: &Bundle) -> Self {
        Self {
            host: run.host.clone(),
            device: DeviceIdentity::of(&run.device),
            // The machines that one `--machine` stands for have their GPUs at different addresses.
            pci_address: match run.run.settings.machine {
                Some(_) => run.device.index.map(|index| format!("GPU {index}")),
                None => run.device.pci_address.clone(),
            },
            program: run.run.identity(),
        }
    }
}

/// Oldest first. Undated runs come before all others, and an experiment's variants keep their order.
pub fn chronological(a: &Bundle, b: &Bundle) -> Ordering {
    let variant = |run: &Bundle| run.experiment.as_ref().map(|experiment| experiment.index);
    (a.started, variant(a), &a.id).cmp(&(b.started, variant(b), &b.id))
}

/// The newest full run, or the newest of any kind where none is full.
pub fn latest<'a>(runs: impl IntoIterator<Item = &'a Bundle>) -> Option<&'a Bundle> {
    runs.into_iter().max_by(|a, b| a.is_full().cmp(&b.is_full()).then_with(|| chronological(a, b)))
}

/// The baseline of `run`: the [`latest`] before it in its series, or its experiment's first variant.
pub fn previous<'a>(
    run: &Bundle,
    runs: impl IntoIterator<Item = &'a Bundle>,
) -> Option<&'a Bundle> {
    let mut others = runs.into_iter().filter(|other| other.id != run.id);
    if let Some(own) = &run.experiment {
        return others.find(|other| {
            other.experiment.as_ref().is_some_and(|first| first.id == own.id && first.index == 0)
        });
    }
    let series = SeriesKey::of(run)?;
    latest(others.filter(|other| {
        other.host == run.host
            && chronological(other, run).is_lt()
            && SeriesKey::of(other).as_ref() == Some(&series)
    }))
}

/// The position of the run with this id, or else those of all whose ids start so. The runs of one
/// command on several GPUs share the start of their ids.
pub fn named<'a>(runs: impl IntoIterator<Item = &'a Bundle>, name: &str) -> Vec<usize> {
    let starting = runs
        .into_iter()
        .enumerate()
        .filter(|(_, run)| !name.is_empty() && run.id.starts_with(name));
    let (exact, others): (Vec<_>, Vec<_>) = starting.partition(|(_, run)| run.id == name);
    if exact.is_empty() { others } else { exact }
        .into_iter()
        .map(|(position, _)| position)
        .collect()
}

/// Whether `--try` made its side. Such a run is no candidate: a setting may well make things worse.
pub fn is_trial(run: &Bundle) -> bool {
    run.side.as_ref().is_some_and(|side| side.tried.is_some())
}

/// Whether the rounds of the two runs took turns, so that both saw the same drift.
pub fn alternated(a: &Bundle, b: &Bundle) -> bool {
    matches!((&a.experiment, &b.experiment), (Some(a), Some(b)) if a.id == b.id)
}

/// A full run of the installed runtime.
pub fn is_standard(run: &Bundle) -> bool {
    run.is_full() && !run.runtime.local_build
}

/// The runs of one series whose figures can be compared: the standard ones. Quick, filtered and
/// partial runs and those of a local build join them while they are few and outnumbered, and where
/// several such runs have come since the last of them.
pub fn comparable<'a>(runs: &[&'a Record]) -> Vec<&'a Record> {
    let is_timed = |run: &&Record| matches!(run.head.run.mode, Mode::Full | Mode::Quick);
    let timed: Vec<&Record> = runs.iter().copied().filter(is_timed).collect();
    let mut standard: Vec<&Record> =
        timed.iter().copied().filter(|run| is_standard(&run.head)).collect();
    if timed.is_empty() {
        return runs.to_vec();
    }
    if standard.len() < ENOUGH_FULL_RUNS.min(timed.len() - standard.len()) {
        return timed;
    }
    let since = timed.rsplit(|run| is_standard(&run.head)).next().unwrap_or_default();
    if since.len() >= LESSER_RUNS_TO_COUNT {
        standard.extend(since);
    }
    standard
}

#[cfg(test)]
mod tests {
    use chrono::DateTime;

    use super::*;
    use crate::bundle::Mode;

    fn run(second: i64, mode: Mode) -> Bundle {
        let started = DateTime::from_timestamp(second, 0);
        let mut run = Bundle { id: second.to_string(), started, ..Bundle::default() };
        run.run.mode = mode;
        run
    }

    #[test]
    fn a_quick_run_is_a_baseline_only_where_no_full_one_is() {
        let runs =
            [run(1, Mode::Quick), run(2, Mode::Full), run(3, Mode::Quick), run(4, Mode::Full)];
        let before = runs.each_ref().map(|run| previous(run, &runs).map(|run| run.id.as_str()));
        assert_eq!(before, [None, Some("1"), Some("2"), Some("2")]);
    }

    #[test]
    fn a_partition_starts_another_series_and_an_index_does_not() {
        let mut runs = [1, 2, 3].map(|second| run(second, Mode::Full));
        runs[0].device.index = Some(3);
        runs[1].device.partition = Some("CPX/NPS4".into());
        assert_eq!(previous(&runs[2], &runs), Some(&runs[0]));
    }
}
