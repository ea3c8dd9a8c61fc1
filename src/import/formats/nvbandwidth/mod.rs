//! nvbandwidth, as text and as JSON, which give the same ids. It does not print its buffer size,
//! which only its command shows.

mod json;
mod log;

use anyhow::Result;
use serde_json::Value;

use super::Found;
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::command::Options;
use crate::import::draft::{Draft, Quantity};
use crate::import::line::groups;
use crate::import::number::{Unit, binary_size};
use crate::import::text::Text;

const TOOL: &str = "nvbandwidth";

inventory::submit!(Tool { suite: TOOL, name: TOOL });

const WAIVED: &str = "nvbandwidth waived it";

pub fn read(text: &Text, found: Found) -> Result<()> {
    for mut draft in text.objects_of(is_ours).map(json::read).chain(log::read(text)) {
        draft.options = Some(options(&text.options));
        found(draft)?;
    }
    Ok(())
}

pub fn is_ours(json: &Value) -> bool {
    json["nvbandwidth"].is_object()
}

/// The command's options, with the buffer size in bytes, and without those that only choose the
/// tests, their repetitions or the layout of the output.
fn options(command: &Options) -> Options {
    const NEUTRAL: [&str; 10] =
        ["t", "testcase", "p", "testcasePrefixes", "i", "testSamples", "j", "json", "v", "verbose"];
    let mut options = command.clone();
    options.retain(|name, _| !NEUTRAL.contains(&name.as_str()));
    let mib = options.remove("b").or_else(|| options.remove("bufferSize"));
    let bytes = mib.and_then(|mib| binary_size(&mib, "MiB"));
    options.extend(bytes.map(|bytes| ("bytes".into(), bytes.to_string())));
    options
}

fn new_draft() -> Draft {
    let mut draft = Draft::new(TOOL);
    draft.set_platform("cuda");
    draft
}

/// A test that gave no matrix.
fn whole_test(name: &str) -> Quantity {
    let unit = if name.contains("latency") { Unit::US } else { Unit::GB_PER_S };
    Quantity::new(Measurement::new(TOOL, name), unit)
}

/// What a matrix holds, from a line such as `memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)`.
#[derive(Clone)]
struct Description {
    unit: Unit,
    rows: Rows,
    /// The printed arrow points from the column to the row.
    is_from_column: bool,
    /// Which matrix of a two-way test between GPUs: `first`, `second` or `total`.
    part: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Rows {
    Cpus,
    Gpus,
    /// One row, for all the other GPUs together.
    All,
    /// One row, for copies within each GPU.
    Local,
}

impl Description {
    fn parse(test: &str, text: &str) -> Option<Self> {
        let shape = pattern!(r"^(.*)GPU ?\(column\)(.*)\((GB/s|ns)\)");
        let [before, after, unit] = groups(&shape.captures(text)?);
        let rows = [
            (pattern!(r"CPU ?\(row\)"), Rows::Cpus),
            (pattern!(r"GPU ?\(row\)"), Rows::Gpus),
            (pattern!("All GPUs"), Rows::All),
            (pattern!("local"), Rows::Local),
        ];
        let (_, rows) = rows.into_iter().find(|(sign, _)| sign.is_match(text))?;
        if rows != Rows::Local && !pattern!("->|<-").is_match(text) {
            return None;
        }
        let is_from_column = match before.contains("<->") {
            true => test.contains("_to_host"),
            false => before.contains("<-") || after.contains("->"),
        };
        let parts = [
            (pattern!("(?:Read|Write)1"), "first"),
            (pattern!("(?:Read|Write)2"), "second"),
            (pattern!("Total"), "total"),
        ];
        let part = parts.into_iter().find(|(sign, _)| rows != Rows::All && sign.is_match(after));
        let unit = Unit::parse(&unit.to_ascii_lowercase())?;
        Some(Self { unit, rows, is_from_column, part: part.map(|(_, name)| name) })
    }

    fn add_cell(&self, test: &str, [row, column]: [&str; 2], value: f64, draft: &mut Draft) {
        // Early versions print 0.00 where later ones print N/A.
        if value == 0.0 {
            return;
        }
        let column = format!("gpu{column}");
        let row = match self.rows {
            Rows::Cpus => format!("cpu{row}"),
            Rows::Gpus => format!("gpu{row}"),
            Rows::All => "all".into(),
            Rows::Local => column.clone(),
        };
        let (from, to) = if self.is_from_column { (column, row) } else { (row, column) };
        let mut case = Measurement::new(TOOL, test).with_param("from", from).with_param("to", to);
        case.params.extend(self.part.map(|part| ("part".into(), part.into())));
        draft.add(Quantity::new(case, self.unit).reduced_to("median").measured(value));
    }
}
