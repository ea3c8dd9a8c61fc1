//! Text for a terminal. It holds colour codes, which `anstream` drops where they are not wanted.

mod comparison;
mod list;
mod page;
mod summary;

pub use comparison::{comparison, variants};
pub use list::list;
pub use page::width;
pub use summary::summary;

use crate::bundle::Better;

fn direction(way: Option<Better>) -> String {
    way.map(|_| format!("{} is better", super::better(way))).unwrap_or_default()
}
