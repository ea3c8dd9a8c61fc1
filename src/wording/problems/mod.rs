//! Problems as sentences.

mod answer;
mod causes;
mod names;
pub mod report;
mod sentences;
mod terms;

pub use answer::{answer, summary};
pub use causes::{cause, change_cause, facts};
pub use sentences::{few_runs, occurrence, problem, since};
pub use terms::{MOST_NAMED, acceptance, count_of, counted, kind, outcome, tally};
