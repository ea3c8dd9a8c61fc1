//! Collects the names of hosts, users and devices, and replaces them in text.

use std::collections::{BTreeMap, HashSet};
use std::net::IpAddr;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::{Captures, Regex, RegexBuilder};

use super::vocabulary::{Vocabulary, is_anonymous};
use super::{harmless, paths};
use crate::bundle::secrets::REDACTED;

static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"([a-z_][\w.-]*)@(?:\[?([0-9a-f]*:[0-9a-f]*:[0-9a-f:]+)|([a-z0-9][\w.-]*\w))")
});
/// The host after `ssh` and its options, or after a launcher's flag.
static HOST_IN_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?: \bssh (?: \s+ (?-i:-[bcDEeFIiJLlmOopRSWw]) \s* \S+ | \s+ -\w+ )* \s+
                 | (?: -[\w-]*? (?:host|hosts|hostname|nodelist|node|addr|address|endpoint|server) [=\s]
                     | \w (?:_host|_addr|_nodelist|hostname|nodename) = ) ['\x22]?
                 | \b(?:srun|sbatch|salloc) \b [^\n]{0,400}? \s (?-i:-[wx]) \s*
                 | \b(?:mpirun|mpiexec|horovodrun|deepspeed) \b [^\n]{0,400}? \s (?-i:-H) \s+ )
               ([a-z0-9][\w.,\[\]-]*) (?:[^\w@/.,\[\]-]|$)",
    )
});
/// Hosts with their numbers of slots, as MPI takes them: `-H a:8,b:8`.
static HOSTS_WITH_SLOTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:(?-i:-H)|-hosts?|-include)[=\s]+((?:[\w.-]+(?::\d+)?,)*[\w.-]+:\d+(?:,[\w.-]+)*)")
});
/// A host before a port or a process id, as NCCL and MPI begin their lines, or in a line of Slurm's.
static HOST_IN_LOG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b([a-z][\w.-]*):(?:\d{4,7}\b|\d+:\d+ \[)|\bsrun: error: ([\w.,\[\]-]+): task")
});
static URL_HOST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"://(?:[^\s/@]+@)?(?:\[([0-9a-f:]+)\]|([\w.-]*\w))"));
static IPV6: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[0-9a-f]{4}:[0-9a-f:]{3,}"));
/// Who pays for a job.
static ACCOUNT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?: (?: --(?:account|reservation|wckey) [=\s] | _ACCOUNT= ) ['\x22]?
                 | \b(?:srun|sbatch|salloc|qsub) \b [^\n]{0,400}? \s (?-i:-A) \s* ) (\w[\w.-]*)",
    )
});
static USER_IN_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\bssh\s(?:[^\n]{0,400}?\s)?(?-i:-l)\s*|--user(?:name)?[=\s]|\bUSER=)([a-z_][\w.-]*)",
    )
});
/// The start of each range in a list of nodes such as `rack[01-08,12],login1`.
static NODE_RANGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"([a-z][\w-]*?)\d*\[[\d,-]+\]"));
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b([a-z][\w-]*?)\d+\b"));
/// Words with dots between them: a host with its domain, an address, a file or a version.
static DOTTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"[a-z0-9-]+(?:\.[a-z0-9-]+)+"));
static NAMING_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?:^|[^a-z]) (?:
            (?<host> host | machine | host_?name | nodename | nodelist | fqdn | (?:ip|master)_addr(?:ess)? | ip)
          | (?<domain> domain | domain_?name)
          | (?<user> user | user_?name | logname)
          | (?<id> serial | serial_?number | uuid | unique_?id | account)
        ) $",
    )
});

/// Domains of one word. Any other single word after a host may be a file's extension.
const LOCAL_DOMAINS: [&str; 6] = ["local", "localdomain", "lan", "internal", "corp", "cluster"];

/// The last words of domains that are not also the endings of files or of Python's modules.
const TOP_LEVEL_DOMAINS: &str = "com org net edu gov mil io ai dev cloud example local localdomain \
    lan internal corp uk de fr ch nl se fi it es eu ca au jp cn kr tw sg br ru";

/// What follows the `@` in the name of a package or an image.
const TAGS: [&str; 6] = ["sha256", "latest", "stable", "main", "master", "develop"];

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).case_insensitive(true).build().expect("the pattern is valid")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Host,
    Domain,
    User,
    Id,
}

const KINDS: [(Kind, &str); 4] =
    [(Kind::Host, "host"), (Kind::Domain, "domain"), (Kind::User, "user"), (Kind::Id, "id")];

/// What the member at `path` names, going by its key alone.
pub fn kind_of_key(path: &str) -> Option<Kind> {
    let found = NAMING_KEY.captures(path).filter(|_| !path.starts_with("/results/params/"))?;
    KINDS.into_iter().find(|(_, word)| found.name(word).is_some()).map(|(kind, _)| kind)
}

