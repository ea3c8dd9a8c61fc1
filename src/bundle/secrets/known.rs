//! Secrets whose values are known, and are found wherever they stand.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

use super::{REDACTED, names};

/// A shorter secret is not searched for in other text, where it would match by chance.
const SHORTEST_SEARCHED: usize = 6;

#[derive(Clone, Default)]
pub struct KnownValues(BTreeSet<String>);

impl KnownValues {
    /// Adds `value` as it is, and as a URL, JSON and an HTTP header would spell it.
    pub fn add(&mut self, value: &str) {
        if value.starts_with(REDACTED) || !self.0.insert(value.into()) {
            return;
        }
        if value.len() < SHORTEST_SEARCHED {
            return;
        }
        let json = serde_json::Value::from(value).to_string();
        let in_json = json[1..json.len() - 1].to_owned();
        let base64 = BASE64_STANDARD_NO_PAD.encode(value);
        self.0.extend([percent_encoded(value), in_json, base64]);
        // The password of a login.
        if let Some((_, password)) = value.split_once(':').filter(|(_, rest)| !rest.contains(':')) {
            self.add(password);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, value: &str) -> bool {
        self.0.contains(value)
    }

    pub fn searcher(&self) -> Searcher {
        let searched = self.0.iter().filter(|value| value.len() >= SHORTEST_SEARCHED);
        if self.0.is_empty() {
            return Searcher(None);
        }
        let built = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(searched);
        Searcher(Some(built.expect("no text within the limit on size holds too many")))
    }
}

fn percent_encoded(value: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    value.bytes().map(encode).collect()
}

/// What to do about a secret that is also an ordinary word or a number, as in `PASSWORD=results`.
#[derive(Clone, Copy, PartialEq)]
pub enum PlainWords {
    Mask,
    /// For the names and the syntax of a document, which masking would break.
    Keep,
}

pub struct Searcher(Option<AhoCorasick>);

impl Searcher {
    pub fn places(&self, text: &str, plain_words: PlainWords) -> Vec<Range<usize>> {
        let found = self.0.iter().flat_map(|any| any.find_iter(text)).map(|found| found.range());
        let is_secret = |place: &Range<usize>| {
            let is_in_word = text[..place.start].ends_with(char::is_alphanumeric)
                || text[place.end..].starts_with(char::is_alphanumeric);
            !is_plain(&text[place.clone()]) || plain_words == PlainWords::Mask && !is_in_word
        };
        found.filter(is_secret).collect()
    }
}

fn is_plain(value: &str) -> bool {
    let is_words = value.chars().all(|c| c.is_ascii_alphabetic() || " _-".contains(c));
    (is_words || value.parse::<f64>().is_ok() || value.len() < 8) && !names::is_generated(value)
}
