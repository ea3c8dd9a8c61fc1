//! A `[[benchmark]]` of `hipsight.toml`: one of a team's commands, with the flags that describe it.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;

use crate::bundle::Settings;
use crate::figures::Pattern;
use crate::units::typed;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Benchmark {
    pub name: String,
    command: Texts,
    #[serde(default, alias = "metrics")]
    metric: Texts,
    serve: Option<String>,
    ready: Option<String>,
    same: Option<String>,
    tolerance: Option<toml::Value>,
    timeout: Option<toml::Value>,
    #[serde(default)]
    include: Texts,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a text, or a list of texts")]
enum Texts {
    One(String),
    Several(Vec<String>),
}

impl Default for Texts {
    fn default() -> Self {
        Self::Several(Vec::new())
    }
}

impl Texts {
    fn to_vec(&self) -> Vec<String> {
        match self {
            Self::One(text) => vec![text.clone()],
            Self::Several(texts) => texts.clone(),
        }
    }
}

impl Benchmark {
    pub(super) fn check_all(all: &[Self]) -> Result<()> {
        if let Some(name) = all.iter().map(|benchmark| &benchmark.name).duplicates().next() {
            anyhow::bail!("two [[benchmark]]s are called {name}");
        }
        all.iter().try_for_each(|benchmark| {
            let checked = benchmark.words().and(benchmark.added_to(Settings::default()));
            checked.map(drop).with_context(|| format!("[[benchmark]] {}", benchmark.name))
        })
    }

    /// A line means what it does to a shell. One is started only where the line needs it, so that the
    /// program itself is what gets looked for and recorded.
    pub fn words(&self) -> Result<Vec<String>> {
        let words = match &self.command {
            Texts::Several(words) => words.clone(),
            Texts::One(line) => {
                let words =
                    shlex::split(line).context("its command has a quote that is not closed")?;
                let needs_shell = line.trim().contains(|c| "|&;<>()$`*?[~\n".contains(c))
                    || words.first().is_some_and(|word| word.contains('='));
                if needs_shell { vec!["sh".into(), "-c".into(), line.clone()] } else { words }
            }
        };
        ensure!(!words.is_empty(), "its command is empty");
        Ok(words)
    }

    /// A `--timeout` on the command line comes first.
    pub fn added_to(&self, settings: Settings) -> Result<Settings> {
        ensure!(!self.name.is_empty(), "its name is empty");
        let text = |value: &toml::Value| value.as_str().map_or(value.to_string(), String::from);
        let timeout =
            self.timeout.as_ref().map(|value| typed::duration(&text(value))).transpose()?;
        let metrics = self.metric.to_vec().into_iter().map(|text| text.parse::<Pattern>());
        Ok(Settings {
            name: Some(self.name.clone()),
            metrics: metrics.map_ok(|pattern| pattern.stored).try_collect()?,
            serve: self.serve.clone(),
            ready: self.ready.clone(),
            same: self.same.clone(),
            tolerance: self
                .tolerance
                .as_ref()
                .map(|value| typed::share(&text(value)))
                .transpose()?,
            timeout_seconds: settings.timeout_seconds.or(timeout.map(|time| time.as_secs_f64())),
            include: self.include.to_vec(),
            ..settings
        })
    }
}
