//! The findings about copies: what limits them, where their bandwidth levels off, and what pinned
//! memory gains.

use super::bottleneck::{self, LEVEL_SHARE};
use super::metrics::{D2H_ASYNC, D2H_BEFORE_H2D, H2D_ASYNC, H2D_PAGEABLE, H2D_SYNC, SUITE};
use super::sweep::Sweep;
use crate::bundle::Bundle;
use crate::bundle::figure::is_gpu_timed;
use crate::stats::thresholds::ALIKE;
use crate::units::{percent, size};
use crate::wording::findings::{Finding, times};

pub fn findings(run: &Bundle) -> Vec<Finding> {
    if !is_gpu_timed(run) {
        return Vec::new();
    }
    let mut uploads = Sweep::of(run, H2D_ASYNC);
    if uploads.0.is_empty() {
        uploads = Sweep::of(run, H2D_SYNC);
    }
    let mut findings = bottleneck::findings(run, &uploads);
    findings.extend([levelling(&uploads), pinning(run), download_drop(run)].into_iter().flatten());
    findings
}

fn levelling(uploads: &Sweep) -> Option<Finding> {
    let peak = uploads.peak().filter(|_| uploads.0.len() >= 3)?.figure;
    let level = uploads.first_reaching(LEVEL_SHARE)?;
    let bytes = size(level.bytes);
    let text = if level.bytes == uploads.0.last()?.bytes {
        format!(
            "Bandwidth is still rising at {bytes}, the largest size, where it is {}.",
            peak.quantity()
        )
    } else {
        format!(
            "Bandwidth levels off at {bytes}, where copies reach {} of their peak of {}.",
            percent(level.figure.value / peak.value),
            peak.quantity()
        )
    };
    Some(Finding::new(SUITE, text))
}

fn pinning(run: &Bundle) -> Option<Finding> {
    let (pinned, pageable) =
        Sweep::of(run, H2D_SYNC).largest_shared(&Sweep::of(run, H2D_PAGEABLE))?;
    let bytes = size(pinned.bytes);
    let ratio = pinned.figure.value / pageable.figure.value;
    let figures = format!("{} against {}", pinned.figure.quantity(), pageable.figure.quantity());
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
    let (before, after) =
        Sweep::of(run, D2H_BEFORE_H2D).largest_shared(&Sweep::of(run, D2H_ASYNC))?;
    let text = format!(
        "Device-to-host bandwidth falls from {} to {} once the process has copied to the GPU.",
        before.figure.quantity(),
        after.figure.quantity()
    );
    let has_fallen = before.figure.value >= ALIKE * after.figure.value;
    has_fallen.then(|| Finding::new(SUITE, text).concern_if(true))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{rate, run, stopped};
    use crate::bundle::{Measurement, Status};
    use crate::wording::findings::testing::{assert_says, lines};

    fn link(values: [f64; 4]) -> Vec<Measurement> {
        let at = |(bytes, value)| Measurement {
            ceiling: Some(63.0),
            ..rate(&format!("pcie/h2d_async bytes={bytes}"), value)
        };
        [4096, 2_459_136, 16 << 20, 1 << 30].into_iter().zip(values).map(at).collect()
    }

    #[test]
    fn blocking_copies_answer_where_there_are_no_others() {
        let blocking = run([rate("pcie/h2d_sync bytes=2459136", 30.0)]);
        assert_says(&findings(&blocking), "Pinned copies of 2.35 MiB reach 30.0 GB/s.");
    }

    #[test]
    fn bandwidth_levels_off_at_the_first_size_near_its_peak() {
        assert_says(
            &findings(&run(link([1.0, 40.0, 50.0, 53.0]))),
            "Bandwidth levels off at 16 MiB",
        );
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
