//! What is kept of a run once its samples are dropped.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

use crate::analysis::compare::{Comparison, Statistic, compare_summaries};
use crate::bundle::figure::headline_figures;
use crate::bundle::summary::{Cores, Summary};
use crate::bundle::{Better, Bundle, FlagKind, Measurement, Status};
use crate::stats::median;
use crate::units;

pub struct Record {
    /// The bundle without its results.
    pub head: Bundle,
    pub results: Results,
    /// The positions in `results` of the headline figures.
    pub headline: Vec<usize>,
    /// The positions in `results`, sorted by id. Most records are never searched.
    by_id: OnceLock<Vec<usize>>,
}

/// Most commands need the results of only a few runs, so they are read when first used.
pub struct Results(LazyLock<Vec<(Definition, Reading)>, Box<ReadResults>>);

type ReadResults = dyn FnOnce() -> Vec<(Definition, Reading)> + Send;

impl Results {
    pub fn later(read: impl FnOnce() -> Vec<(Definition, Reading)> + Send + 'static) -> Self {
        Self(LazyLock::new(Box::new(read)))
    }
}

impl Deref for Results {
    type Target = [(Definition, Reading)];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a> IntoIterator for &'a Results {
    type Item = &'a (Definition, Reading);
    type IntoIter = std::slice::Iter<'a, (Definition, Reading)>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// What a result measures, and by which method. Runs share one copy through a [`Catalogue`], and two
/// are equal if they are the same copy.
#[derive(Clone, Debug)]
pub struct Definition(Arc<Description>);

#[derive(Debug)]
pub struct Description {
    pub id: String,
    /// Holds only the suite, name, params, unit, direction and revision.
    pub about: Measurement,
}

/// The outcome of a result in one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reading {
    pub status: Status,
    /// The median of `medians`, if the result worked and that is positive.
    pub value: Option<f64>,
    pub medians: Vec<f64>,
    p99s: Vec<f64>,
    /// The medians and the p99s of the confirming rounds, which few results have.
    confirming: Option<Box<[Vec<f64>; 2]>>,
    pub cores: Option<Box<Cores>>,
    pub reason: Option<String>,
    pub ceiling: Option<f64>,
    pub target: Option<f64>,
    pub flag: Option<FlagKind>,
}

/// Every metric that has been seen, by id.
#[derive(Default)]
pub struct Catalogue(Mutex<HashMap<String, Vec<Definition>>>);

impl Catalogue {
    /// The same id in another unit, direction or revision is another metric.
    pub fn metric(&self, result: &Measurement) -> Definition {
        let id = result.id();
        let is_same = |Measurement { unit, better, revision, .. }: &Measurement| {
            *unit == result.unit
                && *better == result.better
                && revision.unwrap_or(1) == result.revision.unwrap_or(1)
        };
        let mut metrics = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = metrics.get(&id).into_iter().flatten().find(|m| is_same(&m.about)) {
            return known.clone();
        }
        let about = Measurement {
            params: result.params.clone(),
            unit: result.unit.clone(),
            better: result.better,
            revision: result.revision.filter(|&revision| revision != 1),
            ..Measurement::new(&result.suite, &result.name)
        };
        let metric = Definition(Arc::new(Description { id: id.clone(), about }));
        metrics.entry(id).or_default().push(metric.clone());
        metric
    }
}

impl Record {
    pub fn new(bundle: Bundle, catalogue: &Catalogue) -> Self {
        let position =
            |wanted| bundle.results.iter().position(|result| std::ptr::eq(result, wanted));
        let headline =
            headline_figures(&bundle).iter().filter_map(|f| position(f.result)).collect();
        let results = Self::results_of(&bundle, catalogue);
        let head = Bundle { results: Vec::new(), ..bundle };
        Self::from_parts(head, Results::later(|| results), headline)
    }

    pub(super) fn results_of(bundle: &Bundle, catalogue: &Catalogue) -> Vec<(Definition, Reading)> {
        bundle.results.iter().map(|it| (catalogue.metric(it), Reading::of(it))).collect()
    }

    pub(super) fn from_parts(head: Bundle, results: Results, headline: Vec<usize>) -> Self {
        Self { head, results, headline, by_id: OnceLock::new() }
    }

    /// The result with this id, whatever its unit or revision.
    pub fn find(&self, id: &str) -> Option<&(Definition, Reading)> {
        let id_at = |&position: &usize| self.results[position].0.id.as_str();
        let by_id = self.by_id.get_or_init(|| {
            let mut positions: Vec<usize> = (0..self.results.len()).collect();
            positions.sort_by_key(id_at);
            positions
        });
        Some(&self.results[by_id[by_id.binary_search_by_key(&id, id_at).ok()?]])
    }

