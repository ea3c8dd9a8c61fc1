//! Whether a command's new series seems to be an older one under another flag, path or host name.
//! Nothing compares the two, so a slowdown that came with the change would be hidden.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Index;
use super::series::SeriesKey;
use crate::bundle::Bundle;
use crate::bundle::keys::{SCRIPT_HASH, is_script};
use crate::stats::thresholds::{ANOTHER_JOB, SHARE_OF_INTERVAL};

/// `first` is the first run of its series, and `old` are all runs of another one, oldest first.
pub fn continues(first: &Bundle, old: &[&Bundle]) -> bool {
    let Some((last, earlier)) = old.split_last() else { return false };
    let [new_key, old_key] = [first, last].map(SeriesKey::subject_of);
    let Some(gap) = first.started.zip(last.started).map(|(new, old)| new - old) else {
        return false;
    };
    let interval = earlier.last().and_then(|before| Some(last.started? - before.started?));
    // The commands of one job follow each other closely, and none of them takes another's place.
    let is_next_job = interval.is_some_and(|interval| gap > interval / SHARE_OF_INTERVAL);
    if new_key.program.is_empty() || old_key.program.is_empty() || new_key.device != old_key.device
    {
        return false;
    }
    let settings = &first.run.settings;
    match (new_key.host == old_key.host, new_key.program == old_key.program) {
        (true, false) => {
            let is_same_gpu = new_key.pci_address == old_key.pci_address;
            settings.name.is_none() && is_next_job && is_same_gpu && are_alike(first, last)
        }
        (false, true) => settings.machine.is_none() && (is_next_job || gap > ANOTHER_JOB),
        _ => false,
    }
}

/// The same script, or the same program and scripts with half of the words, wherever their files lie.
fn are_alike(a: &Bundle, b: &Bundle) -> bool {
    let [x, y] = [a, b].map(|run| {
        let words = run.run.program.iter().flat_map(|word| word.split_whitespace());
        words.map(|word| word.rsplit('/').next().unwrap_or(word)).collect_vec()
    });
    let scripts = |words: &[&str]| words.iter().filter(|word| is_script(word)).join(" ");
    let shared = BTreeSet::from_iter(&x).intersection(&BTreeSet::from_iter(&y)).count();
    let hash = a.environment.get(SCRIPT_HASH);
    hash.is_some() && hash == b.environment.get(SCRIPT_HASH)
        || x.first() == y.first()
            && scripts(&x) == scripts(&y)
            && 2 * shared >= x.len().min(y.len())
}

impl Index {
    /// The last run of the series that `run` seems to continue, if `run` begins one of its own.
    pub fn continued_by(&self, run: &Bundle) -> Option<&Bundle> {
        let own = SeriesKey::of(run).filter(|key| !key.program.is_empty())?;
        let others = self.included().filter(|other| other.id != run.id);
        let series =
            others.filter_map(|other| Some((SeriesKey::of(other)?, other))).into_group_map();
        let continued =
            series.values().filter(|old| !series.contains_key(&own) && continues(run, old));
        continued.filter_map(|old| old.last().copied()).max_by_key(|last| last.started)
    }
}
