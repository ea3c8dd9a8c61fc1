//! The GPUs of one model, compared with each other by their latest runs.

mod causes;
mod figure;
mod link;

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

use super::Series;
use crate::analysis::group::group_by;
use crate::bundle::Status;
use crate::bundle::figure::is_timed;
use crate::stats::mean;
use crate::store::{Definition, Reading, Record};
use causes::UsualFacts;
pub use causes::{Cause, crosses_link};
pub use figure::FleetFigure;
pub use link::Link;

pub struct Fleet<'a> {
    pub figures: Vec<FleetFigure<'a>>,
    /// From the slowest to the fastest.
    pub members: Vec<Member<'a>>,
    /// The link that a GPU of this model should have.
    pub link: Option<Link>,
}

pub struct Member<'a> {
    pub series: &'a Series<'a>,
    /// One for each figure.
    pub values: Vec<Option<f64>>,
    /// The geometric mean of its headline figures against the fleet's. Above 1 is better.
    pub score: Option<f64>,
    /// The figures by which it is an outlier.
    pub shortfalls: Vec<Shortfall>,
    /// The cases that it skips, and that another GPU runs in a host with as many GPUs.
    pub skips: Vec<&'a (Definition, Reading)>,
}

pub struct Shortfall {
    /// A position in [`Fleet::figures`].
    pub figure: usize,
    pub value: f64,
    pub causes: Vec<Cause>,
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
        let figures = FleetFigure::choose(&timed);
        let mut members = gpus.iter().map(|series| Member::new(series, &figures)).collect_vec();
        find_skips(&mut members);
        explain(&mut members, &figures);
        members.sort_by(|a, b| a.score.unwrap_or(1.0).total_cmp(&b.score.unwrap_or(1.0)));
        Self { figures, members, link: Link::expected(&runs) }
    }
}

/// How many cases are skipped by all of `runs` that list them.
pub fn cases_skipped_by_all<'a>(runs: impl Iterator<Item = &'a Record>) -> usize {
    let cases = runs.flat_map(|run| &run.results).into_group_map_by(|(metric, _)| &metric.id);
    cases.values().filter(|case| case.iter().all(|(_, it)| it.status == Status::Skipped)).count()
}

impl<'a> Member<'a> {
    fn new(series: &'a Series<'a>, figures: &[FleetFigure]) -> Self {
        let run = series.latest;
        let mut member = Self {
            series,
            values: Vec::new(),
            score: None,
            shortfalls: Vec::new(),
            skips: Vec::new(),
        };
        let mut headline_shortfalls = Vec::new();
        for (index, figure) in figures.iter().enumerate() {
            let reading = run.reading(figure.metric).filter(|_| is_timed(&run.head));
            let value = reading.and_then(|reading| reading.value);
            member.values.push(value);
            let Some((reading, value)) = reading.zip(value) else { continue };
            if figure.is_headline {
                headline_shortfalls.push(figure.metric.worsening(figure.median, value));
            }
            if figure.is_missed_by(reading) {
                member.shortfalls.push(Shortfall { figure: index, value, causes: Vec::new() });
            }
        }
        member.score = mean(&headline_shortfalls).map(|shortfall| (-shortfall).exp());
        member
    }

    /// Whether it is an outlier by the figure at this position.
    pub fn misses(&self, figure: usize) -> bool {
        self.shortfalls.iter().any(|shortfall| shortfall.figure == figure)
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

fn explain(members: &mut [Member], figures: &[FleetFigure]) {
    let sound = members.iter().filter(|member| member.shortfalls.is_empty());
    let usual = UsualFacts::of(sound.map(|member| &member.series.latest.head));
    for member in members {
        for shortfall in &mut member.shortfalls {
            shortfall.causes = usual.causes(member.series.latest, &figures[shortfall.figure]);
        }
    }
}
