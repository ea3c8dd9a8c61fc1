//! Keeps passwords and tokens out of bundles, which are published.
//!
//! A secret is known by the name before it (`HF_TOKEN=...`, `--api-key ...`, `Authorization: ...`),
//! by its place in a URL, or by the prefix that its issuer gives it.

use std::borrow::Cow;
use std::env;
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use crate::environment::variables::looks_secret;

/// Starts everything that stands in for a secret or a name.
pub const REDACTED: &str = "redacted";

/// A shorter secret is not searched for in other text, where it would match by chance.
const SHORTEST_SEARCHED: usize = 6;

/// A name, up to where its value begins.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?:^|[\s"'])--([\w.-]+)\s+|([\w.-]+)(?:=|["']?:\s+(?:(?i:bearer|basic|token)\s+)?)"#)
});
static VALUE: LazyLock<Regex> = LazyLock::new(|| regex(r#"^(?:"([^"]*)"|'([^']*)'|([^\s"']+))"#));
/// The login of a URL, or a token of Hugging Face, GitHub, GitLab, OpenAI, Slack or AWS.
static UNNAMED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"://([^\s/]+)@|\b((?:hf_|gh[opsu]_|github_pat_|glpat-|sk-|xox[bp]-|AKIA)[\w-]*[A-Za-z0-9]{16,})",
    )
});

fn regex(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Where the secrets are in a text that a shell has not yet split.
fn places_in_text(text: &str) -> Vec<Range<usize>> {
    let only_group = |found: &regex::Captures| Some(found.iter().skip(1).flatten().next()?.range());
    let mut places: Vec<_> = UNNAMED.captures_iter(text).filter_map(|it| only_group(&it)).collect();
    let mut from = 0;
    while let Some(found) = NAME.captures_at(text, from) {
        let Some(name) = only_group(&found) else { break };
        let start = found.get_match().end();
        let value = VALUE.captures(&text[start..]).and_then(|it| only_group(&it));
        let value = value.map(|value| start + value.start..start + value.end);
        places.extend(value.filter(|value| is_secret(&text[name.clone()], &text[value.clone()])));
        from = name.end;
    }
    places
}

/// The same in a word of a command, where a value is not quoted and may hold spaces.
fn places_in_word(previous: &str, word: &str) -> Vec<Range<usize>> {
    // A shell's script is text, even where it begins with an assignment.
    if ["-c", "-lc", "-ic", "-ec", "-xc"].contains(&previous) {
        return places_in_text(word);
    }
    let is_name = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c));
    let flag = previous.strip_prefix("--").filter(|flag| is_name(flag));
    let assignment = word.split_once('=').filter(|(name, _)| is_name(name));
    let start = match (flag, assignment) {
        (Some(flag), _) if is_secret(flag, word) => 0,
        (_, Some((name, value))) if is_secret(name, value) => name.len() + 1,
        _ => return places_in_text(word),
    };
    std::iter::once(start..word.len()).collect()
}

/// Another flag is no value, and `$NAME` only refers to one. Of a URL, only the login is secret.
fn is_secret(name: &str, value: &str) -> bool {
    let without_login = value.replace("://", ":");
    // Language models count tokens and have tokenizers.
    let name = name.to_lowercase().replace("tokenizer", "");
    let is_count = value.parse::<u32>().is_ok() && !name.contains("pass");
    !value.is_empty()
        && !is_count
        && !value.starts_with("--")
        && !is_reference(value)
        && looks_secret(&name, &without_login)
}

fn is_reference(value: &str) -> bool {
    let is_part = |c: char| c.is_ascii_uppercase() || "_{}".contains(c);
    value.strip_prefix('$').is_some_and(|name| name.chars().all(is_part))
}

fn masked(text: &str, mut places: Vec<Range<usize>>) -> String {
    places.sort_by_key(|place| place.start);
    let mut result = String::new();
    let mut copied = 0;
    for place in places {
        if place.start >= copied {
            result.extend([&text[copied..place.start], REDACTED]);
        }
        copied = copied.max(place.end);
    }
    result + &text[copied..]
}

/// Each word with the places of its secrets.
fn places_in_words(words: &[String]) -> impl Iterator<Item = (&String, Vec<Range<usize>>)> {
    let previous = std::iter::once("").chain(words.iter().map(String::as_str));
    previous.zip(words).map(|(previous, word)| (word, places_in_word(previous, word)))
}

pub fn mask_text(text: &str) -> String {
    masked(text, places_in_text(text))
}

pub fn mask_words(words: &[String]) -> Vec<String> {
    places_in_words(words).map(|(word, places)| masked(word, places)).collect()
}

/// A command as the user typed it, which is spelled anew only if it holds a secret.
pub fn mask_command(text: &str) -> String {
    match shell_words::split(text) {
        Ok(words) if mask_words(&words) == words => text.into(),
        Ok(words) => shell_words::join(mask_words(&words)),
        Err(_) => mask_text(text),
    }
}

