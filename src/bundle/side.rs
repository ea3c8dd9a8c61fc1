//! The stack on which a run was measured, as the user chose it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What the flags chose. What the run then found, such as the libraries that were really loaded, is
/// in the bundle's `environment`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Side {
    /// What sets it apart from the other sides of its run, in a few words. Empty if it was alone.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The folder of a ROCm install.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rocm: Option<String>,
    /// A library that was laid over the install.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hip_lib: Option<String>,
    /// The folder of a virtual or conda environment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// A full hash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The shell script that built it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
    /// The words of the command through which each round was started.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wrap: Vec<String>,
    /// `None` is a variable that was unset.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, Option<String>>,
    /// `NAME=VALUE`, if `--try` made it by setting that one of its `variables`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tried: Option<String>,
}

impl Side {
    /// Whether the two were chosen alike, whatever their names.
    pub fn is_same_as(&self, other: &Self) -> bool {
        *self == Self { name: self.name.clone(), tried: self.tried.clone(), ..other.clone() }
    }
}
