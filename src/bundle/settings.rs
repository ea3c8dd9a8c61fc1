//! What a run was asked to measure, and how.

use std::fmt;
use std::ops::Not;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Better;
use super::keys::METRIC;

/// Each member is a flag of `run`, and is absent where that flag was not given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suites: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub filters: Vec<String>,
    /// Further sizes for the `pcie` suite, in bytes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sizes: Vec<usize>,
    /// The paths of the user's graph dumps.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub graphs: Vec<String>,
    /// The path of rocjitsu's configuration.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub simulator: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<MetricPattern>,
    /// The command's identity, in place of its words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The machine's identity, which is then the bundle's `host` too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    /// The shell script of a server, and the address that answers once that is ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serve: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready: Option<String>,
    /// The pattern of the command's answer, and the share by which a number in that may differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
    /// The paths of the files that the run holds for its reproducer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rounds: Option<usize>,
    /// A fraction: 0.03 for 3%.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub precision: Option<f64>,
    #[serde(skip_serializing_if = "Not::not")]
    pub no_confirm: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<f64>,
    /// `hip` or `cuda`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<String>,
    /// Absent where the default gives the same: GPU 0 for the suites, every GPU for a command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<usize>,
}

impl Settings {
    /// Whether both ask for the same results, however many rounds they take.
    pub fn has_same_cases(&self, other: &Self) -> bool {
        fn same<T: PartialEq>(a: &[T], b: &[T]) -> bool {
            a.iter().all(|it| b.contains(it)) && b.iter().all(|it| a.contains(it))
        }
        same(&self.suites, &other.suites)
            && same(&self.filters, &other.filters)
            && same(&self.sizes, &other.sizes)
            && same(&self.graphs, &other.graphs)
            && same(&self.metrics, &other.metrics)
    }
}

/// Where a text has a figure. It is typed as `NAME:UNIT:higher|lower=REGEX`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MetricPattern {
    pub name: String,
    pub unit: String,
    pub better: Better,
    pub pattern: String,
}

impl FromStr for MetricPattern {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        const FORM: &str = "write it as NAME:UNIT:higher=REGEX or NAME:UNIT:lower=REGEX";
        let (head, pattern) = text.split_once('=').context(FORM)?;
        let (name, unit, better) = head.split(':').map(str::trim).collect_tuple().context(FORM)?;
        let better = match better.to_lowercase().as_str() {
            "higher" => Better::Higher,
            "lower" => Better::Lower,
            _ => bail!(FORM),
        };
        ensure!(!name.is_empty(), FORM);
        Ok(Self { name: name.into(), unit: unit.into(), better, pattern: pattern.into() })
    }
}

impl MetricPattern {
    /// A comparison lists it, since another pattern may find another figure under the same name.
    pub fn fact(&self) -> (String, String) {
        (format!("{METRIC}{}", self.name), self.pattern.clone())
    }
}

impl fmt::Display for MetricPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let better = if self.better == Better::Higher { "higher" } else { "lower" };
        write!(f, "{}:{}:{better}={}", self.name, self.unit, self.pattern)
    }
}
