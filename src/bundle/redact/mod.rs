//! Takes the names of machines and people out of bundles that are to be shared. See
//! `docs/redaction.md`.
//!
//! It fails closed. A member that this version does not know is dropped. One that this file does not
//! list is treated as a program's output, which is the strictest rule. Whatever word is left, and is
//! not known to be harmless, is listed for the user.

mod harmless;
mod names;
mod paths;
mod vocabulary;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::sync::LazyLock;

use anyhow::Result;
use indexmap::IndexSet;
use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::Value;

use super::Document;
use super::keys::{CONDA_BUILD, LIBRARY, PACKAGE};
use super::secrets::{self, REDACTED};
use names::{Kind, Names, Replacer};
use vocabulary::Vocabulary;

/// Members that hold numbers, or words that the format chose.
const FIXED: [&str; 9] = [
    "/started",
    "/source/kind",
    "/run/mode",
    "/results/better",
    "/results/status",
    "/results/shape",
    "/results/flags/kind",
    "/results/rounds",
    "/results/confirming_rounds",
];

/// Members that are only listed, since a host may be named after its card.
const VENDORS: [&str; 6] = [
    "/device/name",
    "/device/arch",
    "/runtime/platform",
    "/runtime/version",
    "/runtime/build",
    "/results/unit",
];

/// How the members begin that say what was measured, and on what. A report is of no use without
/// words such as `resnet50` in them.
const SUBJECT: [&str; 29] = [
    "/label",
    "/source/tool",
    "/device/",
    "/side/",
    "/run/command",
    "/run/program",
    "/run/settings/",
    "/experiment/",
    "/profiles/",
    "/results/suite",
    "/results/name",
    "/results/params/",
    "/trials/",
    "/environment/conda_build.",
    "/environment/cpu.",
    "/environment/driver.",
    "/environment/git.",
    "/environment/gpu.",
    "/environment/image.",
    "/environment/lib.",
    "/environment/library.",
    "/environment/metric.",
    "/environment/os.",
    "/environment/package.",
    "/environment/program.",
    "/environment/run.",
    "/environment/runtime.",
    "/environment/solution.",
    "/environment/version.",
];

const RUN_IDS: [&str; 3] = ["/id", "/experiment/id", "/run/invocation"];

/// Objects whose keys the format fixes. The keys of any other object may hold a name.
const FIXED_KEYS: [&str; 11] = [
    "",
    "/source",
    "/device",
    "/runtime",
    "/run",
    "/experiment",
    "/results",
    "/results/flags",
    "/profiles",
    "/profiles/timeline",
    "/profiles/totals",
];

/// A UUID, also as `ROCR_VISIBLE_DEVICES` spells it, or a network card's address.
static UNIQUE_ID: LazyLock<Regex> = LazyLock::new(|| {
    let source = r"(?ix-u) [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12} | GPU-[0-9a-f]{16,32}\b
        | \b[0-9a-f]{2}(?::[0-9a-f]{2}){5}\b";
    Regex::new(source).expect("the pattern is valid")
});

static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\w(?:[\w.-]*\w)?").expect("the pattern is valid"));

/// Knows the names in a set of bundles. Each name gets a placeholder of its own, so that what
/// differed between two runs still does.
pub struct Redactor {
    names: Replacer,
    own_home: Option<String>,
    /// The words of the members that say what was measured.
    subject: BTreeSet<String>,
    /// Words that were removed for their look or their place, by the numbers of their placeholders.
    removed: RefCell<IndexSet<String>>,
    /// Words that were kept, and are not known to be harmless.
    kept: RefCell<BTreeMap<String, Place>>,
}

/// Where a kept word stands. A framework brings hundreds of names, which must not bury the few that a
/// person wrote, so each place is listed apart and a word belongs to the first that has it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Place {
    Text,
    Packages,
    Libraries,
    Profiles,
}

impl Place {
    /// With the part of a key that says so.
    fn of(path: &str) -> (Self, &'static str) {
        let key = path.strip_prefix("/environment/").unwrap_or_default();
        let prefixes =
            [(Self::Packages, PACKAGE), (Self::Packages, CONDA_BUILD), (Self::Libraries, LIBRARY)];
        let other = if path.starts_with("/profiles/") { Self::Profiles } else { Self::Text };
        prefixes.into_iter().find(|(_, prefix)| key.starts_with(prefix)).unwrap_or((other, ""))
    }

    fn words(self) -> &'static str {
        match self {
            Self::Text => "words",
            Self::Packages => "words of the installed packages",
            Self::Libraries => "words of the loaded libraries",
            Self::Profiles => "words of the profiled kernels and calls",
        }
    }
}

/// Who is making the report. Logs name them where a bundle does not.
pub struct Author {
    pub host: Option<String>,
    pub user: Option<String>,
    pub home: Option<String>,
}

impl Author {
    pub fn of_this_process() -> Self {
        Self {
            host: rustix::system::uname().nodename().to_str().ok().map(String::from),
            user: env::var("USER").or_else(|_| env::var("LOGNAME")).ok(),
            home: env::var("HOME").ok(),
        }
    }
}

