//! The headings that people put above the logs that they paste.

use itertools::Itertools;

use super::facts::parse_runtime;
use crate::bundle::Runtime;
use crate::bundle::secrets::mask_text;

const LONGEST: usize = 80;

/// What stands above a part of a file.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Headings {
    /// The last heading that names one side of a comparison, such as `ROCm 7.2` or `Before`.
    pub side: Option<String>,
    /// Any other heading since then. It may name a side too, or only the next benchmark.
    pub topic: Option<String>,
}

impl Headings {
    /// Takes `line` if it is a heading. What introduces a fence or a table needs no markup to be one.
    pub fn update(&mut self, line: &str, introduces_block: bool) -> bool {
        let line = line.trim();
        if line.len() > LONGEST * if introduces_block { 10 } else { 2 } {
            return false;
        }
        let marked = marked(line);
        let text = marked.unwrap_or(line).trim_matches(|c: char| "#*_`=-: ".contains(c));
        let text = &text.split(' ').filter(|word| !word.is_empty()).join(" ");
        let is_row =
            text.contains(['|', '\t']) || pattern!(r"\d[.,]\d+\s.*\s\d+[.,]\d+\s").is_match(text);
        if is_row || !text.contains(char::is_alphanumeric) || is_repeat(text) {
            return false;
        }
        let is_set_apart = marked.is_some() || introduces_block;
        if starts_as_side(text) || (is_set_apart || line.ends_with(':')) && runtime(text).is_some()
        {
            *self = Self { side: Some(shortened(text)), topic: None };
        } else if is_set_apart || line.ends_with(':') && speaks_of_a_side(text) {
            self.topic = Some(shortened(text));
        } else {
            return false;
        }
        true
    }
}

/// A sentence is named by its runtime, or by its start.
fn shortened(text: &str) -> String {
    match named_runtime(text) {
        _ if text.len() <= LONGEST => text.into(),
        Some(runtime) => runtime.into(),
        None => format!("{}…", &mask_text(text).chars().take(LONGEST / 2).collect::<String>()),
    }
}

/// The words inside Markdown's, Jira's or HTML's markup. Many tools start their own lines with one `#`.
fn marked(line: &str) -> Option<&str> {
    let markup = pattern!(
        r"(?x) ^(?: \#{2,6}\x20(.+) | \*\*([^*]+)\*\*:? | __(.+)__:? | h[1-6]\.\x20(.+) | \*([^*\x20][^*]*)\*:?
                  | (?:<details>\s*)? <(?:summary|h[1-6]|b|strong)> (?:<\w+>)? ([^<]+) (?:</\w+>)+ )$"
    );
    Some(markup.captures(line)?.iter().skip(1).flatten().next()?.as_str())
}

fn starts_as_side(text: &str) -> bool {
    pattern!(
        r"(?x) ^(?: (?:before|after|old|new|good|bad|baseline) (?:\x20\([^()]*\))?
                  | (?:before|after)\x20(?:the\x20)?(?:upgrade|update|change|patch|fix)
                  | (?:(?:with|on|under|using)\x20)? (?:rocm|cuda)[\x20-]?v?\d+(?:\.[\w.-]+)? (?:\x20\([^()]*\)|[\x20-]nightl\w+)? )$"
    )
    .is_match(text)
}

/// As in `Performance before:` or `With the patch:`.
fn speaks_of_a_side(text: &str) -> bool {
    pattern!(r"\b(?:before|after|old|new|baseline|patched|master|nightly)\b|^with(?:out)? ")
        .is_match(text)
}

/// Whether it says `After` rather than `Before`, in these words or others, if it says just one.
pub fn is_later_side(heading: &str) -> Option<bool> {
    let is_earlier = pattern!(r"\b(?:before|old|good|baseline)\b").is_match(heading);
    let is_later = pattern!(r"\b(?:after|new|bad)\b").is_match(heading);
    (is_earlier != is_later).then_some(is_later)
}

/// `Run 2` stands above another round of the same thing.
fn is_repeat(text: &str) -> bool {
    pattern!(
        r"(?x) ^(?: (?:run|round|trial|try|attempt|iteration|repeat|repetition) \x20?\#?\d+ (?:\x20?(?:of|/)\x20?\d+)?
                  | (?:first|second|third|fourth|fifth|another|\d+(?:st|nd|rd|th)) \x20 (?:run|round|try|attempt|time)
                  | (?:and\x20)?again | results? | output | logs? | details )$"
    )
    .is_match(text)
}

pub fn runtime(heading: &str) -> Option<Runtime> {
    parse_runtime(named_runtime(heading)?).ok()
}

/// The runtime that a heading says its figures are of. `From ROCm 6.4 to 7.2` says no such thing.
fn named_runtime(heading: &str) -> Option<&str> {
    let runtime = pattern!(r"\b(?:rocm|cuda)[ -]?v?\d+(?:\.\d+)+");
    // A remark in parentheses may name another one.
    let heading =
        heading.split('(').next().filter(|start| runtime.is_match(start)).unwrap_or(heading);
    let mut named = runtime.find_iter(heading);
    let compares =
        pattern!(r"\b(?:from|than|unlike|not|vs|versus|compared|since)\b|→|->").is_match(heading);
    named.next().filter(|_| named.next().is_none() && !compares).map(|found| found.as_str())
}
