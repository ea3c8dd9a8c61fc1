//! A user's own command, which is measured in place of the suites.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::protocol::Server;
use crate::bundle::{self, Better, Measurement, Settings, secrets};
use crate::figures::{
    AnswerPattern, PEAK_GPU_MEMORY, PEAK_MEMORY, Pattern, SAME_ANSWER, SUITE, WALL_TIME,
};
use crate::units;

/// How long one start of a command may take, unless the user says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// Of all the files that `--include` names, which every bundle of the run holds.
const MOST_INCLUDED: usize = 64 * units::KIB;

#[derive(Clone)]
pub struct Program {
    pub words: Vec<String>,
    /// It is shown only the GPU under test. Otherwise it may use them all.
    pub is_confined: bool,
    /// Each start runs under a profiler, so its figures are of no use.
    pub is_profiled: bool,
    pub(super) patterns: Vec<Pattern>,
    pub(super) server: Option<Server>,
    /// The text of each file of `--include`.
    pub(super) files: BTreeMap<String, String>,
    checks_answer: bool,
    /// Stands for the command in each result's id.
    key: String,
}

impl Program {
    pub fn new(words: Vec<String>, settings: &Settings, is_confined: bool) -> Result<Self> {
        if let Some(name) = settings.metrics.iter().map(|metric| &metric.name).duplicates().next() {
            bail!("--metric names `{name}` twice");
        }
        if let Some(same) = &settings.same {
            same.parse::<AnswerPattern>().context("--same")?;
        }
        if let Some(ready) = &settings.ready {
            ensure!(settings.serve.is_some(), "--ready needs --serve");
            ensure!(
                ready.starts_with("http://") || ready.starts_with("tcp://"),
                "--ready must start with http:// or tcp://, as in 'http://127.0.0.1:$PORT/health'"
            );
        }
        let server = |script| Server { script, ready: settings.ready.clone() };
        Ok(Self {
            is_confined,
            is_profiled: false,
            patterns: settings.metrics.iter().cloned().map(Pattern::new).try_collect()?,
            server: settings.serve.clone().map(server),
            files: read_files(&settings.include)?,
            checks_answer: settings.same.is_some(),
            key: settings.name.clone().unwrap_or_else(|| key(&words, settings.serve.as_deref())),
            words,
        })
    }

    /// `result` with the param that says whose it is.
    pub(super) fn own(&self, result: Measurement) -> Measurement {
        // hyperfine's results have a `command` of their own.
        let param = if result.params.contains_key("command") { "program" } else { "command" };
        result.with_param(param, self.key.as_str())
    }

    /// One of the results that hipsight measures of any command, without samples.
    pub(super) fn result(&self, name: &str) -> Measurement {
        let result = self.own(Measurement::new(SUITE, name));
        match name {
            WALL_TIME => result.with_unit("s", Better::Lower),
            PEAK_MEMORY | PEAK_GPU_MEMORY => result.with_unit("MiB", Better::Lower),
            _ => result,
        }
    }

    /// The results of its `--metric`s, without samples.
    pub(super) fn figures(&self) -> impl Iterator<Item = Measurement> {
        self.patterns.iter().map(|pattern| self.own(pattern.result()))
    }

    /// The results that every round gives, whatever `--filter` says.
    pub(super) fn constants(&self) -> impl Iterator<Item = Measurement> {
        let names =
            [WALL_TIME, PEAK_MEMORY].into_iter().chain(self.checks_answer.then_some(SAME_ANSWER));
        names.map(|name| self.result(name))
    }
}

fn read_files(paths: &[String]) -> Result<BTreeMap<String, String>> {
    let read = |path: &String| {
        let is_below = Path::new(path).is_relative() && !path.split('/').contains(&"..");
        ensure!(is_below, "--include {path}: give a path below the working folder");
        let text =
            bundle::read_text(Path::new(path)).with_context(|| format!("--include {path}"))?;
        ensure!(!text.contains('\0'), "--include {path}: it is not text");
        Ok((path.clone(), text))
    };
    let files: BTreeMap<String, String> = paths.iter().map(read).try_collect()?;
    let size: usize = files.values().map(String::len).sum();
    ensure!(
        size <= MOST_INCLUDED,
        "--include takes up to {} in all",
        units::size(MOST_INCLUDED as f64)
    );
    Ok(files)
}

/// `llama-bench-3f9a1c2e`: the program's name, and a hash of all the words but their secrets. One
/// client gives other figures with another server.
fn key(words: &[String], server: Option<&str>) -> String {
    let server = server.into_iter().flat_map(|script| ["sh", "-c", script]).map(String::from);
    let words = [secrets::mask_words(words), secrets::mask_words(&server.collect_vec())].concat();
    let program = words.first().and_then(|word| Path::new(word).file_name()).unwrap_or_default();
    let hash = Sha256::digest(words.join("\0"));
    let digits = hash[..4].iter().format_with("", |byte, write| write(&format_args!("{byte:02x}")));
    format!("{}-{digits}", bundle::slug(&program.to_string_lossy()))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    fn key(command: &str) -> String {
        super::key(&shlex::split(command).unwrap(), None)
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
        assert_ne!(key("curl"), super::key(&["curl".into()], Some("serve")));
    }
}
