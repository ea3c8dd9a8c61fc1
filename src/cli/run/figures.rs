//! The figures of a user's command: its wall time, and what `--metric` or an importer reads from its
//! output.

use std::cell::Cell;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use regex::{Regex, RegexBuilder};
use sha2::{Digest, Sha256};

use crate::bundle::{self, Better, Bundle, Measurement, MetricPattern, Status, secrets};
use crate::cli::output::warn;
use crate::import;
use crate::runner::{Output, OutputReader, Selection, with_last_lines};

const SUITE: &str = "program";
const WALL_TIME: &str = "wall_time";
/// Of one result in one round. More are thinned out evenly, which keeps their distribution.
const MOST_SAMPLES: usize = 5_000;

/// `NAME:UNIT:higher|lower=REGEX`.
#[derive(Clone)]
pub struct Metric {
    pub stored: MetricPattern,
    result: Measurement,
    pattern: Regex,
}

impl FromStr for Metric {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let stored: MetricPattern = text.parse()?;
        let MetricPattern { name, unit, better, pattern } = &stored;
        ensure!(
            name != WALL_TIME,
            "every command has a `{WALL_TIME}` already: choose another name"
        );
        let pattern = RegexBuilder::new(pattern).multi_line(true).crlf(true).build()?;
        ensure!(
            pattern.captures_len() > 1,
            "the pattern needs a group around the figure, as in `time: ([0-9.]+)`"
        );
        let result = Measurement::new(SUITE, name).with_unit(unit, *better);
        Ok(Self { stored, result, pattern })
    }
}

impl Metric {
    fn samples(&self, texts: [&str; 2]) -> Result<Vec<f64>> {
        let matches = texts.into_iter().flat_map(|text| self.pattern.captures_iter(text));
        let figure = |text: &str| {
            let number = import::parse_number(text.trim()).filter(|number| number.is_finite());
            number.with_context(|| {
                format!("`{}` matched `{text:.80}`, which is no number", self.pattern)
            })
        };
        let samples: Vec<f64> = matches
            .filter_map(|found| found.get(1))
            .map(|group| figure(group.as_str()))
            .try_collect()?;
        let nothing = format!("`{}` matches nothing in the output", self.pattern);
        ensure!(!samples.is_empty(), with_last_lines(&nothing, &texts));
        Ok(samples)
    }
}

pub struct Figures {
    /// Stands for the command in each result's id.
    command: String,
    metrics: Vec<Metric>,
    selection: Selection,
    /// Each step of a bisection has a first round, and its warnings are given only once.
    has_warned: Cell<bool>,
}

impl Figures {
    pub fn new(words: &[String], metrics: &[Metric], selection: Selection) -> Result<Self> {
        if let Some(name) = metrics.iter().map(|metric| &metric.result.name).duplicates().next() {
            bail!("--metric names `{name}` twice");
        }
        Ok(Self {
            command: command_key(words),
            metrics: metrics.to_vec(),
            selection,
            has_warned: Cell::new(false),
        })
    }

    fn of_command(&self, result: Measurement) -> Measurement {
        // hyperfine's results have a `command` of their own.
        let key = if result.params.contains_key("command") { "program" } else { "command" };
        result.with_param(key, self.command.as_str())
    }

    fn wall_time(&self) -> Measurement {
        self.of_command(Measurement::new(SUITE, WALL_TIME).with_unit("s", Better::Lower))
    }

    fn matched(&self, texts: [&str; 2]) -> Vec<Measurement> {
        let result = |metric: &Metric| match metric.samples(texts) {
            Ok(samples) => Measurement { rounds: vec![samples], ..metric.result.clone() },
            Err(error) => Measurement {
                status: Status::Failed,
                reason: Some(error.to_string()),
                ..metric.result.clone()
            },
        };
        self.metrics.iter().map(result).collect()
    }
}

impl OutputReader for Figures {
    fn expected(&self) -> Vec<Measurement> {
        let metrics = self.metrics.iter().map(|metric| self.of_command(metric.result.clone()));
        metrics.filter(|result| self.selection.includes(result)).chain([self.wall_time()]).collect()
    }

