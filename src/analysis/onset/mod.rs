//! Among three or more runs, the first at which each result changed.

mod factors;
mod place;
mod steps;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;
use itertools::Itertools;

pub use self::steps::{Step, steps};
use super::compare::{Row, compare, worst_first};
use super::group::group_by;
use crate::bundle::summary::{Summary, metric_of};
use crate::bundle::{Bundle, Status};
use crate::store::series;
use crate::wording::comparison::{change, further, other_differences, slower_control, suspicion};
use crate::wording::related::Related;
use crate::wording::sides::Sides;
use crate::wording::{Answer, label};

/// How many other causes a headline names.
const NAMED_CAUSES: usize = 3;
/// For how many runs a headline names further slowdowns.
const NAMED_PLACES: usize = 3;

pub struct Onset<'a> {
    pub run: &'a Bundle,
    /// What tells the run from the others.
    pub name: String,
    /// The rows that are found to change here. Worst first.
    pub rows: Vec<Row>,
    /// The steps of those rows, and of the suspects that are likeliest here.
    pub steps: Vec<Step>,
    /// How many changes are likelier at another run, but may be here.
    nearby: usize,
    /// Its figures had too few rounds for any verdict, so an empty `rows` says nothing.
    lacks_rounds: bool,
    /// It was compared with the runs that differ from it in one factor, not with its neighbours.
    is_by_factor: bool,
}

impl Onset<'_> {
    pub fn sentence(&self) -> String {
        let run = &self.name;
        let suspects = self.steps.iter().filter(|step| step.row.suspect).count();
        let unsure = label::count(suspects + self.nearby, "metric");
        let failed =
            self.run.results.iter().filter(|result| result.status == Status::Failed).count();
        match self.rows.len() {
            0 if self.lacks_rounds => format!("There are too few rounds for a verdict on {run}."),
            0 if suspects + self.nearby > 0 => format!("{unsure} may first change at {run}."),
            0 if failed > 0 => format!(
                "No new change is found at {run}, where {} failed.",
                label::count(failed, "case")
            ),
            0 => format!("No change is found at {run}."),
            1 => format!("1 metric first changes at {run}."),
            count => format!("{count} metrics first change at {run}."),
        }
    }

    /// Keeps to the rows that are `wanted`.
    pub fn retain(&mut self, wanted: impl Fn(&Row) -> bool) {
        self.rows.retain(&wanted);
        self.steps.retain(|step| wanted(&step.row));
        self.nearby = 0;
    }
}

/// One [`Onset`] for each run but the first.
pub fn onsets<'a>(
    runs: impl IntoIterator<Item = &'a Bundle>,
    smallest_change: f64,
) -> Vec<Onset<'a>> {
    let runs: Vec<&Bundle> = runs.into_iter().collect();
    let by_factor = factors::steps(&runs, smallest_change);
    let is_by_factor = by_factor.is_some();
    let all = by_factor.unwrap_or_else(|| {
        let alternated = runs.iter().all(|run| series::alternated(runs[0], run));
        steps(&runs.iter().map(|run| Summary::all(run)).collect_vec(), smallest_change, alternated)
    });
    let onset = |(at, name): (usize, String)| {
        let own =
            all.iter().filter(|step| step.at == at).sorted_by(|a, b| worst_first(&a.row, &b.row));
        let steps = own.cloned().collect_vec();
        Onset {
            run: runs[at],
            name,
            rows: steps
                .iter()
                .filter(|step| !step.row.suspect)
                .map(|step| step.row.clone())
                .collect(),
            steps,
            nearby: all
                .iter()
                .filter(|step| step.at != at && (step.earliest..=step.latest).contains(&at))
                .count(),
            lacks_rounds: compare(runs[0], runs[at], smallest_change).lacks_rounds(),
            is_by_factor,
        }
    };
    label::run_names(&runs).into_iter().enumerate().skip(1).map(onset).collect()
}

/// The step that a reader should hear of first: what still is wrong, then what was wrong for a while,
/// then a suspect, then a gain. Among equals, the metric that moved most in all.
pub fn leading<'a>(onsets: &'a [Onset]) -> Option<&'a Step> {
    ranked(onsets).into_iter().next()
}

