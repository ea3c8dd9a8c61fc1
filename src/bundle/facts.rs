//! The facts of a run, and those in which two runs differ.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use super::keys::{
    CONDA_BUILD, LIBRARY, METRIC, PACKAGE, PROGRAM_HASH, PROGRAM_PATH, is_of_framework,
};
use crate::bundle::{Bundle, READING_PREFIX, SourceKind};

/// Starts the keys of what a card's link could do.
const LINK_CAPABILITY: &str = "link.max_";

/// Parts of the names of packages that do a program's arithmetic or schedule its threads. The earlier
/// ones are the likelier to change its speed.
const HEAVY_PACKAGES: &str = "torch jax tensorflow vllm sglang llama triton numpy scipy cupy transformers \
    attn rocm hip miopen rccl nccl cudnn cuda nvidia mkl blas openmp gomp tbb mpi onnx numba";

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
            key if key.starts_with(PACKAGE) => "not installed",
            key if key.starts_with(LIBRARY) => "not seen",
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

/// The [`compared_facts`] that differ, with those first that are the likeliest to change a result.
pub fn differences(baseline: &Bundle, candidate: &Bundle) -> Vec<Difference> {
    let (a, b) = (compared_facts(baseline), compared_facts(candidate));
    let keys: BTreeSet<&String> = a.keys().chain(b.keys()).collect();
    let differs = |key: &str| a.get(key) != b.get(key);
    let is_difference = |key: &&String| {
        let is_known = |run: &Bundle| run.environment.contains_key(*key) || records(run, key);
        // Another version of a package is another build of it too.
        let follows =
            key.strip_prefix(CONDA_BUILD).is_some_and(|name| differs(&format!("{PACKAGE}{name}")));
        differs(key) && is_known(baseline) && is_known(candidate) && !follows
    };
    let program = b.get(PROGRAM_PATH).and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    let difference = |key: &String| Difference {
        key: key.clone(),
        baseline: a.get(key).cloned(),
        candidate: b.get(key).cloned(),
    };
    keys.into_iter()
        .filter(is_difference)
        .sorted_by_cached_key(|key| rank(key, program))
        .map(difference)
        .collect()
}

/// Whether `run` would have had the fact `key`, had there been one. hipsight 0.2 recorded nothing of a
/// command's software, and a very short command shows no libraries.
fn records(run: &Bundle, key: &str) -> bool {
    let facts = &run.environment;
    if key.starts_with(LIBRARY) {
        return facts
            .range(LIBRARY.to_owned()..)
            .next()
            .is_some_and(|(key, _)| key.starts_with(LIBRARY));
    }
    let is_of_software = ["program.", "git.", PACKAGE, CONDA_BUILD]
        .iter()
        .any(|it| key.starts_with(it))
        || key.strip_prefix("env.").is_some_and(|name| {
            is_of_framework(name) && !run.side.iter().any(|side| side.variables.contains_key(name))
        });
    !is_of_software || run.run.program.is_empty() || facts.contains_key(PROGRAM_PATH)
}

/// Lower comes first. Within a rank, keys keep their alphabetical order.
fn rank(key: &str, program: &str) -> (usize, usize) {
    if let Some(package) = key.strip_prefix(PACKAGE).or(key.strip_prefix(CONDA_BUILD)) {
        let stem = |name: &str| name.split(|c: char| !c.is_alphabetic()).next().map(String::from);
        let is_program = !program.starts_with("python") && stem(package) == stem(program);
        let weight = HEAVY_PACKAGES.split(' ').position(|part| package.contains(part));
        return match (is_program, weight) {
            (true, _) => (2, 0),
            (_, Some(weight)) => (2, weight + 1),
            _ => (3, usize::from(package != "python")),
        };
    }
    match key {
        _ if key.starts_with(METRIC) => (0, 0),
        PROGRAM_HASH | PROGRAM_PATH => (4, 0),
        _ if key.starts_with(LIBRARY) => (5, 0),
        _ => (1, 0),
    }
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
        let keys = |a: &Bundle, b: &Bundle| {
            Vec::from_iter(differences(a, b).into_iter().map(|fact| fact.key))
        };
        let old = with(&[]);
        let new = with(&[("link.max_width", "x16"), ("env.A", "1")]);
        assert_eq!(keys(&old, &new), ["env.A"]);
        assert_eq!(keys(&new, &old), ["env.A"]);
        assert_eq!(facts(&new)["link.max_width"], "x16", "pages still show it");

        let command = |mut run: Bundle| {
            run.run.program = vec!["train".into()];
            run
        };
        let software =
            [("program.path", "/train"), ("package.a", "1"), ("env.OMP_PLACES", "cores")];
        let [old, new, bare] = [&[][..], &software, &software[..1]].map(with).map(command);
        assert_eq!(keys(&old, &new), [""; 0]);
        assert_eq!(keys(&bare, &new), ["env.OMP_PLACES", "package.a"]);
    }
}
