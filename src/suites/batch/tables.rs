//! The methods side by side, with their bandwidths and their ratios to the loop.

use crate::analysis::derived::Derived;
use crate::analysis::group::group_by;
use crate::bundle::Bundle;
use crate::bundle::figure::Figure;
use crate::chart::plan::names;
use crate::table::{Cell, Table};
use crate::units::significant;

pub fn tables(run: &Bundle, figures: &[Figure]) -> Vec<Table> {
    vec![batches(figures, &Derived::of(run))]
}

/// The GB/s of a time in µs for `copies` copies of `bytes` each.
fn bandwidth(figure: &Figure) -> Option<f64> {
    let bytes = figure.number("bytes")? * figure.number("copies")?;
    (figure.result.unit.as_deref() == Some("us")).then(|| bytes / figure.value / 1e3)
}

/// How many times as fast as the plain loop a batch or gather copy is.
pub fn ratio(derived: &Derived, figure: &Figure) -> Option<f64> {
    let plain =
        derived.sibling(figure, "method", "loop").filter(|_| !figure.is("method", "loop"))?;
    Some(plain.value / figure.value)
}

fn batches(figures: &[Figure], derived: &Derived) -> Table {
    let copies = figures.iter().filter(|figure| figure.result.name == "copy");
    let row = |(case, figures): (String, Vec<&Figure>)| {
        let method = |method| figures.iter().find(|figure| figure.is("method", method)).copied();
        let timed = |figure: Option<&Figure>| {
            let rate = figure.and_then(bandwidth).map(|rate| format!("{} GB/s", significant(rate)));
            Cell::figure(figure.copied()).note(rate.unwrap_or_default())
        };
        let ratio = |name| Cell::ratio(method(name).and_then(|figure| ratio(derived, figure)));
        let [plain, batch, gather] = ["loop", "batch", "gather"].map(method).map(timed);
        vec![Cell::new(case), plain, batch, ratio("batch"), gather, ratio("gather")]
    };
    let cases = group_by(copies, |figure| names::params_without(figure.result, &["method"]));
    Table::default()
        .caption("A lower time, a higher bandwidth and a higher ratio are better")
        .text(["Copies"])
        .numbers(["Loop", "Batch call", "Loop ÷ batch", "Gather kernel", "Loop ÷ gather"])
        .rows(cases.into_iter().map(row))
        .folded("Time, bandwidth and ratio of each method")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{run, time};

    #[test]
    fn a_batch_copy_has_a_bandwidth_and_a_ratio_to_the_loop() {
        let run = run([
            time("batch/copy bytes=4000 copies=1000 method=loop", 1000.0),
            time("batch/copy bytes=4000 copies=1000 method=batch", 250.0),
        ]);
        let copies = Figure::named(&run, "batch", "copy");
        assert_eq!(bandwidth(&copies[1]), Some(16.0));
        assert_eq!([0, 1].map(|i| ratio(&Derived::of(&run), &copies[i])), [None, Some(4.0)]);
    }
}