/// A bundle's text without the secrets of its `--wrap` commands, which hipsight 0.1 stored as typed.
/// Any other bundle is returned as it is.
pub fn mask_bundle(json: &str) -> Cow<'_, str> {
    let parsed = may_have_secret(json).then(|| serde_json::from_str::<Value>(json).ok());
    let Some(mut bundle) = parsed.flatten() else { return json.into() };
    let mut is_changed = false;
    let mut mask = |value: &mut Value, prefix: &str| {
        let Some(command) = value.as_str().and_then(|text| text.strip_prefix(prefix)) else {
            return;
        };
        let masked = mask_command(command);
        is_changed |= masked != command;
        *value = format!("{prefix}{masked}").into();
    };
    for place in ["/experiment/variant", "/environment/run.wrap"] {
        bundle.pointer_mut(place).into_iter().for_each(|value| mask(value, ""));
    }
    let mut follows_flag = false;
    for word in
        bundle.pointer_mut("/run/command").and_then(Value::as_array_mut).into_iter().flatten()
    {
        mask(word, if follows_flag { "" } else { "--wrap=" });
        follows_flag = *word == "--wrap";
    }
    if is_changed { format!("{bundle}\n").into() } else { json.into() }
}

/// Looks at the JSON strings after each mention of a wrapper, so that few bundles are parsed twice.
fn may_have_secret(json: &str) -> bool {
    static WRAPPER: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(?:--wrap|run\.wrap)(?:"\s*[,:]\s*")?(?:[^"\\]|\\.)*"#));
    WRAPPER.find_iter(json).any(|found| {
        let text = found.as_str().replace('\\', "").replace('"', " ");
        mask_text(&text) != text
    })
}

/// The secret values that a process could print, as an error message or a shell's trace does.
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Those in the words that start it, and in the environment that it inherits.
    pub fn known_to(words: &[String]) -> Self {
        let variables = env::vars_os().filter(|(name, _)| name != "PWD");
        let assignments =
            variables.map(|(name, value)| format!("{}={}", name.display(), value.display()));
        let words: Vec<String> = assignments.chain(words.iter().cloned()).collect();
        Self::at(places_in_words(&words))
    }

    /// Those that any of `texts` shows beside its name.
    pub fn within(texts: &[String]) -> Self {
        Self::at(texts.iter().map(|text| (text, places_in_text(text))))
    }

    fn at<'a>(places: impl Iterator<Item = (&'a String, Vec<Range<usize>>)>) -> Self {
        let mut values: Vec<String> = places
            .flat_map(|(text, places)| places.into_iter().map(|place| text[place].to_owned()))
            .filter(|value| value.len() >= SHORTEST_SEARCHED && value != REDACTED)
            .unique()
            .collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    pub fn remove_from(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, REDACTED))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_however_a_command_passes_it() {
        let commands = [
            "env HF_TOKEN=SECRET1 nice",
            "env 'HF_TOKEN=SECRET1 SECRET2' nice",
            "env PASSWORD=SECRET1\\'SECRET2",
            "docker run -e HF_TOKEN=SECRET1 image",
            "docker run --env=HF_TOKEN=SECRET1 image",
            "srun --export=ALL,WANDB_API_KEY=SECRET1",
            "vllm serve --api-key SECRET1",
            "vllm serve --api-key=SECRET1",
            r#"sh -c 'export A=1 HF_TOKEN="SECRET1 SECRET2"; run --verbose --password SECRET3'"#,
            "curl -H 'Authorization: Bearer SECRET1' 'https://example.org/x?token=SECRET2'",
            "env PROXY=http://ada:SECRET1@example.org:3128",
            "login hf_SECRET1aaaaaaaaaaaaaaaaaaaaaaaa",
        ];
        for command in commands {
            let masked = mask_command(command);
            assert!(!masked.contains("SECRET") && masked.contains(REDACTED), "{masked}");
        }
        assert_eq!(mask_command("env A=1 HF_TOKEN=x nice"), "env 'A=1' 'HF_TOKEN=redacted' nice");
        assert_eq!(mask_text("P=http://a:b@example.org/x"), "P=http://redacted@example.org/x");
    }

    #[test]
    fn other_commands_stay_as_they_were_typed() {
        let commands = [
            "numactl  -N 1",
            "docker run -e HF_TOKEN image",
            "sh -c 'HF_TOKEN=$HF_TOKEN run'",
            "bench --no-auth --rounds 3 --model hf_models/llama",
            "serve --max-tokens 128 --tokenizer ./vocab",
        ];
        for command in commands {
            assert_eq!(mask_command(command), command);
        }
    }

    #[test]
    fn a_secret_that_a_process_prints_is_removed() {
        let secrets = Secrets::known_to(&["env".into(), "HF_TOKEN=abcdef123".into()]);
        assert_eq!(secrets.remove_from("401: abcdef123 is wrong"), "401: redacted is wrong");
    }
}
