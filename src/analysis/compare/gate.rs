//! Whether a comparison may pass a CI gate.

use super::rule::MIN_ROUNDS;
use super::{Row, Verdict};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gate {
    Passed,
    /// A row is regressed or broken.
    Failed,
    /// Nothing was found, but nothing could have been. Holds the reason.
    CannotJudge(String),
}

impl Gate {
    pub(super) fn of(rows: &[Row], partial: bool) -> Self {
        if rows.iter().any(|row| row.verdict.is_regression()) {
            Self::Failed
        } else if partial {
            Self::CannotJudge("a run is partial".into())
        } else if gpu_rows_vanished(rows) {
            Self::CannotJudge("the candidate has none of the baseline's GPU results".into())
        } else if !anything_judged(rows) {
            Self::CannotJudge(format!(
                "no row has {MIN_ROUNDS} rounds in both runs, the control apart"
            ))
        } else {
            Self::Passed
        }
    }
}

fn gpu_rows_vanished(rows: &[Row]) -> bool {
    let gpu = || rows.iter().filter(|row| !row.is_control());
    let lost = |row: &Row| match row.verdict {
        Verdict::Removed => true,
        Verdict::Skipped => row.baseline.is_some(),
        _ => false,
    };
    let compared = |row: &Row| {
        !matches!(
            row.verdict,
            Verdict::Added | Verdict::Removed | Verdict::Skipped | Verdict::Failing
        )
    };
    gpu().any(lost) && !gpu().any(compared)
}

/// Checks need no rounds, but they cannot vouch for figures that have too few. Nor can the control.
fn anything_judged(rows: &[Row]) -> bool {
    let has_gpu = rows.iter().any(|row| !row.is_control() && row.verdict == Verdict::Inconclusive);
    let rows = || rows.iter().filter(|row| !row.is_control() || !has_gpu);
    let any = |verdict| rows().any(|row| row.verdict == verdict);
    rows().any(|row| row.interval.is_some())
        || (!any(Verdict::Inconclusive) && (any(Verdict::Unchanged) || any(Verdict::Fixed)))
}
