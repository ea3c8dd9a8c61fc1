//! What a search has found.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Search;
use super::builds::total;
use super::step::Step;
use super::symptom::Estimate;
use crate::bundle::bisection::{Build, BuildState, Outcome, Purpose};
use crate::stats::bisection::Tally;
use crate::stats::thresholds::bisect::{ENDS_TAIL, NEARLY_ALL, SURE};

pub struct Answer {
    pub id: String,
    pub outcome: Outcome,
    pub builds: Vec<Build>,
    pub is_command: bool,
    /// Why each skipped build, by its position, could not be judged. `None` if it merely lacks the
    /// result.
    pub skipped: BTreeMap<usize, Option<String>>,
    /// The headline and the two runs of the comparison on which the answer rests.
    pub headline: Option<String>,
    pub runs: Vec<String>,
    /// What the runs say may have kept the builds from taking effect.
    pub notes: Vec<String>,
    /// Something is better in the last build than in the first.
    pub has_improvement: bool,
    /// The ends were compared until the budget was spent.
    pub is_budget_spent: bool,
    /// The results that are worse at the bad end, but are not shown to be so in the first bad build.
    pub unexplained: Vec<String>,
    pub partial_step: Option<PartialStep>,
    /// Failures that the first bad build does not account for.
    pub flakiness: Option<Flakiness>,
    /// The failures in the first bad build, if it is bad for failing and does not always fail.
    pub intermittent: Option<Flakiness>,
}

/// A case that both works and fails in the same builds.
pub struct Flakiness {
    pub id: String,
    pub tally: Tally,
    /// Of one of the failures.
    pub reason: String,
}

/// The first bad build surely makes only this share of the difference between the ends.
pub struct PartialStep {
    pub id: String,
    pub share: f64,
}

impl Answer {
    /// The positions of the last good build and the first bad one, from 0.
    pub fn found(&self) -> Option<[usize; 2]> {
        self.outcome.found()
    }
}

impl Search {
    pub fn answer(&self, outcome: Outcome) -> Answer {
        let estimates = self.estimates();
        let lead = self.lead(&estimates);
        let confirmation = lead.and_then(|lead| lead.confirmation);
        let purpose = if estimates.is_empty() { Purpose::Ends } else { Purpose::Confirm };
        let evidence = confirmation.or(self.steps_for(purpose).last());
        let ends = self.steps_for(Purpose::Ends).collect_vec();

        let failing = lead.filter(|it| it.confirmation.is_some() && it.size.is_none());
        let first_failing = failing.map_or(usize::MAX, |it| it.pair()[1]);
        let intermittent = self.flakiness(|build| build == first_failing);
        let no_effect = self.steps.iter().filter_map(|step| step.no_effect.clone());
        let notes = ends.first().into_iter().flat_map(|step| step.notes.clone());
        let spent: f64 = ends.iter().skip(1).map(|step| step.seconds).sum();
        Answer {
            id: self.id.clone(),
            outcome,
            builds: self.builds(Some(outcome)),
            is_command: self.settings.is_command,
            skipped: self.skipped(lead.or(estimates.first())),
            headline: evidence.and_then(|step| step.headline.clone()),
            runs: evidence.map(|step| step.runs.clone()).unwrap_or_default(),
            notes: no_effect.chain(notes).collect(),
            has_improvement: ends.iter().any(|step| step.has_improvement),
            is_budget_spent: spent >= self.settings.budget.as_secs_f64(),
            unexplained: confirmation.map(|step| self.unexplained(step)).unwrap_or_default(),
            partial_step: lead.and_then(|lead| self.partial_step(lead)),
            flakiness: self.flakiness(|build| build < first_failing),
            intermittent,
        }
    }

    /// Every build as it stands. An `outcome` decides those that the steps have left open.
    pub fn builds(&self, outcome: Option<Outcome>) -> Vec<Build> {
        let estimates = self.estimates();
        let lead = self.lead(&estimates).or(estimates.first());
        let skipped = self.skipped(lead);
        let measured = self.steps.iter().filter(|step| step.is_complete());
        let measured = measured.flat_map(|step| step.plan.pair).collect_vec();
        let state = |build: usize| {
            let is_bad = match (outcome, lead) {
                (Some(Outcome::StopsRunning { first_bad, .. }), _) if build + 1 == first_bad => {
                    return BuildState::Bad;
                }
                _ if skipped.contains_key(&build) => return BuildState::Skipped,
                _ if !measured.contains(&build) => return BuildState::Untested,
                (Some(Outcome::Found { first_bad, .. }), _) => f64::from(build + 1 >= first_bad),
                (_, Some(lead)) => lead.belief.is_bad(build),
                (_, None) => return BuildState::Unsure,
            };
            let is_worse =
                |step: &Step| step.plan.pair[1] == build && step.worse().next().is_some();
            match is_bad {
                _ if is_bad >= SURE => BuildState::Bad,
                _ if 1.0 - is_bad < SURE => BuildState::Unsure,
                _ if self.steps.iter().any(is_worse) => BuildState::PartlyBad,
                _ => BuildState::Good,
            }
        };
        let names = self.settings.builds.iter().enumerate();
        names.map(|(build, name)| Build { name: name.clone(), state: state(build) }).collect()
    }

    /// Why a build is skipped as things stand, if it is and a reason is known.
    pub fn skip_reason(&self, build: usize) -> Option<String> {
        let estimates = self.estimates();
        self.skipped(self.lead(&estimates).or(estimates.first())).remove(&build)?
    }

    fn skipped(&self, lead: Option<&Estimate>) -> BTreeMap<usize, Option<String>> {
        let for_symptom = lead.into_iter().flat_map(|lead| {
            let with_id = |reason: &String| format!("{}: {reason}", lead.symptom.id);
            lead.skipped.iter().map(move |(&build, reason)| (build, reason.map(with_id)))
        });
        let obstacles = self.obstacles().into_iter().map(|(build, it)| (build, Some(it.reason)));
        for_symptom.chain(obstacles).collect()
    }

    fn unexplained(&self, confirmation: &Step) -> Vec<String> {
        let running = self.running();
        let explained = confirmation.worse().collect_vec();
        let fails_there = |id: &String| {
            let attempts = self.attempts(id);
            attempts.get(&confirmation.plan.pair[1]).is_some_and(|it| total(it).failed > 0)
        };
        let left = self.symptoms().into_iter().filter(|symptom| {
            let is_broken_there = symptom.statistic.is_none() && fails_there(&symptom.id);
            !(is_broken_there || explained.contains(&&symptom.id))
        });
        let left = left.filter_map(|symptom| self.estimate(symptom, &running));
        let left = left.filter(Estimate::is_standing);
        left.map(|estimate| estimate.symptom.id).unique().collect()
    }

    fn partial_step(&self, lead: &Estimate) -> Option<PartialStep> {
        let id = &lead.symptom.id;
        let statistic = lead.symptom.statistic?;
        let step = lead.confirmation?.figures(id, statistic)?;
        let of_ends = self.steps.iter().filter(|step| step.plan.pair == lead.symptom.ends);
        let whole = of_ends.filter_map(|step| step.figures(id, statistic)).next_back()?;
        let share = (step.values[1] - step.values[0]) / (whole.values[1] - whole.values[0]);
        let is_sure = step.shift.interval(ENDS_TAIL)[1] < whole.shift.interval(ENDS_TAIL)[0];
        (is_sure && share < NEARLY_ALL).then(|| PartialStep { id: id.clone(), share })
    }
}
