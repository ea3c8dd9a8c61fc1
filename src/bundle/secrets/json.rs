//! The strings of a JSON text, found without parsing its numbers or knowing its members.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Key,
    /// Of the key before it.
    Value,
    FirstItem,
    /// In the same array as the string before it.
    NextItem,
}

pub struct JsonString<'a> {
    /// With its quotes.
    pub place: Range<usize>,
    pub text: Cow<'a, str>,
    pub role: Role,
}

/// The place of each string, with its quotes.
pub fn places(json: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + json[from..].find('"')?;
        let mut bytes = json.bytes().enumerate().skip(start + 1);
        from = loop {
            match bytes.next()? {
                (at, b'"') => break at + 1,
                (_, b'\\') => drop(bytes.next()),
                _ => {}
            }
        };
        Some(start..from)
    })
}

pub fn strings(json: &str) -> Vec<JsonString<'_>> {
    let mut strings: Vec<JsonString> = Vec::new();
    for place in places(json) {
        let previous = strings.last();
        let gap = json[previous.map_or(0, |string| string.place.end)..place.start].trim();
        let role = match gap {
            _ if json[place.end..].trim_start().starts_with(':') => Role::Key,
            ":" => Role::Value,
            "," => Role::NextItem,
            _ => Role::FirstItem,
        };
        let raw = &json[place.start + 1..place.end - 1];
        let unescaped = raw.contains('\\').then(|| serde_json::from_str(&json[place.clone()]).ok());
        let text = unescaped.flatten().map_or(Cow::Borrowed(raw), Cow::Owned);
        strings.push(JsonString { place, text, role });
    }
    strings
}
