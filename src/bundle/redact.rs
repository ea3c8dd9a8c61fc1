//! Takes the names of machines and people out of bundles, so that they can be shared.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use regex::{Captures, Regex, RegexBuilder};
use serde_json::Value;

use super::Document;
use crate::catalog;

/// Starts everything that stands in for a name.
pub const REDACTED: &str = "redacted";

/// Names that point to nobody, and that ids and commands use as plain words.
const COMMON_NAMES: &str = "root user admin localhost node gpu device hipsight run rocm hip \
    cuda stream loop copy sync quick smoke none unknown";

/// Members whose words the format or a vendor chose. A host may be named after its card.
const KEPT: [&str; 11] = [
    "/started",
    "/source/kind",
    "/device/name",
    "/device/arch",
    "/runtime/platform",
    "/runtime/version",
    "/run/mode",
    "/results/unit",
    "/results/better",
    "/results/status",
    "/results/flags/kind",
];

static HOME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:/[\w.-]+)*?/(?:homes?|users)\d*/(?<user>[\w.@-]+)|(?<before>^|[^\w./~-])/root\b")
});
static LOGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"([a-z_][\w.-]*)@([a-z][\w.-]*\w)"));
/// The second form is that of `ROCR_VISIBLE_DEVICES`.
static UUID: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|GPU-[0-9a-f]{16,32}\b"));
static NAMING_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?:^|[^a-z]) (?:
            (?<host> host | hostname | nodename | nodelist | fqdn)
          | (?<user> user | username | logname)
          | (?<id> serial | serial_?number | uuid | unique_?id)
        ) $",
    )
});

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).case_insensitive(true).build().expect("the pattern is valid")
}

/// Knows the names in a set of bundles. Each gets a stand-in of its own, so that what differed
/// between two runs still does.
#[derive(Default)]
pub struct Redactor {
    /// By name in lower case.
    stand_ins: BTreeMap<String, String>,
    /// Matches any of the names that are worth looking for in running text.
    names: Option<Regex>,
    own_home: Option<String>,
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
        let own_home = author.home.filter(|home| home.len() > 1 && !HOME.is_match(home));
        let mut redactor = Self { own_home, ..Self::default() };
        for document in documents {
            visit(&mut serde_json::from_str(&document.json)?, "", &mut |path, value| {
                redactor.learn_member(path, value);
            });
        }
        texts.iter().for_each(|text| redactor.learn_text(text));
        author.host.iter().for_each(|host| redactor.learn("host", host));
        author.user.iter().for_each(|user| redactor.learn("user", user));