impl Redactor {
    /// `texts` are the other things that will be shared, such as logs.
    pub fn new(documents: &[&Document], texts: &[&str], author: Author) -> Result<Self> {
        let mut names = Names::default();
        let mut all_texts: Vec<String> = Vec::new();
        for document in documents {
            let json = serde_json::from_str(&secrets::mask_bundle(&document.json))?;
            learn(&json, "", &mut names, &mut all_texts);
        }
        all_texts.extend(texts.iter().map(ToString::to_string));
        author.host.iter().for_each(|host| names.add(Kind::Host, host));
        author.user.iter().for_each(|user| names.add(Kind::User, user));
        names.add_from(&all_texts.into_iter().unique().collect_vec());

        let vocabulary = Vocabulary::of(documents.iter().map(|document| &document.bundle));
        let mut redactor = Self {
            names: names.into_replacer(vocabulary)?,
            own_home: author.home.filter(|home| home.len() > 1),
            subject: BTreeSet::new(),
            removed: RefCell::default(),
            kept: RefCell::default(),
        };
        for document in documents {
            redactor.learn_subject(&serde_json::to_value(&document.bundle)?, "");
        }
        Ok(redactor)
    }

    fn learn_subject(&mut self, value: &Value, path: &str) {
        match value {
            _ if FIXED.contains(&path) => {}
            Value::Array(items) => items.iter().for_each(|item| self.learn_subject(item, path)),
            Value::Object(members) => {
                for (key, member) in members {
                    self.learn_subject(member, &format!("{path}/{key}"));
                }
            }
            Value::String(text) if is_subject(path) || VENDORS.contains(&path) => {
                let text = self.without_names(text);
                self.subject.extend(WORD.find_iter(&text).map(|word| word.as_str().to_owned()));
            }
            _ => {}
        }
    }

    /// The bundle without names, and without the members that this version does not know.
    pub fn document(&self, document: &Document) -> Result<Document> {
        let mut json = serde_json::to_value(&document.bundle)?;
        self.redact(&mut json, "");
        json["redacted"] = true.into();
        Document::parse(json.to_string() + "\n")
    }

    /// What the user wrote for the report, such as its title.
    pub fn text(&self, text: &str) -> String {
        self.listed("", self.without_names(&secrets::mask_text(text)))
    }

    /// What a program printed. It also loses each word that looks like a name.
    pub fn output(&self, text: &str) -> String {
        let text = self.without_names(text);
        let text = WORD.replace_all(&text, |found: &Captures| match &found[0] {
            word if harmless::looks_like_a_name(word) && !self.subject.contains(word) => {
                self.placeholder(word)
            }
            word => word.to_owned(),
        });
        self.listed("", text.into_owned())
    }

    /// Sentences that list every word that was kept and may be a name.
    pub fn review_notes(&self) -> Vec<String> {
        let kept = self.kept.borrow();
        let by_place = kept.iter().map(|(word, place)| (*place, word)).into_group_map();
        let note = |(place, words): (Place, Vec<&String>)| {
            let (what, words) = (place.words(), words.iter().join(", "));
            format!("--redact kept these {what}, so check them for names: {words}")
        };
        by_place.into_iter().sorted().map(note).collect()
    }

    /// Home folders become `~`. Other folders keep their names only if those are harmless.
    fn without_names(&self, text: &str) -> String {
        let text = paths::replace_homes(text, self.own_home.as_deref());
        let text = self.names.replace(&text);
        paths::rename_parts(&UNIQUE_ID.replace_all(&text, REDACTED), |part, is_last| {
            match harmless::is_word(part) || is_last && harmless::is_file_name(part) {
                true => part.to_owned(),
                false => self.placeholder(part),
            }
        })
    }

    fn placeholder(&self, word: &str) -> String {
        format!("{REDACTED}-name-{}", self.removed.borrow_mut().insert_full(word.into()).0 + 1)
    }

    /// `path` is that of the member whose key or value `text` is.
    fn listed(&self, path: &str, text: String) -> String {
        let (place, prefix) = Place::of(path);
        let words =
            WORD.find_iter(text.strip_prefix(prefix).unwrap_or(&text)).map(|word| word.as_str());
        let unknown = words.filter(|word| !harmless::is_word(word) || self.names.is_name(word));
        let mut kept = self.kept.borrow_mut();
        for word in unknown {
            kept.entry(word.into()).and_modify(|first| *first = place.min(*first)).or_insert(place);
        }
        text
    }

    fn redact(&self, value: &mut Value, path: &str) {
        match value {
            _ if FIXED.contains(&path) => {}
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact(item, path)),
            Value::Object(members) => {
                for (key, mut member) in std::mem::take(members) {
                    let own = format!("{path}/{key}");
                    self.redact(&mut member, &own);
                    let is_fixed = FIXED_KEYS.contains(&path);
                    members.insert(
                        if is_fixed { key } else { self.listed(&own, self.without_names(&key)) },
                        member,
                    );
                }
            }
            _ => {
                if let Some(text) = text_of(path, value) {
                    *value = self.member(path, text).into();
                }
            }
        }
    }

    fn member(&self, path: &str, text: String) -> String {
        let is_name = names::kind_of_key(path).is_some() || (path == "/label");
        let is_hash = (path.ends_with("sha256") || path.ends_with("commit"))
            && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        match self.names.placeholder(&text).filter(|_| is_name) {
            Some(placeholder) => placeholder.into(),
            None if is_hash => text,
            None if VENDORS.contains(&path) => self.listed(path, text),
            None if RUN_IDS.contains(&path) => self.listed(path, self.names.replace_all(&text)),
            None if is_subject(path) => self.listed(path, self.without_names(&text)),
            None => self.output(&text),
        }
    }
}

fn is_subject(path: &str) -> bool {
    SUBJECT.iter().any(|start| path.starts_with(start))
}

/// Adds the members that are names by their keys, and gathers all other text, keys included.
fn learn(value: &Value, path: &str, names: &mut Names, texts: &mut Vec<String>) {
    match value {
        _ if FIXED.contains(&path) || VENDORS.contains(&path) => {}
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
            let is_version =
                ["version", "/package.", "/library."].iter().any(|it| path.contains(it));
            texts.extend((!is_version).then_some(text));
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
