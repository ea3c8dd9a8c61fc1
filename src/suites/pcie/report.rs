//! The findings about copies: what limits them, from what size they fill the link, and what
//! pinned memory gains.

use super::metrics::{SLAB, SUITE};
use crate::analysis::figure::{Figure, most};
use crate::analysis::findings::{ALIKE, Finding, is_gpu_timed, times};
use crate::bundle::Bundle;
use crate::units::{percent, size};

/// Healthy links reach 60 to 90% of their ceiling; one that has lost half its lanes stays below.
const HEALTHY_SHARE: f64 = 0.5;
/// Of the peak, below which the slab is too small for the link.
const SLAB_SHARE: f64 = 0.7;
/// Of the peak, from which the link counts as full.
const FULL_SHARE: f64 = 0.9;

pub fn findings(run: &Bundle) -> Vec<Finding> {
    if !is_gpu_timed(run) {
        return Vec::new();
    }
    let sweep = by_size(run, "h2d_async");
    let sweep = if sweep.is_empty() { by_size(run, "h2d_sync") } else { sweep };
    [wall(&sweep), full_from(&sweep), pinning(run), download_drop(run)]
        .into_iter()
        .flatten()
        .collect()
}

/// A size in bytes, and the figure for it.
type Point<'a> = (f64, Figure<'a>);

fn by_size<'a>(run: &'a Bundle, name: &str) -> Vec<Point<'a>> {
    let figures = Figure::named(run, SUITE, name).into_iter();
    let mut points: Vec<_> = figures.filter_map(|f| Some((f.number("bytes")?, f))).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    points
}

fn peak<'a>(sweep: &[Point<'a>]) -> Option<Figure<'a>> {
    most(sweep.iter().map(|point| point.1), |figure| Some(figure.value))
}

fn wall(sweep: &[Point]) -> Option<Finding> {
    let (_, slab) = sweep.iter().find(|(bytes, _)| *bytes == SLAB as f64)?;
    let peak = peak(sweep)?;
    let slabs = format!("pinned copies of {} reach {}", size(SLAB as f64), with_share(slab));
    let read_path = "An application that gets less is held back by its own read path.";
    let is_weak = peak.share_of_ceiling().is_some_and(|share| share < HEALTHY_SHARE);
    let text = if is_weak {
        format!("The link is the wall: no pinned copy passes {}.", with_share(&peak))
    } else if slab.value < SLAB_SHARE * peak.value {
        format!("The size of a read is the wall: {slabs}, and larger ones {}.", peak.quantity())
    } else if peak.result.ceiling.is_some() {
        format!("The link is not the wall: {slabs}. {read_path}")
    } else {
        format!("The link's ceiling is unknown, but {slabs}. {read_path}")
    };
    Some(Finding::new(SUITE, text).concern_if(is_weak))
}

fn with_share(figure: &Figure) -> String {
    match figure.share_of_ceiling().zip(figure.result.ceiling) {
        Some((share, ceiling)) => {
            format!(
                "{}, {} of the link's {}",
                figure.quantity(),
                percent(share),
                figure.in_unit(ceiling)
            )
        }
        None => figure.quantity(),
    }
}

fn full_from(sweep: &[Point]) -> Option<Finding> {
    let peak = peak(sweep).filter(|_| sweep.len() >= 3)?;
    let first = sweep.iter().position(|(_, figure)| figure.value >= FULL_SHARE * peak.value)?;
    let bytes = size(sweep[first].0);
    let share = percent(sweep[first].1.value / peak.value);
    let peak = peak.quantity();
    let text = if first + 1 == sweep.len() {
        format!("Bandwidth is still rising at {bytes}, the largest size, where it is {peak}.")
    } else {
        format!(
            "The link is full from {bytes}, where copies reach {share} of their peak of {peak}."
        )
    };
    Some(Finding::new(SUITE, text))
}

/// Two results at the largest size that both have.
fn largest_pair<'a>(run: &'a Bundle, a: &str, b: &str) -> Option<(f64, Figure<'a>, Figure<'a>)> {
    let others = by_size(run, b);
    by_size(run, a).into_iter().rev().find_map(|(bytes, figure)| {
        let other = others.binary_search_by(|other| other.0.total_cmp(&bytes)).ok()?;
        Some((bytes, figure, others[other].1))
    })
}

