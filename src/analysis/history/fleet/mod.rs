//! The GPUs of one model, compared with each other by their latest runs.

mod causes;
mod link;
mod yardstick;

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

use super::archive::Series;
use crate::analysis::group::group_by;
use crate::bundle::Status;
use crate::bundle::figure::is_timed;
use crate::stats::mean;
use crate::store::{Definition, Reading, Record};
pub use causes::Explanation;
use causes::UsualFacts;
pub use link::Link;
pub use yardstick::{SMALLEST_FLEET, Yardstick};

pub struct Fleet<'a> {
    pub yardsticks: Vec<Yardstick<'a>>,
    /// From the slowest to the fastest.
    pub members: Vec<Member<'a>>,
    /// The link that a GPU of this model should have.
    pub link: Option<Link>,
}

pub struct Member<'a> {
    pub series: &'a Series<'a>,
    /// One for each yardstick.
    pub values: Vec<Option<f64>>,
    /// The geometric mean of its headline figures against the fleet's. Above 1 is better.
    pub score: Option<f64>,
    /// The figures by which it is an outlier.
    pub shortfalls: Vec<Shortfall>,
    /// The cases that it skips, and that another GPU runs in a host with as many GPUs.
    pub skips: Vec<&'a (Definition, Reading)>,
}

pub struct Shortfall {
    /// A position in [`Fleet::yardsticks`].
    pub yardstick: usize,
    pub value: f64,
    pub causes: Vec<Explanation>,
}

/// A fleet for each model, the largest first. The runs of a user's own
/// program make fleets of their own.
pub fn fleets<'a>(series: &'a [Series<'a>]) -> Vec<Fleet<'a>> {
    let named = series.iter().filter(|series| series.key.device.name.is_some());
    let mut models = group_by(named, |series| (&series.key.device, &series.key.program));
    models.sort_by_key(|(_, gpus)| Reverse(gpus.len()));
    models.into_iter().map(|(_, gpus)| Fleet::new(&gpus)).collect()
}

impl<'a> Fleet<'a> {
    fn new(gpus: &[&'a Series<'a>]) -> Self {
        let runs: Vec<&Record> = gpus.iter().map(|series| series.latest).collect();
        let timed = runs.iter().copied().filter(|run| is_timed(&run.head)).collect_vec();
        let yardsticks = Yardstick::choose(&timed);
        let mut members = gpus.iter().map(|series| Member::new(series, &yardsticks)).collect_vec();
        find_skips(&mut members);
        explain(&mut members, &yardsticks);
        members.sort_by(|a, b| a.score.unwrap_or(1.0).total_cmp(&b.score.unwrap_or(1.0)));
        Self { yardsticks, members, link: Link::expected(&runs) }
    }
}

/// How many cases are skipped by all of `runs` that list them.
pub fn cases_skipped_by_all<'a>(runs: impl Iterator<Item = &'a Record>) -> usize {
    let cases = runs.flat_map(|run| &run.results).into_group_map_by(|(metric, _)| &metric.id);
    cases.values().filter(|case| case.iter().all(|(_, it)| it.status == Status::Skipped)).count()
}

impl<'a> Member<'a> {
    fn new(series: &'a Series<'a>, yardsticks: &[Yardstick]) -> Self {
        let run = series.latest;
        let mut member = Self {
            series,
            values: Vec::new(),
            score: None,
            shortfalls: Vec::new(),
            skips: Vec::new(),
        };
        let mut headline_shortfalls = Vec::new();
        for (index, yardstick) in yardsticks.iter().enumerate() {
            let reading = run.reading(yardstick.metric).filter(|_| is_timed(&run.head));
            let value = reading.and_then(|reading| reading.value);
            member.values.push(value);
            let Some((reading, value)) = reading.zip(value) else { continue };
            if yardstick.is_headline {
                headline_shortfalls.push(yardstick.metric.worsening(yardstick.median, value));
            }
            if yardstick.is_missed_by(reading) {
                member.shortfalls.push(Shortfall { yardstick: index, value, causes: Vec::new() });
            }
        }
        member.score = mean(&headline_shortfalls).map(|shortfall| (-shortfall).exp());
        member
    }

    /// Whether it is an outlier by the yardstick at this position.
    pub fn misses(&self, yardstick: usize) -> bool {
        self.shortfalls.iter().any(|shortfall| shortfall.yardstick == yardstick)
    }
}

/// A host with one GPU rightly skips the cases that need two, so only like hosts are compared.
fn find_skips(members: &mut [Member]) {
    let gpu_count = |series: &Series| series.latest.head.environment.get("gpu.count").cloned();
    for (_, members) in group_by(members, |member| gpu_count(member.series)) {
        let results = members.iter().flat_map(|member| &member.series.latest.results);
        let working = results.filter(|(_, reading)| reading.status == Status::Ok);
        let working: HashSet<&str> = working.map(|(metric, _)| metric.id.as_str()).collect();
        for member in members {
            let results = member.series.latest.results.iter();
            let skipped = results.filter(|(_, reading)| reading.status == Status::Skipped);
            member.skips = skipped.filter(|(metric, _)| working.contains(&*metric.id)).collect();
        }
    }
}

fn explain(members: &mut [Member], yardsticks: &[Yardstick]) {
    let sound = members.iter().filter(|member| member.shortfalls.is_empty());
    let usual = UsualFacts::of(sound.map(|member| &member.series.latest.head));
    for member in members {
        for shortfall in &mut member.shortfalls {
            shortfall.causes = usual.causes(member.series.latest, &yardsticks[shortfall.yardstick]);
        }
    }
}
