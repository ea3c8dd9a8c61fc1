//! Why finding no problem in a series would not mean that it is sound.

use chrono::{DateTime, TimeDelta, Utc};
use itertools::Itertools;

use crate::analysis::history::{Archive, Series};
use crate::bundle::Status;
use crate::bundle::figure::is_timed;
use crate::catalog;

/// The clocks of different machines may disagree by this much.
const CLOCK_SKEW: TimeDelta = TimeDelta::hours(1);
/// Without the time of day, a run or two this long after all others are taken to be misdated.
const UNLIKELY_GAP: TimeDelta = TimeDelta::days(2 * 365);

/// A sentence for each of the archive's series that has an obstacle, by the series' position.
/// `now` is given only if the clock may be read.
pub fn find(archive: &Archive, now: Option<DateTime<Utc>>) -> Vec<Option<String>> {
    let runs = archive.series.iter().flat_map(|series| &series.runs);
    let latest_first = runs.filter_map(|run| run.head.started).sorted().rev();
    let mut gaps = latest_first.tuple_windows().take(2);
    let before_gap =
        gaps.find_map(|(later, earlier)| (later - earlier > UNLIKELY_GAP).then_some(earlier));
    let has_figures = |series: &Series| series.runs.iter().any(|run| is_timed(&run.head));
    let timed_models =
        archive.series.iter().filter(|it| has_figures(it)).counts_by(|it| &it.key.device);

    let obstacle = |series: &Series| {
        let name = series.name();
        let newest = &series.newest().head;
        let id = &newest.id;
        match (now, newest.started) {
            (Some(_), None) => {
                return Some(format!("the run {id} has no date, so its age is unknown"));
            }
            (Some(now), Some(started)) if started - now > CLOCK_SKEW => {
                return Some(format!("the run {id} is dated in the future"));
            }
            (None, started) if before_gap.is_some_and(|last| started > Some(last)) => {
                return Some(format!(
                    "the run {id} is dated years after all others, so its date may be wrong"
                ));
            }
            _ => {}
        }
        if !has_tried(series) {
            Some(format!("{name} has skipped every case, or has none"))
        } else if series.runs.iter().all(|run| run.head.run.partial) {
            Some(format!("every run of {name} was interrupted"))
        } else if !has_figures(series) && timed_models.contains_key(&series.key.device) {
            Some(format!("{name} has no timed run to compare with the others of its model"))
        } else {
            None
        }
    };
    archive.series.iter().map(obstacle).collect()
}

/// The control does not count in a series that has other cases.
fn has_tried(series: &Series) -> bool {
    let results = || series.runs.iter().rev().flat_map(|run| &run.results);
    let has_others = results().any(|(metric, _)| !catalog::is_control(&metric.about.suite));
    results().any(|(metric, reading)| {
        reading.status != Status::Skipped
            && !(has_others && catalog::is_control(&metric.about.suite))
    })
}
