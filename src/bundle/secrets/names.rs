//! Whether a name and its value are a credential.

use itertools::Itertools;

use super::REDACTED;

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    /// `NAME=value` or `--name value`.
    Assignment,
    /// `name: value`, which is also how a sentence goes on.
    Colon,
    /// `?name=value`.
    Query,
}

/// How surely a name is that of a credential.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Certainty {
    /// Plain settings have such names too, as in `--sort-key name`.
    Possible,
    Likely,
    Certain,
    /// People choose it, so it may look like anything.
    Password,
}

const PASSWORDS: [&str; 3] = ["PASSW", "PASSPHRASE", "SSHPASS"];
const CERTAIN_PARTS: [&str; 2] = ["SECRET", "CREDENTIAL"];
const CERTAIN_ENDINGS: &str = "APIKEY APIKEYS ACCESSKEY ACCOUNTKEY PRIVATEKEY LICENSEKEY AUTHKEY \
    APITOKEN AUTHTOKEN ACCESSTOKEN HFTOKEN AUTHORIZATION COOKIE";
const POSSIBLE_ENDINGS: [&str; 5] = ["TOKEN", "KEY", "KEYS", "AUTH", "COOKIES"];
const POSSIBLE_WORDS: [&str; 6] = ["LICENSE", "PASS", "PWD", "PAT", "SIG", "SIGNATURE"];
/// A last word that leaves the name's meaning as it is: `AWS_ACCESS_KEY_ID`, `API_KEY_B64`.
const FILLERS: &str = "ID VALUE B BASE HEX STR STRING PROD DEV READ WRITE";
/// A last word that makes the name one of something else: `--password-file`.
const ATTRIBUTES: &str = "FILE PATH DIR NAME STDIN MODE TYPE LENGTH SIZE ENV URL SOCK HELPER";
/// Before `TOKEN` or `KEY`, these speak of a language model's tokens or of an index.
const QUALIFIERS: &str = "EOS BOS EOT EOG PAD UNK SEP CLS MASK STOP START END FIRST NEXT LAST PER \
    MAX NEW INTER IMAGE SORT CACHE PRIMARY PARTITION PUBLIC";
/// What a switch is set to, and what follows a flag's name in a message about it.
const NO_VALUES: &str = "true false none null unset value ... or and is to for not argument option";

fn lists(words: &str, word: &str) -> bool {
    words.split_ascii_whitespace().any(|listed| listed == word)
}

/// `hfToken2` as `HF`, `TOKEN`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in std::iter::once(' ').chain(name.chars()).tuple_windows() {
        if before.is_ascii_lowercase() && letter.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_ascii_alphabetic() { letter.to_ascii_uppercase() } else { ' ' });
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// Whether it is spelled as an environment variable is, as in `HF_TOKEN` or the fact `env.HF_TOKEN`.
pub fn is_variable(name: &str) -> bool {
    !name.trim_start_matches("env.").contains(|c: char| c.is_ascii_lowercase())
}

pub fn certainty(name: &str, separator: Separator) -> Option<Certainty> {
    let mut words = words(name);
    while words.len() > 1 && words.last().is_some_and(|last| lists(FILLERS, last)) {
        words.pop();
    }
    let (last, earlier) = words.split_last()?;
    if lists(ATTRIBUTES, last) || name.starts_with("--no-") {
        return None;
    }
    let letters = words.concat();
    if PASSWORDS.iter().any(|part| letters.contains(part)) {
        return Some(Certainty::Password);
    }
    if CERTAIN_PARTS.iter().any(|part| letters.contains(part))
        || CERTAIN_ENDINGS.split_ascii_whitespace().any(|ending| letters.ends_with(ending))
    {
        return Some(Certainty::Certain);
    }
    if earlier.last().is_some_and(|word| lists(QUALIFIERS, word)) {
        return None;
    }
    let is_possible = |word: &String| {
        POSSIBLE_WORDS.contains(&word.as_str())
            || POSSIBLE_ENDINGS.iter().any(|ending| word.ends_with(ending))
    };
    let is_likely = match separator {
        Separator::Query => is_possible(last),
        Separator::Assignment if is_variable(name) => is_possible(last),
        _ => last == "TOKEN",
    };
    match is_likely {
        true => Some(Certainty::Likely),
        false => words.iter().any(is_possible).then_some(Certainty::Possible),
    }
}

pub fn is_secret(certainty: Certainty, separator: Separator, value: &str) -> bool {
    if value.is_empty()
        || value.starts_with(REDACTED)
        || value.starts_with(['=', ':'])
        || lists(NO_VALUES, &value.to_ascii_lowercase())
        || is_reference(value)
        || is_version(value)
    {
        return false;
    }
    let is_number = value.starts_with(|c: char| c.is_ascii_digit()) && value.parse::<f64>().is_ok();
    let is_path = ["/", "~/", "./", "../"].iter().any(|start| value.starts_with(start));
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    match certainty {
        Certainty::Password => true,
        Certainty::Certain if is_number => value.len() >= 6,
        Certainty::Certain => !is_path || is_generated(value) && !value.contains('.'),
        // A pattern of `--metric` has a group.
        _ if value.contains('(') => false,
        _ if is_path || is_number && value.len() < 12 => false,
        Certainty::Likely if separator == Separator::Colon => {
            has_digit && value.len() >= 6 || is_generated(value)
        }
        Certainty::Likely => true,
        Certainty::Possible => is_generated(value),
    }
}

/// `$HF_TOKEN` and `$(cat token)` only say where a secret is.
fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| {
        name.chars().all(|c| c.is_ascii_uppercase() || c == '_')
            || name.len() == 1
            || name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                && certainty(name, Separator::Assignment).is_some()
    };
    value.starts_with('`')
        || value.strip_prefix('$').is_some_and(|rest| rest.starts_with(['(', '{']) || is_name(rest))
}

/// As of the package `secretstorage`, or a figure with decimals.
fn is_version(value: &str) -> bool {
    let is_digits = |part: &str| (1..=9).contains(&part.len()) && part.parse::<u32>().is_ok();
    let mut parts = value.split('.');
    parts.next().is_some_and(is_digits) && parts.next().is_some_and(is_digits) && value.len() < 20
}

/// Whether it has a longer run of letters and digits than a setting that someone named has.
pub fn is_generated(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        let digits = run.bytes().filter(u8::is_ascii_digit).count();
        let is_timestamp = digits == 14 && run.ends_with('Z');
        run.len() >= 20 || run.len() >= 12 && digits > 0 && !is_timestamp
    })
}
