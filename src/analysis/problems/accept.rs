//! Which problems `hipsight.toml` accepts.

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use wildmatch::WildMatch;

use super::model::{Evidence, Occurrence};
use crate::analysis::history::{Archive, IdleSetting};
use crate::config::Acceptance;
use crate::stats::thresholds::WORSE_THAN_ACCEPTED;

/// An `[[accept]]` entry, ready to be matched.
struct Rule<'a> {
    acceptance: &'a Acceptance,
    metric: Option<WildMatch>,
    host: Option<WildMatch>,
    /// When the run that it names started.
    until: Option<Option<DateTime<Utc>>>,
}

/// Marks the occurrences that are accepted, and returns the entries that cover none.
pub fn apply<'a>(
    archive: &Archive<'a>,
    occurrences: &mut [Occurrence<'a>],
) -> Vec<IdleSetting<'a>> {
    let rules = rules(archive);
    let mut used = HashSet::new();
    for occurrence in occurrences {
        let covering = rules.iter().positions(|rule| rule.covers(occurrence)).collect_vec();
        occurrence.acceptance = covering.first().map(|&index| rules[index].acceptance);
        used.extend(covering);
    }
    let idle = rules.iter().enumerate().filter(|(index, _)| !used.contains(index));
    idle.map(|(_, rule)| IdleSetting::Acceptance(rule.acceptance)).collect()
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
        let earliest =
            occurrence.regression().map(|it| occurrence.series.history.runs[it.earliest]);
        let start = earliest.or(occurrence.first_run);
        let start = start.unwrap_or(occurrence.series.newest()).head.started;
        self.until.is_none_or(|until| start <= until && !has_worsened_since(occurrence, until))
            && self.acceptance.kind.is_none_or(|kind| kind == occurrence.kind())
            && matches(&self.metric, occurrence.id())
            && matches(&self.host, occurrence.series.key.host.as_deref())
    }
}

/// A figure was accepted as it stood `then`, and not at any value beyond its budget or its fleet.
fn has_worsened_since(occurrence: &Occurrence, then: Option<DateTime<Utc>>) -> bool {
    let (Evidence::OverBudget { value, .. } | Evidence::Slow { value, .. }) = occurrence.evidence
    else {
        return false;
    };
    let runs = occurrence.series.runs.iter().rev().filter(|run| run.head.started <= then);
    let mut worsening = runs.filter_map(|run| {
        let (own, (then, reading)) = (occurrence.metric?, run.find(occurrence.id()?)?);
        Some(own.worsening(reading.value? * then.factor_to(own)?, value))
    });
    worsening.next().is_some_and(|it| it > WORSE_THAN_ACCEPTED.ln_1p())
}
