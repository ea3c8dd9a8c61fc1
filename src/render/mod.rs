//! What people and scripts read: text formats, the site and the single-file report.

pub mod check;
mod header;
pub mod html;
pub mod problem;
pub mod text;

pub use header::ReportHeader;
