//! A plain CSV for a user's own benchmark: a row a sample. See `docs/importing.md`.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};

use super::Found;
use crate::bundle::{Better, Measurement};
use crate::import::draft::{Draft, Quantity};
use crate::import::line::Line;
use crate::import::number::Unit;
use crate::import::table::{Row, Table, missing_line_end};
use crate::import::text::Text;

const REQUIRED: [&str; 3] = ["name", "value", "unit"];

const OPTIONAL: [&str; 3] = ["suite", "better", "round"];

/// Every other column is a param, so that rows which differ in it are never pooled.
const IGNORED: [&str; 7] = ["sample", "note", "notes", "comment", "comments", "remark", "remarks"];

pub fn read(text: &Text, found: Found) -> Result<()> {
    Table::spans(&text.lines, &REQUIRED).into_iter().try_for_each(|span| found(read_table(span)?))
}

fn read_table(span: &[Line]) -> Result<Draft> {
    let mut draft = Draft::new("plain CSV");
    let table = Table::read(span, &REQUIRED, &mut draft)?.with_numbers_in(&["value", "bytes"]);
    let mut names = HashSet::new();
    if let Some(name) = table.header.iter().find(|name| !name.is_empty() && !names.insert(*name)) {
        bail!("line {} has two columns called {name:?}", span[0].number);
    }
    let mut rounds: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in &table.rows {
        if may_be_cut(&table, row) {
            draft.lacks(missing_line_end(row));
            continue;
        }
        // By length first, so that round 10 follows round 9.
        let round = table.cell(row, "round");
        rounds.entry((round.len(), round)).or_default().push(row);
    }
    for rows in rounds.into_values() {
        for row in rows {
            draft.add_sample(sample(&table, row)?);
        }
        draft.next_round();
    }
    note_similar_names(&table, &mut draft);
    Ok(draft)
}

/// `halo` and `Halo.` may be one case, typed in two ways.
fn note_similar_names(table: &Table, draft: &mut Draft) {
    let mut spellings = HashMap::new();
    for name in table.rows.iter().map(|row| table.cell(row, "name")) {
        let first = *spellings.entry(name.trim_end_matches('.').to_lowercase()).or_insert(name);
        if first != name {
            draft.note(format!(
                "{first:?} and {name:?} are read as two cases. If they are one, spell them alike."
            ));
        }
    }
}

/// A last field with no line end after it is trusted only if it is a word that is known.
fn may_be_cut(table: &Table, row: &Row) -> bool {
    let last = table.header.len() - 1;
    let cell = &row.cells[last];
    let is_known = match table.header[last].as_str() {
        column if column.is_empty() || IGNORED.contains(&column) => true,
        "better" => direction(cell).is_some(),
        "unit" => Unit::parse(cell).is_some() && (cell != "s" || table.rows[0].cells[last] == "s"),
        _ => false,
    };
    row.may_be_cut(last) && !is_known
}

fn direction(word: &str) -> Option<Better> {
    match word.to_ascii_lowercase().as_str() {
        "lower" => Some(Better::Lower),
        "higher" => Some(Better::Higher),
        _ => None,
    }
}

fn sample(table: &Table, row: &Row) -> Result<Measurement> {
    let line = || format!("line {}", row.line.number);
    let (unit, name) =
        unit(table.cell(row, "unit"), table.cell(row, "better")).with_context(line)?;
    let quantity = Quantity::new(case(table, row)?, unit);
    let result = match table.cell(row, "value").to_ascii_lowercase().as_str() {
        "" | "nan" | "inf" | "n/a" => quantity.failed(&format!("{} has no value", line())),
        _ => quantity.measured(table.number(row, "value")?),
    };
    Ok(result.with_unit(name, unit.better))
}

fn case(table: &Table, row: &Row) -> Result<Measurement> {
    let suite = table.cell(row, "suite");
    let name = table.cell(row, "name");
    ensure!(!name.is_empty(), "line {}: the name is empty", row.line.number);
    let mut case = Measurement::new(if suite.is_empty() { "custom" } else { suite }, name);
    for (column, cell) in table.header.iter().zip(&row.cells) {
        let is_param =
            !REQUIRED.iter().chain(&OPTIONAL).chain(&IGNORED).any(|known| known == column);
        if column == "bytes" && !cell.is_empty() {
            case = case.with_param(column, table.number(row, column)?);
        } else if is_param && !column.is_empty() && !cell.is_empty() {
            case = case.with_param(column, cell.as_str());
        }
    }
    Ok(case)
}

/// How to convert a value, and the name to store. A unit that is not known keeps the user's name.
fn unit<'a>(printed: &'a str, better: &str) -> Result<(Unit, &'a str)> {
    ensure!(!printed.is_empty(), "the unit is empty");
    let stated = direction(better);
    ensure!(stated.is_some() || better.is_empty(), "better is {better:?}, not lower or higher");
    match (Unit::parse(printed), stated) {
        (Some(mut known), _) => {
            known.better = stated.unwrap_or(known.better);
            Ok((known, known.name))
        }
        (None, Some(better)) => Ok((Unit::named(printed, better), printed)),
        (None, None) => bail!("the unit {printed:?} needs a column better, with lower or higher"),
    }
}
