//! The bisections among the stored runs, put together from the runs of their steps.

use itertools::Itertools;

use super::Archive;
use crate::analysis::compare::{Comparison, Statistic};
use crate::analysis::group::group_by;
use crate::analysis::outline::news;
use crate::bundle::bisection::{self, Build, Outcome, Purpose};
use crate::store::{Definition, Reading, Record};

pub struct Bisection<'a> {
    pub id: &'a str,
    /// As they stood after the last step that stored runs.
    pub builds: &'a [Build],
    /// Absent unless the search ended with that step.
    pub outcome: Option<Outcome>,
    /// In order, and never empty.
    pub steps: Vec<Step<'a>>,
}

pub struct Step<'a> {
    pub number: usize,
    pub purpose: Purpose,
    pub runs: [&'a Record; 2],
    /// The positions of their builds, from 0.
    pub builds: [usize; 2],
}

/// Oldest first. A step that names a build beyond the list is left out.
pub fn find<'a>(archive: &Archive<'a>) -> Vec<Bisection<'a>> {
    let state = |run: &'a Record| run.head.experiment.as_ref()?.bisection.as_ref();
    let steps = archive.experiments.iter().filter_map(|(_, variants)| {
        let runs: [&Record; 2] = variants[..].try_into().ok()?;
        let [first, second] = [state(runs[0])?, state(runs[1])?];
        let builds = [first.position.checked_sub(1)?, second.position.checked_sub(1)?];
        Some((second, Step { number: second.step, purpose: second.purpose, runs, builds }))
    });
    let whole = |(id, mut steps): (&'a str, Vec<(&'a bisection::Bisection, Step<'a>)>)| {
        steps.sort_by_key(|(_, step)| step.number);
        let last = steps.last()?.0;
        let places = 1..=last.builds.len();
        let outcome = last.outcome.filter(|it| named_by(*it).iter().all(|at| places.contains(at)));
        let steps = steps.into_iter().map(|(_, step)| step);
        let steps = steps.filter(|step| step.builds.iter().all(|&at| at < last.builds.len()));
        let found = Bisection { id, builds: &last.builds, outcome, steps: steps.collect() };
        (!found.steps.is_empty()).then_some(found)
    };
    group_by(steps, |(state, _)| state.id.as_str()).into_iter().filter_map(whole).collect()
}

/// The places of the builds that an outcome names.
fn named_by(outcome: Outcome) -> Vec<usize> {
    match outcome {
        Outcome::Found { last_good, first_bad }
        | Outcome::StopsRunning { last_good, first_bad } => {
            vec![last_good, first_bad]
        }
        Outcome::EndsAlike { first, last } => vec![first, last],
        Outcome::Unconfirmed { before, suspect } => vec![before, suspect],
        Outcome::TooFewRun | Outcome::NoEffect | Outcome::Other => Vec::new(),
    }
}

impl<'a> Bisection<'a> {
    /// The positions of the last good build and the first bad one, from 0.
    pub fn found(&self) -> Option<[usize; 2]> {
        self.outcome?.found()
    }

    /// The last step that compared the last good build with the first bad one.
    pub fn confirmation(&self) -> Option<&Step<'a>> {
        self.steps.iter().rfind(|step| Some(step.builds) == self.found())
    }

    /// The step that says most: the confirmation, or else the last comparison of the ends.
    pub fn evidence(&self) -> &Step<'a> {
        let ends = || self.steps.iter().rfind(|step| step.purpose == Purpose::Ends);
        self.confirmation().or_else(ends).unwrap_or(&self.steps[0])
    }

    pub fn newest(&self) -> &'a Record {
        self.steps[self.steps.len() - 1].runs[1]
    }

    /// The figure that best shows what was searched for. `comparison` is that of the evidence.
    pub fn subject(&self, comparison: &Comparison) -> Option<(&'a Definition, Statistic)> {
        let run = self.evidence().runs[0];
        let changed =
            comparison.crash().into_iter().chain(news(comparison)).find(|row| row.is_worse());
        let changed = changed.and_then(|row| Some((&run.find(&row.id)?.0, row.statistic)));
        changed.or_else(|| Some((&run.headline().next()?.0, Statistic::Median)))
    }

    /// The runs of the build at this position, the first step's first.
    pub fn runs_of(&self, build: usize) -> Vec<&'a Record> {
        let sides = self.steps.iter().flat_map(|step| step.builds.into_iter().zip(step.runs));
        sides.filter(|&(at, _)| at == build).map(|(_, run)| run).collect()
    }

    /// The result with this id in each of those runs.
    pub fn readings(&self, build: usize, id: &str) -> Vec<&'a Reading> {
        let runs = self.runs_of(build).into_iter();
        runs.filter_map(|run| Some(&run.find(id)?.1)).collect_vec()
    }
}
