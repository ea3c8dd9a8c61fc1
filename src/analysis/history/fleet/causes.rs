//! Why a GPU falls short of its fleet.
//!
//! A fact is named only if nearly no sound GPU shares it, and if it could slow the figure in
//! question. A narrow link does not slow a matrix product, and naming it would mislead.

use std::collections::{BTreeMap, HashMap};

use super::link::leading_number;
use super::yardstick::Yardstick;
use crate::bundle::facts::compared_facts;
use crate::bundle::{Better, Bundle, FlagKind};
use crate::store::{Reading, Record};

/// No PCIe link carries more GB/s than this, so a higher bandwidth is that of the GPU's own memory.
const FASTEST_LINK: f64 = 130.0;
/// A time of fewer microseconds than this is mostly the processor's.
const LONGEST_CALL: f64 = 100.0;
const MOST_CAUSES: usize = 3;

/// What bounds a figure, as far as its unit and size tell.
#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Link,
    Gpu,
    Processor,
    Unknown,
}

/// A fact that can slow a figure.
struct Cause {
    key: &'static str,
    words: &'static str,
    /// `None` if it can slow any figure.
    slows: Option<Bound>,
    /// Only a value below the usual one does harm.
    must_be_lower: bool,
}

/// The likeliest first.
const CAUSES: [Cause; 7] = [
    Cause::lower("link.width", "its link is", Bound::Link),
    Cause::lower("link.speed", "its link runs at", Bound::Link),
    Cause::lower("gpu.power_cap", "its power cap is", Bound::Gpu),
    Cause::other("cpu.governor", "its CPU governor is", Some(Bound::Processor)),
    Cause::other("os.iommu", "its IOMMU mode is", Some(Bound::Link)),
    Cause::other("runtime.version", "its runtime is version", None),
    Cause::other("driver.version", "its driver is version", None),
];

impl Cause {
    const fn lower(key: &'static str, words: &'static str, slows: Bound) -> Self {
        Self { key, words, slows: Some(slows), must_be_lower: true }
    }

    const fn other(key: &'static str, words: &'static str, slows: Option<Bound>) -> Self {
        Self { key, words, slows, must_be_lower: false }
    }
}

/// What sets a slow GPU apart, and could explain it.
#[derive(Clone)]
pub struct Explanation {
    /// `its link is x8`.
    pub phrase: String,
    pub is_link: bool,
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

    /// What could explain that `run` misses `yardstick`.
    pub fn causes(&self, run: &Record, yardstick: &Yardstick) -> Vec<Explanation> {
        let Some(reading) = run.reading(yardstick.metric) else { return Vec::new() };
        let bound = bound(yardstick, reading);
        let own = compared_facts(&run.head);
        let flag = match reading.flag {
            Some(FlagKind::Throttled) => Some("it throttled".to_string()),
            Some(FlagKind::Shared) => Some("another process used it".to_string()),
            _ => None,
        };
        let known = CAUSES.iter().filter_map(|cause| {
            let value = own.get(cause.key).filter(|value| self.is_rare(cause.key, value))?;
            let usual = self.usual(cause.key)?;
            let is_harmful =
                !cause.must_be_lower || leading_number(value)? < leading_number(usual)?;
            let fits = cause.slows.is_none_or(|slows| slows == bound);
            let phrase = format!("{} {value}", cause.words);
            let is_link = cause.key.starts_with("link.");
            (is_harmful && fits).then_some(Explanation { phrase, is_link })
        });
        // A variable that names the device differs between any two GPUs, and so has no usual value.
        let variables = own.iter().filter_map(|(key, value)| {
            let name = key.strip_prefix("env.").filter(|_| self.gpus > 0)?;
            let is_uniform = !self.counts.contains_key(key) || self.usual(key).is_some();
            (is_uniform && self.is_rare(key, value)).then(|| format!("it ran with {name}={value}"))
        });
        let other = |phrase| Explanation { phrase, is_link: false };
        flag.map(other)
            .into_iter()
            .chain(known)
            .chain(variables.map(other))
            .take(MOST_CAUSES)
            .collect()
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

fn bound(yardstick: &Yardstick, reading: &Reading) -> Bound {
    let metric = yardstick.metric;
    let limits = yardstick.ceiling.zip(reading.ceiling);
    let has_worse_limit = limits.is_some_and(|(usual, own)| metric.worsening(usual, own) > 0.1);
    match (metric.unit(), metric.about.better) {
        ("GB/s", _) if yardstick.median <= FASTEST_LINK => Bound::Link,
        (_, Some(Better::Higher)) => Bound::Gpu,
        // The floor of a copy's time is worked out from its link.
        _ if has_worse_limit => Bound::Link,
        ("ns", _) => Bound::Processor,
        ("us", _) if yardstick.median < LONGEST_CALL => Bound::Processor,
        _ => Bound::Unknown,
    }
}
