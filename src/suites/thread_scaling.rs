//! Findings, charts and tables for any suite that shares one piece of work among several threads.

use crate::analysis::derived::Derived;
use crate::analysis::figure::Figure;
use crate::analysis::findings::{ALIKE, Finding, times};
use crate::analysis::group::group_by;
use crate::analysis::label;
use crate::bundle::Bundle;
use crate::chart::plan::shapes::Sweep;
use crate::chart::plan::{Entry, Planned, Pool, names};
use crate::environment::affinity;
use crate::table::{Cell, Table};
use crate::units::percent;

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
    let processors = affinity::recorded_processor_count(&run.environment);
    let clause = |(name, title): (&str, &str)| {
        let figures = Figure::named(run, suite, name).into_iter();
        let mut curve: Vec<_> =
            figures.filter_map(|f| Some((f.number(param)?, speed_up(&derived, &f)?))).collect();
        curve.sort_by(|a, b| a.0.total_cmp(&b.0));
        Some(format!("{title} {}", describe_curve(&curve, processors)?))
    };
    let clauses: Vec<String> = kernels.iter().copied().filter_map(clause).collect();
    let text = format!("With more {threads}, {}.", label::list(&clauses));
    (!clauses.is_empty()).then(|| Finding::new(suite, text))
}

/// Describes a curve of threads and speed-ups. Scaling stops at the fewest threads whose speed-up
/// is within `ALIKE` of the best. That is claimed only if a higher count was tried that still had a
/// processor for each thread.
fn describe_curve(curve: &[(f64, f64)], processors: Option<usize>) -> Option<String> {
    let (most_threads, _) = curve.last().filter(|_| curve.len() > 1)?;
    let best = curve.iter().map(|point| point.1).reduce(f64::max)?;
    let (threads, speed_up) = curve.iter().find(|point| point.1 * ALIKE > best)?;
    let speed_up = times(*speed_up);
    let next_threads = curve.iter().map(|point| point.0).find(|count| count > threads);
    let too_few = processors.filter(|&count| next_threads.is_some_and(|next| next > count as f64));
    Some(match too_few.map(|count| label::count(count, "processor")) {
        Some(processors) if best < ALIKE => format!("cannot be judged on {processors}"),
        Some(processors) => {
            format!("is {speed_up} as fast at {threads} (more cannot be judged on {processors})")
        }
        None if best < ALIKE => "gains nothing".into(),
        None if threads == most_threads => format!("still gains at {threads} ({speed_up} as fast)"),
        None => format!("stops gaining at {threads} ({speed_up} as fast)"),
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

    #[test]
    fn scaling_is_said_to_stop_only_where_processors_were_left() {
        let curve = [(1.0, 1.0), (2.0, 1.9), (4.0, 1.9), (8.0, 1.8)];
        let describe = |processors| describe_curve(&curve, Some(processors)).unwrap();
        assert!(describe(4).starts_with("stops gaining at 2"));
        assert!(describe(2).ends_with("at 2 (more cannot be judged on 2 processors)"));
        let flat = [(1.0, 1.0), (2.0, 0.9)];
        assert_eq!(describe_curve(&flat, Some(2)).unwrap(), "gains nothing");
        assert_eq!(describe_curve(&flat, Some(1)).unwrap(), "cannot be judged on 1 processor");
    }
}
