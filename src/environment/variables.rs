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
    /// A value this long may be a generated key.
    const KEY_LENGTH: usize = 16;

    let capitals = name.to_uppercase();
    let has_login = value.split_once("://").is_some_and(|(_, rest)| rest.contains('@'));
    if has_login || PARTS.iter().any(|part| capitals.contains(part)) {
        return true;
    }
    let is_setting = ["true", "false"].contains(&value.to_lowercase().as_str())
        || value.len() < 6 && value.parse::<f64>().is_ok();
    if is_setting {
        return false;
    }
    // Words such as KEY are also in the names of plain settings, as in `--sort-key name`. They count
    // only at the end of a variable's name, or with a long value.
    let words: Vec<&str> =
        capitals.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let is_variable = name == capitals;
    names_a_credential(&words.concat())
        || is_variable && words.last().is_some_and(|word| is_secret_word(word))
        || value.len() >= KEY_LENGTH && words.iter().any(|word| is_secret_word(word))
}

/// `letters` is a name in capitals, without its separators.
fn names_a_credential(letters: &str) -> bool {
    const ENDINGS: [&str; 11] = [
        "APIKEY",
        "ACCESSKEY",
        "PRIVATEKEY",
        "LICENSEKEY",
        "AUTHKEY",
        "APITOKEN",
        "AUTHTOKEN",
        "ACCESSTOKEN",
        "HFTOKEN",
        "AUTHORIZATION",
        "COOKIE",
    ];
    letters == "TOKEN" || ENDINGS.iter().any(|ending| letters.ends_with(ending))
}

fn is_secret_word(word: &str) -> bool {
    const ENDINGS: [&str; 6] = ["TOKEN", "KEY", "KEYS", "AUTH", "COOKIE", "COOKIES"];
    const WORDS: [&str; 5] = ["AUTHORIZATION", "LICENSE", "PASS", "PWD", "PAT"];
    WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending))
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
        let judge = |assignment: &str| {
            let (name, value) = assignment.split_once('=').unwrap();
            looks_secret(name, value)
        };
        let secrets = "--api-key=123456 hfToken2=abc password=1 HF_TOKEN=x token=abc Authorization=x \
                       AWS_ACCESS_KEY_ID=0123456789abcdef";
        for assignment in secrets.split(' ') {
            assert!(judge(assignment), "{assignment}");
        }
        let settings = "tokenizer=x author=x key-size=128 pass=forward sort-key=name auth=none \
                        eos-token=foo CACHE_KEY_TYPE=f16,q8";
        for assignment in settings.split(' ') {
            assert!(!judge(assignment), "{assignment}");
        }
    }
}
