//! Where the secrets are in a text or among the words of a command.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::REDACTED;
use super::names::{self, Certainty, Separator};

/// Stands between the words of a command while they are searched as one text. It ends any value.
const WORD_END: char = '\x0b';

/// A value is judged by this many bytes, so that a long line of names takes linear time.
const JUDGED_BYTES: usize = 256;

const KEYWORDS: &str =
    r"key|token|pass|secret|credential|auth|cookie|pwd|license|[_-]pat\b|\bsig\b|signature";

/// How the tokens of these services begin: Hugging Face, GitHub, GitLab, OpenAI and Anthropic,
/// Stripe, Slack, AWS, Google, NVIDIA, Weights & Biases, Docker, npm, PyPI, Groq, xAI and Vault.
const ISSUERS: &str = r"hf_|gh[oprsu]_|github_pat_|gl(?:pat|rt|dt|cbt|ptt)-|sk-|sk_live_|xox[abprs]-|AKIA|ASIA|AIza|ya29\.|nvapi-|wandb_v1_|dckr_pat_|npm_|pypi-|gsk_|xai-|hvs\.";

/// Matches within every text that holds a secret, or a word that announces one.
static SIGN: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(r"(?i:{KEYWORDS}|bearer|login)|{ISSUERS}|://|eyJ|-[uU]\b|-user\b"))
});
static KEYWORD: LazyLock<Regex> = LazyLock::new(|| regex(&format!("(?i){KEYWORDS}")));
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?x) ^ (?: \\*["'] \]? )?
        (?: (?<equals> = | [\ \t]+ = [\ \t]* ) | (?<colon> [\ \t]* : [\ \t\v]* ) | ,? (?: \s | \\\n )+ )
        (?: (?i: bearer | basic | token ) [\ \t\v]+ )?"#,
    )
});
/// In each alternative, the one group is the secret.
static UNNAMED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(
        r#"(?x)
          (?: (?-u:\b) | \x1b\[[0-9;]*m | \\n | %[0-9A-F]{{2}} )
            ( (?:{ISSUERS}) [A-Za-z0-9_-]* [A-Za-z0-9]{{16}} [A-Za-z0-9_-]*
            | (?:glpat-|AIza|sk-proj-|sk-ant-|nvapi-|xox[abprs]-) [A-Za-z0-9_-]{{20,}}
            | eyJ[A-Za-z0-9_-]{{8,}} \. eyJ[A-Za-z0-9_-]+ \. [A-Za-z0-9_-]* )
        | ://hooks\.slack\.com/services/ ( [A-Za-z0-9/]+ )
        | -----BEGIN\ [A-Z\ ]*PRIVATE\ KEY----- [[:space:]]* ( (?: [A-Za-z0-9+/=\\|[:space:]]* [A-Za-z0-9+/=] ) )
        | (?i-u:bearer) [\ \v]+ ( [A-Za-z._~+/-]* [0-9] [A-Za-z0-9._~+/=-]{{6,}} | [A-Za-z0-9._~+/=-]{{16,}} )
        | (?-u:\b) (?: sshpass | login (?: [\ \v]+ [^[:space:]]+ ){{0,4}}? ) [\ \v]+ -p [\ \v]* ["']? ( [^[:space:]"'$]+ )"#
    ))
    .expect("the pattern is valid")
});
/// A password may hold a `/` or an `@` that nobody escaped.
static URL_LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    let source =
        r#"://([^[:space:]/:@"']*:[^[:space:]@"]+(?:@[^[:space:]/@"',]+)*|[^[:space:]/"',]+)@"#;
    Regex::new(source).expect("the pattern is valid")
});
/// As curl and HTTPie take it.
static USER_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    let source = r#"(?:^|[[:space:]"'])(?:-[uU]|--(?:proxy-)?user|--auth)(?:=|["']?,?[[:space:]]+)["']?[A-Za-z0-9._@-]+:([^[:space:]"']+)"#;
    Regex::new(source).expect("the pattern is valid")
});

/// Classes and letter case are those of ASCII, which compile in microseconds.
fn regex(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("the pattern is valid")
}

pub fn has_sign(text: &str) -> bool {
    SIGN.is_match(text)
}

pub fn in_text(text: &str) -> Vec<Range<usize>> {
    if !has_sign(text) {
        return Vec::new();
    }
    named(text).into_iter().flat_map(|found| found.parts).chain(unnamed(text)).collect()
}

