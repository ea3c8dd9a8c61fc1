//! What `bisect` prints at its end.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::journal::State;
use super::search::Conclusion;
use crate::analysis::reproduce::command_line;
use crate::render::text::plain;
use crate::runner::Variant;
use crate::wording::label::{count, list};

/// Serialises as `--format json`.
#[derive(Serialize)]
pub struct Answer<'a> {
    last_good: Option<&'a str>,
    pub first_bad: Option<&'a str>,
    skipped: Vec<&'a str>,
    /// One for each skipped build.
    skip_reasons: Vec<&'a str>,
    /// Counts from 1, for a list in which a name repeats.
    first_bad_position: Option<usize>,
    /// The skipped builds just before the first bad one, any of which may have brought the change.
    also_possible: Vec<&'a str>,
    summary: String,
    warnings: &'a [String],
    /// The headline and the two runs of the comparison on which the answer rests.
    headline: Option<&'a str>,
    runs: &'a [String],
    /// The results that are worse at the bad end, but are not shown to be so in the first bad build.
    unexplained: Vec<&'a str>,
    /// The two runs show the change, so they make a report.
    #[serde(skip)]
    is_confirmed: bool,
}

impl<'a> Answer<'a> {
    pub fn new(conclusion: Conclusion, state: &'a State, builds: &'a [Variant]) -> Self {
        let name = |at: usize| builds[at].name.as_str();
        let found = match conclusion {
            Conclusion::Found(pair) | Conclusion::StopsRunning(pair) => Some(pair),
            _ => None,
        };
        let is_confirmed = matches!(conclusion, Conclusion::Found(_));
        let evidence = state.evidence.as_ref();
        let explained = evidence.filter(|_| is_confirmed).map(|it| &it.worse);
        let unexplained =
            state.symptoms.ids.iter().filter(|id| explained.is_some_and(|ids| !ids.contains(id)));
        Self {
            last_good: found.map(|[good, _]| name(good)),
            first_bad: found.map(|[_, bad]| name(bad)),
            skipped: state.search.skipped().into_iter().map(name).collect(),
            skip_reasons: state.skip_reasons.values().map(String::as_str).collect(),
            warnings: &state.warnings,
            is_confirmed,
            first_bad_position: found.map(|[_, bad]| bad + 1),
            also_possible: found.iter().flat_map(|[good, bad]| good + 1..*bad).map(name).collect(),
            summary: summary(conclusion, state, builds),
            headline: evidence.map(|evidence| evidence.headline.as_str()),
            runs: evidence.map_or(&[], |evidence| &evidence.runs),
            unexplained: unexplained.map(String::as_str).collect(),
        }
    }

    pub fn text(&self, results: &Path) -> String {
        let mut lines = vec![self.summary.clone()];
        if !self.also_possible.is_empty() {
            let builds = list(&self.also_possible);
            lines.push(format!(
                "The change may also have come with {builds}, which could not be judged."
            ));
        }
        lines.extend(self.warnings.iter().cloned());
        lines.extend(self.headline.map(String::from));
        if let Some(first) = self.unexplained.first() {
            lines.push(format!(
                "Not shown to change there: {} that the last build has worse, such as {first}. \
                 Bisect again with --filter to find out where.",
                count(self.unexplained.len(), "result")
            ));
        }
        let skips = self.skipped.iter().zip(&self.skip_reasons);
        for (reason, builds) in &skips.chunk_by(|(_, reason)| **reason) {
            let builds: Vec<&str> = builds.map(|(build, _)| *build).collect();
            lines.push(format!("Skipped {}: {reason}", list(&builds)));
        }
        if self.is_confirmed {
            let folder = results.to_string_lossy();
            let mut words = vec!["hipsight", "report"];
            words.extend(self.runs.iter().map(String::as_str));
            words.extend(if folder == "results" { vec![] } else { vec!["--results", &folder] });
            words.extend(["-o", "report.html"]);
            lines.extend([String::new(), format!("For a report: {}", command_line(words))]);
        }
        lines.iter().map(|line| plain(line) + "\n").collect()
    }
}

/// `nightly-07 (7 of 12)`.
pub fn build_name(builds: &[Variant], at: usize) -> String {
    format!("{} ({} of {})", builds[at].name, at + 1, builds.len())
}

fn summary(conclusion: Conclusion, state: &State, builds: &[Variant]) -> String {
    let names = |pair: [usize; 2]| pair.map(|at| build_name(builds, at));
    match conclusion {
        Conclusion::Found(pair) => {
            let [good, bad] = names(pair);
            format!("The first bad build is {bad}. The last good one is {good}.")
        }
        Conclusion::EndsAlike(ends) => {
            let [first, last] = names(ends);
            let is_better = state.evidence.as_ref().is_some_and(|it| it.has_improvement);
            let hint =
                if is_better { " It is better, so the list may be in reverse order." } else { "" };
            format!("No bad build was found: {last} is not shown to be worse than {first}.{hint}")
        }
        Conclusion::Unconfirmed(pair) => {
            let [good, bad] = names(pair);
            format!(
                "No single bad build was found. The ends differ and the search led to {bad}, but \
                 that is not shown to be worse than {good}. The change may be spread over several builds."
            )
        }
        Conclusion::StopsRunning(pair) => {
            let [good, bad] = names(pair);
            format!(
                "The first bad build is {bad}: from there on, no build runs. Up to {good}, none is \
                 shown to be worse."
            )
        }
        Conclusion::TooFewRun => {
            let reason = state.skip_reasons.values().next().map_or("", String::as_str);
            format!("Nothing could be compared, because nothing ran: {reason}")
        }
        Conclusion::NoEffect => {
            "Nothing could be compared, because the command does not use the builds.".into()
        }
    }
}
