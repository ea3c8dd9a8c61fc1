//! Findings, charts and tables for any suite that shares one piece of work among several threads.

use crate::analysis::derived::Derived;
use crate::analysis::group::group_by;
use crate::bundle::Bundle;
use crate::bundle::figure::Figure;
use crate::chart::plan::shapes::Sweep;
use crate::chart::plan::{Entry, Planned, Pool, names};
use crate::environment::affinity;
use crate::stats::thresholds::ALIKE;
use crate::table::{Cell, Table};
use crate::units::percent;
use crate::wording::findings::{Finding, times};
use crate::wording::label;

/// The params that count the threads among which a piece of work is shared.
const THREAD_PARAMS: [&str; 2] = ["threads", "sim_threads"];

const AXES: [(&str, &str); 2] = [("threads", "host threads"), ("sim_threads", "simulator threads")];

pub fn charts(pool: &mut Pool) -> Vec<Planned> {
    let mut charts = Vec::new();
    for (x, threads) in AXES {
        let times = pool.take(|result| {
            result.unit.as_deref() == Some("us")
                && result.params.get(x).is_some_and(|count| count.as_number().is_some())
        });
        let line = |entry: &Entry| {
            let name = entry.result.name.replace('_', " ");
            match names::params_without(entry.result, &[x]) {
                others if others.is_empty() => name,
                others => format!("{name}, {others}"),
            }
        };
        let mut speed_ups = Vec::new();
        for (_, kernel) in group_by(&times, |entry| line(entry)) {
            let Some(alone) = kernel.iter().find(|entry| entry.number(x) == Some(1.0)) else {
                continue;
            };
            speed_ups.extend(
                kernel.iter().map(|entry| entry.inverted(|run| Some(alone.spread(run)?.value))),
            );
        }
        let title = format!("Speed-up by {threads}");
        let sweep = Sweep { title, x, derived: Some("speed-up"), ideal: true, line: &line };
        charts.extend(sweep.charts(&speed_ups, pool.runs));
        let sweep = Sweep {
            title: format!("Wall time by {threads}"),
            derived: None,
            ideal: false,
            ..sweep
        };
        charts.extend(sweep.charts(&times, pool.runs));
    }
    charts
}

pub fn tables(run: &Bundle, figures: &[Figure]) -> Vec<Table> {
    let derived = Derived::of(run);
    THREAD_PARAMS.map(|param| table(figures, param, &derived)).into()
}

fn table(figures: &[Figure], param: &str, derived: &Derived) -> Table {
    let row = |figure: &Figure| {
        Some(vec![
            Cell::new(names::title(figure.result))
                .note(names::params_without(figure.result, &[param])),
            Cell::new(figure.text(param)?),
            Cell::new(figure.quantity()),
            Cell::ratio(speed_up(derived, figure)),
            Cell::new(efficiency(derived, figure).map(percent).unwrap_or_default()),
        ])
    };
    Table::default()
        .caption("A lower time and a higher speed-up are better")
        .text(["Work"])
        .numbers(["Threads", "Wall time", "Speed-up", "Efficiency"])
        .rows(figures.iter().filter_map(row))
        .folded(format!("Wall time, speed-up and efficiency by {}", names::axis(param)))
}

/// `threads` is what a sentence calls those that `param` counts. `kernels` holds each result's
/// name, and what a sentence calls it.
pub fn on_threads(
    run: &Bundle,
    suite: &str,
    param: &str,
    threads: &str,
    kernels: &[(&str, &str)],
) -> Option<Finding> {
    let derived = Derived::of(run);
    // Threads that outnumber the processors wait for one, which says nothing about scaling.
    let processors = affinity::recorded_processor_count(&run.environment);
    let has_processors = |threads: f64| processors.is_none_or(|count| threads <= count as f64);
    let mut is_cut_short = false;
    let mut clauses = Vec::new();
    for (name, title) in kernels {
        let figures = Figure::named(run, suite, name).into_iter();
        let mut curve: Vec<_> =
            figures.filter_map(|f| Some((f.number(param)?, speed_up(&derived, &f)?))).collect();
        curve.sort_by(|a, b| a.0.total_cmp(&b.0));
        let judged = curve.partition_point(|point| has_processors(point.0));
        is_cut_short |= judged < curve.len();
        clauses.extend(describe_curve(&curve[..judged]).map(|shape| format!("{title} {shape}")));
    }
    let mut sentences = Vec::new();
    if !clauses.is_empty() {
        sentences.push(format!("With more {threads}, {}.", label::list(&clauses)));
    }
    if let Some(count) = processors.filter(|_| is_cut_short) {
        sentences.push(format!(
            "Counts of {threads} above {count} are not judged, because the run had only {}.",
            label::count(count, "processor")
        ));
    }
    (!sentences.is_empty()).then(|| Finding::new(suite, sentences.join(" ")))
}

/// Describes a curve of threads and speed-ups. Scaling stops at the fewest threads whose speed-up
/// is within `ALIKE` of the best.
fn describe_curve(curve: &[(f64, f64)]) -> Option<String> {
    let (most_threads, _) = curve.last().filter(|_| curve.len() > 1)?;
    let best = curve.iter().map(|point| point.1).reduce(f64::max)?;
    let (threads, speed_up) = curve.iter().find(|point| point.1 * ALIKE > best)?;
    Some(if best < ALIKE {
        "gains nothing".into()
    } else if threads == most_threads {
        format!("still gains at {threads} ({} as fast)", times(*speed_up))
    } else {
        format!("stops gaining at {threads} ({} as fast)", times(*speed_up))
    })
}

/// How many times as fast as on one thread.
fn speed_up(derived: &Derived, figure: &Figure) -> Option<f64> {
    let alone = THREAD_PARAMS.iter().find_map(|param| derived.sibling(figure, param, "1"))?;
    Some(alone.value / figure.value)
}

/// The speed-up for each thread: 1 is ideal.
fn efficiency(derived: &Derived, figure: &Figure) -> Option<f64> {
    let threads = THREAD_PARAMS.iter().find_map(|param| figure.number(param))?;
    Some(speed_up(derived, figure)? / threads).filter(|efficiency| efficiency.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{run, time};

    #[test]
    fn speed_up_is_against_one_thread_on_the_same_work() {
        let run = run([
            time("scaling/add n=8 threads=1", 1.0),
            time("scaling/add n=64 threads=1", 90.0),
            time("scaling/add n=64 threads=4", 30.0),
        ]);
        let derived = Derived::of(&run);
        let four = Figure::named(&run, "scaling", "add")[2];
        assert_eq!(
            (speed_up(&derived, &four), efficiency(&derived, &four)),
            (Some(3.0), Some(0.75))
        );
    }
}
