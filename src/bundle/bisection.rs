//! Where a bisection stood after one of its steps. Both runs of the step hold it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bisection {
    /// Shared by the runs of all its steps.
    pub id: String,
    /// Counts from 1. The latest step has the bisection's outcome.
    pub step: usize,
    pub purpose: Purpose,
    /// The place of this run's build in `builds`, from 1.
    pub position: usize,
    /// In the user's order.
    pub builds: Vec<Build>,
    /// Absent until the search has ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
}

/// Why a step compared its two builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// To find out in what the last build is worse than the first.
    Ends,
    /// To find out on which side of the change the second build lies.
    Test,
    /// To find out whether the first bad build really differs from the one before it.
    Confirm,
    /// A purpose that a later version knows.
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    pub name: String,
    pub state: BuildState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BuildState {
    Untested,
    Good,
    /// It lies before the change that is searched for, but is worse than the first build.
    PartlyBad,
    Bad,
    Skipped,
    /// It was measured, and may lie on either side. So is a state that a later version knows.
    #[serde(other)]
    Unsure,
}

/// How a bisection ended. Its builds are given by their places, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Outcome {
    /// Any builds between these two were skipped.
    Found { last_good: usize, first_bad: usize },
    /// Nothing is worse up to `last_good`, and no build runs from `first_bad` on.
    StopsRunning { last_good: usize, first_bad: usize },
    /// The last build that runs is not shown to be worse than the first.
    EndsAlike { first: usize, last: usize },
    /// The ends differ and the search led to this pair, which is not shown to.
    Unconfirmed { before: usize, suspect: usize },
    /// Fewer than two builds run.
    TooFewRun,
    /// The command does not use the builds.
    NoEffect,
    /// An outcome that a later version knows.
    #[serde(other)]
    Other,
}

impl Outcome {
    /// The positions of the last good build and the first bad one, from 0.
    pub fn found(self) -> Option<[usize; 2]> {
        match self {
            Self::Found { last_good, first_bad } | Self::StopsRunning { last_good, first_bad } => {
                Some([last_good - 1, first_bad - 1])
            }
            _ => None,
        }
    }
}
