//! A comparison's answer, in a few sentences.

use itertools::Itertools;

use super::Answer;
use super::change::because;
pub use super::differences::other_differences;
use super::differences::several_causes;
use super::gate::run_name;
use super::logs;
use super::problems::counted;
use super::related::Related;
use super::sides::Sides;
use crate::analysis::compare::{
    Comparison, Diff, FailingRun, Gate, Row, Statistic, alternate, lost,
};
use crate::bundle::summary::result_of;
use crate::bundle::{Bundle, Status};
use crate::stats::thresholds::{EQUIVALENCE_TAIL, NOTABLE_CONTROL};
use crate::stats::{Verdict, median};
use crate::store::series;
use crate::units;
use crate::wording::label;

/// How many further groups of rows that are worse get a sentence each.
const NAMED_GROUPS: usize = 2;

/// The finding of two runs. An all-clear is preceded by any reason not to trust it.
pub fn answer(diff: Diff) -> Answer {
    let comparison = diff.comparison;
    let has_news = comparison.rows.iter().any(|row| row.verdict.is_change() || row.suspect);
    let mut answer = with_failures_first(comparison, headline(diff));
    if let Gate::CannotJudge(why) = &comparison.gate
        && comparison.is_judged()
        && !has_news
    {
        answer.sentences.insert(0, format!("This is no all-clear: {why}."));
    }
    answer
}

/// `answer`, after a sentence on the cases that fail in both runs unless it opens with a failure.
pub fn with_failures_first(comparison: &Comparison, mut answer: Answer) -> Answer {
    let rows = || comparison.rows.iter();
    let opens_with_failure = rows().any(|row| row.verdict == Verdict::Broken || row.is_new_failure);
    let failing = Related::groups(rows().filter(|row| row.verdict == Verdict::Failing));
    if let Some(first) = failing.first().filter(|_| !opens_with_failure) {
        let more = and_more(comparison.count(Verdict::Failing) - first.rows.len());
        answer.sentences.insert(0, format!("{} fails in both runs{more}.", first.subject()));
    }
    answer
}

/// Adds the alternating run of `rows` to `answer`, if the two sides can take turns.
pub fn offer_to_confirm(answer: &mut Answer, [baseline, candidate]: [&Bundle; 2], rows: &[&Row]) {
    answer.command = alternate::command(baseline, candidate, rows).filter(|_| !rows.is_empty());
    if answer.command.as_deref().is_some_and(alternate::has_placeholders) {
        answer.sentences.push("Put the folders of the two runtimes for OLD and NEW.".into());
    }
}

/// A run that is not shown comes first if it alone fails the gate.
pub fn headline(diff: Diff) -> Answer {
    let mut answer = of_shown_runs(diff);
    super::explanation::add_to(&mut answer, diff);
    let fails_here = diff.comparison.rows.iter().any(Row::fails_gate);
    if let Some(other) = diff.comparison.failing_elsewhere.first().filter(|_| !fails_here) {
        let opening = format!("{} fails the gate.", run_name(&other.run));
        let shown = "The rest is about the two runs that are shown.".into();
        answer.sentences.splice(..0, [opening, worst_of(other), shown]);
    }
    answer
}

fn worst_of(FailingRun { run, compared, rows }: &FailingRun) -> String {
    let worst = &Related::groups(rows)[0];
    match compared {
        Some((baseline, _)) => change(worst, &Sides::of(baseline, run)),
        None => format!("{} fails.", worst.subject()),
    }
}

