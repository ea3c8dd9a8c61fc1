//! The facts of a run, and those in which two runs differ.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::bundle::{Bundle, READING_PREFIX, SourceKind};

/// Starts the keys of what a card's link could do.
const LINK_CAPABILITY: &str = "link.max_";

/// A fact that differs. `None` is a fact that one run does not have, such as an unset variable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub key: String,
    pub baseline: Option<String>,
    pub candidate: Option<String>,
}

impl Difference {
    /// The baseline's and the candidate's, for people.
    pub fn values(&self) -> [&str; 2] {
        let absent = match self.key.as_str() {
            "run.wrap" => "none",
            "runtime.local_build" => "no",
            key if key.starts_with("env.") => "unset",
            _ => "unknown",
        };
        [&self.baseline, &self.candidate].map(|value| value.as_deref().unwrap_or(absent))
    }
}

/// A run's host, device, runtime and environment as one map, without readings.
pub fn facts(run: &Bundle) -> BTreeMap<String, String> {
    let head = [
        ("host", run.host.clone()),
        ("tool", run.source.tool.clone().filter(|_| run.source.kind == SourceKind::Imported)),
        ("device.name", run.device.name.clone()),
        ("device.arch", run.device.arch.clone()),
        ("device.compute_units", run.device.compute_units.map(|count| count.to_string())),
        ("device.partition", run.device.partition.clone()),
        ("device.pci_address", run.device.pci_address.clone()),
        ("runtime.platform", run.runtime.platform.clone()),
        ("runtime.version", run.runtime.version.clone()),
        ("runtime.build", run.runtime.build.clone()),
        ("runtime.local_build", run.runtime.local_build.then(|| "yes".into())),
    ];
    let mut facts = run.environment.clone();
    facts.retain(|key, _| !key.starts_with(READING_PREFIX));
    facts.extend(head.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
    facts
}

/// The [`facts`] by which runs are told apart. What a link could do is not among them: it goes with
/// the card, and hipsight 0.1 did not record it, so an upgrade would look like a change of machine.
pub fn compared_facts(run: &Bundle) -> BTreeMap<String, String> {
    let mut facts = facts(run);
    facts.retain(|key, _| !key.starts_with(LINK_CAPABILITY));
    facts
}

/// The [`compared_facts`] that differ, in key order.
pub fn differences(baseline: &Bundle, candidate: &Bundle) -> Vec<Difference> {
    let (a, b) = (compared_facts(baseline), compared_facts(candidate));
    let keys: BTreeSet<&String> = a.keys().chain(b.keys()).collect();
    keys.into_iter()
        .filter(|&key| a.get(key) != b.get(key))
        .map(|key| Difference {
            key: key.clone(),
            baseline: a.get(key).cloned(),
            candidate: b.get(key).cloned(),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::run;

    #[test]
    fn a_fact_that_an_older_hipsight_did_not_record_is_no_difference() {
        let with = |facts: &[(&str, &str)]| Bundle {
            environment: facts.iter().map(|&(key, value)| (key.into(), value.into())).collect(),
            ..run([])
        };
        let keys = |a, b| Vec::from_iter(differences(a, b).into_iter().map(|fact| fact.key));
        let old = with(&[]);
        let new = with(&[("link.max_width", "x16"), ("env.A", "1")]);
        assert_eq!(keys(&old, &new), ["env.A"]);
        assert_eq!(keys(&new, &old), ["env.A"]);
        assert_eq!(facts(&new)["link.max_width"], "x16", "pages still show it");
    }
}
