//! Keeps passwords and tokens out of all that is stored or printed. See `docs/redaction.md`.
//!
//! A secret is recognised by the name before it, by its place in a URL or by its issuer's prefix.
//! Its value is then removed wherever else it stands. That is done to every bundle that is read or
//! written, and in `cli::output`. Other code needs it only to keep a log, or before it cuts or hashes
//! a text.

mod find;
mod json;
mod known;
mod names;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::HashMap;
use std::env;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::sync::LazyLock;

use json::{JsonString, Role};
use known::{KnownValues, PlainWords, Searcher};
use names::Separator;

/// Starts everything that stands in for a secret or a name.
pub const REDACTED: &str = "redacted";

/// The secrets in this process's arguments and environment, which anything that it starts may print.
static GIVEN: LazyLock<KnownValues> = LazyLock::new(|| {
    let mut known = KnownValues::default();
    let arguments: Vec<String> = env::args_os().map(|word| word.display().to_string()).collect();
    learn_from_words(&mut known, &arguments);
    // A wrapper or a script is one argument, and a shell takes its quotes away.
    for words in arguments.iter().filter_map(|argument| shlex::split(argument)) {
        // What ends a script's command is no part of the last word.
        let words = words.iter().map(|word| word.trim_end_matches([';', '&', '|']).to_owned());
        learn_from_words(&mut known, &Vec::from_iter(words));
    }
    for (name, value) in env::vars_os() {
        let assignment = format!("{}={}", name.display(), value.display());
        learn_from_words(&mut known, &["env".into(), assignment]);
    }
    known
});

fn learn_from_words(known: &mut KnownValues, words: &[String]) {
    for (word, places) in words.iter().zip(find::in_words(words)) {
        places.into_iter().for_each(|place| known.add(&word[place]));
    }
}

/// Whether `NAME=VALUE` would be masked.
pub fn holds_secret(assignment: &str) -> bool {
    !find::in_words(&["env", assignment])[1].is_empty()
}

/// A message, or what a program printed.
pub fn mask_text(text: &str) -> String {
    mask_with(&mut GIVEN.clone(), text)
}

/// A log that came with the bundle `json`, whose command may name a secret that the log only shows.
pub fn mask_attachment(text: &str, json: &str) -> String {
    let mut known = GIVEN.clone();
    let strings = json::strings(json);
    learn_from_json(&mut known, &strings, &find_in_json(&strings));
    mask_with(&mut known, text)
}

/// Copies a program's output into a log as it comes, in whole lines.
pub fn copy_masked(output: impl Read, mut log: impl Write) -> io::Result<()> {
    const LONGEST_LINE: u64 = 1 << 20;
    let mut known = GIVEN.clone();
    let mut output = BufReader::with_capacity(1 << 16, output);
    loop {
        let mut lines = Vec::new();
        if output.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut lines)? == 0 {
            return Ok(());
        }
        let waiting =
            output.buffer().iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        lines.extend(&output.buffer()[..waiting]);
        output.consume(waiting);
        log.write_all(mask_with(&mut known, &String::from_utf8_lossy(&lines)).as_bytes())?;
    }
}

/// A table, a page or any other text with a syntax, which has been made from masked bundles and
/// from the arguments. Only the secrets of the arguments and the environment can be left in it.
pub fn mask_rendered(text: &str) -> String {
    if GIVEN.is_empty() {
        return text.into();
    }
    let mut places = find::in_text(text);
    places.retain(|place| GIVEN.contains(&text[place.clone()]));
    places.extend(GIVEN.searcher().places(text, PlainWords::Keep));
    replace(text, places, REDACTED)
}

fn mask_with(known: &mut KnownValues, text: &str) -> String {
    let mut places = find::in_text(text);
    places.iter().for_each(|place| known.add(&text[place.clone()]));
    places.extend(known.searcher().places(text, PlainWords::Mask));
    replace(text, places, REDACTED)
}

/// The words of a command, for a hash that neither tells its secrets nor changes with them.
pub fn mask_words(words: &[String]) -> Vec<String> {
    let given = GIVEN.searcher();
    let mask = |(word, mut places): (&String, Vec<Range<usize>>)| {
        places.extend(given.places(word, PlainWords::Keep));
        replace(word, places, REDACTED)
    };
    words.iter().zip(find::in_words(words)).map(mask).collect()
}

