//! What `analysis` decided, as English. The terminal, the pages, the feed and the ticket all take
//! their sentences from here, so they say the same.

mod answer;
pub mod bisect;
pub mod change;
mod common;
pub mod comparison;
pub mod differences;
pub mod explanation;
pub mod findings;
pub mod gate;
pub mod kernel_names;
pub mod label;
pub mod logs;
pub mod problems;
pub mod related;
mod report;
pub mod series;
pub mod sides;
pub mod single_run;
pub mod trials;
pub mod versions;
pub mod warnings;

pub use answer::Answer;