    fn read(&self, output: &Output) -> Vec<Measurement> {
        let [stdout, stderr] = [&output.stdout, &output.stderr]
            .map(|text| anstream::adapter::strip_str(text).to_string());
        let found = match self.metrics.is_empty() {
            true => imported(&format!("{stderr}\n{stdout}")),
            false => self.matched([&stdout, &stderr]),
        };
        let figures = found.into_iter().map(|result| thinned(self.of_command(result)));
        let wall_time = Measurement { rounds: vec![vec![output.seconds]], ..self.wall_time() };
        figures.filter(|result| self.selection.includes(result)).chain([wall_time]).collect()
    }

    fn check_first_round(&self, runs: &[Bundle]) -> Result<()> {
        let wall_time = self.wall_time().id();
        let works = |run: &Bundle, id: &str| {
            run.results.iter().any(|result| result.id() == id && result.status == Status::Ok)
        };
        let ran: Vec<&Bundle> = runs.iter().filter(|run| works(run, &wall_time)).collect();
        if ran.is_empty() {
            return Ok(());
        }
        for result in self.expected() {
            let is_found = ran.iter().any(|run| works(run, &result.id()));
            ensure!(is_found, "--metric {} gave no figure in the first round", result.name);
        }
        let results = || ran.iter().flat_map(|run| &run.results);
        ensure!(
            results().any(|result| self.selection.includes(result)),
            "no --filter matches a figure of this command: their ids are like {wall_time}"
        );
        if self.has_warned.replace(true) {
            return Ok(());
        }
        for filter in self.selection.unmatched_filters(results()) {
            warn(format_args!("the filter `{filter}` matches no figure"));
        }
        if self.metrics.is_empty()
            && !self.selection.is_narrowed()
            && ran.iter().all(|run| run.results.len() == 1)
        {
            warn("only the wall time is measured: --metric says where the output has a figure");
        }
        Ok(())
    }
}

fn imported(text: &str) -> Vec<Measurement> {
    let results = import::results(text).inspect_err(|error| warn(format_args!("{error:#}")));
    results.unwrap_or_default()
}

fn thinned(result: Measurement) -> Measurement {
    let samples = result.rounds.concat();
    let step = samples.len().div_ceil(MOST_SAMPLES).max(1);
    Measurement { rounds: vec![samples.into_iter().step_by(step).collect()], ..result }
}

/// `llama-bench-3f9a1c2e`: the program's name, and a hash of all the words but their secrets.
fn command_key(words: &[String]) -> String {
    let words = secrets::mask_words(words);
    let program = words.first().and_then(|word| Path::new(word).file_name()).unwrap_or_default();
    let hash = Sha256::digest(words.join("\0"));
    let digits = hash[..4].iter().format_with("", |byte, write| write(&format_args!("{byte:02x}")));
    format!("{}-{digits}", bundle::slug(&program.to_string_lossy()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(command: &str) -> String {
        command_key(&shell_words::split(command).unwrap())
    }

    #[test]
    fn any_other_word_gives_another_id_but_a_new_token_does_not() {
        let commands = ["./bench -n 1", "./bench -n 2", "./bench '-n 1'", "b/bench -n 1", "bench"];
        assert!(commands.map(key).iter().all_unique());
        assert!(key("./llama-bench -m a.gguf").starts_with("llama-bench-"));
        for flag in ["--max-tokens", "--pass", "--sort-key", "--key-type", "--auth", "--eos-token"]
        {
            assert_ne!(key(&format!("bench {flag} forward")), key(&format!("bench {flag} back")));
        }
        assert_ne!(key("sh -c 'HF_TOKEN=x bench a'"), key("sh -c 'HF_TOKEN=x bench b'"));
        assert_eq!(key("bench --api-key abcdef"), key("bench --api-key ghijkl"));
    }

    #[test]
    fn a_metric_that_cannot_work_is_refused() {
        let metrics =
            ["t", "t:s=(.)", "t:s:less=(.)", ":s:lower=(.)", "t:s:lower=.", "t:s:lower=("];
        for text in metrics.into_iter().chain(["wall_time:s:lower=(.)"]) {
            assert!(text.parse::<Metric>().is_err(), "{text}");
        }
    }

    #[test]
    fn the_first_group_of_each_match_is_a_sample() {
        let metric: Metric = r"rate:tok/s:Higher=^rate=(\S+) (x)?$".parse().unwrap();
        let samples = metric.samples(["rate=1,234.5 \r\nno rate=9 \nrate=2e3 x", "rate=7 "]);
        assert_eq!(samples.unwrap(), [1234.5, 2000.0, 7.0]);
        assert!(metric.samples(["rate=n/a ", ""]).unwrap_err().to_string().contains("`n/a`"));
    }
}
