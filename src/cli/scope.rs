//! The flags that say what a comparison covers, which `diff` and `report` share.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use wildmatch::WildMatch;

use super::output::warn;
use crate::bundle::Bundle;
use crate::config::Config;
use crate::figures::Pattern;
use crate::units;

#[derive(clap::Args)]
pub struct Scope {
    /// Only the results whose ids match; `*` and `?` are special. May be repeated
    #[arg(long, value_name = "GLOB")]
    pub filter: Vec<String>,
    /// The smallest change that matters [default: that of hipsight.toml, or 2%]
    #[arg(long, value_name = "PERCENT", value_parser = units::parse_percent)]
    smallest_change: Option<f64>,
    #[command(flatten)]
    pub figures: Figures,
}

/// The flag of every command that reads other tools' output.
#[derive(clap::Args)]
pub struct Figures {
    /// A figure in a log of any kind: the first group of each match. It may be repeated [default: what
    /// an importer reads]
    #[arg(long = "metric", value_name = "NAME:UNIT:higher|lower=REGEX")]
    pub patterns: Vec<Pattern>,
}

impl Scope {
    pub fn smallest_change(&self, config: &Config) -> f64 {
        self.smallest_change.unwrap_or(config.smallest_change())
    }

    /// The filters that match no result of any run, which is likely a slip of the finger.
    pub fn idle_filters(&self, runs: &[Bundle]) -> Vec<&str> {
        let ids: Vec<String> =
            runs.iter().flat_map(|run| &run.results).map(|result| result.id()).collect();
        let is_idle = |glob: WildMatch| !ids.iter().any(|id| glob.matches(id));
        self.filter
            .iter()
            .map(String::as_str)
            .filter(|glob| is_idle(WildMatch::new(glob)))
            .collect()
    }

    /// Says whether the filter lets an id through.
    pub fn matcher(&self) -> impl Fn(&str) -> bool + use<> {
        let globs: Vec<_> = self.filter.iter().map(|glob| WildMatch::new(glob)).collect();
        move |id| globs.is_empty() || globs.iter().any(|glob| glob.matches(id))
    }

    /// The runs with only the results that the filter lets through.
    pub fn narrow<'a>(&self, runs: &'a [Bundle]) -> Result<Cow<'a, [Bundle]>> {
        if self.filter.is_empty() {
            return Ok(runs.into());
        }
        let mut runs = runs.to_vec();
        let is_shown = self.matcher();
        for run in &mut runs {
            run.results.retain(|result| is_shown(&result.id()));
        }
        ensure!(
            runs.iter().any(|run| !run.results.is_empty()),
            "no result's id matches `{}`",
            self.filter.join("` or `")
        );
        for glob in self.idle_filters(&runs) {
            warn(format_args!("the filter `{glob}` matches no result"));
        }
        Ok(runs.into())
    }
}
