//! Facts about the machine, from sysfs, procfs and NVIDIA's management library. A fact that cannot
//! be read is left out, and never fails a run.

pub mod advice;
pub mod affinity;
mod amd;
mod card;
pub mod chip;
mod driver;
pub mod libraries;
mod link;
pub mod machine;
mod nvidia;
pub mod pages;
#[cfg(test)]
mod sysfs_tests;
mod system;
pub mod variables;

use std::collections::BTreeMap;

pub use card::{Card, Slot, Vendor};
pub use link::{Link, Rate};
pub use system::System;

/// Part of a bundle's `environment`.
pub type Facts = BTreeMap<String, String>;

/// The entries that have a value.
fn known<K: Into<String>>(entries: impl IntoIterator<Item = (K, Option<String>)>) -> Facts {
    entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
}
