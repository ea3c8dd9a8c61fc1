//! The part of `diff`'s gate that depends on how the runs were named, and on the runs around them.

use anyhow::Result;
use itertools::Itertools;

use super::scope::Scope;
use super::select::{Companion, Selector};
use crate::analysis::compare::{Comparison, Gate, Row, Verdict, compare};
use crate::analysis::group::group_by;
use crate::bundle::{Bundle, Status};
use crate::store::series::{self, SeriesKey};
use crate::wording::label;

pub struct Request<'a> {
    /// One or two.
    pub names: &'a [String],
    /// The baseline and the candidate.
    pub runs: &'a [Bundle],
    /// The other runs that one name stood for.
    pub between: Vec<Bundle>,
    pub scope: &'a Scope,
}

/// Keeps the gate from passing unless it judged all that the user meant. A run that is not shown and
/// fails gets a warning, and leads the headline. Returns the failing rows of such runs.
pub fn widen(
    comparison: &mut Comparison,
    request: Request,
    selector: &Selector,
) -> Result<Vec<Row>> {
    let Request { names, runs, between, scope } = request;
    let ([baseline, candidate], Some(name)) = (runs, names.last()) else { return Ok(Vec::new()) };
    let doubts = names
        .iter()
        .rev()
        .zip([candidate, baseline])
        .filter_map(|(name, run)| selector.doubt(name, run));
    let idle = scope
        .idle_filters(runs)
        .into_iter()
        .map(|glob| format!("the filter `{glob}` matches no result"));
    let lost = selector
        .lost_gpu(name, baseline, candidate)
        .map(|run| format!("the GPU of {} was not measured with the candidate", describe(run)));
    let mut gate = doubts
        .chain(idle)
        .chain(lost)
        .map(Gate::CannotJudge)
        .fold(comparison.gate.clone(), Gate::and);

    let companions = in_file(baseline, &between, candidate)
        .into_iter()
        .chain(selector.companions(name, baseline, candidate)?);
    let mut failing = Vec::new();
    for companion in companions.unique_by(|companion| companion.candidate.id.clone()) {
        let which = describe(&companion.candidate);
        let (own, finding, rows) = judge(&companion, scope, comparison.smallest_change);
        if own == Gate::Failed {
            comparison.warnings.push(format!(
                "{which} was measured with the candidate, and fails the gate. {finding}"
            ));
            if gate != Gate::Failed {
                comparison.headline = format!(
                    "{which} fails the gate. In the two runs that are shown: {}",
                    comparison.headline
                );
            }
        }
        failing.extend(
            rows.into_iter()
                .map(|row| Row { id: format!("{} in {}", row.id, companion.candidate.id), ..row }),
        );
        gate = gate.and(match own {
            Gate::CannotJudge(why) => Gate::CannotJudge(format!("for {which}, {why}")),
            other => other,
        });
    }
    comparison.gate = gate;
    Ok(failing)
}

fn describe(run: &Bundle) -> String {
    let gpu = run.device.index.map(|index| format!(", GPU {index}")).unwrap_or_default();
    format!("{} ({}{gpu})", run.id.escape_debug(), label::run(run))
}

/// Among a file's runs: each middle variant against the first, and each GPU's last run against its first.
fn in_file(first: &Bundle, between: &[Bundle], last: &Bundle) -> Vec<Companion> {
    let variants =
        between.iter().filter(|run| series::alternated(first, run)).map(|run| (first, run));
    let gpus = group_by([first].into_iter().chain(between).chain([last]), |run| SeriesKey::of(run));
    let gpus = gpus
        .into_iter()
        .filter(|(series, runs)| series.is_some() && runs.len() > 1)
        .map(|(_, runs)| (runs[0], runs[runs.len() - 1]));
    let others = variants.chain(gpus).filter(|(a, b)| (&a.id, &b.id) != (&first.id, &last.id));
    others.map(|(a, b)| Companion { baseline: Some(a.clone()), candidate: b.clone() }).collect()
}

/// Its gate, its headline and the rows that fail.
fn judge(
    Companion { baseline, candidate }: &Companion,
    scope: &Scope,
    smallest_change: f64,
) -> (Gate, String, Vec<Row>) {
    let is_shown = scope.matcher();
    let Some(baseline) = baseline else {
        let failed = candidate
            .results
            .iter()
            .find(|result| result.status == Status::Failed && is_shown(&result.id()));
        return match failed {
            Some(failed) => (
                Gate::Failed,
                format!("{} fails.", label::result(failed)),
                vec![Row { is_new_failure: true, ..Row::new(&failed.id(), Verdict::Added) }],
            ),
            None => (
                Gate::CannotJudge("no earlier run is in its series".into()),
                String::new(),
                Vec::new(),
            ),
        };
    };
    let mut comparison = compare(baseline, candidate, smallest_change);
    comparison.narrow(baseline, candidate, is_shown);
    comparison.rows.retain(Row::fails_gate);
    (comparison.gate, comparison.headline, comparison.rows)
}
