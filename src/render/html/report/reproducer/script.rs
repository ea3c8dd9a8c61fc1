//! The part of a shell script that starts a user's command as one run did, from any folder and, as far
//! as the run's record allows, on another machine.

use itertools::Itertools;

use crate::analysis::reproduce::{self, variables};
use crate::bundle::command::{line, quote};
use crate::bundle::keys::{
    BUILD_PREFIX, CONDA_BUILD, FOLDER, GIT_COMMIT, GIT_FOLDER, GIT_MODIFIED, GIT_SOURCE,
    IMAGE_DIGEST, PACKAGE,
};
use crate::bundle::{Bundle, Side};

/// Starts the keys of the variables that hipsight set for the command.
const COMMAND_VARIABLE: &str = "reading.command_env.";
/// For a server, unless the reader sets another.
const PORT: u16 = 8642;

struct Script<'a> {
    run: &'a Bundle,
    side: Side,
    /// The runs of all sides.
    all: &'a [&'a Bundle],
}

/// A subshell, so that no side's settings reach the next. `None` for a run of the suites.
pub fn of(run: &Bundle, all: &[&Bundle]) -> Option<String> {
    if run.run.program.is_empty() {
        return None;
    }
    let script = Script { run, side: run.side.clone().unwrap_or_default(), all };
    let inner = [script.variables(), script.environment(), script.build(), script.start()].concat();
    let inner = match &script.side.image {
        Some(image) => script.in_container(image, &inner),
        None => inner,
    };
    let lines = [vec!["set -e".into()], script.folder(), script.files(), inner].concat();
    Some(format!("(\n{})\n", lines.iter().map(|line| format!("  {line}\n")).join("")))
}