/// The same for each word of a command, where a value is not quoted and may hold spaces.
pub fn in_words(words: &[impl AsRef<str>]) -> Vec<Vec<Range<usize>>> {
    let mut places = vec![Vec::new(); words.len()];
    let mut text = String::new();
    let mut spans = Vec::new();
    for word in words.iter().map(AsRef::as_ref) {
        spans.push(text.len()..text.len() + word.len());
        text.push_str(word);
        text.push(WORD_END);
    }
    if !has_sign(&text) {
        return places;
    }
    let word_at = |at: usize| spans.partition_point(|span| span.end < at);
    let mut found: Vec<Range<usize>> = unnamed(&text).collect();
    for Named { name, parts } in named(&text) {
        let index = word_at(parts[0].start);
        let span = &spans[index];
        let previous = index.checked_sub(1).map_or("", |before| words[before].as_ref());
        if name.start < span.start {
            found.push(span.clone());
        } else if name.start == span.start
            && text[name.end..].starts_with('=')
            && is_one_assignment(previous, words[index].as_ref())
        {
            found.push(name.end + 1..span.end);
        } else {
            found.extend(parts);
        }
    }
    for place in found {
        let index = word_at(place.start);
        let span = &spans[index];
        places[index].push(place.start - span.start..place.end.min(span.end) - span.start);
    }
    places
}

/// Whether all of `word` after its `=` is one value. Otherwise it is a script that begins with an
/// assignment, as after `bash -euc`, `ssh HOST` or `--wrap`.
fn is_one_assignment(previous: &str, word: &str) -> bool {
    let previous = previous.trim_matches(['"', '\'', ',', '[']);
    let is_shell_flag =
        previous.starts_with('-') && !previous.starts_with("--") && previous.ends_with('c');
    word.starts_with('-')
        || ["env", "export", "-e", "--env", "-x"].contains(&previous)
        || previous.ends_with("/env")
        || previous.contains('=') && !previous.starts_with('-')
        || !is_shell_flag && !word.contains(char::is_whitespace)
}

/// A secret that follows its name. A shell's quotes may have cut it into several parts.
struct Named {
    name: Range<usize>,
    parts: Vec<Range<usize>>,
}

fn named(text: &str) -> Vec<Named> {
    let is_other = |c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c);
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(keyword) = KEYWORD.find_at(text, from) {
        let start = from + text[from..keyword.start()].trim_end_matches(|c| !is_other(c)).len();
        let end = text[keyword.end()..].find(is_other).map_or(text.len(), |at| keyword.end() + at);
        let parts = secret_after(text, start..end);
        from = parts.last().map_or(end, |last| last.end);
        if !parts.is_empty() {
            found.push(Named { name: start..end, parts });
        }
    }
    found
}

fn secret_after(text: &str, name: Range<usize>) -> Vec<Range<usize>> {
    let Some(value) = Value::after(text, name) else { return Vec::new() };
    let judged = &text[..text.floor_char_boundary(value.start + JUDGED_BYTES)];
    let first = value.parts(judged).first().map_or("", |part| &text[part.clone()]);
    let is_next_flag = first.starts_with('-') && value.follows_flag && !names::is_generated(first);
    match !is_next_flag && names::is_secret(value.certainty, value.separator, first) {
        true => value.parts(text),
        false => Vec::new(),
    }
}

/// Where the value of a name that may be a credential's begins, and what can end it.
struct Value<'a> {
    start: usize,
    certainty: Certainty,
    separator: Separator,
    follows_flag: bool,
    /// The quote that is open at `start`, with the backslashes that nest it in other quotes.
    quote: Option<&'a str>,
    /// `Cookie: a=1; b=2` is one value.
    has_spaces: bool,
}

impl<'a> Value<'a> {
    fn after(text: &'a str, place: Range<usize>) -> Option<Self> {
        let name = &text[place.clone()];
        let before = &text[..place.start];
        let between = SEPARATOR.captures(&text[place.end..])?;
        let is_equals = between.name("equals").is_some();
        let follows_flag = !is_equals && between.name("colon").is_none();
        let separator = match follows_flag {
            true if name.starts_with('-') => Separator::Assignment,
            true => return None,
            false if !is_equals => Separator::Colon,
            false if before.ends_with(['?', '&']) && !before.ends_with("&&") => Separator::Query,
            false => Separator::Assignment,
        };
        let certainty = names::certainty(name, separator)?;
        let start = place.end + between.get_match().end();
        let has_spaces = separator == Separator::Colon && name.eq_ignore_ascii_case("cookie");
        let mut value = Self { start, certainty, separator, follows_flag, quote: None, has_spaces };

        // A list of one value, or bash's `$'...'`.
        let unwrapped = text[start..].strip_prefix(['[', '$']).unwrap_or(&text[start..]);
        if let Some(quote) = opening_quote(unwrapped) {
            value.start = text.len() - unwrapped.len() + quote.len();
            value.quote = Some(quote);
        } else if &between[0] == "=" && before.ends_with(['"', '\'']) {
            let (earlier, quote) = before.split_at(before.len() - 1);
            let near =
                &earlier[earlier.ceil_char_boundary(earlier.len().saturating_sub(JUDGED_BYTES))..];
            let previous = near.split_whitespace().next_back().unwrap_or_default();
            let rest = &text[place.start..text.floor_char_boundary(start + JUDGED_BYTES)];
            let word = rest.split(quote).next().unwrap_or(rest);
            value.quote = is_one_assignment(previous, word).then_some(quote);
        }
        Some(value)
    }