#[derive(Default)]
pub struct Names {
    /// The kind and the placeholder of each name, by the name in lower case.
    known: BTreeMap<String, (Kind, String)>,
    /// The starts of numbered hosts: `rack` from `rack[01-08]`.
    node_prefixes: HashSet<String>,
}

impl Names {
    /// A host also brings its short name and its domains. A list of hosts brings each of them.
    pub fn add(&mut self, kind: Kind, name: &str) {
        let name = name.to_lowercase();
        let Some(placeholder) = self.insert(kind, &name) else { return };
        if kind != Kind::Host || name.parse::<IpAddr>().is_ok() {
            return;
        }
        if NODE_RANGE.is_match(&name) {
            for found in NODE_RANGE.captures_iter(&name) {
                self.node_prefixes.insert(found[1].into());
                self.insert(kind, &found[1]);
            }
            NODE_RANGE.replace_all(&name, "").split(',').for_each(|host| self.add(kind, host));
        } else if name.contains(',') {
            name.split(',').for_each(|host| self.add(kind, host));
        } else if let Some((short, domain)) = name.split_once('.') {
            self.known.entry(short.into()).or_insert((kind, placeholder));
            for domain in suffixes(domain).filter(|domain| domain.contains('.')) {
                self.insert(Kind::Domain, domain);
            }
        }
    }

    fn insert(&mut self, kind: Kind, name: &str) -> Option<String> {
        if name.is_empty() || name.starts_with(REDACTED) {
            return None;
        }
        let (_, word) = KINDS.into_iter().find(|(known, _)| *known == kind)?;
        let next = format!("{REDACTED}-{word}-{}", self.known.len() + 1);
        Some(self.known.entry(name.into()).or_insert((kind, next)).1.clone())
    }

    fn is(&self, kind: Kind, name: &str) -> bool {
        self.known.get(name).is_some_and(|(known, _)| *known == kind)
    }

    /// Adds the names that can be recognised by what stands around them.
    pub fn add_from(&mut self, texts: &[String]) {
        texts.iter().for_each(|text| self.add_from_commands(text));
        for found in texts.iter().flat_map(|text| NUMBERED.captures_iter(text)) {
            if self.node_prefixes.contains(&found[1].to_lowercase()) {
                self.add(Kind::Host, &found[0]);
            }
        }
        let dotted = texts.iter().flat_map(|text| DOTTED.find_iter(text));
        let dotted: Vec<String> = dotted.map(|found| found.as_str().to_lowercase()).collect();
        for name in &dotted {
            if self.is_host_with_its_domain(name) || is_address(name) || is_private_domain(name) {
                self.add(Kind::Host, name);
            }
        }
        // Other machines of a known domain.
        for name in &dotted {
            if suffixes(name).skip(1).any(|domain| self.is(Kind::Domain, domain)) {
                self.insert(Kind::Host, name);
            }
        }
    }

    fn add_from_commands(&mut self, text: &str) {
        paths::users(text).for_each(|user| self.add(Kind::User, user));
        for found in LOGIN.captures_iter(text) {
            let host = found.get(2).or(found.get(3)).map_or("", |host| host.as_str());
            // Neither `package@1.2` nor `image@latest` is a login.
            let is_name = host.starts_with(char::is_alphabetic) && !TAGS.contains(&host);
            if is_name || host.parse::<IpAddr>().is_ok() {
                self.add(Kind::User, &found[1]);
                self.add(Kind::Host, host);
            }
        }
        HOST_IN_COMMAND.captures_iter(text).for_each(|found| self.add_guessed_host(&found[1]));
        for found in HOSTS_WITH_SLOTS.captures_iter(text) {
            let hosts = found[1].split(',').filter_map(|entry| entry.split(':').next());
            hosts.for_each(|host| self.add_guessed_host(host));
        }
        for found in HOST_IN_LOG.captures_iter(text).chain(URL_HOST.captures_iter(text)) {
            let host = found.get(1).or(found.get(2)).map_or("", |host| host.as_str());
            self.add_guessed_host(host);
        }
        let addresses = IPV6.find_iter(text).map(|found| found.as_str());
        addresses.filter(|text| is_address(text)).for_each(|host| self.add(Kind::Host, host));
        ACCOUNT.captures_iter(text).for_each(|found| self.add(Kind::Id, &found[1]));
        USER_IN_COMMAND.captures_iter(text).for_each(|found| self.add(Kind::User, &found[1]));
    }

    /// A word in a place where `pid:4711` and `main.cpp:1234` stand too.
    fn add_guessed_host(&mut self, word: &str) {
        if is_address(word) || !harmless::is_word(word) && !harmless::is_file_name(word) {
            self.add(Kind::Host, word);
        }
    }

