//! The environment variables that steer a GPU runtime, or the usual frameworks above it.

use std::env;

use super::Facts;
use crate::bundle::keys::is_of_framework;

const OF_RUNTIMES: [&str; 9] =
    ["HSA_", "HIP_", "GPU_", "ROC_", "ROCR_", "AMD_", "DEBUG_HIP_", "DEBUG_CLR_", "CUDA_"];

/// This process's variables as `env.NAME`: the runtimes' own, and those in `also`.
pub fn facts(also: &[String]) -> Facts {
    as_facts(all().filter(|(name, _)| is_of_runtime(name) || also.contains(name)))
}

/// Those that are recorded beside them for a user's command.
pub fn facts_of_command() -> Facts {
    as_facts(all().filter(|(name, _)| is_of_framework(name)))
}

/// The settings that a container should have too. Paths and versions describe the host's installs.
pub fn for_container() -> Vec<(String, String)> {
    let is_of_install = |(name, value): &(String, String)| {
        value.starts_with('/')
            || ["PATH", "PRELOAD", "VERSION"].iter().any(|end| name.ends_with(end))
                && name != "HSA_OVERRIDE_GFX_VERSION"
    };
    let steering = all().filter(|(name, _)| is_of_runtime(name) || is_of_framework(name));
    steering.filter(|variable| !is_of_install(variable)).collect()
}

fn is_of_runtime(name: &str) -> bool {
    OF_RUNTIMES.iter().any(|prefix| name.starts_with(prefix))
}

fn all() -> impl Iterator<Item = (String, String)> {
    env::vars_os().filter_map(|(name, value)| {
        Some((name.into_string().ok()?, value.to_string_lossy().into_owned()))
    })
}

fn as_facts(variables: impl Iterator<Item = (String, String)>) -> Facts {
    variables.map(|(name, value)| (format!("env.{name}"), value)).collect()
}
