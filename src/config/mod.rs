//! The optional `hipsight.toml`. Its settings are listed in `docs/site.md`.

mod benchmark;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Deserializer, Serialize, de};
use wildmatch::WildMatch;

pub use self::benchmark::Benchmark;
use crate::bundle::read_text;
use crate::stats::DEFAULT_SMALLEST_CHANGE;
use crate::units::parse_percent;

const FILE_NAME: &str = "hipsight.toml";
const TICKET_PLACEHOLDER: &str = "{ticket}";

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub title: Option<String>,
    /// A tracker's address, with `{ticket}` where a ticket's id goes.
    ticket_link: Option<String>,
    /// The smallest change that matters, as a fraction: `"2%"` in the file is 0.02 here.
    #[serde(deserialize_with = "percentage")]
    smallest_change: Option<f64>,
    /// The worst acceptable value, in the metric's own unit, by id or by pattern of ids.
    budgets: BTreeMap<String, f64>,
    #[serde(rename = "baseline")]
    pub baselines: Vec<Baseline>,
    #[serde(rename = "note")]
    pub notes: Vec<Note>,
    #[serde(rename = "exclude")]
    pub exclusions: Vec<Exclusion>,
    #[serde(rename = "accept")]
    pub acceptances: Vec<Acceptance>,
    #[serde(rename = "benchmark")]
    pub benchmarks: Vec<Benchmark>,
}

/// Pins a run as the baseline of the series that it belongs to.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    pub run: String,
}

/// What a team knows about the event at a run.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Note {
    pub run: String,
    pub text: Option<String>,
    pub ticket: Option<String>,
}

/// Keeps a run out of histories and rankings, and from being `latest` or a baseline.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exclusion {
    pub run: String,
    pub reason: String,
}

/// Closes the problems that match all that it names.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub kind: Option<ProblemKind>,
    /// An id, or a pattern of ids. The empty one matches the problems of a whole GPU.
    pub metric: Option<String>,
    /// A host's name, or a pattern of names.
    pub host: Option<String>,
    /// Only what had begun by this run is accepted.
    pub run: Option<String>,
    pub reason: String,
    pub ticket: Option<String>,
}

/// The kinds of problem, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    Broken,
    Missing,
    Regressed,
    Vanished,
    OverBudget,
    Outlier,
    Overdue,
}

impl ProblemKind {
    /// As `hipsight.toml` and JSON spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Broken => "broken",
            Self::Missing => "missing",
            Self::Regressed => "regressed",
            Self::Vanished => "vanished",
            Self::OverBudget => "over_budget",
            Self::Outlier => "outlier",
            Self::Overdue => "overdue",
        }
    }
}

/// What it names: `graph/* on node7`.
impl fmt::Display for Acceptance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = self
            .metric
            .iter()
            .chain(&self.host)
            .map(String::as_str)
            .filter(|name| !name.is_empty())
            .collect();
        f.write_str(&names.join(" on "))
    }
}

