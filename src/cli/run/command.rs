//! The flags that describe a user's own command.

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;

use crate::bundle::Settings;
use crate::config::{Benchmark, Config};
use crate::figures::Pattern;
use crate::units::typed::share;

#[derive(clap::Args)]
pub struct CommandFlags {
    /// A figure in COMMAND's output: the first group of each match. It may be repeated [default: what
    /// an importer reads]
    #[arg(long, value_name = "NAME:UNIT:higher|lower=REGEX", requires = "words")]
    metric: Vec<Pattern>,
    /// COMMAND's identity in place of its words, so that its history goes on when they change. Without
    /// COMMAND, the one [[benchmark]] of hipsight.toml to measure
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub name: Option<String>,
    /// A server that each round starts, waits for and stops, untimed. $PORT is a free port
    #[arg(long, value_name = "SHELL", requires = "words")]
    serve: Option<String>,
    /// The address that answers once the server is ready [default: tcp://localhost:$PORT]
    #[arg(long, value_name = "URL", requires = "serve")]
    ready: Option<String>,
    /// COMMAND's answer, which must agree with the baseline's: the first group of each match
    #[arg(long, value_name = "REGEX", requires = "words")]
    same: Option<String>,
    /// The share by which a number in the answer may differ, such as 1e-4 or 1% [default: 0]
    #[arg(long, value_name = "X", value_parser = share, requires = "same")]
    tolerance: Option<f64>,
    /// A small script to store with the run, for its reproducer. It may be repeated
    #[arg(long, value_name = "FILE", requires = "words")]
    include: Vec<String>,
    /// Your own command, to measure in place of the suites. A round is one start of it
    #[arg(last = true, value_name = "COMMAND", conflicts_with_all = ["suite", "size", "graph", "trace", "simulator"])]
    pub words: Vec<String>,
}

impl CommandFlags {
    /// The `[[benchmark]]` that `--name` means, if there is no command.
    pub fn named_in<'a>(&self, config: &'a Config) -> Result<Option<&'a Benchmark>> {
        let Some(name) = self.name.as_ref().filter(|_| self.words.is_empty()) else {
            return Ok(None);
        };
        config.benchmark(name).map(Some)
    }

    pub fn added_to(&self, settings: Settings) -> Settings {
        Settings {
            metrics: self.metric.iter().map(|metric| metric.stored.clone()).collect(),
            name: self.name.clone(),
            serve: self.serve.clone(),
            ready: self.ready.clone(),
            same: self.same.clone(),
            tolerance: self.tolerance,
            include: self.include.clone(),
            ..settings
        }
    }
}
