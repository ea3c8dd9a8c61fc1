//! The answer for three or more runs: what changed, where, and what has become of it.

use indexmap::IndexMap;
use itertools::Itertools;

use super::change::recovery;
use super::comparison::{
    self, Also, change, further, offer_to_confirm, other_differences, slower_control, suspicion,
};
use super::related::Related;
use super::sides::Sides;
use super::{Answer, label, logs};
use crate::analysis::changes::report::Changes;
use crate::analysis::changes::{Change, Recovery, Shape};
use crate::analysis::compare::{Diff, Reason, Row, compare};
use crate::analysis::group::group_by;
use crate::bundle::summary::metric_of;
use crate::bundle::{Bundle, Status};
use crate::units;

/// How many other causes a headline names.
const NAMED_CAUSES: usize = 3;
/// For how many runs a headline names further slowdowns.
const NAMED_PLACES: usize = 3;

/// The finding of the changes, or that of the first run and the last where there are none.
pub fn answer(runs: &[&Bundle], changes: &Changes, overall: Diff) -> Answer {
    match headline(runs, changes) {
        Some(headline) => comparison::with_failures_first(overall.comparison, headline),
        None => comparison::answer(overall),
    }
}

/// `None` where nothing changed.
pub fn headline(runs: &[&Bundle], changes: &Changes) -> Option<Answer> {
    let lead = changes.all.first()?;
    let names = label::run_names(runs);
    if lead.row.reason == Some(Reason::TooFewRounds) {
        let [baseline, candidate] = lead.sides().map(|at| runs[at]);
        let comparison = &compare(baseline, candidate, changes.smallest_change);
        let diff = Diff { baseline, candidate, comparison };
        let mut answer = comparison::headline(diff);
        let later = if changes.is_ordered { &runs[lead.at + 1..] } else { &[] };
        answer.sentences.splice(1..1, logs::afterwards(diff, later));
        return Some(answer);
    }
    let sides = |pair: [usize; 2]| {
        Sides::of(runs[pair[0]], runs[pair[1]]).or_named(pair.map(|at| format!("at {}", names[at])))
    };
    let is_with_lead = |other: &&Change| {
        let [a, b] = [lead, other]
            .map(|it| (it.at, metric_of(&it.row.id), it.row.verdict, it.row.statistic, it.shape));
        a == b && other.remains() == lead.remains()
    };
    let (together, mut others): (Vec<&Change>, Vec<&Change>) =
        changes.all.iter().partition(is_with_lead);
    let group = Related { rows: together.iter().map(|change| &change.row).collect() };
    let [before, after] = lead.sides().map(|at| runs[at]);
    let is_step = |it: &Change| {
        (&it.row.id, it.row.statistic) == (&lead.row.id, lead.row.statistic)
            && it.row.change.is_some()
            && it.is_open()
    };
    let steps = changes.all.iter().filter(|it| changes.is_ordered && is_step(it));
    let steps = steps.cloned().sorted_by_key(|it| it.at).collect_vec();
    let in_steps = in_steps(&steps, &names, sides);
    let sides = sides(lead.sides());
    let mut sentences = vec![match group.amount() {
        _ if !lead.is_sure() => suspicion(&group, &sides),
        Some(amount) if lead.undone_at().is_some() => {
            let Sides { baseline, candidate, .. } = &sides;
            format!(
                "{} was {amount} {candidate} than {baseline}, but that is over.",
                group.subject()
            )
        }
        _ => change(&group, &sides),
    }];
    let [earliest, at, latest] = [lead.earliest, lead.at, lead.latest].map(|at| &names[at]);
    sentences.extend(changes.is_ordered.then(|| match lead.shape {
        Shape::Creep => format!("The change grows gradually from {at} to {latest}."),
        Shape::Recurring(_) => format!("The change comes and goes, and first shows at {at}."),
        _ if lead.earliest == lead.latest => format!("The change first shows at {at}."),
        _ => format!(
            "The change first shows somewhere from {earliest} to {latest}, most likely at {at}."
        ),
    }));
    sentences.extend(recovery(lead, |at| format!("at {}", names[at])));
    if let Some(in_steps) = in_steps {
        // What is said of the largest step stays only where it says more than they do.
        let is_told = together.len() == 1 && lead.recovery == Recovery::None;
        sentences.splice(..if is_told { sentences.len() } else { 0 }, in_steps);
        others.retain(|it| !is_step(it));
    }
    sentences.extend(super::explanation::of_sides(runs, &names, changes.smallest_change));
    let also = |also: Also, wanted: fn(&Change) -> bool| {
        let wanted = others.iter().filter(|change| wanted(change) && !change.row.is_control());
        let by_place = group_by(wanted, |change| change.at);
        let sentences = |(at, changes): &(usize, Vec<&&Change>)| {
            let groups = Related::groups(changes.iter().map(|change| &change.row));
            further(&groups, also, &format!(" at {}", names[*at]))
        };
        let left_out = by_place.len().saturating_sub(NAMED_PLACES);
        let rest = (left_out > 0).then(|| {
            let place = format!(" at {}", label::count(left_out, "more run"));
            let rest = by_place[NAMED_PLACES..].iter().flat_map(|(_, changes)| changes);
            let is_plural = !rest.map(|change| &change.row.id).all_equal();
            let subject = if is_plural { "Further results" } else { "One result" };
            format!("{subject} {}.", also.predicate(is_plural, "worse", &place))
        });
        by_place
            .iter()
            .take(NAMED_PLACES)
            .sorted_by_key(|(at, _)| *at)
            .flat_map(sentences)
            .chain(rest)
            .collect_vec()
    };
    sentences.extend(also(Also::Worse, |it| it.row.verdict.is_regression() && it.remains()));
    sentences.extend(also(Also::WorseForAWhile, |it| it.undone_at().is_some()));
    sentences.extend(also(Also::Suspect, |it| !it.is_sure()));
    if lead.row.is_worse() && !lead.row.is_control() {
        sentences.extend(slower_control(&compare(before, after, 0.0).rows, before, after));
    }
    sentences.extend(match changes.is_ordered {
        true => other_causes(runs, &names),
        false => other_differences(&sides, before, after),
    });
    let mut answer = Answer { sentences, command: None };
    let unsure: &[&Row] = if lead.is_sure() { &[] } else { &group.rows };
    offer_to_confirm(&mut answer, [before, after], unsure);
    Some(answer)
}

