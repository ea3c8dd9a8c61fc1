//! What people and scripts read: text formats, the site and the single-file report.

pub mod html;
pub mod text;
