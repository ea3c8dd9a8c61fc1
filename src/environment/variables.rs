//! The environment variables that steer a GPU runtime.

use std::env;

use super::Facts;

const PREFIXES: [&str; 9] =
    ["HSA_", "HIP_", "GPU_", "ROC_", "ROCR_", "AMD_", "DEBUG_HIP_", "DEBUG_CLR_", "CUDA_"];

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

/// Whether a variable or a flag may hold a credential. Bundles are published, so such a value is
/// never stored.
pub fn looks_secret(name: &str, value: &str) -> bool {
    const PARTS: [&str; 4] = ["PASSW", "PASSPHRASE", "SECRET", "CREDENTIAL"];
    const ENDINGS: [&str; 6] = ["TOKEN", "KEY", "KEYS", "AUTH", "COOKIE", "COOKIES"];
    const WORDS: [&str; 5] = ["AUTHORIZATION", "LICENSE", "PASS", "PWD", "PAT"];

    let name = name.to_uppercase();
    let has_login = value.split_once("://").is_some_and(|(_, rest)| rest.contains('@'));
    if has_login || PARTS.iter().any(|part| name.contains(part)) {
        return true;
    }
    // The other words are also in the names of plain settings, such as `--key-size 128`.
    let is_setting = ["true", "false"].contains(&value.to_lowercase().as_str())
        || value.len() < 6 && value.parse::<f64>().is_ok();
    let is_secret_word =
        |word: &str| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
    !is_setting && name.split(|c: char| !c.is_alphabetic()).any(is_secret_word)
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

    #[test]
    fn a_secret_is_known_by_whole_words_and_by_its_value() {
        for (name, value) in [("--api-key", "123456"), ("hfToken2", "abc"), ("password", "1")] {
            assert!(looks_secret(name, value), "{name}");
        }
        for (name, value) in [("tokenizer", "x"), ("author", "x"), ("key-size", "128")] {
            assert!(!looks_secret(name, value), "{name}");
        }
    }
}