    fn parts(&self, text: &str) -> Vec<Range<usize>> {
        let Some(mut quote) = self.quote else {
            return std::iter::once(self.start..self.start + self.bare_length(&text[self.start..]))
                .collect();
        };
        let mut parts = Vec::new();
        let mut start = self.start;
        loop {
            let end = start + quoted_length(&text[start..], quote);
            parts.push(start..end);
            // A shell's word goes on after `'a'\''b'` and `'a'"b"`.
            let Some(rest) = text[end..].strip_prefix(quote) else { break };
            let rest = rest.strip_prefix("\\'").unwrap_or(rest);
            let goes_on = rest.starts_with(['"', '\''])
                && rest[1..].starts_with(|c: char| !c.is_whitespace() && !",]})".contains(c));
            if !goes_on {
                break;
            }
            quote = if rest.starts_with('"') { "\"" } else { "'" };
            start = text.len() - rest.len() + 1;
        }
        parts
    }

    fn bare_length(&self, text: &str) -> usize {
        let ends = |&(at, character): &(usize, char)| {
            let rest = &text[at + character.len_utf8()..];
            match character {
                ' ' => !self.has_spaces,
                '"' | '\'' => !rest.starts_with(char::is_alphanumeric),
                '\\' => rest.starts_with(['"', '\n']),
                '<' => rest.starts_with('/'),
                ',' => rest.starts_with(['"', '\'']) || starts_with_assignment(rest),
                ';' if self.has_spaces => false,
                // What people choose may hold these, where a program printed it without quotes.
                ';' | '&' | '|' if self.certainty == Certainty::Password => {
                    rest.starts_with([character, ' ']) || starts_with_assignment(rest)
                }
                ';' | '&' | '|' => true,
                _ => character.is_whitespace() || character.is_control(),
            }
        };
        let end = text.char_indices().find(ends).map_or(text.len(), |(at, _)| at);
        text[..end].trim_end_matches([',', ';', ')', ']', '}']).len()
    }
}

fn starts_with_assignment(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    rest.len() < text.len() && rest.starts_with('=')
}

fn opening_quote(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches('\\').strip_prefix(['"', '\''])?;
    Some(&text[..text.len() - rest.len()])
}

/// Up to the closing `quote`, or to the end of a line that was cut short.
fn quoted_length(text: &str, quote: &str) -> usize {
    let mut is_escaped = false;
    for (at, character) in text.char_indices() {
        if ['\n', WORD_END].contains(&character) || !is_escaped && text[at..].starts_with(quote) {
            return at;
        }
        is_escaped = !is_escaped && character == '\\' && quote != "'";
    }
    text.len()
}

fn unnamed(text: &str) -> impl Iterator<Item = Range<usize>> {
    let group = |found: regex::Captures| Some(found.iter().skip(1).flatten().next()?.range());
    let tokens = UNNAMED.captures_iter(text).filter_map(group);
    let logins = URL_LOGIN.captures_iter(text).filter_map(group);
    let logins = logins.filter(|login| is_url_login(&text[login.clone()], &text[login.end..]));
    let passwords = USER_FLAG.captures_iter(text).filter_map(group);
    let passwords = passwords.filter(|password| is_password_of_user(&text[password.clone()]));
    let all = tokens.chain(logins).chain(passwords);
    all.filter(|place| !text[place.clone()].starts_with(REDACTED))
}

/// Not `ssh://git@`, `docker://ubuntu:24.04@sha256:`, `https://host:8443/@ada` or `ada:$PASSWORD@`.
fn is_url_login(login: &str, after: &str) -> bool {
    let password = login.split_once(':').map_or(login, |(_, password)| password);
    let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    login != "git"
        && !after.starts_with("@sha256:")
        && !is_port
        && names::is_secret(Certainty::Password, Separator::Assignment, password)
}

/// Docker's `--user` takes a group there, and `python -u` a module or an address.
fn is_password_of_user(password: &str) -> bool {
    const GROUPS: [&str; 8] =
        ["root", "users", "staff", "video", "render", "docker", "nogroup", "main"];
    !GROUPS.contains(&password)
        && !password.starts_with("//")
        && password.parse::<u16>().is_err()
        && names::is_secret(Certainty::Password, Separator::Assignment, password)
}
