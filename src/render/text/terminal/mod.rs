//! Text for a terminal. It holds colour codes, which `anstream` drops where they are not wanted.

mod comparison;
mod list;
pub mod page;
mod summary;

pub use comparison::{comparison, variants};
pub use list::list;
pub use page::width;
pub use summary::summary;
