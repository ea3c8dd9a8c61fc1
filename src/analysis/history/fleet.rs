//! The GPUs of one model, held against each other.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Metric, Reading, Record};
use crate::analysis::compare::facts;
use crate::analysis::group::group_by;
use crate::analysis::summary::{mean, median};
use crate::bundle::{FlagKind, Status};

/// Of two GPUs that differ, nobody can say which is the odd one.
pub const SMALLEST_FLEET: usize = 3;
/// An outlier is this much worse than the fleet in every round: in a headline figure, in another.
const LEAST_SHORTFALL: (f64, f64) = (0.1, 0.25);
/// And it lies this many of the fleet's standard deviations from the fleet's median.
const DEVIATIONS: f64 = 5.0;
const MOST_YARDSTICKS: usize = 60;

/// Facts that can slow a GPU, the likeliest first, and how to say each.
const CAUSES: [(&str, &str); 5] = [
    ("link.width", "its link is"),
    ("link.speed", "its link runs at"),
    ("gpu.power_cap", "its power cap is"),
    ("cpu.governor", "its CPU governor is"),
    ("os.iommu", "its IOMMU mode is"),
];
/// Facts that only say which GPU this is.
const NAMES: [&str; 4] = ["host", "device.pci_address", "gpu.uuid", "gpu.serial"];

pub struct Fleet<'a> {
    pub yardsticks: Vec<Yardstick<'a>>,
    /// Outliers first, and then from the slowest to the fastest.
    pub members: Vec<Member<'a>>,
}

/// A metric by which the fleet is compared.
pub struct Yardstick<'a> {
    pub metric: &'a Metric,
    pub is_headline: bool,
    pub median: f64,
    /// How much worse than the median, as a logarithm, is too much.
    tolerance: f64,
}

pub struct Member<'a> {
    pub run: &'a Record,
    /// One for each yardstick.
    pub values: Vec<Option<f64>>,
    /// The geometric mean of its headline figures against the fleet's. Above 1 is better.
    pub score: Option<f64>,
    /// The yardsticks by which it is an outlier: headline ones first, and then the worst.
    pub shortfalls: Vec<usize>,
    /// Results that fail here and work on most of the fleet.
    pub failures: Vec<&'a Metric>,
    /// What sets an outlier apart from the sound GPUs: `its link is x8`.
    pub causes: Vec<String>,
}

impl<'a> Fleet<'a> {
    /// `runs` are the latest of each GPU.
    pub fn new(runs: &[&'a Record]) -> Self {
        let results = group_by(runs.iter().flat_map(|run| &run.results), |(metric, _)| metric);
        let works_on_most = |results: &[&(Metric, Reading)]| {
            results.iter().filter(|(_, reading)| reading.status == Status::Ok).count() * 2
                > runs.len()
        };
        let common: Vec<_> =
            results.into_iter().filter(|(_, results)| works_on_most(results)).collect();
        let sound: HashSet<&str> = common.iter().map(|(metric, _)| metric.id.as_str()).collect();
        let yardsticks = yardsticks(runs, &common);
        let mut members: Vec<Member> =
            runs.iter().map(|run| Member::new(run, &yardsticks, &sound)).collect();
        explain(&mut members);
        let score = |member: &Member| member.score.unwrap_or(1.0);
        members.sort_by(|a, b| {
            b.is_outlier().cmp(&a.is_outlier()).then(score(a).total_cmp(&score(b)))
        });
        Self { yardsticks, members }
    }

    pub fn outliers(&self) -> &[Member<'a>] {
        &self.members[..self.members.partition_point(Member::is_outlier)]
    }
}

/// The headline figures, and the last result of each family that has none: the largest of a sweep.
fn yardsticks<'a>(
    runs: &[&'a Record],
    common: &[(&'a Metric, Vec<&'a (Metric, Reading)>)],
) -> Vec<Yardstick<'a>> {
    let headline: HashSet<&Metric> =
        runs.iter().flat_map(|run| run.headline()).map(|(metric, _)| metric).collect();
    let mut yardsticks = Vec::new();
    for (_, family) in group_by(common, |(metric, _)| (&metric.about.suite, &metric.about.name)) {
        let mut chosen: Vec<_> =
            family.iter().filter(|(metric, _)| headline.contains(metric)).collect();
        if chosen.is_empty() {
            chosen.extend(family.last());
        }
        for (metric, results) in chosen {
            let values: Vec<f64> =
                results.iter().filter_map(|(_, reading)| reading.value).collect();
            yardsticks.extend(Yardstick::new(metric, &values, headline.contains(metric)));
        }
    }
    yardsticks.sort_by_key(|yardstick| !yardstick.is_headline);
    yardsticks.truncate(MOST_YARDSTICKS);
    yardsticks
}