/// A stored bundle without the secrets that an earlier release left in it, in whatever member. It
/// depends on nothing but `json`, and is borrowed if there are none.
pub fn mask_bundle(json: &str) -> Cow<'_, str> {
    match json::places(json).any(|place| find::has_sign(&json[place])) {
        true => mask_json(KnownValues::default(), json),
        false => json.into(),
    }
}

/// The same for a bundle that this process has made, and is about to store.
pub fn mask_new_bundle(json: &str) -> Cow<'_, str> {
    mask_json(GIVEN.clone(), json)
}

fn mask_json(mut known: KnownValues, json: &str) -> Cow<'_, str> {
    let strings = json::strings(json);
    let found = find_in_json(&strings);
    learn_from_json(&mut known, &strings, &found);
    if known.is_empty() {
        return json.into();
    }
    let searcher = known.searcher();
    let mut masked = String::new();
    let mut copied = 0;
    let mut originals = Originals::default();
    for (string, mut places) in strings.iter().zip(found) {
        places.extend(known_places(&searcher, string));
        if !places.is_empty() {
            let text = originals.mask(string, places);
            masked.push_str(&json[copied..string.place.start]);
            masked.push_str(&serde_json::Value::from(text).to_string());
            copied = string.place.end;
        }
    }
    if copied == 0 { json.into() } else { (masked + &json[copied..]).into() }
}

/// The places of the secrets in each string. An array of strings may be a command.
fn find_in_json(strings: &[JsonString]) -> Vec<Vec<Range<usize>>> {
    let mut found = Vec::with_capacity(strings.len());
    for group in strings.chunk_by(|_, next| matches!(next.role, Role::Value | Role::NextItem)) {
        match group {
            [key, value] if value.role == Role::Value => {
                found.extend([find::in_text(&key.text), find_in_member(&key.text, &value.text)]);
            }
            words => {
                let words: Vec<&str> = words.iter().map(|word| &*word.text).collect();
                found.extend(find::in_words(&words));
            }
        }
    }
    found
}

fn find_in_member(key: &str, value: &str) -> Vec<Range<usize>> {
    let separator = if names::is_variable(key) { Separator::Assignment } else { Separator::Colon };
    let certainty = find::has_sign(key).then(|| names::certainty(key, separator)).flatten();
    match certainty.is_some_and(|certainty| names::is_secret(certainty, separator, value)) {
        true => std::iter::once(0..value.len()).collect(),
        false => find::in_text(value),
    }
}

fn learn_from_json(known: &mut KnownValues, strings: &[JsonString], found: &[Vec<Range<usize>>]) {
    for (string, places) in strings.iter().zip(found) {
        places.iter().for_each(|place| known.add(&string.text[place.clone()]));
    }
}

/// A key, and a value of one word such as `"status": "failed"`, belong to the format or to an id.
fn known_places(searcher: &Searcher, string: &JsonString) -> Vec<Range<usize>> {
    let is_name = match string.role {
        Role::Key => true,
        Role::Value => !string.text.contains([' ', '=', ':']),
        Role::FirstItem | Role::NextItem => false,
    };
    searcher.places(&string.text, if is_name { PlainWords::Keep } else { PlainWords::Mask })
}

/// Keeps apart keys and values that differ only in a secret, such as the names of two results.
#[derive(Default)]
struct Originals<'a>(HashMap<String, HashMap<&'a str, usize>>);

impl<'a> Originals<'a> {
    fn mask(&mut self, string: &'a JsonString, places: Vec<Range<usize>>) -> String {
        let masked = replace(&string.text, places.clone(), REDACTED);
        if !matches!(string.role, Role::Key | Role::Value) {
            return masked;
        }
        let numbers = self.0.entry(masked.clone()).or_default();
        let next = numbers.len() + 1;
        match *numbers.entry(&string.text).or_insert(next) {
            1 => masked,
            number => replace(&string.text, places, &format!("{REDACTED}-{number}")),
        }
    }
}

/// Places that overlap become one.
fn replace(text: &str, mut places: Vec<Range<usize>>, placeholder: &str) -> String {
    places.retain(|place| !place.is_empty());
    places.sort_by_key(|place| place.start);
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for place in places {
        if place.start >= copied {
            result.extend([&text[copied..place.start], placeholder]);
        }
        copied = copied.max(place.end);
    }
    result + &text[copied..]
}
