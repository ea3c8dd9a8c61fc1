//! Which problems `hipsight.toml` accepts.

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use wildmatch::WildMatch;

use super::model::{Evidence, Occurrence};
use crate::analysis::changes::Shape;
use crate::analysis::compare::Statistic;
use crate::analysis::history::{Archive, IdleSetting};
use crate::config::Acceptance;
use crate::stats::thresholds::WORSE_THAN_ACCEPTED;
use crate::store::Record;

/// An `[[accept]]` entry, ready to be matched.
struct Rule<'a> {
    acceptance: &'a Acceptance,
    metric: Option<WildMatch>,
    host: Option<WildMatch>,
    /// The runs that it names, oldest first, each with the position of its series.
    runs: Vec<(Option<usize>, &'a Record)>,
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
        let named = acceptance.run.iter().flat_map(|name| archive.named(name));
        let runs = named.map(|position| archive.runs[position].record);
        let runs =
            runs.map(|run| (archive.series_of(run).map(|it| it.position), run)).collect_vec();
        (acceptance.run.is_none() || !runs.is_empty()).then(|| Rule {
            acceptance,
            metric: acceptance.metric.as_deref().map(WildMatch::new),
            host: acceptance.host.as_deref().map(WildMatch::new),
            runs,
        })
    };
    archive.config.acceptances.iter().filter_map(rule).collect()
}

impl Rule<'_> {
    /// With a run, it covers only what had begun by then. Of several runs, the first counts, and
    /// first of all one of the same series.
    fn covers(&self, occurrence: &Occurrence) -> bool {
        let matches = |glob: &Option<WildMatch>, text: Option<&str>| {
            glob.as_ref().is_none_or(|glob| glob.matches(text.unwrap_or_default()))
        };
        let earliest =
            occurrence.regression().map(|it| occurrence.series.history.runs[it.earliest]);
        let start = earliest.or(occurrence.first_run);
        let start = start.unwrap_or(occurrence.series.newest()).head.started;
        let own = self.runs.iter().find(|(series, _)| *series == Some(occurrence.series.position));
        let until = own.or(self.runs.first()).map(|(_, run)| run.head.started);
        until.is_none_or(|until| start <= until && !has_worsened_since(occurrence, until))
            && self.acceptance.kind.is_none_or(|kind| kind == occurrence.kind())
            && matches(&self.metric, occurrence.id())
            && matches(&self.host, occurrence.series.key.host.as_deref())
    }
}

/// A figure was accepted as it stood `then`, and not at any value beyond its budget or its fleet, or
/// at any that it may creep to. A further step is an occurrence of its own.
fn has_worsened_since(occurrence: &Occurrence, then: Option<DateTime<Utc>>) -> bool {
    let (value, statistic) = match &occurrence.evidence {
        Evidence::OverBudget { value, .. } | Evidence::Slow { value, .. } => {
            (Some(*value), Statistic::Median)
        }
        Evidence::Regressed(it) if it.shape == Shape::Creep => {
            (it.remaining().map(|[_, now]| now), it.row.statistic)
        }
        _ => return false,
    };
    let runs = occurrence.series.runs.iter().rev().filter(|run| run.head.started <= then);
    let mut worsening = runs.filter_map(|run| {
        let (own, (then, reading)) = (occurrence.metric?, run.find(occurrence.id()?)?);
        Some(own.worsening(reading.figure(statistic)? * then.factor_to(own)?, value?))
    });
    worsening.next().is_some_and(|it| it > WORSE_THAN_ACCEPTED.ln_1p())
}
