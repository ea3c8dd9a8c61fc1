//! The findings about many small copies: where the batch call and the gather kernel are faster
//! than a loop.

use std::collections::BTreeSet;

use super::metrics::SUITE;
use super::tables;
use crate::analysis::derived::Derived;
use crate::bundle::figure::{Figure, is_gpu_timed, most};
use crate::bundle::{Bundle, Status};
use crate::stats::thresholds::ALIKE;
use crate::units::size;
use crate::wording::findings::{Finding, times};
use crate::wording::label;

pub fn findings(run: &Bundle) -> Vec<Finding> {
    if !is_gpu_timed(run) {
        return Vec::new();
    }
    let derived = Derived::of(run);
    let copies = Figure::named(run, SUITE, "copy");
    let batch = against_loop(&copies, &derived).or_else(|| unavailable(run));
    [batch, gather(&copies, &derived)].into_iter().flatten().collect()
}

fn against_loop(copies: &[Figure], derived: &Derived) -> Option<Finding> {
    let batches = copies.iter().filter(|copy| copy.is("method", "batch"));
    let ratios: Vec<_> =
        batches.filter_map(|copy| Some((tables::ratio(derived, copy)?, copy))).collect();
    let best = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let worst = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let wins: Vec<_> =
        ratios.iter().filter(|(ratio, _)| *ratio >= ALIKE).map(|win| win.1).collect();
    let losses = ratios.iter().filter(|(ratio, _)| *ratio <= 1.0 / ALIKE).count();
    let cases = label::count(ratios.len(), "case");

    let mut text = if wins.is_empty() {
        format!(
            "The batch call pays in none of {cases}: at best it is {} as fast as a loop.",
            times(best.0)
        )
    } else {
        format!(
            "The batch call pays in {} of {cases}{}, and most for {}: {} as fast as a loop.",
            wins.len(),
            extent(&wins, &ratios.iter().map(|case| case.1).collect::<Vec<_>>()),
            case(best.1),
            times(best.0)
        )
    };
    if losses > 0 {
        let case = case(worst.1);
        let speed = times(worst.0);
        text += &format!(" It loses in {losses}, and most for {case}: {speed} as fast.");
    }
    Some(Finding::new(SUITE, text))
}

/// What sets the wins apart from all cases, if anything: ` (device to device, copies up to 64 KiB)`.
fn extent(wins: &[&Figure], all: &[&Figure]) -> String {
    fn directions<'a>(copies: &[&Figure<'a>]) -> Vec<&'a str> {
        let distinct: BTreeSet<_> = copies.iter().filter_map(|c| c.text("direction")).collect();
        distinct.into_iter().map(|direction| label::in_words("direction", direction)).collect()
    }
    let largest =
        |copies: &[&Figure]| copies.iter().filter_map(|c| c.number("bytes")).reduce(f64::max);
    let limits = [
        (directions(wins) != directions(all)).then(|| label::list(&directions(wins))),
        (largest(wins).filter(|_| largest(wins) < largest(all)))
            .map(|bytes| format!("copies up to {}", size(bytes))),
    ];
    let limits: Vec<String> = limits.into_iter().flatten().collect();
    if limits.is_empty() || wins.len() == 1 {
        String::new()
    } else {
        format!(" ({})", limits.join(", "))
    }
}

/// `4 KiB × 4096 device to device`.
fn case(copy: &Figure) -> String {
    let bytes = copy.number("bytes").map_or_else(|| "?".into(), size);
    let [copies, direction] = ["copies", "direction"].map(|key| copy.text(key).unwrap_or("?"));
    format!("{bytes} × {copies} {}", label::in_words("direction", direction))
}

fn unavailable(run: &Bundle) -> Option<Finding> {
    let mut batches = run.results.iter().filter(|result| {
        result.suite == SUITE && result.params.get("method").is_some_and(|m| m.as_str() == "batch")
    });
    let reason = batches.clone().next()?.reason.as_deref()?.trim_end_matches('.');
    let text = format!("The batch call was not measured: {reason}.");
    batches.all(|result| result.status == Status::Skipped).then(|| Finding::new(SUITE, text))
}

fn gather(copies: &[Figure], derived: &Derived) -> Option<Finding> {
    let gathers = || copies.iter().copied().filter(|copy| copy.is("method", "gather"));
    let (best, rival) = [("batch", "the batch call"), ("loop", "a loop")].into_iter().find_map(
        |(method, name)| {
            let ratio =
                |own: &Figure| Some(derived.sibling(own, "method", method)?.value / own.value);
            let best = most(gathers(), ratio)?;
            Some((best, (ratio(&best)?, name)))
        },
    )?;
    let (ratio, name) = rival;
    let text = if ratio >= ALIKE {
        format!(
            "One gather kernel is up to {} as fast as {name} ({} in {}).",
            times(ratio),
            case(&best),
            best.quantity()
        )
    } else {
        format!("One gather kernel gains nothing on {name}.")
    };
    Some(Finding::new(SUITE, text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{run, stopped, time};
    use crate::bundle::Measurement;
    use crate::wording::findings::testing::{assert_says, lines};

    fn copy(bytes: u32, method: &str, value: f64) -> Measurement {
        time(&format!("batch/copy bytes={bytes} copies=16 direction=d2d method={method}"), value)
    }

    #[test]
    fn the_batch_call_is_compared_with_the_loop_and_the_kernel_with_both() {
        let loops = || [1024, 2048, 4096].map(|bytes| copy(bytes, "loop", 100.0)).into_iter();
        let batches =
            [copy(1024, "batch", 25.0), copy(2048, "batch", 50.0), copy(4096, "batch", 154.0)];
        assert_eq!(
            lines(&findings(&run(loops().chain(batches).chain([copy(1024, "gather", 1.0)])))),
            "The batch call pays in 2 of 3 cases (copies up to 2 KiB), and most for 1 KiB × 16 device to device: \
         4.0 times as fast as a loop. It loses in 1, and most for 4 KiB × 16 device to device: 0.65 times as fast.\n\
         One gather kernel is up to 25 times as fast as the batch call (1 KiB × 16 device to device in 1.00 µs).\n"
        );
        let uploads =
            ["loop", "batch"].map(|m| copy(1024, m, 100.0).with_param("direction", "h2d"));
        let wins = [1024, 4096].map(|bytes| copy(bytes, "batch", 50.0));
        assert_says(
            &findings(&run(loops().chain(wins).chain(uploads))),
            "pays in 2 of 3 cases (device to device), and",
        );
        assert_says(
            &findings(&run(loops().chain([copy(1024, "batch", 99.0)]))),
            "pays in none of 1 case",
        );
        let missing = stopped("batch/copy method=batch", Status::Skipped, "no such call");
        assert_says(
            &findings(&run(loops().chain([missing]))),
            "The batch call was not measured: no such call.",
        );
    }
}
