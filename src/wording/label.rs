//! Names for results and runs, as a sentence would use them.

use itertools::Itertools;

use crate::bundle::{Bundle, Measurement, Mode, Param, Runtime, SourceKind, Status};
use crate::{catalog, units};

/// A list of folders with more bytes than this is shortened in names.
const LONG_LIST: usize = 60;

/// What was measured, without its params: `Graph launch`.
pub fn title(suite: &str, name: &str) -> String {
    if let Some(metric) = catalog::metric(suite, name) {
        return metric.title.into();
    }
    if let Some(tool) = catalog::tool_name(suite) {
        return format!("{tool} {}", name.replace('_', " "));
    }
    capitalized(format!("{suite} {name}").replace('_', " "))
}

pub fn capitalized(mut text: String) -> String {
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

/// A param that explains itself: `4 KiB`, `threads 8`, `graph_3`.
pub fn param(key: &str, value: &Param) -> String {
    match value.as_number() {
        Some(bytes) if key == "bytes" => units::size(bytes),
        Some(count) if (1e5..1e15).contains(&count) && count.fract() == 0.0 => {
            format!("{key} {}", units::grouped(count as i64))
        }
        Some(_) => format!("{key} {value}"),
        None => in_words(key, value.as_str()).into(),
    }
}

/// The params of our own suites whose values are abbreviations, and a command's name without the hash
/// that tells it from others.
pub fn in_words<'a>(key: &str, value: &'a str) -> &'a str {
    match (key, value) {
        ("direction", "h2d") => "host to device",
        ("direction", "d2h") => "device to host",
        ("direction", "d2d") => "device to device",
        ("direction", "p2p") => "GPU to GPU",
        ("direction", "h2d_pinned") => "pinned host to device",
        ("direction", "d2h_pinned") => "device to pinned host",
        ("direction", "h2d_pageable") => "pageable host to device",
        ("direction", "d2h_pageable") => "device to pageable host",
        ("method", "batch") => "batched",
        ("method", "loop") => "one by one",
        ("method", "gather") => "gather kernel",
        ("pattern", "base") => "many sources",
        ("pattern", "broadcast") => "one source",
        ("command" | "program", _) => match value.rsplit_once('-') {
            Some((name, hash)) if hash.len() == 8 && u32::from_str_radix(hash, 16).is_ok() => name,
            _ => value,
        },
        _ => value,
    }
}

/// `Graph launch (graph_3)`, `Scattered copy (4 KiB × 4096, device to device, batched, many sources)`.
pub fn result(measurement: &Measurement) -> String {
    let mut text = title(&measurement.suite, &measurement.name);
    for (index, (key, value)) in measurement.params.iter().enumerate() {
        text += &match index {
            0 => format!(" ({}", param(key, value)),
            1 if key == "copies" => format!(" × {value}"),
            _ => format!(", {}", param(key, value)),
        };
    }
    if measurement.params.is_empty() { text } else { text + ")" }
}

/// `ROCm 7.2.4` or `ROCm 7.15.0a20260716`, or as much of it as is known.
pub fn runtime(runtime: &Runtime) -> Option<String> {
    let platform = runtime.platform.as_deref().map(|platform| match platform {
        "rocm" => "ROCm",
        "cuda" => "CUDA",
        other => other,
    });
    let local = runtime.local_build.then_some("(local build)");
    let version = runtime.version.as_deref();
    // A nightly's build starts with its version, and then says all.
    let (version, build) = match runtime.build.as_deref() {
        Some(build) if build.starts_with(version.unwrap_or_default()) => (Some(build), None),
        build => (version, build.map(|build| format!("build {build}"))),
    };
    let words: Vec<_> =
        [platform, version, build.as_deref(), local].into_iter().flatten().collect();
    (!words.is_empty()).then(|| words.join(" "))
}

pub fn source(kind: SourceKind) -> &'static str {
    match kind {
        SourceKind::Measured => "measured",
        SourceKind::Simulated => "simulated",
        SourceKind::Imported => "imported",
    }
}

/// All that sets a run apart from a full, measured one: `simulated`, `smoke`, `partial` and so on.
pub fn caveats(run: &Bundle) -> Vec<&'static str> {
    let mode = match run.run.mode {
        Mode::Full => None,
        Mode::Quick => Some("quick"),
        Mode::Smoke => Some("smoke"),
        Mode::Trace => Some("trace"),
        Mode::Other => Some("special mode"),
    };
    let kind = (run.source.kind != SourceKind::Measured).then(|| source(run.source.kind));
    let filtered = run.run.filtered.then_some("filtered");
    [kind, mode, filtered, run.run.partial.then_some("partial")].into_iter().flatten().collect()
}

/// What is known of a run, in a line: `AMD Instinct MI300X, ROCm 7.2.4, node7, nightly, quick`.
pub fn run(run: &Bundle) -> String {
    let facts = [
        run.device.name.clone(),
        runtime(&run.runtime),
        run.host.clone(),
        run.label.clone(),
        variant(run),
    ];
    let caveats = caveats(run).into_iter().map(String::from);
    let parts: Vec<_> =
        facts.into_iter().flatten().chain(caveats).filter(|p| !p.is_empty()).collect();
    if parts.is_empty() { "unknown device".into() } else { parts.join(", ") }
}

