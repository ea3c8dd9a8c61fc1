//! One self-contained HTML file, for a ticket: no script, no network, and its bundles inside.

mod machine;
mod page;
mod png;
mod problem;
mod reproducer;

pub use page::{Attachment, Report};
pub use png::png;
pub use problem::ProblemReport;
