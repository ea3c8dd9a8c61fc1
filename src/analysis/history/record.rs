//! What is kept of a run once its samples are dropped.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::analysis::compare::{Comparison, Digest, compare_digests};
use crate::analysis::figure::headline_figures;
use crate::analysis::summary::median;
use crate::bundle::{Better, Bundle, FlagKind, Measurement, Status};

pub struct Record {
    /// The bundle, less its results.
    pub head: Bundle,
    pub results: Vec<(Metric, Reading)>,
    /// The positions in `results` of the figures that sum the run up.
    pub headline: Vec<usize>,
}

/// What a result is, as opposed to what it came to. Runs share one copy through a [`Catalogue`],
/// and two metrics are equal if they are the same copy.
#[derive(Clone, Debug)]
pub struct Metric(Arc<Description>);

#[derive(Debug)]
pub struct Description {
    pub id: String,
    /// Holds only the suite, name, params, unit and direction.
    pub about: Measurement,
}

/// What a result came to in one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reading {
    pub status: Status,
    /// The median of `medians`, if the result worked and that is positive.
    pub value: Option<f64>,
    pub medians: Vec<f64>,
    p99s: Vec<f64>,
    pub reason: Option<String>,
    pub ceiling: Option<f64>,
    pub target: Option<f64>,
    pub flag: Option<FlagKind>,
}

/// The same id in another unit or direction is another metric.
type MetricKey = (String, Option<String>, Option<bool>);

#[derive(Default)]
pub struct Catalogue(Mutex<HashMap<MetricKey, Metric>>);

impl Catalogue {
    pub fn metric(&self, result: &Measurement) -> Metric {
        let key = (result.id(), result.unit.clone(), result.better.map(|way| way == Better::Lower));
        let describe = |(id, ..): &MetricKey| {
            let (params, unit) = (result.params.clone(), result.unit.clone());
            let about = Measurement {
                params,
                unit,
                better: result.better,
                ..Measurement::new(&result.suite, &result.name)
            };
            Metric(Arc::new(Description { id: id.clone(), about }))
        };
        let mut metrics = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        metrics.entry(key).or_insert_with_key(describe).clone()
    }
}

impl Record {
    pub fn new(bundle: Bundle, catalogue: &Catalogue) -> Self {
        let position =
            |wanted| bundle.results.iter().position(|result| std::ptr::eq(result, wanted));
        let headline =
            headline_figures(&bundle).iter().filter_map(|f| position(f.result)).collect();
        let results =
            bundle.results.iter().map(|r| (catalogue.metric(r), Reading::of(r))).collect();
        Self { results, headline, head: Bundle { results: Vec::new(), ..bundle } }
    }

    pub fn reading(&self, metric: &Metric) -> Option<&Reading> {
        self.results.iter().find(|(other, _)| other == metric).map(|(_, reading)| reading)
    }

    pub fn headline(&self) -> impl Iterator<Item = &(Metric, Reading)> {
        self.headline.iter().map(|&position| &self.results[position])
    }

    /// The result with this id, without its samples.
    pub fn about(&self, id: &str) -> Option<&Measurement> {
        self.results.iter().find(|(metric, _)| metric.id == id).map(|(metric, _)| &metric.about)
    }

    pub fn digests(&self) -> Vec<Digest> {
        self.results.iter().map(|(metric, reading)| reading.digest(metric)).collect()
    }

    pub fn compare_to(&self, baseline: &Self, smallest_change: f64) -> Comparison {
        let (a, b) = (baseline.digests(), self.digests());
        compare_digests((&baseline.head, &a), (&self.head, &b), smallest_change)
    }
}

impl Reading {
    fn of(result: &Measurement) -> Self {
        let Digest { status, reason, medians, p99s, .. } = Digest::of(result);
        let value = median(&medians)
            .filter(|value| status == Status::Ok && value.is_normal() && *value > 0.0);
        let flag = result.flags.first().map(|flag| flag.kind);
        Self {
            status,
            value,
            medians,
            p99s,
            reason,
            ceiling: result.ceiling,
            target: result.target,
            flag,
        }
    }

    pub fn digest(&self, metric: &Metric) -> Digest {
        Digest {
            id: metric.id.clone(),
            unit: metric.about.unit.clone(),
            better: metric.about.better,
            status: self.status,
            reason: self.reason.clone(),
            medians: self.medians.clone(),
            p99s: self.p99s.clone(),
            ..Digest::default()
        }
    }

    /// The result with its limits, but with no samples.
    pub fn result(&self, metric: &Metric) -> Measurement {
        Measurement { ceiling: self.ceiling, target: self.target, ..metric.about.clone() }
    }
}

impl Metric {
    /// 1 where a rise is for the worse, and -1 where it is for the better.
    pub fn sign(&self) -> f64 {
        if self.about.better == Some(Better::Higher) { -1.0 } else { 1.0 }
    }

    pub fn unit(&self) -> &str {
        self.about.unit.as_deref().unwrap_or_default()
    }
}

impl Deref for Metric {
    type Target = Description;

    fn deref(&self) -> &Description {
        &self.0
    }
}

impl PartialEq for Metric {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Metric {}

impl Hash for Metric {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}
