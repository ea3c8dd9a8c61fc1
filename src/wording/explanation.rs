//! Where the time went, in sentences and in the cells of a table.

use itertools::Itertools;

use super::kernel_names::short;
use super::{Answer, label};
use crate::analysis::compare::{Diff, Row, compare};
use crate::analysis::explain::{Amount, Cause, Change, Entry, Explanation, explain};
use crate::bundle::Bundle;
use crate::bundle::profile::{Kind, Resources};
use crate::bundle::summary::result_of;
use crate::stats::thresholds::explain::PROFILES;
use crate::store::series::alternated;
use crate::units;

pub const TITLE: &str = "Where the time went";
/// The most entries that a table lists.
pub const MOST_LISTED: usize = 6;
/// From this factor up, a change is said as a factor.
const MANY_TIMES: f64 = 10.0;
/// A sentence leaves out the parts that add less than this share of what the largest does.
const SAID_SHARE: f64 = 0.01;

/// Puts the cause after the finding, or before it where the runs have no verdict. Two profiles and
/// nothing else have no other finding.
pub fn add_to(answer: &mut Answer, diff: Diff) {
    let Some(explanation) = explain(diff) else { return };
    let is_judged = diff.comparison.is_judged();
    let is_of_profiler = |row: &Row| ["profile", "rocprof", "nsys"].contains(&row.suite());
    if !is_judged && diff.comparison.rows.iter().all(is_of_profiler) {
        let advice = "To be sure, profile each side three times and join the files with `hipsight import --merge`.";
        *answer = Answer::of(advice);
        answer.sentences.retain(|_| explanation.profiles.iter().any(|&count| count < PROFILES));
    }
    let place = usize::from(is_judged).min(answer.sentences.len());
    answer.sentences.splice(place..place, sentences(&explanation));
}

/// The cause on each later side of an experiment that was profiled. `names` has one for each run.
pub fn of_sides(runs: &[&Bundle], names: &[String], smallest_change: f64) -> Vec<String> {
    let of_side = |(&candidate, name): (&&Bundle, &String)| {
        let baseline = runs[0];
        candidate.profiles.first().filter(|_| alternated(baseline, candidate))?;
        let comparison = &compare(baseline, candidate, smallest_change);
        let found = explain(Diff { baseline, candidate, comparison })?;
        Some(format!("With {name}: {}", sentences(&found).join(" ")))
    };
    runs.iter().zip(names).skip(1).filter_map(of_side).collect()
}

fn sentences(explanation: &Explanation) -> Vec<String> {
    let work = ((explanation.work - 1.0).abs() > 1e-9).then(|| {
        let factor = units::significant(explanation.work);
        match explanation.is_work_guessed {
            true => format!(
                "The candidate launches nearly every kernel {factor} times as often. That is taken \
                 for its amount of work, and its times are divided by it. If the work is the same, \
                 this does not hold."
            ),
            false => format!(
                "The candidate did {factor} times as many steps, so its times are divided by that."
            ),
        }
    });
    let case = explanation.case.as_ref().and_then(|row| {
        Some(format!(
            "The built-in case {} shows it too, without the program: it is {} slower.",
            label::result(&result_of(&row.id)),
            units::percent(row.change?)
        ))
    });
    // A shortened name may end the sentence.
    let finding = finding(explanation).replace("….", "…");
    [Some(finding), caveat(explanation), work, case].into_iter().flatten().collect()
}

fn finding(explanation: &Explanation) -> String {
    if let Some(idle) = explanation.idle_in_waits {
        return format!(
            "The GPU idles {} longer while the program waits for it: between its kernels, or before \
             a wait returns.",
            time(idle)
        );
    }
    let Some(cause) = explanation.cause else {
        let what = if explanation.has_calls { "kernel, copy or call" } else { "kernel or copy" };
        return format!("The profiles show no {what} that adds time.");
    };
    let kind = Cause::KINDS.get(cause as usize);
    let entries =
        explanation.entries.iter().filter(|entry| Some(&entry.kind) == kind).collect_vec();
    let details = details(&entries);
    let added = explanation.split.causes[cause as usize];
    let subject = match (cause, explanation.in_start_up) {
        (Cause::Host, false) => {
            return format!("The host spends {} more outside the runtime's calls.", time(added));
        }
        (Cause::Host, true) => {
            return format!(
                "Start-up takes {} longer, outside the runtime's calls.",
                time(explanation.split.start_up)
            );
        }
        (_, true) if details.is_empty() => {
            return format!("Start-up takes {} longer.", time(explanation.split.start_up));
        }
        (_, true) => {
            return format!(
                "Start-up takes {} longer: {details}.",
                time(explanation.split.start_up)
            );
        }
        (Cause::Kernels, _) => "Kernels",
        (Cause::Copies, _) => "Copies",
        (Cause::Calls, _) => "The runtime's calls",
    };
    let [before, after] = explanation.totals[cause as usize].time;
    let size = match after / before {
        factor if factor.is_finite() && factor >= MANY_TIMES => {
            format!("{factor:.0} times as long")
        }
        _ => format!("{} longer", time(added)),
    };
    match details.is_empty() {
        false => format!("{subject} take {size}: {details}."),
        true if after - before < added / 2.0 => {
            format!("{subject} take {size}, because they overlap less.")
        }
        true => format!("{subject} take {size}, and none stands out."),
    }
}

