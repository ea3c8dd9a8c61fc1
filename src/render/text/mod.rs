//! The formats other than HTML, each in its own module.
//!
//! Every format escapes the text that comes from a bundle or a flag, so that it is never markup.

pub mod bisect;
mod cells;
pub mod csv;
mod diff;
mod jira;
pub mod json;
pub mod junit;
mod markdown;
mod markup;
mod plain;
pub mod terminal;
pub mod ticket;

pub use cells::{Cells, better};
pub use diff::Detail;
pub use plain::plain;
