//! GPUs that fall behind the others of their model, or behind what their link could do.

use super::model::{Evidence, Occurrence};
use crate::analysis::history::Series;
use crate::analysis::history::fleet::{Fleet, Link, Member};
use crate::bundle::Status;
use crate::store::Record;

pub fn find<'a>(fleet: &Fleet<'a>) -> Vec<Occurrence<'a>> {
    fleet.members.iter().flat_map(|member| of_member(fleet, member)).collect()
}

fn of_member<'a>(fleet: &Fleet<'a>, member: &Member<'a>) -> Vec<Occurrence<'a>> {
    let series = member.series;
    let mut occurrences = Vec::new();
    for shortfall in &member.shortfalls {
        let figure = &fleet.figures[shortfall.figure];
        let first = first_run(series, |run| {
            run.reading(figure.metric).is_some_and(|reading| figure.is_missed_by(reading))
        });
        let evidence = Evidence::Slow {
            value: shortfall.value,
            fleet: figure.median,
            causes: shortfall.causes.clone(),
        };
        occurrences.push(Occurrence::of_result(series, figure.metric, first, evidence));
    }
    for (metric, reading) in &member.skips {
        let status = |run: &Record| run.find(&metric.id).map(|(_, reading)| reading.status);
        // A case that it once ran has vanished or is broken, which is the better description.
        if series.runs.iter().rev().filter_map(|run| status(run)).all(|it| it == Status::Skipped) {
            let first = first_run(series, |run| status(run).is_some());
            let evidence = Evidence::SkippedHere { reason: reading.reason.as_deref() };
            occurrences.push(Occurrence::of_result(series, metric, first, evidence));
        }
    }
    let link = Link::of(&series.latest.head);
    let mut causes = member.shortfalls.iter().flat_map(|shortfall| &shortfall.causes);
    let is_named = causes.any(|cause| cause.is_link());
    let is_checked = series.is_gpu() && !is_named;
    if let Some(expected) = fleet.link.filter(|&it| is_checked && link.is_slower_than(it)) {
        occurrences.push(Occurrence {
            first_run: Some(first_run(series, |run| Link::of(&run.head) == link)),
            ..Occurrence::of_gpu(series, Evidence::SlowLink { link, expected })
        });
    }
    occurrences
}

/// The first of the unbroken line of runs, up to the latest, that `shows` the problem.
fn first_run<'a>(series: &Series<'a>, shows: impl Fn(&Record) -> bool) -> &'a Record {
    let latest_first = series.history.runs.iter().rev().copied();
    let from_latest = latest_first.skip_while(|run| !std::ptr::eq(*run, series.latest));
    from_latest.take_while(|run| shows(run)).last().unwrap_or(series.latest)
}
