//! Takes the names of machines and people, and any secrets, out of bundles that are to be shared.
//! See `docs/redaction.md`.

mod homes;
mod names;
mod vocabulary;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::Document;
use super::secrets::{self, REDACTED, Secrets};
use names::{Kind, Names, Replacer};
use vocabulary::Vocabulary;

/// Members whose words the format or a vendor chose. A host may be named after its card.
const KEPT: [&str; 13] = [
    "/started",
    "/source/kind",
    "/device/name",
    "/device/arch",
    "/runtime/platform",
    "/runtime/version",
    "/runtime/build",
    "/run/mode",
    "/results/unit",
    "/results/better",
    "/results/status",
    "/results/shape",
    "/results/flags/kind",
];

const RUN_IDS: [&str; 3] = ["/id", "/experiment/id", "/run/invocation"];

/// Members that hold only samples.
const SAMPLES: [&str; 2] = ["/results/rounds", "/results/confirming_rounds"];

/// Objects whose keys the format fixes. The keys of any other object may hold a name.
const FIXED_KEYS: [&str; 9] = [
    "",
    "/source",
    "/device",
    "/runtime",
    "/run",
    "/experiment",
    "/experiment/bisect",
    "/results",
    "/results/flags",
];

/// The second form is that of `ROCR_VISIBLE_DEVICES`.
static UUID: LazyLock<Regex> = LazyLock::new(|| {
    let source = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|GPU-[0-9a-f]{16,32}\b";
    Regex::new(source).expect("the pattern is valid")
});

/// The host of a URL, or an IPv4 address. Unlike an address, a version often ends in 0.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let source = r"://(?:[^\s/@]+@)?([\w.-]*\w)|(?:^|[^\w.-])((?:\d{1,3}\.){3}[1-9]\d{0,2})\b";
    Regex::new(source).expect("the pattern is valid")
});

const MOST_LISTED: usize = 10;

/// Knows the names in a set of bundles. Each name gets a placeholder of its own, so that what
/// differed between two runs still does.
pub struct Redactor {
    names: Replacer,
    secrets: Secrets,
    own_home: Option<String>,
    /// Paths and addresses that were left, and may hold a name.
    left: RefCell<BTreeSet<String>>,
}

/// Who is making the report. Logs name them where a bundle does not.
#[derive(Default)]
pub struct Author {
    pub host: Option<String>,
    pub user: Option<String>,
    pub home: Option<String>,
}

impl Redactor {
    /// `texts` are the other things that will be shared, such as logs.
    pub fn new(documents: &[&Document], texts: &[&str], author: Author) -> Result<Self> {
        let mut names = Names::default();
        let mut all_texts: Vec<String> = Vec::new();
        for document in documents {
            learn(&serde_json::from_str(&document.json)?, "", &mut names, &mut all_texts);
        }
        all_texts.extend(texts.iter().map(ToString::to_string));
        author.host.iter().for_each(|host| names.add(Kind::Host, host));
        author.user.iter().for_each(|user| names.add(Kind::User, user));
        names.add_from(&all_texts);

        let vocabulary = Vocabulary::of(documents.iter().map(|document| &document.bundle));
        Ok(Self {
            names: names.into_replacer(vocabulary)?,
            secrets: Secrets::within(&all_texts),
            own_home: author.home.filter(|home| home.len() > 1),
            left: RefCell::default(),
        })
    }

    /// The bundle without names, in the members that we know and in those that we do not.
    pub fn document(&self, document: &Document) -> Result<Document> {
        let mut json: Value = serde_json::from_str(&secrets::mask_bundle(&document.json))?;
        self.redact(&mut json, "");
        Document::parse(json.to_string() + "\n")
    }

    /// Home folders become `~`, which leaves a command that still runs.
    pub fn text(&self, text: &str) -> String {
        self.without_names(&secrets::mask_text(text))
    }

    fn without_names(&self, text: &str) -> String {
        let text = self.secrets.remove_from(text);
        let text = homes::replace(&text, self.own_home.as_deref());
        let text = UUID.replace_all(&self.names.replace(&text), REDACTED).into_owned();
        let addresses =
            ADDRESS.captures_iter(&text).filter_map(|found| found.get(1).or(found.get(2)));
        let addresses =
            addresses.map(|found| found.as_str()).filter(|host| !host.starts_with(REDACTED));
        self.left.borrow_mut().extend(homes::site_paths(&text).chain(addresses).map(String::from));
        text
    }

    /// A sentence that lists the paths and addresses left in all that has been redacted, if any are.
    pub fn review_note(&self) -> Option<String> {
        let left = self.left.borrow();
        let more = left.len().checked_sub(MOST_LISTED).filter(|more| *more > 0);
        let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
        let listed = left.iter().take(MOST_LISTED).join(", ");
        (!left.is_empty())
            .then(|| format!("these were not redacted, so check them for names: {listed}{more}"))
    }

    fn redact(&self, value: &mut Value, path: &str) {
        match value {
            _ if KEPT.contains(&path) || SAMPLES.contains(&path) => {}
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact(item, path)),
            Value::Object(members) => {
                for (key, mut member) in std::mem::take(members) {
                    self.redact(&mut member, &format!("{path}/{key}"));
                    let key =
                        if FIXED_KEYS.contains(&path) { key } else { self.without_names(&key) };
                    members.insert(key, member);
                }
            }
            _ => {
                if let Some(text) = text_of(path, value) {
                    *value = self.member(path, &text).into();
                }
            }
        }
    }

    fn member(&self, path: &str, text: &str) -> String {
        let is_part_of_id = path.starts_with("/results/") && !path.ends_with("/reason");
        let is_name = names::kind_of_key(path).is_some() || (path == "/label");
        match self.names.placeholder(text).filter(|_| is_name) {
            Some(placeholder) => placeholder.into(),
            None if RUN_IDS.contains(&path) => self.without_names(&self.names.replace_all(text)),
            // An id such as `max_tokens=128` only resembles a secret.
            None if is_part_of_id => self.without_names(text),
            None => self.text(text),
        }
    }
}

/// Adds the members that are names by their keys, and gathers all other text, keys included.
fn learn(value: &Value, path: &str, names: &mut Names, texts: &mut Vec<String>) {
    match value {
        _ if KEPT.contains(&path) || SAMPLES.contains(&path) => {}
        Value::Array(items) => {
            // In a command, a flag says what the next word is.
            let words: Vec<&str> = items.iter().filter_map(Value::as_str).collect();
            texts.push(words.join(" "));
            items.iter().for_each(|item| learn(item, path, names, texts));
        }
        Value::Object(members) => {
            for (key, member) in members {
                texts.extend(key.contains(['@', '/']).then(|| key.clone()));
                learn(member, &format!("{path}/{key}"), names, texts);
            }
        }
        _ => {
            let Some(text) = text_of(path, value) else { return };
            if let Some(kind) = names::kind_of_key(path) {
                names.add(kind, &text);
            }
            // A version such as 10.0.0.1 is no address.
            texts.extend((!path.contains("version")).then_some(text));
        }
    }
}

/// A string, or a serial number that was stored as a number.
fn text_of(path: &str, value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) if names::kind_of_key(path) == Some(Kind::Id) => {
            Some(number.to_string())
        }
        _ => None,
    }
}