    fn is_host_with_its_domain(&self, name: &str) -> bool {
        name.split_once('.').is_some_and(|(short, domain)| {
            let is_domain = domain.contains('.') && domain.ends_with(char::is_alphabetic);
            self.is(Kind::Host, short) && (is_domain || LOCAL_DOMAINS.contains(&domain))
        })
    }

    pub fn into_replacer(self, vocabulary: Vocabulary) -> Result<Replacer> {
        // In reverse order a name comes before its own beginnings, so the longest one matches.
        let searched = self.known.keys().rev().filter(|name| is_searched(name));
        let searched: Vec<String> = searched.map(|name| regex::escape(name)).collect();
        let any_name =
            (!searched.is_empty()).then(|| Regex::new(&format!("(?i){}", searched.join("|"))));
        let any_name = any_name.transpose().context("there are too many names to redact")?;
        Ok(Replacer { any_name, names: self, vocabulary })
    }
}

fn is_searched(name: &str) -> bool {
    let is_number = name.len() < 6 && name.parse::<f64>().is_ok();
    name.len() > 1 && !is_number && !is_anonymous(name)
}

/// `a.b.c`, `b.c` and `c`.
fn suffixes(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| Some(name.split_once('.')?.1))
}

/// Unlike an address, a version often ends in 0.
fn is_address(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok_and(|address| !address.is_loopback()) && !text.ends_with(".0")
}

fn is_private_domain(name: &str) -> bool {
    let last = name.rsplit('.').next().unwrap_or_default();
    TOP_LEVEL_DOMAINS.split_whitespace().any(|domain| domain == last) && !harmless::is_word(name)
}

pub struct Replacer {
    names: Names,
    any_name: Option<Regex>,
    vocabulary: Vocabulary,
}

impl Replacer {
    pub fn placeholder(&self, name: &str) -> Option<&str> {
        self.names.known.get(&name.to_lowercase()).map(|(_, placeholder)| placeholder.as_str())
    }

    /// Whether `word` is someone's name, although it was left as an ordinary word.
    pub fn is_name(&self, word: &str) -> bool {
        self.placeholder(word).is_some() && is_searched(&word.to_lowercase())
    }

    /// Replaces each name that stands as a word. A name that is also an ordinary word of a report
    /// is replaced only where the text uses it as a name.
    pub fn replace(&self, text: &str) -> String {
        self.replace_where(text, |name, before, after| {
            !self.is_ordinary(name) || is_used_as_name(before, after)
        })
    }

    /// The same for a text without ordinary words, such as a run's id.
    pub fn replace_all(&self, text: &str) -> String {
        self.replace_where(text, |_, _, _| true)
    }

    fn is_ordinary(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        let is_host = self.names.is(Kind::Host, &name);
        self.vocabulary.has(&name)
            || harmless::is_english(&name)
            || (is_host && self.vocabulary.is_in_a_result_name(&name))
    }

    /// `is_name` gets a match, and the text before and after it.
    fn replace_where(&self, text: &str, is_name: impl Fn(&str, &str, &str) -> bool) -> String {
        let Some(any_name) = &self.any_name else { return text.into() };
        let replacement = |found: &Captures| {
            let name = &found[0];
            let before = &text[..found.get_match().start()];
            let after = &text[found.get_match().end()..];
            // `node7b` is an interface of `node7`, and `node70` is another host.
            let is_numbered = name.len() > 3 && name.ends_with(char::is_numeric);
            let goes_on = after.starts_with(if is_numbered {
                char::is_numeric
            } else {
                char::is_alphanumeric
            });
            let is_word = !before.ends_with(char::is_alphanumeric) && !goes_on;
            if is_word && is_name(name, before, after) {
                self.placeholder(name).unwrap_or(REDACTED).to_owned()
            } else {
                name.to_owned()
            }
        };
        any_name.replace_all(text, replacement).into_owned()
    }
}

/// As in `ada@matrix`, `on matrix`, `/scratch/matrix/`, and `matrix:4711` in a log.
fn is_used_as_name(before: &str, after: &str) -> bool {
    const BEFORE: [&str; 10] =
        ["@", "on ", "host ", "host=", "host: ", "node ", "ssh ", "-w ", "nodelist ", "nodelist="];
    let follows = |words: &&str| {
        let rest = before.strip_suffix(words);
        rest.is_some_and(|rest| *words == "@" || !rest.ends_with(char::is_alphanumeric))
    };
    let is_folder = before.ends_with('/') && after.starts_with('/');
    let starts_log_line =
        after.strip_prefix(':').is_some_and(|rest| rest.starts_with(char::is_numeric));
    let is_whole = !after.starts_with(['_', '-']);
    is_whole
        && (BEFORE.iter().any(follows) || after.starts_with('@') || is_folder || starts_log_line)
}
