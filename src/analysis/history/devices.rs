//! The models of device side by side: what is typical of each, and which one leads.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use super::archive::{Archive, latest};
use crate::analysis::group::group_by;
use crate::bundle::figure::is_timed;
use crate::bundle::{SourceKind, Status};
use crate::catalog;
use crate::store::series::DeviceIdentity;
use crate::store::{Definition, Reading, Record};

/// One model of device, or for imported figures one model as one tool measured it.
pub struct Model<'a> {
    /// The latest run of each GPU whose figures count, oldest first.
    pub runs: Vec<&'a Record>,
    /// All its GPUs, also those that have made only lesser runs than others.
    pub gpus: usize,
    /// For each metric, the reading of the median GPU, so that one faulty card changes nothing.
    pub typical: IndexMap<&'a Definition, &'a Reading>,
    /// Where a model has two GPUs in the middle, `typical` has the better and this has the worse.
    lower_median: HashMap<&'a Definition, &'a Reading>,
    /// By id, on how many of its GPUs a case fails.
    pub failures: IndexMap<&'a str, (&'a Definition, usize)>,
}

/// A model whose every round is better than every round of all others, by a change that matters.
pub struct Lead<'a> {
    /// The model's position.
    pub model: usize,
    pub metric: &'a Definition,
    pub value: f64,
    pub next_best: f64,
}

/// The models that have runs of this kind. Runs of a user's own program stand for no model.
pub fn models<'a>(archive: &Archive<'a>, kind: SourceKind) -> Vec<Model<'a>> {
    let mut runs = archive.records();
    runs.retain(|run| run.head.source.kind == kind && run.head.run.program.is_empty());
    if kind == SourceKind::Measured && runs.iter().any(|run| run.head.device.name.is_some()) {
        runs.retain(|run| run.head.device.name.is_some());
    }
    let models = group_by(runs, |run| {
        let source = &run.head.source;
        let tool = (kind == SourceKind::Imported).then_some((&source.tool, &source.url));
        (DeviceIdentity::of(&run.head.device), tool)
    });
    models.into_iter().map(|(_, runs)| Model::new(runs)).collect()
}

impl<'a> Model<'a> {
    fn new(all: Vec<&'a Record>) -> Self {
        // A later variant of an experiment may have been slowed on purpose.
        let merit = |run: &Record| {
            let variant = run.head.experiment.as_ref().map(|experiment| experiment.index);
            let is_plain_and_full = variant.is_none() && run.head.is_full();
            (is_plain_and_full, variant.is_none_or(|index| index == 0), is_timed(&run.head))
        };
        let best = all.iter().copied().max_set_by_key(|run| merit(run));
        let gpus = group_by(best, |run| gpu(run));
        let runs = gpus.into_iter().filter_map(|(_, runs)| latest(runs.iter().copied()));
        let runs = runs.sorted_by_key(|run| run.head.started).collect_vec();

        let results = runs.iter().flat_map(|run| &run.results);
        let measured = results.filter(|(_, reading)| reading.value.is_some());
        let median_gpu =
            |(metric, mut results): (&'a Definition, Vec<&'a (Definition, Reading)>)| {
                let badness = |reading: &Reading| metric.sign() * reading.value.unwrap_or_default();
                results.sort_by(|a, b| badness(&a.1).total_cmp(&badness(&b.1)));
                (
                    (metric, &results[(results.len() - 1) / 2].1),
                    (metric, &results[results.len() / 2].1),
                )
            };
        let (typical, lower_median) =
            group_by(measured, |(metric, _)| metric).into_iter().map(median_gpu).unzip();
        let by_gpu = group_by(all, |run| gpu(run));
        let mut failures = IndexMap::new();
        for metric in by_gpu.iter().flat_map(|(_, runs)| failing(runs)) {
            failures.entry(metric.id.as_str()).or_insert((metric, 0)).1 += 1;
        }
        Self { runs, gpus: by_gpu.len(), typical, lower_median, failures }
    }

    pub fn newest(&self) -> &'a Record {
        self.runs[self.runs.len() - 1]
    }
}

fn gpu(run: &Record) -> (&Option<String>, &Option<String>) {
    (&run.head.host, &run.head.device.pci_address)
}

/// The cases that failed when one GPU last tried them, in its latest full run or since.
fn failing<'a>(runs: &[&'a Record]) -> Vec<&'a Definition> {
    let is_plain = |run: &&Record| run.head.experiment.as_ref().is_none_or(|it| it.index == 0);
    let latest_first = runs.iter().rev().copied().filter(is_plain);
    let recent = latest_first.take_while_inclusive(|run| !run.head.is_full());
    let results = recent.flat_map(|run| &run.results);
    let tried = results.filter(|(_, reading)| reading.status != Status::Skipped);
    let last_tries = tried.unique_by(|(metric, _)| &metric.id);
    last_tries.filter(|(_, it)| it.status == Status::Failed).map(|(metric, _)| metric).collect()
}

/// The headline figures of any of `models`.
pub fn headline<'a>(models: &[Model<'a>]) -> Vec<&'a Definition> {
    let runs = models.iter().flat_map(|model| &model.runs);
    runs.flat_map(|run| run.headline()).map(|(metric, _)| metric).unique().collect()
}

/// The headline figures of GPUs that every model has, so that none can lead by another's absence.
pub fn contested<'a>(models: &[Model<'a>]) -> Vec<&'a Definition> {
    let mut metrics = headline(models);
    metrics.retain(|metric| {
        metric.about.better.is_some()
            && !catalog::is_control(&metric.about.suite)
            && models.iter().all(|model| model.typical.contains_key(metric))
    });
    metrics
}

/// The leads of each of the models that lead in the most of the [`contested`] figures.
pub fn leaders<'a>(models: &[Model<'a>], smallest_change: f64) -> Vec<Vec<Lead<'a>>> {
    let leads = contested(models).into_iter().filter_map(|metric| Lead::of(models, metric));
    let leads = leads.filter(|lead| lead.size() > smallest_change.ln_1p());
    let by_model: HashMap<usize, Vec<Lead>> = leads.into_group_map_by(|lead| lead.model);
    by_model.into_values().sorted_by_key(|leads| leads[0].model).max_set_by_key(Vec::len)
}

impl<'a> Lead<'a> {
    fn of(models: &[Model<'a>], metric: &'a Definition) -> Option<Self> {
        let readings = models.iter().map(|model| model.typical[metric]).enumerate();
        let badness = |value: &f64| metric.sign() * value;
        let mut ranked = readings.filter_map(|(at, r)| Some((at, r, r.value?))).collect_vec();
        ranked.sort_by(|a, b| badness(&a.2).total_cmp(&badness(&b.2)));
        let ((model, best, value), others) = ranked.split_first()?;
        let rounds = best.medians.iter().chain(&models[*model].lower_median[metric].medians);
        let worst_round = rounds.map(badness).reduce(f64::max)?;
        let mut other_rounds = others.iter().flat_map(|(_, reading, _)| &reading.medians);
        let lead = Self { model: *model, metric, value: *value, next_best: others.first()?.2 };
        other_rounds.all(|round| badness(round) > worst_round).then_some(lead)
    }

    /// As a logarithm.
    pub fn size(&self) -> f64 {
        self.metric.worsening(self.value, self.next_best)
    }
}
