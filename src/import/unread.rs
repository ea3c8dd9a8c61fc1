//! Finds the parts of a file that look like results and that no reader took a figure from.

use std::cell::LazyCell;
use std::collections::HashSet;

use serde_json::Value;

use super::formats;
use super::line::{Line, excerpt};
use super::notation::parse_number;
use super::number::figure;
use super::text::Text;
use crate::bundle::Bundle;

/// Fewer lines of figures may be prose.
const FEWEST_ROWS: usize = 3;

/// A sentence for each table none of whose figures is in `bundles`, and for each unknown JSON object.
pub fn parts(streams: &[Text], bundles: &[Bundle]) -> Vec<String> {
    let stored: LazyCell<HashSet<_>, _> = LazyCell::new(|| {
        let results = bundles.iter().flat_map(|bundle| &bundle.results);
        results
            .flat_map(|result| result.rounds.iter().flatten())
            .map(|sample| digits(*sample))
            .collect()
    });
    // A size in KiB to TiB was multiplied out when it was stored.
    let is_stored =
        |value: f64| (0..=4).any(|step| stored.contains(&digits(value * 1024f64.powi(step))));

    let mut sentences = Vec::new();
    for text in streams.iter().filter(|text| !text.lines.iter().any(formats::is_of_simulation)) {
        for table in tables(&text.lines) {
            // The line above may sum the table up, as TransferBench does with its iterations.
            let start = text.lines.partition_point(|line| line.number < table[0].number);
            let above = text.lines[..start].last();
            let has_figures = table.iter().flat_map(figures).next().is_some();
            if has_figures && !table.iter().chain(above).flat_map(figures).any(is_stored) {
                sentences.push(format!(
                    "Lines {} to {} look like a table that hipsight cannot read, and were left out: {}",
                    table[0].number,
                    table[table.len() - 1].number,
                    excerpt(&table[0].flat),
                ));
            }
        }
        for object in &text.objects {
            if has_results(&object.value) && !formats::is_known(&object.value) {
                let line = object.line;
                sentences.push(format!(
                    "The JSON at line {line} is of no known tool, and was left out."
                ));
            }
        }
    }
    sentences
}

/// Whether an object holds a list of records with fractions in them, as results do.
fn has_results(object: &Value) -> bool {
    let is_record =
        |item: &Value| item.as_object().is_some_and(|members| members.values().any(Value::is_f64));
    let members = object.as_object().into_iter().flat_map(|members| members.values());
    members.filter_map(Value::as_array).flatten().any(is_record)
}

/// The digits of a figure, the same in any unit that differs by a power of 1,000.
fn digits(value: f64) -> (String, i32) {
    let text = format!("{value:.11e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    (mantissa.into(), exponent.parse::<i32>().unwrap_or(0).rem_euclid(3))
}

/// Runs of lines with figures, in which some consecutive lines have the same shape.
fn tables(lines: &[Line]) -> impl Iterator<Item = &[Line]> {
    let shape = |line: &Line| line.flat.matches([' ', ',', ';']).count();
    let blocks = lines.split(|line| !is_row(line));
    blocks.filter(move |block| {
        block.chunk_by(|a, b| shape(a) == shape(b)).any(|rows| rows.len() >= FEWEST_ROWS)
    })
}

/// Whether a line has a decimal fraction, two numbers or more, and at most two words for each.
fn is_row(line: &Line) -> bool {
    if !line.is(pattern!(r"\d[.,]\d")) || line.is(pattern!(r#"^[\[{]|": "#)) {
        return false;
    }
    let cells = line.flat.split([' ', ',', ';', '"']).filter(|cell| !cell.is_empty());
    let (numbers, words): (Vec<_>, Vec<_>) = cells.partition(|cell| figure(cell).is_some());
    numbers.len() >= 2 && words.len() <= 2 * numbers.len()
}

/// The numbers in a line that have enough digits to be recognised. A comma may part two numbers or
/// stand inside one.
fn figures(line: &Line) -> impl Iterator<Item = f64> {
    let is_gap = |c: char| !c.is_ascii_digit() && !".,eE+-'".contains(c);
    let words =
        line.flat.split(is_gap).flat_map(|word| word.split(',').chain([word.trim_matches(',')]));
    let has_digits = |word: &&str| {
        word.trim_start_matches(['0', '.', ',']).chars().filter(char::is_ascii_digit).count() >= 3
    };
    words.filter(has_digits).filter_map(parse_number)
}