        let is_telling = |name: &&String| {
            let is_number = name.len() < 6 && name.parse::<f64>().is_ok();
            let is_common = COMMON_NAMES.split(' ').any(|common| common == *name);
            name.len() > 1 && !is_number && !is_common && catalog::suite(name).is_none()
        };
        // In reverse order a name comes before its own beginnings, so the longest one matches.
        let names = redactor.stand_ins.keys().rev().filter(is_telling);
        let names: Vec<String> = names.map(|name| regex::escape(name)).collect();
        if !names.is_empty() {
            redactor.names = Some(Regex::new(&format!("(?i){}", names.join("|")))?);
        }
        Ok(redactor)
    }

    /// The bundle without names, in the fields that we know and in those that we do not.
    pub fn document(&self, document: &Document) -> Result<Document> {
        let mut json: Value = serde_json::from_str(&document.json)?;
        visit(&mut json, "", &mut |path, value| {
            let Some(text) = text_of(path, value).filter(|_| !KEPT.contains(&path)) else { return };
            let whole = self.stand_ins.get(&text.to_lowercase()).filter(|_| kind(path).is_some());
            *value = whole.cloned().unwrap_or_else(|| self.text(&text)).into();
        });
        Document::parse(json.to_string() + "\n")
    }

    /// Home folders become `~`, which leaves a command that still runs.
    pub fn text(&self, text: &str) -> String {
        let text = self.own_home.as_ref().map_or(text.into(), |home| text.replace(home, "~"));
        let text = HOME.replace_all(&text, "${before}~");
        let stand_in = |found: &Captures| {
            let (name, range) = (&found[0], found.get_match().range());
            let neighbours =
                [text[..range.start].chars().next_back(), text[range.end..].chars().next()];
            let is_word = !neighbours.into_iter().flatten().any(char::is_alphanumeric);
            let stand_in =
                self.stand_ins.get(&name.to_lowercase()).map_or(REDACTED, String::as_str);
            if is_word { stand_in } else { name }.to_owned()
        };
        let text =
            self.names.as_ref().map_or(text.clone(), |names| names.replace_all(&text, stand_in));
        UUID.replace_all(&text, REDACTED).into_owned()
    }

    fn learn_member(&mut self, path: &str, value: &Value) {
        let Some(text) = text_of(path, value) else { return };
        if let Some(kind) = kind(path) {
            self.learn(kind, &text);
        }
        self.learn_text(&text);
    }

    fn learn_text(&mut self, text: &str) {
        for user in HOME.captures_iter(text).filter_map(|found| found.name("user")) {
            self.learn("user", user.as_str());
        }
        for (_, [user, host]) in LOGIN.captures_iter(text).map(|found| found.extract()) {
            self.learn("user", user);
            self.learn("host", host);
        }
    }

    fn learn(&mut self, kind: &str, name: &str) {
        let name = name.to_lowercase();
        if name.is_empty() || name.starts_with(REDACTED) {
            return;
        }
        let next = format!("{REDACTED}-{kind}-{}", self.stand_ins.len() + 1);
        let stand_in = self.stand_ins.entry(name.clone()).or_insert(next).clone();
        // `node7.lab.example` also goes by `node7`.
        if let ("host", Some((short, _))) = (kind, name.split_once('.')) {
            self.stand_ins.entry(short.into()).or_insert(stand_in);
        }
    }
}

/// Whether the member at `path` is a `host`, a `user` or an `id` by its very name.
fn kind(path: &str) -> Option<&'static str> {
    let found = NAMING_KEY.captures(path).filter(|_| !path.starts_with("/results/params/"))?;
    ["host", "user", "id"].into_iter().find(|kind| found.name(kind).is_some())
}

/// A string, or a serial number that was stored as a number.
fn text_of(path: &str, value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) if kind(path) == Some("id") => Some(number.to_string()),
        _ => None,
    }
}

/// Calls `leaf` with each plain value and the keys that lead to it. Samples hold no names.
fn visit(value: &mut Value, path: &str, leaf: &mut dyn FnMut(&str, &mut Value)) {
    match value {
        _ if path == "/results/rounds" => {}
        Value::Array(items) => items.iter_mut().for_each(|item| visit(item, path, leaf)),
        Value::Object(members) => {
            members
                .iter_mut()
                .for_each(|(key, member)| visit(member, &format!("{path}/{key}"), leaf));
        }
        _ => leaf(path, value),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn redacted(host: &str, more: Value) -> Value {
        let mut json = json!({"schema": 1, "id": "a", "host": host, "source": {"kind": "measured"}, "results": []});
        json.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let document = Document::parse(json.to_string()).unwrap();
        let redactor = Redactor::new(&[&document], &[], Author::default()).unwrap();
        serde_json::from_str(&redactor.document(&document).unwrap().json).unwrap()
    }

    #[test]
    fn a_name_goes_wherever_it_is_a_word() {
        let notes =
            ["NODE7 is not node70", "/nfs/home/ada/rocm:/root/lib:/opt/root", "/scratch/ada/x"];
        assert_eq!(
            redacted("node7.lab.example", json!({"notes": notes}))["notes"],
            json!([
                "redacted-host-1 is not node70",
                "~/rocm:~/lib:/opt/root",
                "/scratch/redacted-user-3/x"
            ])
        );
    }

    #[test]
    fn a_host_named_like_a_suite_or_a_card_leaves_those_alone() {
        let suite = catalog::suites().next().unwrap().name;
        let results = json!([{"suite": suite, "name": "x", "status": "ok"}]);
        let run = redacted(suite, json!({"results": results}));
        assert_eq!((&run["host"], &run["results"]), (&json!("redacted-host-1"), &results));
        let card = redacted("h100", json!({"device": {"name": "NVIDIA H100"}}));
        assert_eq!(card["device"]["name"], "NVIDIA H100");
    }
}