fn pinning(run: &Bundle) -> Option<Finding> {
    let (bytes, pinned, pageable) = largest_pair(run, "h2d_sync", "h2d_pageable")?;
    let bytes = size(bytes);
    let ratio = pinned.value / pageable.value;
    let figures = format!("{} against {}", pinned.quantity(), pageable.quantity());
    let text = if ratio >= ALIKE {
        format!(
            "Pinning matters: at {bytes}, pinned memory is {} as fast as pageable ({figures}).",
            times(ratio)
        )
    } else {
        format!("Pinning gains little here: {figures} for pageable memory, at {bytes}.")
    };
    Some(Finding::new(SUITE, text))
}

fn download_drop(run: &Bundle) -> Option<Finding> {
    let (_, before, after) = largest_pair(run, "d2h_before_h2d", "d2h_async")?;
    let text = format!(
        "Device-to-host bandwidth falls from {} to {} once the process has copied to the GPU.",
        before.quantity(),
        after.quantity()
    );
    (before.value >= ALIKE * after.value).then(|| Finding::new(SUITE, text).concern_if(true))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::findings::testing::{assert_says, lines};
    use crate::analysis::testing::{rate, run, stopped};
    use crate::bundle::{Measurement, Status};

    fn link(values: [f64; 4]) -> Vec<Measurement> {
        let at = |(bytes, value)| Measurement {
            ceiling: Some(63.0),
            ..rate(&format!("pcie/h2d_async bytes={bytes}"), value)
        };
        [4096, 2_459_136, 16 << 20, 1 << 30].into_iter().zip(values).map(at).collect()
    }

    #[test]
    fn the_wall_is_the_link_the_size_or_the_read_path() {
        assert_says(
            &findings(&run(link([1.0, 50.3, 53.0, 53.3]))),
            "The link is not the wall: pinned copies of 2.35 MiB reach 50.3 GB/s, 80% of the link's 63.0 GB/s.",
        );
        assert_says(
            &findings(&run(link([1.0, 10.0, 11.0, 11.0]))),
            "! The link is the wall: no pinned copy passes 11.0",
        );
        assert_says(
            &findings(&run(link([1.0, 20.0, 50.0, 53.0]))),
            "The size of a read is the wall",
        );
        assert_says(
            &findings(&run([rate("pcie/h2d_sync bytes=2459136", 30.0)])),
            "The link's ceiling is unknown",
        );
    }

    #[test]
    fn the_link_is_full_from_the_first_size_near_its_peak() {
        assert_says(&findings(&run(link([1.0, 40.0, 50.0, 53.0]))), "The link is full from 16 MiB");
        assert_says(
            &findings(&run(link([1.0, 20.0, 30.0, 53.0]))),
            "Bandwidth is still rising at 1 GiB",
        );
    }

    #[test]
    fn pinning_is_judged_at_the_largest_size_that_has_both() {
        let copies = |pageable| {
            [
                rate("pcie/h2d_sync bytes=1024", 40.0),
                rate("pcie/h2d_sync bytes=2048", 50.0),
                rate("pcie/h2d_pageable bytes=1024", pageable),
                stopped("pcie/h2d_pageable bytes=2048", Status::Skipped, "no memory"),
            ]
        };
        assert_says(
            &findings(&run(copies(10.0))),
            "Pinning matters: at 1 KiB, pinned memory is 4.0 times as fast",
        );
        assert_says(&findings(&run(copies(39.0))), "Pinning gains little");
    }

    #[test]
    fn a_download_that_slows_after_an_upload_is_a_concern() {
        let downloads = |after| {
            [rate("pcie/d2h_before_h2d bytes=8", 56.0), rate("pcie/d2h_async bytes=8", after)]
        };
        assert_says(
            &findings(&run(downloads(48.0))),
            "! Device-to-host bandwidth falls from 56.0 GB/s to 48.0 GB/s",
        );
        assert_eq!(lines(&findings(&run(downloads(55.0)))), "");
    }
}
