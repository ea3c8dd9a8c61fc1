//! Figures that are worse than they were.

use super::model::{Evidence, Occurrence};
use crate::analysis::changes::{Recovery, Shape};
use crate::analysis::history::Series;

/// One occurrence for each change that remains, so that each can be accepted by itself.
pub fn find<'a>(series: &'a Series<'a>) -> impl Iterator<Item = Occurrence<'a>> {
    let remaining = series.history.changes().filter(|it| it.remains() && it.row.has_value());
    remaining.map(|change| {
        let first = series.history.runs[change.at];
        Occurrence::of_result(
            series,
            &change.definition,
            first,
            Evidence::Regressed(Box::new(change.clone())),
        )
    })
}

/// Joins the occurrences of one result in one series, which are in order of time.
///
/// The p99 counts only where the median has not regressed.
pub fn join<'a>(occurrences: &[Occurrence<'a>]) -> Option<Occurrence<'a>> {
    let has_median = occurrences.iter().any(|occurrence| !occurrence.is_of_p99());
    let mut counted = occurrences.iter().filter(|occurrence| occurrence.is_of_p99() != has_median);
    let mut joined = counted.next()?.clone();
    if let Evidence::Regressed(total) = &mut joined.evidence {
        for further in counted.filter_map(Occurrence::regression) {
            let [first, so_far] = total.remaining()?;
            let [before, after] = further.remaining()?;
            let last = if before == 0.0 { after } else { so_far * after / before };
            (total.row.candidate, total.row.change) = (Some(last), Some(last / first - 1.0));
            (total.recovery, total.shape) = (Recovery::None, Shape::Step);
        }
    }
    Some(joined)
}
