//! A secret reaches no byte that is stored or printed, and the rest of its command stays.

use std::fs;

use assert_cmd::Command;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::folder::{Folder, fixture};

/// Arguments that pass the secret `@`.
const ARGUMENTS: [&[&str]; 19] = [
    &[r#"{"model":"a","api_key":"@"}"#],
    &["-H", "Authorization:Bearer @"],
    &["-H", "Authorization: Basic @"],
    &["-H", "x-api-key:@"],
    &["-api-key", "@"],
    &["-token", "@"],
    &["--hf-token=@"],
    &["--password", "@"],
    &["--user", "ada:@"],
    &["https://example.org/w?se=1&sig=@"],
    &["https://example.org/w?access_token=@&n=1"],
    &["postgres://ada:x/@\u{1}example.org/db"],
    &["HF_TOKEN=@"],
    &["-e", "AWS_SECRET_ACCESS_KEY=@"],
    &["--export=ALL,WANDB_API_KEY=@,N=1"],
    &["-euc", "HF_TOKEN=@ work"],
    &["-c", "export DB_PASS='@'; work"],
    &["-c", "export HF_TOKEN=@; work"],
    &["login(token=\"@\")"],
];

/// Lines of a program's output that show the secret `@`.
const OUTPUTS: [&str; 7] = [
    "+ export HF_TOKEN=@",
    "fatal: cannot reach https://ada:@\u{1}example.org/a.git",
    "Namespace(api_key='@', seed=0)",
    "> Authorization: Bearer @",
    "Command '['serve', '--api-key', '@']' failed",
    "401 for hf_@",
    "password: @",
];

/// `\u{1}` stands for a literal `@`.
fn plant(template: &str, secret: &str) -> String {
    template.replace('@', secret).replace('\u{1}', "@")
}

fn new_secret(random: &mut ChaCha8Rng) -> String {
    let length = random.random_range(16..40);
    let letters = random.sample_iter(rand::distr::Alphanumeric).take(length);
    letters.map(char::from).collect()
}

/// A folder to work in, and all that hipsight has printed there.
struct Watched {
    folder: Folder,
    printed: String,
}

impl Watched {
    fn new() -> Self {
        Self { folder: Folder::new(), printed: String::new() }
    }

    fn command(&self, name: &str) -> Command {
        let mut command = self.folder.hipsight(name);
        command.env("HIPSIGHT_LOCK_DIR", self.folder.path());
        command.env("HIPSIGHT_SYSROOT", self.folder.path().join("machine"));
        command.envs([("CUDA_VISIBLE_DEVICES", "-1"), ("HIP_VISIBLE_DEVICES", "-1")]);
        command
    }

    #[track_caller]
    fn watch(&mut self, command: &mut Command, status: i32) {
        let output = command.assert().code(status).get_output().clone();
        self.printed += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
    }

    /// Every command that shows or shares the stored runs.
    fn show_all(&mut self) {
        let lines = ["site", "list", "show latest", "report latest -o out/r.html"];
        for line in lines.into_iter().chain(["report latest -o out/redacted.html --redact"]) {
            let (name, flags) = line.split_once(' ').unwrap_or((line, ""));
            self.watch(self.command(name).args(flags.split_whitespace()), 0);
        }
    }

    #[track_caller]
    fn assert_free_of(&self, secrets: &[String], folders: &[&str]) {
        let files = folders.iter().flat_map(|name| WalkDir::new(self.folder.path().join(name)));
        let files = files.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
        let texts = files.map(|path| {
            let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
            (path.display().to_string(), text)
        });
        for (place, text) in texts.chain([("the terminal".into(), self.printed.clone())]) {
            // A part of a secret is a leak too.
            for part in secrets.iter().flat_map(|it| [&it[..8], &it[it.len() - 8..]]) {
                let found = text
                    .find(part)
                    .map(|at| &text[text.floor_char_boundary(at.saturating_sub(60))..at]);
                assert_eq!(found, None, "{place} has a secret after this");
            }
        }
    }
}

#[test]
fn a_planted_secret_reaches_no_stored_or_printed_byte() {
    let random = &mut ChaCha8Rng::seed_from_u64(23);
    for (index, spelling) in ARGUMENTS.iter().enumerate() {
        let secrets: [String; 5] = std::array::from_fn(|_| new_secret(random));
        let [in_argument, in_output, in_variable, in_wrapper, in_label] = &secrets;
        let variable =
            ["HF_TOKEN", "HSA_API_KEY", "DB_PASSWORD", "GITHUB_PAT"].choose(random).unwrap();
        let wrapper = ["env WANDB_API_KEY=@", "env 'PASSWORD=a @'", "env A=1 X_TOKEN=\"@\" nice"];
        let label = ["token=@", "--api-key @", "ghp_@"].choose(random).unwrap();
        let padding = "x".repeat(random.random_range(0..200));
        let output = plant(OUTPUTS[index % OUTPUTS.len()], in_output);

        let mut watched = Watched::new();
        let script = format!(
            "cat >&2 <<'END'\n{padding} {output}\n{in_argument} {in_variable}\nEND\n\
             echo \"$WANDB_API_KEY$PASSWORD$X_TOKEN\"; exit 3\n"
        );
        watched.folder.write("work.sh", script.replace(in_argument, &bare(spelling, in_argument)));
        let mut run = watched.command("run");
        run.env(variable, in_variable).args(["--rounds", "1", "--no-site"]);
        run.arg(format!("--label={}", plant(label, in_label)));
        run.args(["--wrap", &plant(wrapper.choose(random).unwrap(), in_wrapper)]);
        run.args(["--", "sh", "work.sh"])
            .args(spelling.iter().map(|word| plant(word, in_argument)));
        watched.watch(&mut run, 1);
        watched.show_all();
        watched.assert_free_of(&secrets, &["results", "site", "out"]);
        assert_eq!(
            watched.folder.bundle().json["run"]["program"].as_array().unwrap()[2..],
            Vec::from_iter(spelling.iter().map(|word| masked(word))),
        );
    }
}

/// The password of the URL in [`ARGUMENTS`] has a slash in it.
fn bare(spelling: &[&str], secret: &str) -> String {
    if spelling[0].contains("ada:x/") { format!("x/{secret}") } else { secret.into() }
}

fn masked(word: &str) -> String {
    plant(&word.replace("ada:x/", ""), "redacted")
}

#[test]
fn a_traced_script_does_not_put_its_token_on_the_site() {
    let secret = new_secret(&mut ChaCha8Rng::seed_from_u64(1));
    let mut watched = Watched::new();
    watched.folder.write("job.sh", format!("set -x; export HF_TOKEN=hf_{secret}; exit 1\n"));
    watched.watch(watched.command("run").args(["--rounds", "1", "--", "sh", "job.sh"]), 1);
    watched.assert_free_of(&[secret], &["results", "site"]);
    assert!(watched.folder.bundle().json.to_string().contains("export HF_TOKEN=redacted"));
}

#[test]
fn the_log_of_a_build_has_no_secret() {
    let secrets = [new_secret(&mut ChaCha8Rng::seed_from_u64(5))];
    let mut watched = Watched::new();
    let script = format!("set -x; export API_KEY={}; sleep 0.1; echo sent $API_KEY\n", secrets[0]);
    watched.folder.write("build.sh", script);
    let mut run = watched.command("run");
    run.env("XDG_CACHE_HOME", watched.folder.path().join("cache"));
    watched
        .watch(run.args(["--rounds", "1", "--no-site", "--build", "sh build.sh", "--", "true"]), 0);
    watched.assert_free_of(&secrets, &["results", "cache"]);
    let mut files = WalkDir::new(watched.folder.path().join("cache")).into_iter().flatten();
    let log = files.find(|file| file.file_name() == "build.log").unwrap();
    assert!(fs::read_to_string(log.path()).unwrap().ends_with("sent redacted\n"));
}

#[test]
fn a_script_keeps_its_id_with_another_token_and_not_with_other_work() {
    let id = |script: &str| {
        let mut watched = Watched::new();
        let flags = ["--rounds", "1", "--no-site", "--", "bash", "-euc", script];
        watched.watch(watched.command("run").args(flags), 0);
        let bundle = watched.folder.bundle();
        (bundle.results.into_keys().collect::<Vec<_>>(), bundle.json["run"]["program"][2].clone())
    };
    let first = id("HF_TOKEN=first1 true a");
    assert_eq!(first.1, "HF_TOKEN=redacted true a");
    assert_eq!(first, id("HF_TOKEN=second2 true a"));
    assert_ne!(first.0, id("HF_TOKEN=first1 true b").0);
}

#[test]
fn a_refused_argument_is_not_echoed() {
    let secrets = [new_secret(&mut ChaCha8Rng::seed_from_u64(2))];
    let mut watched = Watched::new();
    for flags in ["--meta HF_TOKEN=@", "--vary API_KEY=@", "--api-key=@", "--wrap=missing,TOKEN=@"]
    {
        watched.watch(watched.command("run").args(plant(flags, &secrets[0]).split(' ')), 2);
    }
    watched.assert_free_of(&secrets, &[]);
}

#[test]
fn a_pasted_log_loses_its_secrets() {
    let random = &mut ChaCha8Rng::seed_from_u64(3);
    let secrets: [String; 3] = std::array::from_fn(|_| new_secret(random));
    let [first, second, third] = &secrets;
    let table = fixture("osu.txt");
    let padding = "x ".repeat(62);
    let mut watched = Watched::new();
    let log = format!(
        "$ HF_TOKEN={first} ./osu -n 1\n{table}$ ./osu --api-key {second}\n{table}\
         $ ./b\n{padding}Error: hf_{third}\nCollective test starting: all_reduce_perf\n"
    );
    watched.folder.write("log", log);
    watched.watch(watched.command("import").arg("log"), 0);
    watched.show_all();
    watched.assert_free_of(&secrets, &["results", "site", "out"]);
}

/// As releases 0.1 and 0.2 stored it.
fn earlier_bundle([wrapper, argument, output]: &[String; 3]) -> Value {
    let wrapper_line = format!("env HF_TOKEN={wrapper} nice");
    let program = json!(["serve", "-api-key", argument]);
    let reason = format!("Last output: + PASSWORD={output} | bad {output} {argument} {wrapper}");
    json!({
        "schema": 1, "id": "old", "started": "2026-01-01T10:00:00Z", "source": {"kind": "measured"},
        "run": {"command": ["hipsight", "run", format!("--wrap={wrapper_line}")], "program": program},
        "experiment": {"id": "e", "index": 0, "variant": format!("--wrap {wrapper_line}")},
        "environment": {"run.wrap": wrapper_line},
        "attachments": ["old.trace/log"],
        "later": {"api_key": argument},
        "results": [{"suite": "program", "name": "wall_time", "status": "failed", "reason": reason}],
    })
}

#[test]
fn what_an_earlier_release_stored_is_never_shown_or_copied() {
    let random = &mut ChaCha8Rng::seed_from_u64(4);
    let secrets: [String; 3] = std::array::from_fn(|_| new_secret(random));
    let stored = earlier_bundle(&secrets).to_string();
    let mut watched = Watched::new();
    fs::create_dir_all(watched.folder.path().join("results/old.trace")).unwrap();
    watched.folder.write("results/old.json", &stored);
    watched.folder.write("results/old.trace/log", format!("sent {}", secrets.join(" ")));
    watched.show_all();
    watched.watch(watched.command("import").args(["results/old.json", "--results", "copy"]), 0);
    watched.assert_free_of(&secrets, &["site", "out", "copy"]);
    assert!(watched.folder.read("out/r.html").contains("sent redacted redacted redacted"));
    assert_eq!(watched.folder.read("results/old.json"), stored);
}
