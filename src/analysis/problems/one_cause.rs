//! Makes one problem of the results of a GPU that are worse for one known cause.

use itertools::Itertools;

use super::model::{Evidence, Occurrence};
use crate::analysis::group::group_by;
use crate::analysis::history::fleet::{Cause, Link, crosses_link};

#[derive(Clone, PartialEq, Eq, Hash)]
enum SharedCause {
    Link,
    Other(Cause),
    /// The GPU is slower than its fleet, and nothing says why.
    Unknown,
}

/// The first occurrence of each cause stays, and names the results of the others. A fleet's figures
/// lead, since they say what is normal.
pub fn fold(occurrences: Vec<Occurrence>) -> Vec<Occurrence> {
    let by_series = group_by(occurrences, |it| it.series.position);
    by_series.into_iter().flat_map(|(_, own)| fold_series(own)).collect()
}

fn fold_series(mut occurrences: Vec<Occurrence>) -> Vec<Occurrence> {
    let link = occurrences.iter().find(|it| match &it.evidence {
        Evidence::Slow { causes, .. } => causes.iter().any(Cause::is_link),
        evidence => matches!(evidence, Evidence::SlowLink { .. }),
    });
    let accepted_link = link.map(|it| it.acceptance);
    for occurrence in occurrences.iter_mut().filter(|it| came_with_slower_link(it)) {
        occurrence.acceptance = occurrence.acceptance.or(accepted_link.flatten());
    }
    let cause = |occurrence: &Occurrence| match &occurrence.evidence {
        Evidence::SlowLink { .. } => Some(SharedCause::Link),
        Evidence::Slow { causes, fleet, .. } => Some(match causes.first() {
            _ if causes.iter().any(Cause::is_link) => SharedCause::Link,
            _ if accepted_link.is_some() && crosses_link(occurrence.metric?, *fleet) => {
                SharedCause::Link
            }
            first => first.cloned().map_or(SharedCause::Unknown, SharedCause::Other),
        }),
        _ => came_with_slower_link(occurrence).then_some(SharedCause::Link),
    };
    let (caused, mut folded): (Vec<_>, Vec<_>) =
        occurrences.into_iter().partition(|it| cause(it).is_some());
    for (_, mut group) in group_by(caused, |it| (cause(it), it.acceptance.map(std::ptr::from_ref)))
    {
        let rank = |it: &Occurrence| match &it.evidence {
            Evidence::Slow { causes, .. } if !causes.is_empty() => (0, 0.0),
            Evidence::SlowLink { .. } => (1, 0.0),
            Evidence::Slow { .. } => (2, 0.0),
            _ => (3, -it.magnitude()),
        };
        group
            .sort_by(|a, b| rank(a).0.cmp(&rank(b).0).then(f64::total_cmp(&rank(a).1, &rank(b).1)));
        let mut lead = group.remove(0);
        let others =
            group.iter().filter_map(|it| it.metric).filter(|it| Some(&*it.id) != lead.id());
        lead.along = others.unique_by(|it| &it.id).collect();
        folded.push(lead);
    }
    folded
}

/// A copy that regressed or went over its budget just as its link became slower, which it still is.
fn came_with_slower_link(occurrence: &Occurrence) -> bool {
    let series = occurrence.series;
    let is_so = || {
        let value = match &occurrence.evidence {
            Evidence::Regressed(change) if change.is_open() => change.row.baseline?,
            Evidence::OverBudget { budget, .. } => *budget,
            _ => return None,
        };
        let first = occurrence.first_run?;
        let before = Link::of(&series.before(first)?.head);
        let is_slower =
            [first, series.latest].iter().all(|run| Link::of(&run.head).is_slower_than(before));
        Some(is_slower && crosses_link(occurrence.metric?, value))
    };
    is_so() == Some(true)
}
