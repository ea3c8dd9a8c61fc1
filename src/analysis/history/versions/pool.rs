//! One result over the runs of a version, as its table and its chart show it.

use crate::analysis::group::group_by;
use crate::bundle::Status;
use crate::stats::median;
use crate::store::{Definition, Reading, Record};

pub struct Pooled<'a> {
    /// That of the newest run in which the result worked. Figures of other methods are left out.
    pub metric: &'a Definition,
    /// The median of each run, and of each of their rounds.
    pub figures: Vec<f64>,
    pub rounds: Vec<f64>,
    pub failed_runs: usize,
    /// The runs that did not skip it.
    pub tried_runs: usize,
}

/// Every result of `runs`, which are oldest first.
pub fn pool<'a>(runs: &[&'a Record]) -> Vec<Pooled<'a>> {
    let results = runs.iter().flat_map(|run| &run.results);
    let by_id = group_by(results, |(metric, _)| metric.id.as_str());
    by_id.into_iter().map(|(_, results)| Pooled::new(&results)).collect()
}

impl<'a> Pooled<'a> {
    /// The result with this id over `runs`, if any has it.
    pub fn of(runs: &[&'a Record], id: &str) -> Option<Self> {
        let results: Vec<_> = runs.iter().filter_map(|run| run.find(id)).collect();
        (!results.is_empty()).then(|| Self::new(&results))
    }

    fn new(results: &[&'a (Definition, Reading)]) -> Self {
        let with = |status| results.iter().copied().filter(move |(_, it)| it.status == status);
        let (metric, _) = with(Status::Ok).next_back().unwrap_or(results[results.len() - 1]);
        let alike = || with(Status::Ok).filter_map(|(own, it)| Some((own.factor_to(metric)?, it)));
        Self {
            metric,
            figures: alike().filter_map(|(scale, it)| Some(scale * median(&it.medians)?)).collect(),
            rounds: alike()
                .flat_map(|(scale, it)| it.medians.iter().map(move |round| scale * round))
                .collect(),
            failed_runs: with(Status::Failed).count(),
            tried_runs: results.len() - with(Status::Skipped).count(),
        }
    }
}