    pub fn reading(&self, metric: &Definition) -> Option<&Reading> {
        self.find(&metric.id).filter(|(own, _)| own == metric).map(|(_, reading)| reading)
    }

    pub fn headline(&self) -> impl Iterator<Item = &(Definition, Reading)> {
        self.headline.iter().filter_map(|&position| self.results.get(position))
    }

    pub fn summaries(&self) -> Vec<Summary> {
        self.results.iter().map(|(metric, reading)| reading.summary(metric)).collect()
    }

    pub fn compare_to(&self, baseline: &Self, smallest_change: f64) -> Comparison {
        compare_summaries(
            (&baseline.head, &baseline.summaries()),
            (&self.head, &self.summaries()),
            smallest_change,
        )
    }
}

impl Reading {
    fn of(result: &Measurement) -> Self {
        let summary = Summary::of(result);
        let is_confirmed = !summary.confirming_medians.is_empty();
        Self {
            status: summary.status,
            value: usable_median(&summary.medians).filter(|_| summary.status == Status::Ok),
            medians: summary.medians,
            p99s: summary.p99s,
            confirming: is_confirmed
                .then(|| Box::new([summary.confirming_medians, summary.confirming_p99s])),
            cores: summary.cores,
            reason: summary.reason,
            ceiling: result.ceiling,
            target: result.target,
            flag: result.doubtful_flag(),
        }
    }

    /// The value of this statistic in each round.
    pub fn rounds(&self, statistic: Statistic) -> &[f64] {
        match statistic {
            Statistic::Median => &self.medians,
            Statistic::P99 => &self.p99s,
        }
    }

    pub fn confirming_rounds(&self, statistic: Statistic) -> &[f64] {
        self.confirming.as_deref().map_or(&[], |[medians, p99s]| match statistic {
            Statistic::Median => medians,
            Statistic::P99 => p99s,
        })
    }

    /// The median over the rounds of this statistic, if the result worked and that is positive.
    pub fn figure(&self, statistic: Statistic) -> Option<f64> {
        match statistic {
            Statistic::Median => self.value,
            Statistic::P99 => self.value.and_then(|_| usable_median(&self.p99s)),
        }
    }

    pub fn summary(&self, metric: &Definition) -> Summary {
        let [confirming_medians, confirming_p99s] =
            self.confirming.as_deref().cloned().unwrap_or_default();
        Summary {
            id: metric.id.clone(),
            unit: metric.about.unit.clone(),
            better: metric.about.better,
            revision: metric.about.revision,
            status: self.status,
            reason: self.reason.clone(),
            medians: self.medians.clone(),
            p99s: self.p99s.clone(),
            confirming_medians,
            confirming_p99s,
            cores: self.cores.clone(),
        }
    }

    /// The result with its limits, but with no samples.
    pub fn result(&self, metric: &Definition) -> Measurement {
        Measurement { ceiling: self.ceiling, target: self.target, ..metric.about.clone() }
    }
}

fn usable_median(rounds: &[f64]) -> Option<f64> {
    median(rounds).filter(|value| value.is_normal() && *value > 0.0)
}

impl Definition {
    /// Turns its figures into those of `other`, if both measure the same by the same method.
    pub fn factor_to(&self, other: &Self) -> Option<f64> {
        let [own, other] = [self, other]
            .map(|it| (&it.id, it.about.better, it.about.revision, it.about.unit.as_deref()));
        units::conversion(own.3, other.3)
            .filter(|_| (own.0, own.1, own.2) == (other.0, other.1, other.2))
    }

    /// 1 where a rise is for the worse, and -1 where it is for the better.
    pub fn sign(&self) -> f64 {
        if self.about.better == Some(Better::Higher) { -1.0 } else { 1.0 }
    }

    /// How much worse `value` is than `reference`, as a logarithm. It is negative if it is better.
    pub fn worsening(&self, reference: f64, value: f64) -> f64 {
        self.sign() * (value / reference).ln()
    }

    pub fn unit(&self) -> &str {
        self.about.unit.as_deref().unwrap_or_default()
    }
}

impl Deref for Definition {
    type Target = Description;

    fn deref(&self) -> &Description {
        &self.0
    }
}

impl PartialEq for Definition {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Definition {}

impl Hash for Definition {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}
