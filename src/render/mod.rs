//! What people and scripts read: text formats, the site and the single-file report.

mod cover;
pub mod html;
pub mod text;

pub use cover::Cover;
