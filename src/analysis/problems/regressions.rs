//! Figures that are worse than they were.

use itertools::Itertools;

use super::model::{Evidence, Occurrence};
use crate::analysis::changes::Change;
use crate::analysis::history::Series;
use crate::store::Definition;

/// One occurrence for each change that remains, so that each can be accepted by itself.
pub fn find<'a>(series: &'a Series<'a>) -> impl Iterator<Item = Occurrence<'a>> {
    let remaining = series.history.changes().filter(|it| it.remains() && it.row.has_value());
    remaining.map(|it| (&it.definition, it.clone())).chain(by_new_methods(series)).map(
        |(metric, change)| {
            let first = series.history.runs[change.at];
            Occurrence::of_result(series, metric, first, Evidence::Regressed(Box::new(change)))
        },
    )
}

/// They are watched until a baseline of the new method is pinned.
fn by_new_methods<'a>(series: &Series<'a>) -> Vec<(&'a Definition, Change)> {
    let mut changes = series.history.slowdowns_by_new_methods();
    let start = |change: &Change| series.history.runs[change.at].head.started;
    changes.retain(|(_, change)| series.pinned.is_none_or(|run| run.head.started < start(change)));
    changes
}

/// Joins the occurrences of one result in one series.
///
/// The p99 counts only where the median has not regressed.
pub fn join<'a>(occurrences: &[Occurrence<'a>]) -> Option<Occurrence<'a>> {
    let has_median = occurrences.iter().any(|occurrence| !occurrence.is_of_p99());
    let counted = occurrences.iter().filter(|occurrence| occurrence.is_of_p99() != has_median);
    let mut steps = counted.clone().filter_map(Occurrence::regression).cloned().collect_vec();
    steps.sort_by_key(|step| step.at);
    let first = counted.min_by_key(|it| it.regression().map(|change| change.at))?.clone();
    let evidence = Evidence::Regressed(Box::new(Change::total(&steps)?));
    Some(Occurrence { evidence, joined: steps, ..first })
}
