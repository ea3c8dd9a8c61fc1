//! One line of a comparison.

use serde::{Deserialize, Serialize};

use crate::bundle::Better;
use crate::bundle::summary::{Summary, result_of, suite_of};
use crate::catalog;
use crate::stats::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Statistic {
    Median,
    P99,
}

impl Statistic {
    /// Its value in each round.
    pub fn rounds(self, summary: &Summary) -> &[f64] {
        match self {
            Self::Median => &summary.medians,
            Self::P99 => &summary.p99s,
        }
    }

    pub fn confirming_rounds(self, summary: &Summary) -> &[f64] {
        match self {
            Self::Median => &summary.confirming_medians,
            Self::P99 => &summary.confirming_p99s,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    /// What the run itself says of a case that failed or was skipped.
    Stated(String),
    UnitsDiffer([Option<String>; 2]),
    /// The two results have different revisions.
    MethodChanged,
    /// Neither run says which way is better.
    NoDirection,
    DirectionsDiffer,
    TooFewRounds,
    /// A round is zero or negative, or too large or small to compute with.
    OutOfRange,
}

/// Serialises as a row of `diff --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    pub id: String,
    pub statistic: Statistic,
    pub unit: Option<String>,
    pub better: Option<Better>,
    pub baseline: Option<f64>,
    pub candidate: Option<f64>,
    /// `candidate / baseline - 1`.
    pub change: Option<f64>,
    /// Holds `change`, and lies wholly beyond or within the smallest change if the verdict says so.
    pub interval: Option<[f64; 2]>,
    pub verdict: Verdict,
    /// The rounds in each run that would settle an inconclusive row.
    pub rounds_needed: Option<usize>,
    /// Why it failed, was skipped or cannot be judged.
    pub reason: Option<Reason>,
    /// It is inconclusive, but looks more like a slowdown than rows of identical runs usually do.
    pub suspect: bool,
    /// How many pairs of confirming rounds decided it. Its figures then come from those alone.
    pub confirming_rounds: Option<usize>,
    /// The baseline's unit, where that cannot be converted to `unit`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_unit: Option<String>,
    /// The candidate fails a case that the baseline skipped or did not have.
    #[serde(skip)]
    pub is_new_failure: bool,
    /// The case worked in the baseline, and the candidate skipped it or does not have it.
    #[serde(skip)]
    pub is_lost: bool,
}

impl Row {
    /// A row of medians without any figures.
    pub fn new(id: &str, verdict: Verdict) -> Self {
        Self {
            id: id.into(),
            statistic: Statistic::Median,
            unit: None,
            better: None,
            baseline: None,
            candidate: None,
            change: None,
            interval: None,
            verdict,
            rounds_needed: None,
            reason: None,
            suspect: false,
            confirming_rounds: None,
            baseline_unit: None,
            is_new_failure: false,
            is_lost: false,
        }
    }

    pub fn suite(&self) -> &str {
        suite_of(&self.id)
    }

    /// The id, and the statistic where it is not the median.
    pub fn name(&self) -> String {
        match self.statistic {
            Statistic::Median => self.id.clone(),
            Statistic::P99 => format!("{} p99", self.id),
        }
    }

    /// Whether it is regressed, broken or a suspect.
    pub fn is_worse(&self) -> bool {
        self.verdict.is_regression() || self.suspect
    }

    pub fn fails_gate(&self) -> bool {
        self.verdict.is_regression() || self.is_new_failure
    }

    /// Whether its figures were compared, as opposed to merely shown.
    pub fn is_judged(&self) -> bool {
        self.interval.is_some()
            || (self.has_value()
                && matches!(
                    self.verdict,
                    Verdict::Regressed | Verdict::Improved | Verdict::Unchanged
                ))
    }

    /// Whether it measures the host alone.
    pub fn is_control(&self) -> bool {
        catalog::is_control(self.suite())
    }

    /// Whether its metric is one that sums a run up.
    pub fn is_headline(&self) -> bool {
        let result = result_of(&self.id);
        catalog::is_headline(&result.suite, &result.name)
    }

    /// Whether either run has a figure for it.
    pub fn has_value(&self) -> bool {
        self.baseline.or(self.candidate).is_some()
    }

    /// The size of the change, alike for a doubling and a halving.
    pub fn magnitude(&self) -> f64 {
        self.change.map_or(0.0, |change| change.ln_1p().abs())
    }

    /// 1 where a rise is a change for the worse, else -1.
    pub fn sign(&self) -> f64 {
        if self.better == Some(Better::Higher) { -1.0 } else { 1.0 }
    }
}
