//! How a reader repeats a measurement: with hipsight, or without it.

use itertools::Itertools;

use crate::bundle::{Bundle, Measurement, REDACTED, SourceKind};
use crate::catalog;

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
    let is_varied = |name: &str| {
        let sets =
            |word: &String| word.trim_start_matches("--vary=").starts_with(&format!("{name}="));
        words.iter().any(sets)
    };
    let variables = run.environment.iter().filter_map(|(key, value)| {
        let name = key.strip_prefix("env.")?;
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && name.starts_with(|c: char| !c.is_ascii_digit());
        // A GPU's redacted UUID would select no device.
        (is_name && !is_varied(name) && !value.contains(REDACTED))
            .then(|| format!("{name}={}", quote(value)))
    });
    Some(variables.chain([command_line(words)]).join(" "))
}

/// `words` as a line that a shell runs. Every command that is printed goes through here.
pub fn command_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).join(" ")
}

/// One word for a shell, in which the `~/` that redaction leaves is the reader's own home.
pub fn quote(word: &str) -> String {
    if !word.contains("~/") {
        return shell_words::quote(word).into();
    }
    let part = |part: &str| if part.is_empty() { String::new() } else { quote(part) };
    word.split("~/").map(part).collect::<Vec<_>>().join("\"$HOME\"/")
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
        let variables = [("env.A", "0"), ("env.B", "x; rm"), ("env.$(C)", "1"), ("os.kernel", "6")];
        run.environment = variables.map(|(key, value)| (key.into(), value.into())).into();
        assert_eq!(
            command(&run).unwrap(),
            r#"B='x; rm' hipsight run --vary 'A=0,1' --rocm "$HOME"/'my rocm'"#
        );
    }
}
