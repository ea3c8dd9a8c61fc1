//! Writes the `hipsight run` command for a run's settings and sides, and quotes words for a shell.

use std::path::Path;

use itertools::Itertools;

use super::{Mode, RunInfo, Settings, Side};

/// One word for `sh` or `bash`.
pub fn quote(word: &str) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.quote(word).expect("only a NUL is ever refused").into_owned()
}

/// `words` as a line that a shell splits into just these words.
pub fn line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).join(" ")
}

/// The line that writes the report on `subject`, from the runs in the folder `results`.
pub fn report(subject: &[&str], results: &Path) -> String {
    let folder = results.to_string_lossy();
    let folder = if folder == "results" { vec![] } else { vec!["--results", &folder] };
    line([&["hipsight", "report"], subject, &folder, &["-o", "report.html"]].concat())
}

/// The words of the command that measures as `run` says, on these sides in turn.
pub fn words(run: &RunInfo, sides: &[Side]) -> Vec<String> {
    let program = (!run.program.is_empty()).then(|| "--".into());
    let start = ["hipsight", "run"].map(String::from).into_iter();
    start
        .chain(flags(run.mode, &run.settings, sides))
        .chain(program)
        .chain(run.program.clone())
        .collect()
}

/// The same between `hipsight run` and the user's own command.
pub fn flags(mode: Mode, settings: &Settings, sides: &[Side]) -> Vec<String> {
    let seconds = |time: f64| format!("{time}s");
    let percent = |fraction: f64| format!("{}%", (fraction * 1e8).round() / 1e6);
    [
        switch("--quick", mode == Mode::Quick),
        switch("--smoke", mode == Mode::Smoke),
        switch("--trace", mode == Mode::Trace),
        side_flags(sides),
        repeated("--suite", &settings.suites),
        repeated("--filter", &settings.filters),
        repeated("--size", &settings.sizes),
        repeated("--graph", &settings.graphs),
        repeated("--simulator", &settings.simulator),
        repeated("--rounds", settings.rounds),
        repeated("--precision", settings.precision.map(percent)),
        switch("--no-confirm", settings.no_confirm),
        repeated("--metric", &settings.metrics),
        repeated("--serve", &settings.serve),
        repeated("--ready", &settings.ready),
        repeated("--same", &settings.same),
        repeated("--tolerance", settings.tolerance),
        repeated("--include", &settings.include),
        repeated("--name", &settings.name),
        repeated("--machine", &settings.machine),
        repeated("--budget", settings.budget_seconds.map(seconds)),
        repeated("--timeout", settings.timeout_seconds.map(seconds)),
        repeated("--backend", &settings.backend),
        repeated("--device", settings.device),
    ]
    .concat()
}

fn switch(flag: &str, is_set: bool) -> Vec<String> {
    Vec::from_iter(is_set.then(|| flag.into()))
}

/// The words that give `flag` once for each value.
pub fn repeated<T: ToString>(flag: &str, values: impl IntoIterator<Item = T>) -> Vec<String> {
    let words = |value: T| match value.to_string() {
        value if value.starts_with('-') => vec![format!("{flag}={value}")],
        value => vec![flag.into(), value],
    };
    values.into_iter().flat_map(words).collect()
}

/// The flags that make exactly these sides, in this order.
fn side_flags(sides: &[Side]) -> Vec<String> {
    let mut sides = sides.to_vec();
    let tried = take_tried(&mut sides);
    let mut varied = Vec::new();
    while let Some(flag) = take_varied(&mut sides) {
        varied.insert(0, flag);
    }
    // The variables that are left differ together with another flag, which `--vary` cannot say.
    for side in sides.iter_mut().filter(|side| !side.variables.is_empty()) {
        let variables = std::mem::take(&mut side.variables);
        let settings = variables.iter().sorted_by_key(|(_, value)| value.is_some());
        side.wrap.push("env".into());
        side.wrap.extend(settings.map(|(name, value)| match value {
            Some(value) => format!("{name}={value}"),
            None => format!("-u{name}"),
        }));
    }

    let paired = |flag, value: fn(&Side) -> Option<String>| {
        let values = sides.iter().map(|side| value(side).unwrap_or_default()).collect_vec();
        match values.iter().all_equal() {
            true => repeated(flag, values.first().filter(|value| !value.is_empty())),
            false => repeated(flag, values),
        }
    };
    let wrap = |side: &Side| Some(line(&side.wrap));
    let are_alike = sides.len() > 1 && sides.iter().all(|side| side.is_same_as(&sides[0]));
    [
        paired("--rocm", |side| side.rocm.clone()),
        paired("--hip-lib", |side| side.hip_lib.clone()),
        paired("--env", |side| side.env.clone()),
        paired("--image", |side| side.image.clone()),
        paired("--git", |side| side.commit.clone()),
        repeated("--build", sides.last().and_then(|side| side.build.as_ref())),
        match are_alike {
            true => repeated("--wrap", sides.iter().filter_map(wrap)),
            false => paired("--wrap", wrap),
        },
        repeated("--vary", varied),
        repeated("--try", tried),
    ]
    .concat()
}

