//! The ten verdicts.

use std::fmt;

use serde::Serialize;

/// In the order in which a reader wants them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Broken,
    Regressed,
    Fixed,
    Improved,
    /// In both runs.
    Failing,
    Removed,
    Added,
    /// Too noisy, too few rounds, or not comparable.
    Inconclusive,
    Skipped,
    /// Shown to be smaller than the smallest change that matters.
    Unchanged,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Broken => "broken",
            Self::Regressed => "regressed",
            Self::Fixed => "fixed",
            Self::Improved => "improved",
            Self::Failing => "failing",
            Self::Removed => "removed",
            Self::Added => "added",
            Self::Inconclusive => "inconclusive",
            Self::Skipped => "skipped",
            Self::Unchanged => "unchanged",
        }
    }

    /// Reads a verdict from two intervals of a change in which positive is worse, and gives the one
    /// to show. `narrow` can show that a change is small, and `wide` that there is one.
    pub fn of_intervals(narrow: [f64; 2], wide: [f64; 2], margin: f64) -> (Self, [f64; 2]) {
        if -margin <= narrow[0] && narrow[1] <= margin {
            (Self::Unchanged, narrow)
        } else if wide[0] > margin {
            (Self::Regressed, wide)
        } else if wide[1] < -margin {
            (Self::Improved, wide)
        } else {
            (Self::Inconclusive, wide)
        }
    }

    /// Whether the row is known to be worse than it was.
    pub fn is_regression(self) -> bool {
        matches!(self, Self::Broken | Self::Regressed)
    }

    /// Whether the row is known to be better or worse than it was.
    pub fn is_change(self) -> bool {
        self <= Self::Improved
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
