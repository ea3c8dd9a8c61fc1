//! The findings about the runtime's calls. Each concern compares two figures of the same run, or a
//! figure with the work beside it, so none depends on how fast the machine is.

use super::metrics::{self, LEAST_PROCESSOR_USE, OTHER_WORK_MICROS, SUITE};
use crate::bundle::Bundle;
use crate::bundle::figure::{Figure, is_gpu_timed};
use crate::catalog::Metric;
use crate::units::{grouped, percent, quantity};
use crate::wording::findings::{Finding, times};

/// A time that grows with a higher power of the node count than this is not linear. Caches alone make
/// CUDA's update grow with the power 1.35 between 128 and 1,024 nodes.
const MOST_LINEAR_POWER: f64 = 1.6;
/// The percentage of a core from which a thread that should sleep counts as spinning.
const SPINNING: f64 = 50.0;
/// A delay this long means that the work waited for the kernel beside it.
const HELD_UP_MICROS: f64 = OTHER_WORK_MICROS as f64 / 2.0;

pub fn findings(run: &Bundle) -> Vec<Finding> {
    if !is_gpu_timed(run) {
        return Vec::new();
    }
    let findings = [
        start_up(run),
        growth(run, metrics::GRAPH_UPDATE),
        growth(run, metrics::GRAPH_CAPTURE).filter(|finding| finding.is_concern),
        idle(run),
        blocking_wait(run),
        held_up(
            run,
            metrics::WAIT_BESIDE_WORK,
            "A launch and its wait are held up by another stream's kernel",
        ),
        held_up(
            run,
            metrics::LAUNCH_BESIDE_WAIT,
            "A launch call is held up by another thread's wait",
        ),
        copy_overlap(run),
        peer_overlap(run),
        mapped_upload(run),
        managed_access(run),
    ];
    findings.into_iter().flatten().collect()
}

/// The figure of `metric` that has all of `params`.
fn find<'a>(run: &'a Bundle, metric: Metric, params: &[(&str, &str)]) -> Option<Figure<'a>> {
    let mut figures = Figure::named(run, SUITE, metric.name).into_iter();
    figures.find(|figure| params.iter().all(|(key, value)| figure.is(key, value)))
}

fn concern(text: String) -> Finding {
    Finding::new(SUITE, text).concern_if(true)
}

fn start_up(run: &Bundle) -> Option<Finding> {
    let [load, init, touch] = [metrics::LIBRARY_LOAD, metrics::INIT, metrics::FIRST_TOUCH]
        .map(|metric| find(run, metric, &[]).map(|figure| figure.value / 1e3));
    let [total, load, init, touch] =
        [load? + init? + touch?, load?, init?, touch?].map(|millis| quantity(millis, "ms"));
    let text = format!(
        "A process needs {total} to finish its first work on the GPU: {load} to load the runtime, \
         {init} to initialise it and {touch} for the work."
    );
    Some(Finding::new(SUITE, text))
}

/// Judged between the two largest graphs, where fixed costs matter least.
fn growth(run: &Bundle, metric: Metric) -> Option<Finding> {
    let figures = Figure::named(run, SUITE, metric.name).into_iter();
    let mut points: Vec<_> =
        figures.filter_map(|figure| Some((figure.number("nodes")?, figure))).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let &[(few, small), (many, large)] = points.last_chunk()?;
    let is_steep = large.value / small.value > (many / few).powf(MOST_LINEAR_POWER);
    let text = format!(
        "{} grows {} linearly with its size: {} for {} nodes, and {} for {}.",
        metric.title,
        if is_steep { "faster than" } else { "roughly" },
        small.quantity(),
        grouped(few as i64),
        large.quantity(),
        grouped(many as i64)
    );
    Some(Finding::new(SUITE, text).concern_if(is_steep))
}

