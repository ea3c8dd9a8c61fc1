//! Results that are kept, but should not be taken at face value.

use std::collections::BTreeMap;

use super::Finding;
use crate::bundle::figure::Figure;
use crate::bundle::{Better, Bundle, Flag, FlagKind};
use crate::wording::label;

pub fn findings(run: &Bundle) -> Vec<Finding> {
    impossible(run)
        .chain(flagged(run))
        .chain(super::start_up::finding(run))
        .map(|finding| finding.concern_if(true))
        .collect()
}

/// One finding for each suite that has a result beyond its ceiling.
fn impossible(run: &Bundle) -> impl Iterator<Item = Finding> {
    let mut suites: BTreeMap<&str, Vec<Figure>> = BTreeMap::new();
    for figure in run.results.iter().filter_map(Figure::of).filter(Figure::is_impossible) {
        suites.entry(&figure.result.suite).or_default().push(figure);
    }
    suites.into_iter().map(|(suite, figures)| {
        let first = figures[0];
        let others = match figures.len() - 1 {
            0 => String::new(),
            count => format!(", and the same holds for {}", label::count(count, "more result")),
        };
        let limit = match first.result.better {
            Some(Better::Lower) => "below its physical floor",
            _ => "beyond its physical ceiling",
        };
        let text = format!(
            "{} is {}, {limit} of {}{others}. Do not trust it.",
            first.result.id(),
            first.quantity(),
            first.in_unit(first.result.ceiling.unwrap_or_default()),
        );
        Finding::new(suite, text)
    })
}

/// One finding for each suite and kind of flag.
fn flagged(run: &Bundle) -> impl Iterator<Item = Finding> {
    let mut groups: BTreeMap<(&str, FlagKind), Vec<&Flag>> = BTreeMap::new();
    for result in &run.results {
        // One finding speaks of the shared cores of the whole run.
        for flag in result.flags.iter().filter(|flag| flag.kind != FlagKind::Disturbed) {
            groups.entry((&result.suite, flag.kind)).or_default().push(flag);
        }
    }
    groups.into_iter().map(|((suite, kind), flags)| {
        let (event, treatment) = match kind {
            FlagKind::Throttled => ("The GPU throttled", "kept"),
            FlagKind::Shared => ("The GPU was shared with another process", "kept"),
            FlagKind::RejectedSamples => ("The timer gave impossible values", "rejected"),
            FlagKind::Retried => ("An attempt failed", "taken again"),
            FlagKind::Disturbed => ("Another thread shared the processor's core", "kept"),
            FlagKind::Other => ("Samples were flagged", "kept"),
        };
        let mut rounds: Vec<usize> =
            flags.iter().map(|flag| flag.round.saturating_add(1)).collect();
        rounds.sort_unstable();
        rounds.dedup();
        let noun = if rounds.len() == 1 { "round" } else { "rounds" };
        let rounds = label::list(&rounds.iter().map(usize::to_string).collect::<Vec<_>>());
        let detail = &flags[0].detail;
        Finding::new(
            suite,
            format!("{event} in {noun} {rounds} ({detail}). Those samples are {treatment}."),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{rate, run, time};
    use crate::bundle::Measurement;
    use crate::wording::findings::testing::{assert_says, lines};

    #[test]
    fn a_result_beyond_its_ceiling_is_a_concern_in_any_suite() {
        let fill = Measurement { ceiling: Some(5300.0), ..rate("mine/memset", 76_000.0) };
        assert_says(
            &findings(&run([fill])),
            "! mine/memset is 76,000 GB/s, beyond its physical ceiling of 5,300 GB/s.",
        );
        let timed = |value| Measurement { ceiling: Some(16.0), ..time("mine/device_time", value) };
        assert_says(&findings(&run([timed(9.0)])), "9.00 µs, below its physical floor of 16.0 µs");
        assert_eq!(lines(&findings(&run([timed(17.0)]))), "");
    }

    #[test]
    fn flagged_rounds_are_listed() {
        let flag = |round| Flag { round, kind: FlagKind::Throttled, detail: "power cap".into() };
        let result = Measurement { flags: vec![flag(4), flag(0)], ..time("a/b", 1.0) };
        assert_says(
            &findings(&run([result])),
            "! The GPU throttled in rounds 1 and 5 (power cap).",
        );
    }
}