/// The total of one result's `steps`, and then each of them, if it has several.
fn in_steps(
    steps: &[Change],
    names: &[String],
    sides: impl Fn([usize; 2]) -> Sides,
) -> Option<[String; 2]> {
    let [first, .., last] = steps else { return None };
    let total = Change::total(steps)?;
    let step = |step: &Change| {
        let [before, after] = step.remaining()?;
        Some(format!("{} at {}", units::percent((after / before - 1.0).abs()), names[step.at]))
    };
    let each = label::list(&steps.iter().filter_map(step).collect_vec());
    Some([
        change(&Related { rows: vec![&total.row] }, &sides([first.baseline, last.sides()[1]])),
        format!("It comes in {} steps: {each}.", steps.len()),
    ])
}

/// What changes at the run `at`, which is called `name`.
pub fn at_run(changes: &Changes, at: usize, run: &Bundle, name: &str) -> String {
    let sure = changes.at(at).filter(|change| change.is_sure()).count();
    let possible = changes.all.iter().filter(|it| (it.earliest..=it.latest).contains(&at)).count();
    let failed = run.results.iter().filter(|result| result.status == Status::Failed).count();
    let [verb, verbs] = if changes.is_ordered {
        ["first change at", "first changes at"]
    } else {
        ["differ from the baseline with", "differs from the baseline with"]
    };
    match sure {
        0 if possible > 0 => format!("{} may {verb} {name}.", label::count(possible, "result")),
        0 if !changes.is_judged => format!("There are too few rounds for a verdict on {name}."),
        0 if failed > 0 => format!(
            "No new change is found at {name}, where {} failed.",
            label::count(failed, "case")
        ),
        0 if !changes.is_ordered => format!("No change of its own is found with {name}."),
        0 => format!("No change is found at {name}."),
        1 => format!("1 result {verbs} {name}."),
        count => format!("{count} results {verb} {name}."),
    }
}

/// What changes from any run to the next, besides what the runs are named by.
fn other_causes(runs: &[&Bundle], names: &[String]) -> Option<String> {
    let mut places: IndexMap<String, Vec<&str>> = IndexMap::new();
    for (pair, name) in runs.windows(2).zip(&names[1..]) {
        for key in Sides::of(pair[0], pair[1]).others {
            places.entry(key).or_default().push(name);
        }
    }
    if places.is_empty() {
        return other_differences(&Sides::of(runs[0], runs[1]), runs[0], runs[1]);
    }
    let cause = |(key, names): (&String, &Vec<&str>)| match names.len() {
        ..=2 => format!("{key} at {}", label::list(names)),
        count => format!("{key} at {count} runs"),
    };
    let mut causes = places.iter().take(NAMED_CAUSES).map(cause).collect_vec();
    let rest = places.len() - causes.len();
    causes.extend((rest > 0).then(|| label::count(rest, "more fact")));
    Some(format!("The runs also differ in {}.", label::list(&causes)))
}