/// "Graph launch (graph_3) is 11% slower (8 to 14%) on ROCm 7.2 than on ROCm 7.1. No other
/// difference was found in the machine, runtime or variables."
fn of_shown_runs(Diff { baseline, candidate, comparison }: Diff) -> Answer {
    let mut sides = Sides::of(baseline, candidate);
    let settings = logs::settings(&comparison.environment, &mut sides);
    let from_logs = logs::figures_shown(Diff { baseline, candidate, comparison }, &sides);
    let crash = comparison.crash();
    let is_of_crash =
        |row: &Row| crash.is_some_and(|it| (it.verdict, &it.reason) == (row.verdict, &row.reason));
    let changes = Related::groups(comparison.changes().into_iter().filter(|row| !is_of_crash(row)));
    let suspects = Related::groups(comparison.suspects());
    let new_failures = Related::groups(comparison.rows.iter().filter(|row| row.is_new_failure));
    let is_bad_news =
        |group: &Related| group.rows[0].verdict.is_regression() && !group.rows[0].is_control();
    let mut sentences = Vec::from_iter(crash.map(|row| {
        let why = because(row.reason.as_ref().map(ToString::to_string).as_deref());
        format!("The command fails {} and passes {}{why}.", sides.candidate, sides.baseline)
    }));
    if let Some(first) = new_failures.first() {
        sentences.push(format!(
            "{} fails {}, and was not tried {}.",
            first.subject(),
            sides.candidate,
            sides.baseline
        ));
    }
    match (changes.split_first(), suspects.split_first()) {
        (Some((worst, others)), _) if is_bad_news(worst) || suspects.is_empty() => {
            sentences.push(change(worst, &sides));
            sentences.extend(super::common::sentence(comparison));
            let is_news = |group: &&Related| {
                is_bad_news(group) && group.rows[0].statistic == Statistic::Median
            };
            sentences.extend(further(others.iter().filter(is_news), Also::Worse, ""));
            sentences.extend(further(&suspects, Also::Suspect, ""));
            sentences.extend(gains(others));
        }
        (_, Some((worst, others))) => {
            sentences.push(suspicion(worst, &sides));
            sentences.extend(further(others, Also::Suspect, ""));
            sentences.extend(gains(&changes));
        }
        _ if !sentences.is_empty() || from_logs.is_some() => {}
        _ => match without_verdict(comparison) {
            // It names neither run, so "nothing else differs" would hide what does.
            Some(why) => return Answer::of(why),
            None => sentences.extend(no_change(comparison, &sides)),
        },
    }
    sentences.extend(from_logs.into_iter().flatten());
    sentences.extend(settings);
    let has_bad_news = changes.first().is_some_and(is_bad_news) || !suspects.is_empty();
    if has_bad_news {
        sentences.extend(slower_control(&comparison.rows, baseline, candidate));
    }
    let lost = lost(&comparison.rows, baseline, candidate).len();
    if lost > 0 {
        sentences.push(format!(
            "{} did not run {}.",
            label::count(lost, "earlier case"),
            sides.candidate
        ));
    }
    // A log prints little of its machine, so it cannot show that nothing else differs.
    if !comparison.is_of_logs || !sides.others.is_empty() {
        sentences.extend(other_differences(&sides, baseline, candidate));
        if !changes.is_empty() || crash.is_some() {
            sentences.extend(several_causes(&sides, baseline, candidate));
        }
    }
    sentences.extend(super::trials::sentences(&candidate.trials));
    let mut answer = Answer { sentences, command: None };
    if !changes.first().is_some_and(is_bad_news) {
        offer_to_confirm(&mut answer, [baseline, candidate], &comparison.suspects());
    }
    answer
}

pub fn change(group: &Related, Sides { baseline, candidate, .. }: &Sides) -> String {
    let subject = group.subject();
    match (group.amount(), group.rows[0].verdict) {
        (Some(amount), _) => format!("{subject} is {amount} {candidate} than {baseline}."),
        (None, Verdict::Fixed) => format!("{subject} passes {candidate} and fails {baseline}."),
        (None, _) => format!("{subject} fails {candidate} and passes {baseline}."),
    }
}

pub fn suspicion(group: &Related, Sides { baseline, candidate, .. }: &Sides) -> String {
    let amount = group.amount().unwrap_or_default();
    format!("{} looks {amount} {candidate} than {baseline}, but that is not sure.", group.subject())
}

/// What is said of further results.
#[derive(Clone, Copy)]
pub enum Also {
    Worse,
    WorseForAWhile,
    Suspect,
}

impl Also {
    /// `is 11% slower at 7.2`, or `are worse at 7.2`.
    pub fn predicate(self, is_plural: bool, amount: &str, place: &str) -> String {
        let (verbs, ending) = match self {
            Self::Worse => (["is", "are"], ""),
            Self::WorseForAWhile => (["was", "were"], ", but only for a while"),
            Self::Suspect => (["looks", "look"], ", but that is not sure"),
        };
        format!("{} {amount}{place}{ending}", verbs[usize::from(is_plural)])
    }
}

/// A sentence for each of the first few `groups`, and one that counts the rest. `place` is empty, or
/// words such as ` at 7.2`.
pub fn further<'a>(
    groups: impl IntoIterator<Item = &'a Related<'a>>,
    also: Also,
    place: &str,
) -> Vec<String> {
    // A metric that sums a run up is named before the others.
    let groups =
        groups.into_iter().sorted_by_key(|group| !group.rows[0].is_headline()).collect_vec();
    let most = if matches!(also, Also::Worse) { NAMED_GROUPS } else { 1 };
    // Counting a single group would be no shorter than naming it.
    let (named, rest) = groups.split_at(if groups.len() > most + 1 { most } else { groups.len() });
    let sentence = |group: &&Related| {
        let amount = group.amount().unwrap_or("failing".into());
        format!("{} {}.", group.subject(), also.predicate(false, &amount, place))
    };
    let count: usize = rest.iter().map(|group| group.rows.len()).sum();
    let rest = (count > 0).then(|| {
        format!("{} {}.", label::count(count, "more result"), also.predicate(true, "worse", place))
    });
    named.iter().map(sentence).chain(rest).collect()
}

/// Counts the results of `groups` that got better.
fn gains(groups: &[Related]) -> Option<String> {
    let rows = groups.iter().flat_map(|group| &group.rows);
    let better = rows.filter(|row| !row.verdict.is_regression() && !row.is_control());
    let count = better.filter(|row| row.statistic == Statistic::Median).count();
    (count > 0).then(|| format!("{} better.", counted(count, "other result", "is", "are")))
}

