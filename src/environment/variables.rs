//! The environment variables that steer a GPU runtime.

use std::env;

use super::Facts;

const PREFIXES: [&str; 9] =
    ["HSA_", "HIP_", "GPU_", "ROC_", "ROCR_", "AMD_", "DEBUG_HIP_", "DEBUG_CLR_", "CUDA_"];
const SECRET_WORDS: [&str; 9] =
    ["TOKEN", "SECRET", "PASSW", "PASSPHRASE", "KEY", "CREDENTIAL", "AUTH", "COOKIE", "LICENSE"];

/// This process's variables as `env.NAME`: the runtimes' own, and those in `also`.
pub fn facts(also: &[String]) -> Facts {
    let all = env::vars_os().filter_map(|(name, value)| {
        Some((name.into_string().ok()?, value.to_string_lossy().into_owned()))
    });
    select(all, also)
}

fn select(all: impl Iterator<Item = (String, String)>, also: &[String]) -> Facts {
    all.filter(|(name, _)| PREFIXES.iter().any(|p| name.starts_with(p)) || also.contains(name))
        .filter(|(name, value)| !looks_secret(name, value))
        .map(|(name, value)| (format!("env.{name}"), value))
        .collect()
}

/// Whether a variable may hold a credential. Bundles are published, so such a one is never stored.
pub fn looks_secret(name: &str, value: &str) -> bool {
    let name = name.to_uppercase();
    let has_login = value.split_once("://").is_some_and(|(_, rest)| rest.contains('@'));
    has_login
        || SECRET_WORDS.iter().any(|word| name.contains(word))
        || name.split('_').any(|word| ["PASS", "PWD", "PAT"].contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runtime_variables_are_kept_and_secrets_are_not() {
        let all = [
            ("HSA_ENABLE_SDMA", "0"),
            ("HIP_PATH", "/opt/rocm"),
            ("OMP_NUM_THREADS", "4"),
            ("HOME", "/home/a"),
            ("AMD_API_KEY", "k"),
            ("GPU_CLOUD_PASS", "p"),
            ("CUDA_MIRROR", "https://a:b@example.org/"),
        ];
        let all = all.into_iter().map(|(name, value)| (name.into(), value.into()));
        let kept = select(all, &["OMP_NUM_THREADS".into()]);
        let names = ["env.HIP_PATH", "env.HSA_ENABLE_SDMA", "env.OMP_NUM_THREADS"];
        assert_eq!(kept.keys().collect::<Vec<_>>(), names);
    }
}
