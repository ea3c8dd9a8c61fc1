//! Which problems `hipsight.toml` accepts.

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use wildmatch::WildMatch;

use super::model::Occurrence;
use crate::analysis::history::Archive;
use crate::config::Acceptance;

/// An `[[accept]]` entry, ready to be matched.
struct Rule<'a> {
    acceptance: &'a Acceptance,
    metric: Option<WildMatch>,
    host: Option<WildMatch>,
    /// When the run that it names started.
    until: Option<Option<DateTime<Utc>>>,
}

/// Marks the occurrences that are accepted, and returns a warning for each entry that covers none.
pub fn apply<'a>(archive: &Archive<'a>, occurrences: &mut [Occurrence<'a>]) -> Vec<String> {
    let rules = rules(archive);
    let mut used = HashSet::new();
    for occurrence in occurrences {
        let covering = rules.iter().positions(|rule| rule.covers(occurrence)).collect_vec();
        occurrence.acceptance = covering.first().map(|&index| rules[index].acceptance);
        used.extend(covering);
    }
    let idle = rules.iter().enumerate().filter(|(index, _)| !used.contains(index));
    let warning = |(_, rule): (usize, &Rule)| {
        format!("hipsight.toml: the [[accept]] for `{}` matches no problem", rule.acceptance)
    };
    idle.map(warning).collect()
}

/// An entry that names an unknown run accepts nothing.
fn rules<'a>(archive: &Archive<'a>) -> Vec<Rule<'a>> {
    let rule = |acceptance: &'a Acceptance| {
        let until = match &acceptance.run {
            Some(name) => Some(archive.runs[archive.named(name)?].record.head.started),
            None => None,
        };
        Some(Rule {
            acceptance,
            metric: acceptance.metric.as_deref().map(WildMatch::new),
            host: acceptance.host.as_deref().map(WildMatch::new),
            until,
        })
    };
    archive.config.acceptances.iter().filter_map(rule).collect()
}

impl Rule<'_> {
    /// With a run, it covers only what had begun by then.
    fn covers(&self, occurrence: &Occurrence) -> bool {
        let matches = |glob: &Option<WildMatch>, text: Option<&str>| {
            glob.as_ref().is_none_or(|glob| glob.matches(text.unwrap_or_default()))
        };
        let regression = occurrence.regression();
        let start = regression.map(|regression| regression.earliest_run).or(occurrence.first_run);
        let start = start.unwrap_or(occurrence.series.newest()).head.started;
        self.until.is_none_or(|until| start <= until)
            && self.acceptance.kind.is_none_or(|kind| kind == occurrence.kind())
            && matches(&self.metric, occurrence.id())
            && matches(&self.host, occurrence.series.key.host.as_deref())
    }
}
