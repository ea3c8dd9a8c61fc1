//! Problems and changes as sentences. Every page and format uses these, so they all say the same.

mod answer;
mod causes;
mod problems;
mod terms;

pub use answer::{answer, summary};
pub use causes::{cause, event_cause, facts};
pub use problems::{describe, occurrence, problem, since};
pub use terms::{MOST_NAMED, acceptance, count_of, counted, kind, outcome, tally};
