//! What is checked after a run's first round. A command's libraries and figures are known only once it
//! has run, and may show that more rounds would be wasted.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use super::assemble::{self, Participant};
use super::observer::{Notice, Observer};
use super::program::Program;
use super::protocol::Outcome;
use super::request::Request;
use crate::bundle::{Doubt, Measurement, Status};
use crate::figures::{OWN_RESULTS, PEAK_GPU_MEMORY, SAME_ANSWER, SUITE, WALL_TIME};

pub fn check(request: &Request, sides: &mut [Participant], observer: &dyn Observer) -> Result<()> {
    let warn = |text| observer.notice(Notice::Warning(text));
    for side in sides.iter() {
        for doubt in side.executor.doubts() {
            let is_other = matches!(doubt, Doubt::OtherRuntime { .. } | Doubt::MixedRuntime { .. });
            if is_other && request.needs_chosen_runtime {
                return Err(doubt.into());
            }
            warn(doubt.to_string());
        }
        side.executor.notes().into_iter().for_each(warn);
    }
    for (first, second) in assemble::identical_variants(sides) {
        warn(format!("the variants `{first}` and `{second}` turn out to be the same"));
    }
    let Some(program) = &request.program else { return Ok(()) };
    fail_dropped_results(sides);
    check_figures(request, program, sides, warn)
}

/// Fails the results that the baseline's output has and another variant's lacks. A variant that gives
/// other results in their place has only changed the command's parameters.
fn fail_dropped_results(sides: &mut [Participant]) {
    let is_printed =
        |result: &&Measurement| result.suite != SUITE || result.name != PEAK_GPU_MEMORY;
    let ids = |side: &Participant| {
        side.collector.results().filter(is_printed).map(Measurement::id).collect::<HashSet<_>>()
    };
    let Some((baseline, others)) = sides.split_first_mut() else { return };
    let baseline_ids = ids(baseline);
    for side in others {
        let own = ids(side);
        if !own.is_subset(&baseline_ids) {
            continue;
        }
        let ended =
            side.collector.results().find(|it| it.name == WALL_TIME && it.status != Status::Ok);
        let is_skipped = ended.is_some_and(|result| result.status == Status::Skipped);
        let reason = ended.and_then(|result| result.reason.clone());
        let reason = reason.unwrap_or_else(|| "the command's output lacks it".into());
        let outcome = if is_skipped { Outcome::Skipped } else { Outcome::Failed };
        for result in
            baseline.collector.results().filter(is_printed).filter(|it| !own.contains(&it.id()))
        {
            side.collector.add(result.clone());
            side.collector.end(&result.id(), outcome(reason.clone()));
        }
    }
}

fn check_figures(
    request: &Request,
    program: &Program,
    sides: &[Participant],
    warn: impl Fn(String),
) -> Result<()> {
    let works = |side: &Participant, id: &str| side.collector.working_ids().any(|own| own == id);
    let wall_time = program.result(WALL_TIME).id();
    let ran: Vec<&Participant> = sides.iter().filter(|side| works(side, &wall_time)).collect();
    if ran.is_empty() {
        return Ok(());
    }
    let selection = &request.selection;
    for figure in program.figures().filter(|figure| selection.includes(figure)) {
        let has_matched = ran.iter().any(|side| side.executor.has_matched(&figure.name));
        ensure!(has_matched, "--metric {} gave no figure in the first round", figure.name);
    }
    let has_answer = ran.iter().any(|side| side.executor.answer().is_some());
    let checks_answer = program.constants().any(|result| result.name == SAME_ANSWER);
    ensure!(has_answer || !checks_answer, "--same found no answer in the first round");

    let results = || ran.iter().flat_map(|side| side.collector.results());
    ensure!(
        results().any(|result| selection.includes(result)),
        "no --filter matches a figure of this command: their ids are like {wall_time}"
    );
    for filter in selection.unmatched_filters(results()) {
        warn(format!("the filter `{filter}` matches no figure"));
    }
    let is_own =
        |result: &Measurement| result.suite == SUITE && OWN_RESULTS.contains(&&*result.name);
    if !selection.is_narrowed() && results().all(is_own) {
        warn("only the wall time is measured, and the memory: --metric says where the output has a figure".into());
    }
    Ok(())
}