fn ranked<'a>(onsets: &'a [Onset]) -> Vec<&'a Step> {
    let all = onsets.iter().flat_map(|onset| &onset.steps).collect_vec();
    let by_id = all.iter().copied().into_group_map_by(|step| &step.row.id);
    let totals = all
        .iter()
        .map(|step| (metric_of(&step.row.id), step.row.magnitude()))
        .into_grouping_map()
        .sum();
    let rank = |step: &Step| {
        let row = &step.row;
        let is_undone = step.undone_by(by_id[&row.id].iter().copied()).is_some();
        (row.is_control(), !row.is_worse(), row.suspect, is_undone, row.verdict, row.statistic)
    };
    let total = |step: &Step| totals[metric_of(&step.row.id)];
    let by_size = all
        .iter()
        .copied()
        .sorted_by(|a, b| total(b).total_cmp(&total(a)).then(worst_first(&a.row, &b.row)));
    by_size.sorted_by_cached_key(|step| rank(step)).collect()
}

/// The answer for a series: what changed, where, whether it was fixed, and what else changed along
/// the way. `None` where no step was found.
pub fn headline(runs: &[&Bundle], onsets: &[Onset]) -> Option<Answer> {
    let ranked = ranked(onsets);
    let lead = *ranked.first()?;
    let name = |at: usize| &onsets[at - 1].name;
    let is_with_lead = |step: &&Step| {
        step.at == lead.at
            && metric_of(&step.row.id) == metric_of(&lead.row.id)
            && (step.row.verdict, step.row.statistic) == (lead.row.verdict, lead.row.statistic)
    };
    let (together, others): (Vec<&Step>, Vec<&Step>) =
        ranked.iter().copied().partition(is_with_lead);
    let group = Related { rows: together.iter().map(|step| &step.row).collect() };
    let [before, after] = [lead.baseline, lead.latest].map(|at| runs[at]);
    let sides = Sides::of(before, after);
    let mut sentences =
        vec![if lead.row.suspect { suspicion(&group, &sides) } else { change(&group, &sides) }];
    sentences.push(match lead.earliest == lead.latest {
        true => format!("The change first shows at {}.", name(lead.at)),
        false => format!(
            "The change first shows somewhere from {} to {}, most likely at {}.",
            name(lead.earliest),
            name(lead.latest),
            name(lead.at)
        ),
    });
    let undone = lead.undone_by(ranked.iter().copied()).filter(|_| !onsets[0].is_by_factor);
    let word = if lead.row.is_worse() { "fixed" } else { "lost" };
    sentences.extend(undone.map(|step| format!("It is {word} again at {}.", name(step.at))));
    let also = |opening: &str, wanted: fn(&Row) -> bool| {
        let steps = others.iter().filter(|step| wanted(&step.row) && !step.row.is_control());
        let by_place = group_by(steps, |step| step.at).into_iter().take(NAMED_PLACES);
        let sentence = |(at, steps): (usize, Vec<&&Step>)| {
            further(
                &format!("{opening} at {}", name(at)),
                &Related::groups(steps.iter().map(|step| &step.row)),
            )
        };
        by_place.filter_map(sentence).collect_vec()
    };
    sentences.extend(also("Also worse", |row| row.verdict.is_regression()));
    sentences.extend(also("Suspect", |row| row.suspect));
    if lead.row.is_worse() && !lead.row.is_control() {
        sentences.extend(slower_control(&compare(before, after, 0.0).rows, before, after));
    }
    sentences.extend(match onsets[0].is_by_factor {
        true => other_differences(&sides, before, after),
        false => other_causes(runs, onsets),
    });
    let mut answer = Answer { sentences, command: None };
    if lead.row.suspect {
        crate::wording::comparison::offer_to_confirm(&mut answer, [before, after], &group.rows);
    }
    Some(answer)
}

/// What changes from any run to the next, besides what the runs are named by.
fn other_causes(runs: &[&Bundle], onsets: &[Onset]) -> Option<String> {
    let mut places: IndexMap<String, Vec<&str>> = IndexMap::new();
    for (pair, onset) in runs.windows(2).zip(onsets) {
        for key in Sides::of(pair[0], pair[1]).others {
            places.entry(key).or_default().push(&onset.name);
        }
    }
    if places.is_empty() {
        return runs
            .iter()
            .all(|run| !run.environment.is_empty())
            .then(|| "Nothing else differs.".into());
    }
    let mut causes = places
        .iter()
        .take(NAMED_CAUSES)
        .map(|(key, names)| match &names[..] {
            [_] | [_, _] => format!("{key} at {}", label::list(names)),
            many => format!("{key} at {} runs", many.len()),
        })
        .collect_vec();
    let rest = places.len() - causes.len();
    causes.extend((rest > 0).then(|| format!("and {}", label::count(rest, "more fact"))));
    Some(format!("Also different: {}.", causes.join("; ")))
}
