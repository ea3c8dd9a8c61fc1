//! What else changed when a problem began.

use itertools::Itertools;

use super::terms::{LONGEST_FACT, MOST_NAMED};
use crate::analysis::changes::{Change, Shape, Timeline};
use crate::analysis::history::versions::CARD_NAMES;
use crate::analysis::problems::{Kind, Occurrence};
use crate::bundle::facts::{Difference, differences};
use crate::bundle::keys::{PROGRAM_HASH, SCRIPT_HASH};
use crate::wording::{change, label};

/// What else changed when a problem began, where that can have a bearing on it.
pub fn cause(occurrence: &Occurrence) -> Option<String> {
    let series = occurrence.series;
    let first = occurrence.first_run.filter(|_| occurrence.kind() != Kind::Outlier)?;
    if let steps @ [_, _, ..] = occurrence.steps() {
        let step = |step: &Change| {
            let day = format!(" on {}", label::day(&series.history.runs[step.at].head));
            format!("{} {}", change::sentence(step, &day), change_cause(&series.history, step))
        };
        return Some(format!(
            "It came in {} steps. {}",
            steps.len(),
            steps.iter().map(step).join(" ")
        ));
    }
    match occurrence.regression().or_else(|| Some(series.event_at(first)?.lead())) {
        Some(change) => Some(change_cause(&series.history, change)),
        None => Some(environment(&differences(&series.before(first)?.head, &first.head))),
    }
}

/// What else changed where `change` began, or may have.
pub fn change_cause(timeline: &Timeline, change: &Change) -> String {
    let head = |at: usize| &timeline.runs[at].head;
    if change.shape == Shape::Creep {
        return environment(&differences(head(change.baseline), head(change.latest)));
    }
    let mut sentences = vec![environment(&timeline.facts[change.at])];
    let rivals = (change.earliest..=change.latest)
        .filter(|&at| at != change.at && !timeline.facts[at].is_empty());
    sentences.extend(rivals.take(MOST_NAMED).map(|at| {
        format!(
            "The change may instead have come on {}, with {}.",
            label::day(head(at)),
            facts(&timeline.facts[at])
        )
    }));
    if change.row.is_control() && change.row.suspect {
        sentences
            .push("It is the control, which uses no GPU: the machine itself changed speed.".into());
    } else if timeline.control_slowed_with(change) {
        sentences
            .push("The host control moved too, so the machine itself may be the cause.".into());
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
        if [PROGRAM_HASH, SCRIPT_HASH].contains(&&*fact.key) {
            return crate::wording::differences::cause(fact);
        }
        let [a, b] = label::cut_apart(fact.values(), LONGEST_FACT);
        format!("{} from {a} to {b}", fact.key)
    });
    let rest = (shown < ranked.len()).then(|| label::count(ranked.len() - shown, "other fact"));
    label::list(&named.chain(rest).collect_vec())
}
