//! The pieces that the site and the single-file report share. Each is a template that needs only
//! [`stylesheet`] around it: no script, and no link to another page.

mod answer;
mod changes;
mod chart_block;
mod comparison;
mod evidence;
mod explanation;
mod fleet_chart;
mod key_figures;
mod results;
mod run;
mod series;
mod table;
pub mod trend;
mod words;

pub use crate::table::{Cell, Table, Tag, Tone};
pub use crate::wording::label::{date, device_name};
pub use answer::Answer;
pub use changes::{difference_table, row_table, tally, verdict_tag};
pub use chart_block::ChartBlock;
pub use comparison::{ComparisonBody, Room};
pub use evidence::Evidence;
pub use explanation::ExplanationBlock;
pub use fleet_chart::fleet_chart;
pub use key_figures::KeyFigure;
pub use run::{RunBody, facts, findings_by_suite};
pub use series::SeriesBody;
pub use words::{Side, byline, caveat_tags};

pub fn stylesheet() -> String {
    [crate::chart::STYLESHEET, include_str!("../../../../static/page.css")].join("\n")
}