/// Between separate runs, a slower host is the commonest cause of a slower result.
pub fn slower_control(rows: &[Row], baseline: &Bundle, candidate: &Bundle) -> Option<String> {
    if series::alternated(baseline, candidate) {
        return None;
    }
    let is_slower =
        |row: &&Row| row.change.is_some_and(|change| row.sign() * change > NOTABLE_CONTROL);
    let control = Related {
        rows: vec![
            rows.iter().filter(|row| row.is_control() && row.is_headline()).find(is_slower)?,
        ],
    };
    Some(format!(
        "{} is {} too, so the machine may be the cause.",
        control.subject(),
        control.amount()?
    ))
}

/// Why nothing can be said, if that is so.
fn without_verdict(comparison: &Comparison) -> Option<&'static str> {
    if comparison.count(Verdict::Unchanged) + comparison.count(Verdict::Inconclusive) == 0 {
        return Some("The runs have no working result in common.");
    }
    let lacks_rounds = comparison.rows.iter().any(|row| row.rounds_needed.is_some());
    comparison.lacks_rounds().then_some(if lacks_rounds {
        "The runs have too few usable rounds for a verdict."
    } else {
        "No figure of the runs can be compared."
    })
}

fn no_change(comparison: &Comparison, Sides { baseline, candidate, .. }: &Sides) -> Vec<String> {
    let margin = units::percent(comparison.smallest_change);
    let start = format!("No result is found to be better or worse {candidate} than {baseline}");
    let text = match [Verdict::Unchanged, Verdict::Inconclusive]
        .map(|verdict| comparison.count(verdict))
    {
        [0, _] => format!("{start}, but all are too noisy to rule out a change of {margin}."),
        [unchanged, 0] => format!("{start}: {} within {margin}.", label::count(unchanged, "row")),
        [unchanged, noisy] => format!(
            "{start}: {} within {margin} and {noisy} inconclusive.",
            label::count(unchanged, "row")
        ),
    };
    let is_unjudged = |row: &&Row| {
        row.statistic == Statistic::Median
            && match row.verdict {
                Verdict::Inconclusive => !row.is_judged(),
                verdict => matches!(verdict, Verdict::Added | Verdict::Removed | Verdict::Failing),
            }
    };
    let unjudged = comparison.rows.iter().filter(is_unjudged).count();
    let unjudged = (unjudged > 0)
        .then(|| format!("{} could not be compared.", label::count(unjudged, "result")));
    [text]
        .into_iter()
        .chain(could_have_missed(&comparison.rows, comparison.smallest_change))
        .chain(unjudged)
        .collect()
}

/// How large a change for the worse the intervals of the inconclusive medians leave room for.
pub fn could_have_missed(rows: &[Row], smallest_change: f64) -> Option<String> {
    let room = |row: &Row| {
        row.interval
            .map(|[low, high]| if row.sign() > 0.0 { high } else { -low }.max(smallest_change))
    };
    let has_gpu = rows.iter().any(|row| !row.is_control() && row.interval.is_some());
    let is_open = |row: &&Row| {
        row.verdict == Verdict::Inconclusive
            && row.statistic == Statistic::Median
            && !(has_gpu && row.is_control())
    };
    let open = rows.iter().filter(is_open).filter_map(|row| Some((row, room(row)?))).collect_vec();
    let (noisiest, most) = open.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let most = format!("{} in {}", units::percent(*most), label::result(&result_of(&noisiest.id)));
    if open.len() == 1 {
        return Some(format!("It could have missed a slowdown of {most}."));
    }
    let typical = median(&open.iter().map(|(_, room)| *room).collect_vec())?;
    Some(format!(
        "It could have missed a slowdown of {} in a typical inconclusive row, and of {most}.",
        units::percent(typical)
    ))
}

/// The level of the narrowest interval. Most are wider, to allow for the number of results.
pub fn least_confidence() -> String {
    units::percent(1.0 - 2.0 * EQUIVALENCE_TAIL)
}

/// What the verdicts and the intervals of a comparison mean.
pub fn thresholds(comparison: &Comparison) -> String {
    let margin = units::percent(comparison.smallest_change);
    let mut text = format!("The smallest change that matters is {margin}.");
    if comparison.rows.iter().any(|row| row.interval.is_some()) {
        text += &format!(" Intervals are at {} confidence or more.", least_confidence());
    }
    text
}

/// A sentence on the cases that one run fails.
pub fn failure(run: &Bundle) -> Option<String> {
    let mut failed = run.results.iter().filter(|result| result.status == Status::Failed);
    let first = label::result(failed.next()?);
    Some(format!("{first} fails{}.", and_more(failed.count())))
}

fn and_more(count: usize) -> String {
    match count {
        0 => String::new(),
        1 => ", and so does 1 more case".into(),
        _ => format!(", and so do {}", label::count(count, "more case")),
    }
}
