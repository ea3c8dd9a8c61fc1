//! The stored runs.

use super::page::pad;
use crate::bundle::Bundle;
use crate::render::text::plain;
use crate::wording::label;

/// A line a run, never wrapped, so that it can be searched and cut.
pub fn list<'a>(runs: impl Iterator<Item = &'a Bundle> + Clone) -> String {
    let id_width = runs.clone().map(|run| run.id.chars().count()).max().unwrap_or_default();
    let line = |run: &Bundle| {
        let started = run.started.map(|time| time.format("%Y-%m-%d %H:%M").to_string());
        let started = started.as_deref().unwrap_or("date unknown");
        format!(
            "{}  {started:<16}  {}{}\n",
            pad(&run.id, id_width.min(64), false),
            plain(&label::run(run)),
            label::program(run).map(|command| format!(": {}", plain(&command))).unwrap_or_default()
        )
    };
    runs.map(line).collect()
}
