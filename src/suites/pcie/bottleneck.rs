//! What limits an application's uploads: a narrowed link, a slow runtime, or too small a size.

use itertools::Itertools;

use super::metrics::{H2D_SYNC, SLAB, SUITE};
use super::sweep::{Point, Sweep};
use crate::bundle::Bundle;
use crate::bundle::figure::Figure;
use crate::units::{MIB, percent, size};
use crate::wording::findings::Finding;

/// On a sound machine, large pinned copies reach 60 to 90% of the link's ceiling.
const SOUND_SHARE: f64 = 0.5;
/// From this size, the cost of a call no longer explains a low bandwidth.
const LARGE: f64 = (16 * MIB) as f64;
/// Below this share of the peak, a size is a poor choice.
const GOOD_SIZE_SHARE: f64 = 0.7;
/// From this share of the peak, a larger size gains little.
pub const LEVEL_SHARE: f64 = 0.9;

/// `uploads` are the pinned copies to the GPU. Each `--size` gets an answer. A run without one
/// answers for the size that the reference application reads.
pub fn findings(run: &Bundle, uploads: &Sweep) -> Vec<Finding> {
    let Some(peak) = uploads.peak() else { return Vec::new() };
    let mut sizes: Vec<usize> = run.run.settings.sizes.iter().copied().unique().collect();
    if sizes.is_empty() {
        sizes.push(SLAB);
    }
    let link = narrowed_link(run);
    let runtime = slow_runtime(run, uploads, peak);
    let is_sound = !link.iter().chain(&runtime).any(|finding| finding.is_concern);
    let points = sizes.into_iter().filter_map(|bytes| uploads.at(bytes as f64));
    let answers = points.map(|point| answer_for_size(uploads, point, peak, is_sound));
    link.into_iter().chain(runtime).chain(answers).collect()
}

/// Compares the link under load with what the card can do. Many sound hosts are a generation older
/// than their cards, so only lost lanes are a concern.
fn narrowed_link(run: &Bundle) -> Option<Finding> {
    let number = |key: &str| {
        let fact = run.environment.get(key)?;
        fact.trim_start_matches('x').trim_end_matches(" GT/s").parse::<f64>().ok()
    };
    let speed = number("link.speed")?;
    let lanes = number("link.width")?;
    let max_speed = number("link.max_speed")?;
    let max_lanes = number("link.max_width")?;
    let rates = format!(
        "under load it runs at {speed} GT/s x{lanes}, and the card can do {max_speed} GT/s x{max_lanes}"
    );
    let text = if lanes < max_lanes {
        format!("The link is narrowed: {rates}. Check the slot, any riser and the card's seating.")
    } else if speed < max_speed {
        format!("The link is slower than the card: {rates}. The slot or the firmware sets that.")
    } else {
        return None;
    };
    Some(Finding::new(SUITE, text).concern_if(lanes < max_lanes))
}

/// The ceiling is that of the link as it is, so copies far below it are not the link's fault.
fn slow_runtime(run: &Bundle, uploads: &Sweep, peak: Point) -> Option<Finding> {
    if uploads.0.last()?.bytes < LARGE || share(&peak.figure)? >= SOUND_SHARE {
        return None;
    }
    let blocking = Sweep::of(run, H2D_SYNC).peak().map(|point| point.figure);
    let cause = match blocking.filter(|figure| share(figure) >= Some(SOUND_SHARE)) {
        Some(figure) => format!(
            "Blocking copies reach {}, so the runtime's asynchronous path is slow.",
            figure.quantity()
        ),
        None => {
            "Compare another runtime, and check the host's IOMMU mode and NUMA placement.".into()
        }
    };
    let text = format!(
        "The runtime or the host is slow, not the link: pinned copies peak at {}. {cause}",
        with_share(&peak.figure)
    );
    Some(Finding::new(SUITE, text).concern_if(true))
}

fn answer_for_size(uploads: &Sweep, point: Point, peak: Point, is_sound: bool) -> Finding {
    let reach = format!("copies of {} reach {}", size(point.bytes), with_share(&point.figure));
    let good = uploads.first_reaching(LEVEL_SHARE).unwrap_or(peak);
    let others = format!("those of {} reach {}", size(good.bytes), good.figure.quantity());
    let is_poor = point.figure.value < GOOD_SIZE_SHARE * peak.figure.value;
    let is_too_small = is_poor && point.bytes < good.bytes;
    let text = match share(&peak.figure) {
        _ if is_too_small => {
            format!("The size is too small: pinned {reach}, and {others}. Copy more at a time.")
        }
        _ if is_poor => format!("The runtime is slow at this size: pinned {reach}, but {others}."),
        _ if !is_sound => format!("Pinned {reach}. Another size would gain little."),
        None => {
            format!("Pinned {reach}. The link's ceiling is unknown, so the link is not judged.")
        }
        Some(..SOUND_SHARE) => format!(
            "Pinned {reach}. Only copies of {} or more can tell a small size from a slow runtime.",
            size(LARGE)
        ),
        Some(_) => format!(
            "Pinned {reach}. An application that gets much less at that size is limited by its \
             own code."
        ),
    };
    Finding::new(SUITE, text).concern_if(is_poor && !is_too_small)
}