fn idle(run: &Bundle) -> Option<Finding> {
    let used = find(run, metrics::IDLE_CPU, &[])?.value;
    let share = percent(used / 100.0);
    Some(if used >= SPINNING {
        concern(format!("An idle process uses {share} of a core: a thread of the runtime spins."))
    } else {
        let bound = if used <= LEAST_PROCESSOR_USE { "at most " } else { "" };
        Finding::new(SUITE, format!("An idle process uses {bound}{share} of a core."))
    })
}

/// Both runtimes spin in an ordinary wait by design, so only the blocking one is judged.
fn blocking_wait(run: &Bundle) -> Option<Finding> {
    let used = find(run, metrics::WAIT_CPU, &[("wait", "blocking_event")])?.value;
    let text = format!(
        "Waiting for an event with the blocking flag still uses {} of a core.",
        percent(used / 100.0)
    );
    (used >= SPINNING).then(|| Finding::new(SUITE, text))
}

fn held_up(run: &Bundle, metric: Metric, statement: &str) -> Option<Finding> {
    let figure = find(run, metric, &[])?;
    let text = format!(
        "{statement}: {} beside a kernel of {}.",
        figure.quantity(),
        figure.in_unit(OTHER_WORK_MICROS as f64)
    );
    (figure.value >= HELD_UP_MICROS).then(|| concern(text))
}

/// The figures of `metric` with each of two values of a param.
fn pair<'a>(
    run: &'a Bundle,
    metric: Metric,
    key: &str,
    values: [&str; 2],
) -> Option<[Figure<'a>; 2]> {
    let [first, second] = values.map(|value| find(run, metric, &[(key, value)]));
    Some([first?, second?])
}

fn copy_overlap(run: &Bundle) -> Option<Finding> {
    let [alone, beside] = pair(run, metrics::COPY_OVERLAP, "beside", ["nothing", "kernel"])?;
    let micros = |figure: Figure| Some(figure.number("bytes")? / figure.value / 1e3);
    let is_serial = micros(beside)? - micros(alone)? >= HELD_UP_MICROS;
    let text = format!(
        "An upload {} a kernel: {} beside one, and {} alone.",
        if is_serial { "does not overlap" } else { "overlaps" },
        beside.quantity(),
        alone.quantity()
    );
    Some(Finding::new(SUITE, text).concern_if(is_serial))
}

fn peer_overlap(run: &Bundle) -> Option<Finding> {
    let [one, both] = pair(run, metrics::PEER_OVERLAP, "direction", ["one_way", "both_ways"])?;
    let is_serial = both.value < 1.25 * one.value;
    let text = format!(
        "Copies between two GPUs {} in the two directions: {} in both, and {} in one.",
        if is_serial { "do not overlap" } else { "overlap" },
        both.quantity(),
        one.quantity()
    );
    Some(Finding::new(SUITE, text).concern_if(is_serial))
}

/// A new mapping has to fault its pages in, which alone can make it a few times slower.
fn mapped_upload(run: &Bundle) -> Option<Finding> {
    let [heap, file] = pair(run, metrics::FIRST_UPLOAD, "source", ["heap", "mapped_file"])?;
    let ratio = heap.value / file.value;
    let text = format!(
        "An upload from a mapped file takes {} as long as one from the heap ({} against {}). Read \
         the file into memory first.",
        times(ratio),
        file.quantity(),
        heap.quantity()
    );
    (ratio >= 20.0).then(|| concern(text))
}

