//! Gives a bundle of hipsight 0.1 or 0.2 the members that those wrote only as text: in its command,
//! its notes and the reasons of its results. Nothing else reads such text.

use std::str::FromStr;

use itertools::Itertools;

use super::{Bundle, Doubt, Failure, Measurement, MetricPattern, REDACTED, Settings, Side, Status};

/// The flags of those versions that have no value.
const SWITCHES: [&str; 4] = ["--quick", "--smoke", "--trace", "--no-confirm"];
const WRAPPER: &str = "run.wrap";

pub fn migrate(bundle: &mut Bundle) {
    bundle.redacted |= bundle.host.as_deref().is_some_and(|host| host.starts_with(REDACTED));
    if bundle.source.tool.as_deref().is_some_and(|tool| tool.starts_with("hipsight 0.1.")) {
        // It left a copy's source in the processor's caches. 0.2 does not, and has the same revisions.
        bundle.results.iter_mut().filter(|it| is_upload(it)).for_each(|it| it.revision = Some(0));
    }
    let is_told = !bundle.run.command.is_empty()
        || bundle.experiment.is_some()
        || bundle.environment.contains_key(WRAPPER);
    if bundle.side.is_some() || !is_told {
        return;
    }
    let flags = Flags::of(bundle.run.command.get(2..).unwrap_or_default());
    bundle.run.settings = settings(&flags);
    bundle.environment.extend(bundle.run.settings.metrics.iter().map(MetricPattern::fact));
    bundle.side = Some(side(&flags, bundle));

    bundle.doubts.extend(bundle.notes.iter().filter_map(|note| doubt(note)));
    bundle.notes.retain(|note| doubt(note).is_none());
    if !bundle.run.program.is_empty() {
        for result in bundle.results.iter_mut().filter(|result| result.status == Status::Failed) {
            let failure = result.reason.as_deref().and_then(failure);
            bundle.run.failure = bundle.run.failure.or(failure);
            if failure == Some(Failure::SKIP) {
                result.status = Status::Skipped;
            }
        }
    }
}

fn is_upload(result: &Measurement) -> bool {
    let direction = result.params.get("direction").map_or(result.name.as_str(), |it| it.as_str());
    ["pcie", "batch"].contains(&&*result.suite)
        && (direction.starts_with("h2d") || result.name == "bidirectional")
}

/// Each flag with its value, in order.
struct Flags(Vec<(String, String)>);

impl Flags {
    fn of(words: &[String]) -> Self {
        let mut words = words.iter().take_while(|word| *word != "--");
        let mut flags = Vec::new();
        while let Some(word) = words.next() {
            let (flag, value) = match word.split_once('=') {
                Some(parts) => parts,
                None if SWITCHES.contains(&word.as_str()) => (word.as_str(), ""),
                None => (word.as_str(), words.next().map_or("", String::as_str)),
            };
            flags.push((flag.into(), value.into()));
        }
        Self(flags)
    }

    fn all<T: FromStr>(&self, wanted: &str) -> Vec<T> {
        let values = self.0.iter().filter(|(flag, _)| flag == wanted);
        values.filter_map(|(_, value)| value.parse().ok()).collect()
    }

    fn last<T: FromStr>(&self, flag: &str) -> Option<T> {
        self.all(flag).pop()
    }

    fn number(&self, flag: &str, suffix: char) -> Option<f64> {
        self.last::<String>(flag)?.strip_suffix(suffix)?.parse().ok()
    }
}

fn settings(flags: &Flags) -> Settings {
    let suites: Vec<String> = flags.all("--suite");
    Settings {
        suites: suites.iter().flat_map(|list| list.split(',')).map(String::from).collect(),
        filters: flags.all("--filter"),
        sizes: flags.all("--size"),
        graphs: flags.all("--graph"),
        simulator: flags.last("--simulator"),
        metrics: flags.all("--metric"),
        rounds: flags.last("--rounds"),
        precision: flags.number("--precision", '%').map(|percent| percent / 100.0),
        no_confirm: flags.last::<String>("--no-confirm").is_some(),
        budget_seconds: flags.number("--budget", 's'),
        timeout_seconds: flags.number("--timeout", 's'),
        backend: flags.last("--backend"),
        device: flags.last("--device"),
        ..Settings::default()
    }
}

/// The command names all sides. Repeated flags paired by position, and each `--vary` multiplied the
/// sides so far, so the run's index says which values were its own.
fn side(flags: &Flags, bundle: &Bundle) -> Side {
    let experiment = bundle.experiment.as_ref();
    let mut side = Side::default();
    let mut position = experiment.map_or(0, |experiment| experiment.index);
    for vary in flags.all::<String>("--vary").iter().rev() {
        let Some((name, list)) = vary.split_once('=') else { continue };
        let list = list.replace("\\,", "\0");
        let values = list.split(',').collect_vec();
        let value = values[position % values.len()].replace('\0', ",");
        side.variables.insert(name.into(), Some(value).filter(|value| !value.is_empty()));
        position /= values.len();
    }
    // A bundle that a script wrote may have no command, and only a name such as `X=1, Y unset`.
    let name = experiment.filter(|_| flags.0.is_empty()).map(|it| it.variant.as_str());
    for part in name.into_iter().flat_map(|name| name.split(", ")) {
        let variable = part.split(['=', ' ']).next().filter(|name| !name.starts_with('-'));
        if let Some(name) = variable.filter(|_| part.contains('=') || part.ends_with(" unset")) {
            side.variables.insert(name.into(), part.split_once('=').map(|(_, value)| value.into()));
        }
    }
    let own = |flag| {
        let values: Vec<String> = flags.all(flag);
        values.get(position).or(values.last()).filter(|value| !value.is_empty()).cloned()
    };
    let wrap = bundle.environment.get(WRAPPER).cloned().or_else(|| own("--wrap"));
    Side {
        name: experiment.map(|experiment| experiment.variant.clone()).unwrap_or_default(),
        rocm: own("--rocm"),
        hip_lib: own("--hip-lib"),
        wrap: wrap.and_then(|line| shlex::split(&line)).unwrap_or_default(),
        ..side
    }
}

