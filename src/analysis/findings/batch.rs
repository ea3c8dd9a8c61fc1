//! When does the batch call pay?

use super::{ALIKE, Finding, times};
use crate::analysis::derived::Derived;
use crate::analysis::figure::{Figure, most};
use crate::analysis::label;
use crate::bundle::{Bundle, Status};
use crate::units::size;

const SUITE: &str = "batch";

pub fn findings(run: &Bundle) -> Vec<Finding> {
    let derived = Derived::of(run);
    let copies = Figure::named(run, SUITE, "copy");
    let batch = against_loop(&copies, &derived).or_else(|| unavailable(run));
    [batch, gather(&copies, &derived)].into_iter().flatten().collect()
}

fn against_loop(copies: &[Figure], derived: &Derived) -> Option<Finding> {
    let batches = copies.iter().filter(|copy| copy.is("method", "batch"));
    let ratios: Vec<_> = batches.filter_map(|copy| Some((derived.ratio(copy)?, copy))).collect();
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
            extent(&wins).filter(|_| wins.len() < ratios.len()).unwrap_or_default(),
            case(best.1),
            times(best.0)
        )
    };
    if losses > 0 {
        let (case, speed) = (case(worst.1), times(worst.0));
        text += &format!(" It loses in {losses}, and most for {case}: {speed} as fast.");
    }
    Some(Finding::new(SUITE, text))
}

/// ` (d2d and h2d_pinned, copies up to 64 KiB)`.
fn extent(wins: &[&Figure]) -> Option<String> {
    let mut directions: Vec<&str> = wins.iter().filter_map(|win| win.text("direction")).collect();
    directions.sort_unstable();
    directions.dedup();
    let largest = wins.iter().filter_map(|win| win.number("bytes")).reduce(f64::max)?;
    (wins.len() > 1 && !directions.is_empty())
        .then(|| format!(" ({}, copies up to {})", label::list(&directions), size(largest)))
}

/// `4 KiB × 4096 d2d`.
fn case(copy: &Figure) -> String {
    let bytes = copy.number("bytes").map_or_else(|| "?".into(), size);
    let [copies, direction] = ["copies", "direction"].map(|key| copy.text(key).unwrap_or("?"));
    format!("{bytes} × {copies} {direction}")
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