impl Script<'_> {
    fn fact(&self, key: &str) -> Option<&String> {
        self.run.environment.get(key)
    }

    fn facts(&self, prefix: &str) -> Vec<(&str, &String)> {
        facts(self.run, prefix)
    }

    fn word(&self, text: &str) -> String {
        reproduce::word(self.run, text)
    }

    /// The same, with a variable in place of each of these texts.
    fn word_with(&self, text: &str, replaced: &[(&str, &str)]) -> String {
        let Some(((old, variable), rest)) = replaced.split_first() else { return self.word(text) };
        let part = |part: &str| {
            if part.is_empty() && !text.is_empty() {
                String::new()
            } else {
                self.word_with(part, rest)
            }
        };
        text.split(old).map(part).join(&format!("\"${variable}\""))
    }

    /// The commit of `--git`, or that of a clean working folder if the sides had different ones.
    fn commit(&self) -> Option<&String> {
        let differs =
            self.all.iter().any(|run| run.environment.get(GIT_COMMIT) != self.fact(GIT_COMMIT));
        let was_clean = self.fact(GIT_MODIFIED).is_none();
        self.side.commit.as_ref().or(self.fact(GIT_COMMIT).filter(|_| differs && was_clean))
    }

    fn folder(&self) -> Vec<String> {
        let Some((commit, source)) = self.commit().zip(self.fact(GIT_SOURCE)) else {
            let folder = self.fact(FOLDER).map(|folder| self.word(folder));
            return Vec::from_iter(
                folder.map(|folder| format!("[ ! -d {folder} ] || cd {folder}")),
            );
        };
        let below =
            self.fact(GIT_FOLDER).map(|folder| format!("mkdir -p {0} && cd {0}", quote(folder)));
        let lines = [
            format!("source=${{SOURCE:-{}}}", self.word(source)),
            r#"cd "$(mktemp -d)""#.into(),
            r#"git clone --quiet --no-checkout "$source" ."#.into(),
            format!(
                "git checkout --quiet {0} || {{ git fetch origin {0} && git checkout --quiet {0}; }}",
                quote(commit)
            ),
            "git submodule --quiet update --init --recursive".into(),
        ];
        lines.into_iter().chain(below).collect()
    }

    /// A file that is there already is left alone.
    fn files(&self) -> Vec<String> {
        let write = |(path, text): (&String, &String)| {
            let path = quote(&format!("./{}", path.trim_start_matches("./")));
            let text = quote(text);
            format!(
                "[ -e {path} ] || {{ mkdir -p \"$(dirname {path})\"; printf %s {text} >{path}; chmod +x {path}; }}"
            )
        };
        self.run.run.files.iter().map(write).collect()
    }

    fn variables(&self) -> Vec<String> {
        let unset = self.side.variables.iter().filter(|(_, value)| value.is_none());
        let unset = unset.map(|(name, _)| format!("unset {}", quote(name)));
        let set = variables(self.run, "env.")
            .map(|(name, value)| format!("export {name}={}", self.word(value)));
        unset.chain(set).collect()
    }

    /// The side's own, or else one with the same packages. That is also made where the sides were one
    /// environment before and after an upgrade.
    fn environment(&self) -> Vec<String> {
        let conda = self.facts(CONDA_BUILD).into_iter().filter_map(|(name, build)| {
            Some(format!("{name}={}={build}", self.fact(&format!("{PACKAGE}{name}"))?))
        });
        let conda = conda.collect_vec();
        let pip = self
            .facts(PACKAGE)
            .into_iter()
            .map(|(name, version)| format!("{name}=={version}"))
            .collect_vec();
        let create = match (&conda[..], &pip[..]) {
            ([], []) => None,
            ([], pip) => Some(format!(
                r#"python3 -m venv "$env"; "$env/bin/pip" install --no-deps {}"#,
                line(pip)
            )),
            (conda, _) => {
                Some(format!(r#""${{CONDA:-conda}}" create --yes --prefix "$env" {}"#, line(conda)))
            }
        };
        let create = create.filter(|_| self.side.build.is_none() && self.side.image.is_none());
        let create = create.map(|create| format!("env=$(mktemp -d)/env; {create}"));
        let was_upgraded = self.all.iter().any(|other| {
            let env = other.side.as_ref().and_then(|side| side.env.as_ref());
            let is_recorded = !facts(other, PACKAGE).is_empty();
            env == self.side.env.as_ref()
                && other.started != self.run.started
                && is_recorded
                && facts(other, PACKAGE) != self.facts(PACKAGE)
        });
        let mut lines = match (&self.side.env, create) {
            (_, Some(create)) if was_upgraded => vec![create],
            (None, _) => return Vec::new(),
            (Some(env), create) => {
                let found = format!("env={}", self.word(env));
                let otherwise = create.unwrap_or(r#"echo "there is no $env" >&2; exit 2"#.into());
                let check = format!(r#"[ -d "$env" ] || {{ {otherwise}; }}"#);
                [found].into_iter().chain(self.side.build.is_none().then_some(check)).collect()
            }
        };
        lines.push(r#"export PATH="$env/bin:$PATH""#.into());
        lines
    }

    fn build(&self) -> Vec<String> {
        let Some(build) = &self.side.build else { return Vec::new() };
        vec![
            "HIPSIGHT_PREFIX=$(mktemp -d); export HIPSIGHT_PREFIX".into(),
            format!("sh -ec {} >&2", self.word(build)),
            r#"export PATH="$HIPSIGHT_PREFIX/bin:$PATH""#.into(),
        ]
    }

    /// The command, after its server if it has one. What `--rocm`, `--hip-lib` and `--device` set must
    /// reach both, whatever the wrapper sets.
    fn start(&self) -> Vec<String> {
        let checkout = self.fact(FOLDER).filter(|_| self.side.commit.is_some());
        let built = [(self.fact(BUILD_PREFIX), "HIPSIGHT_PREFIX"), (checkout, "PWD")];
        let built = built
            .iter()
            .filter_map(|&(folder, variable)| Some((folder?.as_str(), variable)))
            .collect_vec();
        let mut own = variables(self.run, COMMAND_VARIABLE)
            .map(|(name, value)| (name, self.word_with(value, &built)))
            .collect_vec();
        let mut lines = Vec::new();
        let preloaded = self
            .fact(&format!("{COMMAND_VARIABLE}LD_PRELOAD"))
            .and_then(|list| list.split(':').next());
        if let Some(library) = preloaded.filter(|path| path.contains("amdhip64")) {
            // A program may open HIP by this name, which is not the soname that is preloaded.
            lines.push(format!(
                r#"links=$(mktemp -d); ln -s {} "$links/libamdhip64.so""#,
                self.word_with(library, &built)
            ));
            let rest = own.extract_if(.., |(name, _)| *name == "LD_LIBRARY_PATH").next();
            let rest = rest
                .map_or(r#""${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}""#.into(), |(_, rest)| {
                    format!(":{rest}")
                });
            own.push(("LD_LIBRARY_PATH", format!(r#""$links"{rest}"#)));
        }
        let wrap = self.side.wrap.iter().map(|word| self.word(word));
        let env = (!own.is_empty()).then(|| "env".into());
        let before = wrap
            .chain(env)
            .chain(own.iter().map(|(name, value)| format!("{name}={value} ").trim_end().into()))
            .collect_vec();
        let started = |words: Vec<String>| [before.clone(), words].concat().join(" ");

        let settings = &self.run.run.settings;
        let port: &[_] =
            if settings.serve.is_some() { &[("${PORT}", "PORT"), ("$PORT", "PORT")] } else { &[] };
        let command =
            started(self.run.run.program.iter().map(|word| self.word_with(word, port)).collect());
        let Some(serve) = &settings.serve else {
            return [lines, vec![format!("exec {command}")]].concat();
        };
        let ready = settings.ready.as_deref().unwrap_or("tcp://localhost:$PORT");
        let asks = match ready.strip_prefix("tcp://") {
            Some(place) => format!(
                "bash -c ': <\"$0\"' /dev/tcp/{} 2>/dev/null",
                self.word_with(&place.replace(':', "/"), port)
            ),
            None => format!(
                "curl --silent --fail --noproxy '*' --output /dev/null {}",
                self.word_with(ready, port)
            ),
        };
        lines.extend([
            format!("export PORT=${{PORT:-{PORT}}}"),
            format!("setsid {} >&2 &", started(vec!["sh".into(), "-c".into(), self.word(serve)])),
            r#"server=$!; trap 'kill -TERM -$server; while kill -0 -$server 2>/dev/null; do sleep 1; wait; done' EXIT"#.into(),
            format!(r#"until {asks}; do sleep 1; kill -0 -$server; done"#),
            format!("(exec {command})"),
        ]);
        lines
    }

    fn in_container(&self, image: &str, lines: &[String]) -> Vec<String> {
        let image = self.word(
            self.fact(IMAGE_DIGEST)
                .filter(|digest| digest.contains('@'))
                .map_or(image, String::as_str),
        );
        let is_file =
            self.side.image.iter().any(|name| name.ends_with(".sif") || name.contains("://"));
        let gpus = match (self.run.runtime.platform.as_deref(), is_file) {
            (Some("cuda"), true) => " --nv",
            (Some("cuda"), false) => " --gpus all",
            (Some("rocm"), false) => {
                " --device /dev/kfd --device /dev/dri --security-opt seccomp=unconfined"
            }
            _ => "",
        };
        let engine = match is_file {
            true => format!(r#"apptainer exec --cleanenv{gpus} --bind "$PWD""#),
            false => format!(
                r#""${{ENGINE:-docker}}" run --rm -i --entrypoint= --ipc=host{gpus} -v "$PWD:$PWD" -w "$PWD""#
            ),
        };
        vec![format!("{engine} {image} sh -ec {}", quote(&lines.join("\n")))]
    }
}

fn facts<'a>(run: &'a Bundle, prefix: &str) -> Vec<(&'a str, &'a String)> {
    run.environment
        .iter()
        .filter_map(|(key, value)| Some((key.strip_prefix(prefix)?, value)))
        .collect()
}