/// A measured run without a runtime used no GPU. An imported run may only lack the name.
pub fn device_name(run: &Bundle) -> String {
    match (&run.device.name, &run.device.partition) {
        (Some(name), Some(partition)) => format!("{name} ({partition})"),
        (Some(name), None) => name.clone(),
        (None, _) if run.is_without_gpu() => "No GPU".into(),
        (None, _) => "Unknown device".into(),
    }
}

pub fn date(run: &Bundle) -> String {
    run.started
        .map_or_else(|| "date unknown".into(), |time| time.format("%Y-%m-%d %H:%M").to_string())
}

/// The date without the time.
pub fn day(run: &Bundle) -> String {
    run.started.map_or_else(|| "an unknown date".into(), |time| time.format("%Y-%m-%d").to_string())
}

/// `node12, GPU 3`.
pub fn place(run: &Bundle) -> String {
    let gpu =
        run.device.index.map(|index| format!("GPU {index}")).or(run.device.pci_address.clone());
    let host = run.host.clone().unwrap_or("unknown host".into());
    [host].into_iter().chain(gpu).collect::<Vec<_>>().join(", ")
}

/// A short name for each run: the first thing about them that tells them all apart.
pub fn run_names(runs: &[&Bundle]) -> Vec<String> {
    let each = |attribute: fn(&Bundle) -> Option<String>| {
        let names = runs.iter().map(|run| attribute(run).filter(|name| !name.is_empty()));
        names.collect::<Option<Vec<_>>>().filter(|names| names.iter().all_unique())
    };
    let has_several_runtimes = !runs.iter().map(|run| runtime(&run.runtime)).all_equal();
    let dated_runtime = |run: &Bundle| {
        Some(format!("{} ({})", runtime(&run.runtime)?, run.started.map(|_| date(run))?))
    };
    let names = each(|run| run.device.name.clone())
        .or_else(|| each(|run| runtime(&run.runtime)))
        .or_else(|| each(|run| Some(run.experiment.as_ref()?.variant.clone())).map(shortened))
        .or_else(|| each(|run| run.host.clone()))
        .or_else(|| each(|run| run.label.clone()))
        .or_else(|| each(dated_runtime).filter(|_| has_several_runtimes))
        .or_else(|| each(|run| run.started.map(|_| date(run))))
        .or_else(|| each(|run| Some(run.id.clone())))
        .unwrap_or_else(|| (1..=runs.len()).map(|number| format!("run {number}")).collect());
    let mark = |(name, run): (String, &&Bundle)| match run.source.kind {
        SourceKind::Measured => name,
        kind => format!("{name} ({})", source(kind)),
    };
    names.into_iter().zip(runs).map(mark).collect()
}

/// The words in which the variants' names differ, if those still tell them all apart.
fn shortened(variants: Vec<String>) -> Vec<String> {
    let parts = distinguishing_parts(&variants.iter().map(String::as_str).collect_vec());
    let name =
        |(part, whole): (String, &String)| if part.is_empty() { whole.clone() } else { part };
    let names = parts.into_iter().zip(&variants).map(name).collect_vec();
    if names.iter().all_unique() { names } else { variants }
}

/// The words in which commands differ, each with the flag that it belongs to. One that merely lacks
/// what the others have gets an empty text.
pub fn distinguishing_parts(commands: &[&str]) -> Vec<String> {
    let words = |command| {
        str::split(command, [' ', '\'', '"']).filter(|word| !word.is_empty()).collect_vec()
    };
    let all = commands.iter().copied().map(words).collect_vec();
    let (start, end) = shared_ends(&all);
    let mut own = all
        .iter()
        .map(|words| {
            words[start..words.len() - end].iter().map(|&word| word.to_owned()).collect_vec()
        })
        .collect_vec();
    for position in 0..own.iter().map(Vec::len).min().unwrap_or(0) {
        let shortened = differing_entries(&own.iter().map(|words| &*words[position]).collect_vec());
        own.iter_mut().zip(shortened).for_each(|(words, word)| words[position] = word);
    }
    let flag = all.first().and_then(|words| words[..start].last());
    let flag = flag.filter(|flag| flag.starts_with('-') && **flag != "--wrap");
    let part = |own: Vec<String>| {
        let is_value =
            own.first().is_some_and(|word| !word.starts_with('-') && !word.contains('='));
        flag.filter(|_| is_value)
            .into_iter()
            .copied()
            .chain(own.iter().map(String::as_str))
            .join(" ")
            .trim_end_matches(',')
            .to_owned()
    };
    own.into_iter().map(part).collect()
}