/// Undoes `--try`, where the side to which it was applied is there too, and gives its arguments.
fn take_tried(sides: &mut Vec<Side>) -> Vec<String> {
    let Some(last) = sides.iter().rposition(|side| side.tried.is_none()) else { return Vec::new() };
    let is_of_last = |trial: &Side| {
        let name = trial.tried.iter().flat_map(|setting| setting.split('=')).next().unwrap_or("");
        let [mut trial, mut base] = [trial.clone(), sides[last].clone()];
        trial.variables.remove(name);
        base.variables.remove(name);
        trial.is_same_as(&base)
    };
    match sides[last + 1..].iter().all(is_of_last) {
        true => sides.drain(last + 1..).filter_map(|side| side.tried).collect(),
        false => Vec::new(),
    }
}

/// Undoes the last `--vary`, and gives its argument. That flag makes each side into a run of
/// neighbours which differ only in its variable, with the same values in each run.
fn take_varied(sides: &mut Vec<Side>) -> Option<String> {
    let names = sides.first()?.variables.keys().rev().cloned().collect_vec();
    names.into_iter().find_map(|name| {
        let mut rest = sides.clone();
        let values: Vec<Option<String>> =
            rest.iter_mut().map(|side| side.variables.remove(&name)).collect::<Option<_>>()?;
        // To `--vary`, an empty value is none.
        if values.iter().flatten().any(String::is_empty) {
            return None;
        }
        let count = (1..=rest.len()).rev().find(|&count| {
            rest.len().is_multiple_of(count)
                && values.chunks(count).all_equal()
                && rest.chunks(count).all(|run| run.iter().all(|side| side.is_same_as(&run[0])))
        })?;
        *sides = rest.into_iter().step_by(count).collect();
        let escaped = |value: &Option<String>| value.as_deref().unwrap_or("").replace(',', "\\,");
        Some(format!("{name}={}", values[..count].iter().map(escaped).join(",")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each side is words such as `/rocm A=1 B=`.
    fn flags_for(sides: &[&str]) -> String {
        let side = |text: &&str| {
            let mut side = Side::default();
            for word in text.split_whitespace() {
                match word.split_once('=') {
                    Some((name, "")) => drop(side.variables.insert(name.into(), None)),
                    Some((name, it)) => drop(side.variables.insert(name.into(), Some(it.into()))),
                    None => side.rocm = Some(word.into()),
                }
            }
            side
        };
        side_flags(&sides.iter().map(side).collect_vec()).join("|")
    }

    #[test]
    fn the_flags_make_exactly_the_sides() {
        assert_eq!(flags_for(&[""]), "");
        assert_eq!(flags_for(&["", ""]), "--wrap||--wrap|");
        assert_eq!(flags_for(&["X=1", "X=1"]), "--vary|X=1,1");
        assert_eq!(flags_for(&["/a X=1", "/c X=1"]), "--rocm|/a|--rocm|/c|--vary|X=1");
        assert_eq!(flags_for(&["/a X=", "/a X=2,3"]), r"--rocm|/a|--vary|X=,2\,3");
        assert_eq!(
            flags_for(&["B=0 A=0", "B=0 A=1", "B=1 A=0", "B=1 A=1"]),
            "--vary|B=0,1|--vary|A=0,1"
        );
        assert_eq!(
            flags_for(&["/a X=", "/b X=1"]),
            "--rocm|/a|--rocm|/b|--wrap|env -uX|--wrap|env 'X=1'"
        );
    }
}