impl Config {
    /// Reads the file beside the `results` folder, or else the one in the working folder. With
    /// neither, every setting has its default.
    pub fn load(results: &Path) -> Result<Self> {
        let Some(path) = Self::path(results) else { return Ok(Self::default()) };
        let read = || Self::parse(&read_text(&path)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// The file that [`Self::load`] reads, if there is one.
    pub fn path(results: &Path) -> Option<PathBuf> {
        [results.with_file_name(FILE_NAME), FILE_NAME.into()].into_iter().find(|path| path.exists())
    }

    fn parse(text: &str) -> Result<Self> {
        let config: Self = toml::from_str(text)?;
        if let Some(link) = &config.ticket_link {
            ensure!(
                is_web_link(link) && link.contains(TICKET_PLACEHOLDER),
                "`ticket_link` must be an http or https address that holds {TICKET_PLACEHOLDER}"
            );
        }
        for (pattern, budget) in &config.budgets {
            ensure!(budget.is_finite() && *budget > 0.0, "the budget of {pattern} must be above 0");
        }
        for (number, acceptance) in (1..).zip(&config.acceptances) {
            ensure!(
                acceptance.metric.is_some() || acceptance.host.is_some(),
                "[[accept]] number {number} needs a `metric` or a `host`; \"*\" matches all"
            );
            ensure!(
                acceptance.run.is_some()
                    || acceptance.kind.is_some_and(|kind| kind != ProblemKind::Regressed),
                "[[accept]] number {number} needs a `run`, or it would also hide later regressions"
            );
            ensure!(
                !acceptance.reason.trim().is_empty(),
                "[[accept]] number {number} needs a reason"
            );
        }
        Benchmark::check_all(&config.benchmarks)?;
        Ok(config)
    }

    /// Every run that a setting names.
    pub fn named_runs(&self) -> impl Iterator<Item = &String> {
        let baselines = self.baselines.iter().map(|baseline| &baseline.run);
        let notes = self.notes.iter().map(|note| &note.run);
        let exclusions = self.exclusions.iter().map(|exclusion| &exclusion.run);
        baselines
            .chain(notes)
            .chain(exclusions)
            .chain(self.acceptances.iter().flat_map(|it| &it.run))
    }

    pub fn benchmark(&self, name: &str) -> Result<&Benchmark> {
        let names: Vec<&str> = self.benchmarks.iter().map(|benchmark| &*benchmark.name).collect();
        let found = self.benchmarks.iter().find(|benchmark| benchmark.name == name);
        found.with_context(|| match names.join(", ") {
            names if names.is_empty() => {
                format!("--name needs a command, or a [[benchmark]] in {FILE_NAME}")
            }
            names => format!("{FILE_NAME} has no [[benchmark]] called {name}, only {names}"),
        })
    }

    pub fn smallest_change(&self) -> f64 {
        self.smallest_change.unwrap_or(DEFAULT_SMALLEST_CHANGE)
    }

    /// The tracker's page for `ticket`, if a tracker is set.
    pub fn ticket_url(&self, ticket: &str) -> Option<String> {
        let ticket = askama::filters::urlencode_strict(ticket).ok()?.to_string();
        Some(self.ticket_link.as_ref()?.replace(TICKET_PLACEHOLDER, &ticket))
    }

    /// The patterns of budgets that match none of `ids`.
    pub fn idle_budgets<'a>(
        &self,
        ids: impl Iterator<Item = &'a str> + Clone,
    ) -> impl Iterator<Item = &String> {
        self.budgets.keys().filter(move |glob| {
            let glob = WildMatch::new(glob);
            !ids.clone().any(|id| glob.matches(id))
        })
    }

    /// The budget of the longest pattern that matches `id`, so that the most specific one wins.
    pub fn budget(&self, id: &str) -> Option<f64> {
        let matching = self.budgets.iter().filter(|(glob, _)| WildMatch::new(glob).matches(id));
        matching.max_by_key(|(glob, _)| glob.len()).map(|(_, &budget)| budget)
    }
}

/// Whether `address` may become a link. Any other scheme could run a script in the reader's page.
pub fn is_web_link(address: &str) -> bool {
    let scheme = address.split_once("://").map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}

fn percentage<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    let fraction = value.as_str().and_then(|text| parse_percent(text).ok());
    let advice = "write a percentage below 100 in quotes, such as \"2.5%\"";
    fraction.map(Some).ok_or_else(|| de::Error::custom(advice))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        format!("{:#}", Config::parse(text).unwrap_err())
    }

    #[test]
    fn an_unknown_setting_is_refused_by_name() {
        assert!(refusal("titel = 'x'").contains("unknown field `titel`"));
        assert!(refusal("[[exclude]]\nrun = 'a'\nwhy = 'b'").contains("unknown field `why`"));
    }

    #[test]
    fn the_smallest_change_needs_its_percent_sign() {
        assert_eq!(Config::parse("smallest_change = '5 %'").unwrap().smallest_change, Some(0.05));
        assert!(refusal("smallest_change = 0.5").contains("percentage"));
        assert!(refusal("smallest_change = '-1%'").contains("percentage"));
    }

    #[test]
    fn a_ticket_cannot_leave_its_tracker() {
        let config = Config::parse("ticket_link = 'https://t.example/b/{ticket}'").unwrap();
        assert_eq!(config.ticket_url("../A-1?x").unwrap(), "https://t.example/b/..%2FA-1%3Fx");
        assert!(refusal("ticket_link = 'javascript://{ticket}'").contains("http or https"));
    }

    #[test]
    fn the_most_specific_budget_wins() {
        let config = Config::parse("[budgets]\n'g/*' = 10\n'g/rk4[m=graph]' = 75").unwrap();
        let budgets = ["g/rk4[m=graph]", "g/other", "other/copy"].map(|id| config.budget(id));
        assert_eq!(budgets, [Some(75.0), Some(10.0), None]);
    }
}
