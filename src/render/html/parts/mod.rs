//! The pieces that the site and the single-file report share. Each is a template that needs only
//! [`stylesheet`] around it: no script, and no link to another page.

mod chart_block;
mod comparison;
mod gallery;
mod key_figures;
mod results;
mod run;
mod table;
mod words;

pub use crate::analysis::label::{date, day, device_name, place};
pub use crate::table::{Cell, Table, Tag, Tone};
pub use chart_block::ChartBlock;
pub use comparison::{
    ComparisonBody, Detail, change_table, difference_table, overlaid_charts, tally, verdict_tag,
};
pub use gallery::Gallery;
pub use key_figures::KeyFigure;
pub use run::{RunBody, findings_by_suite};
pub use words::{byline, caveat_tags, overlays};

pub fn stylesheet() -> String {
    [crate::chart::STYLESHEET, include_str!("../../../../static/page.css")].join("\n")
}
