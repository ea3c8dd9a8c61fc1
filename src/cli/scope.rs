//! The flags that say what a comparison covers, which `diff` and `report` share.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use wildmatch::WildMatch;

use crate::bundle::Bundle;
use crate::config::Config;
use crate::units;

#[derive(clap::Args)]
pub struct Scope {
    /// Only the results whose ids match; `*` and `?` are special. May be repeated
    #[arg(long, value_name = "GLOB")]
    pub filter: Vec<String>,
    /// The smallest change that matters [default: that of hipsight.toml, or 2%]
    #[arg(long, value_name = "PERCENT", value_parser = units::parse_percent)]
    smallest_change: Option<f64>,
}

impl Scope {
    pub fn smallest_change(&self, config: &Config) -> f64 {
        self.smallest_change.unwrap_or(config.smallest_change())
    }

    /// The runs with only the results that the filter lets through.
    pub fn narrow<'a>(&self, runs: &'a [Bundle]) -> Result<Cow<'a, [Bundle]>> {
        if self.filter.is_empty() {
            return Ok(runs.into());
        }
        let mut runs = runs.to_vec();
        let globs: Vec<_> = self.filter.iter().map(|glob| WildMatch::new(glob)).collect();
        for run in &mut runs {
            run.results.retain(|result| globs.iter().any(|glob| glob.matches(&result.id())));
        }
        ensure!(
            runs.iter().any(|run| !run.results.is_empty()),
            "no result's id matches `{}`",
            self.filter.join("` or `")
        );
        Ok(runs.into())
    }
}