/// Long lists of folders, such as values of `PATH`, with `…` for the entries that all of them start
/// or end with. Other texts stay as they are.
pub fn differing_entries(values: &[&str]) -> Vec<String> {
    let lists = values.iter().map(|value| value.split(':').collect_vec()).collect_vec();
    let (start, end) =
        if values.iter().any(|value| is_long_list(value)) { shared_ends(&lists) } else { (0, 0) };
    let shorten = |entries: &Vec<&str>| {
        let name =
            entries[0].split_once('=').map(|(name, _)| format!("{name}=")).unwrap_or_default();
        let before = (start > 0).then(|| name + "…");
        let own = entries[start..entries.len() - end].iter().copied();
        before.as_deref().into_iter().chain(own).chain((end > 0).then_some("…")).join(":")
    };
    lists.iter().map(shorten).collect()
}

/// Two values in about `longest` characters each, which start a little before they first differ.
pub fn cut_apart(values: [&str; 2], longest: usize) -> [String; 2] {
    let shared = values[0].chars().zip(values[1].chars()).take_while(|(a, b)| a == b).count();
    let is_long = values.iter().any(|value| value.chars().count() > longest);
    let start = if is_long && shared > longest / 2 { shared - longest / 4 } else { 0 };
    values.map(|value| {
        let kept: String = value.chars().skip(start).take(longest).collect();
        let [before, after] = [start > 0, value.chars().count() > start + longest];
        format!("{}{kept}{}", if before { "…" } else { "" }, if after { "…" } else { "" })
    })
}

fn is_long_list(text: &str) -> bool {
    text.len() > LONG_LIST && text.contains(":/")
}

/// How many items all `lists` start with, and how many others they all end with.
fn shared_ends(lists: &[Vec<&str>]) -> (usize, usize) {
    let shortest = lists.iter().map(Vec::len).min().unwrap_or(0);
    let start =
        (0..shortest).take_while(|&at| lists.iter().map(|list| list[at]).all_equal()).count();
    let is_shared = |&back: &usize| lists.iter().map(|list| list[list.len() - back]).all_equal();
    (start, (1..=shortest - start).take_while(is_shared).count())
}

/// A variant's name, with only the first entry of any long list of folders.
pub fn variant(run: &Bundle) -> Option<String> {
    let shorten = |word: &str| match word.split_once(":/").filter(|_| is_long_list(word)) {
        Some((first, rest)) if !rest.starts_with('/') => format!("{first}:…"),
        _ => word.into(),
    };
    Some(run.experiment.as_ref()?.variant.split(' ').map(shorten).join(" "))
}

/// `412 results, 2 failed, 35 skipped`.
pub fn outcome(run: &Bundle) -> String {
    let mut text = count(run.results.len(), "result");
    for (status, word) in [(Status::Failed, "failed"), (Status::Skipped, "skipped")] {
        match run.results.iter().filter(|result| result.status == status).count() {
            0 => {}
            count => text += &format!(", {count} {word}"),
        }
    }
    text
}

/// `1 row`, `1,200 rows`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", units::grouped(count as i64), if count == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`.
pub fn list(items: &[impl AsRef<str>]) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The user's command, if that was measured in place of the suites.
pub fn program(run: &Bundle) -> Option<String> {
    let words =
        (!run.run.program.is_empty()).then(|| crate::bundle::command::line(&run.run.program));
    run.run.settings.name.clone().or(words)
}

/// The device, and the program if it is not the suites that were run.
pub fn subject(run: &Bundle) -> String {
    match program(run) {
        Some(program) if run.is_without_gpu() => program,
        Some(program) => format!("{} · {program}", device_name(run)),
        None => device_name(run),
    }
}

/// What a reader must know of a run: why it may not stand for its side, and its own notes.
pub fn notes(run: &Bundle) -> Vec<String> {
    let doubts = run.doubts.iter().map(|doubt| format!("This run is in doubt: {doubt}."));
    doubts.chain(run.notes.iter().cloned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const REST: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

    #[test]
    fn long_values_are_cut_where_they_differ() {
        let [a, b] = ["7.1", "7.2"].map(|version| format!("{REST}/{version}/{REST}"));
        assert_eq!(cut_apart([&a, &b], 12), ["…/7.1//usr/lo…", "…/7.2//usr/lo…"]);
        assert_eq!(cut_apart(["6.8.0-45", "6.8.0-47"], 12), ["6.8.0-45", "6.8.0-47"]);
    }

    #[test]
    fn lists_of_folders_are_named_by_the_entries_that_differ() {
        let [old, new] = ["old", "new"].map(|side| format!("PATH=/env/{side}/bin:{REST} X=1"));
        assert_eq!(
            distinguishing_parts(&[&old, &new]),
            ["PATH=/env/old/bin:…", "PATH=/env/new/bin:…"]
        );
        let [plain, longer] = ["", ":/opt/bin"].map(|last| format!("{REST}{last}"));
        assert_eq!(differing_entries(&[&plain, &longer]), ["…", "…:/opt/bin"]);
        assert_eq!(
            differing_entries(&["0000:01:00.0", "0000:02:00.0"]),
            ["0000:01:00.0", "0000:02:00.0"]
        );
    }
}