impl<'a> Yardstick<'a> {
    fn new(metric: &'a Metric, values: &[f64], is_headline: bool) -> Option<Self> {
        const DEVIATION_PER_MAD: f64 = 1.4826;
        let middle = median(values).filter(|_| metric.about.better.is_some())?;
        let distances: Vec<f64> = values.iter().map(|value| (value / middle).ln().abs()).collect();
        let least = if is_headline { LEAST_SHORTFALL.0 } else { LEAST_SHORTFALL.1 };
        let tolerance = (DEVIATIONS * DEVIATION_PER_MAD * median(&distances)?).max(least.ln_1p());
        Some(Self { metric, is_headline, median: middle, tolerance })
    }

    /// How much worse `value` is than the fleet's, as a logarithm.
    fn shortfall(&self, value: f64) -> f64 {
        self.metric.sign() * (value / self.median).ln()
    }
}

impl<'a> Member<'a> {
    fn new(run: &'a Record, yardsticks: &[Yardstick], sound: &HashSet<&str>) -> Self {
        let readings: Vec<_> =
            yardsticks.iter().map(|yardstick| run.reading(yardstick.metric)).collect();
        let values: Vec<_> = readings.iter().map(|reading| (*reading)?.value).collect();
        let shortfall =
            |index: usize| values[index].map(|value| yardsticks[index].shortfall(value));
        let falls_short = |&index: &usize| {
            let is_out =
                |&round: &f64| yardsticks[index].shortfall(round) > yardsticks[index].tolerance;
            readings[index].is_some_and(|reading| {
                reading.value.is_some() && reading.medians.iter().all(is_out)
            })
        };
        let mut shortfalls: Vec<usize> = (0..yardsticks.len()).filter(falls_short).collect();
        shortfalls.sort_by(|&a, &b| {
            let size = |index| shortfall(index).unwrap_or(0.0);
            yardsticks[b]
                .is_headline
                .cmp(&yardsticks[a].is_headline)
                .then(size(b).total_cmp(&size(a)))
        });
        let headline = (0..yardsticks.len()).filter(|&index| yardsticks[index].is_headline);
        let score =
            mean(&headline.filter_map(shortfall).collect::<Vec<_>>()).map(|log| (-log).exp());
        let failed = run
            .results
            .iter()
            .filter(|(metric, r)| r.status == Status::Failed && sound.contains(&*metric.id));
        let flags = shortfalls.iter().filter_map(|&index| match readings[index]?.flag? {
            FlagKind::Throttled => Some("it throttled".to_string()),
            FlagKind::Shared => Some("another process used it".to_string()),
            _ => None,
        });
        let causes = flags.take(1).collect();
        Self {
            run,
            score,
            failures: failed.map(|(metric, _)| metric).collect(),
            causes,
            values,
            shortfalls,
        }
    }

    pub fn is_outlier(&self) -> bool {
        !self.shortfalls.is_empty() || !self.failures.is_empty()
    }
}

/// Gives each outlier the facts in which it differs from nearly all the sound GPUs.
fn explain(members: &mut [Member]) {
    let sound: Vec<_> =
        members.iter().filter(|m| !m.is_outlier()).map(|m| facts(&m.run.head)).collect();
    let mut counts: BTreeMap<&str, HashMap<&str, usize>> = BTreeMap::new();
    for (key, value) in sound.iter().flatten() {
        *counts.entry(key).or_default().entry(value).or_default() += 1;
    }
    for member in members.iter_mut().filter(|member| member.is_outlier()) {
        let mut odd = Vec::new();
        for (key, value) in facts(&member.run.head) {
            let among_sound = counts.get(&*key);
            let sharing = among_sound.and_then(|counts| counts.get(&*value)).copied().unwrap_or(0);
            let usual = among_sound
                .and_then(|counts| counts.iter().find(|&(_, count)| count * 2 > sound.len()));
            let is_rare = sharing * 10 <= sound.len() && !NAMES.contains(&&*key);
            let known = CAUSES.iter().position(|(known, _)| *known == key);
            let rank = known.unwrap_or(CAUSES.len());
            match (known, usual) {
                (Some(known), Some(_)) if is_rare => {
                    odd.push((rank, format!("{} {value}", CAUSES[known].1)))
                }
                (None, Some((usual, _))) if is_rare => {
                    odd.push((rank, format!("its {key} is {value}, not {usual}")))
                }
                (_, None) if among_sound.is_none() && key.starts_with("env.") => {
                    odd.push((rank, format!("it ran with {}={value}", &key[4..])))
                }
                _ => {}
            }
        }
        odd.sort();
        // Beside a fact that is known to slow a GPU, the others are mostly its echoes.
        if odd.first().is_some_and(|&(rank, _)| rank < CAUSES.len()) {
            odd.retain(|&(rank, _)| rank < CAUSES.len());
        }
        member.causes.extend(odd.into_iter().map(|(_, cause)| cause).take(3));
    }
}
