//! What a run's page says of its budgets.

use crate::analysis::history::Record;
use crate::analysis::problems::over_budget_in;
use crate::render::html::parts::{Cell, Table, Tone};
use crate::render::html::site::model::Site;

/// The results of `record` that are worse than `hipsight.toml` allows.
pub fn over_budget(site: &Site, record: &Record) -> Table {
    let rows = over_budget_in(record, site.config).map(|(metric, value, budget)| {
        let [value, budget] =
            [value, budget].map(|figure| Cell::quantity(Some(figure), metric.unit()));
        vec![Cell::result(&metric.about), value.tone(Tone::Bad), budget]
    });
    let table = Table::default().text(["Result"]).numbers(["Median", "Budget"]);
    table.rows(rows).at_most(100).folded("Over budget")
}
