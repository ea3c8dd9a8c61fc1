//! What the readers of a profiler's sums share, and the plainest form of those: a CSV with the
//! columns `kind`, `name`, `calls` and `total_ns`.

use anyhow::{Result, bail};
use indexmap::IndexMap;

use super::Found;
use crate::bundle::profile::{Kind, Profile, Total};
use crate::import::draft::Draft;
use crate::import::limits;
use crate::import::table::{Table, missing_line_end};
use crate::import::text::Text;
use crate::profile::{self, names};

const COLUMNS: [&str; 4] = ["total_ns", "calls", "kind", "name"];

/// The rows of one profile.
#[derive(Default)]
pub struct Sums {
    totals: IndexMap<(Kind, String), Total>,
    pub steps: Option<u64>,
}

impl Sums {
    pub fn add(&mut self, kind: Kind, name: &str, calls: f64, total_us: f64) {
        if kind == Kind::Other || self.totals.len() >= limits::RESULTS.most {
            return;
        }
        let name = names::stored(kind, name);
        let total = Total { kind, name: name.clone(), ..Total::default() };
        let total = self.totals.entry((kind, name)).or_insert(total);
        total.calls = total.calls.saturating_add(calls as u64);
        total.total_us += total_us;
    }

    /// The time of the kernels and the copies.
    pub fn on_gpu(&self) -> f64 {
        self.totals.values().filter(|it| it.kind != Kind::Call).map(|it| it.total_us).sum()
    }

    /// Gives `draft` the profile, and the time of each kind as its results if it has no others.
    pub fn finish(self, draft: &mut Draft) {
        let totals = self.totals.into_values().collect();
        let profile =
            Profile { tool: draft.tool.into(), steps: self.steps, timeline: None, totals };
        if draft.bundle.results.is_empty() {
            profile::results(&profile).into_iter().for_each(|result| draft.add(result));
        }
        draft.bundle.profiles.extend((!profile.totals.is_empty()).then_some(profile));
    }
}

pub fn read(text: &Text, found: Found) -> Result<()> {
    for span in Table::spans(&text.lines, &COLUMNS) {
        let mut draft = Draft::new("profile");
        let mut sums = Sums::default();
        let table = Table::read(span, &COLUMNS, &mut draft)?.with_numbers_in(&COLUMNS[..2]);
        for row in &table.rows {
            if table.may_be_cut(row, &COLUMNS) {
                draft.lacks(missing_line_end(row));
                continue;
            }
            let kind = match table.cell(row, "kind").to_lowercase().as_str() {
                "kernel" => Kind::Kernel,
                "copy" => Kind::Copy,
                "call" => Kind::Call,
                _ => bail!("line {}: the kind is not kernel, copy or call", row.line.number),
            };
            let total_us = table.number(row, "total_ns")? / 1e3;
            sums.add(kind, table.cell(row, "name"), table.number(row, "calls")?, total_us);
        }
        sums.finish(&mut draft);
        found(draft)?;
    }
    Ok(())
}
