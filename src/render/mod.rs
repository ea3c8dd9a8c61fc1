//! What people and scripts read: text formats, the site and the single-file report.

mod header;
pub mod html;
pub mod text;

pub use header::ReportHeader;
