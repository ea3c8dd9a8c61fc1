//! Why a GPU falls short of its fleet.
//!
//! A fact is named only if nearly no sound GPU shares it, and if it could slow the figure in
//! question. A narrow link does not slow a matrix product, and naming it would mislead.

use std::collections::{BTreeMap, HashMap};

use super::figure::FleetFigure;
use super::link::leading_number;
use crate::bundle::facts::compared_facts;
use crate::bundle::{Better, Bundle, FlagKind};
use crate::catalog;
use crate::stats::thresholds::{FASTEST_LINK, LONGEST_CALL};
use crate::store::{Definition, Reading, Record};

const MOST_CAUSES: usize = 3;

/// What bounds a figure, as far as its unit and size tell.
#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Link,
    Gpu,
    Processor,
    Unknown,
}

/// The facts that can slow a figure, the likeliest first. Each has the figures that it slows, if not
/// all, and whether only a value below the usual one does harm.
const FACTS: [(&str, Option<Bound>, bool); 7] = [
    ("link.width", Some(Bound::Link), true),
    ("link.speed", Some(Bound::Link), true),
    ("gpu.power_cap", Some(Bound::Gpu), true),
    ("cpu.governor", Some(Bound::Processor), false),
    ("os.iommu", Some(Bound::Link), false),
    ("runtime.version", None, false),
    ("driver.version", None, false),
];

/// What sets a slow GPU apart, and could explain it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Cause {
    Flag(FlagKind),
    Fact { key: &'static str, value: String, usual: String },
    Variable { name: String, value: String, usual: Option<String> },
}

impl Cause {
    pub fn is_link(&self) -> bool {
        matches!(self, Self::Fact { key, .. } if key.starts_with("link."))
    }
}

/// How many of the sound GPUs have each value of each fact.
pub struct UsualFacts {
    gpus: usize,
    counts: BTreeMap<String, HashMap<String, usize>>,
}

impl UsualFacts {
    pub fn of<'a>(sound: impl Iterator<Item = &'a Bundle>) -> Self {
        let mut usual = Self { gpus: 0, counts: BTreeMap::new() };
        for run in sound {
            usual.gpus += 1;
            for (key, value) in compared_facts(run) {
                *usual.counts.entry(key).or_default().entry(value).or_default() += 1;
            }
        }
        usual
    }

    /// What could explain that `run` misses `figure`.
    pub fn causes(&self, run: &Record, figure: &FleetFigure) -> Vec<Cause> {
        let Some(reading) = run.reading(figure.metric) else { return Vec::new() };
        let bound = bound(figure, reading);
        let own = compared_facts(&run.head);
        let flag = reading.flag.filter(|it| matches!(it, FlagKind::Throttled | FlagKind::Shared));
        let known = FACTS.iter().filter_map(|&(key, slows, must_be_lower)| {
            let value = own.get(key).filter(|value| self.is_rare(key, value))?;
            let usual = self.usual(key)?;
            let is_harmful = !must_be_lower || leading_number(value)? < leading_number(usual)?;
            (is_harmful && slows.is_none_or(|slows| slows == bound)).then(|| Cause::Fact {
                key,
                value: value.clone(),
                usual: usual.into(),
            })
        });
        // A variable that names the device differs between any two GPUs, and so has no usual value.
        let variables = own.iter().filter_map(|(key, value)| {
            let name = key.strip_prefix("env.").filter(|_| self.gpus > 0)?;
            let usual = self.usual(key).map(String::from);
            let is_uniform = !self.counts.contains_key(key) || usual.is_some();
            (is_uniform && self.is_rare(key, value)).then(|| Cause::Variable {
                name: name.into(),
                value: value.clone(),
                usual,
            })
        });
        flag.map(Cause::Flag).into_iter().chain(known).chain(variables).take(MOST_CAUSES).collect()
    }

    /// The value that most sound GPUs have.
    fn usual(&self, key: &str) -> Option<&str> {
        Some(self.counts.get(key)?.iter().find(|&(_, count)| count * 2 > self.gpus)?.0)
    }

    fn is_rare(&self, key: &str, value: &str) -> bool {
        let sharing = self.counts.get(key).and_then(|counts| counts.get(value));
        sharing.is_none_or(|count| count * 10 <= self.gpus)
    }
}

fn bound(figure: &FleetFigure, reading: &Reading) -> Bound {
    let metric = figure.metric;
    let limits = figure.ceiling.zip(reading.ceiling);
    let has_worse_limit = limits.is_some_and(|(usual, own)| metric.worsening(usual, own) > 0.1);
    match (metric.unit(), metric.about.better) {
        _ if crosses_link(metric, figure.median) && metric.unit() == "GB/s" => Bound::Link,
        (_, Some(Better::Higher)) => Bound::Gpu,
        // The floor of a copy's time is worked out from its link.
        _ if has_worse_limit => Bound::Link,
        ("ns", _) => Bound::Processor,
        ("us", _) if figure.median < LONGEST_CALL => Bound::Processor,
        _ => Bound::Unknown,
    }
}

/// Whether a result with this `value` moves data between the host and the GPU.
pub fn crosses_link(result: &Definition, value: f64) -> bool {
    let direction = result.about.params.get("direction").map(|it| it.as_str());
    match direction {
        _ if catalog::is_control(&result.about.suite) => false,
        Some(direction) => direction.starts_with("h2d") || direction.starts_with("d2h"),
        None => result.about.suite == "pcie" || (result.unit() == "GB/s" && value <= FASTEST_LINK),
    }
}
