//! The batch call against a loop as a heat map, and each method's bandwidth.

use crate::analysis::group::group_by;
use crate::chart::heat::{Cell, Heat};
use crate::chart::plan::shapes::{self, Sweep};
use crate::chart::plan::{Entry, Overlay, Planned, Pool};
use crate::chart::{Chart, Plot};
use crate::units::{significant, size};
use crate::wording::label::in_words;

pub fn charts(pool: &mut Pool) -> Vec<Planned> {
    let mut copies = pool.take(|result| {
        let numeric = |key| result.params.get(key).is_some_and(|param| param.as_number().is_some());
        result.name == "copy"
            && result.unit.as_deref() == Some("us")
            && numeric("bytes")
            && numeric("copies")
    });
    // The order of the methods gives each its colour.
    copies.sort_by_key(|entry| {
        ["batch", "loop"].iter().position(|&m| m == entry.text("method")).unwrap_or(2)
    });
    let cases = group_by(copies, |entry| {
        (entry.text("direction").to_string(), entry.text("pattern").to_string())
    });

    let mut charts = ratios(&cases, pool.runs);
    for ((direction, pattern), entries) in &cases {
        let rates: Vec<Entry> = entries
            .iter()
            .map(|entry| {
                entry.inverted(|_| Some(entry.number("bytes")? * entry.number("copies")? / 1e3))
            })
            .collect();
        let title = format!("Bandwidth, {}", case(direction, pattern));
        let line = |entry: &Entry| entry.text("method").to_string();
        let sweep = Sweep { title, x: "bytes", derived: Some("GB/s"), ideal: false, line: &line };
        let minor = pattern == "broadcast";
        charts.extend(
            sweep.charts(&rates, pool.runs).into_iter().map(|chart| Planned { minor, ..chart }),
        );
    }
    charts
}

fn case(direction: &str, pattern: &str) -> String {
    let direction = in_words("direction", direction);
    match pattern {
        "base" => direction.into(),
        _ => format!("{direction}, {}", in_words("pattern", pattern)),
    }
}

fn ratios(cases: &[((String, String), Vec<Entry>)], runs: &[Overlay]) -> Vec<Planned> {
    let mut sizes: Vec<f64> =
        cases.iter().flat_map(|(_, entries)| entries).filter_map(|e| e.number("bytes")).collect();
    sizes.sort_by(f64::total_cmp);
    sizes.dedup();
    let map = |(run, title)| {
        let row = |((direction, pattern), entries): &((String, String), Vec<Entry>)| {
            let cells: Vec<_> = sizes.iter().map(|&bytes| ratio(entries, bytes, run)).collect();
            let label = case(direction, pattern);
            cells.iter().any(Option::is_some).then_some((label, cells))
        };
        let rows: Vec<_> = cases.iter().filter_map(row).collect();
        let columns = sizes.iter().map(|&bytes| size(bytes)).collect();
        let heat = Heat {
            row_title: "direction".into(),
            column_title: "size of each copy".into(),
            columns,
            rows,
        };
        let note = "loop time ÷ batch time: above 1 the batch call pays; framed, it loses".into();
        (!heat.rows.is_empty())
            .then(|| shapes::planned(Chart { title, note, plot: Plot::Heat(heat) }, []))
    };
    shapes::ends("Batch call against a loop", runs).into_iter().filter_map(map).collect()
}

fn ratio(entries: &[Entry], bytes: f64, run: usize) -> Option<Cell> {
    let time = |method| {
        let entry = entries
            .iter()
            .find(|e| e.text("method") == method && e.number("bytes") == Some(bytes))?;
        entry.spread(run).map(|time| time.value).filter(|&time| time > 0.0)
    };
    let ratio = time("loop")? / time("batch")?;
    let text = if (0.1..1.0).contains(&ratio) { format!("{ratio:.2}") } else { significant(ratio) };
    Some(Cell { text: text + "×", merit: ratio, marked: ratio < 0.9 })
}
