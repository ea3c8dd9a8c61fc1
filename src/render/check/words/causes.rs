//! What else changed when a problem began.

use itertools::Itertools;

use super::terms::{LONGEST_FACT, MOST_NAMED};
use crate::analysis::history::Event;
use crate::analysis::history::versions::CARD_NAMES;
use crate::analysis::problems::{Kind, Occurrence};
use crate::bundle::Bundle;
use crate::bundle::facts::{Difference, differences};
use crate::wording::label;

/// What else changed when a problem began, where that can have a bearing on it.
pub fn cause(occurrence: &Occurrence) -> Option<String> {
    let series = occurrence.series;
    let first = occurrence.first_run.filter(|_| occurrence.kind() != Kind::Outlier)?;
    let changed = |since: &Bundle, run| environment(&differences(since, run));
    match (occurrence.regression(), series.history.event_at(first)) {
        (Some(it), _) if it.is_creep => Some(changed(&series.pinned?.head, &series.latest.head)),
        (_, Some(event)) => Some(event_cause(event)),
        (_, None) => Some(changed(&series.before(first)?.head, &first.head)),
    }
}

/// What changed beside the results of an event.
pub fn event_cause(event: &Event) -> String {
    let mut sentences = vec![environment(&event.environment)];
    for (run, differences) in event.rivals.iter().take(MOST_NAMED) {
        sentences.push(format!(
            "The change may instead have come on {}, with {}.",
            label::day(&run.head),
            facts(differences)
        ));
    }
    if event.changes.iter().any(|it| it.row.is_control() && it.row.change.is_some()) {
        sentences.push("The host control moved, so the machine itself changed speed.".into());
    }
    sentences.join(" ")
}

fn environment(differences: &[Difference]) -> String {
    // Two serial numbers would fill the sentence, and say only that the card is another.
    let is_swap = |fact: &Difference| {
        CARD_NAMES.contains(&&*fact.key) && fact.baseline.is_some() && fact.candidate.is_some()
    };
    let others = differences.iter().filter(|fact| !is_swap(fact)).cloned().collect_vec();
    let swap =
        (others.len() < differences.len()).then_some("It is another card of the same model.");
    let changed = (!others.is_empty()).then(|| format!("Changed with it: {}.", facts(&others)));
    match swap.map(String::from).into_iter().chain(changed).join(" ") {
        nothing if nothing.is_empty() => "Nothing changed in the recorded environment.".into(),
        sentences => sentences,
    }
}

/// `runtime.version from 7.1 to 7.2 and 4 other facts`. The runtime and the user's own `meta.` facts
/// come first, and libraries last, since those change with any version.
pub fn facts(differences: &[Difference]) -> String {
    let rank = |fact: &&Difference| match fact.key.split('.').next() {
        Some("runtime") => 0,
        Some("meta") => 1,
        Some("lib") => 3,
        _ => 2,
    };
    let ranked = differences.iter().sorted_by_key(rank).collect_vec();
    let leading = ranked.iter().filter(|fact| rank(fact) < 2).count();
    let unlike_libraries = ranked.iter().filter(|fact| rank(fact) < 3).count();
    let shown = if unlike_libraries == 0 { ranked.len() } else { unlike_libraries };
    let shown = shown.min(MOST_NAMED).max(leading.min(3 * MOST_NAMED));
    let named = ranked[..shown].iter().map(|fact| {
        let [a, b] =
            fact.values().map(|value| value.chars().take(LONGEST_FACT).collect::<String>());
        format!("{} from {a} to {b}", fact.key)
    });
    let rest = (shown < ranked.len()).then(|| label::count(ranked.len() - shown, "other fact"));
    label::list(&named.chain(rest).collect_vec())
}
