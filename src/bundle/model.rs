//! A run as it is stored. What is unknown is absent, never invented.

use std::collections::BTreeMap;
use std::ops::{Not, Range};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::bisection::Bisection;
use super::measurement::{Measurement, or_absent};
use super::profile::Profile;
use super::{Answer, Doubt, Failure, Settings, Side, Trial};
use crate::units;

pub const SCHEMA: u32 = 1;

/// Starts the `environment` keys that differ between any two runs: temperatures, clocks, counters.
pub const READING_PREFIX: &str = "reading.";

/// Holds any real sample in any unit, from seconds a byte to operations a second.
const PLAUSIBLE: Range<f64> = 1e-24..1e24;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    pub schema: u32,
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started: Option<DateTime<Utc>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    pub source: Source,
    #[serde(default, deserialize_with = "or_absent", skip_serializing_if = "is_default")]
    pub device: Device,
    #[serde(default, deserialize_with = "or_absent", skip_serializing_if = "is_default")]
    pub runtime: Runtime,
    #[serde(default, skip_serializing_if = "is_default")]
    pub run: RunInfo,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub experiment: Option<Experiment>,
    /// An imported run has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<Doubt>,
    /// On the run of the side that `--try` was applied to, and on the runs of its settings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trials: Vec<Trial>,
    /// Names were taken out of it, and a `~` that starts a path stands for a home folder.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub redacted: bool,
    /// Sentences for the reader: what a cut-off log lacks, why a run stopped.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// A traced run's log and graph dumps, as paths relative to the bundle's folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<String>,
    #[serde(default, deserialize_with = "or_absent", skip_serializing_if = "BTreeMap::is_empty")]
    pub environment: BTreeMap<String, String>,
    /// The totals of each profiled start. They take no part in any verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub profiles: Vec<Profile>,
    /// Built-in cases that were measured on this side to reproduce a command's slow call. They take no
    /// part in its verdicts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub call_cases: Vec<Measurement>,
    pub results: Vec<Measurement>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub kind: SourceKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// Where imported figures were published. Any text; a link only if it is http or https.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    #[default]
    Measured,
    Simulated,
    Imported,
}

/// A device's identity is its `name`, `arch`, `compute_units` and `partition`; never its index.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compute_units: Option<u32>,
    /// Compute and memory partition, such as `CPX/NPS4`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pci_address: Option<String>,
    /// The runtime's number for it in that run, to tell people which GPU of a node is meant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runtime {
    /// `rocm` or `cuda`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    /// The ROCm release, or HIP's version where no release is found; for CUDA, the driver's API.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Tells apart builds of one version, and sorts in their order: `7.15.0a20260716`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
    /// A library was laid over the install (`--hip-lib`), so the run does not stand for `version`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub local_build: bool,
}

/// How hipsight was asked to measure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunInfo {
    #[serde(default, skip_serializing_if = "is_default")]
    pub mode: Mode,
    /// `--suite` or `--filter` left cases out.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub filtered: bool,
    /// The run was interrupted, or the imported output was cut off.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub partial: bool,
    /// The words of a command that repeats the measurement, starting with `hipsight`. They are for
    /// people: `settings` and the bundle's `side` say the same as data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// Shared by the bundles of several GPUs or nodes that one command measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invocation: Option<String>,
    /// The words of the user's own command, if that was measured in place of the suites.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub program: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub settings: Settings,
    /// How the user's command failed, after which it was not started again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// What `--same` found in its latest round.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// The answer of its series, against which that was held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_answer: Option<Answer>,
    /// The text of each file of `--include`, by its path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Full,
    Quick,
    Smoke,
    Trace,
    /// A mode that a later version knows.
    #[serde(other)]
    Other,
}

/// Marks the bundles whose rounds alternated in one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    pub id: String,
    /// The variant's position. The first, 0, is the baseline.
    pub index: usize,
    /// What sets this variant apart, such as `HSA_ENABLE_SDMA=0`.
    pub variant: String,
    /// Set on the last good build and the first bad one, once `bisect` has confirmed them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bisect: Option<BisectPlace>,
    /// Set on the runs of every step of `bisect`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bisection: Option<Bisection>,
}

/// A build's place in the list that `bisect` searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BisectPlace {
    /// Counts from 1.
    pub position: usize,
    pub builds: usize,
}

impl Bundle {
    /// Whether it may stand as a series' latest run or baseline.
    pub fn is_full(&self) -> bool {
        self.run.mode == Mode::Full && !self.run.filtered && !self.run.partial
    }

    /// Whether hipsight measured it on a machine where it found neither a GPU nor a runtime.
    pub fn is_without_gpu(&self) -> bool {
        self.source.kind == SourceKind::Measured
            && self.device.name.is_none()
            && self.runtime.platform.is_none()
    }

    /// A sentence on samples that no measurement gives. They are kept and shown all the same.
    pub fn implausible_samples(&self) -> Option<String> {
        let is_odd = |result: &&Measurement| {
            // A count or a difference may well be zero or negative, but no time or rate is.
            let unit = result.unit.as_deref().unwrap_or_default();
            let is_positive = units::is_positive(unit);
            result.rounds.iter().flatten().any(|sample| match is_positive {
                true => !PLAUSIBLE.contains(sample),
                false => sample.abs() >= PLAUSIBLE.end,
            })
        };
        let mut odd = self.results.iter().filter(is_odd);
        let first = odd.next()?.id();
        let subject = match odd.count() {
            0 => format!("{first} holds"),
            others => format!("{first} and {others} more hold"),
        };
        Some(format!("{subject} zero, negative or huge values"))
    }
}

impl RunInfo {
    /// What the runs of one command's history share: its `--name`, or else its words and its server's.
    /// It is empty for the suites.
    pub fn identity(&self) -> Vec<String> {
        match &self.settings.name {
            Some(name) => vec!["--name".into(), name.clone()],
            None => self.program.iter().chain(&self.settings.serve).cloned().collect(),
        }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
