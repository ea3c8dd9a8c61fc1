//! HTML, through the askama templates in `templates/`.

pub mod parts;
pub mod report;
pub mod site;