/// A ceiling that the figure exceeds is wrong, and counts as unknown.
fn share(figure: &Figure) -> Option<f64> {
    figure.share_of_ceiling().filter(|_| !figure.is_impossible())
}

/// `50.3 GB/s (80% of the link's 63.0 GB/s)`.
fn with_share(figure: &Figure) -> String {
    match share(figure).zip(figure.result.ceiling) {
        Some((share, ceiling)) => {
            let ceiling = figure.in_unit(ceiling);
            format!("{} ({} of the link's {ceiling})", figure.quantity(), percent(share))
        }
        None => figure.quantity(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::metrics::H2D_ASYNC;
    use super::*;
    use crate::analysis::testing::{rate, run};
    use crate::bundle::Measurement;
    use crate::wording::findings::testing::lines;

    fn uploads(name: &str, ceiling: f64, values: &[f64]) -> Vec<Measurement> {
        let at = |(bytes, &value)| Measurement {
            ceiling: Some(ceiling),
            ..rate(&format!("pcie/{name} bytes={bytes}"), value)
        };
        [65_536, SLAB, 16 << 20, 1 << 30].into_iter().zip(values).map(at).collect()
    }

    fn on_link(speed: &str, width: &str, ceiling: f64, values: &[f64]) -> Bundle {
        let mut run = run(uploads("h2d_async", ceiling, values));
        let facts =
            [("speed", speed), ("width", width), ("max_speed", "32 GT/s"), ("max_width", "x16")];
        run.environment = facts.map(|(key, value)| (format!("link.{key}"), value.into())).into();
        run
    }

    fn on_sound_link(values: &[f64]) -> Bundle {
        on_link("32 GT/s", "x16", 63.0, values)
    }

    fn said(run: &Bundle) -> String {
        lines(&findings(run, &Sweep::of(run, H2D_ASYNC)))
    }

    #[test]
    fn a_sound_machine_leaves_only_the_application() {
        assert_eq!(
            said(&on_sound_link(&[15.0, 50.3, 53.0, 53.3])),
            "Pinned copies of 2.35 MiB reach 50.3 GB/s (80% of the link's 63.0 GB/s). An application \
             that gets much less at that size is limited by its own code.\n"
        );
    }

    #[test]
    fn a_narrowed_link_is_not_blamed_on_the_runtime() {
        let narrowed = said(&on_link("32 GT/s", "x4", 15.8, &[8.0, 12.5, 13.0, 13.1]));
        assert!(narrowed.starts_with("! The link is narrowed: under load it runs at 32 GT/s x4, and the card can do 32 GT/s x16."));
        assert!(!narrowed.contains("runtime") && !narrowed.contains("application"), "{narrowed}");
        let older = said(&on_link("16 GT/s", "x16", 31.5, &[10.0, 25.0, 26.0, 26.0]));
        assert!(older.starts_with("The link is slower than the card") && !older.contains('!'));
    }

    #[test]
    fn a_fifth_of_a_sound_link_is_not_blamed_on_the_link() {
        let mut slow = on_sound_link(&[5.0, 12.0, 12.6, 12.6]);
        assert!(said(&slow).starts_with(
            "! The runtime or the host is slow, not the link: pinned copies peak at 12.6 GB/s (20% of"
        ));
        assert!(!said(&slow).contains("application"));
        slow.results.extend(uploads("h2d_sync", 63.0, &[9.0, 45.0, 52.0, 53.0]));
        assert!(
            said(&slow).contains("Blocking copies reach 53.0 GB/s, so the runtime's asynchronous")
        );
    }

    #[test]
    fn each_size_of_the_user_gets_its_own_answer() {
        let mut run = on_sound_link(&[15.0, 46.0, 53.0, 20.0]);
        run.run.settings.sizes = vec![65536, 16777216, 1073741824];
        let said = said(&run);
        let answers: Vec<&str> = said.lines().collect();
        assert_eq!(
            answers[0],
            "The size is too small: pinned copies of 64 KiB reach 15.0 GB/s (24% of the link's \
             63.0 GB/s), and those of 16 MiB reach 53.0 GB/s. Copy more at a time."
        );
        assert!(answers[1].starts_with("Pinned copies of 16 MiB reach 53.0 GB/s"));
        assert!(
            answers[2].starts_with("! The runtime is slow at this size: pinned copies of 1 GiB")
        );
        assert_eq!(answers.len(), 3);
    }

    #[test]
    fn nothing_is_blamed_without_the_evidence() {
        let only_small = said(&on_sound_link(&[5.0, 12.0]));
        assert!(only_small.contains("Only copies of 16 MiB or more") && !only_small.contains('!'));
        for run in [run([rate("pcie/h2d_async bytes=2459136", 3.0)]), on_sound_link(&[9.0, 99.0])] {
            assert!(
                said(&run)
                    .ends_with("GB/s. The link's ceiling is unknown, so the link is not judged.\n")
            );
        }
    }
}