/// The first of one kind's entries, and the second if it adds a good part as much. Several replacements
/// are said as one.
fn details(entries: &[&Entry]) -> String {
    let is_replaced = |entry: &&&Entry| entry.change == Change::Replaced;
    let is_told = |entry: &&&Entry| {
        let is_named_alike = entry.change != Change::Replaced && names(entry) == names(entries[0]);
        entry.added > entries[0].added / 4.0 && !is_named_alike
    };
    let told = entries.iter().take(1).chain(entries.iter().skip(1).take(1).filter(is_told));
    if told.clone().filter(is_replaced).count() < 2 {
        return told.map(|entry| clause(entry)).join(", and ");
    }
    let [old, new] = [0, 1].map(|side| {
        let all = entries.iter().filter(is_replaced).flat_map(|entry| &entry.names[side]);
        list(&all.cloned().collect_vec())
    });
    format!("{new} replaced {old}")
}

fn caveat(explanation: &Explanation) -> Option<String> {
    let fewest = explanation.profiles.into_iter().min()?;
    match fewest {
        _ if explanation.sure => None,
        1 => Some("That is not sure, since it rests on one profile a side.".into()),
        _ if fewest < PROFILES => {
            Some(format!("That is not sure, since it rests on {fewest} profiles a side."))
        }
        _ if explanation.is_work_guessed || explanation.idle_in_waits.is_some() => None,
        _ if explanation.cause.is_none() => Some("So they do not explain what is slower.".into()),
        _ => Some("That is not sure, since the profiled starts scatter too much.".into()),
    }
}

/// `conv_naive replaced conv_winograd`.
fn clause(entry: &Entry) -> String {
    let [old, new] = names(entry);
    let new = match entry.kind {
        Kind::Copy if new == "memset" => "a memset".into(),
        Kind::Copy => format!("a copy from {new}"),
        _ => new,
    };
    let verb = if entry.kind == Kind::Call { "is called" } else { "runs" };
    let [calls_before, calls_after] = entry.amount.calls.map(times);
    let [each_before, each_after] = each(entry.amount).map(time);
    let clause = match entry.change {
        Change::Replaced if new == old => return format!("{new} runs in another variant"),
        Change::Replaced => return format!("{new} replaced {old}"),
        Change::New => format!("{new} is new, and {verb} {calls_after}"),
        Change::MoreCalls => format!("{new} {verb} {calls_after} instead of {calls_before}"),
        Change::Slower => format!("{new} takes {each_after} instead of {each_before}"),
    };
    match resource_changes(entry.resources) {
        changes if changes.is_empty() => clause,
        changes => format!("{clause} ({})", changes.join(", ")),
    }
}

pub fn names(entry: &Entry) -> [String; 2] {
    entry.names.each_ref().map(|names| list(names))
}

/// `a`, `a and b`, or `a and 2 others`.
fn list(names: &[String]) -> String {
    match names {
        [] => String::new(),
        [only] => short(only),
        [first, second] if short(first) != short(second) => {
            format!("{} and {}", short(first), short(second))
        }
        [first, others @ ..] => {
            format!("{} and {}", short(first), label::count(others.len(), "other"))
        }
    }
}

/// What happened to an entry, for a row that has its name and its times beside it.
pub fn remark(entry: &Entry) -> String {
    let [calls_before, calls_after] =
        entry.amount.calls.map(|calls| units::grouped(calls.round() as i64));
    let [each_before, each_after] = each(entry.amount).map(time);
    let noun = if entry.kind == Kind::Kernel { "launches" } else { "calls" };
    let change = match entry.change {
        Change::Replaced => match names(entry) {
            [old, new] if old == new => "another variant of it".into(),
            [old, _] => format!("replaced {old}"),
        },
        Change::New => format!("new, with {calls_after} {noun}"),
        Change::MoreCalls => format!("more {noun}: {calls_before} → {calls_after}"),
        Change::Slower => format!("each is slower: {each_before} → {each_after}"),
    };
    let operator = entry.operator.as_ref().map(|operator| format!("in {operator}"));
    let doubt = (!entry.sure).then(|| "not sure".into());
    [change]
        .into_iter()
        .chain(operator)
        .chain(resource_changes(entry.resources))
        .chain(doubt)
        .join("; ")
}

