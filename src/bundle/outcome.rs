//! What a run found beside its results: a command's answer or its failure, the settings that help, and
//! why it may not have measured what was asked for.

use serde::{Deserialize, Serialize};

/// What `--same` found in a command's output.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// The first group of each match.
    pub parts: Vec<String>,
    /// A hash of the further parts, where there are too many to store.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rest: Option<String>,
}

/// How a start of the user's command failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Failure {
    Exit {
        status: i32,
    },
    Signal {
        signal: i32,
    },
    Timeout,
    /// Its server ended, or was not ready in time.
    Server,
    /// The worker that started it was lost, or a later version knows the kind.
    #[serde(other)]
    Other,
}

impl Failure {
    /// How a command says that a build cannot be tested, as under `git bisect run`. Its results are
    /// then skipped, and do not fail.
    pub const SKIP: Self = Self::Exit { status: 125 };
}

/// A reason why a run may not stand for its side. No comparison with such a run passes a gate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Doubt {
    /// `chosen` is the side's ROCm folder or library.
    #[error("the choice of {chosen} did not take effect: the command loaded {loaded}")]
    OtherRuntime { chosen: String, loaded: String },
    #[error("the choice of {chosen} may have had no effect: the command was not seen to load HIP")]
    RuntimeNotSeen { chosen: String },
    /// Such as the HIP of one ROCm on the HSA runtime of another, whose soname is the same.
    #[error("the choice of {chosen} took effect only in part: the command also loaded {loaded}")]
    MixedRuntime { chosen: String, loaded: String },
    /// The command's time, which is all that was measured, leaves out their work.
    #[error(
        "the command ended before {processes}, which it had started and hipsight then killed: have it \
         `wait`"
    )]
    LeftRunning { processes: String },
    #[error("a later version of hipsight doubts that this run measured what was asked for")]
    #[serde(other)]
    Other,
}

/// What one setting of `--try` did for a side.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// `NAME=VALUE`.
    pub setting: String,
    /// The id of the result by which it was judged.
    pub result: String,
    /// It surely makes that better by more than the smallest change, and makes nothing fail.
    pub helps: bool,
    /// The figure with the setting, over the one without it, less 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<f64>,
    /// The share of the side's distance from the baseline that it wins back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovered: Option<f64>,
}

/// A trial that helps, as scripts get it.
#[derive(Serialize)]
pub struct Workaround<'a> {
    setting: &'a str,
    recovered: Option<f64>,
}

impl Trial {
    pub fn workarounds(trials: &[Self]) -> Vec<Workaround<'_>> {
        let helping = trials.iter().filter(|trial| trial.helps);
        helping.map(|it| Workaround { setting: &it.setting, recovered: it.recovered }).collect()
    }
}
