//! The part of `diff`'s gate that depends on how the runs were named, and on the runs around them.

use anyhow::Result;

use super::scope::Scope;
use super::select::{Companion, Selector};
use crate::analysis::compare::{Comparison, Gate, compare};
use crate::analysis::{label, series};
use crate::bundle::{Bundle, Status};

pub struct Request<'a> {
    /// One or two.
    pub names: &'a [String],
    /// The baseline and the candidate.
    pub runs: &'a [Bundle],
    /// The other runs that one name stood for.
    pub between: Vec<Bundle>,
    pub scope: &'a Scope,
}

/// Keeps the gate from passing unless it judged all that the user meant, and adds a warning for each
/// run that is not shown and does not pass.
pub fn widen(comparison: &mut Comparison, request: Request, selector: &Selector) -> Result<()> {
    let Request { names, runs, between, scope } = request;
    let ([baseline, candidate], Some(name)) = (runs, names.last()) else { return Ok(()) };
    let doubts = names
        .iter()
        .rev()
        .zip([candidate, baseline])
        .filter_map(|(name, run)| selector.doubt(name, run));
    let idle = scope
        .idle_filters(runs)
        .into_iter()
        .map(|glob| format!("the filter `{glob}` matches no result"));
    let mut gate =
        doubts.chain(idle).map(Gate::CannotJudge).fold(comparison.gate.clone(), Gate::and);

    let variants = between.into_iter().filter(|run| series::alternated(baseline, run));
    let variants =
        variants.map(|candidate| Companion { baseline: Some(baseline.clone()), candidate });
    let mut companions: Vec<Companion> =
        variants.chain(selector.companions(name, baseline, candidate)?).collect();
    companions.sort_by(|a, b| a.candidate.id.cmp(&b.candidate.id));
    companions.dedup_by(|a, b| a.candidate.id == b.candidate.id);
    for companion in &companions {
        let (own, finding) = judge(companion, scope, comparison.smallest_change);
        let run = &companion.candidate;
        let gpu = run.device.index.map(|index| format!(", GPU {index}")).unwrap_or_default();
        let which = format!("{} ({}{gpu})", run.id.escape_debug(), label::run(run));
        let own = match own {
            Gate::Passed => Gate::Passed,
            Gate::Failed => {
                comparison.warnings.push(format!(
                    "{which} was measured with the candidate, and fails the gate. {finding}"
                ));
                Gate::Failed
            }
            Gate::CannotJudge(why) => Gate::CannotJudge(format!("for {which}, {why}")),
        };
        gate = gate.and(own);
    }
    comparison.gate = gate;
    Ok(())
}

fn judge(
    Companion { baseline, candidate }: &Companion,
    scope: &Scope,
    smallest_change: f64,
) -> (Gate, String) {
    let is_shown = scope.matcher();
    let Some(baseline) = baseline else {
        let failed = candidate
            .results
            .iter()
            .find(|result| result.status == Status::Failed && is_shown(&result.id()));
        return match failed {
            Some(failed) => (Gate::Failed, format!("{} fails.", label::result(failed))),
            None => (Gate::CannotJudge("no earlier run is in its series".into()), String::new()),
        };
    };
    let mut comparison = compare(baseline, candidate, smallest_change);
    comparison.narrow(baseline, candidate, is_shown);
    (comparison.gate, comparison.headline)
}