/// Its time in the baseline, which a new one lacks, its time in the candidate, and what it adds.
pub fn figures(entry: &Entry) -> [String; 3] {
    let [before, after] = entry.amount.time.map(time);
    let before = if entry.change == Change::New { String::new() } else { before };
    [before, after, signed_time(entry.added)]
}

pub fn kind(kind: Kind) -> &'static str {
    match kind {
        Kind::Kernel => "kernel",
        Kind::Copy => "copy",
        Kind::Call | Kind::Other => "call",
    }
}

/// Each part that was recorded, with the time that it adds.
pub fn parts(explanation: &Explanation) -> Vec<(&'static str, f64)> {
    let Explanation { split, totals, has_calls, .. } = explanation;
    let has_timeline = explanation.elapsed.is_some();
    let has = |index: usize| totals[index].calls != [0.0; 2];
    let parts = [
        ("Kernels", split.causes[0], has(0)),
        ("Copies", split.causes[1], has(1)),
        ("The runtime's calls", split.causes[2], *has_calls),
        ("The host", split.causes[3], has_timeline && *has_calls),
        ("Start-up", split.start_up, split.start_up != 0.0),
        ("Unexplained", split.unexplained, has_timeline),
    ];
    parts.into_iter().filter(|part| part.2).map(|(name, added, _)| (name, added)).collect()
}

/// The parts as a sentence, for the formats that have no chart.
pub fn split(explanation: &Explanation) -> String {
    let part =
        |(name, added): (&str, f64)| format!("{} {}", name.to_lowercase(), signed_time(added));
    let parts = parts(explanation);
    let largest = parts.iter().map(|(_, added)| added.abs()).fold(0.0, f64::max);
    let parts = parts.into_iter().filter(|(_, added)| added.abs() >= SAID_SHARE * largest);
    let parts = parts.map(part).join(", ");
    match explanation.elapsed.map(|times| times.map(time)) {
        Some([before, after]) => {
            format!("Under the profiler it takes {before} and then {after}: {parts}.")
        }
        None => format!("The profiler's sums: {parts}."),
    }
}

/// How the figures came about.
pub fn method(explanation: &Explanation) -> String {
    let source = match explanation.profiles {
        [1, 1] => "From one profile a side".into(),
        [a, b] if a == b => format!("Means of {a} profiles a side"),
        [a, b] => format!("Means of {a} and {b} profiles"),
    };
    match explanation.elapsed {
        Some(_) => format!(
            "{source}. What runs at once is counted once, and waiting for the GPU is no cause."
        ),
        None => format!(
            "{source}. These are sums, so they count what runs at once twice, and lack the host."
        ),
    }
}

pub fn time(microseconds: f64) -> String {
    units::quantity(microseconds, "us")
}

pub fn signed_time(microseconds: f64) -> String {
    match microseconds.abs() {
        // Less than this is left over from rounding.
        size if size < 0.01 => "0".into(),
        size => format!("{}{}", if microseconds < 0.0 { '-' } else { '+' }, time(size)),
    }
}

fn times(calls: f64) -> String {
    match calls.round() as i64 {
        1 => "once".into(),
        calls => format!("{} times", units::grouped(calls)),
    }
}

fn each(amount: Amount) -> [f64; 2] {
    [0, 1].map(|side| amount.time[side] / amount.calls[side].max(f64::MIN_POSITIVE))
}

fn resource_changes([before, after]: [Resources; 2]) -> Vec<String> {
    let changes = [
        ("registers", before.registers, after.registers),
        ("scratch bytes", before.scratch_bytes, after.scratch_bytes),
        ("blocks", before.blocks, after.blocks),
    ];
    let change = |(name, before, after): (&str, Option<u64>, Option<u64>)| {
        let [before, after] = [before?, after?].map(|count| units::grouped(count as i64));
        (before != after).then(|| format!("{name} {before} → {after}"))
    };
    changes.into_iter().filter_map(change).collect()
}

pub fn profiling(rounds: usize) -> String {
    format!("Profiling the command in {}, to explain it.", label::count(rounds, "more round"))
}

pub fn measuring_case(filter: &str) -> String {
    format!("Measuring {filter}, which may show the slow call without the command.")
}

pub fn no_profiles(error: &anyhow::Error) -> String {
    format!("There is no explanation, because the command could not be profiled: {error:#}.")
}

pub fn no_case(error: &anyhow::Error) -> String {
    format!("The built-in case of the slow call could not be measured: {error:#}.")
}