/// It is no fault: without XNACK, ROCm leaves managed memory on the host by design.
fn managed_access(run: &Bundle) -> Option<Finding> {
    let ratio = |access| {
        let time =
            |memory| find(run, metrics::KERNEL_ACCESS, &[("access", access), ("memory", memory)]);
        Some(time("managed")?.value / time("device")?.value)
    };
    let [plain, atomic] = [ratio("plain")?, ratio("atomic")?];
    let text = format!(
        "Kernels take {} as long on managed memory as on device memory, and {} with atomics. Managed \
         memory may be staying on the host.",
        times(plain),
        times(atomic)
    );
    (plain.max(atomic) >= 3.0).then(|| Finding::new(SUITE, text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{rate, run, time};
    use crate::bundle::Measurement;
    use crate::wording::findings::testing::{assert_says, lines};

    fn of<const N: usize>(results: [Measurement; N]) -> Vec<Finding> {
        findings(&run(results))
    }

    #[test]
    fn start_up_is_summed() {
        let steps =
            [time("api/library_load", 5e3), time("api/init", 1e5), time("api/first_touch", 2e5)];
        assert_says(&of(steps), "A process needs 305 ms to finish its first work on the GPU");
        assert_eq!(of([time("api/init", 1e5)]), []);
    }

    #[test]
    fn an_update_that_grows_faster_than_linearly_is_a_concern() {
        let updates = |largest| {
            of([("16", 20.0), ("1024", largest), ("128", 100.0)]
                .map(|(nodes, micros)| time(&format!("api/graph_update nodes={nodes}"), micros)))
        };
        assert_says(
            &updates(6400.0),
            "! Updating a graph grows faster than linearly with its size",
        );
        assert!(lines(&updates(1670.0)).starts_with("Updating a graph grows roughly linearly"));
        assert_eq!(of([time("api/graph_update nodes=16", 20.0)]), []);
    }

    #[test]
    fn spinning_is_a_concern_only_while_idle() {
        assert_says(&of([time("api/idle_cpu", 182.0)]), "! An idle process uses 182% of a core");
        assert_eq!(
            lines(&of([time("api/idle_cpu", 5.0)])),
            "An idle process uses at most 5% of a core.\n"
        );
        assert_eq!(of([time("api/wait_cpu wait=stream", 100.0)]), []);
        assert_says(&of([time("api/wait_cpu wait=blocking_event", 100.0)]), "still uses 100%");
    }

    #[test]
    fn a_call_that_lasts_as_long_as_the_other_work_is_held_up() {
        assert_says(&of([time("api/launch_beside_wait", 2900.0)]), "! A launch call is held up");
        assert_says(
            &of([time("api/wait_beside_work", 4010.0)]),
            "! A launch and its wait are held up",
        );
        assert_eq!(
            of([time("api/launch_beside_wait", 9.0), time("api/wait_beside_work", 15.0)]),
            []
        );
    }

    #[test]
    fn work_that_does_not_overlap_is_a_concern() {
        let uploads = |beside| {
            of([
                rate("api/copy_overlap bytes=4194304 beside=nothing", 40.0),
                rate("api/copy_overlap bytes=4194304 beside=kernel", beside),
            ])
        };
        assert_says(&uploads(1.0), "! An upload does not overlap a kernel");
        assert!(lines(&uploads(15.0)).starts_with("An upload overlaps a kernel"));
        let peers = |both| {
            of([
                rate("api/peer_overlap direction=one_way", 48.0),
                rate("api/peer_overlap direction=both_ways", both),
            ])
        };
        assert_says(&peers(49.0), "! Copies between two GPUs do not overlap");
        assert!(lines(&peers(90.0)).starts_with("Copies between two GPUs overlap"));
    }

    #[test]
    fn slow_kinds_of_memory_are_named() {
        let uploads = |file| {
            of([
                rate("api/first_upload source=heap", 8.0),
                rate("api/first_upload source=mapped_file", file),
            ])
        };
        assert_says(&uploads(0.008), "! An upload from a mapped file takes 1,000 times as long");
        assert_eq!(uploads(3.0), []);
        let kernels = |managed| {
            let access = |params, micros| time(&format!("api/kernel_access {params}"), micros);
            of([
                access("access=plain memory=device", 5.0),
                access("access=atomic memory=device", 10.0),
                access("access=plain memory=managed", managed),
                access("access=atomic memory=managed", 2.0 * managed),
            ])
        };
        assert_says(&kernels(360.0), "Kernels take 72 times as long on managed memory");
        assert_eq!(kernels(6.0), []);
    }
}
