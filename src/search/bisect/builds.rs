//! Which builds can be measured, and how often those fail all the same.

use std::collections::BTreeMap;

use super::Search;
use super::answer::Flakiness;
use super::step::{Attempts, Obstacle};
use crate::stats::bisection::Tally;

impl Search {
    /// The builds that cannot be measured at all. A build that failed is among them only while its
    /// failures are more than the flakiness seen so far explains.
    pub(super) fn obstacles(&self) -> BTreeMap<usize, Obstacle> {
        let mut obstacles: BTreeMap<usize, Obstacle> = BTreeMap::new();
        for step in &self.steps {
            for (build, obstacle) in step.plan.pair.into_iter().zip(&step.obstacles) {
                match obstacle {
                    Some(Obstacle { reason, failures }) => {
                        let earlier = obstacles.get(&build).and_then(|it| it.failures);
                        let failures = failures.map(|count| count + earlier.unwrap_or(0));
                        obstacles.insert(build, Obstacle { reason: reason.clone(), failures });
                    }
                    None if !step.runs.is_empty() => drop(obstacles.remove(&build)),
                    None => {}
                }
            }
        }
        let needed = self.attempts_needed();
        let has_run = |build: &usize| {
            self.steps.iter().any(|it| it.is_complete() && it.plan.pair.contains(build))
        };
        // A build that has run before may be the first sign of flakiness, so it gets a second step.
        let needed = |build: &usize| if has_run(build) { 2 * needed } else { needed };
        obstacles.retain(|build, it| it.failures.is_none_or(|count| count >= needed(build)));
        obstacles
    }

    /// The other builds, in order.
    pub(super) fn running(&self) -> Vec<usize> {
        let obstacles = self.obstacles();
        (0..self.settings.builds.len()).filter(|build| !obstacles.contains_key(build)).collect()
    }

    /// How many failures in a row are believed.
    pub(super) fn attempts_needed(&self) -> usize {
        self.flakiness(|_| true).map_or_else(Tally::default, |it| it.tally).attempts_needed()
    }

    /// How a case has fared in each step, by build.
    pub(super) fn attempts(&self, id: &str) -> BTreeMap<usize, Vec<&Attempts>> {
        let mut by_build: BTreeMap<usize, Vec<&Attempts>> = BTreeMap::new();
        for step in self.steps.iter().filter(|step| step.is_complete()) {
            let sides = step.results.get(id).into_iter().flat_map(|result| &result.attempts);
            for (build, attempts) in step.plan.pair.into_iter().zip(sides) {
                by_build.entry(build).or_default().push(attempts);
            }
        }
        by_build
    }

    /// The case that failed most often in builds where it also worked, among the builds that count.
    pub(super) fn flakiness(&self, counts: impl Fn(usize) -> bool) -> Option<Flakiness> {
        let results = self.steps.iter().flat_map(|step| &step.results);
        let mut ids: Vec<&String> = results
            .filter(|(_, result)| result.attempts.iter().any(|side| side.tally.failed > 0))
            .map(|(id, _)| id)
            .collect();
        ids.sort_unstable();
        ids.dedup();
        let of_case = |id: &String| {
            let builds = self.attempts(id).into_iter();
            let working = builds.filter(|(build, steps)| counts(*build) && total(steps).worked > 0);
            let all: Vec<&Attempts> = working.flat_map(|(_, steps)| steps).collect();
            let reason = all.iter().rfind(|it| it.tally.failed > 0)?.reason.clone()?;
            Some(Flakiness { id: id.clone(), tally: total(&all), reason })
        };
        ids.into_iter().filter_map(of_case).max_by_key(|flakiness| flakiness.tally.failed)
    }
}

pub fn total(attempts: &[&Attempts]) -> Tally {
    attempts.iter().map(|attempts| attempts.tally).sum()
}
