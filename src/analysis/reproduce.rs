//! How a reader repeats a measurement: with hipsight, or without it.

use itertools::Itertools;

pub use crate::bundle::command::{line as command_line, quote};
use crate::bundle::{Bundle, Measurement, REDACTED, SourceKind};
use crate::catalog;

const HIP_LIBRARY: &str = "lib.amdhip64.path";

/// The distinct commands that made `runs`, each with the variables that were set around it.
pub fn commands(runs: &[Bundle]) -> Vec<String> {
    runs.iter().filter_map(command).unique().collect()
}

/// A line for a shell. `None` for an imported run, which another tool made.
pub fn command(run: &Bundle) -> Option<String> {
    let default = ["hipsight", "run"].map(String::from);
    let words = match &run.run.command[..] {
        [] if run.source.kind == SourceKind::Imported => return None,
        [] => &default,
        words => words,
    };
    let is_varied = |name: &str| run.side.iter().any(|side| side.variables.contains_key(name));
    Some(assignments(run, "env.", |name| !is_varied(name)).chain([line(run, words)]).join(" "))
}

/// A line for a shell that starts `program` as `run` started its workers: with its wrapper, and with
/// those of its variables and libraries that one of `others` does not share.
pub fn start(program: &str, run: &Bundle, others: &[&Bundle]) -> String {
    let differs = |key: &str| {
        others.iter().any(|other| other.environment.get(key) != run.environment.get(key))
    };
    let variables = assignments(run, "env.", |name| differs(&format!("env.{name}")));
    let library = run.environment.get(HIP_LIBRARY).filter(|_| differs(HIP_LIBRARY));
    let library = library.and_then(|path| match run.runtime.local_build {
        true => Some(format!("LD_PRELOAD={}", word(run, path))),
        false => Some(format!("LD_LIBRARY_PATH={}", word(run, path.rsplit_once('/')?.0))),
    });
    variables.chain(library).chain(wrapper(run)).chain([quote(program)]).join(" ")
}

fn wrapper(run: &Bundle) -> Option<String> {
    run.side.as_ref().filter(|side| !side.wrap.is_empty()).map(|side| line(run, &side.wrap))
}

/// `NAME=value` for each variable that is stored under `prefix` and is `wanted`.
fn assignments(
    run: &Bundle,
    prefix: &str,
    wanted: impl Fn(&str) -> bool,
) -> impl Iterator<Item = String> {
    let wanted = variables(run, prefix).filter(move |(name, _)| wanted(name));
    wanted.map(|(name, value)| format!("{name}={}", word(run, value)))
}

/// The variables that are stored under `prefix`, and that a shell can set.
pub fn variables<'a>(run: &'a Bundle, prefix: &str) -> impl Iterator<Item = (&'a str, &'a String)> {
    run.environment.iter().filter_map(move |(key, value)| {
        let name = key.strip_prefix(prefix)?;
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && name.starts_with(|c: char| !c.is_ascii_digit());
        // A GPU's redacted UUID would select no device.
        (is_name && !value.contains(REDACTED)).then_some((name, value))
    })
}

/// Words that come from `run`, as a line that a shell runs.
pub fn line(run: &Bundle, words: &[String]) -> String {
    words.iter().map(|it| word(run, it)).join(" ")
}

/// One word that comes from `run`, for a shell.
pub fn word(run: &Bundle, word: &str) -> String {
    if run.redacted { with_home(word) } else { quote(word) }
}

/// One word of a redacted run for a shell. A `~` that starts a path in it stands for the reader's
/// home folder, which a shell would not expand inside quotes.
fn with_home(word: &str) -> String {
    let is_home = |&at: &usize| {
        let is_outside_path = |next: char| " =:,'\"".contains(next);
        word[..at].chars().next_back().is_none_or(is_outside_path)
            && word[at + 1..].chars().next().is_none_or(|next| next == '/' || is_outside_path(next))
    };
    let Some(at) = word.match_indices('~').map(|(at, _)| at).find(is_home) else {
        return quote(word);
    };
    let part = |part: &str| if part.is_empty() { String::new() } else { with_home(part) };
    let rest = &word[at + 1..];
    let rest = rest.strip_prefix('/').map_or_else(|| part(rest), |path| format!("/{}", part(path)));
    format!("{}\"$HOME\"{rest}", part(&word[..at]))
}

/// The public programs that measure the same as `results`, each named once.
pub fn references<'a>(results: impl IntoIterator<Item = &'a Measurement>) -> Vec<String> {
    results.into_iter().filter_map(reference).unique().collect()
}

fn reference(result: &Measurement) -> Option<String> {
    (catalog::suite(&result.suite)?.reference)(result)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::run;

    #[test]
    fn a_command_sets_the_variables_that_it_does_not_vary() {
        let mut run = run([]);
        run.run.command =
            ["hipsight", "run", "--vary", "A=0,1", "--rocm", "~/my rocm"].map(String::from).into();
        run.redacted = true;
        run.side.get_or_insert_default().variables.insert("A".into(), Some("0".into()));
        let variables = [("env.A", "0"), ("env.B", "x; rm"), ("env.$(C)", "1"), ("os.kernel", "6")];
        run.environment = variables.map(|(key, value)| (key.into(), value.into())).into();
        assert_eq!(
            command(&run).unwrap(),
            r#"B='x; rm' hipsight run --vary 'A=0,1' --rocm "$HOME"/'my rocm'"#
        );
    }

    #[test]
    fn a_shell_gives_back_each_word_with_the_home_folder_expanded() {
        let words = ["~/a b", "env X=~/x:~/y", "old~/copy", "it's", "$(true)", "", "~", "a~"];
        let line = format!("printf '%s\\n' {}", words.map(with_home).join(" "));
        let mut shell = std::process::Command::new("sh");
        let printed = shell.args(["-c", &line]).env("HOME", "/h m").output().unwrap().stdout;
        assert_eq!(
            printed,
            b"/h m/a b\nenv X=/h m/x:/h m/y\nold~/copy\nit's\n$(true)\n\n/h m\na~\n"
        );
    }
}
