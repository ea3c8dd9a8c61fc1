//! A scratch folder and a made-up machine to run hipsight in, and the double to run it on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::Value;
use tempfile::TempDir;

/// The folder of a ROCm install that holds the double. `double/double.h` says how to steer it.
pub fn double() -> String {
    double_without(&[])
}

/// The same, with these functions left out.
pub fn double_without(functions: &[&str]) -> String {
    static BUILT: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    let prefix =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(["double", &functions.concat()].concat());
    let mut built = BUILT.lock().unwrap();
    if !built.contains(&prefix) {
        fs::create_dir_all(prefix.join("lib")).unwrap();
        let scratch = TempDir::new_in(&prefix).unwrap();
        let exports = scratch.path().join("exports");
        let library = scratch.path().join("library");
        let hidden: String = functions.iter().map(|name| format!("{name};")).collect();
        fs::write(&exports, format!("{{ global: hip*; local: {hidden} *; }};")).unwrap();
        let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run/double")).unwrap();
        let paths = files.map(|file| file.unwrap().path());
        let sources = paths.filter(|path| path.extension().is_some_and(|end| end == "c"));
        Command::new("cc")
            .args(["-O1", "-Wall", "-Wextra", "-shared", "-fPIC", "-pthread"])
            .args(sources)
            .arg(format!("-Wl,--version-script={}", exports.display()))
            .arg("-o")
            .arg(&library)
            .assert()
            .success();
        // Under a runner that starts a process for each test, another may have it loaded already.
        let installed = prefix.join("lib/libamdhip64.so.7");
        if fs::read(&installed).ok() != fs::read(&library).ok() {
            fs::rename(library, installed).unwrap();
        }
        built.push(prefix.clone());
    }
    prefix.display().to_string()
}

pub struct RunFixture {
    folder: TempDir,
    variables: Vec<(String, String)>,
}

impl RunFixture {
    /// Its machine, under `machine/`, has no GPU and says nothing of itself.
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), variables: Vec::new() }
    }

    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.variables.push((variable.into(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// A shell script.
    pub fn script(&self, name: &str, body: &str) -> String {
        // Written by another process: a file that this one holds open while it forks cannot be run.
        let install =
            r#"mkdir -p "${0%/*}" && printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#;
        Command::new("sh").args(["-c", install]).arg(self.path(name)).arg(body).assert().success();
        self.path(name).display().to_string()
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// `line` is split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hipsight"));
        let path = format!("{}:{}", self.path("bin").display(), env::var("PATH").unwrap());
        command
            .current_dir(&self.folder)
            .args(shlex::split(line).unwrap())
            .env("HIPSIGHT_SYSROOT", self.path("machine"))
            .env("HIPSIGHT_LOCK_DIR", self.folder.path())
            .env("HIPSIGHT_CACHE_DIR", self.path(".cache"))
            .env("TMPDIR", self.folder.path())
            .env("DOUBLE_LOG", self.path("double.log"))
            // Hides any real GPU.
            .envs([("CUDA_VISIBLE_DEVICES", "-1"), ("HIP_VISIBLE_DEVICES", "-1")])
            .envs([("NO_COLOR", "1"), ("COLUMNS", "200"), ("PATH", &path)])
            .envs(self.variables.iter().cloned());
        command
    }

    pub fn run(&self, line: &str) -> Assert {
        self.command(line).assert()
    }

    /// What a command that succeeds prints.
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_slice(&self.run(line).success().get_output().stdout).unwrap()
    }

    /// A smoke run on the double.
    pub fn smoke(&self, flags: &str) -> Assert {
        self.run(&smoke(flags))
    }

    /// In the background, with its standard error in the file `log`.
    pub fn start(&self, line: &str, log: &str) -> Child {
        let log = fs::File::create(self.path(log)).unwrap();
        self.command(line).stdout(Stdio::null()).stderr(log).spawn().unwrap()
    }

    /// The numbers on the double's log lines of one kind.
    pub fn logged(&self, kind: &str) -> Vec<i32> {
        let log = self.read("double.log");
        log.lines().filter_map(|line| line.strip_prefix(kind)?.trim().parse().ok()).collect()
    }

    /// By device, then by variant.
    pub fn bundles(&self) -> Vec<Run> {
        let files = walkdir::WalkDir::new(self.path("results")).into_iter().flatten();
        let files = files.filter(|file| file.path().extension().is_some_and(|end| end == "json"));
        let mut runs: Vec<Run> = files.map(|file| Run::read(file.path())).collect();
        runs.sort_by_key(|run| {
            [&run.json["device"]["index"], &run.json["experiment"]["index"]].map(Value::as_u64)
        });
        runs
    }

    #[track_caller]
    pub fn bundle(&self) -> Run {
        let mut runs = self.bundles();
        assert_eq!(runs.len(), 1);
        runs.remove(0)
    }
}

pub fn smoke(flags: &str) -> String {
    format!("run --smoke --no-site --rocm '{}' {flags}", double())
}

#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never came about");
        thread::sleep(Duration::from_millis(10));
    }
}

pub fn is_gone(pid: i32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).ok().is_none_or(|stat| stat.contains(") Z "))
}

pub struct Run {
    pub json: Value,
    /// By id.
    pub results: BTreeMap<String, Value>,
}

impl Run {
    pub fn read(path: &Path) -> Self {
        let json: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        let entry = |result: &Value| {
            let text = |value: &Value| value.as_str().map_or(value.to_string(), Into::into);
            let params = result["params"].as_object().into_iter().flatten();
            let params: Vec<_> =
                params.map(|(key, value)| format!("{key}={}", text(value))).collect();
            let id = format!(
                "{}/{}[{}]",
                text(&result["suite"]),
                text(&result["name"]),
                params.join(",")
            );
            (id.replace("[]", ""), result.clone())
        };
        Self { results: json["results"].as_array().unwrap().iter().map(entry).collect(), json }
    }

    /// The id and reason of each result that is `ok`, `failed` or `skipped`.
    pub fn with_status(&self, status: &str) -> BTreeMap<&str, &str> {
        let chosen = self.results.iter().filter(|(_, result)| result["status"] == status);
        chosen.map(|(id, result)| (&**id, result["reason"].as_str().unwrap_or_default())).collect()
    }

    /// Exactly the results that `is_affected` have this status and reason, and the rest are `ok`.
    #[track_caller]
    pub fn assert_only(&self, status: &str, reason: &str, is_affected: impl Fn(&str) -> bool) {
        assert!(self.results.keys().any(|id| is_affected(id)));
        for (id, result) in &self.results {
            let said = result["reason"].as_str().unwrap_or_default();
            assert_eq!(
                result["status"],
                if is_affected(id) { status } else { "ok" },
                "{id}: {said}"
            );
            assert!(!is_affected(id) || said.contains(reason), "{id}: {said}");
        }
    }

    pub fn named(&self, name: &str) -> &Value {
        self.results.values().find(|result| result["name"] == name).unwrap()
    }

    pub fn rounds(&self, id: &str) -> usize {
        self.results[id]["rounds"].as_array().map_or(0, Vec::len)
    }

    pub fn confirming_rounds(&self, id: &str) -> usize {
        self.results[id]["confirming_rounds"].as_array().map_or(0, Vec::len)
    }

    pub fn id(&self) -> &str {
        self.json["id"].as_str().unwrap()
    }

    pub fn fact(&self, key: &str) -> Option<&str> {
        self.json["environment"][key].as_str()
    }
}