fn doubt(note: &str) -> Option<Doubt> {
    let rest =
        note.strip_prefix("--rocm ").or(note.strip_prefix("--hip-lib "))?.strip_suffix('.')?;
    if let Some((chosen, loaded)) = rest.split_once(" did not take effect: the command loaded ") {
        return Some(Doubt::OtherRuntime { chosen: chosen.into(), loaded: loaded.into() });
    }
    let (chosen, _) = rest.split_once(" may have had no effect: ")?;
    Some(Doubt::RuntimeNotSeen { chosen: chosen.into() })
}

fn failure(reason: &str) -> Option<Failure> {
    let number = |prefix| reason.strip_prefix(prefix)?.split([' ', ')']).next()?.parse().ok();
    let exit = number("the command failed (exit status: ").map(|status| Failure::Exit { status });
    let signal = number("the command failed (signal: ").map(|signal| Failure::Signal { signal });
    exit.or(signal).or(reason.starts_with("the command hung").then_some(Failure::Timeout))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::bundle::{command, parse, to_json};

    fn old(line: &str, index: usize, reason: &str, notes: Value) -> Bundle {
        let bundle = json!({
            "schema": 1, "id": "x", "source": {"kind": "measured", "tool": "hipsight 0.2.0"},
            "run": {"mode": "quick", "command": shlex::split(line), "program": ["b", "--size", "1"]},
            "experiment": {"id": "e", "index": index, "variant": "as it was called"},
            "notes": notes,
            "results": [{"suite": "program", "name": "a", "status": "failed", "reason": reason}],
        });
        parse(&bundle.to_string()).unwrap()
    }

    #[test]
    fn the_settings_and_sides_of_an_old_run_give_its_command_again() {
        let line = r"hipsight run --quick --suite api --suite pcie --filter 'a*' --size 3 --graph g.dot
            --simulator c.json --rounds 9 --precision 2.5% --no-confirm --metric 't:s:lower=t=(.)'
            --budget 90s --timeout 0.5s --backend hip --rocm /a --rocm /b --hip-lib /l.so --wrap ''
            --wrap 'nice -n 1' --vary 'X=0\,1,' --vary A=1,2,3 --device 1 -- b --size 1";
        let runs = (0..12).map(|index| old(line, index, "", json!([]))).collect_vec();
        let sides = runs.iter().filter_map(|run| run.side.clone()).collect_vec();
        assert_eq!(
            serde_json::to_value(&sides[10]).unwrap(),
            json!({"name": "as it was called", "rocm": "/b", "hip_lib": "/l.so",
                   "wrap": ["nice", "-n", "1"], "variables": {"A": "2", "X": null}})
        );
        let sorted = |words: &[String]| {
            Flags::of(&words[2..]).0.into_iter().sorted_by_key(|it| it.0.clone()).collect_vec()
        };
        assert_eq!(sorted(&command::words(&runs[0].run, &sides)), sorted(&runs[0].run.command));
        assert_eq!(parse(&to_json(&runs[3]).unwrap()).unwrap(), runs[3]);
    }

    #[test]
    fn an_old_reason_gives_the_failure() {
        let read = |reason| {
            let run = old("hipsight run", 0, reason, json!([]));
            (run.run.failure, run.results[0].status)
        };
        let failed = |failure| (Some(failure), Status::Failed);
        let exit = "the command failed (exit status: 3). Last output: (exit status: 125)";
        assert_eq!(read(exit), failed(Failure::Exit { status: 3 }));
        let signal = "the command failed (signal: 11 (SIGSEGV))";
        assert_eq!(read(signal), failed(Failure::Signal { signal: 11 }));
        assert_eq!(read("the command hung, and was stopped"), failed(Failure::Timeout));
        let skip = "the command failed (exit status: 125)";
        assert_eq!(read(skip), (Some(Failure::SKIP), Status::Skipped));
        assert_eq!(read("`x` matches nothing in the output"), (None, Status::Failed));
    }

    #[test]
    fn an_old_note_gives_the_doubt() {
        let notes = json!([
            "--rocm /a b did not take effect: the command loaded /t/libamdhip64.so.",
            "--rocm /c may have had no effect: the command was not seen to load HIP.",
            "Confirming stopped early.",
        ]);
        let run = old("hipsight run", 0, "", notes);
        let other =
            Doubt::OtherRuntime { chosen: "/a b".into(), loaded: "/t/libamdhip64.so".into() };
        assert_eq!(run.doubts, [other, Doubt::RuntimeNotSeen { chosen: "/c".into() }]);
        assert_eq!(run.notes, ["Confirming stopped early."]);
    }
}
